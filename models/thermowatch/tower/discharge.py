"""What the tower gives off: the plume to expect, and the water that evaporates."""

import math

from thermowatch.contract import Estimate
from thermowatch.physics import moist_air
from thermowatch.tower.balance import air_watts
from thermowatch.tower.draft import Exhaust
from thermowatch.tower.plume_power import ENDLESS, RowPlume, Size
from thermowatch.tower.weather import Ambient

PLUME_SIZES = ("expected_plume_volume_cubic_meters", "expected_plume_height_meters", "expected_plume_length_meters")
EVAPORATION = "evaporation_kg_per_second"
_MIN_GAIN_J_KG = 5e3


def report_plume(plume: RowPlume | str, exhaust_c: float, estimate: Estimate) -> None:
    """It never starts from the plume's own power, so that it can be compared with the cameras."""
    size = plume if isinstance(plume, str) else _size(plume, exhaust_c, estimate.values.get("power_from_water_watts"))
    if isinstance(size, str):
        estimate.lack(size, *PLUME_SIZES)
    else:
        estimate.values.update(zip(PLUME_SIZES, size, strict=True))


def _size(plume: RowPlume, exhaust_c: float, water_w: float | None) -> Size | str:
    if not math.isnan(exhaust_c):
        return plume.size(exhaust_c) or ENDLESS
    if water_w is None:
        return "needs exhaust_temperature, or the water side"
    if (from_water_c := plume.exhaust_for_watts(max(water_w, 0.0))) is None:
        return "this much air cannot carry the water side's power"
    return plume.size(from_water_c) or ENDLESS


def report_evaporation(ambient: Ambient, exhaust_c: float, estimate: Estimate) -> None:
    """The latent share of `power_watts`. It changes little with the exhaust's temperature, so a guess will do."""
    if (watts := estimate.values.get("power_watts")) is None:
        estimate.lack(estimate.unknown["power_watts"], EVAPORATION)
        return
    ratio = moist_air.saturation_ratio(exhaust_c, ambient.pressure_pa)
    gain_j_kg = air_watts(Exhaust(exhaust_c, ratio, 1.0, math.nan, 0.0), ambient)
    if gain_j_kg < _MIN_GAIN_J_KG or watts < 0:
        estimate.lack("the load is too small to tell it from", EVAPORATION)
    else:
        estimate.give(EVAPORATION, watts / gain_j_kg * max(ratio - ambient.ratio, 0.0))
