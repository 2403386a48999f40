"""Days, cycles and the alarm log, as CSV tables."""

import csv
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from thermowatch.contract import Total
from thermowatch.engine.plant import Plant
from thermowatch.files.errors import FileError
from thermowatch.files.results import as_cells
from thermowatch.files.streams import inner_name
from thermowatch.files.writing import head, whole_text
from thermowatch.history.days import days
from thermowatch.history.reader import History, Span

Rows = Iterator[dict[str, Any]]


class Ledger(NamedTuple):
    columns: tuple[str, ...]
    rows: Callable[[History, Sequence[str], Span], Rows]
    more_columns: Callable[[Plant, Sequence[str]], list[str]] = lambda plant, assets: []

    def is_in(self, path: Path) -> bool:
        return head(path).startswith(",".join(self.columns).encode())

    def check_name(self, path: Path) -> None:
        if inner_name(path).suffix.lower() not in (".csv", ""):
            raise FileError(path, "this table is written as .csv")

    def write(self, path: Path, history: History, assets: Sequence[str], span: Span, force: bool) -> None:
        with whole_text(path, self.is_in, force) as stream:
            writer = csv.DictWriter(stream, [*self.columns, *self.more_columns(history.plant, assets)])
            writer.writeheader()
            writer.writerows(map(as_cells, self.rows(history, assets, span)))


def _known_columns(totals: Sequence[Total]) -> dict[str, str]:
    """A total of another power than the first may be known for less of the day, and so has a share of its own."""
    others = (total.name for total in totals if total.power != totals[0].power)
    return {name: name.replace("_joules_total", "_known_ratio") for name in others}


def _day_columns(plant: Plant, assets: Sequence[str]) -> list[str]:
    of_assets = [plant.assets[asset].kind.totals for asset in assets]
    names = [total.name.removesuffix("_total") for totals in of_assets for total in totals]
    return list(dict.fromkeys([*names, *(name for totals in of_assets for name in _known_columns(totals).values())]))


def _days(history: History, assets: Sequence[str], span: Span) -> Rows:
    for asset in assets:
        known_columns = _known_columns(history.plant.assets[asset].kind.totals)
        for day in days(history, asset, span):
            row = {"asset": asset, "date": day.date.isoformat(), "known_ratio": day.known_ratio}
            row |= {name.removesuffix("_total"): energy_j for name, energy_j in day.energies_j.items()}
            yield row | {column: day.known_ratios[name] for name, column in known_columns.items()}


def _local(plant: Plant, asset: str, time_s: float | None) -> str | None:
    return None if time_s is None else datetime.fromtimestamp(time_s, plant.zone_of(asset)).isoformat()


def _cycles(history: History, assets: Sequence[str], span: Span) -> Rows:
    for asset, start_s, end_s, mode, *figures in history.cycles(assets, span):
        times = (_local(history.plant, asset, time_s) for time_s in (start_s, end_s))
        yield dict(zip(CYCLES.columns, (asset, mode, *times, *figures), strict=True))


def _alarms(history: History, assets: Sequence[str], span: Span) -> Rows:
    for asset, raised_s, alarm, cleared_s, severity, *rest, _ in history.alarms(assets, span):
        times = (_local(history.plant, asset, time_s) for time_s in (raised_s, cleared_s))
        yield dict(zip(ALARMS.columns, (asset, alarm, severity, *times, *rest), strict=True))


DAYS = Ledger(("asset", "date", "known_ratio"), _days, _day_columns)
_OF_A_CYCLE = ("energy_joules", "figure_of_merit_ratio", "thermocline_thickness_meters", "known_ratio")
CYCLES = Ledger(("asset", "mode", "start", "end", *_OF_A_CYCLE), _cycles)
ALARMS = Ledger(("asset", "alarm", "severity", "raised", "cleared", "worst_level", "message"), _alarms)
