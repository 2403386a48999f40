"""What series show of each other, in whatever units they are."""

import math

import numpy as np

_LEAST_SAMPLES, _LEAST_RISE, _FAR = 10, 0.5, 3.0
_WINDOW_S = 1800.0  # over which a tank's mean moves by more than its probes' noise
CLEAR = 0.5  # a correlation that tells a sign


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Of ranks, so that an error code counts for little. 0 if they cannot tell."""
    known = np.isfinite(one + other)
    if known.sum() < _LEAST_SAMPLES:
        return 0.0
    ranks = [np.searchsorted(np.sort(each[known]), each[known]) for each in (one, other)]
    return float(np.corrcoef(*ranks)[0, 1]) if all(each.any() for each in ranks) else 0.0


def usual_excess(one: np.ndarray, other: np.ndarray) -> float:
    """The first less the second, in the third of the time in which they differ most. NaN if that is not known."""
    apart = (one - other)[np.isfinite(one - other)]
    return float(np.median(apart[np.abs(apart) >= np.quantile(np.abs(apart), 2 / 3)])) if apart.size else math.nan


def rise_against(times_s: np.ndarray, level: np.ndarray, rate: np.ndarray) -> tuple[float, float]:
    """How well a level's rise goes with a rate, from -1 to 1, and the rise for each unit of it; or 0 and 0."""
    known = np.isfinite(level + rate)
    times_s, level, rate = times_s[known], level[known], rate[known]
    if len(times_s) < _LEAST_SAMPLES or np.ptp(level) < _LEAST_RISE:
        return 0.0, 0.0
    step_s = float(np.median(np.diff(times_s)))
    lag = int(max(min(_WINDOW_S / step_s, len(times_s) // _LEAST_SAMPLES), 1))
    is_whole = times_s[lag:] - times_s[:-lag] <= 1.5 * lag * step_s
    passed = step_s * np.cumsum(np.clip(rate, *np.percentile(rate, (0.5, 99.5))))
    moved, rise = (passed[lag:] - passed[:-lag])[is_whole], (level[lag:] - level[:-lag])[is_whole]
    if not (size := math.sqrt(float(moved @ moved) * float(rise @ rise))):
        return 0.0, 0.0
    return float(moved @ rise) / size, float(moved @ rise) / float(moved @ moved)


def is_far(factor: float) -> bool:
    """Whether a flow is further off than a poor meter, a glycol or latent heat explain."""
    return not 1 / _FAR < factor < _FAR


def nice(value: float) -> float:
    return round(2 * value) / 2
