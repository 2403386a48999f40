"""What each field has sent, and the doubt of a unit that puts it outside its signal's usual range."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from thermowatch.contract.signal import Quantity
from thermowatch.engine.bindings import Binding
from thermowatch.formats.readings import Reading
from thermowatch.setup.measures import PRESSURE_UNITS, TEMPERATURE_UNITS, fitting_units
from thermowatch.setup.observed import Fix, Observed

_MODEL_UNITS: dict[Quantity, str] = {
    "temperature": "°C",
    "flow": "m³/s",
    "pressure": "Pa",
    "length": "m",
    "speed": "m/s",
    "angle": "°",
    "volume": "m³",
    "power": "W",
    "coefficient": "W/(m²·K)",
}
# Those that a wrong value may really be in. For a flow, too many would fit.
_OTHER_UNITS: dict[Quantity, tuple[str, ...]] = {
    "temperature": TEMPERATURE_UNITS,
    "ratio": ("percent", "ratio"),
    "pressure": PRESSURE_UNITS,
    "power": ("W", "kW", "MW"),
}


@dataclass
class Readings:
    """Of one field."""

    binding: Binding
    last: Reading | None = None
    count: int = 0
    unusual: int = 0
    example: float = math.nan  # of those, as it was sent

    def add(self, reading: Reading) -> None:
        self.last = reading
        raw, signal = reading[2], self.binding.signal
        if not isinstance(raw, float) or self.binding.counter:
            return
        if raw and not math.isnan(value := self.binding.convert(raw, None)):  # what is off reads 0 in any unit
            low, high = signal.usual or signal.limits
            self.count += 1
            if not low <= value <= high:
                self.unusual, self.example = self.unusual + 1, raw


def unit_fixes(fields: Iterable[Readings], observed: Observed) -> Iterator[Fix]:
    """One for each signal, most of whose values are unusual in one of its fields."""
    doubtful: dict[str, list[Readings]] = {}
    for readings in fields:
        if readings.unusual > readings.count / 2:
            doubtful.setdefault(readings.binding.signal.name, []).append(readings)
    for first, *more in doubtful.values():
        binding, signal = first.binding, first.binding.signal
        low, high = signal.usual or signal.limits
        example = in_own_unit(first.example, binding)
        fitting = fitting_units([example], _OTHER_UNITS.get(signal.quantity, ()), signal.quantity, (low, high))
        entries = {each.binding.entry for each in (first, *more)}
        yield Fix(
            f"{binding.name} reads {example:.6g} {binding.unit}, and {signal.name} is usually "
            f"{in_model_unit(low, binding)} to {in_model_unit(high, binding)}"
            + (f" ({len(more)} more of its fields are outside that)" if more else "")
            + (f". Is its unit {' or '.join(fitting)}?" if fitting else ". Is its unit right?"),
            observed.changed(signal.name, entries, unit=fitting[0]) if fitting else {},
        )


def in_own_unit(raw: float, binding: Binding) -> float:
    """What was sent, after the plant file's `map`, `scale` and `offset`."""
    gain, offset, _ = binding.conversion_of(binding.unit)
    return (binding.convert(raw, None) - offset) / gain


def in_model_unit(value: float, binding: Binding) -> str:
    return f"{value:.5g} {'kg/s' if binding.by_mass else _MODEL_UNITS.get(binding.signal.quantity, '')}".strip()
