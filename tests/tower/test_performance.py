import random
from functools import cache
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.replay import DAY_S, HOUR_S, START_S, row
from tests.tower.plants import alarms, example, kloppers, pilot, plant, rows_of, run, simulated, table
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.learning.state import pack, unpack
from thermowatch.physics import moist_air
from thermowatch.physics.merkel import cold_water_c, merkel_number
from thermowatch.tower.cold_water import ColdWater

EXPECTED = "expected_water_out_celsius"
WATER_ONLY = ("plume_volume", "exhaust_temperature", "metered_power")
TEXT = example("15m", WATER_ONLY)
STEADY = {"dry_bulb": 25.0, "wet_bulb": 20.0, "water_in_temperature": 35.0, "water_out_temperature": 27.0}


@cache
def fouled():
    return simulated(TEXT, 5 * DAY_S, seed=1, faults=["fouling,start=2d"])


def test_perrys_merkel_number():
    air_j_kg = moist_air.saturation_enthalpy_j_kg(25.556, 101_325.0)
    assert merkel_number(40.556, 29.444, air_j_kg, 0.97, 101_325.0) == pytest.approx(1.71, rel=0.01)


@given(st.floats(0.1, 2.5), st.floats(0, 30), st.floats(2, 25), st.floats(0.3, 1.2))
def test_the_cold_water_lies_over_the_wet_bulb_and_has_that_merkel_number(merkel, wet_bulb_c, drive_k, water_to_air):
    air_j_kg, hot_c = moist_air.saturation_enthalpy_j_kg(wet_bulb_c + 0.02, 1e5), wet_bulb_c + drive_k
    cold_c = cold_water_c(merkel, hot_c, air_j_kg, water_to_air, 1e5)
    assert wet_bulb_c < cold_c < hot_c
    assert merkel_number(hot_c, cold_c, air_j_kg, water_to_air, 1e5) == pytest.approx(merkel, rel=1e-3)


@pytest.mark.parametrize(
    "options", [{}, {"hide_after": 70}, {"order": lambda point: float(point["Tamb"]), "hide_after": 70}]
)
def test_the_pilot_towers_cold_water_even_in_hotter_weather_than_it_has_seen(options):
    pairs = pilot(**options)[options.get("hide_after", 1) :]
    assert fmean(abs(result.values[EXPECTED] - float(point["Tout"])) for point, result in pairs) < 0.5
    held = [low < float(point["Tout"]) < high for point, result in pairs for low, high in [result.intervals[EXPECTED]]]
    assert fmean(held) > 0.75


@pytest.mark.parametrize("without", [(), ("fan_diameter_m",), ("water_flow", "fans", "fan_speed")])
def test_it_learns_the_cold_water_with_whatever_flows_are_known(without):
    text = example("30m", WATER_ONLY + without)
    pairs = run(text, simulated(text, 3 * DAY_S, seed=3))[48:]
    assert fmean(abs(result.values[EXPECTED] - truth[EXPECTED]) for result, truth in pairs) < 0.45


def test_the_expected_cold_water_stands_in_for_a_dead_sensor():
    result, truth = run(TEXT, simulated(TEXT, DAY_S, faults=["dead,field=cold_water,start=20h"]))[-1]
    assert result.values["power_sources"] == "expected cold water"
    assert result.values["power_watts"] == pytest.approx(truth["power_watts"], rel=0.1)


def test_the_learner_follows_fouling_and_the_baseline_does_not():
    pairs = run(TEXT, fouled())
    before, (after, truth) = pairs[2 * 96 - 1][0], pairs[-1]
    assert before.values["capability_ratio"] == pytest.approx(1, abs=0.05) and not before.alarms
    assert after.values["capability_ratio"] < 0.8 and alarms(after) == ["high_approach"]
    assert after.values[EXPECTED] == pytest.approx(truth[EXPECTED], abs=0.5)


def test_a_new_baseline_takes_the_tower_as_it_now_is():
    engine, rows = Engine(parse_plant(TEXT)), rows_of(fouled())
    monitor = engine.monitors["tower"]
    list(engine.run(rows[: 3 * 96]))
    assert monitor.model.baseline()["state"] == "frozen" and alarms(monitor.latest) == ["high_approach"]
    monitor.reset_baseline()
    assert "being gathered" in monitor.model.baseline()["state"]
    results = list(engine.run(rows[3 * 96 :]))
    assert results[-1].values["capability_ratio"] == pytest.approx(1, abs=0.06)
    assert not any(result.alarms for result in results)


