"""Any mix of files as one stream of records in time order."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from thermowatch.engine.plant import Plant
from thermowatch.engine.records import Message, Row
from thermowatch.files.captures import Capture, message_parser
from thermowatch.files.errors import FileError
from thermowatch.files.sheets import Sheet
from thermowatch.files.table import Table
from thermowatch.files.tables import TableFinder
from thermowatch.formats.base import Reading
from thermowatch.formats.times import iso_time

# A few values that differ at one time are a logger's hiccups. More mean that two things are being taken for one.
_FEW_CLASHES = 2
_FEW_CLASHES_EARLY = 500
_FEW_CLASHES_SHARE = 0.2

_Entry = tuple[float, Message | Row | None, Capture | Table]


class _Waiting(NamedTuple):
    """A source's row of the present time, which others may yet add to."""

    row: Row
    path: Path
    by_field: dict[str, Reading]  # filled when one does


class Records:
    """Iterable once. Raises FileError, when it is made or as it is read."""

    def __init__(self, plant: Plant, paths: Sequence[Path], sheets: Sequence[Sheet] = ()) -> None:
        self._left_out: Counter[str] = Counter()
        self._parts: list[Capture | Table] = []
        finder, unused = TableFinder(plant), {}
        for path in {path.resolve(): path for path in paths}.values():
            if parse := message_parser(path):
                self._parts.append(Capture(path, parse, self._left_out))
            else:
                tables, unused[path] = finder.tables(path)
                self._parts += tables
        self._sizes = [part.path.stat().st_size + 1 for part in self._parts]
        for sheet in sheets:
            tables, unused[sheet.path] = finder.tables(sheet.path, sheet)
            self._parts += tables
            self._sizes += [1] * len(tables)
        for path, why in unused.items():
            if why and not self._parts:
                raise FileError(path, why)
            if why:
                self._left_out[f"{path.name}: the whole file, since {why}"] = 1
        self.other_names = list(finder.names)  # in the tables, and wanted by no source
        self._tables = [part for part in self._parts if isinstance(part, Table)]
        self._rows = self._clashes = 0
        self._first_clash: FileError | None = None

    @property
    def left_out(self) -> Counter[str]:
        """How many lines, rows or cells were not used, by file and reason."""
        counts = self._left_out.copy()
        for table in self._tables:
            counts.update({f"{table.path.name}: {why}": count for why, count in table.left_out.items()})
        return counts

    def progress(self) -> float:
        done = sum(part.progress() * size for part, size in zip(self._parts, self._sizes, strict=True))
        return done / sum(self._sizes) if self._parts else 1.0

    def __iter__(self) -> Iterator[Message | Row]:
        for table in self._tables:
            table.survey()
        _refuse_shared_start(self._tables)
        waiting: dict[str, _Waiting] = {}
        now_s = None
        for time_s, record, part in heapq.merge(*map(_entries, self._parts), key=itemgetter(0)):
            if waiting and time_s != now_s:
                for held in waiting.values():
                    yield held.row
                waiting.clear()
            now_s = time_s
            if isinstance(record, Row):
                self._rows += 1
                if record.source in waiting:
                    self._join(waiting[record.source], record, part.path)
                else:
                    waiting[record.source] = _Waiting(record, part.path, {})
            elif record is not None:
                yield record
        self._refuse_many_clashes(_FEW_CLASHES)
        yield from (held.row for held in waiting.values())

    def _join(self, held: _Waiting, later: Row, path: Path) -> None:
        """The first value of a field stands."""
        row, known = held.row, held.by_field
        if not known:
            known.update((one[0], one) for one in row.readings)
        again = [one for one in later.readings if one[0] in known]
        new = {one[0]: one for one in later.readings if one[0] not in known}
        known.update(new)
        row.readings.extend(new.values())
        if differing := [one for one in again if one != known[one[0]]]:
            self._clashes += 1
            self._left_out[f"{path.name}: rows with other values for a time that has some"] += 1
            self._first_clash = self._first_clash or _clash(differing[0][0], row.time_s, held.path, path)
            self._refuse_many_clashes(_FEW_CLASHES_EARLY)
        elif again:
            self._left_out[f"{path.name}: rows that repeat another"] += 1

    def _refuse_many_clashes(self, few: int) -> None:
        if self._first_clash and self._clashes > max(few, _FEW_CLASHES_SHARE * self._rows):
            raise self._first_clash


def read_records(plant: Plant, paths: Iterable[Path]) -> Records:
    return Records(plant, [Path(path) for path in paths])


def _entries(part: Capture | Table) -> Iterator[_Entry]:
    if isinstance(part, Capture):
        yield from ((message.arrival_s, message, part) for message in part)
        return
    yield part.course.first_s, None, part  # so that a file is not open before its time has come
    for row in part:
        yield row.time_s, row, part


def _clash(field: str, time_s: float, first: Path, second: Path) -> FileError:
    cause = f"{field!r} has two values at {iso_time(time_s)}, and at many other times"
    if first != second:
        return FileError(second, f"{cause}, here and in {first}; give each device its own source, with `files`")
    return FileError(second, f"{cause}; name a column of devices with `device_field`, or export the times in full")


def _refuse_shared_start(tables: Sequence[Table]) -> None:
    """Separate runs each count from their own start, and would be shuffled into one."""
    furthest: dict[tuple[str, str], Table] = {}  # by field, the table that has gone on longest
    for table in sorted((table for table in tables if table.stamps.are_elapsed), key=lambda one: one.course.first_s):
        for field in sorted(table.fields):
            other = furthest.get(field)
            if other and table.course.first_s < min(table.course.last_s, other.course.last_s):
                cause = f"it counts time from its own start, as {other.place} does, so they overlap; take one at a time"
                raise FileError(table.place, cause)
            if not other or table.course.last_s > other.course.last_s:
                furthest[field] = table
