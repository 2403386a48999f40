"""What every format does."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from thermowatch.formats.devices import Devices
from thermowatch.formats.readings import NOT_A_NUMBER, Reading, Rejected, reading
from thermowatch.formats.source import Source
from thermowatch.formats.times import MessageTimes
from thermowatch.learning.state import Stateful

__all__ = ["NOT_A_NUMBER", "Format", "Reading", "Rejected", "reading"]

MAX_PAYLOAD_BYTES = 1 << 20
MAX_UNPACKED_BYTES = 4 << 20
MAX_NESTING = 16
MAX_NAME_LENGTH = 512
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS

Fields = Mapping[str, float | str | None]


class Want(NamedTuple):
    """How the plant file uses a field. The gain and offset lead from its unit to the one that models see."""

    gain: float = 1.0
    offset: float = 0.0
    label: bool = False


class Format(Stateful, ABC):
    """One source's decoder. It reads no clock, and what it remembers is saved with the engine's state."""

    saved: ClassVar[tuple[str, ...]] = ("times", "devices")
    reports_deaths: ClassVar[bool] = False  # then a value holds until the format says that it is bad

    def __init__(self, source: Source) -> None:
        self.source = source
        self.by_feed = False  # whether time is what the messages say
        self.wanted: dict[str, Want] = {}
        self.times = MessageTimes(source)
        self.devices = Devices()
        # The outcome, and its cause, of a message that gave readings and yet was not in order. The feed clears it.
        self.trouble: tuple[str, str] | None = None
        self._many_topics = bool({"+", "#"} & set(source.topic or ""))

    @abstractmethod
    def decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        """Raises nothing but Rejected, whatever the payload."""

    @abstractmethod
    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        """The topics and payloads that a gateway would send for these fields. None is a bad value."""

    def want(self, field: str, use: Want) -> None:
        self.wanted[field] = use
        self.devices.want(field)

    def topic_filters(self) -> list[str]:
        return [self.source.topic] if self.source.topic else []

    def take_requests(self) -> list[tuple[str, bytes]]:
        """Topics and payloads that the service is to send to the gateway, each handed over once."""
        return []

    def connected(self, time_s: float, session_kept: bool) -> list[Reading]:
        """What can no longer be trusted, now that messages may have been missed."""
        return []

    def _from_device(self, readings: list[Reading], arrival_s: float, topic: str, *labels: str) -> list[Reading]:
        """One device's readings, kept apart from those of any other."""
        if not (labels or self._many_topics or self.devices.pinned):
            return readings
        readings, clash = self.devices.sort_out(readings, (topic, *labels), arrival_s)
        if clash:
            self.trouble = ("ambiguous", clash)
        return readings

    def _example_topic(self) -> str:
        """A topic that the source's filter matches."""
        return (self.source.topic or "").replace("+", "0").replace("#", "0")


def unpacked(payload: bytes) -> bytes:
    """Gzip or zlib data, unpacked no further than the limit."""
    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        data = unpacker.decompress(payload, MAX_UNPACKED_BYTES + 1)
    except zlib.error as error:
        raise Rejected("malformed", f"damaged compressed data: {error}") from None
    if len(data) > MAX_UNPACKED_BYTES:
        raise Rejected("too_large", f"it unpacks to over {MAX_UNPACKED_BYTES:,} bytes")
    if not unpacker.eof:
        raise Rejected("malformed", "the compressed data is cut off")
    return data


def check_branch(name: str, depth: int) -> None:
    """Every field below a branch repeats its name, so both its length and its depth are limited."""
    if depth > MAX_NESTING:
        raise Rejected("too_large", f"nested more than {MAX_NESTING} deep")
    if len(name) > MAX_NAME_LENGTH:
        raise Rejected("too_large", f"a name of over {MAX_NAME_LENGTH} characters")