def test_a_baseline_waits_while_a_flow_signal_is_unwired():
    engine = Engine(parse_plant(TEXT))
    list(engine.run(rows_of(fouled()[: 2 * 96])))
    states, learned = [], engine.monitors["tower"].learned()
    for text in (example("15m", (*WATER_ONLY, "water_flow")), TEXT):
        monitor = Engine(parse_plant(text)).monitors["tower"]
        monitor.restore_learned(unpack(pack(learned)))
        learned = monitor.learned()
        states.append(monitor.model.baseline()["state"])
    assert states == ["the baseline is being gathered (0%)", "frozen"]


@pytest.mark.parametrize(("fault", "alarm"), [("freeze", "icing"), ("false_cold", "water_below_wet_bulb")])
def test_a_fault_raises_its_alarm_which_clears_after_it(fault, alarm):
    text = example("5m", WATER_ONLY)
    results = [result for result, _ in run(text, simulated(text, 8 * HOUR_S, faults=[f"{fault},start=2h,lasts=3h"]))]
    assert [alarms(results[hour * 12]) for hour in (1, 3, 7)] == [[], [alarm], []]


def test_still_water_raises_nothing():
    text = plant(period="10m", water_flow="kg/s", **dict.fromkeys(STEADY))
    for cold in ({"dry_bulb": -5.0, "wet_bulb": -6.0, "water_out_temperature": 1.0}, {"water_out_temperature": 12.0}):
        assert not table(text, [STEADY | cold | {"water_flow": 0.0}] * 12, 600)[-1].alarms
        assert table(text, [STEADY | cold | {"water_flow": 50.0}] * 12, 600)[-1].alarms


def test_a_shut_meters_trickle_is_no_flow():
    text = plant(period="10m", water_flow="kg/s", **dict.fromkeys(STEADY))
    result = table(text, [STEADY | {"water_flow": 50.0}] * 8 + [STEADY | {"water_flow": 0.2}], 600)[-1]
    assert result.values["power_watts"] == 0 and result.unknown[EXPECTED] == "no water is flowing"


def test_a_wild_first_flow_is_forgotten():
    text = plant(period="10m", water_flow="kg/s", **dict.fromkeys(STEADY))
    result = table(text, [STEADY | {"water_flow": 5e5}] + [STEADY | {"water_flow": 50.0}] * 8, 600)[-1]
    assert result.values[EXPECTED] == pytest.approx(27.0, abs=0.05)


def test_a_healthy_month_raises_nothing():
    text = example("1h")
    assert not any(result.alarms for result, _ in run(text, simulated(text, 30 * DAY_S, seed=5)))


def test_a_noisy_meter_neither_shuts_the_gate_nor_passes_for_a_table():
    """The load steps every hour, and the water's temperatures take some minutes to follow."""
    text, gathered_s = plant(water_flow="kg/s", **dict.fromkeys(STEADY)), []
    for noise in (0.0, 0.06):
        engine, rng, rise_k, rows = Engine(parse_plant(text)), random.Random(0), 0.0, []
        for minute in range(360):
            rise_k += (6.0 * (minute // 60 % 2) - rise_k) / 3
            water = {"water_in_temperature": 35 + rise_k, "water_out_temperature": 27 + rise_k / 2}
            rows.append(row("tower", START_S + 60 * minute, STEADY | water | {"water_flow": rng.gauss(50, 50 * noise)}))
        list(engine.run(rows))
        gathered_s.append(engine.monitors["tower"].model.performance.health.baseline.gathered_s)
    assert 4.5 * HOUR_S < min(gathered_s) <= max(gathered_s) < 5.5 * HOUR_S


@pytest.mark.parametrize("measured", [pilot, kloppers])
def test_each_row_of_a_measured_table_is_learned(measured, monkeypatch):
    learned, learn = [], ColdWater.learn
    monkeypatch.setattr(ColdWater, "learn", lambda *given: (learned.append(given), learn(*given)))
    assert len(measured()) == len(learned)


@pytest.mark.parametrize("first_c", [21.0, 33.5])
def test_a_wild_first_cold_water_is_forgotten(first_c):
    text = plant('baseline_time = "1h"', "10m", **dict.fromkeys(STEADY))
    results = table(text, [STEADY | {"water_out_temperature": first_c}] + [STEADY] * 12, 600)
    assert results[3].values[EXPECTED] == pytest.approx(27.0, abs=0.05)
    assert results[-1].values["capability_ratio"] == pytest.approx(1, abs=0.01)


def test_a_feed_that_is_slower_than_the_period_gathers_its_baseline_in_the_same_time():
    signals = "\n".join(f'signals.{name} = {{ field = "{name}", max_age = "30m" }}' for name in STEADY)
    results = table(plant(f'baseline_time = "2h"\n{signals}'), [STEADY] * 24, 600)
    assert 120 <= [bool(result.values["capability_ratio"]) for result in results].index(True) <= 160
