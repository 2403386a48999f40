"""One coil from snapshot to estimate: measure, expect, judge, and only then learn."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.exchanger import conductances, groups, limits, regime, running, sensors
from thermowatch.exchanger.condensation import Condensation
from thermowatch.exchanger.fan_heat import Air, FanHeat
from thermowatch.exchanger.health import HEALTH, CleanCoil, give_health
from thermowatch.exchanger.heat import HEAT, SOURCE, HeatRate
from thermowatch.exchanger.kind import LOW_DELTA_T_K
from thermowatch.exchanger.law import CoilLaw
from thermowatch.exchanger.point import LEAST_DRIVE_K, LEAST_RISE_K, OperatingPoint, Reader
from thermowatch.exchanger.rating import rated_coil, rated_point
from thermowatch.exchanger.regime import Surface
from thermowatch.exchanger.running import Flows
from thermowatch.exchanger.settings import FAN_SIGNALS, ExchangerSettings
from thermowatch.exchanger.unmetered import Unmetered
from thermowatch.exchanger.valves import Command, Valves
from thermowatch.learning.mixture import Mixture
from thermowatch.learning.state import State
from thermowatch.online.balance import Balance, mismatch, usually_agree
from thermowatch.online.baseline import MAX_UNEXPLAINED, Baseline
from thermowatch.online.blend import Parts
from thermowatch.online.expectation import Expectation
from thermowatch.online.prediction import Prediction
from thermowatch.online.score import Score
from thermowatch.online.steady import POINT_S, SHORTEST_POINT_S, SteadyGate, SteadyPoints
from thermowatch.physics.liquids import freezing_point_c

_GROUP = ("group", "group_probability_ratio")
_OF_A_RUNNING_COIL = (*_GROUP, *HEALTH, "condensation", "balance_ratio")
_CONDENSATE = "condensate_kg_per_second"
_EXPECTED = "expected_heat_rate_watts"
_NOT_LEARNED = "this coil has not been learned yet"
_CONTRADICTED = "at such inlets the humidity sensors have mostly contradicted the model"
_NOT_METERED = "it takes both flows and the water's inlet temperature"
_SHARED = "the other coil may be changing the air too"

# Changes of the inlets that move the heat rate by about 3%. The third is a share of the difference between them.
_AIR_FLOW_BAND, _WATER_FLOW_BAND, _TEMPERATURE_BAND, _LEAST_BAND_K = 0.06, 0.08, 0.03, 0.3
_CLOSED_MISMATCH, _QUICK_S = 0.03, 60.0
_POSSIBLE_EFFECTIVENESS = (0.01, 1.6)  # wide, for a meter may be off and still be worth learning
_GEOMETRY_SIGMA = 0.2  # of the heat rate, for the circuits and the fins' shape are not known
_STATED_FLOW_SIGMA = 0.1  # how far a flow that has no meter wanders
_SAME_FAN_HEAT_K = 0.3


class _Reading(NamedTuple):
    """The signals, with the fan's heat taken out of the point."""

    snapshot: Snapshot
    point: OperatingPoint
    air: Air
    flows: Flows


class _Sample(NamedTuple):
    """What is known of a running coil."""

    snapshot: Snapshot
    point: OperatingPoint
    surface: Surface
    steady: bool


