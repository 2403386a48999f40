"""A bed's geometry and particles."""

from typing import Any, Self

from pydantic import Field, model_validator

from thermowatch.contract import Settings, Strict, Wiring

GEOMETRY = (
    *("bed_height_m", "base_diameter_m", "column_radius_m", "cone_angle_deg", "probe_height_m", "probe_radius_m"),
    *("particle_diameter_m", "particle_density_kg_m3", "sphericity"),
)


class SieveCut(Strict):
    diameter_m: float = Field(gt=0)
    mass_fraction: float = Field(gt=0)


class BedSettings(Settings):
    bed_height_m: float = Field(gt=0, description="Height of the bed at rest.")
    base_diameter_m: float = Field(gt=0, description="Diameter of the cone's base.")
    column_radius_m: float = Field(gt=0, description="Radius of the column.")
    cone_angle_deg: float = Field(gt=0, lt=180, description="Full angle of the cone.")
    particle_diameter_m: float | None = Field(
        None, gt=0, lt=0.1, description="Mean particle diameter, or give `sieve`."
    )
    sieve: tuple[SieveCut, ...] = Field((), description="A sieve analysis: `{ diameter_m, mass_fraction }` per cut.")
    particle_density_kg_m3: float = Field(gt=10, description="Density of one particle.")
    sphericity: float = Field(gt=0, le=1, description="Sphericity of the particles.")
    probe_height_m: float = Field(gt=0, description="Height of the probe over the base.")
    probe_radius_m: float = Field(ge=0, description="Distance of the probe from the axis.")
    minimum_spouting_velocity_m_s: float | None = Field(
        None, gt=0, description="Below it the bed is not spouting. Without it, any flow of gas counts as spouting."
    )

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if (self.particle_diameter_m is None) == (not self.sieve):
            raise ValueError("give either `particle_diameter_m` or `sieve`")
        if self.probe_radius_m > self.column_radius_m:
            raise ValueError("`probe_radius_m` is more than `column_radius_m`")
        return self

    def basis(self, wiring: Wiring) -> dict[str, Any]:
        return self.model_dump(include=set(GEOMETRY)) | {"particle_diameter_m": self.mean_diameter_m}

    @property
    def mean_diameter_m(self) -> float:
        """The reciprocal mean. The cuts are taken as shares of their sum, so they may be given in percent or grams."""
        return self.particle_diameter_m or (
            sum(cut.mass_fraction for cut in self.sieve) / sum(cut.mass_fraction / cut.diameter_m for cut in self.sieve)
        )
