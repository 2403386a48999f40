"""The payloads that edge nodes would send, for `play` and `simulate`; and our one request to a node."""

from typing import Any

from thermowatch.formats.base import Fields
from thermowatch.formats.source import SPARKPLUG_NAMESPACE
from thermowatch.formats.sparkplug.payload import BOOLEAN, DOUBLE, INT64, STRING, Payload
from thermowatch.formats.sparkplug.sequence import SEQ_COUNT

_REBIRTH = b"Node Control/Rebirth"


def rebirth_request(node: str, time_s: float) -> tuple[str, bytes]:
    payload = Payload(timestamp=round(time_s * 1000))
    payload.metrics.add(name=_REBIRTH, timestamp=payload.timestamp, datatype=BOOLEAN, boolean_value=True)
    return _topic(node, "CMD", ""), payload.SerializeToString()


class Edges:
    def __init__(self) -> None:
        self._nodes: dict[str, _Edge] = {}

    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        by_node: dict[str, dict[str, dict[str, Any]]] = {}
        for field, value in fields.items():
            levels = field.split("/", 3)
            if len(levels) < 3:
                raise ValueError(f"{field!r} is no Sparkplug field: write it as <group>/<node>/<device>/<metric>")
            device = levels[2] if len(levels) == 4 else ""
            by_node.setdefault("/".join(levels[:2]), {}).setdefault(device, {})[levels[-1]] = value
        return [
            message
            for node, devices in by_node.items()
            for message in self._nodes.setdefault(node, _Edge(node)).send(round(time_s * 1000), devices)
        ]


class _Edge:
    def __init__(self, node: str) -> None:
        self._node = node
        self._seq = 0
        self._values: dict[str, dict[str, Any]] = {"": {}}
        self._aliases: dict[tuple[str, str], int] = {}

    def send(self, time_ms: int, devices: dict[str, dict[str, Any]]) -> list[tuple[str, bytes]]:
        """Data by alias, or all births anew when a metric is new."""
        known = len(self._aliases)
        for device, values in devices.items():
            self._values.setdefault(device, {}).update(values)
            for name in values:
                self._aliases.setdefault((device, name), len(self._aliases))
        if len(self._aliases) == known:
            return [self._message("DATA", device, time_ms, values) for device, values in devices.items()]
        self._seq = 0
        return [self._message("BIRTH", device, time_ms, values) for device, values in self._values.items()]

    def _message(self, verb: str, device: str, time_ms: int, values: dict[str, Any]) -> tuple[str, bytes]:
        payload = Payload(timestamp=time_ms, seq=self._seq)
        self._seq = (self._seq + 1) % SEQ_COUNT
        if verb == "BIRTH" and not device:
            payload.metrics.add(name=b"bdSeq", timestamp=time_ms, datatype=INT64, long_value=0)
            payload.metrics.add(name=_REBIRTH, timestamp=time_ms, datatype=BOOLEAN, boolean_value=False)
        for name, value in values.items():
            metric = payload.metrics.add(alias=self._aliases[device, name], timestamp=time_ms)
            if verb == "BIRTH":
                metric.name, metric.datatype = name.encode(), STRING if isinstance(value, str) else DOUBLE
            if value is None:
                metric.is_null = True
            elif isinstance(value, str):
                metric.string_value = value.encode()
            else:
                metric.double_value = value
        return _topic(self._node, verb, device), payload.SerializeToString()


def _topic(node: str, verb: str, device: str) -> str:
    group, _, name = node.partition("/")
    rest = f"D{verb}/{name}/{device}" if device else f"N{verb}/{name}"
    return f"{SPARKPLUG_NAMESPACE}/{group}/{rest}"
