import gzip
import json
import zlib

import pytest

from tests.formats.feeds import TEN_S, WIRE, decode, decoder, values
from tests.support.replay import take_all
from tests.support.toy import toy_plant
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Connected, Message, Tick
from thermowatch.formats.base import MAX_NESTING, MAX_UNPACKED_BYTES, Rejected
from thermowatch.formats.sparkplug.node import MAX_SPARE_ALIASES
from thermowatch.formats.sparkplug.payload import Payload
from thermowatch.learning.state import pack, unpack

pytestmark = pytest.mark.usefixtures("toy")
TANK = "plant/gw1/tank1/"
NAMES = ("String/T01", "String/T02", "FlowRaw", "Count", "Net")
MISSED = "a change may have been missed"


def host(*names, **settings):
    return decoder("sparkplug", *(TANK + name for name in names), **{"topic": "spBv1.0/#", **settings})


def topic(verb):
    return f"spBv1.0/plant/{verb}/gw1" + "/tank1" * verb.startswith("D")


def payload(at_s, seq, *metrics):
    return Payload(timestamp=round((TEN_S + at_s) * 1000), seq=seq, metrics=metrics).SerializeToString()


def send(verb, at_s, seq, *metrics, arrival_s=None):
    return Message(topic(verb), payload(at_s, seq, *metrics), TEN_S + (at_s if arrival_s is None else arrival_s))


def bd_seq(number):
    return {"name": b"bdSeq", "long_value": number}


def births(at_s=0, t=4.0, session=0, arrival_s=None, **more):
    metrics = [
        {"name": b"t", "alias": 1, "datatype": 10, "double_value": t, **more},
        {"name": b"flow", "alias": 2, "datatype": 10, "double_value": 1000},
        {"name": b"meter", "alias": 3, "datatype": 10, "double_value": 7, "timestamp": round(TEN_S * 1000)},
    ]
    return [
        send("NBIRTH", at_s, 0, bd_seq(session), arrival_s=arrival_s),
        send("DBIRTH", at_s, 1, *metrics, arrival_s=arrival_s),
    ]


def data(at_s, seq, t, arrival_s=None, **more):
    return send("DDATA", at_s, seq, {"alias": 1, "double_value": t, **more}, arrival_s=arrival_s)


def death(arrival_s, session=0):
    return send("NDEATH", 0, None, bd_seq(session), arrival_s=arrival_s)


def engine(top="", source=""):
    signals = f't = "{TANK}t"\nflow = {{ field = "{TANK}flow", unit = "L/s" }}\nmeter = "{TANK}meter"'
    text = toy_plant(top, f'format = "sparkplug"\n{source}', signals=signals)
    return Engine(parse_plant(text.replace("plant/#", "spBv1.0/plant/DDATA/gw1/tank1")))


def temperatures(made, records):
    """By second: the temperature, or why there is none."""
    return {
        result.time_s - TEN_S: result.values["t_celsius"] or result.bad_signals[f"{TANK}t"]
        for result in made.run(records)
    }


def test_the_payloads_of_tahus_encoder():
    made, seen = host(*NAMES), []
    for entry in json.loads((WIRE / "sparkplug/index.json").read_text()):
        try:
            readings = decode(made, (WIRE / "sparkplug" / entry["file"]).read_bytes(), entry["topic"], TEN_S + 40)
        except Rejected as refusal:
            seen.append(refusal.outcome)
        else:
            seen.append({field.removeprefix(TANK): value for field, value in values(readings).items()})
    assert seen == [
        {"plant/gw1/bdSeq": 3, "plant/gw1/Node Control/Rebirth": 0},
        dict(zip(NAMES, (4.5, 12.25, -120, 4_000_000_000, -5), strict=True)),
        {"String/T01": 4.75, "FlowRaw": -1},
        {"String/T01": "null", "String/T02": "bad quality"},
        {},
        "out_of_order",
        dict.fromkeys(NAMES[2:], "offline"),
    ]
    assert {time_s for _, time_s, _, _ in readings} == {TEN_S + 40}


