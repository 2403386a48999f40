"""Which way the water flows and how fast, from the meter or from the profile."""

import math
from typing import Literal, NamedTuple

from thermowatch.learning.state import Stateful
from thermowatch.tank.vessel import Vessel

Mode = Literal["charging", "discharging", "idle"]
# Times are in turnovers and rates in shares of the typical speed (see `vessel.py`).
_QUICK, _SLOW = 0.015, 0.15
_CLEAR_QUICKLY, _CLEAR_SLOWLY = 0.12, 0.03
_CLEAR_SIGMAS = 3.5  # with noisy probes, a flow must also stand this far out of the noise
_CALM, _JITTER_SAMPLES = 0.6, 40  # in a faster flow, a change of rate need not be noise
_JITTER_PER_SIGMA = 1.95  # the mean size of a second difference of white noise
_JUDGE_AFTER_SEEN, _JUDGE_AFTER_METERED = 0.1, 0.5  # of the capacity
_TALLY_MEMORY = 2.0
_WORST_RATIO = 2.0


class Duty(NamedTuple):
    mode: Mode
    power: float  # in design capacities a second, positive when charging
    rate: float  # in volumes a second, smoothed, of the same sign


def duty(power: float, rate: float, direction: float) -> Duty:
    return Duty("charging" if direction > 0 else "discharging", power, rate) if direction else Duty("idle", 0.0, 0.0)


def _noise_gain(first: float, second: float) -> float:
    """How much of white noise is left in its differences, once they are smoothed by each of these shares."""
    return first * second * math.sqrt(2 / ((2 - first) * (2 - second) * (first + second - first * second)))


class Trend(Stateful):
    """The power that the profile shows. Slow flows stand out from the noise only over a longer time."""

    saved = ("rate", "latest", "quick", "slow", "watched", "jitter", "samples", "least_quick", "least_slow")

    def __init__(self) -> None:
        self.jitter, self.samples = 0.0, 0
        self.least_quick, self.least_slow = _CLEAR_QUICKLY, _CLEAR_SLOWLY
        self.forget()

    def forget(self) -> None:
        self.rate = self.latest = self.quick = self.slow = self.watched = 0.0

    @property
    def is_clear(self) -> bool:
        return abs(self.quick) > self.least_quick

    def add(self, gained: float, elapsed: float) -> None:
        self.watched += elapsed
        first, quickly = self._share(elapsed, _QUICK / 3), self._share(elapsed, _QUICK)
        slowly, before, surprise = -math.expm1(-elapsed / _SLOW), abs(self.quick), abs(gained - self.rate * elapsed)
        # Smoothed twice, since differences of noisy readings are noisiest over the shortest times.
        self.rate = gained / elapsed
        self.latest += first * (self.rate - self.latest)
        self.quick += quickly * (self.latest - self.quick)
        self.slow += slowly * (self.latest - self.slow)
        if max(before, abs(self.quick)) < _CALM:
            self.samples = min(self.samples + 1, _JITTER_SAMPLES)
            self.jitter += (surprise - self.jitter) / self.samples
        noise = _CLEAR_SIGMAS * self.jitter / _JITTER_PER_SIGMA / elapsed
        self.least_quick = max(_CLEAR_QUICKLY, min(noise * _noise_gain(first, quickly), _CALM))
        self.least_slow = max(_CLEAR_SLOWLY, noise * _noise_gain(first, slowly))
        # Or a flow would seem to go on for hours after it stops. Noise alone may make a slow one just clear.
        if abs(self.quick) > min(2 * self.least_quick, _CALM):
            self.slow = 0.0

    def _share(self, elapsed: float, memory: float) -> float:
        """Until the memory has filled, this gives the plain mean."""
        return math.expm1(-elapsed / memory) / math.expm1(-self.watched / memory)

    def power(self) -> float | None:
        """In design capacities for each turnover; None until the profile has been watched for long enough."""
        if self.watched < _QUICK / 2:
            return None
        if self.is_clear:
            return self.quick
        return self.slow if abs(self.slow) > self.least_slow else 0.0


class Meter(Stateful):
    """The flow meter's volume between profiles, and whether the profile bears it out."""

    saved = ("rate", "smoothed", "passed", "slack", "metered", "seen", "strikes")

    def __init__(self, vessel: Vessel) -> None:
        self._turnover_s = vessel.turnover_s
        self.strikes = 0
        self.forget()

    def forget(self) -> None:
        self.rate = self.smoothed = self.passed = math.nan  # volumes, positive when charging
        self.slack = self.metered = self.seen = 0.0

    @property
    def is_wrong(self) -> bool:
        return self.strikes >= 2

    @property
    def is_sound(self) -> bool:
        return self.rate == self.rate and not self.is_wrong

    def read(self, rate: float, elapsed_s: float) -> None:
        self.passed += (rate + self.rate) / 2 * elapsed_s
        self.slack += 0.3 * abs(rate - self.rate) * elapsed_s  # the change may have come at any time in between
        if rate * self.smoothed > 0 and 0.7 < rate / self.smoothed < 1.4:
            self.smoothed -= math.expm1(-elapsed_s / self._turnover_s / _QUICK) * (rate - self.smoothed)
        else:
            self.smoothed = rate
        self.rate = rate

    def take(self) -> tuple[float, float]:
        """The volumes that have passed since the last call, and their error."""
        taken, self.passed, self.slack = (self.passed, self.slack), 0.0, 0.0
        return taken

    def audit(self, metered: float, seen: float, elapsed: float, spacing: float) -> None:
        """Weigh the charge that the meter claims against what the profile gained. It catches gross faults only.

        Between two probes the profile takes the meter's word, so the tally has to span most of a `spacing`.
        """
        if metered != metered:
            return
        keep = math.exp(-elapsed / _TALLY_MEMORY)
        self.metered, self.seen = keep * self.metered + metered, keep * self.seen + seen
        if abs(self.seen) > max(_JUDGE_AFTER_SEEN, 0.8 * spacing) or abs(self.metered) > _JUDGE_AFTER_METERED:
            agree = self.seen * self.metered > 0 and 1 / _WORST_RATIO < self.metered / self.seen < _WORST_RATIO
            self.strikes = max(self.strikes - 1, 0) if agree else min(self.strikes + 1, 3)
            self.metered = self.seen = 0.0
