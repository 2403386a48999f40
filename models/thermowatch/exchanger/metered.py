"""A running coil with all four inlets known: expect, judge, and only then learn."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.contract import Estimate, Snapshot, Wiring
from thermowatch.exchanger import conductances, groups, limits, regime
from thermowatch.exchanger.condensation import Condensation
from thermowatch.exchanger.fan_heat import FanHeat
from thermowatch.exchanger.health import HEALTH, CleanCoil, give_health
from thermowatch.exchanger.instruments import Reading
from thermowatch.exchanger.kind import LEARNED, LOW_DELTA_T_K
from thermowatch.exchanger.law import CoilLaw
from thermowatch.exchanger.point import LEAST_DRIVE_K, LEAST_RISE_K, OperatingPoint, Reader
from thermowatch.exchanger.rating import rated_coil
from thermowatch.exchanger.regime import Surface
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.learning.mixture import Mixture
from thermowatch.learning.state import State, Stateful
from thermowatch.online.balance import Balance, mismatch, usually_agree
from thermowatch.online.baseline import MAX_UNEXPLAINED, Baseline
from thermowatch.online.blend import Parts
from thermowatch.online.expectation import Expectation
from thermowatch.online.prediction import Prediction
from thermowatch.online.score import Score
from thermowatch.online.steady import POINT_S, SHORTEST_POINT_S, Ended, SteadyGate, SteadyPoints

EXPECTED, CONDENSATE = "expected_heat_rate_watts", "condensate_kg_per_second"
_OF_THE_SURFACE = ("condensation", *groups.VALUES)
OF_A_RUNNING_COIL = (*_OF_THE_SURFACE, *HEALTH, "balance_ratio")
_NOT_LEARNED = "this coil has not been learned yet"
_CONTRADICTED = "at such inlets the humidity sensors have mostly contradicted the model"

# Changes of the inlets that move the heat rate by about 3%. The third is a share of the difference between them.
_AIR_FLOW_BAND, _WATER_FLOW_BAND, _TEMPERATURE_BAND, _LEAST_BAND_K = 0.06, 0.08, 0.03, 0.3
_CLOSED_MISMATCH, _QUICK_S = 0.03, 60.0
_POSSIBLE_EFFECTIVENESS = (0.01, 1.6)  # wide, for a meter may be off and still be worth learning
_GEOMETRY_SIGMA = 0.2  # of the heat rate, for the circuits and the fins' shape are not known
_STATED_FLOW_SIGMA = 0.1  # how far a flow that has no meter wanders


class _Sample(NamedTuple):
    snapshot: Snapshot
    point: OperatingPoint
    surface: Surface
    steady: bool


class Metered(Stateful):
    saved = (*LEARNED, "condensation", "health")

    def __init__(
        self, settings: ExchangerSettings, wiring: Wiring, reader: Reader, rated: OperatingPoint | None
    ) -> None:
        self._settings, self._learners, self._reader, self._rated = settings, wiring.learners, reader, rated
        self.law, self._drawn = CoilLaw(), rated_coil(rated) if rated else conductances.from_geometry(settings)
        self.gate = SteadyGate(settings.settling_time, wiring.period_s, inputs=4)
        self.expectation, self.score = Expectation(self.law, self._learners), Score()
        self.onset, self.wetness, self.balance = regime.Onset(), regime.Wetness(), Balance()
        self.groups, self.condensation = groups.Groups(), Condensation(wiring.period_s)
        self.records: list[tuple[float, OperatingPoint, Surface, float]] | None = None  # `train` keeps every point here
        self.reset_baseline()

    def step(self, reading: Reading, fan_heat: FanHeat, estimate: Estimate) -> tuple[OperatingPoint, Surface]:
        """Gives the point with its air side, and its surface, for the heat rate."""
        snapshot, point, air, _ = reading
        settled = self._has_settled(point)
        surface = self._surface(point, settled, self.law.drying_offset)
        point = self._with_air_side(point, surface, settled)
        now = _Sample(snapshot, point, surface, steady=settled or _is_closed(point, self.gate.step_s))
        seconds = self.points.weigh(self.gate.step_s * now.steady, self._reader.label in snapshot.fresh)

        parts, expected = self._give_expectation(now, estimate)
        self._give_surface(now, expected, estimate)
        self._give_balance(now, seconds, estimate)
        self._give_health(now, estimate)
        if now.steady:
            limits.observe_delta_t(snapshot, point, self._rated, self.law.highest_flows, estimate)

        if not now.steady:
            self._learn_points(snapshot.time_s, self.points.end(), fan_heat)
        elif seconds:
            self._learn_points(snapshot.time_s, self._take_sample(now, parts, expected, seconds), fan_heat)
            if point.can_be_balanced and not point.water_c < point.dew_point_c:
                fan_heat.learn_balance(air, point, seconds)
        return point, surface

    def stop(self, time_s: float, fan_heat: FanHeat) -> None:
        self.gate.stop()
        self._learn_points(time_s, self.points.end(), fan_heat)

    def adopt(self, trained: State) -> None:
        self.expectation, self.score = Expectation(self.law, self._learners), Score()
        self.expectation.restore(trained["expectation"])
        self.onset.restore(trained["onset"])
        self.groups = groups.Groups(Mixture(*trained["mixture"]))
        self.condensation.split = trained["split"]
        if len(trained["labelled"]):
            self.condensation.labelled = trained["labelled"]

    def reset_baseline(self) -> None:
        settings, coil = self._settings, CleanCoil(_STATED_FLOW_SIGMA * (len(self._reader.meters) < 2))
        self.points = SteadyPoints()
        self.health = Baseline(coil, settings.baseline_time, settings.commissioning_time, extrapolates=True)
        if self._rated:
            self.health.rate(np.array(self._rated))

    def _has_settled(self, point: OperatingPoint) -> bool:
        inlets = (math.log(point.air_kg_s), math.log(point.water_w_k), point.air_c, point.water_c)
        band_k = max(_TEMPERATURE_BAND * abs(point.drive_k), _LEAST_BAND_K)
        return self.gate.see(inlets, (_AIR_FLOW_BAND, _WATER_FLOW_BAND, band_k, band_k))

    def _surface(self, point: OperatingPoint, settled: bool, drying_offset: float) -> Surface:
        if not point.knows_humidity:
            return regime.without_humidity(point, settled)
        return regime.with_humidity(point, self.law.coil or self._drawn, self.onset, drying_offset)

    def _with_air_side(self, point: OperatingPoint, surface: Surface, settled: bool) -> OperatingPoint:
        if not _can_be_judged(point, surface):
            return point
        if self.law.drying_offset:  # which would let a fault on the water side into the air side
            surface = self._surface(point, settled, drying_offset=0.0)
        measured = surface.regime == "dry" or not math.isnan(point.drying)
        return self._reader.with_air_side(point, surface.drying, measured)

    def _is_unmodelled(self, now: _Sample) -> bool:
        """Condensation cannot be modelled without the air's humidity."""
        may_be_wet = now.surface.regime == "wet" if now.surface.regime else self.wetness.is_common
        return may_be_wet and not now.point.knows_humidity

    def _give_expectation(self, now: _Sample, estimate: Estimate) -> tuple[Parts, Prediction | None]:
        point = now.point
        if self._is_unmodelled(now):
            state = "is wet" if now.surface.regime else "is often wet"
            estimate.lack(f"the coil {state}, and {self._reader.why_no_humidity(now.snapshot)}", EXPECTED)
            return {}, None
        if parts := self.expectation.parts(np.array(point)):
            heat_w, sigma_w = self.expectation.blend.combine(parts)
        elif self._drawn:
            heat_w = self._drawn.solve(point).heat_w
            sigma_w = _GEOMETRY_SIGMA * math.hypot(heat_w, LEAST_RISE_K * point.water_w_k)
        else:
            estimate.lack(_NOT_LEARNED, EXPECTED)
            return {}, None
        limit_w = abs(point.water_w_k * point.drive_k)
        expected = Prediction(min(max(heat_w, -limit_w), limit_w), sigma_w)
        estimate.give(EXPECTED, *expected.ranged)
        return parts, expected

    def _give_surface(self, now: _Sample, expected: Prediction | None, estimate: Estimate) -> None:
        """The regime, and what follows from it."""
        snapshot, point, surface, steady = now
        why = _NOT_LEARNED if point.knows_humidity else self._reader.why_no_humidity(snapshot)
        if surface.regime:
            estimate.give("regime", surface.regime)
        else:
            estimate.lack(why if math.isnan(surface.drying) else _CONTRADICTED, "regime")
        if math.isnan(surface.condensed) or not surface.regime:
            estimate.lack(estimate.unknown.get("regime", why), CONDENSATE, *_OF_THE_SURFACE)
            return
        estimate.give(CONDENSATE, surface.condensed * point.air_kg_s)
        heat_w = point.heat_w if steady and not math.isnan(point.heat_w) else expected.value if expected else None
        if abs(point.drive_k) < LEAST_DRIVE_K:
            estimate.lack("the air and the water come in at nearly one temperature", *_OF_THE_SURFACE)
        elif heat_w is None or not _can_be_judged(point, surface):
            estimate.lack(why, *_OF_THE_SURFACE)
        else:
            place = groups.features(point, heat_w, surface.condensed)
            self.groups.give(place, self._learners, estimate)
            form, why = None, "the coil is dry"
            if surface.regime == "wet":
                form, why = self.condensation.tell(snapshot.time_s, point, place, steady)
            if form:
                estimate.give("condensation", form)
            else:
                estimate.lack(why, "condensation")

    def _give_balance(self, now: _Sample, seconds: float, estimate: Estimate) -> None:
        snapshot, point, _, steady = now
        if seconds and point.can_be_balanced:
            self.balance.add(point.air_heat_w, point.water_heat_w, seconds)
        if len(self._reader.meters) < 2:
            estimate.lack("it takes a meter on both flows", "balance_ratio")
        elif not point.has_both_sides:
            why = snapshot.lacks("water_out_temperature") or self._reader.why_no_air_side(snapshot)
            estimate.lack(why, "balance_ratio")
        elif (ratio := self.balance.ratio) is None:
            estimate.lack("the water side has shown no steady heat yet", "balance_ratio")
        else:
            estimate.give("balance_ratio", ratio)
            if steady and point.can_be_balanced:
                estimate.observe("sides_disagree", self.balance.mismatch, ratio=ratio)

    def _give_health(self, now: _Sample, estimate: Estimate) -> None:
        snapshot, point, surface, steady = now
        why, sides = snapshot.lacks(self._reader.label), 1 + point.has_both_sides
        if not why and not _can_be_judged(point, surface):
            why = self._reader.why_no_humidity(snapshot)
        if not why and math.isnan(point.heat_w):
            why = self._reader.why_no_air_side(snapshot)
        if not why and point.has_both_sides and self.balance.disagrees:
            why = "the air side and the water side disagree"
        if not why and self._may_be_bypassed(point):
            why = "the water changes so little, at a flow new to the baseline, that it may be passing the coil by"
        if why := why or self.health.why_not():
            estimate.lack(why, *HEALTH)
        else:
            give_health(self.health, sides, steady, estimate)

    def _may_be_bypassed(self, point: OperatingPoint) -> bool:
        """That looks like any loss of conductance, and `low_delta_t` is the alarm for it."""
        is_low = (
            abs(point.water_heat_w) < LOW_DELTA_T_K * point.water_w_k and abs(point.drive_k) >= limits.PROVEN_DRIVE_K
        )
        if not (is_low and self.health.is_ready):
            return False
        return not self.health.measures[0].cells.has_seen(self.health.reference.place(np.array(point)))

    def _take_sample(self, now: _Sample, parts: Parts, expected: Prediction | None, seconds: float) -> Ended:
        """Score a steady sample, and add it to the steady point."""
        point = now.point
        if now.surface.regime and point.drive_k > 0:
            self.wetness.learn(now.surface.regime == "wet", seconds)
        if self._is_unmodelled(now) or not _is_telling(point):
            return []
        if not self.balance.vet(point.air_heat_w, point.water_heat_w, seconds, self._usual_sides):
            return []
        self.expectation.score(parts, point.heat_w, seconds)
        ended = self.points.add(np.array(point), seconds, self.gate, POINT_S if parts else SHORTEST_POINT_S)
        if ended and parts and expected:  # one score to a point, for the errors within it are alike
            self.score.add(point.heat_w - expected.value, expected.sigma)
        return ended

    def _learn_points(self, time_s: float, ended: Ended, fan_heat: FanHeat) -> None:
        for row, seconds in ended:
            if _is_telling(point := OperatingPoint.of(row)):
                surface = self._surface(point, True, self.law.drying_offset)
                is_denied = point.has_both_sides and self.balance.disagrees
                if _can_be_judged(point, surface) and not (is_denied or self._may_be_bypassed(point)):
                    pinned = self._reader.with_warmer_outlet(point, fan_heat.unpinned_k)
                    self.health.take(time_s, np.array(pinned), seconds)
                if self.records is not None:
                    self.records.append((time_s, point, surface, seconds))
                self._learn_point(point, surface, seconds)

    def _learn_point(self, point: OperatingPoint, surface: Surface, seconds: float) -> None:
        has_drifted = point.has_both_sides and self.health.unexplained(measures=2) > MAX_UNEXPLAINED
        if has_drifted and usually_agree(*self._usual_sides()):
            return
        if (coil := self.law.coil) and not math.isnan(point.drying):
            self.onset.learn(coil.solve(point).drying, surface.regime == "wet", seconds)
        self.expectation.learn(np.array(point), seconds)
        if self._learners:
            self.groups.learn(groups.features(point, point.heat_w, surface.condensed), seconds)

    def _usual_sides(self) -> tuple[np.ndarray, np.ndarray]:
        learned = OperatingPoint.of(self.expectation.memory.points)
        return learned.air_heat_w, learned.water_heat_w


def _is_closed(point: OperatingPoint, step_s: float) -> bool:
    """Whether no heat is going into the metal, so that a row of a table of separate runs counts as steady.

    In a quick feed the two sides cross by chance in many a transient, and the inlets are the better guide.
    """
    is_telling = step_s >= _QUICK_S and point.can_be_balanced
    return is_telling and mismatch(point.air_heat_w, point.water_heat_w) < _CLOSED_MISMATCH


def _can_be_judged(point: OperatingPoint, surface: Surface) -> bool:
    """With no humidity signal, damper air would look like a better coil."""
    return point.knows_humidity or surface.regime == "dry"


def _is_telling(point: OperatingPoint) -> bool:
    """Whether the measured heat rate says something of the coil, and is one that a coil could have."""
    least, most = _POSSIBLE_EFFECTIVENESS
    return abs(point.drive_k) >= LEAST_DRIVE_K and least < point.heat_w / point.most_heat_w < most
