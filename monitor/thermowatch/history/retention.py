"""What leaves the history: all that is older than `keep`, and old detail when room is short."""

import sqlite3

from thermowatch.engine.plant import Plant
from thermowatch.history.blocks import ENERGY, RECENT, RESULTS, TIERS, Blocks, Tier

_BLOCKS_AT_A_TIME = 100
_BELIEVED_AFTER_S = 86_400.0
# A window that gets more results is summed up again from all of them, so an asset's last must stay whole.
_OLDEST_TO_SPARE = f"""
SELECT last_s, id FROM blocks AS old WHERE tier = ? AND EXISTS (
    SELECT 1 FROM blocks WHERE asset = old.asset AND tier = {ENERGY.number}
    AND last_s >= (CAST(old.last_s / {RESULTS.block_s} AS INTEGER) + 1) * {RESULTS.block_s}
) ORDER BY last_s LIMIT 1
"""


def kept_from_s(plant: Plant, blocks: Blocks, now_s: float) -> float:
    """On the feed's clock an asset has its own time, which may be years ago."""
    return (min(blocks.newest_s(), now_s) if plant.clock == "feed" else now_s) - plant.storage.keep


def has_leapt(database: sqlite3.Connection, before_s: float, keep_s: float) -> bool:
    """Whether all that would be kept is of the last day. A clock that is years ahead must not wipe out the past."""
    query = "SELECT 1 FROM blocks WHERE tier IN (?, ?) AND last_s >= ? AND first_s <= ? LIMIT 1"
    span_s = before_s - ENERGY.step_s, before_s + keep_s - min(_BELIEVED_AFTER_S, keep_s / 2)
    return not database.execute(query, (RECENT.number, ENERGY.number, *span_s)).fetchone()


def expire(database: sqlite3.Connection, asset: str, before_s: float) -> bool:
    """Remove some of what ended before this time. Says whether there may be more."""
    old = "SELECT id FROM blocks WHERE asset = ? AND tier = ? AND last_s < ? LIMIT ?"
    with database:
        database.execute("DELETE FROM alarms WHERE asset = ? AND cleared_s < ?", (asset, before_s))
        database.execute("DELETE FROM cycles WHERE asset = ? AND end_s < ?", (asset, before_s))
        limits = [(asset, tier.number, before_s - tier.step_s, _BLOCKS_AT_A_TIME) for tier in TIERS]
        return database.executemany(f"DELETE FROM blocks WHERE id IN ({old})", limits).rowcount >= _BLOCKS_AT_A_TIME


def give_way(database: sqlite3.Connection, up_to: Tier, blocks: int) -> bool:
    """Remove the blocks that are oldest for their worth, in tiers up to this one. Says whether there were any."""
    tiers, removed = [tier for tier in TIERS if tier is not RECENT and tier.number <= up_to.number], 0
    with database:
        newest = (database.execute("SELECT max(last_s) FROM blocks WHERE tier = ?", (t.number,)) for t in TIERS)
        now_s = max(found.fetchone()[0] or 0.0 for found in newest)
        oldest = {tier: database.execute(_OLDEST_TO_SPARE, (tier.number,)).fetchone() for tier in tiers}
        while removed < blocks and any(oldest.values()):
            tier = max(filter(oldest.get, tiers), key=lambda tier: (now_s - oldest[tier][0]) / tier.worth)
            removed += database.execute("DELETE FROM blocks WHERE id = ?", oldest[tier][1:]).rowcount
            oldest[tier] = database.execute(_OLDEST_TO_SPARE, (tier.number,)).fetchone()
    return bool(removed)


def used_and_spare_bytes(database: sqlite3.Connection) -> tuple[int, int]:
    """Of the file."""
    size, pages, spare = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_size", "page_count", "freelist_count")
    )
    return (pages - spare) * size, spare * size


def shrink(database: sqlite3.Connection, pages: int) -> None:
    """Hand spare pages back to the disk. Each goes through the write-ahead log, so a full disk takes only a few."""
    database.executescript(f"PRAGMA incremental_vacuum({pages:d})")
