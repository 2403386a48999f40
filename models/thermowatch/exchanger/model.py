"""One coil from snapshot to estimate: measure, expect, judge, and only then learn."""

import math
from collections.abc import Mapping

import numpy as np

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.exchanger import conductances, groups, regime
from thermowatch.exchanger.braun import DRY_AIR_J_KG_K
from thermowatch.exchanger.columns import (
    AIR_C,
    AIR_HEAT_W,
    AIR_KG_S,
    AIR_OUT_C,
    DRYING,
    HEAT_W,
    HUMIDITY,
    WATER_C,
    WATER_HEAT_W,
    WATER_W_K,
)
from thermowatch.exchanger.condensation import Condensation
from thermowatch.exchanger.health import MAX_MISMATCH, Balance, Health, mismatch
from thermowatch.exchanger.learner import Expectation, Learner
from thermowatch.exchanger.mixture import Mixture
from thermowatch.exchanger.point import INLETS, Reader, air_heat_w, knows_humidity
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.exchanger.steady import BLOCK_S, Blocks, Settling
from thermowatch.learning.score import Score
from thermowatch.learning.state import State

_GROUP = ("group", "group_probability_ratio")
_HEALTH = ("capacity_ratio", "conductance_ratio")
_OF_A_RUNNING_COIL = (*_GROUP, *_HEALTH, "condensation", "balance_ratio")
_CONDENSATE = "condensate_kilograms_per_second"
_EXPECTED = "expected_heat_rate_watts"

# Meters seldom read zero. A flow is none under a share of the highest learned, or under a floor for any real coil.
_AIR_OFF_SHARE, _WATER_OFF_SHARE = 0.05, 0.03
_AIR_FLOOR_KG_S, _WATER_FLOOR_W_K = 0.007, 60.0
_SMALL_COIL_SHARE = 0.2  # the floor gives way to a coil that has been seen to work near it
_LOPSIDED = (0.04, 100.0)  # until a coil is learned, water over air capacity rates past these mean off

_LEAST_DRIVE_K = 2.0  # between the inlets, to tell anything of the coil
_POSSIBLE_EFFECTIVENESS = (0.01, 1.6)  # wide, for a meter may be off and still be worth learning
_CLOSED_BALANCE = 0.03  # no heat is going into the metal, so the coil is steady whatever its inlets did
_FIRST_BLOCK_S = 30.0
_FIRST_SPREAD, _FIRST_SPREAD_S, _SPREAD_MEMORY_S, _LEAST_SPREAD = 0.04, 1800.0, 86_400.0, 0.005
_GEOMETRY_DOUBT = 5.0
_RISE_STEP_K = 0.05
_SIGMAS_90 = 1.645
_PROVEN_FLOW_SHARE, _PROVEN_DRIVE_K, _AMPLE_RISE_K = 0.5, 8.0, 4.0


