"""A table's times: the order of day and month, what bare numbers count, and the hour that a clock change repeats."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from thermowatch.files.errors import FileError
from thermowatch.files.layout import Layout
from thermowatch.files.numbers import Numbers
from thermowatch.files.sheets import Cells, cell_text
from thermowatch.files.swaps import Swaps
from thermowatch.formats.dates import ORDERS, days_by_order
from thermowatch.formats.numbers import split_number
from thermowatch.formats.source import Source
from thermowatch.formats.times import FIRST_EPOCH_S, Times, date_part

_EXCEL_DAYS = (25_569, 73_051)  # 1970 to 2100
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d\d){0,3}")
_ROUNDED_EPOCH = re.compile(r"\d[.,]\d{1,7}[eE]\+?(0?9|1\d)")
_OTHER_UNIT = re.compile(r"(?<![a-z])(ms|millis\w*|min(ute)?s?|h|hrs?|hours?|d|days?)(?![a-z])", re.IGNORECASE)
_IN_UTC = re.compile(r"(utc|gmt)\W*$", re.IGNORECASE)


class Stamps:
    def __init__(self, layout: Layout, source: Source, numbers: Numbers, rows: Iterable[tuple[int, Cells]]) -> None:
        assert layout.time_at is not None
        self._time_at, self._date_at = layout.time_at, layout.date_at
        self._place, self._name = layout.sheet.place, layout.names[layout.time_at]
        self._source, self._numbers = source, numbers
        self._times = Times(source.model_copy(update={"timezone": "UTC"}) if _IN_UTC.search(self._name) else source)
        self._are_numbers = False
        self.are_elapsed = False
        if not source.time_format:
            self._settle(rows)
        self.orders = self._times.orders  # of day, month and year, that may hold
        self.swaps = Swaps(self.orders, source.time_unit == "excel")

    def stamp(self, cells: Cells) -> str | float:
        cell: str | float = cells[self._time_at]
        return cell if self._date_at is None else f"{cell_text(cells[self._date_at])} {cell_text(cell)}"

    def instants_s(self, line: int, cells: Cells) -> tuple[float, ...]:
        """Raises Rejected."""
        stamp = self.stamp(cells)
        if self._are_numbers and isinstance(stamp, str) and not stamp.isdecimal():
            number, rest = self._numbers.read(stamp, line)
            stamp = stamp if number is None or rest not in ("", "s") else number
        return self._times.instants_s(stamp)

    def _settle(self, rows: Iterable[tuple[int, Cells]]) -> None:
        """Read on until the dates leave one order. If none does, the first date that is in doubt will be refused."""
        orders: Sequence[str] = ORDERS
        for line, cells in rows:
            text = cell_text(self.stamp(cells))
            if days := days_by_order(date_part(text)):
                orders = [order for order in orders if order in days] or orders
                if len(orders) == 1 or re.match(r"\d{4}", text):
                    break
            elif (number := split_number(text))[0] and number[1] in ("", "s"):
                self._check_number(text, min(number[0].values()), line)
                break
        self._times.orders = tuple(orders)

    def _check_number(self, text: str, number: float, line: int) -> None:
        self._are_numbers = True
        unit = self._source.time_unit
        self.are_elapsed = bool(self._source.start) or (number < FIRST_EPOCH_S and unit != "excel")
        if _ROUNDED_EPOCH.fullmatch(text):
            doubt = "has lost its digits in a spreadsheet; export the times again"
        elif unit:
            return
        elif _EXCEL_DAYS[0] <= number <= _EXCEL_DAYS[1]:
            doubt = 'may be a spreadsheet\'s date or seconds; set `time_unit` to "excel" or "s"'
        elif _COMPACT_DATE.fullmatch(text):
            doubt = 'may be a date or a count; set `time_format`, as in "%Y%m%d%H%M", or `time_unit`'
        elif self.are_elapsed and _OTHER_UNIT.search(self._name):
            doubt = f'under {self._name!r} may not be in seconds; set `time_unit`, as in "min"'
        else:
            return
        raise FileError(self._place, f"the time {text!r} {doubt}", line)


class Course:
    """How time moves from row to row, which tells the two passes of a repeated hour apart."""

    def __init__(self) -> None:
        self.first_s, self.last_s = float("inf"), float("-inf")
        self.rows = self._ups = self._downs = 0
        self._previous_s = float("nan")
        self._repeated: dict[object, list[tuple[int, float]]] = {}

    def add(self, line: int, key: object, instants_s: tuple[float, ...]) -> None:
        time_s = instants_s[0]
        self.rows += 1
        self._ups += time_s > self._previous_s
        self._downs += time_s < self._previous_s
        self._previous_s = time_s
        if time_s < self.first_s:
            self.first_s = time_s
        if time_s > self.last_s:
            self.last_s = time_s
        if len(instants_s) > 1:
            self._repeated.setdefault((key, time.gmtime(time_s).tm_year), []).append((line, time_s))

    def is_in_order(self) -> bool:
        return not self._downs and not self._repeated

    def passes(self, series: int) -> Iterator[tuple[int, int]]:
        """The line and the pass, 0 or 1, of each row in a repeated hour whose place in the file tells."""
        if min(self._ups, self._downs) > series + len(self._repeated) + self.rows // 10:
            return
        for rows in self._repeated.values():
            rows = rows[::-1] if self._downs > self._ups else rows
            turns = [at for at, (before, after) in enumerate(pairwise(rows), 1) if after[1] <= before[1]]
            if len(turns) <= 1:
                yield from ((line, int(bool(turns) and at >= turns[0])) for at, (line, _) in enumerate(rows))
