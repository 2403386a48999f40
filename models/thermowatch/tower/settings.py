"""A tower's keys in the plant file."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from thermowatch.contract import Duration, Settings, Signal, Wiring

HUMIDITY_SIGNALS = ("humidity", "wet_bulb", "dew_point")
MAX_CELLS = 64
SIZES = ("fan_diameter_m", "exit_velocity_m_s", "cell_pitch_m", "row_azimuth_deg", "draft_height_m")
IDLE_CELLS = "whether idle cells are dry"
_WEATHER_M = 100.0  # the weather moves the pressure as much as this height does


class TowerSettings(Settings):
    cells: int | None = Field(
        None, ge=1, le=MAX_CELLS, description="Cells in the row. Default: one for each of `fans`."
    )
    fan_diameter_m: float | None = Field(
        None, ge=0.1, le=50, description="Diameter of one fan's outlet. For the plume, and for air flow from the fans."
    )
    exit_velocity_m_s: float | None = Field(
        None, ge=0.5, le=30, description="Speed of the air leaving a fan at full speed. Not needed with `air_flow`."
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

    @model_validator(mode="after")
    def _fans_do_not_overlap(self) -> Self:
        if self.cell_pitch_m and self.fan_diameter_m and self.cell_pitch_m < self.fan_diameter_m:
            raise ValueError("`cell_pitch_m` is from centre to centre, so it cannot be under `fan_diameter_m`")
        return self

    def cell_count(self, wiring: Wiring) -> int | None:
        return self.cells or wiring.counts.get("fans")

    def is_counted(self, wiring: Wiring) -> bool:
        return bool(self.cell_count(wiring)) or "fans_on" in wiring

    def fan_m3_s(self, wiring: Wiring) -> float:
        """The flow of one fan at full speed; 0 unless the air flow is reckoned from it."""
        if "air_flow" in wiring or not self.is_counted(wiring):
            return 0.0
        return math.pi / 4 * (self.fan_diameter_m or 0.0) ** 2 * (self.exit_velocity_m_s or 0.0)

    def basis(self, wiring: Wiring) -> dict[str, Any]:
        return self.model_dump(include={*SIZES, "elevation_m"}) | {"cells": self.cell_count(wiring)}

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
        fans = wiring.counts.get("fans", 0)
        if fans and "fans_on" in wiring:
            raise ValueError("give either `fans` or `fans_on`, not both")
        if fans > MAX_CELLS:
            raise ValueError(f"`fans` lists {fans} cells, and the limit is {MAX_CELLS}")
        if fans and self.cells and fans != self.cells:
            raise ValueError(f"`fans` lists {fans} fields for {self.cells} cells; for a count, use `fans_on`")
        if self.station_weights and len(self.station_weights) != wiring.counts["dry_bulb"]:
            raise ValueError(f"`station_weights` needs {wiring.counts['dry_bulb']} weights, one for each `dry_bulb`")
