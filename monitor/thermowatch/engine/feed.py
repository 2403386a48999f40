"""One source: its messages decoded, and each reading handed to the assets that want it."""

import math
from collections import Counter
from itertools import groupby
from typing import Any

from thermowatch.engine.monitor import Monitor
from thermowatch.engine.records import Message
from thermowatch.engine.track import Track
from thermowatch.formats import open_format
from thermowatch.formats.base import MAX_PAYLOAD_BYTES, Reading, Rejected
from thermowatch.formats.source import Source
from thermowatch.learning.state import State

# A message's outcome is the first of these that any of its readings had.
_RANKED_OUTCOMES = ("accepted", "late", "future", "too_fast", "out_of_order", "repeated", "retained", "unmatched")


class Feed:
    def __init__(self, name: str, source: Source) -> None:
        self.name = name
        self.source = source
        self.format = open_format(source)
        self.outcomes: Counter[str] = Counter()
        self.last_refusals: dict[str, str] = {}  # by outcome
        self.newest_s = -math.inf
        self.monitors: list[Monitor] = []
        self._routes: dict[str, list[tuple[Monitor, Track]]] = {}

    def connect(self, monitor: Monitor) -> None:
        self.monitors.append(monitor)
        for track in monitor.inputs.tracks:
            if track.binding.source == self.name:
                self._routes.setdefault(track.binding.field, []).append((monitor, track))

    def take(self, message: Message, by_feed: bool) -> None:
        try:
            if len(message.payload) > MAX_PAYLOAD_BYTES:
                raise Rejected("too_large", f"over {MAX_PAYLOAD_BYTES:,} bytes")
            readings = self.format.decode(message.topic, message.payload, message.arrival_s)
        except Rejected as refusal:
            self.outcomes[refusal.outcome] += 1
            self.last_refusals[refusal.outcome] = str(refusal)
            return
        self.outcomes[self.deliver(readings, message.arrival_s, by_feed, message.retained)] += 1

    def deliver(self, readings: list[Reading], arrival_s: float, by_feed: bool, retained: bool = False) -> str:
        stamps = {reading[1] for reading in readings}
        if len(stamps) <= 1:
            return self._deliver_at(stamps.pop() if stamps else None, readings, arrival_s, by_feed, retained)
        in_order = sorted(readings, key=lambda reading: math.inf if reading[1] is None else reading[1])
        outcomes = [
            self._deliver_at(time_s, list(group), arrival_s, by_feed, retained)
            for time_s, group in groupby(in_order, lambda reading: reading[1])
        ]
        return min(outcomes, key=_RANKED_OUTCOMES.index)

    def _deliver_at(
        self, stamp_s: float | None, readings: list[Reading], arrival_s: float, by_feed: bool, retained: bool
    ) -> str:
        time_s = arrival_s if stamp_s is None else stamp_s
        wanted: dict[Monitor, list[tuple[Track, Any, str | None]]] = {}
        for field, _, raw, quality in readings:
            for monitor, track in self._routes.get(field, ()):
                wanted.setdefault(monitor, []).append((track, raw, quality))
        if retained and stamp_s is None:
            self._seed(wanted, time_s)
            return "retained"
        if self.source.change_only and not retained:
            for monitor in self.monitors:
                if heartbeat := monitor.inputs.heartbeats.get(self.name):
                    wanted.setdefault(monitor, []).append((heartbeat, 1.0, None))
        outcome = "unmatched"
        for monitor, samples in wanted.items():
            take = monitor.timeline.take_by_feed if by_feed else monitor.timeline.take_by_wall
            outcome = min(outcome, take(self.name, time_s, arrival_s, samples), key=_RANKED_OUTCOMES.index)
        if time_s > self.newest_s and (outcome == "accepted" or (self.format.reports_deaths and not wanted)):
            self.newest_s = time_s
        return outcome

    def _seed(self, wanted: dict[Monitor, list[tuple[Track, Any, str | None]]], arrival_s: float) -> None:
        """A retained value with no time has no known age. It is current only if changes alone are sent.

        It is given an age that has already run out, so that it counts only while the gateway's heartbeat lives.
        """
        for samples in wanted.values():
            for track, raw, quality in samples:
                if track.life is not None and track.stamp_s == -math.inf:
                    track.add(arrival_s - 2 * track.max_age_s - 60, raw, quality, math.inf)

    def state(self) -> State:
        return {"format": self.source.format, "decoder": self.format.state(), "newest_s": self.newest_s}

    def restore(self, state: State) -> None:
        self.newest_s = state["newest_s"]
        if state["format"] == self.source.format:
            self.format.restore(state["decoder"])
