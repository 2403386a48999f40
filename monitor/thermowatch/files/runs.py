"""A table of separate runs, with no times."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from thermowatch.files.captures import message_parser
from thermowatch.files.errors import FileError
from thermowatch.files.numbers import Numbers, is_number
from thermowatch.files.sheets import Sheet, cell_text, head_limit_note, open_sheets

MAX_RUNS = 100_000
MAX_RUN_CELLS = 5_000_000
_DECIMAL_ADVICE = "save the table with commas between cells, decimal points and no thousands marks"


def column_names(path: Path, wanted: Iterable[str]) -> set[str]:
    """Which of the wanted names the file's header has. What cannot be read is left for `read_records` to explain."""
    try:
        header = [] if message_parser(path) else _header(path)[2]
    except FileError:
        return set()
    return {name for name in wanted if name.lower() in header}


def read_columns(path: Path) -> dict[str, list[float | str | None]]:
    """Each column by its name in lower case. None is an empty cell."""
    sheet, header_line, names = _header(path)
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise FileError(sheet.place, f"there are two columns named {twice[0]!r}", header_line)
    rows, cell_count = [], 0
    for line, cells in sheet.rows(header_line):
        if any(map(is_number, cells)):
            rows.append((line, cells))
            cell_count += max(len(cells), len(names))
            if len(rows) > MAX_RUNS or cell_count > MAX_RUN_CELLS:
                raise FileError(sheet.place, f"a table may hold {MAX_RUNS:,} runs and {MAX_RUN_CELLS:,} cells at most")
    numbers = Numbers(sheet, None, _DECIMAL_ADVICE, rows)
    columns: dict[str, list[float | str | None]] = {name: [] for name in names if name}
    for line, cells in rows:
        if any(map(cell_text, cells[len(names) :])):
            raise FileError(sheet.place, f"{len(cells)} cells under a header of {len(names)}", line)
        for name, cell in zip(names, cells + [""] * len(names), strict=False):
            if name:
                number, rest = numbers.read(cell, line)
                columns[name].append(cell_text(cell) or None if number is None or rest else number)
    return columns


def _header(path: Path) -> tuple[Sheet, int, list[str]]:
    """The first of the fullest rows that hold no number."""
    sheets = [sheet for ways in open_sheets(path) for sheet in ways]
    rows = (
        (sheet, line, [cell_text(cell).lower() for cell in cells])
        for sheet in sheets
        for line, cells in sheet.head()
        if not any(map(is_number, cells))
    )
    header = max(rows, key=lambda row: sum(map(bool, row[2])), default=None)
    if header is None:
        raise FileError(path, f"it has no header{head_limit_note(sheets)}")
    return header
