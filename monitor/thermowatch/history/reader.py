"""Reading a history, which a service may be writing."""

import heapq
import math
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

import numpy as np
import orjson

from thermowatch.engine.plant import Plant
from thermowatch.engine.result import Result
from thermowatch.history.blocks import (
    ENERGY,
    FORMAT,
    RECENT,
    RESULTS,
    TIERS,
    Blocks,
    Tier,
    history_files,
    inside,
    summary_tiers,
    window_s,
)
from thermowatch.history.events import LoggedAlarm, LoggedCycle
from thermowatch.history.frame import Frame, joined
from thermowatch.history.layout import Layout
from thermowatch.history.retention import kept_from_s
from thermowatch.history.summary import as_summary, coarser, energies, summary_columns

_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 14_400, 43_200, 86_400, 172_800, 691_200)
_ALARMS = "FROM alarms WHERE asset = ? AND (cleared_s IS NULL OR cleared_s >= ?) AND raised_s < ?"


class Span(NamedTuple):
    """It includes its start, and not its end."""

    from_s: float = -math.inf
    to_s: float = math.inf


class Stored(NamedTuple):
    result: Result
    layout: Layout


class Firings(NamedTuple):
    asset: str
    alarm: str
    times: int
    last_raised_s: float
    severity: str  # of that last one


class Overview(NamedTuple):
    """An asset over a span, in few enough rows to draw. A time with no result has no row."""

    summary: Frame  # with the `summary_columns` of its layout
    steps_s: np.ndarray  # how long each row stands for. Old rows are longer where their detail has given way


@contextmanager
def stored_history(plant: Plant) -> Iterator["History"]:
    """That of the plant's storage folder, with all its shards."""
    with ExitStack() as stack:
        databases = []
        for path in history_files(plant.storage_folder):
            with FORMAT.explained(path):
                databases.append(stack.enter_context(closing(FORMAT.connect(path, "ro"))))
        yield History(plant, databases, time.time())


