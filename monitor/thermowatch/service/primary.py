"""Sparkplug's STATE message, for edge nodes that send nothing until their primary host is online.

A connection has one will, and the service's is its status. So each host id has a connection of its own, which lasts
only while the service is subscribed: a node is never told to send its births to nobody.
"""

import logging
import time
from contextlib import suppress
from dataclasses import replace
from secrets import token_hex

import orjson

from thermowatch.formats.source import SPARKPLUG_NAMESPACE
from thermowatch.mqtt.client import Access, Connection, Session
from thermowatch.mqtt.link import Link

log = logging.getLogger(__name__)
_RENEW_EVERY_S = 1.0  # at most, if another client keeps declaring us offline


class PrimaryHost:
    def __init__(self, host_id: str, access: Access) -> None:
        self._topic, self._access = f"{SPARKPLUG_NAMESPACE}/STATE/{host_id}", access
        self._link: Link | None = None
        self._is_announced = self._is_outdated = self._has_warned = False

    def work(self, url: str | None) -> None:
        """`url` is the broker's at which the service is subscribed, if it is."""
        if self._link and self._link.url != url:
            self.close()
        if url is None:
            return
        link = self._link = self._link or Link(replace(self._access, urls=(url,)))
        if link.connection is None:
            will = _state(False, round(time.time() * 1000))
            link.session = Session(f"thermowatch{token_hex(6)}", self._topic, will=will, is_kept=False)
        if link.poll(0.0) and link.connection:
            link.connection.subscribe([self._topic], [])
            self._is_announced = self._is_outdated = False
        if link.connection and link.connection.subscribed:
            self._announce(link.connection)

    def close(self) -> None:
        """The broker then sends the will."""
        if self._link:
            self._link.close(with_will=True)
        self._link = None

    def _announce(self, connection: Connection) -> None:
        """Nodes ignore a state that is older than the last, so the birth has the will's stamp, and no later one."""
        assert connection.session is not None
        stamp_ms = orjson.loads(connection.session.will)["timestamp"]
        deliveries = connection.acknowledge()
        for delivery in deliveries:
            with suppress(ValueError, LookupError, TypeError):
                said = orjson.loads(delivery.message.payload)
                if said["online"] is False and not delivery.message.retained:
                    self._is_announced = False
                    self._is_outdated |= stamp_ms < said["timestamp"] <= time.time() * 1000
        if self._is_outdated and time.monotonic() - connection.opened_s > _RENEW_EVERY_S:
            self.close()
        elif not self._is_announced and connection.has_room:
            connection.publish(self._topic, _state(True, stamp_ms), retain=True)
            connection.flush()
            self._is_announced = True
        for _, refusal in connection.take_confirmations():
            if refusal and not self._has_warned:
                self._has_warned = True
                log.error("the broker refused a publish to %s, so nodes may go on waiting: %s", self._topic, refusal)


def _state(is_online: bool, stamp_ms: int) -> bytes:
    return orjson.dumps({"online": is_online, "timestamp": stamp_ms})
