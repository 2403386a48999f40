"""Time stamps, as gateways and files spell them."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from thermowatch.formats.base import Rejected
from thermowatch.formats.source import Source

_LAST_EPOCH_S = 1e11  # the year 5138: a larger number is in a finer unit


def parse_time_s(stamp: object, source: Source) -> float:
    if isinstance(stamp, int | float) and not isinstance(stamp, bool):
        for per_second in (1, 1e3, 1e6, 1e9):
            if 0 <= stamp < _LAST_EPOCH_S * per_second:
                return stamp / per_second
    try:
        text = str(stamp).strip()
        moment = datetime.strptime(text, source.time_format) if source.time_format else datetime.fromisoformat(text)
    except ValueError:
        raise Rejected("bad_time", f"{stamp!r:.60} is not a time; set `time_format`") from None
    if moment.tzinfo is None:
        if source.timezone is None:
            raise Rejected("bad_time", f"{text!r} has no offset; set `timezone`")
        moment = moment.replace(tzinfo=ZoneInfo(source.timezone))
    return moment.timestamp()


def iso_time(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).isoformat().replace("+00:00", "Z")
