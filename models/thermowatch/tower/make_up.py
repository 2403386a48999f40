"""Make-up water: it replaces what evaporates and what is blown down, so it tells of the power, and of leaks."""

import math

from thermowatch.contract import Estimate, Snapshot, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.physics import liquids, merkel
from thermowatch.tower.point import Power
from thermowatch.tower.settings import TowerSettings

_MEMORY_S = 6 * 3600.0  # a float valve and a blowdown come in bursts
_USUAL_CYCLES, _CYCLES_SIGMA = 4.0, 0.15  # from 2.5 to 10 cycles, the make-up moves by about this much
_METER_SIGMA = 0.06  # with the evaporation's share of the heat
_LOAD_SIGMA = 0.2  # of the load now, about its mean over the memory
_FRESH_WATER_KG_M3 = liquids.density_kg_m3(15.0)


class MakeUp(Stateful):
    """Each list has seconds, and the kilograms of make-up and of evaporation in them."""

    saved = ("metered", "lately", "healthy")

    def __init__(self, tower: TowerSettings, wiring: Wiring) -> None:
        self._tower, self._period_s = tower, wiring.period_s
        self._kg = 1.0 if "make_up_flow" in wiring.by_mass else _FRESH_WATER_KG_M3
        self.healthy = [0.0] * 3
        self.restart()

    def restart(self) -> None:
        self.metered, self.lately = [0.0] * 2, [0.0] * 3  # the second only while the evaporation is known too

    def power(self, snapshot: Snapshot, evaporated_kg_j: float | str) -> Power | str:
        """From the mean of the last hours, so its interval allows for a load that has moved since."""
        if why := snapshot.lacks("make_up_flow"):
            self.metered = [math.exp(-snapshot.elapsed_s / _MEMORY_S) * total for total in self.metered]
            return why
        self.metered = self._faded(self.metered, snapshot.elapsed_s, [self._kg_s(snapshot)])
        seconds, make_up_kg = self.metered
        if seconds < _MEMORY_S / 2:
            return "make_up_flow has not yet been averaged for long enough"
        if isinstance(evaporated_kg_j, str):
            return evaporated_kg_j
        ratio = self._ratio()
        sigma = math.hypot(_METER_SIGMA, _LOAD_SIGMA, 0.0 if ratio else _CYCLES_SIGMA)
        if not make_up_kg:
            return "no make-up water has flowed lately"
        return Power(
            make_up_kg / seconds / (ratio or merkel.make_up_ratio(_USUAL_CYCLES)) / evaporated_kg_j, 0.0, sigma
        )

    def check(self, snapshot: Snapshot, evaporation_kg_s: float, estimate: Estimate) -> None:
        """The evaporation must owe nothing to the make-up."""
        if snapshot.lacks("make_up_flow"):
            return
        flows_kg_s = [self._kg_s(snapshot), evaporation_kg_s]
        self.lately = seconds, make_up_kg, evaporated_kg = self._faded(self.lately, snapshot.elapsed_s, flows_kg_s)
        if self.healthy[0] < self._tower.baseline_time and evaporation_kg_s > 0:
            self.healthy = self._faded(self.healthy, 0.0, flows_kg_s)
        if (ratio := self._ratio()) and self.healthy[0] and seconds >= _MEMORY_S / 2:
            make_up, explained = make_up_kg / seconds, ratio * evaporated_kg / seconds
            usual = max(explained, ratio * self.healthy[2] / self.healthy[0])
            estimate.observe("water_loss", (make_up - explained) / usual, make_up=make_up, explained=explained)

    def _ratio(self) -> float | None:
        """Of make-up to evaporation in the healthy tower, if it is known. A basin may run down, but not for ever."""
        seconds, make_up_kg, evaporated_kg = self.healthy
        if cycles := self._tower.cycles_of_concentration:
            return merkel.make_up_ratio(cycles)
        return max(make_up_kg / evaporated_kg, 1.0) if seconds >= self._tower.baseline_time else None

    def _kg_s(self, snapshot: Snapshot) -> float:
        return self._kg * max(snapshot.values["make_up_flow"], 0.0)

    def _faded(self, sums: list[float], elapsed_s: float, flows_kg_s: list[float]) -> list[float]:
        kept = math.exp(-elapsed_s / _MEMORY_S)
        return [kept * total + self._period_s * each for total, each in zip(sums, [1.0, *flows_kg_s], strict=True)]
