"""From checked readings to the profile and its thermocline."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.learning.state import Stateful
from thermowatch.tank.front import Front, Tracker
from thermowatch.tank.profile import Profile
from thermowatch.tank.settings import TankSettings
from thermowatch.tank.thermocline import Thermocline, measure
from thermowatch.tank.vessel import Vessel

LAYERS = 50
_LAYER_PLACES = (np.arange(LAYERS) + 0.5) / LAYERS


class View(NamedTuple):
    """The inside of the tank at one time."""

    front: Front | None
    thermocline: Thermocline | str
    layers: np.ndarray  # the warmth of equal volumes, from the floor up
    reported: np.ndarray  # and at the heights to report


class Estimator(Stateful):
    saved = ("tracker", "profile")

    def __init__(self, settings: TankSettings, vessel: Vessel, heights_m: list[float]) -> None:
        self._vessel, self._cutoff = vessel, settings.cutoff
        self._places: list[float] = vessel.probe_places.tolist()
        self.tracker = Tracker(vessel)
        self.profile = Profile(vessel.probe_places, np.concatenate([_LAYER_PLACES, vessel.places(heights_m)]))

    def forget(self) -> None:
        self.tracker.forget()
        self.profile.forget()

    def update(self, elapsed: float, readings: list[float], lags: list[float], metered: float, slack: float) -> View:
        front, risen = self.tracker.update(elapsed, readings, lags, metered, slack)
        if math.isnan(risen):
            risen = 0.0 if math.isnan(metered) else self.tracker.gain * metered
        warmths = self.profile.update(elapsed, risen, front, np.array(readings))
        working = [place for place, reading in zip(self._places, readings, strict=True) if reading == reading]
        return View(front, measure(front, working, self._vessel, self._cutoff), warmths[:LAYERS], warmths[LAYERS:])
