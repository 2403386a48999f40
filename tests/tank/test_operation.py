"""What operators act on: charge, energy, power, mode, time left, figure of merit and MIX."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.evaluation.tank.cases import Case, example, moving_front
from tests.evaluation.tank.subsets import some_rows
from tests.support.replay import DAY_S, START_S, column, replay_simulated

HEIGHTS_M = np.arange(20) / 2 + 0.25
CYLINDER = "height_m = 10\ndiameter_m = 10\ncold_c = 5\nwarm_c = 15"
CAPACITY_J = 785.4 * 999.7 * 4192 * 10


def one_profile(probes_c, tank=CYLINDER, flow_m3_s=0.0):
    return Case(tank, 60, np.array([START_S]), HEIGHTS_M, np.array([probes_c]), np.array([flow_m3_s])).replay()[0]


def test_two_layers_worked_by_hand():
    values = one_profile(np.where(HEIGHTS_M < 4, 5.0, 15.0), flow_m3_s=-0.02).values
    assert values["state_of_charge_ratio"] == pytest.approx(0.4, abs=0.01)
    assert values["usable_energy_joules"] == pytest.approx(0.4 * CAPACITY_J, rel=0.05)
    assert values["power_watts"] == pytest.approx(-0.02 * 999.7 * 4192 * 10, rel=0.005)
    assert values["time_left_seconds"] == pytest.approx(0.4 * 785.4 / 0.02, rel=0.03)
    assert values["mix_number"] < 0.01
    assert values["mode"] == "discharging"


def test_a_straight_profile_and_a_mixed_tank_worked_by_hand():
    straight, mixed = one_profile(5 + HEIGHTS_M).values, one_profile(np.full(20, 10.0))
    assert straight["mix_number"] == pytest.approx(1 / 3, abs=0.01)
    assert straight["usable_energy_joules"] == pytest.approx(0.3 * 0.85 * CAPACITY_J, rel=0.02)
    assert mixed.values["mix_number"] == pytest.approx(1)
    assert (mixed.values["state_of_charge_ratio"], mixed.values["usable_energy_joules"]) == (pytest.approx(0.5), 0)
    assert mixed.unknown["time_left_seconds"] == "not discharging"


def test_a_hot_tank_is_charged_by_its_warm_water():
    result = one_profile(
        np.where(HEIGHTS_M < 3, 50.0, 90.0), "height_m = 10\ndiameter_m = 10\ncold_c = 50\nwarm_c = 90"
    )
    assert result.values["state_of_charge_ratio"] == pytest.approx(0.7, abs=0.01)


def test_charge_counts_volume_and_not_height():
    volumes = "volumes = [{ height_m = 5, volume_m3 = 100 }, { height_m = 10, volume_m3 = 400 }]"
    values = one_profile(np.where(HEIGHTS_M < 4, 5.0, 15.0), CYLINDER.replace("diameter_m = 10", volumes)).values
    assert values["state_of_charge_ratio"] == pytest.approx(0.2, abs=0.01)
    assert values["thermocline_height_meters"] == pytest.approx(4, abs=0.1)


def test_charge_is_unknown_when_half_the_tank_is_out_of_sight():
    result = one_profile(np.where(HEIGHTS_M < 4, 5.0, np.nan))
    assert "beyond the working probes" in result.unknown["state_of_charge_ratio"]


@settings(max_examples=40)
@given(st.lists(st.floats(-5, 60), min_size=20, max_size=20))
def test_any_profile_gives_values_within_their_bounds(probes_c):
    assume(max(map(abs, probes_c)) > 0.001)  # all zero is a dead gateway
    result = one_profile(probes_c)
    assert "failed" not in str(result.unknown)
    for name, most in (("state_of_charge_ratio", 1), ("mix_number", 1), ("thermocline_thickness_meters", 10)):
        assert 0 <= (result.values[name] or 0) <= most
    assert all(min(*probes_c, 5) - 1e-5 <= c <= max(*probes_c, 15) + 1e-5 for c in result.values["profile_celsius"])


@pytest.mark.parametrize("hot", [False, True])
@pytest.mark.parametrize("flow", [True, False])
def test_a_simulated_cycle_is_followed(flow, hot):
    results, truths = zip(*replay_simulated(example(flow=flow, hot=hot), 2 * DAY_S, seed=4), strict=True)

    def errors(name):
        return np.abs(column(results, name) - np.array([truth[name] for truth in truths], dtype=float))

    charges = column(results, "state_of_charge_ratio")
    assert charges.min() < 0.12 and charges.max() > 0.95
    assert errors("state_of_charge_ratio").max() < 0.025
    assert errors("usable_energy_joules").max() < 0.04 * max(truth["usable_energy_joules"] for truth in truths)
    assert np.nanmedian(errors("power_watts")) < 0.05 * max(truth["power_watts"] for truth in truths)
    assert np.nanmedian(errors("time_left_seconds")) < 600
    assert {truth["mode"] for truth in truths} == {"charging", "discharging", "idle"}
    assert np.mean([r.values["mode"] == t["mode"] for r, t in zip(results, truths, strict=True)]) > 0.93
    assert results[0].values["figure_of_merit_ratio"] is None
    assert 0.9 < results[-1].values["figure_of_merit_ratio"] < 1


def test_a_slow_charge_is_not_taken_for_an_idle_tank():
    case = moving_front(1.5, period_s=60)
    case.times_s, case.period_s = START_S + 10 * (case.times_s - START_S), 600  # a tenth of the speed
    modes = [result.values["mode"] for result in case.replay(flow=False)[20:400]]
    assert modes.count("charging") > 0.95 * len(modes)


@pytest.mark.parametrize(("probes", "noise_k"), [(6, 0.05), (14, 0.1)])
def test_noise_does_not_set_a_full_idle_tank_flowing(probes, noise_k):
    case, modes = moving_front(1.5, probes=probes), []
    for seed in range(4):
        case.probes_c = np.random.default_rng(seed).normal(5, noise_k, case.probes_c.shape).round(1)
        modes += [result.values["mode"] for result in case.replay(flow=False)[12:]]
    assert modes.count("idle") > 0.95 * len(modes)


def test_a_quick_feed_is_tracked_less_often_and_as_well():
    case = moving_front(1.5, period_s=5)
    quick, usual = (some_rows(case, slice(0, 1500, every), period_s=5 * every).replay(flow=False) for every in (1, 12))
    for name in ("power_watts", "thermocline_thickness_meters", "state_of_charge_ratio"):
        assert np.median(column(quick, name)[900:]) == pytest.approx(np.median(column(usual, name)[75:]), rel=0.1)


def test_mixing_lowers_the_figure_of_merit():
    def merit(faults):
        return replay_simulated(example("10m"), 2 * DAY_S, faults=faults)[-1][0].values["figure_of_merit_ratio"]

    assert merit(["tank:mixing"]) < merit([]) - 0.04


def test_the_meters_scale_is_learned():
    assert moving_front(1.0, meter_scale=1.15).replay()[-1].values["flow_scale_ratio"] == pytest.approx(1 / 1.15, 0.03)


def test_flow_by_mass_gives_the_same_power():
    by_volume, by_mass = (
        column([result for result, _ in replay_simulated(example().replace("m3/h", unit), 3600)], "power_watts")
        for unit in ("gpm", "kg/s")
    )
    assert by_mass == pytest.approx(by_volume, rel=1e-3)
