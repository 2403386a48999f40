"""The journal and the outbox, with a crash as no more than an object thrown away."""

import json
import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.replay import START_S
from tests.support.toy import toy_plant
from thermowatch.database import StoreError, file_uri
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message, Tick
from thermowatch.mqtt.client import Delivery
from thermowatch.mqtt.limits import Limits
from thermowatch.service.durable import MAX_OUTBOX_RESULTS, DurableEngine
from thermowatch.service.lanes import Lanes
from thermowatch.service.store import Store

pytestmark = pytest.mark.usefixtures("toy")
TWO_ASSETS = toy_plant(source="", signals='t = "t"\nmeter = "meter"') + '[assets.b]\nlike = "a"'


class Broker:
    """Confirms what it is sent, on the next turn."""

    limits = Limits()
    hung_up = False

    def __init__(self):
        self.confirmations, self.payloads = [], []

    @property
    def has_room(self):
        return len(self.confirmations) < 500

    def fits(self, topic, payload):
        return True

    def publish(self, topic, payload, retain):
        self.payloads.append(json.loads(payload))
        self.confirmations.append((len(self.payloads), None))
        return len(self.payloads)

    def take_confirmations(self):
        confirmations, self.confirmations = self.confirmations, []
        return confirmations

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
    durable.journal([delivery], [], [Tick(START_S + offset_s + 4)], [])
    durable.work()


def drain(durable):
    broker = Broker()
    while durable.outbox or not durable.is_done():
        durable.work()
        assert len(durable.outbox) <= MAX_OUTBOX_RESULTS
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


def test_a_full_outbox_leaves_the_rest_in_the_journal_and_a_stop_keeps_it(tmp_path):
    durable = start(tmp_path)
    for first in range(0, 24_000, 2000):
        minutes = range(first, first + 2000)
        durable.journal([], [Message("plant/a", b'{"t": 5}', START_S + 60 * minute) for minute in minutes], [], [])
    durable.save()
    assert (len(durable.outbox), durable.is_done(), durable.has_room()) == (MAX_OUTBOX_RESULTS, False, True)
    durable = start(tmp_path, durable)
    assert (len(drain(durable)), durable.outbox.dropped) == (2 * 23_999, 0)
    assert durable.checkpoint_urgency() > 0
    durable.save()
    assert (list(durable.store.journal()), durable.checkpoint_urgency()) == ([], 0)


@given(
    clock=st.sampled_from(["wall", "feed"]),
    events=st.lists(
        st.tuples(st.sampled_from("abc-"), st.sampled_from([1, 1, 2, 250]), st.integers(0, 300)), max_size=9
    ),
)
def test_whatever_the_lanes_do_each_asset_gets_a_replays_results(clock, events):
    sources = "".join(f'[sources.{name}]\ntopic = "{name}"\ntime = "time"\n' for name in "abc")
    signals = {"a": 't = "t"', "b": 't = "t"\nflow = { source = "a", field = "t", unit = "L/s" }', "c": 't = "t"'}
    assets = "".join(
        f'[assets.{n}]\nkind = "toy"\nsource = "{n}"\n[assets.{n}.signals]\n{s}\n' for n, s in signals.items()
    )
    plant = parse_plant(f'clock = "{clock}"\n{sources}{assets}')
    replay, lanes = Engine(plant), Lanes(Engine(plant))
    expected, made, now_s = [], [], START_S
    for topic, count, steps in events:
        rows = [{"time": now_s + 60 * row, "t": row % 9} for row in range(count)]
        now_s += 60 * count
        record = Tick(now_s) if topic == "-" else Message(topic, json.dumps(rows).encode(), now_s)
        expected += replay.take(record)
        lanes.add(0, [record])
        made += [lanes.step() for _ in range(steps) if lanes]
    while lanes:
        made.append(lanes.step())
    results = [result for _, result in filter(None, made)]
    assert sorted(results, key=lambda result: result.asset) == sorted(expected, key=lambda result: result.asset)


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


def test_sqlite_takes_the_name_of_a_file_on_a_windows_share():
    path = PureWindowsPath(r"\\server\plant 100%\state.db")
    with closing(sqlite3.connect(f"{file_uri(path)}?mode=memory", uri=True)) as database:
        assert database.execute("SELECT 1").fetchone() == (1,)
    assert unquote(file_uri(path)) == f"file:{path}"
    with pytest.raises(sqlite3.OperationalError, match="authority"):
        sqlite3.connect(f"{path.as_uri()}?mode=memory", uri=True)
