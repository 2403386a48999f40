"""Whether a coil has settled, and its steady points averaged into blocks, which are what is learned from."""

import math

import numpy as np

from thermowatch.exchanger.columns import AIR_C, AIR_KG_S, SECONDS, WATER_C, WATER_W_K, WIDTH
from thermowatch.learning.state import Stateful

BLOCK_S = 600.0
SHORTEST_BLOCK_S = 30.0
_NOISE_SHARE = 0.1  # of the settling time: what is quicker is noise
_FORGOTTEN_STEPS = 5.0  # so many settling times on, the last sample says nothing of this one
_AIR_FLOW_BAND, _WATER_FLOW_BAND = 0.06, 0.08
_TEMPERATURE_BAND = 0.03  # of the difference between the inlets
_LEAST_BAND_K = 0.3
_BLOCK_BANDS = 2.5  # a block ends when the inlets have moved this far from its start


def _inlets(point: np.ndarray) -> list[float]:
    return [math.log(point[AIR_KG_S]), math.log(point[WATER_W_K]), float(point[AIR_C]), float(point[WATER_C])]


def _bands_apart(one: list[float], other: list[float]) -> float:
    band_k = max(_TEMPERATURE_BAND * abs(one[2] - one[3]), _LEAST_BAND_K)
    bands = (_AIR_FLOW_BAND, _WATER_FLOW_BAND, band_k, band_k)
    return max(abs(a - b) / band for a, b, band in zip(one, other, bands, strict=True))


class Settling(Stateful):
    """A coil is steady when a copy of its inlets that lags as the coil does has caught up with them."""

    saved = ("running_s", "quick", "lagging")

    def __init__(self, settling_s: float) -> None:
        self._settling_s = settling_s
        self.stop()

    def stop(self) -> None:
        self.running_s = 0.0
        self.quick: list[float] = []
        self.lagging: list[float] = []

    def is_steady(self, point: np.ndarray, step_s: float) -> bool:
        now = _inlets(point)
        before = self.quick or now
        fresh = -math.expm1(-step_s / (_NOISE_SHARE * self._settling_s))
        self.quick = [old + fresh * (new - old) for old, new in zip(before, now, strict=True)]
        # The exact lag behind a ramp from the last sample to this one.
        steps = step_s / self._settling_s
        kept, behind = math.exp(-steps), -math.expm1(-steps) / steps
        self.lagging = [
            new - behind * (new - old) - kept * (old - lag)
            for old, new, lag in zip(before, self.quick, self.lagging or now, strict=True)
        ]
        self.running_s += step_s
        if steps >= _FORGOTTEN_STEPS:
            return True
        return self.running_s > 2 * self._settling_s and _bands_apart(self.quick, self.lagging) <= 1


class Blocks(Stateful):
    saved = ("sums", "start")

    def __init__(self) -> None:
        self.sums = np.zeros(WIDTH)
        self.start: list[float] = []

    def add(self, point: np.ndarray, inlets: list[float], seconds: float, longest_s: float) -> list[np.ndarray]:
        """The blocks that this point ends. `inlets` are those of `Settling.quick`."""
        ended = self.end() if self.start and _bands_apart(inlets, self.start) > _BLOCK_BANDS else []
        self.start = self.start or inlets
        self.sums = self.sums + seconds * point
        self.sums[SECONDS] += seconds
        return ended + self.end() if self.sums[SECONDS] >= longest_s else ended

    def end(self) -> list[np.ndarray]:
        if not self.start:
            return []
        seconds = self.sums[SECONDS]
        block, self.sums, self.start = self.sums / seconds, np.zeros(WIDTH), []
        block[SECONDS] = seconds
        return [block] if seconds >= SHORTEST_BLOCK_S else []
