"""The visible plume over a row of cooling tower cells: forward to its size, and backward to the exhaust that makes it.

It is a steady, moist top hat, followed along its axis s. With m the flux of dry air, u its speed, θ its slope, A its
section, P the edge of that section and U the wind, the air drawn in per metre is

    E = ρ_air P (φ |u - U cos θ| + β |U sin θ|)

by Hewett, Fay and Hoult (1971), which is equation 1 of "Multi-Modal Machine Learning to Predict the Energy Discharge
Levels from a Multi-Cell Mechanical Draft Cooling Tower". Then dm/ds = E, the momentum grows by U E downwind and by
g (ρ_air - ρ) A upwards, the water by W_air E, and the energy by (h_air + g z) E. Water beyond saturation is liquid, and
the volume is ∫ A ds until none is left. The cells' sections are circles that merge as they grow.

The wind is uniform and the air cools by 6.5 K/km, so a plume is followed for 1 km up and 5 km downwind at most.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

from thermowatch.physics import _plume, moist_air

PHI, BETA = 0.085, 0.71  # as the paper's expert chose them
HOTTEST_EXHAUST_C = 60.0
TOLERANCE_K = 0.005
_IDLE_DRAG = 30.0  # velocity heads lost in the fill and the still fan: a guess, as the paper gives none


class Outflow(NamedTuple):
    dry_air_kg_s: float
    velocity_m_s: float  # the mean by mass
    idle_share: float  # of the air, that which comes through idle cells


class Size(NamedTuple):
    volume_m3: float
    height_m: float  # of its end, over the fans
    length_m: float  # of its end, downwind


def outflow(
    exhaust_c: float,
    *,
    dry_bulb_c: float,
    dew_point_c: float,
    pressure_pa: float = moist_air.STANDARD_PRESSURE_PA,
    running: Sequence[bool] = (True,),
    fan_diameter_m: float,
    exit_velocity_m_s: float = math.nan,
    draft_height_m: float = 0.0,
    metered_kg_s: float = math.nan,
    metered_m3_s: float = math.nan,
) -> Outflow:
    """The saturated air that leaves the row. A metered flow, of dry air or of exhaust, replaces the exit velocity.

    Free convection draws air through each idle cell at v = √(2 g H (ρ_air / ρ - 1) / 30), with H the draft's height.

    >>> round(outflow(35.0, dry_bulb_c=10.0, dew_point_c=6.0, fan_diameter_m=10.0, exit_velocity_m_s=6.0).dry_air_kg_s)
    510
    """
    (density, moist), fans = _densities(exhaust_c, exhaust_c, pressure_pa), sum(running)
    fan_m2 = math.pi / 4 * fan_diameter_m**2
    if not math.isnan(dry_kg_s := density * metered_m3_s if math.isnan(metered_kg_s) else metered_kg_s):
        return Outflow(dry_kg_s, dry_kg_s / density / fan_m2 / (fans or len(running)), 0.0)
    idle_m_s = 0.0
    if fans < len(running):
        _, outside = _densities(dry_bulb_c, dew_point_c, pressure_pa)
        buoyancy_m_s2 = moist_air.GRAVITY_M_S2 * max(outside / moist - 1, 0.0)
        idle_m_s = math.sqrt(2 * buoyancy_m_s2 * draft_height_m / _IDLE_DRAG)
    forced, idle = fans * exit_velocity_m_s, (len(running) - fans) * idle_m_s
    if not (both := forced + idle):
        return Outflow(0.0, 0.0, 1.0)
    return Outflow(density * fan_m2 * both, (forced * exit_velocity_m_s + idle * idle_m_s) / both, idle / both)


@lru_cache(maxsize=16)  # one moment asks for the same many times
def _densities(dry_bulb_c: float, dew_point_c: float, pressure_pa: float) -> tuple[float, float]:
    """Of the dry air alone, and with its vapour."""
    ratio = moist_air.saturation_ratio(dew_point_c, pressure_pa)
    dry = moist_air.dry_air_density_kg_m3(dry_bulb_c, ratio, pressure_pa)
    return dry, dry * (1 + ratio)


def size(
    exhaust_c: float,
    *,
    dry_bulb_c: float,
    dew_point_c: float,
    pressure_pa: float = moist_air.STANDARD_PRESSURE_PA,
    wind_m_s: float,
    wind_to_row_deg: float = 90.0,
    running: Sequence[bool] = (True,),
    cell_pitch_m: float = 0.0,
    phi: float = PHI,
    beta: float = BETA,
    **fans: float,
) -> Size:
    """The visible plume; infinite if it does not evaporate within reach. `fans` are the other arguments of `outflow`.

    Air from idle cells joins the plumes of the running ones. With no fan running, every cell has its own.

    >>> row = dict(running=[True] * 12, fan_diameter_m=10.06, exit_velocity_m_s=5.8, cell_pitch_m=16.56)
    >>> round(size(35.0, dry_bulb_c=10.0, dew_point_c=6.0, wind_m_s=2.0, **row).volume_m3, -4)
    460000.0
    """
    dry_kg_s, velocity_m_s, _ = outflow(
        exhaust_c, dry_bulb_c=dry_bulb_c, dew_point_c=dew_point_c, pressure_pa=pressure_pa, running=running, **fans
    )
    if math.isnan(velocity_m_s + dry_bulb_c + dew_point_c + wind_m_s + wind_to_row_deg + exhaust_c):
        return Size(math.nan, math.nan, math.nan)
    if velocity_m_s <= 0:
        return Size(0.0, 0.0, 0.0)
    across = abs(math.sin(math.radians(wind_to_row_deg)))
    given = map(float, (exhaust_c, dry_bulb_c, dew_point_c, pressure_pa, wind_m_s, across, phi, beta))
    return Size(*_plume.visible(_gaps(tuple(running), cell_pitch_m), dry_kg_s, velocity_m_s, tuple(given)))


def exhaust_temperature_c(volume_m3: float, *, dry_bulb_c: float, **conditions: Any) -> float:
    """The exhaust whose plume has this volume, with the arguments of `size`.

    NaN if none up to 60 °C makes it, and infinite if the plume ceases to evaporate before it is so large.

    >>> row = dict(running=[True] * 12, fan_diameter_m=10.06, exit_velocity_m_s=5.8, cell_pitch_m=16.56)
    >>> round(exhaust_temperature_c(460_000.0, dry_bulb_c=10.0, dew_point_c=6.0, wind_m_s=2.0, **row), 1)
    35.0
    """

    def misfit(exhaust_c: float) -> float:
        # Volume goes about as the fourth power of the heat, so its root is nearly straight.
        made_m3 = size(exhaust_c, dry_bulb_c=dry_bulb_c, **conditions).volume_m3
        return 10.0 if made_m3 == math.inf else float((made_m3 / volume_m3) ** 0.25 - 1)

    try:
        exhaust_c = float(brentq(misfit, dry_bulb_c, HOTTEST_EXHAUST_C, xtol=TOLERANCE_K))
    except ValueError:
        return math.nan
    beyond = size(exhaust_c + 2 * TOLERANCE_K, dry_bulb_c=dry_bulb_c, **conditions)
    return math.inf if beyond.volume_m3 == math.inf else exhaust_c


@lru_cache(maxsize=256)
def _gaps(running: tuple[bool, ...], cell_pitch_m: float) -> np.ndarray:
    """Rows of a distance between neighbouring outlets, and how often it comes."""
    outlets = [at for at, runs in enumerate(running) if runs or not any(running)]
    apart = Counter(after - before for before, after in pairwise(outlets))
    return np.array([(cells * cell_pitch_m, count) for cells, count in apart.items()], float).reshape(-1, 2)
