"""Merkel's theory of a counterflow fill: KaV/L = ∫ cp dT / (h_saturated(T) − h_air)."""

import math

import numpy as np

from thermowatch.physics.compiled import kernel
from thermowatch.physics.moist_air import WATER_J_KG_K, enthalpy_j_kg, saturation_ratio

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_HALVINGS = 34
_COLDEST_C = -60.0


@kernel
def merkel_number(hot_c: float, cold_c: float, air_j_kg: float, water_to_air: float, pressure_pa: float) -> float:
    """Infinite if this much air cannot cool the water so far."""
    range_k = hot_c - cold_c
    gain_j_kg = water_to_air * WATER_J_KG_K * range_k
    if enthalpy_j_kg(cold_c, saturation_ratio(cold_c, pressure_pa)) <= air_j_kg:
        return math.inf
    if enthalpy_j_kg(hot_c, saturation_ratio(hot_c, pressure_pa)) <= air_j_kg + gain_j_kg:
        return math.inf
    total = 0.0
    for node in range(_NODES.size):
        share = (_NODES[node] + 1) / 2
        water_c = cold_c + share * range_k
        drive_j_kg = enthalpy_j_kg(water_c, saturation_ratio(water_c, pressure_pa)) - air_j_kg - share * gain_j_kg
        if drive_j_kg <= 0:
            return math.inf
        total += _WEIGHTS[node] / 2 / drive_j_kg
    return total * WATER_J_KG_K * range_k


@kernel
def cold_water_c(merkel: float, hot_c: float, air_j_kg: float, water_to_air: float, pressure_pa: float) -> float:
    """What a fill of this Merkel number cools the water to. It lies between the wet bulb and the hot water."""
    low_c, high_c = _COLDEST_C, hot_c
    for _ in range(_HALVINGS):
        middle_c = (low_c + high_c) / 2
        if merkel_number(hot_c, middle_c, air_j_kg, water_to_air, pressure_pa) > merkel:
            low_c = middle_c
        else:
            high_c = middle_c
    return high_c
