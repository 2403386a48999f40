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
    DRYING,
    HEAT_W,
    SECONDS,
    WATER_C,
    WATER_W_K,
    WIDTH,
)
from thermowatch.exchanger.conductances import Conductances
from thermowatch.exchanger.regime import WET_DRYING, calibrate_onset
from thermowatch.learning.state import State, Stateful

MAX_POINTS = 160
_LEARNED_AT_S = WIDTH  # one more column: the steady running time at which the point was last seen
_REFIT_BLOCKS = 8
_POINT_MEMORY_S = 3600.0
_AMPLE_S = 600.0  # a point seen this long has half the weight that any can have
_FIT_MEMORY_S = 30 * 86_400.0
_OLD_WEIGHT = 0.1

# The distances over which the correction changes: two logarithms of flows, and three temperatures.
_SCALES = np.array([0.4, 0.7, 5.0, 5.0, 5.0])
_SAME_PLACE = 0.15
_NO_CONDENSATION_K = 2.0  # a dew point further under the water's temperature makes no difference
# Standard deviations, as shares of the heat rate.
_CONSTANT, _LOCAL, _WANDERING, _NOISE = 0.2, 0.1, 0.05, 0.04
_WANDER_S = 30 * 86_400.0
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


class Learner(Stateful):
    saved = ("points", "learned_s", "unfitted", "fitted", "onset", "anchors")

    def __init__(self) -> None:
        self.points = np.zeros((0, WIDTH + 1))
        self.learned_s = 0.0
        self.unfitted = 0  # blocks since the last fit
        self.fitted: list[float] = []
        self.onset = WET_DRYING  # the modelled drying at which the outlet sensors start to show the coil wet
        self.anchors = np.zeros((0, _SCALES.size + 3))  # the points at the last fit: place, age, noise and miss
        self._derive()

    def expect(self, point: np.ndarray) -> Expectation | None:
        if self.coil is None:
            return None
        heat_w, _, drying = self.coil.solve(point)
        offsets = self._anchor_places - _places(point)
        likeness = self._shared + _LOCAL**2 * np.exp(-0.5 * np.einsum("ij,ij->i", offsets, offsets))
        correction = min(max(float(likeness @ self._pull), _CORRECTIONS[0]), _CORRECTIONS[1])
        explained = self._whiten @ likeness
        variance = _CONSTANT**2 + _LOCAL**2 + _WANDERING**2 - float(explained @ explained)
        limit_w = abs(float(point[WATER_W_K] * (point[AIR_C] - point[WATER_C])))
        heat_w = min(max(heat_w * (1 + correction), -limit_w), limit_w)
        return Expectation(heat_w, math.sqrt(1 + max(variance, 0.0) / _NOISE**2), drying)

    def learn(self, block: np.ndarray) -> None:
        self.learned_s += float(block[SECONDS])
        new = np.append(block, self.learned_s)
        distances = np.linalg.norm(_places(self.points) - _places(block), axis=1)
        if len(distances) and distances.min() < _SAME_PLACE:
            old = self.points[distances.argmin()]
            held_s = min(old[SECONDS], _POINT_MEMORY_S) * math.exp((old[_LEARNED_AT_S] - self.learned_s) / _WANDER_S)
            mean = old + (new - old) * block[SECONDS] / (held_s + block[SECONDS])
            old[:] = np.where(np.isnan(old), new, mean)
            old[SECONDS] = held_s + block[SECONDS]
        else:
            self.points = np.vstack([self.points, new])
        self.unfitted += 1
        if self.unfitted > min(len(self.points) // 10, _REFIT_BLOCKS - 1) or self._is_new(distances):
            self.refit()

    def refit(self) -> None:
        self._thin()
        points, self.unfitted = self.points, 0
        ages_s = self.learned_s - points[:, _LEARNED_AT_S]
        trust = points[:, SECONDS] / (points[:, SECONDS] + _AMPLE_S)
        weights = trust * np.maximum(np.exp(-ages_s / _FIT_MEMORY_S), _OLD_WEIGHT)
        coil = conductances.fit(points, weights, self.coil, steps=20 if self.coil is None else 3)
        heat_w, drying = coil.solve_each(points).T
        noise = (_NOISE**2 + (_WATER_RISE_K * points[:, WATER_W_K] / heat_w) ** 2) / (2 * trust)
        misses = np.clip(points[:, HEAT_W] / heat_w - 1, *_CORRECTIONS)
        self.fitted = list(coil)
        self.onset = calibrate_onset(drying, points[:, DRYING], coil.drying_offset, weights)
        self.anchors = np.column_stack([_places(points), ages_s, noise, misses])
        self._derive()

    def restore(self, state: State) -> None:
        super().restore(state | {"points": state["points"].copy()})
        self._derive()

    @staticmethod
    def _is_new(distances: np.ndarray) -> bool:
        return bool(distances.min() > 1)

    def _thin(self) -> None:
        """Drop the older of the two nearest points, so that a rare season outlasts a common one."""
        if (surplus := len(self.points) - MAX_POINTS) <= 0:
            return
        places = _places(self.points)
        distances = cdist(places, places, "sqeuclidean")
        np.fill_diagonal(distances, np.inf)
        dropped = []
        for _ in range(surplus):
            pair = divmod(int(distances.argmin()), len(places))
            dropped.append(older := min(pair, key=lambda at: self.points[at, _LEARNED_AT_S]))
            distances[older, :] = distances[:, older] = np.inf
        self.points = np.delete(self.points, dropped, axis=0)

    def _derive(self) -> None:
        self.coil = Conductances(*self.fitted) if self.fitted else None
        if self.coil is None:
            return
        self._anchor_places = np.ascontiguousarray(self.anchors[:, :-3])
        ages_s, noise, misses = self.anchors[:, -3:].T
        self.highest_air_kg_s, self.highest_water_w_k = np.exp(self._anchor_places.max(axis=0) * _SCALES)[:2].tolist()
        recency = np.exp(-np.minimum(ages_s / _WANDER_S, 50.0))
        self._shared = _CONSTANT**2 + _WANDERING**2 * recency
        likeness = _LOCAL**2 * np.exp(-0.5 * cdist(self._anchor_places, self._anchor_places, "sqeuclidean"))
        likeness += _CONSTANT**2 + _WANDERING**2 * np.minimum.outer(recency, recency) / np.maximum.outer(
            recency, recency
        )
        self._whiten = lapack.dtrtri(np.linalg.cholesky(likeness + np.diag(noise)), lower=True)[0]
        self._pull = self._whiten.T @ (self._whiten @ misses)
