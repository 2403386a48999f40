"""What a tower's values and alarms take beyond the weather."""

from thermowatch.contract import Need, Wiring
from thermowatch.tower.kind import CAPABILITY, EXPECTED, NETWORK, POWER, SOURCES
from thermowatch.tower.settings import TowerSettings

_PLUME = ("expected_plume_volume_cubic_meters", "expected_plume_height_meters", "expected_plume_length_meters")
_AIR, _FROM_PLUME = "power_from_air_watts", "power_from_plume_watts"
_AIR_FLOW = "`air_flow`, or the settings `cells`, `fan_diameter_m` and `exit_velocity_m_s`"
_SIZES = "the settings `cells`, `fan_diameter_m` and `cell_pitch_m`"


def needs(tower: TowerSettings, wiring: Wiring) -> list[Need]:
    hot, cold = "water_in_temperature" in wiring, "water_out_temperature" in wiring
    exhaust, make_up, camera = (name in wiring for name in ("exhaust_temperature", "make_up_flow", "plume_volume"))
    water_side = hot and cold and "water_flow" in wiring
    air_flow = "air_flow" in wiring or bool(tower.fan_m3_s(wiring))
    is_sized = bool(
        tower.fan_diameter_m and tower.is_counted(wiring) and (tower.cell_pitch_m or tower.cell_count(wiring) == 1)
    )
    air_or_plume = air_flow and (exhaust or (camera and is_sized))
    is_measured = water_side or air_or_plume or (hot and "water_flow" in wiring and bool(tower.rating))
    any_side = "the water side, the air side or the plume"
    return [
        Need(cold, "`water_out_temperature`", ("approach_kelvin", "icing", "water_below_wet_bulb")),
        Need(hot and cold, "both water temperatures", ("range_kelvin", "merkel_number", CAPABILITY, "high_approach")),
        Need(hot and (cold or bool(tower.rating)), "both water temperatures", (EXPECTED,)),
        Need(water_side, "both water temperatures and `water_flow`", ("power_from_water_watts", "sides_parted")),
        Need("water_flow" in wiring, "`water_flow`", ("merkel_number",)),
        Need(exhaust, "`exhaust_temperature`", (_AIR, "sides_parted")),
        Need(camera, "`plume_volume`", (_FROM_PLUME,)),
        Need(is_sized, _SIZES, (_FROM_PLUME, *_PLUME)),
        Need(air_flow, _AIR_FLOW, (_AIR, _FROM_PLUME, *_PLUME, "sides_parted", "merkel_number")),
        Need(exhaust or water_side, "`exhaust_temperature`, or the water side", _PLUME),
        Need(air_or_plume, "the air side or the plume", (NETWORK,)),
        Need(wiring.learners, "learners = true", (NETWORK,)),
        Need(make_up, "`make_up_flow`", ("power_from_make_up_watts", "water_loss")),
        Need(is_measured, any_side, ("water_loss",)),
        Need(is_measured or make_up, f"{any_side}, or `make_up_flow`", (POWER, SOURCES, "evaporation_kg_per_second")),
    ]
