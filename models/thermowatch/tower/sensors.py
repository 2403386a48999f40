"""Sensors that read next to nothing, where the air or the water shows that this cannot be."""

from dataclasses import replace

from thermowatch.contract import Estimate, Snapshot, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.online.sensors import Suspect, without
from thermowatch.tower.draft import read_draft
from thermowatch.tower.point import WORKING_RANGE_K
from thermowatch.tower.settings import FAN_SIGNALS, TowerSettings
from thermowatch.tower.weather import DRIEST

TOO_DRY = "drier than any air: it has failed, or it is sent from 0 to 1 and needs unit = 'ratio'"
FELL_TO_NOTHING = "fell to next to nothing, faster than air can dry"
TOO_SLOW = "too slow for how far the water is cooled: if it is sent from 0 to 1, give it unit = 'ratio'"
STILL_COOLED = "reads no flow while the water is still being cooled"
_HYGROMETER_ERROR, _MOST_DRYING = 0.03, 5.0  # no front dries the air to a fifth between two reports
_STANDBY_SHARE, _STANDBY_W = 0.005, 20.0  # what a stopped drive may draw: of its full power, and at the least
_FULL_SPEED_AS_PERCENT = 0.013
_STILL_AIR_EFFECTIVENESS = 0.2  # a tenth of the fans' air cannot carry more off
_SETTLED_S, _BASIN_S = 1800.0, 3 * 3600.0  # until the water in the fill, and in a large basin, has shown a stop
_STAGNANT_S = 3600.0  # still water has lost a tenth of its range by now, even in a lagged pipe
_RANGE_HELD, _AS_USUAL = 0.9, 0.7
_QUIET_SIGMA, _LONGEST_MEAN_S, _STEP_SIGMAS = 0.01, 3600.0, 3.0  # a noisy flow is averaged down to a sound meter's
_REWARMED_K = 0.3  # more than a thermometer's noise


