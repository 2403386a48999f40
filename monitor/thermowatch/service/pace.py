"""When the wall clock may be told to the engine.

Silence means nothing while the link is down or the broker still holds a backlog. So a tick is given only for a time
at which a ping went out, once its answer is back and has shown that the broker had little left to send.

A broker that paces its backlog, as AWS IoT does, has little to send at any one moment. There only the stamps show it.
"""

import math
import time
from functools import partial

from thermowatch.engine.engine import Engine
from thermowatch.formats.base import Reading
from thermowatch.mqtt.client import Connection

_IDLE_EVERY_S = 5.0
_BUSY_EVERY_S = 0.05
_SETTLE_S = 1.0  # a clustered broker starts on its backlog a moment after it has accepted us
DEAD_AFTER_S = 15.0


class Pace:
    def __init__(self, connection: Connection, engine: Engine) -> None:
        self._connection, self._feeds = connection, engine.feeds
        self._ping: tuple[float, int] | None = None  # its wall time, and the messages received until then
        self._ping_s = 0.0
        self.has_caught_up = False
        self._window = 0  # the most that the broker has sent ahead of our acknowledgements
        lateness_s = max((asset.lateness_s for asset in engine.plant.assets.values()), default=0.0)
        self._away_s = (engine.ticked_s - lateness_s, time.time())  # the stamps that a backlog has lie between
        self._least_age_s: dict[str, float] = {}  # by source
        self._backlog_s = -math.inf  # the wall time of its latest message
        for name, feed in self._feeds.items():
            feed.tap = partial(self._saw_readings, name) if connection.session_present else None

    def saw_batch(self, size: int) -> None:
        self._window = max(self._window, size)

    def fills_window(self, size: int) -> bool:
        return size >= self._window

    def ask(self, *, urgent: bool) -> None:
        """Call this only when every message so far has been acknowledged."""
        connection, now_s = self._connection, time.monotonic()
        waited = now_s - self._ping_s > (_BUSY_EVERY_S if urgent or not self.has_caught_up else _IDLE_EVERY_S)
        if self._ping is None and waited and now_s - connection.opened_s > _SETTLE_S:
            self._ping, self._ping_s = (time.time(), connection.received), now_s
            connection.ping()

    def caught_up_to_s(self, *, all_decoded: bool) -> float | None:
        """A wall time before which nothing more will come, if a ping has just shown one."""
        if self._ping is None or self._connection.received_at_pong is None:
            return None
        (time_s, received), self._ping = self._ping, None
        meanwhile = self._connection.received_at_pong - received
        # With a backlog, the broker would have filled its whole window again before it answered.
        if meanwhile and meanwhile >= self._window / 2:
            return None
        if not self.has_caught_up:
            if self._connection.session_present and (not all_decoded or time_s < self._backlog_s + _SETTLE_S):
                return None
            self.has_caught_up = True
            for feed in self._feeds.values():
                feed.tap = None
        return time_s

    def is_dead(self) -> bool:
        unanswered = self._ping is not None and self._connection.received_at_pong is None
        return unanswered and time.monotonic() - max(self._ping_s, self._connection.heard_s) > DEAD_AFTER_S

    def _saw_readings(self, source: str, readings: list[Reading]) -> None:
        """A backlog gains on the clock. A gateway whose own clock is behind does not."""
        stamp_s = max((stamp_s for _, stamp_s, _, _ in readings if stamp_s is not None), default=math.inf)
        now_s = time.time()
        if self._away_s[0] < stamp_s < self._away_s[1] and now_s - stamp_s < self._least_age_s.get(source, math.inf):
            self._least_age_s[source], self._backlog_s = now_s - stamp_s, now_s
