"""What a broker says that it can do, as it accepts a connection. Under MQTT 3.1.1 it says nothing."""

from typing import Any, NamedTuple, Self

from paho.mqtt.properties import VariableByteIntegers

SEND_WINDOW = 200
SESSION_EXPIRY_S = 7 * 86_400
_MAX_REMAINING_BYTES = 268_435_455  # the most that a packet's header can announce


class Limits(NamedTuple):
    send_window: int = SEND_WINDOW
    packet_bytes: int = _MAX_REMAINING_BYTES
    qos: int = 1
    retains: bool = True
    session_expiry_s: int = SESSION_EXPIRY_S

    @classmethod
    def of_connack(cls, properties: Any) -> Self:
        return cls(
            min(SEND_WINDOW, getattr(properties, "ReceiveMaximum", SEND_WINDOW)),
            getattr(properties, "MaximumPacketSize", _MAX_REMAINING_BYTES),
            min(1, getattr(properties, "MaximumQoS", 1)),
            bool(getattr(properties, "RetainAvailable", True)),
            getattr(properties, "SessionExpiryInterval", SESSION_EXPIRY_S),
        )

    def allows(self, remaining_bytes: int) -> bool:
        """Whether a packet may be sent that has so many bytes after its fixed header."""
        room_bytes = self.packet_bytes - remaining_bytes - 1
        return room_bytes >= 4 or (room_bytes > 0 and room_bytes >= len(VariableByteIntegers.encode(remaining_bytes)))

    def shortfalls(self) -> list[str]:
        """Where it gives less than the service counts on."""
        found = []
        if not self.qos:
            found.append("the broker takes only QoS 0: what is sent while the link is down may be lost")
        if not self.retains:
            found.append("the broker retains nothing: a new subscriber must wait for the next result")
        if self.session_expiry_s < SESSION_EXPIRY_S:
            found.append(f"the broker keeps our session for only {self.session_expiry_s:,} s: a longer stop loses data")
        return found
