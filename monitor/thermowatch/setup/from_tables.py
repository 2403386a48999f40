"""A survey of tables, through the readers that `replay` uses. They are told that every field is wanted."""

import dataclasses
import glob
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from thermowatch.contract import Signal
from thermowatch.engine.bindings import Binding
from thermowatch.engine.records import Row
from thermowatch.engine.units import Conversion, is_unit
from thermowatch.files.errors import FileError
from thermowatch.files.layout import Layout, own_qualities
from thermowatch.files.series import Claim, Series, list_series
from thermowatch.files.sheets import Sheet, open_sheets
from thermowatch.files.table import Table
from thermowatch.files.wanted import Hit, split_unit
from thermowatch.formats.source import Source
from thermowatch.setup.asking import Asking
from thermowatch.setup.columns import These, layouts
from thermowatch.setup.draft import Line
from thermowatch.setup.survey import MAX_READINGS, Field, Survey, gather, refuse_too_many

_PATTERNS: dict[tuple[str, ...], str] = {("dmy",): "%d/%m/%Y %H:%M", ("mdy",): "%m/%d/%Y %H:%M"}
_ANY = Signal("any", "power", "")


@dataclass(frozen=True, slots=True)
class _AnyUnit(Binding):
    """Takes its values as they are, and notes the unit that a heading or a cell states."""

    stated: list[str] = dataclasses.field(default_factory=list)

    def conversion_of(self, unit: str) -> Conversion:
        if unit and not is_unit(unit):
            raise ValueError(unit)
        if unit and not self.stated:
            self.stated.append(unit)
        return Conversion(1.0, 0.0, False)


class _Found(NamedTuple):
    """Tables that are read alike, with their fields by name."""

    sheets: list[Sheet]
    lines: dict[str, Line]
    fields: dict[str, Field]

    def goes_with(self, other: "_Found") -> bool:
        """Not if they have the same fields at the same times, as those of two devices do."""
        settings, theirs = ({key: line.value for key, line in each.lines.items()} for each in (self, other))
        pairs = (
            (self.fields[name].samples, each.samples) for name, each in other.fields.items() if name in self.fields
        )
        return settings == theirs and all(len(own.keys() & new.keys()) <= max(len(new) / 5, 1) for own, new in pairs)

    def add(self, other: "_Found") -> None:
        self.sheets.extend(other.sheets)
        for name, field in other.fields.items():
            if (own := self.fields.setdefault(name, field)) is not field:
                own.samples.update(field.samples)


class _Allowance:
    """Of values to read. Each file has an even share, so that all fields are seen.

    A share of a day's export may be only its night, so tables that continue an earlier one have as much again.
    """

    def __init__(self, files: int) -> None:
        self._share, self._spare = MAX_READINGS // files, MAX_READINGS
        self._seen: set[frozenset[str]] = set()

    def rows(self, table: Table, names: frozenset[str], tables_in_file: int) -> Iterator[Row]:
        left, continues = self._share // tables_in_file, names in self._seen
        self._seen.add(names)
        for row in table:
            yield row
            if left > 0:
                left -= len(row.readings)
            else:
                self._spare -= len(row.readings)
            if left <= 0 and not (continues and self._spare > 0):
                return


def survey_tables(paths: Sequence[Path], survey: Survey) -> None:
    groups, allowance = list[_Found](), _Allowance(len(paths))
    for found in (found for path in paths for found in _read_file(path, survey, allowance)):
        if group := next((group for group in groups if group.goes_with(found)), None):
            group.add(found)
        else:
            groups.append(found)
        refuse_too_many(sum(len(group.fields) for group in groups), found.sheets[0].path)
    groups_in = Counter(path for group in groups for path in {sheet.path for sheet in group.sheets})
    for sheets, settings, fields in groups:
        lines, path = list(settings.values()), sheets[0].path
        if len(groups) > 1 and groups_in[path] == 1 and all(sheet.path == path for sheet in sheets):
            lines.insert(0, Line("files", glob.escape(path.name), "The other files belong to other sources."))
        name = survey.add_source(sheets[0].titles[0] if len(sheets) == 1 else "tables", lines)
        for field in fields.values():
            field.source, field.path = name, (name if len(groups) > 1 else "", *field.path)
        survey.fields += fields.values()


