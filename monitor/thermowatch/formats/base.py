"""What every format does."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from paho.mqtt.client import topic_matches_sub

from thermowatch.formats.devices import Devices
from thermowatch.formats.readings import NOT_A_NUMBER, Reading, Rejected, reading
from thermowatch.formats.source import Source
from thermowatch.formats.texts import Texts, Want
from thermowatch.formats.times import MessageTimes
from thermowatch.learning.state import Stateful

__all__ = ["NOT_A_NUMBER", "Format", "Reading", "Rejected", "Want", "reading"]

MAX_PAYLOAD_BYTES = 1 << 20
MAX_UNPACKED_BYTES = 4 << 20
MAX_NESTING = 16
MAX_NAME_LENGTH = 512
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS

Fields = Mapping[str, float | str | None]


class Format(Stateful, ABC):
    """One source's decoder. It reads no clock, and what it remembers is saved with the engine's state."""

    saved: ClassVar[tuple[str, ...]] = ("times", "devices", "texts")
    reports_deaths: ClassVar[bool] = False  # then a value holds until the format says that it is bad

    def __init__(self, source: Source) -> None:
        self.source = source
        self.by_feed = False  # whether time is what the messages say
        self.wanted: dict[str, Want] = {}
        self.times = MessageTimes(source)
        self.devices = Devices()
        self.texts = Texts(source, self.wanted)
        self.unmet = source.keys_in_messages()  # the settings whose key no message has had yet
        # The outcome, and its cause, of a message that gave readings and yet was not in order. The feed clears it.
        self.trouble: tuple[str, str] | None = None
        self._many_topics = bool({"+", "#"} & set(source.topic or ""))

    def decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        """Raises nothing but Rejected, whatever the payload."""
        return self.texts.settle(self._decode(topic, payload, arrival_s))

    @abstractmethod
    def _decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        """The readings, in which text and stated units are still to be settled."""

    @abstractmethod
    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        """The topics and payloads that a gateway would send for these fields. None is a bad value."""

    def want(self, field: str, use: Want) -> None:
        self.wanted[field] = use
        self.devices.want(field)

    def data_filter(self) -> str | None:
        return self.source.topic

    def has_data_on(self, topic: str) -> bool:
        return bool((data_filter := self.data_filter()) and topic_matches_sub(data_filter, topic))

    def topic_filters(self) -> list[str]:
        """No topic matches two of them."""
        status = self.source.availability
        is_apart = status and not self.has_data_on(status.topic)
        return list(filter(None, [self.data_filter(), status.topic if status and is_apart else None]))

    def take_requests(self) -> list[tuple[str, bytes]]:
        """Topics and payloads that the service is to send to the gateway, each handed over once."""
        return []

    def connected(self, time_s: float, session_kept: bool) -> list[Reading]:
        """What can no longer be trusted, now that messages may have been missed."""
        return []

    def withdraw_all(self) -> None:
        """The gateway has said that it is offline, so no value may return before it is sent again."""

    def set_back(self, stamps_s: Mapping[str, float]) -> None:
        """The machine's clock has gone back, and the latest sample of each field now has this stamp."""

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
