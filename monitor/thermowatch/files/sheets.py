"""Rows of cells, from delimited text or from a workbook."""

import csv
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, time
from itertools import islice
from pathlib import Path
from typing import Any

from thermowatch.files.errors import FileError
from thermowatch.files.extents import check_cells, check_workbook
from thermowatch.files.streams import MAX_LINE_LENGTH, Lines, inner_name, is_gzip

MAX_HEAD_ROWS = 2000  # the header must be among these
MAX_HEAD_CELLS = 500_000
MAX_COLUMNS = 100_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_DELIMITERS = ",;\t|"

Cells = list[Any]  # text; a workbook has floats too
Rows = Iterator[tuple[int, Cells]]  # each with its line


class Sheet:
    """One way to split a file into rows. It can be read any number of times."""

    def __init__(self, path: Path, delimiter: str = "", name: str = "") -> None:
        self.path, self.delimiter, self.name = path, delimiter, name
        self.place = f"{path}, sheet {name}" if name else str(path)
        self.titles = [title for title in (name, inner_name(path).stem) if title]
        self.head_limit = ""  # the one that `head` has stopped at, if any

    def head(self) -> Rows:
        """The rows among which the header must be."""
        cell_count = size = 0
        for number, (line, cells) in enumerate(self._first_rows()):
            if len(cells) > MAX_COLUMNS:
                raise FileError(self.place, f"a table may have {MAX_COLUMNS:,} columns at most", line)
            if number == MAX_HEAD_ROWS:
                self.head_limit = f"{MAX_HEAD_ROWS:,} rows"
            elif cell_count > MAX_HEAD_CELLS:
                self.head_limit = f"{MAX_HEAD_CELLS:,} cells"
            elif size > MAX_LINE_LENGTH:
                self.head_limit = f"{MAX_LINE_LENGTH >> 20} MB"
            else:
                yield line, cells
                cell_count += len(cells) - cells.count("")
                size += len(cells) + sum(len(cell) for cell in cells if isinstance(cell, str))
                continue
            return

    def _first_rows(self) -> Rows:
        return self.rows(0)

    def rows(self, after_line: int) -> Rows:
        raise NotImplementedError


class _TextSheet(Sheet):
    def __init__(self, path: Path, delimiter: str, encoding: str) -> None:
        super().__init__(path, delimiter)
        self._encoding = encoding

    def _first_rows(self) -> Rows:
        reader = csv.reader(Lines(self.path, self._encoding), delimiter=self.delimiter, skipinitialspace=True)
        with suppress(csv.Error):  # it may be the wrong delimiter
            for cells in reader:
                yield reader.line_num, cells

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
                yield line, list(map(as_cell, cells))


def as_cell(cell: object) -> str | float:
    if isinstance(cell, str | float):
        return cell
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
        check_workbook(path)
        sheets: list[Sheet] = []
        cells = 0
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                check_cells(path, cells := cells + sheet.height * sheet.width)  # .xls and .ods do not tell beforehand
                sheets.append(_Worksheet(path, name, sheet))
        return sheets
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise FileError(path, f"not a workbook that can be read ({error}); save it as CSV") from None


def head_limit_note(sheets: Iterable[Sheet]) -> str:
    """For a message that no header was found."""
    limit = next((sheet.head_limit for sheet in sheets if sheet.head_limit), None)
    return f"; the header must be in the first {limit}" if limit else ""


def cell_text(cell: object) -> str:
    return cell.strip().strip("\0") if isinstance(cell, str) else str(cell).removesuffix(".0")
