"""A bed at one gas velocity and temperature."""

import math
from typing import NamedTuple

import numpy as np

from thermowatch.contract import Snapshot
from thermowatch.physics import gas, nusselt
from thermowatch.spouted_bed.settings import BedSettings

_STILL_M_S = 0.01
_NEAR_AXIS = 0.05  # r/R is held at this or more, and k takes up the difference


class OperatingPoint(NamedTuple):
    bed: BedSettings
    velocity_m_s: float
    temperature_c: float

    @classmethod
    def read(cls, bed: BedSettings, snapshot: Snapshot) -> "OperatingPoint | None":
        """None unless the signals are good and the bed is spouting."""
        velocity_m_s, temperature_c = snapshot.values["gas_velocity"], snapshot.values["gas_temperature"]
        spouting = velocity_m_s >= (bed.minimum_spouting_velocity_m_s or _STILL_M_S)
        return cls(bed, velocity_m_s, temperature_c) if spouting and not math.isnan(temperature_c) else None

    def groups(self) -> nusselt.Groups:
        bed, diameter_m = self.bed, self.bed.mean_diameter_m
        return nusselt.Groups(
            reynolds=nusselt.reynolds(self.velocity_m_s, diameter_m, self.temperature_c),
            prandtl=gas.dry_air(self.temperature_c).prandtl,
            archimedes=nusselt.archimedes(diameter_m, bed.particle_density_kg_m3, self.temperature_c),
            half_angle_tangent=math.tan(math.radians(bed.cone_angle_deg / 2)),
            bed_height=bed.bed_height_m / diameter_m,
            base_diameter=bed.base_diameter_m / diameter_m,
            sphericity=bed.sphericity,
            radial_position=bed.probe_radius_m / bed.column_radius_m,
            axial_position=bed.probe_height_m / bed.bed_height_m,
        )

    def log_coefficient_per_nusselt(self) -> float:
        """h = Nu k / d, in W/(m²·K)."""
        return math.log(gas.dry_air(self.temperature_c).conductivity_w_m_k / self.bed.mean_diameter_m)

    def log_nusselt(self, coefficient_w_m2_k: float) -> float:
        return math.log(coefficient_w_m2_k) - self.log_coefficient_per_nusselt()

    def log_shape(self) -> float:
        """Equation 6 without its k."""
        groups = self.groups()
        return math.log(
            nusselt.saldarriaga(groups._replace(radial_position=max(groups.radial_position, _NEAR_AXIS)), 1)
        )

    def network_inputs(self) -> np.ndarray:
        """The paper's nine. Its runs give the minimum spouting velocity; the velocity of the moment takes its place."""
        bed, groups = self.bed, self.groups()
        sizes = (bed.bed_height_m, bed.base_diameter_m, bed.probe_height_m, bed.column_radius_m, bed.cone_angle_deg)
        logged = (*sizes, self.velocity_m_s, groups.archimedes, bed.particle_density_kg_m3)
        return np.array([*map(math.log, logged), groups.radial_position])
