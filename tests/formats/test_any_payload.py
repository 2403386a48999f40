"""No payload crashes a decoder, or gives a number that is not finite."""

import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.feeds import FORMATS, TEN_S, decoder
from thermowatch.formats.base import Rejected
from thermowatch.formats.sparkplug.payload import Payload
from thermowatch.formats.times import iso_time
from thermowatch.learning.state import pack

FIELDS = ("g/n/d/t", "t", "t@a", "A.Temperature")
KEYS = """t time id v q values timestamp name value tags fields metrics Quality Messages Payload Value Body Status
Code Timestamp SourceTimestamp MessageType DataSetWriterId Time TempUnit A Id Temperature StatusSNS"""
STAMPS = st.from_regex(
    r"\d{1,4}[-/.]\d\d[-/.]\d{1,4}([ T]\d\d?:\d\d(:\d\d)?( PM|Z|[-+]\d\d:?\d\d| CST)?)?", fullmatch=True
)
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(["F", "1e999"])
DOCUMENTS = st.recursive(
    LEAVES | STAMPS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=6),
    max_leaves=12,
)
UINT64 = st.integers(0, 2**64 - 1) | st.integers(0, 3) | st.integers(1_782_900_000_000, 1_782_900_900_000)
METRICS = st.fixed_dictionaries(
    {},
    optional={
        "name": st.sampled_from([b"t", b"bdSeq", b"\xff"]),
        "alias": st.integers(0, 1),
        "timestamp": UINT64,
        "datatype": st.integers(0, 35),
        "is_null": st.booleans(),
        "long_value": UINT64,
        "double_value": st.floats(),
        "float_value": st.floats(width=32),
    },
)
VERBS = st.sampled_from(["NBIRTH/n", "DBIRTH/n/d", "DDATA/n/d", "NDATA/n", "NDEATH/n", "DDEATH/n/d"])


def decoders(format):
    common = {"topic": "spBv1.0/#", "timezone": "America/Chicago"}
    points = {"name_field": "name", "quality_field": "q", "device_field": "id", "date": "t"}
    return [decoder(format, *FIELDS, **common), decoder(format, *FIELDS, time="time", **common, **points)]


def assert_sound(made, topic, payload):
    try:
        readings = made.decode(topic, payload, TEN_S)
    except Rejected:
        return
    for field, time_s, value, quality in readings:
        assert isinstance(field, str)
        assert time_s is None or iso_time(time_s) >= "1969"
        assert quality is not None or (type(value) is float and math.isfinite(value))
    pack([readings, made.state()])


def replace_one(node, path, new):
    if not path or not isinstance(node, dict | list) or not node:
        return new
    key = [*(node if isinstance(node, dict) else range(len(node)))][path[0] % len(node)]
    node[key] = replace_one(node[key], path[1:], new)
    return node


@pytest.mark.parametrize("format", FORMATS)
@given(cut=st.integers(0, 200), length=st.integers(0, 200), noise=st.binary(max_size=12))
def test_damaged_messages(format, cut, length, noise):
    for made in decoders(format):
        for topic, payload in made.encode(TEN_S, {"g/n/d/t": 4.5, "g/n/d/u": None, "g/n/d/w": "wet"}):
            at = cut % (len(payload) + 1)
            assert_sound(made, topic, payload[:at] + noise + payload[at + length % 4 :])
            assert_sound(made, topic, noise)


@settings(max_examples=300)
@given(document=DOCUMENTS, path=st.lists(st.integers(0, 5), max_size=5))
def test_any_json_in_any_place(document, path):
    for format in ("json", "kepware", "opcua", "tasmota", "telegraf"):
        for made in decoders(format):
            ((topic, payload),) = made.encode(TEN_S, {"t": 4.5, "A.Temperature": None})
            assert_sound(made, topic, json.dumps(replace_one(json.loads(payload), path, document)).encode())


@given(
    messages=st.lists(st.tuples(VERBS, UINT64, UINT64, st.lists(METRICS, max_size=3)), max_size=8), feed=st.booleans()
)
def test_any_sparkplug_session(messages, feed):
    made = decoders("sparkplug")[0]
    made.by_feed = feed
    for verb, timestamp, seq, metrics in messages:
        payload = Payload(timestamp=timestamp, seq=seq, metrics=metrics).SerializeToString()
        assert_sound(made, f"spBv1.0/g/{verb}", payload)


@pytest.mark.parametrize("format", FORMATS)
@given(name=st.text(' ,="\\.@éλ温a', min_size=1, max_size=6), value=st.floats(-1e12, 1e12))
def test_what_is_encoded_decodes_to_the_same(format, name, value):
    field, made = f"g/n/d/{name}", decoder(format, topic="spBv1.0/#")
    readings = [one for message in made.encode(TEN_S, {field: value}) for one in made.decode(*message, TEN_S)]
    assert [(one[2], one[3]) for one in readings if one[0] == field] == [(value, None)]
