"""A bounded memory of steady points, in which a rare season outlasts a common one."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from thermowatch.learning.state import Stateful

MEMORY_S = 30 * 86_400.0  # of steady running: a plant fouls and its sensors drift over about this long
_MOST_HELD_S = 4 * 3600.0  # that a point counts for in a merge, so that what is new can still move it


class Memory(Stateful):
    """Rows of numbers, each with the seconds that it stands for. `place` gives coordinates in which like rows lie near.

    Its clock is the steady running time, so that an idle winter ages nothing.
    """

    saved = ("points", "seconds", "seen_s", "clock_s")

    def __init__(self, place: Callable[[np.ndarray], np.ndarray], width: int, capacity: int = 160) -> None:
        self._place, self._capacity = place, capacity
        self.points, self.seconds, self.seen_s = np.zeros((0, width)), np.zeros(0), np.zeros(0)
        self.clock_s = 0.0

    def __len__(self) -> int:
        return len(self.points)

    def add(self, point: np.ndarray, seconds: float) -> None:
        self.points, self.seconds = np.vstack([self.points, point]), np.append(self.seconds, seconds)
        self.clock_s += seconds
        self.seen_s = np.append(self.seen_s, self.clock_s)

    def thin(self) -> None:
        """Get back to its capacity, by merging the pairs that cost least (Ward's rule)."""
        if (surplus := len(self) - self._capacity) <= 0:
            return
        points, seconds, seen_s = self.points.copy(), self.seconds.copy(), self.seen_s.copy()
        places, held_s = self._place(points), np.minimum(seconds, _MOST_HELD_S)
        costs = cdist(places, places, "sqeuclidean") / np.add.outer(1 / held_s, 1 / held_s)
        np.fill_diagonal(costs, np.inf)
        kept = np.ones(len(self), dtype=bool)
        for _ in range(surplus):
            old, new = sorted(divmod(int(costs.argmin()), len(self)), key=seen_s.item)
            old_s = held_s[old] * np.exp((seen_s[old] - seen_s[new]) / MEMORY_S)
            seconds[new] = held_s[new] = old_s + held_s[new]
            share = old_s / held_s[new]
            mean = points[new] + share * (points[old] - points[new])
            points[new] = np.where(np.isnan(mean), points[new], mean)
            seen_s[new] += share * (seen_s[old] - seen_s[new])
            costs[old, :] = costs[:, old] = np.inf
            kept[old] = False
        self.points, self.seconds, self.seen_s = points[kept], seconds[kept], seen_s[kept]
