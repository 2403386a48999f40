"""One field's samples on their way into an asset: put in order, checked, filtered and held."""

import math
import statistics
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable
from operator import itemgetter
from typing import Any, ClassVar

from thermowatch.engine.bindings import ERROR_CODE, Binding
from thermowatch.engine.counters import AWAITING_STEPS, RunningTotal
from thermowatch.engine.habits import FADING, Habit, is_error_code
from thermowatch.formats.base import NOT_A_NUMBER
from thermowatch.learning.state import Stateful

MAX_WAITING_SAMPLES = 2000
MAX_SMOOTHED_SAMPLES = 4000
MAX_LABELS = 1000
_LONGEST_LABEL_S = 3600.0  # a mean over longer is no label of any one moment
CLOCK_AHEAD, CLOCK_BEHIND = "clock ahead", "clock behind"

_FILTERS: dict[str, Callable[[list[float]], float]] = {"mean": statistics.fmean, "median": statistics.median}


class Track(Stateful):
    __slots__ = (
        "_believed",
        "_filter",
        "_gain",
        "_is_coded",
        "_is_plain",
        "_offset",
        "_window_s",
        "astray",
        "binding",
        "clock_fault",
        "fault",
        "good",
        "good_s",
        "habit",
        "life",
        "max_age_s",
        "recent",
        "seen_s",
        "sent",
        "stamp_s",
        "total",
        "waiting",
    )
    saved: ClassVar[tuple[str, ...]] = (
        "stamp_s",
        "fault",
        "good",
        "good_s",
        "seen_s",
        "sent",
        "habit",
        "total",
        "clock_fault",
        "astray",
        "waiting",
        "recent",
    )

    def __init__(self, binding: Binding, smoothing: str = "none", window_s: float = 0.0) -> None:
        self.binding = binding
        self._gain, self._offset, self._is_coded = binding.gain, binding.offset, bool(binding.coding or binding.counter)
        self.max_age_s = binding.max_age_s
        self.life: Track | None = None  # a change-only source's heartbeat, which keeps this value fresh
        self.habit, self.total = Habit(binding), RunningTotal() if binding.counter else None
        self.stamp_s = -math.inf  # of the latest sample, good or bad
        self.fault: str | None = "no data"  # of that sample
        self.good = math.nan  # the latest good value, its time, and the time of the last that a snapshot had
        self.good_s = self.seen_s = -math.inf
        self.sent = math.nan  # the latest number, good or bad, before its scale
        self.clock_fault: str | None = None
        self.astray: list[Any] = []  # the fields of an `Astray`, while its stamps are far from the feed's clock
        self.waiting: list[tuple[float, Any, str | None]] = []  # samples stamped after the next result, in time order
        self._filter = _FILTERS.get(smoothing) if binding.signal.smooth else None
        self._window_s = window_s
        self.recent: deque[Any] | None = deque(maxlen=MAX_SMOOTHED_SAMPLES) if self._filter else None
        self._is_plain = not (self._is_coded or self._filter or binding.signal.quantity == "flow")
        self._believed = math.nan  # the latest reading of a plain field, if that was good

    def add(self, time_s: float, raw: Any, quality: str | None, due_s: float) -> str | None:
        """Take a sample, or say why not."""
        if time_s <= self.stamp_s:
            return "repeated" if time_s == self.stamp_s else "out_of_order"
        if time_s > due_s:
            waiting = self.waiting
            if len(waiting) >= MAX_WAITING_SAMPLES:
                return "too_fast"
            if waiting and time_s <= waiting[-1][0]:
                return self._put_in_order(time_s, raw, quality)
            waiting.append((time_s, raw, quality))
            return None
        if raw == self._believed and quality is None:  # as most readings are, and they need no new judgement
            habit = self.habit
            habit.move *= FADING
            self.stamp_s = self.good_s = habit.time_s = time_s
            self.fault = None
            return None
        self.stamp_s, self.sent, self._believed = time_s, raw, math.nan
        if (quality or self._is_coded) and (raw := self._number(time_s, raw, quality)) is None:
            return None
        value = raw * self._gain + self._offset
        self.fault = fault = self.habit.judge(time_s, raw, value)
        if fault is None:
            self.good, self.good_s = value, time_s
            if self._is_plain:
                self._believed = raw
            elif self.recent is not None:
                self.recent.append((time_s, value))
        return None

    def release(self, due_s: float) -> None:
        """Only while some are waiting."""
        waiting = self.waiting
        if waiting[-1][0] <= due_s:
            released, self.waiting = waiting, []
        else:
            at = bisect_right(waiting, due_s, key=itemgetter(0))
            released, self.waiting = waiting[:at], waiting[at:]
        for time_s, raw, quality in released:
            self.add(time_s, raw, quality, due_s)

    def coast(self, time_s: float) -> None:
        """A total that is sent only when it changes shows by its silence that the flow has fallen."""
        if self.total and self.is_held() and self.fault in (None, AWAITING_STEPS):
            self.good = self.total.rate_at(time_s) * self.binding.gain
            self.fault = AWAITING_STEPS if math.isnan(self.good) else None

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

    def latest_s(self) -> float:
        """The stamp of the latest sample, whether or not its time has come."""
        return self.waiting[-1][0] if self.waiting else self.stamp_s

    def is_held(self) -> bool:
        """Whether its value lasts until it is changed or withdrawn."""
        return self.life is not None or self.max_age_s == math.inf

    def set_back(self, by_s: float) -> None:
        """Move every stamp, so that each sample keeps its age on a clock that has been set back."""
        self.stamp_s, self.good_s, self.seen_s = self.stamp_s - by_s, self.good_s - by_s, self.seen_s - by_s
        self.waiting = [(time_s - by_s, raw, quality) for time_s, raw, quality in self.waiting]
        self.habit.set_back(by_s)
        if self.total:
            self.total.set_back(by_s)
        if self.recent:
            self.recent = deque(((time_s - by_s, value) for time_s, value in self.recent), self.recent.maxlen)

    def forget_after(self, time_s: float) -> None:
        """What is stamped later came from a clock that was ahead."""
        self.waiting = [sample for sample in self.waiting if sample[0] <= time_s]
        if self.stamp_s > time_s:
            self.restore(Track(self.binding).state())
            self.clock_fault = CLOCK_AHEAD

    def smoothed(self, time_s: float) -> float:
        """Only while it has `recent` samples."""
        assert self._filter and self.recent
        while len(self.recent) > 1 and self.recent[0][0] <= time_s - self._window_s:
            self.recent.popleft()
        return self._filter([value for _, value in self.recent])

    def restore(self, state: dict[str, Any]) -> None:
        self._believed = math.nan
        filtering = self.recent is not None  # the plant file may have changed its mind
        if not (self.total and state.get("total")):
            state = {name: saved for name, saved in state.items() if name != "total"}
        super().restore(state | {"recent": (state["recent"] or []) if filtering else None})

    def _reads_the_same(self, raw: Any, quality: str | None) -> bool:
        return self.binding.convert(raw, quality) == self.good

    def _put_in_order(self, time_s: float, raw: Any, quality: str | None) -> str | None:
        if self.waiting[at := bisect_left(self.waiting, time_s, key=itemgetter(0))][0] == time_s:
            return "repeated"
        self.waiting.insert(at, (time_s, raw, quality))
        return None

    def _number(self, time_s: float, raw: Any, quality: str | None) -> float | None:
        """What a coded sample stands for, or a running total's rate. With None, the fault says why."""
        if self.binding.coding is not None:
            raw, quality = self.binding.coding.decode(raw, quality)
        if quality is not None:
            self.sent, self.fault = math.nan, quality
            return None
        self.sent = raw
        if self.total is None:
            return self.sent
        if is_error_code(raw, self.total.last[1]):
            self.fault = ERROR_CODE
            return None
        self.total.add(time_s, raw, math.inf if self.is_held() else self._longest_gap_s(), self.is_held())
        self.fault, rate = AWAITING_STEPS, self.total.rate_at(time_s)
        return None if math.isnan(rate) else rate

    def _longest_gap_s(self) -> float:
        return self.max_age_s


