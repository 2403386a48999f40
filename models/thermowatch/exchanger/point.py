"""A coil's operating point, and how it is read from the signals."""

import math
from typing import Any, NamedTuple

import numpy as np

from thermowatch.contract import Snapshot, Wiring
from thermowatch.exchanger.settings import INLET_HUMIDITIES, ExchangerSettings
from thermowatch.physics import coil, liquids, moist_air

LEAST_DRIVE_K = 2.0  # between the inlets, to tell anything of the coil
SHUT = 0.02  # a command that is no more asks for nothing
LEAST_RISE_K = 1.0  # under it, the offset between two thermometers swamps the water side
_NO_DEW_C = -70.0  # the dew point of air whose humidity is not measured: under any liquid's temperature
_NOMINAL_HUMIDITY = 0.007  # for the density and heat capacity of such air
_MAX_HUMIDITY = 0.3
_ROOM_C = 20.0
_OUTLET_C = 10.0  # at which the heat of condensation is taken
_ENDLESS_W_K = 1e9
_VALVE_EXPONENT = 1.5  # an installed valve lies between linear and equal percentage


class OperatingPoint(NamedTuple):
    """Numbers, or columns of them. What is not measured is NaN, and heat rates are positive when the air is cooled."""

    air_c: Any
    humidity: Any  # the humidity ratio
    dew_point_c: Any
    air_kg_s: Any  # of dry air
    water_c: Any  # the liquid is called water, whatever it is
    water_w_k: Any  # flow × heat capacity
    pressure_pa: Any
    film_ratio: Any = 1.0  # the liquid's film coefficient over cold water's, at the same flow
    water_heat_w: Any = math.nan
    air_heat_w: Any = math.nan
    heat_w: Any = math.nan  # what is learned from: the water side, or the air side if no water outlet is wired
    air_out_c: Any = math.nan  # less the fan's heat
    drying: Any = math.nan  # the fall in humidity ratio

    @classmethod
    def of(cls, rows: np.ndarray) -> "OperatingPoint":
        return cls(*(rows.T if rows.ndim > 1 else rows.tolist()))

    @property
    def drive_k(self) -> Any:
        return self.air_c - self.water_c

    @property
    def air_w_k(self) -> Any:
        return self.air_kg_s * (moist_air.DRY_AIR_J_KG_K + moist_air.VAPOUR_J_KG_K * self.humidity)

    @property
    def air_kg_m3(self) -> Any:
        return moist_air.dry_air_density_kg_m3(_or(self.air_c, _ROOM_C), self.humidity, self.pressure_pa)

    @property
    def cooling_k(self) -> Any:
        return self.air_c - self.air_out_c

    @property
    def sensible_w(self) -> Any:
        """What the air's change of temperature shows."""
        return self.air_kg_s * moist_air.DRY_AIR_J_KG_K * self.cooling_k

    @property
    def most_heat_w(self) -> Any:
        """What a coil of endless area would pass."""
        return self.through(_ENDLESS_W_K, _ENDLESS_W_K).heat_w

    @property
    def knows_humidity(self) -> bool:
        return bool(self.dew_point_c > _NO_DEW_C)

    @property
    def has_both_sides(self) -> bool:
        return not math.isnan(self.air_heat_w + self.water_heat_w)

    @property
    def can_be_balanced(self) -> bool:
        """Whether either side shows enough heat to change the water's temperature measurably."""
        larger_w = max(abs(self.air_heat_w), abs(self.water_heat_w))
        return self.has_both_sides and larger_w >= LEAST_RISE_K * self.water_w_k

    def through(self, air_side_w_k: Any, water_side_w_k: Any) -> coil.Performance:
        return coil.braun(
            air_c=self.air_c,
            humidity_ratio=self.humidity,
            dew_point_c=self.dew_point_c,
            air_kg_s=self.air_kg_s,
            water_c=self.water_c,
            water_w_k=self.water_w_k,
            pressure_pa=self.pressure_pa,
            air_side_w_k=air_side_w_k,
            water_side_w_k=water_side_w_k,
        )

    def air_side_w(self, drying: float) -> Any:
        """The air's loss of enthalpy, less what the condensate carries away."""
        leaving_j_kg = moist_air.enthalpy_j_kg(self.air_out_c, max(self.humidity - drying, 0.0))
        leaving_j_kg += drying * moist_air.WATER_J_KG_K * self.air_out_c
        return self.air_kg_s * (moist_air.enthalpy_j_kg(self.air_c, self.humidity) - leaving_j_kg)

    def air_cooling_k(self, performance: coil.Performance) -> Any:
        latent_j_kg = moist_air.LATENT_J_KG + moist_air.VAPOUR_J_KG_K * _OUTLET_C
        return (performance.heat_w - latent_j_kg * self.air_kg_s * performance.drying) / self.air_w_k