def _read_file(path: Path, survey: Survey, allowance: _Allowance) -> Iterator[_Found]:
    """A workbook may have sheets of notes beside its tables."""
    sheets = open_sheets(path)
    refusals = []
    for ways in sheets:
        asking = Asking()
        try:
            fields = asking.attempt(partial(_read_sheet, ways, asking, allowance, len(sheets)))
            yield _Found([ways[0]], asking.lines, fields)
        except FileError as refusal:
            refusals.append(refusal)
    if refusals and len(refusals) == len(sheets):
        raise refusals[0]
    survey.notes += map(str, refusals)


def _read_sheet(
    ways: list[Sheet], asking: Asking, allowance: _Allowance, sheets_in_file: int, source: Source
) -> dict[str, Field]:
    if source.encoding:
        ways = open_sheets(ways[0].path, source.encoding)[0]
    fields: dict[str, Field] = {}
    found = layouts(ways, asking)
    for layout in found:
        fields |= _read_layout(layout, asking, allowance, sheets_in_file * len(found))
    if not any(field.samples for field in fields.values()):
        raise FileError(ways[0].place, "it has no table of times and numbers, and no messages")
    return fields


def _read_layout(layout: Layout, asking: Asking, allowance: _Allowance, tables_in_file: int) -> dict[str, Field]:
    source, anything = asking.source, These(None)
    is_one_sensor = layout.value_at is not None and not source.name_field
    key_ats, listed_series = list_series(layout, source, These([]) if is_one_sensor else anything)
    others = {layout.quality_at, layout.unit_at, *layout.label_ats, *own_qualities(layout.names).values()}
    every = [series for series in listed_series if series.name and series.column not in others]
    refuse_too_many(len(every), layout.sheet.place)
    fields, claims = {}, {}
    for series, (name, path) in zip(every, _field_names(every), strict=True):
        if name in fields:
            raise FileError(layout.sheet.place, f"two columns are named {name!r}; rename or remove one", layout.line)
        fields[name] = Field("", name, path)
        claims[name] = Claim(Hit(1, "", name, unit=split_unit(series.name)[1]), series)
    bindings = {name: _AnyUnit(_ANY, 0, "", name, name, "", 1.0, 0.0, False, 0.0) for name in fields}
    anything.bindings = {("", name): binding for name, binding in bindings.items()}
    table = Table(layout, key_ats, {"": claims}, source, anything)
    table.survey()
    if "time_format" not in asking.lines and (pattern := _PATTERNS.get(table.stamps.orders)):
        asking.state("time_format", pattern, "A day past the 12th shows this order of day and month.")
    if table.stamps.are_elapsed and "time_unit" not in asking.lines:
        is_said = "sec" in (source.time or "").lower()
        asking.state("time_unit", "s", "The times count from a start.", "" if is_said else 'they may be "min" or "h"')
    for row in allowance.rows(table, frozenset(fields), tables_in_file):
        gather(fields, row.readings, row.time_s)
    for name, binding in bindings.items():
        fields[name].unit = next(iter(binding.stated), "")
    return fields


def _field_names(every: Sequence[Series]) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each one's name in a plant file, and its device and own name. Only labels that tell it from others are kept."""
    by_name: dict[str, list[set[str]]] = {}
    for series in every:
        by_name.setdefault(series.name, []).append(set(series.labels))
    common = {name: set.intersection(*labels) for name, labels in by_name.items()}
    for series in every:
        labels = [label for label in series.labels if label not in common[series.name]]
        device = " ".join(label.partition("=")[2] for label in labels)
        yield "@".join([series.name, *labels]), (device, series.name)
