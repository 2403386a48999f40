"""Plume readings: each is turned into power once, with the weather and fans of its own time, and then ages."""

import math
from typing import NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.online.labels import AwaitingLabels
from thermowatch.tower.network import Networks, inputs
from thermowatch.tower.plume import Entrainment, observe
from thermowatch.tower.point import OperatingPoint, Power, if_clear
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import ERROR_LASTS_S

_KEPT_POINTS, _KEEP_EVERY_S = 70, 60.0  # over an hour
_HOUR_S = 3600.0
_LOAD_SIGMA_PER_ROOT_HOUR = 0.08  # so that it wanders by some 40% in a day
_MAX_FAN_CHANGE = math.log(2)


class PlumePower(NamedTuple):
    """What one plume says of the power."""

    watts: float
    sigma: float  # relative
    log_factor: float  # the network's, on `watts`
    air_shift: float = 0.0  # what the plume adds to the network's log factor on the air side
    over_air: float = 0.0  # ln(plume's power / air side's)

    @property
    def power(self) -> Power:
        return Power(self.watts, 0.0, self.sigma)


class Camera(Stateful):
    saved = ("entrainment", "points", "seen_s", "fans", "latest")

    def __init__(self, tower: TowerSettings, wiring: Wiring) -> None:
        self._tower, self._wiring = tower, wiring
        self._max_age_s = max(tower.plume_max_age, wiring.period_s)
        self.entrainment = list(Entrainment())
        self.restart()

    def restart(self) -> None:
        self.points = AwaitingLabels(_KEPT_POINTS, _KEEP_EVERY_S)
        self.seen_s = -math.inf
        self.fans = 0.0  # the relative air flow at `seen_s`
        self.latest: list[float] | str = ""  # a PlumePower, or why the plume gave none

    def read(self, snapshot: Snapshot, point: OperatingPoint | str, networks: Networks) -> PlumePower | str:
        """What the plume says of the power now, or why it says nothing."""
        if "plume_volume" not in self._wiring:
            return "no plume_volume signal"
        if isinstance(point, OperatingPoint):
            self.points.keep(snapshot.time_s, point.as_row())
        newest = max((label for label in snapshot.labels if label.signal == "plume_volume"), default=None)
        if newest and newest.time_s > max(self.seen_s, snapshot.time_s - self._max_age_s):
            self.seen_s, then = newest.time_s, self._point_at(newest.time_s, snapshot.time_s, point)
            self.latest = then if isinstance(then, str) else self._invert(newest.value, then, networks)
        if (age_s := snapshot.time_s - self.seen_s) >= self._max_age_s:
            return "there is no recent plume_volume"
        if isinstance(self.latest, str):
            return self.latest
        return point if isinstance(point, str) else self._aged(PlumePower(*self.latest), age_s, point)

    def _point_at(self, then_s: float, now_s: float, now: OperatingPoint | str) -> OperatingPoint | str:
        if now_s - then_s <= self._wiring.period_s / 2:
            return now
        if (row := self.points.find(then_s, max(self._wiring.period_s, _KEEP_EVERY_S))) is None:
            return now if isinstance(now, str) else "the weather and fans at the plume's time are not known"
        return OperatingPoint.from_row(self._tower, row.tolist())

    def _invert(self, volume_m3: float, point: OperatingPoint, networks: Networks) -> list[float] | str:
        if isinstance(plume := observe(point, Entrainment(*self.entrainment), volume_m3), str):
            return plume
        self.fans = point.draft.relative_flow(self._tower)
        found = [plume.power.watts, plume.power.scale_sigma, networks.log_factor("plume", inputs(point, None, plume))]
        if air := if_clear(point.air_side):
            found.append(networks.plume_shift(inputs(point, air, plume), inputs(point, air, None)))
            found.append(math.log(plume.power.watts / air.watts))
        return found

    def _aged(self, plume: PlumePower, age_s: float, point: OperatingPoint) -> PlumePower | str:
        """The load drifts after a reading, and a change of fans suggests that it has moved."""
        change = abs(math.log(max(point.draft.relative_flow(self._tower), 1e-3) / max(self.fans, 1e-3)))
        if change > _MAX_FAN_CHANGE:
            return "the fans have changed since the last plume_volume"
        sigma = math.hypot(plume.sigma, _LOAD_SIGMA_PER_ROOT_HOUR * math.sqrt(max(age_s, 0) / _HOUR_S), change / 2)
        fade = math.exp(-age_s / ERROR_LASTS_S)  # for the weather's error is what the plume reveals
        return plume._replace(sigma=sigma, air_shift=fade * plume.air_shift, over_air=fade * plume.over_air)
