"""`thermowatch replay`."""

from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from thermowatch.cli.common import PlantPath
from thermowatch.cli.destinations import Alarms, Cycles, Days, Force, Out, Outputs
from thermowatch.cli.output import console, print_report
from thermowatch.cli.reading import progress_records
from thermowatch.cli.workers import run_on_cores, usual_jobs
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.result import Result
from thermowatch.errors import BadInput
from thermowatch.files.arrivals import arrival_tables, why_no_results
from thermowatch.files.plant_file import load_with_text
from thermowatch.files.results import result_writer
from thermowatch.files.writing import whole_file
from thermowatch.formats.times import iso_time
from thermowatch.history.layout import layout_of
from thermowatch.history.passing import PassingHistory
from thermowatch.history.reader import Span
from thermowatch.page.report import holds_report, report_html
from thermowatch.service.stored import restore_learning

_STATUSES = ("ok", "degraded", "blind")
_MAX_ROWS_SHOWN = 40


def replay(
    plant_path: PlantPath,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings, captures or tables.")],
    out: Out = None,
    report: Annotated[Path | None, typer.Option(metavar="REPORT.html", help="Write a page of charts.")] = None,
    days: Days = None,
    cycles: Cycles = None,
    alarms: Alarms = None,
    trained: Annotated[bool, typer.Option("--trained", help="Start from a copy of the stored models.")] = False,
    force: Force = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=64, help="Cores to use. Default: all, for a large run.")
    ] = None,
) -> None:
    (plant, text), outputs = load_with_text(plant_path), Outputs(out, report, days, cycles, alarms)
    outputs.check([plant_path, *files], force)
    engine, tally = Engine(plant), _Tally()
    if trained and not restore_learning(engine):
        raise BadInput("--trained: nothing is stored for these assets; `train` or `run` them first")
    layouts = {name: layout_of(monitor) for name, monitor in engine.monitors.items()}
    with ExitStack() as stack:
        records = stack.enter_context(progress_records(plant, files))
        write = stack.enter_context(result_writer(out, plant, layouts.values(), force)) if out else None
        history = stack.enter_context(closing(PassingHistory(engine))) if report or outputs.ledgers() else None
        results = run_on_cores(engine, text, records, jobs or usual_jobs(len(plant.assets), files))
        for result in stack.enter_context(closing(results)):
            tally.add(result)
            if write:
                write(result, layouts[result.asset])
            if history:
                history.add(result)
        if cause := why_no_results(engine, records.left_out):
            raise BadInput(f"{files[0]}{' and the rest' * (len(files) > 1)}: {cause}")
        arrivals = arrival_tables(engine, records.left_out, records.other_names)
        if history:
            finished = history.finish()
            outputs.write_ledgers(finished, list(plant.assets), Span(), force)
            if report:
                with whole_file(report, holds_report, force) as stream:
                    stream.write(report_html(finished, layouts, plant_path, files, arrivals))
    print_report([*tally.tables(engine), *arrivals])
    nothing = "Nothing was written; --out and --report keep the results."
    console().print(outputs.written(plant) if any(outputs) else nothing)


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
