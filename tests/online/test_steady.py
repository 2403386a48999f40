import math

import numpy as np
import pytest

from tests.online.saving import copy_into
from thermowatch.online.steady import POINT_S, SteadyGate, SteadyPoints

BANDS = (0.06, 0.5)  # of the logarithm of a flow, and of a temperature


def gate(period_s=60.0):
    return SteadyGate(180.0, period_s, 2, sluggish=[1])


def see(seeing, row, step_s=60.0):
    seeing.wait(step_s)
    return seeing.see(row, BANDS)


def verdicts(seeing, rows, step_s=60.0):
    return [see(seeing, row, step_s) for row in np.asarray(rows, dtype=float).tolist()]


@pytest.mark.parametrize("step_s", [1.0, 10.0, 60.0])
def test_a_step_takes_the_same_time_to_settle_at_any_period(step_s):
    count = round(1800 / step_s)
    steady = verdicts(gate(step_s), [[0, 20]] * count + [[0.6, 20]] * count, step_s)
    assert steady.index(True) * step_s == pytest.approx(360, abs=60)
    assert steady[count:].count(False) * step_s == pytest.approx(180 * math.log(10), abs=70)


@pytest.mark.parametrize("noise", [0.0, 0.05, 0.2])
def test_a_noisy_meter_leaves_it_steady_and_still_able_to_see_a_move(noise):
    seeing, rng = gate(), np.random.default_rng(0)
    steady = verdicts(seeing, rng.normal([0, 20], [noise, 0.05], (300, 2)))
    assert np.mean(steady[30:]) > 0.95 and not seeing.is_table
    assert verdicts(copy_into(gate(), seeing), [[0, 24], [0, 24]]) == [False, False]
    assert verdicts(seeing, [[1.5, 20]]) == [False]


def test_a_plant_that_moves_often_is_not_taken_for_a_noisy_one():
    rows = np.repeat(np.random.default_rng(0).choice([-1, 1], 60).cumsum() * 0.4, 10)
    steady = np.reshape(verdicts(gate(), np.column_stack([rows, np.full(600, 20)])), (60, 10))
    assert not steady[:, :3].any()


def test_a_missing_input_is_left_out_and_far_samples_each_stand_alone():
    assert verdicts(gate(), [[math.nan, 20]] * 10)[-1]
    assert verdicts(gate(900), [[0, 20], [2, 20], [0, 20]], step_s=900) == [False, True, True]


def test_it_settles_again_after_a_gap_but_not_after_steps_with_no_sample():
    seeing = gate()
    assert verdicts(seeing, [[0, 20]] * 10)[-1]
    for _ in range(4):
        seeing.wait(60.0)
    assert see(seeing, [0, 20]) and seeing.step_s == 300
    assert not see(seeing, [0, 20], 300.0) and seeing.is_gap and seeing.step_s == 60


def test_a_fresh_reading_stands_for_the_steady_time_since_the_last():
    points = SteadyPoints()
    steps = [(60, False), (60, True), (60, False), (0, False), (60, True), *[(60, False)] * 30, (60, True)]
    assert [seconds for step in steps if (seconds := points.weigh(*step))] == [120, 60, POINT_S]


def test_each_row_of_a_table_is_a_point():
    seeing, points, found = gate(), SteadyPoints(), []
    for row in np.random.default_rng(0).uniform([0, 10], [2, 40], (50, 2)):
        if see(seeing, row.tolist()):
            found += [(point.tolist() == row.tolist(), seconds) for point, seconds in points.add(row, 60.0, seeing)]
    assert found == [(True, POINT_S)] * 49


def test_a_point_is_the_mean_over_one_operating_point():
    seeing, points, found = gate(), SteadyPoints(), []
    for minute, flow in enumerate([0.0] * 14 + [1.0] * 3):
        see(seeing, [flow, 20])
        found += points.add(np.array([flow, minute]), 60.0, seeing)
    found += copy_into(SteadyPoints(), points).end()
    assert [(*point.tolist(), seconds) for point, seconds in found] == [(0, 4.5, 600), (0, 11.5, 240), (1, 15, 180)]
