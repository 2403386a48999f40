"""The live page: its document, and the JSON that it polls."""

import time
from collections.abc import Iterable, Sequence

from thermowatch.engine.engine import Engine
from thermowatch.engine.result import CONDITIONS, Result, condition
from thermowatch.page.document import as_json, document
from thermowatch.page.history import histories
from thermowatch.page.outline import outline

SPAN_S = 48 * 3600.0
MAX_ROWS = 840  # about one for each pixel of a chart
MAX_NUMBERS = 3_000_000  # of four bytes each, for the whole plant
MAX_ALARMS_LISTED = 100


class LivePage:
    def __init__(self, engine: Engine, started_s: float) -> None:
        plant, self._started_s = engine.plant, started_s
        heights_m = {name: monitor.model.heights_m for name, monitor in engine.monitors.items()}
        self._histories = histories(plant, heights_m, numbers=MAX_NUMBERS, max_rows=MAX_ROWS, span_s=SPAN_S)
        self._names, self._by_feed = list(plant.assets), plant.clock == "feed"
        self.document = document("live", outline(plant, heights_m) | {"started": started_s}, connect_to="'self'")

    def add(self, result: Result) -> None:
        self._histories[result.asset].add(result)

    def status(self, results: Sequence[Result], wanted: Iterable[int], problem: str | None, flowing: bool) -> bytes:
        """Every asset's condition, the worst alarms, and the whole result of the assets at the wanted places."""
        alarms = [{"asset": at, **alarm} for at, result in enumerate(results) for alarm in result.alarms]
        alarms.sort(key=lambda alarm: (CONDITIONS.index(alarm["severity"]), alarm["since"]), reverse=True)
        return as_json(
            {
                "started": self._started_s,
                "problem": problem,
                "flowing": flowing,
                "now": self._now_s(),
                "conditions": [condition(result) for result in results],
                "alarms": alarms[:MAX_ALARMS_LISTED],
                "alarmCount": len(alarms),
                "results": {str(at): results[at].as_dict() for at in wanted if at < len(results)},
            }
        )

    def _now_s(self) -> float | None:
        if not self._by_feed:
            return time.time()
        return max((past.latest.time_s for past in self._histories.values() if past.latest), default=None)

    def history(self, at: int) -> bytes | None:
        return as_json(self._histories[self._names[at]].as_dict()) if at < len(self._names) else None
