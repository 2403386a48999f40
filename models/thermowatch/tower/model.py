"""One tower: its steps, in the order of its page."""

import math
from collections.abc import Mapping

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.learning.state import State
from thermowatch.online.prediction import Prediction
from thermowatch.online.score import Score
from thermowatch.online.steady import POINT_S, SteadyGate
from thermowatch.physics import merkel, moist_air
from thermowatch.physics.plume import size
from thermowatch.tower import cooling, plume, power
from thermowatch.tower.camera import Camera
from thermowatch.tower.draft import STATED_FLOW_SIGMA
from thermowatch.tower.fusion import LESSONS, Fusion, is_news
from thermowatch.tower.kind import CAPABILITY, EXPECTED, NETWORK, POWER, SOURCES
from thermowatch.tower.make_up import MakeUp
from thermowatch.tower.network import Networks
from thermowatch.tower.performance import MERKEL, Performance
from thermowatch.tower.point import (
    NO_WATER,
    WATER_METER_NOISE,
    WATER_SIGNALS,
    OperatingPoint,
    if_clear,
    is_bypassed,
    water_flow_kg_s,
    water_side,
)
from thermowatch.tower.sensors import Sensors
from thermowatch.tower.settings import FAN_SIGNALS, TowerSettings
from thermowatch.tower.sides import Sides
from thermowatch.tower.weather import DISAGREES, Stations

_PLANT_SIGNALS = (*WATER_SIGNALS, *FAN_SIGNALS, "air_flow", "exhaust_temperature")
_PRESENT = ("sensors", "gate", "compared_s", "outlying")
_OUTLIER_IS_FAULT_S = 4 * 3600.0  # a storm over one station passes sooner
_SETTLING_S = POINT_S / 5  # of the fill and the basin
# Each moves the cold water or the power by about its own error. The first three cannot jump in a running tower.
_BANDS = {"water_in_temperature": 0.5, "water_out_temperature": 0.5, "exhaust_temperature": 1.0}
_WET_BULB_BAND_K, _FLOW_BAND = 1.0, 0.03
_MOSTLY_BYPASSED = 0.8
_WATER_INPUT = len(_BANDS) + 1  # its place among the gate's
_USUAL_EXHAUST_OVER_WET_BULB_K = 15.0


