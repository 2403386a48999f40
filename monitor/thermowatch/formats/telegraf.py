"""Telegraf's JSON. The field is a key of `fields`; the metric's name and tags tell devices apart."""

from typing import Any

import orjson

from thermowatch.formats.base import Fields, Format, Reading, Rejected
from thermowatch.formats.documents import load_json, objects
from thermowatch.formats.quality import quality_fault
from thermowatch.formats.siblings import with_units

MEASUREMENT = "plant"
_SHAPE = 'Telegraf\'s {"name", "tags", "fields", "timestamp"}; its line protocol is format = "influx"'


class Telegraf(Format):
    def _decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        readings = []
        for batch in objects(load_json(payload), _SHAPE):
            for metric in objects(batch.get("metrics", batch), _SHAPE):
                if not isinstance(metric.get("fields"), dict) or not isinstance(metric.get("tags") or {}, dict):
                    raise Rejected("malformed", f"not {_SHAPE}")
                readings += self._metric(topic, metric, arrival_s)
        return readings

    def _metric(self, topic: str, metric: dict[str, Any], arrival_s: float) -> list[Reading]:
        fields, tags = metric["fields"], metric.get("tags") or {}
        time_s = self.times.time_s(metric.get("timestamp"), arrival_s)
        if self.unmet:
            self.unmet -= {key for key in self.unmet if getattr(self.source, key) in fields | tags}
        key = self.source.quality_field or "Quality"
        fault = quality_fault(fields.pop(key, tags.pop(key, None)), self.source.quality_codes)
        readings = [self.texts.reading(field, time_s, value, fault) for field, value in fields.items()]
        readings = with_units(readings, tags | fields, self.source)
        labels = [f"{tag}={value}" for tag, value in sorted(tags.items())]
        return self._from_device(readings, arrival_s, topic, str(metric.get("name", "")), *labels)

    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        metric = {"name": MEASUREMENT, "tags": {}, "fields": dict(fields), "timestamp": time_s}
        return [(self._example_topic(), orjson.dumps(metric))]


FORMAT = Telegraf
