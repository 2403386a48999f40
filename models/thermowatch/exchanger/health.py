"""A coil's health: each side's heat rate against a frozen baseline."""

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from thermowatch.exchanger import conductances
from thermowatch.exchanger.columns import AIR_C, AIR_KG_S, AIR_OUT_C, HEAT_W, SECONDS, WATER_W_K
from thermowatch.exchanger.conductances import Conductances
from thermowatch.exchanger.point import has_both_sides
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.learning.baseline import Baseline
from thermowatch.learning.state import State, Stateful
from thermowatch.physics.moist_air import LATENT_J_KG

MAX_UNEXPLAINED = 0.06  # of the heat rate, past the baseline's own scatter
_CONDITIONS = {"log of air flow in kg/s": 0.4, "log of water flow × heat capacity in W/K": 0.8, "latent share": 0.3}
_MAX_WAITING_BLOCKS = 300
_MEMORY_S, _LEAST_BLOCKS = 2 * 3600.0, 8  # the ratios average over the longer of these
_JITTER_BLOCKS = 100
_LEAST_EVIDENCE_S = 1800.0
_PROOF_S = 3 * 3600.0  # of healthy running after a block, before the baseline may take it
_FULL_WEIGHT_S = 1200.0
_AIR_SHARE = 0.8
_STILL_HEALTHY, FOULED = 0.96, 0.93  # at the top of the conductance ratio's interval
_TRIAL_RATIO = 0.85  # of conductance, at which its effect on the heat rate is worked out
_LEAST_SIGMA = 0.01  # half a day of running does not show all that Braun's model misses
_SIGMAS_90 = 1.645
_LEAST_LEVERAGE = 0.01
_LEAST_RATIO = 1e-3
_LOG_LIMIT = 5.0


class Ranged(NamedTuple):
    value: float
    interval: tuple[float, float]


class Verdict(NamedTuple):
    capacity: Ranged
    conductance: Ranged


def _ranged(log_ratio: float, log_sigma: float) -> Ranged:
    low, middle, high = (math.exp(min(log_ratio + side * _SIGMAS_90 * log_sigma, _LOG_LIMIT)) for side in (-1, 0, 1))
    return Ranged(middle, (low, high))


def _covering(own: Ranged, other: Ranged) -> Ranged:
    return Ranged(own.value, (min(own.interval[0], other.interval[0]), max(own.interval[1], other.interval[1])))


class Comparison(NamedTuple):
    log_ratio: float  # of measured over the reference coil's
    leverage: float  # the share of a change in conductance that shows in it


class Side(Stateful):
    """One measured heat rate over the reference coil's, when healthy and lately."""

    saved = ("baseline", "sums", "last_miss", "jitter2", "blocks")

    def __init__(self, gather_s: float, commissioning_s: float) -> None:
        self.baseline = Baseline(_CONDITIONS, gather_s, commissioning_s)
        self.sums = np.zeros(6)
        self.last_miss = self.jitter2 = 0.0  # the variance from one block to the next, which averages away
        self.blocks = 0
        self.verdict: Verdict | None = None

    def judge(self, conditions: list[float], comparison: Comparison, seconds: float) -> bool:
        log_ratio, leverage = comparison
        if not math.isfinite(log_ratio) or (healthy := self.baseline.expect(conditions)) is None:
            return False
        miss, fading = log_ratio - healthy.value, min(seconds / _MEMORY_S, 1 / _LEAST_BLOCKS)
        self.blocks += 1
        self.jitter2 += ((miss - self.last_miss) ** 2 / 2 - self.jitter2) / min(self.blocks, _JITTER_BLOCKS)
        self.last_miss = miss
        lasting2 = max(healthy.sigma**2 - self.jitter2, _LEAST_SIGMA**2)
        sigma = math.sqrt(lasting2 + self.jitter2 / min(self.blocks, _LEAST_BLOCKS))
        evidence = [1.0, miss, sigma, leverage**2, leverage * miss, leverage * sigma]
        self.sums = math.exp(-fading) * self.sums + seconds * np.array(evidence)
        self._conclude()
        return True

    def excess(self, log_conductance: float) -> float:
        """The least share by which it differs from a coil with that conductance. Only with a verdict."""
        seconds, miss, sigma, leverage2 = self.sums[:4].tolist()
        explained = math.sqrt(leverage2 / seconds) * log_conductance
        return abs(miss / seconds - explained) - _SIGMAS_90 * sigma / seconds

    def restore(self, state: State) -> None:
        super().restore(state)
        self._conclude()

    def _conclude(self) -> None:
        seconds, miss, sigma, leverage2, levered_miss, levered_sigma = self.sums.tolist()
        leverage2 = max(leverage2, _LEAST_LEVERAGE**2 * seconds)
        self.verdict = None
        if seconds >= _LEAST_EVIDENCE_S:
            capacity = _ranged(miss / seconds, sigma / seconds)
            self.verdict = Verdict(capacity, _ranged(levered_miss / leverage2, levered_sigma / leverage2))


