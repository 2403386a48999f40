"""An exchanger's keys in the plant file. All are optional."""

from typing import Any, Self

from pydantic import Field, model_validator

from thermowatch.contract import Duration, Settings, Wiring
from thermowatch.physics.liquids import Fluid

INLET_HUMIDITIES = ("air_in_humidity", "air_in_wet_bulb", "air_in_dew_point")
_USUAL_GLYCOL_FRACTION = 0.3


class ExchangerSettings(Settings):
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
        None, gt=0, description="Under this flow the fan is off. Default: 5% of the highest flow learned."
    )
    water_off_kg_s: float | None = Field(
        None, gt=0, description="Under this flow the valve is shut. Default: 3% of the highest flow learned."
    )

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if self.fluid == "water" and self.glycol_fraction:
            raise ValueError('`glycol_fraction` needs fluid = "propylene_glycol" or "ethylene_glycol"')
        return self

    @property
    def glycol(self) -> float:
        return _USUAL_GLYCOL_FRACTION if self.glycol_fraction is None else self.glycol_fraction

    def basis(self, wiring: Wiring) -> dict[str, Any]:
        """The geometry gives only a first guess, and nothing is learned on top of it."""
        return {"fluid": self.fluid, "glycol_fraction": 0.0 if self.fluid == "water" else self.glycol}

    def check(self, wiring: Wiring) -> None:
        if "air_out_humidity" in wiring and not (
            "air_out_temperature" in wiring or "air_out_humidity_temperature" in wiring
        ):
            raise ValueError("`air_out_humidity` needs `air_out_temperature`, for it is a relative humidity")
