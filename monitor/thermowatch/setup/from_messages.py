"""A survey of messages: each topic's format by the shape of what it carries, and then its fields by that format."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from thermowatch.engine.records import Message
from thermowatch.engine.stated import respelled
from thermowatch.engine.units import is_unit
from thermowatch.formats import open_format
from thermowatch.formats.base import MAX_PAYLOAD_BYTES, Format, Reading, Rejected, Want
from thermowatch.formats.devices import Devices
from thermowatch.formats.readings import NOT_A_NUMBER
from thermowatch.formats.source import Source
from thermowatch.formats.texts import Stated
from thermowatch.formats.times import MAX_AHEAD_S
from thermowatch.setup.asking import Asking
from thermowatch.setup.draft import Line
from thermowatch.setup.shapes import source_lines
from thermowatch.setup.survey import Field, Survey, gather, refuse_too_many
from thermowatch.setup.words import is_named, meanings, tokens

MAX_MESSAGES = 100_000
MAX_BYTES = 50 << 20
# The broker's own topics, our results, and Home Assistant's descriptions of sensors.
_NO_DATA = re.compile(r"\$|thermowatch/|homeassistant/.*/config$|spBv1\.0/STATE/")
_SHAPED_BY = 500  # messages of a topic
_FEW_FIELDS = 2  # a topic with no more fields than this, beside a battery and the like, is a point, and not a device
_TASMOTA_UNITS = {"Temperature": "degC", "DewPoint": "degC", "Pressure": "Pa"}  # which its reader converts to

_Seen = dict[tuple[str, tuple[str, ...]], None]  # each field with its topic and labels


class _Topic(NamedTuple):
    name: str
    asking: Asking
    seen: _Seen


class _Noting(Devices):
    def __init__(self) -> None:
        super().__init__()
        self.seen: _Seen = {}

    def sort_out(self, readings: list[Reading], labels: Sequence[str], arrival_s: float) -> tuple[list[Reading], str]:
        self.seen |= {(one[0], tuple(labels)): None for one in readings}
        return [], ""


def within_limits(messages: Iterable[Message]) -> Iterator[Message]:
    size = 0
    for count, message in enumerate(messages, 1):
        yield message
        size += len(message.topic) + len(message.payload)
        if count >= MAX_MESSAGES or size >= MAX_BYTES:
            return


def survey_messages(messages: Sequence[Message], survey: Survey, place: str) -> None:
    by_topic: dict[str, list[Message]] = {}
    for message in messages:
        if 0 < len(message.payload) <= MAX_PAYLOAD_BYTES and not _NO_DATA.match(message.topic):
            by_topic.setdefault(_filter_of(message.topic), []).append(message)
    refuse_too_many(len(by_topic), place)
    groups: dict[object, list[_Topic]] = {}
    for name, own in by_topic.items():
        try:
            asking = Asking(*source_lines(name, [message.payload for message in own[:_SHAPED_BY]]))
            topic = _Topic(name, asking, asking.attempt(partial(_names, own)))
        except (Rejected, ValueError) as refusal:
            survey.notes.append(f"The topic {name!r} cannot be read: {refusal}")
            continue
        measured = sum("other" not in meanings(tokens(field)) for field, _ in topic.seen)
        is_point = measured <= _FEW_FIELDS or asking.source.format == "value"
        settings = repr([(key, line.value) for key, line in asking.lines.items()])
        groups.setdefault((settings, name.partition("/")[0]) if is_point and "+" not in name else name, []).append(
            topic
        )
    refuse_too_many(sum(len(topic.seen) for group in groups.values() for topic in group), place)
    lags_s = [lag_s for group in groups.values() for lag_s in _add_source(group, by_topic, survey)]
    if lags_s and abs(lag_s := median(lags_s)) > MAX_AHEAD_S:
        why = f"The stamps are {abs(lag_s) / 3600:,.1f} h {'behind' if lag_s > 0 else 'ahead of'} their arrival."
        survey.top.append(Line("clock", "feed", why, "for a live plant, mend its clock and remove this line."))


def _filter_of(topic: str) -> str:
    """A Sparkplug node's messages are read together."""
    levels = topic.split("/")
    return f"spBv1.0/{levels[1]}/+/{levels[3]}/#" if levels[0] == "spBv1.0" and len(levels) > 3 else topic


