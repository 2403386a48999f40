"""Sensors that the coil's physics contradicts: a meter at zero or frozen, and swapped thermometers."""

import math

from thermowatch.contract import Snapshot
from thermowatch.exchanger.conductances import Conductances
from thermowatch.exchanger.fan_heat import Air
from thermowatch.exchanger.point import LEAST_DRIVE_K, LEAST_RISE_K, SHUT, OperatingPoint
from thermowatch.exchanger.running import Flows
from thermowatch.learning.state import Stateful
from thermowatch.online.sensors import Suspect
from thermowatch.physics.moist_air import DRY_AIR_J_KG_K

WATER_PAIR = ("water_in_temperature", "water_out_temperature")
_AIR_PAIR = ("air_in_temperature", "air_out_temperature")
_SETTLING_TIMES = 3.0  # what the metal gives back falls to a twentieth in that time
_PAIR_ERROR_K = 1.5  # more than two thermometers on one stream differ by
_BEYOND_METER = 3.0  # times the most heat that the reading could carry
_LEAST_EFFECTIVENESS = 0.15  # more than a draught or a thermometer's offset shows
_CHANCE, _LIVELIEST = 1e-6, 0.9  # of so long a run of one reading; the most that a change is counted on
_NOISY_SHARE = 0.15  # of samples that turn back: a coarse meter on a smooth flow seldom does, and white noise at 2 in 3
_HABIT_SAMPLES = 100
_MOVED = 0.03  # of the heat rate: more than a steady sample strays from a fitted coil


class _Meter(Stateful):
    """Frozen is a noisy meter that repeats one reading, while the temperatures show that the flow has changed."""

    saved = ("last", "change", "changing", "turning", "samples", "repeats", "coil", "miss", "is_frozen")

    def __init__(self) -> None:
        self.last = self.miss = math.nan
        self.change = self.changing = self.turning = 0.0  # the last one; the shares of samples that do so
        self.samples, self.repeats, self.is_frozen = 0, 0, False
        self.coil: list[float] = []  # as it was known when the reading stopped, for what is learned later is misled

    def see(self, reading: float, point: OperatingPoint, coil: list[float]) -> None:
        if change := reading - self.last:
            self._learn_habit(change)
            self.last, self.repeats, self.miss, self.is_frozen = reading, 0, math.nan, False
            return
        self.repeats += 1
        if self.turning < _NOISY_SHARE or self.is_frozen:
            return
        if math.isnan(self.miss):
            self.coil = coil
        miss = self._miss(point)
        self.miss = miss if math.isnan(self.miss) else self.miss
        is_unlikely = (1 - min(self.changing, _LIVELIEST)) ** self.repeats < _CHANCE
        self.is_frozen = is_unlikely and abs(miss - self.miss) > _MOVED + abs(self.change / reading)

    def _learn_habit(self, change: float) -> None:
        if not math.isnan(change):
            self.samples = min(self.samples + self.repeats + 1, _HABIT_SAMPLES)
            kept = (1 - 1 / max(self.samples, 2)) ** (self.repeats + 1)
            share = (1 - kept) / (self.repeats + 1)
            self.changing = kept * self.changing + share
            self.turning = kept * self.turning + share * (change * self.change < 0)
            self.change = change

    def _miss(self, point: OperatingPoint) -> float:
        if not (self.coil and point.air_kg_s > 0 and point.water_w_k > 0 and abs(point.drive_k) > LEAST_DRIVE_K):
            return math.nan
        expected = Conductances(*self.coil).solve(point)
        if math.isnan(point.water_heat_w):
            return float(point.cooling_k / point.air_cooling_k(expected))
        return float(point.water_heat_w / expected.heat_w)


