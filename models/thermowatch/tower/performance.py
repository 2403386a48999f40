"""How well a tower cools: its Merkel number, the cold water to expect, and the points that health is judged by."""

import math

import numpy as np

from thermowatch.contract import Estimate, Snapshot, Wiring
from thermowatch.learning.state import State, Stateful
from thermowatch.online.blend import Parts
from thermowatch.online.prediction import Z90, Prediction
from thermowatch.online.score import Score
from thermowatch.online.steady import POINT_S, SteadyGate, SteadyPoints
from thermowatch.physics import liquids, moist_air
from thermowatch.physics.merkel import merkel_number
from thermowatch.tower.characteristic import Flows, Inlet
from thermowatch.tower.cold_water import ColdWater
from thermowatch.tower.draft import Draft
from thermowatch.tower.health import Health
from thermowatch.tower.kind import EXPECTED
from thermowatch.tower.point import NO_FAN, NO_WATER, WORKING_RANGE_K, OperatingPoint, is_bypassed
from thermowatch.tower.settings import Rating, TowerSettings
from thermowatch.tower.weather import ERROR_LASTS_S, ONE_STATION_SIGMA_K, Ambient

MERKEL = "merkel_number"
_MIN_DRIVE_K = 0.5  # less is lost in the thermometers' errors
_RATED_DEPRESSION_K = 7.0  # of the wet bulb, in design weather; it matters little