class LabelTrack(Track):
    """A label is never held: each is handed over once, however late it comes."""

    __slots__ = ("stamps_s", "unread")
    saved = (*Track.saved, "stamps_s", "unread")

    def __init__(self, binding: Binding) -> None:
        super().__init__(binding)
        self.fault = None
        self.stamps_s: deque[float] = deque(maxlen=MAX_LABELS)
        self.unread: deque[Any] = deque(maxlen=MAX_LABELS)

    def add(self, time_s: float, raw: Any, quality: str | None, due_s: float) -> str | None:
        if time_s > due_s:
            return super().add(time_s, raw, quality, due_s)
        full = len(self.stamps_s) == MAX_LABELS
        if time_s <= self.stamp_s and (time_s in self.stamps_s or (full and time_s < min(self.stamps_s))):
            return "repeated"
        if len(self.unread) == MAX_LABELS:
            return "too_fast"
        self._apply(time_s, raw, quality)
        return None

    def trouble(self, time_s: float) -> str | None:
        # Between labels a table has empty cells and a gateway sends null, and neither is a fault.
        return None if self.is_stale(time_s) or self.fault in (NOT_A_NUMBER, AWAITING_STEPS) else self.fault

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
        elif self.total and time_s <= self.total.last[0]:
            self.fault = AWAITING_STEPS
        else:
            self.stamp_s = -math.inf  # it may be older than the last
            super().add(time_s, raw, quality, time_s)
        self.stamp_s = newest_s
        if self.fault is None:
            self.stamps_s.append(time_s)
            if not self.total:
                self.unread.append((time_s, self.good))
            elif self.good and self.total.span_s <= self._longest_gap_s():
                self.unread.append((time_s - self.total.span_s / 2, self.good))  # a mean belongs to its middle
                self.total.spend()

    def _longest_gap_s(self) -> float:
        return max(self.max_age_s, _LONGEST_LABEL_S)
