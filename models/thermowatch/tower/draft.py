"""The fans, as their signals show them."""

import math
from typing import NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.tower.settings import FAN_LISTS, FAN_SIGNALS, TowerSettings

_IDLE_SHARE = 0.1  # of a running cell's air: about what `plume.outflow` gives, for where only relative flow matters
_STOPPED_SPEED = 0.03  # what a stopped drive's output may read
_FAN_LAW_SIGMA = 0.03  # of the flow: a motor's and a drive's losses do not follow the cube of the speed
STATED_FLOW_SIGMA = 0.1  # a flow that is only stated moves along its pump's or its fan's curve
_UNWATCHED_FANS_SIGMA = 0.15  # one fan in seven may be off


class Draft(NamedTuple):
    running: tuple[bool, ...]  # along the row
    speed: float = 1.0  # of the running fans, as a share of full speed
    doubt: float = 0.0  # relative standard deviation of the flow, from fans whose state is not known
    metered_kg_s: float = math.nan
    metered_m3_s: float = math.nan
    is_counted: bool = True  # False if nothing says how many cells there are, or what full speed is
    evenness: float = 1.0  # fans at unlike speeds cool as this share of their air would if it were spread evenly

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
    speed, evenness = 1.0 if math.isnan(values["fan_speed"]) else values["fan_speed"], 1.0
    if speeds := _cell_speeds(snapshot, settings):
        known = [each for each in speeds if not math.isnan(each)]
        if 2 * len(known) <= len(speeds):
            why = "too few of the fans have a good signal"
        turning = [each for each in known if each]
        running = tuple(2 * len(turning) >= len(known) if math.isnan(each) else each > 0 for each in speeds)
        doubt = 0.5 * (len(speeds) - len(known)) / max(sum(running), 1)
        if turning and ("fan_speeds" in wiring or "fan_powers" in wiring):
            # Each cell has the same water, and cools it by about the root of its air.
            speed = sum(turning) / len(turning)
            evenness = (sum(map(math.sqrt, turning)) / len(turning)) ** 2 / speed
            doubt = math.hypot(doubt, _FAN_LAW_SIGMA * ("fan_powers" in wiring))
    elif "fans_on" in wiring and not (why := why or snapshot.lacks("fans_on")):
        count = round(values["fans_on"])
        running, doubt = tuple(at < count for at in range(cells or max(count, 1))), 0.0
    if not wiring.constants.isdisjoint((*FAN_SIGNALS, "air_flow")):
        doubt = max(doubt, STATED_FLOW_SIGMA)
    if speed < _STOPPED_SPEED:
        running = (False,) * len(running)
    if snapshot.lacks("air_flow"):
        if "air_flow" in wiring and not any(name in wiring for name in FAN_SIGNALS):
            why = snapshot.lacks("air_flow")
        return why or Draft(running, speed, doubt, is_counted=settings.is_counted(wiring), evenness=evenness)
    flow = max(values["air_flow"], 0.0)
    kg_s, m3_s = (flow, math.nan) if "air_flow" in wiring.by_mass else (math.nan, flow)
    return Draft(
        running, speed, STATED_FLOW_SIGMA * ("air_flow" in wiring.constants), kg_s, m3_s, settings.is_counted(wiring)
    )


def _cell_speeds(snapshot: Snapshot, settings: TowerSettings) -> list[float]:
    """From the lists of fans: 0 for one that is stopped, and NaN for one that is not known."""
    states, speeds, powers_w = (snapshot.lists[name] for name in FAN_LISTS)
    if powers_w:  # by the fan law, a fan's power goes as the cube of its speed
        speeds = [math.cbrt(watts / settings.full_fan_w) for watts in powers_w]
    if not speeds:
        return [state if math.isnan(state) else float(state >= 0.5) for state in states]
    pairs = zip(states or [1.0] * len(speeds), speeds, strict=True)
    return [0.0 if state < 0.5 or speed < _STOPPED_SPEED else speed for state, speed in pairs]
