"""A connection that is made again whenever it ends."""

import logging
import time

from thermowatch.mqtt.client import KEEPALIVE_S, Access, Connection, Session

log = logging.getLogger(__name__)
_FIRST_WAIT_S = 0.1
_LONGEST_WAIT_S = 4.0
_ANSWER_WITHIN_S = 10.0


class Link:
    def __init__(self, access: Access, session: Session | None = None) -> None:
        self.url = access.url
        self.problem: str | None = None  # why the last attempt or connection ended
        self.connections = 0
        self._access, self._session = access, session
        self._connection: Connection | None = None
        self._live: Connection | None = None
        self._version = access.version or "5"
        self._retry_at_s, self._wait_s = 0.0, _FIRST_WAIT_S

    @property
    def connection(self) -> Connection | None:
        """The connection, once the broker has accepted it."""
        return self._live

    def poll(self, timeout_s: float) -> bool:
        """Do the network's work for up to this long, and say whether a new connection has just been accepted."""
        if self._connection is None:
            self._dial(timeout_s)
            return False
        connection = self._connection
        connection.poll(timeout_s)
        if not connection.accepted and time.monotonic() - connection.opened_s > _ANSWER_WITHIN_S:
            connection.ended = "the broker does not answer"
        if connection.ended:
            self.drop(connection.ended)
        elif connection.accepted and self._live is None:
            self._live, self.problem = connection, None
            self.connections += 1
            log.info("connected to %s with MQTT %s", self.url, self._version)
            return True
        return False

    def drop(self, why: str) -> None:
        connection, self._connection, self._live = self._connection, None, None
        if connection is not None:
            connection.close(with_will=True)
            # An older broker refuses MQTT 5, or just hangs up.
            shut_out = not connection.accepted and "protocol" in (connection.refusal or "protocol")
            if shut_out and self._version == "5" and self._access.version is None:
                self._version = "3.1.1"
                return
            if time.monotonic() - connection.opened_s > KEEPALIVE_S / 10 and connection.accepted:
                self._wait_s = _FIRST_WAIT_S
        if why != self.problem and self._session:
            log.error("%s: %s; trying again", self.url, why)
        self.problem, self._version = why, self._access.version or "5"
        self._retry_at_s = time.monotonic() + self._wait_s
        self._wait_s = min(2 * self._wait_s, _LONGEST_WAIT_S)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close(with_will=False)
        self._connection = self._live = None

    def _dial(self, timeout_s: float) -> None:
        if (wait_s := self._retry_at_s - time.monotonic()) > 0:
            time.sleep(min(wait_s, timeout_s))
            return
        try:
            self._connection = Connection(self._access, self._version, self._session)
        except (OSError, UnicodeError) as error:
            self.drop(f"cannot connect: {getattr(error, 'strerror', None) or error}")
