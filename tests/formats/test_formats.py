import gzip

import pytest

from tests.formats.feeds import TEN_S, decode, decoder, values
from thermowatch.formats.base import MAX_NESTING, MAX_PAYLOAD_BYTES, MAX_UNPACKED_BYTES, Rejected, Want
from thermowatch.formats.quality import quality_fault

NAN, BAD = "not a number", "bad quality"


def refusal(made, payload):
    with pytest.raises(Rejected) as caught:
        decode(made, payload)
    return caught.value.outcome


def test_json_joins_nested_keys_and_reads_numbers_in_strings():
    document = {"string": {"t": [4.5, "5.5"]}, "on": True, "state": "OFF", "mode": "auto", "gone": None}
    expected = {"string.t.0": 4.5, "string.t.1": 5.5, "on": 1.0, "state": 0.0, "mode": NAN, "gone": NAN}
    assert values(decode(decoder("json"), document)) == expected


@pytest.mark.parametrize("bad", ["NaN", "Infinity", "-Infinity", "1e999", '"nan"', '"1e999"'])
def test_one_non_finite_number_spoils_no_other(bad):
    assert values(decode(decoder("json"), f'{{"a":{bad},"b":6}}')) == {"a": NAN, "b": 6.0}


@pytest.mark.parametrize(
    ("payload", "value"),
    [("4.5", 4.5), ('"4.5"', 4.5), (" -3\n", -3), ("ON", 1), ("true", 1), ("off", 0)]
    + [(bad, NAN) for bad in ("nan", "None", "1e999", "", "4,5", "1_0", "unavailable", b"\xff\xfe")],
)
def test_a_bare_value(payload, value):
    assert values(decode(decoder("value"), payload)) == {"plant/x": value}


def test_weewx_and_ecowitt_send_everything_as_text():
    weewx = decode(decoder("json", time="dateTime"), {"dateTime": "1782900000.0", "outTemp_F": "88.5"})
    ecowitt = decode(decoder("json", time="dateutc", timezone="UTC"), {"dateutc": "2026-07-01 10:00:00", "tempf": "70"})
    assert weewx + ecowitt == [("outTemp_F", TEN_S, 88.5, None), ("tempf", TEN_S, 70.0, None)]


def test_a_json_batch_has_a_time_for_each_object():
    batch = [{"ts": TEN_S, "t": 1}, {"ts": TEN_S + 5, "t": 2}]
    assert decode(decoder("json", time="ts"), batch) == [("t", TEN_S, 1.0, None), ("t", TEN_S + 5, 2.0, None)]


def test_json_objects_that_each_name_a_point():
    clarify = decoder("json", name_field="tagname", time="timestamp", quality_field="q", quality_codes="ignition")
    points = [{"tagname": "a", "timestamp": TEN_S, "value": 4.5, "q": 0}, {"tagname": "b", "timestamp": TEN_S, "q": -5}]
    assert values(decode(clarify, points)) == {"a": 4.5, "b": BAD}
    neuron = {"timestamp": TEN_S * 1000, "tags": [{"name": "sat", "value": 12.5}, {"name": "rat", "error": 2014}]}
    readings = decode(decoder("json", name_field="name", time="timestamp"), neuron)
    assert readings == [("sat", TEN_S, 12.5, None), ("rat", TEN_S, None, NAN)]


def test_kepware_selects_by_id_and_uses_each_values_own_time():
    points = [
        {"id": "Plant.TES.T01", "v": 4.5, "q": True, "t": 1782900000000},
        {"id": "Plant.TES.T02", "v": 0, "q": False, "t": 1782900000000},
        {"id": "Plant.TES.T01", "v": 4.6, "q": True, "t": 1782900000250},
    ]
    assert decode(decoder("kepware"), {"timestamp": 1782900000500, "values": points}) == [
        ("Plant.TES.T01", TEN_S, 4.5, None),
        ("Plant.TES.T02", TEN_S, None, BAD),
        ("Plant.TES.T01", TEN_S + 0.25, 4.6, None),
    ]


OPCUA = """{"MessageType":"ua-data","Messages":[{"DataSetWriterId":1,"MessageType":"ua-deltaframe",
"Timestamp":"2026-07-01T10:00:00.5000007Z","Status":2147483648,"Payload":{
"T01":{"Value":4.5,"SourceTimestamp":"2026-07-01T09:59:59.7500000Z"},
"T02":{"StatusCode":{"Symbol":"BadNoCommunication","Code":2150694912}},
"T03":{"Value":{"Type":10,"Body":5.5},"StatusCode":0,"SourceTimestamp":"0001-01-01T00:00:00Z"},
"T04":{"Value":6.5,"Status":1083179008},"T05":7.5,"Array":{"Value":[1]}}}]}"""


@pytest.mark.parametrize("payload", [OPCUA, f"[{OPCUA}]", gzip.compress(OPCUA.encode())], ids=["one", "batch", "gzip"])
def test_opcua(payload):
    assert decode(decoder("opcua"), payload) == [
        ("T01", TEN_S - 0.25, 4.5, None),
        ("T02", TEN_S + 0.5, None, BAD),
        ("T03", TEN_S + 0.5, 5.5, None),
        ("T04", TEN_S + 0.5, None, "uncertain quality"),
        ("T05", TEN_S + 0.5, None, BAD),
        ("Array.0", TEN_S + 0.5, 1.0, None),
    ]


