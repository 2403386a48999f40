"""A tower's keys in the plant file."""

import dataclasses
import math
from collections.abc import Mapping
from itertools import combinations
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from thermowatch.contract import Duration, Settings, Signal, Strict, Wiring

HUMIDITY_SIGNALS = ("humidity", "wet_bulb", "dew_point")
FAN_LISTS = ("fans", "fan_speeds", "fan_powers")
FAN_SIGNALS = (*FAN_LISTS, "fans_on", "fan_speed")
MAX_CELLS = 64
SIZES = ("fan_diameter_m", "exit_velocity_m_s", "cell_pitch_m", "row_azimuth_deg", "draft_height_m", "fan_power_kw")
IDLE_CELLS = "whether idle cells are dry"
_WEATHER_M = 100.0  # the weather moves the pressure as much as this height does
_ANY_FAN_KW = 10.0  # only the unit of a relative air flow


class Rating(Strict):
    """The maker's design point, with all fans at full speed."""

    water_flow_m3_h: float = Field(ge=0.01, le=1e6, description="Through the whole tower.")
    water_in_c: float = Field(gt=0, le=80, description="The hot water.")
    water_out_c: float = Field(gt=0, le=80, description="The cold water.")
    wet_bulb_c: float = Field(ge=-10, le=40, description="Of the air that comes in.")
    air_flow_m3_s: float | None = Field(
        None, ge=0.01, le=1e6, description="Through the whole tower. Needed with the signal `air_flow`."
    )

    @model_validator(mode="after")
    def _cools(self) -> Self:
        if not self.wet_bulb_c + 1 <= self.water_out_c <= self.water_in_c - 1:
            raise ValueError("`water_in_c`, `water_out_c` and `wet_bulb_c` must fall in that order, by 1 K or more")
        return self


