"""Whether a plant is enough at rest to be learned from, and its steady samples averaged into points."""

import math
from collections.abc import Sequence

import numpy as np

from thermowatch.learning.state import Stateful

POINT_S = 600.0  # samples that are closer in time share their errors
SHORTEST_POINT_S = 30.0
_QUICK_SHARE = 0.1  # of the settling time: what is quicker is noise
_FORGOTTEN = 5.0  # so many settling times on, the last sample says nothing of this one
_NOISE_SIGMAS, _NOISE_SAMPLES = 3.0, 30
_BEND_PER_SIGMA = 1.95  # the mean size of a second difference of white noise
_JUMP_SAMPLES = 10
_GAP_PERIODS = 1.5  # a step was missed
_POINT_TOLERANCES = 2.5  # a point ends when an input has moved this far from its start

Ended = list[tuple[np.ndarray, float]]  # points, each with its seconds


class _Input(Stateful):
    saved = ("last", "change", "quick", "lagging", "noise", "samples", "tolerance")

    def __init__(self) -> None:
        self.noise, self.samples, self.tolerance = 0.0, 0, math.inf
        self.stop()

    def stop(self) -> None:
        self.last = self.change = self.quick = self.lagging = math.nan

    def see(self, value: float, band: float, fresh: float, behind: float, kept: float) -> None:
        if value != value:
            self.stop()
            return
        change = value - self.last
        if not math.isnan(bend := abs(change - self.change) / _BEND_PER_SIGMA):
            self.samples = min(self.samples + 1, _NOISE_SAMPLES)
            # A real move is rare and large, so it is cut down to little.
            self.noise += (min(bend, max(_NOISE_SIGMAS * self.noise, band)) - self.noise) / max(self.samples, 5)
        before, lagging = (self.quick, self.lagging) if change == change else (value, value)
        self.last, self.change, self.quick = value, change, before + fresh * (value - before)
        self.lagging = self.quick - behind * (self.quick - before) - kept * (before - lagging)
        self.tolerance = max(band, _NOISE_SIGMAS * self.noise * math.sqrt(fresh / (2 - fresh)))


class SteadyGate(Stateful):
    """A plant is steady when a copy of its inputs that lags as the plant does has caught up with them.

    Each input has a band within which a change does not matter, and a noisy one is given as much more as its own noise
    needs. An input that is NaN is left out. `sluggish` are the places of inputs that cannot jump in a running plant:
    data in which they mostly do is a table of separate steady points.
    """

    saved = ("inputs", "running_s", "unseen_s", "jumping", "is_steady")

    def __init__(self, settling_s: float, period_s: float, inputs: int, sluggish: Sequence[int] = ()) -> None:
        self._settling_s, self._period_s, self._sluggish = settling_s, period_s, sluggish
        self.inputs = tuple(_Input() for _ in range(inputs))
        self.jumping = 0.0  # the share of recent samples that jumped
        self.step_s, self.is_gap = period_s, False  # the time that the last sample stands for
        self.stop()

    @property
    def is_table(self) -> bool:
        return self.jumping > 0.5

    def stop(self) -> None:
        """While the plant is off."""
        self.running_s, self.unseen_s, self.is_steady = 0.0, 0.0, False
        for each in self.inputs:
            each.stop()

    def wait(self, elapsed_s: float) -> None:
        """At every step, before `see`. Anything may have happened in a gap, so the plant must then settle again."""
        self.unseen_s += elapsed_s
        self.is_gap = elapsed_s > max(_GAP_PERIODS * self._period_s, self._settling_s)
        if self.is_gap:
            self.stop()

    def see(self, values: Sequence[float], bands: Sequence[float]) -> bool:
        is_first = not self.running_s
        self.step_s, self.unseen_s = self._period_s if is_first else self.unseen_s, 0.0
        steps = self.step_s / self._settling_s
        # A quick copy takes a `fresh` share of each sample. The others give the exact lag behind a ramp between two.
        fresh, behind, kept = -math.expm1(-steps / _QUICK_SHARE), -math.expm1(-steps) / steps, math.exp(-steps)
        for each, value, band in zip(self.inputs, values, bands, strict=True):
            each.see(value, band, fresh, behind, kept)
        self.running_s += self.step_s
        if self._sluggish and not is_first:
            jumped = any(abs(self.inputs[at].change) > bands[at] for at in self._sluggish)
            samples = min(max(each.samples for each in self.inputs) + 1, _JUMP_SAMPLES)
            self.jumping += (jumped - self.jumping) / samples
        # A plant that was off a step ago may have started this very moment, however long the period.
        has_run = self.running_s > 2 * self._settling_s and (self.is_gap or not is_first)
        is_moving = steps < _FORGOTTEN and any(abs(each.quick - each.lagging) > each.tolerance for each in self.inputs)
        self.is_steady = self.is_table or (has_run and not is_moving)
        return self.is_steady

    def has_left(self, start: Sequence[float]) -> bool:
        """Whether the inputs are now clearly elsewhere."""
        pairs = zip(self.inputs, start, strict=True)
        return any(abs(each.quick - then) > _POINT_TOLERANCES * each.tolerance for each, then in pairs)


class SteadyPoints(Stateful):
    """Means of steady samples, each over one operating point and at most `POINT_S`. They are what is learned from."""

    saved = ("sums", "seconds", "start", "unlearned_s")

    def __init__(self) -> None:
        self.sums, self.seconds = np.zeros(0), 0.0
        self.start: list[float] = []
        self.unlearned_s = 0.0  # steady time since the last fresh reading

    def weigh(self, steady_s: float, is_fresh: bool) -> float:
        """The steady time that a fresh reading stands for; 0 for a held one. `steady_s` is 0 in a transient."""
        seconds = min(self.unlearned_s + steady_s, max(steady_s, POINT_S)) if steady_s else 0.0
        self.unlearned_s = 0.0 if is_fresh else seconds
        return seconds if is_fresh else 0.0

    def see(self, sample: Sequence[float], steady_s: float, is_fresh: bool, gate: SteadyGate) -> Ended:
        """Weigh a sample and add it. A transient ends the point."""
        if seconds := self.weigh(steady_s, is_fresh):
            return self.add(np.array(sample), seconds, gate)
        return [] if steady_s else self.end()

    def add(self, sample: np.ndarray, seconds: float, gate: SteadyGate, longest_s: float = POINT_S) -> Ended:
        """The points that this sample ends. A row of a table is a whole point."""
        if gate.is_table:
            return [*self.end(), (sample, max(seconds, POINT_S))]
        ended = self.end() if self.start and gate.has_left(self.start) else []
        self.sums = self.sums + seconds * sample if self.start else seconds * sample
        self.seconds, self.start = self.seconds + seconds, self.start or [each.quick for each in gate.inputs]
        return ended + self.end() if self.seconds >= longest_s else ended

    def end(self) -> Ended:
        seconds, self.seconds, self.unlearned_s, self.start = self.seconds, 0.0, 0.0, []
        return [(self.sums / seconds, seconds)] if seconds >= SHORTEST_POINT_S else []
