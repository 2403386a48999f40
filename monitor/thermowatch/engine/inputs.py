"""All of one asset's tracks, read together as a snapshot."""

import math
from collections.abc import Mapping

from thermowatch.contract import Label, Signal, Snapshot
from thermowatch.engine.bindings import OUT_OF_RANGE, Binding
from thermowatch.engine.counters import AWAITING_STEPS
from thermowatch.engine.crosschecks import CrossChecks
from thermowatch.engine.plant import Asset
from thermowatch.engine.track import LabelTrack, Track
from thermowatch.learning.state import State

_HEARTBEAT = Signal("heartbeat", "number", "Any message of a change-only source.")


class Inputs:
    def __init__(self, asset: Asset, heartbeats_s: Mapping[str, float | None], held_sources: set[str]) -> None:
        """`heartbeats_s` has the change-only sources; values from `held_sources` hold until they are withdrawn."""
        self.tracks = [
            LabelTrack(binding) if binding.signal.label else Track(binding, asset.smoothing, asset.smoothing_window_s)
            for binding in asset.bindings
        ]
        self._labels = [track for track in self.tracks if isinstance(track, LabelTrack)]
        self._held = [track for track in self.tracks if not isinstance(track, LabelTrack)]
        self.heartbeats: dict[str, Track] = {}
        for track in self._held:
            source = track.binding.source
            if source in held_sources:
                track.max_age_s = math.inf
            elif source in heartbeats_s:
                if source not in self.heartbeats:
                    self.heartbeats[source] = _heartbeat(track.binding, heartbeats_s[source] or asset.max_age_s)
                track.life = self.heartbeats[source]
        self._every_track = [*self.tracks, *self.heartbeats.values()]

        self._constants = {(constant.signal, constant.entry): constant.value for constant in asset.constants}
        self._totals = [track for track in self._held if track.total]
        # Each signal's entries, and each entry's parts: more than one for a sum, and none for a constant.
        self._signals: list[tuple[Signal, list[list[Track]]]] = []
        in_order: list[Track] = []
        for signal in asset.kind.signals:
            if not signal.label:
                in_order += (own := [track for track in self._held if track.binding.signal.name == signal.name])
                entries = range(asset.wiring.counts.get(signal.name, 0))
                self._signals.append((signal, [[t for t in own if t.binding.entry == entry] for entry in entries]))
                for at, track in enumerate(own):
                    track.habit.neighbours = tuple(t.habit for t in (*own[max(at - 1, 0) : at], *own[at + 1 : at + 2]))
        self._crosschecks = CrossChecks(in_order)

    def snapshot(self, time_s: float, elapsed_s: float) -> tuple[Snapshot, dict[str, str]]:
        """The snapshot, and why each bad field is bad."""
        snapshot = Snapshot(time_s, elapsed_s, {}, {}, {}, set())
        bad: dict[str, str] = {}
        for track in self._totals:
            track.coast(time_s)
        shared = self._crosschecks.faults(time_s)
        for signal, entries in self._signals:
            values: list[float] = []
            name, stamps_s, why = signal.name, [], None
            for parts in entries:
                total, stamp_s, fresh = (
                    (0.0, -math.inf, False) if parts else (self._constants[name, len(values)], time_s, True)
                )
                for track in parts:
                    if trouble := track.trouble(time_s) or (shared and shared.get(track)):
                        total, why = math.nan, _withdraw(track, trouble, track in shared, bad)
                        continue
                    total += track.binding.weight * track.value(time_s)
                    if track.good_s > stamp_s:
                        stamp_s = track.good_s
                    # A change-only point that is quiet is still being measured.
                    fresh = fresh or track.good_s > track.seen_s or _is_vouched_for(track, time_s - elapsed_s)
                    track.seen_s = track.good_s
                if len(parts) > 1 and (total < (limits := parts[0].binding.signal.limits)[0] or total > limits[1]):
                    bad |= {track.binding.name: OUT_OF_RANGE for track in parts}
                    total, why = math.nan, f"{name} is bad ({OUT_OF_RANGE})"
                values.append(total)
                stamps_s.append(stamp_s)
                if fresh and total == total:
                    snapshot.fresh.add(name)
            snapshot.stamps_s[name] = stamps_s
            if signal.many:
                snapshot.lists[name] = values
            else:
                snapshot.values[name] = values[0] if values else math.nan
                if why or not values:
                    snapshot.why[name] = why or f"no {name} signal"
        self._hand_over_labels(snapshot, bad)
        return snapshot, bad

    def _hand_over_labels(self, snapshot: Snapshot, bad: dict[str, str]) -> None:
        for track in self._labels:
            snapshot.labels += [Label(track.binding.signal.name, *label) for label in track.unread]
            track.unread.clear()
            if trouble := track.trouble(snapshot.time_s):
                bad[track.binding.name] = trouble

    def names(self, signal: str, entry: int) -> list[str]:
        return [t.binding.name for t in self.tracks if t.binding.signal.name == signal and t.binding.entry == entry]

    def tracks_of(self, source: str) -> list[Track]:
        """With the source's heartbeat, whose field is empty."""
        return [track for track in self._every_track if track.binding.source == source]

    def release(self, due_s: float) -> None:
        for track in self._every_track:
            if track.waiting:
                track.release(due_s)

    def first_waiting_s(self) -> float:
        return min((track.waiting[0][0] for track in self._every_track if track.waiting), default=math.inf)

    def is_silent(self, time_s: float) -> bool:
        """Whether no value can become good again without a new message."""
        return all(track.is_stale(time_s) or (track.max_age_s == math.inf and track.fault) for track in self._held)

    def set_back(self, by_s: float, now_s: float) -> None:
        """The machine's clock has been set back, by at least this much."""
        for track in self._every_track:
            track.set_back(by_s)
        for track in self._labels:
            track.forget_after(now_s)

    def forget_after(self, time_s: float) -> None:
        for track in self._every_track:
            track.forget_after(time_s)

    def state(self) -> State:
        return {_key(track.binding): track.state() for track in self._every_track}

    def restore(self, state: State) -> None:
        for track in self._every_track:
            if saved := state.get(_key(track.binding)):
                track.restore(saved)


def _withdraw(track: Track, trouble: str, is_shared: bool, bad: dict[str, str]) -> str:
    """Why its signal has no value."""
    if is_shared and track.recent:
        track.recent.clear()  # the filter has taken samples that are now seen to be false
    if trouble == AWAITING_STEPS:
        return f"{track.binding.signal.name} is {trouble}"
    bad[track.binding.name] = trouble
    return f"{track.binding.signal.name} is bad ({trouble})"


def _is_vouched_for(track: Track, since_s: float) -> bool:
    if track.life is not None:
        return track.life.stamp_s > since_s
    return track.max_age_s == math.inf


def _heartbeat(like: Binding, max_age_s: float) -> Track:
    return Track(Binding(_HEARTBEAT, 0, like.source, "", "", "", 1.0, 0.0, False, max_age_s))


def _key(binding: Binding) -> str:
    """A value is carried over a restart only if it still means the same."""
    return repr((binding.signal.name, binding.source, binding.field, binding.gain, binding.offset))
