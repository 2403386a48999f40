"""Widens or narrows an interval until it holds 90% of what is later seen."""

import math
from bisect import bisect_left
from statistics import NormalDist

import numpy as np

from thermowatch.learning.state import Stateful
from thermowatch.online.prediction import Z90

_STEP = 0.1  # between the logarithms of neighbouring factors
_LOG_FACTORS = [_STEP * step for step in range(-30, 36)]  # from a twentieth to over thirty
_MOST_GROWTH = 3.0  # for one label, so that a wild one does not open the interval wide


class Calibrator(Stateful):
    """A factor on the standard deviation that a model claims: conformal prediction, with a fading memory.

    It keeps a histogram of the factors that would just have held each label, and takes their 90th percentile. So the
    errors need not be normal. The claim itself counts as `prior_labels` labels.
    """

    saved = ("counts", "factor", "labels")

    def __init__(self, memory_labels: float = 200.0, prior_labels: float = 3.0) -> None:
        self._memory_labels, self._prior_labels = memory_labels, prior_labels
        self.counts = np.zeros(0)  # empty until the first label, so that a stored `factor` alone is a whole state
        self.factor, self.labels = 1.0, 0.0

    def add(self, error: float, claimed_sigma: float, weight: float = 1.0) -> None:
        """The error of a prediction that was made before its label was known, and its sigma without this factor."""
        if not (math.isfinite(error) and 0 < claimed_sigma < math.inf and weight > 0):
            return
        needed = min(abs(error) / (Z90 * claimed_sigma), _MOST_GROWTH * self.factor)
        self.counts = counts = self.counts if self.counts.size else self._prior()
        counts *= math.exp(-weight / self._memory_labels)
        counts[bisect_left(_LOG_FACTORS, math.log(needed or 1e-9), hi=len(_LOG_FACTORS) - 1)] += weight
        under = np.add.accumulate(counts).tolist()
        at = bisect_left(under, wanted := 0.9 * under[-1])
        self.labels += weight
        self.factor = math.exp(_LOG_FACTORS[at] - _STEP * (under[at] - wanted) / counts.item(at))

    def _prior(self) -> np.ndarray:
        """What normal errors of the present size would have left."""
        normal = NormalDist(sigma=self.factor / Z90)
        held = [2 * normal.cdf(math.exp(log)) - 1 for log in _LOG_FACTORS[:-1]]
        return max(min(self.labels, self._memory_labels), self._prior_labels) * np.diff([0.0, *held, 1.0])
