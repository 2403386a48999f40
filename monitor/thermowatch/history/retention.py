"""What leaves the history: all that is older than `keep`, and old detail when room is short."""

import sqlite3

from thermowatch.engine.plant import Plant
from thermowatch.history.blocks import RECENT, TIERS, Blocks, Tier

_BLOCKS_AT_A_TIME = 100


def kept_from_s(plant: Plant, blocks: Blocks, now_s: float) -> float:
    """On the feed's clock an asset has its own time, which may be years ago."""
    return (min(blocks.newest_s(), now_s) if plant.clock == "feed" else now_s) - plant.storage.keep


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
    ends = "SELECT (SELECT min(last_s) FROM blocks WHERE tier = ?1), (SELECT max(last_s) FROM blocks WHERE tier = ?1)"
    removed = 0
    with database:
        while removed < blocks:
            ends_s = {tier: database.execute(ends, (tier.number,)).fetchone() for tier in TIERS}
            held = [tier for tier, (oldest_s, _) in ends_s.items() if oldest_s is not None]
            if not (tiers := [tier for tier in held if tier is not RECENT and tier.number <= up_to.number]):
                break
            now_s = max(ends_s[tier][1] for tier in held)
            tier = max(tiers, key=lambda tier: (now_s - ends_s[tier][0]) / tier.worth)
            oldest = "SELECT id FROM blocks WHERE tier = ? ORDER BY last_s LIMIT 1"
            removed += database.execute(f"DELETE FROM blocks WHERE id = ({oldest})", (tier.number,)).rowcount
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
