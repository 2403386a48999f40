"""What the charts draw: each asset's past, in a fixed amount of memory.

A history keeps the first result of each step of time. The step starts as the asset's period, and doubles whenever
the rows run out. Nothing is averaged, so every point is a result that was really given. Only the condition is the
worst of its step, so that thinning hides no alarm.
"""

import math
import threading
from array import array
from typing import Any

import numpy as np

from thermowatch.contract import Kind
from thermowatch.engine.plant import Plant
from thermowatch.engine.result import Result, condition
from thermowatch.page.outline import Heights, band

_MIN_ROWS = 32
_ROOM = 0.875  # the share of the rows that may stay when room is made
_SLACK_S = 1e-3  # in floats, a multiple of 0.1 s may fall just short of its step
_DIGITS = 4
_NO_INTERVAL = (math.nan, math.nan)


class Columns:
    """How a result becomes a row of numbers: its condition, then whatever its kind's charts draw."""

    def __init__(self, kind: Kind, height_count: int) -> None:
        drawn = {name for chart in kind.charts for name in chart.values} | set(band(kind))
        values = [value for value in kind.values if value.name in drawn and not value.text]
        self._classes = {v.name: {word: at for at, word in enumerate(v.classes)} for v in values if v.classes}
        self._profiles = [value.name for value in values if value.profile]
        self._numbers = [value.name for value in values if not (value.classes or value.profile)]
        self._banded = [value.name for value in values if value.headline and value.name in self._numbers]
        self._no_profile = [math.nan] * height_count
        self.width = 1 + len(self._classes) + len(self._numbers) + 2 * len(self._banded)
        self.width += height_count * len(self._profiles)

    def row(self, result: Result) -> list[float]:
        values = result.values
        row: list[float] = [condition(result)]
        for name, places in self._classes.items():
            row.append(places.get(values[name], math.nan))
        for name in self._numbers:
            row.append(math.nan if (number := values[name]) is None else number)
        for name in self._banded:
            row += result.intervals.get(name, _NO_INTERVAL)
        for name in self._profiles:
            profile = values[name] or ()
            row += profile if len(profile) == len(self._no_profile) else self._no_profile
        return row

    def named(self, table: np.ndarray) -> dict[str, Any]:
        columns = iter(np.ascontiguousarray(table.T))
        conditions = next(columns)
        values: dict[str, Any] = {name: next(columns) for name in (*self._classes, *self._numbers)}
        intervals = {name: [next(columns), next(columns)] for name in self._banded}
        values |= {name: [next(columns) for _ in self._no_profile] for name in self._profiles}
        return {"conditions": conditions, "values": values, "intervals": intervals}


class History:
    """One thread adds, and any may read."""

    def __init__(self, columns: Columns, period_s: float, max_rows: int, span_s: float) -> None:
        self._columns, self._max_rows = columns, max_rows
        self._step_s, self._span_s = period_s, max(span_s, _MIN_ROWS * period_s)
        self._times_s, self._cells = array("d"), array("f")
        self._next_s = -math.inf  # where the next step starts
        self._lock = threading.Lock()
        self.latest: Result | None = None

    def add(self, result: Result) -> None:
        time_s = result.time_s
        if self.latest and time_s <= self.latest.time_s:  # the asset's clock was started again
            with self._lock:
                del self._times_s[:], self._cells[:]
                self.latest, self._next_s = None, -math.inf
        if time_s >= self._next_s:
            row = self._columns.row(result)
            with self._lock:
                self._cells.fromlist(row)
                self._times_s.append(time_s)
                if len(self._times_s) >= self._max_rows:
                    self._make_room()
                self._next_s = ((time_s + _SLACK_S) // self._step_s + 1) * self._step_s - _SLACK_S
        elif result.alarms or result.status != "ok":
            at = -self._columns.width
            self._cells[at] = max(self._cells[at], condition(result))
        self.latest = result

    def as_dict(self) -> dict[str, Any]:
        """Columns of equal length, up to the latest result. A silence is marked by a row of NaN."""
        with self._lock:
            (times_s, table), step_s, latest = self._recent(), self._step_s, self.latest
        if latest and latest.time_s > times_s[-1]:
            times_s, table = np.append(times_s, latest.time_s), np.vstack([table, self._columns.row(latest)])
        steps = _steps(times_s, step_s)
        gaps = np.flatnonzero(np.diff(steps) > 1)
        times_s = np.insert(times_s, gaps + 1, (steps[gaps] + 1) * step_s)
        table = np.insert(table, gaps + 1, math.nan, axis=0)
        return {"times": times_s, "step": step_s} | self._columns.named(_rounded(table))

    def _recent(self) -> tuple[np.ndarray, np.ndarray]:
        times_s, table = np.array(self._times_s), np.array(self._cells).reshape(-1, self._columns.width)
        first = np.searchsorted(times_s, times_s[-1] - self._span_s) if len(times_s) else 0
        return times_s[first:], table[first:]

    def _make_room(self) -> None:
        times_s, table = self._recent()
        while len(times_s) > _ROOM * self._max_rows:
            self._step_s *= 2
            firsts = np.flatnonzero(np.diff(_steps(times_s, self._step_s), prepend=-math.inf))
            worst = np.maximum.reduceat(table[:, 0], firsts)
            times_s, table = times_s[firsts], table[firsts]
            table[:, 0] = worst
        self._times_s, self._cells = array("d", times_s.tobytes()), array("f", table.tobytes())


def histories(plant: Plant, heights_m: Heights, *, numbers: int, max_rows: int, span_s: float) -> dict[str, History]:
    """A history for each asset, with about this many numbers in all of them together."""
    shapes = {name: (asset.kind.name, len(heights_m[name])) for name, asset in plant.assets.items()}
    columns = {shape: Columns(plant.assets[name].kind, shape[1]) for name, shape in shapes.items()}
    rows = numbers // max(sum(columns[shape].width for shape in shapes.values()), 1)
    rows = max(min(rows, max_rows), _MIN_ROWS)
    return {
        name: History(columns[shapes[name]], asset.wiring.period_s, rows, span_s)
        for name, asset in plant.assets.items()
    }


def _steps(times_s: np.ndarray, step_s: float) -> np.ndarray:
    return (times_s + _SLACK_S) // step_s


def _rounded(table: np.ndarray) -> np.ndarray:
    """To a few significant digits, which halves the JSON."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** (_DIGITS - 1 - np.floor(np.log10(np.abs(table, dtype=float) + 1e-30)))
        return (np.round(table * scale) / scale).astype(np.float32)
