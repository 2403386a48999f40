"""A plant file's TOML, within a limit of nesting."""

import re
import tomllib
from typing import Any

from thermowatch.engine.schema import PlantError

MAX_DEPTH = 30
_TOO_DEEP = f"tables and lists may be nested {MAX_DEPTH} deep at most"
# The parser's time and memory grow with the square of a dotted key's parts, so such a key is found first.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?:^|[{{,])[ \t\[]*+(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{{MAX_DEPTH}}}", re.MULTILINE)


def read_toml(text: str) -> dict[str, Any]:
    if deep := _DEEP_KEY.search(text):
        line = text.count("\n", 0, deep.start()) + 1
        raise PlantError(f"line {line}", _TOO_DEEP)
    try:
        content = tomllib.loads(text)
    except RecursionError:
        raise PlantError("", _TOO_DEEP) from None
    except ValueError as error:  # also for a number of thousands of digits
        raise PlantError("", f"not valid TOML: {error}") from None
    level: list[Any] = [content]
    for _ in range(MAX_DEPTH):
        inner = (node.values() if isinstance(node, dict) else node for node in level)
        level = [node for nodes in inner for node in nodes if isinstance(node, dict | list)]
    if level:
        raise PlantError("", _TOO_DEEP)
    return content
