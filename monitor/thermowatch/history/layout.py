"""The shape of an asset's results, and how one becomes a row of numbers and a note."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from typing import Any, Literal, NamedTuple

import orjson

from thermowatch.contract import Total, Value
from thermowatch.database import Damaged
from thermowatch.engine.monitor import Monitor
from thermowatch.engine.result import Result, condition

CONDITION = "condition"
_NO_INTERVAL = (math.nan, math.nan)


class Column(NamedTuple):
    value: str
    role: Literal["condition", "class", "number", "low", "high"]
    at: float | None = None  # the height or the hours of a list's entry


@dataclass(frozen=True)
class Layout:
    """It is stored with the results, so that they can be read whatever the plant file or the release later says."""

    kind: str
    period_s: float
    values: tuple[Value, ...]
    totals: tuple[Total, ...]
    heights_m: tuple[float, ...]
    hours_ahead: tuple[float, ...]

    def places(self, value: Value) -> tuple[float, ...]:
        """Of a list's entries."""
        return self.heights_m if value.profile else self.hours_ahead

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        columns = [Column(CONDITION, "condition"), *(Column(name, "class") for name in self._classes)]
        columns += (Column(name, "number") for name in self._numbers)
        columns += (Column(name, end) for name in self._numbers for end in ("low", "high"))
        for value in self._lists:
            roles: Any = ("number", "low", "high") if value.ahead else ("number",)
            columns += (Column(value.name, role, at) for role in roles for at in self.places(value))
        return tuple(columns)

    def row(self, result: Result) -> list[float]:
        values, intervals, nan = result.values, result.intervals, math.nan
        row = [condition(result), *[places.get(values[name], nan) for name, places in self._classes.items()]]
        row += [nan if (number := values[name]) is None else number for name in self._numbers]
        for name in self._numbers:
            row += intervals.get(name, _NO_INTERVAL)
        for value in self._lists:
            size = len(self.places(value))
            for entries in (values[value.name], *intervals.get(value.name, (None, None)) * value.ahead):
                row += entries if entries and len(entries) == size else [nan] * size
        return row

    def note(self, result: Result) -> list[Any]:
        """All of a result that is words."""
        texts = [result.values[name] for name in self._texts]
        return [result.status, result.unknown, result.bad_signals, result.alarms, texts]

    def result(self, asset: str, time_s: float, row: Iterable[float], note: list[Any]) -> Result:
        status, unknown, bad_signals, alarms, texts = note
        cells: Iterator[Any] = (None if cell != cell else cell for cell in islice(row, 1, None))
        values: dict[str, Any] = dict(zip(self._texts, texts, strict=True))
        for name, places in self._classes.items():
            values[name] = None if (place := next(cells)) is None else list(places)[int(place)]
        values |= {name: next(cells) for name in self._numbers}
        intervals: dict[str, Any] = {name: (next(cells), next(cells)) for name in self._numbers}
        for value in self._lists:
            lists = [list(islice(cells, len(self.places(value)))) for _ in range(3 if value.ahead else 1)]
            entries, *ends = (None if value.name in unknown or None in each else each for each in lists)
            values[value.name], intervals[value.name] = entries, (*ends, None, None)[:2]
        names = [value.name for value in self.values]
        intervals = {name: intervals[name] for name in names if intervals.get(name, [None])[0] is not None}
        values = {name: values[name] for name in names}
        return Result(asset, self.kind, time_s, status, values, intervals, unknown, bad_signals, alarms)

    @cached_property
    def as_json(self) -> bytes:
        values = [[v.name, v.classes, v.profile, v.ahead, v.text] for v in self.values]
        totals = [[total.name, total.power, total.sign] for total in self.totals]
        return orjson.dumps([self.kind, self.period_s, values, totals, self.heights_m, self.hours_ahead])

    @cached_property
    def _classes(self) -> dict[str, dict[str, int]]:
        return {v.name: {word: at for at, word in enumerate(v.classes)} for v in self.values if v.classes}

    @cached_property
    def _lists(self) -> list[Value]:
        return [value for value in self.values if value.profile or value.ahead]

    @cached_property
    def _texts(self) -> list[str]:
        return [value.name for value in self.values if value.text]

    @cached_property
    def _numbers(self) -> list[str]:
        return [v.name for v in self.values if not (v.classes or v.profile or v.ahead or v.text)]


@cache
def read_layout(text: bytes) -> Layout:
    try:
        kind, period_s, values, totals, heights_m, hours_ahead = orjson.loads(text)
        return Layout(
            kind,
            period_s,
            tuple(Value(name, "", "", tuple(classes), *shape) for name, classes, *shape in values),
            tuple(Total(name, "", "", power, sign) for name, power, sign in totals),
            tuple(heights_m),
            tuple(hours_ahead),
        )
    except (ValueError, TypeError) as error:
        raise Damaged(f"the names of its columns cannot be read: {error}") from None


def layout_of(monitor: Monitor) -> Layout:
    """Like assets share one."""
    kind, model = monitor.asset.kind, monitor.model
    heights_m, hours_ahead = tuple(map(float, model.heights_m)), tuple(map(float, model.hours_ahead))
    period_s = monitor.asset.wiring.period_s
    return read_layout(Layout(kind.name, period_s, kind.published, kind.totals, heights_m, hours_ahead).as_json)
