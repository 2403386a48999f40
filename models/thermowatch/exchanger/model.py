"""One coil from snapshot to estimate: measure, expect, judge, and only then learn."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.exchanger import conductances, groups, regime
from thermowatch.exchanger.condensation import Condensation
from thermowatch.exchanger.health import CleanCoil
from thermowatch.exchanger.law import CoilLaw
from thermowatch.exchanger.point import INLETS, LEAST_RISE_K, OperatingPoint, Reader
from thermowatch.exchanger.regime import Surface
from thermowatch.exchanger.running import least_flows
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.learning.mixture import Mixture
from thermowatch.learning.state import State
from thermowatch.online.balance import Balance, mismatch, usually_agree
from thermowatch.online.baseline import MAX_UNEXPLAINED, Baseline
from thermowatch.online.blend import Parts
from thermowatch.online.expectation import Expectation
from thermowatch.online.prediction import Prediction
from thermowatch.online.score import Score
from thermowatch.online.steady import POINT_S, SHORTEST_POINT_S, SteadyGate, SteadyPoints

_GROUP = ("group", "group_probability_ratio")
_HEALTH = ("capacity_ratio", "conductance_ratio")
_OF_A_RUNNING_COIL = (*_GROUP, *_HEALTH, "condensation", "balance_ratio")
_CONDENSATE = "condensate_kg_per_second"
_EXPECTED = "expected_heat_rate_watts"
_NOT_LEARNED = "this coil has not been learned yet"
_CONTRADICTED = "at such inlets the humidity sensors have mostly contradicted the model"

# Changes of the inlets that move the heat rate by about 3%. The third is a share of the difference between them.
_AIR_FLOW_BAND, _WATER_FLOW_BAND, _TEMPERATURE_BAND, _LEAST_BAND_K = 0.06, 0.08, 0.03, 0.3
_CLOSED_MISMATCH, _QUICK_S = 0.03, 60.0
_LEAST_DRIVE_K = 2.0  # between the inlets, to tell anything of the coil
_POSSIBLE_EFFECTIVENESS = (0.01, 1.6)  # wide, for a meter may be off and still be worth learning
_GEOMETRY_SIGMA = 0.2  # of the heat rate, for the circuits and the fins' shape are not known
_PROVEN_FLOW_SHARE, _PROVEN_DRIVE_K = 0.5, 8.0
_AMPLE_RISE_K = 4.0  # which shows at any flow that ΔT is not low


class _Sample(NamedTuple):
    """What is known of a running coil."""

    snapshot: Snapshot
    point: OperatingPoint
    surface: Surface
    steady: bool


class Exchanger(Model):
    saved = (
        *("gate", "points", "unlearned_s", "expectation", "score"),
        *("onset", "wetness", "groups", "condensation", "balance", "health"),
    )

    def __init__(self, settings: ExchangerSettings, wiring: Wiring) -> None:
        self._settings, self._wiring = settings, wiring
        self._reader, self._drawn, self._law = Reader(settings, wiring), conductances.from_geometry(settings), CoilLaw()
        self.gate, self.points = SteadyGate(settings.settling_time, len(INLETS)), SteadyPoints()
        self.unlearned_s = 0.0  # steady time since the last fresh outlet reading
        self.expectation, self.score = Expectation(self._law, wiring.learners), Score()
        self.onset, self.wetness, self.balance = regime.Onset(), regime.Wetness(), Balance()
        self.groups, self.condensation = groups.Groups(), Condensation(wiring.period_s)
        self.reset_baseline()

    def step(self, snapshot: Snapshot) -> Estimate:
        estimate, point = Estimate(), self._reader.read(snapshot)
        is_running = self._give_heat_rate(snapshot, point, estimate)
        if not is_running or snapshot.elapsed_s > max(1.5 * self._wiring.period_s, self._settings.settling_time):
            self.gate.stop()
            self._end_steady_running(snapshot.time_s)
        if is_running:
            step_s = snapshot.elapsed_s if self.gate.running_s else self._wiring.period_s
            settled = self._has_settled(point, step_s)
            surface = self._surface(point, settled, self._law.drying_offset)
            point = self._with_air_side(point, surface, settled)
            now = _Sample(snapshot, point, surface, steady=settled or _is_closed(point, step_s))
            seconds = self._seconds_to_learn(now, step_s)

            parts, expected = self._give_expectation(now, estimate)
            self._give_surface(now, expected, estimate)
            self._give_balance(now, seconds, estimate)
            self._give_health(now, estimate)

            if not now.steady:
                self._end_steady_running(snapshot.time_s)
            elif seconds:
                self._learn_sample(now, parts, expected, seconds)
        for label in snapshot.labels:
            self.condensation.learn(label)
        return estimate

    def scores(self) -> Mapping[str, Score]:
        return {_EXPECTED: self.score}

    def adopt(self, trained: State) -> None:
        """The baseline stays: history does not say when the coil was healthy."""
        self.expectation, self.score = Expectation(self._law, self._wiring.learners), Score()
        self.expectation.restore(trained["expectation"])
        self.onset.restore(trained["onset"])
        self.groups = groups.Groups(Mixture(*trained["mixture"]))
        self.condensation.split = trained["split"]
        if len(trained["labelled"]):
            self.condensation.labelled = trained["labelled"]

    def baseline(self) -> Mapping[str, str | float]:
        facts = self.health.describe()
        if ratios := self.health.ratios(measures=1):
            facts |= {"capacity ratio lately": ratios[0][0], "conductance ratio lately": ratios[1][0]}
        return facts

    @property
    def has_baseline(self) -> bool:
        return self.health.is_ready

    def reset_baseline(self) -> None:
        self.points = SteadyPoints()
        self.health = Baseline(CleanCoil(), self._settings.baseline_time, self._settings.commissioning_time)

    def _give_heat_rate(self, snapshot: Snapshot, point: OperatingPoint, estimate: Estimate) -> bool:
        """Says whether the coil runs with all its inlets known. If not, it accounts for every other value too."""
        least_air_kg_s, least_water_w_k = least_flows(point, self._law.highest_flows)
        if self._settings.water_off_kg_s:
            least_water_w_k = self._settings.water_off_kg_s * self._reader.liquid(point.water_c).heat_capacity_j_kg_k
        fan_off = point.air_kg_s < (self._settings.air_off_kg_s or least_air_kg_s)
        if shut := point.water_w_k < least_water_w_k:
            estimate.give("heat_rate_watts", 0.0)
        elif why := snapshot.lacks("water_out_temperature", "water_in_temperature", "water_flow"):
            estimate.lack(why, "heat_rate_watts")
        else:
            estimate.give("heat_rate_watts", point.water_heat_w)
        if fan_off or shut:
            estimate.values |= {"regime": "off", _EXPECTED: 0.0, _CONDENSATE: 0.0}
            estimate.lack("the fan is off" if fan_off else "no water flows", *_OF_A_RUNNING_COIL)
            return False
        if why := snapshot.lacks(*INLETS):
            estimate.lack(why, "regime", _EXPECTED, _CONDENSATE, *_OF_A_RUNNING_COIL)
        return not why

    def _has_settled(self, point: OperatingPoint, step_s: float) -> bool:
        inlets = (math.log(point.air_kg_s), math.log(point.water_w_k), point.air_c, point.water_c)
        band_k = max(_TEMPERATURE_BAND * abs(point.drive_k), _LEAST_BAND_K)
        return self.gate.see(inlets, (_AIR_FLOW_BAND, _WATER_FLOW_BAND, band_k, band_k), step_s)

    def _surface(self, point: OperatingPoint, settled: bool, drying_offset: float) -> Surface:
        if not point.knows_humidity:
            return regime.without_humidity(point, settled)
        return regime.with_humidity(point, self._law.coil or self._drawn, self.onset, drying_offset)

    def _with_air_side(self, point: OperatingPoint, surface: Surface, settled: bool) -> OperatingPoint:
        if not _can_be_judged(point, surface):
            return point
        if self._law.drying_offset:  # which would let a fault on the water side into the air side
            surface = self._surface(point, settled, drying_offset=0.0)
        measured = surface.regime == "dry" or not math.isnan(point.drying)
        return self._reader.with_air_side(point, surface.drying, measured)

    def _seconds_to_learn(self, now: _Sample, step_s: float) -> float:
        """The steady time that a fresh outlet reading stands for; 0 for a held one."""
        seconds = min(self.unlearned_s + step_s, max(step_s, POINT_S)) if now.steady else 0.0
        is_fresh = self._reader.label in now.snapshot.fresh
        self.unlearned_s = 0.0 if is_fresh else seconds
        return seconds if is_fresh else 0.0

    def _is_unmodelled(self, now: _Sample) -> bool:
        """Condensation cannot be modelled without the air's humidity."""
        may_be_wet = now.surface.regime == "wet" if now.surface.regime else self.wetness.is_common
        return may_be_wet and not now.point.knows_humidity

    def _give_expectation(self, now: _Sample, estimate: Estimate) -> tuple[Parts, Prediction | None]:
        point = now.point
        if self._is_unmodelled(now):
            state = "is wet" if now.surface.regime else "is often wet"
            estimate.lack(f"the coil {state}, and {self._reader.why_no_humidity(now.snapshot)}", _EXPECTED)
            return {}, None
        if parts := self.expectation.parts(np.array(point)):
            heat_w, sigma_w = self.expectation.blend.combine(parts)
        elif self._drawn:
            heat_w = self._drawn.solve(point).heat_w
            sigma_w = _GEOMETRY_SIGMA * math.hypot(heat_w, LEAST_RISE_K * point.water_w_k)
        else:
            estimate.lack(_NOT_LEARNED, _EXPECTED)
            return {}, None
        limit_w = abs(point.water_w_k * point.drive_k)
        expected = Prediction(min(max(heat_w, -limit_w), limit_w), sigma_w)
        estimate.give(_EXPECTED, *expected.ranged)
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
            estimate.lack(estimate.unknown.get("regime", why), _CONDENSATE, "condensation", *_GROUP)
            return
        estimate.give(_CONDENSATE, surface.condensed * point.air_kg_s)
        heat_w = point.heat_w if steady and not math.isnan(point.heat_w) else expected.value if expected else None
        if abs(point.drive_k) < _LEAST_DRIVE_K:
            estimate.lack("the air and the water come in at nearly one temperature", "condensation", *_GROUP)
        elif heat_w is None or not _can_be_judged(point, surface):
            estimate.lack(why, "condensation", *_GROUP)
        else:
            self._give_group(now, groups.features(point, heat_w, surface.condensed), estimate)

    def _give_group(self, now: _Sample, place: np.ndarray, estimate: Estimate) -> None:
        if not self._wiring.learners:
            estimate.give("group", groups.name_of(place))
            estimate.lack("learners are off, so the group comes from fixed thresholds", "group_probability_ratio")
        elif group := self.groups.assign(place):
            estimate.values |= zip(_GROUP, group, strict=True)
        else:
            estimate.lack("this point fits no group", *_GROUP)
        form, why = None, "the coil is dry"
        if now.surface.regime == "wet":
            form, why = self.condensation.tell(now.snapshot.time_s, now.point, place, now.steady)
        if form:
            estimate.give("condensation", form)
        else:
            estimate.lack(why, "condensation")

    def _give_balance(self, now: _Sample, seconds: float, estimate: Estimate) -> None:
        snapshot, point, _, steady = now
        if seconds and point.can_be_balanced:
            self.balance.add(point.air_heat_w, point.water_heat_w, seconds)
        if not point.has_both_sides:
            why = snapshot.lacks("water_out_temperature") or self._reader.why_no_air_side(snapshot)
            estimate.lack(why, "balance_ratio")
        elif (ratio := self.balance.ratio) is None:
            estimate.lack("the water side has shown no steady heat yet", "balance_ratio")
        else:
            estimate.give("balance_ratio", ratio)
            if steady and point.can_be_balanced:
                estimate.observe("sides_disagree", self.balance.mismatch, ratio=ratio)
        rise_k, highest = abs(point.water_heat_w / point.water_w_k), self._law.highest_flows
        is_high = not highest or point.water_w_k >= _PROVEN_FLOW_SHARE * highest[1]
        if steady and (rise_k >= _AMPLE_RISE_K or (is_high and abs(point.drive_k) >= _PROVEN_DRIVE_K)):
            estimate.observe("low_delta_t", rise_k)

    def _give_health(self, now: _Sample, estimate: Estimate) -> None:
        snapshot, point, surface, steady = now
        why, sides = snapshot.lacks(self._reader.label), 1 + point.has_both_sides
        if not why and not _can_be_judged(point, surface):
            why = self._reader.why_no_humidity(snapshot)
        if not why and math.isnan(point.heat_w):
            why = self._reader.why_no_air_side(snapshot)
        if not why and point.has_both_sides and self.balance.disagrees:
            why = "the air side and the water side disagree"
        if why := why or self.health.why_not(np.array(point)):
            estimate.lack(why, *_HEALTH)
            return
        capacity, conductance = self.health.ratios(sides)
        estimate.give("capacity_ratio", *capacity)
        estimate.give("conductance_ratio", *conductance)
        if steady:
            estimate.observe("fouling", conductance[1][1], conductance=conductance[0], capacity=capacity[0])
            estimate.observe("off_baseline", self.health.unexplained(sides))

    def _learn_sample(self, now: _Sample, parts: Parts, expected: Prediction | None, seconds: float) -> None:
        """Score a steady sample, and add it to the steady point."""
        point = now.point
        if now.surface.regime and point.drive_k > 0:
            self.wetness.learn(now.surface.regime == "wet", seconds)
        if self._is_unmodelled(now) or not _is_telling(point):
            return
        if not self.balance.vet(point.air_heat_w, point.water_heat_w, seconds, self._usual_sides):
            return
        self.expectation.score(parts, point.heat_w, seconds)
        ended = self.points.add(np.array(point), seconds, self.gate, POINT_S if parts else SHORTEST_POINT_S)
        if ended and parts and expected:  # one score to a point, for the errors within it are alike
            self.score.add(point.heat_w - expected.value, expected.sigma)
        self._learn_points(now.snapshot.time_s, ended)

    def _end_steady_running(self, time_s: float) -> None:
        self.unlearned_s = 0.0
        self._learn_points(time_s, self.points.end())

    def _learn_points(self, time_s: float, ended: list[tuple[np.ndarray, float]]) -> None:
        for row, seconds in ended:
            if _is_telling(point := OperatingPoint.of(row)):
                self.learn_point(time_s, point, self._surface(point, True, self._law.drying_offset), seconds)

    def learn_point(self, time_s: float, point: OperatingPoint, surface: Surface, seconds: float) -> None:
        if _can_be_judged(point, surface) and not (point.has_both_sides and self.balance.disagrees):
            self.health.take(time_s, np.array(point), seconds)
        has_drifted = point.has_both_sides and self.health.unexplained(measures=2) > MAX_UNEXPLAINED
        if has_drifted and usually_agree(*self._usual_sides()):
            return
        if (coil := self._law.coil) and not math.isnan(point.drying):
            self.onset.learn(coil.solve(point).drying, surface.regime == "wet", seconds)
        self.expectation.learn(np.array(point), seconds)
        if self._wiring.learners:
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
    return abs(point.drive_k) >= _LEAST_DRIVE_K and least < point.heat_w / point.most_heat_w < most
