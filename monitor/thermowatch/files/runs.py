"""A table of separate runs, with no times."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from thermowatch.files.captures import message_parser
from thermowatch.files.errors import FileError
from thermowatch.files.numbers import Numbers, is_number
from thermowatch.files.sheets import Sheet, cell_text, open_sheets

MAX_RUNS = 100_000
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
    if twice := [name for at, name in enumerate(names) if name and name in names[:at]]:
        raise FileError(sheet.place, f"there are two columns named {twice[0]!r}", header_line)
    rows = list(islice(((at, row) for at, row in sheet.rows(header_line) if any(map(is_number, row))), MAX_RUNS + 1))
    if len(rows) > MAX_RUNS:
        raise FileError(sheet.place, f"a table may hold {MAX_RUNS:,} runs at most")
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
    rows = (
        (sheet, line, [cell_text(cell).lower() for cell in cells])
        for ways in open_sheets(path)
        for sheet in ways
        for line, cells in sheet.head()
        if not any(map(is_number, cells))
    )
    header = max(rows, key=lambda row: sum(map(bool, row[2])), default=None)
    if header is None:
        raise FileError(path, "it has no header")
    return header
