"""What the probes alone show of the stored energy: how it has changed, and how far that can be trusted.

Each probe stands for the water nearer to it than to any other. That sum needs no model of the profile, so no refit
can pass for a flow. Its fault is a ripple: it moves in jerks while a front that is thinner than the spacing goes by.
"""

import math
from itertools import pairwise
from typing import NamedTuple

from thermowatch.learning.state import Stateful
from thermowatch.tank.vessel import Vessel

_FIRST_NOISE_K, _LEAST_NOISE_K = 0.1, 0.03  # of a probe; the least is that of steps of 0.1 K
_NOISE_SAMPLES = (5, 100)  # what the first guess counts for, and the memory
_JITTER_PER_SIGMA = 1.95  # the mean size of a second difference of white noise
_CLEAR = 4.5 * math.sqrt(2)  # standard deviations, of a difference: noise passes this once in some 100,000 tries
_CONDUCTION_M2_S, _CURVATURE = 1.4e-7, 1.9  # a logistic step of width W bends by at most 1.9 / W²
_THINNEST_SPACINGS, _LAYERED = 0.3, 0.85
_MIDDLE = (0.2, 0.8)  # here a front has to move with the flow; nearer an end it may be past a port
_SETTLING = 0.2  # in turnovers


class Change(NamedTuple):
    """Between two profiles, in design capacities, positive when charging."""

    seconds: float
    gained: float
    lone: float  # the part of that at the probe that moved most
    at_return: float  # what the probe at the return end gained, as if it stood for the whole tank
    at_ends: float  # the most that either end probe gained: a flow moves the front and leaves the ends alone
    clear: float  # the least change that is no noise
    creep: float  # the most that conduction past the probes, or a moving level, may have added or taken
    step: float  # from the coldest probe to the warmest
    ripple: float  # what the front brings as it moves by one spacing
    sight: float  # about how many probes lie in the front
    is_at_an_end: bool  # an end probe moved most, and it stands for water that the front has not yet reached
    is_layered: bool  # the coldest water is at the bottom, the warmest on top, and the step is well between them


class Storage(Stateful):
    saved = ("readings", "level", "gained", "noise", "samples", "anchors", "unsettled")

    def __init__(self, vessel: Vessel) -> None:
        self._vessel, self._places = vessel, vessel.probe_places.tolist()
        self.noise, self.samples = _FIRST_NOISE_K / vessel.span_k, _NOISE_SAMPLES[0]  # of one probe
        self.forget()

    def forget(self) -> None:
        self.readings: list[float] = []
        self.anchors: list[float] = []  # the readings when the present run was first seen
        self.level = self.gained = math.nan
        self.unsettled = 0.0  # what the level has lately moved past the probes

    def change(self, readings: list[float], level: float, seconds: float) -> Change | None:
        """Only probes that worked both times count, so one that drops out makes no jump."""
        triples = zip(self._places, self.readings, readings, strict=False)
        both = [(place, now - then, now) for place, then, now in triples if then == then and now == now]
        risen, self.readings, self.level = level - self.level, readings, level
        if len(both) < 2 or not 0 < seconds < math.inf:
            return None
        places, moves, nows = zip(*both, strict=True)
        edges = [0.0, *((under + over) / 2 for under, over in pairwise(places)), level]
        shares = [over - under for under, over in pairwise(edges)]
        # Water is taken to be drained and made up at the floor, which moves the whole column and is no power.
        lifted = risen * (nows[-1] - nows[0])
        sign = -self._vessel.charging_rise
        parts = [sign * share * move for share, move in zip(shares, moves, strict=True)]
        gained, lone = sign * lifted + sum(parts), max(parts, key=abs)
        spread = math.hypot(*shares)
        self._learn_noise(gained, spread)
        coldest, step = min(nows), max(nows) - min(nows)
        clear = _CLEAR * spread * max(self.noise, _LEAST_NOISE_K / self._vessel.span_k)
        sight = sum(4 * (now - coldest) * (coldest + step - now) for now in nows) / step**2 if step else 0.0
        steepest = max(range(1, len(nows)), key=lambda at: nows[at] - nows[at - 1])
        gap = places[steepest] - places[steepest - 1]
        width_m = max(sight, _THINNEST_SPACINGS) * gap * self._vessel.height_m
        creep = step * gap * _CURVATURE * _CONDUCTION_M2_S * seconds / width_m**2 + abs(lifted) / 2
        self.unsettled = self.unsettled * math.exp(-seconds / self._vessel.turnover_s / _SETTLING) + abs(lifted)
        clear += min(2 * self.unsettled, step * gap / 4)  # the level moves evenly, and the probes follow in jerks
        is_at_an_end, is_inside = lone in (parts[0], parts[-1]), _MIDDLE[0] < edges[steepest] / level < _MIDDLE[1]
        is_layered = is_inside and nows[-1] - nows[0] > _LAYERED * step
        at_return = sign * moves[-1 if self._vessel.stores_cold else 0]
        at_ends = sign * max(moves[0], moves[-1], key=abs)
        return Change(
            seconds, gained, lone, at_return, at_ends, clear, creep, step, step * gap, sight, is_at_an_end, is_layered
        )

    def is_borne_out(self, way: int, change: Change) -> bool:
        """Whether the run has brought more since it was first seen than one odd probe could: call it at each change."""
        if not (way and self.anchors):
            self.anchors = self.readings if way else []
            return False
        sign = -way * self._vessel.charging_rise
        moves = [
            sign * (now - then)
            for now, then in zip(self.readings, self.anchors, strict=True)
            if now - then == now - then
        ]
        total = sum(moves)
        return total - max(moves, default=0.0) > max(len(moves) * change.clear, total / 4) or total > change.step

    def _learn_noise(self, gained: float, spread: float) -> None:
        before, self.gained = self.gained, gained
        if abs(gained) + abs(before) < 2 * _CLEAR * spread * max(self.noise, _LEAST_NOISE_K / self._vessel.span_k):
            self.samples = min(self.samples + 1, _NOISE_SAMPLES[1])
            self.noise += (abs(gained - before) / _JITTER_PER_SIGMA / spread - self.noise) / self.samples
