"""A store's charges and discharges, one after another."""

from typing import Any, NamedTuple

from thermowatch.contract import Cycles
from thermowatch.learning.state import State

LEAST_SWING = 0.05  # of the store: a reversal that moves less is part of the cycle that it interrupts
LONGEST_GAP_S = 3600.0  # or three periods: the store could have done anything in a longer one


class Cycle(NamedTuple):
    """It may pause. It ends with the last result in its mode."""

    mode: str
    start_s: float
    end_s: float
    start_fill: float | None
    end_fill: float | None
    energy_j: float = 0.0
    thickness_sum_m: float = 0.0
    thicknesses: int = 0
    merit: float | None = None
    unknown_s: float = 0.0

    def swing(self) -> float:
        """How far it has moved the store its own way. With nothing to show that, its mode is believed."""
        if self.start_fill is None or self.end_fill is None:
            return 1.0
        return (self.end_fill - self.start_fill) * (1 if self.mode == "charging" else -1)


class CycleFinder:
    def __init__(self, declared: Cycles, period_s: float) -> None:
        self._declared, self._period_s = declared, period_s
        self._longest_gap_s = max(LONGEST_GAP_S, 3 * period_s)
        self._cycle: Cycle | None = None
        self._next: Cycle | None = None  # which has yet to move the store far enough
        self._known_s = self._unknown_s = 0.0  # the latest time with a mode; the time with none since the cycle's end
        self._merit: float | None = None

    def add(self, time_s: float, values: dict[str, Any]) -> list[Cycle]:
        """Gives the cycles that this result has changed."""
        declared, before = self._declared, self._cycle
        mode, merit = values[declared.mode], values[declared.merit]
        if mode is None or values[declared.power] is None:
            return []
        if not 0 < time_s - self._known_s <= self._longest_gap_s:
            self._cycle = self._next = before = None
        self._unknown_s += max(time_s - self._known_s - self._period_s, 0.0)
        self._known_s = time_s
        # The figure of merit is given as a discharge ends, and is then held.
        if self._cycle and self._cycle.mode == "discharging" and merit is not None and merit != self._merit:
            self._cycle = self._cycle._replace(merit=merit)
        self._merit = merit
        if self._cycle and mode == self._cycle.mode:
            self._cycle = self._longer(self._cycle, time_s, values)
            if self._next and self._has_undone(self._next, values[declared.fill]):
                self._next = None
        elif mode in ("charging", "discharging"):
            return [*self._changed(before), *self._turn(mode, time_s, values)]
        return self._changed(before)

    def _changed(self, before: Cycle | None) -> list[Cycle]:
        return [self._cycle] if self._cycle and self._cycle is not before else []

    def _has_undone(self, reversal: Cycle, fill: float | None) -> bool:
        return fill is None or reversal._replace(end_fill=fill).swing() <= 0

    def _turn(self, mode: str, time_s: float, values: dict[str, Any]) -> list[Cycle]:
        if not self._next or self._next.mode != mode:
            fill, self._unknown_s = values[self._declared.fill], 0.0
            self._next = Cycle(mode, time_s, time_s, fill, fill)
        self._next = self._longer(self._next, time_s, values)
        if self._next.swing() < LEAST_SWING:
            return []
        self._cycle, self._next = self._next, None
        return [self._cycle]

    def _longer(self, cycle: Cycle, time_s: float, values: dict[str, Any]) -> Cycle:
        declared, unknown_s, self._unknown_s = self._declared, self._unknown_s, 0.0
        thickness_m, fill = values[declared.thickness], values[declared.fill]
        power_w = values[declared.power] * (1 if cycle.mode == "charging" else -1)
        return Cycle(
            cycle.mode,
            cycle.start_s,
            time_s + self._period_s,
            cycle.start_fill,
            fill,
            cycle.energy_j + max(power_w, 0.0) * self._period_s,
            cycle.thickness_sum_m + (thickness_m or 0.0),
            cycle.thicknesses + (thickness_m is not None),
            cycle.merit,
            cycle.unknown_s + unknown_s,
        )

    def state(self) -> State:
        return {"cycles": [self._cycle, self._next], "times_s": [self._known_s, self._unknown_s], "merit": self._merit}

    def restore(self, state: State) -> None:
        self._cycle, self._next = (cycle and Cycle(*cycle) for cycle in state["cycles"])
        (self._known_s, self._unknown_s), self._merit = state["times_s"], state["merit"]
