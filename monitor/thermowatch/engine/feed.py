"""One source: its messages decoded, and each reading handed to the assets that want it."""

import math
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import groupby

from thermowatch.engine.absence import Absence
from thermowatch.engine.astray import Sample
from thermowatch.engine.monitor import Monitor
from thermowatch.engine.records import Connected, Message
from thermowatch.engine.stated import has_unit, restate
from thermowatch.engine.track import CLOCK_BEHIND, Track
from thermowatch.formats import open_format
from thermowatch.formats.base import MAX_PAYLOAD_BYTES, Reading, Rejected, Want
from thermowatch.formats.presence import OFFLINE
from thermowatch.formats.readings import heartbeat
from thermowatch.formats.source import Source
from thermowatch.formats.times import iso_time
from thermowatch.learning.state import State

# A message's outcome is the first of these that any of its readings had.
_RANKED_OUTCOMES = ("accepted", "late", "future", "too_fast", "out_of_order", "repeated", "retained", "unmatched")
MAX_OTHER_FIELDS = 500
_MAX_OTHER_LENGTH = 200


_Route = tuple[float, bool, bool, bool, bool]  # arrival, by feed, retained, waited at the broker, and a sign of life
_Plan = list[tuple[Monitor, list[Track], list[int] | None]]  # with the places of their readings, unless all


