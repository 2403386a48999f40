"""The state of charge some hours ahead: the tank's habits, blended with "it goes on as now" by their scored errors."""

import math
from collections.abc import Sequence
from zoneinfo import ZoneInfo

import numpy as np

from thermowatch.learning.state import Stateful
from thermowatch.online.blend import Blend
from thermowatch.online.labels import AwaitingLabels
from thermowatch.online.prediction import Prediction
from thermowatch.tank.habits import SLOT_S, Habits
from thermowatch.tank.settings import TankSettings

_PEAK_SLOTS = 37  # `running_out` looks 18 hours ahead at most
_LONGEST_GAP_S = 3 * 3600.0  # across which the charge is taken to have changed evenly
_SIGMA, _UNKNOWN_SIGMA = 0.015, 0.1  # after an hour, beside the days' own spread and with no days; it grows as √time
_AS_NOW_CLAIM = 1.3  # the habits fall back on "as now" themselves, so they start ahead
_LABEL_WEIGHT, _PROVEN_LABELS = 0.5, 24.0  # a label is an hour's worth, and proof takes a day of them
_NEARLY_GONE = 0.05  # a day on which the tank ran out shows no demand past that, so the last of it is extrapolated


class Forecast(Stateful):
    """The habits' path is found at each half hour and each change of direction, and read off in between."""

    saved = ("habits", "blends", "awaiting", "last", "slot", "path", "usual", "terms")

    def __init__(self, settings: TankSettings, *, learns: bool) -> None:
        self._ahead, self._learns = [hours * 3600 / SLOT_S for hours in settings.forecast_hours], learns
        self._scored = [max(round(slots), 1) for slots in self._ahead]
        self._length = max(_PEAK_SLOTS, *self._scored, 0) + 3
        self.habits = Habits(ZoneInfo(settings.timezone) if settings.timezone else None)
        self.blends, self.awaiting = tuple(Blend() for _ in self._ahead), AwaitingLabels(self._length, dtype="<f4")
        self.last = [-math.inf, 0.0, 0.0]  # the time in slots, the charge, and its rate for each slot
        self.slot = 0  # at whose start the path begins
        self.path: list[float] = []  # the change by habit; empty until there is a day to go by
        self.usual: list[float] = []  # the same, if today is taken to be like the earlier days whatever its state
        self.terms: list[list[float]] = []  # for each horizon: the habits' share, and the sigma

    def step(self, time_s: float, charge: float, rate_per_s: float) -> list[Prediction]:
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
        forecasts = []
        for ahead, (share, sigma) in zip(self._ahead, self.terms, strict=True):
            as_now = _within(charge + rate * ahead)
            by_habit = (
                _within(charge + self._along(self.path, now + ahead) - self._along(self.path, now)) if share else as_now
            )
            forecasts.append(Prediction(as_now + share * (by_habit - as_now), sigma))
        return forecasts

    @property
    def is_proven(self) -> bool:
        """Whether the earlier days alone have done better than "it goes on as now", over all the horizons."""
        scores = [(b.squares["usual"], b.squares["as now"]) for b in self.blends if "usual" in b.squares]
        is_tried = bool(scores) and min(habit[1] for habit, _ in scores) > _PROVEN_LABELS
        return (
            is_tried
            and bool(self.path)
            and math.prod(habit[0] / (as_now[0] * _AS_NOW_CLAIM**2) for habit, as_now in scores) < 1
        )

    def time_left_s(self, usable: float) -> float:
        """Until so much of the charge is gone, by habit; inf if it lasts as far as the path goes."""
        now, path = self.last[0], self.usual
        floor = self._along(path, now) - usable
        for at in range(1, len(path)):
            if path[at] < floor + _NEARLY_GONE and (fall := path[at - 1] - path[at]) > _NEARLY_GONE / 10:
                return max(self.slot + at + (path[at] - floor) / fall - now, 0.0) * SLOT_S
        return math.inf

    def _along(self, path: list[float], slots: float) -> float:
        at, part = divmod(slots - self.slot, 1.0)
        return path[int(at)] + part * (path[int(at) + 1] - path[int(at)])

    def _look_ahead(self, slot: int, charge: float, rate: float, *, is_scored: bool) -> None:
        found = self.habits.outlook(slot, charge, rate, self._length) if self._learns else None
        self.path, self.usual = (found.likely.tolist(), found.usual.tolist()) if found else ([], [])
        self.slot, self.terms, row = slot, [], []
        for ahead, blend in zip(self._scored, self.blends, strict=True):
            root_h = math.sqrt(ahead * SLOT_S / 3600)
            sigma = math.hypot(_SIGMA * root_h, found.spread[ahead]) if found else _UNKNOWN_SIGMA * root_h
            claim = [_within(charge + rate * ahead), _within(charge + self.path[ahead]) if found else math.nan, sigma]
            parts = _parts(claim)
            share = blend.weights({name: part.sigma for name, part in parts.items()}).get("habit", 0.0)
            self.terms.append([share, blend.combine(parts).sigma])
            row += [*claim, _within(charge + self.usual[ahead]) if found else math.nan]
        if is_scored:
            self.awaiting.keep(slot, row)

    def _score(self, slot: int, charge: float) -> None:
        for at, (ahead, blend) in enumerate(zip(self._scored, self.blends, strict=True)):
            row: np.ndarray | None = self.awaiting.find(slot - ahead, 0.0)
            if row is not None:
                *claim, usual = row[4 * at : 4 * at + 4].tolist()
                blend.score(_parts(claim), charge, weight=_LABEL_WEIGHT)
                blend.score_part("usual", charge - usual, claim[-1], _LABEL_WEIGHT)


def _parts(claim: Sequence[float]) -> dict[str, Prediction]:
    as_now, habit, sigma = claim
    plain = {"as now": Prediction(as_now, _AS_NOW_CLAIM * sigma)}
    return plain | {"habit": Prediction(habit, sigma)} if habit == habit else plain


def _within(charge: float) -> float:
    return min(max(charge, 0.0), 1.0)
