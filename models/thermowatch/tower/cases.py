"""Moments at which a tower's power is known, and what the networks are to learn from them."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.tower.balance import Power
from thermowatch.tower.network import Inputs, Mode, Sighting
from thermowatch.tower.plume_power import Entrainment, RowPlume, why_no_plume_model
from thermowatch.tower.scene import Scene, read_scene, water_flow_kg_s, water_side
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import Stations

_SAME_LOAD_S = 300.0  # a label this near to a plume reading is taken to be of its time


class Case(NamedTuple):
    scene: Scene
    volume_m3: float  # 0 without a plume
    watts: float


class Example(NamedTuple):
    case: Case
    air: Power | None
    sighting: Sighting | None
    inputs: list[float]
    physics_w: float

    @property
    def target(self) -> float:
        return math.log(self.case.watts / self.physics_w)


def examples(
    mode: Mode, cases: Iterable[Case], settings: TowerSettings, wiring: Wiring, entrainment: Entrainment
) -> Iterator[Example]:
    """One for each case that has the signals of this mode."""
    for case in cases:
        scene, air, sighting = case.scene, None, None
        if mode != "plume":
            side = scene.air_side(settings, wiring)
            if isinstance(side, str) or not side.is_clear:
                continue
            air, physics_w = side, side.watts
        if mode != "air":
            why = why_no_plume_model(settings, wiring, scene.draft)
            side = why or RowPlume(settings, scene.draft, scene.ambient, entrainment).power(case.volume_m3)
            if isinstance(side, str):
                continue
            sighting, physics_w = Sighting(case.volume_m3, side), (air or side).watts
        yield Example(case, air, sighting, Inputs(settings, scene).row(air, sighting), physics_w)


def plume_cases(snapshots: Sequence[Snapshot], settings: TowerSettings, wiring: Wiring) -> list[Case]:
    """A case for each plume reading whose power is known, in time order."""
    return _cases(_labels(snapshots, "plume_volume"), snapshots, settings, wiring)


def labelled_cases(snapshots: Sequence[Snapshot], settings: TowerSettings, wiring: Wiring) -> list[Case]:
    """A case, with no plume, for each metered power, or without a meter for each reading of the water side."""
    times_s = [time_s for time_s, _ in _labels(snapshots, "metered_power")]
    times_s = times_s or [snapshot.time_s for snapshot in snapshots if "water_out_temperature" in snapshot.fresh]
    return _cases([(time_s, 0.0) for time_s in times_s], snapshots, settings, wiring)


def _labels(snapshots: Sequence[Snapshot], signal: str) -> list[tuple[float, float]]:
    return sorted((each.time_s, each.value) for one in snapshots for each in one.labels if each.signal == signal)


def _cases(
    volumes: Sequence[tuple[float, float]], snapshots: Sequence[Snapshot], settings: TowerSettings, wiring: Wiring
) -> list[Case]:
    times_s, metered = [snapshot.time_s for snapshot in snapshots], _labels(snapshots, "metered_power")
    metered_s, within_s, cases = [time_s for time_s, _ in metered], wiring.period_s / 2, []
    for time_s, volume_m3 in volumes:
        if (at := _nearest(times_s, time_s, within_s)) is None:
            continue
        snapshot = snapshots[at]
        if metered:
            label = _nearest(metered_s, time_s, max(within_s, _SAME_LOAD_S))
            watts = 0.0 if label is None else metered[label][1]
        else:
            water = water_side(snapshot, water_flow_kg_s(snapshot, wiring))
            watts = water.watts if isinstance(water, Power) and water.is_clear else 0.0
        if watts > 0 and isinstance(
            scene := read_scene(snapshot, Stations(snapshot, settings), settings, wiring), Scene
        ):
            cases.append(Case(scene, volume_m3, watts))
    return cases


def _nearest(times_s: Sequence[float], time_s: float, within_s: float) -> int | None:
    after = bisect_left(times_s, time_s)
    near = [at for at in (after - 1, after) if 0 <= at < len(times_s) and abs(times_s[at] - time_s) <= within_s]
    return min(near, key=lambda at: abs(times_s[at] - time_s), default=None)
