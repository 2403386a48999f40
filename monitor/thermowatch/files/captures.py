"""Files of messages: our recordings, and what `mosquitto_sub` prints."""

import codecs
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path

from thermowatch.engine.records import Message
from thermowatch.files.errors import FileError
from thermowatch.files.recording import VERSION, VERSION_KEY, parse_recorded
from thermowatch.files.streams import CutOff, Lines
from thermowatch.formats.times import LAST_EPOCH_S

CAPTURE_ADVICE = "capture with mosquitto_sub -F '%U %r %q %x %t'"
_CUT_OFF = "a last line that is cut off"
_HEX_LINE = re.compile(rb"(\d{9,11}(?:\.\d+)?) ([01]) [012] ([\da-fA-F]*) (.+?)\r?\n?")

Parser = Callable[[bytes], Message | None]


class _LeftOut(Exception):
    """A line that holds no whole message, for the stated reason."""


def _parse_hex(line: bytes) -> Message:
    if not line.endswith(b"\n"):
        raise _LeftOut(_CUT_OFF)  # half a topic could pass for another topic
    if not (parts := _HEX_LINE.fullmatch(line)):
        raise ValueError
    return Message(parts[4].decode(), bytes.fromhex(parts[3].decode()), float(parts[1]), parts[2] == b"1")


def _parse_json(line: bytes) -> Message:
    entry = json.loads(line.decode(errors="surrogateescape"), strict=False)
    payload = entry["payload"]
    if payload is None or isinstance(payload, str):
        payload = (payload or "").encode(errors="surrogateescape")
        # %J prints a JSON string without its quotes being part of the value.
        if entry["payloadlen"] not in (len(payload), len(payload) + 2) or entry["topic"].startswith("spBv1.0/"):
            raise _LeftOut(f"a binary payload, which -F %j destroys; {CAPTURE_ADVICE}")
    else:
        payload = json.dumps(payload).encode()
    # Some releases print local time with both a Z and the offset.
    arrival = datetime.fromisoformat(re.sub(r"Z(?=[+-])", "", entry["tst"]))
    if arrival.tzinfo is None:
        raise ValueError
    return Message(entry["topic"].encode().decode(), payload, arrival.timestamp(), bool(entry["retain"]))


def message_parser(path: Path) -> Parser | None:
    """How to read the file's lines, or None if it is no file of messages."""
    lines = (line.removeprefix(codecs.BOM_UTF8) for line in islice(Lines(path, None), 100))
    first = next((line for line in lines if line.strip()), b"")
    if version := re.match(rb'\{"%s": ?(\d{1,9})' % VERSION_KEY.encode(), first):
        if int(version[1]) != VERSION:
            raise FileError(path, f"a recording of version {int(version[1])}, and this release reads {VERSION}")
        return parse_recorded
    if first.startswith(b"{"):
        if b'"tst"' not in first:
            raise FileError(path, f"JSON, but no recording; use `thermowatch record`, or {CAPTURE_ADVICE}", 1)
        return _parse_json
    return _parse_hex if _HEX_LINE.fullmatch(first) else None


class Capture:
    """Messages in the order in which they came, which is the order that the service saw."""

    def __init__(self, path: Path, parse: Parser, left_out: Counter[str]) -> None:
        self.path = path
        self._parse, self._left_out = parse, left_out
        self._lines = Lines(path, None)

    def progress(self) -> float:
        return self._lines.share_read()

    def __iter__(self) -> Iterator[Message]:
        try:
            for line in self._lines:
                if not line.isspace() and (message := self._message(line.removeprefix(codecs.BOM_UTF8))):
                    yield message
        except CutOff:
            self._left_out[f"{self.path.name}: {_CUT_OFF}"] += 1

    def _message(self, line: bytes) -> Message | None:
        try:
            message = self._parse(line)
            if message is None or 0 <= message.arrival_s < LAST_EPOCH_S:
                return message
            reason = "a time of arrival out of range"
        except _LeftOut as refusal:
            reason = str(refusal)
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            reason = "a damaged line" if line.endswith(b"\n") else _CUT_OFF
        self._left_out[f"{self.path.name}: {reason}"] += 1
        return None
