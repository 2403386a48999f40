"""A coil's health: each side's heat rate over that of Braun's model, as it was fitted to the first steady hours."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from thermowatch.exchanger import conductances
from thermowatch.exchanger.conductances import Conductances
from thermowatch.exchanger.point import OperatingPoint
from thermowatch.online.baseline import Observation, Reference
from thermowatch.physics.moist_air import LATENT_J_KG

_FULL_WEIGHT_S = 1200.0
_TRIAL_RATIO = 0.85  # of conductance, at which its effect on the heat rate is worked out


class CleanCoil(Reference):
    """Its measures are the heat rate and the air's change of temperature, which no other sensor's fault can reach."""

    conditions: ClassVar[Mapping[str, float]] = {
        "log of air flow in kg/s": 0.4,
        "log of water flow × heat capacity in W/K": 0.8,
        "latent share": 0.3,
    }
    measures = 2
    saved = ("fitted",)

    def __init__(self) -> None:
        self.fitted: list[float] = []

    def fit(self, points: np.ndarray, seconds: np.ndarray) -> None:
        self.fitted = list(conductances.fit(OperatingPoint.of(points), np.minimum(seconds / _FULL_WEIGHT_S, 1.0)))

    def place(self, point: np.ndarray) -> list[float]:
        at = OperatingPoint.of(point)
        heat_w, _, drying = Conductances(*self.fitted).solve(at)
        latent_share = drying * at.air_kg_s * LATENT_J_KG / heat_w if heat_w else 0.0
        return [math.log(at.air_kg_s), math.log(at.water_w_k), latent_share]

    def observe(self, point: np.ndarray) -> list[Observation]:
        at, coil = OperatingPoint.of(point), Conductances(*self.fitted)
        clean, fouled = coil.solve(at), coil.solve(at, _TRIAL_RATIO, _TRIAL_RATIO)
        return [
            _observation(at.heat_w, clean.heat_w, fouled.heat_w),
            _observation(at.air_c - at.air_out_c, at.air_cooling_k(clean), at.air_cooling_k(fouled)),
        ]


def _observation(measured: float, clean: float, fouled: float) -> Observation:
    if not (measured * clean > 0 and fouled * clean > 0):
        return Observation(math.nan)
    return Observation(math.log(measured / clean), math.log(fouled / clean) / math.log(_TRIAL_RATIO))
