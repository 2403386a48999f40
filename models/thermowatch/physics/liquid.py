"""Water and glycol mixtures, by SecondaryCoolantProps (Melinder, 2010, for the glycols)."""

from typing import Literal

from scp.ethylene_glycol import EthyleneGlycol
from scp.propylene_glycol import PropyleneGlycol
from scp.water import Water

Fluid = Literal["water", "propylene_glycol", "ethylene_glycol"]
_GLYCOLS = {"propylene_glycol": PropyleneGlycol, "ethylene_glycol": EthyleneGlycol}


class Liquid:
    """Past the ends of its range, from freezing to 100 °C, a property keeps the value that it has there."""

    def __init__(self, fluid: Fluid = "water", glycol_fraction: float = 0.0) -> None:
        self._fluid = Water() if fluid == "water" else _GLYCOLS[fluid](glycol_fraction)

    def density_kg_m3(self, temperature_c: float) -> float:
        return self._fluid.density(self._in_range(temperature_c))

    def heat_capacity_j_kg_k(self, temperature_c: float) -> float:
        return self._fluid.specific_heat(self._in_range(temperature_c))

    def viscosity_pa_s(self, temperature_c: float) -> float:
        return self._fluid.viscosity(self._in_range(temperature_c))

    def conductivity_w_m_k(self, temperature_c: float) -> float:
        return self._fluid.conductivity(self._in_range(temperature_c))

    def _in_range(self, temperature_c: float) -> float:
        return min(max(temperature_c, self._fluid.t_min), self._fluid.t_max)


WATER = Liquid()
