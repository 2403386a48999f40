"""A stratified tank as layers of equal volume: plug flow, mixing at the inlet, conduction, heat loss and buoyancy.

It is charged from 22:00 UTC until it is full, and discharged from 09:00 until its supply begins to turn. The flow
passes only between the ports. With `heat_input` wired, a coil near the floor charges a hot tank, and it is drawn in
short bursts, as in a home. With `level` wired, it is drained and refilled at the floor by a fifth each day.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import isotonic_regression

from thermowatch.contract import Wiring
from thermowatch.physics import liquids
from thermowatch.sim.base import Flow, Frame, ProcessFault, Simulator
from thermowatch.sim.sensors import sense, sense_each
from thermowatch.tank.settings import TankSettings

_LAYERS = 300
_PLACES = np.arange(float(_LAYERS))
_HOUR_S, _DAY_S = 3600.0, 86_400.0
_LONGEST_STEP_S = 600.0
_CHARGE_FROM_H, _DISCHARGE_FROM_H, _DISCHARGE_UNTIL_H = 22.0, 9.0, 20.5
_CHARGE_H, _DISCHARGE_H = 8.5, 10.5  # to pass the whole volume
_STOP_AT = 0.2  # of the design span, at the outlet
_CONDUCTION_M2_S = 1.4e-7
_DISPERSION = 4e-4  # variance of the spreading for each volume passed, in shares of the volume squared
_INLET_ZONE = 0.035  # of the volume
_LOSS_W_M2_K, _AMBIENT_C = 0.3, 22.0
_NOISE_K, _OFFSET_K, _STEP_K = 0.03, 0.05, 0.1
_FITTINGS_W_M_K, _AIR_SWING_K = 1.5, 2.0  # the first is for each metre of diameter
_COIL_PLACE, _THERMOSTAT_PLACE, _COIL_H = 0.04, 0.15, 3.0  # over the floor; and to heat the whole tank
_DRAWS_H, _DRAW_H, _DRAWN = (7.0, 12.0, 18.5, 20.5), 1 / 6, 0.16  # when, for how long, and of the volume
_LEVEL_SWING, _LEVEL_NOISE = 0.2, 0.0005
_METER_NOISE, _METER_SCALE_ERROR = 0.015, 0.02


class TankSimulator(Simulator):
    """From the supply end, each layer holds how spent it is: 0 at the design supply, 1 at the design return."""

    faults: ClassVar[Mapping[str, ProcessFault]] = {
        "high_load": ProcessFault("the discharge flow is higher by this share", 0.5),
        "weak_charge": ProcessFault("the charging water falls short of design by this share of the span", 0.4),
        "no_charge": ProcessFault("the charging flow is lower by this share", 1.0),
        "mixing": ProcessFault("a damaged diffuser stirs this many times more of the tank", 2.0),
        "inversion": ProcessFault("a leak keeps the supply end spent by this share of the span", 0.4),
        "wet_insulation": ProcessFault("the standing loss is higher by this share", 1.5),
        "meter_scale": ProcessFault("the flow meter reads high by this share; -1 is zero, -2 reversed", 0.15),
    }

    def __init__(self, settings: TankSettings, wiring: Wiring, rng: np.random.Generator) -> None:
        self._settings, self._rng = settings, rng
        self._stores_cold, self._cold_c, self._span_k = settings.stores_cold, settings.cold_c, settings.span_k
        self._limit = (settings.limit_c - settings.cold_c) / settings.span_k
        heights_m, volumes_m3 = self._shape = settings.shape
        self._volume_m3 = volumes_m3[-1]
        self._heights_m = np.interp((np.arange(_LAYERS) + 0.5) / _LAYERS * self._volume_m3, volumes_m3, heights_m)
        self._probes_m = np.array([probe.height_m for probe in settings.probes])
        self._profile_at_m = np.array(settings.profile_at_m or self._probes_m)
        self._offsets_k = rng.normal(0, _OFFSET_K, len(self._probes_m))
        self._meter_scale = 1 + rng.normal(0, _METER_SCALE_ERROR)
        mean_c = (settings.cold_c + settings.warm_c) / 2
        self._density_kg_m3 = liquids.density_kg_m3(mean_c)
        heat_j_m3_k = self._density_kg_m3 * liquids.heat_capacity_j_kg_k(mean_c)
        self._capacity_j = heat_j_m3_k * self._volume_m3 * settings.span_k
        diameter_m = math.sqrt(4 / math.pi * self._volume_m3 / settings.height_m)
        self._loss_w_k = (_LOSS_W_M2_K * math.pi * settings.height_m + _FITTINGS_W_M_K) * diameter_m
        self._has_air = "ambient_temperature" in wiring
        self._has_coil = "heat_input" in wiring and not settings.stores_cold
        self._has_level, self._air_c = "level" in wiring, _AMBIENT_C
        self._ports = [round(m3 / self._volume_m3 * _LAYERS) for m3 in np.interp(settings.ports_m, *self._shape)]
        self._coil_per_s = 0.0  # of the capacity
        self._hold(np.clip(np.linspace(0, 1, _LAYERS) / 0.15, 0, 1))
        self._started = False
        self._job = "discharging"
        self._done = True
        self._load = 1.0
        self._rate_per_s = 0.0  # volumes, positive when charging
        self._inlet = 0.0
        self._owed_layers = 0.0
        self._owed_variance = 0.0

    def step(self, time_s: float, step_s: float, faults: Mapping[str, float]) -> Frame:
        if not self._started:
            self._started = True
            since_s = (time_s - step_s - _CHARGE_FROM_H * _HOUR_S) % _DAY_S + _DAY_S
            self._run(time_s - step_s, since_s, dict.fromkeys(faults, 0.0))
        self._run(time_s, step_s, faults)
        spent, live = self._layers.copy(), self._live
        at = _PLACES[: live.stop - live.start]
        spent[live] = np.interp(at - self._owed_layers, at, spent[live])
        if faults["inversion"]:  # buoyancy would undo it, so the leak is laid over the layers
            spent += faults["inversion"] * np.clip(1 - spent, 0, 1) * np.clip(2 - _PLACES[: len(spent)] / 50, 0, 1)
        profile_c = self._celsius(spent if self._stores_cold else spent[::-1])
        ends = (self._inlet, spent[live][-1]) if self._rate_per_s > 0 else (spent[live][0], self._inlet)
        return Frame(self._signals(profile_c, ends, faults), self._truth(spent, profile_c, ends, faults))

    def _hold(self, layers: np.ndarray) -> None:
        """The live layers are those between the ports."""
        self._layers, wet = layers, len(layers)
        self._level_m = float(np.interp(wet / _LAYERS * self._volume_m3, *self._shape[::-1]))
        top = max(min(self._ports[1], wet), 2)
        bottom = min(self._ports[0], top - 2)
        self._live = slice(bottom, top) if self._stores_cold else slice(wet - top, wet - bottom)

    def _run(self, until_s: float, duration_s: float, faults: Mapping[str, float]) -> None:
        parts = math.ceil(duration_s / _LONGEST_STEP_S)
        for left in reversed(range(parts)):
            hour = (until_s - left * duration_s / parts) % _DAY_S / _HOUR_S
            self._air_c = _AMBIENT_C - _AIR_SWING_K * math.cos(math.pi * (hour - 3) / 12)
            if self._has_level:
                self._fill_to(round(_LAYERS * (1 - _LEVEL_SWING * math.sin(math.pi * hour / 24) ** 2)))
            if self._has_coil:
                self._serve_a_home(hour, faults)
            else:
                self._operate(hour, faults)
            self._move(duration_s / parts, faults)

    def _fill_to(self, wet: int) -> None:
        """Water leaves at the floor, and what comes back is like the water there."""
        way = -1 if self._stores_cold else 1
        from_top = self._layers[::way]
        self._hold(from_top.take(np.arange(wet), mode="clip")[::way].copy())

    def _serve_a_home(self, hour: float, faults: Mapping[str, float]) -> None:
        at_thermostat = self._layers[-round(_THERMOSTAT_PLACE * _LAYERS)]
        is_heating = at_thermostat > faults["weak_charge"] + (0.0 if self._coil_per_s else 0.3)
        self._coil_per_s, self._inlet = is_heating / _COIL_H / _HOUR_S, 1.0
        is_drawn = any(1e-6 < hour - start_h < _DRAW_H + 1e-6 for start_h in _DRAWS_H)
        self._rate_per_s = -is_drawn * _DRAWN * (1 + faults["high_load"]) / _DRAW_H / _HOUR_S

    def _operate(self, hour: float, faults: Mapping[str, float]) -> None:
        job = "discharging" if _DISCHARGE_FROM_H <= hour < _CHARGE_FROM_H else "charging"
        if job != self._job:
            self._job, self._done, self._load = job, False, self._rng.uniform(0.94, 1.02)
        if job == "charging":
            self._done |= self._layers[self._live][-1] < 0.6 + 0.4 * faults["weak_charge"]
            self._inlet = faults["weak_charge"]
            rate_per_h = self._load * max(1 - faults["no_charge"], 0.0) / _CHARGE_H
        else:
            self._done |= self._layers[self._live][0] > _STOP_AT + faults["weak_charge"] or hour >= _DISCHARGE_UNTIL_H
            swell = math.sin(math.pi * (hour - _DISCHARGE_FROM_H) / _DISCHARGE_H)
            self._inlet = 0.99 + 0.02 * swell
            rate_per_h = -self._load * (0.92 + 0.12 * swell) * (1 + faults["high_load"]) / _DISCHARGE_H
        self._rate_per_s = 0.0 if self._done else rate_per_h / _HOUR_S

    def _move(self, step_s: float, faults: Mapping[str, float]) -> None:
        passed, stirring = self._rate_per_s * step_s, 1 + faults["mixing"]
        self._owed_layers += passed * _LAYERS
        whole = int(self._owed_layers)
        self._owed_layers -= whole
        if whole:
            from_inlet = self._layers[self._live][:: 1 if whole > 0 else -1]
            _let_in(from_inlet, self._inlet, abs(whole), max(round(_INLET_ZONE * stirring * _LAYERS), 1))
        conduction = 2 * _CONDUCTION_M2_S * step_s / self._settings.height_m**2
        self._owed_variance += (conduction + _DISPERSION * stirring**2 * abs(passed)) * _LAYERS**2
        self._layers += step_s * self._loss_w(self._layers, faults) / self._capacity_j
        if self._coil_per_s:
            self._layers[-round(_COIL_PLACE * _LAYERS) - 1] -= self._coil_per_s * step_s * _LAYERS
            self._layers = isotonic_regression(self._layers).x
        if self._owed_variance > 0.5:  # a narrower kernel does not spread as much as it should
            spread = gaussian_filter1d(self._layers, math.sqrt(self._owed_variance))
            self._layers, self._owed_variance = isotonic_regression(spread).x, 0.0

    def _loss_w(self, spent: Any, faults: Mapping[str, float]) -> Any:
        """Of a full tank of such water."""
        colder_k = self._air_c - self._celsius(spent)
        return self._loss_w_k * (1 + faults["wet_insulation"]) * (colder_k if self._stores_cold else -colder_k)

    def _celsius(self, spent: Any) -> Any:
        return self._cold_c + self._span_k * (spent if self._stores_cold else 1 - spent)

    def _signals(self, profile_c: np.ndarray, ends: tuple[float, float], faults: Mapping[str, float]) -> dict[str, Any]:
        rng = self._rng
        probes_c = np.interp(self._probes_m, self._heights_m[: len(profile_c)], profile_c)
        probes_c[self._probes_m > self._level_m] = (profile_c[-1] + self._air_c) / 2
        scale = self._meter_scale * (1 + faults["meter_scale"]) * (1 + _METER_NOISE * rng.standard_normal())
        flow_m3_s = self._rate_per_s * self._volume_m3 * scale
        cold_c, warm_c = (self._celsius(float(end)) for end in ends[:: 1 if self._stores_cold else -1])
        signals: dict[str, Any] = {
            "probes": sense_each(probes_c + self._offsets_k, rng, _NOISE_K, _STEP_K),
            "flow": Flow(flow_m3_s * self._density_kg_m3, flow_m3_s),
            "cold_pipe_temperature": sense(cold_c, rng, _NOISE_K, _STEP_K),
            "warm_pipe_temperature": sense(warm_c, rng, _NOISE_K, _STEP_K),
            "heat_input": self._coil_per_s * self._capacity_j,
        }
        for name, one_way in (("charge_flow", max(flow_m3_s, 0.0)), ("discharge_flow", max(-flow_m3_s, 0.0))):
            signals[name] = Flow(one_way * self._density_kg_m3, one_way)
        if self._has_air:
            signals["ambient_temperature"] = sense(self._air_c, rng, _NOISE_K, _STEP_K)
        if self._has_level:
            signals["level"] = self._level_m + rng.normal(0, _LEVEL_NOISE * self._settings.height_m)
        return signals

    def _truth(
        self, spent: np.ndarray, profile_c: np.ndarray, ends: tuple[float, float], faults: Mapping[str, float]
    ) -> dict[str, Any]:
        rate_per_s, wet = self._rate_per_s, len(spent)
        live, heights_m = spent[self._live], self._heights_m[:wet]
        power = rate_per_s * float(ends[1] - ends[0]) + self._coil_per_s
        way = power if self._coil_per_s else rate_per_s
        usable = live[live <= (self._limit if self._stores_cold else 1 - self._limit)]
        mean_spent = float(spent.sum()) / wet
        thickness_m, height_m = self._thermocline(profile_c)
        return {
            "thermocline_thickness_meters": thickness_m,
            "thermocline_height_meters": height_m,
            "profile_celsius": np.interp(self._profile_at_m, heights_m, profile_c).tolist(),
            "state_of_charge_ratio": min(max(1 - mean_spent, 0.0), 1.0),
            "usable_energy_joules": (len(usable) - float(usable.sum())) / _LAYERS * self._capacity_j,
            "power_watts": power * self._capacity_j,
            "heat_loss_watts": self._loss_w(mean_spent, faults) * wet / _LAYERS,
            "loss_coefficient_watts_per_kelvin": self._loss_w_k * (1 + faults["wet_insulation"]) * wet / _LAYERS,
            "time_left_seconds": len(usable) / _LAYERS / -rate_per_s if rate_per_s < 0 else None,
            "mode": "charging" if way > 0 else "discharging" if way else "idle",
        }

    def _thermocline(self, profile_c: np.ndarray) -> tuple[float | None, float | None]:
        """Between the water one and a half thicknesses under its middle and as far over; None unless it is whole."""
        rising_c, heights_m = np.maximum.accumulate(profile_c), self._heights_m[: len(profile_c)]
        under_c, over_c = float(rising_c[0]), float(rising_c[-1])
        for _ in range(2):
            marks_c = [under_c + (over_c - under_c) * share for share in (0.1, 0.5, 0.9)]
            low_m, middle_m, high_m = np.interp(marks_c, rising_c, heights_m).tolist()
            reach_m = 1.5 * (high_m - low_m)
            under_c, over_c = np.interp([middle_m - reach_m, middle_m + reach_m], heights_m, rising_c).tolist()
        inside = reach_m / 2 < middle_m < self._settings.height_m - reach_m / 2
        return (high_m - low_m, middle_m) if inside and over_c - under_c > self._span_k / 2 else (None, None)


def _let_in(from_inlet: np.ndarray, inlet: float, count: int, stirred: int) -> None:
    """So many layers come in, one by one, and each stirs those that are nearest to the inlet."""
    zone, pushed_out = from_inlet[:stirred].tolist(), []
    for _ in range(count):
        zone.insert(0, inlet)
        pushed_out.append(zone.pop())
        mean = sum(zone) / len(zone)
        zone = [layer + 0.3 * (mean - layer) for layer in zone]
    from_inlet[:] = np.concatenate([zone + pushed_out[::-1], from_inlet[stirred:]])[: len(from_inlet)]


class StoreSimulator(Simulator):
    """One tank, or several in parallel. Each of those has a valve of its own, which shuts when it is full or spent."""

    faults = TankSimulator.faults

    def __init__(self, settings: TankSettings, wiring: Wiring, rng: np.random.Generator) -> None:
        each = list(settings.of_each_vessel().values()) or [settings]
        self._tanks, self._volumes_m3 = (
            [TankSimulator(own, wiring, rng) for own in each],
            [s.shape[1][-1] for s in each],
        )

    def step(self, time_s: float, step_s: float, faults: Mapping[str, float]) -> Frame:
        frames = [tank.step(time_s, step_s, faults) for tank in self._tanks]
        if len(frames) == 1:
            return frames[0]
        read: dict[str, Any] = {name: [frame.signals[name] for frame in frames] for name in frames[0].signals}
        true = {name: [frame.truth[name] for frame in frames] for name in frames[0].truth}
        signals: dict[str, Any] = dict(frames[0].signals) | {"probes": np.concatenate(read["probes"]).tolist()}
        for name in ("flow", "charge_flow", "discharge_flow"):
            signals[name] = Flow(*np.sum(read[name], axis=0).tolist())
        for name in ("cold_pipe_temperature", "warm_pipe_temperature"):
            signals[name] = round(float(np.average(read[name], weights=np.abs(read["flow"])[:, 1] + 1e-12)), 2)
        added = ("usable_energy_joules", "power_watts", "heat_loss_watts", "loss_coefficient_watts_per_kelvin")
        truth = {name: sum(true[name]) for name in added} | {
            "state_of_charge_ratio": float(np.average(true["state_of_charge_ratio"], weights=self._volumes_m3)),
            "mode": next((mode for mode in true["mode"] if mode != "idle"), "idle"),
        }
        return Frame(signals, truth)


SIMULATOR = StoreSimulator
