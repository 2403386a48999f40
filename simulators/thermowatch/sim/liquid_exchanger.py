"""A plate exchanger, a condenser or an evaporator under a daily load."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from thermowatch.contract import Wiring
from thermowatch.liquid_exchanger.settings import LiquidExchangerSettings
from thermowatch.physics import liquids
from thermowatch.sim.base import Flow, Frame, ProcessFault, Simulator
from thermowatch.sim.sensors import sense

_DAY_S, _LAG_S = 86_400.0, 45.0
_DESIGN_W, _DESIGN_KG_S = 1e6, 43.0
_OFFSET_K, _NOISE_K, _METER_ERROR = 0.1, 0.03, 0.01


class LiquidExchangerSimulator(Simulator):
    faults: ClassVar = {
        "fouling": ProcessFault("a deposit takes this share of the conductance", 0.3),
        "low_flow": ProcessFault("the liquids flow slower, by this share", 0.1),
        "meter_scale": ProcessFault("the last flow meter reads low, by this share", 0.5),
    }

    def __init__(self, settings: LiquidExchangerSettings, wiring: Wiring, rng: np.random.Generator) -> None:
        self._settings, self._rng = settings, rng
        self._condenses, self._evaporates = "condensing_temperature" in wiring, "evaporating_temperature" in wiring
        self._design_w_k = _DESIGN_W / rng.uniform(3.5, 5.0) / (1 if self._condenses or self._evaporates else 1.5)
        self._hot_share, self._flow_power = rng.uniform(0.3, 0.55), rng.uniform(0.65, 0.85)
        self._load_power = rng.uniform(-0.35, 0.1) if self._condenses else rng.uniform(0.3, 0.7)
        self._offsets_k, self._gains = rng.normal(0, _OFFSET_K, 4), rng.normal(1, _METER_ERROR, 2)
        self._weather, self._felt_c = 0.0, np.full(4, math.nan)

    def step(self, time_s: float, step_s: float, faults: Mapping[str, float]) -> Frame:
        kept = math.exp(-step_s / (2 * _DAY_S))
        self._weather = kept * self._weather + math.sqrt(1 - kept**2) * self._rng.standard_normal()
        load = min(
            max(0.625 - 0.375 * math.cos(2 * math.pi * (time_s / _DAY_S - 0.15)) + 0.08 * self._weather, 0.25), 1
        )
        flows_kg_s, true_c, heat_w, conductance_w_k = self._run(load, 1 - faults["low_flow"], 1 - faults["fouling"])
        self._felt_c = true_c + np.nan_to_num(self._felt_c - true_c) * math.exp(-step_s / _LAG_S)
        read_c = [sense(felt_c, self._rng, _NOISE_K, 0.01) for felt_c in (self._felt_c + self._offsets_k).tolist()]
        signals: dict[str, float | Flow] = {"condensing_temperature": read_c[0], "evaporating_temperature": read_c[2]}
        for at, side in enumerate(("hot", "cold")):
            gain = self._gains[at] * (1 - faults["meter_scale"] * (at != self._evaporates))
            kg_s = sense(float(gain * flows_kg_s[at]), self._rng, 0.005 * flows_kg_s[at], 0.001)
            signals[f"{side}_flow"] = Flow(
                kg_s, kg_s / liquids.density_kg_m3(read_c[2 * at], *self._settings.liquid(side))
            )
            signals[f"{side}_in_temperature"], signals[f"{side}_out_temperature"] = read_c[2 * at : 2 * at + 2]
        truth = {"heat_rate_watts": heat_w, "conductance_watts_per_kelvin": conductance_w_k}
        return Frame(signals, truth | {"conductance_ratio": 1 - faults["fouling"]})

    def _run(self, load: float, flow: float, clean: float) -> tuple[list[float], np.ndarray, float, float]:
        """The flows, the four temperatures, the heat rate and the conductance."""
        if self._condenses or self._evaporates:
            in_c = 20 + 8 * load + 2 * self._weather if self._condenses else 6.7 + 5.5 * load
            side, sign = ("cold", 1) if self._condenses else ("hot", -1)
            rate_w_k = flow * _DESIGN_KG_S * liquids.heat_capacity_j_kg_k(in_c, *self._settings.liquid(side))
            conductance_w_k = clean * self._conductance_w_k(load**self._load_power, self._film(flow, in_c - 25))
            change_k = sign * load * _DESIGN_W / rate_w_k
            phase_c = in_c + change_k / -math.expm1(-conductance_w_k / rate_w_k)
            true_c = [phase_c, phase_c, in_c, in_c + change_k]
            return [flow * _DESIGN_KG_S] * 2, np.roll(true_c, 2 * self._evaporates), load * _DESIGN_W, conductance_w_k
        hot_c, cold_c = 75 + 10 * load - 3 * self._weather, 45 + 2 * self._weather
        shares = [flow * (0.15 + 0.85 * load), flow * (0.55 + 0.45 * load)]
        flows_kg_s = [share * _DESIGN_KG_S / 4 for share in shares]
        hot_w_k, cold_w_k = (
            kg_s * liquids.heat_capacity_j_kg_k(60.0, *self._settings.liquid(side))
            for kg_s, side in zip(flows_kg_s, ("hot", "cold"), strict=True)
        )
        films = self._film(shares[0], hot_c - 80), self._film(shares[1], cold_c - 45)
        conductance_w_k = clean * self._conductance_w_k(*films)
        heat_w = (hot_c - cold_c) * self._heat_w_k(conductance_w_k, hot_w_k, cold_w_k)
        true_c = [hot_c, hot_c - heat_w / hot_w_k, cold_c, cold_c + heat_w / cold_w_k]
        return flows_kg_s, np.array(true_c), heat_w, conductance_w_k

    def _film(self, flow: float, warmer_k: float) -> float:
        return float(max(flow, 1e-3) ** self._flow_power * (1 + 0.008 * warmer_k))

    def _conductance_w_k(self, first: float, second: float) -> float:
        return self._design_w_k / (0.12 + self._hot_share / first + (0.88 - self._hot_share) / second)

    def _heat_w_k(self, conductance_w_k: float, hot_w_k: float, cold_w_k: float) -> float:
        """For each kelvin between the inlets, by the mean temperature difference in Underwood's form."""
        hot, cold = 1 / max(hot_w_k, 1.0), 1 / max(cold_w_k, 1.0)
        spreads = {"counterflow": abs(hot - cold), "parallel": hot + cold, "shell_and_tube": math.hypot(hot, cold)}
        spread = max(spreads[self._settings.arrangement], 1e-15)
        return 2 / (hot + cold + spread / math.tanh(max(conductance_w_k, 1.0) * spread / 2))


SIMULATOR = LiquidExchangerSimulator
