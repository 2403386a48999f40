"""Probes that lie, found from the one thing that always holds in a tank: warmer water lies over colder.

A flat tank and a passing front are both in order, so neither can raise a fault.
"""

import math
from collections.abc import Container
from itertools import accumulate
from operator import sub

from thermowatch.learning.state import Stateful
from thermowatch.tank.vessel import Vessel

SOUND, STUCK, OFFSET, SWAPPED = "", "stuck", "offset", "swapped"
OUT_OF_ORDER = "out of order"
_DENSEST_C = 4.0
_TOLERANCE_K, _TOLERANCE = 0.5, 0.04  # the larger holds; shares here are of the design span
_STILL_K, _STILL = 0.15, 0.02
_SWING, _FAR_OUT = 0.25, 0.35
_SUSPICION_S, _EVIDENCE_S = 60.0, 900.0  # eddies near an inlet put probes out of order for seconds
_STANDOFF_S = 1800.0
_LONGEST_SAMPLE_S = 600.0  # so that one sample never decides

Order = list[tuple[int, float]]  # probes from the floor up, with their readings


def tolerance(vessel: Vessel) -> float:
    """By how much two sound probes in the same water may differ."""
    return max(_TOLERANCE_K / vessel.span_k, _TOLERANCE)


class ProbeChecks(Stateful):
    saved = ("faults", "evidence", "anchors", "travel", "neighbours_then", "swaps", "episode", "standoff")

    def __init__(self, vessel: Vessel) -> None:
        count = len(vessel.entries)
        self._tolerance = tolerance(vessel)
        self._still = max(_STILL_K / vessel.span_k, _STILL)
        self._densest = vessel.warmth(_DENSEST_C)
        self.faults: dict[int, str] = {}
        # For each probe that looks other than it is held to be: for how long, and its reading when that began.
        self.evidence: dict[int, list[float]] = {}
        self.anchors = [math.nan] * count  # each probe's reading when it last moved
        self.travel = [0.0] * count  # the sum of its moves
        self.neighbours_then = [[0.0, 0.0] for _ in range(count)]  # their travel when it last moved
        self.swaps: list[list[int]] = []
        # A pair that may be swapped, the first sum of the readings from one to the other, and their worst disorder.
        self.episode: list[float] = []
        self.standoff = [0.0, 0.0]  # for how long that pair has stood still, and the sum of its readings then

    def check(self, readings: list[float], elapsed_s: float) -> list[float]:
        """The readings, with NaN for those that are faulty or under suspicion."""
        self._note_moves(readings)
        if not (self.faults or self.evidence or self.episode or self._is_out_of_order(readings)):
            return readings
        order = [(probe, reading) for probe, reading in enumerate(readings) if reading == reading]
        self._review_swaps(readings)
        suspects = self._find_swap([pair for pair in order if self.faults.get(pair[0]) != SWAPPED])
        self._watch_standoff(readings, min(elapsed_s, _LONGEST_SAMPLE_S))
        trusted = [pair for pair in order if pair[0] not in self.faults]
        for probe, reading in order:
            if self.faults.get(probe) in (None, OFFSET):
                verdict = self._verdict(probe, reading, trusted)
                if verdict == OFFSET and self._is_borne_out(probe, readings):
                    verdict = SOUND
                self._weigh(probe, verdict, min(elapsed_s, _LONGEST_SAMPLE_S))
                if verdict and self.evidence.get(probe, [0.0])[0] >= _SUSPICION_S:
                    suspects.append(probe)
        return self.sift(readings, suspects)

    def named(self) -> dict[int, str]:
        """The faults, and a pair of which one or both must be wrong, though only motion could tell which."""
        if self.standoff[0] < _STANDOFF_S:
            return self.faults
        return dict.fromkeys(map(int, self.episode[:2]), OUT_OF_ORDER) | self.faults

    def sift(self, readings: list[float], suspects: Container[int] = ()) -> list[float]:
        if not ((named := self.named()) or suspects):
            return readings
        return [math.nan if probe in named or probe in suspects else x for probe, x in enumerate(readings)]

    def inversion(self, readings: list[float]) -> tuple[float, int, int]:
        """The most by which lower water is lighter than higher water, and the two probes that show it.

        One wrong probe can look the same, so it counts only as far as it shows without either of those two.
        """
        if not self._is_out_of_order(readings):
            return 0.0, 0, 0
        _, lower, upper = self._worst_pair(readings, None)
        return min(self._worst_pair(readings, lower), self._worst_pair(readings, upper))

    def _worst_pair(self, readings: list[float], without: int | None) -> tuple[float, int, int]:
        working = [
            (reading, probe) for probe, reading in enumerate(readings) if reading == reading and probe != without
        ]
        pairs = zip(accumulate(working, max), working, strict=True)
        return max((self._lighter_by(warmest, reading), lower, upper) for (warmest, lower), (reading, upper) in pairs)

    def _lighter_by(self, lower: float, upper: float) -> float:
        """Under 4 °C water grows lighter again as it cools."""
        return lower - self._densest - abs(upper - self._densest)

    def _is_out_of_order(self, readings: list[float]) -> bool:
        warmest, tolerance = -math.inf, self._tolerance
        for reading in readings:
            if reading > warmest:
                warmest = reading
            elif reading < warmest - tolerance:
                return True
        return False

    def _note_moves(self, readings: list[float]) -> None:
        still, moved = self._still, []
        for probe, move in enumerate(map(sub, readings, self.anchors)):
            if not -still <= move <= still and readings[probe] == readings[probe]:
                moved.append(probe)
                self.anchors[probe] = readings[probe]
                self.travel[probe] += abs(move) if move == move else 0.0
                if self.faults.get(probe) == STUCK:
                    del self.faults[probe]
        for probe in moved:
            self.neighbours_then[probe] = self._neighbours_travel(probe)

    def _neighbours_travel(self, probe: int) -> list[float]:
        """A probe at an end has its one neighbour on both sides."""
        last = len(self.travel) - 1
        return [self.travel[abs(probe - 1)], self.travel[last - abs(last - probe - 1)]]

    def _verdict(self, probe: int, reading: float, trusted: Order) -> str | None:
        """A fault, SOUND, or None if the water around the probe cannot tell."""
        below = [value for other, value in reversed(trusted) if other < probe]
        above = [value for other, value in trusted if other > probe]
        swung = [swing > _SWING for swing in map(sub, self._neighbours_travel(probe), self.neighbours_then[probe])]
        if len(below) + len(above) < 2:
            return None
        is_new = probe not in self.faults
        if not (below and above):
            return self._verdict_at_an_end(reading, below + above, bool(below), all(swung) and is_new)
        under, over, tolerance = below[0], above[0], self._tolerance
        if under > over + tolerance:
            return None
        out = max(reading - max(under, over), min(under, over) - reading)
        if out > 2 * tolerance and all(swung):
            return STUCK
        is_even = over - under < tolerance
        if out <= tolerance:
            return SOUND if is_even and out < tolerance / 2 else None
        # It is not the neighbour that is wrong if the next probe along contradicts it too. Where that neighbour is the
        # last of the string, even water on the other side has to do.
        contradicted, other_side, sign = (above, below, 1) if reading > over else (below, above, -1)
        if len(contradicted) > 1:
            is_to_blame = sign * (reading - contradicted[1]) > tolerance
        else:
            is_to_blame = is_even and any(abs(third - other_side[0]) < tolerance for third in other_side[1:2])
        # Water that is out of order without this probe is no witness: the inversion is real.
        witnesses = contradicted[:3][::sign]
        if not is_to_blame or self._is_out_of_order(witnesses):
            return None
        # A leak at an end can leave one probe of good water between itself and the front. Even water will tell.
        is_good_water = (reading < 1 + tolerance) if sign > 0 else (reading > -tolerance)
        is_block = max(contradicted) - min(contradicted) < 2 * tolerance
        if is_good_water and is_block and not is_even and not any(swung):
            return None
        return STUCK if any(swung) and is_new else OFFSET

    def _is_borne_out(self, probe: int, readings: list[float]) -> bool:
        """Two neighbours that are off alike read real water."""
        return any(
            self.faults.get(other) == OFFSET and abs(readings[other] - readings[probe]) < self._tolerance / 2
            for other in (probe - 1, probe + 1)
        )

    def _verdict_at_an_end(self, reading: float, inward: list[float], on_top: bool, swung: bool) -> str | None:
        """The ends may hold dead water and lose heat, so only a reading that would sink or rise counts."""
        nearest = inward[0]
        if abs(nearest - inward[1]) > self._tolerance:
            return None
        lower, upper = (nearest, reading) if on_top else (reading, nearest)
        if self._lighter_by(lower, upper) > 2 * self._tolerance:
            return STUCK if swung else OFFSET
        # In the other end's water, a sliver of its own could be hiding an offset.
        return SOUND if lower - upper < self._tolerance and (nearest > 0.5) == on_top else None

    def _weigh(self, probe: int, verdict: str | None, elapsed_s: float) -> None:
        if verdict in (None, self.faults.get(probe, SOUND)):
            self.evidence.pop(probe, None)
            return
        evidence = self.evidence.setdefault(probe, [0.0, self.anchors[probe]])
        if verdict == OFFSET and abs(self.anchors[probe] - evidence[1]) > self._tolerance:
            evidence[:] = 0.0, self.anchors[probe]  # an offset holds still in even water, and this is a front
        evidence[0] += elapsed_s
        if evidence[0] >= _EVIDENCE_S:
            del self.evidence[probe]
            if verdict:
                self.faults[probe] = verdict
            else:
                del self.faults[probe]

    def _find_swap(self, order: Order) -> list[int]:
        """The pair that is far out of order and that an exchange would put right.

        Any one wrong probe can be put right so at a given moment. Only a swapped pair is wrong at both ends, or stays
        the same pair while more than one probe's worth of the front goes by.
        """
        values = [reading for _, reading in order]
        pair = _exchange_that_sorts(values, self._tolerance)
        if pair is None:
            self.episode = []
            return []
        low, high = pair
        probes, total = [order[low][0], order[high][0]], sum(values[low : high + 1])
        if self.episode[:2] != probes:
            self.episode = [*probes, total, 0.0]
        self.episode[3] = worst = max(self.episode[3], values[low] - values[high])
        has_lasted = abs(total - self.episode[2]) > 1.05 * max(max(values) - min(values), worst)
        if worst > _SWING and (has_lasted or all(self.faults.get(probe) == OFFSET for probe in probes)):
            self.swaps.append(probes)
            for probe in probes:
                self.faults[probe] = SWAPPED
                self.evidence.pop(probe, None)
        return probes if values[low] - values[high] > _FAR_OUT else []

    def _watch_standoff(self, readings: list[float], elapsed_s: float) -> None:
        """Only between neighbours: further apart, the probes between them show which one is to blame."""
        probes = [probe for probe in map(int, self.episode[:2]) if probe not in self.faults]
        pair = [readings[probe] for probe in probes]
        is_clear = len(pair) == 2 and probes[1] - probes[0] == 1 and self._lighter_by(*pair) > 2 * self._tolerance
        if is_clear and abs(sum(pair) - self.standoff[1]) < self._tolerance:
            self.standoff[0] += elapsed_s
        else:
            self.standoff = [0.0, sum(pair)]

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
