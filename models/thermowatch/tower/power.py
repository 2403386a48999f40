"""Which sources `power_watts` is made from, and what is said when there are none."""

from thermowatch.contract import Estimate
from thermowatch.online.prediction import Z90, Prediction
from thermowatch.tower.camera import PlumePower
from thermowatch.tower.corrected import Uncorrected, from_air, from_plume
from thermowatch.tower.kind import POWER, SOURCES
from thermowatch.tower.network import Networks, inputs
from thermowatch.tower.point import WATER_METER_SIGMA, OperatingPoint, Power, if_clear

WATER, STAND_IN = "water side", "expected cold water"


def choose_water(measured: Power | str, stand_in: Power | str | None, give_way: bool) -> tuple[str, Power | str]:
    """The measured water side if it is possible, or else the one with the expected cold water; and which it is."""
    if give_way:
        measured = "the cold water is under the wet bulb"
    elif isinstance(measured, Power) and measured.is_negative:
        return WATER, "the water leaves warmer than it comes in"
    if isinstance(measured, str) and stand_in:
        return STAND_IN, stand_in
    return WATER, measured


def uncorrected(
    point: OperatingPoint | str, air: Power | str, plume: PlumePower | str, networks: Networks, is_steady: bool
) -> dict[str, Uncorrected]:
    clear, seen, sides = if_clear(air), None if isinstance(plume, str) else plume, {}
    if isinstance(point, OperatingPoint) and (clear or seen) and point.usual_w > 0:
        if clear:
            log_factor = networks.log_factor("air", inputs(point, clear, None))
            sides["air"] = from_air(point, clear, log_factor, seen, is_steady)
        if seen:
            sides["plume"] = from_plume(point, seen)
    return sides


def give_side(name: str, side: Power | str, estimate: Estimate) -> None:
    if isinstance(side, str):
        estimate.lack(side, f"power_from_{name}_watts")
    else:
        estimate.give(f"power_from_{name}_watts", *side.ranged)


def give_best(fused: Prediction | None, sides: dict[str, Power | str], parted: float, estimate: Estimate) -> None:
    """`sides` has the most direct first. If that shows next to no load it stands alone, for fusion works in ratios."""
    if not (known := {name: power for name, power in sides.items() if isinstance(power, Power)}):
        estimate.lack(why_none(*sides.values()), POWER, SOURCES)
        return
    name, first = next(iter(known.items()))
    if fused and first.is_clear:
        least_sigma = WATER_METER_SIGMA + abs(parted) / Z90 if parted else 0.0  # either side may be the wrong one
        estimate.give(POWER, *Prediction(fused.value, max(fused.sigma, least_sigma)).exp)
        estimate.give(SOURCES, ", ".join(name for name, power in known.items() if power.is_clear))
    else:
        estimate.give(POWER, *first.ranged)
        estimate.give(SOURCES, name)


def why_none(*sides: Power | str) -> str:
    return "; ".join(dict.fromkeys(side if isinstance(side, str) else "the load is too small" for side in sides))
