"""What the tank did from this time of day on earlier days, with most weight on those most like today."""

import math
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from thermowatch.learning.state import Stateful
from thermowatch.physics.compiled import kernel

SLOT_S = 1800.0
_DAY, _DAYS = 48, 28  # in slots; four of each weekday
_SLOTS = _DAY * (_DAYS + 1)
_NEAR = np.arange(-2, 3)  # a habit keeps time to about an hour
# A day counts a quarter as much if it differs by one of these: in charge, or in the charge gained in a slot.
_OTHER_CHARGE, _OTHER_RATE = 0.2, 0.01
_OTHER_WEEKDAY, _OTHER_KIND_OF_DAY, _HALF_LIFE_DAYS = 0.5, 0.35, 14.0
_AS_NOW, _AS_NOW_WEIGHT = 2, 0.15  # "it stops" and "it goes on" count as days, and serve for a day like no other
_MOST_SCALED, _SAME_RATE = 2.0, 1.1
_MIDDLE = (1 / 3, 2 / 3)  # of the weight. A median of a few days would jump from one to another


class Outlook(NamedTuple):
    """Each has an entry for every coming slot, which is 0 unless that slot was wanted."""

    likely: list[float]  # the change of the charge
    spreads: list[float]  # the RMS by which the days lie off the likely charge
    usual: list[float]  # the change by the earlier days alone, if it is asked for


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

    def outlook(self, slot: int, charge: float, rate: float, wanted: np.ndarray, *, with_usual: bool) -> Outlook | None:
        """For the slots that lie so many ahead, in rising order. None with no earlier day."""
        now = datetime.fromtimestamp(slot * SLOT_S, self._zone)
        backs, likeness = _like_times(self._zone, now.date(), now.utcoffset())
        ring, length = (self.slots, self.charges, self.rates), wanted.item(-1) + 1
        changes, weights, has_days = _earlier_days(*ring, backs, likeness, slot, charge, rate, length)
        # Even with no days, so that `warm_up` compiles it.
        likely, spreads, usual = _sum_up(changes, weights, wanted, charge, with_usual).tolist()
        return Outlook(likely, spreads, usual if with_usual else []) if has_days else None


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


@kernel
def _earlier_days(
    slots: np.ndarray,
    charges: np.ndarray,
    rates: np.ndarray,
    backs: np.ndarray,
    likeness: np.ndarray,
    slot: int,
    charge: float,
    rate: float,
    length: int,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The change of the charge and its weight, by coming slot and by day, and whether there is any earlier day.

    "It stops" and "it goes on" come first.
    """
    has_days = False
    changes, weights = np.zeros((length, _AS_NOW + len(backs))), np.zeros((length, _AS_NOW + len(backs)))
    for ahead in range(length):
        changes[ahead, 1], weights[ahead, 0], weights[ahead, 1] = rate * ahead, _AS_NOW_WEIGHT, _AS_NOW_WEIGHT
    for day in range(len(backs)):
        start = slot - backs[day]
        at, after = start % _SLOTS, (start + 1) % _SLOTS
        if slots[at] != start or slots[after] != start + 1:
            continue
        unlike = ((charges[at] - charge) / _OTHER_CHARGE) ** 2 + ((rates[at] - rate) / _OTHER_RATE) ** 2
        weight, change, has_days = likeness[day] / (1 + unlike) ** 2, 0.0, True
        factor = _demand_factor(rate, rates[at], charges[after] - charges[at])
        for ahead in range(min(length, backs[day] + 1)):
            if slots[at] != start + ahead:
                break
            changes[ahead, _AS_NOW + day], weights[ahead, _AS_NOW + day] = change, weight
            after = at + 1 if at + 1 < _SLOTS else 0
            step, at = charges[after] - charges[at], after
            factor = factor if step <= 0 else 1.0
            change += factor * step
    return changes, weights, has_days


@kernel
def _demand_factor(rate: float, rate_then: float, step_then: float) -> float:
    """A day that was discharging too is scaled to today's demand, until that discharge ends."""
    if rate >= 0:
        return 1.0
    # The probes understate a flow as it starts, so a day counts as milder only if its next half hour was so too.
    demand = min(rate_then if rate_then < 0 else rate, max(step_then, rate))
    factor = min(max(rate / demand, 1 / _MOST_SCALED), _MOST_SCALED)
    return factor / min(max(factor, 1 / _SAME_RATE), _SAME_RATE)  # one reading of the rate says no more than that


@kernel
def _sum_up(
    changes: np.ndarray, weights: np.ndarray, wanted: np.ndarray, charge: float, with_usual: bool
) -> np.ndarray:
    """The rows of an `Outlook`."""
    rows, order = np.zeros((3, len(changes))), np.arange(changes.shape[1])
    for ahead in wanted:
        values, shares = changes[ahead], weights[ahead]
        for end in range(1, len(order)):  # an insertion sort, since the order hardly changes from slot to slot
            day, at = order[end], end
            while at and values[order[at - 1]] > values[day]:
                order[at], at = order[at - 1], at - 1
            order[at] = day
        rows[0, ahead] = _middle(values, shares, order, 0)
        if with_usual:
            rows[2, ahead] = _middle(values, shares, order, _AS_NOW)
        likely, squares, total = min(max(charge + rows[0, ahead], 0.0), 1.0), 0.0, 0.0
        for day in range(len(values)):
            squares += shares[day] * (min(max(charge + values[day], 0.0), 1.0) - likely) ** 2
            total += shares[day]
        rows[1, ahead] = math.sqrt(squares / total)
    return rows


@kernel
def _middle(values: np.ndarray, weights: np.ndarray, order: np.ndarray, first: int) -> float:
    """The mean of the values, from the `first` on, that make up the middle of their weight; 0 if they have none."""
    total = 1e-12
    for day in range(first, len(weights)):
        total += weights[day]
    low, high, under, mean = _MIDDLE[0] * total, _MIDDLE[1] * total, 0.0, 0.0
    for day in order:
        if day >= first:
            mean += max(min(under + weights[day], high) - max(under, low), 0.0) * values[day]
            under += weights[day]
            if under >= high:
                break
    return mean / (high - low)
