"""A SQLite file of ours: it has a format and a version, outlives a power cut, and is written back if it is deleted."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from thermowatch.errors import Failure

_SETTINGS = """
PRAGMA synchronous = FULL;          -- what is committed outlives a power cut
PRAGMA fullfsync = ON;              -- on macOS, a plain sync stops at the drive's cache
PRAGMA wal_autocheckpoint = 16;     -- pages; by default the write-ahead log would reach 1,000
PRAGMA journal_size_limit = 327680;
PRAGMA cache_size = -512;           -- kB; the system keeps the rest
PRAGMA secure_delete = OFF;         -- or all that is deleted would be written to the log again
"""


class StoreError(Failure):
    """The storage folder cannot be used. The message says why, and what to do."""


class Damaged(ValueError):
    pass


class Format(NamedTuple):
    signature: bytes  # four letters
    version: int
    schema: str
    advice: str  # on what to do with a damaged file

    def connect(self, path: Path, mode: str) -> sqlite3.Connection:
        database = connect(path, mode)
        try:
            if database.execute("PRAGMA application_id").fetchone()[0] != int.from_bytes(self.signature):
                raise Damaged("it is empty, or not thermowatch's")
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) != self.version:
                raise StoreError(
                    f"{path} has format {version}, and this release reads {self.version}; upgrade thermowatch"
                )
        except Exception:
            database.close()
            raise
        return database

    def create(self, database: sqlite3.Connection) -> None:
        marks = f"PRAGMA application_id = {int.from_bytes(self.signature)}; PRAGMA user_version = {self.version};"
        database.executescript(f"{self.schema} {marks} PRAGMA journal_mode = WAL;")

    @contextmanager
    def explained(self, path: Path) -> Iterator[None]:
        """Turns a failure to read the file into one message."""
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            raise StoreError(f"{path}: cannot be used: {getattr(error, 'strerror', None) or error}") from None
        except (sqlite3.DatabaseError, Damaged) as error:
            raise StoreError(f"{path} is damaged ({error}). {self.advice}") from None


def connect(path: Path, mode: str, timeout_s: float = 5.0) -> sqlite3.Connection:
    return sqlite3.connect(f"{file_uri(path.resolve())}?mode={mode}", timeout_s, uri=True, check_same_thread=False)


def file_uri(path: os.PathLike[str]) -> str:
    """With even the slashes encoded, since SQLite refuses the `file://server/share` of a UNC path."""
    return f"file:{quote(os.fsencode(path), safe='')}"


def files_named(name: str, root: Path) -> list[Path]:
    """In a storage folder: the whole service's, and every shard's."""
    return [*root.glob(name), *sorted(root.glob(f"shard-*/{name}"))]


def identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_dev, status.st_ino


class Database:
    """Open for writing. The file is made if there is none."""

    def __init__(self, path: Path, file_format: Format) -> None:
        self.path, self._format = path, file_format
        self._logs = [Path(f"{path}{ending}") for ending in ("-wal", "-shm")]
        if not path.exists():
            self._write_anew(file_format.create)
        self._open()

    def is_on_disk(self) -> bool:
        """Raises if another file has taken its place."""
        if all(identity(path) == then for path, then in self._identities.items()):
            return True
        if identity(self.path) not in (None, self._identities[self.path]):
            self.empty_log()  # or it would be taken for the new file's
            raise StoreError(f"{self.path} has been replaced; restart the service to use the new file")
        return False

    def write_back(self) -> None:
        """A deleted file can still be read and written, until it is closed."""
        self.empty_log()  # so that the old file is whole without it, should the power fail now
        self._write_anew(self.connection.backup)
        replaced = self.connection
        self._open()
        replaced.close()

    def empty_log(self) -> None:
        with suppress(sqlite3.OperationalError):
            self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _open(self) -> None:
        self.connection = self._format.connect(self.path, "rw")
        self.connection.executescript(_SETTINGS)
        self._identities = {path: identity(path) for path in (self.path, *self._logs)}

    def _write_anew(self, fill: Callable[[sqlite3.Connection], object]) -> None:
        """Under another name first, so that an empty file is always a damaged one."""
        draft = self.path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        with closing(connect(draft, "rwc")) as database:
            database.execute("PRAGMA fullfsync = ON")
            fill(database)
        for leftover in self._logs:
            leftover.unlink(missing_ok=True)
        draft.replace(self.path)
