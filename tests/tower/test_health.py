import math
from functools import cache

import numpy as np
import pytest

from tests.support.replay import DAY_S, START_S
from tests.tower.plants import (
    GEOMETRY,
    alarms,
    atlanta,
    comfort_feed,
    comfort_plant,
    hours_to,
    rows_of,
    run,
    simulated,
    table,
    warmer,
)
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError
from thermowatch.learning.state import pack, unpack

HOURLY, SLOW = comfort_plant(period="1h"), 0.25 ** (1 / 3)
RATED = {"dry_bulb": 32.0, "wet_bulb": 25.0, "water_in_temperature": 35.0, "water_out_temperature": 29.5}
RATING = "rating = { water_flow_m3_h = 500, water_in_c = 35, water_out_c = 29.5, wet_bulb_c = 25, air_flow_m3_s = 95 }"
POWERS = 'signals.fan_powers = [{ field = "a", unit = "kW" }, { field = "b", unit = "kW" }]'


def hourly(speeds, **options):
    return comfort_feed(speeds, every_s=3600, **options)


def capability(results):
    return np.array([result.values["capability_ratio"] or math.nan for result in results])


@cache
def unlike_fans():
    """Two cells at speeds of their own, whose water is mixed."""
    speeds = np.random.default_rng(0).uniform(0.5, 1.0, (2, 84))
    feed = []
    for one, other in zip(hourly(speeds[0]), hourly(speeds[1]), strict=True):
        water = {name: (one[name] + other[name]) / 2 for name in one if name.startswith("water")}
        feed.append(one | water | {"a": one["fan_speed"], "b": other["fan_speed"]})
    return feed


@pytest.mark.parametrize("by_power", [False, True])
def test_each_fans_own_speed_or_power_gives_health(by_power):
    wired = POWERS if by_power else 'signals.fan_speeds = ["a", "b"]'
    feed = [each | {fan: 30 * (each[fan] / 100) ** 3 for fan in "ab" if by_power} for each in unlike_fans()]
    results = table(comfort_plant(wired, "1h", ["fan_speed"]), [*feed[:72], *map(warmer, feed[72:])], 3600)
    assert np.median(capability(results[26:72])) == pytest.approx(1, abs=0.05)
    assert not any(result.alarms for result in results[:72])
    assert hours_to("high_approach", results[72:]) < 12


def test_fan_power_gives_the_air_side_once_full_power_is_stated_and_the_baseline_is_kept():
    def text(stated):
        settings = GEOMETRY.replace("cells = 12", stated)
        return comfort_plant(f"{settings}\n{POWERS}", "1h", ["fan_speed"], exhaust_temperature=None)

    moments = simulated(text("fan_power_kw = 90"), 2 * DAY_S)
    assert "fan_power_kw" in run(text(""), moments[:1])[0][0].unknown["power_from_air_watts"]
    engine, corrected = (Engine(parse_plant(text(f"fan_power_kw = {kw}"))) for kw in (75, 90))
    list(engine.run(rows_of(moments[:36])))
    corrected.monitors["tower"].restore_learned(unpack(pack(engine.monitors["tower"].learned())))
    last = list(corrected.run(rows_of(moments[36:])))[-1]
    assert last.values["power_from_air_watts"] == pytest.approx(moments[-1][2]["power_watts"], rel=0.15)
    assert last.values["capability_ratio"] == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("stated", ["fan_power_kw = 30", ""])
def test_drives_on_standby_are_stopped_fans(stated):
    feed = [unlike_fans()[0] | {"a": kw, "b": kw} for kw in (25.0, 0.1)]
    last = table(comfort_plant(f"{stated}\n{POWERS}", "1h", ["fan_speed"]), feed, 3600)[-1]
    assert last.unknown["capability_ratio"] == "no fan is running"


@pytest.mark.parametrize(("load", "water"), [(0.08, 0.2), (0.25, 0.5), (0.8, 1.0)])
@pytest.mark.parametrize("seed", [0, 1])
def test_the_alarm_comes_after_a_day_at_a_quarter_of_the_baselines_fan_power(load, water, seed):
    feed = hourly([1.0] * 26 + [SLOW] * 37, seed=seed, load=load, water=water)
    results = table(HOURLY, [*feed[:50], *map(warmer, feed[50:])], 3600)
    assert not any(result.alarms for result in results[:50]) and hours_to("high_approach", results[50:]) <= 12
    intervals = [result.intervals.get("capability_ratio", (0, math.inf)) for result in results[:50]]
    assert all(low < 1 < high for low, high in intervals)


def test_new_fan_speeds_widen_the_interval_until_they_are_taken_in():
    results = table(HOURLY, hourly([1.0] * 30 + [0.4] * 30, load=0.5, water=1.0), 3600)
    known, new, taken_in = (np.ptp(np.log(results[at].intervals["capability_ratio"])) for at in (29, 33, 59))
    assert new > 1.1 * max(known, taken_in)


