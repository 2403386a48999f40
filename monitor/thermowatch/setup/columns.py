"""What a table's columns are for, by their headings and their cells, as the settings that say so."""

import random
from collections.abc import Sequence
from itertools import islice

from thermowatch.files.body import DATE_LIKE, Scratch, is_datum
from thermowatch.files.errors import FileError
from thermowatch.files.layout import Layout, find_layouts, first_bare_row
from thermowatch.files.names import listed
from thermowatch.files.numbers import is_number
from thermowatch.files.sheets import Sheet, cell_text
from thermowatch.files.wanted import Hit, Wanted
from thermowatch.setup.asking import Asking
from thermowatch.setup.words import is_named

_FIRST_CELLS, _LATER_CELLS = 20_000, 200_000
_JUDGED_CELLS = 200  # of a column
_STRIDE = 97  # through the later rows, for a long table that gives one series after another

_ROLES = ("value", "name", "quality", "unit")

_Columns = dict[int, list[str]]


class These(Wanted):
    def __init__(self, names: Sequence[str] | None) -> None:
        """None wants any name."""
        self.bindings, self._names = {}, None if names is None else set(names)

    def look_up(self, name: str) -> list[Hit]:
        return [Hit(1, "", name)] if name and (self._names is None or name in self._names) else []


def layouts(ways: list[Sheet], asking: Asking) -> list[Layout]:
    """The table is first taken for a wide one. Its cells then show whether it is long, and which column has times."""
    if bare := first_bare_row(ways):
        names = ["time", *(f"column {number}" for number in range(2, len(bare[2]) + 1))]
        asking.state("columns", names, "The table has no header.", "the first column is taken for the time")
    header = list(asking.source.columns) or _header(ways)
    wanted = These([name for name in header if not is_named(name, "time", "date")])
    if not (found := find_layouts(ways, asking.source, wanted, Scratch())):
        return []
    layout, cells = found[0], _some_cells(found[0])
    time_at = layout.time_at if layout.time_at is not None else _time_column(layout, cells)
    if layout.names[time_at] and "time" not in asking.lines:
        is_sure = layout.time_at is not None or is_named(layout.names[time_at], "time", "date")
        asking.state("time", layout.names[time_at], "It holds the times.", "" if is_sure else "another column may too")
    others = {at: cells[at] for at in layout.columns if at != time_at and layout.names[at] and any(cells[at])}
    worded = [at for at, texts in others.items() if _is_worded(texts)]
    if _is_long(layout, others, worded, asking):
        above = (cell_text(row[0]) for _, row in islice(layout.sheet.head(), layout.line) if row)
        titles = [text.partition(":")[2].lstrip("/") for text in above if text.startswith("history:")]
        wanted = These([] if "name_field" in asking.lines else titles or layout.sheet.titles[:1])
    else:
        keys = [cells[at] for at in (time_at, layout.date_at) if at is not None]
        _find_devices(layout, keys, {at: others[at] for at in worded}, asking)
    return find_layouts(ways, asking.source, wanted, Scratch())


def _header(ways: list[Sheet]) -> list[str]:
    """The fullest row above the data, in the way of splitting that gives most data."""
    best: tuple[int, list[str]] = (0, [])
    for sheet in ways:
        rows = ([text for text in map(cell_text, cells) if text] for _, cells in sheet.head())
        fullest: list[str] = []
        for texts in rows:
            if len(texts) >= len(fullest) / 2 and len(fullest) > 1 and sum(map(is_datum, texts[:20])) > 1:
                best = max(best, (len(fullest), fullest), key=lambda entry: entry[0])
                break
            if len(texts) > len(fullest) or any(is_named(text, "time", "date") for text in texts[:3] if texts[1:]):
                fullest = texts
    return best[1]


def _some_cells(layout: Layout) -> _Columns:
    width, rows = len(layout.names), (cells for _, cells, _ in layout.rows())
    some = [*islice(rows, max(_FIRST_CELLS // width, 20)), *islice(rows, 0, _STRIDE * (_LATER_CELLS // width), _STRIDE)]
    return {at: [cell_text(row[at]) if at < len(row) else "" for row in some] for at in range(width)}


def _is_worded(texts: list[str]) -> bool:
    """Whether at most half are numbers or times. They are drawn at random, since a long table's rows take turns."""
    filled = list(filter(None, texts))
    some = random.Random(0).sample(filled, min(len(filled), _JUDGED_CELLS))
    return 2 * sum(map(is_datum, some)) <= len(some)


def _time_column(layout: Layout, cells: _Columns) -> int:
    for at, texts in cells.items():
        if layout.names[at] and (is_named(layout.names[at], "time", "date") or any(map(DATE_LIKE.match, texts[:5]))):
            return at
    cause = f"there is no column of times among {listed(layout.names)}; give it the heading `time`"
    raise FileError(layout.sheet.place, cause, layout.line)


def _is_long(layout: Layout, cells: _Columns, worded: list[int], asking: Asking) -> bool:
    """A long table has one column of values. One of names goes with it, unless the table is of one sensor."""
    named = {role: [at for at in cells if is_named(layout.names[at], role)] for role in _ROLES}
    marks = {*named["quality"], *named["unit"]}
    numbers = [at for at in cells if at not in marks and at not in worded and any(map(is_number, cells[at]))]
    worded = [at for at in worded if at not in {*marks, *named["value"]} and not cells[at][0].startswith("{")]
    if not (values := named["value"] or (numbers if len(numbers) == 1 and worded else [])):
        return False
    asking.state("value_field", layout.names[values[0]], "It is the one column of values.")
    for role in ("quality", "unit"):
        if named[role]:
            asking.state(f"{role}_field", layout.names[named[role][0]], f"Its heading says that it holds the {role}.")
    counts = {at: len(set(cells[at])) for at in {*worded, *named["name"]} - {values[0]}}
    influx = [at for at in cells if layout.names[at] == "_field"]
    if possible := influx or [at for at in sorted(counts) if counts[at] > 1 or at in named["name"]]:
        # Of two columns that name the point, such as a code and an alias, words say more.
        name_at = max(possible, key=lambda at: (at not in layout.label_ats, at in worded, counts[at]))
        asking.state("name_field", layout.names[name_at], "Each row is one point, which this column names.")
        _find_devices(layout, [cells[name_at]], {at: cells[at] for at in worded if at != name_at}, asking)
    return True


def _find_devices(layout: Layout, keys: list[list[str]], worded: _Columns, asking: Asking) -> None:
    """A column names devices if it tells apart rows that are alike in their keys: their time, or their point."""
    alone = len(set(zip(*keys, strict=True)))
    counts = {at: len(set(zip(*keys, texts, strict=True))) for at, texts in worded.items()}
    if counts and not layout.label_ats and max(counts.values()) > 1.5 * alone:
        name = layout.names[max(counts, key=counts.__getitem__)]
        asking.state(
            "device_field", name, "Rows that are otherwise of one series differ in it.", "it is taken to name devices"
        )
