"""One bare value on each topic. The topic is the field."""

from thermowatch.formats.base import Fields, Format, Reading, reading


class Value(Format):
    def decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        return [reading(topic, None, payload.decode(errors="replace").strip().strip('"'))]

    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        return [(field, str(value).encode()) for field, value in fields.items()]


FORMAT = Value
