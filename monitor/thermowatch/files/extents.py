"""A workbook's size, found before it is loaded whole. A sheet takes memory for each cell up to its furthest."""

import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from thermowatch.files.errors import FileError
from thermowatch.files.streams import file_size

MAX_WORKBOOK_BYTES = 500 << 20  # unpacked
MAX_CELLS = 20_000_000
_CHUNK_BYTES = 1 << 20
_TAG_BYTES = 200
# Not all programs state a sheet's extent, or state it right, so the cells that hold something are looked at too.
_EXTENT = re.compile(rb'dimension ref="(?:\w++:)?([A-Z]{1,7})(\d{1,10})"')
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,7})(\d{1,10})"[^<>/]{0,100}+>')


def check_workbook(path: Path) -> None:
    size = file_size(path)
    if not zipfile.is_zipfile(path):
        _check_bytes(path, size)
        return
    with zipfile.ZipFile(path) as archive:
        _check_bytes(path, sum(member.file_size for member in archive.infolist()))
        cells = 0
        for member in archive.infolist():
            letters, rows = _corner(archive, member)
            span = rows * sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
            if span > MAX_CELLS:
                corner = f"{letters.decode()}{rows}"
                raise FileError(path, f"a sheet reaches {corner}, over {MAX_CELLS:,} cells; save it as CSV")
            check_cells(path, cells := cells + span)


def check_cells(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise FileError(path, f"its sheets may span {MAX_CELLS:,} cells in all; save it as CSV")


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_WORKBOOK_BYTES:
        raise FileError(path, f"a workbook may unpack to {MAX_WORKBOOK_BYTES >> 20} MB at most; save it as CSV")


def _corner(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[bytes, int]:
    """A sheet's furthest column and row. Damage is for the reader of workbooks to judge."""
    letters, rows, text = b"", 0, b""
    with suppress(zlib.error, EOFError, RuntimeError), archive.open(member) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            if not text and b"sheetData" not in chunk and not _EXTENT.search(chunk):
                break
            text = text[-_TAG_BYTES:] + chunk
            if places := _EXTENT.findall(text) + _FILLED_CELL.findall(text):
                columns, numbers = zip(*places, strict=True)
                letters = max({letters, *columns}, key=lambda column: (len(column), column))
                rows = max(rows, *map(int, set(numbers)))
    return letters, rows
