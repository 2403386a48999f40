"""The declaration of the exchanger kind."""

from thermowatch.contract import Alarm, Chart, Example, Kind, Part, Runs, Signal, Total, Value, deferred
from thermowatch.exchanger.settings import ExchangerSettings

GROUPS = ("heating", "sensible_cooling", "mixed_cooling", "latent_cooling")
FORMS = ("dropwise", "film")
OBSERVATIONS = (*FORMS, "dry")
RUN_COLUMNS = ("reynolds", "fin_spacing_mm", "air_in_dry_bulb_c", "air_in_wet_bulb_c", "water_in_c", "heat_rate_w")
LABEL_COLUMN = "surface"

LOW_DELTA_T_K, LEAST_DELIVERED_K, NOT_PASSING = 2.0, 1.5, 0.6

_HOUR_S = 3600.0
_COMMAND = (-0.05, 1.2)
_AIR_C, _USUAL_AIR_C = (-60.0, 150.0), (-30.0, 50.0)
_WATER_C, _USUAL_WATER_C = (-50.0, 200.0), (-10.0, 95.0)
_HUMIDITY, _USUAL_HUMIDITY = (0.0, 1.1), (0.03, 1.05)

SIGNALS = (
    Signal("air_in_temperature", "temperature", "Air entering the coil.", _AIR_C, _USUAL_AIR_C, required=True),
    Signal("air_in_humidity", "ratio", "Its relative humidity.", _HUMIDITY, _USUAL_HUMIDITY),
    Signal("air_in_wet_bulb", "temperature", "Or its wet bulb.", (-60.0, 80.0), (-30.0, 35.0)),
    Signal("air_in_dew_point", "temperature", "Or its dew point.", (-80.0, 80.0), (-40.0, 32.0)),
    Signal("air_flow", "flow", "By volume at the inlet, or by mass of dry air.", (-5.0, 2000.0)),
    Signal("water_in_temperature", "temperature", "Liquid entering.", _WATER_C, _USUAL_WATER_C),
    Signal("water_flow", "flow", "Liquid through the coil.", (-5.0, 2000.0)),
    Signal("water_out_temperature", "temperature", "Liquid leaving.", _WATER_C, _USUAL_WATER_C),
    Signal("air_out_temperature", "temperature", "Air leaving. It may be after the fan.", _AIR_C, (-30.0, 70.0)),
    Signal("air_out_humidity", "ratio", "Its relative humidity.", _HUMIDITY, (0.0, 1.05)),
    Signal(
        "air_out_humidity_temperature",
        "temperature",
        "The air at the outlet humidity sensor, if that is further downstream.",
        _AIR_C,
        (-30.0, 70.0),
    ),
    Signal("valve", "ratio", "This coil's valve command; 0 is shut.", _COMMAND, (0.0, 1.0), may_rest=True),
    Signal(
        "other_valve",
        "ratio",
        "That of a coil of the opposite duty, between the same two air thermometers.",
        _COMMAND,
        (0.0, 1.0),
        may_rest=True,
    ),
    Signal("fan_speed", "ratio", "The supply fan's speed or command.", _COMMAND, (0.0, 1.0), may_rest=True),
    Signal("fan_on", "number", "1 while the supply fan runs.", (0.0, 1.0), may_rest=True, smooth=False),
    Signal(
        "pressure",
        "pressure",
        "Absolute pressure of the air. Default: that at sea level.",
        (50e3, 200e3),
        (70e3, 108e3),
        min_max_age_s=3 * _HOUR_S,
    ),
    Signal(
        "observed_surface",
        "number",
        "A label: what someone saw on the fins, up to two days ago.",
        label=True,
        classes=OBSERVATIONS,
    ),
)

