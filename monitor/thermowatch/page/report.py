"""`replay --report`: the page's views of a whole run, as one file that needs nothing else."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from thermowatch.contract import Table
from thermowatch.engine.result import CONDITIONS
from thermowatch.history.events import LoggedAlarm
from thermowatch.history.layout import Layout
from thermowatch.history.reader import History, Span
from thermowatch.history.summary import summary_columns
from thermowatch.page.document import as_text, document
from thermowatch.page.ledgers import health, ledger, logged
from thermowatch.page.outline import outline
from thermowatch.page.survey import Survey
from thermowatch.page.tables import of_overview

MIN_ROWS, MAX_ROWS = 16, 6000
MAX_NUMBERS = 4_000_000  # for the whole plant. Many are unknown, and the rest take about six characters each
MAX_FIRINGS = 200  # of one alarm of one asset, so that a restless alarm crowds out no other
MAX_CYCLES = 2000  # of one asset
_FIRINGS_IN_ALL = 2000  # shared between the assets, but each alarm's last is always listed
_MAX_TABLE_ROWS = 30
_OUR_START = re.compile(rb"<!doctype html>\n(<[^<>]*>\n)*<title>thermowatch</title>\n")
_START_BYTES = 4096


def holds_report(path: Path) -> bool:
    with path.open("rb") as stream:
        return bool(_OUR_START.match(stream.read(_START_BYTES)))


def report_html(
    history: History, layouts: Mapping[str, Layout], plant_path: Path, files: Sequence[Path], arrivals: Sequence[Table]
) -> bytes:
    """`arrivals` tell what became of the files' rows. A report is sent on, so `plant_path` stays as it was typed."""
    assets = history.plant.assets
    extents = [extent for extent in map(history.extent, assets) if extent]
    span = Span(min(extent.from_s for extent in extents), max(extent.to_s for extent in extents))
    width = sum(len(layout.columns) + len(summary_columns(layout)) for layout in layouts.values())
    rows = max(min(MAX_NUMBERS // width, MAX_ROWS), MIN_ROWS)
    listed = max(min(_FIRINGS_IN_ALL // len(assets), MAX_FIRINGS), 1)
    log, findings, pasts = [], [], []
    for at, name in enumerate(assets):
        firings = history.firings(name, Span())
        alarms = [alarm for each in firings for alarm in history.latest_alarms(name, each.alarm, Span(), listed)]
        found, past = _of_asset(history, name, layouts[name], span, rows, alarms)
        log += [logged(alarm, at) for alarm in alarms]
        findings.append(found | {"firings": {each.alarm: each.times for each in firings}})
        pasts.append(past)
    run = {
        "span": list(span),
        "plantFile": as_text(plant_path.name),
        "files": [as_text(path.name) for path in files],
        "arrivals": list(map(_shortened, arrivals)),
        "alarms": sorted(log, key=lambda alarm: -alarm["since"]),
        "findings": findings,
    }
    return document("report", outline(history.plant, layouts, plant_path) | {"run": run}, pasts).html


def _of_asset(
    history: History, name: str, layout: Layout, run: Span, rows: int, alarms: Sequence[LoggedAlarm]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """What was found, and the past, which the page reads only when it shows the asset."""
    asset, extent = history.plant.assets[name], history.extent(name)
    overview = history.overview(name, layout, extent or run, rows)
    step_s = float(overview.steps_s.max(initial=layout.period_s))
    survey = Survey(layout, step_s, [alarm.raised_s for alarm in alarms])
    for window in history.windows(name, Span()):
        for frame in window:
            survey.add(frame)
    past = {"moments": survey.moments(), "ledger": ledger(history, name, run, MAX_CYCLES)}
    if step_s > layout.period_s:
        past["summary"] = of_overview(overview)

    unheard_s = max(extent.from_s - run.from_s, run.to_s - extent.to_s) if extent else math.inf
    worst = int(np.max(overview.summary.numbers[0], initial=0))  # the first column is the condition
    days = past["ledger"]["days"]
    found = {
        "condition": max(worst, CONDITIONS.index("blind") * (unheard_s > asset.max_age_s + layout.period_s)),
        "health": health(asset.kind, survey.last_known),
        "span": extent and list(extent),
        "heard": survey.heard_s,
        "seeing": min(survey.seeing * layout.period_s / (run.to_s - run.from_s), 1.0),
        "totals": {total.name: _total(total.name, days, run) for total in layout.totals},
        "badSignals": survey.bad_signals(),
    }
    return found, past


def _total(name: str, days: Sequence[dict[str, Any]], run: Span) -> tuple[float | None, float]:
    """Its joules, and the share of the run for which it was known."""
    known_s = sum(day["ratios"][name] * (day["span"][1] - day["span"][0]) for day in days)
    joules = [day["energies"][name] for day in days if name in day["energies"]]
    return sum(joules) if joules else None, min(known_s / (run.to_s - run.from_s), 1.0)


def _shortened(table: Table) -> dict[str, Any]:
    rows = sorted(table.rows, key=lambda row: "accepted" in row)
    more = len(rows) - _MAX_TABLE_ROWS
    note = f"{more:,} more rows are not listed. {table.note}" if more > 0 else table.note
    cells = [list(map(as_text, row)) for row in rows[:_MAX_TABLE_ROWS]]
    return {"title": table.title, "columns": table.columns, "rows": cells, "note": as_text(note)}
