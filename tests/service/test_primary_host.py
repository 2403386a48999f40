"""Sparkplug's STATE message and a gateway's availability, on a real Mosquitto."""

import json
import time

import pytest

from tests.support.bed import GAUGE, TOPIC, bed_plant, sample
from tests.support.mqtt import Peer
from tests.support.servers import get, service, wait_for

STATE = "spBv1.0/STATE/thermo"
NODES = '\n[sources.nodes]\ntopic = "spBv1.0/plant/#"\nformat = "sparkplug"\n'


def plant_with(tmp_path, broker, more, **options):
    path = bed_plant(tmp_path, broker.url, **options)
    path.write_text(path.read_text() + NODES + more)
    return path


def states(node):
    return [json.loads(text) for text in node.payloads(STATE)]


def await_state(node, count):
    wait_for(lambda: len(states(node)) >= count, f"STATE number {count}", 20)
    return states(node)[count - 1]


def test_state_follows_the_service_through_a_kill_and_a_stop(tmp_path, broker, peer):
    path = plant_with(tmp_path, broker, 'primary_host = "thermo"')
    with Peer(broker.port, "spBv1.0/#") as node, service(path) as running:
        birth = await_state(node, 1)
        assert birth == {"online": True, "timestamp": pytest.approx(1000 * time.time(), abs=60_000)}
        running.kill()
        assert await_state(node, 2) == birth | {"online": False}
        wait_for(lambda: peer.payloads("thermowatch/status")[-1] == "offline", "the service's own will")

        running.start()
        again = await_state(node, 3)
        assert again["online"] and again["timestamp"] > birth["timestamp"]
        with Peer(broker.port, STATE) as latecomer:
            assert await_state(latecomer, 1) == again
            assert (latecomer.messages[0].retain, latecomer.messages[0].qos) == (True, 1)

        node.publish(STATE, birth | {"online": False}, retain=True)  # the will of an old connection, late
        assert await_state(node, 5) == again
        later_ms = round(1000 * time.time())
        node.publish(STATE, {"online": False, "timestamp": later_ms}, retain=True)  # as a stopped shard leaves it
        wait_for(lambda: states(node)[-1]["online"] and states(node)[-1]["timestamp"] > later_ms, "a newer birth", 20)

        last = states(node)[-1]
        running.stop()
        wait_for(lambda: states(node)[-1] == last | {"online": False}, "the death", 20)


def test_a_gateways_will_ends_its_values_and_no_state_is_sent_unasked(tmp_path, broker):
    path = plant_with(tmp_path, broker, "", clock="wall", timing='period = "1s"\nlateness = "0.2s"\nmax_age = "1h"')
    line = f'topic = "{TOPIC}"'
    path.write_text(path.read_text().replace(line, line + '\navailability = { topic = "gateway/status" }'))

    def bad_signals():
        result = json.loads(get(f"{running.url}/status.json?asset=0")[1])["results"].get("0")
        return (result or {}).get("bad_signals", {}).get("gas_velocity")

    with Peer(broker.port, "spBv1.0/#") as node, service(path) as running:
        running.ready()
        gateway = Peer(broker.port, prepare=lambda client: client.will_set("gateway/status", "offline", 1, True))
        gateway.publish(TOPIC, sample())
        wait_for(lambda: running.metric(GAUGE), "a result", 20)
        gateway.client.loop_stop()
        gateway.client.socket().close()
        wait_for(lambda: bad_signals() == "offline", "the values to end", 20)
        assert node.messages == []
