"""The heat that the air gives against the heat that the water takes."""

import math

import numpy as np

from thermowatch.exchanger.columns import AIR_HEAT_W, WATER_HEAT_W, WATER_W_K
from thermowatch.learning.state import Stateful

MAX_MISMATCH = 0.2  # between the sides, as a share of the larger
LEAST_RISE_K = 1.0  # under it, the offset between two thermometers swamps the water side
_MEMORY_S = 3600.0
_CLOSED_MISMATCH, _SOUND_MISMATCH = 0.03, 0.06
_QUICK_S = 60.0
_FAULT_MEMORY_S, _MAX_FAULTY_SHARE = 3 * 3600.0, 0.2
_USUAL_POINTS = 60
_USUAL_REACH = np.array([-1.5, 2.5])  # where 0 is the lowest tenth of the ratios seen, and 1 the highest


def can_be_balanced(point: np.ndarray) -> bool:
    """Whether either side shows enough heat to change the water's temperature measurably."""
    air_w, water_w = abs(point[AIR_HEAT_W]), abs(point[WATER_HEAT_W])
    return math.isfinite(air_w + water_w) and max(air_w, water_w) >= LEAST_RISE_K * point[WATER_W_K]


def is_closed(point: np.ndarray, step_s: float) -> bool:
    """Whether no heat is going into the metal, so that a row of a table of separate runs counts as steady.

    In a quick feed the two sides cross by chance in many a transient, and the inlets are the better guide.
    """
    if step_s < _QUICK_S or not can_be_balanced(point):
        return False
    return bool(_mismatch(point[AIR_HEAT_W], point[WATER_HEAT_W]) < _CLOSED_MISMATCH)


def usually_agree(learned: np.ndarray) -> bool:
    """Whether the coil's two sides are sound enough to check each other closely."""
    air_w, water_w = learned[:, AIR_HEAT_W], learned[:, WATER_HEAT_W]
    return 2 * int(np.sum(np.abs(air_w - water_w) < _SOUND_MISMATCH * np.abs(water_w))) > len(learned)


def _is_sensor_fault(point: np.ndarray, learned: np.ndarray) -> bool:
    """Whether the sides disagree, and as they never have. Some coils' meters always do, and can still be learned."""
    if not _mismatch(point[AIR_HEAT_W], point[WATER_HEAT_W]) > MAX_MISMATCH:
        return False
    usual = learned[:, WATER_HEAT_W] / np.where(learned[:, AIR_HEAT_W], learned[:, AIR_HEAT_W], np.nan)
    if len(usual := np.sort(usual[np.isfinite(usual)])) < _USUAL_POINTS:
        return False
    low, high = usual[len(usual) // 10], usual[-len(usual) // 10]
    bounds_w = point[AIR_HEAT_W] * (low + (high - low) * _USUAL_REACH)
    return not bounds_w.min() <= point[WATER_HEAT_W] <= bounds_w.max()


def _mismatch(air: float, water: float) -> float:
    return abs(air - water) / (max(abs(air), abs(water)) or 1.0)


class Balance(Stateful):
    """The energy on each side over the last steady hour."""

    saved = ("air_j", "water_j", "faulty_share")

    def __init__(self) -> None:
        self.air_j = self.water_j = self.faulty_share = 0.0

    def add(self, point: np.ndarray, seconds: float) -> None:
        if can_be_balanced(point):
            kept = math.exp(-seconds / _MEMORY_S)
            signed_s = math.copysign(seconds, point[AIR_HEAT_W])  # so that heating does not cancel cooling
            self.air_j = kept * self.air_j + signed_s * float(point[AIR_HEAT_W])
            self.water_j = kept * self.water_j + signed_s * float(point[WATER_HEAT_W])

    def vet(self, point: np.ndarray, learned: np.ndarray, seconds: float) -> bool:
        """Whether a point may be learned. An offset hides in a large rise, so the last hours count against it too."""
        if math.isnan(point[AIR_HEAT_W] + point[WATER_HEAT_W]):
            return True
        faulty = _is_sensor_fault(point, learned)
        self.faulty_share -= math.expm1(-seconds / _FAULT_MEMORY_S) * (faulty - self.faulty_share)
        return not faulty and self.faulty_share < _MAX_FAULTY_SHARE

    @property
    def ratio(self) -> float | None:
        return self.air_j / self.water_j if abs(self.water_j) > 1e-6 * self.air_j else None

    @property
    def mismatch(self) -> float:
        return _mismatch(self.air_j, self.water_j)

    @property
    def disagrees(self) -> bool:
        return self.mismatch > MAX_MISMATCH