class History:
    def __init__(self, plant: Plant, databases: Sequence[sqlite3.Connection], now_s: float | None = None) -> None:
        """With `now_s`, nothing that is older than the plant's `keep` is given, though it may still be stored."""
        self.plant, self._databases, self._now_s = plant, databases, now_s

    def extent(self, asset: str, *, of_results: bool = False) -> Span | None:
        """From the first that is held of it to the end of its last result's period; None if there is nothing."""
        with self._reading(asset, Span()) as (places, kept):
            first_s, last_s = math.inf, max((blocks.newest_s() for blocks in places), default=-math.inf)
            for tier in (RESULTS,) if of_results else TIERS:
                if (start_s := _first_s(places, tier)) + tier.step_s <= first_s:  # a step begins before its results
                    first_s = start_s
        if first_s == math.inf or last_s < kept.from_s:
            return None
        return Span(max(first_s, kept.from_s), last_s + self.plant.assets[asset].wiring.period_s)

    def layouts(self, asset: str, span: Span) -> list[Layout]:
        """Of its results."""
        with self._reading(asset, span) as (places, span):
            found = (each for blocks in places for tier in (RESULTS, RECENT) for each in blocks.layouts(tier, *span))
            return list(dict.fromkeys(found))

    def results(self, assets: Iterable[str], span: Span) -> Iterator[Stored]:
        """In time order."""
        return heapq.merge(*(self._results(asset, span) for asset in assets), key=lambda stored: stored.result.time_s)

    def result_at(self, asset: str, time_s: float) -> Stored | None:
        """The result that stood at that time."""
        period_s = self.plant.assets[asset].wiring.period_s
        for back_s in (period_s, RESULTS.block_s):  # the period may have been longer then
            frames = [frame for window in self.windows(asset, Span(time_s - back_s, time_s + 1e-3)) for frame in window]
            if frames:
                frame = max(frames, key=lambda frame: frame.times_s[-1])
                stands = time_s < frame.times_s[-1] + frame.layout.period_s
                return next(_unfolded(asset, frame.take(np.array([-1])))) if stands else None
        return None

    def windows(self, asset: str, span: Span) -> Iterator[list[Frame]]:
        """Its results, a window at a time, since a long read would keep the service from emptying its log."""
        length_s = window_s(self.plant.assets[asset].wiring.period_s)
        with self._reading(asset, span) as (places, span):
            extents = [each for blocks in places for tier in (RESULTS, RECENT) for each in blocks.extents(tier, *span)]
        windows = {at for first, last in extents for at in range(int(first // length_s), int(last // length_s) + 1)}
        for window in sorted(windows):
            part = Span(max(window * length_s, span.from_s), min((window + 1) * length_s, span.to_s))
            with self._reading(asset, part) as (places, _):
                frames = joined([frame for blocks in places for frame in blocks.results(*part)], latest_only=True)
            yield frames

    def overview(self, asset: str, layout: Layout, span: Span, rows: int) -> Overview:
        """In about so many rows at most, with this layout's columns."""
        wanted_s = (span.to_s - span.from_s) / rows
        step_s = next((each for each in _STEPS_S if each >= wanted_s), _STEPS_S[-1]) * (wanted_s > layout.period_s)
        tiers = [RESULTS, *summary_tiers(layout.period_s)]
        tiers = tiers[max(at for at, tier in enumerate(tiers) if tier.step_s <= step_s) :]
        parts = [Overview(Frame(layout, np.empty(0), np.empty((len(summary_columns(layout)), 0))), np.empty(0))]
        with self._reading(asset, span) as (places, (from_s, to_s)):
            # What lies before a tier's first block may have given way, and is then taken from the next.
            for tier, next_tier in zip(tiers, [*tiers[1:], None], strict=True):
                row_s = max(step_s, tier.step_s)
                next_s = max(row_s, next_tier.step_s) if next_tier else 0.0
                start_s = _down_to(from_s, row_s or layout.period_s)
                found = [
                    each for blocks in places for each in _with_recent(blocks, tier, Span(start_s, to_s), as_summary)
                ]
                for whole in joined([_conformed(frame, layout) for frame in found]):
                    whole = coarser(whole, row_s) if row_s else whole
                    parts.insert(0, Overview(whole, np.full(len(whole.times_s), max(row_s, layout.period_s))))
                if (to_s := min(to_s, _down_to(_first_s(places, tier), next_s))) <= from_s:
                    break
        frames, steps_s = zip(*parts, strict=True)
        times_s, numbers = np.concatenate([f.times_s for f in frames]), np.hstack([f.numbers for f in frames])
        return Overview(Frame(layout, times_s, numbers), np.concatenate(steps_s))

    def energies(self, asset: str, span: Span) -> list[Frame]:
        """By the quarter of an hour, as `summary.energies` gives them."""
        with self._reading(asset, span) as (places, span):
            return joined([frame for blocks in places for frame in _with_recent(blocks, ENERGY, span, energies)])

    def alarms(self, assets: Iterable[str], span: Span) -> list[LoggedAlarm]:
        """Those that were raised at any time in the span, the earliest first."""
        return [LoggedAlarm(*row) for row in self._events(f"SELECT * {_ALARMS}", assets, span)]

    def latest_alarms(self, asset: str, alarm: str, span: Span, count: int) -> list[LoggedAlarm]:
        """Likewise, of one name."""
        query = f"SELECT * {_ALARMS} AND alarm = ? ORDER BY raised_s DESC LIMIT ?"
        return [LoggedAlarm(*row) for row in self._events(query, [asset], span, alarm, count)[-count:]]

    def firings(self, asset: str, span: Span) -> list[Firings]:
        """For each name among those alarms."""
        wanted = "alarm, count(*), max(raised_s), severity"
        query = f"SELECT {wanted} {_ALARMS} AND (? OR cleared_s IS NOT NULL) GROUP BY alarm"
        found: dict[str, Firings] = {}
        with self._reading(asset, span) as (places, kept):
            for blocks in (places := sorted(places, key=Blocks.newest_s)):
                is_home = blocks is places[-1]  # the open entries of a shard that it has left have gone with it
                for alarm, count, *last in blocks.database.execute(query, (blocks.asset, *kept, is_home)):
                    found[alarm] = Firings(asset, alarm, count + (found[alarm].times if alarm in found else 0), *last)
        return list(found.values())

    def cycles(self, assets: Iterable[str], span: Span) -> list[LoggedCycle]:
        """Those that reach into the span, the earliest first."""
        query = "SELECT * FROM cycles WHERE asset = ? AND end_s > ? AND start_s < ?"
        return [LoggedCycle(*row) for row in self._events(query, assets, span)]

    def _events(self, query: str, assets: Iterable[str], span: Span, *more: object) -> list[tuple]:
        """An alarm that an asset left raised in a shard ends there, unless the next shard has carried it on."""
        latest: dict[tuple, tuple] = {}
        for asset in assets:
            with self._reading(asset, span) as (places, kept):
                for blocks in (places := sorted(places, key=Blocks.newest_s)):
                    for _, start_s, detail, *rest in blocks.database.execute(query, (blocks.asset, *kept, *more)):
                        name = detail if isinstance(detail, str) else ""
                        if name and rest[0] is None and blocks is not places[-1]:
                            rest[0] = left_s = blocks.newest_s() + self.plant.assets[asset].wiring.period_s
                            if left_s < kept.from_s:
                                continue
                        latest[asset, start_s, name] = (asset, start_s, detail, *rest)
        return sorted(latest.values(), key=lambda row: row[1])

    def _results(self, asset: str, span: Span) -> Iterator[Stored]:
        for frames in self.windows(asset, span):
            yield from heapq.merge(*(_unfolded(asset, each) for each in frames), key=lambda each: each.result.time_s)

    @contextmanager
    def _reading(self, asset: str, span: Span) -> Iterator[tuple[list[Blocks], Span]]:
        """Each place that may hold some of it, as it is at one moment, and the part of the span that is kept."""
        names = list(filter(None, (self.plant.assets[asset].renamed_from, asset)))
        places = [Blocks(database, name) for database in self._databases for name in names]
        with FORMAT.explained(self.plant.storage_folder), ExitStack() as stack:
            for database in self._databases:
                stack.enter_context(database).execute("BEGIN")
            if self._now_s is not None and places:
                kept_s = max(kept_from_s(self.plant, blocks, self._now_s) for blocks in places)
                span = Span(max(span.from_s, kept_s), span.to_s)
            yield places, span


def _first_s(places: Sequence[Blocks], tier: Tier) -> float:
    """Where a tier begins, with the results that are not in it yet."""
    starts_s = (blocks.end_s(each, latest=False) for blocks in places for each in (tier, RECENT))
    return min((start_s for start_s in starts_s if start_s is not None), default=math.inf)


def _down_to(time_s: float, step_s: float) -> float:
    return time_s // step_s * step_s if step_s and math.isfinite(time_s) else time_s


def _with_recent(blocks: Blocks, tier: Tier, span: Span, summed: Callable[[Frame], Frame]) -> list[Frame]:
    """A tier's rows. Where results have come that are not in it yet, they are summed up now."""
    if tier is RESULTS:
        return list(map(summed, blocks.results(*span)))
    frames, length_s = blocks.frames(tier, *span), max(tier.step_s, window_s(0.0))
    extents = blocks.extents(RECENT, *span)
    if extents:
        frames = joined(frames)
        steps = sorted({at for a, b in extents for at in range(int(a // length_s), int(b // length_s) + 1)})
        for run in np.split(steps, np.flatnonzero(np.diff(steps) > 1) + 1):
            from_s, to_s = float(run[0] * length_s), float((run[-1] + 1) * length_s)
            recent = map(summed, blocks.results(from_s, to_s))
            frames = [*inside(frames, -math.inf, from_s), *recent, *inside(frames, to_s, math.inf)]
    return inside(frames, *span)


def _conformed(summary: Frame, layout: Layout) -> Frame:
    """With another layout's columns. Those that it lacks are unknown, as is a class whose words have changed."""
    if summary.layout is layout:
        return summary
    changed = {value.name for value in set(layout.values) - set(summary.layout.values)}
    places = {each[:2]: at for at, each in enumerate(summary_columns(summary.layout))}
    wanted = [-1 if each.column.value in changed else places.get(each[:2], -1) for each in summary_columns(layout)]
    return Frame(layout, summary.times_s, np.vstack([summary.numbers, np.full(len(summary.times_s), np.nan)])[wanted])


def _unfolded(asset: str, frame: Frame) -> Iterator[Stored]:
    for time_s, row, note in zip(frame.times_s.tolist(), frame.numbers.T, frame.notes, strict=True):
        yield Stored(frame.layout.result(asset, time_s, row.tolist(), orjson.loads(note)), frame.layout)
