"""The whole profile: the fitted sigmoid, plus all that it misses, carried along with the water by a Kalman filter.

The filter's cells move with the water, a whole cell at a time, so that carrying them blurs nothing. What one probe
saw of a second step or a long tail is thus still known when that water is between probes. The less sure the front is,
the more this gives way to a monotone cubic through the present readings.
"""

import math
from functools import cache

import numpy as np

from thermowatch.learning.state import Stateful
from thermowatch.physics.compiled import kernel
from thermowatch.tank.front import Front
from thermowatch.tank.sigmoid import rise

Shape = tuple[float, float, float, float, float, float]  # under, over, centre, width, skew, tails

_MIN_CELLS, _MAX_CELLS = 48, 72
_SPARE_CELLS = 3  # they reach past both ends, however far they have moved
_CHANGE_SIZES = (0.075, 0.25)  # of the changes that the water undergoes, in places
_START_VARIANCE, _READING_VARIANCE = 0.1**2, 0.005**2
_VARIANCE_PER_TRAVEL, _VARIANCE_PER_TURNOVER = 0.06**2, 0.01**2
_MEMORY_TRAVEL, _MEMORY_TURNOVERS = 0.4, 8.0
_END_ZONE, _END_FACTOR = 0.16, 3.0  # water enters and mixes at the ends
_BLUR = 3.5  # a front whose place is unsure is, on average, a wider one
_SURE_SIGMA, _UNSURE_SIGMA, _MOST_CUBIC = 0.12, 0.3, 0.8


@cache
def _correlations(cells: int) -> np.ndarray:
    at = np.arange(cells) / (cells - _SPARE_CELLS)
    apart = np.abs(at[:, None] - at)
    matern = sum((1 + apart / size) * np.exp(-apart / size) for size in _CHANGE_SIZES)
    return np.asarray(0.49 * matern + 0.02 * np.eye(cells), dtype=np.float32)


@kernel
def _sigmoid_at(place: float, shape: Shape) -> float:
    under, over, centre, width, skew, tails = shape
    return under + (over - under) * rise(2.0 * (place - centre) / width, skew, tails)[0]


@kernel
def _warmth_at(place: float, missed: np.ndarray, phase: float, shape: Shape) -> float:
    at = place * (len(missed) - _SPARE_CELLS) + 1.0 - phase
    i = int(at)
    return _sigmoid_at(place, shape) + float(missed[i] + (at - i) * (missed[i + 1] - missed[i]))


@kernel
def _mean_square_miss(missed: np.ndarray, phase: float, shape: Shape, risen: float, probes: np.ndarray) -> float:
    squares = 0.0
    for j in range(probes.shape[1]):
        squares += (probes[1, j] - _warmth_at(min(max(probes[0, j] - risen, 0.0), 1.0), missed, phase, shape)) ** 2
    return squares / len(probes[0])


@kernel
def _filter(
    cells: np.ndarray,
    covariance: np.ndarray,
    correlations: np.ndarray,
    phase: float,
    shape: Shape,
    variance: float,
    keep: float,
    probes: np.ndarray,
) -> None:
    """Row 0 of `cells` is what the sigmoid misses, row 1 the sigmoid, and the others are scratch space."""
    size, count = len(covariance), probes.shape[1]
    missed, scale, revision, gain = cells[0], cells[2], cells[3], cells[4]
    for i in range(size):
        place = (i - 1 + phase) / (size - _SPARE_CELLS)
        now = _sigmoid_at(place, shape)
        share = (now - shape[0]) / (shape[1] - shape[0] + 1e-9)
        end = max(1.0 - min(place, 1.0 - place) / _END_ZONE, 0.0)
        scale[i] = 1.0 + 4.0 * share * (1.0 - share) + _END_FACTOR * end * end
        # A revised sigmoid may be news of the water, or only another way to describe it: even odds.
        revision[i] = 0.5 * (now - cells[1, i]) if keep > 0.0 else 0.0
        missed[i] = keep * missed[i] - revision[i]
        cells[1, i] = now
    unexpected = _mean_square_miss(missed, phase, shape, 0.0, probes) - 4 * _READING_VARIANCE
    variance += 0.25 * max(unexpected, 0.0)
    fade = np.float32(keep * keep)
    for i in range(size):
        by_scale, by_revision = np.float32(variance * scale[i]), revision[i]
        for k in range(size):
            added = by_scale * scale[k] * correlations[i, k] + by_revision * revision[k]
            covariance[i, k] = fade * covariance[i, k] + added
    for j in range(count):
        at = probes[0, j] * (size - _SPARE_CELLS) + 1.0 - phase
        i = int(at)
        part = np.float32(at - i)
        for k in range(size):
            gain[k] = covariance[i, k] + part * (covariance[i + 1, k] - covariance[i, k])
        spread = math.sqrt(abs(gain[i] + part * (gain[i + 1] - gain[i])) + _READING_VARIANCE)
        surprise = probes[1, j] - _warmth_at(probes[0, j], missed, phase, shape)
        for k in range(size):
            gain[k] /= spread
            missed[k] += gain[k] * surprise / spread
        for a in range(size):
            by_gain = gain[a]
            for k in range(size):
                covariance[a, k] -= by_gain * gain[k]


