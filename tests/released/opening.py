"""The files that release 0.1.0 stored, unpacked and opened."""

import gzip
import json
import tarfile
from contextlib import closing, contextmanager
from pathlib import Path

from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.files.records import read_records
from thermowatch.service.durable import DurableEngine
from thermowatch.service.store import Store

RELEASE = Path(__file__).parent / "0.1.0"
RECORDING = RELEASE / "recording.jsonl.gz"
PLANT = (RELEASE / "plant.toml").read_text(encoding="utf-8")
PUBLISHED = {
    (result["asset"], result["time"]): result
    for result in map(json.loads, gzip.decompress((RELEASE / "results.jsonl.gz").read_bytes()).splitlines())
}
END = "2026-07-06T21:00:00Z"
HEALTH = {"tank": "thickness_ratio", "exchanger": "conductance_ratio", "tower": "capability_ratio"}


def unpack_into(folder):
    with tarfile.open(RELEASE / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    (folder / "plant.toml").write_text(PLANT, encoding="utf-8")
    return folder / "plant.toml"


def edited(*replacements, text=PLANT):
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new, 1)
    return text


@contextmanager
def started(folder, text=PLANT):
    """What the service does at a start, and at a stop."""
    with closing(Store(folder / "state")) as store:
        durable = DurableEngine(Engine(parse_plant(text, folder)), store, lambda result: None)
        durable.recover()
        yield durable
        durable.checkpoint()
        durable.history.close()


def carry_on(engine, source=None):
    """The results of the recording, or of one source's part of it, by asset and time."""
    topic = source and engine.plant.sources[source].topic
    messages = (each for each in read_records(engine.plant, [RECORDING]) if topic in (None, each.topic))
    results = (json.loads(result.as_json()) for result in engine.run(messages))
    return {(result["asset"], result["time"]): result for result in results}


def raised(result):
    return {alarm["name"]: alarm["since"] for alarm in result["alarms"]}
