"""Which of six sensors is wrong when the two sides disagree."""

import math

from thermowatch.liquid_exchanger.law import Films, Point
from thermowatch.liquid_exchanger.streams import RATES, Closure, Sensors, Streams
from thermowatch.online.balance import MAX_MISMATCH, mismatch
from thermowatch.online.sensors import Suspect

_CHANGE_SIGMA = 0.05  # of log conductance, from what it was when the sides last agreed
_LOSS_SIGMA, _LOSS_S = 0.15, 7 * 86_400.0  # after so long it may have fouled unseen; it seldom gains
_METER_FAULT_SHARE, _THERMOMETER_FAULT_K = 0.25, 2.0  # the sizes of middling faults
_MARGIN = 4.0  # in χ², which is odds of seven to one
_PROOF_S = 3600.0
_MOST_STRANGE = 2.0  # standard deviations: a plant may be run at new flows


class Arbiter(Suspect):
    """Each sensor is left out in turn. The wrong one is that without which the exchanger is most like itself."""

    saved = (*Suspect.saved, "is_alone", "agreed_s", "shift")

    def __init__(self) -> None:
        super().__init__(_PROOF_S)
        self.is_alone = False  # or else the fault is only known to be on that side
        self.agreed_s, self.shift = -math.inf, 0.0  # when the sides last agreed, and log UA from the law's then

    def see(self, sensors: Sensors, law: Films, read: Closure, time_s: float, seconds: float) -> None:
        """A steady sample with all six."""
        share = MAX_MISMATCH / (1 if self.place is None else 2)
        if mismatch(*read.sides_w) <= share:
            if law.fitted and math.isfinite(shift := _shift(law, Point.measure(sensors, read))):
                self.agreed_s, self.shift = time_s, shift + (self.shift - shift) * math.exp(-seconds / _PROOF_S)
            self.acquit(seconds)
        if not read.disagrees(share):
            return
        loss_sigma = math.hypot(_CHANGE_SIGMA, _LOSS_SIGMA * min(abs(time_s - self.agreed_s) / _LOSS_S, 1.0))
        costs = [self._cost(sensors, law, read.given, place, loss_sigma) for place in range(6)]
        best = costs.index(min(costs))
        rivals = [place for place, cost in enumerate(costs) if not cost > costs[best] + _MARGIN]
        if self.is_proven and self.place not in rivals:
            self.acquit(seconds)
        else:
            self.is_alone = self.is_proven or len(rivals) == 1
            is_one_side = self.is_proven or all(place // 3 == best // 3 for place in rivals)
            self.accuse(is_one_side, seconds, best, is_sure=self.is_alone)

    def _cost(self, sensors: Sensors, law: Films, given: Streams, place: int, loss_sigma: float) -> float:
        """As a χ², how unlikely it is that this sensor is the wrong one."""
        closed = (rest := sensors.close(given.without(place))).closed
        if not (closed.hot_w_k > 0 and closed.cold_w_k > 0 and rest.is_possible):
            return math.inf
        if math.isnan((at := Point.measure(sensors, rest)).log_conductance):
            return math.inf
        error = given[place] - closed[place]
        size = error / closed[place] / _METER_FAULT_SHARE if place in RATES else error / _THERMOMETER_FAULT_K
        cost = 2 * math.log1p(size**2)  # Cauchy's law: large faults are rare, but none is out of the question
        if law.fitted:
            strange = [min(abs(float(each)), _MOST_STRANGE) for each in law.strangeness(at)]
            change, new_flows_sigma = _shift(law, at) - self.shift, _CHANGE_SIGMA * max(math.hypot(*strange) - 1, 0.0)
            cost += (change / math.hypot(_CHANGE_SIGMA if change > 0 else loss_sigma, new_flows_sigma)) ** 2
            cost += sum(each**2 for each in strange)
        return cost


def _shift(law: Films, at: Point) -> float:
    return float(at.log_conductance - law.log_conductance(at)) if at.hot_w_k > 0 and at.cold_w_k > 0 else math.nan
