"""The compiled loops of `plume`, which has their equations."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.physics.compiled import kernel
from thermowatch.physics.moist_air import (
    DRY_AIR_J_KG_K,
    GRAVITY_M_S2,
    LATENT_J_KG,
    VAPOUR_J_KG_K,
    WATER_J_KG_K,
    dry_air_density_kg_m3,
    enthalpy_j_kg,
    latent_slope_j_kg_k,
    saturation_ratio,
)

# The state along the axis. Energy is enthalpy plus potential energy.
AIR, MOMENTUM_X, MOMENTUM_Z, WATER, ENERGY, X, Z, VOLUME = range(8)
STATE_SIZE = 8
TOP_M, REACH_M = 1000.0, 5000.0  # past these, weather measured at the ground says nothing
_LAPSE_K_M = 0.0065
_SCALE_HEIGHT_M = 8400.0
_STEP_GROWTH = 0.2  # the share by which the flux of air or of momentum may grow in one step
_MAX_STEPS = 400
_STALLED_M_S = 0.05


class Constants(NamedTuple):
    """All that the equations hold constant."""

    dry_bulb_c: float
    ratio: float
    pressure_pa: float
    wind_m_s: float
    across: float  # the sine of the angle between wind and row
    along_coefficient: float  # φ
    across_coefficient: float  # β
    lapse_k_m: float


@kernel
def condense(enthalpy: float, water: float, pressure_pa: float) -> tuple[float, float, float]:
    """Temperature, vapour, and the water beyond saturation if none condensed, which is negative in clear air."""
    temperature_c = (enthalpy - LATENT_J_KG * water) / (DRY_AIR_J_KG_K + VAPOUR_J_KG_K * water)
    vapour = saturation_ratio(temperature_c, pressure_pa)
    excess = water - vapour
    if excess <= 0:
        return temperature_c, water, excess
    for _ in range(20):
        latent = LATENT_J_KG + (VAPOUR_J_KG_K - WATER_J_KG_K) * temperature_c
        growth = latent_slope_j_kg_k(temperature_c, pressure_pa) / LATENT_J_KG
        capacity = DRY_AIR_J_KG_K + WATER_J_KG_K * water
        change_k = (enthalpy - capacity * temperature_c - latent * vapour) / (capacity + latent * growth)
        temperature_c += change_k
        vapour = saturation_ratio(temperature_c, pressure_pa)
        if abs(change_k) < 1e-3:
            break
    return temperature_c, vapour, excess


@kernel
def perimeter_m(area_m2: float, gaps: np.ndarray, shortening: float) -> float:
    """The edge of equal circles in a row that together cover this area. `gaps` has rows of distance and count."""
    circles = 1.0
    for row in range(gaps.shape[0]):
        circles += gaps[row, 1]
    radius_m = math.sqrt(area_m2 / (math.pi * circles))
    edge_m = 0.0
    for _ in range(30):
        covered_m2, edge_m = circles * math.pi * radius_m**2, circles * 2 * math.pi * radius_m
        for row in range(gaps.shape[0]):
            cosine = gaps[row, 0] * shortening / (2 * radius_m)
            if cosine < 1:
                angle = math.acos(cosine)
                covered_m2 -= gaps[row, 1] * 2 * radius_m**2 * (angle - cosine * math.sqrt(1 - cosine**2))
                edge_m -= gaps[row, 1] * 4 * radius_m * angle
        change_m = (area_m2 - covered_m2) / edge_m  # Newton: area grows with radius at the rate of the edge
        radius_m += change_m
        if abs(change_m) < 1e-5 * radius_m:
            break
    return edge_m


@kernel
def slopes(state: np.ndarray, given: Constants, gaps: np.ndarray, out: np.ndarray) -> float:
    """Write the state's change per metre of axis to `out`, and return the water beyond saturation."""
    air_kg_s, height_m = state[AIR], state[Z]
    water, moving_kg_s = state[WATER] / air_kg_s, air_kg_s + state[WATER]
    pressure_pa = given.pressure_pa * math.exp(-height_m / _SCALE_HEIGHT_M)
    temperature_c, vapour, excess = condense(state[ENERGY] / air_kg_s - GRAVITY_M_S2 * height_m, water, pressure_pa)
    outside_c = given.dry_bulb_c - given.lapse_k_m * height_m
    outside_density = dry_air_density_kg_m3(outside_c, given.ratio, pressure_pa)
    density = dry_air_density_kg_m3(temperature_c, vapour, pressure_pa)

    momentum = math.sqrt(state[MOMENTUM_X] ** 2 + state[MOMENTUM_Z] ** 2)
    speed_m_s, cosine, sine = momentum / moving_kg_s, state[MOMENTUM_X] / momentum, state[MOMENTUM_Z] / momentum
    area_m2 = air_kg_s / (density * speed_m_s)
    # Seen along its axis, a leaning plume's row is foreshortened by as much of it as lies along the wind.
    shortening = math.sqrt(given.across**2 + (1 - given.across**2) * sine**2)
    inflow_m_s = given.along_coefficient * abs(speed_m_s - given.wind_m_s * cosine)
    inflow_m_s += given.across_coefficient * abs(given.wind_m_s * sine)
    drawn = outside_density * perimeter_m(area_m2, gaps, shortening) * inflow_m_s

    out[AIR] = drawn
    out[MOMENTUM_X] = drawn * (1 + given.ratio) * given.wind_m_s
    out[MOMENTUM_Z] = GRAVITY_M_S2 * area_m2 * (outside_density * (1 + given.ratio) - density * (1 + water))
    out[WATER] = drawn * given.ratio
    out[ENERGY] = drawn * (enthalpy_j_kg(outside_c, given.ratio) + GRAVITY_M_S2 * height_m)
    out[X], out[Z], out[VOLUME] = cosine, sine, area_m2
    return excess


