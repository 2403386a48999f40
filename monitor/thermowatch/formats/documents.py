"""What the formats that are written in JSON share."""

import json
import re
from typing import Any

import orjson

from thermowatch.formats.base import Reading, Rejected, check_branch, unpacked
from thermowatch.formats.texts import Texts

_GZIP_MAGIC = b"\x1f\x8b"
# Text in quotes, which is to be left alone; or what C, Python and Arduino print for a number that they do not have.
_TEXT_OR_NO_NUMBER = re.compile(
    r'("(?:[^"\\]++|\\.)*+"?)|[-+]?(?:\b(?:nan(?:\(\w*+\))?|inf(?:inity)?|ovf|none|undefined)|1\.#[a-z]++\d*+)',
    re.IGNORECASE | re.DOTALL,
)


def load_json(payload: bytes) -> Any:
    """The document, in which every number is finite."""
    try:
        return orjson.loads(payload)
    except orjson.JSONDecodeError:
        pass
    if payload.startswith(_GZIP_MAGIC):
        payload = unpacked(payload)
    try:
        text = _TEXT_OR_NO_NUMBER.sub(lambda found: found[1] or "null", payload.decode("utf-8-sig"))
        # The standard parser takes 1e999 for infinity, and orjson then writes it as null.
        return orjson.loads(orjson.dumps(json.loads(text)))
    except (ValueError, RecursionError, orjson.JSONEncodeError) as error:
        raise Rejected("malformed", f"not JSON: {error}") from None


def objects(node: Any, what: str) -> list[dict[str, Any]]:
    """An object, or a batch of them, as a list."""
    items = node if isinstance(node, list) else [node]
    if not all(isinstance(item, dict) for item in items):
        raise Rejected("malformed", f"not {what}")
    return items


def flatten(node: dict | list, prefix: str = "", depth: int = 1) -> dict[str, Any]:
    """Nested keys and list positions join with dots."""
    check_branch(prefix, depth)
    flat = {}
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            flat.update(flatten(value, f"{prefix}{key}.", depth + 1))
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def point_readings(texts: Texts, name: object, time_s: float | None, value: Any, fault: str | None) -> list[Reading]:
    """One named point, which may hold an array."""
    values = flatten(value, f"{name}.") if isinstance(value, dict | list) else {str(name): value}
    return [texts.reading(field, time_s, item, fault) for field, item in values.items()]
