"""The coil as it is now: Braun's model fitted to a bounded memory of steady points, and a correction over it.

The correction is a Gaussian process on what the fit leaves. It is smooth in the inlet conditions and fades where
there is no data, and one of its terms is a level that wanders in time, so that it follows a coil that fouls.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from thermowatch.exchanger import conductances
from thermowatch.exchanger.columns import (
    AIR_C,
    AIR_KG_S,
    DEW_POINT_C,
    HEAT_W,
    SECONDS,
    WATER_C,
    WATER_W_K,
    WIDTH,
)
from thermowatch.exchanger.conductances import Conductances
from thermowatch.exchanger.regime import believed_offset
from thermowatch.learning.state import State, Stateful

MAX_POINTS = 160
_LEARNED_AT_S = WIDTH  # one more column: the steady running time at which the point was last seen
_REFIT_BLOCKS, _REFIT_SHARE = 8, 0.1  # refit after so many blocks, or sooner while they are this share of all
_FIRST_FIT_STEPS, _REFIT_STEPS = 20, 3
_POINT_MEMORY_S = 4 * 3600.0  # the most that a point counts for when it is merged
_AMPLE_S = 2400.0  # a point seen this long has half the weight that any can have
_FIT_MEMORY_S = 30 * 86_400.0
_OLD_WEIGHT = 0.1

# The distances over which the correction changes: two logarithms of flows, and three temperatures.
_SCALES = np.array([0.4, 0.7, 5.0, 5.0, 5.0])
_NEW_PLACE = 1.0  # so far from all that is known, a block is fitted at once
_NO_CONDENSATION_K = 2.0  # a dew point further under the water's temperature makes no difference
# Standard deviations, as shares of the heat rate.
_CONSTANT, _WANDERING, _NOISE = 0.2, 0.02, 0.025
_FIRST_MISFIT = 0.05
# And as multiples of the misfit of Braun's model, so that a coil which obeys it is hardly corrected.
_LOCAL, _BROAD, _BROAD_SCALE = 2.0, 4.0, 4.0
_WANDER_S = 30 * 86_400.0
_OLDEST = 50.0  # times that, so that a weight never rounds to zero
_WATER_RISE_K = 0.1
_CORRECTIONS = (-0.8, 2.0)


class Expectation(NamedTuple):
    heat_w: float
    doubt: float  # 1 where the coil is well known, and more away from there
    drying: float


def _places(points: np.ndarray) -> np.ndarray:
    places = points[..., [AIR_KG_S, WATER_W_K, AIR_C, WATER_C, DEW_POINT_C]]
    places[..., :2] = np.log(places[..., :2])
    places[..., 4] = np.maximum(places[..., 4], np.minimum(places[..., 3], places[..., 2]) - _NO_CONDENSATION_K)
    return places / _SCALES


def _likeness(distances2: np.ndarray) -> np.ndarray:
    """The covariance of the correction at two places: a local term, and a broad one that carries trends outwards."""
    return _LOCAL**2 * np.exp(-0.5 * distances2) + _BROAD**2 * np.exp(-0.5 / _BROAD_SCALE**2 * distances2)


class Learner(Stateful):
    saved = ("points", "learned_s", "unfitted", "fitted", "drying_offset", "anchors")

    def __init__(self) -> None:
        self.points = np.zeros((0, WIDTH + 1))
        self.learned_s = 0.0
        self.unfitted = 0  # blocks since the last fit
        self.fitted: list[float] = []
        self.drying_offset = 0.0  # to take from the measured drying
        self.anchors = np.zeros((0, _SCALES.size + 3))  # the points at the last fit: place, age, noise and miss
        self._derive()

    def expect(self, point: np.ndarray) -> Expectation | None:
        if self.coil is None:
            return None
        heat_w, _, drying = self.coil.solve(point)
        offsets = self._anchor_places - _places(point)
        likeness = self._shared + self._misfit2 * _likeness(np.einsum("ij,ij->i", offsets, offsets))
        correction = min(max(float(likeness @ self._pull), _CORRECTIONS[0]), _CORRECTIONS[1])
        explained = self._whiten @ likeness
        variance = _CONSTANT**2 + self._misfit2 * (_BROAD**2 + _LOCAL**2) + _WANDERING**2 - float(explained @ explained)
        limit_w = abs(float(point[WATER_W_K] * (point[AIR_C] - point[WATER_C])))
        heat_w = min(max(heat_w * (1 + correction), -limit_w), limit_w)
        return Expectation(heat_w, math.sqrt(1 + max(variance, 0.0) / _NOISE**2), drying)

    def learn(self, block: np.ndarray) -> None:
        self.learned_s += float(block[SECONDS])
        distances = np.linalg.norm(_places(self.points) - _places(block), axis=1)
        self.points = np.vstack([self.points, np.append(block, self.learned_s)])
        self.unfitted += 1
        due = self.unfitted > min(int(_REFIT_SHARE * len(distances)), _REFIT_BLOCKS - 1)
        if due or distances.min() > _NEW_PLACE:
            self.refit()

    def refit(self) -> None:
        self._thin()
        points, self.unfitted = self.points, 0
        ages_s = self.learned_s - points[:, _LEARNED_AT_S]
        trust = points[:, SECONDS] / (points[:, SECONDS] + _AMPLE_S)
        weights = trust * np.maximum(np.exp(-ages_s / _FIT_MEMORY_S), _OLD_WEIGHT)
        coil = conductances.fit(points, weights, self.coil, _REFIT_STEPS if self.coil else _FIRST_FIT_STEPS)
        heat_w = coil.solve_each(points)[:, 0]
        noise = (_NOISE**2 + (_WATER_RISE_K * points[:, WATER_W_K] / heat_w) ** 2) / (2 * trust)
        misses = np.clip(points[:, HEAT_W] / heat_w - 1, *_CORRECTIONS)
        self.fitted = list(coil)
        self.drying_offset = believed_offset(coil.drying_offset, points)
        self.anchors = np.column_stack([_places(points), ages_s, noise, misses])
        self._derive()

    def restore(self, state: State) -> None:
        super().restore(state | {"points": state["points"].copy()})
        self._derive()

    def _thin(self) -> None:
        """Merge the pairs that cost least (Ward's rule), so that a rare season outlasts a common one."""
        if (surplus := len(self.points) - MAX_POINTS) <= 0:
            return
        points, places = self.points, _places(self.points)
        held_s = np.minimum(points[:, SECONDS], _POINT_MEMORY_S)
        costs = cdist(places, places, "sqeuclidean") / np.add.outer(1 / held_s, 1 / held_s)
        np.fill_diagonal(costs, np.inf)
        merged = []
        for _ in range(surplus):
            old, new = sorted(divmod(int(costs.argmin()), len(points)), key=lambda at: points[at, _LEARNED_AT_S])
            old_s = held_s[old] * math.exp((points[old, _LEARNED_AT_S] - points[new, _LEARNED_AT_S]) / _WANDER_S)
            mean = points[new] + (points[old] - points[new]) * old_s / (old_s + held_s[new])
            points[new] = np.where(np.isnan(mean), points[new], mean)
            points[new, SECONDS] = held_s[new] = old_s + held_s[new]
            costs[old, :] = costs[:, old] = np.inf
            merged.append(old)
        self.points = np.delete(points, merged, axis=0)

    def _derive(self) -> None:
        self.coil = Conductances(*self.fitted) if self.fitted else None
        if self.coil is None:
            return
        self._anchor_places = np.ascontiguousarray(self.anchors[:, :-3])
        ages_s, noise, misses = self.anchors[:, -3:].T
        self.highest_air_kg_s, self.highest_water_w_k = np.exp(self._anchor_places.max(axis=0) * _SCALES)[:2].tolist()
        recency = np.exp(-np.minimum(ages_s / _WANDER_S, _OLDEST))
        self._shared = _CONSTANT**2 + _WANDERING**2 * recency
        weights = _NOISE**2 / noise
        scatter = weights @ (misses - np.average(misses, weights=weights)) ** 2
        self._misfit2 = float((scatter + _FIRST_MISFIT**2) / (weights.sum() + 1))
        likeness = self._misfit2 * _likeness(cdist(self._anchor_places, self._anchor_places, "sqeuclidean"))
        likeness += _CONSTANT**2 + _WANDERING**2 * np.minimum.outer(recency, recency) / np.maximum.outer(
            recency, recency
        )
        self._whiten = lapack.dtrtri(np.linalg.cholesky(likeness + np.diag(noise)), lower=True)[0]
        self._pull = self._whiten.T @ (self._whiten @ misses)
