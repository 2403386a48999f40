"""What physics or a pre-trained model misses, learned one label at a time."""

import math
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from thermowatch.learning.state import State, Stateful
from thermowatch.online.calibrator import Calibrator
from thermowatch.online.estimators import Regression
from thermowatch.online.prediction import Prediction

_FADE_EVERY_LABELS = 16
OUTLIER_SIGMAS = 3.0


class Correction(Stateful):
    """A linear regression whose memory fades towards "no correction", and which no label can hold hostage.

    `prior_sigmas` says how large each feature's weight may plausibly be. A label far from the prediction is doubted,
    and counts for little. But it may be the old labels that are wrong: the first ones, or all before a change. So the
    latest `window_labels` are kept, and it starts again from them if that explains more of them.

    `corrects` names the shipped model under it. What was learned over another is not restored.
    """

    saved = ("regression", "calibrator", "labels", "recent", "corrects")

    def __init__(
        self, prior_sigmas: ArrayLike, memory_labels: float = math.inf, window_labels: int = 24, corrects: str = ""
    ) -> None:
        self._scale, self._memory_labels = np.asarray(prior_sigmas, dtype=float), memory_labels
        self.corrects = corrects
        self.regression, self.calibrator = Regression(self._scale.size), Calibrator(min(memory_labels, 200.0))
        self.labels = 0  # that were believed
        # Each is 0 if it was believed, or else the side on which it lay; and then the arguments of `_take`.
        self.recent: deque[list[Any]] = deque(maxlen=window_labels)

    @property
    def doubts_latest(self) -> bool:
        return bool(self.recent and self.recent[-1][0])

    @property
    def is_contested(self) -> bool:
        """Whether as many labels speak against it as for it."""
        return self.doubts_latest and self._doubted() >= self.labels

    def predict(self, features: ArrayLike, noise_sigma: float = 0.0) -> Prediction:
        """Its sigma is from not knowing the weights and from `noise_sigma`, calibrated on the labels so far."""
        shift, variance = self.regression.predict(self._scale * features)
        return Prediction(shift, self.calibrator.factor * math.sqrt(variance + noise_sigma**2))

    def learn(self, features: ArrayLike, target: float, noise_sigma: float, weight: float = 1.0) -> bool:
        """Learn a label that counts as `weight` labels, unless it is not finite. Says whether it started again."""
        x = self._scale * features
        if not math.isfinite(x @ x + target + noise_sigma):
            return False
        self._take(x, target, noise_sigma, weight)
        return self.doubts_latest and self._reconsider()

    def restore(self, state: State) -> None:
        if state["corrects"] == self.corrects:
            super().restore(state)

    def _doubted(self) -> int:
        return sum(abs(side) for side, *_ in self.recent)

    def _take(self, x: np.ndarray, target: float, noise_sigma: float, weight: float) -> None:
        shift, variance = self.regression.predict(x)
        # Until the window is full, a few wild labels could teach the calibrator to excuse the next.
        factor = max(self.calibrator.factor, 1.0) if len(self.recent) == self.recent.maxlen else 1.0
        self.calibrator.add(miss := target - shift, math.sqrt(variance + noise_sigma**2), weight)
        # An outlier is given the noise that would just make it none, so the further off it is, the less it pulls.
        excusing = (miss / (OUTLIER_SIGMAS * factor)) ** 2 - variance
        trust = math.sqrt(weight / max(noise_sigma**2, excusing))
        self.regression.learn(trust * x, trust * target)
        side = int(math.copysign(excusing > noise_sigma**2, miss))
        self.recent.append([side, x, target, noise_sigma, weight])
        self.labels += not side
        if not side and self.labels % _FADE_EVERY_LABELS == 0:
            self.regression.fade(math.exp(-_FADE_EVERY_LABELS / self._memory_labels))

    def _reconsider(self) -> bool:
        """Labels from before the window are given up only when most of it lies to one side of them."""
        window, believed = self.recent.maxlen or 0, len(self.recent) - self._doubted()
        if believed < self.labels and 2 * abs(sum(side for side, *_ in self.recent)) <= window:
            return False
        rival = Correction(self._scale, self._memory_labels, window, self.corrects)
        for _, *label in reversed(self.recent):
            rival._take(*label)
        if rival.labels <= believed:
            return False
        rival.recent.reverse()
        self.regression, self.labels, self.recent = rival.regression, rival.labels, rival.recent
        self.calibrator = Calibrator(min(self._memory_labels, 200.0))
        return True
