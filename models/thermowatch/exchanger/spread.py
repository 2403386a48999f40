"""How far measured heat rates have strayed from what was expected of them, which sets the interval."""

import math

from thermowatch.exchanger.learner import Expectation
from thermowatch.learning.state import Stateful

_FIRST_SHARE, _FIRST_S = 0.04, 1800.0
_LEAST_SHARE = 0.005
_MEMORY_S = 3 * 86_400.0
_WILD_SIGMAS = 4.0
_SMALL_RISE_K = 1.0  # errors grow with the heat rate, but do not vanish with it


class Spread(Stateful):
    saved = ("share2", "evidence_s")

    def __init__(self) -> None:
        self.share2, self.evidence_s = _FIRST_SHARE**2, _FIRST_S

    def sigma_w(self, expected: Expectation, water_w_k: float) -> float:
        return math.sqrt(self.share2) * expected.doubt * math.hypot(expected.heat_w, _SMALL_RISE_K * water_w_k)

    def add(self, sigmas: float, seconds: float) -> None:
        """An error, in the standard deviations that `sigma_w` claimed for it."""
        self.evidence_s = min(self.evidence_s + seconds, _MEMORY_S)
        growth = (min(abs(sigmas), _WILD_SIGMAS) ** 2 - 1) * min(seconds / self.evidence_s, 0.5)
        self.share2 = max(self.share2 * (1 + growth), _LEAST_SHARE**2)
