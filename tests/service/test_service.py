"""The service in its ordinary life, on a real Mosquitto."""

import json

from tests.support.bed import GAUGE, RESULTS, TOPIC, bed_plant, sample
from tests.support.mqtt import Peer
from tests.support.servers import COMMAND, Mosquitto, Thermowatch, get, service, thermowatch, wait_for

QUICK = 'period = "1s"\nlateness = "0.5s"'


def test_a_feed_is_watched_from_before_its_first_message_until_after_its_last(tmp_path, broker, peer):
    with service(bed_plant(tmp_path, broker.url, "wall", QUICK), command=COMMAND) as running:
        running.ready()
        assert get(f"{running.url}/healthz") == (200, "ok\n")
        assert {get(f"{running.url}/metrics", method)[0] for method in ("POST", "PUT", "DELETE")} == {501}
        assert (running.metric(GAUGE), running.metric("thermowatch_asset_ok")) == (None, 0)

        for payload in (b"\xff\xfe", b'{"t":'):
            peer.publish(TOPIC, payload)
        wait_for(lambda: peer.publish(TOPIC, sample()) or running.metric(GAUGE))
        assert running.metric("thermowatch_messages_total", source="spouted_bed", outcome="malformed") == 2
        wait_for(lambda: any(result["status"] == "ok" for result in peer.results().values()))

        running.wait_for_metric("thermowatch_alarm", 1, alarm="blind", severity="critical")
        assert (running.metric(GAUGE), running.metric("thermowatch_asset_ok")) == (None, 0)
        assert running.metric("thermowatch_signal_ok", signal="gas_velocity") == 0
        wait_for(lambda: json.loads(peer.payloads(RESULTS)[-1])["status"] == "blind")

        assert running.stop() == 0
    wait_for(lambda: peer.payloads("thermowatch/status") == ["online", "offline"])
    with Peer(broker.port) as latecomer:
        wait_for(lambda: len(latecomer.messages) == 2)
        assert all(message.retain and message.qos == 1 for message in latecomer.messages)


def test_it_waits_for_a_broker_and_outlives_one_that_forgets_everything(tmp_path):
    broker = Mosquitto(tmp_path, persistent=False)
    with service(bed_plant(tmp_path, broker.url)) as running:
        running.wait_for_metric("thermowatch_mqtt_connected", 0)
        running.wait_until(lambda: get(f"{running.url}/readyz") == (503, "cannot connect: Connection refused\n"))
        with broker, Peer(broker.port) as peer:
            running.ready()
            peer.publish(TOPIC, sample(0))
            first = wait_for(lambda: peer.payloads(RESULTS))[0]
        running.wait_for_metric("thermowatch_mqtt_connected", 0)
        with broker, Peer(broker.port) as peer:
            running.ready()
            assert wait_for(lambda: peer.payloads(RESULTS))[0] == first
            peer.publish(TOPIC, sample(1))
            wait_for(lambda: len(peer.results()) == 2)
            running.kill()
            wait_for(lambda: peer.payloads("thermowatch/status")[-1] == "offline")


def test_gauges_go_while_the_broker_is_down(tmp_path, broker, peer):
    with service(bed_plant(tmp_path, broker.url, "wall", QUICK)) as running:
        running.ready()
        wait_for(lambda: peer.publish(TOPIC, sample()) or running.metric(GAUGE))
        broker.kill()
        running.wait_for_metric(GAUGE, None)
        assert running.metric("thermowatch_alarm", alarm="blind") == 1


def test_the_plant_file_alone_sets_the_series_and_names_stay_text(tmp_path, broker, peer):
    names = ['a "b" \\c', "a/b+#", "a%2Fb%2B%23", "冷却 <b>"]
    path = bed_plant(tmp_path, broker.url)
    text = path.read_text().replace(TOPIC, "#").replace("[assets.spouted_bed]", '[assets."{}"]')
    path.write_text(f"{text}each = {json.dumps(names, ensure_ascii=False)}\n", encoding="utf-8")
    with service(path) as running:
        running.ready()
        peer.publish(TOPIC, sample(0))
        wait_for(lambda: len(peer.results()) == 4)
        assert len({message.topic for message in peer.messages if message.topic.count("/") == 2}) == 4
        assert [s.labels["asset"] for s in running.samples() if s.name == GAUGE] == names

        before = len(running.samples())
        for number in range(2000):
            peer.client.publish(f"new/{number}", json.dumps({"time": sample(0)["time"], f"key{number}": 1}), qos=1)
        running.wait_for_metric("thermowatch_messages_total", 2000, outcome="unmatched")
        assert len(running.samples()) == before + 1  # that outcome's own counter
        assert running.metric("thermowatch_messages_total") == 2001  # and none of its own results


def test_an_old_subscription_ends_with_the_plant_file_that_asked_for_it(tmp_path, broker, peer):
    path = bed_plant(tmp_path, broker.url)
    with service(path) as running:
        running.ready().stop()
        path.write_text(path.read_text().replace(TOPIC, "plant/new"))
        running.start().ready()
        peer.publish(TOPIC, sample(0))
        peer.publish("plant/new", sample(1))
        wait_for(peer.results)
        assert running.metric("thermowatch_stray_messages_total") == 0


def test_a_recording_of_a_simulated_feed_replays_and_plays_to_the_same_results(tmp_path, broker, peer):
    path, recording, out = bed_plant(tmp_path, broker.url), tmp_path / "feed.jsonl", tmp_path / "out.jsonl"
    with Thermowatch(["record", path, recording], tmp_path / "record.log") as recorder:
        recorder.wait_until(lambda: f" 1 {TOPIC}" in broker.log(), "its subscription")
        assert thermowatch("simulate", path, "--duration", "2h", "--speed", "inf").stdout.startswith("Sent 120 ")
        recorder.wait_until(lambda: recording.read_bytes().count(b"\n") > 120)
        assert recorder.stop() == 0
    assert thermowatch("replay", path, recording, "--out", out).returncode == 0
    replayed = [json.loads(line) for line in out.read_text().splitlines()]
    with service(path) as running:
        running.ready()
        assert thermowatch("play", path, recording, "--speed", "inf").returncode == 0
        wait_for(lambda: len(peer.results()) == 120)
    assert list(peer.results().values()) == replayed
