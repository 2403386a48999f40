import json
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.replay import DAY_S, START_S, replay, row, take_all
from tests.support.toy import toy_plant
from thermowatch.engine.alarms import BLIND, Alarms
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Command, Connected, Message, Tick
from thermowatch.learning.state import pack, unpack

pytestmark = pytest.mark.usefixtures("toy")
FEED = 'clock = "feed"'


def message(offset_s, arrival_s=None, retained=False, **fields):
    arrival_s = offset_s if arrival_s is None else arrival_s
    return Message(
        "plant/a", json.dumps({"time": START_S + offset_s, **fields}).encode(), START_S + arrival_s, retained
    )


def tick(offset_s):
    return Tick(START_S + offset_s)


def minutes(*values):
    return [row("s", START_S + 60 * i, {"t": value}) for i, value in enumerate(values)]


def run(records, **plant):
    engine = Engine(parse_plant(toy_plant(**plant)))
    return engine, take_all(engine, records)


def seen(results):
    return [(result.time_s - START_S, result.values["t_celsius"]) for result in results]


def raised(result):
    return [alarm["name"] for alarm in result.alarms]


def test_a_row_on_each_multiple_gives_one_result_each():
    assert seen(replay(toy_plant(), minutes(1, 2, 3))) == [(0, 1), (60, 2), (120, 3)]


def test_a_result_uses_no_later_sample_and_waits_for_stragglers():
    _, results = run([message(30, t=1), message(61, t=3), message(59, 62, t=2), tick(62.5), tick(124)])
    assert seen(results) == [(60, 2), (120, 3)]


def test_silence_withdraws_values_once_and_a_long_gap_is_skipped():
    _, results = run([message(0, t=4.5), tick(1000), tick(2000), message(400 * DAY_S, t=5), tick(400 * DAY_S + 4)])
    assert seen(results) == [(0, 4.5), (60, 4.5), (120, 4.5), (180, 4.5), (240, None), (400 * DAY_S, 5)]
    blind = results[4]
    assert (blind.status, blind.bad_signals, blind.unknown["t_celsius"]) == ("blind", {"t": "stale"}, "no data")
    assert [raised(result) for result in results[3:]] == [[], ["blind"], []]


def test_an_asset_that_is_never_heard_goes_blind():
    _, results = run([tick(0), tick(100), tick(200), tick(900)])
    assert [(result.status, raised(result), result.bad_signals) for result in results] == [
        ("blind", ["blind"], {"t": "no data"})
    ]


def test_error_codes_never_reach_the_filter():
    results = replay(toy_plant(asset='smoothing = "mean"\nsmoothing_window = "10m"'), minutes(4.4, 85, -127, 4.6))
    assert [result.values["t_celsius"] for result in results] == [4.4, None, None, pytest.approx(4.5)]
    assert results[1].bad_signals == results[2].bad_signals == {"t": "error code"}


def test_85_is_good_where_it_is_a_temperature():
    assert seen(replay(toy_plant(), minutes(84.2, 85, 85))) == [(0, 84.2), (60, 85), (120, 85)]
    fahrenheit = replay(toy_plant(source='temperature_unit = "degF"'), minutes(85, 185, -196.6))
    assert [result.values["t_celsius"] for result in fahrenheit] == [pytest.approx(29.444, abs=1e-3), None, None]
    assert fahrenheit[2].bad_signals == {"t": "error code"}


def test_a_spike_is_left_out_and_a_real_step_is_let_back_in():
    results = replay(toy_plant(), minutes(5, 50, 5, 50, 51, 500))
    assert [result.values["t_celsius"] for result in results] == [5, None, 5, None, 51, None]
    assert [result.bad_signals.get("t") for result in results[1::2]] == ["spike", "spike", "out of range"]


def test_the_median_spans_the_stated_time():
    results = replay(toy_plant(asset='smoothing = "median"\nsmoothing_window = "3m"'), minutes(1, 9, 2, 3, 4))
    assert [result.values["t_celsius"] for result in results] == [1, 5, 2, 3, 3]


def test_a_sum_needs_all_its_fields():
    plant = toy_plant(signals='t = "t"\nflow = { sum = ["a", "b"], unit = "L/s", scale = -1 }')
    rows = [row("s", START_S, {"t": 1, "a": 1, "b": 2}), row("s", START_S + 60, {"t": 1, "a": 1, "b": None})]
    both, one = replay(plant, rows)
    assert both.values["flow_per_second"] == pytest.approx(-0.003)
    assert (one.status, one.values["flow_per_second"], one.bad_signals) == ("degraded", None, {"b": "not a number"})


