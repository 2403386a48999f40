"""An exchanger's keys in the plant file. All are optional."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from thermowatch.contract import Duration, Settings, Strict, Wiring
from thermowatch.physics.liquids import USUAL_GLYCOL_FRACTION, Fluid

INLET_HUMIDITIES = ("air_in_humidity", "air_in_wet_bulb", "air_in_dew_point")
FAN_SIGNALS = ("air_flow", "fan_speed", "fan_on")
_LEAST_RATED_DRIVE_K = 3.0


class Rating(Strict):
    """The maker's design point, with the fan at full speed and the valve fully open."""

    heat_rate_w: float = Field(ge=10, le=1e8, description="The total, sensible and latent. Positive for any duty.")
    air_flow_m3_s: float = Field(ge=0.005, le=2000, description="At the inlet.")
    air_in_c: float = Field(ge=-60, le=150, description="Dry bulb of the air that comes in.")
    air_in_wet_bulb_c: float | None = Field(None, ge=-60, le=40, description="Without it, the coil is rated dry.")
    water_flow_m3_h: float = Field(ge=0.005, le=1e4, description="Of the asset's `fluid`.")
    water_in_c: float = Field(ge=-50, le=200, description="The liquid that comes in.")

    @model_validator(mode="after")
    def _has_a_drive(self) -> Self:
        if abs(self.air_in_c - self.water_in_c) < _LEAST_RATED_DRIVE_K:
            raise ValueError(f"`air_in_c` and `water_in_c` must be {_LEAST_RATED_DRIVE_K:g} K or more apart")
        if self.air_in_wet_bulb_c is not None and self.air_in_wet_bulb_c > self.air_in_c:
            raise ValueError("`air_in_wet_bulb_c` cannot be over `air_in_c`")
        return self


class ExchangerSettings(Settings):
    duty: Literal["cooling", "heating", "both"] | None = Field(
        None, description="What the coil does to the air. Default: as in `rating`, or else both."
    )
    design_air_flow_m3_s: float | None = Field(
        None, ge=0.005, le=2000, description="At full fan speed. It stands in for `air_flow`. Default: the rating's."
    )
    design_water_flow_m3_h: float | None = Field(
        None, ge=0.005, le=1e4, description="With the valve fully open. It stands in for `water_flow`."
    )
    fan_heat_kelvin: float | None = Field(
        None, ge=0, le=5, description="What a fan between the air thermometers adds. Default: learned."
    )
    rating: Rating | None = Field(None, description="The maker's design point, which is then the healthy baseline.")
    fluid: Fluid = Field("water", description="The liquid in the tubes.")
    glycol_fraction: float | None = Field(None, ge=0, le=0.6, description="Glycol by mass. Default for a glycol: 0.3.")
    face_area_m2: float | None = Field(
        None, ge=0.005, le=200, description="With `rows`, it gives an expected heat rate before anything is learned."
    )
    rows: int | None = Field(None, ge=1, le=24, description="Rows of tubes that the air crosses.")
    fin_pitch_m: float = Field(0.0021, ge=0.001, le=0.015, description="From one fin to the next.")
    tube_diameter_m: float = Field(0.0127, ge=0.005, le=0.03, description="Outside diameter of the tubes.")
    settling_time: Duration = Field(180.0, gt=0, description="The time constant of the coil and its sensors.")
    baseline_time: Duration = Field(
        12 * 3600.0, gt=0, description="Steady running that the baseline gathers before health is judged."
    )
    commissioning_time: Duration = Field(
        14 * 86_400.0, description="How long a baseline takes in new conditions, while the coil is proven healthy."
    )
    air_off_kg_s: float | None = Field(
        None, gt=0, description="Under this flow the fan is off. Default: the temperatures decide."
    )
    water_off_kg_s: float | None = Field(
        None, gt=0, description="Under this flow the valve is shut. Default: the temperatures decide."
    )

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if self.fluid == "water" and self.glycol_fraction:
            raise ValueError('`glycol_fraction` needs fluid = "propylene_glycol" or "ethylene_glycol"')
        return self

    @property
    def glycol(self) -> float:
        return USUAL_GLYCOL_FRACTION if self.glycol_fraction is None else self.glycol_fraction

    @property
    def direction(self) -> int:
        """1 for a coil that cools the air, -1 for one that heats it, and 0 for one that may do either."""
        if self.duty is None and self.rating:
            return 1 if self.rating.air_in_c > self.rating.water_in_c else -1
        return {"cooling": 1, "heating": -1}.get(self.duty or "both", 0)

    @property
    def full_air_m3_s(self) -> float | None:
        return self.design_air_flow_m3_s or (self.rating.air_flow_m3_s if self.rating else None)

    def is_metered(self, wiring: Wiring) -> bool:
        """Whether all four inlets are known. A design flow of water is not, if a valve throttles it."""
        has_water = "water_flow" in wiring or bool(self.design_water_flow_m3_h and "valve" not in wiring)
        return has_water and "water_in_temperature" in wiring and bool("air_flow" in wiring or self.full_air_m3_s)

    def basis(self, wiring: Wiring) -> dict[str, Any]:
        """The geometry gives only a first guess, and nothing is learned on top of it."""
        return {
            "fluid": self.fluid,
            "glycol_fraction": 0.0 if self.fluid == "water" else self.glycol,
            "duty": 0 if "water_in_temperature" in wiring else self.direction,
            "design_air_flow_m3_s": None if "air_flow" in wiring else self.full_air_m3_s,
            "design_water_flow_m3_h": None if "water_flow" in wiring else self.design_water_flow_m3_h,
            "fan_heat_kelvin": self.fan_heat_kelvin,
            "rating": self.rating and self.rating.model_dump(),
        }

    def check(self, wiring: Wiring) -> None:
        has_water_side = "water_in_temperature" in wiring and "water_out_temperature" in wiring
        if not (self.is_metered(wiring) or has_water_side or "air_out_temperature" in wiring):
            raise ValueError(
                "a coil needs `air_out_temperature`, or both water temperatures, "
                "or `air_flow`, `water_flow` and `water_in_temperature`"
            )
        if "valve" in wiring and not any(name in wiring for name in FAN_SIGNALS):
            raise ValueError(
                "`valve` needs `fan_speed`, `fan_on` or `air_flow`, for still air would look like a leak; "
                "for a fan that never stops, write signals.fan_on = { value = 1 }"
            )
        if "other_valve" in wiring and not self.direction:
            raise ValueError('`other_valve` needs duty = "cooling" or "heating", to tell the two coils apart')
        if self.rating:
            from thermowatch.exchanger.rating import rated_point  # it loads the compiled physics

            rated_point(self)
        if "air_out_humidity" in wiring and not (
            "air_out_temperature" in wiring or "air_out_humidity_temperature" in wiring
        ):
            raise ValueError("`air_out_humidity` needs `air_out_temperature`, for it is a relative humidity")
