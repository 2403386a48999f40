"""The engine, made to outlive a crash.

A record is journalled before it is acknowledged or processed. A checkpoint saves the state and the unconfirmed
results, and empties the journal, in one transaction, once the history has every result. After a crash the journal is
run again from that state, and since the engine is pure, it comes to the same results.

The engine works only while the outbox has room, so a backlog waits in the journal and no result is pushed out.
"""

import logging
import math
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import starmap
from typing import Any

from thermowatch.engine.engine import Engine
from thermowatch.engine.records import Command, Connected, Message, Record, Tick
from thermowatch.engine.result import Result
from thermowatch.formats.base import MAX_PAYLOAD_BYTES
from thermowatch.mqtt.client import RECEIVE_WINDOW, Delivery
from thermowatch.mqtt.limits import SEND_WINDOW
from thermowatch.mqtt.outbox import Letter, Outbox
from thermowatch.service.keeper import Keeper
from thermowatch.service.lanes import Lanes
from thermowatch.service.recovery import restore_assets
from thermowatch.service.store import Store, explained, seal
from thermowatch.service.topics import result_topic

log = logging.getLogger(__name__)
CHECKPOINT_EVERY_S = 60.0
MAX_JOURNAL_BYTES = 64 << 20
MAX_OUTBOX_RESULTS = 10_000
_SLOW_OUTBOX_RESULTS = 2 * SEND_WINDOW  # enough to keep the broker busy, and few for other assets to wait behind
_RECORDS_AT_A_TIME = 16  # that give no result, between looks at the clock and the outbox
_RECORD_TYPES: tuple[Any, ...] = (Message, Tick, Connected, Command)  # the journal holds the position
_CODES = {record_type: code for code, record_type in enumerate(_RECORD_TYPES)}


class DurableEngine:
    def __init__(self, engine: Engine, store: Store, on_result: Callable[[Result], None]) -> None:
        self.engine, self.store, self.outbox = engine, store, Outbox()
        self.history = Keeper(engine, store.path.parent, store.stay_on_disk)
        self.journal_bytes = 0
        self._on_result = on_result
        self._topics = {name: result_topic(engine.plant, name) for name in engine.monitors}
        self._lanes = Lanes(engine)
        self._entry_id = self._loaded_id = 0  # the last that is journalled, and the last that the lanes have had
        self._confirmed_id = -1  # the journal knows that all results up to this entry are out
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
            self._loaded_id = self._entry_id
            for entry_id, size_bytes, entry in self.store.journal():
                self._entry_id, self._confirmed_id = entry_id, entry["confirmed"]
                self.journal_bytes += size_bytes
                self._remember(entry["packets"], entry["files"])
            for letter in starmap(Letter, self.store.get("outbox", [])):
                if letter.cause > self._confirmed_id:
                    self.outbox.put(letter)
            self.save()

    def journal(
        self, deliveries: Sequence[Delivery], before: Sequence[Record], after: Sequence[Record], files: list[str]
    ) -> None:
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
        confirmed_id = self._out_up_to()
        entry = {
            "records": [(_CODES[type(record)], record) for record in records],
            "packets": packets,
            "files": files,
            "confirmed": confirmed_id,
        }
        self.journal_bytes += self.store.append(self._entry_id + 1, entry)
        if self.has_room():  # or else it is read back when its turn comes
            self._load(records)
        self._entry_id, self._confirmed_id = self._entry_id + 1, confirmed_id
        self._remember(packets, files)
        for topic, outcome in refused:
            self.engine.count_refusal(topic, outcome)

    def has_room(self) -> bool:
        """Whether more records would get their turn without a wait in the journal."""
        return self._loaded_id == self._entry_id and self._lanes.has_room()

    def is_done(self) -> bool:
        """Whether the engine has been through all that is journalled."""
        return self._loaded_id == self._entry_id and not self._lanes

    def can_work(self, slow_results: int = _SLOW_OUTBOX_RESULTS) -> bool:
        waiting = len(self.outbox)
        has_work = self._lanes.has_work(slow=waiting < slow_results) or self._can_load()
        return has_work and waiting < MAX_OUTBOX_RESULTS

    def work(self, for_s: float = math.inf, slow_results: int = _SLOW_OUTBOX_RESULTS) -> None:
        """Run the engine until it is done, the outbox is full or the time is up."""
        until_s = time.monotonic() + for_s
        lanes, history = self._lanes, self.history
        while self.can_work(slow_results) and time.monotonic() < until_s:
            if history.is_full():
                history.write()
            if self._can_load():
                entry = self.store.entry(self._loaded_id + 1)
                self._load([_RECORD_TYPES[code](*fields) for code, fields in entry["records"]])
            elif made := lanes.step(_RECORDS_AT_A_TIME):
                cause, result = made
                history.add(result)
                self._on_result(result)
                if cause > self._confirmed_id:
                    self._post(result, cause)

    def save(self, for_s: float = math.inf) -> None:
        """A checkpoint, if the work in hand can be finished. If not, the journal keeps it."""
        self.work(for_s, MAX_OUTBOX_RESULTS)
        if self.is_done():
            self.checkpoint()
        else:
            self.note_progress()

    def note_progress(self) -> None:
        """So that a crash in a long backlog does not send all of it again."""
        if self._out_up_to() > self._confirmed_id:
            self.journal([], [], [], [])

    def has_obeyed(self, file_name: str) -> bool:
        return file_name in self._obeyed

    def republish_latest(self) -> None:
        """For a broker that may not hold the retained results."""
        queued = {letter.topic for letter in self.outbox.letters()}
        for name, monitor in self.engine.monitors.items():
            if monitor.latest and self._topics[name] not in queued:
                self._post(monitor.latest, self._entry_id)

    def checkpoint_urgency(self) -> float:
        """1 when a checkpoint is due; by 2 it must not wait any longer."""
        age = (time.monotonic() - self._checkpoint_s) / CHECKPOINT_EVERY_S
        return max(age, 2 * self.journal_bytes / MAX_JOURNAL_BYTES) if self.journal_bytes else 0.0

    def checkpoint(self) -> None:
        """Only when the engine `is_done`, since half a record's state could not be carried on from."""
        assert self.is_done()
        self.history.write()
        self.store.checkpoint(
            self._asset_states(),
            {
                "engine": self.engine.state(),
                "cursor": (self._entry_id, self._recent, sorted(self._obeyed)[-10_000:]),
                "outbox": [letter for letter in self.outbox.letters() if letter.is_result],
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
        for packet_id in packets.keys() & self._recent.keys():
            del self._recent[packet_id]  # so that it moves to the end
        self._recent.update(packets)
        if len(self._recent) > 4 * RECEIVE_WINDOW:
            self._recent = dict(list(self._recent.items())[-2 * RECEIVE_WINDOW :])

    def _post(self, result: Result, cause: int) -> None:
        payload = bytes(memoryview(result.as_json()))  # a copy, since orjson's own bytes each hold on to 8 kB
        self.outbox.put(Letter(self._topics[result.asset], payload, True, cause))

    def _can_load(self) -> bool:
        return self._loaded_id < self._entry_id and self._lanes.has_room()

    def _load(self, records: list[Record]) -> None:
        self._loaded_id += 1
        self._lanes.add(self._loaded_id, records)

    def _out_up_to(self) -> int:
        """The last entry whose results, and all before them, the broker has confirmed."""
        unconfirmed = (letter.cause for letter in self.outbox.letters() if letter.is_result)
        return max(self._confirmed_id, min([self._loaded_id + 1, *self._lanes.causes(), *unconfirmed]) - 1)
