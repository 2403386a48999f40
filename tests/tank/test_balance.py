"""The energy balance, on tanks as they are really built and run."""

import numpy as np
import pytest

from tests.evaluation.tank.balance import (
    CHARGE,
    COEFFICIENT,
    HEATERS,
    NAMES,
    POWER,
    built,
    changes,
    energy_ratios,
    heater,
    held,
    modes,
)
from tests.evaluation.tank.cases import CAMPUS_SIX, campus_results, example, moving_front
from tests.evaluation.tank.faults import with_fault
from tests.support.replay import DAY_S, START_S, column, raised, replay, replay_simulated, simulated_rows
from thermowatch.engine.examples import example_plant

HOME = example_plant(["household_tank"]).replace('period = "1m"', 'period = "5m"')
FOUND = {"end-probe": {"bad_signal", "T1"}, "outlet-port": {"warm_supply"}, "three-layers": {"warm_supply"}}


def named(results):
    return raised(results) | {field for result in results for field in result.bad_signals}


def simulated(text, days, **options):
    results, truths = zip(*replay_simulated(text, days * DAY_S, **options), strict=True)
    names = (POWER, CHARGE, COEFFICIENT, "usable_energy_joules", "heat_loss_watts", "mode")
    return results, {name: np.array([truth[name] for truth in truths]) for name in names}


@pytest.mark.parametrize("name", NAMES)
def test_the_energy_is_right_the_intervals_hold_and_nothing_sound_is_blamed(name):
    results, truth = built(name)
    assert all(abs(ratio - 1) < 0.1 for ratio in energy_ratios(results, truth))
    assert named(results) == FOUND.get(name, set())
    assert np.mean(modes(results) == truth["mode"]) > (0.7 if name == "slow-log" else 0.95)
    assert changes(modes(results)) <= changes(truth["mode"]) + 4
    for value in truth.keys() & {POWER, CHARGE, "usable_energy_joules", "time_left_seconds"}:
        assert held(results, truth, value) > 0.85, value


@pytest.mark.parametrize(
    ("name", "without"), [("after-gap", None), ("standby", None), ("standby", "ambient_temperature")]
)
def test_a_standing_tank_is_idle(name, without):
    results, _ = built(name, without)
    assert set(modes(results)) == {"", "idle"} and np.nanmax(np.abs(column(results, POWER))) == 0


def test_the_standing_loss_is_learned():
    results, truth = built("standby")
    assert results[-1].values[COEFFICIENT] == pytest.approx(3.2, rel=0.08)
    assert column(results, "heat_loss_watts")[150:] == pytest.approx(truth["heat_loss_watts"][150:], rel=0.15)
    assert built("standby", "ambient_temperature")[0][-1].unknown[COEFFICIENT] == "no ambient temperature"


def test_the_probes_show_a_coil_that_is_not_metered():
    results, truth = built("coil-heated", "heat_input")
    assert energy_ratios(results, truth) == pytest.approx([1, 1], abs=0.1) and not named(results)


def test_a_coil_is_no_dead_meter():
    text = HOME.replace("signals.heat_input", "#").replace("discharge_flow = {", "flow = { scale = -1,")
    results = replay(text, simulated_rows(HOME, 2 * DAY_S)[0])
    assert not named(results) and np.mean(modes(results) == "charging") > 0.03


@pytest.mark.parametrize("name", ["outlet-port", "three-layers"])
def test_time_left_ends_when_the_supply_turns_and_the_alarm_follows(name):
    results, truth = built(name)
    ours, true = (
        np.argmax(left_s < 60) for left_s in (column(results, "time_left_seconds"), truth["time_left_seconds"])
    )
    assert abs(results[ours].time_s - results[true].time_s) <= 600
    assert not raised(results[:true]) and raised(results[true : true + 15]) == {"warm_supply"}


