"""`thermowatch replay`."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from thermowatch.cli.common import PlantPath
from thermowatch.cli.output import console, print_report
from thermowatch.cli.reading import progress_records
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.result import Result
from thermowatch.errors import BadInput
from thermowatch.files.arrivals import arrival_tables, why_no_results
from thermowatch.files.plant_file import load_plant
from thermowatch.files.results import holds_results, result_writer
from thermowatch.files.writing import IsOurs, check_output, whole_file
from thermowatch.formats.times import iso_time
from thermowatch.page.report import Report, holds_report
from thermowatch.service.stored import restore_learning

_STATUSES = ("ok", "degraded", "blind")
_MAX_ROWS_SHOWN = 40


def replay(
    plant_path: PlantPath,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings, captures or tables.")],
    out: Annotated[Path | None, typer.Option(metavar="RESULTS", help="Write results to a .jsonl or .csv file.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="REPORT.html", help="Write a page of charts.")] = None,
    trained: Annotated[bool, typer.Option("--trained", help="Start from a copy of the stored models.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite files that are not earlier output.")] = False,
) -> None:
    plant = load_plant(plant_path)
    _check_output("--out", out, [plant_path, *files], holds_results, force)
    _check_output("--report", report, [plant_path, *files, *([out] if out else ())], holds_report, force)
    engine, tally, page = Engine(plant), _Tally(), None
    if trained and not restore_learning(engine):
        raise BadInput("--trained: nothing is stored for these assets; `train` or `run` them first")
    if report:
        page = Report(plant)
    writer = result_writer(out, engine, force) if out else nullcontext()
    with progress_records(plant, files) as records, writer as write:
        for result in engine.run(records):
            tally.add(result)
            if write:
                write(result)
            if page:
                page.add(result)
        if cause := why_no_results(engine, records.left_out):
            raise BadInput(f"{files[0]}{' and the rest' * (len(files) > 1)}: {cause}")
        if page and report:
            with whole_file(report, holds_report, force) as stream:
                stream.write(page.html())
    print_report([*tally.tables(engine), *arrival_tables(engine, records.left_out, records.other_names)])
    written = " and ".join(str(path) for path in (out, report) if path)
    console().print(f"Wrote {written}." if written else "Nothing was written; --out and --report keep the results.")


def _check_output(option: str, path: Path | None, others: Sequence[Path], is_ours: IsOurs, force: bool) -> None:
    if path is None:
        return
    for other in others:
        if _is_same(path, other):
            raise BadInput(f"{option}: {path} would overwrite {other}, which this replay uses; choose another name")
    check_output(path, is_ours, force)


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


class _Tally:
    def __init__(self) -> None:
        self.statuses: dict[str, Counter[str]] = {}
        self._spans_s: dict[str, list[float]] = {}
        self._bad: Counter[tuple[str, str, str]] = Counter()
        self._firings: Counter[tuple[str, str]] = Counter()
        self._first: dict[tuple[str, str], dict[str, str]] = {}
        self._since: dict[tuple[str, str], str] = {}

    def add(self, result: Result) -> None:
        asset = result.asset
        if asset not in self.statuses:
            self.statuses[asset], self._spans_s[asset] = Counter(), [result.time_s] * 2
        self.statuses[asset][result.status] += 1
        self._spans_s[asset][1] = result.time_s
        for field, why in result.bad_signals.items():
            self._bad[asset, field, why] += 1
        for alarm in result.alarms:
            if self._since.get(key := (asset, alarm["name"])) != alarm["since"]:
                self._since[key] = alarm["since"]
                self._firings[key] += 1
                self._first.setdefault(key, alarm)

    def tables(self, engine: Engine) -> list[Table]:
        results = [
            [
                asset,
                *(f"{self.statuses.get(asset, Counter())[status]:,}" for status in _STATUSES),
                " to ".join(map(iso_time, self._spans_s.get(asset, ()))) or "no data",
            ]
            for asset in engine.monitors
        ]
        bad = [[*key, f"{count:,}"] for key, count in self._bad.most_common(_MAX_ROWS_SHOWN)]
        alarms = [[*key, f"{self._firings[key]:,}", a["since"], a["message"]] for key, a in self._first.items()]
        more = len(self._bad) - len(bad)
        tables = [
            Table("Results", ("asset", *_STATUSES, "time"), results),
            Table("Alarms that fired", ("asset", "alarm", "times", "first", "message"), alarms),
            Table("Bad signals", ("asset", "field", "why", "results"), bad, f"And {more:,} more." if more else ""),
        ]
        return [table for table in tables if table.rows]
