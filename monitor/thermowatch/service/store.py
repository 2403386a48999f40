"""The SQLite file of one service: its journal, its last checkpoint and its unsent results."""

import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from thermowatch.errors import Failure
from thermowatch.learning.state import pack, unpack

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
    except (OSError, sqlite3.OperationalError) as error:
        raise StoreError(f"{path}: cannot be used: {getattr(error, 'strerror', None) or error}") from None
    except (sqlite3.DatabaseError, Damaged) as error:
        raise StoreError(
            f"{path} is damaged ({error}). It has been left as it is. Put a backup in its place, or move its folder "
            "away to start afresh and bring back what was learned with `thermowatch state import`."
        ) from None


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    database = sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", uri=True, check_same_thread=False)
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise Damaged("it is empty, or not thermowatch's")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
        raise StoreError(f"{path} has format {version}, and this release reads {FORMAT_VERSION}; upgrade thermowatch")
    return database


def saved_times_s(path: Path) -> dict[str, float]:
    """When each asset was last saved in a state file, which a running service may be using."""
    with explained(path), closing(_connect(path, "ro")) as database:
        return dict(database.execute("SELECT name, saved_s FROM assets"))


def read_asset(path: Path, name: str) -> Any:
    with explained(path), closing(_connect(path, "ro")) as database:
        return unseal(database.execute("SELECT data FROM assets WHERE name = ?", (name,)).fetchone()[0])


class Store:
    def __init__(self, root: Path, shard: int | None = None) -> None:
        folder = root if shard is None else root / f"shard-{shard}"
        self.path = folder / FILE_NAME
        with explained(self.path):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(exist_ok=True)
            self._locks = [_take_lock(folder, shared=False)]
            if shard is not None:
                self._locks.append(_take_lock(root, shared=True))  # against a service that watches every asset
            if not self.path.exists():
                self._create()
            self._database = _connect(self.path, "rw")
            if (finding := self._database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise Damaged(" ".join(finding.split()))
            self._database.execute("PRAGMA synchronous = FULL")  # what is acknowledged outlives a power cut
            self._database.execute("PRAGMA journal_size_limit = 33554432")

    def append(self, entry_id: int, entry: Any) -> int:
        """Add a journal entry durably, and give its size in bytes."""
        sealed = seal(entry)
        with self._database:
            self._database.execute("INSERT OR REPLACE INTO journal VALUES (?, ?)", (entry_id, sealed))
        return len(sealed)

    def journal(self) -> Iterator[tuple[int, Any]]:
        return ((id_, unseal(data)) for id_, data in self._database.execute("SELECT * FROM journal ORDER BY id"))

    def last_entry(self) -> Any:
        found = self._database.execute("SELECT data FROM journal ORDER BY id DESC LIMIT 1").fetchone()
        return found and unseal(found[0])

    def get(self, key: str, default: Any = None) -> Any:
        found = self._database.execute("SELECT data FROM service WHERE key = ?", (key,)).fetchone()
        return unseal(found[0]) if found else default

    def put(self, key: str, state: Any) -> None:
        with self._database:
            self._put(key, state)

    def asset(self, name: str) -> Any:
        return unseal(self._database.execute("SELECT data FROM assets WHERE name = ?", (name,)).fetchone()[0])

    def checkpoint(self, sealed_assets: Iterator[tuple[str, bytes]], service: Mapping[str, Any]) -> None:
        """Save the state and empty the journal that led to it, both or neither."""
        now_s = time.time()
        with self._database:
            rows = ((name, now_s, sealed) for name, sealed in sealed_assets)
            self._database.executemany("INSERT OR REPLACE INTO assets VALUES (?, ?, ?)", rows)
            for key, state in service.items():
                self._put(key, state)
            self._database.execute("DELETE FROM journal")

    def set_aside(self, name: str, why: str) -> None:
        """Keep an asset's state that cannot be used now, in case the plant file is changed back."""
        with self._database:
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

    def _create(self) -> None:
        """Under another name first, so that an empty state file is always a damaged one."""
        draft = self.path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as database:
            database.executescript(_SCHEMA)
        for leftover in ("-wal", "-shm"):
            Path(f"{self.path}{leftover}").unlink(missing_ok=True)
        draft.replace(self.path)


def _take_lock(folder: Path, *, shared: bool) -> sqlite3.Connection:
    """SQLite's lock works on every system, and goes when its process does."""
    lock = sqlite3.connect(folder / "lock", timeout=1.0, check_same_thread=False)
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN" if shared else "BEGIN EXCLUSIVE")
        lock.execute("SELECT count(*) FROM sqlite_master")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise StoreError(f"{folder} is in use by another thermowatch service") from None
        raise
    return lock
