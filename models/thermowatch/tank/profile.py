"""The whole profile: the fitted sigmoid, plus all that it misses, carried along with the water by a Kalman filter.

The filter's cells move with the water, a whole cell at a time, so that carrying them blurs nothing. What one probe
saw of a second step or a long tail is thus still known when that water is between probes. This is blended with
PCHIP, the monotone cubic through the present readings, by how well each has forecast what later came to the probes.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from thermowatch.learning.state import Stateful
from thermowatch.online.blend import Blend
from thermowatch.online.prediction import Z90
from thermowatch.online.score import Score
from thermowatch.physics.compiled import kernel
from thermowatch.tank.front import Front, Tracker
from thermowatch.tank.sigmoid import rise
from thermowatch.tank.vessel import LAYER_PLACES, LAYERS, Vessel

Shape = tuple[float, float, float, float, float, float]  # under, over, centre, width, skew, tails

_MIN_CELLS, _MAX_CELLS = 48, 72
_SPARE_CELLS = 3  # they reach past both ends, however far they have moved
_CHANGE_SIZES = (0.075, 0.25)  # of the changes that the water undergoes, in places
_START_VARIANCE, _READING_VARIANCE = 0.1**2, 0.005**2
_VARIANCE_PER_TRAVEL, _VARIANCE_PER_TURNOVER = 0.06**2, 0.01**2
_MEMORY_TRAVEL, _MEMORY_TURNOVERS = 0.4, 8.0
_END_ZONE, _END_FACTOR = 0.16, 3.0  # water enters and mixes at the ends
_BLUR = 3.5  # a front whose place is unsure is, on average, a wider one
_PROBE_SIGMA_K = 0.1  # of a good probe's calibration
_FORECAST_SIGMA = 0.05  # of the design span; forecasts that come to miss by much more are drift
_BLENDED, _TRACKED, _PCHIP, _DOUBT, _REACH = range(5)  # the doubt is uncalibrated; the reach is of a 90% interval
_FORECAST_SPACINGS, _MEMORY_SPACINGS = 0.4, 50.0  # of travel: a forecast is scored near the middle of the gaps
# Before any score, the tracked part claims this multiple of PCHIP's error. It is even where the width is known to 20%,
# the bounds leave either part a fifth or a third, and away from the front the water's motion is only assumed.
_EVEN_SIGMA, _CLAIMS, _AWAY = 0.2, (0.8, 1.13), 2.0
_GAP_DOUBT = 0.15  # of the step across a gap, in its middle: half of what a sharp step anywhere in it would leave
_TWO_PROBES_FACTOR = 3.0  # they cannot tell where in their gap the step is, nor score a guess at it
# Water beyond the end probes gives no label. It may be anything up to the design temperature, or a little past it:
# the RMS of that even spread, reached at this distance.
_UNSEEN_DOUBT, _UNSEEN_REACH, _LEAST_UNSEEN = 3**-0.5, 0.2, 0.1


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
def _pchip_slope(probes: np.ndarray, j: int) -> float:
    """Fritsch and Butland's: a weighted harmonic mean of the slopes on both sides, which keeps a cubic monotone."""
    if probes.shape[1] == 2:
        return 0.0
    at = min(max(j, 1), probes.shape[1] - 2)
    under, over = probes[0, at] - probes[0, at - 1], probes[0, at + 1] - probes[0, at]
    below, above = (probes[1, at] - probes[1, at - 1]) / under, (probes[1, at + 1] - probes[1, at]) / over
    if j != at:  # at an end, the slope of the parabola through three probes
        near, far, gap = (below, above, under) if j < at else (above, below, over)
        return near * min(max(1.0 + gap / (under + over) * (1.0 - far / near), 0.0), 3.0) if near else 0.0
    if below * above <= 0.0:
        return 0.0
    return 3.0 * (under + over) / ((2.0 * over + under) / below + (over + 2.0 * under) / above)


