"""The physics under the expected heat rate: Braun's model, fitted to the coil as it has lately been."""

import math

import numpy as np

from thermowatch.exchanger import conductances
from thermowatch.exchanger.conductances import Conductances
from thermowatch.exchanger.point import LEAST_RISE_K, OperatingPoint
from thermowatch.exchanger.regime import believed_offset
from thermowatch.online.expectation import Law, Terms

_WIDTHS = np.array([0.4, 0.55, 5.0, 5.0, 5.0])  # of flows' logarithms and temperatures: a guess that each coil corrects
_NO_CONDENSATION_K = 2.0  # a dew point further under the water's temperature makes no difference


class CoilLaw(Law):
    width = len(OperatingPoint._fields)
    saved = ("fitted", "drying_offset", "highest_flows")

    def __init__(self) -> None:
        self.fitted: list[float] = []
        self.drying_offset = 0.0  # to take from the measured drying
        self.highest_flows: list[float] = []  # of air in kg/s, and of water in W/K

    @property
    def coil(self) -> Conductances | None:
        return Conductances(*self.fitted) if self.fitted else None

    def place(self, points: np.ndarray) -> np.ndarray:
        at = OperatingPoint.of(points)
        log, least, most = (np.log, np.minimum, np.maximum) if points.ndim > 1 else (math.log, min, max)  # for speed
        dew_point_c = most(at.dew_point_c, least(at.water_c, at.air_c) - _NO_CONDENSATION_K)
        return np.array([log(at.air_kg_s), log(at.water_w_k), at.air_c, at.water_c, dew_point_c]).T / _WIDTHS

    def fit(self, points: np.ndarray, weights: np.ndarray) -> None:
        at = OperatingPoint.of(points)
        coil = conductances.fit(at, weights, self.coil)
        self.fitted, self.drying_offset = list(coil), believed_offset(coil.drying_offset, at)
        self.highest_flows = [float(at.air_kg_s.max()), float(at.water_w_k.max())]

    def terms(self, points: np.ndarray) -> Terms:
        """The plain method is a constant effectiveness."""
        at = OperatingPoint.of(points)
        braun_w = Conductances(*self.fitted).solve(at).heat_w
        return Terms(at.heat_w, at.most_heat_w, braun_w, floor=LEAST_RISE_K * at.water_w_k)