class Sensors(Stateful):
    saved = ("no_water", "no_air", "water_pair", "air_pair", "meters")

    def __init__(self, settling_s: float, meters: set[str]) -> None:
        self._meters = meters
        suspects = (Suspect(_SETTLING_TIMES * settling_s) for _ in range(4))
        self.no_water, self.no_air, self.water_pair, self.air_pair = suspects
        self.meters = _Meter(), _Meter()
        self.doubts_water = False  # a swap is seen, and has not yet lasted

    def faults(
        self, snapshot: Snapshot, point: OperatingPoint, air: Air, flows: Flows, coil: list[float], step_s: float
    ) -> dict[str, str]:
        """By signal. `coil` is what has been fitted, if anything."""
        found = self._zeros(snapshot, point, air, flows, step_s) | self._swaps(snapshot, point, air, flows, step_s)
        for name, meter in zip(("air_flow", "water_flow"), self.meters, strict=True):
            if name in self._meters and name in snapshot.fresh and flows.air and flows.water:
                meter.see(snapshot.values[name], point, coil)
            if meter.is_frozen and snapshot.values[name] == meter.last:
                found[name] = "frozen"
        return found

    def _zeros(
        self, snapshot: Snapshot, point: OperatingPoint, air: Air, flows: Flows, step_s: float
    ) -> dict[str, str]:
        """A valve that is told to be shut is suspected before its meter is."""
        found, drive_k = {}, abs(point.drive_k)
        toward_k = math.copysign(1, point.drive_k) * point.cooling_k
        seems_shut = flows.air and flows.water is False and not snapshot.values["valve"] <= SHUT
        is_changed = (
            air.beyond(point.drive_k) >= 1 and _LEAST_EFFECTIVENESS * drive_k < toward_k < drive_k + air.stray_k
        )
        is_much = not toward_k * point.air_w_k < _BEYOND_METER * point.water_w_k * drive_k
        size = toward_k if seems_shut and is_changed and is_much else 0.0
        if _stands(self.no_water, size, bool(flows.water), step_s) and seems_shut and toward_k > LEAST_RISE_K:
            found["water_flow"] = "at zero"

        share = point.water_heat_w / (point.water_w_k * point.drive_k) if flows.water and drive_k > LEAST_DRIVE_K else 0
        most_w = _BEYOND_METER * flows.least_air_kg_s * DRY_AIR_J_KG_K * drive_k
        is_told_off = snapshot.values["fan_on"] < 0.5 or snapshot.values["fan_speed"] <= SHUT
        seems_off = "air_flow" in self._meters and flows.air is False and not is_told_off
        is_taken = seems_off and share > _LEAST_EFFECTIVENESS and abs(point.water_heat_w) > most_w
        if _stands(self.no_air, abs(point.water_heat_w) if is_taken else 0.0, bool(flows.air), step_s) and is_taken:
            found["air_flow"] = "at zero"
        return found

    def _swaps(
        self, snapshot: Snapshot, point: OperatingPoint, air: Air, flows: Flows, step_s: float
    ) -> dict[str, str]:
        """A stream leaves between its own inlet's temperature and the other's. A swap is what would make it so."""
        runs = bool(flows.air and (snapshot.values["valve"] > SHUT if flows.water is None else flows.water))
        out_c = snapshot.values["water_out_temperature"]
        wrong_k, swapped_k = _outside(out_c, point.water_c, point.air_c), _outside(point.water_c, out_c, point.air_c)
        self.doubts_water = runs and wrong_k > _PAIR_ERROR_K > swapped_k
        works = runs and wrong_k < _PAIR_ERROR_K < swapped_k
        if _stands(self.water_pair, wrong_k if self.doubts_water else 0.0, works, step_s):
            return dict.fromkeys(WATER_PAIR, "swapped")
        # Only the water's heat tells a swap from another coil's work.
        is_wrong = works and flows.water and snapshot.lacks("other_valve") and air.beyond(-point.drive_k) >= 1
        works = runs and air.beyond(point.drive_k) >= 1
        is_swapped = _stands(self.air_pair, abs(point.cooling_k) if is_wrong else 0.0, works, step_s)
        return dict.fromkeys(_AIR_PAIR, "swapped") if is_swapped else {}


def _stands(suspect: Suspect, size: float, works: bool, step_s: float) -> bool:
    if works:
        suspect.acquit()
    return not works and suspect.accuse(size, step_s)


def _outside(value: float, one: float, other: float) -> float:
    return abs(value - (one + other) / 2) - abs(one - other) / 2
