"""Plume readings: each is turned into power once, with the weather and fans of its own time, and then ages."""

import math
from typing import NamedTuple

from thermowatch.contract import Label, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.online.labels import AwaitingLabels
from thermowatch.tower.network import Inputs, Networks, Sighting
from thermowatch.tower.plume_power import Entrainment, RowPlume, why_no_plume_model
from thermowatch.tower.scene import Scene
from thermowatch.tower.settings import TowerSettings

_KEEP_EVERY_S = 60.0
_KEPT_SCENES = 70
_HOUR_S = 3600.0
_LOAD_SIGMA_PER_ROOT_HOUR = 0.08
_MAX_FAN_CHANGE = math.log(2)


class Reading(NamedTuple):
    """What one plume says of the power."""

    watts: float
    sigma: float  # relative
    alone: float  # the network's log factor on `watts`
    air_shift: float  # what the plume adds to the network's log factor on the air side
    over_air: float  # ln(plume's power / air side's); 0 without an air side


def read_plume(
    sighting: Sighting, scene: Scene, settings: TowerSettings, wiring: Wiring, networks: Networks
) -> Reading:
    inputs, air, power = Inputs(settings, scene), scene.air_side(settings, wiring), sighting.power
    alone = networks.log_factor("plume", inputs.row(None, sighting))
    if isinstance(air, str) or not air.is_clear:
        return Reading(power.watts, power.relative_sigma, alone, 0.0, 0.0)
    shift = networks.plume_shift(inputs.row(air, sighting), inputs.row(air, None))
    return Reading(power.watts, power.relative_sigma, alone, shift, math.log(power.watts / air.watts))


class Camera(Stateful):
    saved = ("entrainment", "scenes", "kept_s", "seen_s", "fans", "latest")

    def __init__(self, settings: TowerSettings, wiring: Wiring) -> None:
        self._settings, self._wiring = settings, wiring
        self._max_age_s = max(settings.plume_max_age, wiring.period_s)
        self.entrainment = list(Entrainment())
        self.restart()

    def restart(self) -> None:
        self.scenes = AwaitingLabels(_KEPT_SCENES)
        self.kept_s = self.seen_s = -math.inf
        self.fans = 0.0  # the relative air flow at `seen_s`
        self.latest: list[float] | str = ""  # a Reading, or why the plume gave none

    def row_plume(self, scene: Scene) -> RowPlume | str:
        why = why_no_plume_model(self._settings, self._wiring, scene.draft)
        return why or RowPlume(self._settings, scene.draft, scene.ambient, Entrainment(*self.entrainment))

    def step(self, time_s: float, scene: Scene | str, labels: list[Label], networks: Networks) -> Reading | str:
        """What the plume says of the power now, or why it says nothing."""
        if "plume_volume" not in self._wiring:
            return "no plume_volume signal"
        if isinstance(scene, Scene) and time_s - self.kept_s >= _KEEP_EVERY_S:
            self.scenes.keep(time_s, scene.as_row())
            self.kept_s = time_s
        newest = max((label for label in labels if label.signal == "plume_volume"), default=None)
        if newest and newest.time_s > self.seen_s and time_s - newest.time_s < self._max_age_s:
            self.seen_s = newest.time_s
            self.latest = self._read(newest.value, self._scene_at(newest.time_s, time_s, scene), networks)
        if (age_s := time_s - self.seen_s) >= self._max_age_s:
            return "there is no recent plume_volume"
        return self.latest if isinstance(self.latest, str) else self._aged(Reading(*self.latest), age_s, scene)

    def _scene_at(self, then_s: float, now_s: float, now: Scene | str) -> Scene | str:
        if now_s - then_s <= self._wiring.period_s / 2:
            return now
        row = self.scenes.find(then_s, max(self._wiring.period_s, _KEEP_EVERY_S))
        if row is None:
            return now if isinstance(now, str) else "the weather and fans at the plume's time are not known"
        return Scene.from_row(row.tolist())

    def _read(self, volume_m3: float, scene: Scene | str, networks: Networks) -> list[float] | str:
        if isinstance(scene, str):
            return scene
        plume = self.row_plume(scene)
        power = plume if isinstance(plume, str) else plume.power(volume_m3)
        if isinstance(power, str):
            return power
        self.fans = scene.draft.relative_flow(self._settings)
        return list(read_plume(Sighting(volume_m3, power), scene, self._settings, self._wiring, networks))

    def _aged(self, reading: Reading, age_s: float, scene: Scene | str) -> Reading | str:
        """The load drifts after a reading, and a change of fans suggests that it has moved."""
        if isinstance(scene, str):
            return scene
        fans = scene.draft.relative_flow(self._settings)
        change = abs(math.log(max(fans, 1e-3) / max(self.fans, 1e-3)))
        if change > _MAX_FAN_CHANGE:
            return "the fans have changed since the last plume_volume"
        sigma = math.hypot(reading.sigma, _LOAD_SIGMA_PER_ROOT_HOUR * math.sqrt(max(age_s, 0) / _HOUR_S), change / 2)
        fade = math.exp(-age_s / (3 * _HOUR_S))  # as the weather's error does, which is what the plume reveals
        return reading._replace(sigma=sigma, air_shift=fade * reading.air_shift, over_air=fade * reading.over_air)
