"""Towers of other sizes, periods and wirings than the example's."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.replay import DAY_S, START_S
from tests.tower.plants import accuracy, example, plant, rows_of, run, simulated
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.snapshots import collect_snapshots
from thermowatch.sim.tower import Weather

SMALL = "cells = 2\nfan_diameter_m = 2.4\nexit_velocity_m_s = 9\ncell_pitch_m = 3\nelevation_m = 1200"
WATER = {"water_in_temperature": None, "water_out_temperature": None, "water_flow": "gpm"}
OPTIONAL = WATER | {
    "fans_on": None,
    "fan_speed": None,
    "air_flow": "cfm",
    "exhaust_temperature": None,
    "plume_volume": "ft3",
    "metered_power": "ton",
    "pressure": "psi",
    "wind_speed": "mph",
    "wind_direction": None,
}


@pytest.mark.parametrize(
    ("period", "duration_s", "settings", "signals"),
    [
        ("1s", 400, SMALL, {"humidity": None, "fans_on": None, "exhaust_temperature": None, **WATER}),
        ("1h", 3 * DAY_S, "", {"wet_bulb": None, "air_flow": "kg/s", "exhaust_temperature": None}),
        ("1h", 3 * DAY_S, SMALL, {"humidity": ["a"], "dew_point": ["b", "c"], **OPTIONAL}),
    ],
)
def test_other_towers_get_their_power(period, duration_s, settings, signals):
    text = plant(settings, period, dry_bulb=None, **signals)
    pairs = run(text, simulated(text, duration_s))
    _, error, held = accuracy(pairs)
    assert error < 0.07 and held > 0.8
    assert all(result.status == "ok" and result.values["power_watts"] for result, _ in pairs)


@settings(max_examples=60)
@given(
    st.sets(st.sampled_from([*SMALL.splitlines(), "draft_height_m = 0"])) | st.just(SMALL.splitlines()),
    st.sets(st.sampled_from(sorted(OPTIONAL))),
    st.sampled_from(["humidity", "wet_bulb", "dew_point"]),
    st.integers(0, 1000),
)
def test_any_wiring_and_any_values_give_a_number_or_a_reason(lines, unwired, humidity, seed):
    signals = {name: unit for name, unit in OPTIONAL.items() if name not in unwired}
    text = plant(
        "\n".join([*sorted(lines), 'baseline_time = "2h"']), "1h", dry_bulb=None, **{humidity: None}, **signals
    )
    parsed, rng = parse_plant(text), random.Random(seed)
    asset = parsed.assets["tower"]
    model, limits = (
        asset.kind.model(asset.settings, asset.wiring),
        {b.signal.name: b.signal.limits for b in asset.bindings},
    )

    def wild(name, value):
        low, high = map(float, limits[name])
        return rng.choice([*[value] * 12, low, high, max(low, 0.0), rng.uniform(low, high)])

    for snapshot in collect_snapshots(parsed, "tower", rows_of(simulated(text, DAY_S, seed=seed))):
        snapshot.values = {k: v if k in snapshot.why else wild(k, v) for k, v in snapshot.values.items()}
        snapshot.lists = {k: [wild(k, v) for v in values] for k, values in snapshot.lists.items()}
        snapshot.labels = [label._replace(value=wild(label.signal, label.value)) for label in snapshot.labels]
        estimate = model.step(snapshot)
        assert {value.name for value in asset.kind.values} == estimate.values.keys() ^ estimate.unknown.keys()
        assert all(type(v) is str or (type(v) is float and math.isfinite(v)) for v in estimate.values.values())
        assert all(low <= estimate.values[name] <= high for name, (low, high) in estimate.intervals.items())


def test_the_simulator_takes_recorded_weather():
    records = [Weather(START_S, 20.0, 20.0, 1e5, 2.0, 350.0), Weather(START_S + 7200, 30.0, 30.0, 1e5, 2.0, 10.0)]
    moments = simulated(example("1h"), 4 * 3600, weather=records)
    assert [truth["wet_bulb_celsius"] for *_, truth in moments] == pytest.approx([20, 25, 30, 30], abs=0.05)
    with pytest.raises(ValueError, match="a number in every place"):
        simulated(example("1h"), 3600, weather=[records[0]._replace(wind_m_s=math.nan)])
