"""Where the surface is, and which probes it has left in the air."""

import math

from thermowatch.contract import Snapshot, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.tank.vessel import Vessel

_PLAY, _AWASH = 0.002, 0.01  # of the height: ripples move the level by the first, and bare a probe within the second


class Surface(Stateful):
    saved = ("height_m",)

    def __init__(self, vessel: Vessel, wiring: Wiring) -> None:
        self._vessel, self._is_wired = vessel, "level" in wiring
        self.height_m, self.place = vessel.height_m, 1.0
        self.why_not: str | None = None

    def read(self, snapshot: Snapshot, readings: list[float]) -> list[float]:
        """The readings, with NaN for those in the air. A level that has failed stays where it was."""
        if not self._is_wired:
            return readings
        vessel, level_m, self.why_not = self._vessel, snapshot.values["level"], snapshot.lacks("level")
        if level_m == level_m:
            play_m = _PLAY * vessel.height_m
            self.height_m = min(max(self.height_m, level_m - play_m), level_m + play_m, vessel.height_m)
        self.place = float(vessel.places(self.height_m))
        wet_m = self.height_m - _AWASH * vessel.height_m
        return [x if at_m < wet_m else math.nan for at_m, x in zip(vessel.probe_heights_m, readings, strict=True)]