@pytest.mark.parametrize(
    ("datatype", "slot", "sent", "value"),
    [
        (2, "int_value", 4294967176, -120),
        (2, "int_value", 65416, -120),
        (1, "int_value", 136, -120),
        (3, "long_value", 2**64 - 120, -120),
        (6, "int_value", 65416, 65416),
        (7, "int_value", 4_000_000_000, 4_000_000_000),
        (7, "long_value", 4_000_000_000, 4_000_000_000),
        (9, "float_value", 4.6, 4.6),
        (9, "float_value", float("nan"), "not a number"),
        (11, "boolean_value", True, 1),
        (12, "string_value", b"4.5", 4.5),
        (30, "bytes_value", b"\0\0\0\0", "unsupported datatype"),
    ],
)
def test_data_by_alias_takes_its_datatype_from_the_birth(datatype, slot, sent, value):
    made = host("x")
    decode(made, payload(0, 1, {"name": b"x", "alias": 0, "datatype": datatype, "is_null": True}), topic("DBIRTH"))
    assert values(decode(made, payload(1, 2, {"alias": 0, slot: sent}), topic("DDATA"))) == {TANK + "x": value}


@pytest.mark.parametrize(("codes", "value"), [(None, "bad quality"), ("ignition", 4.0)])
def test_quality_zero(codes, value):
    properties = {"keys": [b"Quality"], "values": [{"type": 3, "int_value": 0}]}
    message = births(properties=properties)[1]
    assert values(decode(host("t", quality_codes=codes), message.payload, message.topic))[TANK + "t"] == value


def test_a_birth_vouches_for_an_old_value_and_silence_means_unchanged():
    made = engine()
    seen = temperatures(made, [*births(timestamp=round((TEN_S - 864_000) * 1000)), Tick(TEN_S + 6 * 3600 + 10)])
    assert seen == {60.0 * minute: 4 for minute in range(361)}
    assert made.feeds["s"].outcomes == {"unmatched": 1, "accepted": 1}


def test_a_label_is_learned_once_however_many_births_repeat_it():
    made = engine()
    assert temperatures(made, [*births(), *births(60, 5), *births(120, 6)]) == {0: 4, 60: 5, 120: 6}
    assert made.monitors["a"].model.labels == [[TEN_S, 7]]


def test_data_with_no_birth_awaits_it_and_nothing_is_written_unasked():
    made = engine()
    assert temperatures(made, [data(0, 5, 9), *births(60)]) == {0: "awaiting birth", 60: 4}
    assert made.feeds["s"].outcomes["awaiting_birth"] == 1
    assert made.feeds["s"].format.take_requests() == []


def test_rebirth_is_asked_for_once_in_five_minutes():
    made, asked = engine(source="rebirth = true"), {}
    for step in range(40):
        made.take(data(10 * step, step, 9))
        for request in made.feeds["s"].format.take_requests():
            asked[10 * step] = request
    assert list(asked) == [0, 300]
    (metric,) = Payload.FromString(asked[0][1]).metrics
    assert (asked[0][0], metric.name, metric.boolean_value) == (topic("NCMD"), b"Node Control/Rebirth", True)
    assert not metric.HasField("alias")


def test_a_death_counts_only_for_its_own_session():
    records = [*births(session=3), death(30, session=2), death(90, session=3), *births(170, 5, 4), Tick(TEN_S + 190)]
    assert temperatures(engine(), records) == {0: 4, 60: 4, 120: "offline", 180: 5}


def test_a_devices_death_has_its_own_time():
    assert temperatures(engine(), [*births(), send("DDEATH", 59, 2, arrival_s=61), Tick(TEN_S + 70)])[60] == "offline"


def test_a_death_on_the_feeds_clock_does_not_jump_to_the_wall_clock():
    far_s = 9e6
    records = [*births(arrival_s=far_s), data(60, 2, 5, far_s), death(far_s), *births(180, 6, 1, far_s)]
    assert temperatures(engine('clock = "feed"'), records) == {0: 4, 60: 5, 120: "offline", 180: 6}


def test_a_birth_counts_though_the_nodes_clock_is_behind_its_death():
    records = [*births(), death(30), *births(10, 5, 1, arrival_s=40), data(11, 2, 6, arrival_s=41), Tick(TEN_S + 70)]
    assert temperatures(engine(), records)[60] == 6


