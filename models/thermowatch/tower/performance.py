"""How well a tower cools: the cold water to expect, and its capability against a frozen healthy baseline.

The baseline is a second characteristic and not a table of conditions, for the seasons soon bring weather that no
baseline has seen, and Merkel's theory carries across them.
"""

import math

from thermowatch.contract import Estimate
from thermowatch.learning.state import State, Stateful
from thermowatch.online.score import Score
from thermowatch.tower.balance import Z90
from thermowatch.tower.characteristic import Characteristic, Duty
from thermowatch.tower.pace import SPACING_S, Pace
from thermowatch.tower.width import Width

EXPECTED, CAPABILITY = "expected_water_out_celsius", "capability_ratio"
_FORGET_PER_POINT = 2e-4
_MAX_EXPECTED_SIGMA_K = 2.5
_MAX_BASELINE_SIGMA_K = 0.8
_MIN_RANGE_K, _MIN_APPROACH_K = 1.0, 0.3
_SEASON_SIGMA = 0.04  # of capability: wind, recirculation and all else that Merkel's theory leaves out
_SMOOTHING_S = 3 * 3600.0
_VERDICT_HOLDS_S = 3600.0
_WATER_NUDGE, _HOT_NUDGE_K = 1.1, 1.0


class Performance(Stateful):
    saved = ("learner", "healthy", "healthy_s", "width", "score", "learned_s", "verdict", "fan_m3_s")

    def __init__(self, by_mass: bool, period_s: float, baseline_s: float, fan_m3_s: float) -> None:
        self.fan_m3_s = fan_m3_s
        self._by_mass, self._point_s, self._baseline_s = by_mass, max(period_s, SPACING_S), baseline_s
        self.learner, self.width, self.score = Characteristic(by_mass), Width(), Score()
        self.learned_s = -math.inf
        self.reset_baseline()

    def reset_baseline(self) -> None:
        self.healthy = Characteristic(self._by_mass)
        self.healthy_s = 0.0  # gathered so far; inf once it is frozen
        self.verdict: list[float] = []  # time, smoothed ln(capability), its sigma, excess approach, its sigma

    def restore(self, state: State) -> None:
        super().restore(state | {"fan_m3_s": self.fan_m3_s})
        if state["fan_m3_s"] and self.fan_m3_s:
            for characteristic in (self.learner, self.healthy):
                characteristic.origin[1] *= self.fan_m3_s / state["fan_m3_s"]

    def restart(self) -> None:
        self.learned_s, self.verdict = -math.inf, []

    def trained(self) -> State | None:
        return {"learner": self.learner.state(), "width": self.width.state()} if self.learner.points else None

    def adopt(self, trained: State) -> None:
        self.learner.restore(trained["learner"])
        self.width.restore(trained["width"])
        self.score = Score()

    def expect(self, duty: Duty, estimate: Estimate) -> tuple[float, float] | None:
        """Give the expected cold water, and return it with its standard deviation."""
        if not self.learner.points:
            estimate.lack("it has not yet learned from water_out_temperature at a steady load", EXPECTED)
            return None
        cold_c, model_k, noise_k, _ = self.learner.predict(duty)
        if model_k > _MAX_EXPECTED_SIGMA_K:
            estimate.lack("these flows are far from any that it has learned", EXPECTED)
            return None
        sigma_k = self.width.sigma(noise_k, model_k)
        estimate.give(EXPECTED, cold_c, (cold_c - Z90 * sigma_k, cold_c + Z90 * sigma_k))
        return cold_c, sigma_k

    def learn(self, time_s: float, duty: Duty, cold_c: float, wet_bulb_c: float, pace: Pace) -> None:
        """Offer a newly measured cold water temperature."""
        plausible = wet_bulb_c + _MIN_APPROACH_K < cold_c < duty.hot_c - _MIN_RANGE_K and cold_c > 1
        if not (plausible and pace.is_settled(time_s) and pace.is_news(time_s, self.learned_s)):
            return
        self.learned_s = time_s
        if self.learner.points:
            expected_c, model_k, noise_k, _ = self.learner.predict(duty)
            self.score.add(cold_c - expected_c, sigma_k := self.width.sigma(noise_k, model_k))
            self.width.add(cold_c - expected_c, sigma_k)
        self.learner.learn(duty, cold_c, _FORGET_PER_POINT)
        if self.healthy_s == math.inf:
            self._judge(time_s, duty, cold_c)
            return
        self.healthy.learn(duty, cold_c)
        self.healthy_s += self._point_s * bool(self.healthy.points)
        if self.healthy_s >= self._baseline_s:
            self.healthy_s = math.inf

    def report_health(self, time_s: float, approach_k: float, estimate: Estimate) -> None:
        if self.healthy_s < math.inf:
            estimate.lack(self._gathering(), CAPABILITY)
        elif not self.verdict or time_s - self.verdict[0] > max(_VERDICT_HOLDS_S, self._point_s):
            estimate.lack("the tower has not lately run steadily at flows that the baseline knows", CAPABILITY)
        else:
            _, log_capability, sigma, excess_k, excess_sigma_k = self.verdict
            capability, factor = math.exp(log_capability), math.exp(Z90 * sigma)
            estimate.give(CAPABILITY, capability, (capability / factor, capability * factor))
            level_k = excess_k - Z90 * excess_sigma_k
            estimate.observe("high_approach", level_k, approach=approach_k, healthy=approach_k - excess_k)

    def describe_baseline(self) -> dict[str, str | float]:
        return {"state": "frozen" if self.healthy_s == math.inf else self._gathering(), **self.healthy.describe()}

    def _gathering(self) -> str:
        return f"the baseline is being gathered ({min(self.healthy_s / self._baseline_s, 0.99):.0%})"

    def _judge(self, time_s: float, duty: Duty, cold_c: float) -> None:
        healthy_c, model_k, noise_k, _ = self.healthy.predict(duty)
        more_water_k = self.healthy.cold_c(duty._replace(water=duty.water * _WATER_NUDGE)) - healthy_c
        if model_k > _MAX_BASELINE_SIGMA_K or more_water_k < 0.02:
            return
        per_k = math.log(_WATER_NUDGE) / more_water_k
        # At the same load the healthy tower's hot water would be cooler too, which widens the gap.
        follows = (self.healthy.cold_c(duty._replace(hot_c=duty.hot_c + _HOT_NUDGE_K)) - healthy_c) / _HOT_NUDGE_K
        gain, miss_k = 1 / max(1 - follows, 0.2), cold_c - healthy_c
        sigma_k = math.hypot(model_k, _SEASON_SIGMA / per_k, noise_k / 2)  # smoothing takes out about half of the noise
        now = [max(min(-miss_k * per_k, 2.0), -2.0), min(sigma_k * per_k, 2.0), miss_k * gain, sigma_k * gain]
        then_s, *before = self.verdict or [-math.inf, *now]
        keep = math.exp(-max(time_s - then_s, self._point_s) / _SMOOTHING_S)
        self.verdict = [time_s, *(new + keep * (old - new) for old, new in zip(before, now, strict=True))]
