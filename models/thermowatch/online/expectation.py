"""What an asset should give at an operating point: a plain method, its physics and that physics corrected, blended."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from thermowatch.learning.state import State, Stateful
from thermowatch.online.blend import Blend, Parts, beside_correction
from thermowatch.online.memory import MEMORY_S, Memory
from thermowatch.online.prediction import Prediction
from thermowatch.online.process import Process
from thermowatch.online.steady import POINT_S

_REFIT_POINTS, _REFIT_SHARE = 8, 0.1  # refit after so many points, or sooner while they are this share of all
_AMPLE_S = 2400.0  # a point seen this long has half the weight that any can have
_OLD_WEIGHT = 0.1  # the least that age leaves of it
_SCORED_S, _SCORE_EVERY_S = 3 * 86_400.0, POINT_S / 2

# Standard deviations, as shares of the value.
_NOISE = 0.025  # of a label, as flow meters have it
_FIRST_MISFIT = 0.05  # of a method, until points show its own; it counts as one of them
_MISSES = (-0.8, 2.0)  # past these, a point is as wrong as it can be
_OFFSET_FLOORS = 4.0  # an offset in the labels never averages away, so learning allows it so much more


class Terms(NamedTuple):
    """Numbers for one point, or columns for many."""

    measured: Any  # NaN if it is not
    plain: Any  # what the plain method takes the value to be in proportion to
    physics: Any
    floor: Any  # a value so small that the labels' errors no longer shrink with it


class Law(Stateful, ABC):
    """A kind's physics. Each method takes one point, or rows of them."""

    width: ClassVar[int]

    @abstractmethod
    def place(self, points: np.ndarray) -> np.ndarray:
        """Coordinates in which the physics' error changes little over a distance of 1."""

    @abstractmethod
    def fit(self, points: np.ndarray, weights: np.ndarray) -> None: ...

    @abstractmethod
    def terms(self, points: np.ndarray) -> Terms:
        """Only after a fit."""


class Expectation(Stateful):
    """All three parts rest on one memory of steady points, and are rebuilt from it at a refit or a restore.

    Each part's doubt is its own misfit to the memory, and grows away from it. So the weights still follow the
    conditions when no labels come.
    """

    saved = ("law", "memory", "unfitted", "log_scales", "blend", "unscored_s")

    def __init__(self, law: Law, learners: bool = True) -> None:
        self.law, self._learners = law, learners
        self.memory, self.blend = Memory(law.place, law.width), Blend(_SCORED_S / POINT_S)
        self.unfitted = 0  # the last points of the memory, which await the next refit
        self.log_scales: list[float] = []  # of the correction, as it was last built
        self.unscored_s = 0.0
        self._correction: Process | None = None
        self._label_noise = _NOISE

    @property
    def is_ready(self) -> bool:
        return len(self.memory) > 0

    def parts(self, point: np.ndarray) -> Parts:
        """For `blend` to combine, and for `score`. Each sigma is that of a label."""
        if not self.is_ready:
            return {}
        place, terms = self.law.place(point), self.law.terms(point)
        size = math.hypot(terms.physics, terms.floor)
        # At a distance of 1 a method's misfit is a new one, and the difference of two has twice the variance.
        growth, noise = math.sqrt(1 + 2 * self._distance2(place)), self._label_noise
        plain = Prediction(self._ratio * terms.plain, size * math.hypot(noise, self._plain_misfit * growth))
        physics = Prediction(terms.physics, size * math.hypot(noise, self._misfit * growth))
        if not self._correction:
            return {"plain": plain, "physics": physics}
        shift, sigma = self._correction.predict(place, noise)
        corrected = Prediction(terms.physics * (1 + min(max(shift, _MISSES[0]), _MISSES[1])), size * sigma)
        return {"plain": plain, "physics": beside_correction(physics, corrected), "corrected": corrected}

    def score(self, parts: Parts, label: float, seconds: float) -> None:
        """A steady sample, against what was predicted for it. Of a quick feed only a few count, for they err alike."""
        self.unscored_s += seconds
        if self.unscored_s >= _SCORE_EVERY_S:
            self.blend.score(parts, label, weight=self.unscored_s / POINT_S)
            self.unscored_s = 0.0

    def learn(self, point: np.ndarray, seconds: float) -> None:
        is_new = not self.is_ready or self._distance2(self.law.place(point)) > 1
        self.unfitted += 1
        is_due = self.unfitted > min(int(_REFIT_SHARE * len(self.memory)), _REFIT_POINTS - 1)
        self.memory.add(point, seconds)
        if is_new or is_due:
            self.refit()

    def refit(self) -> None:
        memory, self.unfitted = self.memory, 0
        memory.thin()
        recency = np.maximum(np.exp((memory.seen_s - memory.clock_s) / MEMORY_S), _OLD_WEIGHT)
        self.law.fit(memory.points, _trust(memory.seconds) * recency)
        if self._correction:
            self.log_scales = self._correction.likelier_scales.tolist()
        self._rebuild()

    def restore(self, state: State) -> None:
        super().restore(state)
        if self.is_ready:
            self._rebuild()

    def _rebuild(self) -> None:
        memory, fitted = self.memory, len(self.memory) - self.unfitted
        points, seen_s = memory.points[:fitted], memory.seen_s[:fitted]
        self._places, terms = self.law.place(points), self.law.terms(points)
        noise, misses = _noise(terms, memory.seconds[:fitted]), _misses(terms.measured, terms.physics)
        weights = (_NOISE / noise) ** 2
        self._ratio = _median(terms.measured / terms.plain, weights)
        self._plain_misfit = _misfit(_misses(terms.measured, self._ratio * terms.plain), weights)
        self._misfit = _misfit(misses, weights)
        if self._learners:
            scatter = _misfit(misses - np.average(misses, weights=weights), weights)
            ages, log_scales = (
                (seen_s.max() - seen_s) / MEMORY_S,
                self.log_scales or [0.0] * (self._places.shape[1] + 2),
            )
            self._correction = Process(self._places, ages, misses, noise, scatter, np.array(log_scales))
            # What even the correction misses, at each point that it is not shown, is taken for the labels' own noise.
            self._label_noise = max(_misfit(self._correction.unseen_misses, weights), _NOISE)

    def _distance2(self, place: np.ndarray) -> float:
        """The square of that to the nearest point that was fitted."""
        offsets = self._places - place
        return float(np.vecdot(offsets, offsets).min())


def _trust(seconds: Any) -> Any:
    return seconds / (seconds + _AMPLE_S)


def _noise(terms: Terms, seconds: Any) -> Any:
    return _NOISE * np.sqrt((1 + (_OFFSET_FLOORS * terms.floor / terms.physics) ** 2) / (2 * _trust(seconds)))


def _misses(measured: Any, predicted: Any) -> Any:
    return np.clip(measured / predicted - 1, *_MISSES)


def _misfit(misses: np.ndarray, weights: np.ndarray) -> float:
    return math.sqrt((weights @ misses**2 + _FIRST_MISFIT**2) / (weights.sum() + 1))


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
