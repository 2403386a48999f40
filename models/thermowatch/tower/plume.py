"""The plume at an operating point: the power that a volume tells of, and the size and evaporation to expect."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from scipy.optimize import brentq

from thermowatch.contract import Estimate
from thermowatch.physics import moist_air, plume
from thermowatch.tower.kind import POWER
from thermowatch.tower.point import NO_FAN, OperatingPoint, Power

PLUME_SIZES = ("expected_plume_volume_cubic_meters", "expected_plume_height_meters", "expected_plume_length_meters")
EVAPORATION = "evaporation_kg_per_second"
NEAR_SATURATION = "the air is so near saturation that a plume hardly evaporates"
ENDLESS = "in this weather the plume would not evaporate within a kilometre"
NO_PLUME = "there is no visible plume"
_MIN_DEPRESSION_K = 1.0  # about the error of a station's depression
_MIN_VOLUME_DIAMETERS = 0.2  # cubed fan diameters for each fan: a wisp under this is within the outlets' own eddies
_MAX_SIGMA = 0.7  # past this the interval spans a factor of ten
_VOLUME_SIGMA = 0.4  # of its logarithm: the cameras, gusts, and what one dimension leaves out
_UNKNOWN_ANGLE_SIGMA = 0.3  # likewise
_MODEL_SIGMA = 0.08  # of power, from the coefficients and the fans' real flow
_NUDGE_K, _NUDGE_M_S = 0.2, 0.3
_MIN_GAIN_J_KG = 5e3  # a few times the error of the air's enthalpy


class Entrainment(NamedTuple):
    phi: float = plume.PHI
    beta: float = plume.BETA


class PlumeObservation(NamedTuple):
    volume_m3: float
    power: Power  # that would make it


def observe(point: OperatingPoint, entrainment: Entrainment, volume_m3: float) -> PlumeObservation | str:
    """The power that makes this plume, with the errors of weather and volume carried through; or why not."""
    if isinstance(exhaust_c := exhaust_for_volume(point, entrainment, volume_m3), str):
        return exhaust_c
    log_watts, log_volume = _logs(point, entrainment, exhaust_c)
    cooler_watts, cooler_volume = _logs(point, entrainment, exhaust_c - _NUDGE_K)
    if not (log_volume > cooler_volume and log_watts > cooler_watts):
        return "the plume is too faint to tell its power"
    elasticity, air = (log_watts - cooler_watts) / (log_volume - cooler_volume), point.ambient
    errors = [_MODEL_SIGMA, point.draft.doubt / 2, elasticity * _VOLUME_SIGMA]
    if math.isnan(point.wind_to_row_deg) and _outlets(point) > 1:
        errors.append(elasticity * _UNKNOWN_ANGLE_SIGMA)
    # Each nudge shortens the plume, so that it still ends.
    for nudged, nudges in (
        (air._replace(dew_point_c=air.dew_point_c - _NUDGE_K), air.dew_point_sigma_k / _NUDGE_K),
        (air._replace(dry_bulb_c=air.dry_bulb_c + _NUDGE_K), air.dry_bulb_sigma_k / _NUDGE_K),
        (air._replace(wind_m_s=air.wind_m_s + _NUDGE_M_S), air.wind_sigma_m_s / _NUDGE_M_S),
    ):
        watts, volume = _logs(replace(point, ambient=nudged), entrainment, exhaust_c)
        errors.append(nudges * (watts - log_watts - elasticity * (volume - log_volume)))
    if not (sigma := math.hypot(*errors)) <= _MAX_SIGMA:
        return "the weather is known too poorly for air so near saturation"
    return PlumeObservation(volume_m3, Power(math.exp(log_watts), 0.0, sigma))


def exhaust_for_volume(point: OperatingPoint, entrainment: Entrainment, volume_m3: float) -> float | str:
    if why := _why_no_model(point):
        return why
    if volume_m3 < _MIN_VOLUME_DIAMETERS * _outlets(point) * point.conditions["fan_diameter_m"] ** 3:
        return NO_PLUME
    if point.ambient.depression_k < _MIN_DEPRESSION_K:
        return NEAR_SATURATION
    if math.isnan(exhaust_c := plume.exhaust_temperature_c(volume_m3, **conditions(point, entrainment))):
        return f"no exhaust up to {plume.HOTTEST_EXHAUST_C:.0f} °C makes such a plume in this weather"
    return ENDLESS if exhaust_c == math.inf else exhaust_c


def give_size(point: OperatingPoint, entrainment: Entrainment, estimate: Estimate) -> None:
    """It never starts from the plume's own power, so that it can be compared with the cameras."""
    exhaust_c = _why_no_model(point) or _exhaust_c(point, estimate.values.get("power_from_water_watts"))
    if isinstance(exhaust_c, str):
        estimate.lack(exhaust_c, *PLUME_SIZES)
    elif math.isfinite((size := plume.size(exhaust_c, **conditions(point, entrainment))).volume_m3):
        estimate.values.update(zip(PLUME_SIZES, size, strict=True))
    else:
        estimate.lack(ENDLESS, *PLUME_SIZES)


