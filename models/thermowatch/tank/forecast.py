"""The state of charge some hours ahead: the tank's habits, blended with "it goes on as now" by their scored errors."""

import math
from collections.abc import Sequence
from zoneinfo import ZoneInfo

import numpy as np

from thermowatch.learning.state import Stateful
from thermowatch.online.blend import Blend
from thermowatch.online.labels import AwaitingLabels
from thermowatch.online.prediction import Z90, Prediction
from thermowatch.tank.habits import SLOT_S, Habits
from thermowatch.tank.settings import TankSettings

_PEAK_SLOTS = 37  # `running_out` looks 18 hours ahead at most
_LONGEST_GAP_S = 3 * 3600.0  # across which the charge is taken to have changed evenly
_SIGMA, _UNKNOWN_SIGMA = 0.015, 0.1  # after an hour, beside the days' own spread and with no days; it grows as √time
_RUN_SLOTS = 6.0  # "as now" claims the habits' error, and as much again for each such span, in which a run may end
_SCORED_EVERY, _PROVEN_LABELS = 2, 24.0  # slots, for a label is an hour's worth; proof takes a day of them
_NEARLY_GONE = 0.05  # a day on which the tank ran out shows no demand past that, so the last of it is extrapolated

Charges = list[float]


class Forecast(Stateful):
    """The habits' path is found at each half hour and each change of direction, and read off in between."""

    saved = ("habits", "blends", "awaiting", "last", "slot", "path", "usual", "terms")

    def __init__(self, settings: TankSettings, *, learns: bool) -> None:
        self._ahead = [hours * 3600 / SLOT_S for hours in settings.forecast_hours]
        self._learns = learns and bool(settings.forecast_hours or settings.peak_ends)
        self._scored = [max(round(slots), 1) for slots in self._ahead]
        self._has_peak = bool(settings.peak_ends)
        length = max(_PEAK_SLOTS * self._has_peak, *self._scored, 0) + 3
        near = [at for at in range(1, length) if any(-1 < at - ahead < 2 for ahead in (0, *self._ahead))]
        self._wanted = np.arange(1, length) if self._has_peak else np.array([*near, length - 1])  # of the path
        self.habits = Habits(ZoneInfo(settings.timezone) if settings.timezone else None)
        self.blends = tuple(Blend() for _ in self._ahead)
        self.awaiting = AwaitingLabels(length // _SCORED_EVERY + 1, _SCORED_EVERY, "<f4")
        self.last = [-math.inf, 0.0, 0.0]  # the time in slots, the charge, and its rate for each slot
        self.slot = 0  # at whose start the path begins
        self.path: list[float] = []  # the change by habit; empty until there is a day to go by
        self.usual: list[float] = []  # the same by the earlier days alone, if there is a peak to last
        self.terms: list[list[float]] = []  # for each horizon: the habits' share, and the interval's reach

    def step(self, time_s: float, charge: float, rate_per_s: float) -> tuple[Charges, tuple[Charges, Charges]]:
        """The charge at each horizon, and the lows and highs of its interval."""
        now, rate = time_s / SLOT_S, rate_per_s * SLOT_S
        (then, charge_then, rate_then), self.last = self.last, [now, charge, rate]
        is_next = 0 < now - then <= _LONGEST_GAP_S / SLOT_S
        begun = range(int(then) + 1, int(now) + 1) if is_next else range(0)
        for slot in begun:
            between = charge + (charge_then - charge) * (now - slot) / (now - then)
            self.habits.note(slot, between, rate)
            self._score(slot, between)
        if begun or not is_next or (rate > 0, rate < 0) != (rate_then > 0, rate_then < 0):
            self._look_ahead(int(now), charge - rate * (now % 1), rate, is_scored=bool(begun))
        values, lows, highs = [], [], []
        start = charge - self._along(self.path, now) if self.path else math.nan
        for ahead, (share, reach) in zip(self._ahead, self.terms, strict=True):
            value = _within(charge + rate * ahead)
            if share:
                value += share * (_within(start + self._along(self.path, now + ahead)) - value)
            values.append(value)
            lows.append(_within(value - reach))
            highs.append(_within(value + reach))
        return values, (lows, highs)

    @property
    def is_proven(self) -> bool:
        """Whether the earlier days alone have done better than "it goes on as now", over all the horizons."""
        scores = [(*b.squares["usual"], b.squares["as now"][0]) for b in self.blends if "usual" in b.squares]
        is_tried = bool(self.usual and scores) and min(labels for _, labels, _ in scores) > _PROVEN_LABELS
        return is_tried and math.prod(usual / as_now for usual, _, as_now in scores) < 1

    def time_left_s(self, usable: float) -> float:
        """Until so much of the charge is gone, by habit; inf if it lasts as far as the path goes."""
        now, path = self.last[0], self.usual
        floor = self._along(path, now) - usable
        for at in range(1, len(path)):
            if path[at] < floor + _NEARLY_GONE and (fall := path[at - 1] - path[at]) > _NEARLY_GONE / 10:
                return max(self.slot + at + (path[at] - floor) / fall - now, 0.0) * SLOT_S
        return math.inf

    def _along(self, path: list[float], slots: float) -> float:
        at = int(slots := slots - self.slot)
        return path[at] + (slots - at) * (path[at + 1] - path[at])

    def _look_ahead(self, slot: int, charge: float, rate: float, *, is_scored: bool) -> None:
        found = (
            self.habits.outlook(slot, charge, rate, self._wanted, with_usual=self._has_peak) if self._learns else None
        )
        self.path, self.usual = (found.likely, found.usual) if found else ([], [])
        self.slot, self.terms, row = slot, [], []
        for ahead, blend in zip(self._scored, self.blends, strict=True):
            root_h, as_now = math.sqrt(ahead * SLOT_S / 3600), _within(charge + rate * ahead)
            if found:
                sigma = math.hypot(_SIGMA * root_h, found.spreads[ahead])
                claim = [as_now, sigma * (1 + ahead / _RUN_SLOTS), _within(charge + self.path[ahead]), sigma]
            else:
                claim = [as_now, _UNKNOWN_SIGMA * root_h, math.nan, _UNKNOWN_SIGMA * root_h]
            share = blend.weights({"as now": claim[1], "habit": claim[3]})["habit"] if found else 0.0
            self.terms.append([share, Z90 * blend.combine(_parts(claim)).sigma])
            row += [*claim, _within(charge + self.usual[ahead]) if self.usual else math.nan]
        if is_scored:
            self.awaiting.keep(slot, row)

    def _score(self, slot: int, charge: float) -> None:
        for at, (ahead, blend) in enumerate(zip(self._scored, self.blends, strict=True)):
            if (row := self.awaiting.find(slot - ahead, 0.0)) is not None:
                *claim, usual = row[5 * at : 5 * at + 5].tolist()
                blend.score(_parts(claim), charge)
                blend.score_part("usual", charge - usual, claim[1])


def _parts(claim: Sequence[float]) -> dict[str, Prediction]:
    as_now, as_now_sigma, habit, sigma = claim
    plain = {"as now": Prediction(as_now, as_now_sigma)}
    return plain | {"habit": Prediction(habit, sigma)} if habit == habit else plain


def _within(charge: float) -> float:
    return 0.0 if charge < 0.0 else 1.0 if charge > 1.0 else charge
