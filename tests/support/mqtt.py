"""A plain paho client, as a gateway or a consumer of results would be."""

import json
import os
import socket
import threading
from functools import cache

import paho.mqtt.client as paho

from tests.support.servers import wait_for


class Peer:
    def __init__(self, port, topic_filter="thermowatch/#", prepare=None):
        self.messages = []
        self._parsed = cache(json.loads)  # for `results` is asked again and again
        subscribed = threading.Event()
        self.client = client = paho.Client(paho.CallbackAPIVersion.VERSION2, os.urandom(8).hex(), clean_session=False)
        client.on_message = lambda _client, _data, message: self.messages.append(message)
        client.on_connect = lambda *_: client.subscribe(topic_filter, qos=1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.reconnect_delay_set(0.1, 0.5)
        if prepare:
            prepare(client)
        client.connect("127.0.0.1", port)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.loop_start()
        assert subscribed.wait(60)

    def publish(self, topic, payload, retain=False):
        text = json.dumps(payload) if isinstance(payload, dict) else payload
        sent = self.client.publish(topic, text, qos=1, retain=retain)
        wait_for(lambda: sent._published, "the broker's confirmation")

    def publish_all(self, topic, payloads, qos=1):
        for payload in payloads:
            self.client.publish(topic, json.dumps(payload), qos)
        self.publish("all/sent", "")

    def payloads(self, topic):
        return [message.payload.decode() for message in list(self.messages) if message.topic == topic]

    def results(self):
        """By asset and time. A result may come twice, but never with other contents."""
        found = {}
        for message in list(self.messages):
            if message.topic.endswith("/result") and message.payload:
                result = self._parsed(message.payload)
                assert found.setdefault((result["asset"], result["time"]), result) == result
        return found

    def assert_results(self, replayed, timeout_s=120):
        expected = {(r["asset"], r["time"]): r for r in (json.loads(result.as_json()) for result in replayed)}
        wait_for(lambda: len(self.messages) >= len(expected), f"{len(expected)} results", timeout_s)
        wait_for(lambda: self.results().keys() >= expected.keys(), "the last results", timeout_s)
        assert self.results() == expected

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.client.disconnect()
        self.client.loop_stop()
