"""One tower as it was built, off its drawings in ways that no plant file records, and its steady state."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from thermowatch.physics import moist_air
from thermowatch.sim.tower.plume import Mixing, Stack, visible_volume_m3
from thermowatch.sim.tower.weather import Weather, saturation_ratio
from thermowatch.tower.settings import TowerSettings

WATER_J_KG_K = 4180.0
_DESIGN_J_M3 = 100e3  # heat for each cubic metre of rated air: 550 MW for the paper's tower
_DESIGN_RANGE_K = 12.0
_HOTTEST_C = 75.0


class Exhaust(NamedTuple):
    temperature_c: float
    water_ratio: float
    air_kg_s: float
    air_m3_s: float


class Cells:
    def __init__(self, settings: TowerSettings, count: int, rng: np.random.Generator) -> None:
        self.count, self._rng = count, rng
        diameter_m = settings.fan_diameter_m or 3.0
        self._fan_m2 = math.pi / 4 * diameter_m**2
        self._pitch_m = settings.cell_pitch_m or 1.6 * diameter_m
        self._azimuth_deg = rng.uniform(0, 180) if settings.row_azimuth_deg is None else settings.row_azimuth_deg
        rated_m3_s = self._fan_m2 * (settings.exit_velocity_m_s or 7.0)
        self.design_w = _DESIGN_J_M3 * rated_m3_s * count
        self.design_water_kg_s = self.design_w / (WATER_J_KG_K * _DESIGN_RANGE_K)
        self._fans_m3_s = (rated_m3_s * rng.normal(1.03, 0.05) * rng.normal(1, 0.03, count)).tolist()
        self._idle_m3_s = self._fan_m2 * rng.uniform(0.1, 0.4) * math.sqrt(settings.draft_height_m)
        self._transfer, self._exponent = rng.uniform(1.6, 2.2), rng.uniform(0.5, 0.75)
        self._exhaust_humidity, self._recirculation = rng.uniform(0.97, 1.0), rng.uniform(0.0, 0.03)
        self._along, self._across = rng.uniform(0.095, 0.145), rng.uniform(0.65, 1.05)
        self._fan_law = rng.normal(1, 0.05)
        self._camera_gain = rng.lognormal(0, 0.15)

    def air_m3_s(self, running: Sequence[bool], speed: float, weather: Weather) -> float:
        """A crosswind starves the fans a little, and cold weather draws more through idle cells."""
        forced = sum(flow for flow, runs in zip(self._fans_m3_s, running, strict=True) if runs) * speed**self._fan_law
        idle = (self.count - sum(running)) * self._idle_m3_s * math.sqrt(max(38 - weather.dry_bulb_c, 3.0) / 25)
        return max(forced * (1 - 0.04 * math.tanh(weather.wind_m_s / 6)) + idle, 0.01 * self._fan_m2)

    def exhaust(self, power_w: float, air_m3_s: float, cold_water_c: float, weather: Weather) -> Exhaust:
        outside_ratio = weather.humidity_ratio
        outside_j_kg = moist_air.enthalpy_j_kg(weather.dry_bulb_c, outside_ratio)

        def leaving(temperature_c: float) -> Exhaust:
            ratio = self._exhaust_humidity * saturation_ratio(temperature_c, weather.pressure_pa)
            density = moist_air.dry_air_density_kg_m3(temperature_c, ratio, weather.pressure_pa)
            return Exhaust(temperature_c, ratio, density * air_m3_s, air_m3_s)

        def surplus_w(temperature_c: float) -> float:
            _, ratio, air_kg_s, _ = leaving(temperature_c)
            liquid_j_kg = (ratio - outside_ratio) * WATER_J_KG_K * cold_water_c
            return air_kg_s * (moist_air.enthalpy_j_kg(temperature_c, ratio) - outside_j_kg - liquid_j_kg) - power_w

        if surplus_w(_HOTTEST_C) < 0:
            return leaving(_HOTTEST_C)
        return leaving(brentq(surplus_w, weather.dew_point_c - 5, _HOTTEST_C, xtol=1e-3))

    def cold_water_c(
        self, power_w: float, water_kg_s: float, air_kg_s: float, weather: Weather, fouling: float
    ) -> float:
        """Where the loop settles, by Braun's effectiveness model of a counterflow fill."""
        range_k = power_w / (water_kg_s * WATER_J_KG_K)
        inlet_j_kg = moist_air.enthalpy_j_kg(weather.dry_bulb_c, weather.humidity_ratio)
        inlet_j_kg += self._recirculation * math.tanh(weather.wind_m_s / 3) * power_w / air_kg_s
        transfer_kg_s = (1 - fouling) * self._transfer * water_kg_s * (air_kg_s / water_kg_s) ** self._exponent

        def saturated_j_kg(temperature_c: float) -> float:
            return moist_air.enthalpy_j_kg(temperature_c, saturation_ratio(temperature_c, weather.pressure_pa))

        def surplus_w(cold_c: float) -> float:
            cold, middle, hot = (saturated_j_kg(cold_c + share * range_k) for share in (0, 0.5, 1))
            low, high = sorted((air_kg_s, power_w / (hot - cold)))
            ratio = min(low / high, 0.9999)
            decay = math.exp(-transfer_kg_s / low * (1 - ratio))
            bow_j_kg = (hot + cold - 2 * middle) / 4  # Berman's allowance for the curve of saturation
            return (1 - decay) / (1 - ratio * decay) * low * (hot - bow_j_kg - inlet_j_kg) - power_w

        hottest_c = _HOTTEST_C - range_k
        if surplus_w(0.0) > 0:
            return 0.0
        return hottest_c if surplus_w(hottest_c) < 0 else float(brentq(surplus_w, 0.0, hottest_c, xtol=1e-3))

    def seen_plume_m3(self, exhaust: Exhaust, running: Sequence[bool], weather: Weather) -> float | None:
        """What the cameras make of the plume in one gust. None if they cannot see its end."""
        rng, cells = self._rng, [at for at, runs in enumerate(running) if runs] or list(range(self.count))
        stack = Stack(
            len(cells),
            (cells[-1] - cells[0]) * self._pitch_m,
            self._azimuth_deg,
            exhaust.air_kg_s * (1 + exhaust.water_ratio),
            exhaust.air_m3_s / (len(cells) * self._fan_m2),
            exhaust.temperature_c,
            exhaust.water_ratio,
        )
        gust = weather._replace(
            wind_m_s=weather.wind_m_s * rng.lognormal(0, 0.2), wind_from_deg=weather.wind_from_deg + rng.normal(0, 12)
        )
        volume_m3 = visible_volume_m3(stack, gust, Mixing(self._along, self._across, rng.normal(0.0065, 0.0015)))
        return volume_m3 and float(round(volume_m3 * self._camera_gain * rng.lognormal(0, 0.15)))