class TowerSettings(Settings):
    cells: int | None = Field(
        None, ge=1, le=MAX_CELLS, description="Cells in the row. Default: one for each in a list of fans."
    )
    fan_diameter_m: float | None = Field(
        None, ge=0.1, le=50, description="Diameter of one fan's outlet. For the plume, and for air flow from the fans."
    )
    exit_velocity_m_s: float | None = Field(
        None, ge=0.5, le=30, description="Speed of the air leaving a fan at full speed. Not needed with `air_flow`."
    )
    fan_power_kw: float | None = Field(
        None, ge=0.01, le=5000, description="What one fan draws at full speed. It makes speeds of `fan_powers`."
    )
    cell_pitch_m: float | None = Field(
        None, gt=0, le=200, description="From one fan's centre to the next one's. For the plume of several cells."
    )
    row_azimuth_deg: float | None = Field(
        None, ge=-360, le=360, description="Direction of the row, clockwise from north. Narrows the plume's interval."
    )
    draft_height_m: float = Field(
        5.0, ge=0, le=50, description="From the fill to the outlet: it draws air through idle cells. 0 if they are dry."
    )
    elevation_m: float = Field(
        0.0, ge=-400, le=5000, description="Height over sea level. Gives the pressure while there is no `pressure`."
    )
    station_weights: tuple[Annotated[float, Field(ge=1e-3, le=1e3)], ...] = Field(
        (), description="A weight for each station of `dry_bulb`, and of every weather list that is as long."
    )
    plume_max_age: Duration = Field(
        3600.0, gt=0, le=86400, description="How long a plume reading counts. Its interval widens as it ages."
    )
    baseline_time: Duration = Field(
        86400.0, gt=0, description="How much steady running makes the healthy baseline, which is then frozen."
    )
    rating: Rating | None = Field(None, description="The maker's design point, as the baseline from the first sample.")
    cycles_of_concentration: float | None = Field(
        None, ge=1.2, le=50, description="Make-up over blowdown. Default: learned along with the baseline."
    )

    @model_validator(mode="after")
    def _fans_do_not_overlap(self) -> Self:
        if self.cell_pitch_m and self.fan_diameter_m and self.cell_pitch_m < self.fan_diameter_m:
            raise ValueError("`cell_pitch_m` is from centre to centre, so it cannot be under `fan_diameter_m`")
        return self

    def cell_count(self, wiring: Wiring) -> int | None:
        return self.cells or max(wiring.counts.get(name, 0) for name in FAN_LISTS) or None

    def is_counted(self, wiring: Wiring) -> bool:
        """Whether the signals say how many fans at full speed the running ones amount to."""
        if "fan_powers" in wiring:
            return bool(self.fan_power_kw) or "air_flow" in wiring
        return bool(self.cell_count(wiring)) or "fans_on" in wiring

    @property
    def full_fan_w(self) -> float:
        return 1e3 * (self.fan_power_kw or _ANY_FAN_KW)

    def fan_m3_s(self, wiring: Wiring) -> float:
        """The flow of one fan at full speed; 0 unless the air flow is reckoned from it."""
        if "air_flow" in wiring or not self.is_counted(wiring):
            return 0.0
        return math.pi / 4 * (self.fan_diameter_m or 0.0) ** 2 * (self.exit_velocity_m_s or 0.0)

    def air_scale(self, wiring: Wiring) -> float:
        """What the air flow that is reckoned from the fans is in proportion to; 0 if no setting goes into it."""
        if "fan_powers" in wiring and "air_flow" not in wiring:
            return (self.fan_m3_s(wiring) or 1.0) / math.cbrt(self.full_fan_w)
        return self.fan_m3_s(wiring)

    def basis(self, wiring: Wiring) -> dict[str, Any]:
        return self.model_dump(include={*SIZES, "elevation_m", "rating"}) | {"cells": self.cell_count(wiring)}

    def changes_from(self, then: Mapping[str, Any], wiring: Wiring) -> set[str]:
        changes = super().changes_from(then, wiring)
        if "pressure" in wiring or abs(then["elevation_m"] - self.elevation_m) < _WEATHER_M:
            changes.discard("elevation_m")
        if "air_flow" in wiring:
            changes -= {"cells", "exit_velocity_m_s", "draft_height_m"}
        elif bool(then["draft_height_m"]) != bool(self.draft_height_m):
            changes.add(IDLE_CELLS)
        return changes

    def tune(self, signal: Signal, wiring: Wiring) -> Signal:
        if signal.name == "fans_on" and self.cells:
            return dataclasses.replace(signal, limits=(0, self.cells))
        return signal

    def check(self, wiring: Wiring) -> None:
        if not any(name in wiring for name in HUMIDITY_SIGNALS):
            raise ValueError("a tower needs one of the signals `humidity`, `wet_bulb` and `dew_point`")
        for one, other in combinations(("fan_speed", "fan_speeds", "fan_powers"), 2):
            if one in wiring and other in wiring:
                raise ValueError(f"give either `{one}` or `{other}`, not both")
        for name in filter(wiring.__contains__, FAN_LISTS):
            if "fans_on" in wiring:
                raise ValueError(f"give either `{name}` or `fans_on`, not both")
            if (fans := wiring.counts[name]) > MAX_CELLS:
                raise ValueError(f"`{name}` lists {fans} cells, and the limit is {MAX_CELLS}")
            if fans != (cells := self.cell_count(wiring)):
                hint = "for a count, use `fans_on`" if name == "fans" else "it needs one for each"
                raise ValueError(f"`{name}` lists {fans} fields for {cells} cells; {hint}")
        if self.rating:
            self._check_rating(self.rating, wiring)
        if self.station_weights and len(self.station_weights) != wiring.counts["dry_bulb"]:
            raise ValueError(f"`station_weights` needs {wiring.counts['dry_bulb']} weights, one for each `dry_bulb`")

    def _check_rating(self, rating: Rating, wiring: Wiring) -> None:
        """The measured flows must be comparable with the rated ones."""
        if "air_flow" in wiring:
            if not rating.air_flow_m3_s:
                raise ValueError("with the signal `air_flow`, `rating` needs `air_flow_m3_s`")
        elif "fan_powers" in wiring and not self.fan_power_kw:
            raise ValueError("with `fan_powers`, a `rating` needs the setting `fan_power_kw`")
        elif "fans_on" in wiring and not self.cells:
            raise ValueError("with `fans_on`, a `rating` needs the setting `cells`")
