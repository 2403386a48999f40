"""Judging each sample of a field by that field's own past, and by its neighbours in a list."""

import math
from bisect import bisect
from functools import cache
from math import nan

from thermowatch.contract import Signal
from thermowatch.engine.bindings import ERROR_CODE, OUT_OF_RANGE, Binding
from thermowatch.learning.state import Stateful

SUDDEN_ZERO = "sudden zero"
RESET_C, CUT_OFF_C = 85.0, -127.0  # what a DS18B20 probe reads after a power fault, and with no wire
_PROBE_MAX_C = 200.0  # a signal that is often hotter is measured by something else
_SENTINELS = (-9999.0, -999.0)
_CODE_COUNTS = 8  # devices keep the last few values of a register for their faults
_ROUNDING_K = 0.06  # of a code that a gateway has converted between °C and °F
CODE_JUMP = 0.1  # of the code
_SUDDEN_MOVES = 5.0  # times a field's usual move from one sample to the next
_SUDDEN_K, _SUDDEN_SHARE = 3.0, 0.1  # the second is of a signal's usual range
_WEATHER_S = 600.0  # weather can move by `_SUDDEN_K` in this time, and further with the root of a longer one
_MEMORY = 20  # samples, or changes
_SHARE, FADING = 1 / _MEMORY, 1 - 1 / _MEMORY
_LEAST_CHANGES = 10


@cache
def _code_edges(is_temperature: bool) -> tuple[float, ...]:
    """The starts and ends of the spans in which error codes lie, as a field sends them."""
    spans = [(code, code) for code in _SENTINELS]
    for bits, divisors in ((16, (1, 10, 100)), (32, (1,))):
        for end in (-(2 ** (bits - 1)) + _CODE_COUNTS, 2 ** (bits - 1), 2**bits):
            spans += [((end - _CODE_COUNTS) / divisor, end / divisor) for divisor in divisors]
    if is_temperature:
        converted = [
            (low * gain + zero, high * gain + zero)
            for low, high in spans
            for gain, zero in ((1.8, 32), (1 / 1.8, -32 / 1.8))
        ]
        spans += [(low - _ROUNDING_K, high + _ROUNDING_K) for low, high in converted]
    return tuple(edge for low, high in sorted(spans) for edge in (low - 1e-6, high + 1e-6))


@cache
def _marks(readings: tuple[float, ...], low: float, high: float) -> tuple[float, ...]:
    """All the readings at which a verdict may change, in order."""
    return low, *sorted(reading for reading in readings if low < reading < high), high


def is_error_code(total: float, before: float) -> bool:
    """For a running total, which passes through every number in time."""
    return bool(bisect(_code_edges(False), total) & 1) and not abs(total - before) <= CODE_JUMP * abs(total)


def zero_is_odd(signal: Signal) -> bool:
    """A flow or a fan may stop at any moment. A temperature or a humidity only passes through zero."""
    if signal.quantity == "temperature":
        return signal.limits[0] > -math.inf
    return bool(signal.usual and signal.usual[0] > 0 and not signal.label)


