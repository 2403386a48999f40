"""Follows the main step of the profile: keeps the frames that show it, and fits the sigmoid to them."""

import math
from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from thermowatch.learning.state import Stateful
from thermowatch.tank import sigmoid
from thermowatch.tank.sigmoid import (
    CENTRES,
    GAIN,
    GROWTH,
    LOG_WIDTH,
    MEAN,
    METERED,
    OVER,
    READINGS,
    SIGMA,
    SKEW,
    SLACK,
    TIME,
    UNDER,
    WEAR,
)
from thermowatch.tank.vessel import Vessel

MAX_FRAMES = 14
FAINTEST_STEP = 0.1  # of the design span
_NOISE_K, _OFFSET_K = 0.05, 0.1
_NEW_FRAME_CHANGE = 0.12  # of the step, at any probe
_BEATS_PER_SPACING = 9
_KNOWN_WIDTH_SIGMA, _UNKNOWN_WIDTH_SIGMA = 0.15, 0.8
_ROUGH, _RMIN, _RMAX = 2.0, 0.01, 0.08
_MAX_MISFIT = 12.0
_NEAREST_PROBES = 0.045  # closer ones would make a steep slope out of a small error
_WINDOW_SPACINGS = 2.5
_MAX_WEAR = 0.6
# The square of a 10-90% width grows by 13.1 α t, and water conducts with α = 1.4e-7 m²/s.
_SPREADING_M2_S = 13.1 * 1.4e-7
_WEAR_PER_WIDTH_MOVED = 0.03
_GAIN_MEMORY_TURNOVERS = 1.0
_PRIORS = {  # mean, sigma, lowest, highest
    "under": (0.0, 0.3, -math.inf, math.inf),
    "over": (1.0, 0.3, -math.inf, math.inf),
    "log width": (0.0, _UNKNOWN_WIDTH_SIGMA, math.log(0.005), math.log(1.5)),
    "skew": (0.0, 0.12, -0.3, 0.3),
    "tails": (0.04, 0.05, -0.02, 0.3),
    "growth": (0.5, 1.0, -3.0, 5.0),
    "gain": (1.0, 0.15, 0.3, 3.0),
}


class Step(NamedTuple):
    """The main step, as straight lines between the probes show it."""

    under: float
    over: float
    centre: float
    width: float


class Front(NamedTuple):
    under: float
    over: float
    centre: float
    width: float
    skew: float
    tails: float
    width_sigma: float  # of its logarithm
    centre_sigma: float

    def place_of(self, share: float) -> float:
        """Where the profile is this share of the way up the step."""
        goal = math.log(share / (1 - share)) / sigmoid.LOGIT_90
        s = goal
        for _ in range(2):
            damping = 1 / (1 + s * s / 4)
            bend, lean = (s * s - 1) * damping, self.skew + self.tails * s
            s -= (s + bend * lean - goal) / (1 + 2.5 * s * damping * damping * lean + bend * self.tails)
        return self.centre + (s - self.skew) * self.width / 2


def main_step(places: list[float], readings: list[float]) -> Step | None:
    """The largest of the steps into which the lulls in its slope cut the profile."""
    xs: list[float] = []
    ys: list[float] = []
    for place, reading in zip(places, readings, strict=True):
        if reading == reading and (not xs or place - xs[-1] > _NEAREST_PROBES):
            xs.append(place)
            ys.append(reading)
    slopes = [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(zip(xs, ys, strict=True))]
    stretches = [
        (_foot(slopes, at, -1), _foot(slopes, at, 1) + 1)
        for at, slope in enumerate(slopes)
        if slope > FAINTEST_STEP and slope == max(slopes[max(at - 1, 0) : at + 2])
    ]
    first, last = max(stretches, key=lambda ends: ys[ends[1]] - ys[ends[0]], default=(0, 0))
    if not stretches or ys[last] - ys[first] < FAINTEST_STEP:
        return None
    levels = [ys[first] + share * (ys[last] - ys[first]) for share in (0.1, 0.5, 0.9)]
    low, centre, high = np.interp(levels, ys[first : last + 1], xs[first : last + 1]).tolist()
    return Step(ys[first], ys[last], centre, 0.7 * (high - low))


def _foot(slopes: list[float], peak: int, way: int) -> int:
    at = peak
    while 0 <= at + way < len(slopes):
        ahead = slopes[at + way]
        if ahead < 0.05 * slopes[peak] or ahead > slopes[at] < 0.4 * slopes[peak]:
            break
        at += way
    return at


