"""From a snapshot's signals to an operating point."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from thermowatch.contract import Snapshot, Wiring
from thermowatch.exchanger import braun
from thermowatch.exchanger.columns import (
    AIR_C,
    AIR_HEAT_W,
    AIR_KG_S,
    AIR_OUT_C,
    DEW_POINT_C,
    HEAT_W,
    HUMIDITY,
    WATER_C,
    WATER_HEAT_W,
)
from thermowatch.exchanger.settings import INLET_HUMIDITIES, ExchangerSettings
from thermowatch.physics import liquids, moist_air
from thermowatch.physics.liquids import Fluid

INLETS = ("air_flow", "water_flow", "air_in_temperature", "water_in_temperature")
NO_DEW_C = -70.0  # the dew point of air whose humidity is not measured: under any liquid's temperature
_NOMINAL_HUMIDITY = 0.007  # for the density and heat capacity of such air
_MAX_HUMIDITY = 0.3
_ROOM_C = 20.0
_ENDLESS_W_K = 1e9
_LIQUID_J_KG_K = 4186.0


class Properties(NamedTuple):
    density_kg_m3: float
    heat_capacity_j_kg_k: float
    film: float  # by Dittus and Boelter, at a given flow × heat capacity


@lru_cache(maxsize=4096)
def _properties(fluid: Fluid, glycol_fraction: float, whole_c: int) -> Properties:
    liquid = whole_c, fluid, glycol_fraction
    capacity = liquids.heat_capacity_j_kg_k(*liquid)
    film = liquids.conductivity_w_m_k(*liquid) ** 0.6 / (capacity * liquids.viscosity_pa_s(*liquid)) ** 0.4
    return Properties(liquids.density_kg_m3(*liquid), capacity, film)


_COLD_WATER = _properties("water", 0.0, 10)


def knows_humidity(point: np.ndarray) -> bool:
    return bool(point[DEW_POINT_C] > NO_DEW_C)


def has_both_sides(point: np.ndarray) -> bool:
    return not math.isnan(point[AIR_HEAT_W] + point[WATER_HEAT_W])


def drive_k(point: np.ndarray) -> float:
    return abs(float(point[AIR_C] - point[WATER_C]))


def most_heat_w(point: np.ndarray) -> float:
    """What a coil of endless area would pass."""
    return braun.solve(point, _ENDLESS_W_K, _ENDLESS_W_K)[0]


class Reader:
    def __init__(self, settings: ExchangerSettings, wiring: Wiring) -> None:
        self._fluid, self._glycol = settings.fluid, settings.glycol
        self._wiring = wiring
        self._humidity = next((name for name in INLET_HUMIDITIES if name in wiring), INLET_HUMIDITIES[0])
        downstream = "air_out_humidity_temperature"
        self._probe = downstream if downstream in wiring else "air_out_temperature"
        by_water = "water_out_temperature" in wiring or "air_out_temperature" not in wiring
        self.label = "water_out_temperature" if by_water else "air_out_temperature"  # the outlet that is learned from

    def why_no_humidity(self, snapshot: Snapshot) -> str:
        return snapshot.lacks(self._humidity) or "the inlet humidity is past what air can hold"

    def why_no_air_side(self, snapshot: Snapshot) -> str:
        needed = ("air_out_temperature", self._humidity, "air_out_humidity", self._probe)
        return snapshot.lacks(*needed) or "a humidity is past what air can hold"

    def liquid(self, temperature_c: float) -> Properties:
        return _properties(self._fluid, self._glycol, round(_or(temperature_c, _ROOM_C)))

    def read(self, snapshot: Snapshot) -> np.ndarray:
        """All but the air side's heat rate, which depends on the regime."""
        values = snapshot.values
        air_c, air_out_c = values["air_in_temperature"], values["air_out_temperature"]
        water_c, water_out_c = values["water_in_temperature"], values["water_out_temperature"]
        pressure_pa = _or(values["pressure"], moist_air.STANDARD_PRESSURE_PA)
        humidity = _humidity(air_c, pressure_pa, *(values[name] for name in INLET_HUMIDITIES))
        drying = humidity - _humidity(values[self._probe], pressure_pa, values["air_out_humidity"])
        dew_c = NO_DEW_C if math.isnan(humidity) else moist_air.dew_point_c(humidity, pressure_pa)
        humidity = _or(humidity, _NOMINAL_HUMIDITY)
        air_kg_s = values["air_flow"]
        if "air_flow" not in self._wiring.by_mass:
            air_kg_s *= moist_air.dry_air_density_kg_m3(_or(air_c, _ROOM_C), humidity, pressure_pa)
        liquid = self.liquid(water_c)
        water_w_k = values["water_flow"] * liquid.heat_capacity_j_kg_k
        if "water_flow" not in self._wiring.by_mass:
            water_w_k *= liquid.density_kg_m3
        water_heat_w = water_w_k * (water_out_c - water_c)
        inlets = (air_c, humidity, dew_c, air_kg_s, water_c, water_w_k, pressure_pa, liquid.film / _COLD_WATER.film)
        return np.array([*inlets, water_heat_w, math.nan, water_heat_w, air_out_c, drying, 0.0])

    def add_air_side(self, point: np.ndarray, drying: float, measured: bool) -> None:
        """The air's loss of enthalpy, less what the condensate carries away. Modelled drying is never learned from."""
        air_kg_s, air_c, humidity, air_out_c = point[[AIR_KG_S, AIR_C, HUMIDITY, AIR_OUT_C]].tolist()
        if math.isnan(air_out_c + drying):
            return
        lost_j_kg = moist_air.enthalpy_j_kg(air_c, humidity) - moist_air.enthalpy_j_kg(
            air_out_c, max(humidity - drying, 0.0)
        )
        point[AIR_HEAT_W] = air_kg_s * (lost_j_kg - drying * _LIQUID_J_KG_K * air_out_c)
        if self.label == "air_out_temperature" and measured:
            point[HEAT_W] = point[AIR_HEAT_W]


def _or(value: float, default: float) -> float:
    return default if math.isnan(value) else value


def _humidity(
    air_c: float, pressure_pa: float, relative: float, wet_bulb_c: float = math.nan, dew_point_c: float = math.nan
) -> float:
    humidity = moist_air.humidity_ratio(
        air_c, pressure_pa, relative_humidity=relative, wet_bulb_c=wet_bulb_c, dew_point_c=dew_point_c
    )
    return humidity if humidity <= _MAX_HUMIDITY else math.nan
