"""The journal and the outbox, with a crash as no more than an object thrown away."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.replay import START_S
from tests.support.toy import toy_plant
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message, Tick
from thermowatch.mqtt.client import Delivery
from thermowatch.mqtt.outbox import MAX_MESSAGES
from thermowatch.service.durable import DurableEngine
from thermowatch.service.store import Store, StoreError

pytestmark = pytest.mark.usefixtures("toy")
TWO_ASSETS = toy_plant(source="", signals='t = "t"\nmeter = "meter"') + '[assets.b]\nlike = "a"'


class Broker:
    """Confirms what it is sent, on the next turn."""

    send_window = 50

    def __init__(self):
        self.confirmations, self.payloads = [], []

    def publish(self, topic, payload, qos, retain):
        self.payloads.append(json.loads(payload))
        self.confirmations.append((len(self.payloads), None))
        return len(self.payloads)

    def flush(self):
        pass


def start(folder, after=None):
    if after:
        after.store.close()
    durable = DurableEngine(Engine(parse_plant(TWO_ASSETS, folder)), Store(folder / "state"), lambda result: None)
    durable.recover()
    return durable


def give(durable, offset_s, packet_id=1, duplicate=False):
    message = Message("plant/a", b'{"t": 5, "meter": 1}', START_S + offset_s)
    delivery = Delivery(message, packet_id, 1, duplicate)
    durable.process(durable.journal([delivery], [], [Tick(START_S + offset_s + 4)], []))


def drain(durable):
    broker = Broker()
    while durable.outbox:
        durable.outbox.send(broker)
    return [(payload["asset"], payload["time"][11:16]) for payload in broker.payloads]


@pytest.mark.parametrize("checkpoint", [False, True])
def test_a_redelivery_with_no_time_is_learned_once(tmp_path, checkpoint):
    durable = start(tmp_path)
    give(durable, 0)
    if checkpoint:
        durable.checkpoint()
    durable = start(tmp_path, durable)
    give(durable, 10, duplicate=True)
    give(durable, 60, packet_id=2, duplicate=True)  # sent before, but never seen by us
    assert durable.engine.monitors["a"].model.labels == [[START_S, 1], [START_S + 60, 1]]
    assert durable.engine.feeds["s"].outcomes["repeated"] == 1


def test_after_a_crash_only_unconfirmed_results_go_out_again(tmp_path):
    durable = start(tmp_path)
    give(durable, 0)
    durable.checkpoint()
    assert drain(durable) == [("a", "00:00"), ("b", "00:00")]
    give(durable, 60)
    durable = start(tmp_path, start(tmp_path, durable))
    assert drain(durable) == [("a", "00:01"), ("b", "00:01")]


def test_the_outbox_is_bounded_counts_what_it_drops_and_keeps_the_latest(tmp_path):
    durable = start(tmp_path)
    messages = [Message("plant/a", b'{"t": 5}', START_S + 60 * minute) for minute in range(50_001)]
    durable.process(durable.journal([], messages, [], []))
    assert (len(durable.outbox), durable.outbox.dropped) == (MAX_MESSAGES, 100_000 - MAX_MESSAGES)
    assert durable.checkpoint_urgency() > 0
    durable.checkpoint()
    assert (list(durable.store.journal()), durable.checkpoint_urgency()) == ([], 0)
    assert durable.outbox.letters()[-1].payload == durable.engine.monitors["b"].latest.as_json()


def test_an_asset_whose_state_cannot_be_saved_does_not_stop_the_others(tmp_path, caplog):
    durable = start(tmp_path)
    give(durable, 0)
    durable.engine.monitors["a"].model.fresh = object()
    durable.checkpoint()
    assert "the state of a cannot be saved" in caplog.text
    assert start(tmp_path, durable).engine.monitors["b"].model.fresh == 1


def test_a_later_releases_state_is_refused(tmp_path):
    start(tmp_path).store.close()
    with closing(sqlite3.connect(tmp_path / "state" / "state.db")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="format 99"):
        start(tmp_path)


def test_shards_share_a_folder_with_each_other_but_not_with_a_whole_service(tmp_path):
    shards = [Store(tmp_path, index) for index in range(2)]
    for index in (None, 1):
        with pytest.raises(StoreError, match="in use"):
            Store(tmp_path, index)
    for shard in shards:
        shard.close()
    with closing(Store(tmp_path)), pytest.raises(StoreError, match="in use"):
        Store(tmp_path, 0)
