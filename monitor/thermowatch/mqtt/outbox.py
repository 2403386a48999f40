"""Messages that the broker has yet to confirm, in order and within a bound."""

from collections import deque
from typing import NamedTuple

from thermowatch.mqtt.client import Connection

MAX_MESSAGES = 20_000


class Letter(NamedTuple):
    topic: str
    payload: bytes
    retain: bool
    cause: int = 0  # the journal entry that it came of


class Outbox:
    def __init__(self) -> None:
        self.confirmed = self.refused = self.dropped = 0
        self.last_refusal: str | None = None
        self._unsent: deque[Letter] = deque()
        self._sent: dict[int, Letter] = {}  # by packet id
        self._connection: Connection | None = None

    def __len__(self) -> int:
        return len(self._unsent) + len(self._sent)

    def letters(self) -> list[Letter]:
        return [*self._sent.values(), *self._unsent]

    def oldest(self) -> Letter | None:
        return next(iter(self._sent.values() or self._unsent), None)

    def put(self, letter: Letter) -> None:
        if len(self) >= MAX_MESSAGES:
            self._unsent.popleft()
            self.dropped += 1
        self._unsent.append(letter)

    def send(self, connection: Connection) -> None:
        if connection is not self._connection:
            self._unsent.extendleft(reversed(self._sent.values()))
            self._sent, self._connection = {}, connection
        for packet_id, refusal in connection.confirmations:
            letter = self._sent.pop(packet_id, None)
            if letter and refusal:
                self.refused += 1
                self.last_refusal = f"the broker refused a publish to {letter.topic}: {refusal}"
            elif letter:
                self.confirmed += 1
        connection.confirmations.clear()
        while self._unsent and len(self._sent) < connection.send_window:
            letter = self._unsent.popleft()
            self._sent[connection.publish(letter.topic, letter.payload, 1, letter.retain)] = letter
        connection.flush()