class Exchanger(Model):
    saved = (
        *("fan_heat", "pinned_k", "valves", "sensors", "unmetered"),
        *("gate", "points", "unlearned_s", "expectation", "score"),
        *("onset", "wetness", "groups", "condensation", "balance", "health"),
    )

    def __init__(self, settings: ExchangerSettings, wiring: Wiring) -> None:
        self._settings, self._wiring, self._is_metered = settings, wiring, settings.is_metered(wiring)
        self._reader, self._law = Reader(settings, wiring), CoilLaw()
        self._heat, self._freezing_c = HeatRate(self._reader, wiring), freezing_point_c(settings.fluid, settings.glycol)
        self._rated = rated_point(settings) if settings.rating else None
        self._drawn = rated_coil(self._rated) if self._rated else conductances.from_geometry(settings)
        self.valves, self.unmetered = Valves(settings, wiring), Unmetered(settings, wiring, self._rated)
        self.sensors = sensors.Sensors(settings.settling_time, self._reader.meters)
        self.gate, self.points = SteadyGate(settings.settling_time, inputs=4), SteadyPoints()
        self.unlearned_s = 0.0  # steady time since the last fresh outlet reading
        self.expectation, self.score = Expectation(self._law, wiring.learners), Score()
        self.onset, self.wetness, self.balance = regime.Onset(), regime.Wetness(), Balance()
        self.groups, self.condensation = groups.Groups(), Condensation(wiring.period_s)
        self.reset_baseline()

    def step(self, snapshot: Snapshot) -> Estimate:
        estimate = Estimate()
        is_gap = snapshot.elapsed_s > max(1.5 * self._wiring.period_s, self._settings.settling_time)
        reading, command = self._read_checked(snapshot, 0.0 if is_gap else snapshot.elapsed_s, estimate)
        snapshot, point, air, flows = reading

        is_running = bool(flows.air and command.runs)
        is_modelled = is_running and self._is_metered and flows.water is not False
        is_modelled = is_modelled and not self._reader.why_no_inlets(snapshot)
        if is_gap or not is_modelled:
            self.gate.stop()
            self._end_steady_running(snapshot.time_s)
        if is_gap or not is_running:
            self.unmetered.stop(snapshot.time_s)
        step_s = self._wiring.period_s if is_gap else snapshot.elapsed_s

        if not command.is_alone:
            own = sensors.without(snapshot, {"air_out_temperature": _SHARED})
            reading = _Reading(own, point._replace(air_out_c=math.nan), air, flows)
        if is_modelled:
            self._step_modelled(reading, step_s, estimate)
        elif is_running:
            self._step_by_the_air(reading, step_s, estimate)
        else:
            self._step_not_running(reading, command, estimate)
        self.valves.judge(snapshot, point, air, flows, estimate)
        limits.observe_freezing(snapshot, bool(flows.water), self._freezing_c, estimate)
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
        facts = self._baseline.describe() | {"fan heat in K": self.fan_heat.typical_k}
        if ratios := self._baseline.ratios(measures=1):
            facts |= {"capacity ratio lately": ratios[0][0], "conductance ratio lately": ratios[1][0]}
        return facts

    @property
    def has_baseline(self) -> bool:
        return self._baseline.is_ready

    def reset_baseline(self) -> None:
        """The thermometers are taken as they now are, too."""
        self.fan_heat = FanHeat(self._settings, self._wiring)
        self._start_baseline()

    @property
    def _baseline(self) -> Baseline:
        return self.health if self._is_metered else self.unmetered.health

    def _start_baseline(self) -> None:
        settings, coil = self._settings, CleanCoil(_STATED_FLOW_SIGMA * (len(self._reader.meters) < 2))
        self.points, self.pinned_k = SteadyPoints(), self.fan_heat.typical_k  # the fan's heat that the baseline has
        self.health = Baseline(coil, settings.baseline_time, settings.commissioning_time, extrapolates=True)
        if self._rated:
            self.health.rate(np.array(self._rated))
        self.unmetered.reset_baseline()

    @property
    def _unpinned_k(self) -> float:
        """The fan's heat that has been learned since the baseline was fitted, which must not pass for a change."""
        return 0.0 if self._rated else self.fan_heat.typical_k - self.pinned_k

    def _read(self, snapshot: Snapshot) -> _Reading:
        point = self._reader.read(snapshot)
        air = self.fan_heat.see(snapshot, point)
        point = point._replace(air_out_c=point.air_out_c - air.fan_heat_k)
        flows = running.flows(snapshot, point, self._law.highest_flows, self._settings, self._wiring)
        return _Reading(snapshot, point, air, flows)

    def _read_checked(self, snapshot: Snapshot, step_s: float, estimate: Estimate) -> tuple[_Reading, Command]:
        """A sensor that physics contradicts is named, and is then as good as missing."""
        reading = first = self._read(snapshot)
        faults = self.sensors.faults(*first, self._law.fitted, step_s)
        faults |= sensors.drifted(self.fan_heat.drift_k)
        estimate.bad_signals = {(name, 0): fault for name, fault in faults.items()}
        if self.sensors.doubts_water:
            faults = dict.fromkeys(sensors.WATER_PAIR, "in doubt") | faults
        if faults:
            reading = self._read(sensors.without(snapshot, {name: f"{name} is {why}" for name, why in faults.items()}))
            if "air_flow" in faults:
                reading = reading._replace(flows=reading.flows._replace(air=first.flows.air is not None))
        command = self.valves.see(*reading, step_s)
        if command.is_idle and not self.sensors.no_water.stands:
            self.fan_heat.learn_idle(first.air, min(step_s, POINT_S), is_proven=first.flows.water is False)
        if not self._baseline.is_fitted and abs(self.fan_heat.typical_k - self.pinned_k) > _SAME_FAN_HEAT_K:
            self._start_baseline()
        return reading, command

    def _step_not_running(self, reading: _Reading, command: Command, estimate: Estimate) -> None:
        """Off, or not known to run."""
        snapshot, point, air, flows = reading
        if command.runs is False or (flows.air is False and not flows.water):
            self._heat.give_none(point, air, flows.air is False or flows.water is False, estimate)
        else:
            self._heat.give(snapshot, point._replace(air_out_c=math.nan), air, regime.UNTOLD, estimate)
        if flows.air is False or command.runs is False:
            estimate.values |= {"regime": "off", _EXPECTED: 0.0, _CONDENSATE: 0.0}
            estimate.lack("the fan is off" if flows.air is False else "no water flows", *_OF_A_RUNNING_COIL)
            return
        signals = (*FAN_SIGNALS, "water_flow", "valve", "air_in_temperature", "air_out_temperature")
        why = snapshot.lacks(*(name for name in signals if name in self._wiring)) or "nothing shows whether water flows"
        estimate.lack(why, "regime", _EXPECTED, _CONDENSATE, *_OF_A_RUNNING_COIL)
        if HEAT in estimate.unknown:
            estimate.lack(why, HEAT, SOURCE)

    def _step_by_the_air(self, reading: _Reading, step_s: float, estimate: Estimate) -> None:
        """A running coil that has no meters, or has lost an inlet."""
        snapshot, point, air, _ = reading
        surface = regime.by_the_air(point, self._settings.direction)
        self._heat.give(snapshot, point, air, surface, estimate)
        why = _NOT_METERED
        if self._is_metered:
            why = self._reader.why_no_inlets(snapshot) or "the water meter shows no flow"
        estimate.lack(why, "regime", _EXPECTED, _CONDENSATE, *_OF_A_RUNNING_COIL)
        if surface.regime or not self._is_metered:
            estimate.give("regime", surface.regime or "running")
        if surface.regime == "dry" or (surface.regime and point.air_kg_s > 0):
            estimate.give(_CONDENSATE, surface.condensed and surface.condensed * point.air_kg_s)
        if not self._is_metered:
            pinned = self._reader.with_warmer_outlet(point, self._unpinned_k)
            self.unmetered.step(snapshot, pinned, air, step_s, estimate)
            limits.observe_delta_t(snapshot, point, self._rated, [], estimate)

    def _step_modelled(self, reading: _Reading, step_s: float, estimate: Estimate) -> None:
        """A running coil with all four inlets known."""
        snapshot, point, air, _ = reading
        # A coil that was off a sample ago may have started this very moment, however long the period.
        has_started = not self.gate.running_s and snapshot.elapsed_s <= 1.5 * self._wiring.period_s
        step_s = step_s if self.gate.running_s else self._wiring.period_s
        settled = self._has_settled(point, step_s) and not has_started
        surface = self._surface(point, settled, self._law.drying_offset)
        point = self._with_air_side(point, surface, settled)
        now = _Sample(snapshot, point, surface, steady=settled or _is_closed(point, step_s))
        seconds = self._seconds_to_learn(now, step_s)

        self._heat.give(snapshot, point, air, surface, estimate)
        parts, expected = self._give_expectation(now, estimate)
        self._give_surface(now, expected, estimate)
        self._give_balance(now, seconds, estimate)
        self._give_health(now, estimate)

        if not now.steady:
            self._end_steady_running(snapshot.time_s)
            return
        limits.observe_delta_t(snapshot, point, self._rated, self._law.highest_flows, estimate)
        if seconds:
            self._learn_sample(now, parts, expected, seconds)
            if point.can_be_balanced and not point.water_c < point.dew_point_c:
                self.fan_heat.learn_balance(air, point, seconds)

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
        if abs(point.drive_k) < LEAST_DRIVE_K:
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
        is_denied = point.has_both_sides and self.balance.disagrees
        if _can_be_judged(point, surface) and not (is_denied or self._may_be_bypassed(point)):
            unpinned_k = self._unpinned_k
            self.health.take(time_s, np.array(self._reader.with_warmer_outlet(point, unpinned_k)), seconds)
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
    return abs(point.drive_k) >= LEAST_DRIVE_K and least < point.heat_w / point.most_heat_w < most
