"""Which points make up one asset: by their devices, and by the word in which like names differ."""

from collections.abc import Iterator, Sequence

from thermowatch.setup.kinds import finder
from thermowatch.setup.matching import FoundAsset
from thermowatch.setup.points import Point
from thermowatch.setup.vocabulary import EQUIPMENT
from thermowatch.setup.words import meaning

_MOST_SPLITS = 12  # that are tried of one set of points
_MOST_SHARED = 300
_LEAST_WEIGHT = 1.5  # more than two hints
_LONG_LIST = 4  # more probes or fans than this say no more

Parts = dict[str, list[Point]]  # by label; "" has those without one


class Grouping:
    def __init__(self, kinds: Sequence[str], is_wanted: bool) -> None:
        """`is_wanted` says that the kinds were asked for, so that a hint of one is enough."""
        self._kinds, self._is_wanted = [kind for kind in kinds if finder(kind)], is_wanted

    def assets(self, points: Sequence[Point]) -> list[FoundAsset]:
        found = self._split(points, [], "")
        for kind in self._kinds if self._is_wanted else ():
            if all(asset.kind != kind for asset in found):
                found += finder(kind).find(_left(points, found), [], True)
        return found

    def _split(self, points: Sequence[Point], shared: list[Point], label: str) -> list[FoundAsset]:
        for parts, is_by_device in _splits(points):
            able = {name: part for name, part in parts.items() if name and self._best(part, [], self._kinds)}
            if len(able) < (1 if is_by_device else 2) or self._are_halves(able, parts.get("", [])):
                continue
            # A part that is named as a piece of equipment is another asset, though too little of it is here.
            rest = [
                point
                for name, part in parts.items()
                for point in part
                if name not in able and not (name and point.equipment)
            ]
            common = rest if is_by_device else parts.get("", [])
            found = [
                asset
                for name, part in able.items()
                for asset in self._split(part, [*common, *shared][:_MOST_SHARED], _joined(label, name, len(able)))
            ]
            return found + self._split(_left(rest, found), shared, label) if rest else found
        return self._whole(points, shared, label)

    def _are_halves(self, parts: Parts, rest: list[Point]) -> bool:
        """As the two sides of an exchanger are: each might be a poor asset, and together they are a good one."""
        both = [point for part in parts.values() for point in part]
        if len(parts) != 2 or not (whole := self._best(both, rest, self._kinds)):
            return False
        halves = [self._best(part, [], self._kinds)[0] for part in parts.values()]
        is_of_both = all(any(point.field in whole[0].fields for point in part) for part in parts.values())
        return is_of_both and all(half.kind != whole[0].kind and weight(half) < weight(whole[0]) for half in halves)

    def _whole(self, points: Sequence[Point], shared: list[Point], label: str) -> list[FoundAsset]:
        """One asset of each kind at most, the likeliest first."""
        found, kinds = list[FoundAsset](), list(self._kinds)
        while best := self._best(_left(points, found), shared, kinds):
            found += best
            kinds.remove(best[0].kind)
        for asset in found:
            asset.label = label
        return found

    def _best(self, points: Sequence[Point], shared: list[Point], kinds: Sequence[str]) -> list[FoundAsset]:
        tried = (finder(kind).find(points, shared, self._is_wanted) for kind in kinds)
        there = [assets for assets in tried if assets and self._is_there(assets[0])]
        best, *others = sorted(there, key=lambda assets: -weight(assets[0])) or [[]]
        for asset in best:
            rivals = (other.kind for other, *_ in others if 2 * len(other.fields & asset.fields) > len(asset.fields))
            asset.rival = next(rivals, "")
        return best

    def _is_there(self, asset: FoundAsset) -> bool:
        own = [signal for signal, matches in asset.matches.items() for each in matches if each.is_own]
        if len(own) < 2 or set(own).isdisjoint(finder(asset.kind).CORE) or len(asset.asked) > 1 + is_named(asset):
            return False
        return self._is_wanted or is_named(asset) or weight(asset) > _LEAST_WEIGHT


def is_named(asset: FoundAsset) -> bool:
    words = set(finder(asset.kind).EQUIPMENT.split())
    return any(each.point.equipment & words for each in asset.all if each.is_own)


def weight(asset: FoundAsset) -> float:
    """How much speaks for it."""
    matches = (each for matches in asset.matches.values() for each in matches[:_LONG_LIST])
    return sum(0.7 if each.doubts else 1.0 for each in matches) + is_named(asset) - len(asset.asked)


def _left(points: Sequence[Point], assets: Sequence[FoundAsset]) -> list[Point]:
    used = {each.point.field for asset in assets for each in asset.all if not _is_weather(each.point)}
    return [point for point in points if point.field not in used]


def _is_weather(point: Point) -> bool:
    """It serves all assets."""
    return bool(point.says & {"outdoor", "ambient"})


def _joined(label: str, name: str, count: int) -> str:
    return "-".join(filter(None, [label, name * (count > 1)]))


def _splits(points: Sequence[Point]) -> Iterator[tuple[Parts, bool]]:
    """By device; then by the word that follows some word, after one for equipment first; then by the last word."""
    by_device: Parts = {}
    has_topics = len({point.field.path[0] for point in points}) > 1
    for point in points:
        topic, device = point.field.path[:2]
        by_device.setdefault(" ".join(filter(None, [topic and point.field.source * has_topics, device])), []).append(
            point
        )
    if len(by_device) > 1:
        yield by_device, True
    slots: dict[str, dict[Point, str]] = {}
    for point in points:
        words = point.words
        for before, word in [*zip(("", *words), words, strict=False), *(("$", word) for word in words[-1:])]:
            if meaning(word) <= EQUIPMENT.keys():
                slots.setdefault(before, {}).setdefault(point, word)
    useful = [before for before, labels in slots.items() if 2 <= len(set(labels.values())) <= len(labels) / 2]
    useful.sort(key=lambda before: (before == "$", not (before and meaning(before) & EQUIPMENT.keys())))
    for before in useful[:_MOST_SPLITS]:
        parts: Parts = {}
        for point in points:
            parts.setdefault(slots[before].get(point, ""), []).append(point)
        yield parts, False