def warm_up() -> None:
    for conductance_w_k in (1.0, np.ones(1)):
        OperatingPoint(*[1.0] * 7).through(conductance_w_k, 1.0)


_COLD_WATER = liquids.properties(10)


def liquid_at(temperature_c: float, settings: ExchangerSettings) -> liquids.Liquid:
    return liquids.properties(round(_or(temperature_c, _ROOM_C)), settings.fluid, settings.glycol)


def inlets(air_c: float, humidity: float, water_c: float, pressure_pa: float, liquid: liquids.Liquid) -> OperatingPoint:
    """A point with no flows yet. The humidity may be NaN."""
    dew_c = _NO_DEW_C if math.isnan(humidity) else moist_air.dew_point_c(humidity, pressure_pa)
    humidity, film_ratio = _or(humidity, _NOMINAL_HUMIDITY), liquid.film / _COLD_WATER.film
    return OperatingPoint(air_c, humidity, dew_c, math.nan, water_c, math.nan, pressure_pa, film_ratio)


class Reader:
    """A design figure stands in for a flow that has no meter."""

    def __init__(self, settings: ExchangerSettings, wiring: Wiring) -> None:
        self._settings, self._wiring = settings, wiring
        self.meters = {name for name in ("air_flow", "water_flow") if name in wiring} - wiring.constants
        # The signals that each flow is known by.
        self.air_signal = "fan_speed" if settings.full_air_m3_s and "air_flow" not in wiring else "air_flow"
        self.water_signal = "valve" if settings.design_water_flow_m3_h and "water_flow" not in wiring else "water_flow"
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

    def why_no_inlets(self, snapshot: Snapshot) -> str | None:
        flows = [name for name in (self.air_signal, self.water_signal) if name in self._wiring]
        return snapshot.lacks(*flows, "air_in_temperature", "water_in_temperature")

    def read(self, snapshot: Snapshot) -> OperatingPoint:
        """All but the fan's heat, and the air side's heat rate, which depends on the regime."""
        values, settings = snapshot.values, self._settings
        air_c, water_c = values["air_in_temperature"], values["water_in_temperature"]
        pressure_pa = _or(values["pressure"], moist_air.STANDARD_PRESSURE_PA)
        humidity = _humidity(air_c, pressure_pa, *(values[name] for name in INLET_HUMIDITIES))
        drying = humidity - _humidity(values[self._probe], pressure_pa, values["air_out_humidity"])
        liquid = liquid_at(water_c, settings)
        point = inlets(air_c, humidity, water_c, pressure_pa, liquid)
        air_flow, water_flow = values["air_flow"], values["water_flow"]
        if settings.full_air_m3_s and self.air_signal == "fan_speed":
            air_flow = settings.full_air_m3_s * self._share(snapshot, "fan_speed")
        if settings.design_water_flow_m3_h and self.water_signal == "valve":
            water_flow = settings.design_water_flow_m3_h / 3600 * self._share(snapshot, "valve") ** _VALVE_EXPONENT
        air_kg_s = air_flow if "air_flow" in self._wiring.by_mass else air_flow * point.air_kg_m3
        water_w_k = water_flow * liquid.heat_capacity_j_kg_k
        if "water_flow" not in self._wiring.by_mass:
            water_w_k *= liquid.density_kg_m3
        water_heat_w = water_w_k * (values["water_out_temperature"] - water_c)
        return point._replace(
            air_kg_s=air_kg_s,
            water_w_k=water_w_k,
            water_heat_w=water_heat_w,
            heat_w=water_heat_w,
            air_out_c=values["air_out_temperature"],
            drying=drying,
        )

    def with_air_side(self, point: OperatingPoint, drying: float, measured: bool) -> OperatingPoint:
        """Modelled drying is never learned from, and a flow that is only stated cannot check the other side."""
        air_heat_w = point.air_side_w(drying)
        if self.label == "air_out_temperature" and measured:
            point = point._replace(heat_w=air_heat_w)
        return point._replace(air_heat_w=air_heat_w) if len(self.meters) == 2 else point

    def with_warmer_outlet(self, point: OperatingPoint, kelvin: float) -> OperatingPoint:
        less_w = kelvin * point.air_w_k
        heat_w = point.heat_w - less_w * (self.label == "air_out_temperature")
        return point._replace(air_out_c=point.air_out_c + kelvin, air_heat_w=point.air_heat_w - less_w, heat_w=heat_w)

    def _share(self, snapshot: Snapshot, command: str) -> float:
        return max(snapshot.values[command], 0.0) if command in self._wiring else 1.0


def _or(value: float, default: float) -> float:
    return default if math.isnan(value) else value


def _humidity(air_c: float, pressure_pa: float, *measures: float) -> float:
    """From the relative humidity, or else the wet bulb or the dew point."""
    humidity = moist_air.humidity_ratio(air_c, pressure_pa, *measures)
    return humidity if humidity <= _MAX_HUMIDITY else math.nan
