"""Nusselt correlations for conical spouted beds, as printed in table 2 of the paper (see docs/spouted_bed.md).

The paper defines none of Re, Pr and φ. They are taken as the particle Reynolds number, the gas's Prandtl number and
the sphericity. It gives no ranges of validity.
"""

import math
from typing import NamedTuple

from thermowatch.physics.gas import dry_air
from thermowatch.spouted_bed.settings import BedSettings

_GRAVITY_M_S2 = 9.80665


class Groups(NamedTuple):
    reynolds: float
    prandtl: float
    archimedes: float
    half_angle_tangent: float
    bed_height: float  # in particle diameters
    base_diameter: float  # likewise
    sphericity: float
    radial_position: float  # r/R
    axial_position: float  # z/H₀


def groups_of(bed: BedSettings, velocity_m_s: float, temperature_c: float) -> Groups:
    gas, diameter_m = dry_air(temperature_c), bed.mean_diameter_m
    buoyant_kg_m3 = bed.particle_density_kg_m3 - gas.density_kg_m3
    return Groups(
        reynolds=gas.density_kg_m3 * velocity_m_s * diameter_m / gas.viscosity_pa_s,
        prandtl=gas.prandtl,
        archimedes=_GRAVITY_M_S2 * diameter_m**3 * gas.density_kg_m3 * buoyant_kg_m3 / gas.viscosity_pa_s**2,
        half_angle_tangent=math.tan(math.radians(bed.cone_angle_deg / 2)),
        bed_height=bed.bed_height_m / diameter_m,
        base_diameter=bed.base_diameter_m / diameter_m,
        sphericity=bed.sphericity,
        radial_position=bed.probe_radius_m / bed.column_radius_m,
        axial_position=bed.probe_height_m / bed.bed_height_m,
    )


def coefficient_per_nusselt(bed: BedSettings, temperature_c: float) -> float:
    """In W/(m²·K)."""
    return dry_air(temperature_c).conductivity_w_m_k / bed.mean_diameter_m


class Correlation(NamedTuple):
    """A constant times a power of each group."""

    source: str
    constant: float
    exponents: Groups

    def nusselt(self, groups: Groups) -> float | None:
        """None on the axis, where a negative power of r/R is infinite."""
        if groups.radial_position == 0 and self.exponents.radial_position < 0:
            return None
        return self.constant * math.prod(group**power for group, power in zip(groups, self.exponents, strict=True))


_KUCHARSKI_EXPONENTS = Groups(0.516, 0.333, 0.033, -2.331, -1.334, 0.602, 2.102, -0.51, 4.76)

# By the name of the value that each gives.
PRINTED = {
    "nusselt_kmiec_eq3": Correlation(
        "Kmiec (equation 3)", 0.897, Groups(0.464, 0.13, 0.116, 1.02, -0.38, 0, 2.261, 0, 1.34)
    ),
    "nusselt_kmiec_eq4": Correlation(
        "Kmiec (equation 4)", 0.045, Groups(0.664, 0.333, 0.226, -0.852, -0.92, 1.01, 2.304, 0, 1.54)
    ),
    "nusselt_kmiec_kucharski": Correlation("Kmiec and Kucharski (equation 5)", 2.673, _KUCHARSKI_EXPONENTS),
}
SALDARRIAGA = Correlation("Saldarriaga and others (equation 6)", 1.0, _KUCHARSKI_EXPONENTS)  # its k is not published
