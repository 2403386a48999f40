"""A coil's two conductances as power laws of the flows: from its geometry, or fitted to its steady points."""

import math
from typing import Any, NamedTuple

import numpy as np

from thermowatch.exchanger.point import OperatingPoint
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.physics.coil import Performance, mcquiston_colburn_factor
from thermowatch.physics.moist_air import DRY_AIR_J_KG_K

# What coils are like at their usual flows, as (mean, standard deviation).
_LOG_AIR_SIDE_UNITS = (math.log(2.0), 1.2)
_LOG_WATER_OVER_AIR_SIDE = (math.log(2.0), 0.5)
_AIR_EXPONENT = (0.6, 0.08)
_WATER_EXPONENT = (0.75, 0.12)
_DRYING_OFFSET = (0.0, 5e-4)
_USUAL_WATER_OVER_AIR_RATE = 2.5

# How far a steady point may stray from a right model.
HEAT_SHARE, _WATER_RISE_K = 0.04, 0.1
_AIR_OUT_SHARE, _AIR_OUT_K = 0.05, 0.5
_DRYING = 5e-4
_OUTLIER_SIGMAS = 2.0
_LEAST_POINTS = 20.0  # those errors are mostly the same at every point, so a few points show a trend as well as many

_NUDGE, _SMALL_STEP, _LARGEST_STEP = 0.05, 0.01, 0.7  # in the logarithm of a conductance
_FIRST_STEPS, _FURTHER_STEPS = 20, 3
_LOG_LIMIT = 30.0


class Conductances(NamedTuple):
    log_air_side: float  # in W/K, at 1 kg/s
    air_exponent: float
    log_water_side: float  # in W/K, at 1 W/K of cold water
    water_exponent: float
    drying_offset: float = 0.0  # what the two humidity sensors add to the true drying

    def solve(self, point: OperatingPoint, air_scale: Any = 1.0, water_scale: Any = 1.0) -> Performance:
        """Braun's model, with each conductance multiplied by its scale."""
        air_side = _power_law(self.log_air_side, self.air_exponent, point.air_kg_s)
        water_side = _power_law(self.log_water_side, self.water_exponent, point.water_w_k) * point.film_ratio
        return point.through(air_scale * air_side, water_scale * water_side)


def _power_law(log_factor: float, exponent: float, flow: Any) -> Any:
    if isinstance(flow, float):
        return math.exp(min(max(log_factor + exponent * math.log(flow), -_LOG_LIMIT), _LOG_LIMIT))
    return np.exp(np.clip(log_factor + exponent * np.log(flow), -_LOG_LIMIT, _LOG_LIMIT))


def typical(air_kg_s: float, water_w_k: float, air_side_w_k: float | None = None, film: float = 1.0) -> Conductances:
    """A usual coil for these flows."""
    log_air_side = math.log(air_side_w_k or air_kg_s * DRY_AIR_J_KG_K * math.exp(_LOG_AIR_SIDE_UNITS[0]))
    log_water_side = log_air_side + _LOG_WATER_OVER_AIR_SIDE[0] - math.log(film)
    air_exponent, water_exponent = _AIR_EXPONENT[0], _WATER_EXPONENT[0]
    return Conductances(
        log_air_side - air_exponent * math.log(air_kg_s),
        air_exponent,
        log_water_side - water_exponent * math.log(water_w_k),
        water_exponent,
    )


