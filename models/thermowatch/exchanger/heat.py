"""The heat rate, from the best side that is known, with an interval for all that was assumed."""

import math

from thermowatch.contract import Estimate, Snapshot, Wiring
from thermowatch.exchanger.fan_heat import Air
from thermowatch.exchanger.point import OperatingPoint, Reader
from thermowatch.exchanger.regime import WET_DRYING, Surface
from thermowatch.online.prediction import Z90, Prediction
from thermowatch.physics.moist_air import LATENT_J_KG

HEAT, SOURCE = "heat_rate_watts", "heat_rate_source"
# Standard deviations of a flow, as shares of it, by what it is known from.
_WATER_METER, _AIR_METER, _STATED, _BY_FAN_SPEED, _BY_VALVE = 0.03, 0.07, 0.15, 0.2, 0.5
_WATER_PAIR_K = 0.15
_MODELLED_DRYING = 0.3  # of itself
_LEAST_SENSIBLE_SHARE = 0.6  # of the heat of a coil that cools a building's mixed air


class HeatRate:
    def __init__(self, reader: Reader, wiring: Wiring) -> None:
        self._air_sigma = _AIR_METER if "air_flow" in reader.meters else _STATED
        self._water_sigma = _WATER_METER if "water_flow" in reader.meters else _STATED
        if reader.air_signal == "fan_speed" and "fan_speed" in wiring:
            self._air_sigma = _BY_FAN_SPEED
        if reader.water_signal == "valve" and "valve" in wiring:
            self._water_sigma = _BY_VALVE
        self._has_flow = "air_flow" in wiring or reader.air_signal == "fan_speed"
        self._needs = ("water_out_temperature", "water_in_temperature", reader.water_signal)
        if "water_out_temperature" not in wiring or reader.water_signal not in wiring:
            self._needs = ("air_out_temperature", "air_in_temperature", reader.air_signal)

    def give(self, snapshot: Snapshot, point: OperatingPoint, air: Air, surface: Surface, estimate: Estimate) -> None:
        """A water meter is the best. Else it is the side with the narrower interval."""
        sides = {}
        if point.water_w_k > 0 and not math.isnan(point.water_heat_w):
            sigma_w = math.hypot(self._water_sigma * point.water_heat_w, _WATER_PAIR_K * point.water_w_k)
            sides["water"] = Prediction(point.water_heat_w, sigma_w).ranged
        if not (sides and self._water_sigma == _WATER_METER) and point.air_kg_s > 0 and not math.isnan(point.cooling_k):
            sides["air"] = self._of_air(point, air, surface)
        if sides:
            source = min(sides, key=lambda side: sides[side][1][1] - sides[side][1][0])
            estimate.give(HEAT, *sides[source])
            estimate.give(SOURCE, source)
        elif self._needs[-1] == "air_flow" and not self._has_flow:
            estimate.lack("it takes `air_flow` or `design_air_flow_m3_s`", HEAT, SOURCE)
        else:
            estimate.lack(snapshot.lacks(*self._needs) or "the fan is off", HEAT, SOURCE)

    def give_none(self, point: OperatingPoint, air: Air, is_proven: bool, estimate: Estimate) -> None:
        """With no meter to prove it, a leak may hide in what two thermometers cannot tell."""
        hidden_w = 0.0 if is_proven else air.stray_k * point.air_w_k
        estimate.give(HEAT, 0.0, (-hidden_w, hidden_w) if hidden_w >= 0 else None)
        estimate.lack("the coil is off", SOURCE)

    def _of_air(self, point: OperatingPoint, air: Air, surface: Surface) -> tuple[float, tuple[float, float]]:
        is_told = not math.isnan(surface.condensed)
        heat_w = point.air_side_w(surface.condensed if is_told else 0.0)
        drying_sigma = 0.0
        if surface.regime == "wet" and is_told:
            drying_sigma = math.hypot(WET_DRYING, _MODELLED_DRYING * surface.drying * math.isnan(point.drying))
        sigma_w = math.hypot(
            self._air_sigma * heat_w, air.sigma_k * point.air_w_k, drying_sigma * LATENT_J_KG * point.air_kg_s
        )
        highest_w = heat_w if is_told else max(heat_w, heat_w / _LEAST_SENSIBLE_SHARE)
        return heat_w, (heat_w - Z90 * sigma_w, highest_w + Z90 * sigma_w)
