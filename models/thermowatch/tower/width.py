"""Intervals that learn their own width."""

import math

from thermowatch.learning.state import Stateful
from thermowatch.tower.balance import Z90

_MISS_SHARE = 0.1
_LEAST_RATE = 0.08
_LIMITS = (0.2, 4.0)


class Width(Stateful):
    """A factor on the noise that physics claims, which grows at a miss and shrinks at a hit until one in ten misses."""

    saved = ("factor", "labels")

    def __init__(self) -> None:
        self.factor, self.labels = 1.0, 0

    def sigma(self, noise_sigma: float, model_sigma: float) -> float:
        return math.hypot(self.factor * noise_sigma, model_sigma)

    def add(self, error: float, sigma: float) -> None:
        self.labels += 1
        rate = max(1.5 / math.sqrt(self.labels + 25), _LEAST_RATE)
        factor = self.factor * math.exp(rate * ((abs(error) > Z90 * sigma) - _MISS_SHARE))
        self.factor = min(max(factor, _LIMITS[0]), _LIMITS[1])
