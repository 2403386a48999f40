"""Moist air, by PsychroLib (ASHRAE Handbook, Fundamentals, 2017, chapter 1).

A humidity ratio is kg of water per kg of dry air. Enthalpies, heat capacities and densities are per kg of dry air.
"""

import importlib.util
import math
import sys
from types import ModuleType
from typing import Any


def _plain_psychrolib() -> ModuleType:
    """A private copy, for its unit system is global; without numba, which it would spend 3 s on at every start."""
    spec: Any = importlib.util.find_spec("psychrolib")
    module = importlib.util.module_from_spec(spec)
    numba = importlib.import_module("numba")
    sys.modules["numba"] = None  # type: ignore[assignment]
    try:
        spec.loader.exec_module(module)
    finally:
        sys.modules["numba"] = numba
    module.SetUnitSystem(module.SI)
    return module


_psychro = _plain_psychrolib()

STANDARD_PRESSURE_PA = 101_325.0


def saturation_humidity_ratio(temperature_c: float, pressure_pa: float) -> float:
    return _psychro.GetSatHumRatio(temperature_c, pressure_pa)


def humidity_ratio(
    dry_bulb_c: float,
    pressure_pa: float,
    *,
    relative_humidity: float = math.nan,
    wet_bulb_c: float = math.nan,
    dew_point_c: float = math.nan,
) -> float:
    """From the first of the three that is known, capped at saturation, which sensors overshoot. Else NaN."""
    if math.isnan(dry_bulb_c + pressure_pa):
        return math.nan
    if not math.isnan(relative_humidity):
        return _psychro.GetHumRatioFromRelHum(dry_bulb_c, min(max(relative_humidity, 0.0), 1.0), pressure_pa)
    if not math.isnan(wet_bulb_c):
        return _psychro.GetHumRatioFromTWetBulb(dry_bulb_c, min(wet_bulb_c, dry_bulb_c), pressure_pa)
    if not math.isnan(dew_point_c):
        return _psychro.GetHumRatioFromTDewPoint(min(dew_point_c, dry_bulb_c), pressure_pa)
    return math.nan


def relative_humidity(dry_bulb_c: float, humidity_ratio: float, pressure_pa: float) -> float:
    return _psychro.GetRelHumFromHumRatio(dry_bulb_c, humidity_ratio, pressure_pa)


def wet_bulb_c(dry_bulb_c: float, humidity_ratio: float, pressure_pa: float) -> float:
    return _psychro.GetTWetBulbFromHumRatio(dry_bulb_c, humidity_ratio, pressure_pa)


def dew_point_c(dry_bulb_c: float, humidity_ratio: float, pressure_pa: float) -> float:
    return _psychro.GetTDewPointFromHumRatio(dry_bulb_c, humidity_ratio, pressure_pa)


def enthalpy_j_kg(dry_bulb_c: float, humidity_ratio: float) -> float:
    return _psychro.GetMoistAirEnthalpy(dry_bulb_c, humidity_ratio)


def saturation_enthalpy_j_kg(temperature_c: float, pressure_pa: float) -> float:
    return _psychro.GetSatAirEnthalpy(temperature_c, pressure_pa)


def heat_capacity_j_kg_k(humidity_ratio: float) -> float:
    return enthalpy_j_kg(1.0, humidity_ratio) - enthalpy_j_kg(0.0, humidity_ratio)


def dry_air_density_kg_m3(dry_bulb_c: float, humidity_ratio: float, pressure_pa: float) -> float:
    """The dry air in a cubic metre of moist air."""
    return 1 / _psychro.GetMoistAirVolume(dry_bulb_c, humidity_ratio, pressure_pa)
