"""A tower's estimator: each part gives what the signals allow, and then learns."""

import math
from collections.abc import Mapping

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.learning.state import State
from thermowatch.online.score import Score
from thermowatch.tower import cooling, discharge
from thermowatch.tower.draft import Draft
from thermowatch.tower.fusion import NETWORK, POWER
from thermowatch.tower.merkel import cold_water_c
from thermowatch.tower.pace import Pace
from thermowatch.tower.performance import CAPABILITY, EXPECTED, Performance
from thermowatch.tower.plume_power import Entrainment, RowPlume
from thermowatch.tower.power import Powers
from thermowatch.tower.scene import NO_WATER, Scene, read_scene, water_flow_kg_s
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import DISAGREES, Ambient, Entry, Stations

_MERKEL = "merkel_number"
_WATER_SIGNALS = ("water_in_temperature", "water_out_temperature", "water_flow")
_PLANT_SIGNALS = (*_WATER_SIGNALS, "fans", "fans_on", "fan_speed", "air_flow", "exhaust_temperature")
_OUTLIER_IS_FAULT_S = 4 * 3600.0  # a storm over one station passes sooner
_MOVE_K, _MOVE_WET_BULB_K, _MOVE_FLOW = 1.0, 1.5, 0.06
_USUAL_EXHAUST_OVER_WET_BULB_K = 15.0


