"""What is published for one asset at one time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import floor, isfinite, log10
from typing import Any, Literal

import orjson

from thermowatch.contract import Estimate, Kind
from thermowatch.engine.cycles import Cycle
from thermowatch.formats.times import iso_time

DIGITS = 7  # far past what any sensor knows
SMALLEST = 1e-15  # under it a number is 0
# By the power of ten of a number's first digit: what its digits, as a whole number, are divided and multiplied by.
# A power of ten is exact only if it is whole, so small numbers are divided where large ones are multiplied.
SCALES = {
    first: (float(10 ** max(DIGITS - 1 - first, 0)), float(10 ** max(first - DIGITS + 1, 0)))
    for first in range(round(log10(SMALLEST)), 309)
}
_NO_FRACTION = 1.5 * 2**52  # a float of this size has no room for one
# An asset's state in one word, from best to worst: its status, or the severity of its worst alarm.
CONDITIONS = ("ok", "info", "degraded", "warning", "blind", "critical")
_RANKS = {word: rank for rank, word in enumerate(CONDITIONS)}


@dataclass(slots=True)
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
    """As it is published, and as the history gives it back. `format` would take twice as long."""
    try:
        over, times = SCALES[floor(log10(abs(number or 1.0)))]
    except (KeyError, ValueError, OverflowError):  # it is under the smallest, or not finite
        return 0.0 if isfinite(number) else number
    return (number * over / times + _NO_FRACTION - _NO_FRACTION) * times / over


def account_for(kind: Kind, estimate: Estimate) -> tuple[dict[str, Any], dict[str, Any], dict[str, str]]:
    """Values, intervals and reasons, such that each declared value is either finite or null with a reason."""
    values, intervals, unknown = {}, {}, {}
    given, ranges = estimate.values, estimate.intervals
    for declared in kind.values:
        name = declared.name
        if (value := given.get(name)) is None:
            unknown[name] = estimate.unknown.get(name) or estimate.blind or NO_REASON
        elif isinstance(value, str):
            pass
        elif not isfinite(sum(value) if (is_list := isinstance(value, list)) else value):
            value, unknown[name] = None, NOT_FINITE
        else:
            publish: Any = _each_rounded if is_list else rounded
            value = publish(value)
            if name in ranges:
                low, high = ranges[name]
                if isfinite(sum(low + high) if is_list else low + high):
                    intervals[name] = publish(low), publish(high)
        values[name] = value
    return values, intervals, unknown


def _each_rounded(numbers: list[float]) -> list[float]:
    return [rounded(number) for number in numbers]
