"""Time stamps, as gateways and files spell them."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from thermowatch.formats.dates import ORDERS, days_by_order, order_of
from thermowatch.formats.readings import Rejected
from thermowatch.formats.source import Source
from thermowatch.learning.state import Stateful

LAST_EPOCH_S = 1e11  # the year 5138: a larger number is in a finer unit
FIRST_EPOCH_S = 1e8  # 1973: an earlier time counts from some start, or from a clock that was never set
MAX_AHEAD_S = 300.0  # of the wall clock: a later stamp is refused, and an earlier one waits for its time
_MAX_STAMP_LENGTH = 80
_EPOCH = datetime(1970, 1, 1)
_EXCEL_EPOCH = datetime(1899, 12, 30)
_UNIT_S = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "d": 86400}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_CLOCK = re.compile(
    r"(?P<date>.*?)(?:(?<=\d)[Tt_:]|[\s,-]+|^)(?P<h>\d\d?):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[AaPp])\.?\s?[Mm]\b\.?)?\s*(?P<zone>.*)"
)
_OFFSET = re.compile(r"(?:Z|UTC|GMT)?\s*(?:([-+])([01]?\d)(?::?([0-5]\d))?)?(?:\s*(?:[A-Z]{3,5}|[\[(].*))?")
_NO_YEAR = re.compile(r"\d\d?[-/.]\d\d?\.?")
_OFFSET_START = ("Z", "UTC", "GMT", "+", "-")
_ORDER_PATTERNS = '"%d/%m/%Y %H:%M" or "%m/%d/%Y %H:%M"'


class NeedsSetting(Rejected):
    """A stamp that cannot be read until the plant file says more. In a file, it is no fault of one row."""

    def __init__(self, detail: str) -> None:
        super().__init__("bad_time", detail)


@lru_cache(maxsize=16)  # many assets give a result for the same time
def iso_time(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).isoformat().replace("+00:00", "Z")


def excel_day(serial: int) -> datetime:
    return _EXCEL_EPOCH + timedelta(days=serial)


def date_part(text: str) -> str:
    parts = _CLOCK.fullmatch(text) if len(text) <= _MAX_STAMP_LENGTH else None
    return parts["date"] if parts else text[:_MAX_STAMP_LENGTH]


class Times:
    """Reads one source's stamps."""

    _first_s = 0.0

    def __init__(self, source: Source) -> None:
        self._source = source
        self._zone = ZoneInfo(source.timezone) if source.timezone else None
        self._start_s = self._place(source.start)[0] if source.start else 0.0
        # The orders of day, month and year that may hold. A file narrows them down.
        order = order_of(source.time_format or "")
        self.orders: tuple[str, ...] = (order,) if order else ORDERS

    def instants_s(self, stamp: object) -> tuple[float, ...]:
        """One instant, or two for a local time that a clock change repeats."""
        try:
            instants_s = self._read(stamp)
        except (ValueError, OverflowError):
            raise Rejected("bad_time", f"{stamp!r:.60} is not a time; if it is, set `time_format`") from None
        if not self._first_s <= instants_s[0] < LAST_EPOCH_S:
            raise Rejected("bad_time", f"{stamp!r:.60} is before 1970, or far in the future")
        return instants_s

    def _read(self, stamp: object) -> tuple[float, ...]:
        pattern = self._source.time_format
        if not isinstance(stamp, str):
            if isinstance(stamp, bool) or not isinstance(stamp, int | float):
                raise ValueError
            if not pattern:
                return self._from_number(stamp)
            stamp = str(stamp).removesuffix(".0")
        text = stamp.strip()
        if not 0 < len(text) <= _MAX_STAMP_LENGTH:
            raise ValueError
        if pattern:
            with suppress(ValueError):
                return self._place(datetime.strptime(text, pattern))
            if re.fullmatch(r"(%\w)+", pattern) and text.isdecimal():
                raise ValueError  # or a damaged 202607011000 would be read as milliseconds
        if text[4:5] == "-" and text[13:14] == ":":
            try:
                return self._place(datetime.fromisoformat(text))
            except ValueError:
                pass
        if _NUMBER.fullmatch(text):
            return self._from_number(float(text))
        if re.match(r"\d{8}T\d{4}", text):
            return self._place(datetime.fromisoformat(text))
        return self._from_words(text)

    def _from_number(self, number: float) -> tuple[float, ...]:
        unit = self._source.time_unit
        if unit == "excel":
            return self._place(_EXCEL_EPOCH + timedelta(seconds=round(number * _UNIT_S["d"])))
        if unit or self._source.start:
            return (round(self._start_s + number * _UNIT_S[unit or "s"], 6),)
        for per_second in (1, 10**3, 10**6):
            if number < LAST_EPOCH_S * per_second:
                return (number / per_second,)
        return (round(number / 10**9, 6),)

    def _from_words(self, text: str) -> tuple[float, ...]:
        parts = _CLOCK.fullmatch(text)
        if parts is None:
            return self._place(self._day(text, text))
        hour = int(parts["h"])
        if parts["half"] and hour <= 12:
            hour = hour % 12 + 12 * (parts["half"] in "Pp")
        seconds = hour * 3600 + int(parts["m"]) * 60 + float((parts["s"] or "0").replace(",", "."))
        if seconds > _UNIT_S["d"]:
            raise ValueError
        moment = self._day(parts["date"], text) + timedelta(seconds=seconds)
        zone = parts["zone"]
        if not zone:
            return self._place(moment)
        if zone.upper().startswith(_OFFSET_START) and (offset := _OFFSET.fullmatch(zone.upper())):
            offset_s = int(offset[2] or 0) * 3600 + int(offset[3] or 0) * 60
            return ((moment - _EPOCH).total_seconds() + (offset_s if offset[1] == "-" else -offset_s),)
        return self._in_named_zone(moment, zone, text)

    def _day(self, date: str, text: str) -> datetime:
        if self._source.start and _NO_YEAR.fullmatch(date):
            return self._day_after(self._source.start, date, text)
        by_order = days_by_order(date)
        days = {by_order.get(order) for order in self.orders}
        if len(days) == 1 and (day := days.pop()):
            return day
        if by_order:
            doubt = "is in another order than" if len(self.orders) == 1 else "does not tell"
            raise NeedsSetting(
                f"{text!r} {doubt} the source's order of day and month; set `time_format`, as in {_ORDER_PATTERNS}"
            )
        if re.fullmatch(r"[0-9]{5}", date):
            if self._source.time_unit != "excel":
                raise NeedsSetting(f'{text!r} may start with a spreadsheet\'s date; set `time_unit` to "excel"')
            return excel_day(int(date))
        if not date or _NO_YEAR.fullmatch(date):
            lacking = "date; if that is in a column of its own, name it with `date`"
            raise Rejected("bad_time", f"{text!r} has no {'year; give the first day as `start`' if date else lacking}")
        raise ValueError

    def _day_after(self, start: datetime, date: str, text: str) -> datetime:
        """A date with no year is the first such day from the start on."""
        first = datetime(start.year, start.month, start.day)
        years = [days_by_order(f"{date} {year}") for year in (first.year, first.year + 1)]
        days = {next((y[order] for y in years if order in y and y[order] >= first), None) for order in self.orders}
        if len(found := [day for day in days if day]) > 1:
            raise NeedsSetting(
                f"{text!r} does not tell the order of day and month; set `time_format`, as in {_ORDER_PATTERNS}"
            )
        if not found:
            raise ValueError
        return found[0]

    def _in_named_zone(self, moment: datetime, name: str, text: str) -> tuple[float, ...]:
        """An abbreviation such as CST fits several zones, but it does tell the two passes of an hour apart."""
        if not re.fullmatch(r"[A-Za-z]{2,5}", name):
            raise ValueError
        if self._zone is None:
            raise NeedsSetting(f'{text!r}: {name} may mean several zones; set `timezone`, as in "America/Chicago"')
        for instant_s in self._place(moment):
            if datetime.fromtimestamp(instant_s, self._zone).tzname() == name.upper():
                return (instant_s,)
        raise NeedsSetting(f"{text!r}: {self._zone} is not on {name} then; set `timezone` to the stamps' own zone")

    def _place(self, moment: datetime) -> tuple[float, ...]:
        if moment.tzinfo is not None:
            return (moment.timestamp(),)
        if self._zone is None:
            raise NeedsSetting(f'{moment} has no offset; set `timezone`, as in "America/Chicago" or "UTC"')
        first, second = self._zone.utcoffset(moment), self._zone.utcoffset(moment.replace(fold=1))
        assert first is not None and second is not None
        if first < second:
            raise Rejected("bad_time", f"a clock change skips {moment} in {self._zone}; is `timezone` right?")
        first_s = (moment - _EPOCH - first).total_seconds()
        return (first_s,) if first == second else (first_s, (moment - _EPOCH - second).total_seconds())


class MessageTimes(Times, Stateful):
    """In the hour that a clock change repeats, a stamp is taken for the instant that keeps the feed's delay."""

    saved = ("delay_s",)
    _first_s = -14 * 3600.0  # a clock that was never set starts at its own zone's midnight, and is to be named as wrong

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.delay_s = 0.0

    def time_s(self, stamp: object, arrival_s: float) -> float | None:
        """None for no stamp."""
        if stamp is None:
            return None
        instants_s = self.instants_s(stamp)
        time_s = instants_s[0]
        if len(instants_s) > 1:
            time_s = min(reversed(instants_s), key=lambda at_s: math.fabs(arrival_s - self.delay_s - at_s))
        self.delay_s = arrival_s - time_s
        return time_s
