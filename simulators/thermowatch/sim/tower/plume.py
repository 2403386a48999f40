"""The simulated tower's plume, which on purpose is not the estimator's.

The wind grows with height, the lapse rate varies, the two kinds of entrainment add as vectors, the plume feels drag,
and round plumes merge into one slot with round ends.
"""

import math
from typing import NamedTuple

from thermowatch.sim.tower.weather import Weather, saturation_ratio

_GRAVITY_M_S2 = 9.81
_AIR_J_KG_K, _LATENT_J_KG = 1020.0, 2.47e6
_FAN_DECK_M = 15.0
_SHEAR_EXPONENT = 0.1
_DRAG = 0.15
_STEP_RADII = 0.12
_CAMERA_TOP_M, _CAMERA_REACH_M = 1000.0, 3000.0


class Stack(NamedTuple):
    """What leaves the fans."""

    outlets: int
    span_m: float  # from the first running fan to the last
    azimuth_deg: float
    air_kg_s: float
    velocity_m_s: float
    temperature_c: float
    water_ratio: float


class Mixing(NamedTuple):
    along: float
    across: float
    lapse_k_m: float


def visible_volume_m3(stack: Stack, weather: Weather, mixing: Mixing) -> float | None:
    """None if the plume leaves the cameras' sight before it ends."""
    mass, water, outside_water = stack.air_kg_s, stack.water_ratio, weather.humidity_ratio
    heat_j_kg = _AIR_J_KG_K * stack.temperature_c + _LATENT_J_KG * min(
        water, saturation_ratio(stack.temperature_c, weather.pressure_pa)
    )
    forward, upward, temperature_c = 0.0, stack.velocity_m_s, stack.temperature_c
    crosswise = abs(math.sin(math.radians(weather.wind_from_deg - stack.azimuth_deg)))
    x_m = z_m = volume_m3 = 0.0
    while -_FAN_DECK_M < z_m < _CAMERA_TOP_M and x_m < _CAMERA_REACH_M:
        outside_c = weather.dry_bulb_c - mixing.lapse_k_m * z_m
        pressure_pa = weather.pressure_pa * math.exp(-z_m / 8300)
        temperature_c, vapour = _condense(heat_j_kg - _GRAVITY_M_S2 * z_m, water, temperature_c, pressure_pa)
        if vapour >= water and mass > 1.3 * stack.air_kg_s:
            return volume_m3
        outside_density = pressure_pa / (287 * (outside_c + 273.15) * (1 + 0.61 * outside_water))
        density = pressure_pa / (287 * (temperature_c + 273.15) * (1 + 1.61 * vapour - water))
        speed = max(math.hypot(forward, upward), 0.2)
        rising, leaning, area_m2 = upward / speed, forward / speed, mass / (density * speed)
        width_m = stack.span_m * max(crosswise, abs(rising), 0.15)
        radius_m, perimeter_m = _section(area_m2, stack.outlets, width_m)
        wind_m_s = weather.wind_m_s * (1 + max(z_m, 0.0) / _FAN_DECK_M) ** _SHEAR_EXPONENT
        inflow_m_s = math.hypot(mixing.along * (speed - wind_m_s * leaning), mixing.across * wind_m_s * rising)
        step_m = _STEP_RADII * radius_m * min(1.0, 1.5 * speed / (1 + wind_m_s))
        drawn = outside_density * perimeter_m * max(inflow_m_s, 0.02) * step_m
        drag = _DRAG * outside_density * radius_m * (wind_m_s * rising) ** 2 * step_m
        lift = _GRAVITY_M_S2 * (outside_density - density) * area_m2 * step_m
        outside_j_kg = _AIR_J_KG_K * outside_c + _LATENT_J_KG * outside_water + _GRAVITY_M_S2 * z_m
        volume_m3 += area_m2 * step_m if vapour < water else 0.0
        x_m, z_m, total = x_m + leaning * step_m, z_m + rising * step_m, mass + drawn
        forward = (mass * forward + drawn * wind_m_s + drag * abs(rising)) / total
        upward = (mass * upward + lift - drag * leaning) / total
        water = (mass * water + drawn * outside_water) / total
        heat_j_kg, mass = (mass * heat_j_kg + drawn * outside_j_kg) / total, total
    return None


def _condense(heat_j_kg: float, water: float, guess_c: float, pressure_pa: float) -> tuple[float, float]:
    """Temperature and vapour."""
    clear_c = (heat_j_kg - _LATENT_J_KG * water) / _AIR_J_KG_K
    if saturation_ratio(clear_c, pressure_pa) >= water:
        return clear_c, water
    for _ in range(3):
        vapour = saturation_ratio(guess_c, pressure_pa)
        slope = _AIR_J_KG_K + _LATENT_J_KG * vapour * 4300 / (guess_c + 243) ** 2
        guess_c += (heat_j_kg - _AIR_J_KG_K * guess_c - _LATENT_J_KG * vapour) / slope
    return guess_c, (heat_j_kg - _AIR_J_KG_K * guess_c) / _LATENT_J_KG


def _section(area_m2: float, outlets: int, width_m: float) -> tuple[float, float]:
    """Radius and perimeter: of separate plumes or of one slot, whichever has the shorter edge."""
    round_m = math.sqrt(area_m2 / outlets / math.pi)
    slot_m = (math.sqrt(width_m**2 + math.pi * area_m2) - width_m) / math.pi
    round_edge_m, slot_edge_m = 2 * math.pi * round_m * outlets, 2 * math.pi * slot_m + 2 * width_m
    return (round_m, round_edge_m) if round_edge_m < slot_edge_m else (slot_m, slot_edge_m)
