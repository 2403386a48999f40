"""The estimates that a bed blends, each of the logarithm of its Nusselt number."""

import math

import numpy as np

from thermowatch.learning.network import Network
from thermowatch.learning.state import Stateful
from thermowatch.online.correction import Correction
from thermowatch.online.prediction import Prediction
from thermowatch.physics.moist_air import ZERO_C_K
from thermowatch.spouted_bed.point import OperatingPoint

LABEL_SIGMA = 0.04  # of a heat-flux probe, until its own labels show otherwise
MEMORY_LABELS = 400
_WINDOW_LABELS = 16
_MISFIT_SIGMA = LABEL_SIGMA / 10  # no bed's law is quite a quadratic, and labels are too noisy to show by how much
_ANY_K = 20.0  # the paper does not give it
# How far ln k, the powers of velocity and of temperature, and their curvatures may be from equation 6.
_PRIOR_SIGMAS = (_ANY_K, 0.3, 0.4, 0.08, 0.08, 0.08)
_RANGE_MARGIN = 0.1


class Equation6(Stateful):
    """The paper's equation with its constant k, and the same with a correction to its exponents."""

    saved = ("log_k", "k_sigma", "origin", "correction")

    def __init__(self) -> None:
        self.log_k: float | None = None
        self.k_sigma = LABEL_SIGMA  # how far labels, or other beds' runs, scatter about it
        self.origin: list[float] = []  # the first label's velocity and absolute temperature
        self.correction = Correction(_PRIOR_SIGMAS, MEMORY_LABELS, _WINDOW_LABELS)

    def plain(self, point: OperatingPoint) -> Prediction | None:
        """Away from the first label, it is as unsure as the exponents are."""
        if self.log_k is None:
            return None
        away = np.multiply(_PRIOR_SIGMAS, self._features(point))[1:].tolist() if self.origin else []
        return Prediction(point.log_shape() + self.log_k, math.hypot(self.k_sigma, *away))

    def corrected(self, point: OperatingPoint) -> Prediction | None:
        if not self.origin:
            return None
        shift, sigma = self.correction.predict(self._features(point), _MISFIT_SIGMA)
        return Prediction(point.log_shape() + shift, sigma)

    def learn(self, point: OperatingPoint, log_nusselt: float) -> bool:
        """Says whether the earlier labels have been outvoted."""
        if not self.origin:
            self.origin, self.k_sigma = [point.velocity_m_s, point.temperature_c + ZERO_C_K], LABEL_SIGMA
        log_k, correction = log_nusselt - point.log_shape(), self.correction
        restarted = correction.learn(self._features(point), log_k, LABEL_SIGMA)
        if not correction.doubts_latest:
            share = 1.0 if restarted else 1 / min(correction.labels, MEMORY_LABELS)
            self.log_k = share * log_k + (1 - share) * (self.log_k or 0.0)
        return restarted

    def _features(self, point: OperatingPoint) -> list[float]:
        velocity = math.log(point.velocity_m_s / self.origin[0])
        warmth = math.log((point.temperature_c + ZERO_C_K) / self.origin[1])
        return [1.0, velocity, warmth, velocity**2, velocity * warmth, warmth**2]


class TrainedNetwork(Stateful):
    """The network that `train` fitted, with a learned offset. It says nothing outside the range of its runs."""

    saved = ("arrays", "sigma", "correction")

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self.sigma = LABEL_SIGMA  # of its errors on runs that it was not fitted to
        self.correction = Correction([LABEL_SIGMA], MEMORY_LABELS, _WINDOW_LABELS)

    def predict(self, point: OperatingPoint) -> Prediction | None:
        if (base := self._base(point)) is None:
            return None
        return Prediction(base + self.correction.predict([1.0]).value, self.sigma)

    def learn(self, point: OperatingPoint, log_nusselt: float) -> None:
        if (base := self._base(point)) is not None:
            self.correction.learn([1.0], log_nusselt - base, self.sigma)

    def _base(self, point: OperatingPoint) -> float | None:
        if not self.arrays:
            return None
        inputs, (low, high) = point.network_inputs(), self.arrays["seen"]
        margin = _RANGE_MARGIN * (high - low) + 0.01
        inside = np.all((low - margin <= inputs) & (inputs <= high + margin))
        return float(Network.from_arrays(self.arrays).predict(inputs)) if inside else None
