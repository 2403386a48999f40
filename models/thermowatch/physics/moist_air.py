"""Moist air as a mixture of ideal gases (ASHRAE Handbook, Fundamentals, 2017, chapter 1), from -60 to 100 °C.

A `ratio` is a humidity ratio W: kg of water for each kg of dry air. Enthalpies, heat capacities and densities are for
each kg of dry air too. Saturation is over liquid water even in frost, as hygrometers and weather stations report it.
"""

import math

from thermowatch.physics.compiled import formula, kernel

STANDARD_PRESSURE_PA = 101_325.0
ZERO_C_K = 273.15
GRAVITY_M_S2 = 9.80665
DRY_AIR_J_KG_K, VAPOUR_J_KG_K, WATER_J_KG_K = 1006.0, 1860.0, 4186.0
LATENT_J_KG = 2.501e6  # at 0 °C
GAS_CONSTANT_J_KG_K = 287.042  # of dry air
MOLAR_RATIO = 0.621945  # of water to dry air
_BUCK_PA, _BUCK_B, _BUCK_C, _BUCK_D = 611.21, 18.678, 257.14, 234.5
_MAX_VAPOUR_SHARE = 0.9  # of the pressure, which keeps air over boiling water finite
_MIN_VAPOUR_PA = 0.5  # which keeps the dew point of dry air finite


@formula
def saturation_pressure_pa(temperature_c: float) -> float:
    """p_s = 611.21 exp((18.678 - t / 234.5) t / (257.14 + t)). Buck (1996); within 0.1% from 0 to 100 °C.

    >>> round(saturation_pressure_pa(20.0))
    2338
    >>> saturation_pressure_pa([0, 50]).round()
    array([  611., 12349.])
    """
    return _BUCK_PA * math.exp((_BUCK_B - temperature_c / _BUCK_D) * temperature_c / (_BUCK_C + temperature_c))


@formula
def ratio_from_relative_humidity(dry_bulb_c: float, relative_humidity: float, pressure_pa: float) -> float:
    """W = 0.621945 p_w / (p - p_w), with p_w = φ p_s(t) and the relative humidity φ from 0 to 1.

    >>> round(ratio_from_relative_humidity(25.0, 0.5, 101_325.0), 5)
    0.00988
    """
    vapour_pa = relative_humidity * saturation_pressure_pa(dry_bulb_c)
    if vapour_pa > _MAX_VAPOUR_SHARE * pressure_pa:
        vapour_pa = _MAX_VAPOUR_SHARE * pressure_pa
    return MOLAR_RATIO * vapour_pa / (pressure_pa - vapour_pa)


@formula
def saturation_ratio(temperature_c: float, pressure_pa: float) -> float:
    """W_s, the humidity ratio at φ = 1. It is also that of any air whose dew point is this temperature.

    >>> round(saturation_ratio(20.0, 101_325.0), 5)
    0.01469
    """
    return ratio_from_relative_humidity(temperature_c, 1.0, pressure_pa)


@formula
def ratio_from_wet_bulb(dry_bulb_c: float, wet_bulb_c: float, pressure_pa: float) -> float:
    """W = ((2501 - 2.326 t*) W_s(t*) - 1.006 (t - t*)) / (2501 + 1.86 t - 4.186 t*), with t* the wet bulb.

    It is negative for a wet bulb under that of dry air.

    >>> round(ratio_from_wet_bulb(40.0, 20.0, 101_325.0), 4)
    0.0064
    """
    latent_j_kg = LATENT_J_KG - WATER_J_KG_K * wet_bulb_c
    held_j_kg = (latent_j_kg + VAPOUR_J_KG_K * wet_bulb_c) * saturation_ratio(wet_bulb_c, pressure_pa)
    return (held_j_kg - DRY_AIR_J_KG_K * (dry_bulb_c - wet_bulb_c)) / (latent_j_kg + VAPOUR_J_KG_K * dry_bulb_c)


@formula
def humidity_ratio(
    dry_bulb_c: float,
    pressure_pa: float,
    relative_humidity: float = math.nan,
    wet_bulb_c: float = math.nan,
    dew_point_c: float = math.nan,
) -> float:
    """W from the first of the three measures that is known, or NaN. Sensors overshoot, so it stops at saturation.

    >>> round(humidity_ratio(20.0, 101_325.0, dew_point_c=21.0), 5)
    0.01469
    """
    if math.isnan(dry_bulb_c + pressure_pa):
        return math.nan
    if not math.isnan(relative_humidity):
        return ratio_from_relative_humidity(dry_bulb_c, min(max(relative_humidity, 0.0), 1.0), pressure_pa)
    if not math.isnan(wet_bulb_c):
        return max(ratio_from_wet_bulb(dry_bulb_c, min(wet_bulb_c, dry_bulb_c), pressure_pa), 0.0)
    return math.nan if math.isnan(dew_point_c) else saturation_ratio(min(dew_point_c, dry_bulb_c), pressure_pa)


