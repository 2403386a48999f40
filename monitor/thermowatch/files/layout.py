"""Where a table has its header, its times and its values."""

import dataclasses
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise

from thermowatch.files.body import DATE_LIKE, Body, Scratch, SizedRows, Strips, is_datum
from thermowatch.files.errors import FileError
from thermowatch.files.sheets import Cells, Sheet, cell_text
from thermowatch.files.wanted import Wanted, folded, split_unit
from thermowatch.formats.source import Source

# The usual names of columns, as `_word` writes them.
_TIME_WORDS = {"time", "timestamp", "datetime", "tstamp", "ts", "timeutc", "dateutc", "timestamputc", "localtime"}
_ELAPSED_WORDS = {"seconds", "elapsed", "elapsedtime", "elapsedseconds", "times", "epoch", "unixtime"}
_VALUE_WORDS = {"value", "objectvalue", "val", "reading", "v"}
_QUALITY_WORDS = {"quality", "status", "q"}
_UNIT_WORDS = {"unit", "units", "uom"}
_DEVICE_WORDS = {"device", "deviceid", "site", "station", "stationid", "asset", "host", "namepathreference"}
_INFLUX_COLUMNS = {"", "result", "table", "_start", "_stop", "_time", "_value", "_field"}
_CLOCK_ONLY = re.compile(r"\d\d?:\d\d")
_POINT_KEY = re.compile(r"Point_\d+:")
_OWN_QUALITY = re.compile(r"(.+?)(?<![ .:/(])[ .:/(]+quality\)?")
_SURE = 4
_FIRST_ROWS = 50  # among which a table with no header must begin
MAX_LABEL_COLUMNS = 100


@dataclass(frozen=True)
class Layout:
    """A wide table has a column for each name. A long one has `value_at`, and its names in a column or a title."""

    body: Body
    rows: Callable[[], SizedRows]  # with a cell for each of `names`, as far as the row goes
    names: list[str]
    titles: list[str]  # those that are wanted names
    time_at: int | None
    date_at: int | None
    columns: Sequence[int]  # the others that go with this time
    value_at: int | None = None
    quality_at: int | None = None
    unit_at: int | None = None
    label_ats: tuple[int, ...] = ()

    @property
    def sheet(self) -> Sheet:
        return self.body.sheet

    @property
    def line(self) -> int:
        """That of the header."""
        return self.body.line


def own_qualities(names: Sequence[str]) -> dict[str, int]:
    """The columns such as `T01.Quality`, by the folded name of the column that they mark."""
    return {parts[1]: at for at, name in enumerate(names) if (parts := _OWN_QUALITY.fullmatch(folded(name)))}


def _word(name: str) -> str:
    return re.sub(r"[ /<>#-]", "", folded(split_unit(name)[0]))


def _find(names: Sequence[str], stated: str | None, words: set[str] | frozenset[str] = frozenset()) -> list[int]:
    """The columns with the stated name, else those with a usual one. An empty name states that there is none."""
    if stated == "":
        return []
    if stated:
        key = folded(stated)
        found = [at for at, name in enumerate(names) if key in (folded(name), folded(split_unit(name)[0]))]
        if found:
            return [at for at in found if names[at] == stated] or found
    return [at for at, name in enumerate(names) if _word(name) in words] if words else []


def find_layouts(ways: Sequence[Sheet], source: Source, wanted: Wanted, scratch: Scratch) -> list[Layout]:
    """One layout for each time column, under the row that looks most like a header. None for an empty sheet."""
    best: tuple[tuple[int, int, int], Sheet, list[str]] | None = None
    for sheet in ways:
        for line, cells in sheet.head():
            if best and best[0][0] == _SURE and line > -best[0][1]:
                break
            names = [cell_text(cell) for cell in cells]
            if any(names) and len(names) > 1:
                score = (_rank(names, source, wanted), -line, len(names))
                best = max(best or (score, sheet, names), (score, sheet, names), key=lambda entry: entry[0])
    if source.columns and not (best and best[0][0] > 1) and (bare := first_bare_row(ways)):
        sheet, line, cells = bare
        if not _filled_width(cells) <= len(source.columns) <= len(cells):
            cause = f"`columns` names {len(source.columns)} columns, but this row has {_filled_width(cells)}"
            raise FileError(sheet.place, cause, line)
        return list(_layouts(sheet, line - 1, list(source.columns), source, wanted, scratch))
    return list(_layouts(best[1], -best[0][1], best[2], source, wanted, scratch)) if best else []


def first_bare_row(ways: Sequence[Sheet]) -> tuple[Sheet, int, Cells] | None:
    """The first row of data, if no row above it is full enough to be its header."""
    # Where commas and another sign both split it into data, the commas are decimal marks.
    sheet = max(reversed(ways), key=lambda way: sum(_is_data(cells) for _, cells in islice(way.head(), _FIRST_ROWS)))
    rows = [(line, cells) for line, cells in islice(sheet.head(), _FIRST_ROWS) if len(cells) > 1]
    widths = Counter(len(cells) for _, cells in rows if _is_data(cells))
    width = max(widths, key=widths.__getitem__, default=0)
    for line, cells in rows:
        if len(cells) == width and _is_data(cells):
            return sheet, line, cells
        if 0 < width - 1 <= sum(map(bool, map(cell_text, cells))) and _filled_width(cells) >= width:
            break
    return None


def _is_data(cells: Cells) -> bool:
    """A time and a value at least, and no word before them, as a title or a header of numbered points would have."""
    filled = [text for text in map(cell_text, cells[:20]) if text]
    data = [text for text in filled if is_datum(text)]
    return len(data) > 1 and (is_datum(filled[0]) or any(map(DATE_LIKE.match, data)))


