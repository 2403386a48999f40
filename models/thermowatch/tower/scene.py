"""A tower at one moment, as its signals show it: the air's side, and the water's."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.physics import liquids
from thermowatch.tower.balance import Power, air_power, water_power
from thermowatch.tower.draft import Draft, exhaust_at, read_draft, why_no_air_flow
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import Ambient, Stations

NO_FAN = "no fan is running"
NO_WATER = "no water is flowing"
_AMBIENT_SIZE = len(Ambient._fields)


class Scene(NamedTuple):
    ambient: Ambient
    draft: Draft
    exhaust_c: float = math.nan

    def as_row(self) -> list[float]:
        return [*self.ambient, self.exhaust_c, *self.draft[1:], *self.draft.running]

    @classmethod
    def from_row(cls, row: Sequence[float]) -> "Scene":
        exhaust_c, speed, doubt, kg_s, m3_s, *running = row[_AMBIENT_SIZE:]
        return cls(Ambient(*row[:_AMBIENT_SIZE]), Draft(tuple(map(bool, running)), speed, doubt, kg_s, m3_s), exhaust_c)

    def air_side(self, settings: TowerSettings, wiring: Wiring) -> Power | str:
        if math.isnan(self.exhaust_c):
            return "no exhaust_temperature"
        if why := why_no_air_flow(settings, wiring, self.draft):
            return why
        if not self.draft.is_forced:
            return NO_FAN
        power = air_power(exhaust_at(self.exhaust_c, settings, self.draft, self.ambient), self.ambient)
        return "the exhaust is colder than the wet bulb" if power.is_negative else power


def read_scene(snapshot: Snapshot, stations: Stations, settings: TowerSettings, wiring: Wiring) -> Scene | str:
    """The scene, or why it is not known."""
    if stations.ambient is None:
        return stations.why
    draft = read_draft(snapshot, settings, wiring)
    return draft if isinstance(draft, str) else Scene(stations.ambient, draft, snapshot.values["exhaust_temperature"])


def water_flow_kg_s(snapshot: Snapshot, wiring: Wiring) -> float:
    """NaN if it is not known."""
    values = snapshot.values
    flow = values["water_flow"]
    if flow < 0:
        return 0.0
    if "water_flow" in wiring.by_mass:
        return flow
    hot_c = values["water_in_temperature"]
    return flow * liquids.density_kg_m3(30.0 if math.isnan(hot_c) else hot_c)


def water_side(snapshot: Snapshot, water_kg_s: float) -> Power | str:
    hot_c, cold_c = snapshot.values["water_in_temperature"], snapshot.values["water_out_temperature"]
    why = snapshot.lacks("water_flow", "water_in_temperature", "water_out_temperature")
    return why or water_power(water_kg_s, hot_c, cold_c)
