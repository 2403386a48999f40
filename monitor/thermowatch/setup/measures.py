"""A point's unit: as it is stated, or as its range shows, or else left to be filled in."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from thermowatch.contract import Signal
from thermowatch.engine.units import AmbiguousUnit, conversion, suggested_units
from thermowatch.setup.draft import Line, blank
from thermowatch.setup.points import Point, is_unit_of
from thermowatch.setup.vocabulary import STATES

TEMPERATURE_UNITS = ("degC", "degF", "K")
PRESSURE_UNITS = ("Pa", "hPa", "kPa", "bar", "psi", "inHg")
_SPELLED_OUT = {"C": "degC", "F": "degF"}
ANY_WATER_C = (-15.0, 130.0)
_MOST_RATIO, _MOST_VOLTS, _MOST_HERTZ, _MOST_PERCENT = 1.1, 10.5, 60.5, 130.0

Range = tuple[float, float]


class Measure(NamedTuple):
    keys: dict[str, Any]
    why: str = ""
    doubt: str = ""


def converted(value: float, unit: str, quantity: Any = "temperature") -> float:
    gain, offset, _ = conversion(unit, quantity)
    return value * gain + offset


def fitting_units(values: Sequence[float], units: Sequence[str], quantity: str, within: Range) -> list[str]:
    return [unit for unit in units if all(within[0] <= converted(each, unit, quantity) <= within[1] for each in values)]


def _is_whole(point: Point) -> bool:
    return bool(np.all(point.field.values % 1 == 0))


def _is_total(signal: Signal, point: Point) -> bool:
    if signal.quantity not in ("flow", "power") or signal.label:
        return False
    if point.unit:
        return is_unit_of(f"({point.unit})/s", signal.quantity)
    steps = np.diff(point.field.values)
    return bool((steps > 0).sum() >= (1 if "total" in point.says else 20) and (steps < 0).sum() <= 0.002 * len(steps))


def can_be(signal: Signal, point: Point) -> bool:
    field = point.field
    if signal.classes:
        return bool(field.words) and {word.casefold() for word in field.words} <= set(signal.classes)
    if signal.quantity == "number":
        return (
            signal.limits[0] <= field.span[0] <= field.span[1] <= signal.limits[1] and _is_whole(point)
            if field.samples
            else signal.limits[1] == 1
        )
    if not field.samples:
        return False
    if point.unit:
        return is_unit_of(point.unit, signal.quantity) or _is_total(signal, point)
    if signal.quantity == "temperature":  # it may be in tenths or hundredths
        readings = [field.median / scale for scale in ((1, 10, 100) if _is_whole(point) else (1,))]
        is_switch = _is_whole(point) and 0 <= field.span[0] <= field.span[1] <= 1
        within = signal.usual or ANY_WATER_C
        return not is_switch and any(
            fitting_units([each], TEMPERATURE_UNITS, "temperature", within) for each in readings
        )
    if signal.quantity == "pressure":
        return bool(fitting_units(field.span, PRESSURE_UNITS, "pressure", signal.usual or signal.limits))
    return signal.quantity != "ratio" or -_MOST_VOLTS < field.span[0] <= field.span[1] <= _MOST_PERCENT


def measure(signal: Signal, point: Point, ratios: Sequence[Point]) -> Measure:
    """Of any but a temperature that states no unit. `ratios` are the asset's commands and speeds."""
    field = point.field
    if signal.quantity == "number":
        if field.samples or signal.classes:
            return Measure({})
        words = {word: STATES.get(word.casefold(), blank("1 if it runs, else 0")) for word in field.words}
        return Measure({"map": words}, doubt="" if len(words) > 1 else "add the word for its other state")
    total = {"counter": True} if _is_total(signal, point) else {}
    if point.unit:
        try:
            conversion(point.unit, signal.quantity)
        except AmbiguousUnit as doubt:
            return Measure({"unit": blank(f"{point.unit} means {' or '.join(doubt.meanings)}")})
        except ValueError:
            pass
        return Measure({"unit": _SPELLED_OUT.get(point.unit, point.unit), **total}, "The data states its unit.")
    if total:
        what = "m3, L or gallon" if signal.quantity == "flow" else "kWh, MWh or GJ"
        return Measure({"unit": blank(f"its unit, such as {what}"), **total}, "It only rises, as a meter's total does.")
    if signal.quantity == "ratio":
        return _ratio(signal, point, ratios)
    if signal.quantity == "pressure":
        unit = fitting_units(field.span, PRESSURE_UNITS, "pressure", signal.usual or signal.limits)[0]
        return Measure(
            {"unit": unit}, f"That is the air's pressure only in {unit}.", "it must not be reduced to sea level"
        )
    if signal.quantity == "angle":
        return Measure({})
    return Measure({"unit": blank(f"its unit, such as {suggested_units(signal.quantity)}")})


def _ratio(signal: Signal, point: Point, ratios: Sequence[Point]) -> Measure:
    high, doubt = float(point.field.values.max()), ""
    high = high if high <= _MOST_PERCENT else point.field.span[1]
    if high < 0.1:  # it has rested, so it is taken to be like the others
        high = max((each.field.span[1] for each in ratios), default=0.0)
        doubt = "it never moves, so its unit is taken from the other commands"
    if high < 0.1 or _MOST_RATIO < high <= _MOST_VOLTS:
        return Measure({"unit": blank("percent, or ratio for 0 to 1; for 0 to 10 V, percent with scale = 10")})
    if high <= _MOST_RATIO:
        return Measure({"unit": "ratio"}, "So it is a ratio, and not in percent.", doubt)
    if "fan" in signal.name and high <= _MOST_HERTZ:
        doubt = "if it is in Hz, add a `scale` that makes full speed 100"
    return Measure({}, "So it is in percent.", doubt)


def temperature_unit(readings: Sequence[tuple[Point, Range, Range]], stated: set[str], unusual: set[str]) -> Line:
    """From the points that state none, each with the range that is typical of its signal and that which is possible.

    `stated` has the units of the source's other temperatures.
    """
    typical, possible = set(TEMPERATURE_UNITS), set(TEMPERATURE_UNITS)
    for point, usual_c, widest_c in readings:
        span = np.percentile(point.field.values, (5, 95), method="nearest").tolist()
        typical &= set(fitting_units(span, TEMPERATURE_UNITS, "temperature", usual_c))
        possible &= set(fitting_units([point.field.median], TEMPERATURE_UNITS, "temperature", widest_c))
    low, high = (pick(point.field.span[at] for point, _, _ in readings) for at, pick in enumerate((min, max)))
    read = f"The temperatures read {low:.4g} to {high:.4g}"
    alike = {
        unit
        for unit in typical
        if any(conversion(each, "temperature") == conversion(unit, "temperature") for each in stated)
    }
    if len(fits := alike or typical - unusual or typical) != 1:
        none = "no one unit. A signal may have its own `unit`, and scale = 0.1 for tenths"
        why = f"{read}, which fits {' and '.join(sorted(fits)) or none}."
        return Line("temperature_unit", blank("degC, degF or K"), why)
    (unit,) = fits
    doubt = f"{min(possible - fits)} is not usual for such readings, but is possible" if possible - fits else ""
    if all(_is_whole(point) for point, _, _ in readings):
        doubt = "they are whole numbers, and may be tenths; if so, give each scale = 0.1"
    return Line(
        "temperature_unit",
        unit,
        f"{read}, {'and the others state' if alike else 'which is usual only in'} {unit}.",
        doubt,
    )
