"""One bare value on each topic. The topic is the field."""

from thermowatch.formats.base import Fields, Format, Reading


class Value(Format):
    def _decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        return [self.texts.reading(topic, None, payload.decode(errors="replace").strip().strip('"'))]

    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        mark = self.source.decimal or "."
        return [(field, str(value).replace(".", mark).encode()) for field, value in fields.items()]


FORMAT = Value