@formula
def vapour_pressure_pa(ratio: float, pressure_pa: float) -> float:
    """p_w = p W / (0.621945 + W).

    >>> round(vapour_pressure_pa(0.01, 101_325.0))
    1603
    """
    return pressure_pa * ratio / (MOLAR_RATIO + ratio)


@formula
def relative_humidity(dry_bulb_c: float, ratio: float, pressure_pa: float) -> float:
    """φ = p_w / p_s(t), from 0 to 1.

    >>> round(relative_humidity(25.0, 0.00988, 101_325.0), 2)
    0.5
    """
    return vapour_pressure_pa(ratio, pressure_pa) / saturation_pressure_pa(dry_bulb_c)


@formula
def dew_point_c(ratio: float, pressure_pa: float) -> float:
    """The t at which p_s(t) = p_w: the lower root of t² / 234.5 - (18.678 - L) t + 257.14 L, with L = ln(p_w / 611.21).

    >>> round(dew_point_c(0.01, 101_325.0), 1)
    14.0
    """
    logarithm = math.log(max(vapour_pressure_pa(ratio, pressure_pa), _MIN_VAPOUR_PA) / _BUCK_PA)
    half = (_BUCK_B - logarithm) / 2
    return _BUCK_D * (half - math.sqrt(half * half - _BUCK_C * logarithm / _BUCK_D))


@formula
@kernel
def wet_bulb_c(dry_bulb_c: float, ratio: float, pressure_pa: float) -> float:
    """The t* at which `ratio_from_wet_bulb` gives W, found by halving to a ten-thousandth of a kelvin.

    >>> round(wet_bulb_c(40.0, 0.0064, 101_325.0), 1)
    20.0
    """
    low_c, high_c = min(dew_point_c(ratio, pressure_pa), dry_bulb_c), dry_bulb_c
    while high_c - low_c > 1e-4:
        middle_c = (low_c + high_c) / 2
        if ratio_from_wet_bulb(dry_bulb_c, middle_c, pressure_pa) > ratio:
            high_c = middle_c
        else:
            low_c = middle_c
    return (low_c + high_c) / 2 if ratio == ratio else math.nan


@formula
def heat_capacity_j_kg_k(ratio: float) -> float:
    """c_p = 1006 + 1860 W.

    >>> heat_capacity_j_kg_k(0.01)
    1024.6
    """
    return DRY_AIR_J_KG_K + VAPOUR_J_KG_K * ratio


@formula
def enthalpy_j_kg(dry_bulb_c: float, ratio: float) -> float:
    """h = 1006 t + W (2,501,000 + 1860 t), from dry air and liquid water at 0 °C.

    >>> round(enthalpy_j_kg(25.0, 0.01))
    50625
    """
    return DRY_AIR_J_KG_K * dry_bulb_c + ratio * (LATENT_J_KG + VAPOUR_J_KG_K * dry_bulb_c)


@formula
def saturation_enthalpy_j_kg(temperature_c: float, pressure_pa: float) -> float:
    """h_s = h(t, W_s(t)).

    >>> round(saturation_enthalpy_j_kg(20.0, 101_325.0), -2)
    57400.0
    """
    return enthalpy_j_kg(temperature_c, saturation_ratio(temperature_c, pressure_pa))


@formula
def latent_slope_j_kg_k(temperature_c: float, pressure_pa: float) -> float:
    """2,501,000 dW_s/dt: how fast the latent heat in saturated air grows with its temperature.

    >>> round(latent_slope_j_kg_k(20.0, 101_325.0), -1)
    2330.0
    """
    more, less = saturation_ratio(temperature_c + 0.5, pressure_pa), saturation_ratio(temperature_c - 0.5, pressure_pa)
    return LATENT_J_KG * (more - less)


@formula
def dry_air_density_kg_m3(dry_bulb_c: float, ratio: float, pressure_pa: float) -> float:
    """p / (287.042 T (1 + W / 0.621945)): the dry air in a cubic metre of moist air.

    >>> round(dry_air_density_kg_m3(20.0, 0.0, 101_325.0), 3)
    1.204
    """
    return pressure_pa / (GAS_CONSTANT_J_KG_K * (dry_bulb_c + ZERO_C_K) * (1 + ratio / MOLAR_RATIO))


@formula
def standard_pressure_pa(elevation_m: float) -> float:
    """p = 101,325 (1 - 2.25577e-5 Z)^5.2559, in the standard atmosphere, from -5,000 to 11,000 m.

    >>> round(standard_pressure_pa(1500.0))
    84556
    """
    return STANDARD_PRESSURE_PA * (1 - 2.25577e-5 * elevation_m) ** 5.2559
