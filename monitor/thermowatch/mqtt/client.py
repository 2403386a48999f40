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
from thermowatch.engine.schema import Mqtt, PlantError
from thermowatch.errors import Failure
from thermowatch.mqtt.limits import SESSION_EXPIRY_S, Limits
from thermowatch.mqtt.wire import Wire

KEEPALIVE_S = 20
RECEIVE_WINDOW = 1000  # messages that an MQTT 5 broker may send ahead of our acknowledgements
_FILTERS_PER_PACKET = 8  # the least that hosted brokers allow
_READ_FOR_S = 0.05  # at a time, so that a flood cannot keep us from all else
_READ_BYTES = 4 << 20
_READ_MESSAGES = 4000
# Reasons for a DISCONNECT that say nothing against the last packet: the broker is busy, stopping, moving and so on.
_BLAMELESS_REASONS = {0x89, 0x8B, 0x8D, 0x8E, 0x96, 0x97, 0x98, 0x9C, 0x9D, 0x9F, 0xA0}
TAKEN_OVER, RETAIN_NOT_SUPPORTED, QOS_NOT_SUPPORTED = 0x8E, 0x9A, 0x9B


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
    """Who we are to the broker, and our will."""

    client_id: str
    status_topic: str
    will_qos: int = 1
    will_retained: bool = True
    will: bytes = b"offline"
    is_kept: bool = True  # by the broker, while we are away


def access_for(plant: Plant) -> Access:
    return access_to(plant.mqtt, Path(plant.folder))


