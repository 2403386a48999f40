"""The service's history file: when it is written, and how it stays within its age, its size and the disk.

It is always written before a checkpoint empties the journal. So each result is in the history, or will be worked out
again after a crash.
"""

import logging
import math
import shutil
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path

from thermowatch.database import Damaged, Database
from thermowatch.engine.engine import Engine
from thermowatch.engine.result import Result
from thermowatch.history import retention
from thermowatch.history.blocks import ENERGY, FILE_NAME, FORMAT, QUARTERS, Blocks
from thermowatch.history.writer import MAX_WAITING_RESULTS, Writer

log = logging.getLogger(__name__)
FREE_DISK_BYTES = 128 << 20  # is left for the journal and the state, or a tenth of a small disk
_PLENTY_BYTES = 4 * FREE_DISK_BYTES
_EVERY_S = 1.0
_WAIT_S_PER_ASSET = 0.05  # a write has a cost for each asset in it, so a large plant's are further apart
_EXPIRE_EVERY_S = 600.0
_TURN_S = 0.02
_SPARE_BYTES = 128 << 10  # that the file keeps for its next blocks
_USUAL_BLOCK_BYTES = 32 << 10
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)  # the second is for a quota, or a limit on a file's size


class Keeper:
    def __init__(self, engine: Engine, folder: Path, stay_on_disk: Callable[[], None]) -> None:
        self._plant, self._path, self._keep_folder = engine.plant, folder / FILE_NAME, stay_on_disk
        self.used_bytes = self.given_way_blocks = 0
        self._to_expire: list[str] = []
        self._needed_bytes = 0  # of free disk, as failed writes have shown
        self._written_s = self._checked_s = time.monotonic()
        self._expired_s, self._is_short = -math.inf, True
        with FORMAT.explained(self._path):
            try:
                self._open(engine)
            except (sqlite3.DatabaseError, Damaged) as error:
                if isinstance(error, sqlite3.OperationalError):
                    raise
                self._set_aside(error)
                self._open(engine)

    def add(self, result: Result) -> None:
        self._writer.add(result)

    def is_full(self) -> bool:
        return self._writer.waiting_results >= MAX_WAITING_RESULTS

    def has_work(self) -> bool:
        return self._writer.can_gather() or self._is_short or bool(self._to_expire)

    def write(self) -> None:
        if self._writer.waiting_results:
            self._surely(self._writer.write)
        self._written_s = time.monotonic()

    def work(self) -> None:
        """A short turn of what is due."""
        now_s = time.monotonic()
        if now_s - self._checked_s > _EVERY_S:
            self._checked_s, self._is_short = now_s, True
        while self._is_short and time.monotonic() < now_s + _TURN_S:
            self._surely(self._keep_within_limits)
        wait_s = max(_EVERY_S, _WAIT_S_PER_ASSET * len(self._writer.waiting_assets))
        if now_s - self._written_s > wait_s:
            self.write()
        if now_s - self._expired_s > min(_EXPIRE_EVERY_S, self._plant.storage.keep) and not self._to_expire:
            self._expired_s = now_s
            self._surely(self._list_assets)
        until_s = time.monotonic() + _TURN_S
        while (self._writer.can_gather() or self._to_expire) and time.monotonic() < until_s:
            self._surely(self._gather if self._writer.can_gather() else self._expire)

    def leave_more_room(self) -> None:
        """The state could not be written. If the disk has plenty of room now, the history was not what it lacked."""
        if (free_bytes := shutil.disk_usage(self._path.parent).free) < _PLENTY_BYTES:
            self._needed_bytes, self._is_short = max(self._needed_bytes, 2 * free_bytes), True

    def finish(self, for_s: float) -> None:
        """Leave the file compact, as far as time allows. The next start does the rest."""
        until_s = time.monotonic() + for_s
        self._writer.end_windows()
        self.write()
        self._surely(self._list_assets)
        for _ in ("gathering", "trimming what that has left"):
            self._is_short = True
            while self.has_work() and time.monotonic() < until_s:
                self.work()

    def close(self) -> None:
        self._file.connection.close()

    def _open(self, engine: Engine) -> None:
        self._file = Database(self._path, FORMAT)
        with self._file.connection as database:
            for table in ("blocks", "alarms", "cycles"):  # a new name may belong to another shard
                rename = f"UPDATE OR REPLACE {table} SET asset = ?2 WHERE asset = ?1"
                database.executemany(rename, self._plant.new_names.items())
        self._writer = Writer(engine, database)

    def _set_aside(self, why: Exception) -> None:
        """A damaged past is no reason to stop watching the present."""
        if hasattr(self, "_file"):
            self.close()
        aside = self._path.with_name(f"history-damaged-{time.time():.0f}.db")
        for ending in ("-wal", ""):
            if (path := Path(f"{self._path}{ending}")).exists():
                path.replace(f"{aside}{ending}")
        log.error("%s is damaged (%s). It is kept as %s, and the history starts anew", self._path, why, aside.name)

    def _surely(self, change: Callable[[sqlite3.Connection], object]) -> None:
        """Make a change. If the disk has no room for it, old detail gives way."""
        if not self._file.is_on_disk():
            self._keep_folder()
            self._file.write_back()
        while True:
            database = self._file.connection
            try:
                change(database)
                database.execute("PRAGMA wal_checkpoint")  # only this shows whether the file can grow
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode not in _NO_ROOM or not self._make_room(database):
                    raise
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    raise
                self._set_aside(error)
                self._file = Database(self._path, FORMAT)

    def _make_room(self, database: sqlite3.Connection) -> bool:
        """In small steps, which fit in the log's file as it is."""
        if not (retention.used_and_spare_bytes(database)[1] or self._give_way(database, is_for_disk=True, blocks=2)):
            return False
        retention.shrink(database, 8)
        return True

    def _gather(self, database: sqlite3.Connection) -> None:
        self._writer.gather(database, 4)

    def _list_assets(self, database: sqlite3.Connection) -> None:
        self._to_expire = [asset for (asset,) in database.execute("SELECT DISTINCT asset FROM blocks")]

    def _expire(self, database: sqlite3.Connection) -> None:
        for asset in self._to_expire[-1:]:
            before_s = retention.kept_from_s(self._plant, Blocks(database, asset), time.time())
            is_in_doubt = retention.has_leapt(database, before_s, self._plant.storage.keep)
            if is_in_doubt or not retention.expire(database, asset, before_s):
                self._to_expire.pop()

    def _keep_within_limits(self, database: sqlite3.Connection) -> None:
        """One step. It notes whether another is needed."""
        self.used_bytes, spare_bytes = retention.used_and_spare_bytes(database)
        disk, most_bytes = shutil.disk_usage(self._path.parent), self._plant.storage.max_size
        lacks_disk = disk.free < max(min(FREE_DISK_BYTES, disk.total / 10), self._needed_bytes)
        if spare_bytes > (0 if lacks_disk or self.used_bytes + spare_bytes > most_bytes else _SPARE_BYTES):
            retention.shrink(database, 8 if lacks_disk else 256)
        elif self._writer.can_gather():  # which frees room, and until then all that could give way is the summaries
            self._is_short = False
        elif (over_bytes := self.used_bytes - most_bytes) > 0 or lacks_disk:
            blocks = min(max(over_bytes // _USUAL_BLOCK_BYTES, 4 if lacks_disk else 1), 100)
            self._is_short = self._give_way(database, is_for_disk=over_bytes <= 0, blocks=blocks)
        else:
            self._is_short = False

    def _give_way(self, database: sqlite3.Connection, *, is_for_disk: bool, blocks: int) -> bool:
        """Something else may have filled the disk, so the small and precious tiers never go for its sake."""
        removed = retention.give_way(database, QUARTERS if is_for_disk else ENERGY, blocks)
        if removed and not self.given_way_blocks:
            cause = "the disk is nearly full" if is_for_disk else "the history has reached `storage.max_size`"
            log.warning("%s: its oldest detail gives way", cause)
        self.given_way_blocks += removed
        return bool(removed)