def test_a_clock_far_ahead_is_named_and_one_set_back_loses_no_change():
    records = [*births(), data(7200, 2, 5, arrival_s=30), data(90, 3, 6), data(-3600, 4, 7, arrival_s=150)]
    assert temperatures(engine(), [*records, Tick(TEN_S + 190)]) == {0: 4, 60: "clock ahead", 120: 6, 180: 7}


def test_redelivered_births_and_data_change_nothing():
    first = [*births(), data(10, 2, 5), death(20), *births(30, 6, 1), data(40, 2, 7)]
    made = engine()
    assert temperatures(made, [*first, *first[:4], data(60, 3, 8)]) == {0: 4, 60: 8}
    assert (made.feeds["s"].outcomes["repeated"], made.feeds["s"].outcomes["out_of_order"]) == (3, 1)


def test_history_is_never_the_current_value():
    made = engine()
    assert temperatures(made, [*births(), data(30, 2, 9, is_historical=True), Tick(TEN_S + 70)]) == {0: 4, 60: 4}
    assert made.feeds["s"].outcomes["historical"] == 1


def test_a_lost_message_withdraws_what_it_may_have_changed():
    made = engine(source="rebirth = true")
    *_, last = made.run([*births(), data(10, 3, 5), data(60, 4, 6)])
    assert (last.values["t_celsius"], last.bad_signals) == (6, {TANK + "flow": MISSED})
    assert len(made.feeds["s"].format.take_requests()) == 1


def test_messages_out_of_order_and_a_sequence_that_wraps_are_no_loss():
    records = [*births(), data(2, 3, 6), data(1, 2, 5), *(data(57 + n, n % 256, 6) for n in range(4, 304))]
    assert {(r.status, r.values["t_celsius"]) for r in engine().run(records) if r.time_s > TEN_S} == {("ok", 6)}


@pytest.mark.parametrize("session_kept", [True, False])
def test_values_are_unknown_through_an_outage_unless_the_sequence_shows_that_nothing_was_missed(session_kept):
    away = [*births(), Tick(TEN_S + 10), Connected(TEN_S + 100, session_kept)]
    assert temperatures(engine(), [*away, data(120, 2, 5)]) == {0: 4, 60: 4, 120: 5}
    *_, doubted, resumed = engine().run([*away, Tick(TEN_S + 101), data(120, 2, 5)])
    assert (doubted.time_s - TEN_S, doubted.bad_signals[TANK + "flow"], resumed.status) == (60, MISSED, "ok")


def test_a_change_missed_in_an_outage_is_not_covered_by_the_old_value():
    records = [*births(), Tick(TEN_S + 10), Connected(TEN_S + 100, True), data(120, 3, 5)]
    assert temperatures(engine(), records) == {0: 4, 60: MISSED, 120: 5}


def test_aliases_are_not_trusted_if_a_birth_may_have_gone_with_the_session():
    records = [*births(), Connected(TEN_S + 30, False), data(120, 7, 5)]
    assert temperatures(engine(), records)[120] == "awaiting birth"


def test_aliases_survive_a_restart():
    before, after = engine(), engine()
    list(before.run(births()))
    after.feeds["s"].restore(unpack(pack(before.feeds["s"].state())))
    assert temperatures(after, [data(60, 2, 5)]) == {60: 5}


def test_memory_is_bounded_and_a_wanted_alias_is_always_kept():
    made = host("t")
    spare = [{"name": b"m%d" % n, "alias": n + 10, "datatype": 10} for n in range(2 * MAX_SPARE_ALIASES)]
    for number in range(3):
        decode(made, payload(0, number, *spare), f"spBv1.0/plant/DBIRTH/gw1/other{number}")
        decode(made, payload(0, number, *spare[:9]), f"spBv1.0/plant/NBIRTH/unwanted{number}")
    decode(made, payload(0, 3, *spare, {"name": b"t", "alias": 1, "datatype": 10}), topic("DBIRTH"))
    (node,) = made.state()["nodes"].values()
    assert sum(map(len, node["aliases"].values())) == MAX_SPARE_ALIASES + 1
    assert values(decode(made, data(1, 4, 5).payload, topic("DDATA"))) == {TANK + "t": 5}


