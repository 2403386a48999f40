"""paho's client, with what it lacks for heavy traffic. Only this file reaches into its insides."""

import contextlib
import socket
import ssl
import struct
from collections.abc import Callable
from itertools import starmap
from typing import Any

import paho.mqtt.client as paho
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import VariableByteIntegers
from paho.mqtt.reasoncodes import ReasonCode

from thermowatch.formats.base import MAX_PAYLOAD_BYTES

_CHUNK_BYTES = 1 << 16
_KEPT_PACKET_BYTES = MAX_PAYLOAD_BYTES + (1 << 18)  # with room for topic and properties: still plainly too large
_PACKETS_AT_A_TIME = 200
_V5, _PUBLISH = int(paho.MQTTv5), int(paho.PUBLISH)  # an enum is slow to look up
_BULK = (_PUBLISH, int(paho.PUBACK))
_FIRST_REFUSAL = 0x80  # among the reason codes
_PUBACK = struct.Struct("!BBH")
_WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class BufferedSocket:
    """paho makes four system calls for each message in and one for each packet out. This makes one for many."""

    def __init__(self, raw: Any) -> None:
        self._raw = raw
        self._in, self._read_to = b"", 0
        self._out = bytearray()
        self.drained = False  # the last read found nothing
        self.error: OSError | None = None

    def recv(self, size: int) -> bytes:
        start = self._read_to
        if start >= len(self._in):
            try:
                self._in, start = self._raw.recv(_CHUNK_BYTES), 0
            except _WOULD_BLOCK:
                self.drained = True
                raise
            except OSError as error:
                self.error = error
                raise
        self._read_to = start + size
        return self._in[start : start + size]

    def whole_packets(self, most: int) -> list[tuple[int, bytes]]:
        """Take each PUBLISH and PUBACK that lies next and whole in what has been read: its first byte and its body."""
        data, at = self._in, self._read_to
        packets: list[tuple[int, bytes]] = []
        while at + 3 <= len(data) and data[at] & 0xF0 in _BULK and len(packets) < most:
            low, high = data[at + 1], data[at + 2]
            start, size = (at + 2, low) if low < 128 else (at + 3, low - 128 + (high << 7))
            if size >= 1 << 14 or start + size > len(data):  # a longer one has more bytes for its size
                break
            packets.append((data[at], data[start : start + size]))
            at = start + size
        self._read_to = at
        return packets

    def send(self, data: bytes) -> int:
        self._out += data
        return len(data)

    def flush(self) -> bool:
        """Send what the network will take now, and say whether that was all."""
        with contextlib.suppress(*_WOULD_BLOCK):
            while self._out:
                del self._out[: self._raw.send(self._out[:_CHUNK_BYTES])]
        return not self._out

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.flush()
        self._raw.close()

    def fileno(self) -> int:
        return self._raw.fileno()

    def setblocking(self, blocking: bool) -> None:
        self._raw.setblocking(blocking)


class Wire(paho.Client):
    """Adds buffering, pings on demand, a quicker way for messages, and a cap on the memory that one can take."""

    buffered: BufferedSocket
    deliver: Callable[[str, bytes, bool, int, int, bool], None]  # topic, payload, retained, packet id, QoS, duplicate
    on_confirm: Callable[[int, str | None], None]  # the packet id of a publish, and any refusal
    on_pong: Callable[[], None]
    pings = pongs = 0  # with paho's own, since an answer does not say which ping it is for

    def ping(self) -> int:
        """Gives the count of pongs at which this ping is answered."""
        self._send_pingreq()
        return self.pings

    def post(self, topic: str, payload: bytes, qos: int, retain: bool) -> int:
        """Gives the packet id. At QoS 1 `publish` would keep a copy to send again, which is the outbox's job."""
        if not qos:
            return self.publish(topic, payload, qos, retain).mid
        self._send_publish(packet_id := self._mid_generate(), topic.encode(), payload, qos, retain)
        return packet_id

    def read_some(self) -> bool:
        """Read a packet or a few, and say whether there may be more."""
        self.buffered.drained = False
        # paho reads a packet in five pieces, which costs as much as all that the engine does with it.
        if not self._in_packet["command"] and (packets := self.buffered.whole_packets(_PACKETS_AT_A_TIME)):
            if all(starmap(self._take, packets)):
                return True
            self._loop_rc_handle(paho.MQTT_ERR_PROTOCOL)
            return False
        if self.loop_read() != paho.MQTT_ERR_SUCCESS or self.socket() is None:
            return False
        del self._in_packet["packet"][_KEPT_PACKET_BYTES:]
        return not self.buffered.drained

    def acknowledge(self, packet_ids: list[int]) -> None:
        """Messages at QoS 1, in one write."""
        if self.socket() is not None:
            self.buffered.send(b"".join([_PUBACK.pack(paho.PUBACK, 2, packet_id) for packet_id in packet_ids]))

    def _create_socket(self) -> Any:
        raw: Any = super()._create_socket()
        raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each round trip waits 40 ms
        self.buffered = BufferedSocket(raw)
        return self.buffered

    def _handle_publish(self) -> paho.MQTTErrorCode:
        """paho's own spends a sixth of the service's CPU on objects that go unused, such as MQTT 5 properties."""
        is_sound = self._take(self._in_packet["command"], bytes(self._in_packet["packet"]))
        return paho.MQTT_ERR_SUCCESS if is_sound else paho.MQTT_ERR_PROTOCOL

    def _handle_pubackcomp(self, cmd: str) -> paho.MQTTErrorCode:
        return self._handle_publish() if cmd == "PUBACK" else paho.MQTT_ERR_PROTOCOL  # nothing is sent at QoS 2

    def _take(self, flags: int, packet: bytes) -> bool:
        """A PUBLISH or a PUBACK. Says whether it keeps to the protocol."""
        if flags & 0xF0 != _PUBLISH:
            if len(packet) >= 2:
                self.on_confirm(int.from_bytes(packet[:2]), _refusal(packet[2]) if len(packet) > 2 else None)
            return len(packet) >= 2
        qos, topic_end = flags >> 1 & 3, 2 + int.from_bytes(packet[:2])
        start = id_end = topic_end + (2 if qos else 0)
        is_v5 = self._protocol == _V5
        if qos > 1 or len(packet) < id_end + is_v5:  # we subscribe at QoS 1, and a broker may not send higher
            return False
        if is_v5:
            start += sum(VariableByteIntegers.decode(packet[start : start + 4])) if packet[start] else 1
        topic, packet_id = packet[2:topic_end].decode(errors="replace"), int.from_bytes(packet[topic_end:id_end])
        self.deliver(topic, packet[start:], flags & 1 == 1, packet_id, qos, flags & 8 == 8)
        return True

    def _send_pingreq(self) -> paho.MQTTErrorCode:
        self.pings += 1
        return super()._send_pingreq()

    def _handle_pingresp(self) -> paho.MQTTErrorCode:
        self.pongs += 1
        self.on_pong()
        return super()._handle_pingresp()


def _refusal(reason_code: int) -> str | None:
    if reason_code < _FIRST_REFUSAL:
        return None
    try:
        return str(ReasonCode(PacketTypes.PUBACK, identifier=reason_code))
    except (KeyError, ValueError):
        return f"reason code {reason_code}"
