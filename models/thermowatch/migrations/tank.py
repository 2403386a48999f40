"""A tank's earlier records."""

import math

import numpy as np

from thermowatch.migrations import Record
from thermowatch.migrations.parts import correction_from_1

_SHIPPED_DIGEST = "819bd539699aef9f"
_LABEL_SIGMA, _PASS_S = 0.1, 3600.0


def _from_1(record: Record) -> None:
    given = record["settings"]
    record["settings"] = {
        "stores": given.get("stores") or ("cold" if given["cold_c"] + given["warm_c"] < 40 else "heat"),
        **{key: given.get(key) for key in ("height_m", "diameter_m", "cold_c", "warm_c")},
        "volumes": sorted([level["height_m"], level["volume_m3"]] for level in given.get("volumes", ())),
        "probes": sorted(probe["height_m"] for probe in given["probes"]),
        "cutoff": given.get("cutoff", 0.1),
    }
    if model := record.get("model"):
        record["has_baseline"] = bool(model["passes"]["thicknesses_m"])
        model |= model.pop("estimator")
        model["flow"] = {"meter": model.pop("meter")}
        del model["trend"], model["charge"]  # the last minutes' power, which the next profiles give again
        model["profile"]["score"], model["thickness"] = model.pop("score"), {}
        learners, network = model["learners"], model["learners"]["network"]
        factor, corrects = math.sqrt(learners.pop("variance")) / _LABEL_SIGMA, "" if network["own"] else _SHIPPED_DIGEST
        network["correction"] = correction_from_1(network["correction"], factor, corrects)
        model["passes"]["baseline"] = _baseline_from_1(
            model["passes"].pop("healthy_m"), model["passes"].pop("thicknesses_m")
        )


def _baseline_from_1(healthy_m: list[float], frozen_m: list[float]) -> Record:
    if frozen_m:
        return {"is_fitted": True, "reference": {"value": frozen_m[0]}}
    waiting = [[np.array([pass_m]), 0.0, _PASS_S, 0.0] for pass_m in healthy_m]
    return {"waiting": waiting, "gathered_s": _PASS_S * len(waiting)}


STEPS = {1: _from_1}
