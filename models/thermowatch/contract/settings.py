"""The part of a plant file that a kind owns."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from thermowatch.contract.signal import Signal

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_PART = r"(\d+(?:\.\d+)?)\s*(ms|min|s|m|h|d)\s*"


def parse_duration_s(text: object) -> float:
    if not isinstance(text, str) or not re.fullmatch(f"(?:{_PART})+", text.strip()):
        raise ValueError(f'{text!r} is not a duration; write it with its unit, as "30s", "5m", "1h30m" or "2d"')
    return float(sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text)))


Duration = Annotated[float, BeforeValidator(parse_duration_s)]  # written "5m", held as seconds


def _checked_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f'{name!r} is no IANA time zone, such as "America/Chicago" or "UTC"') from None
    return name


Zone = Annotated[str, AfterValidator(_checked_zone)]


class Strict(BaseModel):
    """A table of the plant file: an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


_EXCLUDES = {
    "value": {"source", "scale", "offset", "signed_bits", "map", "bad_values", "counter", "max_age"},
    "map": {"signed_bits", "counter"},
    "counter": {"offset", "signed_bits"},
}


class SignalRef(Strict):
    """Where a signal comes from: a field's name, or a table that says more."""

    field: str | None = Field(None, min_length=1, description="The field's name.")
    sum: tuple[str, ...] = Field((), description="Or fields to add up. It is bad while any of them is.")
    mean: tuple[str, ...] = Field((), description="Or fields to take the mean of, likewise.")
    difference: tuple[str, ...] = Field((), description="Or two fields: the first less the second.")
    value: float | None = Field(None, description="Or a constant, for what is not measured.")
    source: str | None = Field(None, description="Default: the asset's.")
    unit: str | None = Field(None, description="Of the number once it is scaled.")
    scale: float = Field(1.0, description="Multiplies the number.")
    offset: float = Field(0.0, description="Is added after `scale`, in the same `unit`.")
    signed_bits: Literal[16, 32] | None = Field(
        None, description="For a register whose negative numbers come as large ones."
    )
    map: dict[str, float | str] = Field({}, description="What each word or code stands for. Any other is bad.")
    bad_values: tuple[float, ...] = Field((), description="The device's own error codes, as it sends them.")
    counter: bool = Field(False, description="The field is a meter's running total, and the signal is its rate.")
    max_age: Duration | None = Field(None, description="How long a value holds. Default: the asset's.")

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"field": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if sum(map(bool, (self.field, self.sum, self.mean, self.difference, self.value is not None))) != 1:
            raise ValueError("give either `field`, or `sum`, `mean` or `difference` with a list of fields, or `value`")
        if self.difference and len(self.difference) != 2:
            raise ValueError("`difference` takes two fields")
        given = self.model_dump(exclude_defaults=True).keys()
        for key, others in _EXCLUDES.items():
            if key in given and (unused := given & others):
                raise ValueError(f"`{min(unused)}` cannot take effect beside `{key}`")
        if self.scale == 0:
            raise ValueError("`scale` cannot be 0")
        return self

    @property
    def fields(self) -> tuple[str, ...]:
        return (self.field,) if self.field else self.sum or self.mean or self.difference


@dataclass(frozen=True)
class Wiring:
    """What the plant file connects to an asset."""

    period_s: float
    counts: Mapping[str, int]  # the signals that are wired, and how many entries each has
    by_mass: frozenset[str] = frozenset()  # the flows that arrive in kg/s, not m³/s
    constants: frozenset[str] = frozenset()  # the signals that are given a `value`, and not measured
    learners: bool = True  # False leaves out networks, corrections and mixtures: physics and the plain methods remain
    limits: Mapping[str, float] = field(default_factory=dict)  # each alarm's `raise_at`, where the plant file sets it

    def __contains__(self, signal: str) -> bool:
        return signal in self.counts


def _is_same(then: Any, now: Any) -> bool:
    return math.isclose(then, now) if isinstance(then, float) and isinstance(now, float) else then == now


class Settings(Strict):
    """A kind's own keys in an asset's table. Give each a `Field(description=...)`: the reference is made of them."""

    def basis(self, wiring: Wiring) -> dict[str, Any]:
        """The settings that learning may rest on, as they take effect: with defaults filled in, and lists sorted."""
        return self.model_dump(mode="json")

    def changes_from(self, then: Mapping[str, Any], wiring: Wiring) -> set[str]:
        """The keys in which an earlier `basis` differs, by more than rounding. A kind may let more pass."""
        return {key for key, now in self.basis(wiring).items() if not _is_same(then.get(key, now), now)}

    def signal_refs(self) -> Mapping[str, Sequence[SignalRef]]:
        """Signals that are wired by a setting and not under `signals`, as a tank's probes are."""
        return {}

    def tune(self, signal: Signal, wiring: Wiring) -> Signal:
        """The signal with limits that suit this asset."""
        return signal

    def check(self, wiring: Wiring) -> None:
        """Raise ValueError, with the cause, if this wiring cannot work."""
