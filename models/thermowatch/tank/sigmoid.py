"""One sigmoid, fitted to several profiles at once as it moves past the probes.

Each profile (a frame) has its own centre, and all share the two plateaus, the width and the shape. Neighbouring
centres are tied by the flow meter or, without it, by a speed that seldom changes. With one frame this is a bounded
fit of the paper's sigmoid. All is in places and warmth (see `vessel.py`).
"""

import math

import numpy as np

from thermowatch.physics import _cholesky
from thermowatch.physics.compiled import kernel

# The parameters. GROWTH scales how much wider the front is now than in an older frame; GAIN corrects the meter.
UNDER, OVER, LOG_WIDTH, SKEW, TAILS, GROWTH, GAIN, CENTRES = range(8)
# The columns of a frame. METERED is the rise since the frame before, NaN without a meter, and SLACK is its error.
# After READINGS come the readings, and then for each how far the water may have moved since it was taken.
# WEAR adds up, from frame to frame, by how much the logarithm of the width may plausibly have grown.
TIME, METERED, SLACK, WEAR, READINGS = range(5)
# The rows of the priors.
MEAN, SIGMA, LOWEST, HIGHEST = range(4)

LOGIT_90 = math.log(9.0)
_SHAPE_ERROR = 0.012  # of the step, in the middle of the front; it fades more slowly than the slope does
_WEAR_ERROR = 0.1  # of the step, for each unit of wear
_REACH = 4.0  # and the widths beyond that at which a probe has nothing to say
_NEAR = 0.45  # widths from the centre within which the front is all that matters
_METER_ERROR = 0.08  # of each interval's volume, besides the gain
_SPEED_CHANGE = 0.5  # of the speed, over a whole turnover
_TRUSTED_POINTS = 6.0  # the assumed errors weigh as much as this many residuals
_MAX_ITERATIONS = 25


@kernel
def rise(offset: float, skew: float, tails: float) -> tuple[float, float, float, float]:
    """How far up the step is at `offset` half-widths over its centre, and the slopes by offset, skew and tails.

    θ = 1 / (1 + 9^-(s + b (skew + tails s))), with s = offset + skew and b = (s² - 1) / (1 + s²/4).

    With no skew and no tails it is `physics.thermocline.sigmoid`. It is near the error function with tails of 0.1, and
    near a ramp with 0.3. As b is 0 at s = ±1, it always passes 10% and 90% exactly one width apart.
    """
    s = offset + skew
    damping = 1.0 / (1.0 + 0.25 * s * s)
    bend = (s * s - 1.0) * damping
    share = 1.0 / (1.0 + math.exp(-LOGIT_90 * (s + bend * (skew + tails * s))))
    by_logit = LOGIT_90 * share * (1.0 - share)
    by_offset = by_logit * (1.0 + 2.5 * s * damping * damping * (skew + tails * s) + bend * tails)
    return share, by_offset, by_offset + by_logit * bend, by_logit * bend * s


@kernel
def offset_of(share: float, skew: float, tails: float) -> float:
    """The inverse of `rise`, by Newton's method."""
    s = goal = math.log(share / (1 - share)) / LOGIT_90
    for _ in range(_MAX_ITERATIONS):
        damping = 1 / (1 + s * s / 4)
        bend, lean = (s * s - 1) * damping, skew + tails * s
        miss = s + bend * lean - goal
        s -= miss / (1 + 2.5 * s * damping * damping * lean + bend * tails)
        if abs(miss) < 0.05:
            break
    return s - skew


@kernel
def edges(centre: float, width: float, skew: float, tails: float, cutoff: float) -> tuple[float, float, float]:
    """The places at which the step passes the cutoff, its middle, and as far from its top."""
    low, middle, high = offset_of(cutoff, skew, tails), offset_of(0.5, skew, tails), offset_of(1 - cutoff, skew, tails)
    return centre + width / 2 * low, centre + width / 2 * middle, centre + width / 2 * high