def test_each_message_has_a_counted_outcome():
    records = [
        Message("plant/a", b"\xff\xfe", START_S),
        Message("plant/a", b'{"t":', START_S),
        Message("plant/a", b'{"t": 5}', START_S),
        Message("plant/a", b" " * 2_000_000, START_S),
        message(0, t=5),
        message(0, 1, t=6),
        message(-5, 2, t=7),
        message(2, other=1),
        message(DAY_S, 3, t=8),
        tick(64),
        message(50, 65, t=9),
        tick(124),
    ]
    engine, results = run(records)
    assert seen(results) == [(0, 5), (60, 5), (120, 9)]
    once = ("bad_time", "too_large", "accepted", "repeated", "out_of_order", "unmatched", "future", "late")
    assert engine.feeds["s"].outcomes == {"malformed": 2, **dict.fromkeys(once, 1)}


@pytest.mark.parametrize(("error_s", "name"), [(3600, "clock ahead"), (-3600, "clock behind")])
def test_a_wrong_clock_is_named_and_blocks_nothing(error_s, name):
    records = [tick(5)]
    for now_s in range(10, 600, 60):
        records += [message(now_s + error_s, now_s, flow=1), message(now_s, t=5), tick(now_s + 55)]
    _, results = run(records, signals='t = "t"\nflow = { field = "flow", unit = "m3/s" }')
    assert seen(results) == [(time_s, 5) for time_s in range(60, 601, 60)]
    assert all(result.bad_signals == {"flow": name} for result in results)


@pytest.mark.parametrize("ahead_s", [30 * DAY_S, 30_000 * DAY_S])
def test_one_stamp_far_ahead_does_not_move_the_feeds_clock(ahead_s):
    records = [message(0, t=1), message(ahead_s, 0, t=9), tick(10), message(60, 11, t=2), tick(20)]
    assert seen(run(records, top=FEED)[1]) == [(0, 1), (60, 2)]


def test_a_real_gap_on_the_feeds_clock_loses_no_row():
    records = [message(0, t=1), message(9 * DAY_S, 0, t=2), message(9 * DAY_S + 60, 0, t=3), tick(10)]
    assert seen(run(records, top=FEED)[1])[-3:] == [(240, None), (9 * DAY_S, 2), (9 * DAY_S + 60, 3)]


def test_a_retained_value_with_no_time_is_not_taken_for_new():
    retained = [Message("plant/a", b'{"t": 5}', START_S + offset_s, True) for offset_s in (100, 170, 230)]
    engine, results = run([Message("plant/a", b'{"t": 5}', START_S), *retained, tick(300)], source="")
    assert seen(results)[-2:] == [(180, 5), (240, None)]
    assert (engine.monitors["a"].model.fresh, engine.feeds["s"].outcomes["retained"]) == (1, 3)


def test_a_change_only_point_is_good_while_its_gateway_lives():
    beats = [message(offset_s, beat=1) for offset_s in range(240, 6 * 3600 + 1, 240)]
    source = 'time = "time"\nchange_only = true\nheartbeat = "5m"'
    _, results = run([message(0, t=4.5), *beats, tick(7 * 3600)], source=source)
    assert seen(results) == [*((time_s, 4.5) for time_s in range(0, 6 * 3600 + 301, 60)), (6 * 3600 + 360, None)]


def test_a_retained_change_only_point_counts_once_its_gateway_is_heard():
    retained, beat = Message("plant/a", b'{"t": 5}', START_S, True), Message("plant/b", b"{}", START_S + 400)
    _, results = run([retained, tick(1), tick(300), beat, tick(425)], source="change_only = true")
    assert seen(results) == [(240, None), (420, 5)]


@pytest.mark.parametrize(
    ("away_s", "outcomes"), [(30, ["accepted"] * 2), (100, ["accepted", "backlog"]), (200, ["backlog"] * 2)]
)
def test_a_backlog_with_no_times_is_used_only_if_it_cannot_be_too_old(away_s, outcomes):
    queued = [Message("plant/a", payload, START_S + away_s) for payload in (b'{"t": 5}', b'{"meter": 1}')]
    live = Message("plant/a", b'{"t": 6}', START_S + away_s + 2)
    records = [tick(0), Connected(START_S + away_s, True), *queued, tick(away_s + 1), live]
    engine, _ = run(records, source="", signals='t = "t"\nmeter = "meter"')
    assert sorted(engine.feeds["s"].outcomes.elements()) == ["accepted", *outcomes]


def test_a_changed_period_carries_on_from_the_same_samples():
    saved = pack(run([message(0, t=1), message(61, t=2)])[0].monitors["a"].state())
    engine, _ = run([], asset='period = "2m"')
    engine.monitors["a"].restore(unpack(saved))
    assert seen(engine.run([message(61, t=9), message(240, t=3)])) == [(120, 2), (240, 3)]