VALUES = (
    Value(
        "regime",
        "Regime",
        "Off without air or water flow; wet when the air's humidity ratio falls by over 0.5 g/kg; running when a coil "
        "with no meters cools, and no humidity tells which.",
        classes=("off", "dry", "wet", "running"),
        headline=True,
    ),
    Value("condensation", "Condensation", "Its form, where site labels or two wet groups support one.", classes=FORMS),
    Value("group", "Group", "The likeliest operating group of the Gaussian mixture.", classes=GROUPS),
    Value("group_probability_ratio", "Group probability", "That group's posterior probability."),
    Value("heat_rate_watts", "Heat rate", "From the best side known; positive when the air is cooled.", headline=True),
    Value("heat_rate_source", "Measured side", "The side that the heat rate comes from.", classes=("water", "air")),
    Value(
        "expected_heat_rate_watts",
        "Expected heat rate",
        "From the inlet signals alone, for the coil as it has lately been.",
        headline=True,
    ),
    Value(
        "capacity_ratio",
        "Capacity",
        "Measured heat rate over the healthy baseline's at the same inlet conditions, over the last steady hours.",
        headline=True,
    ),
    Value("conductance_ratio", "Conductance", "The share of its healthy conductance (UA) that explains that capacity."),
    Value("balance_ratio", "Balance", "Air-side over water-side heat, over the last steady hour.", headline=True),
    Value("condensate_kg_per_second", "Condensate", "Water taken from the air, as measured or else modelled."),
)

ALARMS = (
    Alarm(
        "fouling",
        "warning",
        "The coil has {conductance:.0%} of its healthy conductance, and passes {capacity:.0%} of the heat that it did.",
        level="the top of the interval of `conductance_ratio`",
        advice="Clean the fins, and vent and flush the tubes. Then run `thermowatch baseline reset`.",
        raise_at=0.93,
        clear_at=1.0,
        delay_s=2 * _HOUR_S,
        clear_delay_s=2 * _HOUR_S,
        against_baseline=True,
    ),
    Alarm(
        "off_baseline",
        "warning",
        "An outlet shows a heat rate at least {level:.0%} from the baseline's, in a way that fouling cannot explain.",
        level="a gain in heat rate, or a loss that only one side shows, past the baseline's own scatter",
        advice="Check the thermometers and flow meters. If the coil was cleaned, run `thermowatch baseline reset`.",
        raise_at=0.06,
        clear_at=0.02,
        delay_s=4 * _HOUR_S,
        clear_delay_s=4 * _HOUR_S,
        against_baseline=True,
    ),
    Alarm(
        "low_delta_t",
        "warning",
        "The water changes by only {rise:.1f} K at high flow{against}.",
        level="the water's change of temperature in K, at over half its highest flow and with inlets 8 K apart; "
        "with a rating, it is scaled so that 2 is 60% of the rated change",
        advice="Look for an open bypass, a valve stuck open, a clogged coil, or a set point that it cannot reach.",
        raise_at=LOW_DELTA_T_K,
        clear_at=2.5,
        delay_s=_HOUR_S,
        clear_delay_s=_HOUR_S / 2,
    ),
    Alarm(
        "sides_disagree",
        "warning",
        "The air side shows {ratio:.2f} times the heat that the water side does, so fouling is not judged.",
        level="the difference between the two sides' heat, as a share of the larger",
        advice="Check both flow meters, the four thermometers, the humidity sensors and the glycol fraction.",
        raise_at=0.2,
        clear_at=0.15,
        delay_s=2 * _HOUR_S,
        clear_delay_s=2 * _HOUR_S,
    ),
    Alarm(
        "valve_passing",
        "warning",
        "The valve is told to be shut, but the coil changes the {what} by {kelvin:.1f} K{waste}.",
        level="the change of temperature with the valve shut, over the most that sound thermometers and a fan explain",
        advice="Check the valve's seat, its actuator and linkage, a bypass, and any manual override.",
        raise_at=1.0,
        clear_at=NOT_PASSING,
        delay_s=_HOUR_S,
        clear_delay_s=_HOUR_S,
    ),
    Alarm(
        "valve_not_delivering",
        "warning",
        "The valve is told to be wide open, but the coil changes the air by only {level:.1f} K.",
        level="the air's change of temperature in K, less the fan's heat, with the valve over 90% open",
        advice="Check that the valve moves, that the isolating valves are open, and that the pump and the plant run.",
        raise_at=LEAST_DELIVERED_K,
        clear_at=2.5,
        delay_s=1.5 * _HOUR_S,
        clear_delay_s=_HOUR_S / 4,
    ),
    Alarm(
        "freezing",
        "critical",
        "The {what} leaves the coil at {celsius:.1f} °C, and the liquid in it freezes at {point:.0f} °C.",
        level="the outlet's margin in K over the liquid's freezing point, while the air comes in under that point",
        advice="Open the valve, run the pump, and shut the outdoor-air damper. Mute this for a coil that is drained.",
        raise_at=4.0,
        clear_at=6.0,
        delay_s=300.0,
        clear_delay_s=900.0,
    ),
)

