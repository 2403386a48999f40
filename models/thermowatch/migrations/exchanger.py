"""A coil's earlier records."""

import numpy as np

from thermowatch.migrations import Record

_AIR_KG_S, _WATER_W_K, _SECONDS, _SEEN_S = 3, 5, 13, 14  # columns of a point, which now ends before its seconds
_NOISE = 0.025  # of the heat rate, that the corrected model claims where the coil is well known


def _from_1(record: Record) -> None:
    fluid = record["settings"].get("fluid", "water")
    glycol_fraction = 0.0 if fluid == "water" else record["settings"].get("glycol_fraction", 0.3)
    record["settings"] = {"fluid": fluid, "glycol_fraction": glycol_fraction, "fan_heat_kelvin": None, "rating": None}
    state = record.get("model") or record["trained"]
    state["expectation"] = _expectation(state.pop("learner"), state.pop("spread"))
    if "health" in state:
        record["has_baseline"] = state["health"]["main"]["baseline"]["ready"]
        state["health"] = _baseline(state["health"])
        state["balance"] |= {"check": state["balance"].pop("air_j"), "main": state["balance"].pop("water_j")}
        state["gate"], state["points"] = {"running_s": state.pop("settling")["running_s"]}, {}
        del state["blocks"], state["unlearned_s"]
        record["model"] = {"metered": state, "unmetered": {}, "instruments": {}}


def _expectation(learner: Record, spread: Record) -> Record:
    points = learner["points"]
    highest = points[:, [_AIR_KG_S, _WATER_W_K]].max(axis=0).tolist() if len(points) else []
    memory = {"points": points[:, :_SECONDS], "seconds": points[:, _SECONDS], "seen_s": points[:, _SEEN_S]}
    return {
        "law": {"fitted": learner["fitted"], "drying_offset": learner["drying_offset"], "highest_flows": highest},
        "memory": {name: np.array(rows) for name, rows in memory.items()} | {"clock_s": learner["learned_s"]},
        "unfitted": learner["unfitted"],
        "blend": {"squares": {"corrected": [spread["share2"] / _NOISE**2, spread["evidence_s"] / 600]}},
    }


def _baseline(health: Record) -> Record:
    is_fitted, sides = bool(health["reference"]), (health["main"], health["air"])
    measures = [side | {"cells": side["baseline"], "points": side["blocks"]} for side in sides]
    return {
        "reference": {"fitted": health["reference"]},
        "is_fitted": is_fitted,
        "measures": measures if is_fitted else [{}, {}],  # until there was a reference, the cells only kept the count
        "waiting": [[row[:_SECONDS], at_s, float(row[_SECONDS]), judged] for row, at_s, judged in health["waiting"]],
        "gathered_s": health["main"]["baseline"]["gathered_s"],
        "judged_s": health["judged_s"],
        "fouled_s": health["fouled_s"],
    }


STEPS = {1: _from_1}
