"""The declaration of a liquid exchanger."""

from thermowatch.contract import Alarm, Chart, Kind, Part, Signal, Total, Value, deferred
from thermowatch.liquid_exchanger.settings import SIDES, LiquidExchangerSettings

HEAT, EXPECTED, CONDUCTANCE = "heat_rate_watts", "expected_heat_rate_watts", "conductance_watts_per_kelvin"
RATIO, TIME_TO_LIMIT = "conductance_ratio", "time_to_fouling_limit_seconds"
RESISTANCE, FACTOR = "fouling_resistance_kelvin_per_watt", "fouling_factor_m2_kelvin_per_watt"
EFFECTIVENESS, APPROACH, BALANCE = "effectiveness_ratio", "approach_kelvin", "balance_ratio"
HEALTH = (RATIO, RESISTANCE, FACTOR, TIME_TO_LIMIT)
_HOUR_S = 3600.0
_LIMITS_C, _USUAL_C = (-60.0, 320.0), (-15.0, 160.0)

_EXAMPLE = """
period = "1m"
arrangement = "counterflow"  # or "parallel" or "shell_and_tube"
area_m2 = 12  # optional, for the fouling factor
# Any one of these six may be left out. For a condenser or a steam heater, give condensing_temperature in place of the
# hot three; for an evaporator, evaporating_temperature in place of the cold three.
signals.hot_in_temperature = "hot_in"
signals.hot_out_temperature = "hot_out"
signals.hot_flow = { field = "hot_flow", unit = "m3/h" }
signals.cold_in_temperature = "cold_in"
signals.cold_out_temperature = "cold_out"
signals.cold_flow = { field = "cold_flow", unit = "m3/h" }
"""

_SIGNALS = tuple(
    signal
    for side, phase in SIDES.items()
    for signal in (
        Signal(f"{side}_in_temperature", "temperature", f"The {side} liquid entering.", _LIMITS_C, _USUAL_C),
        Signal(f"{side}_out_temperature", "temperature", f"The {side} liquid leaving.", _LIMITS_C, _USUAL_C),
        Signal(f"{side}_flow", "flow", f"The {side} liquid's flow.", (-1e5, 1e5)),
        Signal(phase, "temperature", f"Or the saturation temperature, for the whole {side} side.", _LIMITS_C, _USUAL_C),
    )
)

_VALUES = (
    Value("regime", "Regime", "Whether it runs, and has settled.", ("off", "transient", "steady"), headline=True),
    Value(HEAT, "Heat rate", "From the hot side to the cold; under 0 while it works the other way.", headline=True),
    Value(EXPECTED, "Expected heat rate", "From the inlets, as the exchanger has lately been."),
    Value(CONDUCTANCE, "Conductance", "UA: the heat rate for each kelvin of mean temperature difference."),
    Value(RATIO, "Conductance ratio", "UA lately, over the healthy one at the same conditions.", headline=True),
    Value(RESISTANCE, "Fouling resistance", "What has been added to 1/UA since it was healthy."),
    Value(FACTOR, "Fouling factor", "The same for each m², as makers' tables have it."),
    Value(TIME_TO_LIMIT, "Time to limit", "Until the conductance ratio reaches the limit of `fouling`, on its trend."),
    Value(EFFECTIVENESS, "Effectiveness", "The heat rate over the most that the inlets allow."),
    Value(APPROACH, "Approach", "The smaller of the temperature differences at its two ends."),
    Value(BALANCE, "Balance", "The cold side's heat over the hot side's, in the last steady hour."),
)

FOULING = Alarm(
    "fouling",
    "warning",
    "The exchanger has {conductance:.0%} of its healthy conductance.",
    level="the top of the interval of `conductance_ratio`",
    advice="Clean it, and purge any air from a condenser. Then run `thermowatch baseline reset`.",
    raise_at=0.9,
    clear_at=1.0,
    delay_s=2 * _HOUR_S,
    clear_delay_s=2 * _HOUR_S,
    against_baseline=True,
)
_SIDES_DISAGREE = Alarm(
    "sides_disagree",
    "warning",
    "The cold side shows {ratio:.2f} times the heat that the hot side does. {cause}",
    level="the difference between the two sides' heat, as a share of the larger",
    advice="Check both flow meters, the four thermometers and the glycol fractions.",
    raise_at=0.2,
    clear_at=0.15,
    delay_s=2 * _HOUR_S,
    clear_delay_s=2 * _HOUR_S,
)

_MADE_OF, _MEASURED = ("arrangement", "hot_fluid", "cold_fluid"), tuple(signal.name for signal in _SIGNALS)

KIND = Kind(
    name="liquid_exchanger",
    help="A plate or shell exchanger, a condenser, an evaporator or a steam heater",
    settings=LiquidExchangerSettings,
    signals=_SIGNALS,
    values=_VALUES,
    model=deferred("thermowatch.liquid_exchanger.model:LiquidExchanger"),
    needs=deferred("thermowatch.liquid_exchanger.needs:needs"),
    example=_EXAMPLE,
    parts=(
        Part("baseline", ("health", "trend"), (*_MADE_OF, "rating"), _MEASURED, judges=HEALTH),
        Part("learned model", ("points", "expectation", "score", "balance", "suspect"), _MADE_OF, _MEASURED),
    ),
    alarms=(FOULING, _SIDES_DISAGREE),
    totals=(Total("heat_joules_total", "Heat exchanged", "Whichever way it went.", HEAT, 0),),
    health=(RATIO,),
    charts=(
        Chart("Heat rate", (HEAT, EXPECTED)),
        Chart("Health", (RATIO, EFFECTIVENESS, BALANCE)),
        Chart("Conductance", (CONDUCTANCE,)),
        Chart("Approach", (APPROACH,)),
        Chart("Regime", ("regime",)),
    ),
)
