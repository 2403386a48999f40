"""The cold water to expect: a blend of a constant effectiveness, Merkel's characteristic, and a correction over it."""

import math

from thermowatch.learning.state import Stateful
from thermowatch.online.blend import Blend, Parts
from thermowatch.online.correction import Correction
from thermowatch.online.prediction import Prediction
from thermowatch.tower.characteristic import Characteristic, Flows, Inlet, Outlet

_FORGET_PER_POINT = 2e-4  # a month of points
_MEMORY_POINTS = 144  # a day of them
_WINDOW_POINTS = 12
_MIN_APPROACH_K = 0.3  # of a point to start from: less is lost in the thermometers' errors
_MAX_SIGMA_K = 2.5  # past this the interval is as wide as a tower's range
_EFFECTIVENESS_SIGMA = 0.1  # how far flows and weather move it
# How far ln(Merkel number) may be from the characteristic: in level and in each slope, and in the flows' curvatures.
_PRIOR_SIGMAS = (0.05,) * 6 + (0.1,) * 3


class ColdWater(Stateful):
    saved = ("characteristic", "effectiveness", "points", "correction", "blend")

    def __init__(self, flows: Flows, learners: bool) -> None:
        self._learners, self.characteristic = learners, Characteristic(flows)
        self._start()

    def _start(self) -> None:
        self.effectiveness, self.points = 0.0, 0
        self.correction, self.blend = Correction(_PRIOR_SIGMAS, _MEMORY_POINTS, _WINDOW_POINTS), Blend(_MEMORY_POINTS)

    def parts(self, inlet: Inlet) -> Parts | str:
        """Each method's prediction, or why there is none."""
        if not self.characteristic.points:
            return "it has not yet learned from water_out_temperature at a steady load"
        outlet, drive_k = self.characteristic.predict(inlet), inlet.hot_c - inlet.wet_bulb_c
        if outlet.model_sigma_k > _MAX_SIGMA_K:
            return "these flows are far from any that it has learned"
        parts = {"Merkel": Prediction(outlet.cold_c, sigma_k := math.hypot(outlet.model_sigma_k, outlet.noise_sigma_k))}
        if self.points:
            # At flows that are new to the characteristic, a constant is further off still.
            plain_sigma_k = _EFFECTIVENESS_SIGMA * drive_k * sigma_k / outlet.noise_sigma_k
            parts["plain"] = Prediction(inlet.hot_c - self.effectiveness * drive_k, plain_sigma_k)
        if self._learners:
            shift_k, sigma_k = self.correction.predict(self._features(inlet, outlet), sigma_k)
            parts["corrected"] = Prediction(min(max(outlet.cold_c + shift_k, inlet.wet_bulb_c), inlet.hot_c), sigma_k)
        return parts

    def learn(self, inlet: Inlet, cold_c: float) -> None:
        if not self.characteristic.points and cold_c < inlet.wet_bulb_c + _MIN_APPROACH_K:
            return
        if (outlet := self.characteristic.learn(inlet, cold_c, _FORGET_PER_POINT)) is None:
            self._start()
        elif self._learners:
            sigma_k = math.hypot(outlet.model_sigma_k, outlet.noise_sigma_k)
            self.correction.learn(self._features(inlet, outlet), cold_c - outlet.cold_c, sigma_k)
        self.points = min(self.points + 1, _MEMORY_POINTS)
        effectiveness = (inlet.hot_c - cold_c) / (inlet.hot_c - inlet.wet_bulb_c)
        self.effectiveness += (effectiveness - self.effectiveness) / self.points

    def _features(self, inlet: Inlet, outlet: Outlet) -> list[float]:
        water, air, warmth, dryness = self.characteristic.offsets(inlet)
        weather = (warmth, dryness, (inlet.wet_bulb_c - 15) / 10)
        by_merkel_k = float(outlet.gradient[0])
        return [by_merkel_k * term for term in (1.0, water, air, *weather, water * water, water * air, air * air)]