@kernel
def _read(
    missed: np.ndarray,
    phase: float,
    shape: Shape,
    probes: np.ndarray,
    wanted: np.ndarray,
    pchip_shares: tuple[float, float],
    errors: tuple[float, float],
) -> np.ndarray:
    """For each wanted place, the rows that are named above.

    `pchip_shares` hold at the front and away from it. `errors` are the doubt's calibrated factor, and the probes' own.
    """
    rows, last = np.empty((5, len(wanted))), probes.shape[1] - 1
    for w in range(len(wanted)):
        place, j = wanted[w], 0
        while j < last - 1 and probes[0, j + 1] <= place:
            j += 1
        below, above, gap = probes[1, j], probes[1, j + 1], probes[0, j + 1] - probes[0, j]
        t, tracked = (place - probes[0, j]) / gap, _warmth_at(place, missed, phase, shape)
        doubt = unseen = 0.0
        if t < 0.0:
            pchip = tracked = min(max(tracked, min(below, max(shape[0], 0.0))), below)
            unseen = _UNSEEN_DOUBT * max(below, _LEAST_UNSEEN) * min(-t * gap / _UNSEEN_REACH, 1.0)
        elif t > 1.0:
            pchip = tracked = min(max(tracked, above), max(above, min(shape[1], 1.0)))
            unseen = _UNSEEN_DOUBT * max(1.0 - above, _LEAST_UNSEEN) * min((t - 1.0) * gap / _UNSEEN_REACH, 1.0)
        else:
            # Layers lie in order, so the water between two probes is neither warmer nor colder than both.
            tracked = min(max(tracked, min(below, above)), max(below, above))
            bow = gap * ((1.0 - t) * _pchip_slope(probes, j) - t * _pchip_slope(probes, j + 1))
            pchip = below + (above - below) * t * t * (3.0 - 2.0 * t) + t * (1.0 - t) * bow
            doubt = _GAP_DOUBT * abs(above - below) * 4.0 * t * (1.0 - t)
        away = min(max(2.0 * abs(place - shape[2]) / (shape[3] + gap) - 1.0, 0.0), 1.0)
        rows[_BLENDED, w] = tracked + (pchip_shares[0] + away * (pchip_shares[1] - pchip_shares[0])) * (pchip - tracked)
        rows[_TRACKED, w], rows[_PCHIP, w], rows[_DOUBT, w] = tracked, pchip, doubt
        rows[_REACH, w] = Z90 * math.sqrt((errors[0] * doubt) ** 2 + unseen**2 + errors[1] ** 2)
    return rows


@kernel
def _misses(rows: np.ndarray, risen: float, probes: np.ndarray) -> tuple[float, float, float, float]:
    """The RMS by which the blend and each part, moved up by `risen`, miss the readings, and the RMS of the doubt."""
    squares, count = np.zeros(4), 0
    for j in range(probes.shape[1]):
        at = (probes[0, j] - risen) * LAYERS - 0.5
        if 0.0 <= at < LAYERS - 1:
            i, count = int(at), count + 1
            for row in range(4):
                then = rows[row, i] + (at - i) * (rows[row, i + 1] - rows[row, i])
                squares[row] += (then if row == _DOUBT else then - probes[1, j]) ** 2
    rms = np.sqrt(squares / count)
    return rms[_BLENDED], rms[_TRACKED], rms[_PCHIP], rms[_DOUBT]


