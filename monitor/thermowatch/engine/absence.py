"""Whether a source's gateway is there, by its last will and its `availability` topic, and what then counts as data."""

from contextlib import suppress
from typing import Any, Literal

from thermowatch.engine.records import Message
from thermowatch.formats.base import Format, Reading, Rejected
from thermowatch.formats.presence import is_will, says_online
from thermowatch.learning.state import Stateful

_GREETING_S = 10.0  # a gateway that is back may send its values just before it says so


# "online" and "offline" are said on the availability topic. "absent" is a will, or whatever comes in between.
Heard = tuple[list[Reading], Literal["", "online", "offline", "absent"]]


class Absence(Stateful):
    saved = ("is_offline", "early")

    def __init__(self, decoder: Format) -> None:
        self._format, self._status = decoder, decoder.source.availability
        self.is_offline = False
        self.early: dict[str, list[Any]] = {}  # by wanted field: the arrival, and the rest of its latest reading

    def hear(self, message: Message) -> Heard:
        """Raises Rejected."""
        topic, payload, _, _ = message
        status = self._status
        if status and topic == status.topic:
            is_online = says_online(status, payload)
            if is_online is not None:
                return self._come_back(message) if is_online else self._leave()
            if topic != self._format.source.topic:
                words = f"{status.online!r} nor {status.offline!r}"
                raise Rejected("malformed", f"{payload[:40]!r} on {topic} is neither {words}; see `availability`")
        readings, is_gone = self._decode(message)
        if not (is_gone or self.is_offline):
            return readings, ""
        wanted = self._wanted(readings)
        if not self.is_offline:
            return wanted, "absent"  # a will that comes in place of a value makes it bad
        if not (is_gone or message.retained):
            self.early.update({field: [message.arrival_s, *rest] for field, *rest in wanted})
        # A label has its own time, whoever passes it on.
        return [one for one in wanted if self._format.wanted[one[0]].label and one[1] is not None], "absent"

    def forget(self) -> None:
        self.is_offline, self.early = False, {}

    def _decode(self, message: Message) -> tuple[list[Reading], bool]:
        """The readings, and whether it is a will, which need not be in the source's format."""
        topic, payload, arrival_s, _ = message
        decoder = self._format
        try:
            readings = decoder.decode(topic, payload, arrival_s)
        except Rejected:
            if decoder.reports_deaths or not is_will(topic, payload, [], ()):
                raise
            return [], True
        return readings, not decoder.reports_deaths and is_will(topic, payload, readings, decoder.wanted)

    def _leave(self) -> Heard:
        self.is_offline, self.early = True, {}
        self._format.withdraw_all()
        return [], "offline"

    def _come_back(self, message: Message) -> Heard:
        """With what came as the gateway returned. Anything earlier was a bridge's cached value."""
        readings: list[Reading] = [
            (field, time_s, value, fault)
            for field, (arrival_s, time_s, value, fault) in self.early.items()
            if message.arrival_s - arrival_s <= _GREETING_S
        ]
        self.forget()
        if self._format.has_data_on(message.topic):
            with suppress(Rejected):
                readings = self._wanted(self._decode(message)[0]) + readings
        return readings, "online"

    def _wanted(self, readings: list[Reading]) -> list[Reading]:
        return [one for one in readings if one[0] in self._format.wanted]
