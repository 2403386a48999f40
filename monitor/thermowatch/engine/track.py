"""One field's samples on their way into an asset: put in order, checked, filtered and held."""

import math
import statistics
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from functools import cache
from operator import itemgetter
from typing import Any, ClassVar

from thermowatch.contract import Signal
from thermowatch.engine.plant import Binding
from thermowatch.formats.base import NOT_A_NUMBER
from thermowatch.learning.state import Stateful

MAX_WAITING_SAMPLES = 2000
MAX_SMOOTHED_SAMPLES = 4000
MAX_LABELS = 1000
CLOCK_AHEAD, CLOCK_BEHIND = "clock ahead", "clock behind"

_SENTINELS = frozenset({-9999.0, -999.0, -32768.0, 32767.0, 65535.0})
# A DS18B20 probe reads 85 °C after a power fault and -127 °C when it is cut off.
_PROBE_CODES_C = frozenset({85.0, -127.0})
_PROBE_MAX_C = 200.0  # a signal that is often hotter is measured by something else
_NEAR_CODE_K = 8.0
_FILTERS: dict[str, Callable[[list[float]], float]] = {"mean": statistics.fmean, "median": statistics.median}


@cache
def _error_codes(signal: Signal, gain: float, offset: float) -> frozenset[float]:
    """As the field would read them."""
    fits_probe = signal.quantity == "temperature" and (signal.usual or (0, 0))[1] <= _PROBE_MAX_C
    return _SENTINELS | {round((code - offset) / gain, 6) for code in _PROBE_CODES_C if fits_probe}


class Track(Stateful):
    __slots__ = (
        "_codes",
        "_filter",
        "_window_s",
        "astray",
        "binding",
        "clock_fault",
        "fault",
        "good",
        "good_s",
        "life",
        "max_age_s",
        "neighbours",
        "recent",
        "seen_s",
        "stamp_s",
        "suspect",
        "waiting",
    )
    saved: ClassVar[tuple[str, ...]] = (
        "stamp_s",
        "fault",
        "good",
        "good_s",
        "seen_s",
        "suspect",
        "clock_fault",
        "astray",
        "waiting",
        "recent",
    )

    def __init__(self, binding: Binding, smoothing: str = "none", window_s: float = 0.0) -> None:
        self.binding = binding
        self.max_age_s = binding.max_age_s
        self.life: Track | None = None  # a change-only source's heartbeat, which keeps this value fresh
        self.neighbours: tuple[Track, ...] = ()
        self.stamp_s = -math.inf  # of the latest sample, good or bad
        self.fault: str | None = "no data"  # of that sample
        self.good = math.nan  # the latest good value, its time, and the time of the last that a snapshot had
        self.good_s = self.seen_s = -math.inf
        self.suspect = math.nan  # a jump that the next sample may confirm
        self.clock_fault: str | None = None
        self.astray: list[Any] = []  # the fields of an `Astray`, while its stamps are far from the feed's clock
        self.waiting: list[tuple[float, Any, str | None]] = []  # samples stamped after the next result, in time order
        self._filter = _FILTERS.get(smoothing) if binding.signal.smooth else None
        self._window_s = window_s
        self.recent: deque[Any] | None = deque(maxlen=MAX_SMOOTHED_SAMPLES) if self._filter else None
        self._codes = _error_codes(binding.signal, binding.gain, binding.offset)

    def add(self, time_s: float, raw: Any, quality: str | None, due_s: float) -> str:
        """Take a sample, and say what became of it."""
        if time_s <= self.stamp_s:
            return "repeated" if time_s == self.stamp_s else "out_of_order"
        if time_s <= due_s:
            self._apply(time_s, raw, quality)
            return "accepted"
        waiting = self.waiting
        at = len(waiting)
        if at >= MAX_WAITING_SAMPLES:
            return "too_fast"
        if at and time_s <= waiting[-1][0]:
            at = bisect_left(waiting, time_s, key=itemgetter(0))
            if waiting[at][0] == time_s:
                return "repeated"
        waiting.insert(at, (time_s, raw, quality))
        return "accepted"

    def release(self, due_s: float) -> None:
        released = 0
        for time_s, raw, quality in self.waiting:
            if time_s > due_s:
                break
            self._apply(time_s, raw, quality)
            released += 1
        del self.waiting[:released]

    def is_stale(self, time_s: float) -> bool:
        return time_s - self.stamp_s > self.max_age_s and (self.life is None or self.life.is_stale(time_s))

    def trouble(self, time_s: float) -> str | None:
        """Why there is no value at this time."""
        if time_s - self.stamp_s <= self.max_age_s:
            return self.fault
        if self.stamp_s == -math.inf:
            return self.clock_fault or self.fault
        if not self.is_stale(time_s):
            return self.fault
        return self.clock_fault or (self.life and self.life.clock_fault) or "stale"

    def refuse(self, raw: Any, quality: str | None, clock_fault: str) -> None:
        """A sample's stamp cannot be used. A value that holds until it changes must not outlast that change."""
        self.clock_fault = clock_fault
        if self.life is not None and self.fault is None and not self._reads_the_same(raw, quality):
            self.fault = clock_fault

    def repeat(self, raw: Any, quality: str | None) -> None:
        """The latest sample has come again, so those refused before it were only its past, sent once more."""
        if self.fault == CLOCK_BEHIND and self._reads_the_same(raw, quality):
            self.fault = self.clock_fault = None

    def is_held(self) -> bool:
        """Whether its value lasts until it is changed or withdrawn."""
        return self.life is not None or self.max_age_s == math.inf

    def set_back(self, by_s: float) -> None:
        """Move every stamp, so that each sample keeps its age on a clock that has been set back."""
        self.stamp_s, self.good_s, self.seen_s = self.stamp_s - by_s, self.good_s - by_s, self.seen_s - by_s
        self.waiting = [(time_s - by_s, raw, quality) for time_s, raw, quality in self.waiting]
        if self.recent:
            self.recent = deque(((time_s - by_s, value) for time_s, value in self.recent), self.recent.maxlen)

    def forget_after(self, time_s: float) -> None:
        """What is stamped later came from a clock that was ahead."""
        self.waiting = [sample for sample in self.waiting if sample[0] <= time_s]
        if self.stamp_s > time_s:
            self.restore(Track(self.binding).state())
            self.clock_fault = CLOCK_AHEAD

    def value(self, time_s: float) -> float:
        if self._filter is None or not self.recent:
            return self.good
        while len(self.recent) > 1 and self.recent[0][0] <= time_s - self._window_s:
            self.recent.popleft()
        return self._filter([value for _, value in self.recent])

    def restore(self, state: dict[str, Any]) -> None:
        filtering = self.recent is not None  # the plant file may have changed its mind
        super().restore(state | {"recent": (state["recent"] or []) if filtering else None})

    def _reads_the_same(self, raw: Any, quality: str | None) -> bool:
        return quality is None and raw * self.binding.gain + self.binding.offset == self.good

    def _apply(self, time_s: float, raw: Any, quality: str | None) -> None:
        binding = self.binding
        signal = binding.signal
        self.stamp_s = time_s
        if signal.classes:
            word = raw.lower() if quality == NOT_A_NUMBER and raw else None
            known = word in signal.classes
            value = float(signal.classes.index(word)) if word and known else math.nan
            self.fault = None if known else f"not {' or '.join(signal.classes)}"
        elif quality is not None:
            self.fault = quality
        else:
            value = raw * binding.gain + binding.offset
            low, high = signal.limits
            plain = low <= value <= high and abs(value - self.good) <= signal.max_step and raw not in self._codes
            self.fault = None if plain else self._judge(time_s, raw, value)
        if self.fault is None:
            self.good, self.good_s, self.suspect = value, time_s, math.nan
            if self.recent is not None:
                self.recent.append((time_s, value))

    def _judge(self, time_s: float, raw: float, value: float) -> str | None:
        signal = self.binding.signal
        in_range = signal.limits[0] <= value <= signal.limits[1] and math.isfinite(value)
        if raw in self._codes and not (in_range and self._is_among_its_like(raw, value)):
            return "error code"
        if not in_range:
            return "out of range"
        jump = value - self.good
        if not abs(jump) > signal.max_step or time_s - self.good_s > self.binding.max_age_s:
            return None
        if jump * (self.suspect - self.good) > 0:
            return None  # a second sample on the same side: the step is real
        self.suspect = value
        return "spike"

    def _is_among_its_like(self, raw: float, value: float) -> bool:
        """Whether a reading that looks like an error code is just where the signal is."""
        if raw in _SENTINELS:
            return abs(value - self.good) <= 0.1 * abs(value)
        if math.isnan(self.good) and (usual := self.binding.signal.usual) and usual[0] <= value <= usual[1]:
            return True
        return any(abs(value - track.good) <= _NEAR_CODE_K for track in (self, *self.neighbours))


