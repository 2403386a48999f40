"""The rows under a table's header, whole or cut into strips that each have their own column of times."""

import re
import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count

import msgpack

from thermowatch.files.errors import FileError
from thermowatch.files.numbers import is_number
from thermowatch.files.sheets import Cells, Sheet, cell_text

DATE_LIKE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ]+\w{1,9}[-/. ]+\d{2,4}|[A-Za-z]{3,9}\W+\d\d?\W+\d{4})")
# A short row costs as much as a full one, so a small file could otherwise stand for a vast table.
MAX_SPARSENESS = 100
_SPARSENESS_APPLIES_FROM = 5_000_000  # cells
_CELLS_IN_A_BATCH = 100_000

SizedRows = Iterator[tuple[int, Cells, int]]  # each with its line, and the number of cells that the whole row has


def is_datum(cell: str) -> bool:
    return is_number(cell) or bool(DATE_LIKE.match(cell))


class Body:
    def __init__(self, sheet: Sheet, line: int, header: list[str], time_ats: Sequence[int]) -> None:
        self.sheet, self.line, self.header = sheet, line, header
        self.width = max([*time_ats, *(at for at, name in enumerate(header) if name)]) + 1
        # As in `T01,time,T02,time`, where a time goes with the columns before it.
        self.times_follow = len(time_ats) > 1 and time_ats[-1] == self.width - 1 and any(header[: time_ats[0]])
        self._mark = header[time_ats[0] if time_ats else 0] or max(header, key=len)

    def rows(self) -> SizedRows:
        """After a later header, cells are put back in the first one's order."""
        header, mark, moves, room = self.header, self._mark, None, _SPARSENESS_APPLIES_FROM
        names, full = set(header), len(header)
        for line, cells in self.sheet.rows(self.line):
            if (length := len(cells)) == cells.count(""):
                continue
            if (room := room + MAX_SPARSENESS * length - full) < 0:
                cause = f"the header may be {MAX_SPARSENESS} times as long as the rows at most, and has {full:,} cells"
                raise FileError(self.sheet.place, cause, line)
            if mark in cells and not any(is_datum(cell_text(cell)) for cell in cells if cell not in names):
                moves = None if cells[:full] == header else self._places(cells)
            elif cells[1:3] == ["error", "reference"]:
                raise FileError(self.sheet.place, "the InfluxDB query failed here, so its results are partial", line)
            elif moves:
                yield line, [cells[at] if at < length else "" for at in moves], full
            else:
                yield line, cells, full if length > full and not any(map(cell_text, cells[full:])) else length

    def _places(self, later: Cells) -> list[int]:
        """Where each name is in a later header. Of several columns of times, each stays with its neighbour."""

        def with_neighbours(names: Cells) -> Iterator[tuple[object, object]]:
            return zip(names, ["", *names] if self.times_follow else [*names[1:], ""], strict=False)

        places: dict[object, int] = {}
        for at, pair in enumerate(with_neighbours(later)):
            places.setdefault(pair[0], at)
            if pair[0] == self._mark:
                places.setdefault(pair, at)
        return [places.get(pair, places.get(pair[0], len(later))) for pair in with_neighbours(self.header)]


@contextmanager
def in_temporary_folder(place: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise FileError(place, f"its rows cannot be sorted in the temporary folder: {error}") from None


class Scratch:
    """One temporary database for the strips of any number of files. It spills to disk."""

    def __init__(self) -> None:
        self.numbers = count()

    @cached_property
    def database(self) -> sqlite3.Connection:
        database = sqlite3.connect("", check_same_thread=False)  # any thread may collect it
        weakref.finalize(self, database.close)
        database.execute("CREATE TABLE batches (body, strip, batch, rows, PRIMARY KEY (body, strip, batch))")
        return database


class Strips:
    """Cuts a body up in one pass, so that reading a strip does not cost the whole table."""

    def __init__(self, body: Body, columns: Sequence[Sequence[int]], scratch: Scratch) -> None:
        """`columns` has those of each strip. A row is a strip's if it reaches the first of them."""
        self._body, self._columns, self._scratch = body, columns, scratch
        self._number: int | None = None

    def rows(self, strip: int) -> SizedRows:
        with in_temporary_folder(self._body.sheet.place):
            if self._number is None:
                self._number = self._cut()
            query = "SELECT batch, rows FROM batches WHERE body = ? AND strip = ? AND batch > ? ORDER BY batch LIMIT 1"
            batch = -1
            while found := self._scratch.database.execute(query, (self._number, strip, batch)).fetchone():
                batch = found[0]
                yield from msgpack.unpackb(found[1])

    def _cut(self) -> int:
        number = next(self._scratch.numbers)
        for batch, strips in enumerate(self._batches()):
            packed = ((number, strip, batch, msgpack.packb(rows)) for strip, rows in strips.items())
            self._scratch.database.executemany("INSERT INTO batches VALUES (?, ?, ?, ?)", packed)
        return number

    def _batches(self) -> Iterator[dict[int, list[tuple[int, Cells, int]]]]:
        strips: dict[int, list[tuple[int, Cells, int]]] = {}
        size = 0
        for line, cells, length in self._body.rows():
            for strip, ats in enumerate(self._columns):
                if ats[0] >= len(cells):
                    break
                part = [cells[at] if at < len(cells) else "" for at in ats]
                if part.count("") < len(part):
                    strips.setdefault(strip, []).append((line, part, length))
                    size += len(part)
            if size > _CELLS_IN_A_BATCH:
                yield strips
                strips, size = {}, 0
        yield strips
