"""A survey of tables, through the readers that `replay` uses. They are told that every field is wanted."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from thermowatch.contract import Signal
from thermowatch.engine.bindings import Binding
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
    sheet: Sheet
    lines: dict[str, Line]
    fields: list[Field]


def survey_tables(paths: Sequence[Path], survey: Survey) -> None:
    """Tables share a source if they are read alike, unless they have the same fields at the same times."""
    groups: list[list[_Found]] = []
    for found in (found for path in paths for found in _read_file(path, survey)):
        if group := next((group for group in groups if all(_go_together(found, each) for each in group)), None):
            group.append(found)
        else:
            groups.append([found])
    for group in groups:
        lines, sheet = list(group[0].lines.values()), group[0].sheet
        others = {found.sheet.path for each in groups if each is not group for found in each}
        if others and len({found.sheet.path for found in group}) == 1 and sheet.path not in others:
            lines.insert(0, Line("files", re.sub(r"[*?[]", r"[\g<0>]", sheet.path.name), "Other files are others'."))
        name = survey.add_source(sheet.titles[0] if len(group) == 1 else "tables", lines)
        merged: dict[str, Field] = {}
        for field in (field for found in group for field in found.fields):
            field.source, field.path = name, (name if len(groups) > 1 else "", *field.path)
            merged.setdefault(field.name, field).samples.update(field.samples)
        survey.fields += merged.values()
    refuse_too_many(len(survey.fields), paths[0])


def _go_together(one: _Found, other: _Found) -> bool:
    settings, theirs = ({key: line.value for key, line in each.lines.items()} for each in (one, other))
    times = {field.name: field.samples.keys() for field in other.fields}
    shared = (
        len(field.samples.keys() & times.get(field.name, ())) / max(len(field.samples), 5) for field in one.fields
    )
    return settings == theirs and all(share <= 0.2 for share in shared)


def _read_file(path: Path, survey: Survey) -> Iterator[_Found]:
    """A workbook may have sheets of notes beside its tables."""
    sheets = open_sheets(path)
    refusals = []
    for at, ways in enumerate(sheets):
        asking = Asking()
        try:
            fields = asking.attempt(partial(_read_sheet, path, ways, asking))
            yield _Found(sheets[at][0], asking.lines, fields)
        except FileError as refusal:
            refusals.append(refusal)
    if refusals and len(refusals) == len(sheets):
        raise refusals[0]
    survey.notes += map(str, refusals)


def _read_sheet(path: Path, ways: list[Sheet], asking: Asking, source: Source) -> list[Field]:
    if source.encoding:
        ways = open_sheets(path, source.encoding)[0]
    fields: dict[str, Field] = {}
    found = layouts(ways, asking)
    for layout in found:
        fields |= _read_layout(layout, asking, MAX_READINGS // len(found))
    if not any(field.samples for field in fields.values()):
        raise FileError(ways[0].place, "it has no table of times and numbers, and no messages")
    return list(fields.values())


def _read_layout(layout: Layout, asking: Asking, most_readings: int) -> dict[str, Field]:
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
    for row in table:
        gather(fields, row.readings, row.time_s)
        if (most_readings := most_readings - len(row.readings)) < 0:
            break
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
