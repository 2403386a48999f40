"""The hours of the day that the tank has to last."""

from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

_DEFAULT_HOURS = 12


class Peak:
    def __init__(self, starts: str | None, ends: str, timezone: str) -> None:
        self._zone, self._ends = ZoneInfo(timezone), time.fromisoformat(ends)
        earlier = self._ends.replace(hour=(self._ends.hour - _DEFAULT_HOURS) % 24)
        self._starts = time.fromisoformat(starts) if starts else earlier

    def remaining_s(self, time_s: float) -> float | None:
        """None outside the peak."""
        now = datetime.fromtimestamp(time_s, self._zone)
        clock, starts, ends = now.time(), self._starts, self._ends
        if not (starts <= clock < ends if starts < ends else not ends <= clock < starts):
            return None
        day = now.date() + timedelta(days=clock >= ends)
        return datetime.combine(day, ends, self._zone).timestamp() - time_s