class Performance(Stateful):
    saved = ("cold_water", "score", "health", "points", "sampled_s", "unchecked_s", "fan_m3_s")

    def __init__(self, tower: TowerSettings, wiring: Wiring) -> None:
        self._tower, self._wiring, self.fan_m3_s = tower, wiring, tower.air_scale(wiring)
        air = "metered" if "air_flow" in wiring else "rated" if tower.fan_m3_s(wiring) else "relative"
        self.flows = f"{'metered' if 'water_flow' in wiring else 'constant'} water, {air} air"
        self.flows += " from fan power" * ("fan_powers" in wiring and air != "metered")
        by_mass = "water_flow" in wiring and air != "relative"
        self._flows = Flows(by_mass, "air_flow" not in wiring.by_mass, self.fan_m3_s)
        self.cold_water, self.score = ColdWater(self._flows, wiring.learners), Score()
        self.unchecked_s = 0.0  # of running since the cold water was last measured
        self._needed = [name for name in ("water_flow", "air_flow", "bypass") if name in wiring]
        self._parts: Parts = {}  # of the latest expected cold water
        self.reset_baseline()
        self.restart()

    def reset_baseline(self) -> None:
        rated = (self._rated(rating), rating.water_out_c) if (rating := self._tower.rating) else None
        self.health = Health(self._flows, self._tower.baseline_time, rated, self._wiring.period_s)

    def restart(self) -> None:
        self.points, self.sampled_s = SteadyPoints(), -math.inf

    def adopt(self, trained: State) -> None:
        self.cold_water, self.score = ColdWater(self._flows, self._wiring.learners), Score()
        self.cold_water.restore(trained)

    def restore(self, state: State) -> None:
        super().restore(state | {"fan_m3_s": self.fan_m3_s})
        if state["fan_m3_s"] != self.fan_m3_s:
            self.restart()  # the point that was being averaged is in other air flows

    def read(
        self, snapshot: Snapshot, point: OperatingPoint, water_kg_s: float, water_sigma: float, wet_bulb_c: float
    ) -> Inlet | str:
        """What goes into the fill, or why Merkel's theory does not apply. A flow with no signal counts as constant."""
        if why := snapshot.lacks("water_in_temperature", *self._needed):
            return why
        if water_kg_s == 0 or not point.draft.is_forced:
            return NO_WATER if water_kg_s == 0 else NO_FAN
        if is_bypassed(snapshot):
            return "the bypass is open, so how much water goes over the fill is not known"
        if (hot_c := snapshot.values["water_in_temperature"]) < max(wet_bulb_c, 0.0) + _MIN_DRIVE_K:
            return "the hot water is no warmer than the wet bulb"
        return self._inlet(point, hot_c, water_kg_s, water_sigma, wet_bulb_c)

    def _inlet(self, point: OperatingPoint, hot_c: float, water_kg_s: float, sigma: float, wet_bulb_c: float) -> Inlet:
        air, draft = point.ambient, point.draft
        weather = (wet_bulb_c, air.depression_k, air.enthalpy_j_kg, air.enthalpy_sigma_j_kg, air.pressure_pa)
        inlet = Inlet(
            hot_c, 1.0 if math.isnan(water_kg_s) else water_kg_s, 1.0, math.hypot(draft.doubt, sigma), *weather
        )
        flow = (
            draft.relative_flow(self._tower) if point.why_no_air_flow else point.outflow(inlet.exhaust_c).dry_air_kg_s
        )
        return inlet._replace(air=flow * draft.evenness)

    def _rated(self, rating: Rating) -> Inlet:
        """The design point, as this tower's signals would show it."""
        tower, wiring, pressure_pa = self._tower, self._wiring, moist_air.standard_pressure_pa(self._tower.elevation_m)
        dry_bulb_c = rating.wet_bulb_c + _RATED_DEPRESSION_K * min(max(rating.wet_bulb_c / 25, 0.0), 1.0)
        ratio = moist_air.ratio_from_wet_bulb(dry_bulb_c, rating.wet_bulb_c, pressure_pa)
        ambient = Ambient(dry_bulb_c, moist_air.dew_point_c(ratio, pressure_pa), pressure_pa, 0.0)
        draft = Draft((True,) * (tower.cell_count(wiring) or 1), is_counted=tower.is_counted(wiring))
        if rating.air_flow_m3_s and "air_flow" in wiring:
            draft = draft._replace(metered_m3_s=rating.air_flow_m3_s)
        water_kg_s = rating.water_flow_m3_h / 3600 * liquids.density_kg_m3(rating.water_in_c)
        water_kg_s = water_kg_s if "water_flow" in wiring else math.nan
        return self._inlet(OperatingPoint(tower, ambient, draft), rating.water_in_c, water_kg_s, 0.0, rating.wet_bulb_c)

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

    def learn(self, snapshot: Snapshot, inlet: Inlet, gate: SteadyGate) -> None:
        """After `expect`. Means are learned, but one sample is scored for each: the interval is for single samples."""
        time_s, cold_c, period_s = snapshot.time_s, snapshot.values["water_out_temperature"], self._wiring.period_s
        if "water_out_temperature" not in snapshot.fresh:
            self.unchecked_s += max(period_s, POINT_S * gate.is_table)
            return
        seconds, self.sampled_s, self.unchecked_s = min(time_s - self.sampled_s, max(period_s, POINT_S)), time_s, 0.0
        is_plausible = max(inlet.wet_bulb_c - Z90 * ONE_STATION_SIGMA_K, 1.0) < cold_c < inlet.hot_c - WORKING_RANGE_K
        if is_plausible and gate.is_steady:
            if (points := self.points.add(np.array([*inlet, cold_c]), seconds, gate)) and self._parts:
                expected_c, sigma_k = self.cold_water.blend.combine(self._parts)
                self.score.add(cold_c - expected_c, sigma_k)
                self.cold_water.blend.score(self._parts, cold_c)
        else:
            points = self.points.end()
            if is_plausible and not self.cold_water.characteristic.points:
                self.cold_water.learn(inlet, cold_c)  # a start, which steady points may overturn
        for point, seconds in points:
            mean, cold_c = Inlet(*point[:-1].tolist()), float(point[-1])
            self.cold_water.learn(mean, cold_c)
            self.health.take(time_s, mean, cold_c, seconds)

    def give_merkel(self, inlet: Inlet, cold_c: float, estimate: Estimate) -> None:
        merkel = merkel_number(inlet.hot_c, cold_c, inlet.air_j_kg, inlet.water / inlet.air, inlet.pressure_pa)
        if not self._flows.by_mass:
            estimate.lack("needs the flows of both water and air", MERKEL)
        elif cold_c >= inlet.hot_c:
            estimate.lack("the water is not being cooled", MERKEL)
        elif merkel == math.inf:
            estimate.lack("this much air cannot cool the water so far", MERKEL)
        else:
            estimate.give(MERKEL, merkel)
