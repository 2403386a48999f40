"""The whole profile: the fitted sigmoid, plus all that it misses, carried along with the water by a Kalman filter.

The filter's cells move with the water, a whole cell at a time, so that carrying them blurs nothing. What one probe
saw of a second step or a long tail is thus still known when that water is between probes.
"""

import math
from functools import cache

import numpy as np
from numba import njit

from thermowatch.learning.state import Stateful
from thermowatch.tank.front import Front
from thermowatch.tank.sigmoid import rise

_MIN_CELLS, _MAX_CELLS = 48, 72
_SHORT, _LONG = 0.15, 0.5  # the sizes of the changes that the water undergoes, in places
_START_VARIANCE = 0.1**2
_CHANGE_PER_TRAVEL = 0.06**2  # variance of warmth, for each turnover of travel
_CHANGE_PER_TIME = 0.01**2
_MEMORY_TRAVEL = 0.4
_END_ZONE, _END_FACTOR = 0.08, 3.0  # water enters and mixes at the ends
_FRONT_FACTOR = 1.0
_READING_VARIANCE = 0.005**2
_BLUR = 3.5
_REVISION_KEPT = 0.5


@cache
def _correlations(cells: int) -> np.ndarray:
    at = np.arange(cells) / (cells - 3)
    apart = np.abs(at[:, None] - at)
    matern = sum((1 + apart / size) * np.exp(-apart / size) for size in (_SHORT / 2, _LONG / 2))
    return np.asarray(0.49 * matern + 0.02 * np.eye(cells), dtype=np.float32)


@njit(cache=True, error_model="numpy")
def _carry(cells: np.ndarray, covariance: np.ndarray, shift: int) -> None:
    """Move all up by whole cells. Water that enters is like the water at that end."""
    size = len(covariance)
    for a in range(size):
        i = size - 1 - a if shift > 0 else a
        source = min(max(i - shift, 0), size - 1)
        cells[0, i], cells[1, i] = cells[0, source], cells[1, source]
        for b in range(size):
            k = size - 1 - b if shift > 0 else b
            covariance[i, k] = covariance[source, min(max(k - shift, 0), size - 1)]


@njit(cache=True, error_model="numpy")
def _sigmoid_at(place: float, shape: tuple[float, float, float, float, float, float]) -> float:
    under, over, centre, width, skew, tails = shape
    return under + (over - under) * rise(2.0 * (place - centre) / width, skew, tails)[0]


@njit(cache=True, error_model="numpy")
def _filter(
    cells: np.ndarray,
    covariance: np.ndarray,
    correlations: np.ndarray,
    phase: float,
    shape: tuple[float, float, float, float, float, float],
    variance: float,
    keep: float,
    places: np.ndarray,
    readings: np.ndarray,
) -> float:
    """Row 0 of `cells` is what the sigmoid misses, row 1 the sigmoid, and the others are scratch space.

    Returns the mean square of the surprises at the probes.
    """
    size = len(covariance)
    missed, scale, revision, gain = cells[0], cells[2], cells[3], cells[4]
    under, step = shape[0], shape[1] - shape[0] + 1e-9
    for i in range(size):
        place = (i - 1 + phase) / (size - 3)
        now = _sigmoid_at(place, shape)
        share, end = (now - under) / step, max(1.0 - min(place, 1.0 - place) / (2 * _END_ZONE), 0.0)
        scale[i] = 1.0 + _FRONT_FACTOR * 4.0 * share * (1.0 - share) + _END_FACTOR * end * end
        # A revised sigmoid may be news of the water, or only another way to describe it.
        revision[i] = (1.0 - _REVISION_KEPT) * (now - cells[1, i])
        missed[i] = keep * missed[i] - revision[i]
        cells[1, i] = now
    squares, count = 0.0, 0
    for j in range(len(places)):
        if readings[j] == readings[j]:
            at = places[j] * (size - 3) + 1.0 - phase
            i = int(at)
            surprise = readings[j] - _sigmoid_at(places[j], shape) - missed[i] - (at - i) * (missed[i + 1] - missed[i])
            squares, count = squares + surprise * surprise, count + 1
    variance += 0.25 * max(squares / count - 4 * _READING_VARIANCE, 0.0)
    fade = np.float32(keep * keep)
    for i in range(size):
        by_scale, by_revision = np.float32(variance * scale[i]), revision[i]
        for k in range(size):
            added = by_scale * scale[k] * correlations[i, k] + by_revision * revision[k]
            covariance[i, k] = fade * covariance[i, k] + added
    for j in range(len(places)):
        if readings[j] == readings[j]:
            at = places[j] * (size - 3) + 1.0 - phase
            i = int(at)
            part = np.float32(at - i)
            for k in range(size):
                gain[k] = covariance[i, k] + part * (covariance[i + 1, k] - covariance[i, k])
            spread = math.sqrt(abs(gain[i] + part * (gain[i + 1] - gain[i])) + _READING_VARIANCE)
            surprise = readings[j] - _sigmoid_at(places[j], shape) - missed[i] - part * (missed[i + 1] - missed[i])
            for k in range(size):
                gain[k] /= spread
                missed[k] += gain[k] * surprise / spread
            for a in range(size):
                by_gain = gain[a]
                for k in range(size):
                    covariance[a, k] -= by_gain * gain[k]
    return squares / count


