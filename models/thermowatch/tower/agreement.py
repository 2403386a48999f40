"""Whether the water side and the air side still compare as they did when the tower was healthy.

Both are taken with nothing learned, for the air side's correction would soon learn a wrong water sensor.
"""

import math

from thermowatch.learning.state import State, Stateful
from thermowatch.tower.balance import Power

MAX_SIGMAS = 2.0
_SMOOTHING_S = 2 * 3600.0
_VARYING_SHARE = 0.5  # of the air flow's error; the rest is constant, and so is in the healthy gap


class Agreement(Stateful):
    saved = ("gathered_s", "healthy_gap", "shift", "sigmas", "fan_m3_s")

    def __init__(self, baseline_s: float, fan_m3_s: float) -> None:
        self._baseline_s, self.fan_m3_s = baseline_s, fan_m3_s
        self.gathered_s = self.healthy_gap = 0.0  # the logarithm of water over air
        self.shift = self.sigmas = 0.0  # from that gap lately, as it is and in standard deviations

    def add(self, water: Power, air: Power, seconds: float) -> None:
        """Both are clearly above zero, and the tower is steady."""
        shift = math.log(water.watts / air.watts) - self.healthy_gap
        if self.gathered_s < self._baseline_s:
            self.gathered_s += seconds
            self.healthy_gap += shift * seconds / self.gathered_s
            return
        sigma = math.hypot(water.noise_w / water.watts, air.noise_w / air.watts, _VARYING_SHARE * air.scale_sigma)
        share = -math.expm1(-seconds / _SMOOTHING_S)
        self.shift += share * (shift - self.shift)
        self.sigmas += share * (shift / sigma - self.sigmas)

    def restore(self, state: State) -> None:
        super().restore(state | {"fan_m3_s": self.fan_m3_s})
        if state["fan_m3_s"] and self.fan_m3_s:
            self.healthy_gap -= math.log(self.fan_m3_s / state["fan_m3_s"])

    @property
    def is_broken(self) -> bool:
        return abs(self.sigmas) > MAX_SIGMAS
