"""A model's running error against its labels, and whether that error has drifted."""

import math

from thermowatch.learning.state import State, Stateful
from thermowatch.online.estimators import RiseDetector

_MEMORY_LABELS = 50
_MAX_SIGMAS = 6.0  # so that one wild label is no drift
_SETTLED_SIGMAS = 1.5


class Score(Stateful):
    saved = ("labels", "mean_error", "mean_sigmas", "drifting")

    def __init__(self) -> None:
        self.labels = 0
        self.mean_error = 0.0  # absolute, in the value's unit
        self.mean_sigmas = 0.0  # the same, in the standard deviations that the model claimed
        self.drifting = False
        self._detector = RiseDetector(delta=0.75, threshold=60.0)

    def add(self, error: float, claimed_sigma: float) -> None:
        """Score a label against the prediction that was made before it was learned."""
        if not (math.isfinite(error) and claimed_sigma > 0):
            return
        sigmas = min(abs(error) / claimed_sigma, _MAX_SIGMAS)
        self.labels += 1
        weight = 1 / min(self.labels, _MEMORY_LABELS)
        self.mean_error += weight * (abs(error) - self.mean_error)
        self.mean_sigmas += weight * (sigmas - self.mean_sigmas)
        self.drifting = (self._detector.sees_rise(sigmas) or self.drifting) and self.mean_sigmas > _SETTLED_SIGMAS

    def state(self) -> State:
        return super().state() | self._detector.state()

    def restore(self, state: State) -> None:
        super().restore(state)
        self._detector.restore(state)
