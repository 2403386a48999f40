"""An asset as a device of Home Assistant's MQTT discovery. Its templates read a result, and hold no user's text."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

import orjson

from thermowatch.contract import Value
from thermowatch.engine.alarms import BLIND
from thermowatch.engine.monitor import Monitor
from thermowatch.engine.plant import Plant
from thermowatch.page.units import UNITS, unit_name
from thermowatch.service.topics import device_id, state_topic

Entity = dict[str, Any]
EXPIRES_AFTER_S = 100
# A difference in kelvin has none, or it would be converted as a temperature.
_DEVICE_CLASSES = {
    "celsius": "temperature",
    "cubic_meters": "volume_storage",
    "joules": "energy_storage",
    "meters": "distance",
    "seconds": "duration",
    "watts": "power",
}
_STATUS: Entity = {
    "platform": "sensor",
    "name": "Status",
    "device_class": "enum",
    "options": ["ok", "degraded", "blind"],
    "entity_category": "diagnostic",
    "value_template": "{{ value_json.status }}",
    "json_attributes_template": "{{ {'bad_signals': value_json.bad_signals} | tojson }}",
}


def entities(monitor: Monitor) -> dict[str, Entity]:
    """By a key that lasts. A profile is left out, as it would mostly repeat the probes."""
    asset = monitor.asset
    found = {"status": _STATUS}
    for value in asset.kind.published:
        if value.ahead:
            found.update(_forecasts(value, monitor))
        elif not value.profile:
            found[value.name] = _sensor(value, value.title)
    return found | {f"alarm_{a.name}": _problem(a.name) for a in asset.alarms if a.name not in asset.muted}


def device(plant: Plant, monitor: Monitor, status_topic: str, platforms: Mapping[str, str]) -> bytes:
    """`platforms` has each entity that the device has ever had. One that is left with its platform alone is removed."""
    asset = monitor.asset
    identifier, topic = device_id(plant, asset.name), state_topic(plant, asset.name)
    common = {"json_attributes_topic": topic, "expire_after": EXPIRES_AFTER_S}
    components: dict[str, Entity] = {key: {"platform": platform} for key, platform in platforms.items()}
    for key, entity in entities(monitor).items():
        components[key] = entity | common | {"unique_id": f"{identifier}--{key}"}
    model = asset.kind.name.replace("_", " ").capitalize()
    return orjson.dumps(
        {
            "device": {"identifiers": [identifier], "name": asset.name, "manufacturer": "thermowatch", "model": model},
            "origin": _origin(),
            "availability_topic": status_topic,
            "state_topic": topic,
            "components": components,
        }
    )


@cache
def _origin() -> dict[str, str]:
    return {"name": "thermowatch", "sw_version": version("thermowatch")}


def _forecasts(value: Value, monitor: Monitor) -> Iterator[tuple[str, Entity]]:
    for at, hours in enumerate(monitor.model.hours_ahead):
        key = f"{value.name}_{hours:g}h".replace(".", "_")
        yield key, _sensor(value, f"{value.title} in {hours:g} h", f"[{at}]")


@cache
def _sensor(value: Value, title: str, entry: str = "") -> Entity:
    """Home Assistant takes the word None, which is how Jinja writes a null, for unknown."""
    given, reason = f"value_json['values'].{value.name}", f"value_json.unknown.get('{value.name}')"
    sensor: Entity = {
        "platform": "sensor",
        "name": title,
        "value_template": "{{ " + given + " }}",
        "json_attributes_template": "{{ {'reason': " + reason + "} | tojson }}",
    }
    if value.classes:
        return sensor | {"device_class": "enum", "options": value.classes}
    if value.text:
        return sensor
    unit = unit_name(value.name)
    scale = UNITS[unit].si[0]

    def scaled(number: str) -> str:
        return f"({number}{entry} * {scale.gain!r}) | round(6)"

    lower, upper = (f"{scaled(f'ends[{end}]')} if ends else none" for end in (0, 1))
    sensor |= {
        "value_template": f"{{% set it = {given} %}}{{{{ none if it is none else {scaled('it')} }}}}",
        "json_attributes_template": f"{{% set ends = value_json.intervals.get('{value.name}') %}}"
        f"{{{{ {{'reason': {reason}, 'lower': {lower}, 'upper': {upper}}} | tojson }}}}",
        "unit_of_measurement": scale.label,
        "device_class": _DEVICE_CLASSES.get(unit),
        "state_class": "measurement",
        "suggested_display_precision": 1 if unit in ("celsius", "ratio", "seconds") else 2,
    }
    if value.name.endswith("_joules_total"):
        sensor |= {"device_class": "energy", "state_class": "total_increasing"}
    return {key: setting for key, setting in sensor.items() if setting}


@cache
def _problem(alarm: str) -> Entity:
    """A raised alarm stays raised while the asset is blind, but one that is not may have been missed."""
    find = f"{{% set it = value_json.alarms | selectattr('name', 'eq', '{alarm}') | list %}}"
    otherwise = "'OFF'" if alarm == BLIND.name else "none if value_json.status == 'blind' else 'OFF'"
    return {
        "platform": "binary_sensor",
        "name": f"{alarm.replace('_', ' ').capitalize()} alarm",
        "device_class": "problem",
        "value_template": find + "{{ 'ON' if it else " + otherwise + " }}",
        "json_attributes_template": find + "{{ (it[0] if it else {}) | tojson }}",
    }
