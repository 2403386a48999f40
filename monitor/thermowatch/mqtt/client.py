"""One connection to the broker, from its CONNECT to its end."""

import os
import select
import ssl
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.subscribeoptions import SubscribeOptions

from thermowatch.engine.plant import Plant
from thermowatch.engine.records import Message
from thermowatch.engine.schema import PlantError
from thermowatch.errors import Failure
from thermowatch.mqtt.wire import Wire

KEEPALIVE_S = 20
SESSION_EXPIRY_S = 7 * 86_400
RECEIVE_WINDOW = 1000  # messages that an MQTT 5 broker may send ahead of our acknowledgements
SEND_WINDOW = 200
_FILTERS_PER_PACKET = 8  # the least that hosted brokers allow
_READ_FOR_S = 0.05  # at a time, so that a flood cannot keep us from all else
_READ_BYTES = 8 << 20


class BrokerError(Failure):
    """The broker cannot be used. The message says why, and holds no password."""


class Delivery(NamedTuple):
    message: Message
    packet_id: int
    qos: int
    duplicate: bool


@dataclass(frozen=True, repr=False)
class Access:
    """Where the broker is, and how to get in."""

    urls: tuple[str, ...]
    version: str | None
    username: str | None
    password: str | None
    tls: ssl.SSLContext | None


@dataclass(frozen=True)
class Session:
    """A session that the broker keeps while we are away."""

    client_id: str
    status_topic: str


def access_for(plant: Plant) -> Access:
    mqtt, folder = plant.mqtt, Path(plant.folder)
    password, tls, key = os.environ.get(mqtt.password_env), None, "password_file"
    try:
        if mqtt.password_file:
            password = (folder / mqtt.password_file).read_text(encoding="utf-8-sig").rstrip("\r\n")
        if mqtt.url.startswith("mqtts"):
            key = "ca_file"
            tls = ssl.create_default_context(cafile=folder / mqtt.ca_file if mqtt.ca_file else None)
            if mqtt.cert_file:
                key = "cert_file"
                tls.load_cert_chain(folder / mqtt.cert_file, folder / (mqtt.key_file or mqtt.cert_file), password="")
    except (OSError, UnicodeDecodeError) as error:
        raise PlantError(f"mqtt.{key}", f"cannot be used: {getattr(error, 'strerror', 'not UTF-8 text')}") from None
    return Access((mqtt.url, *mqtt.fallback_urls), mqtt.version, mqtt.username, password, tls)


