"""The health of a coil whose flows are not both known, from how far it brings the air towards the water."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from thermowatch.contract import Estimate, Snapshot, Wiring
from thermowatch.exchanger.fan_heat import Air
from thermowatch.exchanger.health import HEALTH, TRIAL_RATIO, give_health, observation
from thermowatch.exchanger.point import LEAST_DRIVE_K, LEAST_RISE_K, OperatingPoint
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.learning.state import State, Stateful
from thermowatch.online.baseline import Baseline, Observation, Reference
from thermowatch.online.steady import Ended, SteadyGate, SteadyPoints
from thermowatch.physics.ntu import counterflow_effectiveness

# What coils are like, as (mean, standard deviation). The water's temperature is by the coil's direction.
_WATER_C = {1: (7.0, 1.0), -1: (60.0, 12.0)}  # hot water is reset from about 40 to 80 °C
_LOG_UNITS, _LOG_RATE_RATIO, _VALVE_EXPONENT = (math.log(1.5), 0.7), (0.0, 0.7), (1.5, 0.5)
_AIR_EXPONENT, _WATER_EXPONENT, _WATER_RESISTANCE = 0.6, 0.75, 1 / 3
# Standard deviations that no averaging removes.
_VALVE_SIGMA = 0.2  # of the flow at one command, as the pump's head and the stem's play change
_CURVE_SIGMA = 1.0  # of the valve's exponent away from its usual opening: it may be linear, or barely cracked
_FAN_SIGMA = 0.1  # of the flow at one speed, as dampers and filters change
_WETNESS_SIGMA = 0.06  # of a cooling coil's change of air temperature, as condensation takes more or less
_KNOWN = 0.01
_POINT_SIGMA, _LEAST_POINTS = 0.05, 20
_LEAST_VALVE, _RATED_VALVE = 0.15, 0.9
_NUDGE = 0.85
_BANDS = (0.1, 0.15, 1.0)  # of the two flows' logarithms, and of the drive in K
_MEMORY_S = 6 * 3600.0  # so that an afternoon of warm chilled water is no fouling


class _Point(NamedTuple):
    pace: Any  # of the air
    opening: Any  # the water's flow in any unit, or the valve's command
    drive_k: Any
    cooling_k: Any
    rate_ratio: Any  # the water's capacity rate over the air's, if the temperatures show it
    sigma_k: Any  # of the fan's heat


class RoughCoil(Reference):
    """A dry counterflow coil, whose size, water flow and valve curve are fitted to the first steady hours."""

    conditions: ClassVar[Mapping[str, float]] = {
        "log of fan speed or air flow": 0.4,
        "log of valve or water flow": 0.4,
        "drive in K": 8.0,
    }
    sigma_per_width = 0.03
    saved = ("fitted", "usual")

    def __init__(self, by_valve: bool, by_meter: bool, assumes_water: bool) -> None:
        self._by_valve, self._by_meter, self._assumes_water = by_valve, by_meter, assumes_water
        self.fitted: list[float] = []
        self.usual: list[float] = []  # pace and opening

    def fit(self, points: np.ndarray, seconds: np.ndarray) -> None:
        from scipy.optimize import least_squares

        at = _Point(*points.T)
        self.usual = [float(np.average(each, weights=seconds)) for each in (at.pace, at.opening)]
        ratios = at.rate_ratio * (at.pace / self.usual[0]) / (at.opening / self.usual[1])
        ratio = _LOG_RATE_RATIO if np.isnan(ratios).all() else (math.log(np.nanmedian(ratios)), _KNOWN)
        means, sigmas = np.array([_LOG_UNITS, ratio, _VALVE_EXPONENT if self._by_valve else (1.0, _KNOWN)]).T
        weights = np.sqrt(_LEAST_POINTS * seconds / seconds.sum()) / _POINT_SIGMA

        def misses(fitted: np.ndarray) -> np.ndarray:
            seen = np.log(at.cooling_k / at.drive_k / self._effectiveness(at, fitted.tolist()))
            return np.concatenate([weights * seen, (fitted - means) / sigmas])

        self.fitted = least_squares(misses, means, bounds=(means - 4 * sigmas, means + 4 * sigmas)).x.tolist()

    def place(self, point: np.ndarray) -> list[float]:
        at = _Point(*point.tolist())
        return [math.log(at.pace), math.log(at.opening), at.drive_k]

    def observe(self, point: np.ndarray) -> list[Observation]:
        at = _Point(*point.tolist())
        clean = self._effectiveness(at, self.fitted)

        def slope(at: _Point) -> float:
            return math.log(self._effectiveness(at, self.fitted) / clean) / math.log(_NUDGE)

        by_water = slope(at._replace(opening=at.opening * _NUDGE)) / self.fitted[2]
        curve_sigma = _CURVE_SIGMA * math.log(at.opening / self.usual[1])
        sigma = math.hypot(
            math.hypot(_VALVE_SIGMA, curve_sigma) * by_water * self._by_valve,
            _FAN_SIGMA * slope(at._replace(pace=at.pace * _NUDGE)) * (not self._by_meter),
            _WATER_C[1 if at.drive_k > 0 else -1][1] / at.drive_k * self._assumes_water,
            _WETNESS_SIGMA * (at.drive_k > 0),
            at.sigma_k / (clean * at.drive_k),
        )
        seen = observation(at.cooling_k / at.drive_k, clean, self._effectiveness(at, self.fitted, TRIAL_RATIO))
        return [seen._replace(sigma=sigma)]

    def _effectiveness(self, at: _Point, fitted: list[float], size: float = 1.0) -> Any:
        """The air's change of temperature over the drive."""
        log_units, log_ratio, exponent = fitted
        air, water = at.pace / self.usual[0], (at.opening / self.usual[1]) ** exponent
        resistance = (1 - _WATER_RESISTANCE) / air**_AIR_EXPONENT + _WATER_RESISTANCE / water**_WATER_EXPONENT
        least, most = (pick(air, water * math.exp(log_ratio)) for pick in (np.minimum, np.maximum))
        return least / air * counterflow_effectiveness(size * math.exp(log_units) / resistance / least, least / most)


