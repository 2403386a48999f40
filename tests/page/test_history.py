import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.replay import DAY_S, START_S, replay, simulated_rows
from thermowatch.contract import Chart, Kind, Value
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.result import CONDITIONS, Result
from thermowatch.page import live
from thermowatch.page.history import Columns, History, histories

VALUES = (
    Value("count", "Count", "", headline=True),
    Value("mode", "Mode", "", classes=("up", "down")),
    Value("profile_celsius", "Profile", "", profile=True),
)
KIND = Kind("any", "", None, (), VALUES, None, "", charts=tuple(Chart(v.title, (v.name,)) for v in VALUES))


def result(time_s, count=1.0, alarms=()):
    values = {"count": count, "mode": "down", "profile_celsius": [5.0, 12.0]}
    return Result("a", "any", time_s, "ok", values, {"count": (0.5, 1.5)}, {}, {}, list(alarms))


def history(period_s=60.0, rows=100, span_s=2 * DAY_S):
    return History(Columns(KIND, 2), period_s, rows, span_s)


def test_a_result_comes_back_as_it_went_in_and_an_unknown_as_nan():
    past = history()
    past.add(result(START_S, count=1234.56))
    past.add(Result("a", "any", START_S + 60, "blind", dict.fromkeys(v.name for v in VALUES), {}, {}, {}, []))
    np.testing.assert_equal(
        past.as_dict(),
        {
            "times": [START_S, START_S + 60],
            "step": 60,
            "conditions": [0, CONDITIONS.index("blind")],
            "values": {
                "count": [1235, math.nan],
                "mode": [1, math.nan],
                "profile_celsius": [[5, math.nan], [12, math.nan]],
            },
            "intervals": {"count": [[0.5, math.nan], [1.5, math.nan]]},
        },
    )


@pytest.mark.parametrize("period_s", [5.0, 60.0, 420.0, 3600.0])
def test_it_spans_two_days_at_any_period_with_no_false_gap(period_s):
    past, times_s = (
        history(period_s),
        np.arange(math.ceil(START_S / period_s), (START_S + 5 * DAY_S) / period_s) * period_s,
    )
    for time_s in times_s.tolist():
        past.add(result(time_s))
    kept = past.as_dict()
    assert kept["times"][-1] == times_s[-1]
    assert 1.9 * DAY_S < np.ptp(kept["times"]) < 2.1 * DAY_S
    assert 40 < len(kept["times"]) <= 101
    assert not np.isnan(kept["values"]["count"]).any()


@given(st.lists(st.integers(1, 40), min_size=1, max_size=300), st.sampled_from([0.1, 1.0, 60.0]), st.data())
def test_thinning_keeps_real_results_the_whole_run_and_every_alarm(strides, period_s, data):
    past, ticks = history(period_s, rows=32, span_s=math.inf), np.cumsum(strides).tolist()
    alarmed = data.draw(st.sampled_from(ticks))
    tick_at = {round(START_S + tick * period_s, 6): tick for tick in ticks}
    for time_s, tick in tick_at.items():
        past.add(result(time_s, tick % 1000, [{"name": "hot", "severity": "critical"}] * (tick == alarmed)))
    kept = past.as_dict()
    points = {t: n for t, n in zip(kept["times"], kept["values"]["count"], strict=True) if not math.isnan(n)}
    assert (np.diff(kept["times"]) > 0).all()
    assert len(points) <= 33 and {min(tick_at), max(tick_at)} <= points.keys()
    assert all(count == tick_at[time_s] % 1000 for time_s, count in points.items())
    assert CONDITIONS.index("critical") in kept["conditions"]


def test_no_line_is_drawn_across_a_silence():
    past = history()
    for minute in (0, 1, 30, 31):
        past.add(result(START_S + 60 * minute))
    np.testing.assert_equal(past.as_dict()["values"]["count"], [1, 1, math.nan, 1, 1])


def test_a_clock_that_starts_again_starts_the_history_again():
    past = history()
    assert not len(past.as_dict()["times"])
    for time_s in (START_S, START_S + 60, START_S - DAY_S):
        past.add(result(time_s))
    assert past.as_dict()["times"].tolist() == [START_S - DAY_S]


def test_a_thousand_tanks_take_under_40_mb():
    text = example_plant(["tank"])
    sample = replay(text, simulated_rows(text, 600)[0])[-1]
    plant = parse_plant(text.replace("[assets.tank]", '[assets."tank-{}"]\neach = { from = 1, to = 1000 }'))
    heights_m = dict.fromkeys(plant.assets, sample.values["profile_celsius"])
    pasts = histories(plant, heights_m, numbers=live.MAX_NUMBERS, max_rows=live.MAX_ROWS, span_s=live.SPAN_S)
    results = [
        Result("a", "tank", START_S + 60 * n, "ok", sample.values, sample.intervals, {}, {}, []) for n in range(6000)
    ]
    tracemalloc.start()
    held_bytes = 0
    for each in results:
        pasts["tank-1"].add(each)
        held_bytes = max(held_bytes, tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert 1000 * held_bytes < 40e6
