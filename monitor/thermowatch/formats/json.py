"""A JSON object. Nested keys and list positions join with dots."""

import json
from collections.abc import Mapping
from typing import Any

import orjson

from thermowatch.formats.base import MAX_NESTING, Format, Reading, Rejected, example_topic, reading
from thermowatch.formats.times import iso_time, parse_time_s


def load_json(payload: bytes) -> Any:
    try:
        return orjson.loads(payload)
    except orjson.JSONDecodeError:
        pass
    try:
        return json.loads(payload.decode("utf-8-sig"))  # slower, but it takes the bare NaN that devices send
    except (ValueError, RecursionError) as error:
        raise Rejected("malformed", f"not JSON: {error}") from None


def flatten(node: dict | list, prefix: str = "", depth: int = 1) -> dict[str, Any]:
    if depth > MAX_NESTING:
        raise Rejected("too_large", f"nested more than {MAX_NESTING} deep")
    flat = {}
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            flat.update(flatten(value, f"{prefix}{key}.", depth + 1))
        else:
            flat[f"{prefix}{key}"] = value
    return flat


class Json(Format):
    def decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        document = load_json(payload)
        if not isinstance(document, dict | list):
            raise Rejected("malformed", 'a bare value, not an object; such a source needs format = "value"')
        fields = flatten(document)
        time_s = None
        if self.source.time is not None:
            if self.source.time not in fields:
                raise Rejected("bad_time", f"no field {self.source.time!r}")
            time_s = parse_time_s(fields.pop(self.source.time), self.source)
        return [reading(field, time_s, value) for field, value in fields.items()]

    def encode(self, time_s: float, fields: Mapping[str, float | str | None]) -> list[tuple[str, bytes]]:
        stamp = {self.source.time: iso_time(time_s)} if self.source.time else {}
        return [(example_topic(self.source.topic or ""), orjson.dumps({**stamp, **fields}))]


FORMAT = Json
