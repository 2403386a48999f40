"""However much has waited, all of it reaches a healthy broker."""

import json
import os
import time
from pathlib import Path

import pytest

from tests.support.bed import TOPIC, bed_plant, beds_plant, sample
from tests.support.mqtt import Peer
from tests.support.proxy import Habits
from tests.support.replay import START_S
from tests.support.servers import Mosquitto, Process, get, program, service, wait_for
from thermowatch.engine.engine import Engine
from thermowatch.engine.records import Message
from thermowatch.files.plant_file import load_plant

RESULTS_TOTAL = "thermowatch_results_total"


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux, to read a process's memory")
@pytest.mark.soak
def test_100_000_results_arrive_whole_in_bounded_memory_and_through_a_kill(tmp_path, broker):
    samples = [sample(minute, gas_velocity=5 + minute % 7 / 10) for minute in range(1000)]
    messages = (Message(TOPIC, json.dumps(each).encode(), time.time()) for each in samples)
    replayed = [result.as_json() for result in Engine(load_plant(bed_plant(tmp_path, broker.url))).run(messages)]
    names = [f"bed-{number}" for number in range(100)]
    missing = {line.replace(b"spouted_bed", name.encode(), 1) + b"\n" for line in replayed for name in names}
    assert len(missing) == 100_000
    expected = frozenset(missing)

    subscribe = [program("mosquitto_sub"), "-h", "127.0.0.1", "-p", broker.port, "-t", "thermowatch/+/result"]
    with (
        Process(subscribe, tmp_path / "results") as subscriber,
        subscriber.log_path.open("rb") as heard,
        Peer(broker.port, "nothing") as gateway,
        service(beds_plant(tmp_path, broker.url, names)) as running,
    ):

        def still_missing():
            while (line := heard.readline()).endswith(b"\n"):
                assert line in expected
                missing.discard(line)
            heard.seek(-len(line), os.SEEK_CUR)
            return len(missing)

        at_rest_kb = running.ready().peak_memory_kb()
        running.stop()
        gateway.publish_all(TOPIC, samples)
        running.start().wait_until(lambda: still_missing() < 80_000)
        assert running.metric(RESULTS_TOTAL, outcome="dropped") == 0
        assert (running.metric("thermowatch_mqtt_subscribed"), running.metric("thermowatch_ready")) == (1, 0)
        peak_kb = running.peak_memory_kb()
        running.kill()
        running.start().wait_until(lambda: not still_missing(), "every result")
        assert max(peak_kb, running.peak_memory_kb()) - at_rest_kb < sum(map(len, expected)) / 1000


def test_one_long_message_loses_nothing_and_other_assets_go_past_it(tmp_path, broker, peer):
    path = beds_plant(tmp_path, broker.url, ["long", "other"], "plant/{}")
    rows = [{"time": int(START_S) + 60 * minute, "gas_velocity": 5} for minute in range(25_000)]
    with service(path) as running:
        running.ready()
        peer.publish("plant/long", json.dumps(rows, separators=(",", ":")))
        peer.publish_all("plant/other", [sample(0), sample(1)])
        wait_for(lambda: peer.payloads("thermowatch/other/result"))
        assert [message.topic for message in peer.messages].index("thermowatch/other/result") < 10_000
        running.wait_for_metric(RESULTS_TOTAL, 25_002, outcome="confirmed")
        wait_for(lambda: len(peer.messages) > 25_002)
    times = [json.loads(payload)["time"] for payload in peer.payloads("thermowatch/long/result")]
    assert times == sorted(set(times)) and len(times) == 25_000


def test_a_backlog_at_qos_0_cannot_be_held_back_and_is_taken_whole(tmp_path):
    with (
        Mosquitto(tmp_path, "allow_anonymous true\nqueue_qos0_messages true") as broker,
        Peer(broker.port, "nothing") as gateway,
        service(bed_plant(tmp_path, broker.url)) as running,
    ):
        running.ready().stop()
        # The first 12,000 give a result each, which fills the outbox. Of the rest, 100 come to a result.
        minutes = [*range(12_000), *(12_000 + step / 100 for step in range(45_000))]
        gateway.publish_all(TOPIC, map(sample, minutes), qos=0)
        running.start().ready()
        assert running.metric("thermowatch_messages_total", outcome="accepted") == len(minutes)
        assert running.metric("thermowatch_mqtt_connections_total") == 1


def test_a_backlog_that_the_broker_paces_is_not_taken_for_caught_up(tmp_path, broker, peer):
    with Habits(broker.port, gap_s=0.1) as paced:
        timing = 'period = "1s"\nlateness = "0.5s"'
        with service(bed_plant(tmp_path, f"mqtt://127.0.0.1:{paced.port}", "wall", timing)) as running:
            running.ready().stop()
            for _ in range(40):
                peer.publish(TOPIC, sample())
                time.sleep(0.1)
            running.start().wait_until(lambda: "catching up" in get(f"{running.url}/readyz")[1])
            running.ready()
            assert running.metric("thermowatch_messages_total", outcome="accepted") == 40
