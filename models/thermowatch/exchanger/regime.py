"""Dry or wet: by the outlet sensors where physics allows what they say, and else by Braun's model."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.exchanger import conductances
from thermowatch.exchanger.conductances import Conductances
from thermowatch.exchanger.point import LEAST_RISE_K, OperatingPoint
from thermowatch.learning.state import Stateful
from thermowatch.online.balance import MAX_MISMATCH
from thermowatch.physics.moist_air import LATENT_J_KG, saturation_ratio

WET_DRYING = 5e-4  # a smaller fall in humidity ratio is within what two sensors differ by
_BELIEVED_OFFSETS = (6e-4, 1.5e-3)  # a smaller one may be the model's error, and a larger one is some other fault
_NO_DRYING, _RARE_SHARE = 1.5e-4, 0.05
_ONSETS = np.arange(0.0, 2.5e-3, 5e-5)
_ONSET_PULL = 20.0  # of balanced accuracy for each kg/kg away from the default
_CONTRADICTED = 3.0  # times as often wrong as right
_FEW_S, _ONSET_MEMORY_S = 3600.0, 7 * 86_400.0
_HIGHEST_DEW_POINT_C = 30.0  # of any air that a coil takes in
_COIL_SIZES = (0.3, 1.0, 3.0)  # times a typical one
_BYPASS = 0.15  # the share of the air that passes a usual cooling coil untouched
_DRY_SHARE, _WET_SHARE = 0.9, 0.8  # of the water's heat, that the air's change of temperature accounts for


class Surface(NamedTuple):
    regime: str | None  # None if it cannot be told
    drying: float  # NaN if it cannot be told; a coil that counts as dry may have a little

    @property
    def condensed(self) -> float:
        return 0.0 if self.regime == "dry" else self.drying


_DRY, UNTOLD = Surface("dry", 0.0), Surface(None, math.nan)


def believed_offset(drying_offset: float, points: OperatingPoint) -> float:
    """An outlet humidity sensor in warmer air downstream shows drying that the heat balance does not.

    The fault lies elsewhere if the sensors at times show no drying, or if the air's temperature alone shows more
    heat than the water does.
    """
    if not _BELIEVED_OFFSETS[0] < drying_offset < _BELIEVED_OFFSETS[1]:
        return 0.0
    if np.mean(points.drying < _NO_DRYING) > _RARE_SHARE:
        return 0.0
    excess = np.nansum(np.abs(points.sensible_w) - np.abs(points.heat_w) / (1 - MAX_MISMATCH))
    return drying_offset if excess < 0 else 0.0


class Onset(Stateful):
    """The modelled drying that best parts the times when the outlets showed the coil wet from those when dry."""

    saved = ("seconds", "drying")

    def __init__(self) -> None:
        self.seconds = np.zeros((2, len(_ONSETS)))  # dry and wet, by modelled drying
        self.drying = WET_DRYING

    def learn(self, modelled_drying: float, wet: bool, seconds: float) -> None:
        counts = self.seconds.copy()
        counts[int(wet)] *= math.exp(-seconds / _ONSET_MEMORY_S)
        counts[int(wet), min(int(np.searchsorted(_ONSETS, modelled_drying)), len(_ONSETS) - 1)] += seconds
        dry_under, wet_under = counts.cumsum(axis=1) / (counts.sum(axis=1, keepdims=True) + _FEW_S)
        # Dry and wet count alike, however rare one of them is.
        merits = (dry_under - wet_under) / 2 - _ONSET_PULL * np.abs(_ONSETS - WET_DRYING)
        self.seconds, self.drying = counts, float(_ONSETS[merits.argmax()])

    def tell(self, modelled_drying: float) -> str | None:
        """None if the outlets have mostly shown the opposite, on this side of the onset."""
        wet = modelled_drying > self.drying
        dry_s, wet_s = self.seconds[:, (self.drying < _ONSETS) == wet].sum(axis=1).tolist()
        right_s, wrong_s = (wet_s, dry_s) if wet else (dry_s, wet_s)
        return None if wrong_s > _CONTRADICTED * right_s + _FEW_S else "wet" if wet else "dry"


class Wetness(Stateful):
    """How much of its recent cooling the coil was wet for, of the time when that could be told."""

    saved = ("wet_s", "told_s")

    def __init__(self) -> None:
        self.wet_s = self.told_s = 0.0

    def learn(self, wet: bool, seconds: float) -> None:
        kept = math.exp(-seconds / _ONSET_MEMORY_S)
        self.wet_s, self.told_s = kept * self.wet_s + wet * seconds, kept * self.told_s + seconds

    @property
    def is_common(self) -> bool:
        return self.wet_s > _FEW_S + _RARE_SHARE * self.told_s


def with_humidity(point: OperatingPoint, coil: Conductances | None, onset: Onset, drying_offset: float) -> Surface:
    if point.water_c >= point.dew_point_c:
        return _DRY
    if (drying := point.drying - drying_offset) > WET_DRYING:
        return Surface("wet", drying)
    modelled = coil.solve(point).drying if coil else 0.0
    if not math.isnan(drying):
        return Surface("dry", max(min(drying, modelled), 0.0))
    if coil:
        return Surface(onset.tell(modelled), modelled)
    coil = conductances.typical(point.air_kg_s, point.water_w_k)
    wet = [coil.solve(point, scale, scale).drying > WET_DRYING for scale in _COIL_SIZES]
    return Surface("wet", math.nan) if all(wet) else UNTOLD if any(wet) else _DRY


def without_humidity(point: OperatingPoint, settled: bool) -> Surface:
    """Heat that the water takes, and that the air's temperature does not show, is latent; or else the metal's."""
    if point.water_c >= min(point.air_c, _HIGHEST_DEW_POINT_C):
        return _DRY
    water_w, sensible_w = point.water_heat_w, point.sensible_w
    drying = (water_w - sensible_w) / (point.air_kg_s * LATENT_J_KG)
    if drying < WET_DRYING or sensible_w > _DRY_SHARE * water_w:
        return _DRY
    if settled and water_w > LEAST_RISE_K * point.water_w_k and 0 < sensible_w < _WET_SHARE * water_w:
        return Surface("wet", drying)
    return UNTOLD


def by_the_air(point: OperatingPoint, direction: int) -> Surface:
    """With no flows to model the coil by. The air that touches the fins leaves saturated at their temperature."""
    if direction < 0 or point.drive_k < 0 or (not direction and point.cooling_k < -LEAST_RISE_K):
        return _DRY
    if not point.knows_humidity:
        return UNTOLD
    if point.water_c >= point.dew_point_c:
        return _DRY
    drying = point.drying
    if math.isnan(drying):
        fins_c = point.air_c - point.cooling_k / (1 - _BYPASS)
        drying = (1 - _BYPASS) * (point.humidity - saturation_ratio(fins_c, point.pressure_pa))
    return UNTOLD if math.isnan(drying) else Surface("wet", drying) if drying > WET_DRYING else _DRY
