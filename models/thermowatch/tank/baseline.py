"""The thermocline's thickness, pass by pass, against a frozen baseline."""

from statistics import median

from thermowatch.learning.state import Stateful

BASELINE_PASSES = 6
_RECENT_PASSES = 3
_MIDDLE = (0.25, 0.75)  # a thermocline is thin where it forms, so it is compared only well away from the ends
_STRIDE = 0.02
_FEWEST_STRIDES = 6


class Baseline(Stateful):
    """A pass is one run of the front through the middle of the tank. It is sampled by distance, not by time."""

    saved = ("healthy_m", "recent_m", "pass_m", "place", "rising", "thicknesses_m")

    def __init__(self) -> None:
        self.healthy_m: list[float] = []
        self.recent_m: list[float] = []
        self.pass_m: list[float] = []
        self.thicknesses_m: list[float] = []  # the baseline and the recent thickness, once the baseline is frozen
        self.place = -1.0
        self.rising = False

    def add(self, place: float, thickness_m: float) -> None:
        if abs(place - self.place) < _STRIDE:
            return
        rising, inside = place > self.place, _MIDDLE[0] < place < _MIDDLE[1]
        if rising != self.rising or not inside:
            self._end_pass()
        if inside:
            self.pass_m.append(thickness_m)
        self.place, self.rising = place, rising

    def _end_pass(self) -> None:
        if len(self.pass_m) >= _FEWEST_STRIDES:
            self.recent_m = [*self.recent_m, median(self.pass_m)][-_RECENT_PASSES:]
            if len(self.healthy_m) < BASELINE_PASSES:
                self.healthy_m.append(self.recent_m[-1])
            if len(self.healthy_m) == BASELINE_PASSES:
                self.thicknesses_m = [median(self.healthy_m), median(self.recent_m)]
        self.pass_m = []
