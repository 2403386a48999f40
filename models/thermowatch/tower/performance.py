"""How well a tower cools: its Merkel number, the cold water to expect, and its capability against the baseline."""

import math
from collections.abc import Sequence

import numpy as np

from thermowatch.contract import Estimate, Snapshot, Wiring
from thermowatch.learning.state import State, Stateful
from thermowatch.online.baseline import Baseline, Observation, Reference
from thermowatch.online.blend import Parts
from thermowatch.online.prediction import Z90, Prediction
from thermowatch.online.score import Score
from thermowatch.online.steady import POINT_S, SteadyGate, SteadyPoints
from thermowatch.physics.merkel import merkel_number
from thermowatch.tower.characteristic import Characteristic, Inlet
from thermowatch.tower.cold_water import ColdWater
from thermowatch.tower.kind import CAPABILITY, EXPECTED
from thermowatch.tower.point import NO_FAN, NO_WATER, OperatingPoint
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import ERROR_LASTS_S

MERKEL = "merkel_number"
_MIN_DRIVE_K, _MIN_RANGE_K, _MIN_APPROACH_K = 0.5, 1.0, 0.3  # less is lost in the thermometers' errors
_MAX_BASELINE_SIGMA_K = 0.8  # then its doubt alone is over the alarm's limit
_SEASON_SIGMA = 0.04  # of capability: wind, recirculation and all else that Merkel's theory leaves out
_MEMORY_S, _LEAST_POINTS = 3 * 3600.0, 3
_VERDICT_HOLDS_S = 3600.0
_WATER_NUDGE, _HOT_NUDGE_K = 1.1, 1.0


class HealthyTower(Reference):
    """A characteristic, and no table of conditions: the seasons soon bring weather that no baseline has seen.

    A point is an `Inlet` and its cold water. The measure is the approach gained, in K, and its cause is ln(capability).
    """

    saved = ("characteristic",)
    is_recursive = True

    def __init__(self, characteristic: Characteristic) -> None:
        self.characteristic = characteristic

    def fit(self, points: np.ndarray, seconds: np.ndarray) -> None:
        for *inlet, cold_c in points.tolist():
            self.characteristic.learn(Inlet(*inlet), cold_c)

    def observe(self, point: np.ndarray) -> Sequence[Observation]:
        healthy, inlet, cold_c = self.characteristic, Inlet(*point[:-1].tolist()), float(point[-1])
        healthy_c, model_k, _, _ = healthy.predict(inlet)
        more_water_k = healthy.cold_c(inlet._replace(water=inlet.water * _WATER_NUDGE)) - healthy_c
        if not healthy.points or model_k > _MAX_BASELINE_SIGMA_K or more_water_k < 0.02:
            return [Observation(math.nan)]
        # At the same load the healthy tower's hot water would be cooler too, which widens the gap.
        follows = (healthy.cold_c(inlet._replace(hot_c=inlet.hot_c + _HOT_NUDGE_K)) - healthy_c) / _HOT_NUDGE_K
        gain, leverage_k = 1 / max(1 - follows, 0.2), more_water_k / math.log(_WATER_NUDGE)
        sigma_k = math.hypot(model_k, _SEASON_SIGMA * leverage_k)
        return [Observation(gain * (healthy_c - cold_c), gain * leverage_k, gain * sigma_k)]


