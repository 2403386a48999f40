"""Dry air as a hot gas at 1 atm. The curves are fitted to CoolProp's air, and are within 0.7% from 230 to 1,300 K."""

import math
from typing import NamedTuple

_PRESSURE_PA = 101_325.0
_GAS_CONSTANT_J_KG_K = 287.05


class Gas(NamedTuple):
    density_kg_m3: float
    viscosity_pa_s: float
    conductivity_w_m_k: float
    prandtl: float


def dry_air(temperature_c: float) -> Gas:
    kelvin = temperature_c + 273.15
    warmth, thousands = math.log(kelvin / 300), kelvin / 1000
    viscosity_pa_s = 1.8527e-5 * math.exp(0.76647 * warmth - 0.05038 * warmth**2)
    conductivity_w_m_k = 0.026365 * math.exp(0.82888 * warmth - 0.03711 * warmth**2)
    heat_capacity_j_kg_k = 1022.29 - 198.72 * thousands + 550.36 * thousands**2 - 231.98 * thousands**3
    prandtl = heat_capacity_j_kg_k * viscosity_pa_s / conductivity_w_m_k
    return Gas(_PRESSURE_PA / (_GAS_CONSTANT_J_KG_K * kelvin), viscosity_pa_s, conductivity_w_m_k, prandtl)
