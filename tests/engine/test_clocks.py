"""No fault of a clock, the machine's or a gateway's, leaves an old value current or sound data refused for long."""

import json
import random

import pytest

from tests.support.replay import DAY_S, HOUR_S, START_S, take_all
from tests.support.toy import toy_plant
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message, Tick
from thermowatch.learning.state import pack, unpack
from thermowatch.sim.plant import simulate
from thermowatch.sim.player import moments_as_messages

pytestmark = pytest.mark.usefixtures("toy")
FEED = 'clock = "feed"'
CHANGE_ONLY = 'time = "time"\nchange_only = true\nheartbeat = "5m"'
SECOND_ASSET = '[assets.b]\nkind = "toy"\nsignals.t = "u"'
SECOND_SOURCE = """t = { field = "t", source = "s" }
flow = { field = "flow", source = "w", unit = "m3/s" }
[sources.w]
topic = "other"
time = "time"
"""


def message(stamp_s, arrival_s, topic="plant/a", **fields):
    stamp = {} if stamp_s is None else {"time": START_S + stamp_s}
    return Message(topic, json.dumps(stamp | fields).encode(), START_S + arrival_s)


def tick(wall_s):
    return Tick(START_S + wall_s)


def engine_of(**plant):
    return Engine(parse_plant(toy_plant(**plant)))


def seen(results, asset="a"):
    return [(r.time_s - START_S, r.values["t_celsius"]) for r in results if r.asset == asset]


def restarted(engine):
    again = Engine(engine.plant)
    for name, monitor in engine.monitors.items():
        again.monitors[name].restore(unpack(pack(monitor.state())))
    again.restore(unpack(pack(engine.state())))
    return again


def played(minutes, arrival_s):
    """Each minute's value is its number, a tenth of it."""
    return [message(60 * minute, arrival_s, t=minute / 10) for minute in minutes]


@pytest.mark.parametrize("ahead_s", [1200, 20 * HOUR_S])
def test_one_stamp_ahead_on_the_feeds_clock_costs_no_later_message(ahead_s):
    before, after = [*played(range(10), 0), message(ahead_s, 1, t=9)], played(range(10, 15), 11)
    engine = engine_of(top=FEED)
    results = take_all(engine, [*before, tick(10)])
    for record in [*after, tick(20)]:
        engine = restarted(engine)
        results += engine.take(record)
    assert seen(results)[-5:] == [(60 * minute, minute / 10) for minute in range(10, 15)]
    assert (results[-1].status, results[-1].alarms) == ("ok", [])
    assert results == list(engine_of(top=FEED).run([*before, *after]))


def test_a_first_stamp_that_is_ahead_is_given_up():
    records = [message(200 * DAY_S, 0, t=9), tick(10), *played(range(3), 11), tick(20)]
    assert seen(take_all(engine_of(top=FEED), records))[1:] == [(0, 0), (60, 0.1), (120, 0.2)]


def test_a_state_that_the_first_release_left_ahead_recovers():
    # As that release saved it after `message(0, 0, t=1), message(20 * HOUR_S, 1, t=9), tick(10)`.
    ahead_s, nan = START_S + 20 * HOUR_S, float("nan")
    timeline = {"due_s": ahead_s + 60, "closed_s": ahead_s, "now_s": ahead_s + 1e-5, "newest_s": ahead_s}
    track = {"stamp_s": ahead_s, "fault": None, "good": 9.0, "good_s": ahead_s, "seen_s": ahead_s, "suspect": nan}
    track |= {"clock_fault": None, "waiting": [], "recent": None}
    engine = engine_of(top=FEED)
    monitor = engine.monitors["a"]
    monitor.inputs.restore({repr(("t", "s", "t", 1.0, 0.0)): track})
    monitor.timeline.restore(timeline | {"heard_s": START_S + 1, "pace_source": "s", "jump": []})
    feed = engine.feeds["s"]
    feed.restore({"format": feed.source.format, "decoder": feed.format.state(), "newest_s": ahead_s})
    assert monitor.inputs.tracks[0].good == 9
    results = take_all(engine, [*played(range(1, 4), 20), tick(30), tick(40)])
    assert seen(results) == [(60, 0.1), (120, 0.2), (180, 0.3)]


def test_one_assets_stray_stamp_does_not_strand_another_on_its_source():
    def both(minutes, arrival_s):
        return [message(60 * minute, arrival_s, t=1, u=minute) for minute in minutes]

    records = [*both(range(10), 0), message(20 * HOUR_S, 1, t=9), tick(10), *both(range(10, 15), 11), tick(20)]
    results = take_all(engine_of(top=FEED, signals=f't = "t"\n{SECOND_ASSET}'), [*records, tick(30)])
    assert seen(results, "b")[-5:] == [(60 * minute, minute) for minute in range(10, 15)]


