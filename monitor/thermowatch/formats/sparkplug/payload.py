"""The part of Sparkplug B's protobuf schema that we use, and the values in it."""

from collections.abc import Iterator
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from thermowatch.formats.base import Rejected, check_branch, unpacked
from thermowatch.formats.times import LAST_EPOCH_S

INT64, DOUBLE, BOOLEAN, STRING = 4, 10, 11, 12
AWAITING_BIRTH = "awaiting birth"

_COMPRESSED = b"SPBV1.0_COMPRESSED"
_SIGNED_BITS = {1: 8, 2: 16, 3: 32, INT64: 64}
_QUALITY_BITS = 32

# Name, number and type; a * marks a list, and a | one of the values. Text is declared as bytes, so that bad UTF-8
# spoils one name and not the whole message.
_MESSAGES = {
    "Payload": "timestamp 1 uint64, metrics 2 *Metric, seq 3 uint64, uuid 4 bytes, body 5 bytes",
    "Metric": "name 1 bytes, alias 2 uint64, timestamp 3 uint64, datatype 4 uint32, is_historical 5 bool, "
    "is_null 7 bool, properties 9 PropertySet, int_value 10 |uint32, long_value 11 |uint64, float_value 12 |float, "
    "double_value 13 |double, boolean_value 14 |bool, string_value 15 |bytes, bytes_value 16 |bytes, "
    "dataset_value 17 |bytes, template_value 18 |Template",
    "Template": "metrics 2 *Metric, is_definition 5 bool",
    "PropertySet": "keys 1 *bytes, values 2 *PropertyValue",
    "PropertyValue": "type 1 uint32, int_value 3 |uint32, long_value 4 |uint64, string_value 8 |bytes",
}


def _payload_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="sparkplug.proto", syntax="proto2")
    for message_name, members in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        if "|" in members:
            message.oneof_decl.add(name="value")
        for name, number, spelled in map(str.split, members.split(", ")):
            field = message.field.add(name=name, number=int(number))
            field.label = field.LABEL_REPEATED if spelled.startswith("*") else field.LABEL_OPTIONAL
            if spelled.startswith("|"):
                field.oneof_index = 0
            if (kind := spelled.lstrip("*|")) in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Payload"))


Payload = _payload_class()


def parse_payload(data: bytes) -> Any:
    try:
        payload = Payload.FromString(data)
        return Payload.FromString(unpacked(payload.body)) if payload.uuid == _COMPRESSED else payload
    except DecodeError:
        raise Rejected("malformed", "not a Sparkplug B payload") from None


def stamp_s(stamped: Any) -> float | None:
    """The time of a payload or a metric, if it has one that can be."""
    time_s: float = stamped.timestamp / 1000
    return time_s if 0 < time_s < LAST_EPOCH_S else None


def name_of(metric: Any) -> str:
    return str(metric.name.decode(errors="replace"))


def leaves(name: str, metric: Any, depth: int = 1) -> Iterator[tuple[str, Any]]:
    """The metric, or the members of a template under its name."""
    if not metric.HasField("template_value"):
        yield name, metric
    elif not metric.template_value.is_definition:
        check_branch(name, depth)
        for member in metric.template_value.metrics:
            yield from leaves(f"{name}/{name_of(member)}", member, depth + 1)


def value_of(metric: Any, datatype: int) -> tuple[object, str | None]:
    """The value, or why there is none."""
    kind = metric.WhichOneof("value")
    if kind is None or metric.is_null:
        return None, "null"
    value = getattr(metric, kind)
    match kind:
        case "int_value" | "long_value" if not datatype:
            return None, AWAITING_BIRTH  # only the birth says whether it has a sign
        case "int_value" | "long_value" if datatype in _SIGNED_BITS:
            return _signed(value, min(_SIGNED_BITS[datatype], 32 if kind == "int_value" else 64)), None
        case "float_value":
            return float(f"{value:.7g}"), None  # 4.6 and not 4.599999904
        case "string_value":
            return value.decode(errors="replace"), None
        case "bytes_value" | "dataset_value":
            return None, "unsupported datatype"
    return value, None


def property_of(metric: Any, name: str) -> int | str | None:
    """Such as its Quality or its engUnit."""
    if metric.HasField("properties"):
        for key, entry in zip(metric.properties.keys, metric.properties.values, strict=False):
            if key.lower() == name.lower().encode() and (kind := entry.WhichOneof("value")):
                mark = getattr(entry, kind)
                return mark.decode(errors="replace") if isinstance(mark, bytes) else _signed(mark, _QUALITY_BITS)
    return None


def _signed(number: int, bits: int) -> int:
    """Encoders fill the bits above the declared width with ones or with zeros."""
    half = 1 << (bits - 1)
    return (number + half) % (2 * half) - half
