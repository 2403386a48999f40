"""Finned coils between moist air and a liquid, which is called water whatever it is."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from thermowatch.physics import moist_air
from thermowatch.physics.compiled import formula, kernel
from thermowatch.physics.moist_air import enthalpy_j_kg, saturation_enthalpy_j_kg, saturation_ratio
from thermowatch.physics.ntu import counterflow_effectiveness

_NUMBERS = frozenset({float, np.float64})
_BISECTIONS = 14
_MOST_STEEPENING = 1.12  # of the saturation curve from the water to the surface, that Braun's slope may leave out
_LEAST_RISE_K = 0.5  # over which the slope of the saturation curve is taken


class Performance(NamedTuple):
    """Each is a number, or an array if an argument was."""

    heat_w: Any  # taken from the air, so negative for a heating coil
    wet_share: Any  # of the surface
    drying: Any  # the fall in the air's humidity ratio


def braun(
    *,
    air_c: ArrayLike,
    humidity_ratio: ArrayLike,
    air_kg_s: ArrayLike,
    water_c: ArrayLike,
    water_w_k: ArrayLike,
    air_side_w_k: ArrayLike,
    water_side_w_k: ArrayLike,
    pressure_pa: ArrayLike = moist_air.STANDARD_PRESSURE_PA,
    dew_point_c: ArrayLike = math.nan,
) -> Performance:
    """A counterflow coil that is dry, partly wet or wet, from its inlets and the conductances of its two sides.

    Dry: Q = ε C_min (t_air - t_water), with 1 / UA = 1 / UA_air + 1 / UA_water.
    Wet: Q = ε m_min (h_air - h_s(t_water)), with 1 / UA* = c_p / UA_air + c_s / UA_water. There c_s is the slope of
    h_s over the water's temperatures, and the water counts as a flow of air of C_water / c_s.
    That overstates a surface that is far warmer than the water, where the curve is steeper. So in UA*, c_s is kept
    within 12% of the slope from the water to the surface, which Threlkeld's wet coil has in its place.
    The air meets a dry section and then a wet one, which part where the surface is at the dew point.

    `air_kg_s` is of dry air, and `water_w_k` is the water's flow times its heat capacity. The dew point follows from
    the humidity ratio; give one under the water's temperature for a coil that is known to be dry.

    Braun, Klein and Mitchell, "Effectiveness models for cooling towers and cooling coils", ASHRAE Transactions 95(2),
    1989. It is within 10% of a coil worked out slice by slice, up to saturated air at 40 °C and for UA_water ≥ UA_air.
    The check values in Modelica Buildings are 45.25, 57.92 and 87.59 kW:

    >>> coil = braun(
    ...     air_c=26.67, humidity_ratio=[0.0035383, 0.010594, 0.01765], air_kg_s=2.646,
    ...     water_c=5.56, water_w_k=3.78 * 4200, air_side_w_k=7913, water_side_w_k=11_870,
    ... )
    >>> (coil.heat_w / 1000).round(), coil.wet_share.round(1)
    (array([45., 59., 88.]), array([0. , 0.9, 1. ]))
    """
    given: tuple[Any, ...] = (air_c, humidity_ratio, dew_point_c, air_kg_s, water_c, water_w_k, pressure_pa)
    given += (air_side_w_k, water_side_w_k)
    if _NUMBERS.issuperset(map(type, given)):
        return Performance(*_solve(given))
    rows = np.stack(np.broadcast_arrays(*given), axis=-1, dtype=float)
    solved = _solve_each(np.ascontiguousarray(rows.reshape(-1, len(given))))
    return Performance(*solved.T.reshape(3, *rows.shape[:-1]))


@formula
def mcquiston_colburn_factor(reynolds: float, area_ratio: float) -> float:
    """j = 0.0014 + 0.2618 Re^-0.4 (A / A_tubes)^-0.15, for dry plain fins on four rows of staggered tubes.

    Re is on the tubes' outside diameter and the mass flux G between them, and `area_ratio` is the whole surface over
    that of the bare tubes. The air's coefficient is h = j G c_p / Pr^(2/3). McQuiston (1978), at second hand.

    >>> round(mcquiston_colburn_factor(4000.0, 15.0), 4)
    0.0077
    """
    return 0.0014 + 0.2618 * reynolds**-0.4 * area_ratio**-0.15


@kernel
def _solve_each(rows: np.ndarray) -> np.ndarray:
    solved = np.empty((len(rows), 3))
    for i, row in enumerate(rows):
        given = row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8]
        solved[i, 0], solved[i, 1], solved[i, 2] = _solve(given)  # to assign a whole row takes seconds to compile
    return solved


@kernel
def _solve(given: tuple[float, ...]) -> tuple[float, float, float]:
    air_c, humidity, dew_c, air_kg_s, water_c, water_w_k, pressure_pa, air_side_w_k, water_side_w_k = given
    if math.isnan(dew_c):
        dew_c = moist_air.dew_point_c(humidity, pressure_pa)
    air_j_kg_k = moist_air.heat_capacity_j_kg_k(humidity)
    air_w_k, dry_w_k = air_kg_s * air_j_kg_k, 1 / (1 / air_side_w_k + 1 / water_side_w_k)
    surface_share = dry_w_k / water_side_w_k  # of the way from the water's temperature to the air's

    dry_w = _passed(dry_w_k, air_w_k, water_w_k) * (air_c - water_c)
    if math.isnan(dry_w + water_w_k + pressure_pa):
        return math.nan, math.nan, math.nan
    coldest_surface_c = water_c + surface_share * (air_c - dry_w / air_w_k - water_c)
    if not coldest_surface_c < dew_c or air_c <= water_c:
        return dry_w, 0.0, 0.0

    # Find the boundary between the two sections.
    floor_j_kg = saturation_enthalpy_j_kg(water_c, pressure_pa)
    drive_j_kg = enthalpy_j_kg(air_c, humidity) - floor_j_kg
    low, high, wet, wet_w, boundary_c = 0.0, 1.0, 0.5, 0.0, water_c + dry_w / water_w_k
    last = 1.0
    for _ in range(_BISECTIONS):
        wet = (low + high) / 2
        rise_k = max(boundary_c - water_c, _LEAST_RISE_K)
        slope_j_kg_k = (saturation_enthalpy_j_kg(water_c + rise_k, pressure_pa) - floor_j_kg) / rise_k
        # The heat of the last round puts the wet surface so far over the water.
        middle_c, film_k = water_c + rise_k / 2, max(wet_w / (last * water_side_w_k), _LEAST_RISE_K)
        film_j_kg = saturation_enthalpy_j_kg(min(middle_c + film_k, air_c + _LEAST_RISE_K), pressure_pa)
        film_j_kg -= saturation_enthalpy_j_kg(middle_c, pressure_pa)
        film_k = max(min(film_k, air_c + _LEAST_RISE_K - middle_c), _LEAST_RISE_K)
        film_j_kg_k, last = max(slope_j_kg_k, film_j_kg / film_k / _MOST_STEEPENING), wet
        wet_kg_s = 1 / (air_j_kg_k / air_side_w_k + film_j_kg_k / water_side_w_k)
        by_enthalpy = _passed(wet * wet_kg_s, air_kg_s, water_w_k / slope_j_kg_k)
        by_temperature = _passed((1 - wet) * dry_w_k, air_w_k, water_w_k)
        wet_w = by_enthalpy * (drive_j_kg - by_temperature * (air_c - water_c) / air_kg_s)
        wet_w /= 1 - by_enthalpy * by_temperature / (air_kg_s * water_w_k)
        boundary_c = water_c + wet_w / water_w_k
        dry_w = by_temperature * (air_c - boundary_c)
        is_wetter = boundary_c + surface_share * (air_c - dry_w / air_w_k - boundary_c) < dew_c
        low, high = (wet, high) if is_wetter else (low, wet)

    # The air moves towards saturation at one effective surface temperature, which its change of enthalpy gives.
    contact = -math.expm1(-wet * air_side_w_k / air_w_k)
    surface_j_kg = floor_j_kg + drive_j_kg - (dry_w + wet_w / contact) / air_kg_s
    low, high = water_c, dew_c
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_warmer = saturation_enthalpy_j_kg(middle, pressure_pa) < surface_j_kg
        low, high = (middle, high) if is_warmer else (low, middle)
    drying = contact * max(humidity - saturation_ratio(low, pressure_pa), 0.0)
    return dry_w + wet_w, wet, drying


@kernel
def _passed(conductance: float, one: float, other: float) -> float:
    """ε C_min, of two capacity rates: the heat rate for each unit of difference between the inlets."""
    least = min(one, other)
    return least * counterflow_effectiveness(conductance / least, least / max(one, other))