class Habit(Stateful):
    """How a field has behaved while it was believed."""

    saved = (
        "raw",
        "value",
        "time_s",
        "changed_s",
        "before",
        "move",
        "gap_s",
        "turns",
        "stride",
        "step",
        "changes",
        "peak",
        "rested_s",
        "suspect",
    )
    __slots__ = (
        "_binding",
        "_clear_from",
        "_clear_to",
        "_edges",
        "_high",
        "_is_flow",
        "_low",
        "_marks",
        "_max_step",
        "_odd",
        "_sudden",
        "neighbours",
        *saved,
    )

    def __init__(self, binding: Binding) -> None:
        signal, self._binding = binding.signal, binding
        is_temperature = signal.quantity == "temperature"
        (self._low, self._high), self._max_step, self._is_flow = (
            signal.limits,
            signal.max_step,
            signal.quantity == "flow",
        )
        self._edges = () if binding.counter else _code_edges(is_temperature)
        self._odd = _odd_readings(
            signal, binding.gain, binding.offset, bool(binding.coding and binding.coding.signed_bits)
        )
        limits = ((limit - binding.offset) / binding.gain for limit in signal.limits)
        self._marks = _marks((*self._edges, *self._odd), *sorted(limits))
        self._clear_from = self._clear_to = nan  # the two marks round the latest reading, unless a code lies there
        low, high = signal.usual or (0.0, 0.0)
        self._sudden = _SUDDEN_K if is_temperature else _SUDDEN_SHARE * (high - low)
        self.neighbours: tuple[Habit, ...] = ()
        self.raw = self.value = self.before = nan  # the latest, as sent and converted; the value before that
        self.time_s = self.changed_s = self.rested_s = -math.inf  # the last is when a flow last stood
        self.move = 0.0  # the mean from sample to sample
        # Of its changes: their mean gap and size, the share that turn round by over a step, the smallest, the number.
        self.gap_s, self.stride, self.turns, self.step, self.changes = 0.0, 0.0, 0.0, math.inf, 0
        self.peak = 0.0  # a flow's largest size
        self.suspect = nan  # a value that was not believed, and that the next sample may confirm

    @property
    def is_lively(self) -> bool:
        return self.changes >= _LEAST_CHANGES

    @property
    def is_noisy(self) -> bool:
        """Whether it goes up and down by more than its last digit, which it cannot just stop doing."""
        return self.is_lively and self.turns > 1 / 4

    def judge(self, time_s: float, raw: float, value: float) -> str | None:
        """Why the sample is bad. A good one becomes part of the habit."""
        last = self.value
        size = value - last if value > last else last - value
        if not (self._clear_from < raw < self._clear_to and size <= self._max_step):
            if (size or not self._low <= value <= self._high) and (fault := self._fault(time_s, raw, value)):
                self.suspect = value
                return fault
            if size:
                self._find_clear_readings(raw)
        if size > 0.0:
            self.changes += 1
            share = 1 / self.changes if self.changes < _MEMORY else _SHARE
            self.gap_s += share * (time_s - self.changed_s - self.gap_s)
            self.stride += share * (size - self.stride)
            self.turns -= share * self.turns
            if size > 1.5 * self.step and (value > last) != (last > self.before):
                self.turns += share
            elif size < self.step:
                self.step = size
            self.move += _SHARE * (size - self.move)
        if size == 0.0:
            self.move *= FADING
        else:  # the first sample too, whose change is NaN
            self.raw, self.value, self.before = raw, value, last
            self.changed_s = time_s
        self.time_s, self.suspect = time_s, nan
        if self._is_flow:
            self._note_rest(time_s, value)
        return None

    def _find_clear_readings(self, raw: float) -> None:
        at = bisect(self._marks, raw, 1, len(self._marks) - 1)
        self._clear_from, self._clear_to = (nan, nan) if bisect(self._edges, raw) & 1 else self._marks[at - 1 : at + 1]

    def _note_rest(self, time_s: float, value: float) -> None:
        """A meter may creep or flicker while nothing flows."""
        if (size := abs(value)) > self.peak:
            self.peak = size
        if size <= 0.05 * self.peak or (size <= 3 * self.stride and self.is_noisy):
            self.rested_s = time_s

    def set_back(self, by_s: float) -> None:
        self.time_s, self.changed_s, self.rested_s = self.time_s - by_s, self.changed_s - by_s, self.rested_s - by_s

    def _fault(self, time_s: float, raw: float, value: float) -> str | None:
        signal, odd = self._binding.signal, self._odd.get(raw)
        if not (signal.limits[0] <= value <= signal.limits[1] and math.isfinite(value)):
            return ERROR_CODE if odd == ERROR_CODE or bisect(self._edges, raw) & 1 else OUT_OF_RANGE
        jump = max(CODE_JUMP * abs(raw), _SUDDEN_MOVES * self.move / abs(self._binding.gain))
        if bisect(self._edges, raw) & 1 and not abs(raw - self.raw) <= jump:  # passing through is no fault
            return ERROR_CODE
        if odd and not self._has_come_to(time_s, value, odd):
            return odd
        jump, began_oddly = value - self.value, not self.changes and self.raw in self._odd
        if not abs(jump) > signal.max_step or time_s - self.time_s > self._binding.max_age_s or began_oddly:
            return None
        is_confirmed = jump * (self.suspect - self.value) > 0 and abs(self.suspect - value) < abs(jump)
        return None if is_confirmed else "spike"

    def _has_come_to(self, time_s: float, value: float, odd: str) -> bool:
        """Whether a reading that a failed sensor gives is where the signal was or was heading, or its neighbour is."""
        low, high = self._binding.signal.usual or self._binding.signal.limits
        if math.isnan(self.value):
            return low <= value <= high or (odd == SUDDEN_ZERO and value == 0)
        may_be_weather = low < 0 and odd == SUDDEN_ZERO and math.isnan(self.suspect)  # a lasting zero earns no trust
        spans = (time_s - self.time_s) / _WEATHER_S if may_be_weather else 1
        if abs(value - self.value) <= max(self._sudden * math.sqrt(max(spans, 1)), _SUDDEN_MOVES * self.move):
            return True
        # A front that passes gathers pace: it is on its way there, towards what a neighbour already reads.
        onward = (self.value - self.before) / (value - self.value) if self.changed_s == self.time_s else 0.0
        is_beyond = any((other.value - value) * (value - self.value) > 0 for other in self.neighbours)
        if math.isnan(self.suspect) and onward * _SUDDEN_MOVES ** (1 + is_beyond) >= 1:
            return True
        for other in self.neighbours:
            # One that reads the very same may have failed too, unless it read so before this one did.
            is_own = other.value != value or (other.changed_s < time_s and self.suspect != value)
            if is_own and abs(other.value - value) <= self._sudden:
                return True
        return False


@cache
def _odd_readings(signal: Signal, gain: float, offset: float, signed: bool) -> dict[float, str]:
    """What a failed sensor reads and a sound one can too, as the field would send it."""
    odd: dict[float, str] = {}
    if zero_is_odd(signal):
        odd = dict.fromkeys(map(float, range(-_CODE_COUNTS * signed, 0)), ERROR_CODE)  # just under 65,536, unsigned
        odd |= dict.fromkeys((0.0, round(-offset / gain, 6)), SUDDEN_ZERO)
        if signal.quantity == "temperature" and (signal.usual or (0, 0))[1] <= _PROBE_MAX_C:
            readings = [round((code_c - offset) / gain, 6) for code_c in (RESET_C, CUT_OFF_C)]
            odd |= dict.fromkeys(readings, ERROR_CODE)
    return odd
