"""One asset's way through time: which samples it takes, and when each result falls due."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from thermowatch.engine.inputs import Inputs
from thermowatch.engine.plant import Asset
from thermowatch.engine.track import Track
from thermowatch.formats.times import MAX_AHEAD_S
from thermowatch.learning.state import State, Stateful

MAX_FEED_JUMP_S = 86_400.0  # on the feed's clock, a longer jump needs a second message to confirm it
MAX_FEED_AHEAD_S = 366 * 86_400.0
MAX_CATCH_UP_PERIODS = 20_000

Samples = Sequence[tuple[Track, Any, str | None]]  # each with its raw value and its quality


class Timeline(Stateful):
    saved = ("due_s", "closed_s", "now_s", "newest_s", "heard_s", "pace_source", "jump")

    def __init__(self, asset: Asset, inputs: Inputs, close: Callable[[float, float], bool]) -> None:
        """`close(time_s, elapsed_s)` makes a result, and says whether another must follow without new data."""
        self._asset, self._inputs, self._close = asset, inputs, close
        self._period_s = asset.wiring.period_s
        self.due_s = math.inf  # of the next result; inf while the asset is silent
        self.closed_s = -math.inf  # of the last result
        self.now_s = -math.inf  # every result before this is out
        self.newest_s = -math.inf  # the latest stamp taken
        self.heard_s = -math.inf  # when the latest message arrived
        self.pace_source = ""  # which sent the latest stamp
        self.jump: list[Any] = []  # a stamp far ahead on the feed's clock, and its samples by track number

    def take_by_wall(self, source: str, time_s: float, arrival_s: float, samples: Samples) -> str:
        if time_s > arrival_s + MAX_AHEAD_S:
            return self._refuse(samples, arrival_s)
        self.advance(min(time_s, arrival_s) - self._asset.lateness_s)
        return self._take(source, time_s, arrival_s, samples)

    def take_by_feed(self, source: str, time_s: float, arrival_s: float, samples: Samples) -> str:
        if time_s > max(arrival_s, self.newest_s) + MAX_FEED_AHEAD_S:
            return self._refuse(samples, self.newest_s)
        if time_s - self.newest_s > max(MAX_FEED_JUMP_S, self._asset.max_age_s) and self.newest_s > -math.inf:
            if source != self.pace_source:
                return self._refuse(samples, self.newest_s)
            if not self.jump or time_s <= self.jump[0]:
                tracks = self._inputs.tracks
                held = [[tracks.index(track), *rest] for track, *rest in samples if track in tracks]
                self.jump = [time_s, [*self.jump[1], *held][-len(tracks) :] if time_s in self.jump[:1] else held]
                return "future"
            jump_s, held = self.jump
            self.advance(jump_s - self._asset.lateness_s)
            self._take(source, jump_s, arrival_s, [(self._inputs.tracks[at], raw, bad) for at, raw, bad in held])
        if source == self.pace_source:
            self.jump = []
        self.advance(time_s - self._asset.lateness_s)
        return self._take(source, time_s, arrival_s, samples)

    def expect_data(self, now_s: float) -> None:
        """An asset that has never been heard is blind once `max_age` has passed."""
        if self.due_s == math.inf and self.closed_s == -math.inf:
            self.due_s = self._on_grid(now_s + self._asset.max_age_s)

    def advance(self, until_s: float) -> None:
        """Make every result before this time."""
        if until_s <= self.now_s:
            return
        self.now_s = until_s
        budget = MAX_CATCH_UP_PERIODS
        while self.due_s < until_s:
            time_s, elapsed_s = self.due_s, self.due_s - self.closed_s
            self.closed_s = time_s
            budget -= 1
            if not self._close(time_s, elapsed_s):
                self.due_s = self._on_grid(self._inputs.first_waiting_s())
            else:
                self.due_s = self._on_grid(time_s + self._period_s / 2 if budget > 0 else until_s)
            self._inputs.release(self.due_s)

    def flush(self) -> None:
        """Make every result up to the latest stamp, without waiting for stragglers."""
        self.advance(self.newest_s + 1e-5)

    def restore(self, state: State) -> None:
        super().restore(state)
        self.due_s = self._on_grid(self.due_s)  # the period may have changed
        self._inputs.release(self.due_s)

    def _take(self, source: str, time_s: float, arrival_s: float, samples: Samples) -> str:
        self.heard_s = arrival_s
        if time_s > self.newest_s:
            self.newest_s, self.pace_source = time_s, source
        if time_s <= self.due_s - self._period_s:
            self._wake(time_s)
        due_s, behind_s = self.due_s, self.now_s - time_s
        outcome = ""
        for track, raw, quality in samples:
            became = track.add(time_s, raw, quality, due_s)
            if became == "accepted":
                outcome = became
                track.clock_fault = "clock behind" if behind_s > track.max_age_s else None
        if not outcome:
            return became
        return "late" if time_s <= self.closed_s or behind_s > self._asset.max_age_s else outcome

    def _refuse(self, samples: Samples, now_s: float) -> str:
        for track, _, _ in samples:
            track.clock_fault = "clock ahead"
        if now_s > -math.inf:
            self._wake(now_s)  # so that a result names the clock
        return "future"

    def _wake(self, time_s: float) -> None:
        taken_s = max(track.stamp_s for track in self._inputs.tracks)  # no result may use a later sample
        earliest_s = max(time_s, taken_s, self.now_s, self.closed_s + self._period_s / 2)
        self.due_s = min(self.due_s, self._on_grid(earliest_s))

    def _on_grid(self, time_s: float) -> float:
        """The first multiple of the period at or after this time."""
        if time_s == math.inf:
            return time_s
        return round(math.ceil((time_s - 1e-6) / self._period_s) * self._period_s, 6)
