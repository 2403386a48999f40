"""Dates as people write them. Where day, month and year could be in several orders, each order has its answer."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache

ORDERS = ("dmy", "mdy", "ymd")

_IN_ANY_ORDER = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%d%b%Y", "%d%b%y")
_BY_ORDER = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W*")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
_LONG_MONTH = re.compile(r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]+")


@lru_cache(maxsize=512)
def days_by_order(text: str) -> Mapping[str, datetime]:
    """The midnight that the text means in each order that makes a date of it."""
    spelled = _LONG_MONTH.sub(r"\1", _ORDINAL.sub("", _WEEKDAY.sub("", text.lower())))
    words = " ".join(re.findall(r"[^\W_年月日]+", spelled.removesuffix(" at")))
    if day := _first_fit(words, _IN_ANY_ORDER):
        return dict.fromkeys(ORDERS, day)
    # Nobody puts a two-digit year first in a date with dots, or writes that year with one digit.
    orders = ORDERS if re.match(r"\d\d[-/]\d\d[-/]\d\d$", spelled) else ORDERS[:2]
    return {order: day for order in orders if (day := _first_fit(words, _BY_ORDER[order]))}


def order_of(pattern: str) -> str | None:
    """The order that a `strptime` pattern states."""
    order = "".join(re.findall("%([dmy])", pattern.replace("%Y", "%y").replace("%M", "")))
    return order if order in ORDERS else None


def _first_fit(words: str, patterns: tuple[str, ...]) -> datetime | None:
    for pattern in patterns:
        try:
            return datetime.strptime(words, pattern)
        except ValueError:
            continue
    return None
