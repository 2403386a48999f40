"""OPC UA PubSub in JSON. The field is a key of a message's `Payload`, or of a message that has no header."""

from typing import Any

import orjson

from thermowatch.formats.base import Fields, Format, Reading, Rejected
from thermowatch.formats.documents import load_json, objects, point_readings
from thermowatch.formats.quality import BAD, quality_fault
from thermowatch.formats.readings import heartbeat
from thermowatch.formats.times import iso_time

_SHAPE = "an OPC UA PubSub message"
_DATA_TYPES = (None, "ua-data", "ua-keyframe", "ua-deltaframe", "ua-event", "ua-keepalive")
_DATA_VALUE_KEYS = frozenset({"StatusCode", "Status", "SourceTimestamp", "ServerTimestamp"})
_VARIANT_KEYS = frozenset({"Type", "Body", "UaType", "Value", "Dimensions"})  # the first two until release 1.05
_STATUS_KEYS = frozenset({"Code", "Symbol"})
_STATUS_TYPES = (19, "StatusCode")
_HEADER_KEYS = frozenset({"DataSetWriterId", "DataSetWriterName", "MessageType", "MetaDataVersion", "SequenceNumber"})
_STAMP_KEYS = ("SourceTimestamp", "ServerTimestamp", "Timestamp")
_NULL_YEARS = ("0001-", "1601-")
_NO_COMMUNICATION = {"Symbol": "BadNoCommunication", "Code": 0x80310000}


_Field = tuple[Any, float | None, str | None, bool]  # value, time, fault, and whether it came as a DataValue


def _split(message: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """The header and the fields. With no `Payload`, a field may be named Status or Timestamp and be no header's."""
    if "Payload" in message:
        return message, message["Payload"]
    if "NodeId" in message and "Value" in message:  # one monitored item
        return message, {str(message.get("DisplayName") or message["NodeId"]): message["Value"]}
    if not _HEADER_KEYS.isdisjoint(message):
        return message, {name: value for name, value in message.items() if name not in (*_HEADER_KEYS, "Status")}
    header: dict[str, Any] = {"Timestamp": stamp} if isinstance(stamp := message.get("Timestamp"), str) else {}
    if type(status := message.get("Status")) is int:
        header["Status"] = status
    elif isinstance(status, dict) and status.keys() <= _STATUS_KEYS:
        header["Status"] = message.pop("Status")
    return header, message


class OpcUa(Format):
    def _decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        readings = []
        for network in objects(load_json(payload), _SHAPE):
            if network.get("MessageType") not in _DATA_TYPES and str(network["MessageType"]).startswith("ua-"):
                continue
            for message in objects(network.get("Messages", network), _SHAPE):
                names = {"PublisherId": network.get("PublisherId"), "DataSetWriterId": message.get("DataSetWriterId")}
                labels = [f"{key}={name!s:.200}" for key, name in names.items() if name is not None]
                readings += self._from_device(self._data_set(message, arrival_s), arrival_s, topic, *labels)
        return readings

    def _data_set(self, message: dict[str, Any], arrival_s: float) -> list[Reading]:
        header, values = _split(message)
        sent_s = self._stamp_s(header, arrival_s)
        if header.get("MessageType") == "ua-keepalive":
            return [heartbeat(sent_s)]
        if not isinstance(values, dict):
            raise Rejected("malformed", f"not {_SHAPE}: its `Payload` is no object")
        fields = {name: self._unwrapped(value, arrival_s) for name, value in values.items()}
        # Some publishers sum up their DataValues' statuses in the message's, and leave out those that are good.
        shared_fault = self._fault(header)
        is_summary = shared_fault and any(fault for _, _, fault, _ in fields.values())
        readings = []
        for name, (value, time_s, fault, is_data_value) in fields.items():
            fault = fault or (None if is_data_value and is_summary else shared_fault)
            readings += point_readings(self.texts, name, sent_s if time_s is None else time_s, value, fault)
        return readings

    def _unwrapped(self, value: Any, arrival_s: float) -> _Field:
        """A DataValue may hold a Variant, and a Variant a DataValue or, in place of a bad value, its status."""
        if type(value) is dict and len(value) == 1 and type(plain := value.get("Value")) is float:
            return plain, None, None, True
        time_s, fault, is_data_value = None, None, False
        while isinstance(value, dict) and value:
            is_variant = "Body" in value or "UaType" in value or (value.keys() <= _VARIANT_KEYS and "Type" in value)
            if not _DATA_VALUE_KEYS.isdisjoint(value) or ("Value" in value and not is_variant):
                time_s, fault, is_data_value = self._stamp_s(value, arrival_s), fault or self._fault(value), True
            elif value.keys() <= _STATUS_KEYS:
                return None, time_s, self._fault({"Status": value}) or BAD, is_data_value
            elif not is_variant:
                break
            is_status = value.get("UaType", value.get("Type")) in _STATUS_TYPES
            value = value.get("Body", value.get("Value"))
            if is_status:
                return None, time_s, self._fault({"Status": value}) or BAD, is_data_value
        return value, time_s, fault, is_data_value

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
