"""The service's one loop: receive, journal, acknowledge, process, publish."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from thermowatch.database import StoreError
from thermowatch.engine.engine import Engine
from thermowatch.engine.feed import Feed
from thermowatch.engine.plant import Plant
from thermowatch.engine.records import Command, Connected, Record, Tick
from thermowatch.engine.result import Result
from thermowatch.mqtt.client import Connection, Session, access_for
from thermowatch.mqtt.filters import without_overlaps
from thermowatch.mqtt.link import Link
from thermowatch.service import identity, inbox, kernels
from thermowatch.service.durable import DurableEngine
from thermowatch.service.home_assistant import HomeAssistant
from thermowatch.service.pace import Pace
from thermowatch.service.primary import PrimaryHost
from thermowatch.service.retained import Retained
from thermowatch.service.store import Store, explained
from thermowatch.service.topics import status_topic
from thermowatch.service.view import View

log = logging.getLogger(__name__)
MAX_BACKLOG_MESSAGES = 20_000  # received, and not yet journalled
MAX_BACKLOG_BYTES = 32 << 20
MAX_FLOOD_BYTES = 1 << 30  # of journal, for a broker that does not wait for us
_POLL_S = 0.1
_WORK_S = 0.05  # at a time, between turns to the network
_GATHER_S = 0.2
_CHORES_EVERY_S = 1.0
_RESUBSCRIBE_EVERY_S = 10.0
_MISSING_AFTER_S = 5.0
_STUCK_AFTER_S = 120.0
_LAST_WORDS_S = 3.0
_ROOM_FOR_CHECKPOINT_S = 2.0


class Service:
    def __init__(self, plant: Plant, shard: int | None = None) -> None:
        self.plant, self._shard = plant, shard
        self.engine = Engine(plant)
        self._filters = without_overlaps(self.engine.topic_filters)
        self.view = View(self.engine)
        self.listeners: list[Callable[[Result], None]] = [self.view.add]
        self.storage_problem: str | None = None
        self.started_s = time.time()
        access = access_for(plant)
        self._store = Store(plant.storage_folder, shard)
        self._status_topic = status_topic(plant, shard)
        self.link = Link(access)
        host_ids = {source.primary_host for source in plant.sources.values() if source.primary_host}
        self._hosts = [PrimaryHost(host_id, access) for host_id in sorted(host_ids)]
        with explained(self._store.path):
            self._retained = Retained(plant, self._store, shard)
            if identity.yield_to_original(plant, self._store):
                self._retained.strike_off()
            self._take_session()
            self._home_assistant: HomeAssistant | None = None
            if plant.mqtt.home_assistant:
                self._home_assistant = HomeAssistant(self.engine, self.view, self._store, self._status_topic)
                self.listeners.append(self._home_assistant.add)
        self.durable = DurableEngine(self.engine, self._store, self._tell)
        self.durable.recover()  # before anything is served, or raised alarms would read as clear for a moment
        self._retained.tidy(self.durable)
        with explained(self._store.path):
            self.set_aside_s = self._store.set_aside_times_s()
        self._pace: Pace | None = None
        self._connects: list[Record] = []
        self._commands: dict[Path, Command] = {}
        self._said: set[str] = set()
        self._beat_s = self._batch_s = self._chores_s = self._resubscribe_s = time.monotonic()

    def is_healthy(self) -> bool:
        return time.monotonic() - self._beat_s < _STUCK_AFTER_S

    def not_subscribed(self) -> str | None:
        """Why the broker is not sending us all that the sources ask for."""
        connection = self.link.connection
        if connection is None:
            return self.link.problem or "not connected yet"
        for topic_filter, reason in list(connection.refused_filters.items()):
            return f"the broker refused the subscription to {topic_filter}: {reason}"
        return None if connection.subscribed and self._pace else "not subscribed yet"

    def not_ready(self) -> str | None:
        """Why the service cannot take data now."""
        connection, pace = self.link.connection, self._pace
        catching_up = connection and pace and connection.session_present and not pace.has_caught_up
        problem = self.not_subscribed() or self.storage_problem
        return problem or ("catching up with the broker's backlog" if catching_up else None)

    def run(self, stopped: Callable[[], bool]) -> None:
        try:
            kernels.warm_up(list({asset.kind.name: asset.kind for asset in self.plant.assets.values()}.values()))
            self._commands = inbox.waiting(self.plant, self.engine.monitors)
            while not stopped():
                self._turn()
            self._stop()
        finally:
            for host in self._hosts:
                host.close()
            self.durable.history.close()
            self._store.close()

    def _take_session(self) -> None:
        session = Session(identity.client_id(self.plant, self._store, self._shard), self._status_topic)
        # The broker keeps subscriptions for us, so each is written down before it is made.
        self._old_filters: list[str] = self._store.get("filters", [])
        self._store.put("filters", sorted({*self._old_filters, *self._filters}))
        self.link.session = session

    def _turn(self) -> None:
        self._beat_s = time.monotonic()
        was_connected = self.link.connection is not None
        is_busy = self.durable.can_work() or self.durable.history.has_work()
        if self.link.poll(0.0 if is_busy else _POLL_S) and self.link.connection:
            self._greet(self.link.connection)
        connection = self.link.connection
        with self._minding_storage():
            if was_connected and not connection and identity.yield_to_original(self.plant, self._store):
                self._take_session()
            self._take_in(connection)
        with self._minding_storage():
            self.durable.work(_WORK_S)
            self._finish_commands()
            if self._beat_s - self._chores_s > _CHORES_EVERY_S:
                self._chores_s = self._beat_s
                self._do_chores()
        if connection:
            self._send_out(connection)
        with self._minding_storage():
            self.durable.history.work()
        for host in self._hosts:
            host.work(None if self.not_subscribed() or self.storage_problem else self.link.url)

    @contextmanager
    def _minding_storage(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError, StoreError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                self.durable.history.leave_more_room()
            if self.storage_problem is None:
                log.error("%s cannot be written (%s): no data is taken until it can", self._store.path.parent, error)
            self.storage_problem = f"the state cannot be written: {error}"
            if not (self.durable.can_work() or (self.link.connection and self.durable.outbox)):
                time.sleep(_POLL_S)

    def _greet(self, connection: Connection) -> None:
        connection.publish(self._status_topic, b"online", retain=True)
        connection.subscribe(self._filters, sorted(set(self._old_filters) - set(self._filters)))
        self._pace = Pace(connection, self.engine)
        self._connects.append(Connected(time.time(), connection.session_present))
        for shortfall in connection.limits.shortfalls():
            self._say_once(shortfall, shortfall)
        if self._old_filters and not connection.session_present:
            log.warning("the broker has forgotten our session: what was sent while we were away is lost")
        if not connection.session_present:
            self.durable.republish_latest()
        if self._home_assistant:
            self._home_assistant.describe_anew()

    def _take_in(self, connection: Connection | None) -> None:
        durable = self.durable
        if self.storage_problem:  # it lasts until the history can be kept too
            durable.history.write()
            durable.history.work()
        if durable.checkpoint_urgency() >= 2 and durable.is_done():
            durable.checkpoint()
        is_flooded = connection and _cannot_wait(connection) and durable.journal_bytes < MAX_FLOOD_BYTES
        if not (is_flooded or (durable.has_room() and durable.checkpoint_urgency() < 2)):
            return  # the broker holds the rest until we have room
        if connection and self._pace and not self._gather(connection, self._pace):
            return
        deliveries = connection.deliveries if connection else []
        files = [path for path in self._commands if not durable.has_obeyed(path.name)]
        before = [*self._connects, *(self._commands[path] for path in files)]
        tick_s = self._pace.caught_up_to_s(all_decoded=durable.is_done()) if connection and self._pace else None
        if deliveries or before or tick_s or self.storage_problem:
            durable.journal(deliveries, before, [Tick(tick_s)] if tick_s else [], [path.name for path in files])
            if self.storage_problem:
                log.info("the state can be written again")
            self._connects, self.storage_problem = [], None
            if connection:
                connection.acknowledge()

    def _finish_commands(self) -> None:
        obeyed = [path for path in self._commands if self.durable.has_obeyed(path.name)]
        if obeyed and self.durable.is_done():
            self.durable.checkpoint()  # so that `baseline show` sees the change once its file is gone
            for path in obeyed:
                path.unlink(missing_ok=True)
                del self._commands[path]

    def _gather(self, connection: Connection, pace: Pace) -> bool:
        """Say whether the batch is complete. A sync to disk costs as much as many messages, so it pays to wait."""
        wait_s = self._batch_s + _GATHER_S - time.monotonic()
        if wait_s > 0 and connection.deliveries and not pace.fills_window(len(connection.deliveries)):
            if self.durable.outbox or not self.durable.is_done():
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
        if self._home_assistant:
            self._home_assistant.post(self.durable.outbox)
            self.durable.outbox.send(connection)
        if connection.deliveries:
            self._bound_backlog(connection)
        elif self._pace and self._pace.is_dead():
            self.link.drop("the broker has stopped answering")
        elif self._pace and connection.subscribed:
            self._pace.ask(urgent=self.engine.is_due(time.time()))

    def _bound_backlog(self, connection: Connection) -> None:
        """While nothing can be journalled, messages pile up. Those at QoS 1 the broker will send again."""
        if _backlog_share(connection) > 1:
            for delivery in connection.deliveries:
                if not delivery.qos:
                    self.engine.count_refusal(delivery.message.topic, "backlog")
            self.link.drop("more has arrived than can be held")

    def _do_chores(self) -> None:
        self._store.stay_on_disk()
        self._retained.note_progress(self.durable)
        self._commands = inbox.waiting(self.plant, self.engine.monitors)
        connection = self.link.connection
        if connection and connection.subscribed:
            if self._old_filters != self._filters:
                self._store.put("filters", self._filters)
                self._old_filters = self._filters
            if connection.refused_filters and self._beat_s > self._resubscribe_s:
                self._say_once("subscription", self.not_subscribed())
                connection.subscribe(list(connection.refused_filters), [])  # a cluster refuses while it elects
                self._resubscribe_s = self._beat_s + _RESUBSCRIBE_EVERY_S
        self._say_once("publish", self.durable.outbox.last_refusal)
        self._say_once("drop", self.durable.outbox.last_drop)
        for feed in self.engine.feeds.values():
            for topic, payload in feed.format.take_requests():
                if connection:
                    connection.request(topic, payload)
            self._report_on(feed)
        quiet = self.plant.clock == "feed" or not self.engine.is_due(time.time() + _ROOM_FOR_CHECKPOINT_S)
        if not self.durable.is_done():
            self.durable.note_progress()
        elif quiet and self.durable.checkpoint_urgency() >= 1:
            self.durable.checkpoint()

    def _report_on(self, feed: Feed) -> None:
        for outcome, detail in feed.last_refusals.items():
            self._say_once(f"{feed.name} {outcome}", f"source {feed.name}, first {outcome} message: {detail}")
        for why in feed.idle_settings() if time.time() - self.started_s > _MISSING_AFTER_S else ():
            self._say_once(f"{feed.name} {why}", f"source {feed.name}: {why}")
        if feed.unseen and feed.others and time.time() - self.started_s > _MISSING_AFTER_S:
            missing, came = (", ".join(map(repr, sorted(fields)[:10])) for fields in (feed.unseen, feed.others))
            self._say_once(f"{feed.name} unseen", f"source {feed.name} has not sent {missing}; it has sent {came}")

    def _stop(self) -> None:
        durable, connection, until_s = self.durable, self.link.connection, time.monotonic() + _LAST_WORDS_S
        with explained(self._store.path):
            while connection and self.link.connection is connection and time.monotonic() < until_s:
                if durable.is_done() and not durable.outbox:
                    break
                self.link.poll(0.0 if durable.can_work() else _POLL_S / 10)
                durable.work(_WORK_S)
                durable.outbox.send(connection)
            if (connection := self.link.connection) and connection.has_room:
                connection.publish(self._status_topic, b"offline", retain=True)
                self.link.poll(_POLL_S)
                self.link.close()
            else:
                self.link.close(with_will=True)
            self._retained.note_progress(durable)
            durable.save(_LAST_WORDS_S)
            durable.history.finish(_LAST_WORDS_S)
        log.info("stopped")

    def _tell(self, result: Result) -> None:
        for listener in self.listeners:
            listener(result)

    def _say_once(self, key: str, problem: object) -> None:
        if problem and key not in self._said:
            self._said.add(key)
            log.warning("%s", problem)


def _cannot_wait(connection: Connection) -> bool:
    """Nothing holds back messages at QoS 0, and they will not be sent again."""
    return connection.holds_qos_0 or _backlog_share(connection) > 0.5


def _backlog_share(connection: Connection) -> float:
    """What has been received and not yet journalled, as a share of what may be held."""
    return max(len(connection.deliveries) / MAX_BACKLOG_MESSAGES, connection.held_bytes / MAX_BACKLOG_BYTES)
