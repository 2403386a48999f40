"""Braun's effectiveness model of a counterflow coil that is dry, partly wet or wet.

Braun, Klein and Mitchell, "Effectiveness models for cooling towers and cooling coils", ASHRAE Transactions 95(2), 1989.
A wet section is a heat exchanger in enthalpy, with the liquid standing in for saturated air at its own temperature.
"""

import math

import numpy as np

from thermowatch.exchanger.columns import AIR_C, AIR_KG_S, DEW_POINT_C, HUMIDITY, PRESSURE_PA, WATER_C, WATER_W_K
from thermowatch.physics.compiled import kernel
from thermowatch.physics.moist_air import (
    DRY_AIR_J_KG_K,
    LATENT_J_KG,
    VAPOUR_J_KG_K,
    saturation_enthalpy_j_kg,
    saturation_ratio,
)

_BISECTIONS = 14


@kernel
def _passed(conductance: float, one: float, other: float) -> float:
    """Effectiveness × the lesser capacity rate, in counterflow: the heat rate for each unit of inlet difference."""
    least, most = min(one, other), max(one, other)
    units, unevenness = conductance / least, max(1 - least / most, 1e-9)
    gained = -math.expm1(-units * unevenness)
    return least * gained / (unevenness + (1 - unevenness) * gained)


@kernel
def solve(inlet: np.ndarray, air_side_w_k: float, water_side_w_k: float) -> tuple[float, float, float]:
    """The heat taken from the air in W, the wet share of the surface, and the fall in the air's humidity ratio."""
    air_c, humidity, dew_c, air_kg_s = inlet[AIR_C], inlet[HUMIDITY], inlet[DEW_POINT_C], inlet[AIR_KG_S]
    water_c, water_w_k, pressure_pa = inlet[WATER_C], inlet[WATER_W_K], inlet[PRESSURE_PA]
    air_j_kg_k = DRY_AIR_J_KG_K + VAPOUR_J_KG_K * humidity
    air_w_k, dry_w_k = air_kg_s * air_j_kg_k, 1 / (1 / air_side_w_k + 1 / water_side_w_k)
    surface_share = dry_w_k / water_side_w_k  # of the way from the liquid's temperature to the air's

    dry_w = _passed(dry_w_k, air_w_k, water_w_k) * (air_c - water_c)
    coldest_surface_c = water_c + surface_share * (air_c - dry_w / air_w_k - water_c)
    if not coldest_surface_c < dew_c or air_c <= water_c:
        return dry_w, 0.0, 0.0

    # The air meets a dry section and then a wet one. Find the boundary, where the surface is at the dew point.
    floor_j_kg = saturation_enthalpy_j_kg(water_c, pressure_pa)
    drive_j_kg = air_j_kg_k * air_c + LATENT_J_KG * humidity - floor_j_kg
    low, high, wet, boundary_c = 0.0, 1.0, 0.5, water_c + dry_w / water_w_k
    wet_w = 0.0
    for _ in range(_BISECTIONS):
        wet = (low + high) / 2
        rise_k = max(boundary_c - water_c, 0.5)
        slope_j_kg_k = (saturation_enthalpy_j_kg(water_c + rise_k, pressure_pa) - floor_j_kg) / rise_k
        wet_kg_s = 1 / (air_j_kg_k / air_side_w_k + slope_j_kg_k / water_side_w_k)
        by_enthalpy = _passed(wet * wet_kg_s, air_kg_s, water_w_k / slope_j_kg_k)
        by_temperature = _passed((1 - wet) * dry_w_k, air_w_k, water_w_k)
        wet_w = by_enthalpy * (drive_j_kg - by_temperature * (air_c - water_c) / air_kg_s)
        wet_w /= 1 - by_enthalpy * by_temperature / (air_kg_s * water_w_k)
        boundary_c = water_c + wet_w / water_w_k
        dry_w = by_temperature * (air_c - boundary_c)
        if boundary_c + surface_share * (air_c - dry_w / air_w_k - boundary_c) < dew_c:
            low = wet
        else:
            high = wet

    # The air moves towards saturation at one effective surface temperature, which its change of enthalpy gives.
    contact = -math.expm1(-wet * air_side_w_k / air_w_k)
    surface_j_kg = floor_j_kg + drive_j_kg - (dry_w + wet_w / contact) / air_kg_s
    low, high = water_c, dew_c
    for _ in range(_BISECTIONS):
        if saturation_enthalpy_j_kg((low + high) / 2, pressure_pa) < surface_j_kg:
            low = (low + high) / 2
        else:
            high = (low + high) / 2
    return dry_w + wet_w, wet, contact * max(humidity - saturation_ratio(low, pressure_pa), 0.0)


@kernel
def solve_each(inlets: np.ndarray, air_side_w_k: np.ndarray, water_side_w_k: np.ndarray, out: np.ndarray) -> None:
    """Fill each row of `out` with the heat rate and the fall in humidity ratio."""
    for i in range(len(inlets)):
        out[i, 0], _, out[i, 1] = solve(inlets[i], air_side_w_k[i], water_side_w_k[i])


def warm_up() -> None:
    ones = np.ones(1)
    solve_each(np.full((1, PRESSURE_PA + 1), 2.0), ones, ones, np.empty((1, 2)))
