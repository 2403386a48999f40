"""A number with its doubt."""

import math
from typing import NamedTuple

Z90 = 1.645  # standard deviations from the middle to either end of a 90% interval
MEDIAN_PER_SIGMA = 0.6745  # the median size of a normal error
_MAX_LOG = 700.0  # whose exponential is still a float

Ranged = tuple[float, tuple[float, float]]  # a value and its 90% interval, as `Estimate.give` takes them


class Prediction(NamedTuple):
    value: float
    sigma: float

    @property
    def ranged(self) -> Ranged:
        value, sigma = self
        return value, (value - Z90 * sigma, value + Z90 * sigma)

    @property
    def exp(self) -> Ranged:
        """The number whose logarithm was predicted."""
        middle, (low, high) = self.ranged
        return math.exp(min(middle, _MAX_LOG)), (math.exp(min(low, _MAX_LOG)), math.exp(min(high, _MAX_LOG)))