class Tracker(Stateful):
    """The last frame is always the latest profile. It is kept, and another begun, once it shows something new."""

    saved = (
        "frames",
        "count",
        "fitted",
        "priors",
        "gain_travel",
        "keeps_last",
        "spacing",
        "speed",
        "roughness",
        "latest",
    )

    def __init__(self, vessel: Vessel) -> None:
        self._places = vessel.probe_places
        self._place_list: list[float] = vessel.probe_places.tolist()
        self._readings = slice(READINGS, READINGS + len(self._places))
        self._noise, self._offset = max(_NOISE_K / vessel.span_k, 0.003), max(_OFFSET_K / vessel.span_k, 0.005)
        self._spreading = _SPREADING_M2_S * vessel.turnover_s / vessel.height_m**2
        self._no_lags = [0.0] * len(self._places)
        self._normal = np.zeros((CENTRES + MAX_FRAMES + 1,) * 2)
        self._work = np.zeros((3, CENTRES + MAX_FRAMES + 1))
        self.frames = np.zeros((MAX_FRAMES, READINGS + 2 * len(self._places)))
        self.count = 0
        self.latest: list[float] = []
        self.fitted = np.zeros(CENTRES + MAX_FRAMES)
        self.priors = np.array(list(_PRIORS.values())).T.copy()
        self.gain_travel = 0.0  # how far the front has been followed with a meter
        self.roughness = 0.01**2
        self.keeps_last = True
        self.spacing = 1.0  # of the working probes around the front
        self.speed = 0.0  # of the front, upwards, in turnovers of the typical speed

    @property
    def gain(self) -> float:
        """How far the water moves for each unit that the meter claims."""
        return float(self.priors[MEAN, GAIN])

    @property
    def knows_gain(self) -> bool:
        return self.gain_travel > _GAIN_MEMORY_TURNOVERS / 2

    @property
    def front(self) -> Front | None:
        return Front(*self.latest) if self.count else None

    def forget(self) -> None:
        self.count, self.speed = 0, 0.0
        self.priors[SIGMA, LOG_WIDTH] = _UNKNOWN_WIDTH_SIGMA

    def distrust(self, probe: int) -> None:
        self.frames[:, READINGS + probe] = math.nan

    def update(self, elapsed: float, readings: list[float], lags: list[float], metered: float, slack: float) -> float:
        """How far the front has risen since the last update; NaN if there is none, or it is a new one.

        `elapsed` and `lags`, the ages of the readings, are in turnovers; no lags means none is old. A reading that is missing is NaN.
        """
        if self.count:
            before = float(self.fitted[CENTRES + self.count - 1])
            self._advance(elapsed, readings, lags, metered, slack)
            if (front := self._refit(readings)) is not None:
                return front.centre - before
        self.count, self.speed = 0, 0.0
        self.priors[SIGMA, LOG_WIDTH] *= 2
        if (step := main_step(self._place_list, readings)) is None:
            self.forget()
            return math.nan
        self.count, self.keeps_last = 1, True
        self.frames[0] = [0.0, math.nan, 0.0, 0.0, *readings, *self._no_lags]
        self.fitted[:CENTRES] = self.priors[MEAN]
        self.fitted[[UNDER, OVER, LOG_WIDTH, CENTRES]] = step.under, step.over, math.log(step.width), step.centre
        self._settle_on(step, readings)
        self._fit()
        return math.nan

    def _advance(self, elapsed: float, readings: list[float], lags: list[float], metered: float, slack: float) -> None:
        time, metered_sum, slack_sum, wear = self.frames[self.count - 1, :READINGS].tolist()
        under, over, log_width = self.fitted[:SKEW].tolist()
        centre, width = float(self.fitted[CENTRES + self.count - 1]), math.exp(log_width)
        if self.keeps_last:
            self._make_room()
            self.count += 1
            metered_sum = slack_sum = 0.0
        moved = self.gain * metered if metered == metered else self.speed * elapsed
        worn = 0.5 * self._spreading * elapsed / width**2 + _WEAR_PER_WIDTH_MOVED * abs(moved) / width
        self.priors[SIGMA, LOG_WIDTH] += worn
        lags = [lag * abs(moved) / elapsed for lag in lags] or self._no_lags
        last = self.count - 1
        self.frames[last] = [time + elapsed, metered_sum + metered, slack_sum + slack, wear + worn, *readings, *lags]
        self.fitted[CENTRES + last] = self._between_probes(centre + moved, readings, (under + over) / 2)
        waited = time + elapsed - self.frames[last - 1, TIME]
        self.keeps_last = bool(waited * _BEATS_PER_SPACING > self.spacing) or self._differs(last)

    def _between_probes(self, centre: float, readings: list[float], middle: float) -> float:
        """The nearest place to `centre` with colder water at the probe under it and warmer at the probe over it."""
        places = self._place_list
        at = start = bisect_right(places, centre)
        while at < len(places) and not readings[at] > middle:
            centre = places[at] if readings[at] == readings[at] else centre
            at += 1
        while 0 < at <= start and not readings[at - 1] < middle:
            at -= 1
            centre = places[at] if readings[at] == readings[at] else centre
        return centre

    def _differs(self, frame: int) -> bool:
        changes = self.frames[frame, self._readings] - self.frames[frame - 1, self._readings]
        limit = _NEW_FRAME_CHANGE * float(self.fitted[OVER] - self.fitted[UNDER])
        return any(abs(change) > limit for change in changes.tolist())

    def _make_room(self) -> None:
        last, centres = self.count - 1, self.fitted[CENTRES : CENTRES + self.count].tolist()
        if last > 0 and (metered := float(self.frames[last, METERED])) == metered and metered:
            self._learn_gain(abs(metered))
        if last > 1 and abs(centres[last - 1] - centres[last - 2]) < self.spacing / 3 and not self._differs(last - 1):
            self.frames[last, METERED : SLACK + 1] += self.frames[last - 1, METERED : SLACK + 1]
            self._drop(last - 1, 1)
            return
        old, wears = int(self.count == MAX_FRAMES), self.frames[: self.count, WEAR].tolist()
        while old < last - 2 and (
            abs(centres[last] - centres[old]) > _WINDOW_SPACINGS * self.spacing or wears[last] - wears[old] > _MAX_WEAR
        ):
            old += 1
        if old:
            self._drop(0, old)

    def _drop(self, first: int, number: int) -> None:
        end, centres = self.count, self.fitted[CENTRES:]
        self.frames[first : end - number] = self.frames[first + number : end]
        centres[first : end - number] = centres[first + number : end]
        self.count -= number

    def _learn_gain(self, travel: float) -> None:
        self.gain_travel = min(self.gain_travel + travel, _GAIN_MEMORY_TURNOVERS)
        share = min(2 * travel / (self.gain_travel + 2 * self.spacing), 1.0)
        self.priors[MEAN, GAIN] += share * (self.fitted[GAIN] - self.gain)
        self.priors[SIGMA, GAIN] = _PRIORS["gain"][SIGMA] / (1 + 2 * self.gain_travel / _GAIN_MEMORY_TURNOVERS)

    def _refit(self, readings: list[float]) -> Front | None:
        """None if what was followed is no longer the main step."""
        if self.keeps_last:
            step = main_step(self._place_list, readings)
            centre, width = float(self.fitted[CENTRES + self.count - 1]), math.exp(self.fitted[LOG_WIDTH])
            if step is None or abs(step.centre - centre) > max(width, self.spacing):
                return None
            self._settle_on(step, readings)
        front, misfit = self._fit()
        while misfit > _MAX_MISFIT and self.count > 3:
            self._drop(0, self.count // 3)
            front, misfit = self._fit()
        if front is None or misfit > _MAX_MISFIT:
            return None
        if self.keeps_last and 2 * front.width_sigma < self.priors[SIGMA, LOG_WIDTH]:
            # Frames from one probe alone cannot tell a thin, slow front from a thick, fast one. Memory can.
            self.priors[:2, LOG_WIDTH] = math.log(front.width), max(2 * front.width_sigma, _KNOWN_WIDTH_SIGMA)
        last = self.count - 1
        times = self.frames[: self.count, TIME].tolist()
        back = last - 1 if last < 2 or self.keeps_last else last - 2
        self.speed = (front.centre - float(self.fitted[CENTRES + back])) / (times[last] - times[back])
        return front

    def _settle_on(self, step: Step, readings: list[float]) -> None:
        places = [place for place, reading in zip(self._place_list, readings, strict=True) if reading == reading]
        at = bisect_right(places, step.centre, 1, len(places) - 1)
        near = places[max(at - 2, 0) : at + 2]
        self.spacing = max(places[at] - places[at - 1], (near[-1] - near[0]) / (len(near) - 1), _NEAREST_PROBES)
        self.priors[MEAN, :LOG_WIDTH] = step.under, step.over
        if self.priors[SIGMA, LOG_WIDTH] >= _UNKNOWN_WIDTH_SIGMA:
            self.priors[:2, LOG_WIDTH] = math.log(0.8 * step.width), _UNKNOWN_WIDTH_SIGMA

    def _fit(self) -> tuple[Front | None, float]:
        width_sigma, centre_sigma, misfit, strays = sigmoid.fit(
            self._places,
            self.frames[: self.count],
            self.fitted,
            self.priors,
            self.spacing,
            (self._noise, self._offset, min(max(_ROUGH * math.sqrt(self.roughness), _RMIN), _RMAX)),
            self._normal,
            self._work,
        )
        under, over, log_width, skew, tails = self.fitted[:GROWTH].tolist()
        centre = float(self.fitted[CENTRES + self.count - 1])
        if not (over - under > FAINTEST_STEP / 2 and math.isfinite(centre + width_sigma + centre_sigma)):
            self.count = 0
            return None, 0.0
        if self.keeps_last:
            self.roughness += 0.1 * (min(max(strays, 0.0), 0.01) - self.roughness)
        self.latest = [under, over, centre, math.exp(log_width), skew, tails, width_sigma, centre_sigma]
        return self.front, misfit
