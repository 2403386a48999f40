import numpy as np
import pytest

from tests.evaluation.exchanger.simulated import (
    ALARM_FAULTS,
    EXPECTED,
    alarms_of,
    delay_h,
    given,
    handler,
    plant_text,
    with_restart,
)
from tests.support.replay import DAY_S, HOUR_S, START_S, replay_simulated, simulated_rows, take_all
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Command


@pytest.mark.parametrize(("alarm", "fault"), ALARM_FAULTS.items())
def test_each_fault_raises_its_alarm_and_no_other(alarm, fault):
    pairs = replay_simulated(plant_text("5m"), 40 * HOUR_S, faults=[f"exchanger:{fault},start=24h"])
    assert alarms_of(pairs) == [alarm]
    assert 0 < delay_h(pairs, alarm, DAY_S) < (14 if alarm == "off_baseline" else 8)


@pytest.mark.parametrize("ramp_days", [0, pytest.param(60, marks=pytest.mark.soak)])
def test_fouling_is_not_learned_away(ramp_days):
    duration_s, fault = (ramp_days + 33) * DAY_S, f"exchanger:fouling,start=3d,ramp={ramp_days}d,size=0.15"
    last = with_restart(plant_text("1h"), duration_s, duration_s - 3 * DAY_S, faults=[fault])[-48:]
    capacity, true_capacity = given(last, "capacity_ratio")
    assert capacity.mean() == pytest.approx(true_capacity.mean(), abs=0.02)
    assert given(last, "conductance_ratio")[0].mean() == pytest.approx(0.85, abs=0.035)
    assert all("fouling" in alarms_of([pair]) for pair in last)
    followed = [r.values[EXPECTED] / true["heat_rate_watts"] for r, true in last if true["regime"] != "off"]
    assert np.mean(followed) == pytest.approx(1, abs=0.025)


@pytest.mark.parametrize(
    ("seed", "attributes"),
    [
        (1, {}),
        pytest.param(2, {"noise": 3}, marks=pytest.mark.soak),
        pytest.param(3, {"heating": True, "noise": 0}, marks=pytest.mark.soak),
    ],
)
def test_a_healthy_month_raises_nothing(seed, attributes):
    with handler(**attributes):
        pairs = replay_simulated(plant_text("1h"), 30 * DAY_S, seed=seed)
    assert not alarms_of(pairs)
    assert np.median(given(pairs, "capacity_ratio")[0]) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("fault", ["offset,size=-0.8", "offset,size=-2", "stuck"])
def test_a_bad_water_thermometer_is_not_fouling(fault):
    pairs = replay_simulated(plant_text("15m"), 4 * DAY_S, faults=[f"exchanger:{fault},field=water_out,start=1d"])
    assert "fouling" not in alarms_of(pairs)


def test_sides_that_disagree_hold_back_fouling_and_learning():
    faults = ["exchanger:flow_meter,start=2d", "exchanger:fouling,start=2d,size=0.15"]
    pairs = replay_simulated(plant_text("15m"), 3.5 * DAY_S, faults=faults)
    result, _ = pairs[-1]
    assert alarms_of(pairs) == ["sides_disagree"]
    assert "disagree" in result.unknown["capacity_ratio"]
    assert result.values[EXPECTED] > 1.3 * result.values["heat_rate_watts"]


def test_a_wild_air_meter_does_not_leave_the_coil_off():
    fault = "exchanger:offset,field=air_flow,size=900,start=2h,lasts=2h"
    pairs = replay_simulated(plant_text("10m"), 20 * HOUR_S, faults=[fault])
    assert all(result.values["regime"] != "off" for result, _ in pairs[30:])


def test_a_reset_clears_the_alarm_and_starts_a_new_baseline():
    text = plant_text("15m")
    rows, _ = simulated_rows(text, 4 * DAY_S, faults=["exchanger:fouling,start=1d,size=0.3"])
    engine = Engine(parse_plant(text))
    before = take_all(engine, rows[:192])
    assert before[-1].alarms[0]["name"] == "fouling"
    assert engine.monitors["exchanger"].model.baseline()["conductance ratio lately"] < 0.8
    after = list(engine.run([Command("exchanger", "reset_baseline"), *rows[192:]]))
    assert not any(result.alarms for result in after)
    assert "being gathered" in after[8].unknown["capacity_ratio"]
    noon = next(result for result in after if result.time_s == START_S + 3.5 * DAY_S)
    assert noon.values["capacity_ratio"] == pytest.approx(1, abs=0.02)


def late_error(pairs):
    running = [(r, true) for r, true in pairs[-96:] if true["regime"] != "off"]
    return np.mean([r.values[EXPECTED] / true["heat_rate_watts"] for r, true in running]) - 1


@pytest.mark.parametrize("field", ["water_out", "air_in", "air_out"])
def test_a_thermometer_that_is_wrong_for_a_week_keeps_an_alarm_raised(field):
    pairs = replay_simulated(plant_text("30m"), 10 * DAY_S, faults=[f"exchanger:offset,field={field},size=2,start=3d"])
    assert all(result.alarms for result, _ in pairs[5 * 48 :])
    assert "fouling" not in alarms_of(pairs)
    assert field == "air_in" or abs(late_error(pairs)) < 0.03


def test_a_lone_water_thermometer_that_drifts_up_is_noticed():
    text = "\n".join(line for line in plant_text("1h").splitlines() if "signals.air_out" not in line)
    pairs = replay_simulated(text, 30 * DAY_S, faults=["exchanger:offset,field=water_out,size=1.5,start=3d,ramp=30d"])
    assert all("off_baseline" in alarms_of([pair]) for pair in pairs[-5 * 24 :])


def test_a_drift_that_the_other_side_denies_is_not_learned():
    fault = "exchanger:offset,field=water_out,size=1.5,start=3d,ramp=30d"
    pairs = replay_simulated(plant_text("1h"), 33 * DAY_S, faults=[fault])
    assert "off_baseline" in alarms_of(pairs[-1:])
    assert late_error(pairs) < 0.1
