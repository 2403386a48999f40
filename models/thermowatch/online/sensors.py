"""A sensor that physics contradicts: when that counts as proven, and the snapshot without it.

A kind supplies the evidence, such as a heat balance that closes only without one of its sensors.
"""

import math
from dataclasses import replace
from typing import ClassVar

from thermowatch.contract import Snapshot
from thermowatch.learning.state import Stateful

_FADED = 0.7  # of a contradiction's first size: stored heat runs out, and a fault stays


class Suspect(Stateful):
    """The sensor that a contradiction singles out. It is proven wrong once that has lasted `proof_s` without fading.

    It then stays so while nothing tells, and until it is seen to work.
    """

    saved: ClassVar[tuple[str, ...]] = ("place", "first", "seconds", "is_proven")

    def __init__(self, proof_s: float) -> None:
        self._proof_s = proof_s
        self.place: int | None = None  # among the sensors that may be the cause
        self.first, self.seconds, self.is_proven = 0.0, 0.0, False

    def accuse(self, size: float, seconds: float, place: int = 0, *, is_sure: bool = True) -> bool:
        """`size` is 0 while nothing contradicts. Evidence that is not sure runs on, but proves nothing."""
        if self.is_proven:
            self.seconds += seconds * bool(size)
        elif place == self.place and size > _FADED * self.first:
            self.seconds += seconds
            self.is_proven = is_sure and self.seconds >= self._proof_s
        else:
            self.place, self.first, self.seconds = place if size else None, float(size), 0.0
        return self.is_proven

    def acquit(self, seconds: float = math.inf) -> None:
        """It was seen to work. If only for so many seconds, a long-proven fault takes up to `proof_s` of that."""
        self.seconds = min(self.seconds, 2 * self._proof_s) - seconds
        if self.seconds < self._proof_s:
            self.place, self.first, self.seconds, self.is_proven = None, 0.0, 0.0, False


def without(snapshot: Snapshot, signal: str, why: str, entry: int = 0) -> Snapshot:
    """The snapshot as if this signal were missing, or this entry of a list."""
    if signal in snapshot.lists:
        entries = [math.nan if at == entry else value for at, value in enumerate(snapshot.lists[signal])]
        return replace(snapshot, lists=snapshot.lists | {signal: entries})
    values, fresh = snapshot.values | {signal: math.nan}, snapshot.fresh - {signal}
    return replace(snapshot, values=values, fresh=fresh, why={signal: why} | snapshot.why)
