"""A tower's Merkel characteristic, fitted to its cold water: point by point by a Kalman filter, or all at once.

The logarithm of the Merkel number is linear in those of the water and air flows, with small terms for hot water and
dry air. Where the flows are not both known in kg/s, the scale of their ratio is fitted too. As every prediction
goes through Merkel's integral, it stays between the wet bulb and the hot water in any weather.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from thermowatch.learning.state import State, Stateful
from thermowatch.physics import moist_air
from thermowatch.physics.merkel import cold_water_c, merkel_number

# Five weights give ln(Merkel number): 1, water, air, hot water, dryness. Two give ln(L/G): 1, air.
# Fills follow about (L/G)^-0.6, with exponents from -0.35 to -1.1.
_PRIOR = (0.0, -0.6, 0.6, 0.0, 0.0, 0.0, -1.0)
_PRIOR_SIGMAS_BY_MASS = (0.3, 0.15, 0.15, 0.05, 0.03, 0.07, 0.05)
_PRIOR_SIGMAS_RELATIVE = (0.3, 0.15, 0.25, 0.05, 0.03, 0.35, 0.3)
# A baseline must carry far, so it stays close to the theory: one exponent for both flows, and next to no weather terms.
_HEALTHY_SIGMAS_BY_MASS = (1.0, 0.1, 0.1, 0.015, 0.015, 0.07, 0.05)
_HEALTHY_SIGMAS_RELATIVE = (1.0, 0.1, 0.1, 0.015, 0.015, 0.5, 0.1)
_SHARED_EXPONENT_SIGMAS = (0.0, -0.15, 0.15, 0.0, 0.0, 0.0, 0.0)
_START_K = 0.5  # of approach and range, at the least
_SENSOR_SIGMA_K, _FILL_SIGMA = 0.12, 0.015  # the second is a share of the range
_SHARED_ERROR_POINTS = 3.0  # weather errors last for hours, so a point counts for less than one
_OUTLIER_SIGMAS = 2.5
_NUDGE = 0.02
_TRICKLE = 0.02  # of the first point's flow: what a shut meter may read
_TRIAL_POINTS = 5


class Flows(NamedTuple):
    """How a tower's flows are known."""

    by_mass: bool  # both are in kg/s
    air_by_volume: bool  # and the air's mass is reckoned from a volume
    air_scale: (
        float  # what settings make the air flow in proportion to, or 0. A corrected one rescales what was learned
    )


class Inlet(NamedTuple):
    """What goes into the fill. A flow that is not known in kg/s may be in any unit."""

    hot_c: float
    water: float
    air: float
    air_doubt: float  # relative, of the ratio of the flows
    wet_bulb_c: float
    depression_k: float  # of the dew point
    air_j_kg: float
    air_sigma_j_kg: float
    pressure_pa: float

    @property
    def exhaust_c(self) -> float:
        """A guess, for its density."""
        return 0.6 * self.hot_c + 0.4 * self.wet_bulb_c


class Outlet(NamedTuple):
    cold_c: float
    model_sigma_k: float  # from not knowing the characteristic
    noise_sigma_k: float  # from weather and sensors
    gradient: np.ndarray  # by the weights