def access_to(mqtt: Mqtt, folder: Path) -> Access:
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
        self.session = session
        self.accepted = False
        self.session_present = False
        self.refusal: str | None = None
        self.ended: str | None = None  # why
        self.reason_code: int | None = None  # of the broker's refusal or DISCONNECT
        self.on_trial = False  # while one message is under way alone, to see whether the broker hangs up on it
        self.limits = Limits()
        self.deliveries: list[Delivery] = []
        self.held_bytes, self.holds_qos_0 = 0, False  # in the deliveries
        self.refused_filters: dict[str, str] = {}
        self.received = 0
        self.received_at_pong: int | None = None  # None until our last ping is answered
        self.opened_s = self.heard_s = time.monotonic()
        self._confirmations: list[tuple[int, str | None]] = []
        self._unconfirmed: dict[int, int | None] = {}  # by packet id; at QoS 0, the ping that will vouch for it
        self._awaited_pong = 0
        self._subscribing: dict[int, list[str]] = {}
        self._arrival_s = 0.0
        self._v5 = version == "5"
        self._wire = self._open(access, urlsplit(url), session)

    @property
    def subscribed(self) -> bool:
        return self.accepted and not self._subscribing

    @property
    def has_room(self) -> bool:
        """Whether another message may be published now."""
        return len(self._unconfirmed) < self.limits.send_window

    @property
    def is_idle(self) -> bool:
        return self.subscribed and not self._unconfirmed

    @property
    def hung_up(self) -> bool:
        """Whether the other side ended it, and perhaps over something that we sent."""
        return self.ended is not None and self.reason_code not in _BLAMELESS_REASONS

    def poll(self, timeout_s: float) -> None:
        """Send what is queued, wait for the broker, and read what it has sent."""
        wire = self._wire
        if wire.socket() is not None:
            all_sent = self.flush()
            if wire.buffered.drained:
                select.select([wire.buffered], [] if all_sent else [wire.buffered], [], timeout_s)
            before = (self.received, wire.pongs, len(self._confirmations))
            until_s, until_bytes = time.monotonic() + _READ_FOR_S, self.held_bytes + _READ_BYTES
            until_count = self.received + _READ_MESSAGES
            while wire.read_some() and time.monotonic() < until_s:
                if self.held_bytes >= until_bytes or self.received >= until_count:
                    break
            if before != (self.received, wire.pongs, len(self._confirmations)):
                self.heard_s = time.monotonic()
            wire.loop_misc()
        if wire.socket() is None:
            self.ended = self.ended or self.refusal or str(wire.buffered.error or "the broker closed the connection")

    def flush(self) -> bool:
        if not self.limits.qos and self._wire.pings + 1 in self._unconfirmed.values():
            self._wire.ping()
        try:
            return self._wire.buffered.flush()
        except OSError as error:
            self.ended = self.ended or str(error)
            return True

    def subscribe(self, filters: list[str], outdated: list[str]) -> None:
        for topic_filter in outdated:
            self._wire.unsubscribe(topic_filter)
        options = SubscribeOptions(qos=1, retainHandling=SubscribeOptions.RETAIN_SEND_IF_NEW_SUB) if self._v5 else 1
        longest_bytes = max((len(topic_filter.encode()) for topic_filter in filters), default=0)
        count = _FILTERS_PER_PACKET if self.limits.allows(3 + _FILTERS_PER_PACKET * (3 + longest_bytes)) else 1
        for start in range(0, len(filters), count):
            some = filters[start : start + count]
            requests: Any = [(topic_filter, options) for topic_filter in some]
            self._subscribing[self._wire.subscribe(requests)[1] or 0] = some

    def acknowledge(self) -> list[Delivery]:
        """Take all the deliveries."""
        deliveries, self.deliveries, self.held_bytes, self.holds_qos_0 = self.deliveries, [], 0, False
        self._wire.acknowledge([delivery.packet_id for delivery in deliveries if delivery.qos])
        self.flush()
        return deliveries

    def fits(self, topic: str, payload: bytes) -> bool:
        return self.limits.allows(2 + len(topic.encode()) + 2 * self.limits.qos + self._v5 + len(payload))

    def publish(self, topic: str, payload: bytes, retain: bool) -> int:
        """At QoS 1 and retained, as far as the broker can. Mind `has_room` and `fits`. Gives the packet id."""
        packet_id = self._wire.post(topic, payload, self.limits.qos, retain and self.limits.retains)
        self._unconfirmed[packet_id] = None if self.limits.qos else self._wire.pings + 1
        return packet_id

    def request(self, topic: str, payload: bytes) -> None:
        """Publish at QoS 0, with no word of what becomes of it."""
        if self.fits(topic, payload):
            self._wire.publish(topic, payload)

    def take_confirmations(self) -> list[tuple[int, str | None]]:
        """Of our publishes: packet id, and any refusal."""
        confirmations, self._confirmations = self._confirmations, []
        return confirmations

    def ping(self) -> None:
        self.received_at_pong, self._awaited_pong = None, self._wire.ping()

    def close(self, *, with_will: bool) -> None:
        if with_will:
            self._wire.buffered.close()
        else:
            self._wire.disconnect()

    def _open(self, access: Access, url: SplitResult, session: Session | None) -> Wire:
        is_kept = bool(session and session.is_kept)
        wire = Wire(
            CallbackAPIVersion.VERSION2,
            client_id=session.client_id if session else f"thermowatch{os.urandom(6).hex()}",
            clean_session=None if self._v5 else not is_kept,
            protocol=paho.MQTTv5 if self._v5 else paho.MQTTv311,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        wire.on_connect, wire.on_disconnect = self._on_connect, self._on_disconnect
        wire.deliver, wire.on_confirm, wire.on_subscribe = self._on_message, self._confirm, self._on_subscribe
        wire.on_pong = self._on_pong
        if access.username:
            wire.username_pw_set(access.username, access.password)
        if access.tls:
            wire.tls_set_context(access.tls)
        if session:
            wire.will_set(session.status_topic, session.will, session.will_qos, session.will_retained)
        options: dict[str, Any] = {}
        if self._v5:
            properties = Properties(PacketTypes.CONNECT)
            properties.ReceiveMaximum = RECEIVE_WINDOW
            properties.SessionExpiryInterval = SESSION_EXPIRY_S if is_kept else 0
            options = {"clean_start": not is_kept, "properties": properties}
        wire.connect(url.hostname or "", url.port or (8883 if access.tls else 1883), KEEPALIVE_S, **options)
        return wire

    def _on_connect(self, _wire: Any, _data: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self.refusal, self.reason_code = f"the broker refused the login: {reason}", reason.value
            return
        self.accepted, self.session_present = True, flags.session_present
        self.limits = Limits.of_connack(properties)

    def _on_disconnect(self, _wire: Any, _data: Any, flags: Any, reason: Any, _properties: Any) -> None:
        if flags.is_disconnect_packet_from_server:
            self.ended, self.reason_code = f"the broker ended the connection: {reason}", reason.value

    def _on_subscribe(self, _wire: Any, _data: Any, packet_id: int, reasons: Any, _properties: Any) -> None:
        for topic_filter, reason in zip(self._subscribing.pop(packet_id, ()), reasons, strict=False):
            if reason.is_failure:
                self.refused_filters[topic_filter] = str(reason)
            else:
                self.refused_filters.pop(topic_filter, None)

    def _on_pong(self) -> None:
        if self._wire.pongs == self._awaited_pong:
            self.received_at_pong = self.received
        for packet_id in [packet_id for packet_id, ping in self._unconfirmed.items() if ping == self._wire.pongs]:
            self._confirm(packet_id, None)

    def _confirm(self, packet_id: int, refusal: str | None) -> None:
        if packet_id in self._unconfirmed:
            del self._unconfirmed[packet_id]
            self._confirmations.append((packet_id, refusal))

    def _on_message(
        self, topic: str, payload: bytes, retained: bool, packet_id: int, qos: int, duplicate: bool
    ) -> None:
        # Arrival is the only stamp that some feeds have, and two equal stamps would pass for a repeat.
        now_s = time.time()
        self._arrival_s = self._arrival_s + 1e-6 if 0 <= self._arrival_s - now_s < 1 else now_s
        self.received += 1
        self.held_bytes += len(payload)
        self.holds_qos_0 |= not qos
        self.deliveries.append(Delivery(Message(topic, payload, self._arrival_s, retained), packet_id, qos, duplicate))