class Exchanger(Model):
    saved = (
        *("settling", "blocks", "unlearned_s", "learner", "spread2", "spread_s", "score"),
        *("groups", "condensation", "balance", "health"),
    )

    def __init__(self, settings: ExchangerSettings, wiring: Wiring) -> None:
        self._settings, self._period_s = settings, wiring.period_s
        self._reader = Reader(settings, wiring)
        self._drawn = conductances.from_geometry(settings)
        self.settling, self.blocks = Settling(settings.settling_time), Blocks()
        self.unlearned_s = 0.0  # steady time since the last fresh outlet reading
        self.learner = Learner()
        self.spread2, self.spread_s = _FIRST_SPREAD**2, _FIRST_SPREAD_S  # squared relative error, and its evidence
        self.score = Score()
        self.groups, self.condensation = groups.Groups(), Condensation(wiring.period_s)
        self.balance, self.health = Balance(), Health(settings)

    def step(self, snapshot: Snapshot) -> Estimate:
        estimate, point = Estimate(), self._reader.read(snapshot)
        if snapshot.elapsed_s > max(1.5 * self._period_s, self._settings.settling_time):
            self._pause(snapshot.time_s)
        fan_off, shut = self._is_off(point)
        if shut:
            estimate.give("heat_rate_watts", 0.0)
        elif why := snapshot.lacks("water_out_temperature", "water_in_temperature", "water_flow"):
            estimate.lack(why, "heat_rate_watts")
        else:
            estimate.give("heat_rate_watts", float(point[WATER_HEAT_W]))
        if fan_off or shut:
            self._pause(snapshot.time_s)
            estimate.values |= {"regime": "off", _EXPECTED: 0.0, _CONDENSATE: 0.0}
            estimate.lack("the fan is off" if fan_off else "no water flows", *_OF_A_RUNNING_COIL)
        elif why := snapshot.lacks(*INLETS):
            self._pause(snapshot.time_s)
            estimate.lack(why, "regime", _EXPECTED, _CONDENSATE, *_OF_A_RUNNING_COIL)
        else:
            self._run(snapshot, point, estimate)
        for label in snapshot.labels:
            self.condensation.learn(label)
        return estimate

    def scores(self) -> Mapping[str, Score]:
        return {_EXPECTED: self.score}

    def adopt(self, trained: State) -> None:
        self.learner.restore(trained["learner"])
        self.spread2, self.spread_s = trained["spread"]
        self.groups = groups.Groups(Mixture(*trained["mixture"]))
        self.condensation.split = trained["split"]
        if len(trained["labelled"]):
            self.condensation.labelled = trained["labelled"]
        self.score = Score()

    def baseline(self) -> Mapping[str, str | float]:
        return self.health.describe()

    def reset_baseline(self) -> None:
        self.blocks, self.health = Blocks(), Health(self._settings)

    def _is_off(self, point: np.ndarray) -> tuple[bool, bool]:
        """Whether the fan is off, and whether the valve is shut. A flow that is not known is neither."""
        air_kg_s, water_w_k, learner = point[AIR_KG_S], point[WATER_W_K], self.learner
        if learner.coil is None:
            least_air = max(_AIR_FLOOR_KG_S, water_w_k / (_LOPSIDED[1] * DRY_AIR_J_KG_K))
            least_water = max(_WATER_FLOOR_W_K, air_kg_s * _LOPSIDED[0] * DRY_AIR_J_KG_K)
        else:
            least_air = _least_flow(learner.highest_air_kg_s, _AIR_OFF_SHARE, _AIR_FLOOR_KG_S)
            least_water = _least_flow(learner.highest_water_w_k, _WATER_OFF_SHARE, _WATER_FLOOR_W_K)
        if self._settings.water_off_kg_s:
            least_water = self._settings.water_off_kg_s * self._reader.liquid(point[WATER_C]).heat_capacity_j_kg_k
        return air_kg_s < (self._settings.air_off_kg_s or least_air), water_w_k < least_water

    def _pause(self, time_s: float) -> None:
        self.settling.stop()
        self.unlearned_s = 0.0
        self._learn(time_s, self.blocks.end())

    def _run(self, snapshot: Snapshot, point: np.ndarray, estimate: Estimate) -> None:
        step_s = snapshot.elapsed_s if self.settling.running_s else self._period_s
        settled = self.settling.is_steady(point, step_s)
        expected = self._expect(point)
        surface = self._surface(point, expected)
        self._measure_air_side(point, surface)
        if surface.regime == "wet" and not settled and not knows_humidity(point):
            surface = regime.UNTOLD  # the metal may be what takes the heat
        closed = Balance.can_judge(point) and mismatch(point[AIR_HEAT_W], point[WATER_HEAT_W]) < _CLOSED_BALANCE
        steady = settled or (closed and step_s >= 60)
        # With no inlet humidity, only a coil that is dry can be modelled, and only one proven dry can be judged.
        modelled = knows_humidity(point) or surface.regime != "wet"
        why = "this coil has not been learned yet" if knows_humidity(point) else self._reader.why_no_humidity(snapshot)

        sigma_w = math.nan
        if expected and modelled:
            sigma_w = math.sqrt(self.spread2) * expected.doubt * _error_scale_w(point, expected.heat_w)
            margin_w = _SIGMAS_90 * sigma_w
            estimate.give(_EXPECTED, expected.heat_w, (expected.heat_w - margin_w, expected.heat_w + margin_w))
        else:
            estimate.lack("this coil has not been learned yet" if modelled else why, _EXPECTED)
        self._describe(snapshot.time_s, point, expected, surface, steady, why, estimate)

        fresh = self._reader.label in snapshot.fresh
        self.unlearned_s = min(self.unlearned_s + step_s, max(step_s, BLOCK_S)) if steady else 0.0
        if steady and fresh and Balance.can_judge(point):
            self.balance.add(point, self.unlearned_s)
        self._judge(snapshot, point, surface, steady, estimate)
        if not steady:
            self._learn(snapshot.time_s, self.blocks.end())
        elif fresh:
            if modelled and _is_telling(point):
                self._take(snapshot.time_s, point, expected, sigma_w)
            self.unlearned_s = 0.0

    def _expect(self, point: np.ndarray) -> Expectation | None:
        if (expected := self.learner.expect(point)) or self._drawn is None:
            return expected
        heat_w, _, drying = self._drawn.solve(point)
        return Expectation(heat_w, _GEOMETRY_DOUBT, drying)

    def _surface(self, point: np.ndarray, expected: Expectation | None) -> regime.Surface:
        offset = self.learner.coil.drying_offset if self.learner.coil else 0.0
        return regime.judge(point, expected.drying if expected else None, self.learner.onset, offset)

    def _measure_air_side(self, point: np.ndarray, surface: regime.Surface) -> None:
        """Drying is taken as measured; failing that, as modelled. It is never taken from the water side."""
        if surface.regime == "dry" or (surface.regime == "wet" and knows_humidity(point)):
            heat_w = air_heat_w(*point[[AIR_KG_S, AIR_C, HUMIDITY, AIR_OUT_C]].tolist(), surface.drying)
            point[AIR_HEAT_W] = heat_w
            if self._reader.label == "air_out_temperature" and not (surface.drying and math.isnan(point[DRYING])):
                point[HEAT_W] = heat_w

    def _describe(
        self,
        time_s: float,
        point: np.ndarray,
        expected: Expectation | None,
        surface: regime.Surface,
        steady: bool,
        why: str,
        estimate: Estimate,
    ) -> None:
        """The regime, and what follows from it."""
        if surface.regime:
            estimate.give("regime", surface.regime)
        if surface.regime is None or math.isnan(surface.drying):
            estimate.lack(why, _CONDENSATE, "condensation", *_GROUP, *([] if surface.regime else ["regime"]))
            return
        estimate.give(_CONDENSATE, surface.drying * float(point[AIR_KG_S]))
        heat_w = point[HEAT_W] if steady and not math.isnan(point[HEAT_W]) else expected.heat_w if expected else None
        if abs(point[AIR_C] - point[WATER_C]) < _LEAST_DRIVE_K:
            estimate.lack("the air and the water come in at the same temperature", "condensation", *_GROUP)
            return
        if heat_w is None or (surface.regime == "wet" and not knows_humidity(point)):
            estimate.lack(why, "condensation", *_GROUP)
            return
        place = groups.features(point, heat_w, surface.drying)
        if group := self.groups.assign(place):
            estimate.values |= zip(_GROUP, group, strict=True)
        else:
            estimate.lack("this point fits no group", *_GROUP)
        form, why = None, "the coil is dry"
        if surface.regime == "wet":
            form, why = self.condensation.tell(time_s, point, place[-1], steady)
        if form:
            estimate.give("condensation", form)
        else:
            estimate.lack(why, "condensation")

    def _judge(
        self, snapshot: Snapshot, point: np.ndarray, surface: regime.Surface, steady: bool, estimate: Estimate
    ) -> None:
        """Balance, health and the alarms' levels."""
        both_sides = not math.isnan(point[AIR_HEAT_W] + point[WATER_HEAT_W])
        if not both_sides:
            why = snapshot.lacks("water_out_temperature") or self._reader.why_no_air_heat(snapshot)
            estimate.lack(why, "balance_ratio")
        elif not self.balance.water_j:
            estimate.lack("the coil has not yet been steady at a measurable load", "balance_ratio")
        else:
            estimate.give("balance_ratio", ratio := self.balance.air_j / self.balance.water_j)
            if steady and Balance.can_judge(point):
                estimate.observe("sides_disagree", self.balance.mismatch, ratio=ratio)

        rise_k = abs(float(point[WATER_HEAT_W] / point[WATER_W_K]))
        if steady and (rise_k >= _AMPLE_RISE_K or self._is_flow_proven(point)):
            estimate.observe("low_delta_t", rise_k)

        verdict, why = self.health.main.verdict(), snapshot.lacks(self._reader.label)
        if not why and not knows_humidity(point) and surface.regime != "dry":
            why = self._reader.why_no_humidity(snapshot)
        if not why and both_sides and self.balance.mismatch > MAX_MISMATCH:
            why = "the air side and the water side disagree"
        if (why := why or self.health.why_not(point)) or verdict is None:
            estimate.lack(why or "too little steady running since the baseline was gathered", *_HEALTH)
            return
        estimate.give("capacity_ratio", verdict.capacity, _around(verdict.capacity, verdict.capacity_margin))
        estimate.give(
            "conductance_ratio", verdict.conductance, _around(verdict.conductance, verdict.conductance_margin)
        )
        if steady:
            level = self.health.most_conductance(both_sides)
            estimate.observe("fouling", level, conductance=verdict.conductance, capacity=verdict.capacity)

    def _is_flow_proven(self, point: np.ndarray) -> bool:
        """Whether the flow is high, and the inlets differ enough to change its temperature."""
        high = self.learner.coil is None or point[WATER_W_K] >= _PROVEN_FLOW_SHARE * self.learner.highest_water_w_k
        return bool(high and abs(point[AIR_C] - point[WATER_C]) >= _PROVEN_DRIVE_K)

    def _take(self, time_s: float, point: np.ndarray, expected: Expectation | None, sigma_w: float) -> None:
        """Score a steady point, and add it to the block."""
        seconds, longest_s = self.unlearned_s, BLOCK_S if self.learner.coil else _FIRST_BLOCK_S
        blocks = self.blocks.add(point, self.settling.quick, seconds, longest_s)
        if expected and self.learner.coil:
            error_w = float(point[HEAT_W]) - expected.heat_w
            self.spread_s = min(self.spread_s + seconds, _SPREAD_MEMORY_S)
            squared = self.spread2 * min((error_w / sigma_w) ** 2, 16.0)
            self.spread2 += (squared - self.spread2) * min(seconds / self.spread_s, 0.5)
            self.spread2 = max(self.spread2, _LEAST_SPREAD**2)
            if blocks:  # one score to a block, for the errors within it are alike
                self.score.add(error_w, sigma_w)
        self._learn(time_s, blocks)

    def _learn(self, time_s: float, blocks: list[np.ndarray]) -> None:
        for block in blocks:
            if not _is_telling(block):
                continue
            surface = self._surface(block, self._expect(block))
            if surface.regime and not math.isnan(surface.drying):
                self.groups.learn(groups.features(block, block[HEAT_W], surface.drying), float(block[-1]))
            agreeing = math.isnan(block[AIR_HEAT_W] + block[WATER_HEAT_W]) or self.balance.mismatch <= MAX_MISMATCH
            if agreeing and (knows_humidity(block) or surface.regime == "dry"):
                self.health.take(time_s, block)
            self.learner.learn(block)


def _least_flow(highest: float, share: float, floor: float) -> float:
    return max(share * highest, min(floor, _SMALL_COIL_SHARE * highest))


def _is_telling(point: np.ndarray) -> bool:
    """Whether the measured heat rate says something of the coil, and is one that a coil could have."""
    if not abs(point[AIR_C] - point[WATER_C]) >= _LEAST_DRIVE_K:
        return False
    return bool(_POSSIBLE_EFFECTIVENESS[0] < point[HEAT_W] / groups.most_heat_w(point) < _POSSIBLE_EFFECTIVENESS[1])


def _error_scale_w(point: np.ndarray, heat_w: float) -> float:
    """Errors grow with the heat rate, but do not vanish with it."""
    return math.hypot(heat_w, _RISE_STEP_K / _FIRST_SPREAD * point[WATER_W_K])


def _around(ratio: float, margin: float) -> tuple[float, float]:
    factor = math.exp(min(margin, 5.0))
    return ratio / factor, ratio * factor
