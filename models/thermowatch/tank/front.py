"""Follows the main step of the profile: keeps the frames that show it, and fits the sigmoid to them."""

import math
from bisect import bisect_right
from operator import sub
from typing import NamedTuple

import numpy as np

from thermowatch.learning.state import State, Stateful
from thermowatch.tank import sigmoid
from thermowatch.tank.sigmoid import CENTRES, GAIN, LOG_WIDTH, MEAN, METERED, READINGS, SIGMA, SLACK, TIME, WEAR
from thermowatch.tank.steps import FAINTEST_STEP, NEAREST_PROBES, main_step
from thermowatch.tank.vessel import Vessel

MAX_FRAMES = 14
_NOISE_K, _OFFSET_K = 0.04, 0.08  # of a probe; the fit scales both by the misfit that it finds
_NEW_FRAME_CHANGE = 0.12  # of the step, at any probe
_BEATS_PER_SPACING = 7
_WINDOW_SPACINGS = 2.5
_MAX_WEAR, _MAX_MISFIT = 0.6, 12.0
_KNOWN_WIDTH_SIGMA, _UNKNOWN_WIDTH_SIGMA = 0.1, 0.8
_RESTART_DOUBT = 1.3  # a fit that failed says little against the width that was known before it
_ROUGHNESS_RANGE = (0.01, 0.08)
_TAIL_DOUBT_METERED, _TAIL_DOUBT_UNMETERED = 1.5, 5.0  # of the log width, for each unit of roughness
_WEAR_PER_WIDTH_MOVED = 0.03
_LESSER_STEP = 0.5
_TALLY_SPACINGS, _CARRIED_RATIO = 0.4, 1.45
_GAIN_SIGMA, _GAIN_MEMORY_TRAVEL = 0.15, 1.0
_PRIORS = (  # mean, sigma, lowest, highest
    (0.0, 0.3, -math.inf, math.inf),  # under
    (1.0, 0.3, -math.inf, math.inf),  # over
    (0.0, _UNKNOWN_WIDTH_SIGMA, -math.inf, math.log(1.5)),  # log width
    (0.0, 0.12, -0.3, 0.3),  # skew
    (0.04, 0.1, -0.1, 0.3),  # tails
    (0.5, 1.0, -3.0, 5.0),  # growth
    (1.0, _GAIN_SIGMA, 0.3, 3.0),
)


class Front(NamedTuple):
    under: float
    over: float
    centre: float
    width: float
    skew: float
    tails: float
    width_sigma: float  # of its logarithm
    centre_sigma: float


