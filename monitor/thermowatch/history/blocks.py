"""The history file: its format, and the blocks that hold each asset's frames."""

import logging
import math
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from thermowatch.database import Damaged, Format, files_named
from thermowatch.history.frame import Frame, joined, packed, unpacked
from thermowatch.history.layout import Layout, read_layout
from thermowatch.history.summary import ENERGY_STEP_S

log = logging.getLogger(__name__)
FILE_NAME = "history.db"
FORMAT = Format(
    b"thwh",
    1,
    """
    PRAGMA auto_vacuum = INCREMENTAL;
    CREATE TABLE layouts (id INTEGER PRIMARY KEY, data BLOB NOT NULL UNIQUE);
    CREATE TABLE blocks (
        id INTEGER PRIMARY KEY, asset TEXT NOT NULL, tier INTEGER NOT NULL, first_s REAL NOT NULL,
        last_s REAL NOT NULL, layout INTEGER NOT NULL, data BLOB NOT NULL
    );
    CREATE INDEX blocks_of_asset ON blocks (asset, tier, last_s, first_s, layout);
    CREATE INDEX blocks_by_age ON blocks (tier, last_s);
    CREATE TABLE alarms (
        asset TEXT NOT NULL, raised_s REAL NOT NULL, alarm TEXT NOT NULL, cleared_s REAL, severity TEXT NOT NULL,
        worst_level REAL, message TEXT NOT NULL, worst_message TEXT NOT NULL, PRIMARY KEY (asset, raised_s, alarm)
    ) WITHOUT ROWID;
    CREATE TABLE cycles (
        asset TEXT NOT NULL, start_s REAL NOT NULL, end_s REAL NOT NULL, mode TEXT NOT NULL, energy_j REAL NOT NULL,
        merit REAL, thickness_m REAL, known_ratio REAL NOT NULL, PRIMARY KEY (asset, start_s)
    ) WITHOUT ROWID;
    """,
    "Put a backup in its place, or move it away.",
)
_HOUR_S, _DAY_S = 3600.0, 86_400.0
_QUICK_PERIOD_S = 12.0


class Tier(NamedTuple):
    """How finely a block tells its time."""

    number: int
    step_s: float  # 0 for the results themselves
    block_s: float  # the longest that one block spans
    worth: float  # when room is short, it is kept this many times as long as the results are


RECENT = Tier(0, 0.0, 4 * _HOUR_S, math.inf)  # results as they were written, a few at a time, and not yet summed up
RESULTS = Tier(1, 0.0, 4 * _HOUR_S, 1)
MINUTES = Tier(2, 60.0, 4 * _HOUR_S, 4)
QUARTERS = Tier(3, 900.0, _DAY_S, 16)
WATCHES = Tier(4, 4 * _HOUR_S, 16 * _DAY_S, 256)
ENERGY = Tier(5, ENERGY_STEP_S, 4 * _DAY_S, 1024)
TIERS = (RECENT, RESULTS, MINUTES, QUARTERS, WATCHES, ENERGY)


def summary_tiers(period_s: float) -> tuple[Tier, ...]:
    return (MINUTES, QUARTERS, WATCHES) if period_s <= _QUICK_PERIOD_S else (QUARTERS, WATCHES)


def window_s(period_s: float) -> float:
    """Results are gathered into a block, and summed up, for this long at a time."""
    return QUARTERS.step_s if period_s <= _QUICK_PERIOD_S else RESULTS.block_s


def history_files(root: Path) -> list[Path]:
    return files_named(FILE_NAME, root)


_TOUCHING = "asset = ? AND tier = ? AND last_s >= ? AND last_s < ? AND first_s < ?"


