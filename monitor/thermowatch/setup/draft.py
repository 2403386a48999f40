"""A plant file in the making, and its text. Names from a feed stay text, in a value or a comment."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from thermowatch.engine.blanks import BLANK
from thermowatch.errors import BadInput

CHECK = "CHECK: "
_WIDTH = 118


@dataclass
class Line:
    """A key with the evidence for its value. With no key it is only a comment."""

    key: str
    value: Any
    why: str = ""
    doubt: str = ""  # why it may be wrong


@dataclass
class Section:
    path: tuple[str, ...]
    lines: list[Line] = field(default_factory=list)


def blank(what: str) -> str:
    return BLANK + what


def toml_value(value: Any) -> str:
    """On one line, so that a comment can go with it."""
    match value:
        case str():
            escaped = (_escaped(sign) for sign in value)
            return f'"{"".join(escaped)}"'
        case bool():
            return str(value).lower()
        case dict():
            return f"{{ {', '.join(f'{_key(key)} = {toml_value(each)}' for key, each in value.items())} }}"
        case list():
            return f"[{', '.join(map(toml_value, value))}]"
        case int() | float():
            return f"{value:.12g}"
    return str(value)


def _escaped(sign: str) -> str:
    if unicodedata.category(sign) == "Cs":  # only a file's name can hold a byte that is no text
        raise BadInput("--from: a file's name is not UTF-8, so a plant file cannot hold it; rename the file")
    return f"\\{sign}" if sign in '"\\' else sign if sign.isprintable() else f"\\U{ord(sign):08X}"


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_value(key)


def comment(text: str) -> list[str]:
    printable = "".join(sign if sign.isprintable() else " " for sign in text)
    return [f"# {line}" for line in textwrap.wrap(printable, _WIDTH, break_on_hyphens=False)]


def assignment(key: str, value: Any) -> str:
    """A long list has a line for each entry."""
    if len(text := f"{key} = {toml_value(value)}") <= _WIDTH or not isinstance(value, list):
        return text
    return "\n".join([f"{key} = [", *(f"  {toml_value(each)}," for each in value), "]"])


def header(path: Sequence[str]) -> str:
    return f"[{'.'.join(map(_key, path))}]"


def as_text(sections: Sequence[Section]) -> str:
    return "\n\n".join("\n".join(_lines(section)) for section in sections if section.lines) + "\n"


def _lines(section: Section) -> Iterator[str]:
    if section.path:
        yield header(section.path)
    for line in section.lines:
        yield from comment(line.why)
        yield from comment(line.doubt and CHECK + line.doubt)
        if line.key:
            yield assignment(line.key, line.value)
