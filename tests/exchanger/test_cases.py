"""Simulated inputs that version 0.1.0 got wrong, and sound ones that look like them."""

import csv
import gzip
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from tests.support.replay import DAY_S, raised, replay, row

CASES = Path(__file__).parent / "cases"


def run(case, edit=lambda hour, fields: {}, settings="", hours=np.inf):
    """`edit` gives the fields to change in a row."""
    with gzip.open(CASES / f"{case}.csv.gz", "rt") as file:
        lines = [(datetime.fromisoformat(line.pop("time")).timestamp(), line) for line in csv.DictReader(file)]
    rows = []
    for time_s, line in lines:
        hour, fields = (time_s - lines[0][0]) / 3600, {name: float(value) for name, value in line.items()}
        if hour < hours:
            rows.append(row("s", time_s, fields | edit(hour, fields)))
    text = (CASES / f"{case}.toml").read_text()
    return replay(text.replace("[assets.coil.signals]", f"{settings}\n[assets.coil.signals]"), rows)


def last_day(results):
    return [result for result in results if result.time_s > results[-1].time_s - DAY_S]


def values(results, name):
    return [result.values[name] for result in results if result.values["regime"] != "off"]


def is_quiet(results):
    return not any(result.alarms or result.bad_signals for result in results)


@pytest.mark.parametrize(
    ("case", "ratio"), [("fouling-sudden", 0.5), ("fouling-over-days", 0.5), ("fouling-on-one-side", 0.8)]
)
def test_a_loss_is_followed_to_flows_that_the_baseline_never_saw(case, ratio):
    results = run(case)
    assert raised(results) == {"fouling"} and all(result.alarms for result in last_day(results))
    assert np.array(values(last_day(results), "conductance_ratio")) == pytest.approx(ratio, abs=0.06)


def test_an_outlet_that_drifts_is_named_and_is_no_fouling():
    results = run("drifting-outlet")
    assert raised(results) == {"bad_signal"}
    assert all(result.bad_signals == {"air_out": "drifted"} for result in last_day(results))


def test_fan_heat_is_learned_from_the_balance():
    results = run("fan-heat")
    assert is_quiet(results)
    for name in ("conductance_ratio", "balance_ratio"):
        assert np.array(values(last_day(results), name)) == pytest.approx(1, abs=0.04)


def test_fan_heat_that_first_shows_after_the_baseline_is_no_fouling():
    def edit(hour, fields):
        is_lost = hour < 40 and not fields["water_flow"]
        return {"air_out": None if is_lost else fields["air_out"] + 1.8}

    results = run("fouling-on-one-side", edit, hours=84)
    assert not raised(results) & {"fouling", "off_baseline"}
    assert np.array(values(last_day(results), "capacity_ratio")) == pytest.approx(1, abs=0.02)


def test_a_frozen_meter_is_named_and_is_no_fouling():
    results = run("frozen-meter", hours=72)
    assert "fouling" not in raised(results) and is_quiet(results[: 51 * 6])
    assert all(r.bad_signals == {"water_flow": "frozen"} and not r.values["heat_rate_watts"] for r in results[54 * 6 :])


@pytest.mark.parametrize("step", [0.01, 0.05])
def test_a_coarse_meter_is_not_frozen(step):
    results = run("frozen-meter", lambda _, f: {"water_flow": step * round(f["water_flow"] / step)}, hours=51)
    assert not any(result.bad_signals for result in results)


def test_a_real_low_flow_is_running():
    results = run("low-flow")
    assert is_quiet(results) and {result.values["regime"] for result in results[290:]} == {"dry"}
    assert np.array(values(results[290:], "heat_rate_watts")) == pytest.approx(-3000, rel=0.1)


@pytest.mark.parametrize("case", ["low-flow", "meter-fails-to-zero"])
def test_a_small_reading_with_no_change_in_the_air_is_off(case):
    results = run(
        case, lambda hour, f: {"air_out": f["air_in"] + 0.1, "water_flow": 0.01} if hour >= 6 else {}, hours=12
    )
    assert is_quiet(results)
    assert {(r.values["regime"], r.values["heat_rate_watts"]) for r in results[74:]} == {("off", 0)}


@pytest.mark.parametrize("lost", [None, "air_out", "water_out"])
def test_a_small_coil_runs_by_either_outlet(lost):
    results = run("small-reheat-coil", lambda *_: {lost: None} if lost else {}, hours=6)
    assert {result.values["regime"] for result in results} == {"dry"}
    assert np.array(values(results, "heat_rate_watts")) == pytest.approx(-1590, rel=0.06)


def test_a_water_meter_at_zero_is_named_and_the_air_gives_the_heat():
    for result in run("meter-fails-to-zero", hours=60)[48 * 12 + 3 :]:
        assert result.bad_signals == {"water_flow": "at zero"} and result.values["heat_rate_source"] == "air"
        assert 13e3 < result.values["heat_rate_watts"] < 34e3


def test_an_air_meter_at_zero_is_named():
    results = run("meter-fails-to-zero", lambda hour, _: {"air_flow": 0.0} if hour >= 6 else {}, hours=9)
    assert (results[-1].bad_signals, results[-1].values["regime"]) == ({"air_flow": "at zero"}, "dry")
    assert results[-1].values["heat_rate_watts"] > 14e3


def test_swapped_water_thermometers_are_named_and_never_give_a_negative_heat():
    results = run("swapped-water-thermometers", hours=12)
    assert all(14e3 < result.values["heat_rate_watts"] < 36e3 for result in results)
    assert all(result.bad_signals == {"water_in": "swapped", "water_out": "swapped"} for result in results[3:])


def test_swapped_air_thermometers_are_named():
    last = run("fouling-sudden", lambda _, f: {"air_in": f["air_out"], "air_out": f["air_in"]}, hours=3)[-1]
    assert last.bad_signals == {"air_in": "swapped", "air_out": "swapped"} and last.values["heat_rate_watts"] > 20e3


def test_freezing_goes_by_the_liquids_own_freezing_point():
    results = run("near-freezing")
    assert not raised(results[: 15 * 12]) and raised([results[15 * 12 + 6]]) == {"freezing"}
    assert "freezing" not in raised(run("near-freezing", settings='fluid = "propylene_glycol"'))


RATING = (
    "rating = {{ heat_rate_w = {}, air_flow_m3_s = 2.04, air_in_c = 25.3, water_flow_m3_h = {}, water_in_c = 7.2 }}"
)


def test_a_rating_is_the_baseline_of_a_coil_that_is_dirty_from_the_start():
    rating = RATING.format(26_200, 2.74)
    assert is_quiet(run("fouling-sudden", settings=rating, hours=24))
    dirty = run("fouling-sudden", lambda hour, f: dict.fromkeys(f) if hour < 73 else {}, rating, hours=79)[-1]
    assert "fouling" in raised([dirty]) and dirty.values["conductance_ratio"] < 0.7


def test_low_delta_t_goes_by_the_rating():
    """The water rises by under 3 K once the coil has fouled, where it is rated for 8 K."""
    late = {"edit": lambda hour, f: dict.fromkeys(f) if hour < 73 else {}, "hours": 77}
    assert "low_delta_t" not in raised(run("fouling-sudden", **late))
    assert "low_delta_t" in raised(run("fouling-sudden", settings=RATING.format(26_200, 2.74), **late))