class Unmetered(Stateful):
    """The water's flow is known by its meter, or else by its change of temperature, or else by the valve."""

    saved = ("sources", "gate", "points", "health")

    def __init__(self, settings: ExchangerSettings, wiring: Wiring, rated: OperatingPoint | None) -> None:
        self._settings, self._wiring, self._rated = settings, wiring, rated
        self._assumes_water = "water_in_temperature" not in wiring
        openings = ("water_flow", "valve") if self._assumes_water else ("water_flow", "water_out_temperature", "valve")
        self._opening = next((name for name in openings if name in wiring), "valve")
        names = (self._opening, "water_in_temperature", "air_flow", "fan_speed")
        self.sources = [name for name in names if name in wiring]
        self.gate = SteadyGate(settings.settling_time, wiring.period_s, len(_BANDS))
        self.reset_baseline()

    def reset_baseline(self) -> None:
        settings, rated = self._settings, self._rated
        coil = RoughCoil(self._opening == "valve", "air_flow" in self._wiring, self._assumes_water)
        self.points = SteadyPoints()
        # Its intervals are too wide to prove health, so it takes in no new conditions.
        self.health = Baseline(coil, settings.baseline_time, memory_s=_MEMORY_S, extrapolates=True)
        if rated:
            pace = rated.air_kg_s if "air_flow" in self._wiring else 1.0
            # The water's capacity rate over the air's as the temperatures show it, which a wet coil makes smaller.
            ratio = rated.cooling_k * rated.water_w_k / rated.heat_w
            opening = {"valve": 1.0, "water_flow": rated.water_w_k}.get(self._opening, pace * ratio)
            self.health.rate(np.array(_Point(pace, opening, rated.drive_k, rated.cooling_k, ratio, 0.0)))

    def restore(self, state: State) -> None:
        if state.get("sources") == self.sources:
            super().restore(state)

    def stop(self, time_s: float) -> None:
        self.gate.stop()
        self._take(time_s, self.points.end())

    def step(self, snapshot: Snapshot, point: OperatingPoint, air: Air, estimate: Estimate) -> None:
        """Judge a running coil, and then learn."""
        at, steady = self._read(snapshot, point, air), False
        if why := self._why_not(snapshot, at):
            self.stop(snapshot.time_s)
        else:
            steady = self.gate.see((math.log(at.pace), math.log(at.opening), at.drive_k), _BANDS)
        if why := why or self.health.why_not():
            estimate.lack(why, *HEALTH)
        else:
            give_health(self.health, 1, steady, estimate)
        is_fresh = "air_out_temperature" in snapshot.fresh
        self._take(snapshot.time_s, self.points.see(at, self.gate.step_s * steady, is_fresh, self.gate))

    def _read(self, snapshot: Snapshot, point: OperatingPoint, air: Air) -> _Point:
        drive_k, direction = point.drive_k, self._settings.direction
        if self._assumes_water and direction:
            drive_k = point.air_c - (self._rated.water_c if self._rated else _WATER_C[direction][0])
        rise_k = snapshot.values["water_out_temperature"] - point.water_c
        ratio = point.cooling_k / rise_k if abs(rise_k) >= LEAST_RISE_K and point.cooling_k * rise_k > 0 else math.nan
        opening = {"valve": snapshot.values["valve"], "water_flow": point.water_w_k}.get(
            self._opening, air.pace * ratio
        )
        return _Point(air.pace, opening, drive_k, point.cooling_k, ratio, air.sigma_k)

    def _why_not(self, snapshot: Snapshot, at: _Point) -> str | None:
        if why := snapshot.lacks("air_in_temperature", "air_out_temperature", self._opening, *self.sources):
            return why
        if math.isnan(at.drive_k):
            return 'it takes `water_in_temperature`, or duty = "cooling" or "heating"'
        if self._opening == "valve" and self._rated and at.opening < _RATED_VALVE:
            return "with no water meter, the rating holds only for a valve that is wide open"
        is_cracked = self._opening == "valve" and at.opening < _LEAST_VALVE
        is_telling = abs(at.drive_k) > LEAST_DRIVE_K and at.cooling_k * math.copysign(1, at.drive_k) >= LEAST_DRIVE_K
        return None if is_telling and at.pace > 0 and at.opening > 0 and not is_cracked else "the load is too light"

    def _take(self, time_s: float, ended: Ended) -> None:
        for row, seconds in ended:
            if row[2] * row[3] > 0:  # a mean over a change from heating to cooling says nothing
                self.health.take(time_s, row, seconds)
