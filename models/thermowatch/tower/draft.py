"""The air that moves through the tower: by its fans, and by free convection through its idle cells."""

import math
from typing import NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.physics import moist_air
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import Ambient

_IDLE_DRAG = 30.0  # velocity heads lost in the fill and the still fan: a guess, as the paper gives none
_IDLE_SIGMA = 0.6
_IDLE_SHARE = 0.1  # of a running cell's air, where only relative flow matters
_STOPPED_SPEED = 0.03
_METER_SIGMA, _RATED_SIGMA = 0.04, 0.07
_UNWATCHED_FANS_SIGMA = 0.15


class Draft(NamedTuple):
    running: tuple[bool, ...]  # along the row
    speed: float = 1.0  # of the running fans, as a share of full speed
    doubt: float = 0.0  # relative standard deviation of the flow, from fans whose state is not known
    metered_kg_s: float = math.nan
    metered_m3_s: float = math.nan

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


class Exhaust(NamedTuple):
    """Saturated air leaving the tower."""

    temperature_c: float
    ratio: float
    dry_kg_s: float
    velocity_m_s: float  # mean by mass; NaN without a fan's diameter
    flow_sigma: float  # relative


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
        return why or Draft(running, speed, doubt)
    flow = max(values["air_flow"], 0.0)
    return Draft(running, speed, 0.0, *((flow, math.nan) if "air_flow" in wiring.by_mass else (math.nan, flow)))


def why_no_air_flow(settings: TowerSettings, wiring: Wiring, draft: Draft) -> str | None:
    counted = settings.cell_count(wiring) or "fans_on" in wiring
    if draft.is_metered or (counted and settings.fan_diameter_m and settings.exit_velocity_m_s):
        return None
    return "needs air_flow, or cells, fan_diameter_m and exit_velocity_m_s"


def exhaust_at(temperature_c: float, settings: TowerSettings, draft: Draft, ambient: Ambient) -> Exhaust:
    """What leaves the tower if it leaves at this temperature. A flow by volume is taken to be the exhaust's."""
    ratio = moist_air.saturation_ratio(temperature_c, ambient.pressure_pa)
    density = moist_air.dry_air_density_kg_m3(temperature_c, ratio, ambient.pressure_pa)
    fan_m2 = math.pi / 4 * (settings.fan_diameter_m or math.nan) ** 2
    fans = sum(draft.running)
    if draft.is_metered:
        dry_kg_s = density * draft.metered_m3_s if math.isnan(draft.metered_kg_s) else draft.metered_kg_s
        velocity_m_s = dry_kg_s / density / fan_m2 / (fans or len(draft.running))
        return Exhaust(temperature_c, ratio, dry_kg_s, velocity_m_s, _METER_SIGMA)
    outside_ratio = ambient.ratio
    outside = moist_air.dry_air_density_kg_m3(ambient.dry_bulb_c, outside_ratio, ambient.pressure_pa) * (
        1 + outside_ratio
    )
    buoyancy_m_s2 = moist_air.GRAVITY_M_S2 * max(outside / (density * (1 + ratio)) - 1, 0.0)
    idle_m_s = math.sqrt(2 * buoyancy_m_s2 * settings.draft_height_m / _IDLE_DRAG)
    forced_m_s = (settings.exit_velocity_m_s or math.nan) * draft.speed
    forced, idle = fans * forced_m_s, (len(draft.running) - fans) * idle_m_s
    if not forced + idle:
        return Exhaust(temperature_c, ratio, 0.0, 0.0, _IDLE_SIGMA)
    return Exhaust(
        temperature_c,
        ratio,
        density * fan_m2 * (forced + idle),
        (forced * forced_m_s + idle * idle_m_s) / (forced + idle),
        math.hypot(_RATED_SIGMA, draft.doubt, _IDLE_SIGMA * idle / (forced + idle)),
    )
