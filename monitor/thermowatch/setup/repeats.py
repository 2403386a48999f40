"""Like tables as one, with `each`."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from thermowatch.setup.draft import Line, Section

_PIECE = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)
_LISTED = 5  # more numbers in a row are written as a range
_NEAR = 1.0  # two guesses of a number that are the same for all that is known


def with_each(sections: Sequence[Section]) -> list[Section]:
    """Tables are merged if their texts differ in one word, which is in their names too."""
    groups: dict[str, list[Section]] = {}
    for section in sections:
        shape = [(line.key, _mapped(_value(line), lambda text: len(_PIECE.findall(text)))) for line in section.lines]
        groups.setdefault(repr(shape), []).append(section)
    return [each for group in groups.values() for each in _merged(group) or group]


def _value(line: Line) -> Any:
    return None if _is_rough(line) else line.value


def _is_rough(line: Line) -> bool:
    return isinstance(line.value, float) and bool(line.doubt)


def _mapped(node: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(node, dict):
        return {key: _mapped(value, change) for key, value in node.items()}
    if isinstance(node, list):
        return [_mapped(value, change) for value in node]
    return change(node) if isinstance(node, str) else node


def _texts(section: Section) -> list[str]:
    texts = [section.path[-1]]
    _mapped([line.value for line in section.lines], texts.append)
    return texts


def _merged(group: list[Section]) -> list[Section] | None:
    rows = list(zip(*map(_texts, group), strict=True))
    if len(group) < 2 or any("{}" in text for row in rows for text in row):
        return None
    columns = [list(zip(*map(_PIECE.findall, row), strict=False)) for row in rows]
    differing = {column for row in columns[1:] for column in row if len(set(column)) > 1}
    alike = list(zip(*(section.lines for section in group), strict=True))
    if len(differing) != 1 or any(_are_apart(lines) for lines in alike):
        return None
    (items,) = differing
    pieces = [["{}" if len(set(column)) > 1 else column[0] for column in row] for row in columns]
    if len(set(items)) < len(items) or any(
        rows[0][at].casefold() != "".join(pieces[0]).replace("{}", item).casefold() for at, item in enumerate(items)
    ):
        return None
    name, *texts = ("".join(row) for row in pieces)
    if "{}" not in name or name == "{}":
        return None
    patterns = iter(texts)
    lines = [_merged_line(each, patterns) for each in alike]
    why = f"{len(items)} have the same points, and the comments are the first one's. "
    why += "To change one alone, move it to the `each` of another table that is `like` this one."
    return [Section((*group[0].path[:-1], name), [Line("each", _each(items), why), *lines])]


def _each(items: Sequence[str]) -> Any:
    if len(items) > _LISTED and all(item.isascii() and item.isdecimal() and len(item) < 10 for item in items):
        first, digits = min(map(int, items)), min(map(len, items))
        if set(items) == {str(first + at).zfill(digits) for at in range(len(items))}:
            return {"from": first, "to": first + len(items) - 1, "digits": digits}
    return list(items)


def _are_apart(lines: Sequence[Line]) -> bool:
    values = [line.value for line in lines]
    return _is_rough(lines[0]) and max(values) - min(values) > _NEAR


def _merged_line(lines: Sequence[Line], patterns: Iterator[str]) -> Line:
    doubt = next((line.doubt for line in lines if line.doubt), "")
    return dataclasses.replace(lines[0], value=_mapped(lines[0].value, lambda _: next(patterns)), doubt=doubt)
