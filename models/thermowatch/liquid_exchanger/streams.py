"""The two streams as the sensors show them: closed by the heat balance, and what follows with its error."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.liquid_exchanger.settings import ENDS, SIDES, LiquidExchangerSettings
from thermowatch.online.balance import mismatch
from thermowatch.physics import liquids
from thermowatch.physics.ntu import ARRANGEMENTS

ENDLESS_W_K = 1e15  # the capacity rate of a side that changes phase; finite, so that it can be averaged
SIGMA_K, _FLOW_SIGMA = 0.2, 0.02  # of a class A thermometer near 100 °C, and of a flow meter
NO_CHANGE_K = 3 * math.sqrt(2) * SIGMA_K  # two thermometers may differ by so much in one water
_CONSTANT_SIGMAS = 5.0  # a stated value is so many times as doubtful as a measured one
HOT_IN, HOT_OUT, HOT_RATE, COLD_IN, COLD_OUT, COLD_RATE = range(6)
TEMPERATURES, RATES = (HOT_IN, HOT_OUT, COLD_IN, COLD_OUT), (HOT_RATE, COLD_RATE)


class Streams(NamedTuple):
    """NaN where not known."""

    hot_in_c: float
    hot_out_c: float
    hot_w_k: float
    cold_in_c: float
    cold_out_c: float
    cold_w_k: float

    @property
    def drive_k(self) -> float:
        return self.hot_in_c - self.cold_in_c

    @property
    def changes_k(self) -> tuple[float, float]:
        return self.hot_in_c - self.hot_out_c, self.cold_out_c - self.cold_in_c

    @property
    def effectiveness(self) -> float:
        return max(self.changes_k, key=abs) / self.drive_k

    def without(self, place: int | None) -> "Streams":
        return self if place is None else self._replace(**{self._fields[place]: math.nan})


class Closure(NamedTuple):
    """The heat balance of one set of readings."""

    given: Streams
    closed: Streams  # with what the balance tells of a missing reading
    heat_w: float
    sides_w: tuple[float, float]  # as each side shows it, or NaN
    sigmas_w: tuple[float, float]
    is_possible: bool  # both outlets lie between the inlets, within the thermometers' error, and heat moves

    @property
    def is_whole(self) -> bool:
        return math.isfinite(sum(self.closed) + self.heat_w)

    def disagrees(self, share: float) -> bool:
        """By more than this share, and more than the sensors' errors explain."""
        hot_w, cold_w = self.sides_w
        sigma_w = math.hypot(*(sigma for sigma in self.sigmas_w if sigma < math.inf))
        return mismatch(hot_w, cold_w) > share and abs(hot_w - cold_w) > 3 * sigma_w


