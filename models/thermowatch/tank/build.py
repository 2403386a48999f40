"""The keys in the plant file that say how one vessel is built."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from thermowatch.contract import SignalRef, Strict

MIN_PROBES, MAX_PROBES, MAX_ROWS = 2, 64, 200
SPACING = "the probes' spacing"


class Probe(SignalRef):
    height_m: float = Field(ge=0, description="Height over the floor.")


class Level(Strict):
    height_m: float = Field(ge=0, description="Height over the floor.")
    volume_m3: float = Field(ge=0, description="Volume of water under that height.")


class Build(Strict):
    height_m: float = Field(
        0.0, ge=0.1, le=200, description="Required. Depth of the water; with a `level` signal, the most."
    )
    diameter_m: float | None = Field(None, ge=0.05, le=1000, description="Inner diameter, for an upright cylinder.")
    volumes: tuple[Level, ...] = Field(
        (),
        max_length=MAX_ROWS,
        description="For any other shape: `{ height_m, volume_m3 }` rows, up to the full height, with the volume "
        "under each.",
    )
    probes: tuple[Probe, ...] = Field(
        (),
        description=f"Required. {MIN_PROBES} to {MAX_PROBES} signals in any order, each with its `height_m`.",
    )
    warm_port_m: float | None = Field(None, ge=0, description="Height of the upper connection. Default: the top.")
    cold_port_m: float | None = Field(None, ge=0, description="Height of the lower connection. Default: the floor.")

    @field_validator("probes")
    @classmethod
    def _make_a_string(cls, probes: tuple[Probe, ...]) -> tuple[Probe, ...]:
        if not MIN_PROBES <= len(probes) <= MAX_PROBES:
            raise ValueError(f"a tank takes {MIN_PROBES} to {MAX_PROBES} probes, and this one has {len(probes)}")
        for lower, upper in pairwise(sorted(probes, key=lambda probe: probe.height_m)):
            if upper.height_m - lower.height_m < 0.001:
                raise ValueError(f"{lower.field} and {upper.field} are both at {lower.height_m:g} m")
        return probes

    @model_validator(mode="after")
    def _has_a_shape(self) -> Self:
        if self.is_several:
            return self
        for key in ("height_m", "probes"):
            if key not in self.model_fields_set:
                raise ValueError(f"`{key}` is required")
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
        if not self.ports_m[0] < self.ports_m[1] <= self.height_m:
            raise ValueError(f"`cold_port_m` must lie under `warm_port_m`, and both within {self.height_m:g} m")
        return self

    @property
    def is_several(self) -> bool:
        """Whether these keys are left to each of several vessels."""
        return False

    @property
    def ports_m(self) -> tuple[float, float]:
        return self.cold_port_m or 0.0, self.shape[0][-1] if self.warm_port_m is None else self.warm_port_m

    @property
    def shape(self) -> tuple[list[float], list[float]]:
        """Heights from the floor to the surface, and the volume under each."""
        if self.diameter_m is not None:
            return [0.0, self.height_m], [0.0, math.pi / 4 * self.diameter_m**2 * self.height_m]
        rows = sorted({(0.0, 0.0)} | {(level.height_m, level.volume_m3) for level in self.volumes})
        return [height_m for height_m, _ in rows], [volume_m3 for _, volume_m3 in rows]

    def geometry(self) -> dict[str, Any]:
        """Its part of `Settings.basis`."""
        return self.model_dump(include={"height_m", "diameter_m"}) | {
            "volumes": sorted([level.height_m, level.volume_m3] for level in self.volumes),
            "probes": sorted(probe.height_m for probe in self.probes),
            "the ports": list(self.ports_m),
        }

    def is_spaced_as(self, then: Mapping[str, Any]) -> bool:
        """A probe more, less or moved, or the whole string shifted, leaves a thickness what it was."""
        strings_m = (then["probes"], self.geometry()["probes"])
        gaps_m = ([upper - lower for lower, upper in pairwise(heights_m)] for heights_m in strings_m)
        return strings_m[0] == strings_m[1] or _mostly_shared(*strings_m) or _mostly_shared(*gaps_m)


def _mostly_shared(one_m: list[float], other_m: list[float]) -> bool:
    shared = Counter(round(length_m, 3) for length_m in one_m) & Counter(round(length_m, 3) for length_m in other_m)
    return 2 * shared.total() > min(len(one_m), len(other_m))