@kernel
def _slope_at(probes: np.ndarray, j: int) -> float:
    """The harmonic mean of the slopes on both sides, which keeps a cubic monotone."""
    low, high = max(j - 1, 0), min(j, probes.shape[1] - 2)
    below = (probes[1, low + 1] - probes[1, low]) / (probes[0, low + 1] - probes[0, low])
    above = (probes[1, high + 1] - probes[1, high]) / (probes[0, high + 1] - probes[0, high])
    return 2.0 * below * above / (below + above) if below * above > 0.0 else 0.0


@kernel
def _read(
    missed: np.ndarray,
    phase: float,
    shape: Shape,
    cubic_share: float,
    probes: np.ndarray,
    wanted: np.ndarray,
    warmths: np.ndarray,
) -> None:
    """Layers lie in order, so the water between two probes is neither warmer nor colder than both."""
    last = probes.shape[1] - 1
    for w in range(len(wanted)):
        place, j = wanted[w], 0
        while j < last - 1 and probes[0, j + 1] <= place:
            j += 1
        warmth = _warmth_at(place, missed, phase, shape)
        below, above, gap = probes[1, j], probes[1, j + 1], probes[0, j + 1] - probes[0, j]
        t = (place - probes[0, j]) / gap
        if t < 0.0:
            below, above = min(below, max(shape[0], 0.0)), below
        elif t > 1.0:
            below, above = above, max(above, min(shape[1], 1.0))
        elif cubic_share > 0.0:
            bow = gap * ((1.0 - t) * _slope_at(probes, j) - t * _slope_at(probes, j + 1))
            cubic = below + (above - below) * t * t * (3.0 - 2.0 * t) + t * (1.0 - t) * bow
            warmth += cubic_share * (cubic - warmth)
        warmths[w] = min(max(warmth, min(below, above)), max(below, above))


class Profile(Stateful):
    saved = ("cells", "covariance", "phase")

    def __init__(self, probes: int, wanted_places: np.ndarray) -> None:
        size = min(max(2 * probes, _MIN_CELLS), _MAX_CELLS)
        self._wanted, self._correlations = wanted_places, _correlations(size)
        self.cells = np.zeros((5, size), np.float32)
        self.covariance = np.zeros((size, size), np.float32)
        self.phase = math.nan  # how far the cells have risen, as a share of one; NaN before the first profile

    def forget(self) -> None:
        self.phase = math.nan

    def update(self, elapsed: float, risen: float, front: Front | None, probes: np.ndarray) -> None:
        """`probes` has a row of the working probes' places and a row of their readings."""
        if self.phase != self.phase or not abs(risen) < 1:
            self.phase, variance, keep = 0.0, _START_VARIANCE, 0.0
        else:
            shift, self.phase = divmod(self.phase + risen * (len(self.covariance) - _SPARE_CELLS), 1.0)
            if shift:
                self._carry(int(shift))
            variance = min(_VARIANCE_PER_TRAVEL * abs(risen) + _VARIANCE_PER_TURNOVER * elapsed, _START_VARIANCE)
            keep = math.exp(-abs(risen) / _MEMORY_TRAVEL - elapsed / _MEMORY_TURNOVERS)
        shape = _shape(front, probes)
        _filter(self.cells, self.covariance, self._correlations, self.phase, shape, variance, keep, probes)

    def miss(self, risen: float, front: Front, probes: np.ndarray) -> float:
        """The RMS by which the last profile, moved up by `risen`, misses readings that it has not yet seen."""
        return math.sqrt(_mean_square_miss(self.cells[0], self.phase, _shape(front, probes), risen, probes))

    def read(self, front: Front | None, probes: np.ndarray) -> list[float]:
        """The warmth at the wanted places."""
        doubt = (front.width_sigma - _SURE_SIGMA) / (_UNSURE_SIGMA - _SURE_SIGMA) if front else 1.0
        warmths = np.empty(len(self._wanted))
        _read(self.cells[0], self.phase, _shape(front, probes), min(doubt, _MOST_CUBIC), probes, self._wanted, warmths)
        found: list[float] = warmths.tolist()
        return found

    def _carry(self, shift: int) -> None:
        """Move all up by whole cells. Water that enters is like the water at that end."""
        sources = np.arange(-shift, len(self.covariance) - shift)
        self.cells = self.cells.take(sources, 1, mode="clip")
        self.covariance = self.covariance.take(sources, 0, mode="clip").take(sources, 1, mode="clip")


def _shape(front: Front | None, probes: np.ndarray) -> Shape:
    if front is None:
        level = probes.item(1, probes.shape[1] // 2)
        return level, level, 0.5, 1.0, 0.0, 0.0
    under, over, centre, width, skew, tails, _, centre_sigma = front
    return under, over, centre, math.hypot(width, _BLUR * centre_sigma), skew, tails