def test_the_members_of_a_template():
    def udt(**member):
        return {"template_value": {"metrics": [{"name": b"pv", **member}]}}

    made = host("Pump/pv")
    decode(made, payload(0, 1, {"name": b"Pump", "alias": 4, **udt(datatype=2, int_value=1)}), topic("DBIRTH"))
    readings = decode(made, payload(1, 2, {"alias": 4, **udt(int_value=65416)}), topic("DDATA"))
    assert values(readings) == {TANK + "Pump/pv": -120}
    deep = {"name": b"x"}
    for _ in range(MAX_NESTING + 1):
        deep = {"name": b"x", "template_value": {"metrics": [deep]}}
    with pytest.raises(Rejected, match="nested"):
        decode(made, payload(2, 3, deep), topic("DDATA"))


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_compressed_payloads(compress):
    def wrapped(body):
        return Payload(uuid=b"SPBV1.0_COMPRESSED", body=compress(body)).SerializeToString()

    assert values(decode(host("t"), wrapped(births()[1].payload), topic("DBIRTH")))[TANK + "t"] == 4
    with pytest.raises(Rejected, match="unpacks to over"):
        decode(host("t"), wrapped(bytes(MAX_UNPACKED_BYTES + 1)), topic("DBIRTH"))


def test_state_messages_and_commands_are_not_data():
    assert decode(host("t"), '{"online":true}', "spBv1.0/STATE/scada") == []
    assert decode(host("t"), births()[1].payload, topic("DCMD")) == []


@pytest.mark.parametrize(
    ("born", "died", "seq", "is_dead"),
    [
        (3, 4, 2, True),
        (3, 9, 1, True),
        (255, 0, 2, True),
        (3, 0, 1, True),
        (3, 0, 2, False),
        (3, 2, 1, False),
        (0, 255, 2, False),
    ],
)
def test_a_death_after_a_missed_birth(born, died, seq, is_dead):
    """A `seq` of 1 shows a break since the birth, in which the node may have restarted and begun to count anew."""
    records = [*births(session=born), data(10, seq, 5), data(20, seq + 1, 5), death(30, died), Tick(TEN_S + 70)]
    assert temperatures(engine(), records)[60] == ("offline" if is_dead else 5)


def test_a_node_outlives_a_death_that_was_in_doubt():
    records = [*births(session=3), data(10, 9, 5), data(20, 10, 5), death(30, 0), data(40, 11, 6), Tick(TEN_S + 70)]
    assert temperatures(engine(), records)[60] == 6


@pytest.mark.parametrize("back_s", [2, 30, 120, 280])
@pytest.mark.parametrize("node_too", [True, False])
@pytest.mark.parametrize("with_tick", [True, False])
def test_a_change_shows_at_once_after_the_machines_clock_is_set_back(back_s, node_too, with_tick):
    made, now_s = engine(), 601 - back_s
    records = [*births(), data(600, 2, 5), Tick(TEN_S + 600.5), *[Tick(TEN_S + now_s - 0.1)] * with_tick]
    records += [data(now_s if node_too else 601, 3, 6, arrival_s=now_s), Tick(TEN_S + now_s + 65)]
    assert take_all(made, records)[-1].values["t_celsius"] == 6


def test_a_replay_dates_no_result_by_a_nodes_clock_that_is_hours_behind():
    made = engine()
    records = [*births(-18_000, arrival_s=0), *(data(60 * n - 18_000, n + 1, 5, 60 * n) for n in range(1, 9))]
    assert min(temperatures(made, records)) == 0
    assert made.feeds["s"].last_refusals["late"].startswith("clock behind")


def test_the_unit_in_a_birth_holds_for_the_data():
    properties = {"keys": [b"engUnit"], "values": [{"type": 12, "string_value": "°F".encode()}]}
    records = [*births(t=41, properties=properties), data(60, 2, 50), *births(120, 7, 1)]
    assert temperatures(engine(), records) == {0: 5, 60: 10, 120: 7}