def _filled_width(cells: Cells) -> int:
    return max((at + 1 for at, cell in enumerate(cells) if cell_text(cell)), default=0)


def _rank(names: list[str], source: Source, wanted: Wanted) -> int:
    filled = [name for name in names if name]
    has_time = _find(filled, source.time, _TIME_WORDS | _ELAPSED_WORDS | {"date"})
    if not has_time and any(map(is_datum, filled[:20])):
        return 0
    if any(map(wanted.look_up, filled)):
        return _SURE if has_time else 3
    if _find(filled, source.value_field, _VALUE_WORDS) or (has_time and "Point_1" in filled):
        return _SURE if has_time and len(filled) > 2 else 2
    return 1 + bool(has_time) if not any(map(is_datum, filled[:20])) else 0


def _layouts(
    sheet: Sheet, line: int, header: list[str], source: Source, wanted: Wanted, scratch: Scratch
) -> Iterator[Layout]:
    head = [(at, [cell_text(cell) for cell in cells]) for at, cells in islice(sheet.head(), line + 20)]
    above = [cells for at, cells in head if at < line and cells]
    points = {cells[0][:-1]: cells[1] for cells in above if len(cells) > 1 and _POINT_KEY.fullmatch(cells[0])}
    names = [points.get(name, name) for name in header]
    history = [cells[0].removeprefix("history:").lstrip("/") for cells in above if cells[0].startswith("history:")]
    titles = [*filter(wanted.look_up, [*history, *(title.partition("/")[2] for title in history), *sheet.titles])]
    first = next((cells for at, cells in head if at > line and any(map(is_datum, cells))), [])
    first = [*first, *[""] * len(names)][: len(names)]

    time_ats, date_at = _time_columns(names, first, source)
    body = Body(sheet, line, header, time_ats)
    if len(time_ats) <= 1:
        time_at = next(iter(time_ats), None)
        columns = [at for at in range(len(names)) if at not in (time_at, date_at)]
        yield _with_roles(Layout(body, body.rows, names, titles, time_at, date_at, columns), source, wanted)
        return
    # A strip has one column of times with its values, and then those elsewhere that go with them.
    cuts = [at + 1 for at in time_ats[:-1]] if body.times_follow else time_ats[1:]
    spans = [range(start, end) for start, end in pairwise([0, *cuts, len(names)])]
    marks, parts = own_qualities(names), []
    for span in spans:
        elsewhere = dict.fromkeys([date_at, *(marks.get(folded(names[at])) for at in span)])
        parts.append([*span, *(at for at in elsewhere if at is not None and at not in span)])
    strips = Strips(body, parts, scratch)
    for strip, (time_at, span, ats) in enumerate(zip(time_ats, spans, parts, strict=True)):
        times = ats.index(time_at), None if date_at is None else ats.index(date_at)
        columns = [at for at in range(len(span)) if at not in times]
        layout = Layout(body, partial(strips.rows, strip), [names[at] for at in ats], titles, *times, columns)
        yield _with_roles(layout, source, wanted)


def _time_columns(names: list[str], first: Cells, source: Source) -> tuple[list[int], int | None]:
    """The columns of times, which all have one name; and that of dates, if they are apart."""
    dated = [at for at, cell in enumerate(first) if DATE_LIKE.match(cell)]
    clocked = [at for at, cell in enumerate(first) if _CLOCK_ONLY.match(cell)]
    found = _find(names, source.time, _TIME_WORDS) or _find(names, None, {"date"}) or dated
    found = found or _find(names, None, _ELAPSED_WORDS)
    if len({folded(names[at]) for at in found}) > 1:
        return [], None
    if len(found) == 1 and found[0] not in clocked and len(clocked) == 1 and ":" not in first[found[0]]:
        is_date = found[0] in dated or _word(names[found[0]]) == "date"
        return (clocked, found[0]) if is_date else (found, None)
    dates = _find(names, source.date, {"date"}) or dated
    return found, dates[0] if found and found[0] in clocked and (len(dates) == 1 or source.date) and dates else None


def _with_roles(layout: Layout, source: Source, wanted: Wanted) -> Layout:
    own = set(layout.columns)
    names = [name if at in own else "" for at, name in enumerate(layout.names)]
    filled = [at for at, name in enumerate(names) if name]
    is_wide = not _find(names, source.name_field) and any(wanted.look_up(names[at]) for at in filled)
    value_ats = [] if is_wide else _find(names, source.value_field, _VALUE_WORDS) or filled * (len(filled) == 1)
    # In a wide table a column named Status may be anything.
    quality_ats = _find(names, source.quality_field, _QUALITY_WORDS if value_ats else {"quality"})
    unit_ats = _find(names, source.unit_field, _UNIT_WORDS if value_ats else set())
    label_ats = _find(names, source.device_field, _DEVICE_WORDS)
    unit_ats = [at for at in unit_ats if at not in label_ats]
    if "_field" in names:
        taken = {*quality_ats, *unit_ats}
        label_ats = [at for at in filled if names[at] not in _INFLUX_COLUMNS and at not in taken]
    if len(label_ats) > MAX_LABEL_COLUMNS:
        raise FileError(layout.sheet.place, f"{MAX_LABEL_COLUMNS} columns at most may name the device", layout.line)
    return dataclasses.replace(
        layout,
        value_at=next(iter(value_ats), None),
        quality_at=next(iter(quality_ats), None),
        unit_at=next(iter(unit_ats), None),
        label_ats=tuple(label_ats),
    )


def stated_name_columns(layout: Layout, source: Source) -> list[int]:
    return _find(layout.names, source.name_field)