class Feed:
    def __init__(self, name: str, source: Source, on_move: Callable[[Monitor, bool], None]) -> None:
        """`on_move(monitor, back)` is called when a stamp has moved an asset's time on the feed's clock."""
        self.name = name
        self.source = source
        self._on_move = on_move
        self.format = open_format(source)
        self.outcomes: Counter[str] = Counter()
        self.last_refusals: dict[str, str] = {}  # by outcome
        self.newest_s = self._arrival_s = -math.inf
        self.monitors: list[Monitor] = []
        self.unseen: set[str] = set()  # wanted fields that have not come since the start
        self.others: dict[str, None] = {}  # some of the fields that came instead
        self.tap: Callable[[list[Reading]], None] | None = None  # sees every reading, before any check
        self._absence = Absence(self.format)
        self._for_tables_only = source.for_tables_only()
        self._routes: dict[str, list[tuple[Monitor, Track]]] = {}
        self._planned: tuple[tuple[str, ...], _Plan] = (), []  # most sources send the same fields every time

    def connect(self, monitor: Monitor) -> None:
        self.monitors.append(monitor)
        monitor.timeline.on_behind[self.name] = self._note_behind
        for track in monitor.inputs.tracks:
            if (binding := track.binding).source == self.name:
                routes = self._routes.setdefault(binding.field, [])
                routes.append((monitor, track))
                gain, offset, _ = binding.conversion_of(binding.unit)
                is_label = all(t.binding.signal.label for _, t in routes)
                to_own_unit = partial(restate, binding) if has_unit(binding) else None
                self.format.want(binding.field, Want(gain, offset, is_label, to_own_unit))
                self.unseen.add(binding.field)

    def has_matched(self) -> bool:
        """Whether any wanted field has come."""
        return len(self.unseen) < len(self._routes)

    def idle_settings(self) -> list[str]:
        """Those that have had no effect on its messages so far. They are no error, since a table may need them."""
        source = self.source
        if self._arrival_s == -math.inf:
            return []
        unused = [f"`{key}` has no effect on these messages, only on tables" for key in self._for_tables_only]
        unmet = sorted(self.format.unmet) if self.others or self.has_matched() else ()
        return unused + [f"`{key}` names {getattr(source, key)!r}, which no message has had" for key in unmet]

    def take(self, message: Message, by_feed: bool, max_wait_s: float = 0.0) -> Iterator[None]:
        """Works in steps, as `deliver` does. `max_wait_s` is how long the message may have waited at the broker."""
        _, payload, arrival_s, retained = message
        self._note_arrival(arrival_s, by_feed)
        self.format.by_feed, self.format.trouble = by_feed, None
        try:
            if len(payload) > MAX_PAYLOAD_BYTES:
                raise Rejected("too_large", f"over {MAX_PAYLOAD_BYTES:,} bytes")
            readings, news = self._absence.hear(message)
        except Rejected as refusal:
            outcome, self.last_refusals[refusal.outcome] = refusal.outcome, str(refusal)
        else:
            if news and not readings:
                yield from self._take_news(news, None if by_feed or max_wait_s else arrival_s, retained)
                outcome = "online" if news == "online" else OFFLINE
            elif max_wait_s and not self.source.change_only and self._is_of_unknown_age(readings, max_wait_s):
                outcome = "backlog"
            else:
                is_life = news != "absent"
                outcome = yield from self.deliver(readings, arrival_s, by_feed, retained, bool(max_wait_s), is_life)
                if self.format.trouble:
                    outcome, detail = self.format.trouble
                    self.last_refusals[outcome] = detail
        self.outcomes[outcome] += 1

    def reconnect(self, connected: Connected, by_feed: bool) -> Iterator[None]:
        self._absence.forget()  # we may have missed the word that it is back; its values stay withdrawn
        readings = self.format.connected(connected.time_s, connected.session_kept)
        yield from self.deliver(readings, connected.time_s, by_feed, waited=True)

    def _take_news(self, news: str, wall_s: float | None, retained: bool) -> Iterator[None]:
        """`wall_s` is when the message came, if that tells the time: not on the feed's clock, or in a backlog."""
        if news == "offline":
            for monitor in self.monitors:
                monitor.timeline.withdraw(self.name, OFFLINE, wall_s)
                yield
        elif wall_s is None or retained:
            return
        elif news == "online":
            yield from self.deliver([heartbeat(None)], wall_s, by_feed=False)
        else:
            for monitor in self.monitors:
                monitor.timeline.pass_time(wall_s)
                yield

    def deliver(
        self,
        readings: list[Reading],
        arrival_s: float,
        by_feed: bool,
        retained: bool = False,
        waited: bool = False,
        is_life: bool = True,
    ) -> Generator[None, None, str]:
        """Pauses after each asset and stamp, so that results can be taken away, and ends with the outcome."""
        route = arrival_s, by_feed, retained, waited or retained, is_life and not retained
        if self.tap and readings:
            self.tap(readings)
        if self.unseen:
            self._note_fields(readings)
        if readings:
            fields, stamps_s, raws, qualities = zip(*readings, strict=False)
            if stamps_s.count(stamps_s[0]) == len(stamps_s):
                return self._deliver_at(stamps_s[0], self._samples(fields, raws, qualities), route)
        return self._deliver_in_order(readings, route)

    def _deliver_in_order(self, readings: list[Reading], route: _Route) -> Generator[None, None, str]:
        in_order = sorted(readings, key=lambda reading: math.inf if reading[1] is None else reading[1])
        outcomes = {"unmatched"}
        for time_s, group in groupby(in_order, lambda reading: reading[1]):
            fields, _, raws, qualities = zip(*group, strict=False)
            outcomes.add((yield from self._deliver_at(time_s, self._samples(fields, raws, qualities), route)))
        return min(outcomes, key=_RANKED_OUTCOMES.index)

    def _samples(self, fields: tuple[str, ...], raws: tuple, qualities: tuple) -> dict[Monitor, list[Sample]]:
        """The readings that each asset wants."""
        if fields != self._planned[0]:
            self._planned = fields, self._plan(fields)
        wanted = {}
        for monitor, tracks, places in self._planned[1]:
            if places is None:
                wanted[monitor] = list(zip(tracks, raws, qualities, strict=False))
            else:
                wanted[monitor] = [(track, raws[at], qualities[at]) for track, at in zip(tracks, places, strict=False)]
        return wanted

    def _plan(self, fields: tuple[str, ...]) -> _Plan:
        found: dict[Monitor, tuple[list[Track], list[int]]] = {}
        for at, field in enumerate(fields):
            for monitor, track in self._routes.get(field, ()):
                tracks, places = found.get(monitor) or found.setdefault(monitor, ([], []))
                tracks.append(track)
                places.append(at)
        every = list(range(len(fields)))
        return [(monitor, tracks, None if places == every else places) for monitor, (tracks, places) in found.items()]

    def _note_arrival(self, arrival_s: float, by_feed: bool) -> None:
        """A recording has no ticks, so its messages must show that the machine's clock was set back."""
        if arrival_s < self._arrival_s:
            for monitor in self.monitors:
                monitor.timeline.set_back_to(arrival_s, by_feed)
            if not by_feed:
                self.newest_s = min(self.newest_s, arrival_s)
                self.format.set_back({f: max(t.latest_s() for _, t in routes) for f, routes in self._routes.items()})
        self._arrival_s = arrival_s

    def _is_of_unknown_age(self, readings: list[Reading], max_wait_s: float) -> bool:
        """With no stamp, a value that waited may have run out, and a label would meet the wrong moment."""
        return any(
            max_wait_s > (monitor.asset.wiring.period_s if track.binding.signal.label else track.max_age_s)
            for field, stamp_s, _, _ in readings
            if stamp_s is None
            for monitor, track in self._routes.get(field, ())
        )

    def _note_fields(self, readings: list[Reading]) -> None:
        for field, _, _, _ in readings:
            if field in self._routes:
                self.unseen.discard(field)
            elif field and len(self.others) < MAX_OTHER_FIELDS:
                self.others[field[:_MAX_OTHER_LENGTH]] = None

    def _note_behind(self, stamp_s: float, arrival_s: float) -> None:
        times = f"stamped {iso_time(round(stamp_s))}, and came at {iso_time(round(arrival_s))}"
        self.last_refusals["late"] = f"{CLOCK_BEHIND}: one is {times}; is the device's clock, or `timezone`, right?"

    def _deliver_at(
        self, stamp_s: float | None, wanted: dict[Monitor, list[Sample]], route: _Route
    ) -> Generator[None, None, str]:
        arrival_s, by_feed, retained, waited, is_life = route
        time_s = arrival_s if stamp_s is None else stamp_s
        if retained and stamp_s is None:
            self._seed(wanted, time_s)
            return "retained"
        if self.source.change_only and is_life:
            for monitor in self.monitors:
                if beat := monitor.inputs.heartbeats.get(self.name):
                    wanted.setdefault(monitor, []).append((beat, 1.0, None))
        outcome = "unmatched"
        for monitor, samples in wanted.items():
            timeline = monitor.timeline
            before_s = timeline.newest_s
            if by_feed:
                became = timeline.take_by_feed(self.name, time_s, arrival_s, samples)
            else:
                became = timeline.take_by_wall(self.name, time_s, arrival_s, samples, waited)
            outcome = became if outcome == "unmatched" else min(outcome, became, key=_RANKED_OUTCOMES.index)
            if by_feed and timeline.newest_s != before_s:
                self._on_move(monitor, timeline.newest_s < before_s)
            yield
        if time_s > self.newest_s and (outcome == "accepted" or (self.format.reports_deaths and not wanted)):
            self.newest_s = time_s
        return outcome

    def _seed(self, wanted: dict[Monitor, list[Sample]], arrival_s: float) -> None:
        """A retained value with no time has no known age. It is current only if changes alone are sent.

        It is given an age that has already run out, so that it counts only while the gateway's heartbeat lives.
        """
        for samples in wanted.values():
            for track, raw, quality in samples:
                if track.life is not None and track.stamp_s == -math.inf:
                    track.add(arrival_s - 2 * track.max_age_s - 60, raw, quality, math.inf)

    def state(self) -> State:
        times_s = {"newest_s": self.newest_s, "arrival_s": self._arrival_s}
        return {
            "format": self.source.format,
            "decoder": self.format.state(),
            "absence": self._absence.state(),
            **times_s,
        }

    def restore(self, state: State) -> None:
        self.newest_s, self._arrival_s = state["newest_s"], state.get("arrival_s", -math.inf)
        self._absence.restore(state.get("absence", {}) if self.source.availability else {})
        if state["format"] == self.source.format:
            self.format.restore(state["decoder"])