class Performance(Stateful):
    saved = ("cold_water", "score", "baseline", "points", "sampled_s", "unchecked_s", "fan_m3_s")

    def __init__(self, tower: TowerSettings, wiring: Wiring) -> None:
        self._tower, self._wiring, self.fan_m3_s = tower, wiring, tower.fan_m3_s(wiring)
        air = "metered" if "air_flow" in wiring else "rated" if self.fan_m3_s else "relative"
        self.flows = f"{'metered' if 'water_flow' in wiring else 'constant'} water, {air} air"
        self._by_mass = "water_flow" in wiring and air != "relative"
        self.cold_water, self.score = ColdWater(self._by_mass, self.fan_m3_s, wiring.learners), Score()
        self.unchecked_s = 0.0  # of running since the cold water was last measured
        self._parts: Parts = {}  # of the latest expected cold water
        self.reset_baseline()
        self.restart()

    def reset_baseline(self) -> None:
        self.healthy = Characteristic(self._by_mass, self.fan_m3_s)
        self.baseline = Baseline(HealthyTower(self.healthy), self._tower.baseline_time, 0.0, _MEMORY_S, _LEAST_POINTS)

    def restart(self) -> None:
        self.points, self.sampled_s = SteadyPoints(), -math.inf

    def adopt(self, trained: State) -> None:
        self.cold_water, self.score = ColdWater(self._by_mass, self.fan_m3_s, self._wiring.learners), Score()
        self.cold_water.restore(trained)

    def restore(self, state: State) -> None:
        super().restore(state | {"fan_m3_s": self.fan_m3_s})
        if state["fan_m3_s"] != self.fan_m3_s:
            self.restart()  # the point that was being averaged is in other air flows

    def read(self, snapshot: Snapshot, point: OperatingPoint, water_kg_s: float, wet_bulb_c: float) -> Inlet | str:
        """What goes into the fill, or why Merkel's theory does not apply. A flow with no signal counts as constant."""
        flows = [name for name in ("water_flow", "air_flow") if name in self._wiring]
        if why := snapshot.lacks("water_in_temperature", *flows):
            return why
        hot_c, air, draft = snapshot.values["water_in_temperature"], point.ambient, point.draft
        if water_kg_s == 0 or not draft.is_forced:
            return NO_WATER if water_kg_s == 0 else NO_FAN
        if hot_c < max(wet_bulb_c, 0.0) + _MIN_DRIVE_K:
            return "the hot water is no warmer than the wet bulb"
        exhaust_c = 0.6 * hot_c + 0.4 * wet_bulb_c  # for its density
        flow = draft.relative_flow(self._tower) if point.why_no_air_flow else point.outflow(exhaust_c).dry_air_kg_s
        weather = (wet_bulb_c, air.depression_k, air.enthalpy_j_kg, air.enthalpy_sigma_j_kg, air.pressure_pa)
        return Inlet(hot_c, 1.0 if math.isnan(water_kg_s) else water_kg_s, flow, draft.doubt, *weather)

    def expect(self, inlet: Inlet, estimate: Estimate) -> Prediction | None:
        if isinstance(parts := self.cold_water.parts(inlet), str):
            estimate.lack(parts, EXPECTED)
            self._parts = {}
            return None
        self._parts, (cold_c, sigma_k) = parts, self.cold_water.blend.combine(parts)
        # Errors that last are learned along with the tower. In time they are no longer today's, and so count twice.
        expected = Prediction(cold_c, sigma_k * math.sqrt(2 - math.exp(-self.unchecked_s / ERROR_LASTS_S)))
        estimate.give(EXPECTED, *expected.ranged)
        return expected

    def learn(self, snapshot: Snapshot, inlet: Inlet, gate: SteadyGate, is_steady: bool) -> None:
        """After `expect`. Means are learned, but one sample is scored for each: the interval is for single samples."""
        time_s, cold_c, period_s = snapshot.time_s, snapshot.values["water_out_temperature"], self._wiring.period_s
        if "water_out_temperature" not in snapshot.fresh:
            self.unchecked_s += max(period_s, POINT_S * gate.is_table)
            return
        seconds, self.sampled_s, self.unchecked_s = min(time_s - self.sampled_s, max(period_s, POINT_S)), time_s, 0.0
        is_plausible = max(inlet.wet_bulb_c + _MIN_APPROACH_K, 1.0) < cold_c < inlet.hot_c - _MIN_RANGE_K
        if is_plausible and is_steady:
            if (points := self.points.add(np.array([*inlet, cold_c]), seconds, gate)) and self._parts:
                expected_c, sigma_k = self.cold_water.blend.combine(self._parts)
                self.score.add(cold_c - expected_c, sigma_k)
                self.cold_water.blend.score(self._parts, cold_c)
        else:
            points = self.points.end()
            if is_plausible and not self.cold_water.characteristic.points:
                self.cold_water.learn(inlet, cold_c)  # a start, which steady points may overturn
        for point, seconds in points:
            self.cold_water.learn(Inlet(*point[:-1].tolist()), float(point[-1]))
            self.baseline.take(time_s, point, seconds)

    def give_merkel(self, inlet: Inlet, cold_c: float, estimate: Estimate) -> None:
        merkel = merkel_number(inlet.hot_c, cold_c, inlet.air_j_kg, inlet.water / inlet.air, inlet.pressure_pa)
        if not self._by_mass:
            estimate.lack("needs the flows of both water and air", MERKEL)
        elif cold_c >= inlet.hot_c:
            estimate.lack("the water is not being cooled", MERKEL)
        elif merkel == math.inf:
            estimate.lack("this much air cannot cool the water so far", MERKEL)
        else:
            estimate.give(MERKEL, merkel)

    def give_health(self, time_s: float, approach_k: float, estimate: Estimate) -> None:
        verdict, age_s = self.baseline.measures[0].verdict, time_s - self.baseline.judged_at_s
        if not self.baseline.is_ready:
            estimate.lack(self.baseline.why_not() or "", CAPABILITY)
        elif not (verdict and 0 <= age_s <= max(_VERDICT_HOLDS_S, self._wiring.period_s)):
            estimate.lack("the tower has not lately run steadily at flows that the baseline knows", CAPABILITY)
        else:
            estimate.give(CAPABILITY, *verdict.cause.exp)
            gained_k, sigma_k = verdict.shift
            level_k = -gained_k - Z90 * sigma_k
            estimate.observe("high_approach", level_k, approach=approach_k, healthy=approach_k + gained_k)
