"""A wet cooling tower: Merkel's theory of its fill (1925), and the heat balances of its water and its air.

As in Merkel's theory, the flow is counterflow, the Lewis factor is 1, and the air leaves saturated.
"""

import math

import numpy as np

from thermowatch.physics import liquids
from thermowatch.physics.compiled import formula, kernel
from thermowatch.physics.moist_air import WATER_J_KG_K, enthalpy_j_kg, saturation_enthalpy_j_kg, saturation_ratio

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_TOLERANCE_K, _STRAIGHT = 1e-6, 0.005
_COLDEST_C = -60.0


@formula
@kernel
def merkel_number(hot_c: float, cold_c: float, air_j_kg: float, water_to_air: float, pressure_pa: float) -> float:
    """KaV/L = ∫ c_p dt / (h_s(t) - h) from cold to hot, where the air's h = h_in + (L/G) c_p (t - t_cold).

    `air_j_kg` is h_in, and `water_to_air` is L/G by mass. It is infinite if this much air cannot cool the water so
    far. Perry's Chemical Engineers' Handbook gives 1.71 for 105 to 85 °F, a wet bulb of 78 °F and an L/G of 0.97:

    >>> air_j_kg = saturation_enthalpy_j_kg(25.556, 101_325.0)
    >>> round(merkel_number(40.556, 29.444, air_j_kg, water_to_air=0.97, pressure_pa=101_325.0), 2)
    1.71
    """
    range_k = hot_c - cold_c
    gain_j_kg = water_to_air * WATER_J_KG_K * range_k
    if saturation_enthalpy_j_kg(cold_c, pressure_pa) <= air_j_kg:
        return math.inf
    if saturation_enthalpy_j_kg(hot_c, pressure_pa) <= air_j_kg + gain_j_kg:
        return math.inf
    total = 0.0
    for node in range(_NODES.size):
        share = (_NODES[node] + 1) / 2
        water_c = cold_c + share * range_k
        drive_j_kg = saturation_enthalpy_j_kg(water_c, pressure_pa) - air_j_kg - share * gain_j_kg
        if drive_j_kg <= 0:
            return math.inf
        total += _WEIGHTS[node] / 2 / drive_j_kg
    return total * WATER_J_KG_K * range_k


@formula
@kernel
def cold_water_c(merkel: float, hot_c: float, air_j_kg: float, water_to_air: float, pressure_pa: float) -> float:
    """What a fill of this Merkel number cools the water to. It lies between the wet bulb and the hot water.

    >>> air_j_kg = saturation_enthalpy_j_kg(25.556, 101_325.0)
    >>> cold_water_c([1.0, 1.71], hot_c=40.556, air_j_kg=air_j_kg, water_to_air=0.97, pressure_pa=101_325.0).round(1)
    array([31.4, 29.4])
    """
    if math.isnan(merkel + hot_c + air_j_kg + water_to_air + pressure_pa):
        return math.nan
    # Halving, until both ends have a finite number and lie close. Then the number is straight between them.
    low_c, high_c, low, high = _COLDEST_C, hot_c, math.inf, 0.0
    while high_c - low_c > _TOLERANCE_K and low - high > _STRAIGHT * merkel:
        middle_c = (low_c + high_c) / 2
        middle = merkel_number(hot_c, middle_c, air_j_kg, water_to_air, pressure_pa)
        if middle > merkel:
            low_c, low = middle_c, middle
        else:
            high_c, high = middle_c, middle
    return high_c - (high_c - low_c) * (merkel - high) / (low - high)


@formula
@kernel
def exhaust_c(air_j_kg: float, pressure_pa: float) -> float:
    """The t at which h_s(t) is this enthalpy, by halving: that of air which leaves the fill saturated.

    >>> round(exhaust_c(57_400.0, 101_325.0), 1)
    20.0
    """
    low_c, high_c = _COLDEST_C, 100.0
    while high_c - low_c > 1e-3:
        middle_c = (low_c + high_c) / 2
        if saturation_enthalpy_j_kg(middle_c, pressure_pa) > air_j_kg:
            high_c = middle_c
        else:
            low_c = middle_c
    return math.nan if math.isnan(air_j_kg + pressure_pa) else low_c


def make_up_ratio(cycles: float) -> float:
    """M / E = C / (C - 1): make-up over evaporation at C cycles of concentration, from the balance of the salts.

    >>> make_up_ratio(5.0)
    1.25
    """
    return cycles / (cycles - 1)


def water_side_watts(water_kg_s: float, hot_c: float, cold_c: float) -> float:
    """Q = L c_p (t_hot - t_cold), with c_p at the mean temperature.

    >>> round(water_side_watts(100.0, 40.0, 28.0) / 1e6, 2)
    5.01
    """
    return water_kg_s * liquids.heat_capacity_j_kg_k((hot_c + cold_c) / 2) * (hot_c - cold_c)


def air_side_watts(
    dry_air_kg_s: float, exhaust_c: float, dry_bulb_c: float, ratio: float, pressure_pa: float, cold_c: float
) -> float:
    """Q = G (h_s(t_exhaust) - h - (W_s(t_exhaust) - W) c_p t_cold), for air that comes in with the humidity ratio W.

    The last term is the heat that the evaporated water held as a liquid, which the water side leaves out (Kloppers
    and Kröger, 2005). An error of 5 K in the cold water is under 1% of the power.

    >>> round(air_side_watts(1.0, exhaust_c=35.0, dry_bulb_c=10.0, ratio=0.006, pressure_pa=1e5, cold_c=25.0), -3)
    102000.0
    """
    saturated = saturation_ratio(exhaust_c, pressure_pa)
    gain_j_kg = enthalpy_j_kg(exhaust_c, saturated) - enthalpy_j_kg(dry_bulb_c, ratio)
    return dry_air_kg_s * (gain_j_kg - (saturated - ratio) * WATER_J_KG_K * cold_c)
