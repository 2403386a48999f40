"""The fans, as their signals show them."""

import math
from typing import NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.tower.settings import TowerSettings

_IDLE_SHARE = 0.1  # of a running cell's air: about what `plume.outflow` gives, for where only relative flow matters
_STOPPED_SPEED = 0.03  # what a stopped drive's output may read
_UNWATCHED_FANS_SIGMA = 0.15  # one fan in seven may be off


class Draft(NamedTuple):
    running: tuple[bool, ...]  # along the row
    speed: float = 1.0  # of the running fans, as a share of full speed
    doubt: float = 0.0  # relative standard deviation of the flow, from fans whose state is not known
    metered_kg_s: float = math.nan
    metered_m3_s: float = math.nan
    is_counted: bool = True  # False if nothing says how many cells there are

    @property
    def is_metered(self) -> bool:
        return not (math.isnan(self.metered_kg_s) and math.isnan(self.metered_m3_s))

    @property
    def is_forced(self) -> bool:
        return any(self.running) and not (self.metered_kg_s <= 0 or self.metered_m3_s <= 0)

    @property
    def share(self) -> float:
        return sum(self.running) / len(self.running)

    @property
    def idle_flow(self) -> float:
        """Roughly, in fans at full speed."""
        return _IDLE_SHARE * self.running.count(False)

    @property
    def forced_flow(self) -> float:
        return sum(self.running) * self.speed

    def relative_flow(self, settings: TowerSettings) -> float:
        return self.forced_flow + (self.idle_flow if settings.draft_height_m else 0.0)


def read_draft(snapshot: Snapshot, settings: TowerSettings, wiring: Wiring) -> Draft | str:
    """The draft, or why it is not known. Fans that no signal watches are taken to run."""
    cells, values = settings.cell_count(wiring), snapshot.values
    running, doubt = (True,) * (cells or 1), _UNWATCHED_FANS_SIGMA if (cells or 1) > 1 else 0.0
    why = snapshot.lacks("fan_speed") if "fan_speed" in wiring else None
    if "fans" in wiring:
        states = snapshot.lists["fans"]
        known = [state >= 0.5 for state in states if not math.isnan(state)]
        if 2 * len(known) <= len(states):
            why = "too few of the fans have a good signal"
        most_run = 2 * sum(known) >= len(known)
        running = tuple(most_run if math.isnan(state) else state >= 0.5 for state in states)
        doubt = 0.5 * (len(states) - len(known)) / max(sum(running), 1)
    elif "fans_on" in wiring and not (why := why or snapshot.lacks("fans_on")):
        count = round(values["fans_on"])
        running, doubt = tuple(at < count for at in range(cells or max(count, 1))), 0.0
    speed = 1.0 if math.isnan(values["fan_speed"]) else values["fan_speed"]
    if speed < _STOPPED_SPEED:
        running = (False,) * len(running)
    if snapshot.lacks("air_flow"):
        if "air_flow" in wiring and not any(name in wiring for name in ("fans", "fans_on", "fan_speed")):
            why = snapshot.lacks("air_flow")
        return why or Draft(running, speed, doubt, is_counted=settings.is_counted(wiring))
    flow = max(values["air_flow"], 0.0)
    kg_s, m3_s = (flow, math.nan) if "air_flow" in wiring.by_mass else (math.nan, flow)
    return Draft(running, speed, 0.0, kg_s, m3_s, settings.is_counted(wiring))
