"""A coil with the points that a building trends."""

import random
import re

import numpy as np
import pytest

from tests.evaluation.exchanger import building
from tests.evaluation.exchanger.simulated import alarms_of, delay_h, plant_text
from tests.support.replay import DAY_S, HOUR_S, START_S, raised, replay, replay_simulated, row, simulated_rows, take_all
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError
from thermowatch.engine.snapshots import collect_snapshots
from thermowatch.learning.state import pack, unpack

NAME = "air_handler"
RH, DESIGN = "signals.air_in_humidity", "design_air"
WATER = 'signals.water_in_temperature = "water_in"\nsignals.water_out_temperature = "water_out"\n'
METER = 'signals.water_flow = { field = "water_flow", unit = "L/s" }\n'
RATING = "rating = { air_flow_m3_s = 4.5, air_in_c = 27, water_flow_m3_h = 12, water_in_c = 7, heat_rate_w = %d }\n"
IDLE = {"mixed_air": 22, "supply_air": 23, "cooling_valve": 0, "heating_valve": 0, "fan_speed": 80, "fan_status": 1}


def text_of(without=(), extra="", duty="cooling", period="10m"):
    text = example_plant([NAME]).replace('"1m"', f'"{period}"').replace('duty = "cooling"', f'duty = "{duty}"')
    return "".join(line for line in text.splitlines(True) if not line.startswith(tuple(without))) + extra


def spells(*hours_and_fields, text=None):
    fields = [IDLE | each for hours, each in hours_and_fields for _ in range(6 * hours)]
    return replay(text or text_of([RH]), [row(NAME, START_S + 600 * i, each) for i, each in enumerate(fields)])


@pytest.mark.parametrize(
    ("wiring", "source", "error"),
    [
        ({}, "air", 0.06),
        ({"without": [RH]}, "air", 0.25),
        ({"without": [RH], "duty": "heating"}, "air", 0.06),
        ({"without": [DESIGN], "extra": WATER + METER}, "water", 0.03),
        ({"extra": WATER + METER}, "water", 0.03),
        ({"extra": WATER}, "air", 0.06),
        ({"without": [DESIGN], "extra": f"{WATER}design_water_flow_m3_h = 9"}, "water", np.inf),
    ],
)
def test_each_set_of_signals_gives_heat_and_health_and_a_sound_coil_is_quiet(wiring, source, error):
    pairs = replay_simulated(text_of(**wiring), 2 * DAY_S)
    assert not alarms_of(pairs) and all(result.status == "ok" for result, _ in pairs)
    assert all((r.values["regime"] == "off") == (true["regime"] == "off") for r, true in pairs)
    running = [(r, true["heat_rate_watts"]) for r, true in pairs[144:] if true["regime"] != "off"]
    assert {result.values["heat_rate_source"] for result, _ in running} == {source}
    assert np.median([abs(r.values["heat_rate_watts"] / true_w - 1) for r, true_w in running]) < error
    held = [r.intervals["heat_rate_watts"][0] < true_w < r.intervals["heat_rate_watts"][1] for r, true_w in running]
    assert np.mean(held) > 0.9
    assert np.median([r.values["capacity_ratio"] or 0 for r, _ in running]) == pytest.approx(1, abs=0.06)


def test_with_no_design_flow_and_no_humidity_it_says_what_it_lacks():
    last = spells((1, {"cooling_valve": 60, "supply_air": 13}), text=text_of([RH, DESIGN]))[-1]
    assert last.values["regime"] == "running" and "design_air_flow_m3_s" in last.unknown["heat_rate_watts"]


@pytest.mark.parametrize("duty", ["cooling", "heating"])
@pytest.mark.parametrize(
    ("fault", "alarm", "hours"), [("valve_leak", "valve_passing", 1.5), ("valve_blocked", "valve_not_delivering", 5.5)]
)
def test_a_valve_fault_is_found_on_the_first_day(duty, fault, alarm, hours):
    pairs = replay_simulated(text_of(duty=duty), DAY_S, faults=[f"{NAME}:{fault}"])
    assert alarms_of(pairs) == [alarm] and delay_h(pairs, alarm, 0) <= hours
    if alarm == "valve_passing":
        result, true = pairs[15]
        wasted_kw = float(re.search(r"wastes about ([\d.]+) kW", result.alarms[0]["message"])[1])
        assert 1000 * wasted_kw == pytest.approx(abs(true["heat_rate_watts"]), rel=0.2)


@pytest.mark.parametrize(
    ("wiring", "loss"), [({}, 0.6), ({"extra": WATER}, 0.4), ({"extra": WATER, "duty": "heating"}, 0.6)]
)
def test_a_large_loss_is_fouling(wiring, loss):
    pairs = replay_simulated(text_of(**wiring), 3 * DAY_S, faults=[f"{NAME}:fouling,start=36h,size={loss}"])
    assert "fouling" in alarms_of(pairs[-1:]) and delay_h(pairs, "fouling", 36 * HOUR_S) > 0


def test_a_loss_that_a_valve_alone_cannot_prove_still_shows_with_an_interval_that_holds_it():
    result, _ = replay_simulated(text_of(), 3 * DAY_S, faults=[f"{NAME}:fouling,start=36h,size=0.4"])[380]
    assert result.intervals["conductance_ratio"][0] < 0.6 < result.values["conductance_ratio"] < 0.8


