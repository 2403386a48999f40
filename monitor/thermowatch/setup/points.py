"""A field with what its name, its unit and its place say of it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from thermowatch.contract.signal import Quantity
from thermowatch.engine.stated import respelled
from thermowatch.engine.units import AmbiguousUnit, conversion, is_unit
from thermowatch.files.wanted import split_unit
from thermowatch.setup.survey import Field
from thermowatch.setup.vocabulary import EQUIPMENT, UNITS
from thermowatch.setup.words import meaning, meanings, tokens

_BY_UNIT: tuple[Quantity, ...] = ("temperature", "flow", "power", "pressure", "speed")
_LAST_LEVEL = re.compile(r"[/.](state|value|val|pv|present_?value)$", re.IGNORECASE)  # which says nothing
_ENOUGH_TO_SHARE = 3
_OF_A_THERMOMETER = frozenset({"temperature", "probe", "tank", "top", "middle", "bottom"})


@dataclass(frozen=True, eq=False)
class Point:
    field: Field
    words: tuple[str, ...]  # of its name, less the unit and what all names begin with
    says: frozenset[str]  # their meanings
    around: frozenset[str]  # those of its topic, its device and that beginning
    unit: str
    seen: str = ""  # what else has shown some of those meanings

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def equipment(self) -> frozenset[str]:
        return (self.says | self.around).intersection(EQUIPMENT)

    def rest(self, without: set[str] | frozenset[str]) -> tuple[str, ...]:
        """Its place and its words, less those that have such a meaning. Points that agree in it belong together."""
        parts = (" ".join(sorted(meaning(word) - without)) if meaning(word) else word for word in self.words)
        return (*self.field.path[:2], *filter(None, parts))


def is_unit_of(unit: str, quantity: Quantity) -> bool:
    with suppress(ValueError):
        try:
            return bool(conversion(unit, quantity))
        except AmbiguousUnit as doubt:
            return is_unit_of(doubt.meanings[0], quantity)
    return False


def read_points(fields: Sequence[Field]) -> list[Point]:
    by_place: dict[tuple[str, ...], list[Field]] = {}
    for field in fields:
        if field.samples or field.words:
            by_place.setdefault((field.source, *field.path[:2]), []).append(field)
    return [point for together in by_place.values() for point in _read_together(together)]


def _read_together(fields: list[Field]) -> Iterator[Point]:
    split = [_name_and_unit(field) for field in fields]
    # A last letter is a unit only if no name ends in another, as Temp_A and Temp_B do beside Temp_C.
    has_letters = any(words[-1] in ("a", "b", "d", "e") for words, _ in split if words)
    columns = zip(*(words[:-1] for words, _ in split), strict=False)
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns))) * (len(fields) >= _ENOUGH_TO_SHARE)
    for field, (words, unit) in zip(fields, split, strict=True):
        if not unit:
            words, unit = _with_unit_apart(words, has_letters)
        before, words = words[:shared], words[shared:]
        says = meanings(words) | (meanings(before) & {"temperature"})
        if quantity := next((each for each in _BY_UNIT if unit and is_unit_of(unit, each)), None):
            is_told = quantity == "temperature" and says & {"wet_bulb", "dew_point"}
            says = says if is_told else meanings((*words, quantity))
        around = meanings(tokens(" ".join(field.path[:2]))) | meanings(before)
        if "outdoor" in around:  # a weather station has sensors indoors too
            says = says - {"in", "out"} | {"room" if says & {"in", "room"} else "outdoor"} if says else says
        field.drop_error_codes(not says.isdisjoint(_OF_A_THERMOMETER))
        if field.samples or (field.words and not field.codes):
            yield Point(field, words, says, around, unit)


def _name_and_unit(field: Field) -> tuple[tuple[str, ...], str]:
    name = field.path[-1]
    stem, unit = split_unit(name)
    if is_unit(unit := respelled(unit)):
        return tokens(stem), field.unit or unit
    return tokens(_LAST_LEVEL.sub("", name)), field.unit


def _with_unit_apart(words: tuple[str, ...], has_letters: bool) -> tuple[tuple[str, ...], str]:
    for length in (3, 2, 1):
        stem, end = words[:-length], "".join(words[-length:])
        if stem and end in UNITS:
            is_of_temperature = meanings(stem) & {"temperature", "wet_bulb", "dew_point"}
            if len(end) > 1 or (is_of_temperature and not has_letters):
                return stem, UNITS[end]
    return words, ""
