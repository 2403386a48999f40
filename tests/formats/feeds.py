"""Decoders and engines for the tests of formats."""

import json
from pathlib import Path

from tests.support.replay import START_S
from thermowatch.formats import open_format
from thermowatch.formats.base import Want
from thermowatch.formats.source import Source

WIRE = Path(__file__).parent / "wire"
FORMATS = ("json", "value", "kepware", "opcua", "tasmota", "telegraf", "influx", "sparkplug")
TEN_S = START_S + 10 * 3600  # 2026-07-01T10:00:00Z, the time in the samples


def decoder(format, *wanted, **settings):
    made = open_format(Source(format=format, **{"topic": "plant/x", **settings}))
    for field in wanted:
        made.want(field, Want())
    return made


def decode(made, payload, topic="plant/x", arrival_s=TEN_S):
    if not isinstance(payload, bytes):
        payload = (payload if isinstance(payload, str) else json.dumps(payload)).encode()
    return made.decode(topic, payload, arrival_s)


def values(readings):
    """By field: the value, or why it is bad."""
    return {field: quality or value for field, _, value, quality in readings}