def test_a_healthy_coil_in_a_heat_wave_is_quiet():
    """Its baseline is from the winter."""
    for text in (text_of(period="30m"), plant_text("30m")):
        winter, summer = (simulated_rows(text, 2 * DAY_S, start_s=START_S + days * DAY_S)[0] for days in (200, 380))
        results = replay(text, winter + summer)
        assert raised(results) <= {"blind"}
        assert results[-20].values["capacity_ratio"] == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    "fields",
    [
        {"supply_air": 24.2},
        {"supply_air": 18, "fan_speed": 10},
        {"supply_air": 5, "fan_status": 0},
        {"supply_air": 35, "heating_valve": 50},
        {"supply_air": 35, "cooling_valve": 100},  # it is the heating valve that passes
        {"supply_air": 23, "cooling_valve": 20},
    ],
)
def test_what_only_looks_like_a_fault_of_this_valve_raises_nothing(fields):
    assert not raised(spells((4, fields))) - {"blind"}


def test_a_valve_that_the_other_one_cancels_is_not_blamed():
    assert not raised(spells((2, {"supply_air": 33}), (4, {"cooling_valve": 100}))) - {"blind"}


def test_a_leak_is_not_learned_away_and_clears_once_mended():
    creeping = [(4, {"supply_air": 23 - 0.25 * step}) for step in range(16)]
    results = spells(*creeping, (2, {}))
    assert raised([results[-13]]) == {"valve_passing"} and not results[-1].alarms


def test_fan_heat_is_learned_while_the_valves_are_shut_or_is_stated():
    cooling = (1, {"cooling_valve": 50, "supply_air": 20})
    learned = spells((3, {"supply_air": 24}), cooling)[-1]
    stated = spells(cooling, text=text_of([RH], "fan_heat_kelvin = 2"))[-1]
    for result in (learned, stated):
        assert result.values["heat_rate_watts"] == pytest.approx(0.8 * 4.5 * 1.183 * 1019 * 4, rel=0.02)


@pytest.mark.parametrize(("supply_air", "alarms"), [(15, set()), (21, {"fouling"})])
def test_a_rating_judges_a_wide_open_valve(supply_air, alarms):
    flat_out = {"cooling_valve": 100, "fan_speed": 100, "mixed_air": 27, "supply_air": supply_air}
    assert raised(spells((5, flat_out), text=text_of([RH], RATING % 68_000))) == alarms


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (text_of(["signals.air_out"]), "a coil needs"),
        (text_of(["signals.fan"]), "still air"),
        (text_of(["duty"]), "tell the two coils apart"),
        (text_of(extra=RATING % 680_000), "no coil passes"),
    ],
)
def test_wiring_that_cannot_work_is_refused(text, cause):
    with pytest.raises(PlantError, match=cause):
        parse_plant(text)


def test_a_restore_at_any_point_gives_identical_output():
    plant, results = parse_plant(text_of()), []
    rows, _ = simulated_rows(text_of(), 2 * DAY_S, faults=[f"{NAME}:valve_leak,start=1d"])
    engine = Engine(plant)
    for start in range(0, len(rows), 9):
        results += take_all(engine, rows[start : start + 9])
        saved, engine = pack(engine.monitors[NAME].state()), Engine(plant)
        engine.monitors[NAME].restore(unpack(saved))
    assert [*results, *engine.run([])] == replay(text_of(), rows)


@pytest.mark.parametrize("seed", range(12))
def test_any_wiring_and_any_values_give_a_number_or_a_reason(seed):
    rng = random.Random(seed)
    extras = [*WATER.splitlines(True), METER, RATING % 68_000, "design_water_flow_m3_h = 9\n"]
    extras += ['signals.air_flow = { field = "air_flow", unit = "m3/h" }\n']
    without = rng.sample([RH, DESIGN, "signals.valve", "signals.other_valve", "signals.fan_speed"], 2)
    text = text_of(without, "".join(rng.sample(extras, seed % 6)) + 'baseline_time = "1h"', period="20m")
    asset = (plant := parse_plant(text)).assets[NAME]
    model, limits = asset.kind.model(asset.settings, asset.wiring), {s.name: s.limits for s in asset.kind.signals}
    for snapshot in collect_snapshots(plant, NAME, simulated_rows(text, 2 * DAY_S)[0]):
        name = rng.choice([name for name in snapshot.values if name not in snapshot.why])
        snapshot.values[name] = rng.choice(
            [*limits[name], max(limits[name][0], 0.0), rng.uniform(*limits[name]), np.nan]
        )
        if np.isnan(snapshot.values[name]):
            snapshot.why = snapshot.why | {name: "it is stale"}
        estimate = model.step(snapshot)
        for value in asset.kind.values:
            given = estimate.values.get(value.name)
            assert estimate.unknown[value.name] if given is None else isinstance(given, str) or np.isfinite(given)


def test_lbnls_valve_faults_are_named_on_the_right_coil():
    found = 0
    for day, (_, coil, alarm) in building.FAULTS.items():
        raised = building.raised(replay(building.PLANT.replace('"1m"', '"5m"'), building.days("SZCAV")[day][::5]))
        assert raised <= {(coil, alarm)}
        found += len(raised)
    assert found >= 8


@pytest.mark.parametrize("unit", building.UNITS)
def test_lbnls_other_days_raise_nothing(unit):
    rows = [each for day, rows in building.days(unit).items() if day not in building.FAULTS for each in rows[::5]]
    assert not building.raised(replay(building.PLANT.replace('"1m"', '"5m"'), rows))
