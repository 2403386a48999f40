"""Off, dry or wet: by the outlet sensors where physics allows what they say, and else by Braun's model."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.exchanger import conductances
from thermowatch.exchanger.braun import DRY_AIR_J_KG_K, LATENT_J_KG
from thermowatch.exchanger.columns import (
    AIR_C,
    AIR_KG_S,
    AIR_OUT_C,
    DEW_POINT_C,
    DRYING,
    WATER_C,
    WATER_HEAT_W,
    WATER_W_K,
)
from thermowatch.exchanger.point import knows_humidity

WET_DRYING = 5e-4  # a smaller fall in humidity ratio is within what two sensors differ by
_BELIEVED_OFFSETS = (6e-4, 1.5e-3)  # a smaller one may be the model's error, and a larger one is some other fault
_ONSETS = np.arange(0.0, 2.5e-3, 5e-5)
_ONSET_PULL = 20.0  # of balanced accuracy for each kg/kg away from the default
_FEW_POINTS = 2.0
_HIGHEST_DEW_POINT_C = 30.0  # of any air that a coil takes in
_WEAK_COIL, _STRONG_COIL = 0.3, 3.0  # times a typical one
_DRY_SHARE, _WET_SHARE = 0.9, 0.8  # of the water's heat, that the air's change of temperature accounts for
_LEAST_RISE_K = 1.0


class Surface(NamedTuple):
    regime: str | None  # None if it cannot be told
    drying: float = 0.0


DRY, UNTOLD = Surface("dry"), Surface(None)


def believed_offset(drying_offset: float) -> float:
    """An outlet humidity sensor in warmer air downstream shows drying that the heat balance does not."""
    return drying_offset if _BELIEVED_OFFSETS[0] < drying_offset < _BELIEVED_OFFSETS[1] else 0.0


def calibrate_onset(modelled: np.ndarray, measured: np.ndarray, drying_offset: float, weights: np.ndarray) -> float:
    """The modelled drying that best parts the points that were measured wet from those that were measured dry."""
    limit = WET_DRYING + believed_offset(drying_offset)
    wet, dry = weights * (measured > limit), weights * (measured <= limit)
    called_wet = modelled > _ONSETS[:, None]
    hits = called_wet @ wet / (wet.sum() + _FEW_POINTS) + ~called_wet @ dry / (dry.sum() + _FEW_POINTS)
    return float(_ONSETS[np.argmax(hits / 2 - _ONSET_PULL * np.abs(_ONSETS - WET_DRYING))])


def judge(point: np.ndarray, modelled_drying: float | None, onset: float, drying_offset: float) -> Surface:
    """The surface of a coil that is running."""
    dew_c = point[DEW_POINT_C] if knows_humidity(point) else min(point[AIR_C], _HIGHEST_DEW_POINT_C)
    if point[WATER_C] >= dew_c:
        return DRY
    if not knows_humidity(point):
        return _by_balance(point)
    if not math.isnan(drying := float(point[DRYING]) - believed_offset(drying_offset)):
        return Surface("wet", drying) if drying > WET_DRYING else DRY
    if modelled_drying is not None:
        return Surface("wet", modelled_drying) if modelled_drying > onset else DRY
    coil = conductances.typical(point[AIR_KG_S], point[WATER_W_K])
    if coil.solve(point, _WEAK_COIL)[2] > WET_DRYING:
        return Surface("wet", math.nan)
    return UNTOLD if coil.solve(point, _STRONG_COIL)[2] > WET_DRYING else DRY


def _by_balance(point: np.ndarray) -> Surface:
    """Heat that the water takes, and that the air's temperature does not show, is latent."""
    water_w, air_kg_s = float(point[WATER_HEAT_W]), float(point[AIR_KG_S])
    sensible_w = air_kg_s * DRY_AIR_J_KG_K * float(point[AIR_C] - point[AIR_OUT_C])
    if not water_w > _LEAST_RISE_K * point[WATER_W_K] or math.isnan(sensible_w):
        return UNTOLD
    if sensible_w > _DRY_SHARE * water_w:
        return DRY
    if 0 < sensible_w < _WET_SHARE * water_w:
        return Surface("wet", (water_w - sensible_w) / (air_kg_s * LATENT_J_KG))
    return UNTOLD