@kernel
def _add_probes(
    places: np.ndarray,
    frames: np.ndarray,
    p: np.ndarray,
    spacing: float,
    errors: tuple[float, float, float],
    normal: np.ndarray,
    work: np.ndarray,
) -> tuple[float, float]:
    """Put the readings into the normal equations. Returns the misfit and the strays, as `fit` does.

    Each probe has an unknown offset, the same in every frame, so a front that stands still teaches nothing new.
    """
    noise, offset, roughness = errors
    count, size = len(frames), CENTRES + len(frames)
    step, scale = p[OVER] - p[UNDER], max(math.exp(p[LOG_WIDTH]), 0.5 * spacing)
    row, total, per_place = work[0], work[1], work[2]
    for i in range(count):
        per_place[i] = 2.0 * math.exp(p[GROWTH] * (frames[count - 1, WEAR] - frames[i, WEAR]) - p[LOG_WIDTH])
    squares, points, strays, distances = 0.0, 0.0, 0.0, 1e-9
    for j in range(len(places)):
        weights, nearest = 0.0, _REACH
        for k in range(size + 1):
            total[k] = 0.0
        for i in range(count):
            distance = places[j] - p[CENTRES + i]
            away = max(abs(distance) / scale - _NEAR, 0.0)
            reading, lag = frames[i, READINGS + j], frames[i, READINGS + len(places) + j]
            if reading != reading or away > _REACH:
                continue
            wear = frames[count - 1, WEAR] - frames[i, WEAR]
            share, by_offset, by_skew, by_tails = rise(distance * per_place[i], p[SKEW], p[TAILS])
            by_centre = -step * by_offset * per_place[i]
            row[UNDER], row[OVER], row[LOG_WIDTH] = 1.0 - share, share, by_centre * distance
            row[SKEW], row[TAILS], row[GROWTH] = step * by_skew, step * by_tails, -wear * by_centre * distance
            plateau, worn = roughness * away, _WEAR_ERROR * wear
            near = noise * noise + (2 * _SHAPE_ERROR * step) ** 2 * share * (1 - share)
            weight = 1.0 / (near + step * step * (plateau * plateau + worn * worn) + by_centre * by_centre * lag * lag)
            residual = reading - p[UNDER] - step * share
            if away > 0.2:
                strays += (residual * residual - noise * noise - offset * offset) / (1.0 + away * away)
                distances += step * step * away * away / (1.0 + away * away)
            for a in range(GAIN):
                weighted = weight * row[a]
                for b in range(a + 1):
                    normal[a, b] += weighted * row[b]
                normal[CENTRES + i, a] += weighted * by_centre
                normal[size, a] += weighted * residual
                total[a] += weighted
            normal[CENTRES + i, CENTRES + i] += weight * by_centre * by_centre
            normal[size, CENTRES + i] += weight * by_centre * residual
            total[CENTRES + i] = weight * by_centre
            total[size] += weight * residual
            squares += weight * residual * residual
            weights, points, nearest = weights + weight, points + weight * near, min(nearest, away)
        if weights > 0.0:
            plateau = step * roughness * nearest
            shared = 1.0 / (weights + 1.0 / (offset * offset + plateau * plateau))
            for a in range(size + 1):
                weighted = shared * total[a]
                for b in range(a + 1):
                    normal[a, b] -= weighted * total[b]
            squares -= shared * total[size] * total[size]
    misfit = (squares + _TRUSTED_POINTS) / (max(points - 0.5 * count - 3.0, 0.0) + _TRUSTED_POINTS)
    return misfit, strays / distances


