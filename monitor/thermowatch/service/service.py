"""The service's one loop: receive, journal, acknowledge, process, publish."""

import logging
import os
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path

from thermowatch.engine.engine import Engine
from thermowatch.engine.feed import Feed
from thermowatch.engine.plant import Plant
from thermowatch.engine.records import Command, Connected, Record, Tick
from thermowatch.engine.result import Result
from thermowatch.mqtt.client import Connection, Session, access_for
from thermowatch.mqtt.filters import without_overlaps
from thermowatch.mqtt.link import Link
from thermowatch.mqtt.outbox import MAX_MESSAGES
from thermowatch.service import inbox
from thermowatch.service.durable import DurableEngine
from thermowatch.service.pace import Pace
from thermowatch.service.store import Store, StoreError, explained
from thermowatch.service.topics import status_topic
from thermowatch.service.view import View

log = logging.getLogger(__name__)
MAX_BACKLOG_MESSAGES = 20_000  # received, and not yet journalled
MAX_BACKLOG_BYTES = 32 << 20
_POLL_S = 0.1
_GATHER_S = 0.1
_CHORES_EVERY_S = 1.0
_RESUBSCRIBE_EVERY_S = 10.0
_MISSING_AFTER_S = 5.0
_STUCK_AFTER_S = 120.0
_LAST_WORDS_S = 3.0
_ROOM_FOR_CHECKPOINT_S = 2.0


