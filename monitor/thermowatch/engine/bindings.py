"""From a signal's entry in the plant file to the fields that feed it, and from what a field sends to a value."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from thermowatch.contract import Signal, SignalRef
from thermowatch.engine.schema import PlantError
from thermowatch.engine.units import DEFAULT_UNITS, Conversion, conversion, suggested_units
from thermowatch.formats.readings import NOT_A_NUMBER, reading

ERROR_CODE, OUT_OF_RANGE = "error code", "out of range"
_TOTALS = {"flow": "m3, L, gallon or kg", "power": "kWh, MWh, GJ or kBtu"}


@dataclass(frozen=True, slots=True)
class Coding:
    """How a device writes a field, where that is not a plain number."""

    words: Mapping[float | str, float] | None  # all that it may send
    bad_values: frozenset[float]
    signed_bits: int | None
    refusal: str  # of anything else than `words`

    def decode(self, raw: Any, quality: str | None) -> tuple[Any, str | None]:
        if raw in self.bad_values:
            return None, ERROR_CODE
        if self.words is not None and quality in (None, NOT_A_NUMBER):
            number = self.words.get(raw.casefold() if isinstance(raw, str) else raw)
            return number, self.refusal if number is None else None
        if self.signed_bits and quality is None:
            half = 1 << (self.signed_bits - 1)
            if not (raw.is_integer() and -half <= raw < 2 * half):
                return None, f"not a {self.signed_bits}-bit register"
            return raw - 2 * half * (raw >= half), None
        return raw, quality


@dataclass(frozen=True, slots=True)
class Binding:
    """One field that feeds one entry of a signal. The fields of a sum, mean or difference share their entry."""

    signal: Signal
    entry: int
    source: str
    field: str
    name: str  # for people: the field, with its source in front if the asset has two fields of that name
    unit: str
    gain: float
    offset: float
    by_mass: bool
    max_age_s: float
    weight: float = 1.0  # in its entry
    coding: Coding | None = None
    counter: bool = False  # it sends a running total, and its gain leads to m³, kg or J

    def conversion_of(self, unit: str) -> Conversion:
        """From a unit that this field may be in to the one that models see. Raises ValueError if it cannot be."""
        return _conversion(unit, self.signal, self.counter)

    def convert(self, raw: Any, quality: str | None) -> float:
        """What was sent, in the unit that models see, before any check; NaN if it is no number."""
        if self.coding:
            raw, quality = self.coding.decode(raw, quality)
        return math.nan if quality else raw * self.gain + self.offset

    def tuned(self, signal: Signal) -> "Binding":
        """What is taken from a temperature is a difference, which has neither its range nor its error codes."""
        if self.weight < 0 and signal.quantity == "temperature":
            signal = dataclasses.replace(signal, limits=(-math.inf, math.inf), usual=None, max_step=math.inf)
        return dataclasses.replace(self, signal=signal)


class Constant(NamedTuple):
    signal: str
    entry: int
    value: float
    by_mass: bool


def constant(signal: Signal, entry: int, ref: SignalRef, temperature_unit: str, where: str) -> Constant:
    if signal.label:
        raise PlantError(f"{where}.value", "a label is a measurement, and cannot be a constant")
    _, (gain, offset, by_mass) = _unit(signal, ref, temperature_unit, where)
    return Constant(signal.name, entry, (ref.value or 0.0) * gain + offset, by_mass)


def bind(
    signal: Signal, entry: int, ref: SignalRef, source: str, temperature_unit: str, max_age_s: float, where: str
) -> list[Binding]:
    _check_fit(signal, ref, where)
    unit, (gain, zero, by_mass) = _unit(signal, ref, temperature_unit, where)
    offset, coding = gain * ref.offset + zero, _coding(signal, ref, where)
    weights = [1.0, -1.0] if ref.difference else [1 / len(ref.mean) if ref.mean else 1.0] * len(ref.fields)
    first = Binding(
        signal, entry, source, "", "", unit, gain * ref.scale, offset, by_mass, max_age_s, 1, coding, ref.counter
    )
    return [
        dataclasses.replace(first, field=field, name=field, weight=weight, offset=offset if ref.mean or not at else 0.0)
        for at, (field, weight) in enumerate(zip(ref.fields, weights, strict=True))
    ]


def _check_fit(signal: Signal, ref: SignalRef, where: str) -> None:
    if ref.sum and (signal.label or signal.quantity == "temperature"):
        raise PlantError(f"{where}.sum", "temperatures and labels cannot be added up")
    if signal.label and not ref.field:
        raise PlantError(where, "a label has its own time, so it takes one field")
    if ref.mean and signal.quantity == "angle":
        raise PlantError(f"{where}.mean", "directions have no plain mean; list the fields")
    if ref.counter and signal.quantity not in _TOTALS:
        raise PlantError(f"{where}.counter", "only a flow or a power can come from a running total")
    if signal.classes and (unused := ref.model_fields_set & {"unit", "scale", "offset", "signed_bits"}):
        raise PlantError(f"{where}.{min(unused)}", f"{signal.name} is a word, so this cannot take effect")


def _conversion(unit: str, signal: Signal, counter: bool) -> Conversion:
    if not counter:
        return conversion(unit, signal.quantity)
    try:
        return conversion(f"({unit})/s", signal.quantity)
    except ValueError as error:
        if "is not a unit of" not in str(error):
            raise
        raise ValueError(f"{unit!r} is not a unit of a running total; use {_TOTALS[signal.quantity]}") from None


def _unit(signal: Signal, ref: SignalRef, temperature_unit: str, where: str) -> tuple[str, Conversion]:
    default = temperature_unit if signal.quantity == "temperature" else DEFAULT_UNITS.get(signal.quantity)
    if (unit := ref.unit or default) is None:
        examples = _TOTALS[signal.quantity] if ref.counter else suggested_units(signal.quantity)
        raise PlantError(where, f"name its `unit`, such as {examples}")
    try:
        return unit, _conversion(unit, signal, ref.counter)
    except ValueError as error:
        raise PlantError(f"{where}.unit", str(error)) from None


def _coding(signal: Signal, ref: SignalRef, where: str) -> Coding | None:
    """A text signal's words stand for their places in its classes."""
    if not (signal.classes or ref.map or ref.bad_values or ref.signed_bits):
        return None
    words: dict[float | str, float] = {}
    for word, meaning in (ref.map or {word: word for word in signal.classes}).items():
        if meaning not in signal.classes if signal.classes else isinstance(meaning, str):
            raise PlantError(f"{where}.map.{word}", f"must be {' or '.join(signal.classes) or 'a number'}")
        number = float(signal.classes.index(meaning) if isinstance(meaning, str) else meaning)
        sent: Any = reading("", None, word)[2]  # as a format hands it over: "1" and "on" both come as 1
        if words.setdefault(sent.casefold() if isinstance(sent, str) else sent, number) != number:
            raise PlantError(f"{where}.map.{word}", "reads the same as another entry, which has another meaning")
    refusal = "not in its `map`" if ref.map else f"not {' or '.join(signal.classes)}"
    return Coding(words or None, frozenset(ref.bad_values), ref.signed_bits, refusal)
