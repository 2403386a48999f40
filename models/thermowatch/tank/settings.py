"""A tank's keys in the plant file."""

import dataclasses
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from thermowatch.contract import Settings, Signal, SignalRef, Strict, Wiring, Zone

MIN_PROBES, MAX_PROBES = 2, 64
SPACING = "the probes' spacing"
_MAX_ROWS, _MAX_FORECASTS = 200, 12
_ROOM_C = 20.0
_MIN_SPAN_K = 1.0
_USABLE_SHARE = 0.3
_FASTEST_M_S = 0.1  # no tank stays stratified at a hundredth of this
_TIME_OF_DAY = r"^([01]\d|2[0-3]):[0-5]\d$"

Method = Literal["profile", "network", "knn", "svm"]
WaterTemperature = Annotated[float, Field(ge=-30, le=200)]


class Probe(SignalRef):
    height_m: float = Field(ge=0, description="Height over the floor.")


class Level(Strict):
    height_m: float = Field(ge=0, description="Height over the floor.")
    volume_m3: float = Field(ge=0, description="Volume of water under that height.")


def _mostly_shared(one_m: list[float], other_m: list[float]) -> bool:
    shared = Counter(round(length_m, 3) for length_m in one_m) & Counter(round(length_m, 3) for length_m in other_m)
    return 2 * shared.total() > min(len(one_m), len(other_m))


