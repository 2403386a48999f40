"""The thermocline and the profile, through the engine."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import PchipInterpolator
from scipy.optimize import curve_fit

from tests.evaluation.tank import cases, subsets
from tests.evaluation.tank.accuracy import HEIGHT, THICKNESS, front_scores, hidden_errors_k, judge
from tests.evaluation.tank.cases import SHAPES, moving_front
from tests.support.replay import DAY_S, column, raised, replay
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.physics.thermocline import sigmoid
from thermowatch.tank import profile
from thermowatch.tank.sigmoid import offset_of, rise


def test_the_papers_table_gives_a_plausible_thickness_or_a_reason():
    results = cases.paper_results()
    thickness_m = column(results, THICKNESS)
    assert len(results) == 13
    assert all(1.2 <= found_m <= 2.0 for found_m in thickness_m[:7])
    assert "highest working probe" in results[8].unknown[THICKNESS]
    assert all("no thermocline" in result.unknown[THICKNESS] for result in results[9:])
    assert column(results, "power_watts")[1:9] == pytest.approx(3e6, rel=0.1)
    assert not any(result.bad_signals or result.alarms for result in results)


@given(st.floats(0.02, 0.98), st.floats(-0.3, 0.3), st.floats(-0.02, 0.3))
def test_any_shape_rises_and_passes_10_and_90_percent_a_width_apart(share, skew, tails):
    found, slope, *_ = rise(offset_of(share, skew, tails), skew, tails)
    assert found == pytest.approx(share, abs=0.002)
    assert slope > 0
    assert offset_of(0.9, skew, tails) - offset_of(0.1, skew, tails) == pytest.approx(2)


@given(st.floats(-3, 3))
def test_the_tracked_shape_without_skew_or_tails_is_the_papers(offset):
    assert rise(offset, 0.0, 0.0)[0] == pytest.approx(sigmoid(offset, 0, 1, 0, np.log10(9)))


@pytest.mark.parametrize("flow", [True, False])
def test_moving_fronts_are_measured_with_honest_intervals(flow):
    error, holds, width, height_holds = front_scores(flow=flow)
    assert error < 4
    assert 80 <= holds <= 97
    assert 80 <= height_holds <= 98
    assert width < 20


def test_a_straight_front_is_not_taken_for_a_wider_sigmoid():
    error, holds, *_ = front_scores(flow=True, shapes=["ramp"])
    assert error < 4
    assert holds >= 80


@pytest.mark.parametrize(
    "options", [{"period_s": 3600}, {"period_s": 20}, {"probes": 4}, {"probes": 60}, {"hot": True}, {"noise_k": 0}]
)
def test_other_strings_periods_and_duties_are_served(options):
    case = moving_front(1.5, "erf", meter_scale=1.15, **options)
    judged = judge(case.replay(), case.thickness_m)
    assert len(judged) > 0.8 * len(case.times_s)
    assert np.median(np.abs(judged[:, 0])) < 0.1


def test_one_profile_is_measured_as_well_as_by_the_papers_fit():
    ours, papers = [], []
    for seed in range(20):
        case = moving_front(1.2 + seed / 10, seed=seed)
        ours.append(replay(case.plant(), case.rows()[40:41])[0].values[THICKNESS] / case.thickness_m[0] - 1)
        fitted, _ = curve_fit(
            lambda z, cold, warm, middle, slope: cold + (warm - cold) / (1 + 10 ** ((middle - z) * slope)),
            case.heights_m,
            case.probes_c[40],
            (5, 12, 6, 1),
        )
        papers.append(2 * np.log10(9) / fitted[3] / case.thickness_m[0] - 1)
    assert np.mean(np.abs(ours)) < np.mean(np.abs(papers)) + 0.01


def test_a_second_step_is_not_part_of_the_thermocline():
    case = moving_front(1.0)
    case.probes_c -= 1.2 * SHAPES["erf"](case.height_m[:, None] - 3.5 - case.heights_m)
    assert np.nanmedian(column(case.replay(), THICKNESS)) == pytest.approx(1.0, rel=0.08)


def test_dead_probes_widen_the_interval_and_too_many_blind_the_tank():
    case = moving_front(1.5)
    whole = judge(case.replay(), case.thickness_m)
    case.probes_c[20:, [4, 5, 7, 8, 10]] = np.nan
    case.probes_c[-10:, 2:] = np.nan
    results = case.replay()
    gapped = judge(results, case.thickness_m)
    assert results[100].status == "degraded"
    assert np.median(np.abs(gapped[:, 0])) < 0.1
    assert np.median(gapped[:, 2]) > 1.2 * np.median(whole[:, 2])
    assert results[-1].unknown[THICKNESS] == "fewer than 3 probes work"


@pytest.mark.parametrize("staggered", [False, True])
def test_a_held_reading_is_no_new_measurement(staggered):
    case = moving_front(0.8, period_s=120)
    turns = np.arange(len(case.times_s))[:, None] + (np.arange(14) if staggered else np.zeros(14))
    case.probes_c[turns % 8 != 0] = np.nan
    results = case.replay(extra='max_age = "20m"')
    judged = judge(results, case.thickness_m)
    assert np.median(np.abs(judged[:, 0])) < 0.08
    assert judged[:, 1].mean() > 0.7
    assert not any(result.bad_signals for result in results[8:])


def test_nothing_from_before_a_gap_is_taken_for_the_present():
    thick, thin = moving_front(3.0), moving_front(1.0)
    after = replay(thick.plant(), thick.rows()[:40] + thin.rows()[70:])[-(len(thin.times_s) - 70) :]
    assert column(after, THICKNESS)[6:] == pytest.approx(1.0, rel=0.15)
    assert column(after, HEIGHT) == pytest.approx(thin.height_m[70:], abs=0.15)


def test_the_order_of_the_probes_changes_nothing():
    case = moving_front(1.0)
    shuffled = np.random.default_rng(0).permutation(14).tolist()
    assert case.replay(shuffled) == case.replay()


def test_the_cutoff_sets_what_thickness_spans():
    case = moving_front(1.5)
    found_m = np.nanmedian(column(case.replay(extra="cutoff = 0.2"), THICKNESS))
    assert found_m == pytest.approx(1.5 * np.log(4) / np.log(9), rel=0.04)


@pytest.mark.parametrize(("flow", "most"), [(True, 0.5), (False, 0.8)])
def test_six_campus_probes_show_the_other_ten(flow, most):
    results = cases.campus_results(cases.CAMPUS_SIX, flow=flow)
    ours_k, pchip_k = hidden_errors_k(cases.campus(), cases.CAMPUS_SIX, results)
    assert ours_k < most * pchip_k
    assert not any(result.bad_signals for result in results)


def test_intervals_hold_on_measured_tanks_whichever_probes_are_drawn():
    holds = {name: [] for name in subsets.VALUES.values()}
    for seed, case in enumerate(subsets.series().values(), 100):
        case = subsets.some_rows(case, slice(600))
        runs = [case.replay(probes, at % 2) for at, probes in enumerate(subsets.probe_sets(case, 6, seed))]
        truth = case.replay()
        for name, held in holds.items():
            held.append(subsets.judged(runs, truth, name)[:, 1])
    for name, held in holds.items():
        assert 0.85 < np.concatenate(held).mean() < 0.98, name  # short series keep much of their wide start


def test_uneven_water_between_few_probes_raises_no_thickening():
    case = cases.campus()
    for probes in subsets.probe_sets(case, 2, seed=0):
        assert "thickening" not in raised(case.replay(probes, flow=False))


def test_intervals_narrow_on_a_steady_front_and_widen_on_one_that_keeps_changing():
    def late_over_early_widths(swing):
        case = moving_front(1.5, probes=28)
        thickness_m = 1.5 * (1 + swing * np.sin(case.height_m * 4))[:, None]
        case.probes_c = 5 + 7 * SHAPES["logistic"]((case.heights_m - case.height_m[:, None]) / thickness_m)
        engine = Engine(parse_plant(case.plant()))
        list(engine.run(case.rows()))
        taught, fresh = Engine(engine.plant), Engine(engine.plant)
        taught.monitors["tank"].restore_learned(engine.monitors["tank"].learned())
        next_day = moving_front(1.5, probes=28)
        next_day.times_s += DAY_S
        later = next_day.rows()[:8]
        last = [list(each.run(later))[-1].intervals for each in (taught, fresh)]
        return np.array([np.ptp(last[0][name]) / np.ptp(last[1][name]) for name in subsets.VALUES.values()])

    steady, changing = late_over_early_widths(0.0), late_over_early_widths(0.4)
    assert (steady < 1).all()
    assert (changing > 1.2 * steady).all()


def test_the_plain_part_of_the_profile_is_pchip():
    rng = np.random.default_rng(0)
    places, wanted = np.sort(rng.uniform(0, 1, 7)), np.linspace(0, 1, 40)
    inside = wanted[(places[0] < wanted) & (wanted < places[-1])]
    for readings in rng.uniform(0, 1, (20, 7)):
        rows = profile._read(
            np.zeros(48, np.float32),
            0.0,
            (0.0, 1.0, 0.5, 0.1, 0.0, 0.0),
            np.array([places, readings]),
            inside,
            (1.0, 1.0),
            (1.0, 0.0),
        )
        assert rows[0] == pytest.approx(PchipInterpolator(places, readings)(inside))


def test_the_running_error_is_that_of_forecasts_of_the_probes():
    def error_k(noise_k):
        case = moving_front(1.5, noise_k=noise_k)
        engine = Engine(parse_plant(case.plant()))
        list(engine.run(case.rows()))
        return engine.monitors["tank"].model.scores()["profile_celsius"].mean_error

    assert error_k(0) < 0.03
    assert 0.15 < error_k(0.15) < 0.25


@pytest.mark.parametrize("flow", [True, False])
@pytest.mark.parametrize("run", cases.LAB_RUNS)
def test_lab_runs_that_mix_are_no_worse_than_plain_interpolation(run, flow):
    case = cases.lab(run)
    results = case.replay(cases.LAB_SIX, flow)
    ours_k, pchip_k = hidden_errors_k(case, cases.LAB_SIX, results)
    assert ours_k < pchip_k
    assert not any(field.startswith("T") for result in results for field in result.bad_signals)


def test_each_pit_profile_has_its_thermocline():
    case = cases.pit()
    for result, probes_c in zip(case.replay(flow=False), case.probes_c, strict=True):
        low_m, high_m = np.interp([55.5, 83], np.maximum.accumulate(probes_c), case.heights_m)
        assert low_m < result.values[HEIGHT] < high_m
        assert 1.2 < result.values[THICKNESS] < 4.5
