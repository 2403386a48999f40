"""The power that the probes show. A run lasts while the stored energy moves by more than a standing tank's can."""

from itertools import pairwise
from typing import NamedTuple

from thermowatch.learning.state import Stateful
from thermowatch.online.prediction import Ranged
from thermowatch.tank.storage import Change

_TIME, _STORED, _SURELY_GAINED, _SURELY_SPENT, _LONE = range(5)  # sums; "surely" is net of what standing explains
_ROWS = 24
_PATIENCE = 2.5  # a run has ended when its next clear change is this many times overdue
_BLIND_SPACINGS = 0.6  # a thin front can move about this far with no probe in it
_MOST_JERK = 4.0  # a front of a quarter of the spacing passes a probe at this multiple of its mean power
_MOST_CORRECTED, _AT_AN_END = 2.5, 0.7  # the second is the least say that the tracked front has there
_ALONE = (0.3, 0.7)  # one probe's share of the change, for a front of three spacings and of one
_SMOOTH_SIGHT = 1.5  # with so many probes in the front, the ripple is under 2%
_LEAST_REACH, _RIPPLE_REACH = 0.15, 0.25  # of the power: for the tank's unseen ends, and for a mean that lags


class Motion(NamedTuple):
    """Of the tracked front."""

    power: float  # NaN if there is none
    is_hidden: bool  # no probe lies in it


