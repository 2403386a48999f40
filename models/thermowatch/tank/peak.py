"""The hours of the day that the tank has to last."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

_DEFAULT_HOURS = 12


class Peak:
    def __init__(self, starts: str | None, ends: str, timezone: str) -> None:
        self._zone, self._ends = ZoneInfo(timezone), time.fromisoformat(ends)
        earlier = self._ends.replace(hour=(self._ends.hour - _DEFAULT_HOURS) % 24)
        self._starts = time.fromisoformat(starts) if starts else earlier
        self._found_at_s = self._starts_s = self._ends_s = 0.0  # the peak that was on, or next, when last asked

    def remaining_s(self, time_s: float, lead_s: float = 0.0) -> float | None:
        """Until the peak ends. None unless it is on, or starts within `lead_s`."""
        if not self._found_at_s <= time_s < self._ends_s:
            self._find(time_s)
        return self._ends_s - time_s if time_s >= self._starts_s - lead_s else None

    def _find(self, time_s: float) -> None:
        today = datetime.fromtimestamp(time_s, self._zone).date()
        last_day = today + timedelta(days=time_s >= self._at_s(today, self._ends))
        first_day = last_day - timedelta(days=self._starts > self._ends)
        self._found_at_s = time_s
        self._starts_s, self._ends_s = self._at_s(first_day, self._starts), self._at_s(last_day, self._ends)

    def _at_s(self, day: date, clock: time) -> float:
        return datetime.combine(day, clock, self._zone).timestamp()
