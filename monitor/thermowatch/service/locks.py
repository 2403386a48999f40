"""The lock on a storage folder. SQLite's works on every system, and goes when its process does."""

import os
import sqlite3
from pathlib import Path

from thermowatch.database import StoreError, connect

LOCK_NAME = "lock"


class InUse(StoreError):
    pass


def take_lock(folder: Path, *, shared: bool) -> sqlite3.Connection:
    try:
        return _lock(folder, "rwc", shared, 1.0)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:  # nobody holds it, and what is in it means nothing
        os.truncate(folder / LOCK_NAME, 0)
        return _lock(folder, "rwc", shared, 1.0)


def is_locked(folder: Path) -> bool:
    """Whether a service is running on this folder, which is left as it is."""
    try:
        _lock(folder, "ro", True, 0.0).close()
    except (InUse, sqlite3.DatabaseError) as error:
        return isinstance(error, InUse)
    return False


def _lock(folder: Path, mode: str, shared: bool, timeout_s: float) -> sqlite3.Connection:
    lock = connect(folder / LOCK_NAME, mode, timeout_s)
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN" if shared else "BEGIN EXCLUSIVE")
        lock.execute("SELECT count(*) FROM sqlite_master")
    except sqlite3.DatabaseError as error:
        lock.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InUse(f"{folder} is in use by another thermowatch service") from None
        raise
    return lock