class Trend(Stateful):
    """Powers are in design capacities a second, positive when charging."""

    saved = ("rows", "way", "mark", "mean", "rate", "jerkiness", "ripple", "reach")

    def __init__(self, least_patience_s: float) -> None:
        self._least_patience_s = least_patience_s
        self.forget()

    def forget(self) -> None:
        self.rows = [[0.0] * 5]  # since the run or the rest began; ever fewer, the older they are
        self.way = 0  # 1 while charging, -1 while discharging
        self.mark = self.rows[0]  # the row of the run's last clear change
        self.mean = self.rate = self.ripple = 0.0  # the rate is the mean, corrected by the tracked front
        self.jerkiness = 0.0  # 1 if the run shows at one probe at a time, 0 if at several
        self.reach = [0.0, 0.0]  # how far the true rate may be under and over, both in the run's direction

    def power(self, loss: float) -> Ranged | None:
        """None until two changes have been seen."""
        if not self.way:
            return (0.0, (-self.reach[0], self.reach[1])) if self.reach[1] else None
        power = max(self.rate + self.way * loss, self.rate / 2)
        low, high = sorted((self.way * max(power - self.reach[0], 0.0), self.way * (power + self.reach[1])))
        return self.way * power, (low, high)

    def add(self, change: Change, front: Motion, least_loss: float, most_loss: float) -> None:
        """The losses bound what the walls may take."""
        seconds, gained, carried = change.seconds, change.gained, front.power
        time_s, stored, up, down, lone = self.rows[-1]
        up += gained + least_loss * seconds - change.creep
        down -= gained + most_loss * seconds + change.creep
        self.rows.append([time_s + seconds, stored + gained, up, down, lone + change.lone])
        if self.way:
            self._go_on(change, self.way * carried, is_hidden=front.is_hidden)
        if not self.way:
            self._look_for_a_run(change, max(most_loss, -least_loss))
        if self.way:  # the front's shape tells its speed between the jerks, but is slow to show a start or a stop
            by_front = min(max(self.way * carried, self.mean / _MOST_CORRECTED), self.mean * _MOST_CORRECTED)
            self.rate = self.mean + (self.jerkiness * (by_front - self.mean) if carried == carried else 0.0)
        if len(rows := self.rows) > _ROWS:
            now_s = rows[-1][_TIME]
            costs = [(b[_TIME] - a[_TIME]) / (now_s - a[_TIME]) for a, b in zip(rows, rows[2:], strict=False)]
            del rows[1 + costs.index(min(costs))]

    def _look_for_a_run(self, change: Change, most_loss: float) -> None:
        now = self.rows[-1]
        gained, spent = now[_SURELY_GAINED] - change.clear, now[_SURELY_SPENT] - change.clear
        for at in reversed(range(len(self.rows) - 1)):
            then = self.rows[at]
            if then[_SURELY_GAINED] < gained or then[_SURELY_SPENT] < spent:
                self.way, self.ripple = 1 if then[_SURELY_GAINED] < gained else -1, 0.0
                self.rows, self.mark = self.rows[at:], then
                self._measure(change)
                return
        if self.reach[1] or len(self.rows) > 2:
            hidden = change.clear + _BLIND_SPACINGS * change.ripple * max(1 - change.sight, 0.0)
            self.reach = [hidden / (now[_TIME] - self.rows[0][_TIME]) + most_loss + change.creep / change.seconds] * 2

    def _go_on(self, change: Change, carried: float, *, is_hidden: bool) -> None:
        now, mark = self.rows[-1], self.mark
        onward, back = (_SURELY_GAINED, _SURELY_SPENT)[:: self.way]
        if now[onward] - mark[onward] > change.clear:
            self._measure(change)
            if carried < self.mean / 2 and abs(now[_STORED] - self.rows[0][_STORED]) > self.ripple:
                self.jerkiness = 0.0  # a spacing's worth has come, and the front has not brought it: a coil has
            return
        since = [row for row in self.rows if row[_TIME] >= mark[_TIME]]
        if now[back] - min(row[back] for row in since) > change.clear:
            self.way, self.rows = 0, since
        elif (waited_s := now[_TIME] - mark[_TIME]) > self._least_patience_s:
            due, blind = _PATIENCE * change.clear, _BLIND_SPACINGS * self.ripple
            # A thin front may be moving between two probes, unless it has left them or is seen to have stopped.
            if change.step > self.ripple and not carried < self.mean / _MOST_JERK:
                due = max(
                    due,
                    blind if carried > self.mean / 2 and is_hidden else min(due / _least_seen(change), blind),
                )
            if waited_s * (min(self.mean, self.rate) if carried > self.mean / 2 else self.mean) > due:
                self.way, self.rows = 0, self.rows[-2:]

    def _measure(self, change: Change) -> None:
        """The mean over one spacing, which has no ripple, as far as the latest change allows it."""
        now, clear = self.rows[-1], change.clear
        self.ripple = max(self.ripple, change.ripple)
        moved, seconds = abs(now[_STORED] - self.mark[_STORED]), now[_TIME] - self.mark[_TIME]
        thinness = min(max((_SMOOTH_SIGHT - change.sight) / (_SMOOTH_SIGHT - 1), 0.0), 1.0)
        wanted = max(thinness * self.ripple, 4 * clear)
        spanned, span_s = self._span(wanted)
        least = (moved - clear / 2) / seconds / (1 + (_MOST_JERK - 1) * thinness)
        most = (moved + clear / 2) / seconds / _least_seen(change)
        first, young = self.rows[0], thinness * max(1 - spanned / wanted, 0.0)
        alone = (now[_LONE] - first[_LONE]) / (now[_STORED] - first[_STORED])
        alone -= (1 - thinness) * _ALONE[0] / 2  # in a thick front, noise picks the probe that moved most
        lone_share = min((alone - _ALONE[0]) / (_ALONE[1] - _ALONE[0]), 1.0)
        self.jerkiness = max(lone_share, change.is_at_an_end * _AT_AN_END) if lone_share > 0 else 0.0
        self.mark, self.mean = now, min(max(spanned / span_s, least), most)
        reach = self.mean * (_LEAST_REACH + _RIPPLE_REACH * thinness) + clear / 2 / span_s
        self.reach = [reach + self.mean * young / 2, reach + min(most - self.mean, young * wanted / span_s)]

    def _span(self, wanted: float) -> tuple[float, float]:
        """So much of the run's latest change, or all that there is, and the seconds that it took."""
        now_s, stored = self.rows[-1][:2]
        for later, earlier in pairwise(reversed(self.rows)):
            near, far = (self.way * (stored - row[_STORED]) for row in (later, earlier))
            if far >= wanted:
                back_s = (later[_TIME] - earlier[_TIME]) * (wanted - near) / (far - near)
                return wanted, now_s - later[_TIME] + back_s
        return abs(stored - self.rows[0][_STORED]), now_s - self.rows[0][_TIME]


def _least_seen(change: Change) -> float:
    """The least share of a moving front's power that shows at the probes just now."""
    return min(max(change.sight, 0.01), 1.0) ** 2
