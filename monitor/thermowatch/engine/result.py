"""What is published for one asset at one time."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import orjson

from thermowatch.contract import Estimate, Kind
from thermowatch.formats.times import iso_time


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


def _total(value: float | list[float]) -> float:
    return sum(value) if isinstance(value, list) else value


def account_for(kind: Kind, estimate: Estimate) -> tuple[dict[str, Any], dict[str, Any], dict[str, str]]:
    """Values, intervals and reasons, such that each declared value is either finite or null with a reason."""
    values, unknown = {}, {}
    for declared in kind.values:
        name = declared.name
        value = values[name] = estimate.values.get(name)
        if value is None:
            unknown[name] = estimate.unknown.get(name) or estimate.blind or NO_REASON
        elif not isinstance(value, str) and not math.isfinite(_total(value)):
            values[name], unknown[name] = None, NOT_FINITE
    intervals = {
        name: (low, high)
        for name, (low, high) in estimate.intervals.items()
        if name not in unknown and math.isfinite(_total(high) - _total(low))
    }
    return values, intervals, unknown
