"""Whether a tower has settled, and whether a sample tells anything that the last one did not."""

import math
from collections.abc import Sequence

from thermowatch.learning.state import Stateful

SPACING_S = 600.0  # a tower's loop settles in about this time, and samples that are closer share their errors
_RESTLESS_MEMORY_SAMPLES = 10


class Pace(Stateful):
    """A plant holds still between moves. Data that jumps at most samples is a table of separate steady points."""

    saved = ("anchor", "anchor_s", "moved_s", "restless")

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self.restart()

    def restart(self) -> None:
        self.anchor: list[float] = []
        self.anchor_s = self.moved_s = -math.inf
        self.restless = 0.55  # the running share of samples that jump; a plant's first still sample ends the doubt

    def see(self, time_s: float, point: Sequence[float]) -> None:
        """`point` is the operating point, scaled so that a change of 1 in any place is a move."""
        if self.anchor:
            moved = any(abs(now - then) > 1 for now, then in zip(point, self.anchor, strict=True))
            self.restless += (moved - self.restless) / _RESTLESS_MEMORY_SAMPLES
            if moved:
                self.moved_s = time_s
        if self.moved_s == time_s or time_s - self.anchor_s >= SPACING_S:
            self.anchor, self.anchor_s = list(point), time_s

    def is_settled(self, time_s: float) -> bool:
        return self.is_table or self._period_s >= SPACING_S or time_s - self.moved_s >= SPACING_S

    def is_news(self, time_s: float, last_s: float) -> bool:
        """Whether a sample at this time adds to the one that was learned at `last_s`."""
        return (self.is_table and time_s != last_s) or abs(time_s - last_s) >= 0.99 * SPACING_S

    @property
    def is_table(self) -> bool:
        return self.restless > 0.5
