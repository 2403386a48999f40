"""Tasmota's SENSOR messages. A probe goes by its `Id`, since its number changes when another is added or lost."""

from typing import Any

import orjson

from thermowatch.formats.base import Fields, Format, Reading, Rejected, Want, reading
from thermowatch.formats.documents import flatten, load_json
from thermowatch.formats.texts import with_unit
from thermowatch.formats.times import iso_time

# A message states its units, and they can be switched on the device.
_UNIT_KEYS = {"Temperature": "TempUnit", "DewPoint": "TempUnit", "Pressure": "PressureUnit"}
_UNITS = {
    "TempUnit": {"C": Want(), "F": Want(1 / 1.8, -32 / 1.8)},
    "PressureUnit": {"hPa": Want(100.0), "mmHg": Want(133.322387), "inHg": Want(3386.389)},
}


class Tasmota(Format):
    def _decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        if payload in (b"Online", b"Offline"):
            return []
        document = load_json(payload)
        if isinstance(document, dict):
            document = document.get("StatusSNS", document)
        if not isinstance(document, dict):
            raise Rejected("malformed", "not a Tasmota SENSOR message")
        time_s = self.times.time_s(document.pop("Time", None), arrival_s)
        units = {key: str(document.pop(key, "")) for key in _UNITS}
        by_id = {
            str(sensor.pop("Id", name)) if isinstance(sensor, dict) else name: sensor
            for name, sensor in document.items()
        }
        readings = [self.texts.reading(field, time_s, value) for field, value in flatten(by_id).items()]
        readings = self.texts.settle(self._from_device(readings, arrival_s, topic))
        return [self._in_wanted_unit(one, units) for one in readings]

    def _in_wanted_unit(self, given: Reading, units: dict[str, str]) -> Reading:
        field, time_s, value, _ = given
        key, wanted = _UNIT_KEYS.get(field.partition("@")[0].rpartition(".")[2], ""), self.wanted.get(field)
        if not units.get(key) or wanted is None or not isinstance(value, float):
            return given
        if (sent := _UNITS[key].get(units[key])) is None:
            return with_unit(given, units[key])
        return reading(field, time_s, round((value * sent.gain + sent.offset - wanted.offset) / wanted.gain, 9))

    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        document: dict[str, Any] = {"Time": iso_time(time_s)}
        for field, value in fields.items():
            sensor, _, key = field.rpartition(".")
            if sensor and sensor not in fields:
                document.setdefault(sensor, {})[key] = value
            else:
                document[field] = value
        return [(self._example_topic(), orjson.dumps(document))]


FORMAT = Tasmota
