"""Two ways to a calibrated Nusselt number, both learned as its logarithm: equation 6, and a trained network."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.learning.correction import Correction
from thermowatch.learning.network import Network
from thermowatch.learning.state import Stateful
from thermowatch.spouted_bed.correlations import SALDARRIAGA, coefficient_per_nusselt, groups_of
from thermowatch.spouted_bed.settings import BedSettings

_LABEL_SIGMA = 0.04
_MEMORY_LABELS = 400
_SCATTER_PRIOR_LABELS = 10
_OUTLIER_SIGMAS = 3.0
_NEAR_AXIS = 0.05  # r/R is held at this or more, and k takes up the difference
# How far ln k, the powers of velocity and of temperature, and their curvatures may be from equation 6.
_PRIOR_SIGMAS = (20.0, 0.3, 0.4, 0.08, 0.08, 0.08)
_RANGE_MARGIN = 0.1


class Point(NamedTuple):
    bed: BedSettings
    velocity_m_s: float
    temperature_c: float

    def log_nusselt(self, coefficient_w_m2_k: float) -> float:
        return math.log(coefficient_w_m2_k / coefficient_per_nusselt(self.bed, self.temperature_c))

    def log_shape(self) -> float:
        """Equation 6 without its k."""
        groups = groups_of(*self)
        off_axis = groups._replace(radial_position=max(groups.radial_position, _NEAR_AXIS))
        return math.log(SALDARRIAGA.nusselt(off_axis) or math.nan)

    def network_inputs(self) -> np.ndarray:
        """The paper's nine. Its runs give the minimum spouting velocity; the velocity of the moment takes its place."""
        bed, groups = self.bed, groups_of(*self)
        sizes = (bed.bed_height_m, bed.base_diameter_m, bed.probe_height_m, bed.column_radius_m, bed.cone_angle_deg)
        logged = (*sizes, self.velocity_m_s, groups.archimedes, bed.particle_density_kg_m3)
        return np.array([*map(math.log, logged), groups.radial_position])


class Prediction(NamedTuple):
    log_nusselt: float
    label_sigma: float  # how far a label may lie from it
    sigma: float  # how far the truth may: the same, less the probe's noise


class _Corrected(Stateful):
    """A correction, and how far labels scatter about it."""

    saved = ("correction", "scatter")

    def __init__(self, prior_sigmas: tuple[float, ...], misfit_share: float) -> None:
        """`misfit_share` is how much of the scatter is taken for the model's fault and not for noise."""
        self._misfit = misfit_share * _LABEL_SIGMA
        self.correction = Correction(prior_sigmas, _LABEL_SIGMA, _MEMORY_LABELS)
        self.scatter = _LABEL_SIGMA

    def predict(self, base: float, features: list[float]) -> Prediction:
        shift, sigma = self.correction.predict(features)
        scale = self.scatter / _LABEL_SIGMA
        return Prediction(
            base + shift, scale * math.hypot(sigma, _LABEL_SIGMA), scale * math.hypot(sigma, self._misfit)
        )

    def learn(self, base: float, features: list[float], log_nusselt: float) -> None:
        predicted = self.predict(base, features)
        sigmas = abs(log_nusselt - predicted.log_nusselt) / predicted.label_sigma
        memory_labels = min(self.correction.labels + _SCATTER_PRIOR_LABELS, _MEMORY_LABELS)
        self.scatter *= math.sqrt(1 + (min(sigmas, _OUTLIER_SIGMAS) ** 2 - 1) / memory_labels)
        self.scatter = max(self.scatter, _LABEL_SIGMA / 4)
        self.correction.learn(
            features, log_nusselt - base, weight=(_OUTLIER_SIGMAS / max(sigmas, _OUTLIER_SIGMAS)) ** 2
        )


class Equation6(Stateful):
    """The constant k first, and then, as labels spread over the operating range, a correction to the exponents."""

    saved = ("log_k", "from_table", "origin", "corrected")

    def __init__(self) -> None:
        self.log_k: float | None = None
        self.from_table = 0.0  # the scatter about a k that other beds' runs gave, until this bed has a label
        self.origin: list[float] = []  # the first label's velocity and absolute temperature
        self.corrected = _Corrected(_PRIOR_SIGMAS, misfit_share=0.1)

    def predict(self, point: Point) -> Prediction | None:
        if self.origin:
            return self.corrected.predict(point.log_shape(), self._features(point))
        if self.log_k is None:
            return None
        return Prediction(point.log_shape() + self.log_k, self.from_table, self.from_table)

    def learn(self, point: Point, log_nusselt: float) -> None:
        self.origin = self.origin or [point.velocity_m_s, point.temperature_c + 273.15]
        shape, log_k = point.log_shape(), self.log_k or 0.0
        self.corrected.learn(shape, self._features(point), log_nusselt)
        self.log_k = log_k + (log_nusselt - shape - log_k) / min(self.corrected.correction.labels, _MEMORY_LABELS)

    def _features(self, point: Point) -> list[float]:
        velocity = math.log(point.velocity_m_s / self.origin[0])
        warmth = math.log((point.temperature_c + 273.15) / self.origin[1])
        return [1.0, velocity, warmth, velocity**2, velocity * warmth, warmth**2]


class TrainedNetwork(Stateful):
    """The network that `train` fitted, with a learned offset. It says nothing outside the range of its runs."""

    saved = ("arrays", "corrected")

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self.corrected = _Corrected((_LABEL_SIGMA,), misfit_share=0.7)

    def predict(self, point: Point) -> Prediction | None:
        base = self._base(point)
        return None if base is None else self.corrected.predict(base, [1.0])

    def learn(self, point: Point, log_nusselt: float) -> None:
        if (base := self._base(point)) is not None:
            self.corrected.learn(base, [1.0], log_nusselt)

    def _base(self, point: Point) -> float | None:
        if not self.arrays:
            return None
        inputs, (low, high) = point.network_inputs(), self.arrays["seen"]
        margin = _RANGE_MARGIN * (high - low) + 0.01
        inside = np.all((low - margin <= inputs) & (inputs <= high + margin))
        return float(Network.from_arrays(self.arrays).predict(inputs)) if inside else None
