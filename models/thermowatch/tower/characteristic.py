"""A tower's Merkel characteristic, learned from its cold water by an extended Kalman filter.

The logarithm of the Merkel number is linear in those of the water and air flows, with small terms for hot water and
dry air. Where the flows are not both known in kg/s, the scale of their ratio is learned too. As every prediction
goes through Merkel's integral, it stays between the wet bulb and the hot water in any weather.
"""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.learning.state import Stateful
from thermowatch.physics import moist_air
from thermowatch.tower.merkel import cold_water_c, merkel_number
from thermowatch.tower.weather import Ambient

# Five weights give ln(Merkel number): 1, water, air, hot water, dryness. Two give ln(L/G): 1, air.
_PRIOR = (0.0, -0.6, 0.6, 0.0, 0.0, 0.0, -1.0)
_PRIOR_SIGMAS_BY_MASS = (0.3, 0.15, 0.15, 0.05, 0.03, 0.07, 0.05)
_PRIOR_SIGMAS_RELATIVE = (0.3, 0.15, 0.25, 0.05, 0.03, 0.35, 0.3)
_MERKEL, _RATIO = slice(0, 5), slice(5, 7)
_SENSOR_SIGMA_K, _FILL_SIGMA = 0.12, 0.015  # the second is a share of the range
_SHARED_ERROR_SAMPLES = 3.0  # weather errors last for hours, so a sample counts for less than one
_OUTLIER_SIGMAS = 2.5
_NUDGE = 0.02
_TRICKLE = 0.02  # of the first point's flow: what a shut meter may read
_TRIAL_POINTS = 5


class Duty(NamedTuple):
    """What goes into the tower. A flow that is not known in kg/s may be in any unit."""

    hot_c: float
    water: float
    air: float
    ambient: Ambient
    air_doubt: float = 0.0


class Outlet(NamedTuple):
    cold_c: float
    model_sigma_k: float  # from not knowing the characteristic
    noise_sigma_k: float  # from weather and sensors
    gradient: np.ndarray  # by the weights


class Characteristic(Stateful):
    saved = ("points", "origin", "weights", "covariance")

    def __init__(self, by_mass: bool) -> None:
        self._by_mass = by_mass
        self._prior_variances = np.square(_PRIOR_SIGMAS_BY_MASS if by_mass else _PRIOR_SIGMAS_RELATIVE)
        self.points = 0
        self.origin = [1.0, 1.0, 0.0, 0.0]  # the first point's water, air, hot water and dryness
        self.weights = np.array(_PRIOR)
        self.covariance = np.diag(self._prior_variances)

    def cold_c(self, duty: Duty) -> float:
        merkel, ratio = self._fill(self._features(duty))
        return float(cold_water_c(merkel, duty.hot_c, duty.ambient.enthalpy_j_kg, ratio, duty.ambient.pressure_pa))

    def predict(self, duty: Duty) -> Outlet:
        features, ambient = self._features(duty), duty.ambient
        merkel, ratio = self._fill(features)
        hot_c, air_j_kg, pressure_pa = duty.hot_c, ambient.enthalpy_j_kg, ambient.pressure_pa
        cold_c = cold_water_c(merkel, hot_c, air_j_kg, ratio, pressure_pa)
        by_merkel_k = (cold_water_c(merkel * (1 + _NUDGE), hot_c, air_j_kg, ratio, pressure_pa) - cold_c) / _NUDGE
        by_ratio_k = (cold_water_c(merkel, hot_c, air_j_kg, ratio * (1 + _NUDGE), pressure_pa) - cold_c) / _NUDGE
        weather_k = cold_water_c(merkel, hot_c, air_j_kg + ambient.enthalpy_sigma_j_kg, ratio, pressure_pa) - cold_c
        gradient = features * np.array(5 * [by_merkel_k] + 2 * [by_ratio_k])
        fans_k = duty.air_doubt * (by_ratio_k - by_merkel_k)
        noise_k = math.hypot(_SENSOR_SIGMA_K, _FILL_SIGMA * (hot_c - cold_c), weather_k, fans_k)
        return Outlet(cold_c, math.sqrt(abs(gradient @ self.covariance @ gradient)), noise_k, gradient)

    def learn(self, duty: Duty, cold_c: float, forget: float = 0.0) -> None:
        """`forget` is the share of what is known that gives way to the prior's doubt first."""
        if self.points < _TRIAL_POINTS and abs(self._features(duty)[1:3]).max() > -math.log(_TRICKLE) / 2:
            self.points = 0  # the first point was no real operation, or this one is not
        if not self.points and not self._start(duty, cold_c):
            return
        self.covariance = (1 - forget) * self.covariance + forget * np.diag(self._prior_variances)
        expected_c, model_k, noise_k, gradient = self.predict(duty)
        miss_k, variance = cold_c - expected_c, model_k**2 + _SHARED_ERROR_SAMPLES * noise_k**2
        variance = max(variance, (miss_k / _OUTLIER_SIGMAS) ** 2)
        spread = self.covariance @ gradient
        self.weights = self.weights + spread * miss_k / variance
        self.covariance = self.covariance - np.outer(spread, spread) / variance
        self.points += 1

    def is_trickle(self, water: float) -> bool:
        return self.points >= _TRIAL_POINTS and water < _TRICKLE * self.origin[0]

    def describe(self) -> dict[str, str | float]:
        facts: dict[str, str | float] = {"steady points": self.points}
        if self.points and self._by_mass:
            facts |= {"Merkel number": math.exp(self.weights[0]), "at L/G": self.origin[0] / self.origin[1]}
        if self.points:
            facts |= {"exponent of water flow": float(self.weights[1]), "exponent of air flow": float(self.weights[2])}
        return facts

    def _start(self, duty: Duty, cold_c: float) -> bool:
        """Put the prior through the first point."""
        hot_c, ambient = duty.hot_c, duty.ambient
        saturated_j_kg = moist_air.enthalpy_j_kg(hot_c, moist_air.saturation_ratio(hot_c, ambient.pressure_pa))
        most_ratio = (saturated_j_kg - ambient.enthalpy_j_kg) / (moist_air.WATER_J_KG_K * (hot_c - cold_c))
        ratio = min(duty.water / duty.air, 0.9 * most_ratio) if self._by_mass else 0.65 * most_ratio
        merkel = merkel_number(hot_c, cold_c, ambient.enthalpy_j_kg, ratio, ambient.pressure_pa)
        if not (0 < merkel < math.inf and ratio > 0):
            return False
        self.origin = [duty.water, duty.air, hot_c, ambient.depression_k]
        self.weights = np.array([math.log(merkel), *_PRIOR[1:5], math.log(ratio), _PRIOR[6]])
        self.covariance = np.diag(self._prior_variances)
        return True

    def _features(self, duty: Duty) -> np.ndarray:
        water, air, hot_c, depression_k = self.origin
        log_air, warmth = math.log(duty.air / air), (duty.hot_c - hot_c) / 10
        dryness = (duty.ambient.depression_k - depression_k) / 15
        return np.array([1.0, math.log(duty.water / water), log_air, warmth, dryness, 1.0, log_air])

    def _fill(self, features: np.ndarray) -> tuple[float, float]:
        """The Merkel number and L/G."""
        terms = (self.weights * features).tolist()
        log_merkel, log_ratio = sum(terms[_MERKEL]), sum(terms[_RATIO]) + float(features[1])
        return math.exp(min(log_merkel, 5.0)), math.exp(min(log_ratio, 10.0))
