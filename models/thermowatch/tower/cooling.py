"""The water's temperatures against the weather: approach, range, Merkel number, and their alarms."""

import math

from thermowatch.contract import Estimate, Snapshot, Wiring
from thermowatch.tower.balance import Z90
from thermowatch.tower.characteristic import Duty
from thermowatch.tower.draft import exhaust_at, why_no_air_flow
from thermowatch.tower.merkel import merkel_number
from thermowatch.tower.scene import NO_FAN, NO_WATER, Scene
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import DISAGREES, Ambient, Stations

_THAW_C = 1.0
_WORKING_RANGE_K = 0.5
_MIN_DRIVE_K = 0.5


def report_temperatures(snapshot: Snapshot, stations: Stations, estimate: Estimate) -> None:
    """Give wet bulb, approach and range."""
    hot_c, cold_c = snapshot.values["water_in_temperature"], snapshot.values["water_out_temperature"]
    if why := snapshot.lacks("water_in_temperature", "water_out_temperature"):
        estimate.lack(why, "range_kelvin")
    else:
        estimate.give("range_kelvin", hot_c - cold_c)
    if stations.ambient is None:
        estimate.lack(stations.why, "wet_bulb_celsius", "approach_kelvin")
        return
    wet_bulb_c, half_k = stations.wet_bulb_c, Z90 * stations.ambient.wet_bulb_sigma_k
    estimate.give("wet_bulb_celsius", wet_bulb_c, (wet_bulb_c - half_k, wet_bulb_c + half_k))
    if why := snapshot.lacks("water_out_temperature"):
        estimate.lack(why, "approach_kelvin")
    else:
        approach_k = cold_c - wet_bulb_c
        estimate.give("approach_kelvin", approach_k, (approach_k - half_k, approach_k + half_k))


def observe_cold_water(
    snapshot: Snapshot, ambient: Ambient, wet_bulb_c: float, water_kg_s: float, estimate: Estimate
) -> None:
    """Still water follows the weather late, so it says nothing. With no meter, a range is the sign of flow."""
    hot_c, cold_c = snapshot.values["water_in_temperature"], snapshot.values["water_out_temperature"]
    flowing = not hot_c - cold_c < _WORKING_RANGE_K if math.isnan(water_kg_s) else water_kg_s > 0
    if wet_bulb_c > _THAW_C:
        estimate.observe("icing", math.inf)
    if not flowing or math.isnan(cold_c):
        return
    too_cold_k = wet_bulb_c - cold_c - Z90 * ambient.wet_bulb_sigma_k
    if wet_bulb_c <= 0 and too_cold_k < 0:
        estimate.observe("icing", cold_c, wet_bulb=wet_bulb_c)
    # Water that comes in under the wet bulb, as after a cold night, rightly leaves under it.
    if not hot_c < wet_bulb_c:
        estimate.observe("water_below_wet_bulb", too_cold_k, water_out=cold_c, wet_bulb=wet_bulb_c)


def doubts(settings: TowerSettings, snapshot: Snapshot) -> list[str]:
    values, found = snapshot.values, []
    if values["water_out_temperature"] > values["water_in_temperature"] + _WORKING_RANGE_K:
        found.append("water_out_temperature is over water_in_temperature: are they swapped? The hot water goes in")
    if values["water_flow"] < 0:
        found.append("water_flow is negative, and counts as none: if its meter runs backwards, give it `scale = -1`")
    stations = Stations(snapshot, settings)
    found += [f"{signal}[{at}] {DISAGREES}: check its field and unit" for signal, at in stations.outliers]
    return found


def flow_basis(settings: TowerSettings, wiring: Wiring) -> tuple[str, bool]:
    """What the wiring tells of the two flows, and whether that gives both in kg/s."""
    counted = settings.cell_count(wiring) or "fans_on" in wiring
    rated = counted and settings.fan_diameter_m and settings.exit_velocity_m_s
    air = "metered" if "air_flow" in wiring else "rated" if rated else "relative"
    water = "metered" if "water_flow" in wiring else "constant"
    return f"{water} water, {air} air", water == "metered" and air != "relative"


def read_duty(
    snapshot: Snapshot,
    scene: Scene | str,
    water_kg_s: float,
    wet_bulb_c: float,
    settings: TowerSettings,
    wiring: Wiring,
) -> Duty | str:
    """What goes into the tower, or why Merkel's theory does not apply. A flow with no signal counts as constant."""
    if isinstance(scene, str):
        return scene
    ambient, draft, _ = scene
    if why := snapshot.lacks("water_in_temperature", *(name for name in ("water_flow", "air_flow") if name in wiring)):
        return why
    hot_c = snapshot.values["water_in_temperature"]
    if water_kg_s == 0:
        return NO_WATER
    if not draft.is_forced:
        return NO_FAN
    if hot_c < max(wet_bulb_c, 0.0) + _MIN_DRIVE_K:
        return "the hot water is no warmer than the wet bulb"
    if why_no_air_flow(settings, wiring, draft):
        air = draft.relative_flow(settings)
    else:
        air = exhaust_at(0.6 * hot_c + 0.4 * wet_bulb_c, settings, draft, ambient).dry_kg_s
    return Duty(hot_c, 1.0 if math.isnan(water_kg_s) else water_kg_s, air, ambient, draft.doubt)


def measured_merkel(duty: Duty, cold_c: float) -> float | str:
    if cold_c >= duty.hot_c:
        return "the water is not being cooled"
    ambient = duty.ambient
    merkel = float(merkel_number(duty.hot_c, cold_c, ambient.enthalpy_j_kg, duty.water / duty.air, ambient.pressure_pa))
    return merkel if math.isfinite(merkel) else "this much air cannot cool the water so far"
