"""A replay on several cores. This process reads the files and makes every snapshot, and workers run the models.

Each asset stays with one worker, and the results are given in the order of their snapshots. So they are the same as
those of one core, byte for byte. A worker is this module, run as a program.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

from thermowatch.contract import Label, Snapshot
from thermowatch.engine.batches import judge_each, read_ahead, run_in_batches
from thermowatch.engine.cycles import Cycle
from thermowatch.engine.engine import Engine
from thermowatch.engine.monitor import Monitor, Observed
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message, Row
from thermowatch.engine.result import Result
from thermowatch.errors import Failure
from thermowatch.files.streams import is_gzip
from thermowatch.learning.state import pack, unpack

MAX_WORKERS = 8  # one reader cannot feed more
LEAST_BYTES = 2 << 20  # of input: with less, starting the workers takes longer than they save
_GZIP_RATIO = 8
_SNAPSHOTS_IN_A_ROUND = 500


def usual_jobs(assets: int, paths: Sequence[Path]) -> int:
    size_bytes = sum(path.stat().st_size * (_GZIP_RATIO if is_gzip(path) else 1) for path in paths)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, assets, MAX_WORKERS) if size_bytes >= LEAST_BYTES else 1


def run_on_cores(
    engine: Engine, plant_text: str, records: Iterable[Message | Row], jobs: int
) -> Generator[Result, None, None]:
    """As `engine.run`, for an engine that has taken no record yet."""
    monitors = sorted(engine.monitors.values(), key=lambda monitor: monitor.asset.kind.name)
    if (jobs := min(jobs, len(monitors))) < 2:
        yield from run_in_batches(engine, records)
        return
    with contextlib.ExitStack() as stack:
        workers = [stack.enter_context(contextlib.closing(_Worker())) for _ in range(jobs)]
        rounds = _Rounds(engine, workers)
        for number, worker in enumerate(workers):
            own = monitors[number::jobs]
            worker.send([plant_text, {each.asset.name: [each.learned(), each.baseline_lost] for each in own}])
            for monitor in own:
                monitor.hand_over = partial(rounds.add, worker, monitor)
        for _ in engine.run_in_steps(read_ahead(records)):
            if rounds.answered:
                yield from rounds.results()
        rounds.finish()
        yield from rounds.results()


class _Worker:
    def __init__(self) -> None:
        # In a session of its own, so that Ctrl-C reaches only this process. A worker ends when its input does.
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        self._process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
        self.asked: list[Any] = []

    def send(self, content: Any) -> None:
        with contextlib.suppress(BrokenPipeError):  # which the next `receive` tells of
            _write(self._process.stdin, pack(content))

    def receive(self) -> bytes:
        if (answer := _read(self._process.stdout)) is None:
            raise Failure(f"a worker of the replay has ended with status {self._process.wait()}; try --jobs 1")
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


class _Rounds:
    """The workers have one round of snapshots while the next is made."""

    def __init__(self, engine: Engine, workers: Sequence[_Worker]) -> None:
        self._engine, self._workers = engine, workers
        self._gathered: list[_Worker] = []  # who has each snapshot, in order
        self._sent: list[_Worker] = []
        self.answered: list[tuple[list[_Worker], dict[_Worker, bytes]]] = []

    def add(self, worker: _Worker, monitor: Monitor, observed: Observed) -> bool:
        """Stands for `Monitor.judge`."""
        snapshot, bad, silent_s = observed
        fields = snapshot.time_s, snapshot.elapsed_s, snapshot.values, snapshot.lists, snapshot.stamps_s
        worker.asked.append(
            [monitor.asset.name, fields, list(snapshot.fresh), snapshot.why, snapshot.labels, bad, silent_s]
        )
        self._gathered.append(worker)
        if (goes_on := monitor.surely_goes_on(observed)) is None:  # seldom: only the asset's alarms can tell
            self.finish()
            return bool(unpack(self.answered[-1][1][worker])[-1][0])
        if len(self._gathered) >= _SNAPSHOTS_IN_A_ROUND:
            self._turn()
        return goes_on

    def finish(self) -> None:
        while self._gathered or self._sent:
            self._turn()

    def results(self) -> Iterator[Result]:
        rounds, self.answered = self.answered, []
        for order, answers in rounds:
            rows = {worker: iter(unpack(answer)) for worker, answer in answers.items()}
            for worker in order:
                _, fields, cycles = next(rows[worker])
                result = Result(*fields, [Cycle(*cycle) for cycle in cycles])  # type: ignore[call-arg]
                self._engine.monitors[result.asset].latest = result
                yield result

    def _turn(self) -> None:
        """A worker is sent nothing until its answer has been read, so neither side can wait for the other."""
        answers, busy = {}, set(self._sent)
        for worker in self._workers:
            if worker in busy:
                answers[worker] = worker.receive()
            if worker.asked:
                worker.send(worker.asked)
                worker.asked = []
        if answers:
            self.answered.append((self._sent, answers))
        self._sent, self._gathered = self._gathered, []


def _write(stream: IO[bytes], data: bytes) -> None:
    stream.write(len(data).to_bytes(8) + data)
    stream.flush()


def _read(stream: IO[bytes]) -> bytes | None:
    size = int.from_bytes(stream.read(8))
    return data if size and len(data := stream.read(size)) == size else None


def _work(asked: IO[bytes], answers: IO[bytes]) -> None:
    if (start := _read(asked)) is None:
        return
    plant_text, learned = unpack(start)
    monitors = Engine(parse_plant(plant_text).only(list(learned))).monitors
    for name, (state, baseline_lost) in learned.items():
        monitors[name].restore_learned(state)
        monitors[name].baseline_lost = baseline_lost
    while (data := _read(asked)) is not None:
        snapshots, rows = [], []
        for name, fields, fresh, why, labels, bad, silent_s in unpack(data):
            snapshot = Snapshot(*fields, set(fresh), why, [Label(*label) for label in labels])  # type: ignore[call-arg]
            snapshots.append((monitors[name], Observed(snapshot, bad, silent_s)))
        for result, goes_on in judge_each(snapshots):
            *plain, cycles = (getattr(result, field) for field in Result.__slots__)
            rows.append([goes_on, plain, cycles])
        _write(answers, pack(rows))


if __name__ == "__main__":
    with contextlib.suppress(BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as out:
        _work(sys.stdin.buffer, out)
