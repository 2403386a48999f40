"""thermowatch from Python, with pandas: `pip install ".[pandas]"`."""

import dataclasses
import logging
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from thermowatch.engine.batches import run_in_batches
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import Plant
from thermowatch.errors import BadInput
from thermowatch.files.arrivals import why_no_results
from thermowatch.files.plant_file import load_plant
from thermowatch.files.records import Records
from thermowatch.files.results import ResultColumns
from thermowatch.files.sheets import Rows, Sheet, as_cell
from thermowatch.history.layout import layout_of
from thermowatch.service.stored import restore_learning

log = logging.getLogger(__name__)
AnyPath = str | PathLike[str]


def replay(
    plant_file: AnyPath,
    table: pd.DataFrame | Mapping[str, pd.DataFrame] | AnyPath | Iterable[AnyPath],
    *,
    trained: bool = False,
) -> dict[str, pd.DataFrame]:
    """As `thermowatch replay`: each asset's results, indexed by time in UTC, with the columns of `--out FILE.csv`.

    `table` is a DataFrame, a path, or several paths. A DataFrame is read as a sheet of a workbook is, with its times in
    the index or in a column. Give several as a dict, whose keys stand for their file names. `trained` starts from a
    copy of the stored models. Raises ValueError, with the cause, for a bad plant file or table.
    """
    plant = load_plant(Path(plant_file))
    engine, records = Engine(plant), _records(plant, table)
    if trained and not restore_learning(engine):
        raise BadInput("nothing is stored for these assets; `train` or `run` them first")
    layouts = {name: layout_of(monitor) for name, monitor in engine.monitors.items()}
    columns = {name: ResultColumns([layout]) for name, layout in layouts.items()}
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in columns}
    for result in run_in_batches(engine, records):
        rows[result.asset].append(columns[result.asset].row(result, layouts[result.asset]))
    if cause := why_no_results(engine, records.left_out):
        raise BadInput(cause)
    for why, count in records.left_out.items():
        log.warning("left out, %d times: %s", count, why)
    return {name: _frame(rows[name], columns[name]) for name in columns}


class _FrameSheet(Sheet):
    def __init__(self, name: str, frame: pd.DataFrame, time_name: str) -> None:
        super().__init__(Path(name))
        if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
            frame = frame.rename_axis(time_name)
        named = [level for level in frame.index.names if level is not None and level not in frame.columns]
        self._frame = frame.reset_index(named) if named else frame

    def rows(self, after_line: int) -> Rows:
        lines = chain([self._frame.columns.map(str)], self._frame.itertuples(index=False, name=None))
        for line, cells in islice(enumerate(lines, 1), after_line, None):
            yield line, ["" if pd.isna(cell) is True else as_cell(cell) for cell in cells]


def _records(plant: Plant, table: Any) -> Records:
    if isinstance(table, pd.DataFrame):  # it has no name for a source's `files` to fit
        sources = {name: source.model_copy(update={"files": None}) for name, source in plant.sources.items()}
        plant, table = dataclasses.replace(plant, sources=sources), {"the DataFrame": table}
    if isinstance(table, Mapping):
        time_name = next(filter(None, (source.time for source in plant.sources.values())), "time")
        return Records(plant, [], [_FrameSheet(name, frame, time_name) for name, frame in table.items()])
    return Records(plant, [Path(path) for path in ([table] if isinstance(table, str | PathLike) else table)])


def _frame(rows: list[dict[str, Any]], columns: ResultColumns) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=columns.names).drop(columns=["asset", "kind"])
    frame["time"] = pd.to_datetime(frame["time"], utc=True, format="ISO8601")
    return frame.astype(dict.fromkeys(columns.numbers, float)).set_index("time")
