"""What the probes alone show of the stored energy: how it has changed, and how far that can be trusted.

Each probe stands for the water nearer to it than to any other. That sum needs no model of the profile, so no refit
can pass for a flow. Its fault is a ripple: it moves in jerks while a front that is thinner than the spacing goes by.
"""

import math
from functools import lru_cache
from itertools import pairwise
from operator import mul, sub
from typing import NamedTuple

from thermowatch.learning.state import Stateful
from thermowatch.tank.vessel import Probes, Vessel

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
    filled: float  # the same by the whole profile, which has less ripple but also moves when it is refitted
    at_return: float  # what the probe at the return end gained, as if it stood for the whole tank
    at_ends: float  # the most that either end probe gained: a flow moves the front and leaves the ends alone
    clear: float  # the least change that is no noise
    creep: float  # the most that conduction past the probes, or a moving level, may have added or taken
    step: float  # from the coldest probe to the warmest
    ripple: float  # what the front brings as it moves by one spacing
    sight: float  # about how many probes lie in the front
    is_layered: bool  # the coldest water is at the bottom, the warmest on top, and the step is well between them


@lru_cache(1024)
def _shares(places: tuple[float, ...], level: float) -> tuple[list[float], float]:
    """Of the volume, for each probe, and their root sum of squares."""
    edges = [0.0, *((under + over) / 2 for under, over in pairwise(places)), level]
    shares = [over - under for under, over in pairwise(edges)]
    return shares, math.hypot(*shares)


class Storage(Stateful):
    saved = ("places", "readings", "level", "charge", "gained", "noise", "samples", "anchors", "unsettled")

    def __init__(self, vessel: Vessel) -> None:
        self._vessel, self._least_noise = vessel, _LEAST_NOISE_K / vessel.span_k
        self.noise, self.samples = _FIRST_NOISE_K / vessel.span_k, _NOISE_SAMPLES[0]  # of one probe
        self.forget()

    def forget(self) -> None:
        self.places: list[float] = []
        self.readings: list[float] = []
        self.anchors: list[list[float]] = []  # the places and readings when the present run was first seen
        self.level = self.charge = self.gained = math.nan
        self.unsettled = 0.0  # what the level has lately moved past the probes

    def change(self, probes: Probes, charge: float, level: float, seconds: float) -> Change | None:
        """`charge` is that of the whole profile."""
        vessel, filled, risen = self._vessel, (charge - self.charge) * level, level - self.level
        places, nows, moves = _moves(probes, self.places, self.readings)
        is_alike = not risen and probes[0] == self.places
        (self.places, self.readings), self.charge, self.level = probes, charge, level
        if len(places) < 2 or not 0 < seconds < math.inf:
            return None
        shares, spread = _shares(tuple(places), level)
        # Water is taken to be drained and made up at the floor, which moves the whole column and is no power.
        lifted, sign = risen * (nows[-1] - nows[0]), -vessel.charging_rise
        gained = sign * (lifted + sum(map(mul, shares, moves)))
        clear = self._clear(gained, spread)
        coldest, warmest, rises = min(nows), max(nows), list(map(sub, nows[1:], nows))
        step, steepest = warmest - coldest, rises.index(max(rises))
        sight = 4 * sum([(now - coldest) * (warmest - now) for now in nows]) / step**2 if step else 0.0
        gap = places[steepest + 1] - places[steepest]
        ripple, width_m = step * gap, max(sight, _THINNEST_SPACINGS) * gap * vessel.height_m
        creep = ripple * _CURVATURE * _CONDUCTION_M2_S * seconds / width_m**2 + abs(lifted) / 2
        if lifted or self.unsettled:  # the level moves evenly, and the probes follow in jerks
            self.unsettled = self.unsettled * math.exp(-seconds / vessel.turnover_s / _SETTLING) + abs(lifted)
            clear += min(2 * self.unsettled, ripple / 4)
        is_inside = _MIDDLE[0] < (places[steepest] + gap / 2) / level < _MIDDLE[1]
        is_layered = is_inside and nows[-1] - nows[0] > _LAYERED * step
        bottom, top, filled = sign * moves[0], sign * moves[-1], filled if is_alike else gained
        at_return, at_ends = top if vessel.stores_cold else bottom, top if abs(top) > abs(bottom) else bottom
        return Change(seconds, gained, filled, at_return, at_ends, clear, creep, step, ripple, sight, is_layered)

    def is_borne_out(self, way: int, change: Change) -> bool:
        """Whether the run has brought more since it was first seen than one odd probe could."""
        if not (way and self.anchors):
            self.anchors = [self.places, self.readings] if way else []
            return False
        sign = -way * self._vessel.charging_rise
        moves = [sign * move for move in _moves((self.places, self.readings), *self.anchors)[2]]
        total = sum(moves)
        return total - max(moves, default=0.0) > max(len(moves) * change.clear, total / 4) or total > change.step

    def _clear(self, gained: float, spread: float) -> float:
        """The noise is learned from changes that are not clear themselves."""
        before, self.gained = self.gained, gained
        clear = _CLEAR * spread * max(self.noise, self._least_noise)
        if abs(gained) + abs(before) < 2 * clear:
            self.samples = min(self.samples + 1, _NOISE_SAMPLES[1])
            self.noise += (abs(gained - before) / _JITTER_PER_SIGMA / spread - self.noise) / self.samples
        return clear


def _moves(probes: Probes, places: list[float], readings: list[float]) -> tuple[list[float], list[float], list[float]]:
    """The places, readings and changes of the probes that worked both times, so one that drops out makes no jump."""
    if probes[0] == places:
        return places, probes[1], list(map(sub, probes[1], readings))
    now, then = dict(zip(*probes, strict=True)), dict(zip(places, readings, strict=False))
    both = [place for place in now if place in then]
    return both, [now[place] for place in both], [now[place] - then[place] for place in both]
