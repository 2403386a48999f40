"""`like` and `each`: many like sources or assets from one table."""

from collections.abc import Iterator
from typing import Any

from thermowatch.engine.schema import PlantError, suggest

Tables = dict[str, dict[str, Any]]
MAX_COPIES = 20_000
MAX_TABLES = 100_000
MAX_WRITTEN_OUT = 100 << 20  # characters


def expand(section: str, tables: Tables) -> Tables:
    expanded: Tables = {}
    resolved: Tables = {}
    budget = _Budget()
    for pattern in tables:
        place = f"{section}.{pattern}"
        table = dict(_inherit(section, tables, pattern, resolved, budget))
        for name, copy in _copies(place, pattern, table, budget):
            if name in expanded:
                raise PlantError(place, f"the name {name!r} is given twice")
            if len(expanded) == MAX_TABLES:
                raise PlantError(place, f"there may be {MAX_TABLES:,} {section} at most")
            expanded[name] = copy
    return expanded


class _Budget:
    """A short file can stand for a vast plant, so copies are counted before they are made."""

    def __init__(self) -> None:
        self._left = MAX_WRITTEN_OUT

    def spend(self, place: str, characters: int) -> None:
        self._left -= characters
        if self._left < 0:
            raise PlantError(place, f"`like` and `each` may stand for {MAX_WRITTEN_OUT >> 20} MB of tables at most")


def _inherit(section: str, tables: Tables, name: str, resolved: Tables, budget: _Budget) -> dict[str, Any]:
    """The table with all that it inherits. `resolved` keeps each, so that a chain is followed once."""
    chain: dict[str, None] = {}
    link: str | None = name
    while link is not None and link not in resolved:
        chain[link], place = None, f"{section}.{link}.like"
        link = tables[link].get("like")
        if link is not None and (not isinstance(link, str) or link not in tables):
            raise PlantError(place, f"there is no {link!r}; {suggest(str(link), tables)}")
        if link in chain:
            raise PlantError(place, "these tables are like each other in a circle")
    inherited = {} if link is None else resolved[link]
    for heir in reversed(chain):
        budget.spend(f"{section}.{heir}.like", len(repr(inherited)))
        table = {key: value for key, value in tables[heir].items() if key != "like"}
        for key in ("signals", "alarms"):
            if isinstance(inherited.get(key), dict) and isinstance(table.get(key), dict):
                table[key] = inherited[key] | table[key]
        inherited = {key: value for key, value in inherited.items() if key != "renamed_from"}  # a copy is another asset
        inherited = resolved[heir] = inherited | table
    return inherited


def _copies(place: str, pattern: str, table: dict[str, Any], budget: _Budget) -> Iterator[tuple[str, dict[str, Any]]]:
    each = table.pop("each", None)
    if each is None:
        yield pattern, table
        return
    if "{}" not in pattern:
        raise PlantError(place, 'with `each`, the name needs a {} to fill in, as in [assets."tank-{}"]')
    items, text = _items(f"{place}.each", each), pattern + repr(table)
    budget.spend(f"{place}.each", len(items) * len(text) + text.count("{}") * sum(map(len, items)))
    for item in items:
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
