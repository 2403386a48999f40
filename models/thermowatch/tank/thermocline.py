"""Thickness and height in metres, or why there are none. The thickness is a blend, scored as the front moves on."""

import math
from bisect import bisect_right
from typing import NamedTuple

from thermowatch.learning.state import Stateful
from thermowatch.online.blend import Blend, Parts
from thermowatch.online.labels import AwaitingLabels
from thermowatch.online.prediction import Prediction
from thermowatch.physics.thermocline import fit_sigmoid
from thermowatch.tank.front import Tracker
from thermowatch.tank.kind import THICKNESS_CLASSES
from thermowatch.tank.learners import NetworkLearner, features
from thermowatch.tank.sigmoid import edges
from thermowatch.tank.vessel import Vessel

NO_THERMOCLINE = "no thermocline: the temperature has no step of a quarter of the design span"
_SMALLEST_STEP = 0.25
_WHOLE_STEP, _NEAR_DESIGN = 0.65, 0.25
# A fit claims the error that it would have on an ideal front, and the network that on simulated ones. Real water is
# less kind, so each claim starts this many times wider. Labels then move it, either way.
_CAUTIONS = {"tracked": 1.6, "one profile": 4.0, "network": 3.0}
_SHAPE_SIGMA = 0.1  # by so much the paper's sigmoid misses the thickness of a front of another shape
_LEAST_SIGMA = 0.01  # the lopsided sigmoid's own miss. No label can show it, for the label has it too
_CONFIDENT_SIGMA, _FAIR_SIGMA = 0.14, 0.2
_FITTED_PROBES, _FITTED_WIDTHS = 5, 1.5  # the nearest, or all within this distance, so that a second step is left out
_STRIDE, _LATE = 1 / 3, 2 / 3  # in spacings: how often a prediction is kept, and how much later its label comes
_NOTHING = (math.nan, math.nan)


class Thermocline(NamedTuple):
    """As the tracked front alone shows it."""

    thickness_m: float
    sigma: float  # of the logarithm of the thickness, as the fit claims it
    height_m: float
    height_sigma_m: float
    place: float
    width: float  # in places
    tail_sigma: float  # the part of `sigma` that uneven water causes, which misleads every method alike

    @property
    def is_confident(self) -> bool:
        """Good enough to teach the learners."""
        return self.sigma < _CONFIDENT_SIGMA

    @property
    def is_fair(self) -> bool:
        """Good enough to be averaged over a pass, and to score the blend."""
        return self.sigma < _FAIR_SIGMA


def thickness_class(thickness_m: float) -> str:
    return THICKNESS_CLASSES[min(int(thickness_m), len(THICKNESS_CLASSES) - 1)]


def measure(tracker: Tracker, places: list[float], vessel: Vessel, cutoff: float) -> Thermocline | str:
    """`places` are those of the working probes."""
    if (front := tracker.front) is None or front.over - front.under < _SMALLEST_STEP:
        return NO_THERMOCLINE
    under, over, centre, width, skew, tails, width_sigma, centre_sigma = front
    low, middle, high = edges(centre, width, skew, tails, cutoff)
    # With one probe beyond it, only a whole step that reaches the design temperature is known to have ended.
    is_whole = over - under > _WHOLE_STEP
    if low < places[0] or (middle < places[1] and not (is_whole and under < _NEAR_DESIGN)):
        return "the thermocline reaches under the lowest working probe"
    if high > places[-1] or (middle > places[-2] and not (is_whole and over > 1 - _NEAR_DESIGN)):
        return "the thermocline reaches over the highest working probe"
    if width < 1.01 * vessel.thinnest:
        return "the step is sharper than water allows, so the probes do not show its thickness"
    thickness_m = vessel.height_at_m(high) - vessel.height_at_m(low)
    height_m, height_sigma_m = vessel.height_at_m(middle), centre_sigma * thickness_m / (high - low)
    sigma = math.hypot(width_sigma, tail_sigma := tracker.tail_sigma)
    return Thermocline(thickness_m, sigma, height_m, height_sigma_m, centre, width, tail_sigma)


class Thickness(Stateful):
    """Blends the logarithm of the thickness. A prediction's label is the tracked one when a probe has seen more."""

    saved = ("blend", "awaiting", "others", "place", "travel")

    def __init__(self, vessel: Vessel, cutoff: float, network: NetworkLearner | None) -> None:
        self._vessel, self._cutoff, self._network = vessel, cutoff, network
        self.blend = Blend()
        self.forget()

    def forget(self) -> None:
        """A new front is no label for the old one."""
        self.awaiting = AwaitingLabels(4)
        self.others: list[float] = []  # the value and sigma of each part that reads one profile, at the last look
        self.place, self.travel = math.inf, 0.0  # the travel, in spacings, is the clock by which labels are late

    def look(self, readings: list[float], found: Thermocline, spacing: float, *, has_changed: bool) -> None:
        """Ask the parts that read one profile. They are slow, and beside a confident front would get no weight."""
        if found.is_confident:
            self.others = []
        elif has_changed or not self.others:
            seen = self._network and features(readings, self._vessel)
            others = self._fit(readings, found), self._network.estimate(seen) if self._network and seen else _NOTHING
            thinness = max(spacing / found.width, 1.0)  # the fewer probes a front spans, the less one profile shows
            self.others = [
                number
                for value, sigma in others
                for number in (value, math.hypot(thinness**2 * sigma, found.tail_sigma))
            ]

    def predict(self, found: Thermocline) -> Prediction:
        value, sigma = self.blend.combine(_parts([math.log(found.thickness_m), found.sigma, *self.others]))
        return Prediction(value, math.hypot(sigma, _LEAST_SIGMA))

    def learn(self, found: Thermocline, spacing: float) -> None:
        if (moved := min(abs(found.place - self.place) / spacing, _LATE)) < _STRIDE:
            return
        self.place, self.travel, label = found.place, self.travel + moved, math.log(found.thickness_m)
        if found.is_fair and (row := self.awaiting.find(self.travel - _LATE, _STRIDE)) is not None:
            self.blend.score(_parts(row.tolist()), label, weight=moved)
        self.awaiting.keep(self.travel, [label, found.sigma, *self.others])

    def _fit(self, readings: list[float], found: Thermocline) -> tuple[float, float]:
        """The paper's fit, to the probes around the front."""
        pairs = zip(self._vessel.probe_heights_m, readings, strict=True)
        by_distance = sorted((abs(z_m - found.height_m), z_m, warmth) for z_m, warmth in pairs if warmth == warmth)
        count = max(bisect_right(by_distance, (_FITTED_WIDTHS * found.thickness_m,)), _FITTED_PROBES)
        _, heights_m, warmths = zip(*by_distance[:count], strict=True)
        if len(warmths) < _FITTED_PROBES or min(warmths) == max(warmths):
            return _NOTHING
        fit = fit_sigmoid(heights_m, warmths, self._cutoff)
        if not fit.thickness_error < 1:
            return _NOTHING
        return math.log(fit.thickness_m), math.hypot(fit.thickness_error, _SHAPE_SIGMA)


def _parts(row: list[float]) -> Parts:
    if len(row) == 2:  # as at most steps
        return {"tracked": Prediction(row[0], _CAUTIONS["tracked"] * row[1])}
    named = zip(_CAUTIONS.items(), row[::2], row[1::2], strict=False)
    return {name: Prediction(value, caution * sigma) for (name, caution), value, sigma in named if value == value}
