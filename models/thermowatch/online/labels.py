"""Predictions kept until their labels come."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from thermowatch.learning.state import State, Stateful


class AwaitingLabels(Stateful):
    """The latest `capacity` rows of numbers by time, so that a late label meets the prediction made at its time.

    At most one is kept for each `every_s`, so that a quick feed can wait as long as a slow one. A `dtype` of "<f4"
    halves their size, and keeps seven digits.
    """

    def __init__(self, capacity: int, every_s: float = 0.0, dtype: str = "<f8") -> None:
        self._capacity, self._every_s, self._dtype = capacity, every_s, dtype
        self._times_s: list[float] = []
        self._rows: list[bytes] = []  # compact, and quick to save

    def keep(self, time_s: float, row: Sequence[float] | np.ndarray) -> None:
        if self._times_s and time_s <= self._times_s[-1]:
            self._times_s, self._rows = [], []  # a new run of time
        if self._times_s and time_s - self._times_s[-1] < self._every_s:
            return
        self._times_s.append(time_s)
        self._rows.append(np.asarray(row, dtype=self._dtype).tobytes())
        if len(self._rows) > self._capacity:
            del self._times_s[0], self._rows[0]

    def find(self, time_s: float, within_s: float) -> np.ndarray | None:
        """The row nearest to this time, if one is near enough."""
        after = bisect_left(self._times_s, time_s)
        near = [i for i in (after - 1, after) if 0 <= i < len(self._rows)]
        nearest = min(near, key=lambda i: abs(self._times_s[i] - time_s), default=None)
        if nearest is None or abs(self._times_s[nearest] - time_s) > within_s:
            return None
        return np.frombuffer(self._rows[nearest], dtype=self._dtype)

    def state(self) -> State:
        return {"times_s": self._times_s, "rows": self._rows}

    def restore(self, state: State) -> None:
        self._times_s, self._rows = list(state["times_s"]), list(state["rows"])