class Connection:
    """Callbacks only take notes. Nothing outlives the connection, so an old packet id is never acknowledged."""

    def __init__(self, access: Access, url: str, version: str, session: Session | None) -> None:
        self.accepted = False
        self.session_present = False
        self.refusal: str | None = None
        self.ended: str | None = None  # why
        self.send_window = SEND_WINDOW
        self.deliveries: list[Delivery] = []
        self.confirmations: list[tuple[int, str | None]] = []  # of our publishes: packet id, and any refusal
        self.refused_filters: dict[str, str] = {}
        self.received = self.received_bytes = 0
        self.received_at_pong: int | None = None  # None until our last ping is answered
        self.opened_s = self.heard_s = time.monotonic()
        self._subscribing: dict[int, list[str]] = {}
        self._arrival_s = 0.0
        self._v5 = version == "5"
        self._wire = self._open(access, urlsplit(url), session)

    @property
    def subscribed(self) -> bool:
        return self.accepted and not self._subscribing

    def poll(self, timeout_s: float) -> None:
        """Send what is queued, wait for the broker, and read what it has sent."""
        wire = self._wire
        if wire.socket() is not None:
            all_sent = self.flush()
            if wire.buffered.drained:
                select.select([wire.buffered], [] if all_sent else [wire.buffered], [], timeout_s)
            before = (self.received, self.received_at_pong, len(self.confirmations))
            until_s, until_bytes = time.monotonic() + _READ_FOR_S, self.received_bytes + _READ_BYTES
            while wire.read_some() and time.monotonic() < until_s and self.received_bytes < until_bytes:
                pass
            if before != (self.received, self.received_at_pong, len(self.confirmations)):
                self.heard_s = time.monotonic()
            wire.loop_misc()
        if wire.socket() is None:
            self.ended = self.ended or self.refusal or str(wire.buffered.error or "the broker closed the connection")

    def flush(self) -> bool:
        try:
            return self._wire.buffered.flush()
        except OSError as error:
            self.ended = self.ended or str(error)
            return True

    def subscribe(self, filters: list[str], outdated: list[str]) -> None:
        for topic_filter in outdated:
            self._wire.unsubscribe(topic_filter)
        options = SubscribeOptions(qos=1, retainHandling=SubscribeOptions.RETAIN_SEND_IF_NEW_SUB) if self._v5 else 1
        for start in range(0, len(filters), _FILTERS_PER_PACKET):
            some = filters[start : start + _FILTERS_PER_PACKET]
            requests: Any = [(topic_filter, options) for topic_filter in some]
            self._subscribing[self._wire.subscribe(requests)[1] or 0] = some

    def acknowledge(self, deliveries: list[Delivery]) -> None:
        for delivery in deliveries:
            self._wire.ack(delivery.packet_id, delivery.qos)
        self.flush()

    def publish(self, topic: str, payload: bytes, qos: int = 1, retain: bool = False) -> int:
        return self._wire.publish(topic, payload, qos, retain).mid

    def ping(self) -> None:
        self.received_at_pong = None
        self._wire.ping()

    def close(self, *, with_will: bool) -> None:
        if with_will:
            self._wire.buffered.close()
        else:
            self._wire.disconnect()

    def _open(self, access: Access, url: SplitResult, session: Session | None) -> Wire:
        wire = Wire(
            CallbackAPIVersion.VERSION2,
            client_id=session.client_id if session else f"thermowatch{os.urandom(6).hex()}",
            clean_session=None if self._v5 else session is None,
            protocol=paho.MQTTv5 if self._v5 else paho.MQTTv311,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        wire.max_inflight_messages = 0  # the outbox keeps to the window
        wire.on_connect, wire.on_disconnect = self._on_connect, self._on_disconnect
        wire.deliver, wire.on_publish, wire.on_subscribe = self._on_message, self._on_publish, self._on_subscribe
        wire.on_pong = self._on_pong
        if access.username:
            wire.username_pw_set(access.username, access.password)
        if access.tls:
            wire.tls_set_context(access.tls)
        if session:
            wire.will_set(session.status_topic, "offline", qos=1, retain=True)
        options: dict[str, Any] = {}
        if self._v5:
            properties = Properties(PacketTypes.CONNECT)
            properties.ReceiveMaximum = RECEIVE_WINDOW
            properties.SessionExpiryInterval = SESSION_EXPIRY_S if session else 0
            options = {"clean_start": session is None, "properties": properties}
        wire.connect(url.hostname or "", url.port or (8883 if access.tls else 1883), KEEPALIVE_S, **options)
        return wire

    def _on_connect(self, _wire: Any, _data: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self.refusal = f"the broker refused the login: {reason}"
            return
        self.accepted, self.session_present = True, flags.session_present
        self.send_window = min(SEND_WINDOW, getattr(properties, "ReceiveMaximum", SEND_WINDOW))

    def _on_disconnect(self, _wire: Any, _data: Any, flags: Any, reason: Any, _properties: Any) -> None:
        if flags.is_disconnect_packet_from_server:
            self.ended = f"the broker ended the connection: {reason}"

    def _on_subscribe(self, _wire: Any, _data: Any, packet_id: int, reasons: Any, _properties: Any) -> None:
        for topic_filter, reason in zip(self._subscribing.pop(packet_id, ()), reasons, strict=False):
            if reason.is_failure:
                self.refused_filters[topic_filter] = str(reason)
            else:
                self.refused_filters.pop(topic_filter, None)

    def _on_pong(self) -> None:
        self.received_at_pong = self.received

    def _on_publish(self, _wire: Any, _data: Any, packet_id: int, reason: Any, _properties: Any) -> None:
        self.confirmations.append((packet_id, str(reason) if reason.is_failure else None))

    def _on_message(
        self, topic: str, payload: bytes, retained: bool, packet_id: int, qos: int, duplicate: bool
    ) -> None:
        # Arrival is the only stamp that some feeds have, and two equal stamps would pass for a repeat.
        now_s = time.time()
        self._arrival_s = self._arrival_s + 1e-6 if 0 <= self._arrival_s - now_s < 1 else now_s
        self.received += 1
        self.received_bytes += len(payload)
        self.deliveries.append(Delivery(Message(topic, payload, self._arrival_s, retained), packet_id, qos, duplicate))
