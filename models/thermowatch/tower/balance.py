"""Power from the heat balance of the water, and from that of the air."""

import math
from typing import NamedTuple

from thermowatch.physics import liquids, moist_air
from thermowatch.tower.draft import Exhaust
from thermowatch.tower.weather import Ambient

Z90 = 1.645  # standard deviations to either end of a 90% interval
WATER_METER_SIGMA = 0.025
_RANGE_SIGMA_K = 0.15
_EXHAUST_SIGMA_K = 0.5  # a probe reads one spot of an uneven outlet
_CLEAR_SIGMAS = 3.0


class Power(NamedTuple):
    """A power with an error that adds to it (`noise_w`) and one that multiplies it (`scale_sigma`)."""

    watts: float
    noise_w: float
    scale_sigma: float

    @property
    def is_clear(self) -> bool:
        """Whether it is so clearly above zero that its error can be taken as relative."""
        return self.watts > _CLEAR_SIGMAS * self.noise_w

    @property
    def is_negative(self) -> bool:
        return self.watts < -_CLEAR_SIGMAS * self.noise_w

    @property
    def relative_sigma(self) -> float:
        return math.hypot(self.noise_w / self.watts, self.scale_sigma)

    @property
    def interval(self) -> tuple[float, float]:
        if self.is_clear:
            factor = math.exp(Z90 * self.relative_sigma)
            return self.watts / factor, self.watts * factor
        half_w = Z90 * math.hypot(self.noise_w, self.scale_sigma * self.watts)
        return self.watts - half_w, self.watts + half_w


def water_power(water_kg_s: float, in_c: float, out_c: float, range_sigma_k: float = _RANGE_SIGMA_K) -> Power:
    capacity_w_k = water_kg_s * liquids.heat_capacity_j_kg_k((in_c + out_c) / 2)
    return Power(capacity_w_k * (in_c - out_c), capacity_w_k * range_sigma_k, WATER_METER_SIGMA)


def evaporation_kg_s(exhaust: Exhaust, ambient: Ambient) -> float:
    return exhaust.dry_kg_s * (exhaust.ratio - ambient.ratio)


def air_watts(exhaust: Exhaust, ambient: Ambient) -> float:
    """The air's gain, less the heat that the evaporated water held as a liquid, which flow × range leaves out."""
    # Guessed, so that the air side owes nothing to the water's sensors: 5 K of error here is under 1% of the power.
    cold_water_c = max(0.6 * exhaust.temperature_c + 0.2 * (ambient.dry_bulb_c + ambient.dew_point_c), 0.0)
    gain_j_kg = moist_air.enthalpy_j_kg(exhaust.temperature_c, exhaust.ratio) - ambient.enthalpy_j_kg
    return exhaust.dry_kg_s * gain_j_kg - evaporation_kg_s(exhaust, ambient) * moist_air.WATER_J_KG_K * cold_water_c


def air_power(exhaust: Exhaust, ambient: Ambient) -> Power:
    exhaust_j_kg_k = moist_air.DRY_AIR_J_KG_K + moist_air.latent_slope_j_kg_k(
        exhaust.temperature_c, ambient.pressure_pa
    )
    noise_j_kg = math.hypot(_EXHAUST_SIGMA_K * exhaust_j_kg_k, ambient.enthalpy_sigma_j_kg)
    return Power(air_watts(exhaust, ambient), exhaust.dry_kg_s * noise_j_kg, exhaust.flow_sigma)
