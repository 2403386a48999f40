"""Any JSON: an object of fields, a batch of such objects, or objects that each name one point."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import orjson

from thermowatch.formats.base import Fields, Format, Reading, Rejected, check_branch
from thermowatch.formats.documents import flatten, load_json
from thermowatch.formats.readings import heartbeat
from thermowatch.formats.siblings import fault_of, take_faults, unit_keys, with_units
from thermowatch.formats.texts import with_unit
from thermowatch.formats.times import iso_time

_BRANCHES = frozenset({dict, list})
_FLOAT = frozenset({float})
_MAX_SHARED = 16

_Flat = dict[str, Any]


class Json(Format):
    def _decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        document = load_json(payload)
        source = self.source
        if type(document) not in _BRANCHES:
            raise Rejected("malformed", 'a bare value, not an object; such a source needs format = "value"')
        if source.name_field:
            points = self._points(document, {}, 1)
            return [r for around, own in points for r in self._record(topic, self._joined(around, own), arrival_s)]
        if isinstance(document, dict):
            is_flat = _BRANCHES.isdisjoint(map(type, document.values()))
            return self._record(topic, document if is_flat else flatten(document), arrival_s)
        items = [flatten(item, depth=2) for item in document if isinstance(item, dict)]
        if len(items) == len(document) and all(source.time in item or source.device_field in item for item in items):
            return [r for item in items for r in self._record(topic, item, arrival_s)]
        return self._record(topic, flatten(document), arrival_s)

    def _points(self, node: dict | list, around: _Flat, depth: int) -> Iterator[tuple[_Flat, _Flat]]:
        """Each object that has a name, with the time, device and quality of the objects around it."""
        check_branch("", depth)
        source = self.source
        if isinstance(node, dict):
            if _part(node, source.name_field):
                yield around, flatten(node, depth=depth)
                return
            if shared := _part(node, source.time, source.date, source.device_field, source.quality_field):
                around = around | flatten(shared, depth=depth)
                if len(around) > _MAX_SHARED:  # every point gets a copy
                    raise Rejected("too_large", f"a time, device or quality of over {_MAX_SHARED} parts")
        for child in node.values() if isinstance(node, dict) else node:
            if type(child) in _BRANCHES:
                yield from self._points(child, around, depth + 1)

    def _joined(self, around: _Flat, own: _Flat) -> _Flat:
        """A point's own quality stands for that of its message."""
        key = f"{self.source.quality_field}."
        if self.source.quality_field and any(f"{name}.".startswith(key) for name in own):
            around = {name: value for name, value in around.items() if not f"{name}.".startswith(key)}
        return around | own

    def _record(self, topic: str, fields: _Flat, arrival_s: float) -> list[Reading]:
        source, time_s = self.source, None
        if self.unmet:
            self._note_keys(fields)
        if source.time:
            if (stamp := fields.pop(source.time, None)) is None:
                raise Rejected(
                    "bad_time", f"no field {source.time!r}, which `time` names, among {[*fields][:9]!r:.200}"
                )
            if source.date in fields:
                stamp = f"{fields.pop(source.date)} {stamp}"
            time_s = self.times.time_s(stamp, arrival_s)
        faults = take_faults(fields, source) if source.quality_field else None
        labels = (f"{source.device_field}={fields.pop(source.device_field, '')}",) if source.device_field else ()
        if source.name_field:
            key = source.value_field or "value"
            made = self.texts.reading(
                str(fields.get(source.name_field)), time_s, fields.get(key), fault_of(key, faults or {})
            )
            branch = key[: key.rfind(".") + 1]
            units = (fields.get(branch + name) or fields.get(name) for name in unit_keys(source))
            readings = [with_unit(made, next(filter(None, units), None))]
        elif not faults and _FLOAT.issuperset(map(type, fields.values())):
            readings = list(zip(fields, repeat(time_s), fields.values(), repeat(None)))
        else:
            readings = [
                (field, time_s, value, None)
                if type(value) is float and not faults
                else self.texts.reading(field, time_s, value, fault_of(field, faults) if faults else None)
                for field, value in fields.items()
            ]
            if str in map(type, fields.values()):
                readings = with_units(readings, fields, source)
        return self._from_device(readings, arrival_s, topic, *labels) or [heartbeat(time_s)]

    def _note_keys(self, fields: _Flat) -> None:
        names = f".{'.'.join(fields)}."
        self.unmet = {setting for setting in self.unmet if f".{getattr(self.source, setting)}." not in names}

    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        source = self.source
        stamp = {source.time: iso_time(time_s)} if source.time else {}
        document: Any = {**stamp, **fields}
        if source.name_field:
            value_key = source.value_field or "value"
            document = [{source.name_field: field, value_key: value, **stamp} for field, value in fields.items()]
        return [(self._example_topic(), orjson.dumps(document))]


def _part(node: dict[str, Any], *keys: str | None) -> dict[str, Any]:
    """What an object holds under these keys, each of which may be a path such as `sender.index`."""
    found = {}
    for key in filter(None, keys):
        inner: Any = node
        for step in (key,) if key in node else key.split("."):
            if isinstance(inner, list) and step.isdecimal() and int(step) < len(inner):
                inner = inner[int(step)]
            elif isinstance(inner, dict) and step in inner:
                inner = inner[step]
            else:
                break
        else:
            found[key] = inner
    return found


FORMAT = Json