class Tower(Model):
    saved = ("performance", "camera", "networks", "fusion", "sides", "make_up", *_PRESENT)

    def __init__(self, tower: TowerSettings, wiring: Wiring) -> None:
        self._tower, self._wiring = tower, wiring
        self.performance, self.sides = Performance(tower, wiring), Sides(tower.baseline_time, tower.air_scale(wiring))
        self.camera, self.networks, self.fusion = Camera(tower, wiring), Networks(), Fusion(wiring)
        self.sensors, self.make_up = Sensors(tower, wiring), MakeUp(tower, wiring)
        self._stations: Stations | None = None
        self._shelved: State = {}  # performance that was learned with other flow signals, in case they come back
        self._restart()

    def _restart(self) -> None:
        self.gate = SteadyGate(_SETTLING_S, self._wiring.period_s, len(_BANDS) + 4, sluggish=range(len(_BANDS)))
        self.compared_s = -math.inf
        self.outlying: dict[str, float] = {}  # since when each station has been left out
        for part in (self.performance, self.camera, self.fusion, self.sensors, self.make_up):
            part.restart()

    def step(self, snapshot: Snapshot) -> Estimate:
        if snapshot.elapsed_s == math.inf:
            self._restart()
        estimate = Estimate()
        snapshot = self.sensors.check_humidity(snapshot, estimate)
        stations = self._read_weather(snapshot, estimate)
        snapshot, water_kg_s = self._check_flows(snapshot, stations.wet_bulb_c, estimate)
        point = OperatingPoint.read(snapshot, stations, self._tower, self._wiring)
        cooling.give_temperatures(snapshot, stations, water_kg_s, estimate)
        self._check_steadiness(snapshot, point, water_kg_s, stations.wet_bulb_c)
        expected_cold = self._give_performance(snapshot, point, water_kg_s, stations.wet_bulb_c, estimate)
        self._give_power(snapshot, point, water_kg_s, expected_cold, estimate)
        self._give_discharge(snapshot, NO_WATER if water_kg_s == 0 else point, stations.wet_bulb_c, estimate)
        if POWER not in estimate.values and self._is_cut_off(snapshot):
            estimate.blind = "no signal of the tower itself is good"
        return estimate

    def _read_weather(self, snapshot: Snapshot, estimate: Estimate) -> Stations:
        if self._stations is None or not self._stations.stand_for(snapshot):
            self._stations = Stations(snapshot, self._tower, self._wiring.constants)
        before, self.outlying = self.outlying, {}
        for entry in self._stations.outliers:
            since_s = self.outlying[repr(entry)] = before.get(repr(entry), snapshot.time_s)
            if snapshot.time_s - since_s >= _OUTLIER_IS_FAULT_S:
                estimate.bad_signals[entry] = DISAGREES
        return self._stations

    def _check_flows(self, snapshot: Snapshot, wet_bulb_c: float, estimate: Estimate) -> tuple[Snapshot, float]:
        """The snapshot without the flows that the water contradicts, and the water's flow in kg/s."""
        learned, water_kg_s = self.performance.cold_water, water_flow_kg_s(snapshot, self._wiring)
        if learned.characteristic.is_trickle(water_kg_s):
            water_kg_s = 0.0
        snapshot = self.sensors.check_fans(
            self.sensors.without_standby(snapshot), wet_bulb_c, learned.effectiveness, estimate
        )
        snapshot = self.sensors.check_meter(snapshot, water_kg_s, wet_bulb_c, learned.effectiveness, estimate)
        return snapshot, math.nan if snapshot.lacks("water_flow") else water_kg_s

    @property
    def _water_sigma(self) -> float:
        """The water flow's relative doubt, past a sound meter's. A table's rows differ, but that is no noise."""
        if "water_flow" in self._wiring.constants:
            return STATED_FLOW_SIGMA
        noise = 0.0 if self.gate.is_table else self.gate.inputs[_WATER_INPUT].noise
        return math.sqrt(max(noise**2 - WATER_METER_NOISE**2, 0.0))

    def _check_steadiness(
        self, snapshot: Snapshot, point: OperatingPoint | str, water_kg_s: float, wet_bulb_c: float
    ) -> None:
        self.gate.wait(snapshot.elapsed_s)
        if snapshot.fresh.isdisjoint(_PLANT_SIGNALS):
            return
        fans = math.nan if isinstance(point, str) else point.draft.relative_flow(self._tower)
        flows = [math.log(max(flow, 1e-9)) for flow in (water_kg_s, fans, snapshot.values["air_flow"])]
        if is_bypassed(snapshot):  # the basin must settle again once it shuts
            self.gate.stop()
        values = [*(snapshot.values[name] for name in _BANDS), wet_bulb_c, *flows]
        self.gate.see(values, (*_BANDS.values(), _WET_BULB_BAND_K, *[_FLOW_BAND] * 3))

    def _give_performance(
        self, snapshot: Snapshot, point: OperatingPoint | str, water_kg_s: float, wet_bulb_c: float, estimate: Estimate
    ) -> Prediction | None:
        water = (self.sensors.steadied(water_kg_s, sigma := self._water_sigma), sigma)
        inlet = point if isinstance(point, str) else self.performance.read(snapshot, point, *water, wet_bulb_c)
        if isinstance(inlet, str) or isinstance(point, str):
            estimate.lack(str(inlet), EXPECTED, CAPABILITY, MERKEL)
            return None
        expected, cold_c = self.performance.expect(inlet, estimate), snapshot.values["water_out_temperature"]
        self.performance.learn(snapshot, inlet, self.gate)
        if why := snapshot.lacks("water_out_temperature"):
            estimate.lack(why, CAPABILITY, MERKEL)
        else:
            self.performance.give_merkel(inlet, cold_c, estimate)
            approach = Prediction(cold_c - wet_bulb_c, point.ambient.wet_bulb_sigma_k)
            self.performance.health.give(snapshot.time_s, approach, estimate)
        return expected

    def _give_power(
        self,
        snapshot: Snapshot,
        point: OperatingPoint | str,
        water_kg_s: float,
        expected_cold: Prediction | None,
        estimate: Estimate,
    ) -> None:
        # Each side by its physics alone.
        time_s, water = snapshot.time_s, water_side(snapshot, water_kg_s, self._water_sigma)
        air = snapshot.lacks("exhaust_temperature") or (point if isinstance(point, str) else point.air_side)
        seen = self.camera.read(snapshot, point, self.networks)
        if water_kg_s == 0:  # and then the exhaust is not saturated
            air = seen = NO_WATER
        elif snapshot.values["bypass"] > _MOSTLY_BYPASSED:
            air = seen = "the bypass leaves too little water in the fill to saturate the air"
        from_plume = seen if isinstance(seen, str) else seen.power
        for name, side in (("water", water), ("air", air), ("plume", from_plume)):
            power.give_side(name, side, estimate)

        # Impossibly cold water is a wrong sensor, whether the water's or the weather's. The air side suffers less.
        too_cold, clear_air = estimate.intervals.get("approach_kelvin", (0.0, 0.0))[1] < 0, if_clear(air)
        stand_in = (
            expected_cold and water_kg_s > 0 and water_side(snapshot, water_kg_s, self._water_sigma, expected_cold)
        )
        source, water = power.choose_water(water, stand_in or None, too_cold and bool(clear_air))
        measured = if_clear(water) if source == power.WATER else None

        # The two sides check each other.
        is_new = self.gate.is_steady and "water_out_temperature" in snapshot.fresh and not too_cold
        if is_new := is_new and is_news(time_s, self.compared_s, self.gate.is_table):
            self.compared_s = time_s
            if measured and clear_air:
                self.sides.compare(time_s, measured, clear_air, max(self._wiring.period_s, POINT_S))
        parted = self.sides.report(estimate) if measured and clear_air else 0.0

        # Blend, and only then learn.
        sides = power.uncorrected(point, air, seen, self.networks, self.gate.is_steady)
        sources = self.fusion.sources(if_clear(water), sides)
        fused, network = self.fusion.combine(sources)
        power.give_best(fused, {source: water, "air side": air, "plume": from_plume}, parted, estimate)
        if network:
            estimate.give(NETWORK, *network.exp)
        else:
            estimate.lack(power.why_none(air, from_plume) if self._wiring.learners else "learners = false", NETWORK)
        sources = sources if measured else sources._replace(water=None)
        if "plume" in sides:
            self.fusion.usual_load.learn(self.camera.seen_s, sides["plume"])
        self.fusion.learn_from_meter(snapshot, sources, self.gate.is_table)
        if is_new and not parted:
            self.fusion.learn_from_water(time_s, sources)

    def _give_discharge(
        self, snapshot: Snapshot, point: OperatingPoint | str, wet_bulb_c: float, estimate: Estimate
    ) -> None:
        if isinstance(point, str):
            estimate.lack(point, *plume.PLUME_SIZES)
        else:
            plume.give_size(point, plume.Entrainment(*self.camera.entrainment), estimate)
            mean_water_c = (snapshot.values["water_in_temperature"] + snapshot.values["water_out_temperature"]) / 2
            guesses_c = (point.exhaust_c, mean_water_c, wet_bulb_c + _USUAL_EXHAUST_OVER_WET_BULB_K)
            exhaust_c = next(each for each in guesses_c if not math.isnan(each))
        kg_j = point if isinstance(point, str) else plume.evaporated_kg_j(point, exhaust_c)
        from_make_up = self.make_up.power(snapshot, kg_j)
        power.give_side("make_up", from_make_up, estimate)
        if (watts := estimate.values.get(POWER)) is None:
            if not isinstance(from_make_up, str):  # it is hours old, so it is the last resort
                del estimate.unknown[POWER], estimate.unknown[SOURCES]
                power.give_best(None, {"make-up water": from_make_up}, 0.0, estimate)
        elif watts == 0 or not isinstance(kg_j, str):
            self.make_up.check(snapshot, 0.0 if isinstance(kg_j, str) else max(watts, 0.0) * kg_j, estimate)
        plume.give_evaporation(kg_j, estimate)

    def _is_cut_off(self, snapshot: Snapshot) -> bool:
        """Weather holds for hours, and must not hide a plant that has gone silent."""
        wired = [name for name in _PLANT_SIGNALS if name in self._wiring]
        readings = (value for name in wired for value in snapshot.lists.get(name) or [snapshot.values[name]])
        return bool(wired) and all(map(math.isnan, readings))

    def scores(self) -> Mapping[str, Score]:
        return {POWER: self.fusion.power_score, NETWORK: self.fusion.network_score, EXPECTED: self.performance.score}

    def baseline(self) -> Mapping[str, str | float]:
        health = self.performance.health
        stage = health.baseline.describe()["state"]
        return {"state": stage, **health.tower.characteristic.describe(), "flows": self.performance.flows}

    @property
    def has_baseline(self) -> bool:
        return self.performance.health.baseline.is_ready

    def reset_baseline(self) -> None:
        self.performance.reset_baseline()
        self.sides, self._shelved = Sides(self._tower.baseline_time, self.performance.fan_m3_s), {}
        self.make_up = MakeUp(self._tower, self._wiring)

    def trained(self) -> State:
        """What `adopt` takes: all that was learned but the baseline, which stays the asset's own."""
        fusion, cold_water, trained = self.fusion, self.performance.cold_water, State()
        if fusion.blend.squares or fusion.air.blend.squares or fusion.plume.blend.squares:
            trained |= {"entrainment": self.camera.entrainment, "networks": self.networks.state()}
            trained["fusion"] = {name: state for name, state in fusion.state().items() if name in LESSONS}
        if cold_water.characteristic.points:
            trained |= {"cold_water": cold_water.state(), "flows": self.performance.flows}
        return trained

    def adopt(self, trained: State) -> None:
        if "fusion" in trained:
            self.camera.entrainment = list(trained["entrainment"])
            self.camera.restart()
            self.networks.restore(trained["networks"])
            # Predictions that await labels came from the old networks, and would teach the new ones wrongly.
            self.fusion = Fusion(self._wiring)
            self.fusion.restore(trained["fusion"])
        if trained.get("flows") == self.performance.flows:
            self.performance.adopt(trained["cold_water"])

    def state(self) -> State:
        state = super().state()
        return state | {"performance": self._shelved | {self.performance.flows: state["performance"]}}

    def restore(self, state: State) -> None:
        self._shelved = dict(state["performance"])
        super().restore(state | {"performance": self._shelved.pop(self.performance.flows, self.performance.state())})


def warm_up() -> None:
    size(35.0, dry_bulb_c=10.0, dew_point_c=6.0, wind_m_s=2.0, fan_diameter_m=5.0, exit_velocity_m_s=6.0)
    merkel.cold_water_c(merkel.merkel_number(35.0, 25.0, 30e3, 1.0, 1e5), 35.0, 30e3, 1.0, 1e5)
    merkel.exhaust_c(30e3, 1e5)
    moist_air.wet_bulb_c(20.0, 0.01, 1e5)
