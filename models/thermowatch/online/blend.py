"""Several estimates of one value, weighted by the errors that each has been seen to make."""

import math
from collections.abc import Mapping

from thermowatch.learning.state import Stateful
from thermowatch.online.calibrator import Calibrator
from thermowatch.online.prediction import Prediction

Parts = Mapping[str, Prediction]  # by name; a part that has nothing to say is left out
_PRIOR_LABELS = 3.0  # what a part's own claim counts for
_WILD_SQUARE = 4.0**2  # a label counts as no more than four of the part's standard deviations
_LEAST_VARIANCE = 1e-24


def beside_correction(physics: Prediction, corrected: Prediction) -> Prediction:
    """Physics errs by its correction, and by no less than all that the correction does not know."""
    return Prediction(physics.value, math.hypot(max(physics.sigma, corrected.sigma), corrected.value - physics.value))


class Blend(Stateful):
    """Each part claims a sigma, which may follow the conditions. Labels show by what factor that claim is off.

    Parts that read different sensors are `independent`, and are weighted by their inverse variances. Others err
    together, and are weighted by the cubes of those: then the blend is at most 6% worse than the better of two,
    however alike their errors are.
    """

    saved = ("squares", "calibrator")

    def __init__(self, memory_labels: float = 200.0, *, independent: bool = False) -> None:
        self._memory_labels, self._independent = memory_labels, independent
        self._power = -1.0 if independent else -3.0
        self.squares: dict[str, list[float]] = {}  # each part's mean square of error over claim, and its labels
        self.calibrator = Calibrator(memory_labels)

    def weights(self, sigmas: Mapping[str, float]) -> dict[str, float]:
        """The shares of parts that claim these sigmas."""
        merits = {name: self._variance(name, sigma) ** self._power for name, sigma in sigmas.items()}
        total = sum(merits.values()) or math.nan
        return {name: merit / total for name, merit in merits.items()}

    def combine(self, parts: Parts) -> Prediction:
        """There must be a part."""
        value, sigma = self._combine(parts)
        return Prediction(value, self.calibrator.factor * sigma)

    def score(self, parts: Parts, label: float, label_sigma: float = 0.0, weight: float = 1.0) -> None:
        """`parts` are as they were predicted before the label was known. `label_sigma` is best a learned one."""
        if parts and math.isfinite(label):
            value, sigma = self._combine(parts)
            self.calibrator.add(label - value, math.hypot(sigma, label_sigma), weight)
            for name, part in parts.items():
                self.score_part(name, label - part.value, math.hypot(part.sigma, label_sigma), weight)

    def score_part(self, name: str, error: float, claimed_sigma: float, weight: float = 1.0) -> None:
        """For a value that is a list, whose parts have one error for the whole."""
        if math.isfinite(error) and claimed_sigma > 0:
            square, labels = self.squares.get(name, (1.0, _PRIOR_LABELS))
            labels = min(labels + weight, max(self._memory_labels, weight))
            ratio = error / claimed_sigma
            seen = min(ratio * ratio, _WILD_SQUARE * square)
            self.squares[name] = [max(square + weight / labels * (seen - square), _LEAST_VARIANCE), labels]

    def _variance(self, name: str, sigma: float) -> float:
        variance = sigma * sigma * self.squares[name][0] if name in self.squares else sigma * sigma
        return _LEAST_VARIANCE if variance < _LEAST_VARIANCE else variance

    def _combine(self, parts: Parts) -> tuple[float, float]:
        merits = values = spreads = 0.0
        for name, (value, sigma) in parts.items():
            variance = self._variance(name, sigma)
            if len(parts) == 1:
                return value, math.sqrt(variance)
            merit = variance**self._power
            merits, values, spreads = merits + merit, values + merit * value, spreads + merit * math.sqrt(variance)
        merits = merits or math.nan
        return values / merits, merits**-0.5 if self._independent else spreads / merits
