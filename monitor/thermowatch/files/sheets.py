"""Rows of cells, from delimited text or from a workbook."""

import csv
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time
from itertools import islice
from pathlib import Path
from typing import Any

from thermowatch.files.errors import FileError
from thermowatch.files.streams import MAX_LINE_LENGTH, Lines, file_size, inner_name, is_gzip

MAX_HEAD_ROWS = 2000  # the header must be among these
MAX_WORKBOOK_BYTES = 500 << 20  # unpacked
MAX_SHEET_CELLS = 20_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_DELIMITERS = ",;\t|"
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')

Cells = list[Any]  # text; a workbook has floats too
Rows = Iterator[tuple[int, Cells]]  # each with its line


class Sheet:
    """One way to split a file into rows. It can be read any number of times."""

    def __init__(self, path: Path, delimiter: str = "", name: str = "") -> None:
        self.path, self.delimiter, self.name = path, delimiter, name
        self.place = f"{path}, sheet {name}" if name else str(path)
        self.titles = [title for title in (name, inner_name(path).stem) if title]

    def head(self) -> Rows:
        return islice(self.rows(0), MAX_HEAD_ROWS)

    def rows(self, after_line: int) -> Rows:
        raise NotImplementedError


class _TextSheet(Sheet):
    def __init__(self, path: Path, delimiter: str, encoding: str) -> None:
        super().__init__(path, delimiter)
        self._encoding = encoding

    def head(self) -> Rows:
        reader, size = csv.reader(Lines(self.path, self._encoding), delimiter=self.delimiter, skipinitialspace=True), 0
        with suppress(csv.Error):  # it may be the wrong delimiter
            for cells in islice(reader, MAX_HEAD_ROWS):
                yield reader.line_num, cells
                if (size := size + sum(map(len, cells)) + len(cells)) > MAX_LINE_LENGTH:
                    return

    def rows(self, after_line: int) -> Rows:
        lines = islice(Lines(self.path, self._encoding), after_line, None)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        line = after_line
        try:
            for cells in reader:
                line = after_line + reader.line_num
                yield line, cells
        except csv.Error as error:
            raise FileError(self.place, f"a quote is not closed, or is misplaced ({error})", line + 1) from None


class _Worksheet(Sheet):
    def __init__(self, path: Path, name: str, sheet: Any) -> None:
        super().__init__(path, name=name)
        self._sheet = sheet

    def rows(self, after_line: int) -> Rows:
        if self._sheet.start is not None:
            for line, cells in islice(enumerate(self._sheet.iter_rows(), 1), after_line, None):
                yield line, [cell if type(cell) in (str, float) else _as_text(cell) for cell in cells]


def _as_text(cell: object) -> str:
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)


def open_sheets(path: Path, encoding: str | None = None) -> list[list[Sheet]]:
    """For each sheet, the ways to read it: text has one for each delimiter."""
    if inner_name(path).suffix.lower() in WORKBOOK_SUFFIXES:
        return [[sheet] for sheet in _worksheets(path)]
    return [[_TextSheet(path, delimiter, encoding or "utf-8-sig") for delimiter in _DELIMITERS]]


def _worksheets(path: Path) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    if is_gzip(path):
        raise FileError(path, "a workbook is compressed already; unpack the gzip first")
    try:
        _check_size(path)
        with CalamineWorkbook.from_path(path) as book:
            return [
                _Worksheet(path, name, book.get_sheet_by_name(name, load_merged_cells=False))
                for name in book.sheet_names
            ]
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise FileError(path, f"not a workbook that can be read ({error}); save it as CSV") from None


def _check_size(path: Path) -> None:
    """A workbook is read whole, and a sheet takes memory for every cell up to its furthest."""
    size = file_size(path)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            for name in archive.namelist():
                with archive.open(name) as member:
                    extent = _EXTENT.search(member.read(4096))
                if extent and _column_number(extent[1]) * int(extent[2]) > MAX_SHEET_CELLS:
                    corner = (extent[1] + extent[2]).decode()
                    raise FileError(path, f"a sheet reaches {corner}, over {MAX_SHEET_CELLS:,} cells; save it as CSV")
    if size > MAX_WORKBOOK_BYTES:
        raise FileError(path, f"a workbook may unpack to {MAX_WORKBOOK_BYTES >> 20} MB at most; save it as CSV")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def cell_text(cell: object) -> str:
    return cell.strip().strip("\0") if isinstance(cell, str) else str(cell).removesuffix(".0")
