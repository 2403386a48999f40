"""What the tank did from this time of day on earlier days, with most weight on those most like today."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from thermowatch.learning.state import Stateful

SLOT_S = 1800.0
_DAY, _DAYS = 48, 28  # in slots; four of each weekday
_SLOTS = _DAY * (_DAYS + 1)
_NEAR = np.arange(-2, 3)  # a habit keeps time to about an hour
# A day counts a quarter as much if it differs by one of these: in charge, or in the charge gained in a slot.
_OTHER_CHARGE, _OTHER_RATE = 0.2, 0.01
_OTHER_WEEKDAY, _OTHER_KIND_OF_DAY, _HALF_LIFE_DAYS = 0.5, 0.35, 14.0
_AS_NOW_WEIGHT = 0.15  # of "it goes on" and of "it stops", which then serve for a day like no other
_MOST_SCALED, _SAME_RATE = 2.0, 1.1
_MIDDLE = (1 / 3, 2 / 3)  # of the weight. A median of a few days would jump from one to another


class Outlook(NamedTuple):
    """Changes of the charge by each of the coming slots, on the earlier days and, in the last two rows, as now."""

    changes: np.ndarray
    weights: np.ndarray

    def likely(self) -> np.ndarray:
        return _middle(self.changes, self.weights)

    def usual(self) -> np.ndarray:
        """By the earlier days alone."""
        return _middle(self.changes[:-2], self.weights[:-2])

    def spread(self, charge: float, columns: list[int], about: list[float]) -> list[float]:
        """The RMS by which the charge at these slots lies off these values."""
        weights, misses = self.weights[:, columns], (charge + self.changes[:, columns]).clip(0, 1) - about
        return list(np.sqrt((weights * misses**2).sum(axis=0) / weights.sum(axis=0)).tolist())


class Habits(Stateful):
    """A ring of half hours, with the state of charge at the start of each and the rate at which it was changing."""

    saved = ("slots", "charges", "rates")

    def __init__(self, zone: tzinfo | None) -> None:
        self._zone = zone or UTC
        self.slots = np.full(_SLOTS, -1, np.int32)
        self.charges, self.rates = np.zeros(_SLOTS, np.float32), np.zeros(_SLOTS, np.float32)

    def note(self, slot: int, charge: float, rate: float) -> None:
        at = slot % _SLOTS
        self.slots[at], self.charges[at], self.rates[at] = slot, charge, rate

    def outlook(self, slot: int, charge: float, rate: float, length: int) -> Outlook | None:
        """None with no earlier day."""
        now = datetime.fromtimestamp(slot * SLOT_S, self._zone)
        backs, weights = _like_times(self._zone, now.date(), now.utcoffset())
        is_there = self.slots[(slot - backs + 1) % _SLOTS] == slot - backs + 1
        starts = slot - backs[is_there]
        wanted = starts[:, None] + np.arange(length)
        at = wanted % _SLOTS
        is_known = np.logical_and.accumulate((self.slots[at] == wanted) & (wanted <= slot), axis=1)
        if not is_known[:, 1].any():
            return None
        charges, rates = self.charges[at], self.rates[at[:, 0]]
        unlike = ((charges[:, 0] - charge) / _OTHER_CHARGE) ** 2 + ((rates - rate) / _OTHER_RATE) ** 2
        found = Outlook(np.zeros((len(starts) + 2, length)), np.full((len(starts) + 2, length), _AS_NOW_WEIGHT))
        found.weights[:-2] = (weights[is_there] / (1 + unlike) ** 2)[:, None] * is_known
        found.changes[:-2, 1:] = _scaled(charges[:, 1:] - charges[:, :-1], rates, rate).cumsum(axis=1)
        found.changes[-1] = rate * np.arange(length)
        return found


@lru_cache(8)
def _like_times(zone: tzinfo, today: date, offset: timedelta) -> tuple[np.ndarray, np.ndarray]:
    """How many slots ago the local clock read about the same, and how like today the calendar makes that day."""
    backs, weights = [], []
    for days in range(1, _DAYS + 1):
        then = datetime.combine(today - timedelta(days=days), time(12), zone)
        is_same_kind = (then.weekday() < 5) == (today.weekday() < 5)
        likeness = 1.0 if days % 7 == 0 else _OTHER_WEEKDAY if is_same_kind else _OTHER_KIND_OF_DAY
        backs.append(days * _DAY + round(((then.utcoffset() or timedelta()) - offset).total_seconds() / SLOT_S))
        weights.append(likeness * 0.5 ** (days / _HALF_LIFE_DAYS))
    return np.add.outer(backs, _NEAR).ravel(), np.outer(weights, 1 - np.abs(_NEAR) / (_NEAR[-1] + 1)).ravel()


def _middle(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each column, the mean of the values that make up the middle of its weight; 0 if it has none."""
    at = values.argsort(axis=0) * values.shape[1] + np.arange(values.shape[1])
    under = weights.take(at).cumsum(axis=0)
    shares = (under / (under[-1] + 1e-12)).clip(*_MIDDLE) - _MIDDLE[0]
    shares[1:] -= shares[:-1]
    return np.asarray((shares * values.take(at)).sum(axis=0) / (_MIDDLE[1] - _MIDDLE[0]))


def _scaled(steps: np.ndarray, rates: np.ndarray, rate: float) -> np.ndarray:
    """A day that was discharging too is scaled to today's demand, until that discharge ends."""
    if rate >= 0:
        return steps
    # The probes understate a flow as it starts, so a day counts as milder only if its next half hour was so too.
    demands = np.minimum(np.where(rates < 0, rates, rate), np.maximum(steps[:, 0], rate))
    factors = (rate / demands).clip(1 / _MOST_SCALED, _MOST_SCALED)
    factors /= factors.clip(1 / _SAME_RATE, _SAME_RATE)  # one reading of the rate says no more than that
    return np.where(np.logical_and.accumulate(steps <= 0, axis=1), steps * factors[:, None], steps)
