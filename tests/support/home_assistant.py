"""What Home Assistant would show, after its MQTT `discovery.py`, `sensor.py` and `binary_sensor.py`."""

import json
import re
from functools import cache

from jinja2 import StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

DISCOVERY = re.compile(r"homeassistant/device/[a-zA-Z0-9_-]+/[a-zA-Z0-9_-]+/config")
_compiled = cache(ImmutableSandboxedEnvironment(undefined=StrictUndefined).from_string)


def shown(device, state):
    """Each entity's state, or None for unknown, and its attributes, by its name."""
    entities, given = {}, json.loads(state)
    for entity in device["components"].values():
        if entity.keys() == {"platform"}:  # which removes it
            continue
        text, attributes = (
            _compiled(entity[key]).render(value_json=given) for key in ("value_template", "json_attributes_template")
        )
        if text != "None":
            assert entity["platform"] != "binary_sensor" or text in ("ON", "OFF")
            assert text in entity.get("options", [text])
        assert entity["name"] not in entities
        value = None if text == "None" else float(text) if "state_class" in entity else text
        entities[entity["name"]] = value, json.loads(attributes)
    return entities


def devices(peer):
    """By name, as the messages so far leave them."""
    latest = {message.topic: message.payload for message in list(peer.messages) if DISCOVERY.fullmatch(message.topic)}
    return {device["device"]["name"]: device for device in map(json.loads, filter(None, latest.values()))}


def showing(peer, name):
    """The entities of that device, or nothing while they are unavailable."""
    device = devices(peer).get(name)
    if device and peer.payloads(device["availability_topic"])[-1:] == ["online"]:
        for state in peer.payloads(device["state_topic"])[-1:]:
            return shown(device, state)
    return {}
