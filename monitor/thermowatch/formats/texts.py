"""Numbers that come as text, or with more than their digits: a decimal comma, a unit or a status."""

import re
from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from thermowatch.formats.numbers import split_number
from thermowatch.formats.quality import is_status_word, quality_fault
from thermowatch.formats.readings import NOT_A_NUMBER, Reading, reading
from thermowatch.formats.source import QualityCodes, Source
from thermowatch.learning.state import Stateful

UNIT_KEYS = ("unit", "units", "uom", "engUnit", "engineeringUnits", "unit_of_measurement", "Unit", "Units")
_QUALITY = itemgetter(3)
_NO_UNIT = re.compile(r"(?i)\W?|\d+|n/?a|none|null|no[-_ ]?units?")
_LAST_PART = re.compile(r"(.*?[^\s;|,])\s*([;|,\s({\[])\s*([^;|\s({\[]+?)[)}\]]?")
_UNIT_LIKE = re.compile(r"[^\W\d]|[%°℃℉]")


# What comes after a number may be any remark. A key near it may be another value's unit, or a machine's name.
Place = Literal["own key", "after", "near"]


class Stated(NamedTuple):
    """A value with the unit that its message gives, until `Texts` has settled it."""

    value: Any
    unit: str
    place: Place = "own key"


# From a number and its stated unit to that in the plant file's unit, or else why it is bad.
Restate = Callable[[Stated], float | str]


class Want(NamedTuple):
    """How the plant file uses a field. The gain and offset lead from its unit to the one that models see."""

    gain: float = 1.0
    offset: float = 0.0
    label: bool = False
    restate: Restate | None = None  # None for a count or a state, which has no unit


def is_unit_text(unit: object) -> bool:
    """Whether a key or column for units states one."""
    return isinstance(unit, str) and not (_NO_UNIT.fullmatch(unit.strip()) and unit.strip() not in ("%", "°", "℃", "℉"))


def with_unit(made: Reading, unit: Any, place: Place = "own key") -> Reading:
    field, time_s, value, fault = made
    if value is None or not is_unit_text(unit):
        return made
    stated: Any = Stated(value, unit.strip(), place)
    return field, time_s, stated, fault or NOT_A_NUMBER


def split_status(text: str, codes: QualityCodes | None) -> tuple[str, str | None]:
    """Text such as `6.05;ok` or `4.5 °C {stale}` without its status, and the fault that this reports."""
    if (parts := _LAST_PART.fullmatch(text)) and (parts[2] in ";|{" or split_number(parts[1])[0]):
        head, sign, last = parts.groups()
        if sign == "{":
            return head, quality_fault(f"{{{last}}}", codes)
        if is_status_word(last) or (codes and sign in ";|" and last.lstrip("-").isdecimal()):
            return head, quality_fault(last, codes)
    return text, None


def unit_in(rest: str) -> str:
    """What follows a number, if it may be a unit."""
    return rest.lstrip(";|, ") if _UNIT_LIKE.search(rest) else ""


class Texts(Stateful):
    saved = ("marks",)

    def __init__(self, source: Source, wanted: Mapping[str, Want]) -> None:
        self._decimal, self._codes, self._wanted = source.decimal, source.quality_codes, wanted
        self.marks: list[str] = []  # the decimal marks that wanted fields have shown

    def reading(self, field: str, time_s: float | None, value: object, fault: str | None = None) -> Reading:
        """As `reading`, but under a decimal comma the text `1.234` is left for `settle`."""
        if self._decimal == "," and not fault and isinstance(value, str) and "." in value and split_number(value)[0]:
            return field, time_s, value.strip(), NOT_A_NUMBER
        return reading(field, time_s, value, fault)

    def settle(self, readings: list[Reading]) -> list[Reading]:
        if NOT_A_NUMBER not in map(_QUALITY, readings):
            return readings
        unsettled = [at for at, one in enumerate(readings) if one[3] == NOT_A_NUMBER and one[2]]
        for field, _, value, _ in (readings[at] for at in unsettled) if self._decimal == "," else ():
            text = value.value if isinstance(value, Stated) else value
            if field in self._wanted and isinstance(text, str):
                marks = split_number(split_status(text, self._codes)[0])[0]
                self.marks = sorted({*self.marks, *(marks if len(marks) == 1 else ())})
        for at in unsettled:
            readings[at] = self._settled(*readings[at][:3])
        return readings

    def _settled(self, field: str, time_s: float | None, value: Any) -> Reading:
        stated = value if isinstance(value, Stated) else Stated(value, "")
        if (want := self._wanted.get(field)) is None:
            return reading(field, time_s, stated.value)
        if isinstance(stated.value, str):
            text, fault = split_status(stated.value, self._codes)
            number, rest = self._number(text)
            if fault or isinstance(number, str):
                return field, time_s, None, fault or str(number)
            if number is None or (rest and not (want.restate and unit_in(rest))):
                return reading(field, time_s, text)
            stated = Stated(number, unit_in(rest), "after") if rest else stated._replace(value=number)
        made = want.restate(stated) if want.restate and stated.unit else stated.value
        if made == NOT_A_NUMBER:
            return reading(field, time_s, text)
        return (field, time_s, None, made) if isinstance(made, str) else reading(field, time_s, made)

    def _number(self, text: str) -> tuple[float | str | None, str]:
        """The number, or the doubt about it; and the text after it.

        `decimal = ","` may be there for a source's tables alone, so it is the messages that show what a point means.
        """
        values, rest = split_number(text)
        if self._decimal != ",":
            is_grouped = re.search(r"\d[,'’\s]\d", text)
            return (None if is_grouped and not self._decimal else values.get(".")), rest
        if len(set(values.values())) < 2 or re.search(r"\d,\d", text):
            return values.get(",", values.get(".")), rest
        if len(self.marks) == 1:
            return values[self.marks[0]], rest
        return 'a point that may mark thousands, under decimal = ","', rest
