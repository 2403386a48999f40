"""The declaration of the tank."""

from thermowatch.contract import Alarm, Chart, Cycles, Example, Kind, Part, Signal, Total, Value, deferred
from thermowatch.tank.build import SPACING
from thermowatch.tank.settings import TankSettings

THICKNESS, HEIGHT, CLASS = "thermocline_thickness_meters", "thermocline_height_meters", "thickness_class"
PROFILE, FORECAST = "profile_celsius", "forecast_state_of_charge_ratio"
LOSS, COEFFICIENT = "heat_loss_watts", "loss_coefficient_watts_per_kelvin"
FLOWS = {"flow": 1, "charge_flow": 1, "discharge_flow": -1}  # and the sign with which each charges
THICKNESS_CLASSES = (*(f"{metres}-{metres + 1} m" for metres in range(6)), "6+ m")

_EXAMPLE = """
period = "1m"
stores = "cold"    # or "heat"
height_m = 14.0    # depth of the water
diameter_m = 20.0  # for another shape: volumes = [{ height_m = 2.0, volume_m3 = 310.0 }, ...]
cold_c = 5.0       # design temperatures
warm_c = 13.0
peak_ends = "17:00"  # optional: warn if the tank will not last until then
timezone = "UTC"
probes = [  # heights over the floor, in any order
  { field = "T01", height_m = 0.5 }, { field = "T02", height_m = 1.5 }, { field = "T03", height_m = 2.5 },
  { field = "T04", height_m = 3.5 }, { field = "T05", height_m = 4.5 }, { field = "T06", height_m = 5.5 },
  { field = "T07", height_m = 6.5 }, { field = "T08", height_m = 7.5 }, { field = "T09", height_m = 8.5 },
  { field = "T10", height_m = 9.5 }, { field = "T11", height_m = 10.5 }, { field = "T12", height_m = 11.5 },
  { field = "T13", height_m = 12.5 }, { field = "T14", height_m = 13.5 },
]
signals.warm_pipe_temperature = "warm_pipe"  # optional, as are the next two
signals.cold_pipe_temperature = "cold_pipe"
signals.flow = { field = "flow", unit = "m3/h" }  # positive when charging; else add scale = -1
"""

_HOUSEHOLD = """
period = "1m"
stores = "heat"
height_m = 1.3     # a hot-water cylinder of 255 L, heated by a coil
diameter_m = 0.5
cold_c = 12.0      # the mains water
warm_c = 55.0      # the set point
usable_limit_c = 40.0
probes = [  # heights over the floor; two will do, if the draw is metered
  { field = "T1", height_m = 0.15 }, { field = "T2", height_m = 0.4 }, { field = "T3", height_m = 0.65 },
  { field = "T4", height_m = 0.9 }, { field = "T5", height_m = 1.15 },
]
signals.ambient_temperature = "room"  # optional, as are the next two
signals.discharge_flow = { field = "draw", unit = "L/min" }
signals.heat_input = { field = "heat", unit = "W" }  # the heat, and not a heat pump's electricity
"""

_SIGNALS = (
    Signal(
        "probes",
        "temperature",
        "The probe string, wired by the `probes` setting.",
        required=True,
        many=True,
        may_rest=True,
    ),
    Signal("flow", "flow", "Flow through the tank, positive when charging."),
    Signal("charge_flow", "flow", "In place of `flow`: what the chiller or boiler sends through, positive."),
    Signal("discharge_flow", "flow", "In place of `flow`: what is drawn, positive. Either of the two may be missing."),
    Signal(
        "heat_input", "power", "Heat from a coil or an element; negative if it cools.", (-1e10, 1e10), may_rest=True
    ),
    Signal("ambient_temperature", "temperature", "The air around the tank.", (-60, 70), (-30, 45), may_rest=True),
    Signal("level", "length", "Height of the surface over the floor, if it varies.", may_rest=True),
    Signal("warm_pipe_temperature", "temperature", "Water in the pipe to the top of the tank.", may_rest=True),
    Signal("cold_pipe_temperature", "temperature", "Water in the pipe to the bottom of the tank.", may_rest=True),
)

_VALUES = (
    Value(
        THICKNESS,
        "Thermocline thickness",
        "Distance over which the main step goes from 10% to 90% of the way from the water under it to that over it.",
        headline=True,
    ),
    Value(HEIGHT, "Thermocline height", "Height over the floor at which that step is half way."),
    Value(CLASS, "Thickness class", "The thickness in bins of one metre.", classes=THICKNESS_CLASSES),
    Value(
        "thickness_ratio",
        "Thickness over baseline",
        "Thickness in the latest passes through the middle of the tank, over that in the frozen baseline.",
    ),
    Value(PROFILE, "Profile", "Temperature at each height of `profile_at_m`.", profile=True),
    Value(
        "state_of_charge_ratio",
        "State of charge",
        "Mean temperature by volume, from 0 at the design return to 1 at the design supply.",
        headline=True,
    ),
    Value(
        "usable_energy_joules",
        "Usable energy",
        "Cooling or heat, against the design return, in the water between the ports that is within `usable_limit_c`.",
        headline=True,
    ),
    Value(
        "power_watts",
        "Power",
        "What the plant puts in, or takes out if negative: from the meters, or else from the probes. Loss is no part.",
        headline=True,
    ),
    Value("time_left_seconds", "Time left", "Until the usable water is gone, at the present rate of discharge."),
    Value(
        "time_to_full_seconds", "Time to full", "Until the water between the ports is charged, at the present power."
    ),
    Value(FORECAST, "Forecast", "The state of charge at each of `forecast_hours` from now.", ahead=True),
    Value(LOSS, "Standing loss", "What the walls and fittings lose, positive while it spends the store."),
    Value(COEFFICIENT, "Loss coefficient", "The standing loss for each kelvin between the water and the air."),
    Value("loss_ratio", "Loss over baseline", "The latest loss coefficient, over that in the frozen baseline."),
    Value(
        "figure_of_merit_ratio",
        "Figure of merit",
        "The share of what was stored that the latest discharge delivered, or left usable, within `usable_limit_c`.",
    ),
    Value("mix_number", "MIX number", "0 for two perfect layers, 1 for a fully mixed tank of the same energy."),
    Value("flow_scale_ratio", "Flow scale", "The flow that the thermocline's motion shows, over the metered flow."),
    Value("mode", "Mode", "What the tank is doing.", classes=("charging", "discharging", "idle"), headline=True),
)

