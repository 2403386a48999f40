"""What is put in a history comes back: exactly, or summed up with its extremes."""

import dataclasses
import random

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.history.kept import TANK, chart, keep, keeping, read_back, tank_results
from tests.support.replay import DAY_S, HOUR_S, START_S, replay, row, simulated_rows
from tests.support.toy import toy_plant
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.result import Result, rounded
from thermowatch.history.days import days
from thermowatch.history.frame import Frame, packed, unpacked
from thermowatch.history.reader import Span, stored_history

pytestmark = pytest.mark.usefixtures("toy")


def toy_text(period="1m", top=""):
    return toy_plant(f'clock = "feed"\n{top}', asset=f'period = "{period}"')


def toy(time_s, t_celsius):
    values = {"t_celsius": rounded(t_celsius), "flow_per_second": None}
    return Result("a", "toy", time_s, "ok", values, {}, {"flow_per_second": "not wired"}, {}, [])


@given(st.floats(1e-15, 1e28), st.sampled_from([1, -1]))
@example(999.99999999999, 1)
def test_a_published_number_has_seven_digits(size, sign):
    published = rounded(sign * size)
    assert published == float(f"{published:.7g}") and abs(published - sign * size) <= 5.000001e-7 * size


@given(st.lists(st.floats(-1e28, 1e28) | st.just(np.nan), min_size=1, max_size=9), st.integers(0, 4 * 10**15))
@example([9_999_999.5, 1e7, 0.001, 0.99999996, 1e-15, -1e-15, 9.9e-16, 8.589973e9, 1e22], 0)
def test_a_published_number_comes_back_to_the_last_bit(numbers, time_us):
    published = np.array([[rounded(number) for number in numbers]] * 2)
    times_s = np.array([round(time_us / 1e6 + 0.1 * at, 6) for at in range(len(numbers))])
    frame = unpacked(None, packed(Frame(None, times_s, published)))
    assert np.array_equal(frame.numbers, published, equal_nan=True) and np.array_equal(frame.times_s, times_s)


@pytest.mark.parametrize("gathered", [False, True])
def test_every_kinds_results_come_back_as_they_were_published(tmp_path, gathered):
    text = example_plant(KIND_NAMES, "feed").replace('period = "1m"', 'period = "10m"')
    faults = ["tank:dead,field=T03,start=2h", "tower:dead,start=3h,lasts=2h"]
    results = replay(text, simulated_rows(text, 9 * HOUR_S, faults=faults)[0])
    assert {result.status for result in results} == {"ok", "degraded", "blind"}
    assert any(result.alarms for result in results)
    back = read_back(keep(tmp_path, text, results, gathered=gathered))
    assert sorted(result.as_json() for result in back) == sorted(result.as_json() for result in results)
    assert [result.time_s for result in back] == sorted(result.time_s for result in results)


def test_a_tanks_result_takes_under_150_bytes(tmp_path):
    text, path = example_plant(["tank"], "feed"), tmp_path / "state" / "history.db"
    keep(tmp_path, text, [])
    empty_bytes, results = path.stat().st_size, replay(text, simulated_rows(text, DAY_S)[0])
    keep(tmp_path, text, results)
    assert 0 < path.stat().st_size - empty_bytes < 150 * len(results)


@pytest.mark.parametrize("seed", range(6))
def test_any_span_shows_the_extremes_of_its_results_however_they_were_written(tmp_path, seed):
    """With restarts, repeats, gaps and changes of period, and some results not yet gathered."""
    rng, truth, time_s = random.Random(seed), {}, START_S
    for run in range(5):
        period, period_s = rng.choice([("2s", 2), ("1m", 60), ("1m", 60), ("30m", 1800)])
        time_s = (time_s + rng.choice([0, 0, -20 * period_s, 3 * DAY_S])) // period_s * period_s
        results = [toy(time_s + period_s * at, rng.gauss(20, 5)) for at in range(rng.randrange(1, 1200))]
        plant = keep(tmp_path, toy_text(period), results, gathered=run < 4 and rng.random() < 0.7)
        truth |= {result.time_s: result.values["t_celsius"] for result in results}
        time_s = results[-1].time_s
    assert {result.time_s: result.values["t_celsius"] for result in read_back(plant)} == truth
    all_s, all_c = np.array(sorted(truth.items())).T
    for length_s in (600, HOUR_S, DAY_S, 20 * DAY_S, 400 * DAY_S):
        from_s = rng.choice(all_s) - rng.random() * length_s
        times_s, steps_s, least, greatest = chart(plant, "a", "t_celsius", (from_s, from_s + length_s), 200)
        assert np.all(np.diff(times_s) > 0)
        for time_s, t_celsius in zip(all_s, all_c, strict=True):
            if from_s <= time_s < from_s + length_s:
                at = np.searchsorted(times_s, time_s, side="right") - 1
                assert time_s < times_s[at] + steps_s[at] and least[at] <= t_celsius <= greatest[at]
        assert set(least) | set(greatest) <= set(all_c)


