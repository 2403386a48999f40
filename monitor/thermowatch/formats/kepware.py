"""Kepware's IoT Gateway, with its standard template. The field is a value's `id`."""

import orjson

from thermowatch.formats.base import Fields, Format, Reading, Rejected
from thermowatch.formats.documents import load_json, objects, point_readings
from thermowatch.formats.quality import quality_fault
from thermowatch.formats.readings import heartbeat

_SHAPE = 'Kepware\'s {"values": [{"id", "v", "q", "t"}]}; for another template use format = "json" and `name_field`'


class Kepware(Format):
    def _decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        readings = []
        for envelope in objects(load_json(payload), _SHAPE):
            if envelope.get("values") == []:
                readings.append(heartbeat(self.times.time_s(envelope.get("timestamp"), arrival_s)))
            for point in objects(envelope.get("values", envelope), _SHAPE):
                if "id" not in point:
                    raise Rejected("malformed", f"not {_SHAPE}")
                time_s = self.times.time_s(point.get("t", envelope.get("timestamp")), arrival_s)
                fault = quality_fault(point.get("q"), self.source.quality_codes or "opcda")
                readings += point_readings(self.texts, point["id"], time_s, point.get("v"), fault)
        return self._from_device(readings, arrival_s, topic)

    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        time_ms = round(time_s * 1000)
        values = [
            {"id": field, "v": 0 if value is None else value, "q": value is not None, "t": time_ms}
            for field, value in fields.items()
        ]
        return [(self._example_topic(), orjson.dumps({"timestamp": time_ms, "values": values}))]


FORMAT = Kepware
