"""Whether the air does what the valves ask. Of two coils, one only cools and one only heats, so the sign names it."""

import math
from typing import NamedTuple

from thermowatch.contract import Estimate, Snapshot, Wiring
from thermowatch.exchanger.fan_heat import Air
from thermowatch.exchanger.kind import LEAST_DELIVERED_K, NOT_PASSING
from thermowatch.exchanger.point import SHUT, OperatingPoint
from thermowatch.exchanger.running import Flows
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.learning.state import Stateful

_WIDE_OPEN = 0.9
_SETTLING_TIMES = 5.0  # after which under 1% of a change is left
_SMOOTHING_TIMES = 3.0  # over which a hunting valve's swings are averaged
_COLDEST_COOLED_C = 13.0  # chilled water does little to air that is colder
_WATER_STRAY_K = 2.0  # between two water thermometers


class Command(NamedTuple):
    runs: bool | None  # whether water flows, by the best evidence; None if nothing tells
    is_alone: bool  # no other coil changes the air
    is_idle: bool  # nor has this one, for long enough to have come to the air's temperature


class Valves(Stateful):
    saved = ("shut_s", "open_s", "other_shut_s", "still_s", "rise_k", "other_passes")

    def __init__(self, settings: ExchangerSettings, wiring: Wiring) -> None:
        self._direction, self._has_other = settings.direction, "other_valve" in wiring
        self._wait_s, self._smoothing_s = (n * settings.settling_time for n in (_SETTLING_TIMES, _SMOOTHING_TIMES))
        # How long each has held while the fan ran. `still_s` is for no water flowing.
        self.shut_s = self.open_s = self.other_shut_s = self.still_s = -math.inf
        self.rise_k, self.other_passes = math.nan, False

    def see(self, snapshot: Snapshot, point: OperatingPoint, air: Air, flows: Flows, step_s: float) -> Command:
        """`step_s` is 0 after a gap."""
        valve = snapshot.values["valve"]
        other = snapshot.values["other_valve"] if self._has_other else 0.0
        is_still = valve <= SHUT if flows.water is None else not flows.water

        def held(seconds: float, holds: bool) -> float:
            return -math.inf if not (holds and flows.air) else max(seconds + step_s, 0.0) if step_s else 0.0

        self.shut_s, self.open_s = held(self.shut_s, valve <= SHUT), held(self.open_s, valve >= _WIDE_OPEN)
        self.other_shut_s, self.still_s = held(self.other_shut_s, other <= SHUT), held(self.still_s, is_still)
        is_fresh = math.isnan(self.rise_k) or not step_s
        kept = math.exp(-step_s / self._smoothing_s)
        self.rise_k = air.rise_k if is_fresh else air.rise_k + kept * (self.rise_k - air.rise_k)
        if not flows.air:
            self.rise_k = math.nan

        if self._has_other and self.other_shut_s >= self._wait_s:
            level = self._passing(air, -self._direction, is_opposed=self.shut_s < self._wait_s)
            self.other_passes = level >= 1 or (self.other_passes and not level <= NOT_PASSING)
        is_alone = self._is_alone_for_long or not self._has_other
        runs = self._runs(valve, point, air, flows, is_alone)
        return Command(runs, is_alone, is_alone and self.still_s >= 2 * self._wait_s)

    def judge(self, snapshot: Snapshot, point: OperatingPoint, air: Air, flows: Flows, estimate: Estimate) -> None:
        """Give the evidence for both alarms, once the estimate has its heat rate."""
        water_k = abs(snapshot.values["water_out_temperature"] - point.water_c) if flows.water else math.nan
        if self.shut_s >= self._wait_s:
            by_air = self._passing(air, self._direction, is_opposed=self.other_shut_s < self._wait_s)
            # What is left after the other coil is the least that this one wastes.
            wasted_w = abs(estimate.values.get("heat_rate_watts") or point.sensible_w)
            waste = f", and wastes about {wasted_w / 1000:,.1f} kW" if wasted_w > 0 else ""
            if water_k >= _WATER_STRAY_K and not by_air >= 1:
                estimate.observe("valve_passing", water_k / _WATER_STRAY_K, what="water", kelvin=water_k, waste=waste)
            else:
                estimate.observe("valve_passing", by_air, what="air", kelvin=abs(point.cooling_k), waste=waste)
        elif snapshot.values["valve"] > SHUT and flows.air and self._is_alone_for_long:
            delivered_k = self._delivered_k(air)
            if water_k >= _WATER_STRAY_K and not abs(point.water_heat_w) < LEAST_DELIVERED_K * point.air_w_k:
                estimate.observe("valve_not_delivering", math.inf)
            elif delivered_k > LEAST_DELIVERED_K or self._should_deliver(point, air):
                estimate.observe("valve_not_delivering", max(delivered_k, 0.0))

    @property
    def _is_alone_for_long(self) -> bool:
        return self.other_shut_s >= self._wait_s and not self.other_passes

    def _passing(self, air: Air, direction: int, is_opposed: bool) -> float:
        """The opposite coil can hide a leak, so while it works nothing proves a valve tight."""
        if is_opposed:  # and the dampers are seldom as they were when the fan's heat was learned
            air = air.unlearned()
        level = air._replace(rise_k=self.rise_k).beyond(direction)
        return level if level >= 1 or not is_opposed else math.nan

    def _delivered_k(self, air: Air) -> float:
        cooling_k = air.fan_heat_k - self.rise_k
        return self._direction * cooling_k if self._direction else abs(cooling_k)

    def _should_deliver(self, point: OperatingPoint, air: Air) -> bool:
        is_cold = self._direction > 0 and point.air_c < _COLDEST_COOLED_C
        is_opposed = self._has_other and air.beyond(-self._direction) >= 1
        return self.open_s >= self._wait_s and not (is_cold or is_opposed)

    def _runs(self, valve: float, point: OperatingPoint, air: Air, flows: Flows, is_alone: bool) -> bool | None:
        is_changed = air.beyond(self._direction) >= 1
        if flows.water is not None:
            return flows.water or (is_changed and self.shut_s >= self._wait_s)
        if valve > SHUT:
            is_starved = is_alone and self._should_deliver(point, air) and self._delivered_k(air) < LEAST_DELIVERED_K
            return not is_starved
        if valve <= SHUT:
            return is_changed
        if is_changed or not math.isnan(point.water_w_k):
            return True
        return False if is_alone and abs(point.cooling_k) < LEAST_DELIVERED_K else None
