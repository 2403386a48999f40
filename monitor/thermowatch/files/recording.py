"""Our own recordings: a line that gives the version, then one JSON object for each message."""

import base64
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Self

import orjson

from thermowatch.engine.records import Message
from thermowatch.files.errors import FileError, naming
from thermowatch.files.writing import EXISTS, packing, whole_file

VERSION_KEY = "thermowatch_recording"
VERSION = 1
_FIRST_LINE = orjson.dumps({VERSION_KEY: VERSION}, option=orjson.OPT_APPEND_NEWLINE)


def write_recording(path: Path, messages: Iterable[Message]) -> None:
    """All of it or nothing, for messages that can be made again."""
    with whole_file(path) as raw, packing(path, raw) as stream:
        stream.write(_FIRST_LINE)
        stream.writelines(map(_line, messages))


class RecordingWriter:
    """For messages that come only once: what was flushed can be read, however the program ends.

    Refuses a file that exists. A failure before the first message leaves no file, or the next try would be refused.
    """

    def __init__(self, path: Path) -> None:
        self._path = Path(path)
        self._is_empty = True

    def __enter__(self) -> Self:
        with naming(self._path), ExitStack() as opened:
            try:
                raw = self._path.open("xb")
            except FileExistsError:
                raise FileError(self._path, EXISTS) from None
            opened.push(self._remove_if_failed_empty)
            self._stream: IO[bytes] = opened.enter_context(packing(self._path, opened.enter_context(raw)))
            self._stream.write(_FIRST_LINE)
            self.flush()
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        with naming(self._path):
            self._opened.__exit__(*failure)

    def write(self, message: Message) -> None:
        with naming(self._path):
            self._stream.write(_line(message))
        self._is_empty = False

    def flush(self) -> None:
        with naming(self._path):
            self._stream.flush()

    def _remove_if_failed_empty(self, failure: object, *_: object) -> None:
        if failure and self._is_empty:
            self._path.unlink(missing_ok=True)


def _line(message: Message) -> bytes:
    entry: dict[str, Any] = {"time": float(message.arrival_s), "topic": message.topic}
    if message.retained:
        entry["retained"] = True
    try:
        entry["text"] = message.payload.decode()
    except UnicodeDecodeError:
        entry["base64"] = base64.b64encode(message.payload).decode()
    return orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)


def parse_recorded(line: bytes) -> Message | None:
    """None for a version line, of which joined recordings have several."""
    entry = orjson.loads(line)
    if VERSION_KEY in entry:
        return None
    payload = entry["text"].encode() if "text" in entry else base64.b64decode(entry["base64"], validate=True)
    return Message(str(entry["topic"]), payload, float(entry["time"]), bool(entry.get("retained")))
