"""Predictions kept until their labels come."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from thermowatch.learning.state import State, Stateful


class AwaitingLabels(Stateful):
    """The latest `capacity` rows of numbers by time, so that a late label meets the prediction made at its time.

    At most one is kept for each `every_s`, so that a quick feed can wait as long as a slow one. A `dtype` of "<f4"
    halves their size, and keeps seven digits.
    """

    def __init__(self, capacity: int, every_s: float = 0.0, dtype: str = "<f8") -> None:
        self._capacity, self._every_s, self._dtype = capacity, every_s, dtype
        self.restore({"times_s": [], "rows": []})

    def keep(self, time_s: float, row: Sequence[float] | np.ndarray, *, however_soon: bool = False) -> None:
        if self._times_s and time_s <= self._times_s[-1]:
            self.restore({"times_s": [], "rows": []})  # a new run of time
        if self._times_s and time_s - self._times_s[-1] < self._every_s and not however_soon:
            return
        packed = np.asarray(row, dtype=self._dtype).tobytes()
        if len(self._times_s) >= self._capacity:
            del self._times_s[0]
            self._rows[:] = self._rows[self._sizes.pop(0) :] + packed  # in place, or the heap fills with holes
        else:
            self._rows += packed
        self._times_s.append(time_s)
        self._sizes.append(len(packed))

    def find(self, time_s: float, within_s: float) -> np.ndarray | None:
        """The row nearest to this time, if one is near enough."""
        times_s = self._times_s
        nearest = bisect_left(times_s, time_s)
        if nearest and (nearest == len(times_s) or time_s - times_s[nearest - 1] <= times_s[nearest] - time_s):
            nearest -= 1
        if not times_s or abs(times_s[nearest] - time_s) > within_s:
            return None
        start = len(self._rows) - sum(self._sizes[nearest:])  # most labels are for recent rows
        return np.frombuffer(self._rows[start : start + self._sizes[nearest]], dtype=self._dtype)

    def state(self) -> State:
        rows, edges = bytes(self._rows), accumulate(self._sizes, initial=0)
        return {"times_s": self._times_s.tolist(), "rows": [rows[start:end] for start, end in pairwise(edges)]}

    def restore(self, state: State) -> None:
        # As lists, these would take three times the memory.
        self._times_s, self._sizes = array("d", state["times_s"]), array("I", map(len, state["rows"]))
        self._rows = bytearray().join(state["rows"])
