"""A tower's earlier records."""

import math

import numpy as np

from thermowatch.migrations import Record
from thermowatch.migrations.parts import calibrator_from_1, correction_from_1

_NETWORKS = "08317287937aca95"
_FEATURES = (1, 9, 11)  # of the water side, the air side and the plume
_HOUR_S = 3600.0


def _from_1(record: Record) -> None:
    given = record["settings"]
    record["settings"] = settings = {
        "cells": given.get("cells") or sum(key.startswith("fans[") for key in record["units"]) or None,
        **{key: given.get(key) for key in ("fan_diameter_m", "exit_velocity_m_s", "cell_pitch_m", "row_azimuth_deg")},
        "draft_height_m": given.get("draft_height_m", 5.0),
        "elevation_m": given.get("elevation_m", 0.0),
        "fan_power_kw": None,
        "rating": None,
    }

    def fan_m3_s(flows: str) -> float:
        rated = math.pi / 4 * (settings["fan_diameter_m"] or 0.0) ** 2 * (settings["exit_velocity_m_s"] or 0.0)
        return rated if flows.endswith("rated air") else 0.0

    if model := record.get("model"):
        powers, (*_, in_use) = model["powers"], model["performance"]
        record["has_baseline"] = model["performance"][in_use]["healthy_s"] == math.inf
        record["model"] = {
            "outlying": model["outlying"],
            "performance": {flows: _performance(old, fan_m3_s(flows)) for flows, old in model["performance"].items()},
            "camera": powers["camera"],
            "networks": powers["networks"],
            "fusion": _fusion(powers["fusion"]),
            "sides": _sides(powers["agreement"], fan_m3_s(in_use)),
        }
    else:
        old, record["trained"] = record["trained"], (trained := Record())
        if powers := old["powers"]:
            trained |= powers | {"fusion": _fusion(powers["fusion"])}
        if old["performance"]:
            trained |= {"cold_water": _cold_water(old["performance"], fan_m3_s(old["basis"])), "flows": old["basis"]}


def _cold_water(old: Record, fan_m3_s: float) -> Record:
    blend = {"calibrator": calibrator_from_1(**old["width"])}
    return {"characteristic": old["learner"] | {"fan_m3_s": fan_m3_s}, "blend": blend}


def _performance(old: Record, fan_m3_s: float) -> Record:
    is_frozen = old["healthy_s"] == math.inf
    measure: Record = {"cells": _cells(24 * _HOUR_S if is_frozen else old["healthy_s"], 0.0, is_frozen)}
    # What was learned is the prior of any later fit, and its air was never weighed at the exhaust's own density.
    reference = {"characteristic": old["healthy"] | {"fan_m3_s": fan_m3_s}, "weighs_air": False}
    baseline: Record = {"reference": reference, "measures": [measure], "is_fitted": is_frozen}
    baseline["gathered_s"] = measure["cells"]["gathered_s"]
    if old["verdict"]:
        baseline["judged_at_s"], log_capability, sigma, excess_k, sigma_k = old["verdict"]
        leverage2 = (sigma_k / sigma) ** 2
        means = [1.0, -excess_k, sigma_k, leverage2, leverage2 * log_capability, leverage2 * sigma]
        measure["sums"] = 3 * _HOUR_S * np.array(means)
    health = {"baseline": baseline}
    return {"cold_water": _cold_water(old, fan_m3_s), "score": old["score"], "health": health, "fan_m3_s": fan_m3_s}


def _sides(old: Record, fan_m3_s: float) -> Record:
    shift = old["shift"]
    measure: Record = {"cells": _cells(old["gathered_s"], old["healthy_gap"], is_frozen=bool(shift))}
    if shift:
        sigma = min(abs(shift / old["sigmas"]), 1.0) if abs(old["sigmas"]) > 1 else 0.07  # near 0 the ratio is noise
        measure["sums"] = 2 * _HOUR_S * np.array([1.0, shift, sigma, 1.0, shift, sigma])
    return {"reference": {"fan_m3_s": fan_m3_s, "resized": 0.0}, "measures": [measure]}


def _cells(gathered_s: float, mean: float, is_frozen: bool) -> Record:
    cells = np.array([[max(gathered_s, 600.0), mean, 0.0]] if gathered_s else []).reshape(-1, 3)
    stage = {"gathered_s": gathered_s, "started_s": 0.0, "ready": is_frozen, "frozen": is_frozen}
    return stage | {"keys": [[] for _ in cells], "cells": cells}


def _fusion(old: Record) -> Record:
    fusion = old | {"meter": correction_from_1(old["water"]["correction"])}
    if (water := old["water"]["width"])["labels"]:
        fusion["blend"] = {"squares": {"water": [water["factor"] ** 2, water["labels"]]}}
    for side in ("air", "plume"):
        fusion[side] = {
            "correction": correction_from_1(old[side]["correction"], old[side]["width"]["factor"], _NETWORKS)
        }
    if "awaiting" in old:
        fusion["awaiting"]["rows"] = [_awaited(np.frombuffer(row, "<f8").tolist()) for row in old["awaiting"]["rows"]]
    return fusion


def _awaited(old: list[float]) -> bytes:
    """The physics alone was not kept, so the uncorrected network stands for it."""
    row = [math.nan, math.nan, 0.0, 0.025]
    while old:
        side, log_watts, noise, corrected, model_sigma, *rest = old
        count, sigma = _FEATURES[int(side)], math.hypot(noise, model_sigma)
        if side:
            row += [count, log_watts, sigma, log_watts, noise, corrected, sigma, *rest[: count - 1]]
        else:
            row[:4] = log_watts, noise, corrected - log_watts, model_sigma
        old = rest[count - 1 :]
    return np.array(row, "<f4").tobytes()


STEPS = {1: _from_1}