class Characteristic(Stateful):
    saved = ("points", "origin", "weights", "covariance", "fan_m3_s")

    def __init__(self, flows: Flows) -> None:
        self._by_mass, self.fan_m3_s = flows.by_mass, flows.air_scale
        self._prior_covariance = np.diag(np.square(_PRIOR_SIGMAS_BY_MASS if flows.by_mass else _PRIOR_SIGMAS_RELATIVE))
        self.points = 0
        self.origin = [1.0, 1.0, 0.0, 0.0]  # the first point's water, air, hot water and dryness
        self.weights, self.covariance = np.array(_PRIOR), self._prior_covariance

    def cold_c(self, inlet: Inlet) -> float:
        merkel, ratio = self._fill(self._features(inlet))
        return cold_water_c(merkel, inlet.hot_c, inlet.air_j_kg, ratio, inlet.pressure_pa)

    def predict(self, inlet: Inlet) -> Outlet:
        merkel, ratio = self._fill(features := self._features(inlet))
        hot_c, air_j_kg, pressure_pa = inlet.hot_c, inlet.air_j_kg, inlet.pressure_pa
        cold_c = cold_water_c(merkel, hot_c, air_j_kg, ratio, pressure_pa)
        by_merkel_k = (cold_water_c(merkel * (1 + _NUDGE), hot_c, air_j_kg, ratio, pressure_pa) - cold_c) / _NUDGE
        by_ratio_k = (cold_water_c(merkel, hot_c, air_j_kg, ratio * (1 + _NUDGE), pressure_pa) - cold_c) / _NUDGE
        weather_k = cold_water_c(merkel, hot_c, air_j_kg + inlet.air_sigma_j_kg, ratio, pressure_pa) - cold_c
        gradient = features * np.array(5 * [by_merkel_k] + 2 * [by_ratio_k])
        fans_k = inlet.air_doubt * (by_ratio_k - by_merkel_k)
        noise_k = math.hypot(_SENSOR_SIGMA_K, _FILL_SIGMA * (hot_c - cold_c), weather_k, fans_k)
        return Outlet(cold_c, math.sqrt(abs(gradient @ self.covariance @ gradient)), noise_k, gradient)

    def learn(self, inlet: Inlet, cold_c: float, forget: float = 0.0) -> Outlet | None:
        """Returns what it had predicted, unless it starts anew. `forget` is the share that gives way to the prior."""
        if 0 < self.points < _TRIAL_POINTS and self._is_unlike(inlet, cold_c):
            self.points = 0  # the first point was no real operation, or this one is not
        if not self.points and not self._start(inlet, cold_c):
            return None
        self.covariance = (1 - forget) * self.covariance + forget * self._prior_covariance
        expected_c, model_k, noise_k, gradient = outlet = self.predict(inlet)
        miss_k, variance = cold_c - expected_c, model_k**2 + _SHARED_ERROR_POINTS * noise_k**2
        variance = max(variance, (miss_k / _OUTLIER_SIGMAS) ** 2)
        spread = self.covariance @ gradient
        self.weights = self.weights + spread * miss_k / variance
        self.covariance = self.covariance - np.outer(spread, spread) / variance
        self.points += 1
        return outlet if self.points > 1 else None

    def start_healthy(self, inlet: Inlet, cold_c: float) -> None:
        """The prior of a baseline, near this point even if a hygrometer's error makes it look impossible."""
        cold_c = max(cold_c, inlet.wet_bulb_c + _START_K)
        self._start(inlet._replace(hot_c=max(inlet.hot_c, cold_c + _START_K)), cold_c)
        own = np.diag(np.square(_HEALTHY_SIGMAS_BY_MASS if self._by_mass else _HEALTHY_SIGMAS_RELATIVE))
        self.covariance = own + np.outer(_SHARED_EXPONENT_SIGMAS, _SHARED_EXPONENT_SIGMAS)

    def fit(
        self, inlets: Sequence[Inlet], colds_c: np.ndarray, sigmas_k: np.ndarray, prior: np.ndarray, doubt: np.ndarray
    ) -> None:
        """The likeliest weights, from the `prior` ones and their covariance. A wild point counts for little."""
        variances, axes = np.linalg.eigh(doubt)
        root = axes * np.sqrt(np.maximum(variances, 1e-12))
        features, given = np.array([self._features(inlet) for inlet in inlets]), Inlet(*np.array(inlets).T)

        def misses(steps: np.ndarray) -> np.ndarray:
            terms = features * (prior + root @ steps)
            merkel = np.exp(np.clip(terms[:, :5].sum(axis=1), -10.0, 5.0))
            ratio = np.exp(np.minimum(terms[:, 5:].sum(axis=1) + features[:, 1], 10.0))
            sigmas = (cold_water_c(merkel, given.hot_c, given.air_j_kg, ratio, given.pressure_pa) - colds_c) / sigmas_k
            return np.append(_OUTLIER_SIGMAS * np.arcsinh(sigmas / _OUTLIER_SIGMAS), steps)

        found = least_squares(misses, np.linalg.solve(root, self.weights - prior), ftol=1e-4, max_nfev=30)
        self.weights, self.covariance = prior + root @ found.x, root @ np.linalg.inv(found.jac.T @ found.jac) @ root.T
        self.points = len(inlets)

    def offsets(self, inlet: Inlet) -> list[float]:
        """From the first point: the logarithms of water and air, the hot water and the dryness, each about 0 ± 1."""
        water, air, hot_c, depression_k = self.origin
        flows = [math.log(inlet.water / water), math.log(inlet.air / air)]
        return [*flows, (inlet.hot_c - hot_c) / 10, (inlet.depression_k - depression_k) / 15]

    def is_trickle(self, water: float) -> bool:
        return self.points >= _TRIAL_POINTS and water < _TRICKLE * self.origin[0]

    def describe(self) -> dict[str, str | float]:
        facts: dict[str, str | float] = {"steady points": self.points}
        if self.points and self._by_mass:
            facts |= {"Merkel number": math.exp(self.weights[0]), "at L/G": self.origin[0] / self.origin[1]}
        if self.points:
            facts |= {"exponent of water flow": float(self.weights[1]), "exponent of air flow": float(self.weights[2])}
        return facts

    def restore(self, state: State) -> None:
        super().restore(state | {"origin": list(state["origin"]), "fan_m3_s": self.fan_m3_s})
        if state["fan_m3_s"] and self.fan_m3_s:
            self.origin[1] *= self.fan_m3_s / state["fan_m3_s"]

    def _is_unlike(self, inlet: Inlet, cold_c: float) -> bool:
        """Whether its flows are far from the first point's, or it contradicts a first point that stands alone."""
        expected_c, model_k, noise_k, _ = self.predict(inlet)
        contradicts = self.points == 1 and abs(cold_c - expected_c) > _OUTLIER_SIGMAS * math.hypot(model_k, noise_k)
        return contradicts or max(map(abs, self.offsets(inlet)[:2])) > -math.log(_TRICKLE) / 2

    def _start(self, inlet: Inlet, cold_c: float) -> bool:
        """Put the prior through the first point. Without both flows, the L/G is taken as 65% of the most possible."""
        room_j_kg = moist_air.saturation_enthalpy_j_kg(inlet.hot_c, inlet.pressure_pa) - inlet.air_j_kg
        most_ratio = room_j_kg / (moist_air.WATER_J_KG_K * (inlet.hot_c - cold_c))
        ratio = min(inlet.water / inlet.air, 0.9 * most_ratio) if self._by_mass else 0.65 * most_ratio
        merkel = merkel_number(inlet.hot_c, cold_c, inlet.air_j_kg, ratio, inlet.pressure_pa)
        if not (0 < merkel < math.inf and ratio > 0):
            return False
        self.origin = [inlet.water, inlet.air, inlet.hot_c, inlet.depression_k]
        self.weights = np.array([math.log(merkel), *_PRIOR[1:5], math.log(ratio), _PRIOR[6]])
        self.covariance = self._prior_covariance
        return True

    def _features(self, inlet: Inlet) -> np.ndarray:
        offsets = self.offsets(inlet)
        return np.array([1.0, *offsets, 1.0, offsets[1]])

    def _fill(self, features: np.ndarray) -> tuple[float, float]:
        """The Merkel number and L/G."""
        terms = (self.weights * features).tolist()
        log_merkel, log_ratio = sum(terms[:5]), sum(terms[5:]) + float(features[1])
        return math.exp(min(log_merkel, 5.0)), math.exp(min(log_ratio, 10.0))
