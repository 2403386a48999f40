"""Operating groups online: a pre-trained mixture that moves towards this coil's points and keeps its names."""

import math
from bisect import bisect

import numpy as np

from thermowatch.contract import Estimate
from thermowatch.exchanger.kind import GROUPS
from thermowatch.exchanger.point import OperatingPoint
from thermowatch.learning.mixture import Mixture
from thermowatch.learning.shipped import load_shipped
from thermowatch.learning.state import State, Stateful
from thermowatch.physics import moist_air

VALUES = ("group", "group_probability_ratio")
FEATURES = ("direction", "dew point position", "latent share", "effectiveness")
SCALES = np.array([0.6, 0.24, 0.09, 0.3])  # a sixth of each is the finest detail that a group can have
_LATENT_SHARES = (0.05, 0.5)  # which part the three kinds of cooling
_DRIEST_POSITION = -0.5
_FAR_DISTANCE2 = 28.5  # χ² with four degrees of freedom passes it once in 100,000
_ANCHOR_S = 6 * 3600.0  # what a pre-trained group counts for, against this coil's points
_MEMORY_S = 24 * 3600.0  # of each group, so that the anchor always keeps a fifth of the weight
_REFRESH_S = 3600.0


def features(point: OperatingPoint, heat_w: float, drying: float) -> np.ndarray:
    """Ratios that mean the same for any size of coil. The inlet temperatures must differ."""
    position = max((point.dew_point_c - point.water_c) / abs(point.drive_k), _DRIEST_POSITION)
    latent_share = min(drying * point.air_kg_s * moist_air.LATENT_J_KG / heat_w, 1.0) if heat_w > 0 else 0.0
    return np.array([math.copysign(1.0, point.drive_k), position, latent_share, heat_w / point.most_heat_w])


def name_of(place: np.ndarray) -> str:
    """By fixed thresholds."""
    direction, _, latent_share, _ = place
    return GROUPS[0 if direction < 0 else 1 + bisect(_LATENT_SHARES, latent_share)]


def shipped() -> Mixture:
    return Mixture(**load_shipped("exchanger", "groups"))


class Groups(Stateful):
    """Incremental EM. No group is born or dies, and each is tied to where it started, which is what names it."""

    saved = ("anchor", "moments", "unused")

    def __init__(self, anchor: Mixture | None = None) -> None:
        self.anchor = list(anchor or shipped())
        # For each group, the sum of seconds × z zᵀ with z = (1, features). `unused` is not yet in the mixture.
        self.moments = np.zeros((len(self.anchor[0]), len(FEATURES) + 1, len(FEATURES) + 1))
        self.unused = np.zeros_like(self.moments)
        self._derive()

    def assign(self, place: np.ndarray) -> tuple[str, float] | None:
        """The likeliest name and its posterior, or None for a point that fits no group."""
        if (posteriors := self._posteriors(place)) is None:
            return None
        by_name = (self._named @ posteriors).tolist()
        best = max(by_name)
        return GROUPS[by_name.index(best)], min(best, 1.0)

    def give(self, place: np.ndarray, learners: bool, estimate: Estimate) -> None:
        if not learners:
            estimate.give("group", name_of(place))
            estimate.lack("learners are off, so the group comes from fixed thresholds", "group_probability_ratio")
        elif group := self.assign(place):
            estimate.values |= zip(VALUES, group, strict=True)
        else:
            estimate.lack("this point fits no group", *VALUES)

    def learn(self, place: np.ndarray, seconds: float) -> None:
        if (posteriors := self._posteriors(place)) is None:
            return
        z = np.append(1.0, place)
        self.unused = self.unused + seconds * posteriors[:, None, None] * np.outer(z, z)
        if self.unused[:, 0, 0].sum() >= _REFRESH_S:
            moments = self.moments + self.unused
            self.moments = moments / np.maximum(moments[:, :1, :1] / _MEMORY_S, 1.0)
            self.unused = np.zeros_like(moments)
            self._derive()

    def restore(self, state: State) -> None:
        super().restore(state)
        self._derive()

    def _posteriors(self, place: np.ndarray) -> np.ndarray | None:
        offsets = place - self.mixture.means
        distances2 = np.vecdot(offsets, np.matvec(self._precisions, offsets))
        if not distances2.min() < _FAR_DISTANCE2:
            return None
        densities = np.exp(self._log_peaks - distances2 / 2)
        return densities / densities.sum()

    def _derive(self) -> None:
        weights, means, covariances = self.anchor
        seconds = _ANCHOR_S + self.moments[:, 0, 0]
        centres = (_ANCHOR_S * means + self.moments[:, 0, 1:]) / seconds[:, None]
        squares = _ANCHOR_S * (covariances + means[:, :, None] * means[:, None, :]) + self.moments[:, 1:, 1:]
        spreads = squares / seconds[:, None, None] - centres[:, :, None] * centres[:, None, :]
        shares = _MEMORY_S * weights + self.moments[:, 0, 0]
        self.mixture = Mixture(shares / shares.sum(), centres, spreads)
        self._precisions, self._log_peaks = np.linalg.inv(spreads), self.mixture.log_peaks()
        self._named = np.array([[name_of(mean) == name for mean in means] for name in GROUPS], dtype=float)
