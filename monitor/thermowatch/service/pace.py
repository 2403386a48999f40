"""When the wall clock may be told to the engine.

Silence means nothing while the link is down or the broker still holds a backlog. So a tick is given only for a time
at which a ping went out, once its answer is back and has shown that the broker had little left to send.
"""

import time

from thermowatch.mqtt.client import Connection

_IDLE_EVERY_S = 5.0
_BUSY_EVERY_S = 0.05
_SETTLE_S = 1.0  # a clustered broker starts on its backlog a moment after it has accepted us
DEAD_AFTER_S = 15.0


class Pace:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._ping: tuple[float, int] | None = None  # its wall time, and the messages received until then
        self._ping_s = 0.0
        self.has_caught_up = False
        self._window = 0  # the most that the broker has sent ahead of our acknowledgements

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

    def caught_up_to_s(self) -> float | None:
        """A wall time before which nothing more will come, if a ping has just shown one."""
        if self._ping is None or self._connection.received_at_pong is None:
            return None
        (time_s, received), self._ping = self._ping, None
        meanwhile = self._connection.received_at_pong - received
        # With a backlog, the broker would have filled its whole window again before it answered.
        if meanwhile and meanwhile >= self._window / 2:
            return None
        self.has_caught_up = True
        return time_s

    def is_dead(self) -> bool:
        return self._ping is not None and time.monotonic() - max(self._ping_s, self._connection.heard_s) > DEAD_AFTER_S
