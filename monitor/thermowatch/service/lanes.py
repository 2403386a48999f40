"""Journalled records on their way through the engine, in a quick lane and a slow one.

A message that makes many results moves to the slow lane, and takes along every later record for its assets. The
other assets go past it. Each asset still gets its records in order, so its results are those of a replay.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from thermowatch.engine.engine import Engine
from thermowatch.engine.monitor import Monitor
from thermowatch.engine.records import Command, Message, Record, Tick
from thermowatch.engine.result import Result

MAX_RECORDS = 20_000
MAX_BYTES = 8 << 20
_QUICK_RESULTS = 200  # of one record


@dataclass(slots=True)
class _Job:
    cause: int  # its journal entry
    record: Record
    size_bytes: int
    results: Iterator[Result] | None = None  # once it has begun
    given: int = 0


class Lanes:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._quick: deque[_Job] = deque()
        self._slow: deque[_Job] = deque()
        self._slowed: set[Monitor] = set()
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._quick) + len(self._slow)

    def has_room(self) -> bool:
        return len(self) < MAX_RECORDS and self._bytes < MAX_BYTES

    def has_work(self, *, slow: bool) -> bool:
        return bool(self._quick or (slow and self._slow))

    def causes(self) -> list[int]:
        """The oldest unfinished journal entry of each lane."""
        return [lane[0].cause for lane in (self._quick, self._slow) if lane]

    def add(self, cause: int, records: list[Record]) -> None:
        sizes_bytes = [_size_bytes(record) for record in records]
        self._quick += [_Job(cause, record, size) for record, size in zip(records, sizes_bytes, strict=True)]
        self._bytes += sum(sizes_bytes)

    def step(self, records: int = 1) -> tuple[int, Result] | None:
        """Work until a result comes, and give it with its cause; or until so many quick records have given none."""
        lane = self._quick or self._slow
        for _ in range(records if lane is self._quick else 1):
            job = lane[0]
            if job.results is None:
                if self._slow:
                    self._begin_beside_slow(job)
                    break
                job.results = self._engine.results_of(job.record)
            if (result := next(job.results, None)) is not None:
                job.given += 1
                if job.given == _QUICK_RESULTS and lane is self._quick and not isinstance(job.record, Tick):
                    self._slow_down()
                return job.cause, result
            self._bytes -= lane.popleft().size_bytes
            if not lane:
                break
        if not self._slow:
            self._slowed.clear()
        return None

    def _begin_beside_slow(self, job: _Job) -> None:
        engine, record = self._engine, job.record
        if isinstance(record, Tick):
            monitors = engine.monitors.values()
            job.results = engine.results_of(record, [each for each in monitors if each not in self._slowed])
            later = engine.results_of(record, [each for each in monitors if each in self._slowed])
            self._slow.append(_Job(job.cause, record, 0, later))
            return
        job.results = engine.results_of(record)
        if not self._slowed.isdisjoint(engine.reaches(record)):
            self._slow_down()

    def _slow_down(self) -> None:
        job = self._quick.popleft()
        self._slowed |= self._engine.reaches(job.record)
        self._slow.append(job)


def _size_bytes(record: Record) -> int:
    if isinstance(record, Message):
        return len(record.payload)
    return len(record.packed_state) if isinstance(record, Command) else 0
