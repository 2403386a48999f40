"""The engine, made to outlive a crash.

A record is journalled before it is acknowledged or processed. A checkpoint saves the state and the unconfirmed
results, and empties the journal, in one transaction. After a crash the journal is run again from that state, and
since the engine is pure, it comes to the same results.
"""

import logging
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from thermowatch.engine.engine import Engine
from thermowatch.engine.records import Command, Connected, Message, Record, Tick
from thermowatch.engine.result import Result
from thermowatch.formats.base import MAX_PAYLOAD_BYTES
from thermowatch.mqtt.client import RECEIVE_WINDOW, Delivery
from thermowatch.mqtt.outbox import Letter, Outbox
from thermowatch.service.recovery import restore_assets
from thermowatch.service.store import Store, explained, seal
from thermowatch.service.topics import result_topic

log = logging.getLogger(__name__)
CHECKPOINT_EVERY_S = 60.0
MAX_JOURNAL_BYTES = 64 << 20
_RECORD_TYPES: tuple[Any, ...] = (Message, Tick, Connected, Command)  # the journal holds the position


class DurableEngine:
    def __init__(self, engine: Engine, store: Store, on_result: Callable[[Result], None]) -> None:
        self.engine, self.store, self.outbox = engine, store, Outbox()
        self.journal_bytes = 0
        self._on_result = on_result
        self._topics = {name: result_topic(engine.plant, name) for name in engine.monitors}
        self._entry_id = 0
        self._recent: dict[int, int] = {}  # the checksum of the message that each recent packet id carried
        self._obeyed: set[str] = set()  # inbox files that are journalled, and may not be deleted yet
        self._checkpoint_s = time.monotonic()

    def recover(self) -> None:
        with explained(self.store.path):
            restore_assets(self.engine, self.store)
            if state := self.store.get("engine"):
                self.engine.restore(state)
            self._entry_id, self._recent, obeyed = self.store.get("cursor", (0, {}, []))
            self._obeyed = set(obeyed)
            confirmed_id = (self.store.last_entry() or {"confirmed": -1})["confirmed"]
            for letter in map(Letter._make, self.store.get("outbox", [])):
                if letter.cause > confirmed_id:
                    self.outbox.put(letter)
            for entry_id, entry in self.store.journal():
                self._entry_id = entry_id
                self._remember(entry["packets"], entry["files"])
                records = [_RECORD_TYPES[code](*fields) for code, fields in entry["records"]]
                self._process(records, publish=self._entry_id > confirmed_id)
            self.checkpoint()

    def journal(
        self, deliveries: Sequence[Delivery], before: Sequence[Record], after: Sequence[Record], files: list[str]
    ) -> list[Record]:
        """Make these durable, less redeliveries and oversized messages. If it raises, nothing has changed."""
        records, packets, refused = list(before), {}, []
        for message, packet_id, qos, duplicate in deliveries:
            checksum = zlib.crc32(message.payload, zlib.crc32(message.topic.encode()))
            if duplicate and self._recent.get(packet_id) == checksum:
                refused.append((message.topic, "repeated"))
            elif len(message.payload) > MAX_PAYLOAD_BYTES:
                refused.append((message.topic, "too_large"))
            else:
                records.append(message)
                if qos:
                    packets[packet_id] = checksum
        records += after
        oldest = self.outbox.oldest()
        entry = {
            "records": [(_RECORD_TYPES.index(type(record)), record) for record in records],
            "packets": packets,
            "files": files,
            "confirmed": oldest.cause - 1 if oldest else self._entry_id,  # all results up to this entry are out
        }
        self.journal_bytes += self.store.append(self._entry_id + 1, entry)
        self._entry_id += 1
        self._remember(packets, files)
        for topic, outcome in refused:
            self.engine.count_refusal(topic, outcome)
        return records

    def process(self, records: Sequence[Record]) -> None:
        self._process(records, publish=True)

    def has_obeyed(self, file_name: str) -> bool:
        return file_name in self._obeyed

    def republish_latest(self) -> None:
        """For a broker that may have lost its retained messages."""
        queued = {letter.topic for letter in self.outbox.letters()}
        for name, monitor in self.engine.monitors.items():
            if monitor.latest and self._topics[name] not in queued:
                self.outbox.put(Letter(self._topics[name], monitor.latest.as_json(), True, self._entry_id))

    def checkpoint_urgency(self) -> float:
        """1 when a checkpoint is due; by 2 it must not wait any longer."""
        age = (time.monotonic() - self._checkpoint_s) / CHECKPOINT_EVERY_S
        return max(age, 2 * self.journal_bytes / MAX_JOURNAL_BYTES) if self.journal_bytes else 0.0

    def checkpoint(self) -> None:
        self.store.checkpoint(
            self._asset_states(),
            {
                "engine": self.engine.state(),
                "cursor": (self._entry_id, self._recent, sorted(self._obeyed)[-10_000:]),
                "outbox": self.outbox.letters(),
            },
        )
        self.journal_bytes, self._checkpoint_s = 0, time.monotonic()

    def _asset_states(self) -> Iterator[tuple[str, bytes]]:
        for name, monitor in self.engine.monitors.items():
            try:
                yield name, seal(monitor.state())
            except Exception:  # one asset's bug must not stop the others from being saved
                log.exception("the state of %s cannot be saved; its last good state stays", name)

    def _remember(self, packets: dict[int, int], files: list[str]) -> None:
        self._obeyed.update(files)
        for packet_id, checksum in packets.items():
            self._recent.pop(packet_id, None)
            self._recent[packet_id] = checksum
        if len(self._recent) > 4 * RECEIVE_WINDOW:
            self._recent = dict(list(self._recent.items())[-2 * RECEIVE_WINDOW :])

    def _process(self, records: Sequence[Record], *, publish: bool) -> None:
        for record in records:
            for result in self.engine.take(record):
                self._on_result(result)
                if publish:
                    self.outbox.put(Letter(self._topics[result.asset], result.as_json(), True, self._entry_id))
