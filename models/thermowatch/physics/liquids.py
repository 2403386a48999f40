"""Water and glycol mixtures, by SecondaryCoolantProps, whose glycols are from Melinder (2010).

`glycol_fraction` is by mass, from 0 to 0.6. Water over 100 °C is the saturated liquid of the IAPWS-IF97 steam tables.
Past the ends of a liquid's range, from freezing to 100 °C for a glycol and to 320 °C for water, a property keeps the
value that it has there.
"""

from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from scp.ethylene_glycol import EthyleneGlycol
from scp.propylene_glycol import PropyleneGlycol
from scp.water import Water

from thermowatch.physics._arrays import elementwise

Fluid = Literal["water", "propylene_glycol", "ethylene_glycol"]
USUAL_GLYCOL_FRACTION = 0.3  # for a plant that does not say
_GLYCOLS = {"propylene_glycol": PropyleneGlycol, "ethylene_glycol": EthyleneGlycol}
_HOT_WATER_C = (100, 125, 150, 175, 200, 225, 250, 275, 300, 320)
_HOT_WATER = {
    "density": (958.4, 939.0, 917.0, 892.3, 864.7, 833.8, 798.9, 759.0, 712.1, 667.1),
    "specific_heat": (4217, 4255, 4310, 4387, 4494, 4645, 4865, 5198, 5752, 6541),
    "viscosity": (282e-6, 222e-6, 183e-6, 155e-6, 135e-6, 119e-6, 106e-6, 95.6e-6, 85.9e-6, 78.3e-6),
    "conductivity": (0.677, 0.683, 0.681, 0.674, 0.660, 0.641, 0.617, 0.588, 0.553, 0.520),
}


@elementwise
def density_kg_m3(temperature_c: float, fluid: Fluid = "water", glycol_fraction: float = 0.0) -> float:
    """ρ, the mass of a cubic metre.

    >>> density_kg_m3([4, 80]).round(1)
    array([1000. ,  971.8])
    """
    return _property("density", temperature_c, fluid, glycol_fraction)


@elementwise
def heat_capacity_j_kg_k(temperature_c: float, fluid: Fluid = "water", glycol_fraction: float = 0.0) -> float:
    """c_p, at constant pressure.

    >>> round(heat_capacity_j_kg_k(10.0, "propylene_glycol", 0.3), -1)
    3830.0
    """
    return _property("specific_heat", temperature_c, fluid, glycol_fraction)


@elementwise
def viscosity_pa_s(temperature_c: float, fluid: Fluid = "water", glycol_fraction: float = 0.0) -> float:
    """μ, the dynamic viscosity.

    >>> round(viscosity_pa_s(20.0), 5)
    0.001
    """
    return _property("viscosity", temperature_c, fluid, glycol_fraction)


@elementwise
def conductivity_w_m_k(temperature_c: float, fluid: Fluid = "water", glycol_fraction: float = 0.0) -> float:
    """k, the thermal conductivity.

    >>> round(conductivity_w_m_k(20.0), 2)
    0.6
    """
    return _property("conductivity", temperature_c, fluid, glycol_fraction)


class Liquid(NamedTuple):
    density_kg_m3: float
    heat_capacity_j_kg_k: float
    film: float  # k^0.6 / (c_p μ)^0.4: by Dittus and Boelter, the film coefficient is this times (ṁ c_p)^0.8


@lru_cache(maxsize=4096)
def properties(whole_c: int, fluid: Fluid = "water", glycol_fraction: float = 0.0) -> Liquid:
    """What an exchanger needs of a liquid, kept for each whole degree.

    >>> round(properties(60).film / properties(10).film, 2)
    1.62
    """
    state = whole_c, fluid, glycol_fraction
    capacity = heat_capacity_j_kg_k(*state)
    film = conductivity_w_m_k(*state) ** 0.6 / (capacity * viscosity_pa_s(*state)) ** 0.4
    return Liquid(density_kg_m3(*state), capacity, film)


def freezing_point_c(fluid: Fluid = "water", glycol_fraction: float = 0.0) -> float:
    """Where the first ice forms.

    >>> round(freezing_point_c("propylene_glycol", 0.3))
    -13
    """
    return float(_liquid(fluid, glycol_fraction).freeze_point(glycol_fraction))


def _property(name: str, temperature_c: float, fluid: Fluid, glycol_fraction: float) -> float:
    if fluid == "water" and temperature_c > _HOT_WATER_C[0]:
        return float(np.interp(temperature_c, _HOT_WATER_C, _HOT_WATER[name]))
    liquid = _liquid(fluid, glycol_fraction)
    return float(getattr(liquid, name)(min(max(temperature_c, liquid.t_min), liquid.t_max)))


@lru_cache(maxsize=64)
def _liquid(fluid: Fluid, glycol_fraction: float) -> Any:
    return Water() if fluid == "water" else _GLYCOLS[fluid](glycol_fraction)
