"""A coil's health: each side's heat rate against a frozen baseline."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from thermowatch.exchanger import conductances
from thermowatch.exchanger.braun import LATENT_J_KG
from thermowatch.exchanger.columns import AIR_HEAT_W, AIR_KG_S, HEAT_W, SECONDS, WATER_W_K
from thermowatch.exchanger.conductances import Conductances
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.learning.baseline import Baseline
from thermowatch.learning.state import Stateful

_CONDITIONS = {"log of air flow in kg/s": 0.35, "log of water flow × heat capacity in W/K": 0.6, "latent share": 0.25}
_MAX_WAITING_BLOCKS = 300
_MEMORY_S = 2 * 3600.0
_LEAST_EVIDENCE_S = 1800.0
_PROOF_S = 3 * 3600.0  # of healthy running after a block, before the baseline may take it
_STILL_HEALTHY = 0.96
_TRIAL_RATIO = 0.85  # of conductance, at which its effect on the heat rate is worked out
_LEAST_SIGMA = 0.005
_SIGMAS_90 = 1.645
_LEAST_LEVERAGE = 0.01
_LOG_LIMIT = 5.0


Ranged = tuple[float, tuple[float, float]]  # a value and its 90% interval


class Verdict(NamedTuple):
    capacity: Ranged
    conductance: Ranged


def _ranged(log_ratio: float, log_sigma: float) -> Ranged:
    low, middle, high = (math.exp(min(log_ratio + side * _SIGMAS_90 * log_sigma, _LOG_LIMIT)) for side in (-1, 0, 1))
    return middle, (low, high)


class Side(Stateful):
    """One measured heat rate over the reference coil's, when healthy and lately."""

    saved = ("baseline", "sums")

    def __init__(self, settings: ExchangerSettings) -> None:
        self.baseline = Baseline(_CONDITIONS, settings.baseline_time, settings.commissioning_time)
        self.sums = np.zeros(6)

    def judge(self, conditions: list[float], log_ratio: float, leverage: float, seconds: float) -> bool:
        """`leverage` is the share of a change in conductance that shows in the heat rate."""
        if not math.isfinite(log_ratio) or (healthy := self.baseline.expect(conditions)) is None:
            return False
        miss, sigma = log_ratio - healthy.value, max(healthy.sigma, _LEAST_SIGMA)
        evidence = [1.0, miss, sigma, leverage**2, leverage * miss, leverage * sigma]
        self.sums = math.exp(-seconds / _MEMORY_S) * self.sums + seconds * np.array(evidence)
        return True

    def verdict(self) -> Verdict | None:
        """Errors at like conditions are alike, so the margins do not shrink with time."""
        seconds, miss, sigma, leverage2, levered_miss, levered_sigma = self.sums.tolist()
        if seconds < _LEAST_EVIDENCE_S:
            return None
        leverage2 = max(leverage2, _LEAST_LEVERAGE**2 * seconds)
        return Verdict(
            _ranged(miss / seconds, sigma / seconds), _ranged(levered_miss / leverage2, levered_sigma / leverage2)
        )


class Health(Stateful):
    """Braun's model is fitted once, to the first steady hours. The baselines hold what that fit leaves.

    A block joins them later only after the coil has been proven healthy since: fouling does not go away by itself.
    """

    saved = ("main", "air", "reference", "waiting", "judged_s")

    def __init__(self, settings: ExchangerSettings) -> None:
        self.main, self.air = Side(settings), Side(settings)
        self.reference: list[float] = []
        self.waiting: deque[list] = deque(maxlen=_MAX_WAITING_BLOCKS)  # of [block, time_s, judged_s]
        self.judged_s = 0.0

    @property
    def verdict(self) -> Verdict | None:
        return self.main.verdict()

    def why_not(self, point: np.ndarray) -> str | None:
        """Why the coil cannot be judged at this point."""
        baseline = self.main.baseline
        if self.reference and baseline.has_seen(_conditions(point, Conductances(*self.reference).solve(point))):
            return None
        return baseline.why_not()

    def describe(self) -> dict[str, str | float]:
        facts = self.main.baseline.describe()
        if verdict := self.verdict:
            facts |= {"capacity ratio lately": verdict.capacity[0], "conductance ratio lately": verdict.conductance[0]}
        return facts

    def take(self, time_s: float, block: np.ndarray) -> None:
        if self.reference and not self.main.baseline.ready:
            self._admit(time_s, block)
        elif not self.main.baseline.frozen:
            self.waiting.append([block, time_s, self.judged_s])
        if not self.reference:
            self._gather(time_s, block)
            return
        conditions, log_ratios, leverage = self._compare(block)
        seconds = float(block[SECONDS])
        judged = self.main.judge(conditions, log_ratios[0], leverage, seconds)
        self.air.judge(conditions, log_ratios[1], leverage, seconds)
        self.judged_s += seconds * judged
        while self.waiting and self.judged_s - self.waiting[0][2] >= _PROOF_S:
            earlier, earlier_s, _ = self.waiting.popleft()
            if (verdict := self.verdict) and verdict.conductance[1][1] > _STILL_HEALTHY:
                self._admit(earlier_s, earlier)

    def most_conductance(self, by_both_sides: bool) -> float:
        """The highest share of its healthy conductance that the coil may still have, by either side's account."""
        verdicts = [self.verdict, self.air.verdict() if by_both_sides else None]
        return max(verdict.conductance[1][1] for verdict in verdicts if verdict)

    def _gather(self, time_s: float, block: np.ndarray) -> None:
        # Until there is a reference to compare with, the baseline only keeps the count.
        baseline = self.main.baseline
        baseline.add(time_s, _conditions(block, (0.0, 0.0, 0.0)), 0.0, float(block[SECONDS]))
        if baseline.ready or len(self.waiting) == _MAX_WAITING_BLOCKS:
            blocks = np.array([entry[0] for entry in self.waiting])
            self.reference = list(conductances.fit(blocks, np.minimum(blocks[:, SECONDS] / 1200, 1.0)))
            baseline.reset()
            while self.waiting:
                earlier, earlier_s, _ = self.waiting.popleft()
                self._admit(earlier_s, earlier)

    def _admit(self, time_s: float, block: np.ndarray) -> None:
        conditions, log_ratios, _ = self._compare(block)
        for side, log_ratio in zip((self.main, self.air), log_ratios, strict=True):
            side.baseline.add(time_s, conditions, log_ratio, float(block[SECONDS]))

    def _compare(self, block: np.ndarray) -> tuple[list[float], list[float], float]:
        coil = Conductances(*self.reference)
        heat_w, *_ = solved = coil.solve(block)
        leverage = math.log(coil.solve(block, _TRIAL_RATIO)[0] / heat_w) / math.log(_TRIAL_RATIO)
        ratios = (block[[HEAT_W, AIR_HEAT_W]] / heat_w).tolist()
        return _conditions(block, solved), [math.log(r) if r > 0 else math.nan for r in ratios], leverage


def _conditions(point: np.ndarray, solved: tuple[float, float, float]) -> list[float]:
    heat_w, _, drying = solved
    latent_share = drying and float(drying * point[AIR_KG_S] * LATENT_J_KG / heat_w)
    return [math.log(point[AIR_KG_S]), math.log(point[WATER_W_K]), latent_share]
