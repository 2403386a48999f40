"""Any JSON: an object of fields, a batch of such objects, or objects that each name one point."""

from collections.abc import Iterator
from typing import Any

import orjson

from thermowatch.formats.base import Fields, Format, Reading, Rejected, check_branch, reading
from thermowatch.formats.documents import flatten, load_json
from thermowatch.formats.quality import quality_fault
from thermowatch.formats.readings import heartbeat
from thermowatch.formats.times import iso_time

_BRANCHES = frozenset({dict, list})


class Json(Format):
    def decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        document = load_json(payload)
        source = self.source
        if type(document) not in _BRANCHES:
            raise Rejected("malformed", 'a bare value, not an object; such a source needs format = "value"')
        if source.name_field:
            return [r for point in self._points(document, {}, 1) for r in self._record(topic, point, arrival_s)]
        if isinstance(document, dict):
            is_flat = _BRANCHES.isdisjoint(map(type, document.values()))
            return self._record(topic, document if is_flat else flatten(document), arrival_s)
        items = [flatten(item, depth=2) for item in document if isinstance(item, dict)]
        if len(items) == len(document) and all(source.time in item or source.device_field in item for item in items):
            return [r for item in items for r in self._record(topic, item, arrival_s)]
        return self._record(topic, flatten(document), arrival_s)

    def _points(self, node: dict | list, around: dict[str, Any], depth: int) -> Iterator[dict[str, Any]]:
        """Each object that has a name, with the time and device of the objects around it."""
        check_branch("", depth)
        if isinstance(node, dict):
            if self.source.name_field in node:
                yield around | flatten(node, depth=depth)
                return
            shared = (self.source.time, self.source.date, self.source.device_field)
            around = around | {key: node[key] for key in shared if key and key in node}
        for child in node.values() if isinstance(node, dict) else node:
            if type(child) in _BRANCHES:
                yield from self._points(child, around, depth + 1)

    def _record(self, topic: str, fields: dict[str, Any], arrival_s: float) -> list[Reading]:
        source = self.source
        time_s = fault = None
        if source.time:
            if (stamp := fields.pop(source.time, None)) is None:
                raise Rejected(
                    "bad_time", f"no field {source.time!r}, which `time` names, among {[*fields][:9]!r:.200}"
                )
            if source.date in fields:
                stamp = f"{fields.pop(source.date)} {stamp}"
            time_s = self.times.time_s(stamp, arrival_s)
        if source.quality_field:
            fault = quality_fault(fields.pop(source.quality_field, None), source.quality_codes)
        labels = (f"{source.device_field}={fields.pop(source.device_field, '')}",) if source.device_field else ()
        if source.name_field:
            fields = {str(fields.get(source.name_field)): fields.get(source.value_field or "value")}
        readings = [
            (field, time_s, value, None) if type(value) is float and not fault else reading(field, time_s, value, fault)
            for field, value in fields.items()
        ]
        return self._from_device(readings, arrival_s, topic, *labels) or [heartbeat(time_s)]

    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        source = self.source
        stamp = {source.time: iso_time(time_s)} if source.time else {}
        document: Any = {**stamp, **fields}
        if source.name_field:
            value_key = source.value_field or "value"
            document = [{source.name_field: field, value_key: value, **stamp} for field, value in fields.items()]
        return [(self._example_topic(), orjson.dumps(document))]


FORMAT = Json
