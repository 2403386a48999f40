"""One tank day gives the same results in every format."""

from functools import cache

import pytest

from tests.formats.feeds import FORMATS
from tests.support.replay import DAY_S, replay, simulated_rows
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message, Row
from thermowatch.formats import open_format

PROBES = ", ".join(f'{{ field = "site/gw/tank/T{n}", height_m = {n + 0.5} }}' for n in range(8))
PLANT = f"""
[sources.s]
topic = "#"
time = "time"
[assets.north]
kind = "tank"
period = "5m"
stores = "cold"
height_m = 8.0
diameter_m = 20.0
cold_c = 4.5
warm_c = 12.0
probes = [{PROBES}]
signals.flow = {{ field = "site/gw/tank/flow", unit = "L/s" }}
"""


@cache
def day():
    """The rows, in which one probe is bad for an hour, and their results."""
    rows, _ = simulated_rows(PLANT, DAY_S)
    for at in range(100, 112):
        field, time_s, _, _ = rows[at].readings[3]
        rows[at] = Row("s", time_s, [*rows[at].readings[:3], (field, time_s, None, "bad"), *rows[at].readings[4:]])
    return rows, replay(PLANT, rows)


def figures(results):
    return [(r.time_s, r.status, r.values, r.intervals, sorted(r.bad_signals)) for r in results]


@pytest.mark.parametrize("format", FORMATS)
def test_a_tank_day(format):
    rows, expected = day()
    text = PLANT.replace('time = "time"', f'time = "time"\nformat = "{format}"')
    gateway = open_format(parse_plant(text).sources["s"])
    messages = [
        Message(topic, payload, row.time_s + (0 if format == "value" else 1))
        for row in rows
        for topic, payload in gateway.encode(row.time_s, {field: value for field, _, value, _ in row.readings})
    ]
    assert len(expected) == 288 and expected[105].status == "degraded"
    assert figures(replay(text, messages)) == figures(expected)
