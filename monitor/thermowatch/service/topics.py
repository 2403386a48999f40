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