@njit(cache=True, error_model="numpy")
def _read(
    missed: np.ndarray,
    phase: float,
    shape: tuple[float, float, float, float, float, float],
    places: np.ndarray,
    readings: np.ndarray,
    wanted: np.ndarray,
    warmths: np.ndarray,
) -> None:
    """Layers lie in order, so the water between two probes is neither warmer nor colder than both."""
    for w in range(len(wanted)):
        below, above = math.nan, math.nan
        for j in range(len(places)):
            if readings[j] == readings[j]:
                if places[j] <= wanted[w]:
                    below = readings[j]
                if places[j] >= wanted[w]:
                    above = readings[j]
                    break
        if below != below:
            below = min(above, max(shape[0], 0.0))
        if above != above:
            above = max(below, min(shape[1], 1.0))
        at = wanted[w] * (len(missed) - 3) + 1.0 - phase
        i = int(at)
        warmth = _sigmoid_at(wanted[w], shape) + missed[i] + (at - i) * (missed[i + 1] - missed[i])
        warmths[w] = min(max(warmth, min(below, above)), max(below, above))


class Profile(Stateful):
    saved = ("cells", "covariance", "phase", "warmths")

    def __init__(self, probe_places: np.ndarray, wanted_places: np.ndarray) -> None:
        size = min(max(2 * len(probe_places), _MIN_CELLS), _MAX_CELLS)
        self._places, self._wanted = probe_places, wanted_places
        self._correlations = _correlations(size)
        self.cells = np.zeros((5, size), np.float32)
        self.covariance = np.zeros((size, size), np.float32)
        self.warmths = np.zeros(len(wanted_places))
        self.phase = math.nan  # how far the cells have risen, as a share of one; NaN before the first profile

    def forget(self) -> None:
        self.phase = math.nan

    def update(self, elapsed: float, risen: float, front: Front | None, readings: np.ndarray) -> None:
        if front is None:
            mean = float(np.nanmean(readings))
            shape = (mean, mean, 0.5, 1.0, 0.0, 0.0)
        else:
            width = math.hypot(front.width, _BLUR * front.centre_sigma)
            shape = (front.under, front.over, front.centre, width, front.skew, front.tails)
        size = len(self.covariance)
        if self.phase != self.phase or not abs(risen) < 1:
            self.phase, variance, keep = 0.0, _START_VARIANCE, 0.0
            self.covariance[:] = 0
            self.cells[:] = 0
            self.cells[1] = [_sigmoid_at((i - 1) / (size - 3), shape) for i in range(size)]
        else:
            shift, self.phase = divmod(self.phase + risen * (size - 3), 1.0)
            if shift:
                _carry(self.cells, self.covariance, int(shift))
            variance = min(_CHANGE_PER_TRAVEL * abs(risen) + _CHANGE_PER_TIME * elapsed, _START_VARIANCE)
            keep = math.exp(-(abs(risen) + 0.05 * elapsed) / _MEMORY_TRAVEL)
        _filter(
            self.cells, self.covariance, self._correlations, self.phase, shape, variance, keep, self._places, readings
        )
        _read(self.cells[0], self.phase, shape, self._places, readings, self._wanted, self.warmths)