class Health(Stateful):
    """Braun's model is fitted once, to the first steady hours. The baselines hold what that fit leaves.

    A block joins them later only after the coil has been proven healthy since: fouling does not go away by itself.
    """

    saved = ("main", "air", "reference", "waiting", "judged_s", "fouled_s")

    def __init__(self, settings: ExchangerSettings) -> None:
        self.main = Side(settings.baseline_time, settings.commissioning_time)
        # Sooner, so that a few blocks with no air outlet reading do not leave the main side without its check.
        self.air = Side(_AIR_SHARE * settings.baseline_time, settings.commissioning_time)
        self.reference: list[float] = []
        self.waiting: deque[list[Any]] = deque(maxlen=_MAX_WAITING_BLOCKS)  # of [block, time_s, judged_s]
        self.judged_s = self.fouled_s = 0.0

    def verdict(self, by_both_sides: bool) -> Verdict | None:
        """With both sides, the intervals cover both accounts: a drifting sensor misleads only one."""
        main, air = self.main.verdict, self.air.verdict
        if main is None or air is None or not by_both_sides:
            return main
        return Verdict(_covering(main.capacity, air.capacity), _covering(main.conductance, air.conductance))

    def unexplained(self, by_both_sides: bool) -> float:
        """The change that fouling cannot explain: a gain, or a loss that only one side shows. NaN with no verdict."""
        sides = (self.main, self.air) if by_both_sides else (self.main,)
        ratios = {side: side.verdict.conductance.value for side in sides if side.verdict}
        if self.main not in ratios:
            return math.nan
        shared_loss = math.log(min(max(*ratios.values(), _LEAST_RATIO), 1.0))
        return max(side.excess(shared_loss) for side in ratios)

    def why_not(self, point: np.ndarray) -> str | None:
        """Why the coil cannot be judged at this point."""
        baseline = self.main.baseline
        if self.reference and baseline.has_seen(_conditions(point, Conductances(*self.reference).solve(point))):
            return None
        return baseline.why_not()

    def describe(self) -> dict[str, str | float]:
        facts = self.main.baseline.describe()
        if verdict := self.main.verdict:
            facts |= {
                "capacity ratio lately": verdict.capacity.value,
                "conductance ratio lately": verdict.conductance.value,
            }
        return facts

    def take(self, time_s: float, block: np.ndarray) -> None:
        if self.reference and not self.main.baseline.ready:
            self._admit(time_s, block)
        elif not self.main.baseline.frozen:
            self.waiting.append([block, time_s, self.judged_s])
        if not self.reference:
            self._gather(time_s, block)
            return
        conditions, main, air = self._compare(block)
        seconds = float(block[SECONDS])
        judged = self.main.judge(conditions, main, seconds)
        self.air.judge(conditions, air, seconds)
        self.judged_s += seconds * judged
        top = self.main.verdict.conductance.interval[1] if self.main.verdict else math.nan
        self.fouled_s += seconds * (judged and top < FOULED)
        # Once fouling is proven, a healthy verdict is the baseline's own error at the edge of what it has seen.
        healthy = top > _STILL_HEALTHY and self.fouled_s < _PROOF_S
        while self.waiting and self.judged_s - self.waiting[0][2] >= _PROOF_S:
            earlier, earlier_s, _ = self.waiting.popleft()
            if healthy and self.unexplained(has_both_sides(block)) < MAX_UNEXPLAINED:
                self._admit(earlier_s, earlier)

    def _gather(self, time_s: float, block: np.ndarray) -> None:
        # Until there is a reference to compare with, the baseline only keeps the count.
        baseline = self.main.baseline
        baseline.add(time_s, _conditions(block, (0.0, 0.0, 0.0)), 0.0, float(block[SECONDS]))
        if baseline.ready or len(self.waiting) == _MAX_WAITING_BLOCKS:
            blocks = np.array([entry[0] for entry in self.waiting])
            self.reference = list(conductances.fit(blocks, np.minimum(blocks[:, SECONDS] / _FULL_WEIGHT_S, 1.0)))
            baseline.reset()
            while self.waiting:
                earlier, earlier_s, _ = self.waiting.popleft()
                self._admit(earlier_s, earlier)

    def _admit(self, time_s: float, block: np.ndarray) -> None:
        conditions, main, air = self._compare(block)
        self.main.baseline.add(time_s, conditions, main.log_ratio, float(block[SECONDS]))
        self.air.baseline.add(time_s, conditions, air.log_ratio, float(block[SECONDS]))

    def _compare(self, block: np.ndarray) -> tuple[list[float], Comparison, Comparison]:
        """The air side goes by its temperatures alone, which no other sensor's fault can reach."""
        coil = Conductances(*self.reference)
        clean, fouled = coil.solve(block), coil.solve(block, _TRIAL_RATIO)
        heats_w, _, dryings = np.array([clean, fouled]).T
        coolings_k = conductances.air_cooling_k(block[None], heats_w, dryings)
        main = _comparison(block[HEAT_W], *heats_w.tolist())
        return _conditions(block, clean), main, _comparison(block[AIR_C] - block[AIR_OUT_C], *coolings_k.tolist())


def _comparison(measured: float, clean: float, fouled: float) -> Comparison:
    if not (measured * clean > 0 and fouled * clean > 0):
        return Comparison(math.nan, math.nan)
    return Comparison(math.log(measured / clean), math.log(fouled / clean) / math.log(_TRIAL_RATIO))


def _conditions(point: np.ndarray, solved: tuple[float, float, float]) -> list[float]:
    heat_w, _, drying = solved
    latent_share = drying and float(drying * point[AIR_KG_S] * LATENT_J_KG / heat_w)
    return [math.log(point[AIR_KG_S]), math.log(point[WATER_W_K]), latent_share]
