"""The thermocline's thickness, pass by pass, against a frozen baseline."""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np

from thermowatch.learning.state import Stateful
from thermowatch.online.baseline import Baseline, Observation, Reference

_BASELINE_PASSES, _RECENT_PASSES = 6, 3  # the fewest whose median outvotes two odd passes, and one
_PASS_S = 3600.0  # passes count alike, however long they took
_MIDDLE = (0.25, 0.75)  # a thermocline is thin where it forms, so it is compared only well away from the ends
_STRIDE, _FEWEST_STRIDES = 0.02, 6


class HealthyMedian(Reference):
    saved = ("value",)
    value = math.nan

    def fit(self, points: np.ndarray, seconds: np.ndarray) -> None:
        self.value = float(np.median(points))

    def observe(self, point: np.ndarray) -> Sequence[Observation]:
        return [Observation(math.log(point.item() / self.value))]


class Passes(Stateful):
    """A pass is one run of the front through the middle of the tank. It is sampled by distance, not by time."""

    saved = ("baseline", "recent_m", "pass_m", "place", "rising")

    def __init__(self) -> None:
        self._healthy = HealthyMedian()
        self.baseline = Baseline(self._healthy, _BASELINE_PASSES * _PASS_S)
        self.recent_m: list[float] = []
        self.pass_m: list[float] = []
        self.place, self.rising = -1.0, False

    def thicknesses_m(self) -> tuple[float, float] | str:
        """That of the baseline and that of the latest passes, or why there are none."""
        if self.baseline.is_fitted:
            return self._healthy.value, sorted(self.recent_m)[len(self.recent_m) // 2]
        return f"the baseline has {len(self.baseline.waiting)} of its {_BASELINE_PASSES} passes of the thermocline"

    def add(self, time_s: float, place: float, thickness_m: float) -> None:
        if abs(place - self.place) < _STRIDE:
            return
        rising, inside = place > self.place, _MIDDLE[0] < place < _MIDDLE[1]
        if rising != self.rising or not inside:
            self._end_pass(time_s)
        if inside:
            self.pass_m.append(thickness_m)
        self.place, self.rising = place, rising

    def _end_pass(self, time_s: float) -> None:
        if len(self.pass_m) >= _FEWEST_STRIDES:
            self.recent_m = [*self.recent_m, median(self.pass_m)][-_RECENT_PASSES:]
            if not self.baseline.is_fitted:
                self.baseline.take(time_s, np.array(self.recent_m[-1:]), _PASS_S)
        self.pass_m = []
