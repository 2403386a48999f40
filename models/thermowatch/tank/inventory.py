"""What the tank holds: its charge, the usable part of it, and how well it is layered."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.physics import _layers
from thermowatch.physics.compiled import kernel
from thermowatch.tank.vessel import LAYERS, Probes, Vessel

_MOST_UNSEEN = 1 / 3  # of the volume, that could hold either water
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


def take_inventory(
    warmths: np.ndarray, reaches: np.ndarray, probes: np.ndarray, vessel: Vessel, level: float
) -> Inventory:
    """From the warmth of each layer, and how far it may be off. The usable ranges have all layers off the same way."""
    heights_m, (bottom, top) = vessel.layer_heights_m, vessel.ports
    return Inventory._make(
        _sum_up(warmths, reaches, probes, heights_m, vessel.stores_cold, vessel.limit, level, bottom, top)
    )


def why_unseen(probes: Probes, level: float) -> str | None:
    places, readings = probes
    unseen = places[0] * max(readings[0], 0.0) + (level - places[-1]) * max(1 - readings[-1], 0.0)
    return "too much of the tank lies beyond the working probes" if unseen > _MOST_UNSEEN * level else None


@kernel
def _sum_up(
    warmths: np.ndarray,
    reaches: np.ndarray,
    probes: np.ndarray,
    heights_m: np.ndarray,
    stores_cold: bool,
    limit: float,
    level: float,
    bottom: float,
    top: float,
) -> tuple[float, ...]:
    rows, coldest, warmest, live_volume, live_energy = np.empty((3, LAYERS)), 0.0, 1.0, 0.0, 0.0
    wet, live, charges = rows[0], rows[1], rows[2]  # the first two are shares of the volume
    for i in range(LAYERS):
        floor, ceiling = i / LAYERS, min((i + 1) / LAYERS, level)
        wet[i], live[i] = max(ceiling - floor, 0.0), max(min(ceiling, top) - max(floor, bottom), 0.0)
        charges[i] = 1.0 - warmths[i] if stores_cold else warmths[i]
        coldest, warmest = min(coldest, warmths[i]), max(warmest, warmths[i])
        live_volume, live_energy = live_volume + live[i], live_energy + live[i] * charges[i]
    supply, least = (0.0, 1.0 - limit) if stores_cold else (1.0, limit)
    charge, mix = _layers.state_of_charge(warmths, wet, supply, 1.0 - supply), math.nan
    volume, energy = _usable(charges, reaches, 0.0, least, live)
    less, low = _usable(charges, reaches, -1.0, least, live)
    more, high = _usable(charges, reaches, 1.0, least, live)
    mean = 1.0 - charge if stores_cold else charge
    if _NEARLY_EVEN < (warmest - mean) / (warmest - coldest) < 1.0 - _NEARLY_EVEN:
        mix = min(max(_layers.mix_number(warmths, wet, heights_m, coldest, warmest), 0.0), 1.0)
    low, high, less, more = min(low, energy), max(high, energy), min(less, volume), max(more, volume)
    reach = _reach(reaches, wet, probes[0], level)
    return charge, reach, energy, low, high, volume, less, more, mix, live_volume, live_energy


@kernel
def _reach(reaches: np.ndarray, wet: np.ndarray, places: np.ndarray, level: float) -> float:
    """Of the mean. The water under the probes, that among them and that over them err apart."""
    under = among = over = 0.0
    for i in range(LAYERS):
        if (i + 0.5) / LAYERS < places[0]:
            under += wet[i] * reaches[i]
        elif (i + 0.5) / LAYERS < places[-1]:
            among += wet[i] * reaches[i]
        else:
            over += wet[i] * reaches[i]
    return math.sqrt(under**2 + among**2 + over**2) / level


@kernel
def _usable(
    charges: np.ndarray, reaches: np.ndarray, way: float, least: float, live: np.ndarray
) -> tuple[float, float]:
    """The volume and the energy of the water whose charge, moved by its reach this way, is at least `least`."""
    volume, energy = 0.0, 0.0
    for i in range(LAYERS):
        under, over, charge = max(i - 1, 0), min(i + 1, LAYERS - 1), charges[i] + way * reaches[i]
        spread = abs(charges[over] - charges[under] + way * (reaches[over] - reaches[under])) / 2.0
        share = min(max(0.5 + (charge - least) / (spread + 1e-9), 0.0), 1.0)  # the limit may cut through a layer
        volume += live[i] * share
        energy += live[i] * share * (charge + (1.0 - share) * spread / 2.0)
    return volume, energy
