"""The plume of one tower at one time: forward to its size, and backward from its volume to power."""

import math
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from thermowatch.contract import Wiring
from thermowatch.physics import moist_air
from thermowatch.tower import plume
from thermowatch.tower.balance import Power, air_watts
from thermowatch.tower.draft import Draft, exhaust_at, why_no_air_flow
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import Ambient

NEAR_SATURATION = "the air is so near saturation that a plume hardly evaporates"
ENDLESS = "in this weather the plume would not evaporate within a kilometre"
NO_PLUME = "there is no visible plume"
HOTTEST_EXHAUST_C = 60.0
TOLERANCE_K = 0.005
_MIN_DEPRESSION_K = 1.0
_MIN_VOLUME_DIAMETERS = 0.2  # cubed fan diameters for each fan: a wisp under this is within the outlets' own eddies
_MAX_SIGMA = 0.7
_VOLUME_SIGMA = 0.4  # of its logarithm: the cameras, gusts, and what one dimension leaves out
_UNKNOWN_ANGLE_SIGMA = 0.3  # likewise
_MODEL_SIGMA = 0.08  # of power, from the coefficients and the fans' real flow
_NUDGE_K, _NUDGE_M_S = 0.2, 0.3


class Entrainment(NamedTuple):
    """The paper's φ and β, as its expert chose them."""

    along: float = 0.085
    across: float = 0.71


class Size(NamedTuple):
    volume_m3: float
    height_m: float
    length_m: float


def why_no_plume_model(settings: TowerSettings, wiring: Wiring, draft: Draft) -> str | None:
    if not settings.fan_diameter_m or not (settings.cell_count(wiring) or "fans_on" in wiring):
        return "needs cells and fan_diameter_m"
    if len(draft.running) > 1 and not settings.cell_pitch_m:
        return "needs cell_pitch_m"
    if not draft.is_forced and (draft.is_metered or not settings.draft_height_m):
        return "no fan is running"
    return why_no_air_flow(settings, wiring, draft)


def crosswise(settings: TowerSettings, ambient: Ambient) -> float | None:
    """The sine of the angle between wind and row."""
    if settings.row_azimuth_deg is None or math.isnan(ambient.wind_from_deg):
        return None
    return abs(math.sin(math.radians(ambient.wind_from_deg - settings.row_azimuth_deg)))