class TankSettings(Settings):
    stores: Literal["cold", "heat"] | None = Field(
        None, description="What the tank is charged with. Default: cold if the design temperatures average under 20 °C."
    )
    height_m: float = Field(ge=0.1, le=200, description="Depth of the water; with a `level` signal, the most.")
    diameter_m: float | None = Field(None, ge=0.05, le=1000, description="Inner diameter, for an upright cylinder.")
    volumes: tuple[Level, ...] = Field(
        (),
        max_length=_MAX_ROWS,
        description="For any other shape: `{ height_m, volume_m3 }` rows, up to the full height, with the volume "
        "under each.",
    )
    cold_c: WaterTemperature = Field(description="Design temperature of the cold water.")
    warm_c: WaterTemperature = Field(description="Design temperature of the warm water.")
    probes: tuple[Probe, ...] = Field(
        description=f"{MIN_PROBES} to {MAX_PROBES} signals, each with its `height_m` over the floor, in any order."
    )
    warm_port_m: float | None = Field(None, ge=0, description="Height of the upper connection. Default: the top.")
    cold_port_m: float | None = Field(None, ge=0, description="Height of the lower connection. Default: the floor.")
    forecast_hours: tuple[Annotated[float, Field(ge=0.25, le=48)], ...] = Field(
        (1, 3, 6, 12), max_length=_MAX_FORECASTS, description="How far ahead the state of charge is forecast."
    )
    profile_at_m: tuple[float, ...] = Field(
        (), max_length=_MAX_ROWS, description="Heights of `profile_celsius`. Default: the probes', as they are listed."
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

    @field_validator("probes")
    @classmethod
    def _make_a_string(cls, probes: tuple[Probe, ...]) -> tuple[Probe, ...]:
        if not MIN_PROBES <= len(probes) <= MAX_PROBES:
            raise ValueError(f"a tank takes {MIN_PROBES} to {MAX_PROBES} probes, and this one has {len(probes)}")
        for lower, upper in pairwise(sorted(probes, key=lambda probe: probe.height_m)):
            if upper.height_m - lower.height_m < 0.001:
                raise ValueError(f"{lower.field} and {upper.field} are both at {lower.height_m:g} m")
        addresses = [(probe.source, probe.fields) for probe in probes]
        for probe, address in zip(probes, addresses, strict=True):
            if addresses.count(address) > 1:
                raise ValueError(f"{probe.field} is listed twice")
        return probes

    @model_validator(mode="after")
    def _has_a_shape(self) -> Self:
        if (self.diameter_m is None) == (not self.volumes):
            raise ValueError("give either `diameter_m`, or `volumes` for a tank that is no upright cylinder")
        heights_m, volumes_m3 = self.shape
        if heights_m[-1] != self.height_m:
            raise ValueError(f"`volumes` must end at `height_m`, {self.height_m:g} m")
        if any(upper <= lower for column in (heights_m, volumes_m3) for lower, upper in pairwise(column)):
            raise ValueError("each row of `volumes` holds all the water under its height, so volume rises with height")
        for probe in self.probes:
            if probe.height_m > self.height_m:
                raise ValueError(f"in `probes`, {probe.field} at {probe.height_m:g} m is over `height_m`")
        if not all(0 <= height_m <= self.height_m for height_m in self.profile_at_m):
            raise ValueError(f"`profile_at_m` must lie between 0 and `height_m`, {self.height_m:g} m")
        if len(set(self.profile_at_m)) < len(self.profile_at_m):
            raise ValueError("`profile_at_m` lists a height twice")
        if not self.ports_m[0] < self.ports_m[1] <= self.height_m:
            raise ValueError(f"`cold_port_m` must lie under `warm_port_m`, and both within {self.height_m:g} m")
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
        return self.stores == "cold" if self.stores else self.cold_c + self.warm_c < 2 * _ROOM_C

    @property
    def span_k(self) -> float:
        return self.warm_c - self.cold_c

    @property
    def limit_c(self) -> float:
        if self.usable_limit_c is not None:
            return self.usable_limit_c
        return self.cold_c + self.span_k * (_USABLE_SHARE if self.stores_cold else 1 - _USABLE_SHARE)

    @property
    def ports_m(self) -> tuple[float, float]:
        return self.cold_port_m or 0.0, self.height_m if self.warm_port_m is None else self.warm_port_m

    @property
    def shape(self) -> tuple[list[float], list[float]]:
        """Heights from the floor to the surface, and the volume under each."""
        if self.diameter_m is not None:
            return [0.0, self.height_m], [0.0, math.pi / 4 * self.diameter_m**2 * self.height_m]
        rows = sorted({(0.0, 0.0)} | {(level.height_m, level.volume_m3) for level in self.volumes})
        return [height_m for height_m, _ in rows], [volume_m3 for _, volume_m3 in rows]

    def basis(self, wiring: Wiring) -> dict[str, Any]:
        return self.model_dump(include={"height_m", "diameter_m", "cold_c", "warm_c", "cutoff"}) | {
            "stores": "cold" if self.stores_cold else "heat",
            "volumes": sorted([level.height_m, level.volume_m3] for level in self.volumes),
            "probes": sorted(probe.height_m for probe in self.probes),
            "the ports": list(self.ports_m),
            "forecast_hours": list(self.forecast_hours),
            "the ambient signal": "ambient_temperature" in wiring,
        }

    def changes_from(self, then: Mapping[str, Any], wiring: Wiring) -> set[str]:
        """A probe more, less or moved, or the whole string shifted, leaves a thickness what it was."""
        strings_m = (then["probes"], self.basis(wiring)["probes"])
        gaps_m = ([upper - lower for lower, upper in pairwise(heights_m)] for heights_m in strings_m)
        is_alike = _mostly_shared(*strings_m) or _mostly_shared(*gaps_m)
        return super().changes_from(then, wiring) | (set() if is_alike else {SPACING})

    def signal_refs(self) -> Mapping[str, Sequence[SignalRef]]:
        return {"probes": self.probes}

    def check(self, wiring: Wiring) -> None:
        if "flow" in wiring and ("charge_flow" in wiring or "discharge_flow" in wiring):
            raise ValueError("give either `flow`, or `charge_flow` and `discharge_flow` in its place")

    def tune(self, signal: Signal, wiring: Wiring) -> Signal:
        if signal.name in ("heat_input", "ambient_temperature"):
            return signal
        if signal.name == "level":
            return dataclasses.replace(signal, limits=(0.0, 1.2 * self.height_m))
        if signal.quantity == "flow":
            most = _FASTEST_M_S * self.shape[1][-1] / self.height_m * (1000 if signal.name in wiring.by_mass else 1)
            return dataclasses.replace(signal, limits=(-most if signal.name == "flow" else -most / 1000, most))
        # A tank out of use, or a pipe with no flow, drifts to the temperature of its surroundings.
        usual = (min(self.cold_c - 5, 5.0), max(self.warm_c + 15, 30.0))
        limits = (min(self.cold_c - 15, -5.0), max(self.warm_c + 40, 60.0 if self.stores_cold else 110.0))
        # A whole front may pass between two samples, so only a jump well beyond it is a spike.
        max_step = max(2 * self.span_k, 10.0) if signal.many else math.inf
        return dataclasses.replace(signal, limits=limits, usual=usual, max_step=max_step)
