"""What shows that a gateway lives, what shows that it does not, and a backlog beside a clock that is behind."""

import json
import random

import pytest

from tests.engine.test_clocks import FEED, engine_of, message, restarted, seen, tick
from tests.support.replay import DAY_S, HOUR_S, START_S, take_all
from thermowatch.engine.engine import Engine
from thermowatch.engine.records import Connected, Message

pytestmark = pytest.mark.usefixtures("toy")
WITH_STATUS = 'availability = { topic = "status" }'
STAMPED = f'time = "time"\n{WITH_STATUS}'
WILLS = [
    *(("link", word) for word in ("offline", "disconnected", '"offline"', "Connection lost", "0", "false")),
    ("$state", "lost"),
    ("LWT", "bye"),
    ("status", "0"),
    ("bridge", '{"state": "offline"}'),
    ("bridge", '{"id": 7, "note": "%s", "event": {"type": "client disconnected"}}' % ("x" * 80)),
    ("bridge", '{"online": false, "uptime": 0}'),
    ("bridge", '{"offline": true}'),
]
BEATS = [
    *(("link", word) for word in ("online", "connected", "1", "true")),
    ("LWT", "Online"),
    ("uptime", "0"),
    ("ping", ""),
    ("mode", "countdown"),
    ("bridge", '{"state": "online", "offline": false}'),
    ("bridge", '{"status": 0, "uptime": 9}'),
]


def said(arrival_s, text, topic="status", retained=False):
    return Message(topic, text.encode(), START_S + arrival_s, retained)


def reasons(results):
    return {r.time_s - START_S: r.bad_signals.get("t") or r.values["t_celsius"] for r in results}


@pytest.mark.parametrize("seed", range(60))
def test_a_will_never_keeps_a_value_and_a_heartbeat_always_does(seed):
    rng, is_will, is_json = random.Random(seed), seed % 2, seed % 4 < 2
    choices = [one for one in (WILLS if is_will else BEATS) if is_will or not is_json or one[1].startswith("{")]
    source = f'change_only = true\nheartbeat = "3m"\nformat = "{"json" if is_json else "value"}"'
    engine = engine_of(source=source, signals='t = "t"' if is_json else 't = "plant/t"')
    records = [said(0, '{"t": 5}' if is_json else "5", "plant/t", retained=rng.random() < 0.5)]
    for minute in range(1, 10):
        topic, text = rng.choice(choices)
        text = text if text.startswith("{") else rng.choice([str.upper, str.title, str.lower])(text)
        records += [
            said(60 * minute - 5, text, f"plant/{topic}", is_will and rng.random() < 0.2),
            tick(60 * minute + 5),
        ]
    values = [value for time_s, value in seen(take_all(engine, records)) if time_s > 180]
    assert not any(values) and engine.monitors["a"].latest.status == "blind" if is_will else values == [5] * 6


def test_a_will_on_a_values_own_topic_makes_it_bad():
    engine = engine_of(source='format = "value"\nchange_only = true', signals='t = "plant/t"')
    last = take_all(engine, [said(0, "5", "plant/t"), said(30, "offline", "plant/t"), tick(70)])[-1]
    assert last.bad_signals == {"plant/t": "not a number"}


@pytest.mark.parametrize(
    ("setting", "online", "offline"),
    [
        ('topic = "status"', "Online", "OFFLINE\n"),
        ('topic = "plant/status"', '{"state": "online"}', '{"state": "offline", "was": "online"}'),
        ('topic = "status", online = "1", offline = "0"', "1", "0"),
        ('topic = "status", online = "true", offline = "false"', '{"online": true, "x": false}', '{"online": false}'),
    ],
)
def test_values_end_when_their_gateway_says_that_it_is_offline(setting, online, offline):
    engine = engine_of(source=f'time = "time"\navailability = {{ {setting} }}', asset='max_age = "2m"')
    topic = engine.plant.sources["s"].availability.topic
    records = [said(-9, online, topic, True), message(0, 0, t=5), said(61, offline, topic), message(100, 100, t=5)]
    records += [tick(250), said(270, online, topic), message(350, 350, t=6), tick(370)]
    results = []
    for record in records:
        engine = restarted(engine)
        results += engine.take(record)
    found = reasons(results)
    assert (found.pop(0), found.pop(60), found.pop(360), set(found.values())) == (5, 5, 6, {"offline"})


def test_a_status_under_the_sources_own_filter_is_taken_once_and_an_unknown_word_is_named():
    engine = engine_of(source='availability = { topic = "plant/status" }')
    take_all(engine, [said(0, "offline", "plant/status"), said(1, "up", "plant/status")])
    assert (engine.topic_filters, engine.feeds["s"].outcomes) == (["plant/#"], {"offline": 1, "malformed": 1})
    assert "neither 'online' nor 'offline'" in engine.feeds["s"].last_refusals["malformed"]


@pytest.mark.parametrize("status_first", [True, False])
def test_retained_values_of_an_offline_gateway_do_not_return_with_it(status_first):
    start = [said(0, '{"t": 5}', "plant/a", True), said(0, "offline", retained=True)]
    records = [*start[:: -1 if status_first else 1], said(30, "online"), message(None, 50, beat=1), tick(70)]
    assert reasons(take_all(engine_of(source=f"change_only = true\n{WITH_STATUS}"), records))[60] == "offline"


def test_a_value_sent_just_before_the_gateway_says_that_it_is_back_counts():
    records = [said(0, "offline"), message(None, 40, t=5), said(41, "online"), tick(70)]
    assert reasons(take_all(engine_of(source=f"change_only = true\n{WITH_STATUS}"), records))[60] == 5


