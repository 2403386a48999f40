"""Results into a history file: first a few at a time, and later gathered into blocks and summed up.

Everything is kept by asset and time, and what is written again takes the place of what was there. So the results that
a service works out a second time after a crash leave the history as it was.
"""

import sqlite3
from array import array
from typing import Any

import numpy as np
import orjson

from thermowatch.engine.engine import Engine
from thermowatch.engine.result import Result
from thermowatch.history.blocks import ENERGY, RECENT, RESULTS, WATCHES, Blocks, summary_tiers, window_s
from thermowatch.history.events import Events
from thermowatch.history.frame import Frame
from thermowatch.history.layout import Layout, layout_of
from thermowatch.history.summary import as_summary, coarser, energies

MAX_WAITING_RESULTS = 10_000


class _Waiting:
    """One asset's results that are not written yet."""

    __slots__ = ("cells", "layout", "note", "notes", "packed_note", "times_s", "window", "window_s")

    def __init__(self, layout: Layout) -> None:
        self.layout, self.window_s = layout, window_s(layout.period_s)
        self.window: float | None = None  # the start of the latest result's
        self.note: list[Any] = []
        self.packed_note = b""
        self.clear()

    def clear(self) -> None:
        self.times_s, self.cells = array("d"), array("d")
        self.notes: list[bytes] = []

    def add(self, result: Result) -> None:
        self.cells.fromlist(self.layout.row(result))
        self.times_s.append(result.time_s)
        if (note := self.layout.note(result)) != self.note:
            self.note, self.packed_note = note, bytes(memoryview(orjson.dumps(note)))  # orjson's own hold on to more
        self.notes.append(self.packed_note)

    def frame(self) -> Frame:
        numbers = np.array(self.cells).reshape(len(self.times_s), -1).T
        return Frame(self.layout, np.array(self.times_s), numbers, self.notes)


class Writer:
    """Each method that is given the database makes one transaction. If that fails, it can be called again."""

    def __init__(self, engine: Engine, database: sqlite3.Connection) -> None:
        self._assets = {name: _Waiting(layout_of(monitor)) for name, monitor in engine.monitors.items()}
        self._events = Events(database)
        self.waiting_assets: set[str] = set()
        self.waiting_results = 0
        self._ended: dict[tuple[str, float, float], None] = {}  # windows to gather, in order: asset, start and length
        query = "SELECT DISTINCT asset, CAST(first_s / ?1 AS INTEGER) * ?1 FROM blocks WHERE tier = ?2"
        for asset, start_s in database.execute(query, (window_s(0.0), RECENT.number)):
            length_s = self._assets[asset].window_s if asset in self._assets else RECENT.block_s
            self._ended[asset, start_s // length_s * length_s, length_s] = None

    def add(self, result: Result) -> None:
        waiting = self._assets[result.asset]
        if (window := result.time_s // waiting.window_s * waiting.window_s) != waiting.window:
            self._end_window(result.asset)
            waiting.window = window
        waiting.add(result)
        self._events.add(result)
        self.waiting_assets.add(result.asset)
        self.waiting_results += 1

    def write(self, database: sqlite3.Connection) -> None:
        """All that waits."""
        with database:
            for asset in self.waiting_assets:
                waiting = self._assets[asset]
                Blocks(database, asset).add(RECENT, waiting.frame(), waiting.window_s)
            self._events.write(database)
        for asset in self.waiting_assets:
            self._assets[asset].clear()
        self._events.forget_written()
        self.waiting_assets, self.waiting_results = set(), 0

    def end_windows(self) -> None:
        """No more results are coming for now."""
        for asset in self._assets:
            self._end_window(asset)

    def can_gather(self) -> bool:
        return bool(self._ended)

    def gather(self, database: sqlite3.Connection, windows: int) -> None:
        """Gather some of the windows that have ended."""
        batch = [key for key, _ in zip(self._ended, range(windows), strict=False)]
        if any(asset in self.waiting_assets and self._waits_in(asset, *window) for asset, *window in batch):
            self.write(database)
        with database:
            for asset, start_s, length_s in batch:
                _gather(Blocks(database, asset), start_s, length_s)
        for key in batch:
            del self._ended[key]

    def _waits_in(self, asset: str, start_s: float, length_s: float) -> bool:
        return any(start_s <= time_s < start_s + length_s for time_s in self._assets[asset].times_s)

    def _end_window(self, asset: str) -> None:
        waiting = self._assets[asset]
        if waiting.window is not None:
            self._ended[asset, waiting.window, waiting.window_s] = None
        waiting.window = None


def _gather(blocks: Blocks, from_s: float, length_s: float) -> None:
    to_s = from_s + length_s
    extents = [extent for tier in (RECENT, RESULTS) for extent in blocks.extents(tier, from_s, to_s)]
    if any(first_s < from_s or last_s >= to_s for first_s, last_s in extents):  # the asset had a longer period then
        from_s = from_s // RESULTS.block_s * RESULTS.block_s
        to_s = from_s + RESULTS.block_s
    results = blocks.results(from_s, to_s)
    for tier in (RECENT, RESULTS):
        blocks.remove(tier, from_s, to_s)
    if not results:
        return
    for frame in results:
        blocks.add(RESULTS, frame, RESULTS.block_s)
    blocks.replace(ENERGY, from_s, to_s, map(energies, results))
    finer = list(map(as_summary, results))
    for tier in summary_tiers(min(frame.layout.period_s for frame in results)):
        if tier is WATCHES:  # a step of this is longer than a quick asset's window
            from_s = from_s // tier.step_s * tier.step_s
            to_s = from_s + tier.step_s
        steps = [coarser(part, tier.step_s) for frame in finer if len((part := frame.within(from_s, to_s)).times_s)]
        finer = blocks.replace(tier, from_s, to_s, steps)