class Profile(Stateful):
    saved = ("cells", "covariance", "phase", "blend", "score", "forecast", "risen")

    def __init__(self, vessel: Vessel, heights_m: Sequence[float]) -> None:
        size = min(max(2 * len(vessel.entries), _MIN_CELLS), _MAX_CELLS)
        self._wanted, self._span_k = np.concatenate([LAYER_PLACES, vessel.places(heights_m)]), vessel.span_k
        self._correlations, self._probe_sigma = _correlations(size), _PROBE_SIGMA_K / vessel.span_k
        self.cells = np.zeros((5, size), np.float32)
        self.covariance = np.zeros((size, size), np.float32)
        self.blend, self.score = Blend(_MEMORY_SPACINGS), Score()  # the score is of the forecasts, in kelvin
        self.forget()

    def forget(self) -> None:
        self.phase = math.nan  # how far the cells have risen, as a share of one; NaN before the first profile
        self.forecast: np.ndarray | None = None  # an earlier profile, until its water has come to other probes
        self.risen = 0.0  # by the water, since then
        self._claim, self._pchip_shares = math.nan, (0.0, 0.0)  # kept, for they seldom change

    def update(self, elapsed: float, risen: float, front: Front | None, probes: np.ndarray, metered: float) -> None:
        """`probes` has a row of the working probes' places and a row of their readings.

        The cells move up by `risen`. A forecast moves by `metered` if there is one, for that is not of its own making.
        """
        if self.phase != self.phase or not abs(risen) < 1:
            self.phase, self.forecast, variance, keep = 0.0, None, _START_VARIANCE, 0.0
        else:
            self._score(metered if metered == metered else risen, probes)
            shift, self.phase = divmod(self.phase + risen * (len(self.covariance) - _SPARE_CELLS), 1.0)
            if shift:
                self._carry(int(shift))
            variance = min(_VARIANCE_PER_TRAVEL * abs(risen) + _VARIANCE_PER_TURNOVER * elapsed, _START_VARIANCE)
            keep = math.exp(-abs(risen) / _MEMORY_TRAVEL - elapsed / _MEMORY_TURNOVERS)
        shape = _shape(front, probes)
        _filter(self.cells, self.covariance, self._correlations, self.phase, shape, variance, keep, probes)

    def read(self, tracker: Tracker, probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The warmth of the layers and then at the heights to report, and the reach of each one's 90% interval."""
        front, claim = tracker.front, _CLAIMS[1]
        if front and not tracker.is_stalling:
            claim = min(max(front.width_sigma / _EVEN_SIGMA, _CLAIMS[0]), claim)
        if claim != self._claim:
            near, away = (self.blend.weights({"tracked": each * claim, "pchip": 1.0})["pchip"] for each in (1, _AWAY))
            self._claim, self._pchip_shares = claim, (near, away)
        factor = self.blend.calibrator.factor if probes.shape[1] > 2 else _TWO_PROBES_FACTOR
        errors = factor, self._probe_sigma / math.sqrt(probes.shape[1])
        rows = _read(self.cells[0], self.phase, _shape(front, probes), probes, self._wanted, self._pchip_shares, errors)
        if self.forecast is None:
            self.forecast, self.risen = rows[:_REACH, :LAYERS].astype(np.float32), 0.0
        return rows[_BLENDED], rows[_REACH]

    def _score(self, risen: float, probes: np.ndarray) -> None:
        """Once the water that lay between the probes has come to them, they show how well each part knew it."""
        self.risen += risen
        if self.forecast is None or abs(self.risen) * probes.shape[1] < _FORECAST_SPACINGS:
            return
        blended, tracked, pchip, doubt = _misses(self.forecast, self.risen, probes)
        self.forecast, self._claim = None, math.nan
        self.score.add(blended * self._span_k, _FORECAST_SIGMA * self._span_k)
        if doubt > self._probe_sigma / 2:  # even water teaches nothing
            self.blend.calibrator.add(blended, math.hypot(doubt, self._probe_sigma), _FORECAST_SPACINGS)
        # Both parts miss what has happened to the water since, so each is scored against the two together.
        misses = {"tracked": math.hypot(tracked, self._probe_sigma), "pchip": math.hypot(pchip, self._probe_sigma)}
        for name, miss in misses.items():
            self.blend.score_part(name, miss, math.hypot(*misses.values()) / math.sqrt(2), _FORECAST_SPACINGS)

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