class RowPlume:
    """Air from idle cells joins the plumes of the running ones. With no fan running, every cell has its own."""

    def __init__(self, settings: TowerSettings, draft: Draft, ambient: Ambient, entrainment: Entrainment) -> None:
        self._settings, self._draft, self._ambient, self._entrainment = settings, draft, ambient, entrainment
        outlets = [at for at, runs in enumerate(draft.running) if runs or not any(draft.running)]
        apart = Counter(after - before for before, after in pairwise(outlets))
        pitch_m = settings.cell_pitch_m or 0.0
        self.gaps = np.array([(cells * pitch_m, count) for cells, count in apart.items()], float).reshape(-1, 2)
        self._least_m3 = _MIN_VOLUME_DIAMETERS * len(outlets) * (settings.fan_diameter_m or 0.0) ** 3
        self._across = crosswise(settings, ambient)
        self.setting = plume.Setting(
            float(ambient.dry_bulb_c),
            ambient.ratio,
            float(ambient.pressure_pa),
            math.hypot(ambient.wind_m_s, ambient.wind_sigma_m_s),  # a reported calm is seldom quite still
            math.sqrt(0.5) if self._across is None else self._across,
            float(entrainment.along),
            float(entrainment.across),
            plume.LAPSE_K_M,
        )
        self._work = np.empty((5, plume.STATE_SIZE))

    def source(self, exhaust_c: float) -> np.ndarray:
        """The plume's state as it leaves the fans."""
        _, ratio, dry_kg_s, velocity_m_s, _ = exhaust_at(exhaust_c, self._settings, self._draft, self._ambient)
        momentum, energy = dry_kg_s * (1 + ratio) * velocity_m_s, dry_kg_s * moist_air.enthalpy_j_kg(exhaust_c, ratio)
        return np.array([dry_kg_s, 0.0, momentum, dry_kg_s * ratio, energy, 0.0, 0.0, 0.0])

    def size(self, exhaust_c: float) -> Size | None:
        """None if it does not evaporate within the model's reach."""
        state = self.source(exhaust_c)
        if not state[plume.MOMENTUM_Z] > 0:
            return Size(0.0, 0.0, 0.0)
        if not plume.rise(state, self.setting, self.gaps, self._work):
            return None
        return Size(float(state[plume.VOLUME]), max(float(state[plume.Z]), 0.0), float(state[plume.X]))

    def watts(self, exhaust_c: float) -> float:
        return air_watts(exhaust_at(exhaust_c, self._settings, self._draft, self._ambient), self._ambient)

    def exhaust_for_watts(self, watts: float) -> float | None:
        low_c = self._ambient.dew_point_c
        if not self.watts(low_c) <= watts <= self.watts(HOTTEST_EXHAUST_C):
            return None
        return float(brentq(lambda c: self.watts(c) - watts, low_c, HOTTEST_EXHAUST_C, xtol=TOLERANCE_K))

    def exhaust_for_volume(self, volume_m3: float) -> float | str:
        """The exhaust temperature that makes this plume, or why there is none."""
        if volume_m3 < self._least_m3:
            return NO_PLUME
        if self._ambient.depression_k < _MIN_DEPRESSION_K:
            return NEAR_SATURATION

        def misfit(exhaust_c: float) -> float:
            # Volume goes about as the fourth power of the heat, so its root is nearly straight.
            size = self.size(exhaust_c)
            return float((size.volume_m3 / volume_m3) ** 0.25 - 1) if size else 10.0

        try:
            exhaust_c = float(brentq(misfit, self._ambient.dry_bulb_c, HOTTEST_EXHAUST_C, xtol=TOLERANCE_K))
        except ValueError:
            return f"no exhaust up to {HOTTEST_EXHAUST_C:.0f} °C makes such a plume in this weather"
        # The search also ends at the edge beyond which the plume never clears.
        return exhaust_c if self.size(exhaust_c + 2 * TOLERANCE_K) else ENDLESS

    def power(self, volume_m3: float) -> Power | str:
        """The power that makes this plume, with the errors of weather and volume carried through; or why not."""
        exhaust_c = self.exhaust_for_volume(volume_m3)
        if isinstance(exhaust_c, str):
            return exhaust_c
        log_watts, log_volume = self._logs(exhaust_c)
        cooler_watts, cooler_volume = self._logs(exhaust_c - _NUDGE_K)
        if not (log_volume > cooler_volume and log_watts > cooler_watts):
            return "the plume is too faint to tell its power"
        elasticity = (log_watts - cooler_watts) / (log_volume - cooler_volume)
        ambient, draft = self._ambient, self._draft
        unknown_angle = self._across is None and len(self.gaps) > 0
        errors = [_MODEL_SIGMA, draft.doubt / 2, elasticity * _VOLUME_SIGMA]
        errors.append(elasticity * _UNKNOWN_ANGLE_SIGMA * unknown_angle)
        # Each nudge shortens the plume, so that it still ends.
        for nudged, nudges in (
            (ambient._replace(dew_point_c=ambient.dew_point_c - _NUDGE_K), ambient.dew_point_sigma_k / _NUDGE_K),
            (ambient._replace(dry_bulb_c=ambient.dry_bulb_c + _NUDGE_K), ambient.dry_bulb_sigma_k / _NUDGE_K),
            (ambient._replace(wind_m_s=ambient.wind_m_s + _NUDGE_M_S), ambient.wind_sigma_m_s / _NUDGE_M_S),
        ):
            watts, volume = RowPlume(self._settings, draft, nudged, self._entrainment)._logs(exhaust_c)
            errors.append(nudges * (watts - log_watts - elasticity * (volume - log_volume)))
        if not (sigma := math.hypot(*errors)) <= _MAX_SIGMA:
            return "the weather is known too poorly for air so near saturation"
        return Power(math.exp(log_watts), 0.0, sigma)

    def _logs(self, exhaust_c: float) -> tuple[float, float]:
        """The logarithms of power and of volume; NaN without a plume that ends."""
        watts, size = self.watts(exhaust_c), self.size(exhaust_c)
        if size is None or watts <= 0 or size.volume_m3 <= 0:
            return math.nan, math.nan
        return math.log(watts), math.log(size.volume_m3)
