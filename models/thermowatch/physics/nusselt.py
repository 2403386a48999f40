"""Nusselt numbers in a conical spouted bed, on the particle diameter d.

The correlations are as printed in table 2 of J. F. Saldarriaga, "Application of an artificial neural networks for
predicting the heat transfer in conical spouted bed using the Nusselt module". It gives no ranges, and defines none of
Re, Pr and φ: they are taken as the particle Reynolds number, the gas's Prandtl number and the sphericity. They disagree
tenfold and more on one bed, so calibrate one before you use it. Any member of `Groups` may be an array.
"""

import math
from typing import NamedTuple

from thermowatch.physics._arrays import elementwise
from thermowatch.physics.gas import dry_air
from thermowatch.physics.moist_air import GRAVITY_M_S2

KUCHARSKI_CONSTANT = 2.673


class Groups(NamedTuple):
    reynolds: float
    prandtl: float
    archimedes: float
    half_angle_tangent: float  # tan(γ/2) of the cone
    bed_height: float  # H₀/d, at rest
    base_diameter: float  # D/d
    sphericity: float
    radial_position: float  # r/R
    axial_position: float  # z/H₀


def reynolds(velocity_m_s: float, diameter_m: float, temperature_c: float) -> float:
    """Re = ρ u d / μ, of a particle in air at 1 atm.

    >>> round(reynolds(5.0, 0.00077, 26.85))
    245
    """
    density_kg_m3, viscosity_pa_s, _, _ = dry_air(temperature_c)
    return density_kg_m3 * velocity_m_s * diameter_m / viscosity_pa_s


def archimedes(diameter_m: float, particle_kg_m3: float, temperature_c: float) -> float:
    """Ar = g d³ ρ (ρ_p - ρ) / μ², of a particle in air at 1 atm.

    >>> round(archimedes(0.00077, 495.0, 26.85), -2)
    7600.0
    """
    density_kg_m3, viscosity_pa_s, _, _ = dry_air(temperature_c)
    return GRAVITY_M_S2 * diameter_m**3 * density_kg_m3 * (particle_kg_m3 - density_kg_m3) / viscosity_pa_s**2


def kmiec_3(groups: Groups) -> float:
    """Equation 3: Nu = 0.897 Re^0.464 Pr^0.13 Ar^0.116 tan(γ/2)^1.02 (H₀/d)^-0.38 φ^2.261 (z/H₀)^1.34.

    >>> round(kmiec_3(Groups(244.45, 0.70706, 7573, 0.3249, 259.7, 64.94, 0.8, 1 / 6, 0.75)), 3)
    0.489
    """
    return 0.897 * _powers(groups, Groups(0.464, 0.13, 0.116, 1.02, -0.38, 0, 2.261, 0, 1.34))


def kmiec_4(groups: Groups) -> float:
    """Equation 4: Nu = 0.045 Re^0.664 Pr^0.333 Ar^0.226 tan(γ/2)^-0.852 (H₀/d)^-0.92 (D/d)^1.01 φ^2.304 (z/H₀)^1.54.

    >>> round(kmiec_4(Groups(244.45, 0.70706, 7573, 0.3249, 259.7, 64.94, 0.8, 1 / 6, 0.75)), 2)
    4.73
    """
    return 0.045 * _powers(groups, Groups(0.664, 0.333, 0.226, -0.852, -0.92, 1.01, 2.304, 0, 1.54))


def kmiec_kucharski(groups: Groups) -> float:
    """Equation 5: `saldarriaga` with k = 2.673.

    >>> round(kmiec_kucharski(Groups(244.45, 0.70706, 7573, 0.3249, 259.7, 64.94, 0.8, 1 / 6, 0.75)), 2)
    2.21
    """
    return saldarriaga(groups, KUCHARSKI_CONSTANT)


def saldarriaga(groups: Groups, k: float) -> float:
    """Equation 6, whose k is not published. It is infinite on the axis.

    Nu = k Re^0.516 Pr^0.333 Ar^0.033 tan(γ/2)^-2.331 (H₀/d)^-1.334 (D/d)^0.602 φ^2.102 (r/R)^-0.51 (z/H₀)^4.76.

    >>> saldarriaga(Groups(244.45, 0.70706, 7573, 0.3249, 259.7, 64.94, 0.8, [0, 1 / 6], 0.75), 1).round(3)
    array([  inf, 0.826])
    """
    return k * _powers(groups, Groups(0.516, 0.333, 0.033, -2.331, -1.334, 0.602, 2.102, -0.51, 4.76))


def _powers(groups: Groups, exponents: Groups) -> float:
    return math.prod(map(_power, groups, exponents))


@elementwise
def _power(group: float, exponent: float) -> float:
    return math.inf if group == 0 and exponent < 0 else group**exponent