_ALARMS = (
    Alarm(
        "running_out",
        "warning",
        "As it is going, the tank is spent in {left_h:.1f} h, {level:.1f} h before the peak ends at {peak_ends}.",
        level="hours by which the time left falls short of `peak_ends`: at the present rate, or by a proven forecast",
        advice="Start a chiller or boiler, or shed load, so that the tank lasts.",
        raise_at=0.25,
        clear_at=0.0,
        delay_s=1200.0,
        clear_delay_s=900.0,
    ),
    Alarm(
        "warm_supply",
        "critical",
        "The tank supplies water at {supply_c:.1f} °C, {level:.1f} K past its limit of {limit_c:.1f} °C.",
        level="kelvin by which the supply is past `usable_limit_c` (too cool, for a hot tank), while discharging",
        advice="Stop the discharge. If the tank was not spent, check the temperature at which it was charged.",
        raise_at=0.2,
        clear_at=0.0,
        delay_s=900.0,
        clear_delay_s=600.0,
    ),
    Alarm(
        "thickening",
        "warning",
        "{where}The thermocline is {recent:.2f} m thick, {level:.1f} times the baseline of {baseline:.2f} m.",
        level="`thickness_ratio`",
        advice="Check the diffusers and the flow rate, and flush the old thermocline out with a full cycle.",
        raise_at=1.5,
        clear_at=1.25,
        delay_s=0.0,
        against_baseline=True,
    ),
    Alarm(
        "losing_heat",
        "warning",
        "{where}The tank loses {recent:.3g} W/K at rest, {level:.1f} times the baseline of {baseline:.3g} W/K.",
        level="`loss_ratio`",
        advice="Look for wet or missing insulation, and for a pipe that stays warm or cold with no pump running.",
        raise_at=1.5,
        clear_at=1.25,
        delay_s=0.0,
        against_baseline=True,
    ),
    Alarm(
        "inversion",
        "warning",
        "{where}Water at {lower_m:g} m is {kelvin:.1f} K warmer than at {upper_m:g} m, so the layers are mixing.",
        level="the most by which lower water is lighter than higher water, as a share of the design span",
        advice="Check the inlet temperatures and valves, and that the probes' heights are not upside down.",
        raise_at=0.15,
        clear_at=0.08,
        delay_s=1800.0,
        clear_delay_s=900.0,
    ),
)

_SIZE = ("height_m", "diameter_m", "volumes")
_DESIGN = ("stores", *_SIZE, "cold_c", "warm_c")
_PARTS = (
    Part("baseline", ("passes",), ("cutoff", SPACING), judges=("thickness_ratio",)),
    Part("thickness learning", ("learners",), ("cutoff", SPACING), trained=True),
    Part(
        "tracked profile",
        ("checks", "tracker", "profile", "thickness", "flow", "since_s", "ends", "surface"),
        (*_DESIGN, "probes", "the ports"),
        ("probes", *FLOWS),
    ),
    Part(
        "standing loss", ("losses",), (*_SIZE, "the ambient signal"), ("ambient_temperature",), judges=("loss_ratio",)
    ),
    Part("forecast", ("forecast",), ("stores", "forecast_hours")),
    Part(
        "running discharge",
        ("merit.start", "merit.last", "merit.inlet_sum", "merit.weights", "merit.running"),
        (*_DESIGN, "vessels"),
        ("probes",),
    ),
)

KIND = Kind(
    name="tank",
    help="A stratified tank of chilled or hot water",
    settings=TankSettings,
    signals=_SIGNALS,
    values=_VALUES,
    needs=deferred("thermowatch.tank.needs:needs"),
    model=deferred("thermowatch.tank.store:tank_or_store"),
    example=_EXAMPLE,
    more_examples=(Example("household_tank", "A hot-water cylinder with a coil", _HOUSEHOLD),),
    state_version=2,
    parts=_PARTS,
    alarms=_ALARMS,
    totals=(
        Total("charged_joules_total", "Charged", "All that the plant has put in.", "power_watts"),
        Total("discharged_joules_total", "Discharged", "All that the plant has taken out.", "power_watts", -1),
        Total("lost_joules_total", "Lost", "The standing loss, from when it was first known.", LOSS),
    ),
    cycles=Cycles("mode", "power_watts", "state_of_charge_ratio", THICKNESS, "figure_of_merit_ratio"),
    wear=("thickness_ratio", "loss_ratio"),
    charts=(
        Chart("Temperature by height", (PROFILE,)),
        Chart("Thermocline", (HEIGHT, THICKNESS)),
        Chart("State of charge", ("state_of_charge_ratio",)),
        Chart("Power", ("power_watts",)),
        Chart("Mode", ("mode",)),
    ),
    train=deferred("thermowatch.tank.training:train"),
    warm_up=deferred("thermowatch.tank.model:warm_up"),
)
