"""On the feed's clock nothing says what time it is but the stamps. This decides between stamps that disagree.

An asset keeps its time until one field has insisted on another: its stamps go on rising, far from the asset's time,
and nothing moves the asset's time on meanwhile.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from thermowatch.engine.track import Track
from thermowatch.learning.state import Stateful

MAX_FEED_JUMP_S = 86_400.0  # a longer jump needs a second message to confirm it
MAX_SPANS = 16
_LIFE_PACE = 2.0  # stamps that rise faster than this come from a player, and not from a clock

Sample = tuple[Track, Any, str | None]  # with its raw value and its quality


class Astray(NamedTuple):
    """A field's run of rising stamps, and the last sample of it."""

    first_s: float
    first_arrival_s: float
    last_s: float
    raw: Any
    quality: str | None


class Strays(Stateful):
    saved = ("spans_s", "lasted_s")

    def __init__(self, tracks: Sequence[Track], max_age_s: float) -> None:
        self._tracks, self._max_age_s = tracks, max_age_s
        self.spans_s: list[list[float]] = []  # the first and last stamp of each stretch of time that had data
        self.lasted_s = -math.inf  # the longest run, by its own stamps

    def follow(self, time_s: float) -> None:
        """The asset's time has moved on to this stamp."""
        spans_s = self.spans_s
        if spans_s and time_s - spans_s[-1][1] <= self._max_age_s:
            spans_s[-1][1] = time_s
        else:
            spans_s.append([time_s, time_s])
            if len(spans_s) > MAX_SPANS:
                at = min(range(MAX_SPANS - 1), key=lambda at: spans_s[at + 1][0] - spans_s[at][1])
                spans_s[at][1] = spans_s.pop(at + 1)[1]
        self._end_runs()

    def insists(self, sample: Sample, time_s: float, arrival_s: float, asset_s: float) -> bool:
        """Note a sample that is far from the asset's time, and say whether its field is now to be believed."""
        track, raw, quality = sample
        run = Astray(*track.astray) if track.astray else None
        if run is None or not 0 <= time_s - run.last_s <= max(MAX_FEED_JUMP_S, self._max_age_s):
            run = Astray(time_s, arrival_s, time_s, raw, quality)
        lasted_s, waited_s = time_s - run.first_s, arrival_s - run.first_arrival_s
        self.lasted_s = max(self.lasted_s, lasted_s)
        if any(first_s <= stamp_s <= last_s for first_s, last_s in self.spans_s for stamp_s in (run.first_s, time_s)):
            # Data that is sent or played again must not be learned again. Only a clock keeps life's pace for long.
            if lasted_s > 0 and waited_s > self._max_age_s and lasted_s <= _LIFE_PACE * waited_s:
                return True
        else:
            # A held value is of use however late it comes, so it is no reason for haste.
            is_usable = track.is_held() and track.stamp_s < time_s < asset_s
            if lasted_s > (self._max_age_s if is_usable else self._backing_s(asset_s)):
                return True
        track.astray = [run.first_s, run.first_arrival_s, time_s, raw, quality]
        return False

    def hand_over(self, time_s: float) -> list[tuple[float, Sample]]:
        """The last sample of each run that leads up to this stamp, in order. The asset starts again with them."""
        runs = [(track, Astray(*track.astray)) for track in self._tracks if track.astray]
        near = [(track, run) for track, run in runs if 0 <= time_s - run.last_s <= self._max_age_s]
        self._end_runs()
        held = sorted(((run.last_s, (track, run.raw, run.quality)) for track, run in near), key=lambda one: one[0])
        from_s = held[0][0] if held else time_s
        self.spans_s = [[first_s, min(last_s, from_s)] for first_s, last_s in self.spans_s if first_s < from_s]
        return held

    def _backing_s(self, asset_s: float) -> float:
        """How much data stands behind the asset's time, up to `max_age`. After one stray stamp there is none."""
        first_s, last_s = self.spans_s[-1] if self.spans_s else (-math.inf, -math.inf)
        return min(last_s - first_s, self._max_age_s) if asset_s - last_s <= self._max_age_s else 0.0

    def _end_runs(self) -> None:
        if self.lasted_s > -math.inf:
            self.lasted_s = -math.inf
            for track in self._tracks:
                track.astray = []
