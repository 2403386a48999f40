"""Keeps Home Assistant told, in the room that the results leave.

It does not read the result topics, where a retained result or one from a backlog would pass for current. It gets
what the page shows, never retained and often repeated, and lets that expire when the repeats stop.
"""

import math
import time
from itertools import islice

from thermowatch.engine.engine import Engine
from thermowatch.engine.result import Result
from thermowatch.mqtt.outbox import Letter, Outbox
from thermowatch.service import discovery
from thermowatch.service.store import Store, read_key
from thermowatch.service.stored import of_each_shard
from thermowatch.service.topics import discovery_topic, state_topic
from thermowatch.service.view import View

_REPEAT_EVERY_S = 0.3 * discovery.EXPIRES_AFTER_S  # so that two may be missed
_FIRST_REPEAT_S = 3.0  # a new device takes a moment to subscribe
_DESCRIBE_EVERY_S = 600.0  # for retained messages that go while the connection stays
_LOOK_EVERY_S = 1.0
_MOST_WAITING = 20  # letters of any sort in the outbox, past which it adds none


class HomeAssistant:
    def __init__(self, engine: Engine, view: View, store: Store, status_topic: str) -> None:
        self._plant, self._monitors, self._view, self._status_topic = engine.plant, engine.monitors, view, status_topic
        self._platforms = _platforms(engine)
        store.put("entities", self._platforms)
        self._described_s: dict[str, float] = {}
        self._due_s = dict.fromkeys(self._monitors, -math.inf)
        self._queue: dict[str, None] = {}  # in order, and each asset once
        self._looked_s = self._round_s = -math.inf

    def add(self, result: Result) -> None:
        self._due_s[result.asset] = -math.inf

    def describe_anew(self) -> None:
        """For a broker that may have lost what it retained."""
        self._round_s, self._described_s = time.monotonic(), {}
        self._queue |= dict.fromkeys(self._monitors)

    def post(self, outbox: Outbox) -> None:
        now_s = time.monotonic()

        def put(topic: str, payload: bytes, *, retain: bool) -> None:
            outbox.put(Letter(topic, payload, retain, expires_s=now_s + _REPEAT_EVERY_S))

        if now_s - self._round_s > _DESCRIBE_EVERY_S:
            put(self._status_topic, b"online", retain=True)
            self.describe_anew()
        if now_s - self._looked_s > _LOOK_EVERY_S:
            self._looked_s = now_s
            self._queue |= {name: None for name, due_s in self._due_s.items() if due_s <= now_s}
        for name in list(islice(self._queue, max(_MOST_WAITING - len(outbox), 0) // 2)):
            del self._queue[name]
            monitor = self._monitors[name]
            if name not in self._described_s:
                self._described_s[name] = now_s
                device = discovery.device(self._plant, monitor, self._status_topic, self._platforms[name])
                put(discovery_topic(self._plant, name), device, retain=True)
            put(state_topic(self._plant, name), self._view.result(name).as_json(), retain=False)
            self._due_s[name] = now_s + min(max(now_s - self._described_s[name], _FIRST_REPEAT_S), _REPEAT_EVERY_S)


def _platforms(engine: Engine) -> dict[str, dict[str, str]]:
    """Of the entities that each asset has, or has had under any shard."""
    found: dict[str, dict[str, str]] = {name: {} for name in engine.monitors}
    for earlier in of_each_shard(engine.plant, lambda path: read_key(path, "entities") or {}).values():
        for name in earlier.keys() & found.keys():
            found[name] |= earlier[name]
    for name, monitor in engine.monitors.items():
        found[name] |= {key: entity["platform"] for key, entity in discovery.entities(monitor).items()}
    return found
