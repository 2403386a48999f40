"""The SQLite file of one service: its journal, its last checkpoint and its unsent results."""

import logging
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from thermowatch.errors import Failure
from thermowatch.learning.state import pack, unpack
from thermowatch.service.locks import LOCK_NAME, InUse, connect, take_lock

log = logging.getLogger(__name__)
FILE_NAME = "state.db"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"thwa")
_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE journal (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE service (key TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE assets (name TEXT PRIMARY KEY, saved_s REAL NOT NULL, data BLOB NOT NULL);
CREATE TABLE set_aside (name TEXT NOT NULL, time_s REAL NOT NULL, why TEXT NOT NULL, data BLOB NOT NULL);
PRAGMA journal_mode = WAL;
"""
_SETTINGS = """
PRAGMA synchronous = FULL;          -- what is acknowledged outlives a power cut
PRAGMA fullfsync = ON;              -- on macOS, a plain sync stops at the drive's cache
PRAGMA wal_autocheckpoint = 16;     -- pages; by default the write-ahead log would reach 16 MB
PRAGMA journal_size_limit = 327680;
PRAGMA secure_delete = OFF;         -- or emptying the journal would write all of it to the log again
"""
_KEPT_ASIDE_PER_ASSET = 5


class StoreError(Failure):
    """The storage folder cannot be used. The message says why, and what to do."""


class Damaged(ValueError):
    pass


def seal(state: Any) -> bytes:
    """With a checksum, since SQLite checks its own structure but not what is kept in it."""
    packed = pack(state)
    return zlib.crc32(packed).to_bytes(4) + packed


def unseal(sealed: bytes) -> Any:
    if not isinstance(sealed, bytes) or zlib.crc32(sealed[4:]).to_bytes(4) != sealed[:4]:
        raise Damaged("its checksum is wrong")
    return unpack(sealed[4:])


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns a failure to read the state into one message."""
    try:
        yield
    except InUse as error:
        raise StoreError(str(error)) from None
    except (OSError, sqlite3.OperationalError) as error:
        raise StoreError(f"{path}: cannot be used: {getattr(error, 'strerror', None) or error}") from None
    except (sqlite3.DatabaseError, Damaged) as error:
        raise StoreError(
            f"{path} is damaged ({error}). It has been left as it is. Put a backup in its place, or move its folder "
            "away to start afresh and bring back what was learned with `thermowatch state import`."
        ) from None


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    database = connect(path, mode)
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise Damaged("it is empty, or not thermowatch's")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
        raise StoreError(f"{path} has format {version}, and this release reads {FORMAT_VERSION}; upgrade thermowatch")
    return database


def state_files(root: Path) -> list[Path]:
    """In a storage folder: the whole service's, and every shard's."""
    return [*root.glob(FILE_NAME), *root.glob(f"shard-*/{FILE_NAME}")]


def saved_times_s(path: Path) -> dict[str, float]:
    """When each asset was last saved in a state file, which a running service may be using."""
    with explained(path), closing(_connect(path, "ro")) as database:
        return dict(database.execute("SELECT name, saved_s FROM assets"))


def read_asset(path: Path, name: str) -> Any:
    with explained(path), closing(_connect(path, "ro")) as database:
        return _asset(database, name)


def read_key(path: Path, key: str) -> Any:
    """What `Store.get` would give."""
    with explained(path), closing(_connect(path, "ro")) as database:
        return _get(database, key, None)


def _asset(database: sqlite3.Connection, name: str) -> Any:
    return unseal(database.execute("SELECT data FROM assets WHERE name = ?", (name,)).fetchone()[0])


def _get(database: sqlite3.Connection, key: str, default: Any) -> Any:
    found = database.execute("SELECT data FROM service WHERE key = ?", (key,)).fetchone()
    return unseal(found[0]) if found else default


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_dev, status.st_ino


class Store:
    def __init__(self, root: Path, shard: int | None = None) -> None:
        self._root = root
        self.path = (root if shard is None else root / f"shard-{shard}") / FILE_NAME
        self._locks: list[sqlite3.Connection] = []
        self._lock()
        with explained(self.path):
            if not self.path.exists():
                self._write_anew(lambda draft: draft.executescript(_SCHEMA))
            self._open()
            if (finding := self._database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise Damaged(" ".join(finding.split()))

    def stay_on_disk(self) -> None:
        """A deleted file can still be read and written, until it is closed. So it is written back in time."""
        if all(_identity(path) == identity for path, identity in self._identities.items()):
            return
        if _identity(self.path) not in (None, self._identities[self.path]):
            self._empty_log()  # or it would be taken for the new file's
            raise StoreError(f"{self.path} has been replaced; restart the service to use the new file")
        self._lock()
        self._empty_log()  # so that the old file is whole without it, should the power fail now
        self._write_anew(self._database.backup)
        replaced = self._database
        self._open()
        replaced.close()
        log.warning(
            "files in %s were deleted or moved, and have been written again with nothing lost. "
            "To start afresh or move the folder, stop the service first",
            self.path.parent,
        )

    def append(self, entry_id: int, entry: Any) -> int:
        """Add a journal entry durably, and give its size in bytes."""
        sealed = seal(entry)
        with self._transaction():
            self._database.execute("INSERT OR REPLACE INTO journal VALUES (?, ?)", (entry_id, sealed))
        return len(sealed)

    def journal(self) -> Iterator[tuple[int, int, Any]]:
        """Each entry, after its id and its size in bytes."""
        rows = self._database.execute("SELECT * FROM journal ORDER BY id")
        return ((entry_id, len(data), unseal(data)) for entry_id, data in rows)

    def entry(self, entry_id: int) -> Any:
        return unseal(self._database.execute("SELECT data FROM journal WHERE id = ?", (entry_id,)).fetchone()[0])

    def get(self, key: str, default: Any = None) -> Any:
        return _get(self._database, key, default)

    def put(self, key: str, state: Any) -> None:
        with self._transaction():
            self._put(key, state)

    def asset(self, name: str) -> Any:
        return _asset(self._database, name)

    def checkpoint(self, sealed_assets: Iterator[tuple[str, bytes]], service: Mapping[str, Any]) -> None:
        """Save the state and empty the journal that led to it, both or neither."""
        now_s = time.time()
        with self._transaction():
            rows = ((name, now_s, sealed) for name, sealed in sealed_assets)
            self._database.executemany("INSERT OR REPLACE INTO assets VALUES (?, ?, ?)", rows)
            for key, state in service.items():
                self._put(key, state)
            self._database.execute("DELETE FROM journal")

    def set_aside(self, name: str, why: str) -> None:
        """Keep an asset's state that cannot be used now, in case the plant file is changed back."""
        with self._transaction():
            self._database.execute(
                "INSERT INTO set_aside SELECT name, ?, ?, data FROM assets WHERE name = ?", (time.time(), why, name)
            )
            self._database.execute(
                "DELETE FROM set_aside WHERE rowid IN "
                "(SELECT rowid FROM set_aside WHERE name = ? ORDER BY time_s DESC LIMIT -1 OFFSET ?)",
                (name, _KEPT_ASIDE_PER_ASSET),
            )

    def kept_aside(self, name: str) -> list[bytes]:
        """Still sealed, the latest first."""
        query = "SELECT data FROM set_aside WHERE name = ? ORDER BY time_s DESC"
        return [data for (data,) in self._database.execute(query, (name,))]

    def set_aside_times_s(self) -> dict[str, float]:
        return dict(self._database.execute("SELECT name, max(time_s) FROM set_aside GROUP BY name"))

    def close(self) -> None:
        for database in (self._database, *self._locks):
            database.close()

    def _put(self, key: str, state: Any) -> None:
        self._database.execute("INSERT OR REPLACE INTO service VALUES (?, ?)", (key, seal(state)))

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self.stay_on_disk()
        try:
            with self._database:
                yield
        except sqlite3.OperationalError:
            self._empty_log()  # on a full disk, that may make room for the next try
            raise

    def _empty_log(self) -> None:
        with suppress(sqlite3.OperationalError):
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _lock(self) -> None:
        folder = self.path.parent
        while self._locks:
            self._locks.pop().close()
        with explained(folder):
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(exist_ok=True)
        for locked in dict.fromkeys([folder, self._root]):  # the second, against a service that watches every asset
            with explained(locked / LOCK_NAME):
                self._locks.append(take_lock(locked, shared=locked != folder))

    def _open(self) -> None:
        self._database = _connect(self.path, "rw")
        self._database.executescript(_SETTINGS)
        paths = [self.path, *self._logs(), self.path.with_name(LOCK_NAME), self._root / LOCK_NAME]
        self._identities = {path: _identity(path) for path in paths}

    def _logs(self) -> list[Path]:
        return [Path(f"{self.path}{ending}") for ending in ("-wal", "-shm")]

    def _write_anew(self, fill: Callable[[sqlite3.Connection], object]) -> None:
        """Under another name first, so that an empty state file is always a damaged one."""
        draft = self.path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        with closing(connect(draft, "rwc")) as database:
            database.execute("PRAGMA fullfsync = ON")
            fill(database)
        for leftover in self._logs():
            leftover.unlink(missing_ok=True)
        draft.replace(self.path)
