"""The rate of a meter that gives only its running total."""

import math
from collections import deque
from typing import Any

from thermowatch.learning.state import Stateful

AWAITING_STEPS = "awaiting more steps of its total"  # which is no fault of the meter's
_FINE, _FAIR = 0.05, 0.1  # the errors, from the meter's steps, that a rate aims for and that it must keep to
_OVERDUE_STEPS, _STOPPED_STEPS = 2.0, 10.0  # without a step for so long, it is slower; or under a tenth as fast
_NEVER_MOVED_S = 3600.0
_WILD = 100.0  # times the highest rate so far: the meter has been exchanged, or the reading garbled
_PARTS = 1_000_000  # of the meter's unit, in which its step is found
_STEPS_TO_TELL = 4


class RunningTotal(Stateful):
    """A coarse meter is timed from step to step, over as many as it takes. A total that falls is started again."""

    saved = ("marks", "last", "rate", "span_s", "pace", "highest", "grains", "steps")

    def __init__(self) -> None:
        # Each is a time, the total, and how much earlier the total may have got there: inf if it was not seen to.
        self.marks: deque[Any] = deque(maxlen=round(2 / _FINE))
        self.last = [-math.inf, math.nan]  # the latest time and total
        self.rate, self.span_s = math.nan, 0.0  # up to the last mark
        self.pace = self.highest = 0.0  # the rate that the next step is expected at, and the highest so far
        self.grains, self.steps = [0, 0], 0  # what divides all totals, and all their steps

    def add(self, time_s: float, total: float, gap_s: float, is_prompt: bool) -> None:
        """After more than `gap_s`, a mean rate says nothing of now. `is_prompt`: each change is sent as it happens."""
        (then_s, before), was_stopped = self.last, self.rate_at(self.last[0] if not is_prompt else time_s) == 0
        self.last, rise, elapsed_s = [time_s, total], total - before, time_s - then_s
        is_wild = rise > _WILD * self.highest * elapsed_s > 0
        # A gateway that has not yet polled its meter sends 0, so nothing is counted from there.
        if not (rise >= 0 and before) or elapsed_s > gap_s or is_wild:
            self.highest *= _WILD**is_wild
            self._start([time_s, total, math.inf])
            return
        if not rise:
            return
        if was_stopped:
            self.pace /= 2  # or a lasting trickle would always be taken for a stop
            self._start(*([] if is_prompt else [[then_s, before, math.inf]]))
        of_steps = math.gcd(self.grains[1], round(rise * _PARTS))
        self.grains = [math.gcd(self.grains[0], of_steps, round(total * _PARTS)), of_steps]
        self.steps, self.highest = self.steps + 1, max(self.highest, rise / elapsed_s)
        self.marks.append([time_s, total, 0.0 if is_prompt else elapsed_s])
        self._reckon()

    def rate_at(self, time_s: float) -> float:
        """In the meter's unit for each second, if the total has not moved by this time; NaN while it cannot be told."""
        if not (self.marks and self.last[1]):
            return math.nan
        still_s = time_s - self.marks[-1][0]
        if not self.pace:
            return 0.0 if still_s >= _NEVER_MOVED_S else math.nan
        # What is sent only when it changes may still be polled, so its last span is the time between steps.
        step_s = max(self._step() / self.pace, 0.0 if self.marks[-1][2] else self.span_s)
        return (
            self.rate if still_s <= _OVERDUE_STEPS * step_s else 0.0 if still_s > _STOPPED_STEPS * step_s else math.nan
        )

    def spend(self) -> None:
        """The next rate is to share no time with the last."""
        self._start(self.marks[-1])

    def set_back(self, by_s: float) -> None:
        for stamped in (self.last, *self.marks):
            stamped[0] -= by_s

    def _start(self, *marks: list[float]) -> None:
        self.marks, self.rate = deque(marks, self.marks.maxlen), math.nan

    def _step(self) -> float:
        return self.grains[self.steps >= _STEPS_TO_TELL] / _PARTS

    def _reckon(self) -> None:
        *earlier, (now_s, total, late_s) = self.marks
        self.rate = math.nan
        for then_s, before, then_late_s in reversed(earlier):
            error = min(self._step() / (total - before), max(late_s, then_late_s) / (now_s - then_s))
            if error <= _FAIR:
                self.rate = self.pace = (total - before) / (now_s - then_s)
                self.span_s = now_s - then_s
            if error <= _FINE:
                return
