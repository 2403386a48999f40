"""The alarm log and the list of cycles. An entry has a key, so that writing it again after a crash changes nothing."""

import sqlite3
from datetime import datetime
from typing import NamedTuple

from thermowatch.engine.cycles import Cycle
from thermowatch.engine.result import Result, rounded

# What is worked out again after a crash may begin later than the alarm's worst moment, whose message is then kept.
_WRITE_ALARM = """
INSERT OR REPLACE INTO alarms VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, coalesce(
    (SELECT worst_message FROM alarms WHERE asset = ?1 AND raised_s = ?2 AND alarm = ?3 AND worst_level IS ?6), ?8
))
"""


class LoggedAlarm(NamedTuple):
    asset: str
    raised_s: float
    alarm: str
    cleared_s: float | None
    severity: str
    worst_level: float | None
    message: str  # its last
    worst_message: str  # the one that it had when it reached its worst level


class LoggedCycle(NamedTuple):
    asset: str
    start_s: float
    end_s: float
    mode: str
    energy_j: float
    merit: float | None
    thickness_m: float | None  # the mean while the water moved
    known_ratio: float


class Events:
    """Follows the results, and holds what has changed until it is written."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._raised: dict[str, dict[tuple[float, str], LoggedAlarm]] = {}  # by asset
        self._alarms: dict[tuple[str, float, str], LoggedAlarm] = {}
        self._cycles: dict[tuple[str, float], Cycle] = {}
        for entry in map(LoggedAlarm._make, database.execute("SELECT * FROM alarms WHERE cleared_s IS NULL")):
            self._raised.setdefault(entry.asset, {})[entry.raised_s, entry.alarm] = entry

    def add(self, result: Result) -> None:
        for cycle in result.cycles:
            self._cycles[result.asset, cycle.start_s] = cycle
        before = self._raised.pop(result.asset, {})
        for alarm in result.alarms:
            key = raised_s, name = datetime.fromisoformat(alarm["since"]).timestamp(), alarm["name"]
            worst = result.worst_levels.get(name)
            worst = worst and rounded(worst)
            last, message = before.pop(key, None), alarm["message"]
            at_worst = last.worst_message if last and last.worst_level == worst else message
            entry = LoggedAlarm(result.asset, raised_s, name, None, alarm["severity"], worst, message, at_worst)
            self._raised.setdefault(result.asset, {})[key] = entry
            if last != entry:
                self._alarms[entry[:3]] = entry
        for entry in before.values():
            self._alarms[entry[:3]] = entry._replace(cleared_s=max(result.time_s, entry.raised_s))

    def write(self, database: sqlite3.Connection) -> None:
        database.executemany(_WRITE_ALARM, self._alarms.values())
        cycles = (_logged(asset, cycle) for (asset, _), cycle in self._cycles.items())
        database.executemany("INSERT OR REPLACE INTO cycles VALUES (?, ?, ?, ?, ?, ?, ?, ?)", cycles)

    def forget_written(self) -> None:
        self._alarms, self._cycles = {}, {}


def _logged(asset: str, cycle: Cycle) -> LoggedCycle:
    thickness_m = rounded(cycle.thickness_sum_m / cycle.thicknesses) if cycle.thicknesses else None
    known_ratio = round(1 - cycle.unknown_s / (cycle.end_s - cycle.start_s), 4)
    energy_j = rounded(cycle.energy_j)
    return LoggedCycle(asset, cycle.start_s, cycle.end_s, cycle.mode, energy_j, cycle.merit, thickness_m, known_ratio)
