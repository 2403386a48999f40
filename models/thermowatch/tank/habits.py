"""What the tank did from this time of day on earlier days, with most weight on those most like today."""

from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

import numpy as np

from thermowatch.learning.state import Stateful

SLOT_S = 1800.0
_DAY, _DAYS = 48, 28  # in slots; four of each weekday
_SLOTS = _DAY * (_DAYS + 1)
_NEAR = np.array([-1, 0, 1])  # a habit keeps time to about half an hour
# A day counts a quarter as much if it differs by one of these: in charge, or in the charge gained in a slot.
_OTHER_CHARGE, _OTHER_RATE = 0.2, 0.01
_OTHER_WEEKDAY, _OTHER_KIND_OF_DAY, _HALF_LIFE_DAYS = 0.5, 0.35, 14.0
_AS_NOW_WEIGHT = 0.1  # of "it goes on" and of "it stops", which then serve for a day like no other
_MOST_SCALED, _SAME_RATE = 2.0, 1.1


class Outlook(NamedTuple):
    """Changes of the charge by each of the coming slots, as weighted medians."""

    usual: np.ndarray  # of the earlier days alone
    likely: np.ndarray  # with "it goes on" and "it stops" among them
    spread: np.ndarray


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
        starts, weights = self._like_times(slot)
        wanted = starts[:, None] + np.arange(length)
        is_known = (self.slots[wanted % _SLOTS] == wanted) & (wanted <= slot)
        is_known = np.logical_and.accumulate(is_known, axis=1)
        if not (days := is_known[:, 1]).any():
            return None
        charges, rates = self.charges[wanted[days] % _SLOTS], self.rates[starts[days] % _SLOTS]
        unlike = ((charges[:, 0] - charge) / _OTHER_CHARGE) ** 2 + ((rates - rate) / _OTHER_RATE) ** 2
        weights = (weights[days] / (1 + unlike) ** 2)[:, None] * is_known[days]
        changes = _scaled(np.diff(charges, axis=1, prepend=charges[:, :1]), rates, rate).cumsum(axis=1)
        usual = _medians(changes, weights)
        changes = np.vstack([changes, rate * np.arange(length), np.zeros(length)])
        weights = np.vstack([weights, np.full((2, length), _AS_NOW_WEIGHT)])
        likely = _medians(changes, weights)
        misses = np.clip(charge + changes, 0, 1) - np.clip(charge + likely, 0, 1)
        return Outlook(usual, likely, np.sqrt((weights * misses**2).sum(axis=0) / weights.sum(axis=0)))

    def _like_times(self, slot: int) -> tuple[np.ndarray, np.ndarray]:
        """The same time by the local clock on each earlier day, and how like today the calendar makes it."""
        now = datetime.fromtimestamp(slot * SLOT_S, self._zone)
        starts, weights = [], []
        for days in range(1, _DAYS + 1):
            then = now - timedelta(days=days)
            is_same_kind = (then.weekday() < 5) == (now.weekday() < 5)
            likeness = 1.0 if days % 7 == 0 else _OTHER_WEEKDAY if is_same_kind else _OTHER_KIND_OF_DAY
            starts.append(round(then.timestamp() / SLOT_S))
            weights.append(likeness * 0.5 ** (days / _HALF_LIFE_DAYS))
        return np.add.outer(starts, _NEAR).ravel(), np.outer(weights, np.where(_NEAR, 0.5, 1.0)).ravel()


def _medians(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order, columns = values.argsort(axis=0, kind="stable"), np.arange(values.shape[1])
    under = weights[order, columns].cumsum(axis=0)
    return np.asarray(values[order[(under < under[-1] / 2).sum(axis=0), columns], columns])


def _scaled(steps: np.ndarray, rates: np.ndarray, rate: float) -> np.ndarray:
    """A day that was discharging too is scaled to today's demand, until that discharge ends."""
    is_alike = (rates < 0) & (rate < 0)
    factors = np.clip(np.divide(rate, rates, where=is_alike, out=np.ones(len(rates))), 1 / _MOST_SCALED, _MOST_SCALED)
    factors /= np.clip(factors, 1 / _SAME_RATE, _SAME_RATE)  # one reading of the rate says no more than that
    is_running = np.logical_and.accumulate(steps * rate >= 0, axis=1)
    return np.where(is_running, steps * factors[:, None], steps)
