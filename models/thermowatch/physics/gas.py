"""Dry air as a hot gas at 1 atm."""

import math
from typing import NamedTuple

from thermowatch.physics._arrays import elementwise
from thermowatch.physics.moist_air import STANDARD_PRESSURE_PA, ZERO_C_K, dry_air_density_kg_m3


class Gas(NamedTuple):
    density_kg_m3: float
    viscosity_pa_s: float
    conductivity_w_m_k: float
    prandtl: float


@elementwise
def dry_air(temperature_c: float) -> Gas:
    """ρ of an ideal gas, μ and k as powers of T / 300 K, and Pr = c_p μ / k.

    The curves are fitted to CoolProp's air, and are within 0.7% of it from 230 to 1,300 K.

    >>> round(dry_air(26.85).prandtl, 2)
    0.71
    """
    kelvin = temperature_c + ZERO_C_K
    warmth, thousands = math.log(kelvin / 300), kelvin / 1000
    viscosity_pa_s = 1.8527e-5 * math.exp(0.76647 * warmth - 0.05038 * warmth**2)
    conductivity_w_m_k = 0.026365 * math.exp(0.82888 * warmth - 0.03711 * warmth**2)
    heat_capacity_j_kg_k = 1022.29 - 198.72 * thousands + 550.36 * thousands**2 - 231.98 * thousands**3
    prandtl = heat_capacity_j_kg_k * viscosity_pa_s / conductivity_w_m_k
    return Gas(
        dry_air_density_kg_m3(temperature_c, 0.0, STANDARD_PRESSURE_PA), viscosity_pa_s, conductivity_w_m_k, prandtl
    )