def test_an_asset_that_lags_another_on_its_source_keeps_its_own_time():
    records = []
    for now_s in range(0, 600, 60):
        records += [message(now_s + HOUR_S, now_s, t=1), message(now_s, now_s, u=2), tick(now_s + 10)]
    results = take_all(engine_of(top=FEED, signals=f't = "t"\n{SECOND_ASSET}'), records)
    assert seen(results, "b") == [(time_s, 2) for time_s in range(0, 600, 60)]


def test_a_slow_source_that_stays_ahead_leads_the_asset_astray_only_once():
    records = []
    for now_s in range(0, 3600, 60):
        records += [message(now_s, now_s, t=5), tick(now_s + 10)]
        if now_s % 600 == 300:
            records.append(message(now_s + 20 * HOUR_S, now_s + 11, "other", flow=1))
    results = take_all(engine_of(top=FEED, signals=SECOND_SOURCE), records)
    assert seen(results)[-54:] == [(time_s, 5) for time_s in range(360, 3600, 60)]
    assert results[-1].bad_signals == {"flow": "clock ahead"}


def test_held_values_of_two_devices_whose_clocks_differ_are_both_used():
    records = []
    for now_s in range(0, 600, 60):
        records += [message(now_s + HOUR_S, now_s, t=5), *(message(now_s + at, now_s + at, flow=1) for at in (1, 2))]
    engine = engine_of(top=FEED, source=CHANGE_ONLY, signals='t = "t"\nflow = { field = "flow", unit = "m3/s" }')
    assert [result.status for result in engine.run(records)] == ["ok"] * 10


def test_a_stray_heartbeat_costs_no_held_value():
    later = [message(60 * minute, 11, t=minute) for minute in range(1, 7)]
    records = [message(0, 0, t=0, flow=1), message(20 * HOUR_S, 1, beat=1), tick(10), *later, tick(20)]
    engine = engine_of(top=FEED, source=CHANGE_ONLY, signals='t = "t"\nflow = { field = "flow", unit = "m3/s" }')
    last = take_all(engine, records)[-1]
    assert (seen([last]), last.status) == ([(360, 6)], "ok")


@pytest.mark.parametrize("kind", KIND_NAMES)
def test_every_kind_carries_on_after_its_time_has_gone_back(kind):
    plant = parse_plant(example_plant([kind], "feed"))
    messages = list(moments_as_messages(plant, simulate(plant, START_S, 3 * HOUR_S)))
    half = len(messages) // 2
    strays = moments_as_messages(plant, simulate(plant, START_S + 20 * HOUR_S, 1))
    astray = [*messages[:half], *(one._replace(arrival_s=messages[half].arrival_s) for one in strays), *messages[half:]]
    *_, plain = Engine(plant).run(messages)
    results = list(Engine(plant).run(astray))
    assert max(result.time_s for result in results) == START_S + 20 * HOUR_S
    assert (results[-1].time_s, results[-1].status, results[-1].alarms) == (plain.time_s, "ok", plain.alarms)


def test_a_long_gap_is_crossed_without_the_source_that_spoke_last():
    later = [message(9 * DAY_S + 60 * minute, 1, t=minute) for minute in range(5)]
    records = [message(0, 0, t=1), message(30, 0, "other", flow=1), *later, tick(10)]
    results = take_all(engine_of(top=FEED, signals=SECOND_SOURCE), records)
    assert seen(results)[-1] == (9 * DAY_S + 240, 4)


def test_data_that_is_played_again_is_not_learned_again():
    engine = engine_of(top=FEED)
    take_all(engine, [*played(range(600), 0), tick(10)])
    assert take_all(engine, [message(60 * minute, 20 + minute, t=1) for minute in range(600)]) == []
    assert seen(take_all(engine, [message(36_000, 700, t=60), tick(710)])) == [(36_000, 60)]


def test_a_gateway_set_back_an_hour_is_followed_on_the_feeds_clock():
    records = [message(now_s, now_s, t=1) for now_s in range(0, 7200, 60)]
    records += [message(now_s - HOUR_S, now_s, t=2) for now_s in range(7200, 7560, 60)]
    assert seen(take_all(engine_of(top=FEED), [*records, tick(7510)]))[-3:] == [(3780, 2), (3840, 2), (3900, 2)]


@pytest.mark.parametrize("source", ['time = "time"', CHANGE_ONLY])
def test_a_gateway_set_back_an_hour_reads_clock_behind(source):
    records = []
    for now_s in range(0, 1200, 60):
        records += [message(now_s - HOUR_S * (now_s >= 600), now_s, t=5), tick(now_s + 10)]
    last = take_all(engine_of(source=source), records)[-1]
    assert (last.bad_signals, last.unknown["t_celsius"]) == ({"t": "clock behind"}, "no data (clock behind)")