class Tower(Model):
    saved = ("pace", "powers", "performance", "outlying")

    def __init__(self, settings: TowerSettings, wiring: Wiring) -> None:
        self._settings, self._wiring = settings, wiring
        self._basis, self._by_mass = cooling.flow_basis(settings, wiring)
        self.pace, self.powers = Pace(wiring.period_s), Powers(settings, wiring)
        self.performance = Performance(
            self._by_mass, wiring.period_s, settings.baseline_time, settings.fan_m3_s(wiring)
        )
        self.outlying: dict[str, float] = {}  # since when each station has been left out
        self._stations: Stations | None = None
        self._shelved: State = {}  # performance that was learned with other flow signals, in case they come back

    def step(self, snapshot: Snapshot) -> Estimate:
        if snapshot.elapsed_s == math.inf:
            self._restart()
        if self._stations is None or not self._stations.stand_for(snapshot):
            self._stations = Stations(snapshot, self._settings)
        estimate, stations, wet_bulb_c = Estimate(), self._stations, self._stations.wet_bulb_c
        self._name_outliers(snapshot.time_s, stations.outliers, estimate)
        scene = read_scene(snapshot, stations, self._settings, self._wiring)
        water_kg_s = water_flow_kg_s(snapshot, self._wiring)
        if self.performance.learner.is_trickle(water_kg_s):
            water_kg_s = 0.0
        cooling.report_temperatures(snapshot, stations, estimate)
        if stations.ambient:
            cooling.observe_cold_water(snapshot, stations.ambient, wet_bulb_c, water_kg_s, estimate)
        if snapshot.fresh:
            self.pace.see(snapshot.time_s, self._operating_point(snapshot, scene, water_kg_s, wet_bulb_c))
        expected_cold = self._perform(snapshot, scene, water_kg_s, wet_bulb_c, estimate)
        self.powers.step(snapshot, scene, water_kg_s, expected_cold, self.pace, estimate)
        self._discharge(snapshot, NO_WATER if water_kg_s == 0 else scene, wet_bulb_c, estimate)
        if POWER not in estimate.values and self._is_cut_off(snapshot):
            estimate.blind = "no signal of the tower itself is good"
        return estimate

    def scores(self) -> Mapping[str, Score]:
        fusion = self.powers.fusion
        return {POWER: fusion.power_score, NETWORK: fusion.network_score, EXPECTED: self.performance.score}

    def baseline(self) -> Mapping[str, str | float]:
        return {**self.performance.describe_baseline(), "flows": self._basis}

    @property
    def has_baseline(self) -> bool:
        return self.performance.healthy_s == math.inf

    def reset_baseline(self) -> None:
        self.performance.reset_baseline()
        self.powers.reset_baseline()
        self._shelved = {}

    def trained(self) -> State:
        """What `adopt` takes: all that was learned but the baseline, which stays the asset's own."""
        return {"powers": self.powers.trained(), "performance": self.performance.trained(), "basis": self._basis}

    def adopt(self, trained: State) -> None:
        if trained["powers"]:
            self.powers.adopt(trained["powers"])
        if trained["performance"] and trained["basis"] == self._basis:
            self.performance.adopt(trained["performance"])

    def state(self) -> State:
        state = super().state()
        return state | {"performance": self._shelved | {self._basis: state["performance"]}}

    def restore(self, state: State) -> None:
        self._shelved = dict(state["performance"])
        super().restore(state | {"performance": self._shelved.pop(self._basis, self.performance.state())})

    def _restart(self) -> None:
        for part in (self.pace, self.powers, self.performance):
            part.restart()
        self.outlying = {}

    def _name_outliers(self, time_s: float, outliers: list[Entry], estimate: Estimate) -> None:
        before, self.outlying = self.outlying, {}
        for entry in outliers:
            since_s = self.outlying[repr(entry)] = before.get(repr(entry), time_s)
            if time_s - since_s >= _OUTLIER_IS_FAULT_S:
                estimate.bad_signals[entry] = DISAGREES

    def _is_cut_off(self, snapshot: Snapshot) -> bool:
        """Weather holds for hours, and must not hide a plant that has gone silent."""
        wired = [name for name in _PLANT_SIGNALS if name in self._wiring]
        readings = (value for name in wired for value in snapshot.lists.get(name) or [snapshot.values[name]])
        return bool(wired) and all(map(math.isnan, readings))

    def _operating_point(
        self, snapshot: Snapshot, scene: Scene | str, water_kg_s: float, wet_bulb_c: float
    ) -> list[float]:
        values = snapshot.values
        fans = math.nan if isinstance(scene, str) else scene.draft.relative_flow(self._settings)
        point = [math.log(max(flow, 1e-9)) / _MOVE_FLOW for flow in (water_kg_s, fans, values["air_flow"])]
        point += [values[name] / _MOVE_K for name in ("water_in_temperature", "exhaust_temperature")]
        return [*point, wet_bulb_c / _MOVE_WET_BULB_K]

    def _perform(
        self, snapshot: Snapshot, scene: Scene | str, water_kg_s: float, wet_bulb_c: float, estimate: Estimate
    ) -> tuple[float, float] | None:
        """Give all that follows from Merkel's theory. Returns the expected cold water and its standard deviation."""
        duty = cooling.read_duty(snapshot, scene, water_kg_s, wet_bulb_c, self._settings, self._wiring)
        if isinstance(duty, str):
            estimate.lack(duty, EXPECTED, CAPABILITY, _MERKEL)
            return None
        expected = self.performance.expect(duty, estimate)
        if why := snapshot.lacks("water_out_temperature"):
            estimate.lack(why, CAPABILITY, _MERKEL)
            return expected
        cold_c = snapshot.values["water_out_temperature"]
        merkel = cooling.measured_merkel(duty, cold_c) if self._by_mass else "needs the flows of both water and air"
        if isinstance(merkel, str):
            estimate.lack(merkel, _MERKEL)
        else:
            estimate.give(_MERKEL, merkel)
        if "water_out_temperature" in snapshot.fresh:
            self.performance.learn(snapshot.time_s, duty, cold_c, wet_bulb_c, self.pace)
        self.performance.report_health(snapshot.time_s, cold_c - wet_bulb_c, estimate)
        return expected

    def _discharge(self, snapshot: Snapshot, scene: Scene | str, wet_bulb_c: float, estimate: Estimate) -> None:
        if isinstance(scene, str):
            estimate.lack(scene, *discharge.PLUME_SIZES, discharge.EVAPORATION)
            return
        discharge.report_plume(self.powers.camera.row_plume(scene), scene.exhaust_c, estimate)
        mean_water_c = (snapshot.values["water_in_temperature"] + snapshot.values["water_out_temperature"]) / 2
        guesses_c = (scene.exhaust_c, mean_water_c, wet_bulb_c + _USUAL_EXHAUST_OVER_WET_BULB_K)
        discharge.report_evaporation(scene.ambient, next(c for c in guesses_c if not math.isnan(c)), estimate)


def warm_up() -> None:
    settings = TowerSettings.model_validate({"cells": 1, "fan_diameter_m": 5.0, "exit_velocity_m_s": 6.0})
    RowPlume(settings, Draft((True,)), Ambient(10.0, 6.0, 1e5, 2.0), Entrainment()).size(35.0)
    cold_water_c(1.5, 35.0, 30e3, 1.0, 1e5)
