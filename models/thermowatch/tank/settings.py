"""A tank's keys in the plant file."""

import dataclasses
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from thermowatch.contract import Settings, Signal, SignalRef, Wiring, Zone
from thermowatch.tank.build import MAX_ROWS, SPACING, Build

_MAX_FORECASTS, _MAX_VESSELS = 12, 16
ROOM_C = 20.0
_MIN_SPAN_K = 1.0
_USABLE_SHARE = 0.3
_FASTEST_M_S = 0.1  # no tank stays stratified at a hundredth of this
_TIME_OF_DAY = r"^([01]\d|2[0-3]):[0-5]\d$"

Method = Literal["profile", "network", "knn", "svm"]
WaterTemperature = Annotated[float, Field(ge=-30, le=200)]


class TankSettings(Build, Settings):
    stores: Literal["cold", "heat"] | None = Field(
        None, description="What the tank is charged with. Default: cold if the design temperatures average under 20 °C."
    )
    cold_c: WaterTemperature = Field(description="Design temperature of the cold water.")
    warm_c: WaterTemperature = Field(description="Design temperature of the warm water.")
    vessels: dict[str, Build] = Field(
        {},
        max_length=_MAX_VESSELS,
        description="For a store of several tanks: a table for each, by name, with its own `height_m`, `diameter_m` or "
        "`volumes`, `probes` and ports. The store then has none of those keys.",
    )
    forecast_hours: tuple[Annotated[float, Field(ge=0.25, le=48)], ...] = Field(
        (1, 3, 6, 12), max_length=_MAX_FORECASTS, description="How far ahead the state of charge is forecast."
    )
    profile_at_m: tuple[float, ...] = Field(
        (), max_length=MAX_ROWS, description="Heights of `profile_celsius`. Default: the probes', as they are listed."
    )
    usable_limit_c: WaterTemperature | None = Field(
        None,
        description="The warmest water that a cold tank may supply, or the coolest for a hot one. Default: 30% of the "
        "way from the design supply to the design return.",
    )
    idle_flow_m3_h: float | None = Field(
        None, gt=0, description="A smaller metered flow is none. Default: what moves the water 36 mm an hour."
    )
    cutoff: float = Field(
        0.1, ge=0.02, le=0.3, description="Thickness spans the step less this share at each side: 0.1 is 10% to 90%."
    )
    method: Method = Field(
        "profile",
        description="`profile` blends the tracked front with one-profile methods. `network` gives thickness and "
        "its class from one profile; `knn` and `svm` give only the class. "
        "As shipped, these three assume the default `cutoff`.",
    )
    peak_ends: str | None = Field(
        None, pattern=_TIME_OF_DAY, description='Time of day, as "18:00", until which the tank must last.'
    )
    peak_starts: str | None = Field(
        None, pattern=_TIME_OF_DAY, description="Time of day from which that is checked. Default: 12 hours earlier."
    )
    timezone: Zone | None = Field(None, description='Zone of those times, as "America/Chicago" or "UTC".')

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if self.vessels and (given := self.model_fields_set & {*Build.model_fields, "profile_at_m"}):
            raise ValueError(f"a store of several `vessels` has no `{min(given)}` of its own")
        probes = self.signal_refs()["probes"]
        addresses = Counter((probe.source, probe.fields) for probe in probes)
        for probe in probes:
            if addresses[probe.source, probe.fields] > 1:
                raise ValueError(f"{probe.field} is listed twice")
        if not all(0 <= height_m <= self.height_m for height_m in self.profile_at_m):
            raise ValueError(f"`profile_at_m` must lie between 0 and `height_m`, {self.height_m:g} m")
        if len(set(self.profile_at_m)) < len(self.profile_at_m):
            raise ValueError("`profile_at_m` lists a height twice")
        return self

    @model_validator(mode="after")
    def _has_a_duty(self) -> Self:
        if self.span_k < _MIN_SPAN_K:
            raise ValueError(f"`warm_c` must be at least {_MIN_SPAN_K:g} K over `cold_c`")
        if not self.cold_c < self.limit_c < self.warm_c:
            raise ValueError("`usable_limit_c` must lie between `cold_c` and `warm_c`")
        if any(later <= earlier for earlier, later in pairwise(self.forecast_hours)):
            raise ValueError("`forecast_hours` must rise, as in [1, 3, 6, 12]")
        if self.peak_starts and self.peak_ends in (None, self.peak_starts):
            raise ValueError("`peak_starts` needs `peak_ends`, at another time")
        if self.peak_ends and not self.timezone:
            raise ValueError('`peak_ends` needs `timezone`, such as "America/Chicago" or "UTC"')
        return self

    @property
    def stores_cold(self) -> bool:
        return self.stores == "cold" if self.stores else self.cold_c + self.warm_c < 2 * ROOM_C

    @property
    def span_k(self) -> float:
        return self.warm_c - self.cold_c

    @property
    def limit_c(self) -> float:
        if self.usable_limit_c is not None:
            return self.usable_limit_c
        return self.cold_c + self.span_k * (_USABLE_SHARE if self.stores_cold else 1 - _USABLE_SHARE)

    @property
    def is_several(self) -> bool:
        return bool(self.vessels)

    @property
    def shape(self) -> tuple[list[float], list[float]]:
        """Several vessels count as one, as high as the highest."""
        if not self.vessels:
            return super().shape
        builds = self.vessels.values()
        return [0.0, max(build.height_m for build in builds)], [0.0, sum(build.shape[1][-1] for build in builds)]

    def of_each_vessel(self) -> dict[str, Self]:
        """Those of a tank that stands alone. The forecast and the peak are the store's."""
        alone: dict[str, Any] = {"vessels": {}, "forecast_hours": (), "peak_starts": None, "peak_ends": None}
        return {name: self.model_copy(update=dict(build) | alone) for name, build in self.vessels.items()}

    def basis(self, wiring: Wiring) -> dict[str, Any]:
        return (
            self.model_dump(include={"cold_c", "warm_c", "cutoff"})
            | self.geometry()
            | {
                "stores": "cold" if self.stores_cold else "heat",
                "forecast_hours": list(self.forecast_hours),
                "the ambient signal": "ambient_temperature" in wiring,
                "vessels": {name: build.geometry() for name, build in self.vessels.items()},
            }
        )

    def changes_from(self, then: Mapping[str, Any], wiring: Wiring) -> set[str]:
        """A change to one vessel counts for them all. One that is added or taken away is none to the others."""
        changes = super().changes_from(then, wiring) | (set() if self.is_spaced_as(then) else {SPACING})
        for name, before in then.get("vessels", {}).items():
            if now := self.of_each_vessel().get(name):
                changes |= now.changes_from(before, wiring)
        return changes

    def signal_refs(self) -> Mapping[str, Sequence[SignalRef]]:
        return {"probes": [probe for build in (self, *self.vessels.values()) for probe in build.probes]}

    def check(self, wiring: Wiring) -> None:
        if "flow" in wiring and ("charge_flow" in wiring or "discharge_flow" in wiring):
            raise ValueError("give either `flow`, or `charge_flow` and `discharge_flow` in its place")
        if not self.vessels:
            return
        for name in ("level", "heat_input"):
            if name in wiring:
                raise ValueError(f"a store of several `vessels` takes no `{name}`; watch such a tank on its own")
        ways = ["flow" in wiring or name in wiring for name in ("charge_flow", "discharge_flow")]
        if any(ways) and not all((*ways, "cold_pipe_temperature" in wiring, "warm_pipe_temperature" in wiring)):
            raise ValueError(
                "a store of several `vessels` can use a meter only if it reads both ways and both pipes have a "
                "temperature; leave it out, and the probes give the power"
            )

    def tune(self, signal: Signal, wiring: Wiring) -> Signal:
        if signal.name in ("heat_input", "ambient_temperature"):
            return signal
        if signal.name == "level":
            return dataclasses.replace(signal, limits=(0.0, 1.2 * self.height_m))
        if signal.quantity == "flow":
            most = _FASTEST_M_S * self.shape[1][-1] / self.shape[0][-1] * (1000 if signal.name in wiring.by_mass else 1)
            return dataclasses.replace(signal, limits=(-most if signal.name == "flow" else -most / 1000, most))
        # A tank out of use, or a pipe with no flow, drifts to the temperature of its surroundings.
        usual = (min(self.cold_c - 5, 5.0), max(self.warm_c + 15, 30.0))
        limits = (min(self.cold_c - 15, -5.0), max(self.warm_c + 40, 60.0 if self.stores_cold else 110.0))
        # A whole front may pass between two samples, so only a jump well beyond it is a spike.
        max_step = max(2 * self.span_k, 10.0) if signal.many else math.inf
        return dataclasses.replace(signal, limits=limits, usual=usual, max_step=max_step)
