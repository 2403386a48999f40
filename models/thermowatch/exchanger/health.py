"""A coil's health: each side's heat rate over that of Braun's model, as it was fitted to the first steady hours."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from thermowatch.contract import Estimate
from thermowatch.exchanger import conductances
from thermowatch.exchanger.conductances import Conductances
from thermowatch.exchanger.point import OperatingPoint
from thermowatch.online.baseline import FOULED, Baseline, Observation, Reference
from thermowatch.physics.moist_air import LATENT_J_KG

HEALTH = ("capacity_ratio", "conductance_ratio")
_FULL_WEIGHT_S = 1200.0
_SCATTER_POINTS, _LEAST_SCATTER = 12, 0.01
TRIAL_RATIO = 0.85  # of conductance, at which its effect on the heat rate is worked out
_WIDEST = 10.0  # the top of an interval over its bottom, past which it says nothing


class CleanCoil(Reference):
    """Its measures are the heat rate and the air's change of temperature, which no other sensor's fault can reach."""

    conditions: ClassVar[Mapping[str, float]] = {
        "log of air flow in kg/s": 0.4,
        "log of water flow × heat capacity in W/K": 0.8,
        "latent share": 0.3,
    }
    measures = 2
    sigma_per_width = 0.02  # the two sides' shares of the resistance are a guess until the flows have varied
    saved = ("fitted",)

    def __init__(self, flow_sigma: float = 0.0) -> None:
        """`flow_sigma` is how far a flow that is only stated may wander, as a share of it."""
        self._flow_sigma = flow_sigma
        self.fitted: list[float] = []

    def fit(self, points: np.ndarray, seconds: np.ndarray) -> None:
        """Points that scatter little show how the two sides share the resistance, even over a small range of flows."""
        at, weights = OperatingPoint.of(points), np.minimum(seconds / _FULL_WEIGHT_S, 1.0)
        coil = conductances.fit(at, weights)
        if len(points) >= _SCATTER_POINTS:
            scatter = math.sqrt(np.average((at.heat_w / coil.solve(at).heat_w - 1) ** 2, weights=weights))
            coil = conductances.fit(at, weights * max(conductances.HEAT_SHARE / max(scatter, _LEAST_SCATTER), 1.0) ** 2)
        self.fitted = list(coil)

    def place(self, point: np.ndarray) -> list[float]:
        at = OperatingPoint.of(point)
        heat_w, _, drying = Conductances(*self.fitted).solve(at)
        latent_share = drying * at.air_kg_s * LATENT_J_KG / heat_w if heat_w else 0.0
        return [math.log(at.air_kg_s), math.log(at.water_w_k), latent_share]

    def observe(self, point: np.ndarray) -> list[Observation]:
        at, coil = OperatingPoint.of(point), Conductances(*self.fitted)
        clean, fouled = coil.solve(at), coil.solve(at, TRIAL_RATIO, TRIAL_RATIO)
        heat = observation(at.heat_w, clean.heat_w, fouled.heat_w)
        air = observation(at.cooling_k, at.air_cooling_k(clean), at.air_cooling_k(fouled))
        return [seen._replace(sigma=self._flow_sigma * heat.leverage) for seen in (heat, air)]


def give_health(baseline: Baseline, sides: int, steady: bool, estimate: Estimate) -> None:
    """The verdict of a baseline that has one."""
    capacity, conductance = baseline.ratios(sides)
    estimate.give("capacity_ratio", *capacity)
    if conductance[1][1] < max(_WIDEST * conductance[1][0], FOULED):
        estimate.give("conductance_ratio", *conductance)
    else:
        estimate.lack("at this load the heat rate shows too little of the conductance", "conductance_ratio")
    if steady:
        estimate.observe("fouling", conductance[1][1], conductance=conductance[0], capacity=capacity[0])
        estimate.observe("off_baseline", baseline.unexplained(sides))


def observation(measured: float, clean: float, fouled: float) -> Observation:
    """`fouled` is what the model gives at `TRIAL_RATIO`."""
    if not (measured * clean > 0 and fouled * clean > 0):
        return Observation(math.nan)
    return Observation(math.log(measured / clean), math.log(fouled / clean) / math.log(TRIAL_RATIO))
