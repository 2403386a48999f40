"""What the tank holds: its charge, the usable part of it, and how well it is layered."""

import math
from bisect import bisect_right
from operator import mul
from typing import NamedTuple

from thermowatch.tank.front import Front
from thermowatch.tank.vessel import LAYERS, Vessel

_NEARLY_EVEN = 0.05
_PROBE_SIGMA_K = 0.1


class Store(NamedTuple):
    """Energies are shares of the design capacity, against the design return."""

    charge: float  # may stray outside 0 to 1
    usable_energy: float
    usable_volume: float
    mix: float | None


def take_stock(layers: list[float], vessel: Vessel) -> Store:
    rising = sorted(layers)
    mean = sum(rising) / LAYERS
    count = bisect_right(rising, vessel.limit)
    cold_layers = float(count)
    if 0 < count < LAYERS:
        cold_layers += (vessel.limit - rising[count - 1]) / (rising[count] - rising[count - 1]) - 0.5
    cold_volume = cold_layers / LAYERS
    cold_warmth = (sum(rising[:count]) + (cold_layers - count) * vessel.limit) / LAYERS
    mix = _mix_number(layers, mean, min(rising[0], 0.0), max(rising[-1], 1.0), vessel)
    if vessel.stores_cold:
        return Store(1 - mean, cold_volume - cold_warmth, cold_volume, mix)
    return Store(mean, mean - cold_warmth, 1 - cold_volume, mix)


def _mix_number(layers: list[float], mean: float, coldest: float, warmest: float, vessel: Vessel) -> float | None:
    """By moments of energy about the floor. With little cold water or little warm, the two references are alike."""
    cold_share = (warmest - mean) / (warmest - coldest)
    if not _NEARLY_EVEN < cold_share < 1 - _NEARLY_EVEN:
        return None
    heights_m = vessel.layer_heights_m
    whole, part = divmod(cold_share * LAYERS, 1.0)
    all_m, cold_m = sum(heights_m), sum(heights_m[: int(whole)]) + part * heights_m[int(whole)]
    stratified = coldest * cold_m + warmest * (all_m - cold_m)
    return min(max((stratified - sum(map(mul, layers, heights_m))) / (stratified - mean * all_m), 0.0), 1.0)


def charge_sigma(
    front: Front | None, spacing: float, places: list[float], readings: list[float], vessel: Vessel
) -> float:
    """From the probes' own errors, the place of the front, and the water beyond the working probes."""
    beyond = 0.3 * (places[0] * max(readings[0], 0.0) + (1 - places[-1]) * max(1 - readings[-1], 0.0))
    between = 0.0
    if front:
        hidden = 0.3 * spacing * min(spacing / front.width, 1.0)  # a thick front cannot hide in a gap
        between = (front.over - front.under) * min(front.centre_sigma, hidden)
    return math.hypot(_PROBE_SIGMA_K / vessel.span_k / math.sqrt(len(places)), between, beyond)
