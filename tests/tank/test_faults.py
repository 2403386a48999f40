"""Faulty probes and meters, and the alarms."""

import numpy as np
import pytest

from tests.evaluation.tank.accuracy import THICKNESS, judge
from tests.evaluation.tank.cases import example, moving_front
from tests.evaluation.tank.faults import ALARM_FAULTS, SIGNAL_FAULTS, delay_h, with_fault
from tests.support.replay import DAY_S, HOUR_S, START_S, raised, replay_simulated, simulated_rows, take_all
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.migrations.tank import _baseline_from_1
from thermowatch.tank.passes import Passes
from thermowatch.tank.peak import Peak


@pytest.mark.parametrize(("fault", "start_h", "expected"), SIGNAL_FAULTS)
def test_a_faulty_signal_is_named_and_no_other(fault, start_h, expected):
    results = with_fault(fault, start_h, 30)
    assert delay_h(results, expected) < 8
    assert {field for result in results for field in result.bad_signals} == set(expected)
    assert results[-1].bad_signals == expected
    assert raised(results[-144:]) == {"bad_signal"}


@pytest.mark.parametrize("fault", ["stuck,field=T07", "offset,field=T07", "swapped,field=T06", "meter_scale,size=-2"])
def test_a_faulty_signal_is_left_out_until_it_is_mended(fault):
    pairs = replay_simulated(example(), 3 * DAY_S, faults=[f"tank:{fault},start=8h,lasts=36h"])
    results, truths = zip(*pairs[288:528], strict=True)
    assert all(result.status == "degraded" for result in results)
    assert np.percentile(np.abs(judge(results, [truth[THICKNESS] for truth in truths])[:, 0]), 90) < 0.15
    assert np.mean([r.values["mode"] == t["mode"] for r, t in zip(results, truths, strict=True)]) > 0.9
    assert pairs[-1][0].status == "ok"


def test_a_flat_tank_and_dead_water_are_not_faults():
    case = moving_front(0.6, period_s=1800)
    case.probes_c[:, 0] = 4.0
    assert not any(result.bad_signals or result.alarms for result in case.replay())
    case.probes_c[:], case.flows_m3_s[:] = 5.0, 0.0
    assert not any(result.bad_signals or result.alarms for result in case.replay())


@pytest.mark.parametrize(("pair", "fault"), [([6, 7], "out of order"), ([3, 10], "swapped")])
def test_a_pair_swapped_in_an_idle_tank_is_named_until_it_is_mended(pair, fault):
    case = moving_front(1.0, period_s=600)
    case.probes_c[:], case.flows_m3_s[:] = np.where(case.heights_m < 7, 5.0, 12.0), 0.0
    case.probes_c[10:50, pair] = case.probes_c[10:50, pair[::-1]]
    results = case.replay()
    assert all(result.bad_signals == {f"T{probe}": fault for probe in pair} for result in results[14:50])
    assert not any(result.bad_signals for result in results[52:])


def test_an_offset_at_an_end_stays_an_offset_as_the_front_comes_by():
    case = moving_front(1.0, period_s=600)
    case.heights_m, case.probes_c = case.heights_m[1:], np.roll(case.probes_c[:, 1:], 54, axis=0)  # down, then up
    case.probes_c[:, 0] = 8.0 + np.arange(len(case.times_s)) % 2 / 10
    assert all(result.bad_signals == {"T0": "offset"} for result in case.replay(flow=False)[3:])


def test_water_under_four_degrees_may_lie_on_top():
    case = moving_front(1.0, period_s=1800)
    case.flows_m3_s[:] = 0.0
    case.probes_c[:] = np.linspace(4, 0.5, 14)
    assert not raised(case.replay())
    case.probes_c[:] = np.linspace(9, 5.5, 14)
    assert raised(case.replay()) == {"inversion"}


@pytest.mark.parametrize("hot", [False, True])
@pytest.mark.parametrize(("fault", "start_h", "alarm"), ALARM_FAULTS)
def test_each_alarm_has_a_fault_that_raises_it(fault, start_h, alarm, hot):
    results = with_fault(fault, start_h, 40, example("10m", hot=hot))
    assert alarm in raised(results)
    assert all(found["message"].endswith(".") for result in results for found in result.alarms)


@pytest.mark.parametrize("flow", [True, False])
@pytest.mark.parametrize("lowest", [1, 2])
def test_a_front_at_the_lowest_probe_is_not_yet_a_warm_supply(flow, lowest):
    text = example("10m", flow=flow).replace("signals.cold_pipe", "#").replace("signals.warm_pipe", "#")
    text = text.replace(
        '{ field = "T01", height_m = 0.5 },', "" if lowest > 1 else '{ field = "T01", height_m = 0.5 },'
    )
    assert not raised([result for result, _ in replay_simulated(text, 4 * DAY_S)])
    assert "warm_supply" in raised(with_fault("weak_charge", 22, 40, text))


def test_running_out_outlasts_the_discharge_and_ends_with_the_peak():
    results = with_fault("high_load", 9, 10)
    spent = next(result for result in results if result.values["mode"] == "idle")
    assert spent.time_s < START_S + 17 * HOUR_S
    assert raised([spent]) == {"running_out"}
    assert not results[-1].alarms


def test_the_baseline_stays_frozen_until_it_is_reset():
    text = example("15m")
    engine, rows = Engine(parse_plant(text)), simulated_rows(text, 16 * DAY_S, faults=["tank:mixing,start=4d"])[0]
    monitor = engine.monitors["tank"]
    assert "0 of its 6" in monitor.model.baseline()["state"]
    before = take_all(engine, rows[: 12 * 96])
    assert "thickening" in raised(before[-1:])
    assert monitor.model.baseline()["thickness_m"] < 1.4
    monitor.reset_baseline()
    assert "thickening" not in raised(list(engine.run(rows[12 * 96 :])))
    assert monitor.model.baseline()["thickness_m"] > 2.5


def test_odd_passes_move_neither_the_baseline_nor_the_latest_thickness():
    passes, sweep = Passes(), np.linspace(0.1, 0.9, 17)
    for at, thickness_m in enumerate([100.0, 1.0, 1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 100.0]):
        for place in sweep[:: (-1) ** at].tolist():
            passes.add(at * HOUR_S, place, thickness_m)
    assert passes.thicknesses_m() == (1.0, 2.0)


def test_a_half_gathered_baseline_of_the_first_release_goes_on():
    passes = Passes()
    passes.restore({"baseline": _baseline_from_1([1.0, 1.1, 1.2, 1.3, 1.4], []), "recent_m": [1.2, 1.3, 1.4]})
    assert "5 of its 6" in passes.thicknesses_m()
    for place in np.linspace(0.1, 0.9, 17).tolist():
        passes.add(START_S, place, 1.5)
    assert passes.thicknesses_m() == pytest.approx((1.25, 1.4))


def test_the_peak_keeps_local_time_over_midnight_and_a_change_of_the_clocks():
    night, start_s = Peak("22:00", "06:00", "America/Chicago"), 1_793_502_000  # 22:00 on the night that gains an hour
    assert night.remaining_s(start_s - 1) is None
    assert night.remaining_s(start_s) == 9 * HOUR_S
    assert night.remaining_s(start_s + 9 * HOUR_S) is None
    assert night.remaining_s(start_s + 8 * HOUR_S) == HOUR_S
