"""`like` and `each`: many like sources or assets from one table."""

from collections.abc import Iterator
from typing import Any

from thermowatch.engine.schema import PlantError, suggest

Tables = dict[str, dict[str, Any]]
MAX_COPIES = 20_000


def expand(section: str, tables: Tables) -> Tables:
    expanded: Tables = {}
    for pattern in tables:
        for name, table in _copies(f"{section}.{pattern}", pattern, _inherit(section, tables, pattern, ())):
            if name in expanded:
                raise PlantError(f"{section}.{pattern}", f"the name {name!r} is given twice")
            expanded[name] = table
    return expanded


def _inherit(section: str, tables: Tables, name: str, chain: tuple[str, ...]) -> dict[str, Any]:
    table = dict(tables[name])
    if (parent := table.pop("like", None)) is None:
        return table
    if not isinstance(parent, str) or parent not in tables:
        raise PlantError(f"{section}.{name}.like", f"there is no {parent!r}; {suggest(str(parent), tables)}")
    if parent in (*chain, name):
        raise PlantError(f"{section}.{name}.like", "these tables are like each other in a circle")
    inherited = _inherit(section, tables, parent, (*chain, name))
    inherited.pop("renamed_from", None)  # a copy is another asset
    for key in ("signals", "alarms"):
        if isinstance(inherited.get(key), dict) and isinstance(table.get(key), dict):
            table[key] = inherited[key] | table[key]
    return inherited | table


def _copies(place: str, pattern: str, table: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    each = table.pop("each", None)
    if each is None:
        yield pattern, table
        return
    if "{}" not in pattern:
        raise PlantError(place, 'with `each`, the name needs a {} to fill in, as in [assets."tank-{}"]')
    for item in _items(f"{place}.each", each):
        yield pattern.replace("{}", item), _fill(table, item)


def _items(place: str, each: Any) -> list[str]:
    match each:
        case [_, *_] if all(isinstance(item, str | int) for item in each):
            return [str(item) for item in each]
        case {"from": int(first), "to": int(last), **rest} if rest.keys() <= {"digits"}:
            if not 0 <= last - first < MAX_COPIES or rest.get("digits", 1) not in range(1, 10):
                raise PlantError(place, f"the range must hold 1 to {MAX_COPIES:,} numbers, of 1 to 9 digits")
            return [str(number).zfill(int(each.get("digits", 1))) for number in range(first, last + 1)]
    raise PlantError(place, "give a list of names, or { from = 1, to = 200, digits = 3 }")


def _fill(node: Any, item: str) -> Any:
    if isinstance(node, dict):
        return {key: _fill(value, item) for key, value in node.items()}
    if isinstance(node, list):
        return [_fill(value, item) for value in node]
    return node.replace("{}", item) if isinstance(node, str) else node
