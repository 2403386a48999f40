"""A tower in service: its load, its fans' controller, its basin and its sensors."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from thermowatch.contract import Wiring
from thermowatch.physics import liquids, moist_air
from thermowatch.sim.base import Flow, Frame, ProcessFault, Simulator
from thermowatch.sim.sensors import sense
from thermowatch.sim.tower.cells import WATER_J_KG_K, Cells, Exhaust
from thermowatch.sim.tower.weather import DAY_S, HOUR_S, MildClimate, RecordedClimate, Stations, Wander, Weather
from thermowatch.tower.settings import TowerSettings

_WEATHER_SIGNALS = ("dry_bulb", "humidity", "wet_bulb", "dew_point", "pressure", "wind_speed", "wind_direction")
_STAGE_EVERY_S, _PLUME_EVERY_S, _METER_EVERY_S = 3600.0, 600.0, 900.0
_LOOP_LAG_S = 240.0
_CYCLES, _LATENT_J_KG = 5.0, 2.43e6
_EXHAUST_AIM_J_KG = 140e3  # saturated air at about 36.5 °C


class TowerSimulator(Simulator):
    faults: ClassVar = {
        "fouling": ProcessFault("the fill loses this share of its transfer, so the approach rises", 0.45),
        "freeze": ProcessFault("the load drops, all fans run, and the air cools to `size` K under freezing", 12.0),
        "false_cold": ProcessFault("the cold water reads `size` K under the wet bulb, as a chilled sensor would", 4.0),
        "slow_fans": ProcessFault("no fault: the fans are turned down to this share of their power", 0.25),
        "bypass": ProcessFault("no fault: this share of the water is led past the fill", 0.4),
        "leak": ProcessFault("the basin loses this share of the design load's evaporation", 0.8),
    }

    def __init__(self, settings: TowerSettings, wiring: Wiring, rng: np.random.Generator) -> None:
        self._wiring, self._rng = wiring, rng
        self._cells = Cells(settings, settings.cell_count(wiring) or (4 if "fans_on" in wiring else 1), rng)
        self._climate: MildClimate | RecordedClimate = MildClimate(
            101_800 * math.exp(-settings.elevation_m / 8300), rng
        )
        self._stations = Stations(max(wiring.counts.get(name, 0) for name in _WEATHER_SIGNALS), rng)
        self._demand = Wander([0.7, 0.1, 0.04], 8 * HOUR_S, rng)
        self._unevenness = Wander([0.25, 0.01], HOUR_S, rng)  # of the exhaust's temperature, and of its flow
        self._water_gain, self._air_gain = rng.normal(1, 0.02), rng.normal(1, 0.03)
        self._offsets_k = rng.normal(0, [0.07, 0.07, 0.3]).tolist()
        self._running, self._speed = [True] * self._cells.count, 1.0
        self._fan_w = 1e3 * (settings.fan_power_kw or 30.0)
        self._cold_c = math.nan
        self._done_s: dict[float, float] = {}

    def use_weather(self, records: Sequence[Weather]) -> None:
        """Take the weather at the tower from these records, in place of the made-up climate."""
        self._climate = RecordedClimate(records)

    def step(self, time_s: float, step_s: float, faults: Mapping[str, float]) -> Frame:
        cells, weather = self._cells, self._climate.at(time_s, step_s)
        demand, operator, pumps = self._demand.step(step_s)
        uneven_k, uneven_flow = self._unevenness.step(step_s)
        daytime = math.cos(2 * math.pi * (time_s / DAY_S - 16 / 24))
        power_w = cells.design_w * (1 + 0.28 * math.tanh(0.8 * daytime + demand))
        if self._is_due(time_s, _STAGE_EVERY_S):
            self._stage(power_w * math.exp(operator), weather)
        if faults["freeze"]:
            weather = weather._replace(dry_bulb_c=-faults["freeze"], dew_point_c=-faults["freeze"] - 4)
            power_w, self._running, self._speed = 0.15 * power_w, [True] * cells.count, 1.0
        water_kg_s = cells.design_water_kg_s * (1 + pumps)
        speed, bypass = self._speed * (faults["slow_fans"] or 1.0) ** (1 / 3), min(faults["bypass"], 0.7)
        air_m3_s = cells.air_m3_s(self._running, speed, weather) * (1 + uneven_flow)
        fill_kg_s = (1 - bypass) * water_kg_s
        exhaust = self._settle(power_w, fill_kg_s, air_m3_s, weather, min(faults["fouling"], 0.95), step_s)
        hot_c = self._cold_c + power_w / (fill_kg_s * WATER_J_KG_K)
        cold_c = self._cold_c + bypass * (hot_c - self._cold_c)
        evaporation_kg_s = exhaust.air_kg_s * (exhaust.water_ratio - weather.humidity_ratio)
        wet_bulb_c = moist_air.wet_bulb_c(weather.dry_bulb_c, weather.humidity_ratio, weather.pressure_pa)

        sensed_cold_c = wet_bulb_c - faults["false_cold"] if faults["false_cold"] else cold_c
        signals = self._sense(hot_c, sensed_cold_c, water_kg_s, exhaust, uneven_k) | self._sense_fans(speed, exhaust)
        make_up_kg_s = evaporation_kg_s * _CYCLES / (_CYCLES - 1) + faults["leak"] * cells.design_w / _LATENT_J_KG
        signals |= {"bypass": bypass, "make_up_flow": Flow(make_up_kg_s, make_up_kg_s / 998)}
        reports = self._stations.report(weather, step_s)
        signals |= {name: [report.get(name) for report in reports] for name in _WEATHER_SIGNALS}
        if "plume_volume" in self._wiring and self._is_due(time_s, _PLUME_EVERY_S):
            signals["plume_volume"] = cells.seen_plume_m3(exhaust, self._running, weather)
        if self._is_due(time_s, _METER_EVERY_S):
            signals["metered_power"] = power_w * self._rng.normal(1, 0.007)
        truth = {
            "power_watts": power_w,
            "wet_bulb_celsius": wet_bulb_c,
            "approach_kelvin": cold_c - wet_bulb_c,
            "range_kelvin": hot_c - cold_c,
            "expected_water_out_celsius": cold_c,
            "evaporation_kg_per_second": evaporation_kg_s,
        }
        return Frame(signals, truth)

    def _is_due(self, time_s: float, every_s: float) -> bool:
        due = time_s // every_s * every_s > self._done_s.get(every_s, -math.inf)
        if due:
            self._done_s[every_s] = time_s
        return due

    def _stage(self, power_w: float, weather: Weather) -> None:
        """Run enough fans to keep the exhaust near its aim. Only what a signal watches is ever changed."""
        count, wiring = self._cells.count, self._wiring
        room_j_kg = max(_EXHAUST_AIM_J_KG - moist_air.enthalpy_j_kg(weather.dry_bulb_c, weather.humidity_ratio), 30e3)
        wanted = power_w / room_j_kg / (1.07 * self._cells.air_m3_s([True] * count, 1.0, weather)) * count
        if "fans" in wiring or "fans_on" in wiring:
            fans = min(max(math.ceil(wanted), math.ceil(count / 3)), count)
            while (surplus := sum(self._running) - fans) != 0:
                candidates = [at for at, runs in enumerate(self._running) if runs == (surplus > 0)]
                self._running[self._rng.choice(candidates)] = surplus < 0
        if any(name in wiring for name in ("fan_speed", "fan_speeds", "fan_powers", "air_flow")):
            self._speed = round(min(max(wanted / sum(self._running), 0.4), 1.0), 2)

    def _settle(
        self, power_w: float, water_kg_s: float, air_m3_s: float, weather: Weather, fouling: float, step_s: float
    ) -> Exhaust:
        """Move the cold water towards its steady state. Heat that warms the loop does not reach the air."""
        cells = self._cells
        exhaust = cells.exhaust(power_w, air_m3_s, 25.0 if math.isnan(self._cold_c) else self._cold_c, weather)
        steady_c = cells.cold_water_c(power_w, water_kg_s, exhaust.air_kg_s, weather, fouling)
        behind_k = 0.0 if math.isnan(self._cold_c) else (steady_c - self._cold_c) * math.exp(-step_s / _LOOP_LAG_S)
        self._cold_c = steady_c - behind_k
        stored_w = 0.5 * water_kg_s * WATER_J_KG_K * behind_k
        return cells.exhaust(max(power_w - stored_w, 0.0), air_m3_s, self._cold_c, weather)

    def _sense_fans(self, speed: float, exhaust: Exhaust) -> dict[str, Any]:
        """A drive draws a little even while its fan stands, and a fan draws more in dense air."""
        density = exhaust.air_kg_s * (1 + exhaust.water_ratio) / exhaust.air_m3_s
        return {
            "fans": [float(runs) for runs in self._running],
            "fans_on": float(sum(self._running)),
            "fan_speed": speed,
            "fan_speeds": [speed * runs for runs in self._running],
            "fan_powers": [self._fan_w * (0.003 + runs * speed**3 * density / 1.13) for runs in self._running],
        }

    def _sense(
        self, hot_c: float, cold_c: float, water_kg_s: float, exhaust: Exhaust, uneven_k: float
    ) -> dict[str, Any]:
        rng, (hot_k, cold_k, exhaust_k) = self._rng, self._offsets_k
        water_kg_s *= self._water_gain * rng.normal(1, 0.005)
        air_gain = self._air_gain * rng.normal(1, 0.01)
        return {
            "air_flow": Flow(air_gain * exhaust.air_kg_s, air_gain * exhaust.air_m3_s),
            "exhaust_temperature": sense(exhaust.temperature_c + exhaust_k + uneven_k, rng, 0.1, 0.1),
            "water_in_temperature": sense(hot_c + hot_k, rng, 0.04, 0.01),
            "water_out_temperature": sense(cold_c + cold_k, rng, 0.04, 0.01),
            "water_flow": Flow(water_kg_s, water_kg_s / liquids.density_kg_m3(hot_c)),
        }
