"""The filters to subscribe to. A broker may send a message once for each that matches, so none may overlap."""

from collections.abc import Iterable


def without_overlaps(filters: Iterable[str]) -> list[str]:
    """Any two filters that a topic could match are replaced by the narrowest that covers both."""
    wide: list[list[str]] = []
    exact: list[list[str]] = []
    for text in sorted(set(filters)):
        levels = text.split("/")
        if not {"+", "#"} & set(levels):
            exact.append(levels)
            continue
        while other := next((other for other in wide if _overlap(levels, other)), None):
            wide.remove(other)
            levels = _cover(levels, other)
        wide.append(levels)
    uncovered = (levels for levels in exact if not any(_overlap(levels, other) for other in wide))
    return sorted("/".join(levels) for levels in (*wide, *uncovered))


def _overlap(one: list[str], other: list[str]) -> bool:
    for level, (a, b) in enumerate(zip(one, other, strict=False)):
        if level == 0 and a != b and "$" in (a[:1], b[:1]):
            return False  # no wildcard matches the broker's own topics
        if "#" in (a, b):
            return True
        if a != b and "+" not in (a, b):
            return False
    return one[len(other) :] + other[len(one) :] in ([], ["#"])


def _cover(one: list[str], other: list[str]) -> list[str]:
    levels: list[str] = []
    for a, b in zip(one, other, strict=False):
        if "#" in (a, b):
            return [*levels, "#"]
        levels.append(a if a == b else "+")
    return levels if len(one) == len(other) else [*levels, "#"]
