"""What the tank holds: its charge, the usable part of it, and how well it is layered."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.physics import _layers
from thermowatch.physics.compiled import kernel
from thermowatch.tank.vessel import LAYERS, Vessel

_NEARLY_EVEN = 0.05  # with less of the cold water or of the warm, the MIX number's two references are alike
_VOLUMES = np.ones(LAYERS)


class Inventory(NamedTuple):
    """Energies are shares of the design capacity, against the design return. Ranges are 90% intervals."""

    charge: float  # may stray outside 0 to 1
    charge_reach: float
    usable_energy: float
    least_usable: float
    most_usable: float
    usable_volume: float
    mix: float  # NaN in a tank that is nearly even


def take_inventory(warmths: np.ndarray, reaches: np.ndarray, vessel: Vessel) -> Inventory:
    """From the warmth of each layer, and how far it may be off. The ranges have all layers off the same way."""
    return Inventory._make(_sum_up(warmths, reaches, vessel.layer_heights_m, vessel.stores_cold, vessel.limit))


@kernel
def _sum_up(
    warmths: np.ndarray, reaches: np.ndarray, heights_m: np.ndarray, stores_cold: bool, limit: float
) -> tuple[float, ...]:
    layers, reaches, supply = warmths[:LAYERS], reaches[:LAYERS], 0.0 if stores_cold else 1.0
    charge = _layers.state_of_charge(layers, _VOLUMES, supply, 1.0 - supply)
    charges, least = (1.0 - layers, 1.0 - limit) if stores_cold else (layers, limit)
    volume, energy = _usable(charges, least)
    low, high = _usable(charges - reaches, least)[1], _usable(charges + reaches, least)[1]
    coldest, warmest, mix = min(layers.min(), 0.0), max(layers.max(), 1.0), math.nan
    if _NEARLY_EVEN < (warmest - layers.mean()) / (warmest - coldest) < 1.0 - _NEARLY_EVEN:
        mix = min(max(_layers.mix_number(layers, _VOLUMES, heights_m, coldest, warmest), 0.0), 1.0)
    return charge, reaches.mean(), energy, min(low, energy), max(high, energy), volume, mix


@kernel
def _usable(charges: np.ndarray, least: float) -> tuple[float, float]:
    """The volume and the energy of the water whose charge is at least this. The limit may cut through a layer."""
    volume, energy = 0.0, 0.0
    for i in range(LAYERS):
        spread = abs(charges[min(i + 1, LAYERS - 1)] - charges[max(i - 1, 0)]) / 2.0
        share = min(max(0.5 + (charges[i] - least) / (spread + 1e-9), 0.0), 1.0)
        volume += share / LAYERS
        energy += share / LAYERS * (charges[i] + (1.0 - share) * spread / 2.0)
    return volume, energy
