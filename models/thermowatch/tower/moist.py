"""Moist air over liquid water, compiled for the plume's and Merkel's inner loops.

Weather stations report humidity over water even in frost, and a plume's droplets stay liquid, whereas
`physics.air` changes to ice at 0 °C. The vapour pressure is the Magnus form of Alduchov and Eskridge (1996).
"""

import math

from numba import njit

GRAVITY_M_S2 = 9.81
ZERO_C_K = 273.15
AIR_J_KG_K = 1006.0
VAPOUR_J_KG_K = 1860.0
WATER_J_KG_K = 4186.0
LATENT_J_KG = 2.501e6
AIR_GAS_CONSTANT_J_KG_K = 287.04
MOLAR_RATIO = 0.621945
MAGNUS_PA, MAGNUS_B, MAGNUS_C = 610.94, 17.625, 243.04
_MAX_VAPOUR_SHARE = 0.9  # of the pressure, which keeps water near boiling finite
_MIN_VAPOUR_PA = 0.5


@njit(cache=True)
def saturation_ratio(temperature_c: float, pressure_pa: float) -> float:
    """kg of vapour per kg of dry air."""
    vapour_pa = MAGNUS_PA * math.exp(MAGNUS_B * temperature_c / (temperature_c + MAGNUS_C))
    if vapour_pa > _MAX_VAPOUR_SHARE * pressure_pa:
        vapour_pa = _MAX_VAPOUR_SHARE * pressure_pa
    return MOLAR_RATIO * vapour_pa / (pressure_pa - vapour_pa)


@njit(cache=True)
def enthalpy_j_kg(temperature_c: float, ratio: float) -> float:
    return AIR_J_KG_K * temperature_c + ratio * (LATENT_J_KG + VAPOUR_J_KG_K * temperature_c)


@njit(cache=True)
def dry_density_kg_m3(temperature_c: float, ratio: float, pressure_pa: float) -> float:
    """The dry air in a cubic metre of moist air."""
    return pressure_pa / (AIR_GAS_CONSTANT_J_KG_K * (temperature_c + ZERO_C_K) * (1 + ratio / MOLAR_RATIO))


def latent_j_kg_k(temperature_c: float, pressure_pa: float) -> float:
    """How fast saturated air's latent heat grows with temperature."""
    more, less = saturation_ratio(temperature_c + 0.5, pressure_pa), saturation_ratio(temperature_c - 0.5, pressure_pa)
    return float(LATENT_J_KG * (more - less))


def dew_point_from_ratio_c(ratio: float, pressure_pa: float) -> float:
    return _dew_point_c(pressure_pa * ratio / (MOLAR_RATIO + ratio))


def dew_point_from_humidity_c(dry_bulb_c: float, relative_humidity: float) -> float:
    return _dew_point_c(relative_humidity * MAGNUS_PA * math.exp(MAGNUS_B * dry_bulb_c / (dry_bulb_c + MAGNUS_C)))


def _dew_point_c(vapour_pa: float) -> float:
    power = math.log(max(vapour_pa, _MIN_VAPOUR_PA) / MAGNUS_PA)
    return MAGNUS_C * power / (MAGNUS_B - power)
