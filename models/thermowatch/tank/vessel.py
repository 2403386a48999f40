"""The tank's shape and duty, in the terms that the estimators work in.

A *place* is the share of the volume that lies under a height, so that plug flow moves all the water alike whatever
the shape. *Warmth* is 0 at the design's cold temperature and 1 at its warm one. A *turnover* is the time
that water takes to pass through the tank at a typical speed.
"""

import math
from bisect import bisect_right

import numpy as np
from numpy.typing import ArrayLike

from thermowatch.physics import liquids
from thermowatch.tank.settings import TankSettings

# Diffusers are sized so that water rises at about a metre an hour, in a household cylinder as in a district's tank.
_TYPICAL_M_S = 3e-4
# The square of a 10-90% width grows by 13.1 α t, and water conducts with α = 1.4e-7 m²/s.
_SPREADING_M2_S = 13.1 * 1.4e-7
LAYERS = 50  # of equal volume
LAYER_PLACES = (np.arange(LAYERS) + 0.5) / LAYERS

Probes = tuple[list[float], list[float]]  # the places and the warmths of those that work, from the floor up


class Vessel:
    def __init__(self, settings: TankSettings) -> None:
        self._heights_m, volumes_m3 = settings.shape
        self._places = [volume_m3 / volumes_m3[-1] for volume_m3 in volumes_m3]
        self.height_m, self.volume_m3 = self._heights_m[-1], volumes_m3[-1]
        self.cold_c, self.span_k = settings.cold_c, settings.span_k
        self.stores_cold = settings.stores_cold
        self.charging_rise = 1.0 if self.stores_cold else -1.0  # which way the water moves
        self.limit = self.warmth(settings.limit_c)
        self.turnover_s = self.height_m / _TYPICAL_M_S
        self.spreading = _SPREADING_M2_S * self.turnover_s / self.height_m**2  # of a squared width, in a turnover
        self.thinnest = (0.1 * self.spreading) ** 0.5
        mean_c = self.cold_c + self.span_k / 2
        self.density_kg_m3 = liquids.density_kg_m3(mean_c)
        self.capacity_j = self.volume_m3 * self.density_kg_m3 * liquids.heat_capacity_j_kg_k(mean_c) * self.span_k
        # The estimators see the probes from the floor up. This is each one's entry in the plant file.
        self.entries = sorted(range(len(settings.probes)), key=lambda entry: settings.probes[entry].height_m)
        self.probe_heights_m = [settings.probes[entry].height_m for entry in self.entries]
        self.probe_places = self.places(self.probe_heights_m)
        self.layer_heights_m = np.interp(LAYER_PLACES, self._places, self._heights_m)
        bottom, top = self.places(settings.ports_m).tolist()
        self.ports = bottom, top
        self.port_layers = min(round(bottom * LAYERS), LAYERS - 1), max(round(top * LAYERS) - 1, 0)
        floor_m2 = self.volume_m3 / self.height_m
        self.area_m2 = 2 * floor_m2 + math.sqrt(4 * math.pi * floor_m2) * self.height_m  # of a like cylinder

    def warmth(self, temperature_c: float) -> float:
        return (temperature_c - self.cold_c) / self.span_k

    def past_limit_k(self, supply: float) -> float:
        """Positive if water of this warmth is no longer fit to supply."""
        return (supply - self.limit) * self.charging_rise * self.span_k

    def places(self, heights_m: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(heights_m, dtype=float), self._heights_m, self._places)

    def height_at_m(self, place: float) -> float:
        """Past the floor and the surface, the walls are taken to go on as they end."""
        places, heights_m = self._places, self._heights_m
        row = bisect_right(places, place, 1, len(places) - 1)
        share = (place - places[row - 1]) / (places[row] - places[row - 1])
        return heights_m[row - 1] + share * (heights_m[row] - heights_m[row - 1])
