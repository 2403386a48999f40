"""What every format yields, and how it refuses."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from thermowatch.formats.source import Source
from thermowatch.learning.state import Stateful

MAX_PAYLOAD_BYTES = 1 << 20
MAX_NESTING = 16
NOT_A_NUMBER = "not a number"

# Field, time in seconds since the epoch (None: the message has none), value, and quality: None if the value is a
# finite float, else why it is bad. A word comes as NOT_A_NUMBER with its text, which a text signal can still take.
Reading = tuple[str, float | None, float | str | None, str | None]

_SWITCHES = {"on": 1.0, "true": 1.0, "off": 0.0, "false": 0.0}


class Rejected(Exception):
    """A message that gives no readings. It is counted under `outcome`."""

    def __init__(self, outcome: str, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome


class Format(Stateful, ABC):
    """One source's decoder. It reads no clock, and what it remembers is saved with the engine's state."""

    reports_deaths: ClassVar[bool] = False  # then a value holds until the format says that it is bad

    def __init__(self, source: Source) -> None:
        self.source = source

    @abstractmethod
    def decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        """Raises nothing but Rejected, whatever the payload."""

    @abstractmethod
    def encode(self, time_s: float, fields: Mapping[str, float | str | None]) -> list[tuple[str, bytes]]:
        """The topics and payloads that a gateway would send for these fields. None is a bad value."""

    def topic_filters(self) -> list[str]:
        return [self.source.topic] if self.source.topic else []

    def take_requests(self) -> list[tuple[str, bytes]]:
        """Topics and payloads that the service is to send to the gateway, each handed over once."""
        return []

    def session_lost(self, time_s: float) -> list[Reading]:
        """What can no longer be trusted now that the broker has forgotten us, and messages may have been missed."""
        return []


def reading(field: str, time_s: float | None, value: object) -> Reading:
    """A reading from whatever a gateway put where a number belongs."""
    if isinstance(value, str):
        text = value.strip()
        try:
            number = float(text) if "_" not in text else math.nan
        except ValueError:
            number = _SWITCHES.get(text.lower(), math.nan)
        return (field, time_s, number, None) if math.isfinite(number) else (field, time_s, text[:64], NOT_A_NUMBER)
    if isinstance(value, int | float) and abs(value) < 1e300:
        return field, time_s, float(value), None
    return field, time_s, None, NOT_A_NUMBER


def example_topic(topic_filter: str) -> str:
    """A topic that the filter matches."""
    return topic_filter.replace("+", "0").replace("#", "0")
