"""The standing loss, measured by how the tank cools or warms while it stands, and judged against a frozen baseline."""

import math
from operator import add
from statistics import median

import numpy as np

from thermowatch.contract import Snapshot, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.online.baseline import Baseline
from thermowatch.online.prediction import Prediction
from thermowatch.tank.passes import HealthyMedian
from thermowatch.tank.storage import Change
from thermowatch.tank.vessel import Vessel

# The most that is taken for a loss: poorly insulated walls, and pipes that lead heat away, which grow with the size.
_WORST_W_M2_K, _FITTINGS_W_M_K = 2.0, 14.0
_METERED_FACTOR = 3.0  # where meters rule out a flow, a larger fall is still a loss
_AIR_C = {False: 15.0, True: 25.0}  # assumed around a hot tank and a cold one
_AIR_REACH_K, _CONSTANT_SIGMA_K, _AIR_SIGMA_K = 15.0, 4.0, 1.0
_LEAST_BLOCK_S, _LEAST_MEASUREMENT_S = 1200.0, 7200.0
_CLEAR_SIGMAS, _CREEP_SIGMAS = 4.5, 3.0  # a change's `clear` and `creep` are bounds of so many standard deviations
_WANTED_NOISE, _WORST_SIGMA, _LEAST_SIGMA = 0.15, 0.35, 0.08  # shares of the loss
_CONDUCTED_M = 0.3  # how far heat soaks in a day or two
_KEPT, _BASELINE_S, _MOST_COUNTED_S = 6, 86_400.0, 4 * 3600.0
_SECONDS, _EXPOSURE = 0, 2  # among the sums; the exposure is of the difference from the air, in K s