class Tracker(Stateful):
    """The last frame is always the latest profile. It is kept, and another begun, once it shows something new."""

    saved = (
        *("frames", "count", "fitted", "priors", "front", "keeps_last", "spacing", "speed", "strays"),
        *("gain_travel", "is_carried", "tally", "fading"),
    )

    def __init__(self, vessel: Vessel) -> None:
        self._places, self._place_list = vessel.probe_places, vessel.probe_places.tolist()
        self._readings, self._no_lags = slice(READINGS, READINGS + len(self._places)), [0.0] * len(self._places)
        self._noise, self._offset = max(_NOISE_K / vessel.span_k, 0.002), max(_OFFSET_K / vessel.span_k, 0.004)
        self._spreading = vessel.spreading
        self._scratch = np.zeros((CENTRES + MAX_FRAMES + 1,) * 2), np.zeros((3, CENTRES + MAX_FRAMES + 1))
        self.frames = np.zeros((MAX_FRAMES, READINGS + 2 * len(self._places)))
        self.count = 0
        self.fitted = np.zeros(CENTRES + MAX_FRAMES)
        self.priors = np.array(_PRIORS).T.copy()
        self.priors[sigmoid.LOWEST, LOG_WIDTH] = math.log(vessel.thinnest)
        self.front: Front | None = None
        self.keeps_last = True
        self.spacing = 1.0  # of the working probes around the front
        self.speed = 0.0  # of the front, upwards, as a share of the typical speed
        self.strays = 0.01**2  # how far from even the water beside the front has been; see `sigmoid.fit`
        self.is_carried = True
        self.tally = [0.0, 0.0]  # how far the front has lately risen, and how far the meter says
        self.fading = [0.0, 0.0]  # the same with a fading memory, which shows a stall sooner but less surely
        self.gain_travel = 0.0  # how far the front has been followed with a meter

    @property
    def gain(self) -> float:
        """How far the water moves for each unit that the meter claims."""
        return self.priors.item(MEAN, GAIN)

    @property
    def knows_gain(self) -> bool:
        return self.gain_travel > _GAIN_MEMORY_TRAVEL / 2

    @property
    def is_stalling(self) -> bool:
        """Whether the front has lately lagged behind the meter, as at a port that is not stated."""
        risen, metered = self.fading
        return abs(metered) > (1 - 1 / math.e) * _TALLY_SPACINGS * self.spacing and risen / metered < 1 / _CARRIED_RATIO

    @property
    def tail_sigma(self) -> float:
        """An error of the log width that the fit cannot see.

        A front thinner than the spacing shows two probes only its tails, and uneven water beside it passes for those.
        A meter gives the width another way, by how much water goes by while the front passes one probe.
        """
        by_roughness = _TAIL_DOUBT_METERED if self._is_metered else _TAIL_DOUBT_UNMETERED
        thinness = min(self.spacing / self.front.width, 1.0) if self.front else 1.0
        return by_roughness * math.sqrt(self.strays) * thinness**2

    @property
    def _is_metered(self) -> bool:
        return math.isfinite(self.frames.item(self.count - 1, METERED))

    def restore(self, state: State) -> None:
        super().restore(state | {"front": state["front"] and Front(*state["front"])})

    def forget(self) -> None:
        self.front, self.speed = None, 0.0
        self.priors[SIGMA, LOG_WIDTH] = _UNKNOWN_WIDTH_SIGMA

    def distrust(self, probe: int) -> None:
        self.frames[:, READINGS + probe] = math.nan

    def update(self, elapsed: float, readings: list[float], lags: list[float], metered: float, slack: float) -> float:
        """How far the front has risen since the last update; NaN if there is none, or it is a new one.

        `elapsed` and `lags`, the ages of the readings if any is old, are in turnovers. A missing reading is NaN.
        """
        if (before := self.front) is not None:
            centre = self._advance(before, elapsed, readings, lags, metered if self.is_carried else math.nan, slack)
            if not self.keeps_last or self._is_still_the_main_step(before, centre, readings):
                self._refit()
                if self.front is not None:
                    self._check_carried(self.front.centre - before.centre, metered)
                    return self.front.centre - before.centre
        self._start(readings)
        return math.nan

    def _check_carried(self, risen: float, metered: float) -> None:
        """A front past a port, or in water that mixes, does not move with the flow. Then it is followed alone."""
        if metered != metered:
            self.fading = [0.0, 0.0]
            return
        keep = math.exp(-abs(metered) / (_TALLY_SPACINGS * self.spacing))
        self.fading = [keep * self.fading[0] + risen, keep * self.fading[1] + metered]
        self.tally = [self.tally[0] + risen, self.tally[1] + metered]
        if abs(self.tally[1]) > _TALLY_SPACINGS * self.spacing:
            self.is_carried = 1 / _CARRIED_RATIO < self.tally[0] / self.tally[1] < _CARRIED_RATIO
            self.tally = [0.0, 0.0]
            if not self.is_carried:
                self.frames[:, METERED] = math.nan

    def _start(self, readings: list[float]) -> None:
        if (step := main_step(self._place_list, readings)) is None:
            self.forget()
            return
        self.count, self.keeps_last, self.speed = 1, True, 0.0
        self.frames[0] = [0.0, math.nan, 0.0, 0.0, *readings, *self._no_lags]
        self.priors[SIGMA, LOG_WIDTH] *= _RESTART_DOUBT
        self._expect(*step, readings)
        self.fitted[: CENTRES + 1] = [*self.priors[MEAN].tolist(), step.centre]
        self.fitted[LOG_WIDTH] = math.log(step.width)
        self._fit()

    def _advance(
        self, front: Front, elapsed: float, readings: list[float], lags: list[float], metered: float, slack: float
    ) -> float:
        """Make the readings the last frame, and return a first guess at its centre."""
        time, metered_sum, slack_sum, wear = self.frames[self.count - 1, :READINGS].tolist()
        if self.keeps_last:
            self._make_room(front)
            self.count += 1
            metered_sum = slack_sum = 0.0
        moved = self.gain * metered if metered == metered else self.speed * elapsed
        worn = (0.5 * self._spreading * elapsed / front.width + _WEAR_PER_WIDTH_MOVED * abs(moved)) / front.width
        self.priors[SIGMA, LOG_WIDTH] += worn
        lags = [lag * abs(moved) / elapsed for lag in lags] if lags else self._no_lags
        last = self.count - 1
        self.frames[last] = [time + elapsed, metered_sum + metered, slack_sum + slack, wear + worn, *readings, *lags]
        centre = self._between_probes(front.centre + moved, readings, (front.under + front.over) / 2)
        self.fitted[CENTRES + last] = centre
        waited = time + elapsed - self.frames.item(last - 1, TIME)
        self.keeps_last = waited * _BEATS_PER_SPACING > self.spacing or self._differs(readings, last - 1, front)
        return centre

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

    def _differs(self, readings: list[float], frame: int, front: Front) -> bool:
        changes = map(abs, map(sub, readings, self.frames[frame, self._readings].tolist()))
        return max(0.0, *changes) > _NEW_FRAME_CHANGE * (front.over - front.under)  # from 0, `max` skips each NaN

    def _make_room(self, front: Front) -> None:
        last, centres = self.count - 1, self.fitted[CENTRES : CENTRES + self.count].tolist()
        if (travel := abs(self.frames.item(last, METERED))) > 0:
            self._learn_gain(travel)
        near = last > 1 and abs(centres[last - 1] - centres[last - 2]) < self.spacing / 3
        if near and not self._differs(self.frames[last - 1, self._readings].tolist(), last - 2, front):
            for column in (METERED, SLACK):
                self.frames[last, column] += self.frames[last - 1, column]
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
        self.gain_travel = min(self.gain_travel + travel, _GAIN_MEMORY_TRAVEL)
        share = min(2 * travel / (self.gain_travel + 2 * self.spacing), 1.0)
        self.priors[MEAN, GAIN] = (1 - share) * self.gain + share * self.fitted.item(GAIN)
        self.priors[SIGMA, GAIN] = _GAIN_SIGMA / (1 + 2 * self.gain_travel / _GAIN_MEMORY_TRAVEL)

    def _is_still_the_main_step(self, front: Front, centre: float, readings: list[float]) -> bool:
        coldest, warmest = min(math.inf, *readings), max(-math.inf, *readings)
        is_alone = 0.9 < (warmest - coldest) / (front.over - front.under) < 1.1
        if is_alone and self.priors.item(SIGMA, LOG_WIDTH) < _UNKNOWN_WIDTH_SIGMA:  # which spares the search
            self._expect(coldest, warmest, centre, front.width, readings)
            return True
        step = main_step(self._place_list, readings)
        if (step is None or step.over - step.under < _LESSER_STEP) and self._is_beyond_probes(front, centre):
            return True
        if step is None or abs(step.centre - centre) > max(front.width, self.spacing):
            return False
        self._expect(*step, readings)
        return True

    def _is_beyond_probes(self, front: Front, centre: float) -> bool:
        """Between the last probe and the end of the tank, the meter alone can carry a front on."""
        places, reach = self._place_list, front.width / 2
        is_out_of_sight = -reach < centre < places[0] or places[-1] < centre < 1 + reach
        return self._is_metered and is_out_of_sight and front.over - front.under > _LESSER_STEP

    def _expect(self, under: float, over: float, centre: float, width: float, readings: list[float]) -> None:
        places = [place for place, reading in zip(self._place_list, readings, strict=True) if reading == reading]
        at = bisect_right(places, centre, 1, len(places) - 1)
        near = places[max(at - 2, 0) : at + 2]
        self.spacing = max(places[at] - places[at - 1], (near[-1] - near[0]) / (len(near) - 1), NEAREST_PROBES)
        self.priors[MEAN, sigmoid.UNDER], self.priors[MEAN, sigmoid.OVER] = under, over
        if self.priors.item(SIGMA, LOG_WIDTH) >= _UNKNOWN_WIDTH_SIGMA:
            self._expect_width(width, _UNKNOWN_WIDTH_SIGMA)

    def _expect_width(self, width: float, sigma: float) -> None:
        self.priors[MEAN, LOG_WIDTH], self.priors[SIGMA, LOG_WIDTH] = math.log(width), sigma

    def _refit(self) -> None:
        """If one moving sigmoid cannot explain the frames, the old ones go; if it cannot explain a few, the front."""
        misfit = self._fit()
        while misfit > _MAX_MISFIT and self.count > 3:
            self._drop(0, self.count // 3)
            misfit = self._fit()
        if (front := self.front) is None or misfit > _MAX_MISFIT:
            self.front = None
            return
        if self.keeps_last and 2 * front.width_sigma < self.priors.item(SIGMA, LOG_WIDTH):
            # Frames from one probe alone cannot tell a thin, slow front from a thick, fast one. Memory can.
            self._expect_width(front.width, max(2 * front.width_sigma, _KNOWN_WIDTH_SIGMA))
        last = self.count - 1
        back = last - 1 if last < 2 or self.keeps_last else last - 2
        waited = self.frames.item(last, TIME) - self.frames.item(back, TIME)
        self.speed = (front.centre - self.fitted.item(CENTRES + back)) / waited

    def _fit(self) -> float:
        """Set `front`, and return the misfit."""
        roughness = min(max(2 * math.sqrt(self.strays), _ROUGHNESS_RANGE[0]), _ROUGHNESS_RANGE[1])
        errors, frames = (self._noise, self._offset, roughness), self.frames[: self.count]
        width_sigma, centre_sigma, misfit, strays = sigmoid.fit(
            self._places, frames, self.fitted, self.priors, self.spacing, errors, *self._scratch
        )
        under, over, log_width, skew, tails, *_, centre = self.fitted[: CENTRES + self.count].tolist()
        if not (over - under > FAINTEST_STEP / 2 and math.isfinite(centre + width_sigma + centre_sigma + strays)):
            self.front = None
            return 0.0
        if self.keeps_last:
            self.strays += 0.1 * (min(max(strays, 0.0), 0.01) - self.strays)
        self.front = Front(under, over, centre, math.exp(log_width), skew, tails, width_sigma, centre_sigma)
        return misfit
