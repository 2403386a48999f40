"""The main step of one profile, as straight lines between the probes show it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

FAINTEST_STEP = 0.1  # of the design span
NEAREST_PROBES = 0.045  # in places; closer ones would make a steep slope out of a small error
_FLAT, _LULL = 0.05, 0.4  # of the steepest slope


class Step(NamedTuple):
    under: float
    over: float
    centre: float
    width: float


def main_step(places: list[float], readings: list[float]) -> Step | None:
    """The largest of the steps into which the lulls in its slope cut the profile. A missing reading is NaN."""
    xs: list[float] = []
    ys: list[float] = []
    for place, reading in zip(places, readings, strict=True):
        if reading == reading and (not xs or place - xs[-1] > NEAREST_PROBES):
            xs.append(place)
            ys.append(reading)
    if max(ys) - min(ys) < FAINTEST_STEP:
        return None
    slopes = [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(zip(xs, ys, strict=True))]
    peaks = zip([0.0, *slopes], slopes, [*slopes[1:], 0.0], strict=False)
    stretches = [
        (_foot(slopes, at, -1), _foot(slopes, at, 1) + 1)
        for at, (before, slope, after) in enumerate(peaks)
        if slope > FAINTEST_STEP and before <= slope >= after
    ]
    first, last = max(stretches, key=lambda ends: ys[ends[1]] - ys[ends[0]], default=(0, 0))
    if ys[last] - ys[first] < FAINTEST_STEP:
        return None
    levels = [ys[first] + share * (ys[last] - ys[first]) for share in (0.1, 0.5, 0.9)]
    low, centre, high = np.interp(levels, ys[first : last + 1], xs[first : last + 1]).tolist()
    return Step(ys[first], ys[last], centre, 0.6 * (high - low))  # straight lines make any step look wider


def _foot(slopes: list[float], peak: int, way: int) -> int:
    at = peak
    while 0 <= at + way < len(slopes):
        ahead = slopes[at + way]
        if ahead < _FLAT * slopes[peak] or ahead > slopes[at] < _LULL * slopes[peak]:
            break
        at += way
    return at
