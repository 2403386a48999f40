"""The power that the probes show. A run lasts while the stored energy moves by more than a standing tank's can.

The probes' plain sum finds a run and bounds its power. Within those bounds the power is the smoothed change of the
whole profile, which follows a start, a stop or a change of load sooner than a mean over the probes' ripple can.
"""

import math
from itertools import pairwise

from thermowatch.learning.state import Stateful
from thermowatch.online.prediction import Ranged
from thermowatch.tank.front import Tracker
from thermowatch.tank.storage import Change
from thermowatch.tank.vessel import Vessel

_TIME, _STORED, _SURELY_GAINED, _SURELY_SPENT = range(4)  # sums; "surely" is net of what standing explains
_ROWS, _DROPPED = 28, 5
_LEAST_PATIENCE, _SMOOTHING = 0.01, 0.02  # in turnovers
_PATIENCE = 2.5  # a run has ended when its next clear change is this many times overdue
_BLIND_SPACINGS = 0.6  # a thin front can move about this far with no probe in it
_MOST_JERK = 4.0  # a front of a quarter of the spacing passes a probe at this multiple of its mean power
_MOST_OVER = 1.5  # of the probes' mean: more is a refit of the profile
_THIN, _THICK, _LEAST_SAY = 0.45, 0.75, 1 / 3  # in spacings: where the front's speed has all the say, and its least
_SMOOTH_SIGHT = 1.5  # with so many probes in the front, the ripple is under 2%
_LEAST_REACH, _RIPPLE_REACH = 0.15, 0.25  # of the power: for the tank's unseen ends, and for a mean that lags


class Trend(Stateful):
    """Powers are in design capacities a second, positive when charging."""

    saved = ("rows", "way", "mark", "mean", "smoothed", "ripple", "reach")

    def __init__(self, vessel: Vessel) -> None:
        self._turnover_s, self._charging_rise = vessel.turnover_s, vessel.charging_rise
        self.forget()

    def forget(self) -> None:
        self.rows = [[0.0] * 4]  # since the run or the rest began; ever fewer, the older they are
        self.way = 0  # 1 while charging, -1 while discharging
        self.mark = self.rows[0]  # the row of the run's last clear change
        self.mean = self.ripple = 0.0  # of the probes' sum, in the run's direction
        self.smoothed = 0.0  # the power that the profile and the front show
        self.reach = [0.0, 0.0]  # how far the true rate may be under and over the mean

    @property
    def _rate(self) -> float:
        return min(max(self.way * self.smoothed, self.mean / _MOST_JERK), self.mean * _MOST_OVER)

    def power(self, loss: float) -> Ranged | None:
        """None until two changes have been seen."""
        if not self.way:
            return (0.0, (-self.reach[0], self.reach[1])) if self.reach[1] else None
        way, rate = self.way, self._rate
        power = max(rate + way * loss, rate / 2)
        least, most = max(power - self.reach[0], 0.0), power + self.reach[1] + max(self.mean - rate, 0.0)
        return (power, (least, most)) if way > 0 else (-power, (-most, -least))

    def add(self, change: Change, tracker: Tracker, least_loss: float, most_loss: float) -> None:
        """The losses bound what the walls may take."""
        seconds, gained = change.seconds, change.gained
        time_s, stored, up, down = self.rows[-1]
        up += gained + least_loss * seconds - change.creep
        down -= gained + most_loss * seconds + change.creep
        self.rows.append([time_s + seconds, stored + gained, up, down])
        self._smooth(change, tracker)
        if self.way:
            self._go_on(change, tracker)
        if not self.way:
            self._look_for_a_run(change, max(most_loss, -least_loss))
        if len(self.rows) > _ROWS:
            self._thin_out()

    def _thin_out(self) -> None:
        """Drop the few rows, of every other one, that leave the least gaps for their age."""
        times_s = [row[_TIME] for row in self.rows]
        costs = {at: (times_s[at + 1] - times_s[at - 1]) / (times_s[-1] - times_s[at - 1]) for at in range(1, _ROWS, 2)}
        for at in sorted(sorted(costs, key=costs.__getitem__)[:_DROPPED], reverse=True):
            del self.rows[at]

    def _smooth(self, change: Change, tracker: Tracker) -> None:
        """The front's speed is even between the probes, but slow to show a start or a stop, and blind to a coil."""
        power, memory_s = change.filled / change.seconds, _SMOOTHING * self._turnover_s
        if (front := tracker.front) and tracker.speed:
            step = max(front.over - front.under, change.step)  # lesser steps move with the main one
            carried = self._charging_rise * tracker.speed * step / self._turnover_s
            say = min(max((_THICK - front.width / tracker.spacing) / (_THICK - _THIN), _LEAST_SAY), 1.0)
            has_had_time = abs(self.rows[-1][_STORED] - self.rows[0][_STORED]) > self.ripple
            is_left_behind = self.way and self.way * carried < self.mean / 2
            if not (is_left_behind and (has_had_time or (self.way > 0 and say < 1))):
                power += say * (carried - power)
        if self.way:  # a slow run needs longer to stand out of the noise
            memory_s = max(memory_s, change.clear / self.mean)
        self.smoothed -= math.expm1(-change.seconds / memory_s) * (power - self.smoothed)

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

    def _go_on(self, change: Change, tracker: Tracker) -> None:
        now, mark = self.rows[-1], self.mark
        onward, back = (_SURELY_GAINED, _SURELY_SPENT)[:: self.way]
        if now[onward] - mark[onward] > change.clear:
            self._measure(change)
            return
        since, waited_s = [row for row in self.rows if row[_TIME] >= mark[_TIME]], now[_TIME] - mark[_TIME]
        if now[back] - min([row[back] for row in since]) > change.clear:
            self.way, self.rows = 0, since
        elif waited_s > max(_LEAST_PATIENCE * self._turnover_s, _PATIENCE * change.clear / self.mean):
            # A thin front may be moving between two probes, unless the profile shows that it has stopped.
            spacings = max(change.sight, tracker.front.width / tracker.spacing if tracker.front else 0.0)
            is_thin = spacings < _SMOOTH_SIGHT and change.step > self.ripple
            may_be_moving = is_thin and self.way * self.smoothed > self.mean / _MOST_JERK
            if not may_be_moving or waited_s * min(self.mean, self._rate) > _BLIND_SPACINGS * self.ripple:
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
        most = (moved + clear / 2) / seconds / min(max(change.sight, 0.01), 1.0) ** 2  # the least share that shows
        young = thinness * max(1 - spanned / wanted, 0.0)
        self.mark, self.mean = now, min(max(spanned / span_s, least), most)
        reach = self.mean * (_LEAST_REACH + _RIPPLE_REACH * thinness) + clear / 2 / span_s
        self.reach = [reach + self.mean * young / 2, reach + min(most - self.mean, young * wanted / span_s)]

    def _span(self, wanted: float) -> tuple[float, float]:
        """So much of the run's latest change, or all that there is, and the seconds that it took."""
        now_s, stored = self.rows[-1][:2]
        for later, earlier in pairwise(reversed(self.rows)):
            if (far := self.way * (stored - earlier[_STORED])) >= wanted:
                near = self.way * (stored - later[_STORED])
                back_s = (later[_TIME] - earlier[_TIME]) * (wanted - near) / (far - near)
                return wanted, now_s - later[_TIME] + back_s
        return abs(stored - self.rows[0][_STORED]), now_s - self.rows[0][_TIME]
