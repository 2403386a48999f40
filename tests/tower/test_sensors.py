import math
import random
from functools import cache

import numpy as np
import pytest

from tests.support.replay import DAY_S
from tests.tower.plants import accuracy, alarms, comfort_feed, comfort_plant, hours_to, run, simulated, table

TEXT, MAKE_UP = comfort_plant(period="30m"), comfort_plant(period="1h", make_up_flow="m3/h")


@cache
def feed():
    return comfort_feed([0.7] * 36, load=0.4, every_s=1800)


def changed(change, text=TEXT, start=12):
    """The results from `start` on, with the fields that `change` gives for the fields and the hours since."""
    later = [fields | change(fields, at / 2) for at, fields in enumerate(feed()[start:])]
    return table(text, feed()[:start] + later, 1800)[start:]


@pytest.mark.parametrize("start", [0, 12])
@pytest.mark.parametrize("reads", [0.0, -0.2])
def test_a_water_meter_that_fails_to_zero_is_named_and_gives_no_power(start, reads):
    results = changed(lambda *_: {"water_flow": reads}, start=start)
    assert all(result.values["power_watts"] is None for result in results)
    assert all(list(result.bad_signals) == ["water_flow"] for result in results[4:])


def test_it_is_named_with_no_signal_from_the_fans_once_the_load_rises():
    results = changed(lambda *_: {"water_flow": 0.0}, comfort_plant(period="30m", without=["fan_speed"]), start=6)
    assert list(results[8].bad_signals) == ["water_flow"]


@pytest.mark.parametrize("fans", [0.0, 70.0, None])
@pytest.mark.parametrize("cools_in_h", [0.5, 4.0])
def test_a_real_stop_is_no_fault(fans, cools_in_h):
    def stopped(_, hours):
        water = ("water_in_temperature", "water_out_temperature")
        still = {name: 25 + (feed()[11][name] - 25) * math.exp(-hours / cools_in_h) for name in water}
        return still | {"water_flow": 0.0, "fan_speed": fans}

    results = changed(stopped, comfort_plant(period="30m", without=["fan_speed"] * (fans is None)))
    assert not any(result.bad_signals for result in results)
    assert all(result.values["power_watts"] == 0 for result in results[4 if fans else 0 :])


@pytest.mark.parametrize(("start", "reads"), [(0, 0.0), (12, 0.0), (12, 0.4), (12, 2.0), (0, 0.6)])
def test_a_hygrometer_that_reads_next_to_nothing_is_named(start, reads):
    for result in changed(lambda *_: {"humidity": reads}, start=start):
        assert list(result.bad_signals) == ["humidity"] and result.values["wet_bulb_celsius"] is None
        assert result.values["power_watts"]


def test_desert_air_is_believed():
    results = changed(lambda fields, hours: {"humidity": 2 + 60 * math.exp(-hours)})
    assert all(result.values["wet_bulb_celsius"] and not result.bad_signals for result in results)


@pytest.mark.parametrize("start", [0, 12])
def test_a_fan_speed_from_0_to_1_is_named_with_its_unit(start):
    assert "unit = 'ratio'" in changed(lambda *_: {"fan_speed": 0.7}, start=start)[8].bad_signals["fan_speed"]


def test_a_stopped_drive_that_reads_a_little_is_no_fault():
    drifting = [each | {"fan_speed": 0.4} for each in comfort_feed([0.08] * 16, load=0.05, every_s=1800)]
    for records in (drifting, feed()[:12] + drifting):
        assert not any("fan_speed" in result.bad_signals for result in table(TEXT, records, 1800))


def test_a_noisy_meter_changes_nothing_but_the_intervals():
    rng, text = random.Random(0), comfort_plant()
    moments = simulated(text, 2 * DAY_S)
    noisy = [(at, each | {"water_flow": each["water_flow"] * rng.gauss(1, 0.06)}, true) for at, each, true in moments]
    clean, noisy = run(text, moments), run(text, noisy)
    assert accuracy(noisy[20:])[2] > 0.8 and not any(result.alarms or result.bad_signals for result, _ in noisy)
    first, second = (np.array([r.values["capability_ratio"] or np.nan for r, _ in each]) for each in (clean, noisy))
    assert (np.isnan(first) == np.isnan(second)).all() and np.nanmedian(np.abs(first - second)) < 0.03


@pytest.mark.parametrize(("name", "value"), [("water_flow", "power_watts"), ("humidity", "wet_bulb_celsius")])
def test_a_stated_value_has_a_wider_interval_than_a_measured_one(name, value):
    stated = TEXT.replace(f'field = "{name}"', "value = 100").replace('= "humidity"', "= { value = 60 }")
    wide, narrow = (np.ptp(table(text, feed()[:1])[0].intervals[value]) for text in (stated, TEXT))
    assert wide > 1.5 * narrow


def test_make_up_water_gives_a_power_that_outlives_the_water_side():
    pairs = run(MAKE_UP, simulated(MAKE_UP, 4 * DAY_S, faults=["dead,field=water_flow,start=3d"]))
    _, error, held = accuracy(pairs[6:], "power_from_make_up_watts")
    assert error < 0.2 and held > 0.85 and not any("water_loss" in alarms(result) for result, _ in pairs)
    assert pairs[-1][0].values["power_sources"] == "make-up water"


def test_a_leak_is_raised_and_bursts_of_make_up_are_not():
    moments = simulated(MAKE_UP, 4 * DAY_S, faults=["leak,start=3d"])
    for at, (_, fields, _) in enumerate(moments):
        fields["make_up_flow"] *= 4.0 * (at % 4 == 0) if at < 72 else 1.0
    results = [result for result, _ in run(MAKE_UP, moments)]
    assert not any(result.alarms for result in results[:72]) and hours_to("water_loss", results[72:]) < 16


def test_a_basin_that_overflows_while_the_tower_stands_is_raised():
    moments = simulated(MAKE_UP, 2 * DAY_S)
    for _, fields, _ in moments[30:]:
        fields |= {"water_flow": 0.0, "fan_speed": 0.0}
    assert "water_loss" in alarms(run(MAKE_UP, moments)[-1][0])
