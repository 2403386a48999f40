"""With no tick to show that the broker had nothing more, as in a replay, an old stamp may be a backlog's.

A backlog's stamps gain on their arrivals. Those of a clock that is behind do not. Samples are held until that shows.
"""

import math
from typing import Any, NamedTuple

from thermowatch.learning.state import Stateful

MAX_HELD_MESSAGES = 5000
_LIFE_PACE = 2.0  # a backlog's stamps rise faster than this


class Lagged(NamedTuple):
    source: str
    time_s: float
    arrival_s: float
    samples: list[Any]  # by field


class Lagging(Stateful):
    saved = ("held", "marks")

    def __init__(self, max_age_s: float) -> None:
        self._max_age_s = max_age_s
        self.held: list[Any] = []
        self.marks: dict[str, list[Any]] = {}  # by source: the stamp and arrival to gain on; whether that has shown

    def add(self, lagged: Lagged) -> bool | None:
        """Hold it. Says whether what is held is a backlog, once that is known."""
        self.held.append(list(lagged))
        source, time_s, arrival_s, _ = lagged
        first_s, first_arrival_s, is_backlog = self.marks.setdefault(source, [time_s, arrival_s, False])
        lasted_s, waited_s = time_s - first_s, arrival_s - first_arrival_s
        if lasted_s - waited_s > self._max_age_s and lasted_s > _LIFE_PACE * waited_s:
            self.marks[source] = [time_s, arrival_s, True]
            return True
        if math.fabs(waited_s) > self._max_age_s:
            return False
        if len(self.held) >= MAX_HELD_MESSAGES:
            return self.seems_a_backlog()
        return True if is_backlog else None

    def seems_a_backlog(self, fresh: Lagged | None = None, burst_s: float = 0.0) -> bool:
        """For when there is no more time to see. `fresh` is in time, and ends a backlog if it came in its burst."""
        held = [Lagged(*one) for one in self.held]
        runs: dict[tuple[str, str], list[Lagged]] = {}
        for one in [*held, fresh] if fresh and fresh.arrival_s - held[-1].arrival_s <= burst_s else held:
            for field, _, _ in one.samples:
                runs.setdefault((one.source, field), []).append(one)
        return any(
            run[-1].time_s - run[0].time_s > _LIFE_PACE * max(run[-1].arrival_s - run[0].arrival_s, 0.0)
            for (_, field), run in runs.items()
            if field  # a heartbeat has the stamps of many fields
        )

    def hand_over(self) -> list[Lagged]:
        held, self.held = self.held, []
        return [Lagged(*one) for one in held]