def test_a_label_is_handed_over_once_however_late():
    records = [message(t, t=5) for t in range(0, 7200, 60)]
    records += [message(7100, 7201, meter=2), message(60, 7201, meter=1), message(60, 7202, meter=1), tick(7400)]
    engine, results = run(records, signals='t = "t"\nmeter = "meter"')
    assert engine.monitors["a"].model.labels == [[START_S + 7100, 2], [START_S + 60, 1]]
    assert results[100].status == "ok"


def test_a_failing_model_is_blind_with_the_reason_and_carries_on():
    before, failed, after = replay(toy_plant(), minutes(65, 66, 67))
    assert (before.status, failed.status, after.status) == ("ok", "blind", "ok")
    assert failed.unknown["t_celsius"] == "the model failed (ZeroDivisionError)"


def test_a_failing_decoder_costs_only_its_message(monkeypatch):
    engine, _ = run([message(0, t=5)])
    with monkeypatch.context() as patched:
        patched.setattr(engine.feeds["s"].format, "decode", lambda *_: 1 / 0)
        engine.take(message(60, t=6))
    assert seen(engine.run([message(120, t=7)])) == [(0, 5), (60, 5), (120, 7)]
    assert engine.feeds["s"].outcomes["malformed"] == 1


def test_a_clock_that_is_set_back_does_not_leave_an_asset_in_the_future():
    engine, _ = run([message(DAY_S, t=5), tick(DAY_S + 4), tick(0), message(60, t=6)])
    assert seen(engine.take(tick(64))) == [(60, 6)]


def test_an_alarm_has_delay_and_hysteresis():
    results = replay(toy_plant(), minutes(31, 31, 20, 31, 31, 32, 27, 24))
    assert [bool(result.alarms) for result in results] == [False] * 5 + [True, True, False]
    assert results[6].alarms == [
        {"name": "hot", "severity": "warning", "since": "2026-07-01T00:05:00Z", "message": "It is 32 °C, over 30."}
    ]


def test_an_alarm_outlasts_silence_and_a_restart_until_the_baseline_is_reset():
    engine, results = run([*minutes(31, 31, 31), tick(900)])
    assert raised(results[-1]) == ["hot", "blind"]
    restarted = Engine(engine.plant)
    restarted.monitors["a"].restore(unpack(pack(engine.monitors["a"].state())))
    restarted.take(message(960, t=28))
    assert raised(restarted.take(tick(965))[0]) == ["hot"]
    restarted.take(Command("a", "reset_baseline"))
    assert raised(restarted.take(tick(1025))[0]) == []


def test_an_alarm_can_be_tuned_or_muted():
    tuned = replay(toy_plant(asset='alarms.hot = { raise_at = 10, delay = "0s" }'), minutes(11, 6, 4))
    assert [bool(result.alarms) for result in tuned] == [True, True, False]
    assert not replay(toy_plant(asset="alarms.hot.muted = true"), minutes(*[40] * 9))[-1].alarms


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"signals": 't = "new"'}, None),
        ({"signals": 't = { field = "new", unit = "K" }'}, None),
        ({"asset": "size_m = 1"}, None),
        ({"asset": "size_m = 2"}, "size_m changed"),
        ({"source": 'temperature_unit = "K"'}, "the unit or scale of t changed"),
    ],
)
def test_an_edit_outdates_only_the_part_that_rests_on_it(change, cause):
    engine, _ = run([message(0, meter=7), *minutes(1, 2, 3)], signals='t = "t"\nmeter = "meter"')
    edited = run([], **change)[0].monitors["a"]
    outdated = edited.restore(unpack(pack(engine.monitors["a"].state()))).outdated
    assert list(outdated.values()) == [cause] * bool(cause)
    assert (edited.model.fresh, edited.model.labels) == (0 if cause else 2, [[START_S, 7]])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(1, 400), min_size=1, max_size=30), st.integers())
def test_ticks_and_repeats_change_no_result(gaps_s, seed):
    rng, plain, noisy, now_s = random.Random(seed), [], [], 0
    for gap_s in gaps_s:
        noisy.append(tick(now_s + rng.uniform(0, gap_s)) if plain else message(gap_s, t=0, other=1))
        now_s += gap_s
        plain.append(message(now_s, t=0 if not plain else rng.uniform(0, 10)))
        noisy += [plain[-1]] * rng.randint(1, 2)
    assert replay(toy_plant(), noisy) == replay(toy_plant(), plain)


def test_an_alarm_whose_message_cannot_be_made_is_not_left_raised_without_one():
    """The history would fail on it, and again at every start."""
    alarms = Alarms((BLIND,), frozenset(), 60.0)
    with pytest.raises(KeyError):
        alarms.update(0.0, {"blind": (1.0, {})})
    assert alarms.raised() == []
