"""Devices that share names, and what a flood of names does."""

import json

import pytest

from tests.support.replay import START_S
from tests.support.toy import toy_plant
from thermowatch.engine.engine import Engine
from thermowatch.engine.feed import MAX_OTHER_FIELDS
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message
from thermowatch.learning.state import pack

pytestmark = pytest.mark.usefixtures("toy")

# By case: the source's settings, the field, the label of device "a", and a device's message.
SENDERS = {
    "json topics": ("", "t", "plant/a", lambda d, v: (f"plant/{d}", json.dumps({"t": v}))),
    "json key": ('device_field = "id"', "t", "a", lambda d, v: ("plant/x", json.dumps({"id": d, "t": v}))),
    "tasmota": (
        'format = "tasmota"',
        "AM2301.Temperature",
        "plant/a/SENSOR",
        lambda d, v: (f"plant/{d}/SENSOR", json.dumps({"AM2301": {"Temperature": v}})),
    ),
    "telegraf": (
        'format = "telegraf"',
        "t",
        "id=a",
        lambda d, v: ("plant/x", json.dumps({"name": "tank", "tags": {"id": d}, "fields": {"t": v}})),
    ),
    "influx tags": ('format = "influx"', "t", "a", lambda d, v: ("plant/x", f"tank,id={d} t={v}")),
    "influx names": ('format = "influx"', "t", "a", lambda d, v: ("plant/x", f"{d} t={v}")),
    "opcua": (
        'format = "opcua"',
        "t",
        "a",
        lambda d, v: ("plant/x", json.dumps({"DataSetWriterId": d, "Payload": {"t": {"Value": v}}})),
    ),
}


def run(case, suffix, devices):
    source, field, _, send = SENDERS[case]
    engine = Engine(parse_plant(toy_plant(source=source, signals=f't = "{field}{suffix}"')))
    sent = [send(device, {"a": 4, "b": 9}[device]) for device in devices]
    messages = [Message(topic, text.encode(), START_S + 60 * at) for at, (topic, text) in enumerate(sent)]
    return list(engine.run(messages)), engine.feeds["s"]


@pytest.mark.parametrize("case", SENDERS)
def test_two_devices_are_never_one_signal(case):
    results, feed = run(case, "", "ababa")
    assert [result.values["t_celsius"] for result in results] == [4, None, None, None, None]
    assert list(results[-1].bad_signals.values()) == ["sent by several devices"]
    assert feed.outcomes["ambiguous"] == 4
    advised = feed.last_refusals["ambiguous"].split("as in ")[1].strip("'")
    assert {r.values["t_celsius"] for r in run(case, advised[advised.index("@") :], "ababa")[0]} == {4}


@pytest.mark.parametrize("case", SENDERS)
def test_a_field_can_choose_its_device(case):
    results, _ = run(case, f"@{SENDERS[case][2]}", "ababa")
    assert [result.values["t_celsius"] for result in results] == [4] * 5


def test_a_device_that_replaces_another_is_trusted_after_an_hour():
    results, _ = run("json topics", "", "a" + "b" * 62)
    assert [results[at].values["t_celsius"] for at in (0, 1, 60, 61)] == [4, None, None, 9]


def test_a_flood_of_new_topics_and_keys_leaves_nothing_behind():
    engine = Engine(parse_plant(toy_plant(source="", signals='t = "temp"')))
    feed = engine.feeds["s"]
    engine.take(Message("plant/0", b"{}", START_S))
    before = pack(feed.state())
    for number in range(1, 50_000):
        engine.take(Message(f"plant/{number}", b'{"k%d": 1}' % number, START_S))
    assert (feed.outcomes, len(feed.others), feed.unseen) == ({"unmatched": 50_000}, MAX_OTHER_FIELDS, {"temp"})
    assert pack(feed.state()) == before


def test_a_message_with_only_a_time_is_a_heartbeat():
    engine = Engine(parse_plant(toy_plant(top='clock = "feed"', source='time = "time"\nchange_only = true')))
    documents = [{"time": START_S + 60 * at} | ({} if at else {"t": 4}) for at in range(10)]
    results = list(engine.run(Message("plant/x", json.dumps(one).encode(), 2e9) for one in documents))
    assert [result.values["t_celsius"] for result in results] == [4] * 10
