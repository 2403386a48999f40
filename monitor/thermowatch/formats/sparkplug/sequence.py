"""One node's stream of messages: which are repeats, and whether any went missing."""

import math
import zlib
from collections import deque
from typing import Literal

from thermowatch.learning.state import Stateful

SEQ_COUNT = 256
REORDER_TIMEOUT_S = 5.0
_REMEMBERED_MESSAGES = 64

Place = Literal["next", "straggler", "old"]


class Sequence(Stateful):
    saved = ("seq", "sent_s", "missing", "gap_s", "births", "others")

    def __init__(self) -> None:
        self.seq: int | None = None
        self.sent_s = -math.inf  # the node's own time on its latest message
        self.missing: list[int] = []
        self.gap_s = math.inf  # its time when the first of those was missed
        # Checksums. `seq` wraps too soon to tell a repeat by.
        self.births: deque[int] = deque(maxlen=_REMEMBERED_MESSAGES)
        self.others: deque[int] = deque(maxlen=_REMEMBERED_MESSAGES)

    def is_repeat(self, topic: str, payload: bytes, is_birth: bool) -> bool:
        checksum = zlib.crc32(payload, zlib.crc32(topic.encode()))
        seen = self.births if is_birth else self.others
        if checksum in seen:
            return True
        seen.append(checksum)
        return False

    def restart(self, seq: int | None, sent_s: float) -> None:
        self.seq, self.sent_s, self.missing, self.gap_s = seq, sent_s, [], math.inf

    def goes_on_with(self, seq: int | None) -> bool:
        return self.seq is not None and seq == (self.seq + 1) % SEQ_COUNT and not self.missing

    def place(self, seq: int | None, sent_s: float) -> Place:
        if seq is not None and seq in self.missing and sent_s <= self.sent_s:
            self.missing.remove(seq)
            self.gap_s = self.gap_s if self.missing else math.inf
            return "straggler"
        step = 0 if seq is None or self.seq is None else (seq - self.seq) % SEQ_COUNT
        if sent_s < self.sent_s and step != 1:  # in sequence, it is the node's clock that was set back
            return "old"
        if seq is not None and step > 1:
            self.missing = [*self.missing, *((seq - back) % SEQ_COUNT for back in range(1, step))][-SEQ_COUNT:]
            self.gap_s = min(self.gap_s, sent_s)
        self.seq, self.sent_s = seq, sent_s
        return "next"

    def take_loss(self) -> bool:
        """Whether a gap has now outlasted the wait for stragglers. Each is reported once."""
        lost = abs(self.sent_s - self.gap_s) > REORDER_TIMEOUT_S and bool(self.missing)
        if lost:
            self.restart(self.seq, self.sent_s)
        return lost
