"""Faults that show only in several fields at once: those of a gateway, a bus or a probe string."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from thermowatch.engine.bindings import ERROR_CODE
from thermowatch.engine.habits import RESET_C, zero_is_odd
from thermowatch.engine.track import Track

ALL_ZERO, FROZEN = "all zero", "frozen"
_STILL_S, _STILL_GAPS = 1800.0, 6.0  # a field is still once it has missed so many of its usual changes, for so long
_TOGETHER_GAPS = 3.0
_MISSED_CHANGES = 24.0  # between them: were changes to come by chance, that is once in ten billion


class CrossChecks:
    def __init__(self, tracks: Sequence[Track]) -> None:
        """`tracks` are an asset's measured signals, in the order of their signals."""
        by_source: dict[str, list[Track]] = {}
        for track in tracks:
            by_source.setdefault(track.binding.source, []).append(track)
        self._sources = [own for own in by_source.values() if len(own) > 1]
        self._strings = [string for own in self._sources for string in _strings(own) if len(string) > 1]
        self._flows = [track for track in tracks if track.binding.signal.quantity == "flow"]

    def faults(self, time_s: float) -> dict[Track, str]:
        """Of fields that each pass their own checks."""
        found: dict[Track, str] = {}
        for string in self._strings:
            if _all_read(string, time_s, RESET_C, converted=True):
                found |= dict.fromkeys(_if_any_jumped(string, string), ERROR_CODE)
        for own in self._sources:
            if _all_read(own, time_s, 0.0, converted=False):
                odd = [track for track in own if zero_is_odd(track.binding.signal)]
                found |= dict.fromkeys(_if_any_jumped(odd, own), ALL_ZERO)
            elif still := [track for track in own if track.habit.time_s - track.habit.changed_s >= _STILL_S]:
                found |= dict.fromkeys(self._frozen(still, own, time_s), FROZEN)
        return found

    def _frozen(self, still: list[Track], own: list[Track], time_s: float) -> list[Track]:
        """Fields whose noise has stopped together; or a whole source with its flow. One may be at a set point."""
        overdue = [track for track in still if track.habit.is_lively and _missed(track) >= _STILL_GAPS]
        overdue = [track for track in overdue if track.habit.raw and not (track.is_held() or track.trouble(time_s))]
        if len(overdue) < 2:
            return []
        flows = [track.habit for track in self._flows if not track.trouble(time_s)]
        if not flows:
            overdue = [track for track in overdue if not track.binding.signal.may_rest]
        else:  # what lay still in an idle plant gets as long again to stir
            running_s = max(flow.time_s - flow.rested_s for flow in flows)
            overdue = [track for track in overdue if running_s >= max(_STILL_S, _STILL_GAPS * track.habit.gap_s)]
        working = [track for track in own if not track.trouble(time_s)]
        is_whole = set(working) <= set(still)
        has_flow = any(track in self._flows for track in overdue)
        if is_whole and has_flow and len(overdue) > 1 and sum(map(_missed, overdue)) >= _MISSED_CHANGES:
            return working
        noisy = [track for track in overdue if track.habit.is_noisy]
        for first in noisy:
            together = [track for track in noisy if _stopped_with(track, first)]
            if len(together) >= (2 if is_whole else 3):
                return working if is_whole else [track for track in overdue if _stopped_with(track, first)]
        return []


def _strings(tracks: list[Track]) -> Iterator[list[Track]]:
    """Thermometers that may share a bus: all of them, and those of each list."""
    thermometers = [track for track in tracks if track.binding.signal.quantity == "temperature"]
    yield thermometers
    for _, listed in groupby(thermometers, lambda track: track.binding.signal.name):
        if len(string := list(listed)) < len(thermometers):
            yield string


def _all_read(tracks: list[Track], time_s: float, number: float, *, converted: bool) -> bool:
    """Whether all that send a number send this one, and there are two."""
    count = 0
    for track in tracks:
        sent = track.sent * track.binding.gain + track.binding.offset if converted else track.sent
        if not (math.isnan(sent) or track.is_stale(time_s)):
            if abs(sent - number) > 1e-6:
                return False
            count += 1
    return count > 1


def _if_any_jumped(telling: list[Track], tracks: list[Track]) -> list[Track]:
    """Fields that have come to one reading by degrees may really be there. Those that all start there are not."""
    telling = [track for track in telling if not math.isnan(track.sent)]
    began_there = len(telling) > 1 and not any(track.habit.changes for track in telling)
    return tracks if began_there or any(track.fault for track in telling) else []


def _missed(track: Track) -> float:
    habit = track.habit
    return (habit.time_s - habit.changed_s) / habit.gap_s if habit.gap_s > 0 else 0.0


def _stopped_with(track: Track, other: Track) -> bool:
    apart_s = abs(track.habit.changed_s - other.habit.changed_s)
    return apart_s <= _TOGETHER_GAPS * min(track.habit.gap_s, other.habit.gap_s)
