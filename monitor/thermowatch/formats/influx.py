"""InfluxDB line protocol: the same metrics as Telegraf's JSON, one to a line."""

import re
from collections.abc import Iterator
from typing import Any

from thermowatch.formats.base import Fields, Reading, Rejected
from thermowatch.formats.telegraf import MEASUREMENT, Telegraf

# Possessive repeats keep the time linear in the length of a line that does not match.
_KEY = r"(?:[^\\,= \n]++|\\.)++"
_WORD = r"(?:[^\\, \n]++|\\.)++"
_VALUE = r'"(?:[^\\"]++|\\.)*+"|[^", \r\n]++'
_LINE = re.compile(
    rf"({_WORD})((?:,{_KEY}={_WORD})*+) ++({_KEY}=(?:{_VALUE})(?:,{_KEY}=(?:{_VALUE}))*+)"
    r"(?: ++(-?[0-9]{1,19}))?[ \t\r]*+(?:\n|\Z)"
)
_TAG = re.compile(rf",({_KEY})=({_WORD})")
_FIELD = re.compile(rf",?({_KEY})=({_VALUE})")
_BETWEEN_LINES = re.compile(r"(?:\s++|#.*+)*+")
_INTEGER = re.compile(r"-?[0-9]+[iu]")
_BOOLEANS = {"t": True, "true": True, "f": False, "false": False}


class Influx(Telegraf):
    def _decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        metrics = list(_metrics(payload.decode(errors="replace")))
        return [one for metric in metrics for one in self._metric(topic, metric, arrival_s)]

    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        pairs = ",".join(f"{_escaped(field, ',= ')}={_spelled(value)}" for field, value in fields.items())
        line = f"{MEASUREMENT} {pairs} {round(time_s * 1e6) * 1000}\n"
        return [(self._example_topic(), line.encode())] if fields else []


def _metrics(text: str) -> Iterator[dict[str, Any]]:
    at = 0
    while (gap := _BETWEEN_LINES.match(text, at)) and gap.end() < len(text):
        if not (line := _LINE.match(text, gap.end())):
            raise Rejected("malformed", f"not line protocol: {text[gap.end() : gap.end() + 60]!r}")
        name, tags, fields, stamp = line.groups()
        yield {
            "name": _plain(name),
            "tags": {_plain(key): _plain(value) for key, value in _TAG.findall(tags)},
            "fields": {_plain(key): _value(value) for key, value in _FIELD.findall(fields)},
            "timestamp": stamp and int(stamp),
        }
        at = line.end()


def _value(text: str) -> str | float:
    if text.startswith('"'):
        return _plain(text[1:-1])
    try:
        return float(text[:-1] if _INTEGER.fullmatch(text) else text.replace("_", "?"))
    except ValueError:
        return _BOOLEANS.get(text.lower(), text)


def _plain(text: str) -> str:
    return re.sub(r'\\([\\,=" ])', r"\1", text) if "\\" in text else text


def _escaped(text: str, special: str) -> str:
    return re.sub(rf"[\\{special}]", r"\\\g<0>", text)


def _spelled(value: float | str | None) -> str:
    return str(value) if isinstance(value, int | float) else '"' + _escaped(str(value), '"') + '"'


FORMAT = Influx
