"""A steady coil, slice by slice: each has one surface temperature, and condenses if that is under the dew point."""

import math
from typing import Any, NamedTuple

import numpy as np

from thermowatch.physics.compiled import kernel

_LATENT_J_KG = 2.47e6  # to liquid at the temperature of a cold fin
_SWEEPS = 400
_SETTLED_K = 1e-4


class Inlet(NamedTuple):
    air_c: float
    humidity: float
    air_kg_s: float
    water_c: float
    water_w_k: float
    pressure_pa: float = 101_325.0


class Outlet(NamedTuple):
    air_c: float
    humidity: float
    water_c: float
    heat_w: float


def rate(inlet: Inlet, air_side_w_k: float, water_side_w_k: float, slices: int = 12) -> Outlet:
    """Few slices make a coil of few rows, which is nearer to cross flow than to counterflow."""
    surfaces_c, waters_c = np.full(slices, float(inlet.water_c)), np.full(slices, float(inlet.water_c))
    arguments: Any = (*map(float, (*inlet, air_side_w_k, water_side_w_k)), surfaces_c, waters_c)
    air_c, humidity, water_c = _sweep(*arguments)
    return Outlet(air_c, humidity, water_c, inlet.water_w_k * (water_c - inlet.water_c))


@kernel
def _sweep(
    air_in_c: float,
    humidity_in: float,
    air_kg_s: float,
    water_in_c: float,
    water_w_k: float,
    pressure_pa: float,
    air_side_w_k: float,
    water_side_w_k: float,
    surfaces_c: np.ndarray,
    waters_c: np.ndarray,
) -> tuple[float, float, float]:
    """Follow the air forwards and the water backwards until they agree."""
    slices, air_j_kg_k = len(surfaces_c), 1006.0 + 1860.0 * humidity_in
    air_contact = 1 - math.exp(-air_side_w_k / (slices * air_kg_s * air_j_kg_k))
    water_contact = 1 - math.exp(-water_side_w_k / (slices * water_w_k))
    to_air, to_water = air_kg_s * air_contact, water_w_k * water_contact
    air_c, humidity, water_c = air_in_c, humidity_in, water_in_c
    for _ in range(_SWEEPS):
        air_c, humidity, before_c = air_in_c, humidity_in, water_c
        for i in range(slices):
            dry_c = (to_air * air_j_kg_k * air_c + to_water * waters_c[i]) / (to_air * air_j_kg_k + to_water)
            # One Newton step towards the wet surface's temperature, with Magnus's formula for saturation.
            last_c = min(surfaces_c[i], 60.0)
            vapour_pa = 611.2 * math.exp(17.62 * last_c / (243.12 + last_c))
            saturated = 0.622 * vapour_pa / (pressure_pa - vapour_pa)
            slope = saturated * 4283.8 / (243.12 + last_c) ** 2
            warming = to_air * _LATENT_J_KG / (to_air * air_j_kg_k + to_water)
            excess = max(humidity - saturated - slope * (dry_c - last_c), 0.0) / (1 + slope * warming)
            surfaces_c[i] = dry_c + warming * excess
            air_c -= air_contact * (air_c - surfaces_c[i])
            humidity -= air_contact * excess
        water_c = water_in_c
        for i in range(slices - 1, -1, -1):
            waters_c[i] = water_c
            water_c += water_contact * (surfaces_c[i] - water_c)
        if abs(water_c - before_c) < _SETTLED_K:
            break
    return air_c, humidity, water_c
