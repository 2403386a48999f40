"""One coil from snapshot to estimate: measure, expect, judge, and only then learn."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.exchanger import conductances, groups, regime
from thermowatch.exchanger.balance import Balance, can_be_balanced, is_closed, usually_agree
from thermowatch.exchanger.columns import AIR_C, AIR_KG_S, DRYING, HEAT_W, SECONDS, WATER_C, WATER_HEAT_W, WATER_W_K
from thermowatch.exchanger.condensation import Condensation
from thermowatch.exchanger.health import MAX_UNEXPLAINED, Health
from thermowatch.exchanger.learner import Expectation, Learner
from thermowatch.exchanger.mixture import Mixture
from thermowatch.exchanger.point import INLETS, Reader, drive_k, has_both_sides, knows_humidity, most_heat_w
from thermowatch.exchanger.regime import Surface
from thermowatch.exchanger.running import least_flows
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.exchanger.spread import Spread
from thermowatch.exchanger.steady import BLOCK_S, SHORTEST_BLOCK_S, Blocks, Settling
from thermowatch.learning.state import State
from thermowatch.online.score import Score

_GROUP = ("group", "group_probability_ratio")
_HEALTH = ("capacity_ratio", "conductance_ratio")
_OF_A_RUNNING_COIL = (*_GROUP, *_HEALTH, "condensation", "balance_ratio")
_CONDENSATE = "condensate_kg_per_second"
_EXPECTED = "expected_heat_rate_watts"
_NOT_LEARNED = "this coil has not been learned yet"
_CONTRADICTED = "at such inlets the humidity sensors have mostly contradicted the model"

_LEAST_DRIVE_K = 2.0  # between the inlets, to tell anything of the coil
_POSSIBLE_EFFECTIVENESS = (0.01, 1.6)  # wide, for a meter may be off and still be worth learning
_GEOMETRY_DOUBT = 5.0
_SIGMAS_90 = 1.645
_PROVEN_FLOW_SHARE, _PROVEN_DRIVE_K = 0.5, 8.0
_AMPLE_RISE_K = 4.0  # which shows at any flow that ΔT is not low


class _Moment(NamedTuple):
    """What is known of a running coil."""

    snapshot: Snapshot
    point: np.ndarray
    expected: Expectation | None
    surface: Surface
    steady: bool


class Exchanger(Model):
    saved = (
        *("settling", "blocks", "unlearned_s", "learner", "spread", "score"),
        *("onset", "wetness", "groups", "condensation", "balance", "health"),
    )

    def __init__(self, settings: ExchangerSettings, wiring: Wiring) -> None:
        self._settings, self._period_s = settings, wiring.period_s
        self._reader = Reader(settings, wiring)
        self._drawn = conductances.from_geometry(settings)
        self.settling, self.blocks = Settling(settings.settling_time), Blocks()
        self.unlearned_s = 0.0  # steady time since the last fresh outlet reading
        self.learner, self.spread, self.score = Learner(), Spread(), Score()
        self.onset, self.groups, self.condensation = regime.Onset(), groups.Groups(), Condensation(wiring.period_s)
        self.wetness, self.balance, self.health = regime.Wetness(), Balance(), Health(settings)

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
            estimate.values |= {"regime": "off", _EXPECTED: 0.0, _CONDENSATE: 0.0}
            estimate.lack("the fan is off" if fan_off else "no water flows", *_OF_A_RUNNING_COIL)
            self._pause(snapshot.time_s)
        elif why := snapshot.lacks(*INLETS):
            estimate.lack(why, "regime", _EXPECTED, _CONDENSATE, *_OF_A_RUNNING_COIL)
            self._pause(snapshot.time_s)
        else:
            self._run(snapshot, point, estimate)
        for label in snapshot.labels:
            self.condensation.learn(label)
        return estimate

    def scores(self) -> Mapping[str, Score]:
        return {_EXPECTED: self.score}

    def adopt(self, trained: State) -> None:
        """The baseline stays: history does not say when the coil was healthy."""
        self.learner.restore(trained["learner"])
        self.spread.restore(trained["spread"])
        self.onset.restore(trained["onset"])
        self.score = Score()
        self.groups = groups.Groups(Mixture(*trained["mixture"]))
        self.condensation.split = trained["split"]
        if len(trained["labelled"]):
            self.condensation.labelled = trained["labelled"]

    def baseline(self) -> Mapping[str, str | float]:
        return self.health.describe()

    @property
    def has_baseline(self) -> bool:
        return self.health.main.baseline.ready

    def reset_baseline(self) -> None:
        self.blocks, self.health = Blocks(), Health(self._settings)

    def learn_block(self, time_s: float, block: np.ndarray, surface: Surface) -> None:
        if _can_be_judged(block, surface) and not (has_both_sides(block) and self.balance.disagrees):
            self.health.take(time_s, block)
        drifted = has_both_sides(block) and self.health.unexplained(by_both_sides=True) > MAX_UNEXPLAINED
        if drifted and usually_agree(self.learner.points):
            return
        if self.learner.coil and not math.isnan(block[DRYING]):
            self.onset.learn(self.learner.coil.solve(block)[2], surface.regime == "wet", float(block[SECONDS]))
        self.learner.learn(block)
        self.groups.learn(groups.features(block, block[HEAT_W], surface.condensed), float(block[SECONDS]))

    def _is_off(self, point: np.ndarray) -> tuple[bool, bool]:
        """Whether the fan is off, and whether the valve is shut. A flow that is not known is neither."""
        least_air_kg_s, least_water_w_k = least_flows(point, self.learner)
        if self._settings.water_off_kg_s:
            least_water_w_k = self._settings.water_off_kg_s * self._reader.liquid(point[WATER_C]).heat_capacity_j_kg_k
        return point[AIR_KG_S] < (self._settings.air_off_kg_s or least_air_kg_s), point[WATER_W_K] < least_water_w_k

    def _pause(self, time_s: float) -> None:
        self.settling.stop()
        self.unlearned_s = 0.0
        self._learn_blocks(time_s, self.blocks.end())

    def _run(self, snapshot: Snapshot, point: np.ndarray, estimate: Estimate) -> None:
        step_s = snapshot.elapsed_s if self.settling.running_s else self._period_s
        settled = self.settling.is_steady(point, step_s)
        expected = self._expect(point)
        surface = self._surface(point, expected, settled, self.learner.drying_offset)
        if surface.regime == "dry" or knows_humidity(point):
            # With no learned offset, which would let a fault on the water side into the air side.
            as_read = self._surface(point, expected, settled, offset=0.0)
            self._reader.add_air_side(point, as_read.drying, as_read.regime == "dry" or not math.isnan(point[DRYING]))
        elif self._is_unmodelled(point, surface):
            expected = None
        now = _Moment(snapshot, point, expected, surface, settled or is_closed(point, step_s))

        fresh = self._reader.label in snapshot.fresh
        self.unlearned_s = min(self.unlearned_s + step_s, max(step_s, BLOCK_S)) if now.steady else 0.0
        if now.steady and fresh:
            self.balance.add(point, self.unlearned_s)
        self._give_expectation(now, estimate)
        self._give_surface(now, estimate)
        self._give_balance(now, estimate)
        self._give_health(now, estimate)
        if not now.steady:
            self._learn_blocks(snapshot.time_s, self.blocks.end())
        elif fresh:
            self._take(now)
            self.unlearned_s = 0.0

    def _expect(self, point: np.ndarray) -> Expectation | None:
        if (expected := self.learner.expect(point)) or self._drawn is None:
            return expected
        heat_w, _, drying = self._drawn.solve(point)
        return Expectation(heat_w, _GEOMETRY_DOUBT, drying)

    def _surface(self, point: np.ndarray, expected: Expectation | None, settled: bool, offset: float) -> Surface:
        if not knows_humidity(point):
            return regime.without_humidity(point, settled)
        modelled = expected.drying if expected else None
        return regime.with_humidity(point, modelled, self.onset, offset)

    def _is_unmodelled(self, point: np.ndarray, surface: Surface) -> bool:
        """Condensation cannot be modelled without the air's humidity."""
        return not knows_humidity(point) and (surface.regime == "wet" if surface.regime else self.wetness.is_common)

    def _give_expectation(self, now: _Moment, estimate: Estimate) -> None:
        if now.expected:
            heat_w, margin_w = now.expected.heat_w, _SIGMAS_90 * self.spread.sigma_w(now.expected, now.point[WATER_W_K])
            estimate.give(_EXPECTED, heat_w, (heat_w - margin_w, heat_w + margin_w))
        elif self._is_unmodelled(now.point, now.surface):
            state = "is wet" if now.surface.regime else "is often wet"
            estimate.lack(f"the coil {state}, and {self._reader.why_no_humidity(now.snapshot)}", _EXPECTED)
        else:
            estimate.lack(_NOT_LEARNED, _EXPECTED)

    def _give_surface(self, now: _Moment, estimate: Estimate) -> None:
        """The regime, and what follows from it."""
        snapshot, point, expected, surface, steady = now
        why = _NOT_LEARNED if knows_humidity(point) else self._reader.why_no_humidity(snapshot)
        if surface.regime:
            estimate.give("regime", surface.regime)
        else:
            estimate.lack(why if math.isnan(surface.drying) else _CONTRADICTED, "regime")
        if math.isnan(surface.condensed) or not surface.regime:
            estimate.lack(estimate.unknown.get("regime", why), _CONDENSATE, "condensation", *_GROUP)
            return
        estimate.give(_CONDENSATE, surface.condensed * float(point[AIR_KG_S]))
        heat_w = point[HEAT_W] if steady and not math.isnan(point[HEAT_W]) else expected.heat_w if expected else None
        if drive_k(point) < _LEAST_DRIVE_K:
            estimate.lack("the air and the water come in at nearly one temperature", "condensation", *_GROUP)
        elif heat_w is None or not _can_be_judged(point, surface):
            estimate.lack(why, "condensation", *_GROUP)
        else:
            self._give_group(now, groups.features(point, heat_w, surface.condensed), estimate)

    def _give_group(self, now: _Moment, place: np.ndarray, estimate: Estimate) -> None:
        if group := self.groups.assign(place):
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

    def _give_balance(self, now: _Moment, estimate: Estimate) -> None:
        snapshot, point = now.snapshot, now.point
        if not has_both_sides(point):
            why = snapshot.lacks("water_out_temperature") or self._reader.why_no_air_side(snapshot)
            estimate.lack(why, "balance_ratio")
        elif (ratio := self.balance.ratio) is None:
            estimate.lack("the water side has shown no steady heat yet", "balance_ratio")
        else:
            estimate.give("balance_ratio", ratio)
            if now.steady and can_be_balanced(point):
                estimate.observe("sides_disagree", self.balance.mismatch, ratio=ratio)
        rise_k = abs(float(point[WATER_HEAT_W] / point[WATER_W_K]))
        high = self.learner.coil is None or point[WATER_W_K] >= _PROVEN_FLOW_SHARE * self.learner.highest_water_w_k
        if now.steady and (rise_k >= _AMPLE_RISE_K or (high and drive_k(point) >= _PROVEN_DRIVE_K)):
            estimate.observe("low_delta_t", rise_k)

    def _give_health(self, now: _Moment, estimate: Estimate) -> None:
        why = now.snapshot.lacks(self._reader.label)
        if not why and not _can_be_judged(now.point, now.surface):
            why = self._reader.why_no_humidity(now.snapshot)
        if not why and math.isnan(now.point[HEAT_W]):
            why = self._reader.why_no_air_side(now.snapshot)
        if not why and has_both_sides(now.point) and self.balance.disagrees:
            why = "the air side and the water side disagree"
        verdict = self.health.verdict(has_both_sides(now.point))
        if (why := why or self.health.why_not(now.point)) or verdict is None:
            estimate.lack(why or "too little steady running since the baseline was gathered", *_HEALTH)
            return
        estimate.give("capacity_ratio", *verdict.capacity)
        estimate.give("conductance_ratio", *verdict.conductance)
        if now.steady:
            capacity, conductance = verdict
            estimate.observe("fouling", conductance.interval[1], conductance=conductance.value, capacity=capacity.value)
            estimate.observe("off_baseline", self.health.unexplained(has_both_sides(now.point)))

    def _take(self, now: _Moment) -> None:
        """Score a steady point, and add it to the block."""
        if now.surface.regime and now.point[WATER_C] < now.point[AIR_C]:
            self.wetness.learn(now.surface.regime == "wet", self.unlearned_s)
        if self._is_unmodelled(now.point, now.surface) or not _is_telling(now.point):
            return
        if not self.balance.vet(now.point, self.learner.points, self.unlearned_s):
            return
        longest_s = BLOCK_S if self.learner.coil else SHORTEST_BLOCK_S
        blocks = self.blocks.add(now.point, self.settling.quick, self.unlearned_s, longest_s)
        if now.expected and self.learner.coil:
            error_w = float(now.point[HEAT_W]) - now.expected.heat_w
            sigma_w = self.spread.sigma_w(now.expected, now.point[WATER_W_K])
            self.spread.add(error_w / sigma_w, self.unlearned_s)
            if blocks:  # one score to a block, for the errors within it are alike
                self.score.add(error_w, sigma_w)
        self._learn_blocks(now.snapshot.time_s, blocks)

    def _learn_blocks(self, time_s: float, blocks: list[np.ndarray]) -> None:
        for block in filter(_is_telling, blocks):
            surface = self._surface(block, self._expect(block), settled=True, offset=self.learner.drying_offset)
            self.learn_block(time_s, block, surface)


def _can_be_judged(point: np.ndarray, surface: Surface) -> bool:
    """With no humidity signal, damper air would look like a better coil."""
    return knows_humidity(point) or surface.regime == "dry"


def _is_telling(point: np.ndarray) -> bool:
    """Whether the measured heat rate says something of the coil, and is one that a coil could have."""
    least, most = _POSSIBLE_EFFECTIVENESS
    return drive_k(point) >= _LEAST_DRIVE_K and bool(least < point[HEAT_W] / most_heat_w(point) < most)
