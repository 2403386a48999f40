"""Off, dry or wet: by the outlet sensors where physics allows what they say, and else by Braun's model."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.exchanger import conductances
from thermowatch.exchanger.balance import LEAST_RISE_K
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

WET_DRYING = 5e-4  # a smaller fall in humidity ratio is within what two sensors differ by
_BELIEVED_OFFSETS = (6e-4, 1.5e-3)  # a smaller one may be the model's error, and a larger one is some other fault
_ONSETS = np.arange(0.0, 2.5e-3, 5e-5)
_ONSET_PULL = 20.0  # of balanced accuracy for each kg/kg away from the default
_FEW_POINTS = 2.0
_HIGHEST_DEW_POINT_C = 30.0  # of any air that a coil takes in
_COIL_SIZES = (0.3, 1.0, 3.0)  # times a typical one
_DRY_SHARE, _WET_SHARE = 0.9, 0.8  # of the water's heat, that the air's change of temperature accounts for


class Surface(NamedTuple):
    regime: str | None  # None if it cannot be told
    drying: float  # NaN if it cannot be told; a coil that counts as dry may have a little

    @property
    def condensed(self) -> float:
        return 0.0 if self.regime == "dry" else self.drying


_DRY, _UNTOLD = Surface("dry", 0.0), Surface(None, math.nan)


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


def with_humidity(point: np.ndarray, modelled_drying: float | None, onset: float, drying_offset: float) -> Surface:
    if point[WATER_C] >= point[DEW_POINT_C]:
        return _DRY
    if not math.isnan(drying := float(point[DRYING]) - believed_offset(drying_offset)):
        if drying > WET_DRYING:
            return Surface("wet", drying)
        return Surface("dry", max(min(drying, modelled_drying or 0.0), 0.0))
    if modelled_drying is not None:
        return Surface("wet" if modelled_drying > onset else "dry", modelled_drying)
    coil = conductances.typical(point[AIR_KG_S], point[WATER_W_K])
    wet = [coil.solve(point, scale)[2] > WET_DRYING for scale in _COIL_SIZES]
    return Surface("wet", math.nan) if all(wet) else _UNTOLD if any(wet) else _DRY


def without_humidity(point: np.ndarray, settled: bool) -> Surface:
    """Heat that the water takes, and that the air's temperature does not show, is latent; or else the metal's."""
    if point[WATER_C] >= min(point[AIR_C], _HIGHEST_DEW_POINT_C):
        return _DRY
    water_w, air_kg_s = float(point[WATER_HEAT_W]), float(point[AIR_KG_S])
    sensible_w = air_kg_s * DRY_AIR_J_KG_K * float(point[AIR_C] - point[AIR_OUT_C])
    if not water_w > LEAST_RISE_K * point[WATER_W_K]:
        return _UNTOLD
    if sensible_w > _DRY_SHARE * water_w:
        return _DRY
    if settled and 0 < sensible_w < _WET_SHARE * water_w:
        return Surface("wet", (water_w - sensible_w) / (air_kg_s * LATENT_J_KG))
    return _UNTOLD
