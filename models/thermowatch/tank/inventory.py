"""What the tank holds: its charge, the usable part of it, and how well it is layered."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.physics import _layers
from thermowatch.physics.compiled import kernel
from thermowatch.tank.vessel import LAYERS, Vessel

_NEARLY_EVEN = 0.05  # with less of the cold water or of the warm, the MIX number's two references are alike


class Inventory(NamedTuple):
    """Energies are shares of the design capacity, against the design return. Ranges are 90% intervals."""

    charge: float  # of the water that is there; may stray outside 0 to 1
    charge_reach: float
    usable_energy: float  # this and the volumes are of the water between the ports
    least_usable: float
    most_usable: float
    usable_volume: float
    least_volume: float
    most_volume: float
    mix: float  # NaN in a tank that is nearly even
    live_volume: float  # all the water between the ports
    live_energy: float


def take_inventory(warmths: np.ndarray, reaches: np.ndarray, vessel: Vessel, level: float) -> Inventory:
    """From the warmth of each layer, and how far it may be off. The ranges have all layers off the same way."""
    spans = level, vessel.ports[0], min(vessel.ports[1], level)
    return Inventory._make(_sum_up(warmths, reaches, vessel.layer_heights_m, vessel.stores_cold, vessel.limit, spans))


@kernel
def _between(low: float, high: float) -> np.ndarray:
    """The share of each layer that lies between two places."""
    floors = np.arange(LAYERS)
    return np.maximum(np.minimum(floors + 1.0, high * LAYERS) - np.maximum(floors, low * LAYERS), 0.0)


@kernel
def _sum_up(
    warmths: np.ndarray,
    reaches: np.ndarray,
    heights_m: np.ndarray,
    stores_cold: bool,
    limit: float,
    spans: tuple[float, float, float],
) -> tuple[float, ...]:
    layers, reaches, supply = warmths[:LAYERS], reaches[:LAYERS], 0.0 if stores_cold else 1.0
    wet, live = _between(0.0, spans[0]), _between(spans[1], spans[2])
    charge = _layers.state_of_charge(layers, wet, supply, 1.0 - supply)
    charges, least = (1.0 - layers, 1.0 - limit) if stores_cold else (layers, limit)
    volume, energy = _usable(charges, least, live)
    (less, low), (more, high) = _usable(charges - reaches, least, live), _usable(charges + reaches, least, live)
    coldest, warmest, mix = min(layers.min(), 0.0), max(layers.max(), 1.0), math.nan
    mean, reach = 1.0 - charge if stores_cold else charge, (reaches * wet).sum() / wet.sum()
    if _NEARLY_EVEN < (warmest - mean) / (warmest - coldest) < 1.0 - _NEARLY_EVEN:
        mix = min(max(_layers.mix_number(layers, wet, heights_m, coldest, warmest), 0.0), 1.0)
    low, high, less, more = min(low, energy), max(high, energy), min(less, volume), max(more, volume)
    return charge, reach, energy, low, high, volume, less, more, mix, live.mean(), (charges * live).mean()


@kernel
def _usable(charges: np.ndarray, least: float, live: np.ndarray) -> tuple[float, float]:
    """The volume and the energy of the water whose charge is at least this. The limit may cut through a layer."""
    volume, energy = 0.0, 0.0
    for i in range(LAYERS):
        spread = abs(charges[min(i + 1, LAYERS - 1)] - charges[max(i - 1, 0)]) / 2.0
        share = min(max(0.5 + (charges[i] - least) / (spread + 1e-9), 0.0), 1.0)
        volume += live[i] * share / LAYERS
        energy += live[i] * share / LAYERS * (charges[i] + (1.0 - share) * spread / 2.0)
    return volume, energy
