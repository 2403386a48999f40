"""The topics that the service publishes on."""

import re
from urllib.parse import quote

from thermowatch.engine.plant import Plant


def result_topic(plant: Plant, asset: str) -> str:
    """What MQTT would read as a level or a wildcard is percent-encoded, so that each name has its own topic."""
    level = re.sub(r"[/+#%]", lambda sign: quote(sign[0], safe=""), asset)
    return f"{plant.mqtt.prefix}/{level}/result"


def status_topic(plant: Plant, shard: int | None) -> str:
    return f"{plant.mqtt.prefix}/status" + ("" if shard is None else f"/{shard}")


def state_topic(plant: Plant, asset: str) -> str:
    return f"{plant.mqtt.prefix}/{_as_id(asset)}/state"


def discovery_topic(plant: Plant, asset: str) -> str:
    return f"{plant.mqtt.discovery_root}{device_id(plant, asset)}/config"


def device_id(plant: Plant, asset: str) -> str:
    """With the prefix, so that two plants can share a Home Assistant."""
    return f"{_as_id(plant.mqtt.prefix)}--{_as_id(asset)}"


def _as_id(text: str) -> str:
    """In the signs that Home Assistant takes. A hyphen always starts a byte in hex, so no two texts share an id."""
    return re.sub(r"\W", lambda sign: "-" + sign[0].encode().hex("-"), text, flags=re.ASCII)
