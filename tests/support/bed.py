"""The simplest real plant, for tests of the service: one spouted bed, which learns from labels."""

import json
import time

from tests.support.replay import START_S
from thermowatch.engine.examples import example_plant

TOPIC = "plant/spouted_bed"
RESULTS = "thermowatch/spouted_bed/result"
GAUGE = "thermowatch_spouted_bed_nusselt_kmiec_eq3"
LABELS = "thermowatch_model_labels_total"


def bed_plant(folder, url, clock="feed", timing='period = "1m"', mqtt=""):
    text = example_plant(["spouted_bed"], clock, url).replace('period = "1m"', timing)
    path = folder / "plant.toml"
    path.write_text(text.replace("[mqtt]", f"[mqtt]\n{mqtt}"), encoding="utf-8")
    return path


def beds_plant(folder, url, names, topic=TOPIC, **options):
    """Like beds, all on one topic unless it has `{}` for the name."""
    path = bed_plant(folder, url, **options)
    each = f"each = {json.dumps(names, ensure_ascii=False)}\n"
    text = path.read_text(encoding="utf-8").replace("[assets.spouted_bed]", f'[assets."{{}}"]\n{each}')
    if "{}" in topic:
        text = text.replace("[sources.spouted_bed]\n", f'[sources."{{}}"]\n{each}')
        text = text.replace('source = "spouted_bed"', 'source = "{}"')
    path.write_text(text.replace(TOPIC, topic), encoding="utf-8")
    return path


def sample(minute=None, **fields):
    """A message at a minute of the feed's clock, or now."""
    time_s = time.time() if minute is None else START_S + 60 * minute
    return {"time": time_s, "gas_velocity": 5, "gas_temperature": 100, **fields}
