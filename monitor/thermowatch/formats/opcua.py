"""OPC UA PubSub in JSON. The field is a key of a message's `Payload`."""

from typing import Any

import orjson

from thermowatch.formats.base import Fields, Format, Reading, Rejected
from thermowatch.formats.documents import load_json, objects, point_readings
from thermowatch.formats.quality import quality_fault
from thermowatch.formats.readings import heartbeat
from thermowatch.formats.times import iso_time

_SHAPE = "an OPC UA PubSub message with a `Payload`"
_DATA_VALUE_KEYS = frozenset({"Value", "StatusCode", "Status", "SourceTimestamp", "ServerTimestamp"})
_STAMP_KEYS = ("SourceTimestamp", "ServerTimestamp", "Timestamp")
_NULL_YEARS = ("0001-", "1601-")
_NO_COMMUNICATION = {"Symbol": "BadNoCommunication", "Code": 0x80310000}


class OpcUa(Format):
    def decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        readings = []
        for network in objects(load_json(payload), _SHAPE):
            if network.get("MessageType") in ("ua-metadata", "ua-status"):
                continue
            for message in objects(network.get("Messages", network), _SHAPE):
                names = {"PublisherId": network.get("PublisherId"), "DataSetWriterId": message.get("DataSetWriterId")}
                labels = [f"{key}={name!s:.200}" for key, name in names.items() if name is not None]
                readings += self._from_device(self._data_set(message, arrival_s), arrival_s, topic, *labels)
        return readings

    def _data_set(self, message: dict[str, Any], arrival_s: float) -> list[Reading]:
        sent_s = self._stamp_s(message, arrival_s)
        if message.get("MessageType") == "ua-keepalive":
            return [heartbeat(sent_s)]
        if not isinstance(values := message.get("Payload"), dict):
            raise Rejected("malformed", f"not {_SHAPE}")
        # A message's status sums up those of its values, so it counts only for bare ones.
        bare_fault = self._fault(message)
        readings = []
        for name, value in values.items():
            time_s, fault = sent_s, bare_fault
            if isinstance(value, dict) and not _DATA_VALUE_KEYS.isdisjoint(value):
                time_s, fault = self._stamp_s(value, arrival_s) or sent_s, self._fault(value)
                value = value.get("Value")
            if isinstance(value, dict) and "Body" in value:
                value = value["Body"]
            readings += point_readings(name, time_s, value, fault)
        return readings

    def _stamp_s(self, node: dict[str, Any], arrival_s: float) -> float | None:
        for key in _STAMP_KEYS:
            if (stamp := node.get(key)) and not str(stamp).startswith(_NULL_YEARS):
                return self.times.time_s(stamp, arrival_s)
        return None

    def _fault(self, node: dict[str, Any]) -> str | None:
        return quality_fault(node.get("StatusCode", node.get("Status")), self.source.quality_codes or "opcua")

    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        values = {
            field: {"StatusCode": _NO_COMMUNICATION} if value is None else {"Value": value}
            for field, value in fields.items()
        }
        message = {"DataSetWriterId": 1, "MessageType": "ua-keyframe", "Timestamp": iso_time(time_s), "Payload": values}
        return [(self._example_topic(), orjson.dumps({"MessageType": "ua-data", "Messages": [message]}))]


FORMAT = OpcUa
