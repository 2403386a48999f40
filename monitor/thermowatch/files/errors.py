"""The error of a file that cannot be read or written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from thermowatch.errors import BadInput


class FileError(BadInput):
    """The message names the file, the line where there is one, and the cause."""

    def __init__(self, place: Path | str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{place}, line {line}: {cause}" if line else f"{place}: {cause}")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name to an error of the system's."""
    try:
        yield
    except OSError as error:
        raise FileError(path, error.strerror or str(error)) from None