@pytest.mark.parametrize(("error_s", "name"), [(HOUR_S, "clock ahead"), (-HOUR_S, "clock behind")])
def test_a_held_value_does_not_outlast_a_change_that_was_refused(error_s, name):
    beats = [message(now_s, now_s, beat=1) for now_s in range(60, 600, 60)]
    engine = engine_of(source=CHANGE_ONLY)
    results = take_all(
        engine, [message(0, 0, t=5), *beats[:4], message(250 + error_s, 250, t=6), *beats[4:], tick(600)]
    )
    assert (results[-1].values["t_celsius"], results[-1].bad_signals) == (None, {"t": name})
    assert seen(take_all(engine, [message(601, 601, t=7), tick(670)]))[-1] == (660, 7)


def test_a_held_value_outlasts_its_own_past_being_sent_again():
    past = [message(0, 0, t=5), message(600, 600, t=6)]
    again = [message(0, 610, t=5), message(600, 610, t=6)]
    assert seen(take_all(engine_of(source=CHANGE_ONLY), [*past, *again, tick(670)]))[-1] == (660, 6)


@pytest.mark.parametrize("back_s", [120, 240, 3600])
@pytest.mark.parametrize("stamped", [True, False])
def test_results_go_on_when_the_machines_clock_is_set_back(back_s, stamped):
    records = []
    for minute in range(15):
        now_s = 60 * minute - 1 - back_s * (minute >= 10)
        records += [message(now_s if stamped else None, now_s, t=minute), tick(now_s + 5)]
    plant = {"source": 'time = "time"' if stamped else ""}
    results = take_all(engine_of(**plant), records)
    assert [value for _, value in seen(results)] == list(range(15))
    messages = [record for record in records if isinstance(record, Message)]
    replayed = seen(engine_of(**plant).run([*messages, tick(now_s + 5)]))
    assert replayed[-4:] == seen(results)[-4:]  # with no ticks, a replay sees the step at the next message


def test_a_value_keeps_its_age_when_the_machines_clock_is_set_back():
    ticks = [tick(now_s) for now_s in (*range(5, 125, 5), *range(-120, 300, 5))]
    results = take_all(engine_of(), [message(0, 0, t=5), *ticks])
    assert seen(results) == [(0, 5), (60, 5), (-120, 5), (-60, None)]


def test_a_held_value_outlasts_a_clock_that_is_set_back():
    records = [message(0, 0, t=5), tick(10), message(-3600, -3600, beat=1), tick(-3530)]
    assert seen(take_all(engine_of(source=CHANGE_ONLY), records))[-1] == (-3540, 5)


def test_a_pause_is_still_seen_on_the_feeds_clock_after_the_machines_is_set_back():
    records = [message(0, 0, t=1), tick(1), tick(-200), tick(-195)]
    assert seen(take_all(engine_of(top=FEED), records)) == [(0, 1)]


@pytest.mark.parametrize("clock", ["wall", "feed"])
@pytest.mark.parametrize("seed", range(30))
def test_any_run_of_clock_faults_is_got_over(clock, seed):
    """A message's value tells when it was truly sent. The machine and the gateway err apart, or together."""
    rng, plant = random.Random(seed), {"top": f'clock = "{clock}"'}
    engine, twin = engine_of(**plant), engine_of(**plant)
    machine_s = gateway_s = 0.0
    fresh_minutes, apart_minute = [], -10
    for minute in range(100):
        stray_s, error_s = 0.0, rng.choice([-1, 1]) * 10 ** rng.uniform(0, rng.choice([3, 7]))
        if minute < 70 and rng.random() < 0.15:
            fault = rng.choice(["stray", "gateway", "machine", *["both"] * 3])
            stray_s = error_s * (fault == "stray")
            gateway_s = error_s if fault in ("gateway", "both") else gateway_s
            machine_s = error_s if fault in ("machine", "both") else machine_s
        if minute == 70 and clock == "wall":
            gateway_s = machine_s = rng.choice([0.0, machine_s])  # the feed's clock needs no mending
        if stray_s or gateway_s != machine_s:
            apart_minute = minute
        wall_s = 60 * minute + machine_s
        records = [message(60 * minute + gateway_s + stray_s, wall_s, t=minute / 10)]
        records += [tick(wall_s + after_s) for after_s in range(4, 60, 5)]
        results = take_all(engine, records)
        twin = restarted(twin)
        assert take_all(twin, records) == results
        if results and (value := results[-1].values["t_celsius"]) is not None:
            age_minutes = minute - round(10 * value)
            assert age_minutes <= 9  # `max_age`, and the 5 minutes that a stamp may wait for its time
            fresh_minutes += [minute] * (age_minutes <= 1)
        if clock == "wall" and minute - apart_minute > 8 and minute > 3:
            assert minute - fresh_minutes[-1] <= 2  # while the clocks agree, their steps hold nothing up
    assert fresh_minutes[-20:] == list(range(80, 100))
