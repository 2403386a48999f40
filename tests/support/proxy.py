"""Loopback links to a broker: one that can go dead without closing, and one that gives it another broker's habits."""

import contextlib
import select
import socket
import threading
import time
from collections import deque

from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties, VariableByteIntegers


class Cable:
    def __init__(self, to_port):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.cut = False
        self._to_port, self._done = to_port, False
        self._thread = threading.Thread(target=self._carry, daemon=True)

    def _carry(self):
        other_end, dead = {}, []
        while not self._done:
            if self.cut:  # what was under way is lost, and neither side is told
                dead += other_end
                other_end = {}
            self._between()
            for ready in select.select([self._listener, *other_end], [], [], 0.02)[0]:
                if ready is self._listener:
                    near, far = ready.accept()[0], socket.create_connection(("127.0.0.1", self._to_port))
                    other_end |= {near: far, far: near}
                    self._near = near
                elif ready in other_end:
                    with contextlib.suppress(OSError):
                        if data := ready.recv(65536):
                            self._pass(data, ready, other_end[ready])
                            continue
                    for end in (other_end.pop(other_end[ready]), other_end.pop(ready)):
                        end.close()
        for end in (*other_end, *dead, self._listener):
            end.close()

    def _pass(self, data, source, target):
        target.sendall(data)

    def _between(self):
        pass

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._done = True
        self._thread.join()


class Habits(Cable):
    """For one MQTT 5 client at a time. It can put other properties in the CONNACK, and pace what is delivered."""

    def __init__(self, to_port, gap_s=0.0, **connack):
        super().__init__(to_port)
        self.most_in_flight = self._in_flight = 0  # of the client's publishes
        self._gap_s, self._connack = gap_s, connack
        self._unread, self._paced, self._next_s = {}, deque(), 0.0

    def _pass(self, data, source, target):
        unread = self._unread.pop(source, b"") + data
        while len(unread) > 1 and min(unread[1:5]) < 128:
            size, header = VariableByteIntegers.decode(unread[1:5])
            if len(unread) < (end := 1 + header + size):
                break
            packet, unread = unread[:end], unread[end:]
            if source is self._near:
                self._in_flight += packet[0] & 0xF6 == 0x32
                self.most_in_flight = max(self.most_in_flight, self._in_flight)
                target.sendall(packet)
            else:
                self._deliver(packet, packet[1 + header :], target)
        self._unread[source] = unread

    def _deliver(self, packet, body, target):
        kind = packet[0] >> 4
        self._in_flight -= kind == PacketTypes.PUBACK
        if kind == PacketTypes.CONNACK and self._connack:
            properties = Properties(PacketTypes.CONNACK)
            for name, value in self._connack.items():
                setattr(properties, name, value)
            body = body[:2] + properties.pack()
            packet = bytes([packet[0], len(body)]) + body
        if kind == PacketTypes.PUBLISH and self._gap_s:
            self._paced.append((target, packet))
        else:
            target.sendall(packet)

    def _between(self):
        if self._paced and time.monotonic() > self._next_s:
            self._next_s = time.monotonic() + self._gap_s
            target, packet = self._paced.popleft()
            with contextlib.suppress(OSError):
                target.sendall(packet)
