"""An air handler: mixed air that follows the weather, a fan that follows the load, a valve with a set point."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from thermowatch.contract import Wiring
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.physics import liquids, moist_air
from thermowatch.sim.base import Flow, Frame, ProcessFault, Simulator
from thermowatch.sim.exchanger.coil import Inlet, Outlet, rate
from thermowatch.sim.sensors import sense

_HOUR_S, _DAY_S, _YEAR_S = 3600.0, 86_400.0, 365.25 * 86_400.0
_HOTTEST_S = 200 * _DAY_S
_STOP_HOUR = 22.5  # it rests from then until midnight
_FACE_KG_S_M2 = 2.8
_WEATHER_MEMORY_S = 2 * _DAY_S
_COIL_LAG_S, _VALVE_LAG_S = 100.0, 240.0
_VALVE_RANGE = (0.08, 1.3)  # of the design flow
_DUCT_GAIN_K = 1.2
_FAN_HEAT_K = 1.4  # at full speed
_VALVE_CURVE = 1.8  # the flow goes as this power of the command
_LOW_LIMIT_C = 4.0  # that a building's dampers keep its mixed air over
_SHUT_HOURS = 3.0
_WARM_AIR_KG_M3, _COLD_AIR_KG_M3 = 1.17, 1.26
_LOOK_EVERY_S = 2 * _HOUR_S
_WET_DRYING, _FILM_DRYING = 5e-4, 2.5e-3


class AirHandler(Simulator):
    """A cooling coil, unless its `duty` is heating. The class attributes make other plants of it.

    With its `valve` wired it is a building's: the outlet thermometer is after the fan, and the valve is shut for the
    first hours of each day.
    """

    faults: ClassVar[Mapping[str, ProcessFault]] = {
        "fouling": ProcessFault("this share of the coil's conductance is lost", 0.15),
        "bypass": ProcessFault("this many times the design flow passes the meter but not the coil", 3.0),
        "flow_meter": ProcessFault("the water meter reads low by this share", 0.35),
        "valve_leak": ProcessFault("this share of the design flow passes a shut valve", 0.2),
        "valve_blocked": ProcessFault("this share of the flow that the valve is told to pass does not", 1.0),
    }
    heating = False
    noise = 1.0  # times that of good sensors

    def __init__(self, settings: ExchangerSettings, wiring: Wiring, rng: np.random.Generator) -> None:
        self._rng, self._wiring = rng, wiring
        self._liquid = settings.fluid, settings.glycol
        self._heats, self._has_valve = self.heating or settings.direction < 0, "valve" in wiring
        self._rows = settings.rows or (2 if self._heats else 6)
        self._design_air_kg_s = _FACE_KG_S_M2 * (settings.face_area_m2 or rng.uniform(0.5, 5.0))
        if settings.full_air_m3_s:
            self._design_air_kg_s = (_COLD_AIR_KG_M3 if self._heats else _WARM_AIR_KG_M3) * settings.full_air_m3_s
        self._design_water_kg_s = self._design_air_kg_s * (0.25 if self._heats else 0.8)
        if settings.design_water_flow_m3_h:
            self._design_water_kg_s = settings.design_water_flow_m3_h / 3.6 / _VALVE_RANGE[1]
        self._air_side_w_k = 1006 * self._design_air_kg_s * self._rows * rng.uniform(0.42, 0.52)
        self._water_side_w_k = self._air_side_w_k * rng.uniform(1.8, 2.6)
        self._exponents = rng.uniform(0.55, 0.7), rng.uniform(0.7, 0.85)
        self._offsets_k = self.noise * rng.normal(0, 0.04, 4)
        self._weather = np.zeros(3)  # departures of temperature, dew point and load, in standard deviations
        self._valve = 0.4  # the share of the design flow that is asked for
        self._leak = self._blocked = 0.0
        self._outlet: Outlet | None = None

    def step(self, time_s: float, step_s: float, faults: Mapping[str, float]) -> Frame:
        kept = math.exp(-step_s / _WEATHER_MEMORY_S)
        self._weather = kept * self._weather + math.sqrt(1 - kept**2) * self._rng.standard_normal(3)
        inlet, running = self._inlet(time_s), time_s % _DAY_S < _STOP_HOUR * _HOUR_S
        clean = 1 - min(faults["fouling"], 0.99)
        self._leak, self._blocked = faults["valve_leak"], min(faults["valve_blocked"], 1.0)
        is_open = running and not (self._has_valve and time_s % _DAY_S < _SHUT_HOURS * _HOUR_S)
        if is_open:
            self._control(inlet, clean, step_s)
        share = self._share(is_open) * running
        water_kg_s, settled = share * self._design_water_kg_s, self._rate(inlet, clean, share)
        behind = math.exp(-step_s / _COIL_LAG_S)
        lagging = zip(settled, self._outlet or settled, strict=True)
        self._outlet = outlet = Outlet(*(new + behind * (old - new) for new, old in lagging))

        bypass_kg_s = faults["bypass"] * self._design_water_kg_s * running
        through = water_kg_s / (water_kg_s + bypass_kg_s) if bypass_kg_s else 1.0
        outlet = outlet._replace(water_c=inlet.water_c + through * (outlet.water_c - inlet.water_c))
        metered_kg_s = (water_kg_s + bypass_kg_s) * (1 - faults["flow_meter"])
        speed = inlet.air_kg_s / self._design_air_kg_s * running
        outlet = outlet._replace(air_c=outlet.air_c + _FAN_HEAT_K * speed**2 * self._has_valve)
        signals = self._sense(inlet._replace(air_kg_s=inlet.air_kg_s * running), outlet, metered_kg_s)
        command = (self._valve / _VALVE_RANGE[1]) ** (1 / _VALVE_CURVE) * is_open
        signals |= {
            "valve": round(command, 3),
            "other_valve": 0.0,
            "fan_speed": round(speed, 3),
            "fan_on": 1.0 * running,
        }

        drying = inlet.humidity - settled.humidity
        form = None if drying <= _WET_DRYING else "film" if drying > _FILM_DRYING else "dropwise"
        looked = running and time_s % _LOOK_EVERY_S < step_s
        truth = {
            "regime": "off" if not share else "wet" if form else "dry",
            "condensation": form,
            "heat_rate_watts": settled.heat_w,
            "capacity_ratio": settled.heat_w / self._rate(inlet, 1.0, share).heat_w if share and clean < 1 else 1.0,
            "conductance_ratio": clean,
            "condensate_kg_per_second": drying * inlet.air_kg_s,
        }
        return Frame({**signals, "observed_surface": (form or "dry") if looked else None}, truth)

    def _inlet(self, time_s: float) -> Inlet:
        """All but the water's flow, which the valve sets."""
        season = math.cos(2 * math.pi * (time_s - _HOTTEST_S) / _YEAR_S)
        day = math.cos(2 * math.pi * (time_s / _DAY_S - 15 / 24))
        warmth, damp, load = self._weather.tolist()
        if self._heats:
            air_c, water_c = 8 - 4 * season + 3 * day + 2 * warmth, 62 - 4 * day
            air_c = max(air_c, _LOW_LIMIT_C)
            dew_c = air_c - 5
        else:
            air_c, water_c = 23.5 + 2.5 * season + 2.5 * day + warmth, 6.7 + 0.4 * day
            dew_c = min(10 + 3.5 * season + 2.8 * day + 1.2 * damp, air_c - 1)
        pressure_pa = 100_600 - 400 * damp
        fan = min(max(0.66 + 0.08 * season + 0.2 * day + 0.04 * load, 0.3), 1.0)
        humidity = moist_air.saturation_ratio(dew_c, pressure_pa)
        return Inlet(air_c, humidity, fan * self._design_air_kg_s, water_c, math.nan, pressure_pa)

    def _share(self, is_open: bool) -> float:
        """Of the design flow, that passes."""
        return max(self._valve * (1 - self._blocked) * is_open, self._leak)

    def _rate(self, inlet: Inlet, clean: float, share: float) -> Outlet:
        if not share:
            return Outlet(inlet.air_c, inlet.humidity, inlet.air_c, 0.0)
        water_w_k = share * self._design_water_kg_s * liquids.heat_capacity_j_kg_k(inlet.water_c, *self._liquid)
        air_side_w_k = self._air_side_w_k * (inlet.air_kg_s / self._design_air_kg_s) ** self._exponents[0]
        # A tube wall in series, and a film that thins as the water warms.
        film_w_k = 1.1 * self._water_side_w_k * share ** self._exponents[1] * (0.9 + 0.012 * inlet.water_c)
        water_side_w_k = 1 / (1 / film_w_k + 0.09 / self._water_side_w_k)
        return rate(inlet._replace(water_w_k=water_w_k), clean * air_side_w_k, clean * water_side_w_k, 2 * self._rows)

    def _control(self, inlet: Inlet, clean: float, step_s: float) -> None:
        moves = min(math.ceil(step_s / _VALVE_LAG_S), 4)
        for _ in range(moves):
            leaving_c = self._rate(inlet, clean, self._share(True)).air_c
            short_k = (28 - leaving_c) / 2 if self._heats else leaving_c - 13
            opened = self._valve * math.exp(0.2 * short_k * min(step_s / (moves * _VALVE_LAG_S), 1.0))
            self._valve = min(max(opened, _VALVE_RANGE[0]), _VALVE_RANGE[1])

    def _sense(self, inlet: Inlet, outlet: Outlet, water_kg_s: float) -> dict[str, float | Flow]:
        pressure_pa = inlet.pressure_pa
        temperatures_c = self._offsets_k + np.array([inlet.air_c, outlet.air_c, inlet.water_c, outlet.water_c])
        names = ("air_in_temperature", "air_out_temperature", "water_in_temperature", "water_out_temperature")
        signals: dict[str, float | Flow] = {
            name: self._read(value, 0.04, 0.01) for name, value in zip(names, temperatures_c.tolist(), strict=True)
        }
        probe_c = outlet.air_c + _DUCT_GAIN_K * ("air_out_humidity_temperature" in self._wiring)
        signals["air_out_humidity_temperature"] = self._read(probe_c, 0.04, 0.01)
        for name, air_c, humidity in (("in", inlet.air_c, inlet.humidity), ("out", probe_c, outlet.humidity)):
            relative = self._read(moist_air.relative_humidity(air_c, humidity, pressure_pa), 0.004, 0.001)
            signals[f"air_{name}_humidity"] = min(max(relative, 0.0), 1.0)
        if "air_in_wet_bulb" in self._wiring:
            wet_bulb_c = moist_air.wet_bulb_c(inlet.air_c, inlet.humidity, pressure_pa)
            signals["air_in_wet_bulb"] = self._read(wet_bulb_c, 0.08, 0.01)
        if "air_in_dew_point" in self._wiring:
            signals["air_in_dew_point"] = self._read(moist_air.dew_point_c(inlet.humidity, pressure_pa), 0.08, 0.01)
        air_density = moist_air.dry_air_density_kg_m3(inlet.air_c, inlet.humidity, pressure_pa)
        signals["air_flow"] = self._meter(inlet.air_kg_s, self._design_air_kg_s, air_density)
        signals["water_flow"] = self._meter(
            water_kg_s, self._design_water_kg_s, liquids.density_kg_m3(inlet.water_c, *self._liquid)
        )
        signals["pressure"] = self._read(pressure_pa, 10.0, 10.0)
        return signals

    def _read(self, value: float, noise: float, step: float) -> float:
        return sense(value, self._rng, self.noise * noise, step)

    def _meter(self, kg_s: float, design_kg_s: float, density_kg_m3: float) -> Flow:
        """A meter that never quite reads zero."""
        reading_kg_s = self._read(max(kg_s, 0.004 * design_kg_s), 0.01 * kg_s + 0.001 * design_kg_s, design_kg_s / 2000)
        return Flow(reading_kg_s, reading_kg_s / density_kg_m3)
