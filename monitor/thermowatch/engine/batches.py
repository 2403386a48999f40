"""A replay's work, a batch at a time for each stage: reading, checking, modelling and making results.

A stage's code then stays in the processor's cache, which saves about a sixth of the time. The results are the same.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from thermowatch.engine.engine import Engine
from thermowatch.engine.monitor import Monitor, Observed
from thermowatch.engine.records import Message, Row
from thermowatch.engine.result import Result

_BATCH = 96


def read_ahead(records: Iterable[Message | Row]) -> Iterator[Message | Row]:
    rest = iter(records)
    return chain.from_iterable(iter(lambda: list(islice(rest, _BATCH)), []))


def judge_each(asked: Sequence[tuple[Monitor, Observed]]) -> list[tuple[Result, bool]]:
    """As `Monitor.judge`."""
    estimates = [monitor.estimate(observed) for monitor, observed in asked]
    return [monitor.conclude(observed, each) for (monitor, observed), each in zip(asked, estimates, strict=True)]


def run_in_batches(engine: Engine, records: Iterable[Message | Row]) -> Iterator[Result]:
    """As `engine.run`, for an engine that is to take nothing else."""
    asked: list[tuple[Monitor, Observed]] = []
    judged: list[tuple[Result, bool]] = []

    def hand_over(monitor: Monitor, observed: Observed) -> bool:
        asked.append((monitor, observed))
        if (goes_on := monitor.surely_goes_on(observed)) is not None and len(asked) < _BATCH:
            return goes_on
        judged.extend(judge_each(asked))
        asked.clear()
        return judged[-1][1]

    for monitor in engine.monitors.values():
        monitor.hand_over = partial(hand_over, monitor)
    for _ in engine.run_in_steps(read_ahead(records)):
        if judged:
            yield from (result for result, _ in judged)
            judged.clear()
    yield from (result for result, _ in (*judged, *judge_each(asked)))
