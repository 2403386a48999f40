"""One table's wanted series as rows in time order.

The file is read twice: a survey finds its faults and its order, so that one in time order can then be streamed.
"""

import math
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import repeat
from typing import NamedTuple

import msgpack

from thermowatch.engine.bindings import Binding
from thermowatch.engine.records import Row
from thermowatch.engine.stated import has_unit, restate, unit_fits
from thermowatch.files.body import in_temporary_folder
from thermowatch.files.errors import FileError
from thermowatch.files.layout import Layout
from thermowatch.files.numbers import Numbers, is_number
from thermowatch.files.series import Claims, Key
from thermowatch.files.sheets import Cells, cell_text
from thermowatch.files.stamps import Course, Stamps
from thermowatch.files.wanted import Wanted, folded, wrong_unit
from thermowatch.formats.quality import ZERO_IN_DOUBT, quality_fault
from thermowatch.formats.readings import MAX_TEXT_LENGTH, NOT_A_NUMBER, Reading, Rejected, reading
from thermowatch.formats.source import Source
from thermowatch.formats.texts import Stated, is_unit_text, split_status, unit_in
from thermowatch.formats.times import NeedsSetting

# A few odd rows are damage, and are left out. More than this are the way that the file was written.
_FEW_ROWS = 2
_FEW_SHARE = 0.05
_MAX_REASONS = 40
_DECIMAL_ADVICE = 'set the source\'s `decimal` to "." or ","'


class _Group(NamedTuple):
    """One source's cells in a row."""

    source: str
    fields: list[str]
    columns: list[int]
    quality_ats: list[int | None]
    bindings: list[Binding]