class LabelTrack(Track):
    """A label is never held: each is handed over once, however late it comes."""

    __slots__ = ("stamps_s", "unread")
    saved = (*Track.saved, "stamps_s", "unread")

    def __init__(self, binding: Binding) -> None:
        super().__init__(binding)
        self.fault = None
        self.stamps_s: deque[float] = deque(maxlen=MAX_LABELS)
        self.unread: deque[Any] = deque(maxlen=MAX_LABELS)

    def add(self, time_s: float, raw: Any, quality: str | None, due_s: float) -> str:
        if time_s <= due_s:
            full = len(self.stamps_s) == MAX_LABELS
            if time_s <= self.stamp_s and (time_s in self.stamps_s or (full and time_s < min(self.stamps_s))):
                return "repeated"
            if len(self.unread) == MAX_LABELS:
                return "too_fast"
            self._apply(time_s, raw, quality)
            return "accepted"
        return super().add(time_s, raw, quality, due_s)

    def trouble(self, time_s: float) -> str | None:
        # Between labels a table has empty cells and a gateway sends null, and neither is a fault.
        return None if self.is_stale(time_s) or self.fault == NOT_A_NUMBER else self.fault

    def set_back(self, by_s: float) -> None:
        """A label keeps its stamp, by which a repeat of it is known."""

    def forget_after(self, time_s: float) -> None:
        self.waiting = [sample for sample in self.waiting if sample[0] <= time_s]
        self.stamps_s = deque((stamp_s for stamp_s in self.stamps_s if stamp_s <= time_s), MAX_LABELS)
        self.unread = deque((label for label in self.unread if label[0] <= time_s), MAX_LABELS)
        self.stamp_s = min(self.stamp_s, time_s)

    def _apply(self, time_s: float, raw: Any, quality: str | None) -> None:
        newest_s = max(self.stamp_s, time_s)
        if raw is None or raw == "":
            self.fault = NOT_A_NUMBER
        else:
            super()._apply(time_s, raw, quality)
        self.stamp_s = newest_s
        if self.fault is None:
            self.stamps_s.append(time_s)
            self.unread.append((time_s, self.good))
