"""Whether the water side and the air side still compare as they did when the tower was healthy.

Both are taken with nothing learned, for the air side's correction would soon learn a wrong water sensor.
"""

import math
from collections.abc import Sequence

import numpy as np

from thermowatch.contract import Estimate
from thermowatch.learning.state import State
from thermowatch.online.baseline import Baseline, Observation, Reference
from thermowatch.tower.kind import PARTED_SIGMAS
from thermowatch.tower.point import Power

_MEMORY_S, _LEAST_POINTS = 2 * 3600.0, 2
_VARYING_SHARE = 0.5  # of the air flow's error; the rest is constant, and so is in the baseline


class _Balance(Reference):
    """The logarithm of water over air, as it would be with the fans' size that the baseline began with."""

    saved = ("fan_m3_s", "resized")
    is_recursive = True

    def __init__(self, fan_m3_s: float) -> None:
        self.fan_m3_s, self.resized = fan_m3_s, 0.0

    def observe(self, point: np.ndarray) -> Sequence[Observation]:
        log_ratio, sigma = point.tolist()
        return [Observation(log_ratio + self.resized, sigma=sigma)]

    def restore(self, state: State) -> None:
        self.resized = state["resized"]
        if state["fan_m3_s"] and self.fan_m3_s:
            self.resized += math.log(self.fan_m3_s / state["fan_m3_s"])


class Sides(Baseline):
    def __init__(self, gather_s: float, fan_m3_s: float) -> None:
        super().__init__(_Balance(fan_m3_s), gather_s, memory_s=_MEMORY_S, least_points=_LEAST_POINTS)

    def compare(self, time_s: float, water: Power, air: Power, seconds: float) -> None:
        sigma = math.hypot(water.noise_w / water.watts, air.noise_w / air.watts, _VARYING_SHARE * air.scale_sigma)
        self.take(time_s, np.array([math.log(water.watts / air.watts), sigma]), seconds)

    def report(self, estimate: Estimate) -> float:
        """How far the two have parted, as a logarithm; 0 while they agree."""
        if not (verdict := self.measures[0].verdict):
            return 0.0
        shift, sigma = verdict.shift
        estimate.observe("sides_parted", abs(shift) / sigma, ratio=math.exp(shift))
        return shift if abs(shift) > PARTED_SIGMAS * sigma else 0.0
