"""Our own recordings: a line that gives the version, then one JSON object for each message."""

import base64
import gzip
from pathlib import Path
from typing import IO, Any, Self

import orjson

from thermowatch.engine.records import Message
from thermowatch.files.errors import FileError
from thermowatch.files.streams import is_gzip

VERSION_KEY = "thermowatch_recording"
VERSION = 1


class RecordingWriter:
    """Refuses a file that exists. What was flushed can be read, however the program ends."""

    def __init__(self, path: Path) -> None:
        self._path = Path(path)

    def __enter__(self) -> Self:
        opener: Any = gzip.open if is_gzip(self._path) else open
        try:
            self._stream: IO[bytes] = opener(self._path, "xb")
        except FileExistsError:
            raise FileError(self._path, "it exists already; remove it or choose another name") from None
        except OSError as error:
            raise FileError(self._path, error.strerror or str(error)) from None
        self._write_line({VERSION_KEY: VERSION})
        self.flush()
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def write(self, message: Message) -> None:
        entry: dict[str, Any] = {"time": float(message.arrival_s), "topic": message.topic}
        if message.retained:
            entry["retained"] = True
        try:
            entry["text"] = message.payload.decode()
        except UnicodeDecodeError:
            entry["base64"] = base64.b64encode(message.payload).decode()
        self._write_line(entry)

    def flush(self) -> None:
        self._stream.flush()

    def _write_line(self, entry: dict[str, Any]) -> None:
        self._stream.write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))


def parse_recorded(line: bytes) -> Message | None:
    """None for a version line, of which joined recordings have several."""
    entry = orjson.loads(line)
    if VERSION_KEY in entry:
        return None
    payload = entry["text"].encode() if "text" in entry else base64.b64decode(entry["base64"], validate=True)
    return Message(str(entry["topic"]), payload, float(entry["time"]), bool(entry.get("retained")))
