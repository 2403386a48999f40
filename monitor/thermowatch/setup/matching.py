"""Which point plays which part in an asset, by its words, its stated unit and its range."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

from thermowatch.contract import Signal
from thermowatch.engine.kinds import load_kind
from thermowatch.setup.draft import Line
from thermowatch.setup.measures import can_be
from thermowatch.setup.points import Point
from thermowatch.setup.survey import Field
from thermowatch.setup.vocabulary import EQUIPMENT

_STRONG, _WEAK, _EACH_WORD, _EACH_EXTRA, _BORROWED, _CLOSE = 2.0, 1.0, 0.1, 0.03, 0.5, 0.25


class Role(NamedTuple):
    """The meanings that a signal's name has. One that the role does not list rules a point out."""

    signal: str
    phrases: str  # a name must have all the meanings of one of these, between commas. With a ?, it is only a hint
    may: str = ""
    typical_c: tuple[float, float] | None = None  # of a temperature, to tell its unit by
    is_common: bool = False  # one sensor often serves many assets


@dataclass
class Match:
    point: Point
    why: str
    doubts: list[str] = field(default_factory=list)
    rivals: list[Point] = field(default_factory=list)  # which fit as well, so that only a person can choose
    is_own: bool = True
    keys: dict[str, object] = field(default_factory=dict)  # of its table in the plant file, beside field and unit


@dataclass
class FoundAsset:
    kind: str
    roles: Sequence[Role]
    matches: dict[str, list[Match]]  # by signal
    asked: dict[str, str] = field(default_factory=dict)  # signals that it cannot do without, and what to say of each
    settings: list[Line] = field(default_factory=list)
    title: str = ""  # for its name, if that is not its kind's
    rival: str = ""  # another kind that most of its points would fit
    label: str = ""  # which tells it from like assets

    @property
    def all(self) -> list[Match]:
        return [each for matches in self.matches.values() for each in matches]

    @property
    def fields(self) -> set[Field]:
        return {each.point.field for each in self.all}

    def one(self, signal: str) -> Match | None:
        return next(iter(self.matches.get(signal, ())), None)

    def ask_for_one_of(self, *signals: str, what: str = "") -> None:
        if self.matches.keys().isdisjoint(signals):
            self.asked[signals[0]] = what


Celsius = Callable[[Point, float], float | None]  # a point's reading in °C; None while its unit is not known


@cache
def signal_of(kind: str, name: str) -> Signal:
    return next(signal for signal in load_kind(kind).signals if signal.name == name)


def match(
    kind: str, roles: Sequence[Role], equipment: str, own: Sequence[Point], shared: Sequence[Point]
) -> FoundAsset:
    """The best fits are taken first, and each point once. `equipment` has the meanings that any name may have."""
    signals, mine = {role.signal: signal_of(kind, role.signal) for role in roles}, set(own)
    fits = [
        (score - _BORROWED * (point not in mine), role, point)
        for role in roles
        for point in (*own, *shared)
        if (score := _score(role, signals[role.signal].quantity, equipment, point.says))
        and can_be(signals[role.signal], point)
    ]
    fits.sort(key=lambda fit: -fit[0])
    matches: dict[str, list[Match]] = {}
    taken: set[Point] = set()
    for score, role, point in fits:
        if point in taken or role.signal in matches:
            continue
        near = [(at, other) for at, same, other in fits if same is role and other not in taken and at > score - _CLOSE]
        is_weak = score + _BORROWED * (point not in mine) < _STRONG - _CLOSE
        chosen = [other for _, other in near] if signals[role.signal].many else [point]
        matches[role.signal] = [_matched(each, role, is_weak, each in mine) for each in sorted(chosen, key=in_order)]
        taken.update(chosen)
        if others := [other for _, other in near if other not in chosen]:
            matches[role.signal][0].doubts.append(f"{others[0].name!r} may be it too")
            matches[role.signal][0].rivals = [other for at, other in near if at == score and other is not point]
    return FoundAsset(kind, roles, {role.signal: matches[role.signal] for role in roles if role.signal in matches})


def in_order(point: Point) -> list[str]:
    return [word.zfill(12) if word.isdecimal() else word for word in (*point.field.path[:2], *point.words)]


@lru_cache(maxsize=20_000)
def _score(role: Role, quantity: str, equipment: str, says: frozenset[str]) -> float:
    """0 if the name rules the point out."""
    neutral = {"temperature" if quantity == "temperature" else "total" * (quantity in ("flow", "power"))}
    neutral.update(equipment.split())
    if not says or not says <= {*neutral, *role.may.split(), *re.findall(r"\w+", role.phrases)}:
        return 0.0
    scores = [0.0]
    for phrase in role.phrases.split(","):
        if (needed := set(re.findall(r"\w+", phrase))) <= says:
            extras = says - needed - neutral
            scores.append((_WEAK if "?" in phrase else _STRONG) + _EACH_WORD * len(needed) - _EACH_EXTRA * len(extras))
    return max(scores)


def _matched(point: Point, role: Role, is_weak: bool, is_own: bool) -> Match:
    said = ", ".join(sorted(point.says - EQUIPMENT.keys())).replace("_", " ")
    made = Match(point, point.seen or f"Its name says {said}.", is_own=is_own)
    if is_weak:
        made.doubts.append("its name only hints at this signal")
    if not (is_own or role.is_common):
        made.doubts.append("nothing says that it belongs to this asset")
    return made