def test_a_gateway_whose_clock_is_a_little_behind_loses_nothing_to_a_short_absence():
    records = [message(0, 20, t=5), tick(30), said(40, "offline"), said(41, "online"), message(22, 42, t=6), tick(70)]
    assert reasons(take_all(engine_of(source=STAMPED), records))[60] == 6


def test_an_absence_within_a_backlog_keeps_its_place_in_it():
    backlog = [message(60, 900, t=6), said(900, "offline"), said(900, "online"), message(240, 900, t=7)]
    records = [message(0, 0, t=5), tick(10), Connected(START_S + 900, True), *backlog, tick(901)]
    found = reasons(take_all(engine_of(source=STAMPED), records))
    assert [found[time_s] for time_s in (60, 120, 240)] == [6, "offline", 7]


def test_an_absence_on_the_feeds_clock_does_not_move_it():
    records = [message(0, 9e6, t=5), said(9e6, "offline"), said(9e6, "online"), message(120, 9e6, t=6)]
    assert reasons(engine_of(top=FEED, source=STAMPED).run(records)) == {0: 5, 60: "offline", 120: 6}


@pytest.mark.parametrize("seed", range(40))
def test_a_replay_tells_a_clock_that_is_behind_from_a_backlog(seed):
    """For a span of minutes, either the stamps are early or the messages are late. A value tells its true minute."""
    rng, is_backlog = random.Random(seed), seed % 2
    first = rng.choice([0, 10])
    end, records = first + rng.randint(5, 45), []
    behind_s = rng.choice([HOUR_S, 5 * HOUR_S, 400 * DAY_S, START_S - 14, START_S + HOUR_S])
    pause_s = rng.choice([0.0, 0.01, 1.0])
    for minute in range(60):
        stamp_s = arrival_s = 60 * minute
        if first <= minute < end and is_backlog:
            arrival_s = 60 * end - 50 + pause_s * (minute - first)
        elif first <= minute < end:
            stamp_s -= behind_s
        records.append(message(stamp_s, arrival_s + 0.4, t=1 + minute / 10))
    engine, twin = engine_of(), engine_of()
    found, again = reasons(engine.run(records)), []
    for record in records:
        twin = restarted(twin)
        again += twin.take(record)
    assert reasons([*again, *twin.run([])]) == found
    truth = {60 * minute: 1 + minute / 10 for minute in range(60)}
    assert ("late" in engine.feeds["s"].last_refusals) != is_backlog
    if is_backlog:
        assert found == truth
    else:
        wrong = range(60 * first, 60 * end)
        assert {t: v for t, v in found.items() if t not in wrong} == {t: v for t, v in truth.items() if t not in wrong}
        assert {value for time_s, value in found.items() if time_s in wrong[180:]} == {"clock behind"}


@pytest.mark.parametrize("pace", [1, 600])
def test_a_recording_of_played_data_is_no_clock_fault_on_the_feeds_clock(pace):
    records = [message(60 * minute - START_S, 60 * minute / pace, t=5) for minute in range(20)]
    assert [result.status for result in engine_of(top=FEED).run(records)] == ["ok"] * 20


@pytest.mark.parametrize("source", ['time = "time"', 'time = "time"\nchange_only = true'])
def test_a_label_that_comes_late_is_no_clock_fault(source):
    records = [message(0, 0, t=5), *(message(60 * n, 5 * HOUR_S + 600 * n, meter=n + 1) for n in range(3))]
    engine = engine_of(source=source, signals='t = "t"\nmeter = "meter"')
    assert "clock behind" not in reasons(engine.run(records)).values()
    assert (engine.feeds["s"].last_refusals, len(engine.monitors["a"].model.labels)) == ({}, 3)


def test_messages_that_each_bring_the_last_hour_are_no_clock_fault():
    batches = [[{"time": START_S + 60 * (60 * hour + n), "t": 5} for n in range(60)] for hour in range(3)]
    records = [said(HOUR_S * (hour + 1), json.dumps(batch), "plant/a") for hour, batch in enumerate(batches)]
    assert seen(engine_of().run(records)) == [(60 * minute, 5) for minute in range(180)]


def test_a_new_service_dates_no_result_by_a_clock_that_is_behind():
    for behind_s in (5 * HOUR_S, START_S - 14):
        records = [Connected(START_S, False), message(-behind_s, 0.5, t=5), tick(1), tick(70)]
        assert reasons(take_all(engine_of(), records)) == {0: "clock behind"}


def test_samples_held_for_a_jump_find_their_signals_in_a_reordered_plant_file():
    lines = ['t = "t"', 'flow = { field = "flow", unit = "m3/s" }']
    before = engine_of(top=FEED, signals="\n".join(lines))
    take_all(before, [message(0, 0, t=5, flow=1), message(9 * DAY_S, 1, t=6, flow=2)])
    after = Engine(engine_of(top=FEED, signals="\n".join(lines[::-1])).plant)
    after.monitors["a"].restore(before.monitors["a"].state())
    after.restore(before.state())
    results = after.run([message(9 * DAY_S + 60, 2, t=7, flow=3)])
    assert [list(result.values.values()) for result in results][-2:] == [[6, 2], [7, 3]]


def test_a_jump_that_the_first_release_held_by_track_number_is_taken():
    engine = engine_of(top=FEED)
    take_all(engine, [message(0, 0, t=5)])
    timeline = engine.monitors["a"].timeline
    timeline.restore(timeline.state() | {"jump": [START_S + 9 * DAY_S, [[0, 6.0, None]]]})
    assert seen(engine.run([message(9 * DAY_S + 60, 2, t=7)]))[-2:] == [(9 * DAY_S, 6), (9 * DAY_S + 60, 7)]
