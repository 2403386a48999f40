"""Files as lines, gzipped or not, within limits."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from thermowatch.files.errors import FileError, naming

MAX_LINE_LENGTH = 8 << 20  # room for the largest payload, however it is escaped
MAX_GZIP_RATIO = 500
_RATIO_APPLIES_FROM = 16 << 20
MAX_GZIP_LINES_PER_BYTE = 4  # a row with a time of its own packs to a byte or more
_LINES_APPLY_FROM = 1_100_000  # a spreadsheet may save its million empty rows
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


class CutOff(FileError):
    """A gzip file ends in mid-stream."""


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def inner_name(path: Path) -> Path:
    """The name without .gz."""
    return path.with_suffix("") if is_gzip(path) else path


def file_size(path: Path) -> int:
    with naming(path):
        size = path.stat().st_size
    if not path.is_file():
        raise FileError(path, "a folder; name the files in it" if path.is_dir() else "a pipe; save it to a file first")
    return size


@lru_cache(4096)
def _check_gzip(path: Path, size: int, _changed_ns: int) -> None:
    """Unpacking is quick and reading rows is slow, so the limits are held before any row is read."""
    bytes_left = max(size * MAX_GZIP_RATIO, _RATIO_APPLIES_FROM)
    lines_left = max(size * MAX_GZIP_LINES_PER_BYTE, _LINES_APPLY_FROM)
    with suppress(EOFError, gzip.BadGzipFile, zlib.error), gzip.open(path) as stream:  # the reading tells of damage
        while chunk := stream.read1(1 << 16):
            bytes_left -= len(chunk)
            lines_left -= max(chunk.count(b"\n"), chunk.count(b"\r"))
            if bytes_left < 0:
                raise FileError(path, f"it unpacks to over {MAX_GZIP_RATIO} times its size; unpack it first")
            if lines_left < 0:
                cause = f"it unpacks to over {MAX_GZIP_LINES_PER_BYTE} lines for each of its bytes"
                raise FileError(path, f"{cause}; unpack it first")


class Lines:
    """A file's lines with their ends: text, or bytes if there is no encoding."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path, self._encoding = path, encoding
        self._size = file_size(path)
        self._raw: IO[bytes] | None = None

    def share_read(self) -> float:
        if self._raw is None:
            return 0.0
        return 1.0 if self._raw.closed else self._raw.tell() / max(self._size, 1)

    def __iter__(self) -> Iterator[Any]:
        path, number = self._path, 0
        try:
            if is_gzip(path):
                _check_gzip(path, self._size, path.stat().st_mtime_ns)
            with path.open("rb") as self._raw, self._decoded(self._raw) as stream:
                while line := stream.readline(MAX_LINE_LENGTH + 1):
                    number += 1
                    if len(line) > MAX_LINE_LENGTH:
                        raise FileError(path, f"a line may hold {MAX_LINE_LENGTH >> 20} MB at most", number)
                    yield line
        except UnicodeError:
            name = "UTF-8" if self._encoding == "utf-8-sig" else self._encoding
            advice = 'save it as UTF-8, or set the source\'s `encoding`, such as "cp1252" or "utf-16"'
            raise FileError(path, f"not {name} text; {advice}") from None
        except EOFError:
            raise CutOff(path, "the gzip data is cut off", number + 1) from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise FileError(path, f"not sound gzip data: {error}") from None
        except OSError as error:
            raise FileError(path, error.strerror or str(error)) from None

    def _decoded(self, raw: IO[bytes]) -> Any:
        stream: Any = gzip.GzipFile(fileobj=raw) if is_gzip(self._path) else raw
        return io.TextIOWrapper(stream, self._encoding, newline="") if self._encoding else stream


def as_text_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text