class Sensors:
    def __init__(self, settings: LiquidExchangerSettings, wiring: Wiring) -> None:
        self._wiring, self._liquids = wiring, [settings.liquid(side) for side in SIDES]
        self._effectiveness, self._ntu = ARRANGEMENTS[settings.arrangement]
        self.names = [phase if phase in wiring else f"{side}_{end}" for side, phase in SIDES.items() for end in ENDS]
        self.changes_phase = [phase in wiring for phase in SIDES.values()]
        doubts = [_CONSTANT_SIGMAS if name in wiring.constants else 1.0 for name in self.names]
        self._errors = [doubt * (_FLOW_SIGMA if at in RATES else SIGMA_K) for at, doubt in enumerate(doubts)]
        self._pairs_k = [math.hypot(*self._errors[at - 2 : at]) for at in RATES]

    def read(self, snapshot: Snapshot) -> Streams:
        values = [snapshot.values[name] for name in self.names]
        for made_of, at, changes_phase in zip(self._liquids, RATES, self.changes_phase, strict=True):
            known_c = [value for value in values[at - 2 : at] if value == value] or [20.0]
            liquid = liquids.properties(round(sum(known_c) / len(known_c)), *made_of)
            density = 1.0 if self.names[at] in self._wiring.by_mass else liquid.density_kg_m3
            values[at] = ENDLESS_W_K if changes_phase else values[at] * density * liquid.heat_capacity_j_kg_k
        return Streams(*values)

    def films(self, streams: Streams) -> list[float]:
        """Each liquid's film coefficient, but for a constant, at the wall's temperature as the inlets tell it."""
        wall_c, rates = round((streams.hot_in_c + streams.cold_in_c) / 2), (streams.hot_w_k, streams.cold_w_k)
        return [
            1.0 if changes_phase else liquids.properties(wall_c, *made_of).film * rate**0.8
            for made_of, rate, changes_phase in zip(self._liquids, rates, self.changes_phase, strict=True)
        ]

    def close(self, given: Streams) -> Closure:
        """The heat rate from the sides that show it, each by its precision, and from that what is missing."""
        hot_in_c, hot_out_c, hot_w_k, cold_in_c, cold_out_c, cold_w_k = closed = given
        hot_w, hot_sigma_w = _side(hot_w_k, hot_in_c - hot_out_c, self._pairs_k[0], self._errors[HOT_RATE])
        cold_w, cold_sigma_w = _side(cold_w_k, cold_out_c - cold_in_c, self._pairs_k[1], self._errors[COLD_RATE])
        if hot_sigma_w < math.inf and cold_sigma_w < math.inf:
            heat_w = hot_w + (cold_w - hot_w) / (1 + (cold_sigma_w / hot_sigma_w) ** 2)
        else:
            heat_w = hot_w if hot_sigma_w < math.inf else cold_w if cold_sigma_w < math.inf else math.nan
        if math.isnan(sum(given)):
            closed = Streams(*_filled(*given[:3], heat_w), *_filled(*given[3:], -heat_w))
        return Closure(
            given, closed, heat_w, (hot_w, cold_w), (hot_sigma_w, cold_sigma_w), _is_possible(closed, heat_w)
        )

    def log_conductance(self, at: Closure, margin_k: float = 0.0) -> float:
        """Infinite at a pinch; with a margin, the least that it can be there. NaN if no exchanger gives these."""
        if not (at.is_possible and at.heat_w == at.heat_w):
            return math.nan
        drive_k, (hot_k, cold_k) = at.closed.drive_k, at.closed.changes_k
        least, most = sorted((hot_k / drive_k, cold_k / drive_k))
        ratio = max(least / most, 0.0)
        reach = self._effectiveness(50.0, ratio) if margin_k else math.inf
        if most > reach + NO_CHANGE_K / abs(drive_k):
            return math.nan
        return math.log(self._ntu(min(most, reach - margin_k / abs(drive_k)), ratio) * at.heat_w / drive_k / most)

    def conductance_sigma(self, at: Closure, margin_k: float = 0.0, places: Sequence[int] = range(6)) -> float:
        """Of its logarithm: how far one standard error of each sensor moves it, the worse way. inf if one undoes it."""
        given, value, variance = at.given, self.log_conductance(at, margin_k), 0.0
        for place in places:
            is_saturated = self.changes_phase[place // 3]  # then one thermometer stands for the whole side
            if given[place] != given[place] or (is_saturated and place % 3):
                continue
            error, shifts = self._errors[place] * (given[place] if place in RATES else 1.0), []
            for moved in (given[place] + error, given[place] - error):
                readings = (*given[:place], *(moved,) * (1 + is_saturated), *given[place + 1 + is_saturated :])
                shifts.append(abs(self.log_conductance(self.close(Streams._make(readings)), margin_k) - value))
            variance += max(shifts) ** 2 if math.isfinite(sum(shifts)) else math.inf
        return math.sqrt(variance)


def _side(rate_w_k: float, change_k: float, pair_k: float, flow_sigma: float) -> tuple[float, float]:
    """The heat that one side shows, and its sigma, which is infinite if it shows nothing."""
    if not (rate_w_k < ENDLESS_W_K / 2 and change_k == change_k):
        return math.nan, math.inf
    return rate_w_k * change_k, abs(rate_w_k) * math.hypot(pair_k, flow_sigma * change_k) or math.inf


def _filled(in_c: float, out_c: float, rate_w_k: float, given_off_w: float) -> tuple[float, float, float]:
    if rate_w_k != rate_w_k:  # a change that is lost in the thermometers' error leaves a large flow, not an endless one
        return in_c, out_c, abs(given_off_w) / max(abs(in_c - out_c), SIGMA_K)
    fall_k = given_off_w / rate_w_k if rate_w_k > 0 else math.nan
    return in_c if in_c == in_c else out_c + fall_k, out_c if out_c == out_c else in_c - fall_k, rate_w_k


def _is_possible(closed: Streams, heat_w: float) -> bool:
    hot_in_c, hot_out_c, _, cold_in_c, cold_out_c, _ = closed
    sign = math.copysign(1, hot_in_c - cold_in_c)
    drive_k, hot_k, cold_k = (
        sign * (hot_in_c - cold_in_c),
        sign * (hot_in_c - hot_out_c),
        sign * (cold_out_c - cold_in_c),
    )
    are_between = -NO_CHANGE_K < hot_k <= drive_k + NO_CHANGE_K and -NO_CHANGE_K < cold_k <= drive_k + NO_CHANGE_K
    return are_between and drive_k > NO_CHANGE_K and hot_k + cold_k > 0 and not heat_w * sign <= 0