def from_geometry(settings: ExchangerSettings) -> Conductances | None:
    """McQuiston's dry Colburn factor for plain fins, at 2.5 m/s and with the usual pitches of staggered tubes."""
    if settings.face_area_m2 is None or settings.rows is None:
        return None
    face_kg_s_m2, viscosity_pa_s, prandtl, fin_efficiency, fin_thickness_m = 3.0, 1.85e-5, 0.71, 0.8, 1.5e-4
    diameter_m, open_share = settings.tube_diameter_m, 1 - fin_thickness_m / settings.fin_pitch_m
    across_m, along_m = 2.5 * diameter_m, 2.2 * diameter_m
    tube_m2_m = math.pi * diameter_m
    surface_m2_m = 2 * (across_m * along_m - tube_m2_m * diameter_m / 4) / settings.fin_pitch_m + tube_m2_m * open_share
    core_kg_s_m2 = face_kg_s_m2 / ((1 - diameter_m / across_m) * open_share)
    reynolds = core_kg_s_m2 * diameter_m / viscosity_pa_s
    colburn = mcquiston_colburn_factor(reynolds, surface_m2_m / tube_m2_m)
    coefficient_w_m2_k = colburn * core_kg_s_m2 * DRY_AIR_J_KG_K / prandtl ** (2 / 3)
    surface_m2 = surface_m2_m * settings.rows * settings.face_area_m2 / across_m
    air_kg_s = face_kg_s_m2 * settings.face_area_m2
    water_w_k = _USUAL_WATER_OVER_AIR_RATE * air_kg_s * DRY_AIR_J_KG_K
    return typical(air_kg_s, water_w_k, fin_efficiency * coefficient_w_m2_k * surface_m2)


def fit(points: OperatingPoint, weights: np.ndarray, start: Conductances | None = None) -> Conductances:
    """Robust Gauss-Newton on all the outlets that were measured, held by what coils are like where data is silent."""
    weights = weights * max(_LEAST_POINTS / weights.sum(), 1.0)
    log_air, log_water = np.log(points.air_kg_s), np.log(points.water_w_k)
    usual_air, usual_water = (np.average(logs, weights=weights * np.exp(logs)) for logs in (log_air, log_water))
    usual = np.array(typical(math.exp(usual_air), math.exp(usual_water), film=float(points.film_ratio.mean())))
    priors = np.array([[1, usual_air, 0, 0, 0], [-1, -usual_air, 1, usual_water, 0], *np.eye(5)[[1, 3, 4]]])
    spreads = (_LOG_AIR_SIDE_UNITS, _LOG_WATER_OVER_AIR_SIDE, _AIR_EXPONENT, _WATER_EXPONENT, _DRYING_OFFSET)
    priors /= np.array(spreads)[:, 1:]
    measured = np.column_stack([points.heat_w, points.air_out_c, points.drying])
    known = np.isfinite(measured)
    heat_sigma_w = np.hypot(HEAT_SHARE * points.heat_w, _WATER_RISE_K * points.water_w_k)
    air_out_sigma_k = np.hypot(_AIR_OUT_SHARE * points.drive_k, _AIR_OUT_K)
    sigmas = np.column_stack([heat_sigma_w, air_out_sigma_k, np.full(len(weights), _DRYING)])
    current = np.array(start or usual)
    for _ in range(_FURTHER_STEPS if start else _FIRST_STEPS):
        outlets, by_air, by_water = _outlets(Conductances(*current.tolist()), points)
        by_offset = np.broadcast_to([0.0, 0.0, 1.0], outlets.shape)
        slopes = np.stack([by_air, by_air * log_air[:, None], by_water, by_water * log_water[:, None], by_offset], -1)
        misses = ((measured - outlets) / sigmas)[known]
        trust = np.sqrt((weights[:, None] * known)[known] / np.maximum(np.abs(misses) / _OUTLIER_SIGMAS, 1))
        design = np.vstack([(slopes / sigmas[:, :, None])[known] * trust[:, None], priors])
        wanted = np.concatenate([misses * trust, priors @ (usual - current)])
        step = np.linalg.solve(design.T @ design, design.T @ wanted)
        size = max(np.abs(step[0] + step[1] * log_air).max(), np.abs(step[2] + step[3] * log_water).max())
        current = current + step / max(size / _LARGEST_STEP, 1.0)
        if size < _SMALL_STEP:
            break
    return Conductances(*current.tolist())


def _outlets(coil: Conductances, points: OperatingPoint) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's heat rate, air outlet and drying, and their slopes by the logarithm of each conductance."""
    solved = coil.solve(points, *np.exp(_NUDGE * np.eye(3)[1:, :, None]))
    columns = [solved.heat_w, points.air_c - points.air_cooling_k(solved), solved.drying + coil.drying_offset]
    outlets, more_air, more_water = np.stack(columns, axis=-1)
    return outlets, (more_air - outlets) / _NUDGE, (more_water - outlets) / _NUDGE
