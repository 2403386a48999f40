"""Brokers that can do less than Mosquitto does by default."""

import json

import pytest

from tests.support.bed import RESULTS, TOPIC, bed_plant, beds_plant, sample
from tests.support.mqtt import Peer
from tests.support.proxy import Habits
from tests.support.servers import Mosquitto, Nats, service, wait_for

RESULTS_TOTAL = "thermowatch_results_total"
CONNECTIONS = "thermowatch_mqtt_connections_total"


def topics(peer):
    return {message.topic.split("/")[1] for message in list(peer.messages) if message.topic.endswith("/result")}


def test_a_topic_that_nats_hangs_up_on_is_spelt_so_that_it_does_not(tmp_path):
    names = ["north tank", "plain", "south tank"]
    with Nats(tmp_path) as nats, Peer(nats.port) as peer, service(beds_plant(tmp_path, nats.url, names)) as running:
        running.ready()
        peer.publish_all(TOPIC, map(sample, range(5)))
        wait_for(lambda: len(peer.results()) == 15)
        assert topics(peer) == {"north%20tank", "plain", "south%20tank"}
        assert "so it is written 'thermowatch/north%20tank/result'" in running.log()
        assert "another client" not in running.log()


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_result_past_the_brokers_packet_size_blocks_no_other(tmp_path, version):
    names = ["a " + "long" * 250, "north tank 1.2"]
    with Mosquitto(tmp_path, "allow_anonymous true\nmax_packet_size 2000") as broker, Peer(broker.port) as peer:
        with service(beds_plant(tmp_path, broker.url, names, mqtt=f'version = "{version}"')) as running:
            running.ready()
            peer.publish_all(TOPIC, map(sample, range(20)))
            wait_for(lambda: len(peer.results()) == 20)
            running.wait_for_metric(RESULTS_TOTAL, 20, outcome="dropped")
            running.wait_until(lambda: "cannot be sent" in running.log())
            assert running.metric(CONNECTIONS) <= (1 if version == "5" else 12)
        assert topics(peer) == {"north tank 1.2"}


@pytest.mark.parametrize(
    ("setting", "said"), [("max_qos 0", "only QoS 0"), ("retain_available false", "retains nothing")]
)
def test_a_broker_without_qos_1_or_retained_messages_gets_every_result(tmp_path, setting, said):
    with Mosquitto(tmp_path, f"allow_anonymous true\n{setting}") as broker, Peer(broker.port) as peer:
        with service(bed_plant(tmp_path, broker.url)) as running:
            running.ready()
            peer.client.publish(TOPIC, json.dumps([sample(minute) for minute in range(500)]))
            running.wait_for_metric(RESULTS_TOTAL, 500, outcome="confirmed")
            wait_for(lambda: len(peer.payloads(RESULTS)) == 500)
            assert running.metric(CONNECTIONS) == 1 and said in running.log()
        wait_for(lambda: peer.payloads("thermowatch/status") == ["online", "offline"])


def test_receive_maximum_is_kept_to_and_a_short_session_is_told_of(tmp_path, broker, peer):
    with Habits(broker.port, ReceiveMaximum=2, SessionExpiryInterval=3600) as strict:
        path = beds_plant(tmp_path, f"mqtt://127.0.0.1:{strict.port}", list("abcde"), mqtt='client_id = "first"')
        with service(path) as running:
            running.ready()
            peer.publish(TOPIC, sample(0))
            wait_for(lambda: len(peer.results()) == 5)
            running.stop()
            path.write_text(path.read_text().replace('"first"', '"second"'))  # a new session gets the latest at once
            running.start().wait_for_metric(RESULTS_TOTAL, 5, outcome="confirmed")
            assert strict.most_in_flight == 2
            assert "keeps our session for only 3,600 s" in running.log()
