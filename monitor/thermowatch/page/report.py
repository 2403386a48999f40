"""`replay --report`: the page's views of a whole run, as one file that needs nothing else."""

import math
import re
from pathlib import Path
from typing import Any

from thermowatch.engine.plant import Plant
from thermowatch.engine.result import CONDITIONS, Result, condition
from thermowatch.formats.times import iso_time
from thermowatch.page.document import document
from thermowatch.page.history import histories
from thermowatch.page.outline import outline

MAX_ROWS = 6000
MAX_NUMBERS = 1_500_000  # of about six characters each, for the whole plant
MAX_FIRINGS = 200  # of one alarm of one asset, so that a restless alarm crowds out no other
_FIRINGS_IN_ALL = 2000  # shared between the assets, but each alarm's first is always listed
_OUR_START = re.compile(rb"<!doctype html>\n(<[^<>]*>\n)*<title>thermowatch</title>\n")
_START_BYTES = 4096


def holds_report(path: Path) -> bool:
    with path.open("rb") as stream:
        return bool(_OUR_START.match(stream.read(_START_BYTES)))


class Report:
    def __init__(self, plant: Plant) -> None:
        assets = plant.assets
        heights_m = {name: asset.kind.model(asset.settings, asset.wiring).heights_m for name, asset in assets.items()}
        self._outline = outline(plant, heights_m)
        self._histories = histories(plant, heights_m, numbers=MAX_NUMBERS, max_rows=MAX_ROWS, span_s=math.inf)
        max_firings = max(min(_FIRINGS_IN_ALL // len(assets), MAX_FIRINGS), 1)
        self._troubles = {name: _Troubles(max_firings) for name in assets}
        self._first_s, self._last_s = math.inf, -math.inf

    def add(self, result: Result) -> None:
        self._histories[result.asset].add(result)
        self._troubles[result.asset].add(result)
        self._first_s, self._last_s = min(self._first_s, result.time_s), max(self._last_s, result.time_s)

    def html(self) -> bytes:
        troubles = list(self._troubles.values())
        firings = [{"asset": at, **firing} for at, each in enumerate(troubles) for firing in each.firings()]
        run = {
            "span": [self._first_s, self._last_s],
            "conditions": [CONDITIONS.index("blind") if each.worst is None else each.worst for each in troubles],
            "alarms": sorted(firings, key=lambda firing: firing["since"]),
            "alarmCount": sum(each.firing_count for each in troubles),
            "results": [history.latest and history.latest.as_dict() for history in self._histories.values()],
            "badSignals": [each.bad_signals() for each in troubles],
            "histories": [history.as_dict() for history in self._histories.values()],
        }
        return document("report", self._outline | {"run": run}).html


class _Troubles:
    """All that went wrong with one asset."""

    def __init__(self, max_firings: int) -> None:
        self.worst: int | None = None
        self.firing_count = 0
        self._max_firings = max_firings
        self._firings: dict[str, list[dict[str, Any]]] = {}
        self._raised: dict[str, dict[str, Any]] = {}
        self._bad: dict[str, list[Any]] = {}  # by field: the first reason, the first and last time, and a count

    def add(self, result: Result) -> None:
        self.worst = max(self.worst or 0, condition(result))
        if result.alarms or self._raised:
            self._follow_alarms(result)
        for field, why in result.bad_signals.items():
            seen = self._bad.setdefault(field, [why, result.time_s, 0.0, 0])
            seen[2:] = result.time_s, seen[3] + 1

    def _follow_alarms(self, result: Result) -> None:
        now = {alarm["name"]: alarm for alarm in result.alarms}
        for name in self._raised.keys() - now.keys():
            self._raised.pop(name)["until"] = iso_time(result.time_s)
        for name in sorted(now.keys() - self._raised.keys()):
            self._raised[name] = firing = {**now[name], "until": None}
            self.firing_count += 1
            if len(listed := self._firings.setdefault(name, [])) < self._max_firings:
                listed.append(firing)

    def firings(self) -> list[dict[str, Any]]:
        return [firing for listed in self._firings.values() for firing in listed]

    def bad_signals(self) -> list[dict[str, Any]]:
        keys = ("field", "why", "first", "last", "count")
        return [dict(zip(keys, (field, *seen), strict=True)) for field, seen in self._bad.items()]