def test_a_spike_of_one_minute_shows_in_a_year(tmp_path):
    results = [toy(START_S + 60 * at, 99.0 if at == 2222 else 20.0) for at in range(4000)]
    times_s, steps_s, least, greatest = chart(
        keep(tmp_path, toy_text(), results), "a", "t_celsius", (START_S - 300 * DAY_S, START_S + 65 * DAY_S)
    )
    assert (set(steps_s), set(least), list(greatest)) == ({12 * HOUR_S}, {20.0}, [20, 20, 20, 99, 20, 20])
    assert times_s[3] == START_S + 36 * HOUR_S


def test_results_outlive_a_new_name_another_shard_and_other_probes(tmp_path):
    first, second, third = (tank_results()[at : at + 100] for at in (0, 100, 200))
    keep(tmp_path, TANK, first)
    keep(tmp_path, TANK, second, shard="shard-1")
    edited = TANK.replace("[assets.tank]", '[assets.new]\nrenamed_from = "tank"\nprofile_at_m = [1.0, 9.0]')
    third = [dataclasses.replace(r, asset="new", values=r.values | {"profile_celsius": [5.0, 13.0]}) for r in third]
    plant = keep(tmp_path, edited, third)
    assert read_back(plant) == [dataclasses.replace(result, asset="new") for result in (*first, *second, *third)]
    assert len(read_back(parse_plant(edited.replace('renamed_from = "tank"', ""), tmp_path))) == 200
    assert np.isfinite(chart(plant, "new", "power_watts", (START_S, START_S + DAY_S), 50)[2]).sum() == 48
    with stored_history(plant) as history:
        assert days(history, "new", Span())[0].known_ratio == 1.0


def test_the_alarm_log_has_each_alarms_times_its_worst_level_and_its_last_message(tmp_path):
    readings = [20, 31, 32, 33, 45, 38, 34, 28, 24, 20, 31, 31, 32, 36]
    results = replay(toy_text(), [row("s", START_S + 60 * at, {"t": t}) for at, t in enumerate(readings)])
    keep(tmp_path, toy_text(), results[:6])
    keep(tmp_path, toy_text(), results)  # as after a crash, which works some of them out again
    keep(tmp_path, toy_text(), results[2:])
    with stored_history(keep(tmp_path, toy_text(), results[5:])) as history:  # from after its worst moment
        assert history.alarms(["a"], Span()) == [
            ("a", START_S + 180, "hot", START_S + 480, "warning", 45.0, *map("It is {} °C, over 30.".format, (34, 45))),
            ("a", START_S + 720, "hot", None, "warning", 36.0, *["It is 36 °C, over 30."] * 2),
        ]
        assert len(history.alarms(["a"], Span(START_S + 500, START_S + 700))) == 0
        assert history.latest_alarms("a", "hot", Span(), 1) == history.alarms(["a"], Span())[1:]
        assert history.firings("a", Span()) == [("a", "hot", 2, START_S + 720, "warning")]


def test_a_result_stands_for_the_period_that_it_had(tmp_path):
    results = replay(toy_text("10m"), [row("s", START_S + 600 * at, {"t": 20 + at}) for at in range(3)])
    keep(tmp_path, toy_text("10m"), results)
    with stored_history(parse_plant(toy_text("1m"), tmp_path)) as history:
        found = [history.result_at("a", START_S + after_s) for after_s in (-1, 0, 599, 600, 1799, 1800)]
    assert [each and each.result for each in found] == [None, results[0], results[0], results[1], results[2], None]


def test_a_new_name_in_another_shard_keeps_its_past_once_the_old_name_is_struck(tmp_path):
    results = [toy(START_S + 60 * at, 20.0) for at in range(3)]
    keep(tmp_path, toy_text(), results, shard="shard-0")
    renamed = toy_text().replace("[assets.a]", '[assets.a]\nrenamed_from = "old"').replace("assets.a", "assets.new")
    with keeping(parse_plant(renamed.replace('"old"', '"a"'), tmp_path).only([]), "shard-0"):
        pass
    assert len(read_back(parse_plant(renamed, tmp_path))) == 3


@pytest.mark.parametrize("lasts", [0, 2])
def test_an_alarm_that_was_raised_when_its_asset_left_a_shard_does_not_last_for_ever(tmp_path, lasts):
    readings = [31, 31, 31, 31, *[31] * lasts, 20, 20, 20]
    results = replay(toy_text(), [row("s", START_S + 60 * at, {"t": t}) for at, t in enumerate(readings)])
    keep(tmp_path, toy_text(), results[:4], shard="shard-0")
    with stored_history(keep(tmp_path, toy_text(), results[4:], shard="shard-1")) as history:
        assert [each.cleared_s for each in history.alarms(["a"], Span())] == [START_S + 60 * (4 + lasts)]
        assert history.alarms(["a"], Span(results[-1].time_s)) == []
