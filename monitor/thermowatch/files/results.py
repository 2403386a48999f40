"""Results as JSON lines, a CSV table, Parquet or OpenMetrics, by the file's name."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from thermowatch.engine.plant import Plant
from thermowatch.engine.result import Result
from thermowatch.files.body import in_temporary_folder
from thermowatch.files.errors import FileError
from thermowatch.files.openmetrics import openmetrics_writer
from thermowatch.files.parquet import holds_parquet_results, parquet_writer, require_pyarrow
from thermowatch.files.sheets import WORKBOOK_SUFFIXES
from thermowatch.files.streams import as_text_cell, inner_name, is_gzip
from thermowatch.files.writing import head, whole_file, whole_text
from thermowatch.formats.times import iso_time
from thermowatch.history.layout import Layout

_NOTES = ("unknown", "bad_signals", "alarms")
_OUR_STARTS = (
    re.compile(rb"time,asset,kind,status,[\w.,+-]+,unknown,bad_signals,alarms(,[\w.+-]+_(low|high))*\r?\n"),
    re.compile(rb'\{"asset":"(\\.|[^"\\])*","kind":"\w+","time":"[^"]+","status":"\w+","values":\{'),
    re.compile(rb"# HELP thermowatch_\w+ .*\n# TYPE .*\nthermowatch_\w+\{.*\} \S+ \S+\n"),
)

Write = Callable[[Result, Layout], object]


def holds_results(path: Path) -> bool:
    start = head(path)
    if path.suffix.lower() == ".parquet" and start.startswith(b"PAR1"):
        return holds_parquet_results(path)
    return any(ours.match(start) for ours in _OUR_STARTS)


def check_results_name(path: Path) -> None:
    suffix = inner_name(path).suffix.lower()
    if suffix in (".tsv", *WORKBOOK_SUFFIXES):
        raise FileError(path, "results are written as .jsonl or .csv, or as .parquet or .om")
    if suffix == ".parquet":
        if is_gzip(path):
            raise FileError(path, "Parquet is compressed already; leave out the .gz")
        require_pyarrow(path)


@contextmanager
def result_writer(path: Path, plant: Plant, layouts: Iterable[Layout], force: bool = False) -> Iterator[Write]:
    """For results that have these layouts."""
    check_results_name(path)
    suffix, columns = inner_name(path).suffix.lower(), ResultColumns(layouts)
    if suffix == ".parquet":
        with whole_file(path, holds_results, force) as raw, parquet_writer(raw, columns.names, columns.numbers) as put:
            yield lambda result, layout: put(columns.row(result, layout) | {"time": result.time_s})
        return
    with whole_text(path, holds_results, force) as stream:
        if suffix == ".om":
            with in_temporary_folder(str(path)), openmetrics_writer(stream, plant) as write:
                yield write
        elif suffix == ".csv":
            writer = csv.DictWriter(stream, columns.names, extrasaction="ignore")
            writer.writeheader()
            yield lambda result, layout: writer.writerow(as_cells(columns.row(result, layout)))
        else:
            yield lambda result, _: stream.write(f"{result.as_json().decode()}\n")


def as_cells(row: dict[str, Any]) -> dict[str, Any]:
    return {name: as_text_cell(cell) if isinstance(cell, str) else cell for name, cell in row.items()}


class ResultColumns:
    """A column for each value, or for each entry of a list, and two for each interval."""

    def __init__(self, layouts: Iterable[Layout]) -> None:
        self._layouts = {id(layout): layout for layout in layouts}  # which keeps each id its own
        self._lists: dict[int, dict[str, list[str]]] = {key: {} for key in self._layouts}
        values: dict[str, bool] = {}  # whether each is a number
        intervals: list[str] = []
        for key, layout in self._layouts.items():
            lists, totals = self._lists[key], {total.name for total in layout.totals}
            for value in layout.values:
                is_number = not (value.classes or value.text)
                if value.profile:
                    lists[value.name] = [f"{value.name}_at_{height_m:g}m" for height_m in layout.heights_m]
                elif value.ahead:
                    lists[value.name] = [f"{value.name}_in_{hours:g}h" for hours in layout.hours_ahead]
                    intervals += [f"{name}_{end}" for name in lists[value.name] for end in ("low", "high")]
                elif is_number and value.name not in totals:
                    intervals += [f"{value.name}_low", f"{value.name}_high"]
                values |= dict.fromkeys(lists.get(value.name, [value.name]), is_number)
        self.names = ["time", "asset", "kind", "status", *values, *_NOTES, *dict.fromkeys(intervals)]
        self.numbers = [*filter(values.get, values), *intervals]

    def row(self, result: Result, layout: Layout) -> dict[str, Any]:
        lists = self._lists[id(layout)]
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
            if (columns := lists.get(name)) is not None:
                row.update(zip(columns, value or (), strict=False))
            else:
                row[name] = value
        for name, (low, high) in result.intervals.items():
            columns = lists.get(name)
            for column, *ends in [(name, low, high)] if columns is None else zip(columns, low, high, strict=False):
                row[f"{column}_low"], row[f"{column}_high"] = ends
        return row