@kernel
def _add_motion(
    frames: np.ndarray, p: np.ndarray, spacing: float, misfit: float, normal: np.ndarray, row: np.ndarray
) -> None:
    """Tie each centre to those before it. The ties have heavy tails: pumps start and stop, and meters stick."""
    size = CENTRES + len(frames)
    for i in range(1, len(frames)):
        at, elapsed = CENTRES + i, frames[i, TIME] - frames[i - 1, TIME]
        moved, metered = p[at] - p[at - 1], frames[i, METERED]
        for a in range(size):
            row[a] = 0.0
        row[at], row[at - 1] = 1.0, -1.0
        miss, sigma = moved, 3.0 * elapsed
        if metered == metered:
            miss, sigma = moved - p[GAIN] * metered, _METER_ERROR * abs(metered) + frames[i, SLACK]
            row[GAIN] = -metered
        elif i > 1:
            before = frames[i - 1, TIME] - frames[i - 2, TIME]
            expected = elapsed / before * (p[at - 1] - p[at - 2])
            usual = 0.5 * (abs(moved) + abs(expected)) + 0.1 * elapsed
            miss, sigma = moved - expected, _SPEED_CHANGE * usual * math.sqrt(0.5 * (elapsed + before))
            row[at - 1], row[at - 2] = -1.0 - elapsed / before, elapsed / before
            row[LOG_WIDTH] = -miss  # a miss counts in widths, or a thin and slow front would always seem the steadier
        row[size] = -miss
        sigma += 0.001 * spacing
        weight = misfit / (sigma * sigma + 0.5 * miss * miss)
        for a in range(size + 1):
            if row[a] != 0.0:
                for b in range(a + 1):
                    normal[a, b] += weight * row[a] * row[b]


@kernel
def fit(
    places: np.ndarray,
    frames: np.ndarray,
    p: np.ndarray,
    priors: np.ndarray,
    spacing: float,
    errors: tuple[float, float, float],
    normal: np.ndarray,
    work: np.ndarray,
) -> tuple[float, float, float, float]:
    """Improve `p` in place by Gauss-Newton steps. Times are in turnovers; `normal` and `work` are scratch space.

    `errors` are a probe's noise and offset, and the roughness of the plateaus: the share of the step by which they may
    stray for each width of distance. The rougher they are, the more only the water next to the front counts.
    Returns the standard deviations of the log width and of the latest centre, the squared misfit over what `errors`
    led one to expect, and the square of the roughness that was seen (the strays).
    """
    size, change, misfit, strays = CENTRES + len(frames), work[0], 1.0, 0.0
    for iteration in range(_MAX_ITERATIONS):
        for a in range(size + 1):
            for b in range(a + 1):
                normal[a, b] = 0.0
        misfit, strays = _add_probes(places, frames, p, spacing, errors, normal, work)
        _add_motion(frames, p, spacing, misfit, normal, work[0])
        width = math.exp(p[LOG_WIDTH])
        for a in range(CENTRES):
            weight = misfit / (priors[SIGMA, a] * priors[SIGMA, a])
            # A wall for a parameter that pushes at its bound, so that the others can settle.
            held = (p[a] <= priors[LOWEST, a] or p[a] >= priors[HIGHEST, a]) and iteration > 0
            normal[a, a] += 1e3 * weight if held and a != LOG_WIDTH else weight
            normal[size, a] += weight * (priors[MEAN, a] - p[a])
        for a in range(CENTRES, size):
            normal[a, a] += misfit / (len(frames) * max(width, spacing) * max(width, spacing))
        _cholesky.solve(normal, size, change)
        stride = abs(change[LOG_WIDTH])
        for a in range(CENTRES, size):
            stride = max(stride, abs(change[a]) / width)
        share = min(1.0 if iteration < 4 else 0.5, 0.3 / (stride + 1e-9))
        for a in range(size):
            p[a] += share * change[a]
        for a in range(CENTRES):
            p[a] = min(max(p[a], priors[LOWEST, a]), priors[HIGHEST, a])
        if stride < 0.03:
            break
    variance = _cholesky.variance(normal, size, LOG_WIDTH, change)
    return math.sqrt(misfit * variance), math.sqrt(misfit) / normal[size - 1, size - 1], misfit, strays
