"""The history of one replay, which lasts only as long as the command."""

import sqlite3

from thermowatch.engine.engine import Engine
from thermowatch.engine.result import Result
from thermowatch.errors import Failure
from thermowatch.history.blocks import FORMAT
from thermowatch.history.reader import History
from thermowatch.history.writer import MAX_WAITING_RESULTS, Writer


class PassingHistory:
    def __init__(self, engine: Engine) -> None:
        self._plant = engine.plant
        self._database = sqlite3.connect("")  # a temporary file, which SQLite removes
        FORMAT.create(self._database)
        self._writer = Writer(engine, self._database)

    def add(self, result: Result) -> None:
        self._writer.add(result)
        if self._writer.waiting_results >= MAX_WAITING_RESULTS:
            self._write()

    def finish(self) -> History:
        self._writer.end_windows()
        self._write()
        return History(self._plant, [self._database])

    def close(self) -> None:
        self._database.close()

    def _write(self) -> None:
        try:
            self._writer.write(self._database)
            while self._writer.can_gather():
                self._writer.gather(self._database, 100)
        except sqlite3.OperationalError as error:
            raise Failure(f"the results cannot be summed up in the temporary folder: {error}") from None