def _names(messages: list[Message], source: Source) -> _Seen:
    """Raises the usual refusal, if most messages meet one."""
    reader, noting = open_format(source), _Noting()
    reader.devices, refusals = noting, []
    for message in messages:
        try:
            noting.seen |= {(one[0], ()): None for one in reader.decode(*message[:3])}
        except Rejected as refusal:
            refusals.append(refusal)
    if 2 * len(refusals) > len(messages):
        raise refusals[len(refusals) // 2]
    if source.format == "sparkplug" and not noting.seen:
        raise Rejected("awaiting_birth", "only a birth names its metrics, so restart the node while this listens")
    return {(name, labels): None for name, labels in noting.seen if name and not name.endswith("unit")}


def _add_source(group: list[_Topic], by_topic: dict[str, list[Message]], survey: Survey) -> list[float]:
    """Gives the time from each stamp to its arrival."""
    asking, topic = group[0].asking, _covering([each.name for each in group])
    levels = [level for level in topic.split("/") if level not in ("+", "#", "")]
    why = f"{len(group)} topics have a point each." if len(group) > 1 else ""
    name = survey.add_source("-".join(levels[1:] or levels), [Line("topic", topic, why), *asking.lines.values()])
    source = asking.source.model_copy(update={"topic": topic})
    fields = {field.name: field for field in _fields(name, group, source)}
    reader, lags_s = open_format(source), []
    reader.by_feed = True
    for field in fields.values():
        reader.want(field.name, Want(restate=partial(_note_unit, field)))
    for each in group:
        for message in by_topic[each.name]:
            readings = _decoded(reader, message)
            gather(fields, readings, message.arrival_s)
            stamps_s = [one[1] for one in readings if one[1] is not None]
            if stamps_s and not message.retained and "timezone" not in asking.lines:
                lags_s.append(message.arrival_s - max(stamps_s))
    survey.fields += fields.values()
    return lags_s


def _decoded(reader: Format, message: Message) -> list[Reading]:
    with suppress(Rejected):
        return reader.decode(*message[:3])
    return []


def _fields(source_name: str, group: list[_Topic], source: Source) -> Iterator[Field]:
    """A name that several devices send takes the labels that tell them apart."""
    seen = [(topic.name, name, labels) for topic in group for name, labels in topic.seen]
    senders = Counter(name for _, name, _ in seen)
    sharing = Counter((name, label) for _, name, labels in seen for label in set(labels))
    for topic, name, labels in seen:
        own = [label for label in dict.fromkeys(labels) if sharing[name, label] < senders[name]]
        if len(group) > 1 and labels:  # other topics under the same filter may use the name too
            own = list(dict.fromkeys([topic, *own]))
        device = " ".join(label.rpartition("=")[2] for label in own if label != topic)
        path = ("" if len(group) > 1 or source.format in ("value", "sparkplug") else topic, device, name)
        if len(group) > 1 and source.format != "value":
            path = ("", device, f"{topic}/{name}")
        elif device and is_named(name, "value"):  # then it is the label that names the point
            path = (path[0], "", device)
        unit = _TASMOTA_UNITS.get(name.rpartition(".")[2], "") if source.format == "tasmota" else ""
        yield Field(source_name, "@".join([name, *own]), path, unit)


def _note_unit(field: Field, stated: Stated) -> Any:
    if stated.place != "near" and not field.unit and is_unit(unit := respelled(stated.unit)):
        field.unit = unit
    return NOT_A_NUMBER if stated.place == "after" and not field.unit else float(stated.value)


def _covering(topics: list[str]) -> str:
    """The narrowest filter that matches them all."""
    split = [topic.split("/") for topic in topics]
    levels = [each[0] if len(set(each)) == 1 else "+" for each in zip(*split, strict=False)]
    return "/".join(levels if len(set(map(len, split))) == 1 else [*levels[:-1], "#"])
