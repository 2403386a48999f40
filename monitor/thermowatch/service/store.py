"""The SQLite file of one service: its journal, its last checkpoint and its unsent results."""

import logging
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from thermowatch.database import Damaged, Database, Format, files_named, identity
from thermowatch.learning.state import pack, unpack
from thermowatch.service.locks import LOCK_NAME, take_lock

log = logging.getLogger(__name__)
FILE_NAME = "state.db"
_FORMAT = Format(
    b"thwa",
    1,
    """
    PRAGMA page_size = 16384;
    CREATE TABLE journal (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE service (key TEXT PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE assets (name TEXT PRIMARY KEY, saved_s REAL NOT NULL, data BLOB NOT NULL);
    CREATE TABLE set_aside (name TEXT NOT NULL, time_s REAL NOT NULL, why TEXT NOT NULL, data BLOB NOT NULL);
    """,
    "It has been left as it is. Put a backup in its place, or move its folder away to start afresh and bring back "
    "what was learned with `thermowatch state import`.",
)
_KEPT_ASIDE_PER_ASSET = 5
explained = _FORMAT.explained


def seal(state: Any) -> bytes:
    """With a checksum, since SQLite checks its own structure but not what is kept in it."""
    packed = pack(state)
    return zlib.crc32(packed).to_bytes(4) + packed


def unseal(sealed: bytes) -> Any:
    if not isinstance(sealed, bytes) or zlib.crc32(sealed[4:]).to_bytes(4) != sealed[:4]:
        raise Damaged("its checksum is wrong")
    return unpack(sealed[4:])


def state_files(root: Path) -> list[Path]:
    return files_named(FILE_NAME, root)


def saved_times_s(path: Path) -> dict[str, float]:
    """When each asset was last saved in a state file, which a running service may be using."""
    with explained(path), closing(_FORMAT.connect(path, "ro")) as database:
        return dict(database.execute("SELECT name, saved_s FROM assets"))


def read_asset(path: Path, name: str) -> Any:
    with explained(path), closing(_FORMAT.connect(path, "ro")) as database:
        return _asset(database, name)


def read_key(path: Path, key: str) -> Any:
    """What `Store.get` would give."""
    with explained(path), closing(_FORMAT.connect(path, "ro")) as database:
        return _get(database, key, None)


def _asset(database: sqlite3.Connection, name: str) -> Any:
    return unseal(database.execute("SELECT data FROM assets WHERE name = ?", (name,)).fetchone()[0])


def _get(database: sqlite3.Connection, key: str, default: Any) -> Any:
    found = database.execute("SELECT data FROM service WHERE key = ?", (key,)).fetchone()
    return unseal(found[0]) if found else default


class Store:
    def __init__(self, root: Path, shard: int | None = None) -> None:
        self._root = root
        self.path = (root if shard is None else root / f"shard-{shard}") / FILE_NAME
        self._locks: list[sqlite3.Connection] = []
        self._lock()
        with explained(self.path):
            self._file = Database(self.path, _FORMAT)
            if (finding := self._database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise Damaged(" ".join(finding.split()))

    @property
    def _database(self) -> sqlite3.Connection:
        return self._file.connection

    def stay_on_disk(self) -> None:
        """Write the folder and the file back, if they have been deleted."""
        if self._file.is_on_disk() and all(identity(path) == then for path, then in self._lock_identities.items()):
            return
        self._lock()
        self._file.write_back()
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
            self._file.empty_log()  # on a full disk, that may make room for the next try
            raise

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
        self._lock_identities = {path: identity(path) for path in (folder / LOCK_NAME, self._root / LOCK_NAME)}
