"""One asset's way through time: which samples it takes, and when each result falls due."""

import logging
import math
from collections.abc import Callable, Sequence
from typing import Any

from thermowatch.engine.astray import MAX_FEED_JUMP_S, Sample, Strays
from thermowatch.engine.inputs import Inputs
from thermowatch.engine.lagging import Lagged, Lagging
from thermowatch.engine.plant import Asset
from thermowatch.engine.track import CLOCK_AHEAD, CLOCK_BEHIND
from thermowatch.formats.times import FIRST_EPOCH_S, MAX_AHEAD_S
from thermowatch.learning.state import State, Stateful

log = logging.getLogger(__name__)
MAX_FEED_AHEAD_S = 366 * 86_400.0
MAX_CATCH_UP_PERIODS = 20_000
_STEP_S = 1e-3

Samples = Sequence[Sample]


def _by_field(samples: Samples) -> list[Any]:
    return [[track.binding.field, raw, quality] for track, raw, quality in samples]


class Timeline(Stateful):
    saved = (
        "due_s",
        "closed_s",
        "now_s",
        "newest_s",
        "heard_s",
        "ticked_s",
        "pace_source",
        "jump",
        "strays",
        "lag_s",
        "lagging",
    )

    def __init__(self, asset: Asset, inputs: Inputs, close: Callable[[float, float], bool]) -> None:
        """`close(time_s, elapsed_s)` makes a result, and says whether another must follow without new data."""
        self._asset, self._inputs, self._close = asset, inputs, close
        self._period_s = asset.wiring.period_s
        self.due_s = math.inf  # of the next result; inf while the asset is silent
        self.closed_s = -math.inf  # of the last result
        self.now_s = -math.inf  # every result before this is out
        self.newest_s = -math.inf  # the latest stamp taken
        self.heard_s = -math.inf  # when the latest message of use arrived
        self.ticked_s = -math.inf  # the wall clock at the latest tick
        self.pace_source = ""  # which sent the latest stamp
        self.jump: list[Any] = []  # a stamp far ahead on the feed's clock, and its samples by field
        self.strays = Strays(inputs.tracks, asset.max_age_s)
        self.lagging = Lagging(asset.max_age_s)
        self.on_behind: dict[str, Callable[[float, float], None]] = {}  # by source; given a stamp and its arrival
        self.lag_s = 0.0  # how far its sources had got past its latest stamp, when that came
        self._slack_s = max(asset.max_age_s, asset.lateness_s)  # a stamp further back is no straggler

    def take_by_wall(self, source: str, time_s: float, arrival_s: float, samples: Samples, waited: bool = False) -> str:
        """`waited` says that the message is known to have been kept by the broker."""
        if time_s > arrival_s + MAX_AHEAD_S:
            return self._refuse(samples, arrival_s)
        if self.ticked_s > -math.inf:
            if time_s < self.now_s and not waited and self._is_behind(self.now_s - time_s, samples):
                self.on_behind[source](time_s, arrival_s)
        elif time_s < FIRST_EPOCH_S < arrival_s:
            self.settle_lagging()
            return self._take_behind(source, time_s, arrival_s, samples)
        elif time_s < arrival_s and not waited and self._is_behind(arrival_s - time_s, samples):
            if (is_backlog := self.lagging.add(Lagged(source, time_s, arrival_s, _by_field(samples)))) is None:
                return "late"
            return self._release(is_backlog)
        elif self.lagging.marks and not self._is_of_labels(samples):
            self.settle_lagging(Lagged(source, time_s, arrival_s, _by_field(samples)))
            self.lagging.marks.pop(source, None)
        else:
            self.settle_lagging()
        self.advance(min(time_s, arrival_s) - self._asset.lateness_s)
        return self._take(source, time_s, arrival_s, samples)

    def settle_lagging(self, fresh: Lagged | None = None) -> None:
        """Take the samples that are held for their old stamps, on what they have shown so far."""
        if self.lagging.held:
            self._release(self.lagging.seems_a_backlog(fresh, self._asset.lateness_s))

    def pass_time(self, wall_s: float) -> None:
        """A message has come that gives no sample. In a replay it is all that shows the time."""
        self.settle_lagging()
        self.advance(wall_s - self._asset.lateness_s)
        if self.ticked_s == -math.inf:
            self._wake(wall_s)

    def withdraw(self, source: str, why: str, wall_s: float | None) -> None:
        """End a source's values at this time or, if it is not known, just after their stamps.

        The bad sample is stamped as early as may be, so that none which the gateway still holds will seem too old.
        """
        self.settle_lagging()
        if wall_s is not None:
            self.pass_time(wall_s)
        from_s = self.due_s if wall_s is not None and self.due_s < wall_s else -math.inf
        for track in self._inputs.tracks_of(source):
            if track.binding.field and not track.binding.signal.label:
                if track.latest_s() > -math.inf:
                    track.add(max(track.latest_s(), from_s) + _STEP_S / 2, None, why, self.due_s)
                track.clock_fault = why  # which stays the reason once the sample is stale

    def take_by_feed(self, source: str, time_s: float, arrival_s: float, samples: Samples) -> str:
        if time_s > max(arrival_s, self.newest_s) + MAX_FEED_AHEAD_S:
            return self._refuse(samples, self.newest_s)
        if self._is_far_ahead(time_s, samples):
            if source != self.pace_source:
                if not self._insist(time_s, arrival_s, samples):
                    return self._refuse(samples, self.newest_s)
                self._start_again(source, time_s, arrival_s)
            elif not self._confirm_jump(source, time_s, arrival_s, samples):
                return "future"
        elif (behind_s := max(self.newest_s, self.now_s) - time_s) > self._slack_s:
            too_old = [sample for sample in samples if sample[0].is_held() or behind_s > sample[0].max_age_s]
            if self._insist(time_s, arrival_s, too_old):
                self._start_again(source, time_s, arrival_s)
        if source == self.pace_source:
            self.jump = []
        return self._take_in_turn(source, time_s, arrival_s, samples)

    def note_tick(self, wall_s: float, by_feed: bool) -> None:
        self.settle_lagging()
        # A tick tells of a moment just past, so it may follow messages that arrived a little later.
        if wall_s < self.ticked_s or wall_s < self._known_wall_s(by_feed) - MAX_AHEAD_S:
            self.set_back_to(wall_s, by_feed)
        self.ticked_s = wall_s

    def set_back_to(self, wall_s: float, by_feed: bool) -> None:
        """The machine's clock has gone back. Samples keep their ages, and results go on from the new time."""
        by_s = self._known_wall_s(by_feed) - wall_s
        if by_s <= min(self._asset.lateness_s, self._period_s):
            return
        by_s += 1e-3  # some time has passed too, so a new sample is later than the last
        self.ticked_s, self.heard_s = self.ticked_s - by_s, self.heard_s - by_s
        if by_feed:
            return
        log.warning("the clock has been set back by %.0f s or more: %s goes on from now", by_s, self._asset.name)
        self._inputs.set_back(by_s, wall_s)
        self.newest_s -= by_s
        self.now_s = min(self.now_s, wall_s - self._asset.lateness_s)
        if by_s > self._period_s:  # for less, the next result is near enough, and no time need come twice
            self.due_s = math.inf
            if self.closed_s > self.now_s:
                self.closed_s = -math.inf
            if self.newest_s > -math.inf:
                self._wake(wall_s)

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
        self.settle_lagging()
        self.advance(self.newest_s + 1e-5)

    def restore(self, state: State) -> None:
        super().restore(state)
        if self.jump:  # the first release kept them by track number
            fields = dict(enumerate(track.binding.field for track in self._inputs.tracks))
            self.jump[1] = [[fields.get(key, key), *rest] for key, *rest in self.jump[1]]
        self.due_s = self._on_grid(self.due_s)  # the period may have changed
        self._inputs.release(self.due_s)

    def _known_wall_s(self, by_feed: bool) -> float:
        return max(self.ticked_s, self.heard_s, -math.inf if by_feed else self.now_s + self._asset.lateness_s)

    def _is_of_labels(self, samples: Samples) -> bool:
        fields = [track for track, _, _ in samples if track.binding.field]
        return bool(fields) and all(track.binding.signal.label for track in fields)

    def _is_behind(self, lag_s: float, samples: Samples) -> bool:
        """A label may come late, and a point that is sent when it changes may have the stamp of its last change."""
        lag_s -= self._asset.lateness_s
        return any(
            lag_s > (self._asset.max_age_s if track.max_age_s == math.inf else track.max_age_s)
            for track, _, _ in samples
            if track.life is None and not track.binding.signal.label
        ) and not self._is_of_labels(samples)

    def _release(self, is_backlog: bool) -> str:
        outcome = "late"
        for source, time_s, arrival_s, held in self.lagging.hand_over():
            if not (samples := self._by_track(source, held)):
                continue
            if is_backlog:
                self.advance(time_s - self._asset.lateness_s)
                outcome = self._take(source, time_s, arrival_s, samples)
            else:
                outcome = self._take_behind(source, time_s, arrival_s, samples)
        return outcome

    def _take_behind(self, source: str, time_s: float, arrival_s: float, samples: Samples) -> str:
        """As the service would, whose ticks have brought it to the time of arrival."""
        self.on_behind[source](time_s, arrival_s)
        self.advance(arrival_s - self._asset.lateness_s)
        self._wake(arrival_s)  # so that a result names the clock
        return self._take(source, time_s, arrival_s, samples)

    def _by_track(self, source: str, held: list[Any]) -> list[Sample]:
        """Samples are held by field, since the plant file may change before they are taken."""
        by_field = {field: (raw, quality) for field, raw, quality in held}
        tracks = self._inputs.tracks_of(source)
        return [(track, *by_field[track.binding.field]) for track in tracks if track.binding.field in by_field]

    def _is_far_ahead(self, time_s: float, samples: Samples) -> bool:
        jump_s = time_s - self.newest_s
        if jump_s <= self._asset.max_age_s or self.newest_s == -math.inf:
            return False
        # A field that has once led the asset astray has to prove a shorter jump too.
        return jump_s > MAX_FEED_JUMP_S or any(track.clock_fault == CLOCK_AHEAD for track, _, _ in samples)

    def _confirm_jump(self, source: str, time_s: float, arrival_s: float, samples: Samples) -> bool:
        """Hold the first message after a jump, and take it when a later one comes."""
        if not self.jump or time_s <= self.jump[0]:
            earlier = self.jump[1] if time_s in self.jump[:1] else []
            self.jump = [time_s, list({one[0]: one for one in [*_by_field(samples), *earlier] if one[0]}.values())]
            return False
        if held := self._by_track(source, self.jump[1]):
            self._take_in_turn(source, self.jump[0], arrival_s, held)
        return True

    def _insist(self, time_s: float, arrival_s: float, samples: Samples) -> bool:
        """A label may come late, and a heartbeat has the stamps of many fields, so neither shows a clock."""
        asset_s, tracks = max(self.newest_s, self.now_s), self._inputs.tracks
        telling = [sample for sample in samples if not sample[0].binding.signal.label and sample[0] in tracks]
        verdicts = [self.strays.insists(sample, time_s, arrival_s, asset_s) for sample in telling]
        return any(verdicts)

    def _start_again(self, source: str, time_s: float, arrival_s: float) -> None:
        """Follow the stamps that have insisted on their time."""
        held = self.strays.hand_over(time_s)
        from_s = held[0][0] if held else time_s
        if from_s < max(self.newest_s, self.now_s):
            log.warning("the stamps of %s have gone back, and its results go on from there", self._asset.name)
            self.flush()  # as a pause would have, so that a replay gives the same
            self._inputs.forget_after(from_s)
            self.due_s, self.now_s, self.newest_s, self.jump = math.inf, -math.inf, -math.inf, []
            if self.closed_s >= from_s:
                self.closed_s = -math.inf
        for stamp_s, sample in held:
            self._take_in_turn(source, stamp_s, arrival_s, [sample])

    def _take_in_turn(self, source: str, time_s: float, arrival_s: float, samples: Samples) -> str:
        if time_s > self.newest_s and time_s >= self.now_s - self._slack_s:
            self.strays.follow(time_s)
        self.advance(time_s - self._asset.lateness_s)
        return self._take(source, time_s, arrival_s, samples)

    def _take(self, source: str, time_s: float, arrival_s: float, samples: Samples) -> str:
        if time_s > self.newest_s:
            self.newest_s, self.pace_source, self.heard_s = time_s, source, arrival_s
        if time_s <= self.due_s - self._period_s:
            self._wake(time_s)
        due_s, behind_s, refusals = self.due_s, self.now_s - time_s, []
        is_behind = behind_s > 0
        for track, raw, quality in samples:
            if refusal := track.add(time_s, raw, quality, due_s):
                refusals.append(refusal)
                if refusal == "repeated":
                    track.repeat(raw, quality)
                elif refusal == "out_of_order" and behind_s > track.max_age_s:
                    track.refuse(raw, quality, CLOCK_BEHIND)
            elif is_behind or track.clock_fault:
                track.clock_fault = CLOCK_BEHIND if behind_s > track.max_age_s else None
        if len(refusals) == len(samples):
            return refusals[-1]
        if self.newest_s - time_s <= self._slack_s:
            self.heard_s = arrival_s
        return "late" if time_s <= self.closed_s or behind_s > self._asset.max_age_s else "accepted"

    def _refuse(self, samples: Samples, now_s: float) -> str:
        for track, raw, quality in samples:
            track.refuse(raw, quality, CLOCK_AHEAD)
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
