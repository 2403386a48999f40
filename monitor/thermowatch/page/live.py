"""The live page: its document, and the status that it polls."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from thermowatch.engine.engine import Engine
from thermowatch.engine.result import CONDITIONS, Result, condition
from thermowatch.page.document import as_json, document
from thermowatch.page.ledgers import health
from thermowatch.page.outline import outline
from thermowatch.page.past import Past, Query

MAX_ALARMS_LISTED = 100


class LivePage:
    def __init__(self, engine: Engine, started_s: float, plant_path: Path, notice: str = "") -> None:
        self._started_s, self._by_feed = started_s, engine.plant.clock == "feed"
        self._monitors, self.past = list(engine.monitors.values()), Past(engine)
        data = outline(engine.plant, self.past.layouts, plant_path.absolute()) | {
            "started": started_s,
            "notice": notice,
        }
        self.document = document("live", data, connect_to="'self'")

    def status(self, results: Sequence[Result], query: Query, problem: str | None, flowing: bool) -> bytes:
        """Every asset in a word, and the worst alarms; the result of each `asset`, and the headlines of each `row`."""
        alarms = [{"asset": at, **alarm} for at, result in enumerate(results) for alarm in result.alarms]
        alarms.sort(key=lambda alarm: (CONDITIONS.index(alarm["severity"]), alarm["since"]), reverse=True)
        shown = {at: self._headlines(at, results[at]) for at in query.places("row")}
        shown |= {at: results[at].as_dict() for at in query.places()}
        kinds = (monitor.asset.kind for monitor in self._monitors)
        return as_json(
            {
                "started": self._started_s,
                "problem": problem,
                "flowing": flowing,
                "now": self._now_s(),
                "conditions": [condition(result) for result in results],
                "healths": [health(kind, result.values) for kind, result in zip(kinds, results, strict=True)],
                "alarmNames": [[alarm["name"] for alarm in result.alarms] for result in results],
                "alarms": alarms[:MAX_ALARMS_LISTED],
                "alarmCount": len(alarms),
                "results": {str(at): result for at, result in shown.items()},
                "heard": {str(at): self._monitors[at].timeline.newest_s for at in shown},  # null if never
            }
        )

    def _headlines(self, at: int, result: Result) -> dict[str, Any]:
        names = [value.name for value in self._monitors[at].asset.kind.values if value.headline]
        whole = result.as_dict()
        parts = ("values", "intervals", "unknown")
        return whole | {part: {name: whole[part][name] for name in names if name in whole[part]} for part in parts}

    def _now_s(self) -> float | None:
        if not self._by_feed:
            return time.time()
        now_s = max((latest.time_s for monitor in self._monitors if (latest := monitor.latest)), default=-math.inf)
        return now_s if now_s > -math.inf else None