class Table:
    def __init__(
        self, layout: Layout, key_ats: tuple[int, ...], claims: Claims, source: Source, wanted: Wanted
    ) -> None:
        """`source` has the settings, which all the sources of the claims share."""
        self.path, self.place = layout.sheet.path, layout.sheet.place
        self.fields = {(name, field) for name, fields in claims.items() for field in fields}
        self.left_out: Counter[str] = Counter()
        self.course = Course()
        self._layout, self._key_ats, self._source = layout, key_ats, source
        self._width, self._most_cells = layout.body.width, len(layout.body.header)
        self._plan: dict[Key, list[_Group]] = {}
        for name, fields in claims.items():
            for field, (hit, series) in fields.items():
                groups = self._plan.setdefault(series.key, [])
                if not groups or groups[-1].source != name:
                    groups.append(_Group(name, [], [], [], []))
                groups[-1].fields.append(field)
                groups[-1].columns.append(series.column)
                groups[-1].quality_ats.append(series.quality_at)
                groups[-1].bindings.append(wanted.bindings[name, field])
                self._fits(hit.unit or series.unit, wanted.bindings[name, field], layout.line)
        self._passes: dict[int, int] = {}
        self._takes_short_rows = True
        self._done = 0

    def progress(self) -> float:
        return min(self._done / max(self.course.rows, 1), 1.0)

    def survey(self) -> None:
        layout = self._layout
        values = (
            (line, [cells[at] for at in (layout.time_at or 0, *(at for g in groups for at in g.columns))])
            for line, cells, groups, _ in self._rows()
        )
        self._numbers = Numbers(layout.sheet, self._source.decimal, _DECIMAL_ADVICE, values)
        self.stamps = Stamps(layout, self._source, self._numbers, ((row[0], row[1]) for row in self._rows()))
        first_fault, faults, short = None, 0, 0
        for line, cells, groups, length in self._rows():
            try:
                self.course.add(line, id(groups), self._instants_s(line, cells, length))
                self.stamps.swaps.add(line, self.stamps.stamp(cells))
                short += length < self._width
            except Rejected as refusal:
                if self._is_data(line, cells, groups):
                    if isinstance(refusal, NeedsSetting):
                        raise FileError(self.place, str(refusal), line) from None
                    faults += 1
                    first_fault = first_fault or (str(refusal), line)
        few = max(_FEW_ROWS, _FEW_SHARE * self.course.rows)
        if first_fault:
            if faults > few or not self.course.rows:
                raise FileError(self.place, *first_fault)
            self.left_out[f"rows that cannot be read, as line {first_fault[1]}: {first_fault[0]}"] = faults
        if not self.course.rows:
            raise FileError(self.place, "no row under the header has a time and a value", layout.line)
        self.stamps.swaps.check(self.place)
        self._takes_short_rows = short > few
        self._passes = dict(self.course.passes(len(self._plan)))

    def __iter__(self) -> Iterator[Row]:
        for row in self._read() if self.course.is_in_order() else self._sorted(self._read()):
            self._done += 1
            yield row
        self._done = self.course.rows

    def _rows(self) -> Iterator[tuple[int, Cells, list[_Group], int]]:
        """The rows of wanted series, filled up to the header's width, and the length that each had."""
        key_ats, plan, width = self._key_ats, self._plan, len(self._layout.names)
        for line, cells, length in self._layout.rows():
            if len(cells) < width:
                cells = cells + [""] * (width - len(cells))
            if groups := plan.get(tuple([cells[at] for at in key_ats]) if key_ats else ()):
                yield line, cells, groups, length

    def _instants_s(self, line: int, cells: Cells, length: int) -> tuple[float, ...]:
        if length > self._most_cells:
            cause = f"{length} cells under a header of {self._width}; a cell with the separator in it needs quotes"
            raise Rejected("malformed", cause)
        return self.stamps.instants_s(line, cells)

    def _is_data(self, line: int, cells: Cells, groups: list[_Group]) -> bool:
        """Whether a row with no time holds data, and not units, a note or totals."""
        values = [(cells[at], b) for group in groups for at, b in zip(group.columns, group.bindings, strict=True)]
        stamp = cell_text(self.stamps.stamp(cells))
        if any(is_number(cell) for cell, _ in values) and (not stamp or any(map(str.isdigit, stamp))):
            return True
        for cell, binding in values if not self.course.rows else ():
            self._fits(cell_text(cell), binding, line)
        if any(map(cell_text, cells)):
            self.left_out["rows of notes, units or totals"] += 1
        return False

    def _read(self) -> Iterator[Row]:
        marked = any(at is not None for groups in self._plan.values() for g in groups for at in g.quality_ats)
        is_plain = self._numbers.mark != "," and not marked and self._layout.unit_at is None
        for line, cells, groups, length in self._rows():
            try:
                instants_s = self._instants_s(line, cells, length)
            except Rejected:
                continue  # the survey has counted it
            if length < self._width and not self._takes_short_rows:
                self.left_out["rows with too few cells"] += 1
            elif len(instants_s) > 1 and line not in self._passes:
                self.left_out["rows in the hour that a clock change repeats, whose order does not tell which"] += 1
            else:
                time_s = instants_s[self._passes.get(line, 0)]
                for group in groups:
                    readings = is_plain and _plain_readings(time_s, cells, group)
                    if readings := readings or self._readings(line, time_s, cells, group):
                        yield Row(group.source, time_s, readings)

    def _readings(self, line: int, time_s: float, cells: Cells, group: _Group) -> list[Reading]:
        readings, unit_at = [], self._layout.unit_at
        unit = cell_text(cells[unit_at]) if unit_at is not None and is_unit_text(cells[unit_at]) else ""
        for at, quality_at, binding in zip(group.columns, group.quality_ats, group.bindings, strict=True):
            if fault := quality_at is not None and self._fault(line, cells[quality_at]):
                self._count(f"values of {fault}")
                readings.append(reading(binding.field, time_s, None, fault))
            elif cell_text(cells[at]):
                readings.append(self._reading(line, time_s, cells[at], unit, binding))
        return readings

    def _fault(self, line: int, mark: object) -> str | None:
        fault = quality_fault(folded(cell_text(mark)), self._source.quality_codes)
        if fault == ZERO_IN_DOUBT:
            cause = "quality 0 is bad in OPC DA, and good in OPC UA and Ignition; set `quality_codes`"
            raise FileError(self.place, cause, line)
        return fault

    def _reading(self, line: int, time_s: float, cell: str | float, unit: str, binding: Binding) -> Reading:
        number, rest = self._numbers.read(cell, line)
        text, fault = cell_text(cell), None
        if (number is None or rest) and len(text) <= MAX_TEXT_LENGTH:
            text, fault = split_status(text, self._source.quality_codes)
            number, rest = self._numbers.read(text, line)
        if not fault and number is not None and (not rest or (unit_in(rest) and has_unit(binding))):
            stated = Stated(number, unit_in(rest), "after") if rest else Stated(number, unit)
            value = restate(binding, stated) if stated.unit and has_unit(binding) else number
            if not isinstance(value, str):
                return binding.field, time_s, value, None
            fault = None if value == NOT_A_NUMBER else value
        made = reading(binding.field, time_s, text, fault)
        if fault:
            self._count(f"values that are bad: {fault}")
        elif made[3] == NOT_A_NUMBER and not (binding.coding and binding.coding.words):
            self._count(f"cells that hold {text[:MAX_TEXT_LENGTH]!r} for a number")
        return made

    def _fits(self, unit: str, binding: Binding, line: int) -> None:
        """A heading's unit holds for a whole column, so if it is not the field's, the plant file is wrong."""
        if unit and unit_fits(unit, binding) is False:
            raise FileError(self.place, wrong_unit(unit, binding), line)

    def _count(self, reason: str) -> None:
        is_listed = reason in self.left_out or len(self.left_out) < _MAX_REASONS
        self.left_out[reason if is_listed else "cells that hold other text for a number"] += 1

    def _sorted(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Sorted in a temporary database, which spills to disk."""
        with in_temporary_folder(self.place), closing(sqlite3.connect("")) as scratch:
            scratch.execute("CREATE TABLE rows (time_s REAL, row BLOB)")
            scratch.executemany("INSERT INTO rows VALUES (?, ?)", ((r.time_s, msgpack.packb(r)) for r in rows))
            for (packed,) in scratch.execute("SELECT row FROM rows ORDER BY time_s, rowid"):
                source, time_s, readings = msgpack.unpackb(packed, use_list=False)
                yield Row(source, time_s, list(readings))


def _plain_readings(time_s: float, cells: Cells, group: _Group) -> list[Reading] | None:
    """The usual case, quickly: every cell is a plain number."""
    try:
        values = [float(cells[at]) for at in group.columns]
    except ValueError:
        return None
    return list(zip(group.fields, repeat(time_s), values, repeat(None))) if math.isfinite(sum(values)) else None
