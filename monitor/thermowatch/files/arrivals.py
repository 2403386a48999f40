"""What came in and what became of it, as `replay` and `check` tell it."""

import math
from collections import Counter
from collections.abc import Sequence

from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.feed import Feed
from thermowatch.files.names import listed, near_matches

_MAX_UNSEEN_SHOWN = 50
_MEANINGS = {
    "late": "after the result of its time was out, or long after its stamp",
    "future": "stamped too far ahead; is the device's clock, or `timezone`, right?",
    "too_fast": "too many samples were waiting for their time",
    "out_of_order": "older than a sample that was already taken",
    "repeated": "its time had been taken already",
    "retained": "kept by the broker, with no time, so of unknown age",
    "offline": "the gateway is gone: a last will, or what came while `availability` said so",
    "online": "the gateway says on its `availability` topic that it is there",
    "unmatched": "no field in it is wanted",
}


def arrival_tables(engine: Engine, left_out: Counter[str], other_names: Sequence[str]) -> list[Table]:
    """`other_names` are the names in tables that no source took."""
    outcomes: list[list[str | float]] = [
        [name, outcome, f"{count:,}", feed.last_refusals.get(outcome) or _MEANINGS.get(outcome, "")]
        for name, feed in engine.feeds.items()
        for outcome, count in feed.outcomes.most_common()
    ]
    if engine.strays:
        outcomes.append(["", "stray", f"{engine.strays:,}", "on a topic that no source asks for"])
    idle: list[list[str | float]] = [[name, why] for name, feed in engine.feeds.items() for why in feed.idle_settings()]
    unseen = [(feed, field) for feed in engine.feeds.values() for field in sorted(feed.unseen)]
    more = len(unseen) - _MAX_UNSEEN_SHOWN
    tables = [
        Table("Messages and rows", ("source", "outcome", "count", "why"), outcomes),
        Table("Settings without effect", ("source", "why"), idle),
        Table("Left out", ("count", "what"), [[f"{count:,}", why] for why, count in left_out.most_common()]),
        Table(
            "Fields never seen",
            ("source", "field", "what came"),
            [[feed.name, field, _instead(feed, field, other_names)] for feed, field in unseen[:_MAX_UNSEEN_SHOWN]],
            f"And {more:,} more." if more > 0 else "",
        ),
    ]
    return [table for table in tables if table.rows]


def _instead(feed: Feed, field: str, other_names: Sequence[str]) -> str:
    names = [*feed.others, *other_names] if feed.outcomes else list(other_names)
    if near := near_matches(field, names):
        return f"did you mean {' or '.join(map(repr, near))}?"
    if names:
        return f"nothing like it, only {listed(names)}"
    return "no other field" if feed.outcomes else "nothing, on this source"


def why_no_results(engine: Engine, left_out: Counter[str]) -> str | None:
    """After a replay; None if it gave results that are worth having."""
    if cause := why_nothing_matched(engine, left_out):
        return f"nothing matched: {cause}"
    if not any(monitor.latest for monitor in engine.monitors.values()):
        if behind := next((feed for feed in engine.feeds.values() if "late" in feed.last_refusals), None):
            return f"no result: source {behind.name!r}: {behind.last_refusals['late']}"
        return "no result, since the data ends before a multiple of `period` is reached"
    return None


def why_nothing_matched(engine: Engine, left_out: Counter[str]) -> str | None:
    """None if any wanted field came in a message or row that was taken."""
    feeds = list(engine.feeds.values())
    if any(feed.has_matched() and feed.outcomes["accepted"] for feed in feeds):
        return None
    if any(track.good_s > -math.inf for monitor in engine.monitors.values() for track in monitor.inputs.tracks):
        return None
    for feed in feeds:
        for outcome, _ in feed.outcomes.most_common(1):
            if feed.unseen and not feed.has_matched() and outcome not in feed.last_refusals:
                field = min(feed.unseen, key=lambda field: (not near_matches(field, feed.others), field), default="")
                return f"source {feed.name!r} wants {field!r}, which never came; {_instead(feed, field, ())}"
            return f"source {feed.name!r}: {outcome}: {feed.last_refusals.get(outcome) or _MEANINGS.get(outcome)}"
    if engine.strays:
        return f"no message is on a source's `topic` ({listed(engine.topic_filters) or 'none has one'})"
    return next(iter(left_out), "no message came")
