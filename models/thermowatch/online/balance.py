"""Two measurements of one quantity, such as the heat on an exchanger's two sides, as a check on each other."""

import math
from collections.abc import Callable

import numpy as np

from thermowatch.learning.state import Stateful

MAX_MISMATCH = 0.2  # past what two sound flow meters and four thermometers add up to
_SOUND_MISMATCH = 0.06
_MEMORY_S = 3600.0
_FAULT_MEMORY_S, _MAX_FAULTY_SHARE = 3 * 3600.0, 0.2
_USUAL_POINTS = 60
_USUAL_REACH = np.array([-1.5, 2.5])  # Tukey's fences, where 0 is the lowest tenth of the ratios seen and 1 the highest


def mismatch(check: float, main: float) -> float:
    """Their difference, as a share of the larger."""
    return abs(check - main) / (max(abs(check), abs(main)) or 1.0)


def usually_agree(checks: np.ndarray, mains: np.ndarray) -> bool:
    """Whether the two sides have been sound enough to check each other closely."""
    return 2 * int(np.sum(np.abs(checks - mains) < _SOUND_MISMATCH * np.abs(mains))) > len(mains)


class Balance(Stateful):
    """The sum of each side over the last steady hour. The `main` side is learned from, and the other is its `check`."""

    saved = ("check", "main", "faulty_share")

    def __init__(self) -> None:
        self.check = self.main = self.faulty_share = 0.0

    @property
    def ratio(self) -> float | None:
        return self.check / self.main if abs(self.main) > 1e-6 * self.check else None

    @property
    def mismatch(self) -> float:
        return mismatch(self.check, self.main)

    @property
    def disagrees(self) -> bool:
        return self.mismatch > MAX_MISMATCH

    def add(self, check: float, main: float, seconds: float) -> None:
        kept = math.exp(-seconds / _MEMORY_S)
        signed_s = math.copysign(seconds, check)  # so that one direction does not cancel the other
        self.check, self.main = kept * self.check + signed_s * check, kept * self.main + signed_s * main

    def vet(
        self, check: float, main: float, seconds: float, usual: Callable[[], tuple[np.ndarray, np.ndarray]]
    ) -> bool:
        """Whether a sample may be learned: not if the sides disagree as they never did in the `usual` checks and mains.

        Some plants' meters always disagree, and can still be learned. An offset hides in a large value, so the last
        hours count against a sample too.
        """
        if math.isnan(check + main):
            return True
        faulty = mismatch(check, main) > MAX_MISMATCH and _is_unusual(check, main, *usual())
        self.faulty_share -= math.expm1(-seconds / _FAULT_MEMORY_S) * (faulty - self.faulty_share)
        return not faulty and self.faulty_share < _MAX_FAULTY_SHARE


def _is_unusual(check: float, main: float, checks: np.ndarray, mains: np.ndarray) -> bool:
    ratios = mains / np.where(checks, checks, np.nan)
    if len(ratios := np.sort(ratios[np.isfinite(ratios)])) < _USUAL_POINTS:
        return False
    low, high = ratios[len(ratios) // 10], ratios[-len(ratios) // 10]
    bounds = check * (low + (high - low) * _USUAL_REACH)
    return not bounds.min() <= main <= bounds.max()