def evaporated_kg_j(point: OperatingPoint, exhaust_c: float) -> float | str:
    """The latent share of the heat. It changes little with the exhaust's temperature, so a guess will do."""
    gained = moist_air.saturation_ratio(exhaust_c, point.ambient.pressure_pa) - point.ambient.ratio
    if (gain_j_kg := point.air_gain_j_kg(exhaust_c)) < _MIN_GAIN_J_KG or gained <= 0:
        return "the load is too small to tell it from"
    return gained / gain_j_kg


def give_evaporation(kg_j: float | str, estimate: Estimate) -> None:
    if (watts := estimate.values.get(POWER)) is None:
        estimate.lack(estimate.unknown[POWER], EVAPORATION)
    elif isinstance(kg_j, str):
        estimate.lack(kg_j, EVAPORATION)
    else:
        estimate.give(EVAPORATION, max(watts, 0.0) * kg_j)


def conditions(point: OperatingPoint, entrainment: Entrainment) -> dict[str, Any]:
    """The arguments of `plume.size`."""
    return point.conditions | {
        "wind_m_s": math.hypot(point.ambient.wind_m_s, point.ambient.wind_sigma_m_s),  # a calm is seldom quite still
        "wind_to_row_deg": 45.0 if math.isnan(point.wind_to_row_deg) else point.wind_to_row_deg,
        "cell_pitch_m": point.tower.cell_pitch_m or 0.0,
        **entrainment._asdict(),
    }


def _why_no_model(point: OperatingPoint) -> str | None:
    tower, draft = point.tower, point.draft
    if not (tower.fan_diameter_m and draft.is_counted):
        return "needs cells and fan_diameter_m"
    if len(draft.running) > 1 and not tower.cell_pitch_m:
        return "needs cell_pitch_m"
    if not draft.is_forced and (draft.is_metered or not tower.draft_height_m):
        return NO_FAN
    return point.why_no_air_flow


def _outlets(point: OperatingPoint) -> int:
    return sum(point.draft.running) or len(point.draft.running)


def _exhaust_c(point: OperatingPoint, water_w: float | None) -> float | str:
    if not math.isnan(point.exhaust_c):
        return point.exhaust_c
    if water_w is None:
        return "needs exhaust_temperature, or the water side"
    watts, bounds_c = max(water_w, 0.0), (point.ambient.dew_point_c, plume.HOTTEST_EXHAUST_C)
    try:
        return float(brentq(lambda each_c: point.air_watts(each_c) - watts, *bounds_c, xtol=plume.TOLERANCE_K))
    except ValueError:
        return "this much air cannot carry the water side's power"


def _logs(point: OperatingPoint, entrainment: Entrainment, exhaust_c: float) -> tuple[float, float]:
    """The logarithms of power and of volume; NaN without a plume that ends."""
    watts, volume_m3 = point.air_watts(exhaust_c), plume.size(exhaust_c, **conditions(point, entrainment)).volume_m3
    return (math.log(watts), math.log(volume_m3)) if watts > 0 and 0 < volume_m3 < math.inf else (math.nan, math.nan)
