"""A liquid exchanger. Its sides may go by any names, since their temperatures show which is the hot one."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from thermowatch.liquid_exchanger.settings import ENDS, SIDES
from thermowatch.setup.behaviour import usual_excess
from thermowatch.setup.draft import Line
from thermowatch.setup.kinds.pairs import TELLING_K, excess, put_in_order
from thermowatch.setup.matching import FoundAsset, Role, match, signal_of
from thermowatch.setup.measures import can_be
from thermowatch.setup.observed import Fix, Observed
from thermowatch.setup.points import Point

EQUIPMENT, CORE = "exchanger", ("hot_out_temperature", "cold_out_temperature")
_WATER_C = (0.0, 160.0)
_MAY = "water heat pipe primary secondary"
_WAYS = frozenset({"in", "out", "supply", "return"})
_UNSAID = _WAYS | {"temperature", "flow"}  # a flow temperature is a supply
_OF_A_SIDE = {*_WAYS, *_MAY.split(), *SIDES, EQUIPMENT}
_ROLES = (
    *(
        role
        for side in SIDES
        for role in (
            Role(f"{side}_in_temperature", f"{side} in", _MAY, _WATER_C),
            Role(f"{side}_out_temperature", f"{side} out", _MAY, _WATER_C),
            Role(f"{side}_flow", f"{side} flow", f"{_MAY} {' '.join(_WAYS)}"),
        )
    ),
    Role("condensing_temperature", "condensing temperature", "", _WATER_C),
    Role("evaporating_temperature", "evaporating temperature", "", (-15.0, 60.0)),
)


def find(own: Sequence[Point], shared: Sequence[Point], is_wanted: bool) -> list[FoundAsset]:
    asset = match("liquid_exchanger", _ROLES, EQUIPMENT, _with_sides(own), shared)
    for side, phase in SIDES.items():
        if any(f"{side}_{end}" in asset.matches for end in ENDS) or (side == "cold" and SIDES["hot"] in asset.matches):
            asset.matches.pop(phase, None)
    put_in_order(asset, "hot_in_temperature", "hot_out_temperature")
    put_in_order(asset, "cold_out_temperature", "cold_in_temperature")
    liquids = [side for side, phase in SIDES.items() if phase not in asset.matches]
    missing = [name for end in ENDS for side in liquids if (name := f"{side}_{end}") not in asset.matches]
    if sum("temperature" in name for name in missing) > 1 and not is_wanted:
        return []
    asset.asked = dict.fromkeys(missing[:-1], "")
    if len(asset.asked) > 1:
        asset.asked[missing[0]] = (
            "its field; or for a whole side, `condensing_temperature` or `evaporating_temperature`"
        )
    asset.settings = [
        Line("arrangement", "counterflow", "That of a plate exchanger.", 'it may be "parallel" or "shell_and_tube"'),
        *(Line(f"{side}_fluid", "water", doubt="the data cannot show a glycol") for side in liquids),
    ]
    return [asset]


def _with_sides(points: Sequence[Point]) -> list[Point]:
    """A side is two temperatures whose names differ only in their way, and the flow that shares its own words."""
    signal, by_rest = signal_of("liquid_exchanger", "hot_in_temperature"), dict[tuple[str, ...], list[Point]]()
    for point in points:
        if point.says & _WAYS and point.says <= _OF_A_SIDE | {"temperature"} and can_be(signal, point):
            by_rest.setdefault(point.rest(_UNSAID), []).append(point)
    pairs = {rest: pair for rest, pair in by_rest.items() if len(pair) == 2}
    if len(pairs) > 2:
        pairs = {rest: pair for rest, pair in pairs.items() if EQUIPMENT in pair[0].says}
    rests = sorted(pairs, key=lambda rest: -sum(point.field.values.mean() for point in pairs[rest]))
    sides = dict(zip(SIDES, rests, strict=True)) if len(rests) == 2 else {}
    if len(rests) == 1:
        sides = {_lone_side(pairs[rests[0]], points): rests[0]}
    known: dict[Point, Point] = {}
    for side, rest in sides.items():
        other = {word for each in rests if each != rest for word in _common_words(pairs[each])}
        name = f"{pairs[rest][0].name!r} and {pairs[rest][1].name!r}"
        why = f"{name} differ only in their way, and read as the {side} side does."
        for point, way in zip(pairs[rest], _ways(side, *pairs[rest]), strict=True):
            known[point] = dataclasses.replace(
                point, says=frozenset({side, way, *point.equipment & {EQUIPMENT}}), seen=why
            )
        for point in points:
            words, ours = _common_words([point]), _common_words(pairs[rest])
            is_ours = not words & other - ours and (len(rests) == 1 or words & ours - other)
            if is_ours and "flow" in point.says and point.says <= _OF_A_SIDE | {"flow", "total"}:
                says = point.says.difference(SIDES) | {side}
                known[point] = dataclasses.replace(point, says=says, seen=f"It is a flow, named like {name}.")
    return [known.get(point, point) for point in points]


def _common_words(points: list[Point]) -> set[str]:
    """As they are spelled, and by their meanings."""
    return set.intersection(*({*point.field.path[:2], *point.words, *point.says} - _UNSAID for point in points))


def _lone_side(pair: list[Point], points: Sequence[Point]) -> str:
    """The other side changes phase, or has lost a thermometer. A liquid that leaves warmer is the cold one."""
    one, other = pair
    if named := one.says & SIDES.keys():
        return min(named)
    if one.says & {"in", "out"}:
        return "hot" if (excess(one, other) > 0) == ("in" in one.says) else "cold"
    return "hot" if any("evaporating" in point.says for point in points) else "cold"


def _ways(side: str, one: Point, other: Point) -> tuple[str, str]:
    """Supply and return are seen from either end of a pipe, so there the temperatures decide."""
    is_inlet = "in" in one.says if one.says & {"in", "out"} else (excess(one, other) > 0) == (side == "hot")
    return ("in", "out") if is_inlet else ("out", "in")


def fixes(observed: Observed) -> Iterator[Fix]:
    values = observed.values
    drive = usual_excess(values["hot_in_temperature"], values["cold_in_temperature"])
    changes = {side: usual_excess(*(values[f"{side}_{end}"] for end in ENDS[:2])) for side in SIDES}
    if drive < -TELLING_K and changes["hot"] < 0 < changes["cold"]:
        ends = [end for end in ENDS if all(f"{side}_{end}" in observed.wiring for side in SIDES)]
        lines = {key: ref for end in ends for key, ref in observed.exchanged(f"hot_{end}", f"cold_{end}").items()}
        yield Fix(
            "heat mostly goes from the cold side to the hot, so the sides may be exchanged",
            lines if len(ends) == 3 else {},
        )
        return
    for side, sign in (("hot", 1), ("cold", -1)):
        if sign * changes[side] < -2 * TELLING_K:
            seen = f"the {side} liquid leaves {'warmer' if sign > 0 else 'cooler'} than it came"
            yield Fix(
                f"{seen}, so the two may be exchanged",
                observed.exchanged(f"{side}_in_temperature", f"{side}_out_temperature"),
            )
    yield from observed.imbalance(
        {
            f"{side}_flow": observed.kg_s(f"{side}_flow")
            * sign
            * np.subtract(*(values[f"{side}_{e}"] for e in ENDS[:2]))
            for side, sign in (("hot", 1), ("cold", -1))
        }
    )
