"""Probes that lie, found from the one thing that always holds in a tank: warmer water lies over colder.

A flat tank and a passing front are both in order, so neither can raise a fault.
"""

import math
from collections.abc import Container
from itertools import accumulate
from operator import sub

from thermowatch.learning.state import Stateful
from thermowatch.tank.vessel import Vessel

STUCK, OFFSET, SWAPPED = "stuck", "offset", "swapped"
_DENSEST_C = 4.0
_TOLERANCE_K, _TOLERANCE = 0.5, 0.04  # the larger holds; shares here are of the design span
_STILL_K, _STILL = 0.15, 0.02
_SWING, _FAR_OUT = 0.25, 0.35
_EVIDENCE_S = 900.0
_END_EVIDENCE_S = 3600.0
_LONGEST_SAMPLE_S = 600.0  # so that one sample never decides

Order = list[tuple[int, float]]  # probes from the floor up, with their readings


class ProbeChecks(Stateful):
    saved = ("faults", "evidence_s", "anchors", "neighbours_then", "swaps", "episode")

    def __init__(self, vessel: Vessel) -> None:
        self._places: list[float] = vessel.probe_places.tolist()
        self._tolerance = max(_TOLERANCE_K / vessel.span_k, _TOLERANCE)
        self._still = max(_STILL_K / vessel.span_k, _STILL)
        self._densest = vessel.warmth(_DENSEST_C)
        self.faults: dict[int, str] = {}
        self.evidence_s: dict[int, float] = {}  # how long each probe has looked other than it is held to be
        # Each probe's reading when it last moved, and its neighbours' at that time.
        self.anchors = [math.nan] * len(self._places)
        self.neighbours_then = [[math.nan, math.nan] for _ in self._places]
        self.swaps: list[list[int]] = []
        self.episode: list[float] = []  # a pair that may be swapped, and the sum of the readings from one to the other

    def check(self, readings: list[float], elapsed_s: float, width: float) -> list[float]:
        """The readings, with NaN for those that are faulty or under suspicion. `width` is the latest front's."""
        self._note_moves(readings)
        order = [(probe, reading) for probe, reading in enumerate(readings) if reading == reading]
        values = [reading for _, reading in order]
        drops = list(map(sub, values, values[1:]))
        if len(drops) < 2:
            return readings
        at_an_end = min(drops[0], drops[-1]) < -0.5
        if max(drops) <= self._tolerance and not (self.faults or self.evidence_s or self.episode or at_an_end):
            return readings
        elapsed_s = min(elapsed_s, _LONGEST_SAMPLE_S)
        self._review_swaps(readings)
        suspects = self._find_swap([pair for pair in order if self.faults.get(pair[0]) != SWAPPED])
        trusted = [pair for pair in order if pair[0] not in self.faults]
        for probe, reading in order:
            if self.faults.get(probe) in (None, OFFSET):
                suspects += self._judge(probe, reading, trusted, elapsed_s, width)
        return self.sift(readings, suspects)

    def sift(self, readings: list[float], suspects: Container[int] = ()) -> list[float]:
        return [math.nan if probe in self.faults or probe in suspects else x for probe, x in enumerate(readings)]

    def inversion(self, readings: list[float]) -> tuple[float, int, int]:
        """The most by which a lower probe's water is lighter than a higher one's, and those two probes."""
        values = [reading for reading in readings if reading == reading]
        if max(map(sub, accumulate(values, max), values)) < self._tolerance:
            return 0.0, 0, 0
        # Under 4 °C water grows lighter again as it cools.
        lightness = [self._densest + abs(reading - self._densest) for reading in readings]
        working = [probe for probe, reading in enumerate(readings) if reading == reading]
        warmest = accumulate(working, lambda lower, probe: probe if readings[probe] > readings[lower] else lower)
        return max(
            (readings[lower] - lightness[upper], lower, upper) for lower, upper in zip(warmest, working, strict=True)
        )

    def _note_moves(self, readings: list[float]) -> None:
        still, last = self._still, len(readings) - 1
        for probe, change in enumerate(map(sub, readings, self.anchors)):
            if not -still <= change <= still and readings[probe] == readings[probe]:
                self.anchors[probe] = readings[probe]
                self.neighbours_then[probe] = [readings[abs(probe - 1)], readings[last - abs(last - probe - 1)]]
                if self.faults.get(probe) == STUCK:
                    del self.faults[probe]

    def _judge(self, probe: int, reading: float, trusted: Order, elapsed_s: float, width: float) -> list[int]:
        """Weigh one probe against the trusted ones, and return it if it is under suspicion."""
        below = [pair for pair in trusted if pair[0] < probe][::-1]
        above = [pair for pair in trusted if pair[0] > probe]
        verdict: str | None
        needed_s = _EVIDENCE_S
        if below and above:
            verdict = self._verdict_between(probe, reading, below, above)
        elif len(below + above) < 2:
            verdict = None
        elif self._is_stuck_at_an_end(probe, reading, below + above, width):
            verdict, needed_s = STUCK, _END_EVIDENCE_S
        else:
            verdict = self._verdict_at_an_end(reading, below + above, on_top=bool(below))
        if verdict is None or (verdict == "") != (probe in self.faults):
            self.evidence_s.pop(probe, None)
            return []
        self.evidence_s[probe] = self.evidence_s.get(probe, 0.0) + elapsed_s
        if self.evidence_s[probe] >= needed_s:
            del self.evidence_s[probe]
            if verdict:
                self.faults[probe] = verdict
            else:
                del self.faults[probe]
        return [probe] if verdict and needed_s == _EVIDENCE_S else []

    def _verdict_between(self, probe: int, reading: float, below: Order, above: Order) -> str | None:
        """A fault, "" if the probe is shown to be sound, or None if the water around it cannot tell."""
        under, over, tolerance = below[0][1], above[0][1], self._tolerance
        if under > over + tolerance:
            return None
        out = max(reading - max(under, over), min(under, over) - reading)
        swung = [abs(now - then) > _SWING for now, then in zip((under, over), self.neighbours_then[probe], strict=True)]
        if (out > 2 * tolerance and all(swung)) or (out > _FAR_OUT and swung[reading > over]):
            return STUCK
        # Three probes that agree show a layer of even water, and which probe is the odd one out.
        if over - under < tolerance and any(abs(third - under) < tolerance for _, third in below[1:2] + above[1:2]):
            return OFFSET if out > tolerance else "" if out < tolerance / 2 else None
        return None

    def _verdict_at_an_end(self, reading: float, inward: Order, on_top: bool) -> str | None:
        """The ends may hold dead water and lose heat, so only a reading that would sink or rise counts."""
        (_, nearest), (_, following) = inward[:2]
        if abs(nearest - following) > self._tolerance:
            return None
        lower, upper = (nearest, reading) if on_top else (reading, nearest)
        if lower - self._densest - abs(upper - self._densest) > 2 * self._tolerance:
            return OFFSET
        return "" if abs(upper - lower) < self._tolerance else None

    def _is_stuck_at_an_end(self, probe: int, reading: float, inward: Order, width: float) -> bool:
        """The front has wholly passed the next probe, is too thick to hide in the gap, and yet has left no trace."""
        (neighbour, nearest), (_, following) = inward[:2]
        return (
            reading == self.anchors[probe]
            and min(abs(nearest - reading), abs(nearest - self.neighbours_then[probe][0])) > 0.5
            and abs(nearest - following) < self._tolerance
            and abs(self._places[neighbour] - self._places[probe]) < 1.3 * width
        )

    def _find_swap(self, order: Order) -> list[int]:
        """The pair that is far out of order and that an exchange would put right.

        Any one wrong probe can be put right so at a given moment. Only a swapped pair stays the same pair while more
        than one probe's worth of the front goes by.
        """
        values = [reading for _, reading in order]
        pair = _exchange_that_sorts(values, self._tolerance)
        if pair is None:
            self.episode = []
            return []
        low, high = pair
        probes, total = [order[low][0], order[high][0]], sum(values[low : high + 1])
        if self.episode[:2] != probes:
            self.episode = [*probes, total]
        elif abs(total - self.episode[2]) > max(1.05 * (max(values) - min(values)), 0.5):
            self.swaps.append(probes)
            self.faults |= dict.fromkeys(probes, SWAPPED)
        return probes if values[low] - values[high] > _FAR_OUT else []

    def _review_swaps(self, readings: list[float]) -> None:
        for lower, upper in self.swaps.copy():
            if readings[upper] - readings[lower] > _SWING:
                self.swaps.remove([lower, upper])
                del self.faults[lower], self.faults[upper]


def _exchange_that_sorts(values: list[float], tolerance: float) -> tuple[int, int] | None:
    highest_so_far = list(accumulate(values, max))
    lowest_from = list(accumulate(reversed(values), min))[::-1]
    too_warm = [at for at, value in enumerate(values) if value > lowest_from[at] + tolerance]
    if not too_warm:
        return None
    low = too_warm[0]
    high = max(at for at, value in enumerate(values) if highest_so_far[at] > value + tolerance)
    mended = values.copy()
    mended[low], mended[high] = values[high], values[low]
    return (low, high) if max(map(sub, accumulate(mended, max), mended)) <= tolerance else None