def test_time_to_full_counts_down_to_the_end_of_a_charge():
    for name in ("outlet-port", "coil-heated"):
        results, truth = built(name)
        start = np.argmax(truth["mode"] == "charging")
        end = start + np.argmax(truth[POWER][start:] < truth[POWER][start] / 2)
        whole_s, middle = results[end].time_s - results[start].time_s, results[(start + end) // 2]
        assert middle.values["time_to_full_seconds"] == pytest.approx(whole_s / 2, rel=0.2)


def test_a_thin_front_past_three_probes_gives_a_power_of_the_right_size():
    results, truth = built("three-probes")
    ratios = column(results, POWER)[truth[POWER] != 0] / truth[POWER][truth[POWER] != 0]
    assert np.mean(ratios < 0) < 0.005 and ratios.max() < 2.3


@pytest.mark.parametrize(("field", "size", "start_h"), [("T01", -2, 3), ("T14", 2, 14)])
def test_an_end_probe_that_errs_the_stable_way_is_named_until_it_is_mended(field, size, start_h):
    results = with_fault(f"offset,field={field},size={size},lasts=24h", start_h, 60, example("10m"))
    assert results[140].bad_signals == {field: "offset"}
    assert named(results) == {field, "bad_signal"} and not results[-1].bad_signals


@pytest.mark.parametrize(("hot", "start_h"), [(False, 0), (True, 6), (True, 15)])
def test_a_real_inversion_is_not_blamed_on_the_probes(hot, start_h):
    results = with_fault("inversion", start_h, 30, example("10m", hot=hot))
    assert "inversion" in raised(results) and not any(result.bad_signals for result in results)


@pytest.mark.parametrize("stated", [True, False])
def test_dead_water_beyond_the_ports_is_no_fault(stated):
    text = example("10m", hot=True, extra="cold_port_m = 2.0\nwarm_port_m = 11.0").replace("peak_ends", "#")
    rows = simulated_rows(text, 4 * DAY_S)[0]
    assert not named(replay(text if stated else example("10m", hot=True).replace("peak_ends", "#"), rows))


@pytest.mark.parametrize("seed", range(6))
def test_any_build_of_tank_keeps_its_balance(seed):
    rng = np.random.default_rng(seed)
    ports = f"cold_port_m = {rng.uniform(0, 2):.1f}\nwarm_port_m = {rng.uniform(10.5, 14):.1f}"
    text = example("10m", hot=seed % 2, flow=False, extra=ports).replace("peak_ends", "#").replace("signals.", "#")
    for name in (("flow",), ("charge_flow", "discharge_flow"), ("discharge_flow",), ("charge_flow",), (), ("flow",))[
        seed
    ]:
        text += f'signals.{name} = {{ field = "{name}", unit = "m3/h" }}\n'
    text += 'signals.level = { field = "level", unit = "m" }\n' * (seed in (0, 1, 4, 5))
    results, truth = simulated(text, 3, seed=seed)
    assert energy_ratios(results, truth) == pytest.approx([1, 1], abs=0.25 if seed == 4 else 0.15)
    assert min(held(results, truth, name) for name in (POWER, CHARGE, "usable_energy_joules")) > 0.8
    assert named(results) <= {"warm_supply"}
    usable_j = truth["usable_energy_joules"]
    assert all(usable_j[at] < 0.02 * usable_j.max() for at, result in enumerate(results) if result.alarms)


def test_a_household_is_followed_and_its_wet_insulation_raises_an_alarm():
    results, truth = simulated(HOME, 9, faults=["household_tank:wet_insulation,start=6d,size=1"])
    healthy = results[: 6 * 288]
    assert energy_ratios(results, truth) == pytest.approx([1, 1], abs=0.1)
    # As much heat again soaks into the cold water under the coil, which no probe sees. That is no loss.
    assert healthy[-1].values[COEFFICIENT] == pytest.approx(truth[COEFFICIENT][0], rel=0.12)
    assert not named(healthy) and named(results) == {"losing_heat"}
    assert results[-1].values["loss_ratio"] == pytest.approx(2, rel=0.2)


def test_a_coil_that_warms_the_lowest_probe_does_not_shrink_a_draw():
    results, truth = simulated(example_plant(["household_tank"]), 1)
    found_w, true_w = column(results, POWER), truth[POWER]
    ends = np.flatnonzero((true_w[:-1] < 0) & (true_w[1:] > 0))  # each draw's last minute, in which the coil is on
    coil_w = true_w.max()
    assert len(ends) == 4
    early, late = (
        (found_w[at] - on_w).sum() / (true_w[at] - on_w).sum() for at, on_w in ((ends - 7, 0), (ends, coil_w))
    )
    assert late == pytest.approx(early, abs=0.025)


def test_a_slow_charge_under_the_meters_idle_flow_is_seen():
    case = moving_front(1.5, period_s=60)
    case.times_s, case.period_s = START_S + 40 * (case.times_s - START_S), 2400
    case.flows_m3_s /= 40
    results = case.replay()[:450]
    assert np.mean(modes(results)[100:] == "charging") > 0.9 and not named(results)


def test_the_probes_alone_follow_the_campus_tanks_metered_power():
    metered_w = column(campus_results(None, flow=True), POWER)
    for probes, least_r2 in ((None, 0.86), (CAMPUS_SIX, 0.77)):
        inferred_w = column(campus_results(probes, flow=False), POWER)
        assert 1 - np.nanmean((inferred_w - metered_w) ** 2) / metered_w.var() > least_r2


@pytest.mark.parametrize("name", HEATERS)
def test_a_measured_heater_stands_heats_and_shows_its_loss(name):
    results, stands, heats = heater(name, meter=True)
    assert np.mean(modes(results)[heats] == "charging") > 0.9 and not named(results)
    if plain_w_k := HEATERS[name][2]:
        assert np.mean(modes(results)[stands] == "idle") > 0.9
        assert 0.95 * min(plain_w_k) < results[-1].values[COEFFICIENT] < 1.05 * max(plain_w_k)
