"""What `init --from` could not know. It leaves a text that asks for it, and the file is refused until none is left."""

import re
from collections.abc import Iterator
from typing import Any

from thermowatch.engine.schema import PlantError

BLANK = "FILL IN: "
_SHOWN = 20


def blanks(node: Any, place: str = "") -> Iterator[tuple[str, str]]:
    """The place of each, and what it asks for."""
    if isinstance(node, dict):
        for key, value in node.items():
            yield from blanks(value, f"{place}.{key}" if place else key)
    elif isinstance(node, list):
        for at, value in enumerate(node):
            yield from blanks(value, f"{place}[{at}]")
    elif isinstance(node, str) and node.startswith(BLANK):
        yield place, node.removeprefix(BLANK)


def listed_blanks(content: dict[str, Any]) -> str:
    """A line for each, and one for all those of a list."""
    asked = {re.sub(r"\[\d+\]", "[each]", place): what for place, what in blanks(content)}
    lines = [f"\n  {place}: {what}" for place, what in asked.items()]
    return "".join(lines[:_SHOWN]) + (f"\n  and {len(lines) - _SHOWN:,} more" if len(lines) > _SHOWN else "")


def refuse_blanks(content: dict[str, Any]) -> None:
    if asked := listed_blanks(content):
        raise PlantError("", f'put a value in place of each "{BLANK}...", and write numbers without quotes:{asked}')
