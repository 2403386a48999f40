"""A tank's string of probes: which points make it up, and their order."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from thermowatch.setup.draft import blank
from thermowatch.setup.matching import Match, Role, in_order, signal_of
from thermowatch.setup.measures import can_be, converted
from thermowatch.setup.points import Point
from thermowatch.setup.words import meaning
from thermowatch.tank.build import MAX_PROBES, MIN_PROBES

WATER_C = (0.0, 105.0)
PROBES = Role("probes", "", "temperature tank boiler probe water hot cold heat level top middle bottom", WATER_C)
_HEIGHTS = {"bottom": 0, "middle": 1, "top": 2}
_HEIGHT_LETTERS = {"t", "m", "b", "o", "u"}
_STATED_HEIGHT = re.compile(r"(?<![\d.,])(\d+(?:[.,]\d+)?)[ _]?(mm|cm|m|ft)(?![^\W_])")
_LAYERED, _CLEARLY_LAYERED = 0.3, 1.5  # between the means of probes, which are off by a few tenths themselves
_IN_ORDER = 0.9


def find_string(points: Sequence[Point], is_wanted: bool) -> list[Point]:
    """The largest family of temperatures whose names differ only in a number or a word for a height."""
    signal, families = signal_of("tank", "probes"), dict[tuple[str, ...], list[Point]]()
    possible = [point for point in points if point.says <= set(PROBES.may.split()) and can_be(signal, point)]
    for point in possible:
        words = (*point.words[:-1], *(word for word in point.words[-1:] if word not in _HEIGHT_LETTERS))
        stem = [word for word in words if not (_has_digit(word) or meaning(word) & _HEIGHTS.keys())]
        if len(stem) < len(point.words) or point.says & _HEIGHTS.keys():
            families.setdefault(tuple(" ".join(sorted(meaning(w) - _HEIGHTS.keys())) or w for w in stem), []).append(
                point
            )
        if point.says & _HEIGHTS.keys():
            families.setdefault(("",), []).append(point)
    strings = [each for each in families.values() if len(each) >= MIN_PROBES and (is_wanted or _is_a_string(each))]
    unnamed = [point for point in possible if "temperature" in point.says and is_wanted]
    found = max(strings, key=lambda each: (_is_a_string(each), len(each)), default=unnamed)
    return found if MIN_PROBES <= len(found) <= MAX_PROBES else []


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _is_a_string(points: list[Point]) -> bool:
    if all(point.says & _HEIGHTS.keys() or "tank" in point.equipment for point in points):
        return True
    is_bare = all(meaning(word) or _has_digit(word) for point in points for word in point.words)
    if is_bare and len(points) > 4 and all(point.says & {"temperature", "probe"} for point in points):
        return True
    readings = readings_of(sorted(points, key=in_order))
    means = readings.mean(axis=1)
    is_named_in_order = abs(_trend(means)) > _IN_ORDER or all(point.words[-1] in _HEIGHT_LETTERS for point in points)
    is_layered = np.mean(np.diff(readings[np.argsort(means)], axis=0) > -_CLEARLY_LAYERED) > _IN_ORDER
    return bool(len(points) > 2 and is_named_in_order and is_layered)


def readings_of(points: Sequence[Point]) -> np.ndarray:
    """A row for each point, at the first one's times, without what may be error codes."""
    return np.array([np.clip(each.field.at(points[0].field.times_s), *each.field.span) for each in points])


def _means(points: Sequence[Point]) -> np.ndarray:
    return np.asarray(readings_of(points).mean(axis=1))


def _trend(means: np.ndarray) -> float:
    """1 if each reads more than all before it, and -1 if less; 0 if they are too alike to tell."""
    rises = np.triu(means[np.newaxis] - means[:, np.newaxis])
    return float(rises.sum() / np.abs(rises).sum()) if np.ptp(means) > _LAYERED else 0.0


def lowest_first(string: list[Point]) -> list[Match]:
    """Warm water floats."""
    heights = {point: [_HEIGHTS[word] for word in point.says if word in _HEIGHTS] or [1] for point in string}
    named = sorted(string, key=lambda point: (np.mean(heights[point]), _stated_m(point) or 0, in_order(point)))
    means, doubt = _means(named), ""
    trend = _trend(means)
    if np.ptp(means) > _CLEARLY_LAYERED and abs(trend) < _IN_ORDER:
        named, doubt = [named[at] for at in np.argsort(means)], "their names do not give this order"
    elif trend < -_IN_ORDER:
        named.reverse()
        if any(point.says & _HEIGHTS.keys() for point in named):
            doubt = "their names have them the other way up"
    if np.ptp(means) <= _CLEARLY_LAYERED:
        doubt = "they read too much alike to show their order"
    if not all(point.says & {"temperature", "probe", *_HEIGHTS} or point.equipment for point in named):
        doubt = doubt or "their names do not say that they are probes"
    why = (
        f"{len(named)} temperatures with like names, listed from the lowest up, since warm water floats: on average "
        f"{named[0].name!r} reads {_means(named)[0]:.1f} and {named[-1].name!r} {_means(named)[-1]:.1f}."
    )
    heights_m = [_stated_m(point) for point in named]
    is_stated = None not in heights_m and all((low or 0) < (high or 0) for low, high in pairwise(heights_m))
    doubts = [doubt] if doubt else []
    if is_stated:
        doubts.append("the heights are from the names, and count from the floor")
    return [
        Match(point, why, doubts, keys={"height_m": height_m if is_stated else blank("m over the floor")})
        for point, height_m in zip(named, heights_m, strict=True)
    ]


def _stated_m(point: Point) -> float | None:
    found = _STATED_HEIGHT.search(point.field.path[-1])
    return found and converted(float(found[1].replace(",", ".")), found[2], "length")
