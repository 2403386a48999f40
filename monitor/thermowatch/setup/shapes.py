"""Which format a topic's messages are in, and for plain JSON which keys hold the time, the name and the value."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from thermowatch.files.body import DATE_LIKE
from thermowatch.files.numbers import is_number
from thermowatch.formats import open_format
from thermowatch.formats.documents import flatten, load_json
from thermowatch.formats.readings import Rejected
from thermowatch.formats.source import Source
from thermowatch.formats.times import FIRST_EPOCH_S
from thermowatch.setup.draft import Line
from thermowatch.setup.words import is_named

_SIGNS = {
    "sparkplug": "The topic starts with spBv1.0.",
    "value": "Each message is one bare value.",
    "influx": "The messages are line protocol.",
    "kepware": "The messages have `values`, each with `id` and `v`.",
    "opcua": "The messages have OPC UA PubSub's `Messages`, `Payload` or `NodeId`.",
    "telegraf": "The messages have Telegraf's `fields`.",
    "tasmota": "The messages have Tasmota's `Time`, on its topic or with its `TempUnit`.",
    "json": "The messages are JSON, of no maker's own shape.",
}


def source_lines(topic: str, payloads: Sequence[bytes]) -> list[Line]:
    """Raises Rejected."""
    shapes = [_shape(topic, payload) for payload in payloads]
    name = Counter(name for name, _ in shapes).most_common(1)[0][0]
    lines = [Line("format", name, _SIGNS[name])]
    if name == "json":
        lines += _json_keys([document for each, document in shapes if each == name])
    if name == "value" and any(
        is_number(text := p.decode(errors="replace").strip('"')) and "," in text for p in payloads
    ):
        lines.append(Line("decimal", ",", "Its numbers have commas.", "remove this if they mark thousands."))
    return lines


def _shape(topic: str, payload: bytes) -> tuple[str, Any]:
    if topic.startswith("spBv1.0/"):
        return "sparkplug", None
    try:
        document = load_json(payload)
    except Rejected:
        with suppress(Rejected):
            if open_format(Source(topic="#", format="influx")).decode(topic, payload, 0.0):
                return "influx", None
        return "value", None
    first = document[0] if isinstance(document, list) and document else document
    if not isinstance(first, dict):
        return "json" if isinstance(document, list) else "value", document
    point = next(iter(values), None) if isinstance(values := first.get("values", [first]), list) else None
    if isinstance(point, dict) and {"id", "v"} <= point.keys():
        return "kepware", document
    if {"Messages", "Payload", "DataSetWriterId", "NodeId"} & first.keys():
        return "opcua", document
    if isinstance(first.get("fields"), dict) or any("fields" in each for each in _objects(first.get("metrics"))):
        return "telegraf", document
    is_tasmota = "StatusSNS" in first or ("Time" in first and ("TempUnit" in first or topic.endswith("/SENSOR")))
    return "tasmota" if is_tasmota else "json", document


def _objects(node: Any, depth: int = 4) -> Iterator[dict[str, Any]]:
    """From the outside in."""
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list) and depth:
        for child in node.values() if isinstance(node, dict) else node:
            yield from _objects(child, depth - 1)


def _json_keys(documents: list[Any]) -> Iterator[Line]:
    records = [flatten(each) for document in documents for each in _tops(document)] or [{}]
    around_points = [
        (around, point)
        for document in documents
        for top in _tops(document)
        for around in [{key: value for key, value in top.items() if not isinstance(value, dict | list)}]
        for point in _objects(top)
        if _key(point, "value") and _name(point)
    ]
    points = [point for _, point in around_points]
    if points:
        name = str(_name(points[0]))
        yield Line("name_field", name, "Each object is one point, which this key names.")
        yield Line("value_field", _key(points[0], "value"))
        records = [flatten(around | point) for around, point in around_points if point.get(name) == points[0][name]]
        records = [{key: value for key, value in record.items() if key != name} for record in records]
    stamps = [key for key, value in records[0].items() if _is_stamp(key, value)]
    if stamps := [key for key in stamps if all(key in record for record in records)]:
        others = f"{stamps[1]!r} may be the time too." if stamps[1:] else ""
        yield Line("time", stamps[0], f"It holds times, such as {records[0][stamps[0]]!r:.40}.", others)
    else:
        yield Line("", None, "No key holds a time, so samples are stamped on arrival.")
    if mark := _quality(records[0]):
        yield Line("quality_field", mark, "Its name says that it holds the quality of the value beside it.")
    taken = {*stamps, mark, *([_key(points[0], "value")] if points else ())}
    if device := next((key for key in records[0] if key not in taken and _takes_turns(records, key)), None):
        doubt = "" if is_named(device, "device") else "it is taken to name devices"
        yield Line("device_field", device, "Messages on this topic take turns with its values.", doubt)


def _quality(record: dict[str, Any]) -> str | None:
    """A status is a quality only beside a value."""
    parts = [key.rpartition(".") for key in record]
    valued = {branch for branch, _, leaf in parts if is_named(leaf, "value")}
    return next((leaf for branch, _, leaf in parts if branch in valued and is_named(leaf, "quality")), None)


def _takes_turns(records: list[dict[str, Any]], key: str) -> bool:
    """A device's name comes again and again between those of others, where a state lasts and a serial never repeats."""
    values = [record.get(key) for record in records]
    if is_named(key, "device"):
        return 1 < len(set(values)) < len(values)
    if not all(isinstance(value, str) and not is_number(value) for value in values) or is_named(key, "unit"):
        return False
    return 2 * sum(one != other for one, other in pairwise(values)) > len(values) >= 2 * len(set(values))


def _tops(document: Any) -> list[dict[str, Any]]:
    return [each for each in (document if isinstance(document, list) else [document]) if isinstance(each, dict)]


def _key(record: dict[str, Any], role: str) -> str | None:
    return next((key for key in record if "." not in key and is_named(key, role)), None)


def _name(point: dict[str, Any]) -> str | None:
    return next((key for key, value in point.items() if isinstance(value, str) and is_named(key, "name")), None)


def _is_stamp(key: str, value: Any) -> bool:
    if isinstance(value, str) and DATE_LIKE.match(value) and ":" in value:
        return True
    with suppress(TypeError, ValueError):
        return (key == "t" or is_named(key.rpartition(".")[2], "time", "date")) and float(value) > FIRST_EPOCH_S
    return False
