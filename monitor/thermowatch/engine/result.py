"""What is published for one asset at one time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from thermowatch.contract import Estimate, Kind
from thermowatch.engine.cycles import Cycle
from thermowatch.formats.times import iso_time

DIGITS = 7  # far past what any sensor knows
SMALLEST = 1e-15  # under it a number is 0
# An asset's state in one word, from best to worst: its status, or the severity of its worst alarm.
CONDITIONS = ("ok", "info", "degraded", "warning", "blind", "critical")
_RANKS = {word: rank for rank, word in enumerate(CONDITIONS)}
_FORMAT = f".{DIGITS}g"


@dataclass(frozen=True, slots=True)
class Result:
    asset: str
    kind: str
    time_s: float
    status: Literal["ok", "degraded", "blind"]
    values: dict[str, Any]
    intervals: dict[str, tuple[Any, Any]]
    unknown: dict[str, str]
    bad_signals: dict[str, str]
    alarms: list[dict[str, str]]
    # For the history alone: how bad each raised alarm has been, and the cycles that this result has changed.
    worst_levels: Mapping[str, float] = field(default_factory=dict, compare=False)
    cycles: Sequence[Cycle] = field(default=(), compare=False)

    def as_dict(self) -> dict[str, Any]:
        return {
            "asset": self.asset,
            "kind": self.kind,
            "time": iso_time(self.time_s),
            "status": self.status,
            "values": self.values,
            "intervals": self.intervals,
            "unknown": self.unknown,
            "bad_signals": self.bad_signals,
            "alarms": self.alarms,
        }

    def as_json(self) -> bytes:
        return orjson.dumps(self.as_dict(), option=orjson.OPT_SERIALIZE_NUMPY)


NO_REASON = "the model gave no reason"
NOT_FINITE = "the model gave no finite number"


def condition(result: Result) -> int:
    """Its place in CONDITIONS."""
    rank = _RANKS[result.status]
    for alarm in result.alarms:
        if alarm["name"] != "blind":  # which the status says already
            rank = max(rank, _RANKS[alarm["severity"]])
    return rank


def rounded(number: float) -> float:
    """As it is published, and as the history gives it back."""
    return 0.0 if -SMALLEST < number < SMALLEST else float(format(number, _FORMAT))


def _as_published(given: float | list[float]) -> Any:
    """None unless it is finite."""
    if isinstance(given, list):
        return list(map(rounded, given)) if math.isfinite(sum(given)) else None
    return rounded(given) if math.isfinite(given) else None


def account_for(kind: Kind, estimate: Estimate) -> tuple[dict[str, Any], dict[str, Any], dict[str, str]]:
    """Values, intervals and reasons, such that each declared value is either finite or null with a reason."""
    values, intervals, unknown = {}, {}, {}
    for declared in kind.values:
        name = declared.name
        value = values[name] = estimate.values.get(name)
        if value is None:
            unknown[name] = estimate.unknown.get(name) or estimate.blind or NO_REASON
        elif not isinstance(value, str):
            value = values[name] = _as_published(value)
            if value is None:
                unknown[name] = NOT_FINITE
            elif name in estimate.intervals and None not in (
                ends := tuple(map(_as_published, estimate.intervals[name]))
            ):
                intervals[name] = ends
    return values, intervals, unknown
