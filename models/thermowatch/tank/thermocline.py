"""Thickness and height in metres, or why there are none."""

import math
from typing import NamedTuple

from thermowatch.tank.front import Tracker
from thermowatch.tank.sigmoid import offset_of
from thermowatch.tank.vessel import Vessel

Z_90 = 1.645
THICKNESS_CLASSES = (*(f"{metres}-{metres + 1} m" for metres in range(6)), "6+ m")
NO_THERMOCLINE = "no thermocline: the temperature has no step of a quarter of the design span"
_CALIBRATION = 0.68  # the fit's assumed errors are cautious; with this, 90% intervals hold on simulated fronts
_SHAPE_SIGMA, _SKEW_SIGMA = 0.012, 0.06  # no front is quite the sigmoid, and a lopsided one least
_SMALLEST_STEP = 0.25
_WHOLE_STEP, _NEAR_DESIGN = 0.65, 0.25


class Thermocline(NamedTuple):
    thickness_m: float
    sigma: float  # of the logarithm of the thickness
    height_m: float
    height_sigma_m: float

    @property
    def is_confident(self) -> bool:
        """Good enough to teach the learners."""
        return self.sigma < 0.1

    @property
    def is_fair(self) -> bool:
        """Good enough to be averaged over a pass."""
        return self.sigma < 0.15


def thickness_class(thickness_m: float) -> str:
    return THICKNESS_CLASSES[min(int(thickness_m), len(THICKNESS_CLASSES) - 1)]


def thickness_interval(thickness_m: float, sigma: float, height_m: float) -> tuple[float, float]:
    spread = math.exp(Z_90 * min(sigma, 2.0))
    return thickness_m / spread, max(min(thickness_m * spread, height_m), thickness_m)


def measure(tracker: Tracker, places: list[float], vessel: Vessel, cutoff: float) -> Thermocline | str:
    """`places` are those of the working probes."""
    if (front := tracker.front) is None or front.over - front.under < _SMALLEST_STEP:
        return NO_THERMOCLINE
    under, over, centre, width, skew, tails, width_sigma, centre_sigma = front
    low, middle, high = [centre + width / 2 * offset_of(share, skew, tails) for share in (cutoff, 0.5, 1 - cutoff)]
    # With one probe beyond it, only a whole step that reaches the design temperature is known to have ended.
    is_whole = over - under > _WHOLE_STEP
    if low < places[0] or (middle < places[1] and not (is_whole and under < _NEAR_DESIGN)):
        return "the thermocline reaches under the lowest working probe"
    if high > places[-1] or (middle > places[-2] and not (is_whole and over > 1 - _NEAR_DESIGN)):
        return "the thermocline reaches over the highest working probe"
    if width < 1.01 * vessel.thinnest:
        return "the step is sharper than water allows, so the probes do not show its thickness"
    thickness_m = vessel.height_at_m(high) - vessel.height_at_m(low)
    height_sigma_m = math.hypot(centre_sigma / width, _SKEW_SIGMA * skew) * width * thickness_m / (high - low)
    sigma = math.hypot(_CALIBRATION * width_sigma, _SHAPE_SIGMA, _SKEW_SIGMA * skew, tracker.tail_sigma)
    return Thermocline(thickness_m, sigma, vessel.height_at_m(middle), height_sigma_m)
