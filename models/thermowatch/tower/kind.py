"""The tower's declaration."""

from typing import Any

from thermowatch.contract import Alarm, Chart, Kind, Part, Signal, Total, Value, deferred
from thermowatch.contract.signal import Quantity
from thermowatch.tower.settings import FAN_SIGNALS, IDLE_CELLS, MAX_CELLS, SIZES, TowerSettings

POWER, NETWORK, SOURCES = "power_watts", "power_from_network_watts", "power_sources"
EXPECTED, CAPABILITY = "expected_water_out_celsius", "capability_ratio"
PARTED_SIGMAS, HEALTHY_WITHIN_K = 2.0, 0.3
_WEATHER_MAX_AGE_S = 9000.0  # an airport reports hourly, and now and then misses a report


def _weather(name: str, quantity: Quantity, help: str, **rest: Any) -> Signal:
    return Signal(name, quantity, help, many=True, min_max_age_s=_WEATHER_MAX_AGE_S, **rest)


SIGNALS = (
    _weather("dry_bulb", "temperature", "Outdoor air temperature.", limits=(-60, 60), usual=(-35, 48), required=True),
    _weather("humidity", "ratio", "Outdoor relative humidity.", limits=(0, 1.1), usual=(0.03, 1.05)),
    _weather("wet_bulb", "temperature", "Outdoor wet bulb.", limits=(-60, 45), usual=(-35, 33)),
    _weather("dew_point", "temperature", "Outdoor dew point.", limits=(-70, 45), usual=(-40, 32)),
    _weather("pressure", "pressure", "Air pressure at the tower's height.", limits=(50e3, 112e3), usual=(70e3, 106e3)),
    _weather("wind_speed", "speed", "Wind speed.", limits=(0, 75), usual=(0, 25)),
    _weather("wind_direction", "angle", "Where the wind comes from.", limits=(-180, 360), smooth=False),
    Signal("fans", "number", "1 or ON while a cell's fan runs, in row order.", (0, 1), many=True, smooth=False),
    Signal("fans_on", "number", "How many fans run, in place of `fans`.", (0, MAX_CELLS), smooth=False),
    Signal("fan_speed", "ratio", "Speed of the running fans, as a share of full speed.", (-0.02, 1.3)),
    Signal("fan_speeds", "ratio", "Each cell's fan speed, in row order.", (-0.02, 1.3), many=True),
    Signal("fan_powers", "power", "Each cell's electric fan power, in row order.", (-1e3, 1e7), many=True),
    Signal("air_flow", "flow", "Through the whole tower: dry air by mass, or exhaust by volume.", (-10, 1e6)),
    Signal("exhaust_temperature", "temperature", "Air leaving the fans.", (-30, 75), usual=(5, 55)),
    Signal(
        "plume_volume",
        "volume",
        "The visible plume, from a camera system; 0 if there is none. Each reading is used with the weather and fans "
        "of its own time, and a silence is no fault.",
        (0, 1e10),
        label=True,
    ),
    Signal("water_in_temperature", "temperature", "Hot water entering the tower.", (-20, 90), usual=(8, 60)),
    Signal("water_out_temperature", "temperature", "Cold water leaving the tower.", (-20, 90), usual=(3, 45)),
    Signal("water_flow", "flow", "Water entering the tower.", (-100, 1e6)),
    Signal("bypass", "ratio", "How far the valve is open that leads water past the fill.", (-0.05, 1.05)),
    Signal("make_up_flow", "flow", "Fresh water into the basin.", (-1, 1e5), may_rest=True),
    Signal(
        "metered_power", "power", "The heat rejected, to learn from. It may come hours late.", (0, 1e11), label=True
    ),
)

VALUES = (
    Value("power_watts", "Power", "Heat rejected: the best estimate from all that is there.", headline=True),
    Value("power_sources", "Power from", "What `power_watts` was made from.", text=True),
    Value("power_from_water_watts", "Water side", "Water flow × heat capacity × range."),
    Value("power_from_air_watts", "Air side", "From air flow, exhaust temperature and weather, with nothing learned."),
    Value("power_from_plume_watts", "From plume", "The power that would make the latest plume.", headline=True),
    Value("power_from_make_up_watts", "From make-up", "The power that would evaporate the last hours' make-up water."),
    Value("power_from_network_watts", "Network", "From air side and plume, by the network and what it has learned."),
    Value(
        "expected_plume_volume_cubic_meters",
        "Expected plume",
        "The visible plume that the exhaust temperature, or else the water side, should make.",
    ),
    Value("expected_plume_height_meters", "Plume height", "Where that plume ends, above the fans."),
    Value("expected_plume_length_meters", "Plume length", "Where that plume ends, downwind of the fans."),
    Value("wet_bulb_celsius", "Wet bulb", "From all weather stations together.", headline=True),
    Value("approach_kelvin", "Approach", "Cold water less the wet bulb.", headline=True),
    Value("range_kelvin", "Range", "Hot water less cold water.", headline=True),
    Value(
        "expected_water_out_celsius",
        "Expected cold water",
        "From what goes into the tower alone, before this sample is learned.",
    ),
    Value("merkel_number", "Merkel number", "KaV/L, from the measured temperatures and flows."),
    Value(
        "capability_ratio",
        "Capability",
        "The water that the tower cools, over what its healthy baseline would cool between the same temperatures.",
    ),
    Value("evaporation_kg_per_second", "Evaporation", "Water lost to the air, without drift and blowdown."),
)

