"""The alarm log, the days and the cycles, as the page takes them. It knows an asset by its place in the plant."""

from collections.abc import Mapping, Sequence
from datetime import datetime, time, timedelta
from typing import Any

from thermowatch.contract import Kind
from thermowatch.history.days import days
from thermowatch.history.events import LoggedAlarm
from thermowatch.history.reader import History, Span


def logged(alarm: LoggedAlarm, at: int) -> dict[str, Any]:
    return {
        "asset": at,
        "name": alarm.alarm,
        "severity": alarm.severity,
        "since": alarm.raised_s,
        "until": alarm.cleared_s,
        "message": alarm.message,
        "worst": alarm.worst_message,
    }


def ledger(history: History, asset: str, span: Span, max_cycles: int) -> dict[str, Any]:
    """The whole of each day that the span touches, and its latest cycles."""
    zone = history.plant.zone_of(asset)
    first, last = (datetime.fromtimestamp(time_s, zone).date() for time_s in (span.from_s, span.to_s - 1e-3))
    whole = Span(*(datetime.combine(day, time(), zone).timestamp() for day in (first, last + timedelta(days=1))))
    cycles = history.cycles([asset], span)
    return {
        "days": [
            {
                "date": day.date,
                "span": list(day.span),
                "known": day.known_ratio,
                "energies": day.energies_j,
                "ratios": day.known_ratios,
            }
            for day in days(history, asset, whole)
        ],
        "cycles": [
            {
                "span": [cycle.start_s, cycle.end_s],
                "mode": cycle.mode,
                "energy": cycle.energy_j if cycle.known_ratio else None,
                "merit": cycle.merit,
                "thickness": cycle.thickness_m,
                "known": cycle.known_ratio,
            }
            for cycle in cycles[-max_cycles:]
        ],
        "cycleCount": len(cycles),
    }


def health(kind: Kind, values: Mapping[str, Any]) -> Sequence[Any] | None:
    """Its worst ratio to the baseline: a score that is 1 when healthy and falls, the value's name, and the value."""
    falling = [(values[name], name) for name in kind.health if values.get(name) is not None]
    rising = [(1 / max(values[name], 1e-9), name) for name in kind.wear if values.get(name) is not None]
    worst = min([*falling, *rising], default=None)
    return worst and (round(worst[0], 3), worst[1], values[worst[1]])
