"""A plant's fields over time as one table, which reads back with the same plant file."""

import csv
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Protocol

from thermowatch.engine.plant import Plant
from thermowatch.files.errors import FileError
from thermowatch.files.series import encoding_of
from thermowatch.files.sheets import WORKBOOK_SUFFIXES
from thermowatch.files.streams import as_text_cell, inner_name
from thermowatch.files.wanted import Wanted, folded
from thermowatch.files.writing import whole_text
from thermowatch.formats.times import iso_time


class Moment(Protocol):
    @property
    def time_s(self) -> float: ...

    @property
    def fields(self) -> Mapping[str, Mapping[str, float | str | None]]: ...


def write_table(path: Path, plant: Plant, moments: Iterable[Moment]) -> None:
    """A column is named `source:field` where the field alone would not say whose it is."""
    if inner_name(path).suffix.lower() in (".tsv", *WORKBOOK_SUFFIXES):
        raise FileError(path, "tables are written as .csv")
    columns = [(name, field, plant.sources[name]) for name, field in Wanted(plant).bindings]
    uses = Counter(["time", *(folded(field) for _, field, _ in columns)])
    header = [f"{name}:{field}" if uses[folded(field)] > 1 or s.files else field for name, field, s in columns]
    with whole_text(path, encoding=encoding_of(plant, path) or "utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(["time", *map(as_text_cell, header)])
        for moment in moments:
            cells = (_cell(moment.fields.get(name, {}).get(field, ""), s.decimal) for name, field, s in columns)
            writer.writerow([iso_time(moment.time_s), *cells])


def _cell(value: float | str | None, decimal: str | None) -> str:
    if isinstance(value, str):
        return as_text_cell(value)
    return "NaN" if value is None else str(value).replace(".", decimal or ".")
