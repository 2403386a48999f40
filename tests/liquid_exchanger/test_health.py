"""Fouling, and sensors that fail."""

from functools import cache

import numpy as np
import pytest

from tests.liquid_exchanger.plants import SIX, WIRINGS, held, plant, psa_plate
from tests.support.replay import DAY_S, HOUR_S, column, raised, replay, replay_simulated, row, simulated_rows, take_all
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.learning.state import pack, unpack

RATIO, HEAT, LEFT = "conductance_ratio", "heat_rate_watts", "time_to_fouling_limit_seconds"


def until(results, day):
    return [result for result in results if result.as_dict()["time"] < day]


@pytest.mark.parametrize(("wiring", "seed"), [("condenser", 0), ("condenser", 1), ("evaporator", 2), ("plate", 3)])
def test_health_holds_over_loads_and_flows_and_shows_a_loss_within_hours(wiring, seed):
    faults = ["a:low_flow,start=48h", "a:fouling,start=72h,size=0.4"]
    results = [result for result, _ in replay_simulated(plant(WIRINGS[wiring]), 84 * HOUR_S, seed=seed, faults=faults)]
    assert column(results[144:432], RATIO) == pytest.approx(1, abs=0.05) and not raised(results[:432])
    assert "fouling" in raised(results[: 432 + 7 * 6]) and results[-1].values[RATIO] == pytest.approx(0.6, abs=0.04)


def test_three_hours_a_day_give_a_baseline_and_an_alarm():
    text = plant(SIX[:5])
    rows = simulated_rows(text, 9 * DAY_S, faults=["a:fouling,start=7d"])[0]
    idle = dict(zip(SIX, (40, 35, 0, 30, 31), strict=False))
    results = replay(text, [r if 12 <= r.time_s % DAY_S / HOUR_S < 15 else row("s", r.time_s, idle) for r in rows])
    assert not raised(results[: 7 * 144]) and raised(results[-1:]) == {"fouling"}


def test_a_rating_shows_dirt_from_the_first_day_with_its_resistance():
    keys = (
        "area_m2 = 4\nrating = { heat_rate_w = 83620, hot_in_c = 60, hot_out_c = 40, cold_in_c = 30, cold_out_c = 50 }"
    )
    (result,) = held([(60, 45, 1, 30, 45, 1)], settings=keys, rows=20, unit="kg/s")  # one transfer unit, rated at two
    names = (RATIO, "fouling_resistance_kelvin_per_watt", "fouling_factor_m2_kelvin_per_watt")
    assert [result.values[name] for name in names] == pytest.approx([0.5, 1 / 8362, 4 / 8362], rel=0.01)
    assert raised([result]) == {"fouling"}


@pytest.mark.parametrize(("keys", "limit"), [("", 0.9), ("alarms.fouling = { raise_at = 0.8 }", 0.8)])
def test_the_trend_gives_the_time_until_the_alarms_own_limit(keys, limit):
    pairs = replay_simulated(plant(settings=keys, period="1h"), 16 * DAY_S, faults=["a:fouling,ramp=60d,size=0.3"])
    assert pairs[5 * 24][0].unknown[LEFT] == "a trend needs 7 days of running"
    assert pairs[-1][0].values[LEFT] / DAY_S + 16 == pytest.approx((1 - limit) / 0.005, rel=0.12)


@cache
def after_36_sound_hours():
    """The saved state, the rows of the next 12 hours, and the truth."""
    engine, (rows, truth) = Engine(parse_plant(plant())), simulated_rows(plant(), 48 * HOUR_S)
    take_all(engine, rows[:216])
    return pack(engine.monitors["a"].state()), rows[216:], truth


@pytest.mark.parametrize(
    ("field", "gain", "offset"),
    [
        ("cold_flow", 0.5, 0),
        ("cold_flow", 0, 0),
        ("hot_flow", 1.6, 0),
        ("hot_flow", 0.5, 0),
        ("hot_out_temperature", 1, 12),
        ("cold_out_temperature", 1, -8),
    ],
)
def test_a_failed_sensor_is_not_fouling_and_no_sound_one_is_blamed(field, gain, offset):
    state, rows, truth = after_36_sound_hours()
    spoilt = [
        row("s", r.time_s, {name: gain * x + offset if name == field else x for name, _, x, _ in r.readings})
        for r in rows
    ]
    engine = Engine(parse_plant(plant()))
    engine.monitors["a"].restore(unpack(state))
    results = list(engine.run(spoilt))[-len(spoilt) :]
    heats_w, true_w = column(results, HEAT), np.array([truth["a", r.time_s][HEAT] for r in results])
    assert np.nanmax(np.abs(heats_w / true_w - 1)) < 0.05 and np.isfinite(heats_w).mean() > 0.9
    assert {name for result in results for name in result.bad_signals} == {field}
    assert raised(results) == {"bad_signal", "sides_disagree"}


def test_a_measured_plate_that_fouls():
    results = psa_plate(SIX[:5])
    assert "fouling" not in raised(until(results, "2023-06")) and "fouling" in raised(until(results, "2023-06-29"))
    ratios = column(results[len(until(results, "2023-06-29")) : len(until(results, "2023-07"))], RATIO)
    assert ratios[np.isfinite(ratios)] == pytest.approx(16.5 / 20, abs=0.05)  # as its conductances are by hand


def test_its_cold_meter_is_named_when_it_reads_half_and_the_heat_rate_stays_right():
    results, hot_side_w = psa_plate(), column(psa_plate(SIX[:5]), HEAT)
    may = len(until(results, "2023-06"))
    assert not any("cold_flow" in r.bad_signals and r.values["regime"] for r in results[:may])
    assert until(results, "2023-06-28T13")[-1].bad_signals == {"cold_flow": "contradicts the heat balance"}
    shares = (column(results, HEAT) / np.where(hot_side_w > 5e4, hot_side_w, np.nan))[may:]
    assert np.nanmax(np.abs(shares - 1)) < 0.01 and np.isfinite(shares).sum() > 0.9 * (hot_side_w[may:] > 5e4).sum()