class Service:
    def __init__(self, plant: Plant, shard: int | None = None) -> None:
        self.plant = plant
        self.engine = Engine(plant)
        self._filters = without_overlaps(self.engine.topic_filters)
        self.view = View(self.engine)
        self.listeners: list[Callable[[Result], None]] = [self.view.add]
        self.storage_problem: str | None = None
        self.started_s = time.time()
        access = access_for(plant)
        self._store = Store(inbox.storage_folder(plant), shard)
        self.durable = DurableEngine(self.engine, self._store, self._tell)
        self.durable.recover()  # before anything is served, or raised alarms would read as clear for a moment
        with explained(self._store.path):
            self.set_aside_s = self._store.set_aside_times_s()
            self._session = Session(self._client_id(shard), status_topic(plant, shard))
            # The broker keeps subscriptions for us, so each is written down before it is made.
            self._old_filters: list[str] = self._store.get("filters", [])
            self._store.put("filters", sorted({*self._old_filters, *self._filters}))
        self.link = Link(access, self._session)
        self._pace: Pace | None = None
        self._connects: list[Record] = []
        self._commands: dict[Path, Command] = {}
        self._said: set[str] = set()
        self._beat_s = self._batch_s = self._chores_s = self._resubscribe_s = time.monotonic()

    def is_healthy(self) -> bool:
        return time.monotonic() - self._beat_s < _STUCK_AFTER_S

    def not_ready(self) -> str | None:
        """Why the service cannot take data now."""
        connection = self.link.connection
        if connection is None:
            return self.link.problem or "not connected yet"
        for topic_filter, reason in list(connection.refused_filters.items()):
            return f"the broker refused the subscription to {topic_filter}: {reason}"
        if not (connection.subscribed and self._pace):
            return "not subscribed yet"
        catching_up = connection.session_present and not self._pace.has_caught_up
        return self.storage_problem or ("catching up with the broker's backlog" if catching_up else None)

    def run(self, stopped: Callable[[], bool]) -> None:
        try:
            for kind in {asset.kind.name: asset.kind for asset in self.plant.assets.values()}.values():
                kind.warm_up()
            self._commands = inbox.waiting(self.plant, self.engine.monitors)
            while not stopped():
                self._turn()
            self._stop()
        finally:
            self._store.close()

    def _turn(self) -> None:
        self._beat_s = time.monotonic()
        if self.link.poll(_POLL_S) and self.link.connection:
            self._greet(self.link.connection)
        connection = self.link.connection
        try:
            self._take_in(connection)
            if self._beat_s - self._chores_s > _CHORES_EVERY_S:
                self._chores_s = self._beat_s
                self._do_chores()
        except (sqlite3.OperationalError, OSError, StoreError) as error:
            if self.storage_problem is None:
                log.error("%s cannot be written (%s): no data is taken until it can", self._store.path, error)
            self.storage_problem = f"the state cannot be written: {error}"
            time.sleep(_POLL_S)
        if connection:
            self._send_out(connection)

    def _greet(self, connection: Connection) -> None:
        connection.publish(self._session.status_topic, b"online", retain=True)
        connection.subscribe(self._filters, sorted(set(self._old_filters) - set(self._filters)))
        self._pace = Pace(connection)
        self._connects.append(Connected(time.time(), connection.session_present))
        if self._old_filters and not connection.session_present:
            log.warning("the broker has forgotten our session: what was sent while we were away is lost")
        if not connection.session_present or self.durable.outbox.dropped:
            self.durable.republish_latest()

    def _take_in(self, connection: Connection | None) -> None:
        if connection and len(self.durable.outbox) > MAX_MESSAGES / 2:
            return  # the broker holds the rest until it has taken our results
        if self.durable.checkpoint_urgency() >= 2:
            self.durable.checkpoint()
        if connection and self._pace and not self._gather(connection, self._pace):
            return
        deliveries = connection.deliveries if connection else []
        files = [path for path in self._commands if not self.durable.has_obeyed(path.name)]
        before = [*self._connects, *(self._commands[path] for path in files)]
        tick_s = self._pace.caught_up_to_s() if connection and self._pace else None
        if deliveries or before or tick_s or self.storage_problem:
            after = [Tick(tick_s)] if tick_s else []
            records = self.durable.journal(deliveries, before, after, [path.name for path in files])
            if self.storage_problem:
                log.info("the state can be written again")
            self._connects, self.storage_problem = [], None
            if connection:
                connection.deliveries = []
                connection.acknowledge(deliveries)
            self.durable.process(records)
        if self._commands:
            self.durable.checkpoint()  # so that `baseline show` sees the change once its file is gone
            while self._commands:
                self._commands.popitem()[0].unlink(missing_ok=True)

    def _gather(self, connection: Connection, pace: Pace) -> bool:
        """Say whether the batch is complete. A sync to disk costs as much as many messages, so it pays to wait."""
        wait_s = self._batch_s + _GATHER_S - time.monotonic()
        if wait_s > 0 and connection.deliveries and not pace.fills_window(len(connection.deliveries)):
            if self.durable.outbox:
                return False  # sleeping would hold the results up: Mosquitto takes only 20 to a round trip
            time.sleep(wait_s)
            connection.poll(0.0)
        if size := len(connection.deliveries):
            # After a full window the broker is waiting for us, so the next batch is taken at once.
            self._batch_s = 0.0 if pace.fills_window(size) else time.monotonic()
            pace.saw_batch(size)
        return True

    def _send_out(self, connection: Connection) -> None:
        self.durable.outbox.send(connection)
        if connection.deliveries:
            self._bound_backlog(connection)
        elif self._pace and self._pace.is_dead():
            self.link.drop("the broker has stopped answering")
        elif self._pace and connection.subscribed:
            self._pace.ask(urgent=self.engine.is_due(time.time()))

    def _bound_backlog(self, connection: Connection) -> None:
        """While nothing can be journalled, messages pile up. Those at QoS 1 the broker will send again."""
        waiting = connection.deliveries
        size_bytes = sum(len(delivery.message.payload) for delivery in waiting)
        if len(waiting) > MAX_BACKLOG_MESSAGES or size_bytes > MAX_BACKLOG_BYTES:
            for delivery in waiting:
                if not delivery.qos:
                    self.engine.count_refusal(delivery.message.topic, "backlog")
            self.link.drop("more has arrived than can be held")

    def _do_chores(self) -> None:
        self._commands = inbox.waiting(self.plant, self.engine.monitors)
        connection = self.link.connection
        if connection and connection.subscribed:
            if self._old_filters != self._filters:
                self._store.put("filters", self._filters)
                self._old_filters = self._filters
            if connection.refused_filters and self._beat_s > self._resubscribe_s:
                self._say_once("subscription", self.not_ready())
                connection.subscribe(list(connection.refused_filters), [])  # a cluster refuses while it elects
                self._resubscribe_s = self._beat_s + _RESUBSCRIBE_EVERY_S
        self._say_once("publish", self.durable.outbox.last_refusal)
        for feed in self.engine.feeds.values():
            for topic, payload in feed.format.take_requests():
                if connection:
                    connection.publish(topic, payload, qos=0)
            self._report_on(feed)
        quiet = self.plant.clock == "feed" or not self.engine.is_due(time.time() + _ROOM_FOR_CHECKPOINT_S)
        if quiet and self.durable.checkpoint_urgency() >= 1:
            self.durable.checkpoint()

    def _report_on(self, feed: Feed) -> None:
        for outcome, detail in feed.last_refusals.items():
            self._say_once(f"{feed.name} {outcome}", f"source {feed.name}, first {outcome} message: {detail}")
        if feed.unseen and feed.others and time.time() - self.started_s > _MISSING_AFTER_S:
            missing, came = (", ".join(map(repr, sorted(fields)[:10])) for fields in (feed.unseen, feed.others))
            self._say_once(f"{feed.name} unseen", f"source {feed.name} has not sent {missing}; it has sent {came}")

    def _stop(self) -> None:
        if connection := self.link.connection:
            until_s = time.monotonic() + _LAST_WORDS_S
            while self.durable.outbox and self.link.connection is connection and time.monotonic() < until_s:
                self.link.poll(_POLL_S / 10)
                self.durable.outbox.send(connection)
        if self.link.connection:
            self.link.connection.publish(self._session.status_topic, b"offline", retain=True)
            self.link.poll(_POLL_S)
        self.link.close()
        with explained(self._store.path):
            self.durable.checkpoint()
        log.info("stopped")

    def _client_id(self, shard: int | None) -> str:
        if self.plant.mqtt.client_id:
            return self.plant.mqtt.client_id + ("" if shard is None else f"-{shard}")
        if self._store.get("client_id") is None:
            self._store.put("client_id", f"thermowatch{os.urandom(6).hex()}")
        return self._store.get("client_id")

    def _tell(self, result: Result) -> None:
        for listener in self.listeners:
            listener(result)

    def _say_once(self, key: str, problem: object) -> None:
        if problem and key not in self._said:
            self._said.add(key)
            log.warning("%s", problem)