def test_a_fouled_tower_is_not_cleared_by_new_fan_speeds():
    feed = hourly([1.0] * 48 + [SLOW] * 48)
    results = table(HOURLY, feed[:30] + [warmer(each, 3.0) for each in feed[30:]], 3600)
    assert all(alarms(result) == ["high_approach"] for result in results[42:])


def test_an_approach_within_the_wet_bulbs_error_gives_no_capability():
    results = table(HOURLY, hourly([1.0] * 40, load=0.04, water=0.2), 3600)
    small = [result for result in results[28:] if result.values["approach_kelvin"] < 1]
    assert small and all("too small to judge" in result.unknown["capability_ratio"] for result in small)


def test_health_holds_from_winter_to_summer():
    """After the first days, the weather skips nine days in ten."""
    hours = [each for at, each in enumerate(atlanta()) if at < 72 or at // 24 % 10 == 0][: 24 * 24]
    weather = [each._replace(time_s=hours[0].time_s + 3600 * at) for at, each in enumerate(hours)]
    moments = simulated(HOURLY, 24 * DAY_S, seed=100, weather=weather, start_s=weather[0].time_s)
    moments[-12:] = [(time_s, warmer(fields), truth) for time_s, fields, truth in moments[-12:]]
    results = [result for result, _ in run(HOURLY, moments)]
    assert [np.nanmedian(each) for each in np.array_split(capability(results[:-12]), 5)] == pytest.approx([1] * 5, 0.05)
    assert not any(result.alarms for result in results[:-12]) and alarms(results[-1]) == ["high_approach"]


@pytest.mark.parametrize(
    ("settings", "signals", "fields"),
    [
        ("", {"fan_speed": None}, {"fan_speed": 100.0}),
        ("fan_diameter_m = 2.6\nexit_velocity_m_s = 9", {"fans_on": None}, {"fans_on": 2.0}),
        (f"fan_power_kw = 15\n{POWERS}", {}, {"a": 15.0, "b": 15.0}),
        ("", {"air_flow": "m3/s"}, {"air_flow": 95.0}),
    ],
)
def test_a_rating_is_the_baseline_from_the_start(settings, signals, fields):
    signals = signals | {"wet_bulb": None, "water_flow": "m3/h"}
    text = comfort_plant(f"{RATING}\n{settings}", "1h", {"humidity", "fan_speed"} - signals.keys(), **signals)
    for flow_m3_h in (500.0, 400.0):
        first = table(text, [RATED | fields | {"water_flow": flow_m3_h}], 3600)[0]
        assert first.values["capability_ratio"] == pytest.approx(flow_m3_h / 500, abs=0.03)
    assert hours_to("high_approach", table(text, [warmer(RATED) | fields | {"water_flow": 500.0}] * 6, 3600)) <= 4


def test_a_rating_follows_a_corrected_fan_power():
    engines = [
        Engine(parse_plant(comfort_plant(f"{RATING}\nfan_power_kw = {kw}\n{POWERS}", "1h", ["fan_speed"])))
        for kw in (5, 15)
    ]
    engines[1].monitors["tower"].restore_learned(unpack(pack(engines[0].monitors["tower"].learned())))
    fields = RATED | {"humidity": 57.0, "a": 15.0, "b": 15.0, "water_flow": 138.0}
    [result] = engines[1].run(rows_of([(START_S, fields, {})]))
    assert result.values["capability_ratio"] == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (RATING.replace("29.5", "24"), "must fall in that order"),
        (f"{RATING}\n{POWERS}", "needs the setting `fan_power_kw`"),
        (f'{POWERS}\nsignals.fan_speeds = ["c", "d"]', "not both"),
        ('signals.fan_speeds = ["a"]', "1 fields for 2 cells"),
    ],
)
def test_fans_or_a_rating_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(PlantError, match=cause):
        parse_plant(comfort_plant(settings, without=["fan_speed"]))


def test_an_open_bypass_is_no_fouling():
    text = comfort_plant(period="1h", bypass=None)
    pairs = run(text, simulated(text, 2.5 * DAY_S, faults=["bypass,start=30h,lasts=20h"]))
    bypassed, truth = pairs[45]
    assert "bypass is open" in bypassed.unknown["capability_ratio"] and not any(result.alarms for result, _ in pairs)
    assert bypassed.values["power_watts"] == pytest.approx(truth["power_watts"], rel=0.06)
    assert pairs[-1][0].values["capability_ratio"] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("sent", "is_open"), [("ON", True), ("OFF", False), (1.5, False)])
def test_a_bypass_may_be_a_switch(sent, is_open):
    [result] = table(comfort_plant(bypass=None), [comfort_feed([1.0])[0] | {"bypass": sent}])
    assert ("bypass" in result.unknown["capability_ratio"]) == is_open
