"""What earlier releases stored of an asset, brought to today's form.

A kind whose `state_version` is over 1 has a module here. Its `STEPS[n]` takes a record of version n to n + 1, in place.
A record is plain data: `settings`, `units`, and either the `model` of a checkpoint or export, or what `train` left
under `trained`. A step uses no code of its kind, for that code will go on changing.
"""

import importlib
from typing import Any

Record = dict[str, Any]
Units = dict[str, list[dict[str, list[float]]]]  # for each entry of each signal, its fields' gains and offsets


class TooNew(ValueError):
    """A later release stored it."""


def upgrade(record: Record, version: int, wired: Units) -> None:
    """Bring a record to this version of its kind. `wired` is how the asset is wired now."""
    if record["version"] > version:
        raise TooNew(f"a later release stored it, in version {record['version']}; this one reads up to {version}")
    while record["version"] < version:
        importlib.import_module(f"{__name__}.{record['kind']}").STEPS[record["version"]](record)
        record["version"] += 1
    if any(key.endswith("]") for key in record["units"]):
        record["units"] = _units_by_field(record["units"], wired)


def _units_by_field(by_entry: dict[str, list[float]], wired: Units) -> Units:
    """0.1.0 kept units by place in a list. They are matched to fields only if no edit can have moved the places."""
    units = {}
    for signal, entries in wired.items():
        then = [unit for key, unit in by_entry.items() if key.startswith(f"{signal}[")]
        now = [next(iter(entry.values())) for entry in entries]
        if len(then) == len(now) and sorted(then) != sorted(now):
            units[signal] = [dict.fromkeys(entry, unit) for entry, unit in zip(entries, then, strict=True)]
    return units
