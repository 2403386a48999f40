"""A connection that is made again whenever it ends."""

import logging
import time
from dataclasses import replace
from itertools import cycle

from thermowatch.mqtt.client import (
    QOS_NOT_SUPPORTED,
    RETAIN_NOT_SUPPORTED,
    TAKEN_OVER,
    Access,
    BrokerError,
    Connection,
    Session,
)

log = logging.getLogger(__name__)
_FIRST_WAIT_S = 0.1
_LONGEST_WAIT_S = 4.0
_ANSWER_WITHIN_S = 10.0
_STEADY_AFTER_S = 2.0  # a connection that ends sooner does not reset the wait
_EVICTED_WITHIN_S = 60.0


class Link:
    def __init__(self, access: Access) -> None:
        self._urls = cycle(access.urls)
        self.url = next(self._urls)
        self.problem: str | None = None  # why the last attempt or connection ended
        self.connections = self._failures = self._evictions = 0
        self._access = access
        self.session: Session | None = None  # for the next connection
        self._lesser: Session | None = None  # the same, with a will that this broker can keep
        self._connection: Connection | None = None
        self._live: Connection | None = None
        self._version = access.version or "5"
        self._retry_at_s, self._wait_s = 0.0, _FIRST_WAIT_S

    @property
    def connection(self) -> Connection | None:
        """The connection, once the broker has accepted it."""
        return self._live

    def require_first_connection(self) -> None:
        """For commands, which should fail at once where the service would wait."""
        if not self.connections and self._failures >= len(self._access.urls):
            raise BrokerError(f"{', '.join(self._access.urls)}: {self.problem}")

    def poll(self, timeout_s: float) -> bool:
        """Do the network's work for up to this long, and say whether a new connection has just been accepted."""
        if self._connection is None:
            self._dial(timeout_s)
            return False
        connection = self._connection
        if not connection.ended:
            connection.poll(timeout_s)
            if connection is self._live and connection.deliveries:
                return False  # even if it has just ended, so that its last messages are taken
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
            if self._lower_will(connection):
                return
            if shut_out and self._access.tls:  # its TLS alert may be lost as it hangs up
                why += "; the broker may want a client certificate that it trusts"
            if connection.on_trial or (
                time.monotonic() - connection.opened_s > _STEADY_AFTER_S and connection.accepted
            ):
                self._wait_s = _FIRST_WAIT_S
        why += self._rival(connection)
        if why != self.problem and self.session:
            log.error("%s: %s; trying again", self.url, why)
        self.problem, self._version = why, self._access.version or "5"
        self._lesser = None
        self._failures += 1
        self.url = next(self._urls)
        self._retry_at_s = time.monotonic() + self._wait_s
        self._wait_s = min(2 * self._wait_s, _LONGEST_WAIT_S)

    def close(self, *, with_will: bool = False) -> None:
        if self._connection is not None:
            self._connection.close(with_will=with_will)
        self._connection = self._live = None

    def _lower_will(self, connection: Connection) -> bool:
        """A broker that cannot keep the will refuses the connection. Says whether a lesser one is left to offer."""
        offered = lesser = self._lesser or self.session
        if offered and not connection.accepted:
            if connection.reason_code == RETAIN_NOT_SUPPORTED:
                lesser = replace(offered, will_retained=False)
            elif connection.reason_code == QOS_NOT_SUPPORTED:
                lesser = replace(offered, will_qos=0)
        self._lesser = lesser
        return lesser != offered

    def _rival(self, connection: Connection | None) -> str:
        """Many brokers give no reason when a second client takes the session. It shows as hang-up after hang-up."""
        if not (self.session and connection and connection.accepted and connection.ended) or connection.on_trial:
            self._evictions = 0
            return ""
        is_early = time.monotonic() - connection.opened_s < _EVICTED_WITHIN_S
        self._evictions = self._evictions + 1 if is_early else 1
        if connection.reason_code != TAKEN_OVER and (self._evictions < 2 or connection.reason_code):
            return ""
        return (
            f"; another client may be taking the session {self.session.client_id!r}, and its messages: look for a "
            "service that runs on a copy of the storage folder, or with the same `mqtt.client_id`"
        )

    def _dial(self, timeout_s: float) -> None:
        if (wait_s := self._retry_at_s - time.monotonic()) > 0:
            time.sleep(min(wait_s, timeout_s))
            return
        try:
            self._connection = Connection(self._access, self.url, self._version, self._lesser or self.session)
        except (OSError, UnicodeError) as error:
            self.drop(f"cannot connect: {getattr(error, 'strerror', None) or error}")
