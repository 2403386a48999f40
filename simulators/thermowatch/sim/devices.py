"""What a device sends for a true reading: its share of the signal, in its own unit and coding."""

from typing import Any

from thermowatch.engine.bindings import Binding
from thermowatch.sim.base import Flow, Frame

_SUBTRACTED_SHARE = 0.1  # of a difference
_FIRST_TOTAL = 12_345.0


class Device:
    def __init__(self, binding: Binding, weights: list[float]) -> None:
        """`weights` are those of all the fields of its sum, mean or difference."""
        self.binding = binding
        if min(weights) < 0:
            self._share = _SUBTRACTED_SHARE + (binding.weight > 0)
        else:
            self._share = 1 / sum(weights)
        self.total, self._rate = _FIRST_TOTAL, 0.0

    def read(self, frame: Frame, step_s: float, error: float = 0.0) -> float | str | None:
        """`error` is in the unit that models see."""
        binding, signal = self.binding, self.binding.signal
        value: Any = frame.signals.get(signal.name)
        if value is not None and signal.many:
            value = value[binding.entry]
        if isinstance(value, Flow):
            value = value.kg_s if binding.by_mass else value.m3_s
        if isinstance(value, str):
            return self._coded(signal.classes.index(value))
        raw = None if value is None else (value * self._share + error - binding.offset) / binding.gain
        if binding.counter:
            self._rate = self._rate if raw is None else raw
            self.total += self._rate * step_s
            return None if raw is None else round(self.total, 6)
        return None if raw is None else self._coded(raw)

    def _coded(self, raw: float) -> float | str:
        coding = self.binding.coding
        if coding and (words := coding.words):
            return min(words, key=lambda word: abs(words[word] - raw))
        if coding and coding.signed_bits:
            return float(round(raw) % 2**coding.signed_bits)
        return float(f"{raw:.7g}")
