"""The two streams as the sensors show them: closed by the heat balance, and what follows with its error."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.liquid_exchanger.settings import ENDS, SIDES, LiquidExchangerSettings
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
    heat_w: float = math.nan  # once the balance is closed

    @property
    def drive_k(self) -> float:
        return self.hot_in_c - self.cold_in_c

    @property
    def changes_k(self) -> tuple[float, float]:
        return self.hot_in_c - self.hot_out_c, self.cold_out_c - self.cold_in_c

    @property
    def heats_w(self) -> list[float]:
        """As each side shows it."""
        pairs = zip((self.hot_w_k, self.cold_w_k), self.changes_k, strict=True)
        return [rate * change if rate < ENDLESS_W_K / 2 else math.nan for rate, change in pairs]

    @property
    def effectiveness(self) -> float:
        return max(self.changes_k, key=abs) / self.drive_k

    @property
    def is_possible(self) -> bool:
        """Whether both outlets lie between the inlets, within the thermometers' error, and heat moves."""
        drive_k, sign = abs(self.drive_k), math.copysign(1, self.drive_k)
        are_between = all(-NO_CHANGE_K < sign * change <= drive_k + NO_CHANGE_K for change in self.changes_k)
        return are_between and drive_k > NO_CHANGE_K and self.effectiveness > 0 and not self.heat_w * sign <= 0

    def without(self, place: int | None) -> "Streams":
        return self if place is None else self._replace(**{self._fields[place]: math.nan})


class Sensors:
    def __init__(self, settings: LiquidExchangerSettings, wiring: Wiring) -> None:
        self._settings, self._wiring, self._ntu = settings, wiring, ARRANGEMENTS[settings.arrangement][1]
        self.names = [phase if phase in wiring else f"{side}_{end}" for side, phase in SIDES.items() for end in ENDS]
        self.changes_phase = [phase in wiring for phase in SIDES.values()]
        self._doubts = [_CONSTANT_SIGMAS if name in wiring.constants else 1.0 for name in self.names]

    def read(self, snapshot: Snapshot) -> Streams:
        values = [snapshot.values[name] for name in self.names]
        for side, at, changes_phase in zip(SIDES, RATES, self.changes_phase, strict=True):
            known_c = [value for value in values[at - 2 : at] if value == value] or [20.0]
            liquid = liquids.properties(round(sum(known_c) / len(known_c)), *self._settings.liquid(side))
            density = 1.0 if self.names[at] in self._wiring.by_mass else liquid.density_kg_m3
            values[at] = ENDLESS_W_K if changes_phase else values[at] * density * liquid.heat_capacity_j_kg_k
        return Streams(*values)

    def films(self, streams: Streams) -> list[float]:
        """Each liquid's film coefficient, but for a constant, at the wall's temperature as the inlets tell it."""
        wall_c, rates = round((streams.hot_in_c + streams.cold_in_c) / 2), (streams.hot_w_k, streams.cold_w_k)
        return [
            1.0 if changes_phase else liquids.properties(wall_c, *self._settings.liquid(side)).film * rate**0.8
            for side, rate, changes_phase in zip(SIDES, rates, self.changes_phase, strict=True)
        ]

    def close(self, given: Streams) -> Streams:
        """The heat rate from the sides that show it, each by its precision, and from that what is missing."""
        values, heat_w, weight = list(given[:6]), 0.0, 0.0
        for at, side_w in zip(RATES, given.heats_w, strict=True):
            if side_w == side_w and (sigma_w := self.side_sigma_w(given, at)):
                heat_w, weight = heat_w + side_w / sigma_w**2, weight + 1 / sigma_w**2
        heat_w = heat_w / weight if weight else math.nan
        for at, sign in zip(RATES, (1, -1), strict=True):
            in_c, out_c, rate = values[at - 2 : at + 1]
            if rate != rate:  # a change that is lost in the thermometers' error leaves a large flow, not an endless one
                values[at] = abs(heat_w) / max(abs(in_c - out_c), SIGMA_K)
            elif rate > 0 and (in_c != in_c or out_c != out_c):
                fall_k = sign * heat_w / rate
                values[at - 2 : at] = (out_c + fall_k, out_c) if in_c != in_c else (in_c, in_c - fall_k)
        return Streams._make((*values, heat_w))

    def side_sigma_w(self, streams: Streams, at: int) -> float:
        in_c, out_c, rate = streams[at - 2 : at + 1]
        of_in, of_out, of_rate = self._doubts[at - 2 : at + 1]
        return abs(rate) * math.hypot(SIGMA_K * of_in, SIGMA_K * of_out, _FLOW_SIGMA * of_rate * (in_c - out_c))

    def log_conductance(self, closed: Streams, margin_k: float = 0.0) -> float:
        """Infinite at a pinch; with a margin, the least that it can be there. NaN if no exchanger gives these."""
        if not (closed.is_possible and closed.heat_w == closed.heat_w):
            return math.nan
        least, most = sorted(change / closed.drive_k for change in closed.changes_k)
        ratio = max(least / most, 0.0)
        reach = ARRANGEMENTS[self._settings.arrangement][0](50.0, ratio) if margin_k else math.inf
        if most > reach + NO_CHANGE_K / abs(closed.drive_k):
            return math.nan
        units = self._ntu(min(most, reach - margin_k / abs(closed.drive_k)), ratio)
        return math.log(units * closed.heat_w / closed.drive_k / most)

    def shifts(self, given: Streams, of: Callable[[Streams], float], places: Sequence[int] = range(6)) -> list[float]:
        """How far one standard error of each sensor moves a result, the worse way; inf if it can undo it."""
        value, shifts = of(self.close(given)), []
        for name in dict.fromkeys(self.names[at] for at in places if given[at] == given[at]):
            ats = [at for at in range(6) if self.names[at] == name and given[at] < ENDLESS_W_K / 2]
            if ats:
                error = self._doubts[ats[0]] * (_FLOW_SIGMA * given[ats[0]] if ats[0] in RATES else SIGMA_K)
                moved = (Streams(*(x + way * error * (at in ats) for at, x in enumerate(given))) for way in (1, -1))
                sizes = [abs(of(self.close(streams)) - value) for streams in moved]
                shifts.append(max(sizes) if math.isfinite(sum(sizes)) else math.inf)
        return shifts
