"""Results as JSON lines or as a CSV table."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from thermowatch.engine.engine import Engine
from thermowatch.engine.monitor import Monitor
from thermowatch.engine.result import Result
from thermowatch.files.errors import FileError
from thermowatch.files.sheets import WORKBOOK_SUFFIXES
from thermowatch.files.streams import as_text_cell, inner_name
from thermowatch.files.writing import head, whole_text
from thermowatch.formats.times import iso_time

_NOTES = ("unknown", "bad_signals", "alarms")
_OUR_HEADER = re.compile(rb"time,asset,kind,status,[\w.,+-]+,unknown,bad_signals,alarms(,\w+_(low|high))*\r?\n")
_OUR_LINE = re.compile(rb'\{"asset":"(\\.|[^"\\])*","kind":"\w+","time":"[^"]+","status":"\w+","values":\{')


def holds_results(path: Path) -> bool:
    start = head(path)
    return bool(_OUR_HEADER.match(start) or _OUR_LINE.match(start))


@contextmanager
def result_writer(path: Path, engine: Engine, force: bool = False) -> Iterator[Callable[[Result], object]]:
    suffix = inner_name(path).suffix.lower()
    if suffix in (".tsv", *WORKBOOK_SUFFIXES):
        raise FileError(path, "results are written as .jsonl or .csv")
    with whole_text(path, holds_results, force) as stream:
        if suffix == ".csv":
            yield _csv_writer(stream, ResultColumns(engine.monitors.values()))
        else:
            yield lambda result: stream.write(f"{result.as_json().decode()}\n")


def _csv_writer(stream: IO[str], columns: "ResultColumns") -> Callable[[Result], object]:
    writer = csv.DictWriter(stream, columns.names, extrasaction="ignore")
    writer.writeheader()
    return lambda result: writer.writerow(
        {name: as_text_cell(cell) if isinstance(cell, str) else cell for name, cell in columns.row(result).items()}
    )


class ResultColumns:
    """A column for each value, or for each entry of a list, and two for each interval."""

    def __init__(self, monitors: Iterable[Monitor]) -> None:
        self._profiles: dict[tuple[str, str], list[str]] = {}
        values: dict[str, bool] = {}  # whether each is a number
        intervals: list[str] = []
        for monitor in monitors:
            for value in monitor.asset.kind.values:
                key, is_number = (monitor.asset.name, value.name), not (value.classes or value.text)
                if value.profile:
                    self._profiles[key] = [f"{value.name}_at_{h:g}m" for h in monitor.model.heights_m]
                elif value.ahead:
                    self._profiles[key] = [f"{value.name}_in_{hours:g}h" for hours in monitor.model.hours_ahead]
                    intervals += [f"{name}_{end}" for name in self._profiles[key] for end in ("low", "high")]
                elif is_number:
                    intervals += [f"{value.name}_low", f"{value.name}_high"]
                values |= dict.fromkeys(self._profiles.get(key, [value.name]), is_number)
        self.names = ["time", "asset", "kind", "status", *values, *_NOTES, *dict.fromkeys(intervals)]
        self.numbers = [*filter(values.get, values), *intervals]

    def row(self, result: Result) -> dict[str, Any]:
        row: dict[str, Any] = {
            "time": iso_time(result.time_s),
            "asset": result.asset,
            "kind": result.kind,
            "status": result.status,
            "unknown": "; ".join(f"{name}: {why}" for name, why in result.unknown.items()),
            "bad_signals": "; ".join(f"{name}: {why}" for name, why in result.bad_signals.items()),
            "alarms": "; ".join(alarm["name"] for alarm in result.alarms),
        }
        for name, value in result.values.items():
            if (columns := self._profiles.get((result.asset, name))) is not None:
                row.update(zip(columns, value or (), strict=False))
            else:
                row[name] = value
        for name, (low, high) in result.intervals.items():
            columns = self._profiles.get((result.asset, name))
            for column, *ends in [(name, low, high)] if columns is None else zip(columns, low, high, strict=False):
                row[f"{column}_low"], row[f"{column}_high"] = ends
        return row
