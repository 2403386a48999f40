"""A tower's earlier records."""

import math

from thermowatch.migrations import Record


def _from_1(record: Record) -> None:
    given = record["settings"]
    record["settings"] = settings = {
        "cells": given.get("cells") or sum(key.startswith("fans[") for key in record["units"]) or None,
        **{key: given.get(key) for key in ("fan_diameter_m", "exit_velocity_m_s", "cell_pitch_m", "row_azimuth_deg")},
        "draft_height_m": given.get("draft_height_m", 5.0),
        "elevation_m": given.get("elevation_m", 0.0),
    }
    if model := record.get("model"):
        *_, in_use = model["performance"]
        record["has_baseline"] = model["performance"][in_use]["healthy_s"] == math.inf
        fan_m3_s = math.pi / 4 * (settings["fan_diameter_m"] or 0.0) ** 2 * (settings["exit_velocity_m_s"] or 0.0)
        for flows, part in (*model["performance"].items(), (in_use, model["powers"]["agreement"])):
            part["fan_m3_s"] = fan_m3_s if flows.endswith("rated air") else 0.0


STEPS = {1: _from_1}
