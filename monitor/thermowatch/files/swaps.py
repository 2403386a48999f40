"""Dates whose day and month a spreadsheet has swapped.

One that expects the other order makes wrong dates of a month's first twelve days, and leaves the rest as text.
"""

import re
from collections.abc import Sequence
from datetime import datetime

from thermowatch.files.errors import FileError
from thermowatch.formats.dates import days_by_order
from thermowatch.formats.times import date_part, excel_day

_MONTHS = 12
_DATE_LENGTH = 11


class _Path:
    """The way from date to date, in the order of the rows."""

    def __init__(self) -> None:
        self.days = self.longest_step = self._last = 0

    def add(self, day: datetime) -> None:
        step = abs(day.toordinal() - self._last) if self._last else 0
        self.days, self.longest_step, self._last = self.days + step, max(self.longest_step, step), day.toordinal()


class Swaps:
    def __init__(self, orders: Sequence[str], has_serials: bool) -> None:
        self._orders, self._has_serials = orders, has_serials
        self._as_read, self._swapped_back = _Path(), _Path()
        self._spellings: set[tuple[bool, bool]] = set()  # whether it can be swapped; whether it is a spreadsheet's
        self._example: tuple[int, datetime] | None = None
        self._last = ""

    def add(self, line: int, stamp: str | float) -> None:
        text = str(stamp).strip()
        if text[:_DATE_LENGTH] == self._last:
            return
        self._last = text[:_DATE_LENGTH]
        if self._has_serials and (serial := re.match(r"\d{5}\b", text)):
            day, is_converted = excel_day(int(serial[0])), True
        elif not text[:5].isdecimal() and (days := days_by_order(date := date_part(text))).keys() & self._orders:
            day = next(days[order] for order in self._orders if order in days)
            is_converted = bool(re.search(r"^\d{4}|[A-Za-z]", date))
        else:
            return
        can_swap = day.day <= _MONTHS
        self._spellings.add((can_swap, is_converted))
        self._as_read.add(day)
        self._swapped_back.add(day.replace(month=day.day, day=day.month) if can_swap else day)
        if can_swap and day.day != day.month:
            self._example = self._example or (line, day)

    def check(self, place: str) -> None:
        """Where spelling shows the spreadsheet's work, a shorter way is proof. Elsewhere it must be day by day."""
        as_read, back = self._as_read, self._swapped_back
        if self._spellings == {(True, True), (False, False)}:
            are_swapped = back.days < as_read.days
        else:
            has_late_days = any(not can_swap for can_swap, _ in self._spellings)
            are_swapped = has_late_days and back.longest_step <= 1 < as_read.longest_step
        if are_swapped and self._example:
            line, day = self._example
            meant = day.replace(month=day.day, day=day.month)
            cause = (
                f"day and month are swapped in some of its dates: {day.day} {day:%B} here is likely {meant.day} "
                f"{meant:%B}. A spreadsheet does that to dates in the other order; use the file as it was exported"
            )
            raise FileError(place, cause, line)