class Sensors(Stateful):
    """Each check gives the snapshot without what it has found false."""

    saved = ("humidities", "fans", "meter", "stop", "mean_kg_s", "most_fan_w")

    def __init__(self, tower: TowerSettings, wiring: Wiring) -> None:
        self._tower, self._wiring = tower, wiring
        self._watches_fans = any(name in wiring for name in (*FAN_SIGNALS, "air_flow"))
        self.restart()

    def restart(self) -> None:
        self.humidities: dict[int, float] = {}  # the last of each station that was believed
        self.fans, self.meter = Suspect(_SETTLED_S), Suspect(_STAGNANT_S)
        self.mean_kg_s = self.most_fan_w = 0.0
        self.stop: list[float] = []  # the range when the meter fell to zero, and the coolest hot water since

    def check_humidity(self, snapshot: Snapshot, estimate: Estimate) -> Snapshot:
        for at, humidity in enumerate(snapshot.lists["humidity"]):
            fell = humidity < _HYGROMETER_ERROR < self.humidities.get(at, 0.0) / _MOST_DRYING
            if fell or humidity < DRIEST:
                snapshot = _named(snapshot, "humidity", at, FELL_TO_NOTHING if fell else TOO_DRY, estimate)
            else:
                self.humidities[at] = humidity
        return snapshot

    def without_standby(self, snapshot: Snapshot) -> Snapshot:
        """Full power is the most that was seen, unless it is stated. One wild reading can only double that."""
        if not (powers_w := snapshot.lists["fan_powers"]):
            return snapshot
        now_w = max(watts if watts > 0 else 0.0 for watts in powers_w)
        self.most_fan_w = max(self.most_fan_w, min(now_w, 2 * self.most_fan_w or now_w))
        full_w = self._tower.full_fan_w if self._tower.fan_power_kw else self.most_fan_w
        standby_w = max(_STANDBY_SHARE * full_w, _STANDBY_W)
        running_w = [0.0 if watts < standby_w else watts for watts in powers_w]
        return replace(snapshot, lists=snapshot.lists | {"fan_powers": running_w})

    def check_fans(self, snapshot: Snapshot, wet_bulb_c: float, usual: float, estimate: Estimate) -> Snapshot:
        """`usual` is the effectiveness that has been learned with running fans, or 0."""
        name = "fan_speeds" if "fan_speeds" in self._wiring else "fan_speed"
        speeds = snapshot.lists.get(name) or [snapshot.values[name]]
        fastest = max((speed for speed in speeds if speed == speed), default=0.0)
        if not 0 < fastest <= _FULL_SPEED_AS_PERCENT or snapshot.values["water_flow"] <= 0:
            self.fans.acquit()
            return snapshot
        is_cooled = _effectiveness(snapshot, wet_bulb_c) > max(_STILL_AIR_EFFECTIVENESS, _AS_USUAL * usual)
        if self.fans.accuse(is_cooled, self._wiring.period_s, is_sure=not usual or self.fans.seconds >= _BASIN_S):
            for at in range(len(speeds)):
                snapshot = _named(snapshot, name, at, TOO_SLOW, estimate)
        return snapshot

    def check_meter(
        self, snapshot: Snapshot, water_kg_s: float, wet_bulb_c: float, usual: float, estimate: Estimate
    ) -> Snapshot:
        """Still water only drifts towards its surroundings. Flowing water holds its range, or warms with the load."""
        if water_kg_s != 0 or not self._seems_to_run(snapshot, wet_bulb_c, usual):
            self.meter.acquit()
            self.stop = []
            return snapshot
        hot_c = snapshot.values["water_in_temperature"]
        range_k = hot_c - snapshot.values["water_out_temperature"]
        first_k, coolest_c = self.stop or (range_k, hot_c)
        self.stop = [first_k, min(coolest_c, hot_c)]
        is_heated = hot_c > coolest_c + _REWARMED_K
        is_held = self._watches_fans and range_k > _RANGE_HELD * first_k
        if self.meter.accuse(1.0, self._wiring.period_s, is_sure=is_heated or is_held):
            return _named(snapshot, "water_flow", 0, STILL_COOLED, estimate)
        if self._watches_fans and range_k > _AS_USUAL * first_k:  # it is too soon to say which
            return without(snapshot, "water_flow", f"water_flow {STILL_COOLED}")
        return snapshot

    def steadied(self, water_kg_s: float, sigma: float) -> float:
        """The flow less its noise, which would teach a fit that the flow does not matter. A real step passes."""
        gain = max((_QUIET_SIGMA / max(sigma, _QUIET_SIGMA)) ** 2, min(self._wiring.period_s / _LONGEST_MEAN_S, 1.0))
        is_noise = abs(water_kg_s - self.mean_kg_s) < _STEP_SIGMAS * sigma * self.mean_kg_s and water_kg_s > 0
        self.mean_kg_s = self.mean_kg_s + gain * (water_kg_s - self.mean_kg_s) if is_noise else water_kg_s
        return self.mean_kg_s

    def _seems_to_run(self, snapshot: Snapshot, wet_bulb_c: float, usual: float) -> bool:
        """With no signal from the fans, the water must be cooled just as it usually is."""
        if not self._watches_fans:
            return usual > 0 and _AS_USUAL < _effectiveness(snapshot, wet_bulb_c) / usual < 1 / _AS_USUAL
        draft = read_draft(snapshot, self._tower, self._wiring)
        return not isinstance(draft, str) and draft.is_forced and _effectiveness(snapshot, wet_bulb_c) > 0


def _effectiveness(snapshot: Snapshot, wet_bulb_c: float) -> float:
    """0 unless the water is clearly cooled, and by no more than a tower can."""
    hot_c, cold_c = snapshot.values["water_in_temperature"], snapshot.values["water_out_temperature"]
    is_cooled = hot_c - WORKING_RANGE_K > cold_c > wet_bulb_c - WORKING_RANGE_K
    return (hot_c - cold_c) / (hot_c - wet_bulb_c) if is_cooled else 0.0


def _named(snapshot: Snapshot, signal: str, entry: int, why: str, estimate: Estimate) -> Snapshot:
    estimate.bad_signals[signal, entry] = why
    return without(snapshot, signal, f"{signal} is bad ({why})", entry)