def test_opcua_keepalives_and_metadata_hold_no_field():
    alive = {"Messages": [{"MessageType": "ua-keepalive", "Timestamp": "2026-07-01T10:00:00Z"}]}
    assert decode(decoder("opcua"), alive) == [("", TEN_S, None, NAN)]
    assert decode(decoder("opcua"), {"MessageType": "ua-metadata", "MetaData": {}}) == []


def test_a_tasmota_probe_keeps_its_field_when_its_number_changes():
    made = decoder("tasmota", timezone="America/Chicago")
    for name in ("DS18B20-1", "DS18B20_2", "DS18B20"):
        message = {"Time": "2026-07-01T05:00:00", name: {"Id": "0000AA000001", "Temperature": 4.5}, "TempUnit": "C"}
        assert decode(made, message) == [("0000AA000001.Temperature", TEN_S, 4.5, None)]


def test_tasmota_follows_the_unit_that_the_device_states():
    made = decoder("tasmota", "A.Temperature", "B.Temperature")
    made.want("C.Temperature", Want(1 / 1.8, -32 / 1.8))
    probes = {"A": {"Temperature": 40.1}, "B": {"Temperature": -196.6}, "C": {"Temperature": 85}, "TempUnit": "F"}
    assert values(decode(made, probes)) == {"A.Temperature": 4.5, "B.Temperature": -127.0, "C.Temperature": 85.0}


@pytest.mark.parametrize("stamp", [1782900000, 1782900000000, 1782900000000000000, "2026-07-01T10:00:00Z"])
def test_telegraf(stamp):
    metric = {"name": "tank", "tags": {"id": "1"}, "fields": {"t01": 4.5}, "timestamp": stamp}
    for payload in (metric, {"metrics": [metric]}):
        assert decode(decoder("telegraf"), payload) == [("t01", TEN_S, 4.5, None)]


def test_line_protocol():
    text = (
        "# a comment\n"
        r'tank,id=ns\=3;i\=1001,site=north\ yard t01=4.5,n=3i,Quality="OK (0x0)" 1782900000000000000'
        "\r\n\n"
        r'my\ tank a\ b\,c=t,s="x, \"y\"=1 z",u=7u'
        '\ntank t02=0,Quality="The operation failed. StatusBad (0x80000000)" 1782900000000'
    )
    assert decode(decoder("influx", "t01@north yard@ns=3;i=1001"), text) == [
        ("t01", TEN_S, 4.5, None),
        ("n", TEN_S, 3.0, None),
        ("t01@north yard@ns=3;i=1001", TEN_S, 4.5, None),
        ("a b,c", None, 1.0, None),
        ("s", None, 'x, "y"=1 z', NAN),
        ("u", None, 7.0, None),
        ("t02", TEN_S, None, BAD),
    ]


@pytest.mark.parametrize(
    ("codes", "good", "bad"),
    [
        ("opcda", [192, 216, "192", True, None], [0, 24, 64, 500, False]),
        ("ignition", [192, 0, 2, 200, 203], [1073742080, -2147483132, 2147484164, 500, False]),
        ("opcua", [0, {"Code": 0}, {"Symbol": "Good"}], [2150694912, 1083179008, {"Symbol": "BadX"}, False]),
        (None, ["{ok}", "{alarm}", "Good", "OK (0x0)", "", 192], ["{null}", "{down,alarm}", "Unreliable", 0]),
    ],
)
def test_quality_is_read_by_whose_codes_they_are(codes, good, bad):
    assert [mark for mark in good + bad if quality_fault(mark, codes) is None] == good


@pytest.mark.parametrize("format", ["json", "kepware", "opcua", "tasmota", "telegraf", "influx"])
@pytest.mark.parametrize("payload", [b"\xff\xfe", b'{"t":', b"4.5", b'{"a":"\\ud800"}'])
def test_another_shape_is_refused(format, payload):
    assert refusal(decoder(format), payload) == "malformed"


def test_limits_on_nesting_names_and_unpacked_size():
    made = decoder("json")
    assert len(decode(made, "[" * MAX_NESTING + "1" + "]" * MAX_NESTING)) == 1
    assert refusal(made, "[" * (MAX_NESTING + 1) + "1" + "]" * (MAX_NESTING + 1)) == "too_large"
    assert refusal(made, "[" * 100_000) == "malformed"
    assert refusal(made, {"k" * 500_000: [0] * 100_000}) == "too_large"
    assert refusal(made, gzip.compress(b" " * MAX_UNPACKED_BYTES + b"{}")) == "too_large"
    assert refusal(made, gzip.compress(b'{"a":1}')[:-6]) == "malformed"


@pytest.mark.parametrize("piece", ["a", "a=1,", ",a=b", "\\", '"', " "])
def test_a_long_line_that_is_no_line_protocol_is_refused(piece):
    assert refusal(decoder("influx"), "m " + piece * (MAX_PAYLOAD_BYTES // 5) + "=") == "malformed"