_STATED = ("fluid", "glycol_fraction", "design_air_flow_m3_s", "design_water_flow_m3_h", "fan_heat_kelvin")
_MEASURED = tuple(signal.name for signal in SIGNALS if not signal.label)
LEARNED = ("gate", "points", "expectation", "score", "onset", "wetness", "groups", "balance")
_LABELS = ("metered.condensation.kept", "metered.condensation.labelled")
PARTS = (
    Part(
        "baseline",
        ("metered.health", "unmetered", "instruments"),
        (*_STATED, "duty", "rating"),
        _MEASURED,
        judges=("capacity_ratio", "conductance_ratio"),
    ),
    Part(
        "learned model",
        tuple(f"metered.{name}" for name in (*LEARNED, "condensation.split")),
        _STATED,
        _MEASURED,
        trained=True,
    ),
    Part("store of surface labels", _LABELS, (), ("air_flow", "water_flow")),
)

EXAMPLE = """
period = "1m"
fluid = "water"  # or "propylene_glycol" or "ethylene_glycol", with glycol_fraction = 0.3
face_area_m2 = 2.4  # optional, with rows: an expected heat rate before anything is learned
rows = 6
signals.air_in_temperature = "air_in"
signals.air_in_humidity = "air_in_rh"  # or air_in_wet_bulb, or air_in_dew_point; a heating coil needs none
signals.air_flow = { field = "air_flow", unit = "m3/h" }
signals.water_in_temperature = "water_in"
signals.water_flow = { field = "water_flow", unit = "L/s" }
# The rest are optional. The outlets are what the coil is learned from.
signals.water_out_temperature = "water_out"
signals.air_out_temperature = "air_out"
signals.air_out_humidity = "air_out_rh"
signals.observed_surface = "surface"  # "dry", "dropwise" or "film", whenever someone has looked
signals.pressure = { field = "pressure", unit = "hPa" }
"""

NO_METERS = """
period = "1m"
duty = "cooling"  # for a heating coil between the same thermometers, add a second asset with the two valves exchanged
design_air_flow_m3_s = 4.5  # optional: it gives the heat rate
signals.air_in_temperature = "mixed_air"
signals.air_out_temperature = "supply_air"
signals.valve = "cooling_valve"  # in percent; add unit = "ratio" for 0 to 1
signals.fan_speed = "fan_speed"
signals.fan_on = "fan_status"
signals.other_valve = "heating_valve"  # optional
signals.air_in_humidity = "mixed_air_rh"  # optional: wet or dry, and the latent heat
"""

KIND = Kind(
    name="exchanger",
    help="A cooling or heating coil between air and water or glycol",
    settings=ExchangerSettings,
    signals=SIGNALS,
    values=VALUES,
    model=deferred("thermowatch.exchanger.model:Exchanger"),
    needs=deferred("thermowatch.exchanger.needs:needs"),
    example=EXAMPLE,
    more_examples=(Example("air_handler", "a coil with no meters, by the points that a building trends", NO_METERS),),
    state_version=2,
    parts=PARTS,
    alarms=ALARMS,
    totals=(Total("heat_joules_total", "Heat exchanged", "Cooling and heating together.", "heat_rate_watts", 0),),
    health=("conductance_ratio", "capacity_ratio"),
    charts=(
        Chart("Heat rate", ("heat_rate_watts", "expected_heat_rate_watts")),
        Chart("Regime", ("regime",)),
        Chart("Health", ("capacity_ratio", "conductance_ratio", "balance_ratio")),
        Chart("Group", ("group",)),
    ),
    train=deferred("thermowatch.exchanger.training:train"),
    runs=Runs(RUN_COLUMNS, (LABEL_COLUMN,), deferred("thermowatch.exchanger.paper:fit_runs")),
    warm_up=deferred("thermowatch.exchanger.point:warm_up"),
)