@kernel
def rise(state: np.ndarray, given: Constants, gaps: np.ndarray, work: np.ndarray) -> bool:
    """Move `state` to where the plume clears, by Runge-Kutta steps. False if it never does. `work` has five rows."""
    trial, before = work[4], 0.0
    slopes(state, given, gaps, work[0])
    for step in range(_MAX_STEPS):
        momentum = math.sqrt(state[MOMENTUM_X] ** 2 + state[MOMENTUM_Z] ** 2)
        if state[Z] > TOP_M or state[X] > REACH_M or momentum < _STALLED_M_S * state[AIR]:
            return False
        growth_per_m = work[0, AIR] / state[AIR] + abs(work[0, MOMENTUM_Z]) / momentum + 1 / TOP_M
        step_m = _STEP_GROWTH * (step + 1) / (step + 4) / growth_per_m  # short at first, for a faint plume
        for stage in range(1, 4):
            for i in range(STATE_SIZE):
                trial[i] = state[i] + (step_m if stage == 3 else step_m / 2) * work[stage - 1, i]
            slopes(trial, given, gaps, work[stage])
        for i in range(STATE_SIZE):
            trial[i] = state[i] + step_m / 6 * (work[0, i] + 2 * work[1, i] + 2 * work[2, i] + work[3, i])
        excess = slopes(trial, given, gaps, work[0]) * trial[AIR]  # as a flux, it falls almost in a straight line
        share = 1.0 if excess > 0 else before / (before - excess + 1e-300)
        for i in range(STATE_SIZE):
            state[i] += share * (trial[i] - state[i])
        if excess <= 0:
            return True
        before = excess
    return False


@kernel
def visible(gaps: np.ndarray, air_kg_s: float, speed_m_s: float, rest: tuple[float, ...]) -> tuple[float, float, float]:
    """The volume, height and length. Plain numbers are far quicker to pass to a kernel than `Constants` is."""
    exhaust_c, dry_bulb_c, dew_point_c, pressure_pa, wind_m_s, across, phi, beta = rest
    ratio, outside = saturation_ratio(exhaust_c, pressure_pa), saturation_ratio(dew_point_c, pressure_pa)
    state = air_kg_s * np.array([1.0, 0, (1 + ratio) * speed_m_s, ratio, enthalpy_j_kg(exhaust_c, ratio), 0, 0, 0])
    given = Constants(dry_bulb_c, outside, pressure_pa, wind_m_s, across, phi, beta, _LAPSE_K_M)
    if not rise(state, given, gaps, np.empty((5, STATE_SIZE))):
        return math.inf, math.inf, math.inf
    return state[VOLUME], max(state[Z], 0.0), state[X]
