"""From a file to the tables in it that a plant file wants."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from thermowatch.engine.plant import Plant
from thermowatch.files.body import Scratch
from thermowatch.files.errors import FileError
from thermowatch.files.layout import Layout, find_layouts, first_bare_row
from thermowatch.files.names import listed, near_matches
from thermowatch.files.series import claim, encoding_of, list_series, names_file, owners
from thermowatch.files.sheets import Sheet, head_limit_note, open_sheets
from thermowatch.files.table import Table
from thermowatch.files.wanted import Wanted, folded
from thermowatch.formats.source import Source

_FOR_MESSAGES = {"topic", "format", "change_only", "heartbeat", "availability", "rebirth", "primary_host"}
_NOT_FOR_TABLES = {*_FOR_MESSAGES, "temperature_unit", "files", "encoding"}


class TableFinder:
    def __init__(self, plant: Plant) -> None:
        self._plant, self._wanted, self._scratch = plant, Wanted(plant), Scratch()
        self.names: dict[str, None] = {}  # of the series that no source took
        # Sources that read tables alike share one pass over a file.
        self._alike: dict[str, dict[str, Source]] = {}
        for name, source in plant.sources.items():
            self._alike.setdefault(source.model_dump_json(exclude=_NOT_FOR_TABLES), {})[name] = source

    def tables(self, path: Path, sheet: Sheet | None = None) -> tuple[list[Table], str]:
        """The tables of a file, or of a sheet that is in memory; or none, and why."""
        names: dict[str, None] = {}
        sheets = [[sheet]] if sheet else open_sheets(path, encoding_of(self._plant, path))
        tables = [table for ways in sheets for table in self._in_sheet(ways, names)]
        self.names |= names
        if not tables and any(map(first_bare_row, sheets)) and not any(s.columns for s in self._plant.sources.values()):
            return (
                [],
                f"it has no header row; name its columns in order, as in {self._example_columns()} under its source",
            )
        note = head_limit_note(sheet for ways in sheets for sheet in ways)
        return tables, "" if tables else self._why_none(path, list(names), note)

    def _in_sheet(self, ways: Sequence[Sheet], names: dict[str, None]) -> Iterator[Table]:
        found = []
        for sources in self._alike.values():
            settings = next(iter(sources.values()))
            for layout in find_layouts(ways, settings, self._wanted, self._scratch):
                key_ats, series = list_series(layout, settings, self._wanted)
                found.append((layout, key_ats, claim(layout, series, sources, self._wanted), settings))
                names.update({one.name: None for one in series if not self._wanted.look_up(one.name)})
        chosen = owners(ways[0], [claims for _, _, claims, _ in found], self._plant, self._wanted)
        for layout, key_ats, claims, settings in found:
            if claims := {name: fields for name, fields in claims.items() if name in chosen}:
                if layout.time_at is None:
                    which = f"no column {settings.time!r}" if settings.time else "no one column of times"
                    cause = f"there is {which} among {listed(layout.names)}; name it with the source's `time`"
                    raise FileError(layout.sheet.place, cause, layout.line)
                if not any(self._plant.sources[name].topic for name in claims):  # or it may be meant for messages
                    _require_named_columns(layout, settings)
                yield Table(layout, key_ats, claims, settings, self._wanted)

    def _example_columns(self) -> str:
        fields = list(dict.fromkeys(field for _, field in self._wanted.bindings))
        return f"columns = {json.dumps(['time', *fields[:2]], ensure_ascii=False)[:-1]}{', ...' * (len(fields) > 2)}]"

    def _why_none(self, path: Path, names: list[str], limit_note: str) -> str:
        sources = self._plant.sources
        if all(source.files and not names_file(source, path) for source in sources.values()):
            return f"its name fits no source's `files` ({listed([str(s.files) for s in sources.values()])})"
        if not names:
            return f"it has no header with a wanted field, and no messages{limit_note}"
        if all(folded(name) == "value" for name in names):
            return "it has a column of values, but neither a column nor its own name says of which wanted field"
        fields = list(dict.fromkeys(field for _, field in self._wanted.bindings))
        near = next((f"; for {f!r}, did you mean {m[0]!r}?" for f in fields[:50] if (m := near_matches(f, names))), "")
        return f"it has none of the fields {listed(fields)}, but {listed(names)}{near or limit_note}"


def _require_named_columns(layout: Layout, source: Source) -> None:
    """A slip in one of these names would let bad values, or those in another unit, pass for good."""
    for key, at in (("quality_field", layout.quality_at), ("unit_field", layout.unit_at)):
        if (name := getattr(source, key)) and at is None and name not in layout.body.header:
            cause = f"`{key}` cannot take effect: there is no column {name!r} among {listed(layout.names)}"
            raise FileError(layout.sheet.place, cause, layout.line)
