"""A slow rise, such as fouling, and the time until it reaches a limit."""

import math

import numpy as np

from thermowatch.learning.state import State, Stateful
from thermowatch.online.prediction import Z90, Ranged

_DAY_S = 86_400.0
_LEAST_DAYS, _MOST_DAYS = 7, 60
_CLEAR_SIGMAS = 4.0  # the slope is looked at every day, so chance gets many tries
_LEAST_SCATTER = 0.002  # of the level
_BEND = 0.07  # of the way still to go: no rise stays straight
_RESTART_FALL = 0.05  # of the level, from one day to the next: it has been cleaned


class Trend(Stateful):
    """A straight line through the means of the last days that had data."""

    saved = ("days", "today")

    def __init__(self) -> None:
        self.days: list[list[float]] = []  # each one's mean time in days, and its mean level
        self.today = [0.0, 0.0, 0.0]  # seconds, and the sums of time and level over them
        self._fit()

    def add(self, time_s: float, level: float, seconds: float) -> None:
        day = time_s / _DAY_S
        if (total_s := self.today[0]) and math.floor(then := self.today[1] / total_s) != math.floor(day):
            mean = self.today[2] / total_s
            was_cleaned = self.days and mean < (1 - _RESTART_FALL) * self.days[-1][1]
            days = [] if was_cleaned else [*self.days[1 - _MOST_DAYS :], [then, mean]]
            self.days, self.today = [each for each in days if each[0] < day], [0.0, 0.0, 0.0]
            self._fit()
        self.today = [total + seconds * new for total, new in zip(self.today, (1.0, day, level), strict=True)]

    def time_to(self, limit: float, time_s: float) -> Ranged | str:
        """In seconds, or why it cannot be told."""
        if len(self.days) < _LEAST_DAYS:
            return f"a trend needs {_LEAST_DAYS} days of running"
        middle_day, level, level_sigma, slope, slope_sigma = self._line
        if slope < _CLEAR_SIGMAS * slope_sigma:
            return "there is no clear trend"
        days = (limit - level) / slope
        sigma = math.hypot(level_sigma, days * slope_sigma, _BEND * max(limit - level, 0.0)) / slope
        # A slower rise costs more time than a quicker one saves.
        early, late = (days + way * Z90 * sigma / (1 - way * Z90 * slope_sigma / slope) for way in (-1, 1))
        left_s, early_s, late_s = (max((middle_day + each) * _DAY_S - time_s, 0.0) for each in (days, early, late))
        return left_s, (early_s, late_s)

    def restore(self, state: State) -> None:
        super().restore(state)
        self._fit()

    def _fit(self) -> None:
        self._line = (0.0, 0.0, 0.0, 0.0, math.inf)
        if (count := len(self.days)) >= _LEAST_DAYS:
            days, levels = np.array(self.days).T
            offsets, level = days - days.mean(), float(levels.mean())
            slope = float(offsets @ levels / (offsets @ offsets))
            misses = levels - level - slope * offsets
            # Days that err alike count as fewer. A short series understates how alike they are, by about 4 / count.
            alike = min(max(misses[1:] @ misses[:-1] / (misses @ misses or 1.0) + 4 / count, 0.0), 0.9)
            scatter = max(math.sqrt(misses @ misses / (count - 4)), _LEAST_SCATTER * abs(level))
            scatter *= math.sqrt((1 + alike) / (1 - alike))
            self._line = (float(days.mean()), level, scatter / math.sqrt(count), slope, scatter / math.hypot(*offsets))
