"""A coil's two conductances as power laws of the flows: from its geometry, or fitted to its steady points."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.exchanger import braun
from thermowatch.exchanger.columns import (
    AIR_C,
    AIR_KG_S,
    AIR_OUT_C,
    DRYING,
    FILM_RATIO,
    HEAT_W,
    HUMIDITY,
    WATER_C,
    WATER_W_K,
)
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.physics import moist_air

# What coils are like at their usual flows, as (mean, standard deviation).
_LOG_AIR_SIDE_UNITS = (math.log(2.0), 1.2)
_LOG_WATER_OVER_AIR_SIDE = (math.log(2.0), 0.5)
_AIR_EXPONENT = (0.6, 0.08)
_WATER_EXPONENT = (0.75, 0.12)
_DRYING_OFFSET = (0.0, 5e-4)
_USUAL_WATER_OVER_AIR_RATE = 2.5

# How far a steady point may stray from a right model.
_HEAT_SHARE, _WATER_RISE_K = 0.04, 0.1
_AIR_OUT_SHARE, _AIR_OUT_K = 0.05, 0.5
_DRYING = 5e-4
_OUTLIER_SIGMAS = 2.0
_NUDGE = 0.05
_LARGEST_STEP = 0.7
_SMALL_STEP = 0.01
_CONDENSATE_J_KG = 2.52e6
_LOG_LIMIT = 30.0


class Conductances(NamedTuple):
    log_air_side: float  # in W/K, at 1 kg/s
    air_exponent: float
    log_water_side: float  # in W/K, at 1 W/K of cold water
    water_exponent: float
    drying_offset: float = 0.0  # what the two humidity sensors add to the true drying

    def solve(self, point: np.ndarray, scale: float = 1.0) -> tuple[float, float, float]:
        """As `braun.solve`, with both conductances multiplied by `scale`."""
        air_side = math.exp(self.log_air_side + self.air_exponent * math.log(point[AIR_KG_S]))
        water_side = math.exp(self.log_water_side + self.water_exponent * math.log(point[WATER_W_K]))
        return braun.solve(point, scale * air_side, scale * water_side * point[FILM_RATIO])

    def solve_each(self, points: np.ndarray, air_nudge: float = 0.0, water_nudge: float = 0.0) -> np.ndarray:
        """A row of heat rate and drying for each point."""
        logs_air = self.log_air_side + air_nudge + self.air_exponent * np.log(points[:, AIR_KG_S])
        logs_water = self.log_water_side + water_nudge + self.water_exponent * np.log(points[:, WATER_W_K])
        air_side, water_side = np.exp(np.clip([logs_air, logs_water], -_LOG_LIMIT, _LOG_LIMIT))
        out = np.empty((len(points), 2))
        braun.solve_each(np.ascontiguousarray(points), air_side, water_side * points[:, FILM_RATIO], out)
        return out


def typical(air_kg_s: float, water_w_k: float, air_side_w_k: float | None = None, film: float = 1.0) -> Conductances:
    """A usual coil for these flows."""
    log_air_side = math.log(air_side_w_k or air_kg_s * moist_air.DRY_AIR_J_KG_K * math.exp(_LOG_AIR_SIDE_UNITS[0]))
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
    colburn = 0.0014 + 0.2618 * reynolds**-0.4 * (surface_m2_m / tube_m2_m) ** -0.15
    coefficient_w_m2_k = colburn * core_kg_s_m2 * moist_air.DRY_AIR_J_KG_K / prandtl ** (2 / 3)
    surface_m2 = surface_m2_m * settings.rows * settings.face_area_m2 / across_m
    air_kg_s = face_kg_s_m2 * settings.face_area_m2
    water_w_k = _USUAL_WATER_OVER_AIR_RATE * air_kg_s * moist_air.DRY_AIR_J_KG_K
    return typical(air_kg_s, water_w_k, fin_efficiency * coefficient_w_m2_k * surface_m2)


def fit(points: np.ndarray, weights: np.ndarray, start: Conductances | None = None, steps: int = 20) -> Conductances:
    """Robust Gauss-Newton on all the outlets that were measured, held by what coils are like where data is silent."""
    log_air, log_water = np.log(points[:, AIR_KG_S]), np.log(points[:, WATER_W_K])
    usual_air, usual_water = (np.average(logs, weights=weights * np.exp(logs)) for logs in (log_air, log_water))
    film = float(points[:, FILM_RATIO].mean())
    usual = np.array(typical(math.exp(usual_air), math.exp(usual_water), film=film))
    beliefs = np.array([[1, usual_air, 0, 0, 0], [-1, -usual_air, 1, usual_water, 0], *np.eye(5)[[1, 3, 4]]])
    spreads = (_LOG_AIR_SIDE_UNITS, _LOG_WATER_OVER_AIR_SIDE, _AIR_EXPONENT, _WATER_EXPONENT, _DRYING_OFFSET)
    beliefs /= np.array(spreads)[:, 1:]
    measured = points[:, [HEAT_W, AIR_OUT_C, DRYING]]
    known = np.isfinite(measured)
    sigmas = np.column_stack(
        [
            np.hypot(_HEAT_SHARE * points[:, HEAT_W], _WATER_RISE_K * points[:, WATER_W_K]),
            np.hypot(_AIR_OUT_SHARE * (points[:, AIR_C] - points[:, WATER_C]), _AIR_OUT_K),
            np.full(len(points), _DRYING),
        ]
    )
    current = usual if start is None else np.array(start)
    for _ in range(steps):
        coil = Conductances(*current.tolist())
        outlets = _outlets(coil, points)
        by_air = (_outlets(coil, points, _NUDGE, 0.0) - outlets) / _NUDGE
        by_water = (_outlets(coil, points, 0.0, _NUDGE) - outlets) / _NUDGE
        by_offset = np.broadcast_to([0.0, 0.0, 1.0], outlets.shape)
        slopes = np.stack([by_air, by_air * log_air[:, None], by_water, by_water * log_water[:, None], by_offset], -1)
        misses = ((measured - outlets) / sigmas)[known]
        trust = np.sqrt((weights[:, None] * known)[known] / np.maximum(np.abs(misses) / _OUTLIER_SIGMAS, 1))
        design = np.vstack([(slopes / sigmas[:, :, None])[known] * trust[:, None], beliefs])
        wanted = np.concatenate([misses * trust, beliefs @ (usual - current)])
        step = np.linalg.solve(design.T @ design, design.T @ wanted)
        size = max(np.abs(step[0] + step[1] * log_air).max(), np.abs(step[2] + step[3] * log_water).max())
        current = current + step / max(size / _LARGEST_STEP, 1.0)
        if size < _SMALL_STEP:
            break
    return Conductances(*current.tolist())


def _outlets(coil: Conductances, points: np.ndarray, air_nudge: float = 0.0, water_nudge: float = 0.0) -> np.ndarray:
    heat_w, drying = coil.solve_each(points, air_nudge, water_nudge).T
    air_out_c = points[:, AIR_C] - air_cooling_k(points, heat_w, drying)
    return np.column_stack([heat_w, air_out_c, drying + coil.drying_offset])


def air_cooling_k(points: np.ndarray, heat_w: np.ndarray, drying: np.ndarray) -> np.ndarray:
    sensible_j_kg = heat_w / points[:, AIR_KG_S] - _CONDENSATE_J_KG * drying
    return sensible_j_kg / (moist_air.DRY_AIR_J_KG_K + moist_air.VAPOUR_J_KG_K * points[:, HUMIDITY])
