"""The quality and the unit that stand beside a value, among keys that are joined with dots."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from thermowatch.formats.base import MAX_NAME_LENGTH
from thermowatch.formats.quality import quality_fault
from thermowatch.formats.readings import Reading
from thermowatch.formats.source import Source
from thermowatch.formats.texts import UNIT_KEYS, with_unit

_VALUE_KEYS = frozenset({"value", "val", "v", "presentvalue", "reading"})


def take_faults(fields: dict[str, Any], source: Source) -> dict[str, str | None]:
    """Takes the quality marks out of the fields. Gives the fault of each, by the prefix of the values beside it."""
    key = f".{source.quality_field}."
    marks: dict[str, dict[str, Any]] = {}
    for name in [name for name in fields if key in f".{name}."]:
        branch, _, part = f".{name}.".partition(key)
        marks.setdefault(f"{branch}."[1:], {})[part[:-1]] = fields.pop(name)
    return {prefix: quality_fault(_whole(parts), source.quality_codes) for prefix, parts in marks.items()}


def _whole(parts: dict[str, Any]) -> Any:
    """A mark as it was before it was flattened."""
    if "" in parts:
        return parts[""]
    return list(parts.values()) if all(map(str.isdecimal, parts)) else parts


def fault_of(field: str, faults: Mapping[str, str | None]) -> str | None:
    prefixes = ["", *(field[: at + 1] for at, sign in enumerate(field[:MAX_NAME_LENGTH]) if sign == ".")]
    return next(filter(None, map(faults.get, prefixes)), None)


def unit_keys(source: Source) -> tuple[str, ...]:
    return _unit_keys(source.unit_field, source.device_field, source.name_field)


@lru_cache(maxsize=64)
def _unit_keys(stated: str | None, *taken: str | None) -> tuple[str, ...]:
    return tuple(key for key in (UNIT_KEYS if stated is None else [stated]) if key and key not in taken)


def with_units(readings: list[Reading], fields: Mapping[str, Any], source: Source) -> list[Reading]:
    """`supply.unit` is the unit of `supply.value`, and `supply_unit` that of `supply`."""
    keys = unit_keys(source)
    units = {name: unit for name, unit in fields.items() if type(unit) is str and name.endswith(keys)}
    if not units:
        return readings
    return [one if one[0] in units else _with_unit(one, units, keys, bool(source.unit_field)) for one in readings]


def _with_unit(made: Reading, units: Mapping[str, str], keys: tuple[str, ...], is_named: bool) -> Reading:
    branch, dot, leaf = made[0].rpartition(".")
    for key in keys:
        if unit := units.get(f"{made[0]}_{key}") or units.get(made[0] + key):
            return with_unit(made, unit)
        if unit := units.get(branch + dot + key):
            return with_unit(made, unit, "own key" if is_named or leaf.lower() in _VALUE_KEYS else "near")
    return made