class Losses(Stateful):
    """Standing is cut into blocks. One counts if the tank stood before and after it too, for a flow is seen late."""

    saved = ("block", "held", "blocks", "sums", "spells", "measured", "pooled", "baseline")

    def __init__(self, vessel: Vessel, wiring: Wiring) -> None:
        self._vessel, self.has_air = vessel, "ambient_temperature" in wiring
        self._is_air_measured = self.has_air and "ambient_temperature" not in wiring.constants
        self._worst_w_k = _WORST_W_M2_K * vessel.area_m2 + _FITTINGS_W_M_K * vessel.volume_m3 ** (1 / 3)
        end = slice(-2, None) if vessel.stores_cold else slice(2)
        beyond_m = vessel.height_m - vessel.probe_heights_m[-1] if vessel.stores_cold else vessel.probe_heights_m[0]
        self._end_share = (beyond_m < _CONDUCTED_M) * abs(vessel.stores_cold - float(vessel.probe_places[end].mean()))
        self._most_at_the_end = _end_over_rest(vessel, self._end_share)
        self.trickle = self._worst_w_k / vessel.capacity_j  # what the worst walls lose for one kelvin
        self.difference_k, self._air_reach_k, self.lacks_air = 0.0, _AIR_REACH_K, False
        self.sums, self.spells = [0.0] * 5, 0
        self.measured: list[list[float]] = []  # the latest coefficients, each with its sigma
        self.pooled = [math.nan, math.nan]  # their weighted mean, and its variance
        self.reset_baseline()
        self.forget()

    def forget(self) -> None:
        self.block, self.held, self.blocks = [0.0] * 5, [0.0] * 5, 0

    def reset_baseline(self) -> None:
        self.baseline = Baseline(HealthyMedian(), _BASELINE_S)

    def read(self, snapshot: Snapshot, mean_warmth: float) -> None:
        vessel, air_c = self._vessel, snapshot.values["ambient_temperature"]
        self.lacks_air = self.has_air and air_c != air_c
        self._air_reach_k = _AIR_REACH_K if air_c != air_c else 2 * self._air_sigma_k
        air_c = air_c if air_c == air_c else _AIR_C[vessel.stores_cold]
        self.difference_k = vessel.charging_rise * (air_c - vessel.cold_c - vessel.span_k * mean_warmth)

    @property
    def _air_sigma_k(self) -> float:
        return _AIR_SIGMA_K if self._is_air_measured else _CONSTANT_SIGMA_K

    @property
    def coefficient_w_k(self) -> Prediction | None:
        if not self.measured:
            return None
        value, variance = self.pooled
        air = self._air_sigma_k / max(abs(self.difference_k), self._air_sigma_k)
        return Prediction(value, math.sqrt(variance + value**2 * (_LEAST_SIGMA**2 + air**2)))

    @property
    def rate(self) -> float:
        """In design capacities a second; 0 until it has been measured."""
        return self.measured[-1][0] * self.difference_k / self._vessel.capacity_j if self.measured else 0.0

    def bounds(self, *, is_metered: bool) -> tuple[float, float]:
        """The least and the most that the rate could be."""
        most = self.trickle * (_METERED_FACTOR if is_metered else 1.0)
        least_k, most_k = self.difference_k - self._air_reach_k, self.difference_k + self._air_reach_k
        return most * min(least_k, 0.0), most * max(most_k, 0.0)

    def coefficients_w_k(self) -> tuple[float, float] | str:
        """That of the baseline and the latest, or why there are none."""
        if not self._is_air_measured:
            return "no measured ambient temperature"
        if isinstance(healthy := self.baseline.reference, HealthyMedian) and self.baseline.is_fitted and self.measured:
            return healthy.value, median(each for each, _ in self.measured)
        return f"the baseline has {self.baseline.gathered_s / 3600:.0f} of its {_BASELINE_S / 3600:.0f} h of standing"

    def learn(self, time_s: float, change: Change, *, stands: bool) -> None:
        if not stands or self.lacks_air:
            if self.blocks or self.block[_SECONDS]:
                self.forget()
            return
        terms = change.seconds, -change.gained, self.difference_k * change.seconds, change.creep, -change.at_return
        self.block = block = list(map(add, self.block, terms))
        # By then, any flow that is no loss has shown itself.
        if block[_SECONDS] < _LEAST_BLOCK_S or abs(block[_EXPOSURE]) * self.trickle < change.clear:
            return
        self.blocks += 1
        if self.blocks > 2:
            self.sums = list(map(add, self.sums, self.held))
            self.spells += self.blocks == 3 or not self.spells
            self._conclude(time_s, change.clear / _CLEAR_SIGMAS * math.sqrt(self.spells))
        self.held, self.block = block, [0.0] * 5

    def _conclude(self, time_s: float, noise: float) -> None:
        """Within a spell the blocks' noise cancels, for each begins where the last one ended."""
        seconds, spent, exposure, creep, at_return = self.sums
        # In a small tank the last probe also conducts to unseen water beyond it, as under a coil. That is no loss.
        others = (spent - self._end_share * at_return) / (1 - self._end_share)
        if others * exposure > 0 and at_return / others > self._most_at_the_end:
            spent -= self._end_share * (at_return - self._most_at_the_end * others)
        if seconds < _LEAST_MEASUREMENT_S or noise > _WANTED_NOISE * abs(spent):
            return
        self.sums, self.spells = [0.0] * 5, 0
        sigma = math.hypot(noise, creep / _CREEP_SIGMAS) / abs(spent)
        if spent * exposure > 0 and sigma < _WORST_SIGMA:
            found_w_k = spent / exposure * self._vessel.capacity_j
            self.measured = [*self.measured, [found_w_k, sigma * found_w_k]][-_KEPT:]
            self.pooled = _pooled(self.measured)
            if self._is_air_measured and not self.baseline.is_fitted:
                self.baseline.take(time_s, np.array([found_w_k]), min(seconds, _MOST_COUNTED_S))


def _end_over_rest(vessel: Vessel, end_share: float) -> float:
    """The surface for each litre in this share of the tank at one end, over that in the rest."""
    floor_m2 = vessel.volume_m3 / vessel.height_m
    walls_m2 = vessel.area_m2 - 2 * floor_m2
    return (walls_m2 + floor_m2 / end_share) / (walls_m2 + floor_m2 / (1 - end_share)) if end_share else math.inf


def _pooled(measured: list[list[float]]) -> list[float]:
    total = sum(sigma**-2 for _, sigma in measured)
    mean = sum(each / sigma**2 for each, sigma in measured) / total
    return [mean, (1 + sum(((each - mean) / sigma) ** 2 for each, sigma in measured)) / total]
