"""Records in, results out."""

import logging
import math
from collections.abc import Iterable, Iterator
from itertools import chain

from paho.mqtt.matcher import MQTTMatcher

from thermowatch.engine.feed import Feed
from thermowatch.engine.inputs import Inputs
from thermowatch.engine.learned import adopt
from thermowatch.engine.monitor import Monitor
from thermowatch.engine.plant import Plant
from thermowatch.engine.records import Command, Connected, Message, Record, Row, Tick
from thermowatch.engine.result import Result
from thermowatch.learning.state import State, unpack

log = logging.getLogger(__name__)
_MAX_TOPICS_KEPT, _LONGEST_TOPIC_KEPT = 50_000, 200


class Engine:
    def __init__(self, plant: Plant) -> None:
        self.plant = plant
        self.feeds = {name: Feed(name, source, self._note_move) for name, source in plant.sources.items()}
        self.monitors: dict[str, Monitor] = {}
        self.strays = 0  # messages on a topic that no source asks for
        self._by_feed = plant.clock == "feed"
        self._results: list[Result] = []
        self.ticked_s = -math.inf
        self._has_backlog = False  # until the next tick, a message may be as old as the last
        self._own_topics = (f"{plant.mqtt.prefix}/", plant.mqtt.discovery_root)

        heartbeats_s = {name: source.heartbeat for name, source in plant.sources.items() if source.change_only}
        held = {name for name, feed in self.feeds.items() if feed.format.reports_deaths}
        self._feeds_of: dict[Monitor, list[Feed]] = {}
        for name, asset in plant.assets.items():
            monitor = self.monitors[name] = Monitor(asset, Inputs(asset, heartbeats_s, held), self._results.append)
            self._feeds_of[monitor] = [self.feeds[source] for source in {b.source: 0 for b in asset.bindings}]
            for feed in self._feeds_of[monitor]:
                feed.connect(monitor)

        by_filter: dict[str, list[Feed]] = {}
        for feed in self.feeds.values():
            for topic_filter in feed.format.topic_filters():
                by_filter.setdefault(topic_filter, []).append(feed)
        self.topic_filters = list(by_filter)
        self._matcher = MQTTMatcher()
        for topic_filter, feeds in by_filter.items():
            self._matcher[topic_filter] = feeds
        self._feeds_by_topic: dict[str, list[Feed]] = {}

    def take(self, record: Record) -> list[Result]:
        return list(self.results_of(record))

    def results_of(self, record: Record, among: Iterable[Monitor] | None = None) -> Iterator[Result]:
        """A record's results, worked out only as they are asked for. A tick may be given to the assets in parts.

        Call this in the records' order. Take all of a record's results before any of a later one that `reaches` the
        same asset; records that share no asset may take turns.
        """
        return self._drain(self._steps(record, among))

    def _steps(self, record: Record, among: Iterable[Monitor] | None = None) -> Iterator[None]:
        match record:
            case Message():
                max_wait_s = record.arrival_s - self.ticked_s if self._has_backlog else 0.0
                steps = self._take_message(record, max_wait_s)
            case Row():
                steps = self._take_row(record)
            case Tick():
                self.ticked_s, self._has_backlog = record.time_s, False
                steps = self._tick(record.time_s, self.monitors.values() if among is None else among)
            case Connected():
                self._has_backlog = record.session_kept
                steps = self._connect(record)
            case Command():
                steps = map(self._obey, [record])
        return steps

    def reaches(self, record: Record) -> set[Monitor]:
        """The assets that a record may change, with all that are tied to them by sources, whose time they share."""
        match record:
            case Message():
                feeds = set(self.feeds_for(record.topic))
            case Command() if record.asset in self.monitors:
                feeds = set(self._feeds_of[self.monitors[record.asset]])
            case _:
                feeds = set(self.feeds.values())
        reached: set[Monitor] = set()
        while found := {monitor for feed in feeds for monitor in feed.monitors} - reached:
            reached |= found
            feeds = {feed for monitor in found for feed in self._feeds_of[monitor]}
        return reached

    def run(self, records: Iterable[Record]) -> Iterator[Result]:
        """The results of records that come to an end, as a file's do."""
        return self._drain(self.run_in_steps(records))

    def run_in_steps(self, records: Iterable[Record]) -> Iterator[None]:
        """As `run`, with a pause wherever results may have come."""
        for record in records:
            yield from self._steps(record)
            yield
        end_s = max((feed.newest_s for feed in self.feeds.values()), default=-math.inf)
        for monitor in self.monitors.values():
            self._settle(monitor, self.sources_time_s(monitor) if self._by_feed else end_s)
            yield

    def feeds_for(self, topic: str) -> list[Feed]:
        """The sources that ask for a topic. A wide filter does not feed our own results back in."""
        if (found := self._feeds_by_topic.get(topic)) is None:
            own = topic.startswith(self._own_topics)
            matching = chain.from_iterable(self._matcher.iter_match(topic))
            found = [feed for feed in matching if not own or feed.source.topic.startswith(self._own_topics)]
            if len(self._feeds_by_topic) < _MAX_TOPICS_KEPT and len(topic) <= _LONGEST_TOPIC_KEPT:
                self._feeds_by_topic[topic] = found
        return found

    def count_refusal(self, topic: str, outcome: str) -> None:
        """A message that was turned away before it could become a record."""
        for feed in self.feeds_for(topic):
            feed.outcomes[outcome] += 1

    def is_due(self, now_s: float) -> bool:
        """Whether a tick at this time would make a result."""
        if self._by_feed:
            return any(
                m.timeline.due_s <= m.timeline.newest_s and now_s - m.timeline.heard_s > m.asset.lateness_s
                for m in self._feeds_of
            )
        return any(m.timeline.due_s < now_s - m.asset.lateness_s for m in self._feeds_of)

    def sources_time_s(self, monitor: Monitor) -> float:
        """On the feed's clock each source has its own time, so that files of different years can play at once."""
        return max(feed.newest_s for feed in self._feeds_of[monitor]) - monitor.timeline.lag_s

    def state(self) -> State:
        """All but the monitors' state, which is saved for each asset."""
        feeds = {name: feed.state() for name, feed in self.feeds.items()}
        return {"feeds": feeds, "ticked_s": self.ticked_s, "has_backlog": self._has_backlog}

    def restore(self, state: State) -> None:
        self.ticked_s, self._has_backlog = state["ticked_s"], state["has_backlog"]
        for name in state["feeds"].keys() & self.feeds.keys():
            self.feeds[name].restore(state["feeds"][name])

    def _take_message(self, message: Message, max_wait_s: float) -> Iterator[None]:
        if not (feeds := self.feeds_for(message.topic)):
            self.strays += 1
        for feed in feeds:
            try:
                yield from feed.take(message, self._by_feed, max_wait_s)
            except Exception:  # a bug in a decoder: the journal would bring its message back at every start
                feed.outcomes["malformed"] += 1
                if feed.outcomes["malformed"].bit_count() == 1:
                    log.exception("source %s failed on a message", feed.name)

    def _take_row(self, row: Row) -> Iterator[None]:
        feed = self.feeds[row.source]
        feed.outcomes[(yield from feed.deliver(row.readings, row.time_s, by_feed=False))] += 1

    def _connect(self, connected: Connected) -> Iterator[None]:
        for feed in self.feeds.values():
            yield from feed.reconnect(connected, self._by_feed)

    def _tick(self, now_s: float, monitors: Iterable[Monitor]) -> Iterator[None]:
        for monitor in monitors:
            timeline, lateness_s = monitor.timeline, monitor.asset.lateness_s
            timeline.note_tick(now_s, self._by_feed)
            if not self._by_feed:
                timeline.expect_data(now_s)
                timeline.advance(now_s - lateness_s)
            elif now_s - timeline.heard_s > lateness_s:
                self._settle(monitor, self.sources_time_s(monitor))
            yield

    def _note_move(self, monitor: Monitor, back: bool) -> None:
        """A source's time goes back with its assets'. An asset that keeps sending is not left behind by the others."""
        feeds = self._feeds_of[monitor]
        if back:
            for feed in feeds:
                feed.newest_s = min(feed.newest_s, max(other.timeline.newest_s for other in feed.monitors))
        newest_s = own_s = monitor.timeline.newest_s
        for feed in feeds:
            newest_s = feed.newest_s if feed.newest_s > newest_s else newest_s
        monitor.timeline.lag_s = newest_s - own_s if newest_s > own_s else 0.0

    def _settle(self, monitor: Monitor, others_s: float) -> None:
        """An asset has gone quiet. Its time stops at its last stamp, unless others have gone on without it."""
        timeline, asset = monitor.timeline, monitor.asset
        timeline.flush()
        if -math.inf < timeline.newest_s < others_s - asset.max_age_s:
            timeline.advance(others_s + 1e-5)

    def _obey(self, command: Command) -> None:
        monitor = self.monitors.get(command.asset)
        if monitor is None:
            log.error("cannot %s for %s: it is not in the plant file", command.action, command.asset)
            return
        try:
            if command.action == "reset_baseline":
                monitor.reset_baseline()
            elif command.action == "import":
                monitor.take_import(unpack(command.packed_state))
            else:
                adopt(monitor.asset, monitor.model, unpack(command.packed_state))
        except Exception as error:  # the journal would bring it back at every start
            log.error("cannot %s for %s: %r", command.action, command.asset, error)
        else:
            log.info("%s: %s done", command.asset, command.action.replace("_", " "))

    def _drain(self, steps: Iterable[None]) -> Iterator[Result]:
        """The results of each step in turn."""
        for _ in steps:
            if self._results:
                yield from self._take_results()
        if self._results:
            yield from self._take_results()

    def _take_results(self) -> list[Result]:
        results = self._results.copy()
        self._results.clear()
        return results
