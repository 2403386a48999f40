"""The water's temperatures against the weather: approach, range, and their alarms."""

import math

from thermowatch.contract import Estimate, Snapshot
from thermowatch.online.prediction import Z90, Prediction
from thermowatch.tower.weather import Stations

_THAW_C = 1.0  # over freezing by more than the wet bulb's error
_WORKING_RANGE_K = 0.5  # more than two thermometers differ by


def give_temperatures(snapshot: Snapshot, stations: Stations, water_kg_s: float, estimate: Estimate) -> None:
    hot_c, cold_c = snapshot.values["water_in_temperature"], snapshot.values["water_out_temperature"]
    if why := snapshot.lacks("water_in_temperature", "water_out_temperature"):
        estimate.lack(why, "range_kelvin")
    else:
        estimate.give("range_kelvin", hot_c - cold_c)
    if stations.ambient is None:
        estimate.lack(stations.why, "wet_bulb_celsius", "approach_kelvin")
        return
    wet_bulb = Prediction(stations.wet_bulb_c, stations.ambient.wet_bulb_sigma_k)
    estimate.give("wet_bulb_celsius", *wet_bulb.ranged)
    if why := snapshot.lacks("water_out_temperature"):
        estimate.lack(why, "approach_kelvin")
    else:
        estimate.give("approach_kelvin", *Prediction(cold_c - wet_bulb.value, wet_bulb.sigma).ranged)
    _observe(hot_c, cold_c, water_kg_s, *wet_bulb, estimate)


def _observe(
    hot_c: float, cold_c: float, water_kg_s: float, wet_bulb_c: float, sigma_k: float, estimate: Estimate
) -> None:
    """Still water follows the weather late, so it says nothing. With no meter, a range is the sign of flow."""
    flowing = not hot_c - cold_c < _WORKING_RANGE_K if math.isnan(water_kg_s) else water_kg_s > 0
    if wet_bulb_c > _THAW_C:
        estimate.observe("icing", math.inf)
    if not flowing or math.isnan(cold_c):
        return
    too_cold_k = wet_bulb_c - cold_c - Z90 * sigma_k
    if wet_bulb_c <= 0 and too_cold_k < 0:
        estimate.observe("icing", cold_c, wet_bulb=wet_bulb_c)
    # Water that comes in under the wet bulb, as after a cold night, rightly leaves under it.
    if not hot_c < wet_bulb_c:
        estimate.observe("water_below_wet_bulb", too_cold_k, water_out=cold_c, wet_bulb=wet_bulb_c)
