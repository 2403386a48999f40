"""The settings that a reader asks for. Each gets a stand-in to read on with, and a blank unless the data tells it."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import chain
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from thermowatch.files.errors import FileError
from thermowatch.formats.readings import Rejected
from thermowatch.formats.source import Source
from thermowatch.setup.draft import Line, blank

T = TypeVar("T")

# What the data lacks, what to ask for, and the stand-ins to try.
_ASKED: dict[str, tuple[str, str, tuple[Any, ...]]] = {
    "timezone": ("The times have no offset.", "their zone, such as America/Chicago or UTC", ("UTC",)),
    "time_format": (
        "The dates can be read in more ways than one.",
        "how they are written, such as %d/%m/%Y %H:%M or %m/%d/%Y %H:%M",
        ("%d/%m/%Y", "%m/%d/%Y"),
    ),
    "time_unit": (
        "The times are bare numbers.",
        "s, ms, min, h or d, or excel for a spreadsheet's days",
        ("excel", "s"),
    ),
    "start": ("The dates have no year.", "the first day, such as 2026-01-01", (datetime(2024, 1, 1, tzinfo=UTC),)),
    "decimal": ("No number tells the decimal mark.", "a point or a comma", (",", ".")),
    "encoding": ("The text is not UTF-8.", "its encoding, such as cp1252 or utf-16", ("utf-16", "cp1252")),
    "quality_codes": ("A quality of 0 is good or bad by its maker.", "opcda, opcua, ignition or bacnet", ("opcua",)),
}
_ELAPSED = {"ms": "ms|millis\\w*", "min": "min(ute)?s?", "h": "h|hrs?|hours?", "d": "d|days?"}


class Asking:
    """One source's settings, as they are found."""

    def __init__(self, *lines: Line) -> None:
        self.lines = {line.key: line for line in lines}
        self._stand_ins: dict[str, Any] = {}
        self._untried: dict[str, Iterator[Any]] = {}

    @property
    def source(self) -> Source:
        stated = {key: line.value for key, line in self.lines.items() if key}
        return Source(**stated | self._stand_ins | ({"topic": "#"} if "format" in stated else {}))

    def state(self, key: str, value: Any, why: str, doubt: str = "") -> None:
        self.lines[key] = Line(key, value, why, doubt)

    def attempt(self, read: Callable[[Source], T]) -> T:
        """Reads again for each setting that the reader names. What no setting mends is raised as it first was."""
        firsts: dict[str, Exception] = {}
        while True:
            try:
                return read(self.source)
            except (FileError, Rejected) as refusal:
                if not (key := next((key for key in re.findall(r"`(\w+)`", str(refusal)) if key in _ASKED), None)):
                    raise
                if not self._answer(key, str(firsts.setdefault(key, refusal))):
                    raise firsts[key] from None

    def _answer(self, key: str, cause: str) -> bool:
        if key == "time_unit" and key not in self.lines and (heading := re.search(r"under (.*) may not be in", cause)):
            for unit, words in _ELAPSED.items():
                if re.search(rf"(?i)(?<![a-z])({words})(?![a-z])", heading[1]):
                    self.state(key, unit, f"The times count from a start, under the heading {heading[1]}.")
                    return True
        why, what, stand_ins = _ASKED[key]
        if key not in self._untried:
            self._untried[key] = chain(stand_ins, _zones_in(cause) if key == "timezone" else ())
            if key == "time_format" and (digits := re.search(r"'(\d{8,14})' may be a date", cause)):
                self._untried[key] = iter(["%Y%m%d%H%M%S"[: len(digits[1]) - 2]])
            self.state(key, blank(what), why)
        self._stand_ins[key] = next(self._untried[key], None)
        return self._stand_ins[key] is not None


def _zones_in(cause: str) -> Iterator[str]:
    """Those that go by the abbreviation that a stamp has, in winter or in summer."""
    if named := re.search(r"(\w+) may mean several zones", cause):
        for name in sorted(available_timezones()):
            if named[1].upper() in (datetime(2024, month, 1, tzinfo=ZoneInfo(name)).tzname() for month in (1, 7)):
                yield name
