"""What the air gains between its two thermometers with no help from a coil: the fan's heat, and their offset."""

import math
from typing import NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.exchanger.point import OperatingPoint
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.learning.state import Stateful

MAX_DRIFT_K = 1.0  # twice what a building's thermometers are sold to hold
_MOST_FAN_HEAT_K = 2.0  # 1,700 Pa from a fan that is 70% efficient
_UNKNOWN_SIGMA_K, KNOWN_SIGMA_K = 0.6, 0.3
# Layered air and the casing mislead two sound thermometers by so much at full speed, and by more in slower air. Air
# that is far from a room's temperature adds a share of that difference. LBNL's units show up to 4 K at a tenth speed.
_STRAY_K, _STRAY_SHARE, _ROOM_C = 1.6, 0.1, 21.0
_UNKNOWN_SPEED = 0.25
_BAND = math.log(1.5)  # of fan speeds or air flows that count as alike
_LEARNED_S, _LEAKY_MEMORY_S = 3600.0, 86_400.0
_GAIN_SIGMA, _PRIOR_SIGMA_K, _BALANCE_SIGMA_K = 0.05, 1.0, 0.3  # of two meters; of the fan's heat; of an hour's balance
_LEAST_FAN_HEAT_K = 0.5  # that a balance can tell from the thermometers' errors


class Air(NamedTuple):
    """The air's way past the coil at one moment."""

    pace: float  # its flow, or else the fan's speed, or else 1
    fan_heat_k: float  # with the offset
    sigma_k: float  # of that
    rise_k: float  # as the thermometers read
    stray_k: float
    idle_k: tuple[float, float]  # the least and the most rise that is no coil's doing, but for `stray_k`

    def unlearned(self) -> "Air":
        """As if any usual fan might be the cause."""
        return self._replace(idle_k=(min(self.idle_k[0], 0.0), max(self.idle_k[1], _MOST_FAN_HEAT_K)))

    def beyond(self, direction: float) -> float:
        """The cooling (1), heating (-1) or either (0) that only a coil can explain, where 1 is the least that shows."""
        cooled, heated = (self.idle_k[0] - self.rise_k) / self.stray_k, (self.rise_k - self.idle_k[1]) / self.stray_k
        return cooled if direction > 0 else heated if direction < 0 else max(cooled, heated)


class FanHeat(Stateful):
    """The first idle hour at each pace gives the fan's heat there. What changes later is the thermometers' drift.

    A coil that is never idle shows it in its first heat balances, as a gap that does not grow with the load.
    """

    saved = ("idle", "drift_k", "sums", "balanced_s", "by_balance_k", "highest_pace", "pinned_k")

    def __init__(self, settings: ExchangerSettings, wiring: Wiring) -> None:
        self._stated_k, self._balance_s, self._wiring = settings.fan_heat_kelvin, settings.baseline_time, wiring
        # A building's own supply-air thermometer is mostly after the fan, and that of a metered coil mostly is not.
        self._usual_k = 0.0 if settings.is_metered(wiring) else _MOST_FAN_HEAT_K / 2
        self.idle: dict[int, list[float]] = {}  # for each band of pace, the mean rise and its seconds
        self.drift_k = self.balanced_s = self.by_balance_k = self.highest_pace = 0.0
        self.sums = [0.0] * 4  # over hours of balance: cooling, its square, the gap, and cooling × gap
        self.pinned_k, self._is_rated = self.typical_k, settings.rating is not None  # what the baseline began with

    @property
    def typical_k(self) -> float:
        """Over all paces, and without the drift."""
        if self._stated_k is not None:
            return self._stated_k
        learned = [rise_k for rise_k, seconds in self.idle.values() if seconds >= _LEARNED_S]
        return sum(learned) / len(learned) if learned else self.by_balance_k or self._usual_k

    @property
    def unpinned_k(self) -> float:
        """What has been learned since the baseline began, which must not pass for a change of the coil."""
        return 0.0 if self._is_rated else self.typical_k - self.pinned_k

    def see(self, snapshot: Snapshot, point: OperatingPoint) -> Air:
        """`point` is as it was read."""
        speed = snapshot.values["fan_speed"]
        pace = point.air_kg_s if "air_flow" in self._wiring else speed if "fan_speed" in self._wiring else 1.0
        if "air_flow" in self._wiring and math.isnan(speed):
            self.highest_pace = max(self.highest_pace, pace)
            speed = pace / self.highest_pace if self.highest_pace else math.nan
        stray_k = _STRAY_K / math.sqrt(speed if speed > 0 else _UNKNOWN_SPEED)
        stray_k += _STRAY_SHARE * abs(point.air_c - _ROOM_C)
        heat_k, seconds = self.idle.get(_band(pace), (0.0, 0.0))
        is_known = seconds >= _LEARNED_S or self._stated_k is not None
        if self._stated_k is not None or not is_known:
            heat_k = self.typical_k
        air = Air(pace, heat_k + self.drift_k, KNOWN_SIGMA_K, -point.cooling_k, stray_k, (heat_k, heat_k))
        return air if is_known else air.unlearned()._replace(sigma_k=_UNKNOWN_SIGMA_K)

    def learn_idle(self, air: Air, seconds: float, is_proven: bool) -> None:
        """Only a meter proves that no water flows. Without one, a change may as well be a leak, and is kept small."""
        if not air.pace > 0 or math.isnan(air.beyond(0)):
            return
        band = self.idle.setdefault(_band(air.pace), [0.0, 0.0])
        if band[1] < _LEARNED_S:
            if air.beyond(0) < 0.5:
                band[1] += seconds
                band[0] += seconds / band[1] * (air.rise_k - self.drift_k - band[0])
        elif is_proven:
            self.drift_k -= math.expm1(-seconds / _LEARNED_S) * (air.rise_k - band[0] - self.drift_k)
        elif abs(air.rise_k - band[0]) < MAX_DRIFT_K:
            self.drift_k -= math.expm1(-seconds / _LEAKY_MEMORY_S) * (air.rise_k - band[0] - self.drift_k)

    def learn_balance(self, air: Air, point: OperatingPoint, seconds: float) -> None:
        """From a dry coil's steady sample: gap = fan heat + the meters' error × cooling, by Bayesian least squares."""
        cooling_k = point.water_heat_w / point.air_w_k
        gap_k, hours = air.rise_k + cooling_k, seconds / 3600
        if self.balanced_s >= self._balance_s or math.isnan(gap_k):
            return
        self.balanced_s += seconds
        terms = cooling_k, cooling_k**2, gap_k, cooling_k * gap_k
        self.sums = x, xx, y, xy = [total + hours * term for total, term in zip(self.sums, terms, strict=True)]
        ones = self.balanced_s / 3600 + (_BALANCE_SIGMA_K / _PRIOR_SIGMA_K) ** 2
        xx += (_BALANCE_SIGMA_K / _GAIN_SIGMA) ** 2
        heat_k = (y * xx - xy * x) / (ones * xx - x * x)
        least_k = max(2 * _BALANCE_SIGMA_K * math.sqrt(xx / (ones * xx - x * x)), _LEAST_FAN_HEAT_K)  # twice its doubt
        self.by_balance_k = heat_k if least_k < heat_k < _MOST_FAN_HEAT_K + _LEAST_FAN_HEAT_K else 0.0


def _band(pace: float) -> int:
    return round(math.log(pace) / _BAND) if pace > 0 else 0
