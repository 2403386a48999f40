"""All of one asset's tracks, read together as a snapshot."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from thermowatch.contract import Label, Signal, Snapshot
from thermowatch.engine.bindings import OUT_OF_RANGE, Binding
from thermowatch.engine.counters import AWAITING_STEPS
from thermowatch.engine.crosschecks import CrossChecks
from thermowatch.engine.plant import Asset
from thermowatch.engine.track import LabelTrack, Track
from thermowatch.learning.state import State

_HEARTBEAT = Signal("heartbeat", "number", "Any message of a change-only source.")

_Read = tuple[list[float], list[float], bool, str | None]  # values, their stamps, whether any is fresh, why one lacks


class _Wired(NamedTuple):
    name: str
    many: bool
    tracks: list[Track]
    # The parts of each entry: several for a sum, and none for a constant. None if each entry is just one field.
    entries: list[list[Track]] | None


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
        self._wired: list[_Wired] = []
        self._unwired, in_order = _unwired(asset.kind.signals, frozenset(asset.wiring.counts)), list[Track]()
        for signal in asset.kind.signals:
            if not signal.label and signal.name in asset.wiring.counts:
                in_order += (own := [track for track in self._held if track.binding.signal.name == signal.name])
                entries = [[t for t in own if t.binding.entry == at] for at in range(asset.wiring.counts[signal.name])]
                is_plain = entries == [[track] for track in own if track.binding.weight == 1]
                self._wired.append(_Wired(signal.name, signal.many, own, None if is_plain else entries))
                for at, track in enumerate(own):
                    track.habit.neighbours = tuple(t.habit for t in (*own[max(at - 1, 0) : at], *own[at + 1 : at + 2]))
        self._crosschecks = CrossChecks(in_order)

    def snapshot(self, time_s: float, elapsed_s: float) -> tuple[Snapshot, dict[str, str]]:
        """The snapshot, and why each bad field is bad."""
        values, lists, stamps_s, why = map(dict.copy, self._unwired)
        snapshot = Snapshot(time_s, elapsed_s, values, lists, stamps_s, set(), why, [])
        bad: dict[str, str] = {}
        for track in self._totals:
            track.coast(time_s)
        shared = self._crosschecks.faults(time_s)
        for name, many, tracks, entries in self._wired:
            if entries is None:
                numbers, stamps_s[name], is_fresh, why_not = _read(tracks, snapshot, shared, bad)
            else:
                numbers, stamps_s[name], is_fresh, why_not = self._sum_up(name, entries, snapshot, shared, bad)
            if is_fresh:
                snapshot.fresh.add(name)
            if many:
                lists[name] = numbers
            else:
                values[name] = numbers[0]
                if why_not:
                    why[name] = why_not
        if self._labels:
            self._hand_over_labels(snapshot, bad)
        return snapshot, bad

    def _sum_up(
        self, name: str, entries: list[list[Track]], snapshot: Snapshot, shared: dict[Track, str], bad: dict[str, str]
    ) -> _Read:
        totals, stamps_s, is_any_fresh, why = list[float](), [], False, None
        for parts in entries:
            if not parts:
                total, stamp_s, is_fresh = self._constants[name, len(totals)], snapshot.time_s, True
            else:
                numbers, own_stamps_s, is_fresh, why_not = _read(parts, snapshot, shared, bad)
                total = sum(track.binding.weight * number for track, number in zip(parts, numbers, strict=True))
                stamp_s, why, (low, high) = max(own_stamps_s), why_not or why, parts[0].binding.signal.limits
                if len(parts) > 1 and (total < low or total > high):
                    bad |= {track.binding.name: OUT_OF_RANGE for track in parts}
                    total, why = math.nan, f"{name} is bad ({OUT_OF_RANGE})"
            totals.append(total)
            stamps_s.append(stamp_s)
            is_any_fresh |= is_fresh and total == total
        return totals, stamps_s, is_any_fresh, why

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


@cache
def _unwired(signals: tuple[Signal, ...], wired: frozenset[str]) -> tuple[dict[str, Any], ...]:
    """A snapshot's values, lists, stamps and reasons, for the signals that an asset lacks."""
    lacking = [signal for signal in signals if not signal.label and signal.name not in wired]
    singles = [signal.name for signal in lacking if not signal.many]
    lists: dict[str, Any] = {signal.name: [] for signal in lacking if signal.many}
    why = {name: f"no {name} signal" for name in singles}
    return dict.fromkeys(singles, math.nan), lists, {signal.name: [] for signal in lacking}, why


def _read(tracks: list[Track], snapshot: Snapshot, shared: dict[Track, str], bad: dict[str, str]) -> _Read:
    values, stamps_s, is_fresh, why, time_s = [], [], False, None, snapshot.time_s
    for track in tracks:
        is_in_doubt = shared or track.fault or time_s - track.stamp_s > track.max_age_s
        if is_in_doubt and (trouble := track.trouble(time_s) or shared.get(track)):
            why = _withdraw(track, trouble, track in shared, bad)
            values.append(math.nan)
            stamps_s.append(-math.inf)
        else:
            values.append(track.smoothed(time_s) if track.recent else track.good)
            stamps_s.append(track.good_s)
            if not is_fresh:  # a change-only point that is quiet is still being measured
                is_fresh = track.good_s > track.seen_s or _is_vouched_for(track, time_s - snapshot.elapsed_s)
            track.seen_s = track.good_s
    return values, stamps_s, is_fresh, why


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