class Blocks:
    """One asset's, in one file. A span includes its start, and not its end."""

    def __init__(self, database: sqlite3.Connection, asset: str) -> None:
        self.database, self.asset = database, asset

    def frames(self, tier: Tier, from_s: float, to_s: float) -> list[Frame]:
        """Of each block that reaches into the span, whole, and in the order in which they were written."""
        query = (
            "SELECT first_s, layouts.data, blocks.data FROM blocks JOIN layouts ON layouts.id = layout "
            f"WHERE {_TOUCHING} ORDER BY blocks.id"
        )
        frames = []
        for first_s, layout, block in self.database.execute(query, self._touching(tier, from_s, to_s)).fetchall():
            try:
                frames.append(unpacked(read_layout(layout), block))
            except Damaged as why:
                log.error(
                    "the history of %s from %s is left out, as %s", self.asset, np.datetime64(int(first_s), "s"), why
                )
        return frames

    def results(self, from_s: float, to_s: float) -> list[Frame]:
        """Where a time has had two results, the later stands."""
        frames = [frame for tier in (RESULTS, RECENT) for frame in self.frames(tier, from_s, to_s)]
        return inside(joined(frames, latest_only=True), from_s, to_s)

    def extents(self, tier: Tier, from_s: float = -math.inf, to_s: float = math.inf) -> list[tuple[float, float]]:
        """The first and the last time of each block that reaches into the span."""
        query = f"SELECT first_s, last_s FROM blocks WHERE {_TOUCHING} ORDER BY last_s"
        return self.database.execute(query, self._touching(tier, from_s, to_s)).fetchall()

    def layouts(self, tier: Tier, from_s: float, to_s: float) -> list[Layout]:
        query = f"SELECT data FROM layouts WHERE id IN (SELECT layout FROM blocks WHERE {_TOUCHING})"
        return [read_layout(data) for (data,) in self.database.execute(query, self._touching(tier, from_s, to_s))]

    def end_s(self, tier: Tier, *, latest: bool) -> float | None:
        """The tier's last time, or its first."""
        query = "SELECT last_s, first_s FROM blocks WHERE asset = ? AND tier = ? ORDER BY last_s" + " DESC" * latest
        found = self.database.execute(f"{query} LIMIT 1", (self.asset, tier.number)).fetchone()
        return found and found[not latest]

    def newest_s(self) -> float:
        ends_s = (self.end_s(tier, latest=True) for tier in TIERS)
        return max((end_s for end_s in ends_s if end_s is not None), default=-math.inf)

    def add(self, tier: Tier, frame: Frame, block_s: float) -> None:
        """As a block for each span of `block_s` that it reaches into."""
        layout, times_s = frame.layout.as_json, frame.times_s.tolist()
        first_s, last_s = min(times_s), max(times_s)
        if last_s // block_s * block_s > first_s:
            for start_s in sorted({time_s // block_s * block_s for time_s in times_s}):
                self.add(tier, frame.within(start_s, start_s + block_s), block_s)
            return
        insert = "INSERT INTO blocks SELECT NULL, ?, ?, ?, ?, id, ? FROM layouts WHERE data = ?"
        row = self.asset, tier.number, first_s, last_s, packed(frame, tightly=tier is not RECENT), layout
        if not self.database.execute(insert, row).rowcount:
            self.database.execute("INSERT INTO layouts (data) VALUES (?)", (layout,))
            self.database.execute(insert, row)

    def remove(self, tier: Tier, from_s: float, to_s: float) -> None:
        """Each block that reaches into the span."""
        self.database.execute(f"DELETE FROM blocks WHERE {_TOUCHING}", self._touching(tier, from_s, to_s))

    def replace(self, tier: Tier, from_s: float, to_s: float, frames: Iterable[Frame]) -> list[Frame]:
        """Put these in place of a span of a summary. Gives all that the blocks round the span then hold."""
        start_s = from_s // tier.block_s * tier.block_s
        old = self.frames(tier, start_s, start_s + tier.block_s)
        self.remove(tier, start_s, start_s + tier.block_s)
        wholes = joined([*inside(old, start_s, from_s), *frames, *inside(old, to_s, math.inf)])
        for frame in wholes:
            self.add(tier, frame, tier.block_s)
        return wholes

    def _touching(self, tier: Tier, from_s: float, to_s: float) -> tuple[str, int, float, float, float]:
        return self.asset, tier.number, from_s, to_s + tier.block_s, to_s


def inside(frames: Iterable[Frame], from_s: float, to_s: float) -> list[Frame]:
    parts = (frame.within(from_s, to_s) for frame in frames)
    return [part for part in parts if len(part.times_s)]
