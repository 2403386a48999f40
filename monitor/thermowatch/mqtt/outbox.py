"""Messages that the broker has yet to confirm, in order. Whoever puts them in keeps their number in bounds.

Some brokers refuse a message by hanging up. So what was under way when a connection ended is sent again one at a
time, and a message that keeps ending connections on its own is given up, for the sake of those behind it.
"""

import logging
import time
from collections import deque
from typing import NamedTuple

from thermowatch.mqtt.client import Connection

log = logging.getLogger(__name__)
_HANG_UPS = 2  # on one message alone, before it is blamed
_BARRED_FOR_S = 3600.0
# Signs to percent-encode, tried in turn. NATS takes no space in a topic, and before 2.10 no full stop.
_SPELLINGS = tuple(str.maketrans({sign: f"%{ord(sign):02X}" for sign in signs}) for signs in ("", " ", " ."))


class Letter(NamedTuple):
    topic: str
    payload: bytes
    retain: bool
    cause: int = 0  # the journal entry that it came of
    expires_s: float | None = None  # on the monotonic clock, for one that tells of the present and is no result

    @property
    def erases(self) -> bool:
        """Whether it is there only to clear a retained message."""
        return self.retain and not self.payload

    @property
    def is_result(self) -> bool:
        return self.expires_s is None and not self.erases

    @property
    def like(self) -> str:
        """What is barred with it. Trying each asset's discovery would cost the results thousands of hang-ups."""
        return self.topic if self.expires_s is None else ""


class Outbox:
    def __init__(self, *, may_respell: bool = True) -> None:
        self._spellings = len(_SPELLINGS) if may_respell else 1
        self.confirmed = self.refused = self.dropped = 0
        self.last_refusal: str | None = None
        self.last_drop: str | None = None
        self._unsent: deque[Letter] = deque()
        self._sent: dict[int, Letter] = {}  # by packet id
        self._connection: Connection | None = None
        self._suspects = 0  # the first so many letters go one at a time
        self._hang_ups = 0  # on the first of them
        self._spelling = self._known_spelling = 0  # the one in use, and the one that the broker is known to need
        self._barred: dict[str, tuple[int, float]] = {}  # by `like`: from what size, and until when

    def __len__(self) -> int:
        return len(self._unsent) + len(self._sent)

    def letters(self) -> list[Letter]:
        return [*self._sent.values(), *self._unsent]

    def put(self, letter: Letter) -> None:
        self._unsent.append(letter)

    def send(self, connection: Connection) -> None:
        self._take_confirmations()
        if connection is not self._connection:
            self._take_back()
            self._connection = connection
        # A suspect waits until all else is answered, so that nothing else can be the cause of a hang-up.
        while self._unsent and (connection.is_idle if self._suspects else connection.has_room):
            letter = self._unsent.popleft()
            topic = self._spelt(letter.topic, self._spelling)
            has_expired = letter.expires_s is not None and letter.expires_s < time.monotonic()
            if has_expired or (letter.erases and not connection.limits.retains):
                self._next()
            elif not connection.fits(topic, letter.payload):
                self._drop(letter, f"it is over the broker's limit of {connection.limits.packet_bytes:,} bytes")
            elif self._is_barred(letter):
                self._drop(letter, "the broker hangs up on it; it may be too large, or its topic forbidden")
            else:
                self._sent[connection.publish(topic, letter.payload, letter.retain)] = letter
        connection.on_trial = bool(self._suspects and self._sent)
        connection.flush()

    def _take_confirmations(self) -> None:
        for packet_id, refusal in self._connection.take_confirmations() if self._connection else ():
            if (letter := self._sent.pop(packet_id, None)) is None:
                continue
            if refusal:
                self.refused += letter.is_result
                self.last_refusal = f"the broker refused a publish to {letter.topic}: {refusal}"
            else:
                self.confirmed += letter.is_result
                if self._spelling != self._known_spelling:
                    self._known_spelling, topic = self._spelling, self._spelt(letter.topic, self._spelling)
                    log.warning("the broker hangs up on the topic %r, so it is written %r", letter.topic, topic)
            self._next()

    def _take_back(self) -> None:
        """What the last connection left unconfirmed."""
        letters, self._sent = list(self._sent.values()), {}
        self._unsent.extendleft(reversed(letters))
        if not (letters and self._connection and self._connection.hung_up):
            self._hang_ups = 0
        elif not self._suspects:
            self._suspects = len(letters)
        else:
            self._hang_ups += 1
            if self._hang_ups == _HANG_UPS:
                self._blame(letters[0])

    def _blame(self, letter: Letter) -> None:
        """Try the next spelling that changes its topic. With none left, bar its like for a while."""
        self._hang_ups = 0
        for spelling in range(self._spelling + 1, self._spellings):
            if self._spelt(letter.topic, spelling) != self._spelt(letter.topic, self._spelling):
                self._spelling = spelling
                return
        self._barred[letter.like] = (len(letter.payload), time.monotonic() + _BARRED_FOR_S)

    def _is_barred(self, letter: Letter) -> bool:
        bar = self._barred.get(letter.like)
        return bar is not None and len(letter.payload) >= bar[0] and time.monotonic() < bar[1]

    def _drop(self, letter: Letter, why: str) -> None:
        self.dropped += letter.is_result
        self.last_drop = f"a message of {len(letter.payload):,} bytes to {letter.topic} cannot be sent: {why}"
        self._next()

    def _next(self) -> None:
        """A letter is done with."""
        self._suspects, self._hang_ups, self._spelling = max(self._suspects - 1, 0), 0, self._known_spelling

    @staticmethod
    def _spelt(topic: str, spelling: int) -> str:
        return topic.translate(_SPELLINGS[spelling]) if spelling else topic
