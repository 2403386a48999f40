"""From files or a broker's messages to the text of a plant file."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from thermowatch.engine.blanks import BLANK
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.errors import BadInput
from thermowatch.files.captures import Capture, message_parser
from thermowatch.files.names import listed
from thermowatch.setup.assets import asset_lines, sends_changes_only, source_of
from thermowatch.setup.draft import CHECK, Line, Section, as_text
from thermowatch.setup.from_messages import survey_messages, within_limits
from thermowatch.setup.from_tables import survey_tables
from thermowatch.setup.grouping import Grouping
from thermowatch.setup.kinds import finder
from thermowatch.setup.matching import Unit, signal_of
from thermowatch.setup.measures import ANY_WATER_C, converted, temperature_unit
from thermowatch.setup.points import Point, read_points
from thermowatch.setup.repeats import with_each
from thermowatch.setup.survey import Field, Survey
from thermowatch.setup.words import tokens

_HEAD = (
    "A thermowatch plant file, drafted from {place}. Each comment gives the evidence for the line under it. "
    f"Fill in what the data could not tell, read the lines under {CHECK.strip(': ')}, and then run `thermowatch check`."
)
_UNUSED_SHOWN = 200


def survey_files(paths: Sequence[Path]) -> Survey:
    survey, parsers = Survey(), {path: message_parser(path) for path in paths}
    captures = [Capture(path, parse, Counter()) for path, parse in parsers.items() if parse]
    messages = within_limits(message for capture in captures for message in capture)
    survey_messages(list(messages), survey, str(paths[0]))
    if tables := [path for path, parse in parsers.items() if not parse]:
        survey_tables(tables, survey)
    return survey


def plant_text(survey: Survey, place: str, kinds: Sequence[str] = (), mqtt: Sequence[Line] = ()) -> str:
    """With no kinds, it has those that the data shows. Raises BadInput if there is none."""
    if not (points := read_points(survey.fields)):
        raise BadInput(f"{place}: no field was found. {' '.join(survey.notes[:3])}".strip())
    if not (units := Grouping(kinds or KIND_NAMES, bool(kinds)).units(points)):
        names = listed([point.name for point in points])
        raise BadInput(
            f"{place}: no kind of asset shows in {names}; name it with --kind, as one of {', '.join(KIND_NAMES)}"
        )
    used, first_source = {field for unit in units for field in unit.fields}, points[0].field.source
    by_source: dict[str, list[Field]] = {source_of(unit, first_source): [] for unit in units}
    for field in used:
        by_source.setdefault(field.source, []).append(field)
    scales = _temperature_units(units)
    change_only = {name for name, fields in by_source.items() if fields and sends_changes_only(fields)}
    sources = [
        Section(("sources", name), _source_lines(lines, scales.get(name), name in change_only))
        for name, lines in survey.sources.items()
        if name in by_source
    ]
    assets: dict[str, Section] = {}
    for unit in units:
        if finish := getattr(finder(unit.kind), "finish", None):
            finish(unit, partial(_celsius, scales))
        name = _name(unit, assets)
        assets[name] = Section(("assets", name), asset_lines(unit, source_of(unit, first_source), change_only))
    unused = [f"{point.name!r:.100} ({point.field.range_text})" for point in points if point.field not in used]
    more = f", and {len(unused) - _UNUSED_SHOWN:,} more" * (len(unused) > _UNUSED_SHOWN)
    notes = [*survey.notes[:20], *([f"Not used: {', '.join(unused[:_UNUSED_SHOWN])}{more}."] if unused else ())]
    head = Section((), [Line("", None, _HEAD.format(place=place)), *survey.top])
    tail = Section((), [Line("", None, note) for note in notes])
    return as_text([head, Section(("mqtt",), list(mqtt)), *with_each(sources), *with_each(list(assets.values())), tail])


def _source_lines(lines: list[Line], scale: Line | None, is_change_only: bool) -> list[Line]:
    if is_change_only and not any(line.value == "sparkplug" for line in lines):  # whose values hold anyway
        why, doubt = "No field repeats its value, and some come seldom.", "remove this if points are sent on a timer"
        lines = [*lines, Line("change_only", True, why, doubt)]
    return [*lines, *([scale] if scale else ())] or [Line("", None, "It needs no setting.")]


def _temperature_units(units: Sequence[Unit]) -> dict[str, Line]:
    """For each source that has temperatures with no stated unit."""
    readings: dict[str, list] = {}
    stated: dict[str, set[str]] = {}
    unusual: dict[str, set[str]] = {}
    for unit in units:
        if find_unusual := getattr(finder(unit.kind), "unusual_units", None):
            unusual.setdefault(source_of(unit, ""), set()).update(find_unusual(unit))
        for role in (role for role in unit.roles if role.typical_c):
            widest_c = signal_of(unit.kind, role.signal).usual or ANY_WATER_C
            for point in (each.point for each in unit.matches.get(role.signal, ())):
                if point.unit:
                    stated.setdefault(point.field.source, set()).add(point.unit)
                else:
                    readings.setdefault(point.field.source, []).append((point, role.typical_c, widest_c))
    return {
        source: temperature_unit(each, stated.get(source, set()), unusual.get(source, set()))
        for source, each in readings.items()
    }


def _celsius(scales: dict[str, Line], point: Point, value: float) -> float | None:
    unit = point.unit or scales[point.field.source].value
    return None if unit.startswith(BLANK) else converted(value, unit)


def _name(unit: Unit, taken: dict[str, Section]) -> str:
    """Its label, after its kind unless the label says that already."""
    title, label = unit.title or unit.kind, re.sub(r"[^\w-]+", "-", unit.label).strip("-")[:60]
    is_said = set(tokens(title)) <= set(tokens(label))
    name = stem = label if is_said else "-".join(filter(None, [title, label]))
    number = 1
    while name in taken:
        name = f"{stem}-{(number := number + 1)}"
    return name
