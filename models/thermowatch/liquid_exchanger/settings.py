"""A liquid exchanger's keys in the plant file. All are optional."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from thermowatch.contract import Duration, Settings, Strict, Wiring
from thermowatch.physics.liquids import USUAL_GLYCOL_FRACTION, Fluid

SIDES = {"hot": "condensing_temperature", "cold": "evaporating_temperature"}
ENDS = ("in_temperature", "out_temperature", "flow")


class Rating(Strict):
    heat_rate_w: float = Field(gt=0, description="The heat rate at the maker's design point.")
    hot_in_c: float = Field(description="The hot inlet there, or the condensing temperature.")
    hot_out_c: float | None = Field(None, description="The hot outlet. Leave it out where that side condenses.")
    cold_in_c: float = Field(description="The cold inlet, or the evaporating temperature.")
    cold_out_c: float | None = Field(None, description="The cold outlet. Leave it out where that side evaporates.")

    @property
    def temperatures_c(self) -> tuple[float, float, float, float]:
        hot_out_c = self.hot_in_c if self.hot_out_c is None else self.hot_out_c
        return self.hot_in_c, hot_out_c, self.cold_in_c, self.cold_in_c if self.cold_out_c is None else self.cold_out_c

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        hot_in_c, hot_out_c, cold_in_c, cold_out_c = self.temperatures_c
        if not (cold_in_c < hot_out_c <= hot_in_c and cold_in_c <= cold_out_c < hot_in_c):
            raise ValueError("both outlets must lie between the inlets, with the hot inlet the warmer")
        return self


class LiquidExchangerSettings(Settings):
    arrangement: Literal["counterflow", "parallel", "shell_and_tube"] = Field(
        "counterflow", description="A plate exchanger is `counterflow`. `shell_and_tube` has one shell pass."
    )
    hot_fluid: Fluid = Field("water", description="The liquid on the hot side.")
    hot_glycol_fraction: float | None = Field(None, ge=0, le=0.6, description="By mass. Default for a glycol: 0.3.")
    cold_fluid: Fluid = Field("water", description="The liquid on the cold side.")
    cold_glycol_fraction: float | None = Field(None, ge=0, le=0.6, description="Likewise.")
    area_m2: float | None = Field(None, gt=0, description="The heat transfer area, for the fouling factor.")
    rating: Rating | None = Field(None, description="The maker's design point, which then is the healthy baseline.")
    settling_time: Duration = Field(180.0, gt=0, description="The time constant of the exchanger and its sensors.")
    baseline_time: Duration = Field(
        12 * 3600.0, gt=0, description="Steady running that the baseline gathers before health is judged."
    )

    def liquid(self, side: str) -> tuple[Fluid, float]:
        fluid, fraction = getattr(self, f"{side}_fluid"), getattr(self, f"{side}_glycol_fraction")
        return fluid, 0.0 if fluid == "water" else USUAL_GLYCOL_FRACTION if fraction is None else fraction

    def basis(self, wiring: Wiring) -> dict[str, Any]:
        sides = {f"{side}_fluid": [phase] if phase in wiring else [*self.liquid(side)] for side, phase in SIDES.items()}
        return sides | self.model_dump(include={"arrangement", "rating"})

    def check(self, wiring: Wiring) -> None:
        liquids = [side for side, phase in SIDES.items() if phase not in wiring]
        missing = [f"{side}_{end}" for side in liquids for end in ENDS if f"{side}_{end}" not in wiring]
        if not liquids:
            raise ValueError("one side must be a liquid, so give a condensing or an evaporating temperature, not both")
        if len(missing) > 1:
            raise ValueError(f"only one signal may be missing, but these are: {', '.join(missing)}")
        for side, phase in SIDES.items():
            if phase in wiring and (own := [f"{side}_{end}" for end in ENDS if f"{side}_{end}" in wiring]):
                raise ValueError(f"`{phase}` stands for the whole {side} side, so `{own[0]}` cannot take effect")
            if getattr(self, f"{side}_glycol_fraction") and getattr(self, f"{side}_fluid") == "water":
                raise ValueError(f"`{side}_glycol_fraction` needs a glycol as `{side}_fluid`")
            if self.rating:
                in_c, out_c = getattr(self.rating, f"{side}_in_c"), getattr(self.rating, f"{side}_out_c")
                if (out_c in (None, in_c)) != (phase in wiring):
                    raise ValueError(f"`rating.{side}_out_c` must differ from its inlet for a liquid, and only then")
        if self.rating and self.arrangement != "counterflow" and len(liquids) == 2:
            hot_in_c, hot_out_c, cold_in_c, cold_out_c = self.rating.temperatures_c
            gaps_k = (hot_in_c - cold_out_c) * (hot_out_c - cold_in_c)
            changes_k = (hot_in_c - hot_out_c) * (cold_out_c - cold_in_c)
            if gaps_k <= changes_k / (1 if self.arrangement == "parallel" else 2):
                raise ValueError(f"no {self.arrangement} exchanger reaches the outlets of `rating`")