ALARMS = (
    Alarm(
        "high_approach",
        "warning",
        "The approach is {approach:.1f} K, where the healthy tower would reach {healthy:.1f} K.",
        level="K of approach over the baseline's at the same load, air and weather, less the baseline's own doubt",
        advice="Check the fill, nozzles, louvres and fan drives. After cleaning, run `thermowatch baseline reset`.",
        raise_at=1.0,
        clear_at=HEALTHY_WITHIN_K,
        delay_s=7200.0,
        clear_delay_s=3600.0,
        against_baseline=True,
    ),
    Alarm(
        "sides_parted",
        "warning",
        "The water side's power over the air side's is {ratio:.2f} times what it was when the tower was healthy.",
        level="standard deviations by which the water side's power over the air side's has left its baseline",
        advice="Check the thermometers, water meter and fans. After a change, run `thermowatch baseline reset`.",
        raise_at=PARTED_SIGMAS,
        clear_at=1.0,
        delay_s=3 * 3600.0,
        clear_delay_s=3 * 3600.0,
        against_baseline=True,
    ),
    Alarm(
        "water_loss",
        "warning",
        "The make-up is {make_up:.2g} kg/s, where evaporation and blowdown explain {explained:.2g} kg/s.",
        level="make-up that evaporation and blowdown do not explain, as a share of the usual make-up",
        advice="Look for an overflowing basin, a stuck make-up or blowdown valve, and leaks.",
        raise_at=0.3,
        clear_at=0.15,
        delay_s=6 * 3600.0,
        clear_delay_s=3600.0,
        against_baseline=True,
    ),
    Alarm(
        "icing",
        "critical",
        "Water leaves at {level:.1f} °C with a wet bulb of {wet_bulb:.1f} °C, so the fill may ice.",
        level="°C of the cold water, while it flows and the wet bulb is at or under freezing",
        advice="Slow or stop fans, put the water over fewer cells, or open the bypass.",
        raise_at=5.0,
        clear_at=7.0,
        delay_s=600.0,
        clear_delay_s=600.0,
    ),
    Alarm(
        "water_below_wet_bulb",
        "warning",
        "Water leaves at {water_out:.1f} °C, under the wet bulb of {wet_bulb:.1f} °C, which no tower can reach.",
        level="K by which the cold water is under the wet bulb, less the wet bulb's own doubt, while water flows",
        advice="Check the cold water and humidity sensors, and whether make-up water reaches the cold water sensor.",
        raise_at=0.3,
        clear_at=-0.3,
        delay_s=1800.0,
        clear_delay_s=900.0,
    ),
)

_COOLING = (
    *("dry_bulb", "humidity", "wet_bulb", "dew_point", "pressure", *FAN_SIGNALS, "air_flow"),
    *("water_in_temperature", "water_out_temperature", "water_flow"),
)
_LAYOUT = ("cells", "elevation_m", IDLE_CELLS)
PARTS = (
    # A corrected fan is no new tower: these two rescale their air flows.
    Part("baseline", ("performance",), (*_LAYOUT, "rating"), _COOLING, trained=True, judges=("capability_ratio",)),
    Part("healthy balance of the two sides", ("sides",), _LAYOUT, (*_COOLING, "exhaust_temperature")),
    Part("healthy use of make-up water", ("make_up",), signals=(*_COOLING, "make_up_flow")),
    Part(
        "calibration of power",
        ("camera", "networks", "fusion"),
        (*_LAYOUT, *SIZES),
        tuple(signal.name for signal in SIGNALS),
        trained=True,
    ),
)

_FANS = ", ".join(f'"fan{cell}"' for cell in range(1, 13))
EXAMPLE = f"""
period = "1m"
# The sizes are needed only for the plume, and for the air side where there is no `air_flow`.
cells = 12
fan_diameter_m = 10.06
exit_velocity_m_s = 5.8
cell_pitch_m = 16.56   # from centre to centre
row_azimuth_deg = 30   # clockwise from north
# Weather: one field, or one for each station. `humidity` or `wet_bulb` can stand for `dew_point`.
signals.dry_bulb = ["mast_temp", "airport_temp", "town_temp"]
signals.dew_point = ["mast_dew", "airport_dew", "town_dew"]
# All the rest is optional.
signals.pressure = {{ field = "mast_pressure", unit = "hPa" }}
signals.wind_speed = [{{ field = "mast_wind", unit = "m/s" }}, {{ field = "airport_wind", unit = "knot" }}]
signals.wind_direction = ["mast_wind_from", "airport_wind_from"]
signals.fans = [{_FANS}]
signals.fan_speed = "fan_speed"  # percent
signals.exhaust_temperature = "exhaust_temp"
signals.plume_volume = {{ field = "plume", unit = "m3" }}
signals.water_in_temperature = "hot_water"
signals.water_out_temperature = "cold_water"
signals.water_flow = {{ field = "water_flow", unit = "m3/h" }}
signals.metered_power = {{ field = "heat_rejected", unit = "MW" }}  # learned from, never copied
"""

KIND = Kind(
    name="tower",
    help="A mechanical-draft cooling tower",
    settings=TowerSettings,
    signals=SIGNALS,
    values=VALUES,
    state_version=2,
    parts=PARTS,
    alarms=ALARMS,
    totals=(Total("heat_joules_total", "Heat rejected", "All that the tower has given to the air.", "power_watts"),),
    health=(CAPABILITY,),
    charts=(
        Chart("Power", ("power_watts", "power_from_water_watts", "power_from_air_watts", "power_from_plume_watts")),
        Chart("Approach and range", ("approach_kelvin", "range_kelvin")),
        Chart("Wet bulb and expected cold water", ("wet_bulb_celsius", "expected_water_out_celsius")),
        Chart("Capability", ("capability_ratio",)),
    ),
    model=deferred("thermowatch.tower.model:Tower"),
    needs=deferred("thermowatch.tower.needs:needs"),
    example=EXAMPLE,
    train=deferred("thermowatch.tower.training:train"),
    warm_up=deferred("thermowatch.tower.model:warm_up"),
)
