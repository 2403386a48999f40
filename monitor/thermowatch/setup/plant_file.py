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
from thermowatch.setup.matching import FoundAsset, signal_of
from thermowatch.setup.measures import ANY_WATER_C, converted, temperature_unit
from thermowatch.setup.points import Point, read_points
from thermowatch.setup.repeats import with_each
from thermowatch.setup.survey import Field, Survey
from thermowatch.setup.words import tokens

_HEAD = (
    "A thermowatch plant file, drafted from {place}. Each comment gives the evidence for the line under it. "
    f"Fill in what the data could not tell, read the lines under {CHECK.strip(': ')}, and then run `thermowatch check`."
)
_NOTES_SHOWN, _UNUSED_SHOWN = 20, 200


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
    if not (assets := Grouping(kinds or KIND_NAMES, bool(kinds)).assets(points)):
        names = listed([point.name for point in points])
        raise BadInput(
            f"{place}: no kind of asset shows in {names}; name it with --kind, as one of {', '.join(KIND_NAMES)}"
        )
    used, first_source = {field for asset in assets for field in asset.fields}, points[0].field.source
    by_source: dict[str, list[Field]] = {source_of(asset, first_source): [] for asset in assets}
    for field in used:
        by_source.setdefault(field.source, []).append(field)
    scales = _temperature_units(assets)
    change_only = {name for name, fields in by_source.items() if fields and sends_changes_only(fields)}
    sources = [
        Section(("sources", name), _source_lines(lines, scales.get(name), name in change_only))
        for name, lines in survey.sources.items()
        if name in by_source
    ]
    sections: dict[str, Section] = {}
    for asset in assets:
        if finish := getattr(finder(asset.kind), "finish", None):
            finish(asset, partial(_celsius, scales))
        name = _name(asset, sections)
        sections[name] = Section(("assets", name), asset_lines(asset, source_of(asset, first_source), change_only))
    notes = [*survey.notes[:_NOTES_SHOWN], *_about_unused([field for field in survey.fields if field not in used])]
    head = Section((), [Line("", None, _HEAD.format(place=place)), *survey.top])
    tail = Section((), [Line("", None, note) for note in notes])
    tables = [*with_each(sources), *with_each(list(sections.values()))]
    return as_text([head, Section(("mqtt",), list(mqtt)), *tables, tail])


def _about_unused(fields: Sequence[Field]) -> list[str]:
    shown = [f"{field.name!r:.100} ({field.range_text})" for field in fields[:_UNUSED_SHOWN]]
    if len(fields) > len(shown):
        shown.append(f"and {len(fields) - len(shown):,} more")
    return [f"Not used: {', '.join(shown)}."] if shown else []


def _source_lines(lines: list[Line], scale: Line | None, is_change_only: bool) -> list[Line]:
    if is_change_only and not any(line.value == "sparkplug" for line in lines):  # whose values hold anyway
        why, doubt = "No field repeats its value, and some come seldom.", "remove this if points are sent on a timer"
        lines = [*lines, Line("change_only", True, why, doubt)]
    return [*lines, *([scale] if scale else ())] or [Line("", None, "It needs no setting.")]


def _temperature_units(assets: Sequence[FoundAsset]) -> dict[str, Line]:
    """For each source that has temperatures with no stated unit."""
    readings: dict[str, list] = {}
    stated: dict[str, set[str]] = {}
    unusual: dict[str, set[str]] = {}
    for asset in assets:
        if find_unusual := getattr(finder(asset.kind), "unusual_units", None):
            unusual.setdefault(source_of(asset, ""), set()).update(find_unusual(asset))
        for role in (role for role in asset.roles if role.typical_c):
            widest_c = signal_of(asset.kind, role.signal).usual or ANY_WATER_C
            for point in (each.point for each in asset.matches.get(role.signal, ())):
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


def _name(asset: FoundAsset, taken: dict[str, Section]) -> str:
    """Its label, after its kind unless the label says that already."""
    title, label = asset.title or asset.kind, re.sub(r"[^\w-]+", "-", asset.label).strip("-")[:60]
    is_said = set(tokens(title)) <= set(tokens(label))
    name = stem = label if is_said else "-".join(filter(None, [title, label]))
    number = 1
    while name in taken:
        name = f"{stem}-{(number := number + 1)}"
    return name
