"""The evidence for the two alarms that need no model: `freezing` and `low_delta_t`."""

import math

from thermowatch.contract import Estimate, Snapshot
from thermowatch.exchanger.kind import LOW_DELTA_T_K
from thermowatch.exchanger.point import OperatingPoint

_HIGH_FLOW_SHARE, _WIDE_VALVE, PROVEN_DRIVE_K = 0.5, 0.7, 8.0
_LOW_SHARE = 0.6  # of the rated change, that counts as low
_AMPLE = 2.0  # times the limit, which shows at any flow that ΔT is not low


def observe_freezing(snapshot: Snapshot, is_flowing: bool, freezing_c: float, estimate: Estimate) -> None:
    """Only air under the freezing point can freeze a coil. Flowing liquid shows its own margin; else the air does."""
    values = snapshot.values
    if (air_c := values["air_in_temperature"]) > freezing_c:
        estimate.observe("freezing", math.inf)
    elif air_c <= freezing_c:
        coldest = {"liquid": values["water_out_temperature"], "air": values["air_out_temperature"]}
        if is_flowing and not math.isnan(coldest["liquid"]):
            del coldest["air"]
        if known := {what: celsius for what, celsius in coldest.items() if not math.isnan(celsius)}:
            what = min(known, key=known.__getitem__)
            estimate.observe("freezing", known[what] - freezing_c, what=what, celsius=known[what], point=freezing_c)


def observe_delta_t(
    snapshot: Snapshot, point: OperatingPoint, rated: OperatingPoint | None, highest: list[float], estimate: Estimate
) -> None:
    """Of a running coil. A rating scales the level, so that one limit serves with it and without."""
    rise_k = level = abs(snapshot.values["water_out_temperature"] - point.water_c)
    full_w_k, against = highest[1] if highest else 0.0, ""
    if rated and rated.drive_k * point.drive_k > 0:
        rated_k = abs(rated.heat_w / rated.water_w_k) * min(point.drive_k / rated.drive_k, 1.0)
        level, full_w_k = rise_k * LOW_DELTA_T_K / (_LOW_SHARE * rated_k), rated.water_w_k
        against = f", where its rating gives {rated_k:.1f} K"
    is_high = point.water_w_k >= _HIGH_FLOW_SHARE * full_w_k
    if snapshot.lacks("water_flow") and not snapshot.lacks("valve"):
        is_high = snapshot.values["valve"] >= _WIDE_VALVE
    if level >= _AMPLE * LOW_DELTA_T_K or (is_high and abs(point.drive_k) >= PROVEN_DRIVE_K):
        estimate.observe("low_delta_t", level, rise=rise_k, against=against)
