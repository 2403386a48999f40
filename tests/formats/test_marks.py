"""What comes with a value, such as its flags, status, decimal mark and unit, takes effect."""

import json
import random

import pytest

from tests.formats.feeds import FORMATS, TEN_S, decode, decoder, values
from tests.support.toy import toy_plant
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message
from thermowatch.engine.schema import PlantError
from thermowatch.engine.units import AmbiguousUnit, conversion
from thermowatch.formats.base import Rejected
from thermowatch.formats.source import Source

pytestmark = pytest.mark.usefixtures("toy")
NAN, BAD = "not a number", "bad quality"
FLAGS = ("inAlarm", "fault", "overridden", "outOfService")
FLOW = 't = "t"\nflow = { field = "flow", unit = "L/s"%s }'


def fed(document, source="", signals=FLOW % ""):
    """What a plant's decoder makes of a message, in the plant file's units."""
    return values(decode(Engine(parse_plant(toy_plant(source=source, signals=signals))).feeds["s"].format, document))


def spelled_flags(rng, bits):
    names = [rng.choice([name, name.upper(), name.replace("O", "-o").replace("A", "_a")]) for name in FLAGS]
    return rng.choice(
        [
            bits,
            [bool(bit) for bit in bits],
            dict(zip(names, map(bool, bits), strict=True)),
            [name for name, bit in zip(names, bits, strict=True) if bit],
            "".join(map(str, bits)),
            "{" + ",".join(str(bool(bit)).lower() for bit in bits) + "}",
            "{" + ",".join("FT"[bit] for bit in bits) + "}",
        ]
    )


@pytest.mark.parametrize("seed", range(20))
def test_any_spelling_of_a_point_gives_its_value_or_its_fault(seed):
    rng = random.Random(seed)
    for _ in range(25):
        celsius, bits, has_comma = rng.randint(-100, 400) / 10, rng.choices([0, 1], [3, 1], k=4), rng.random() < 0.5
        number, unit = rng.choice(
            [
                (celsius, rng.choice(["°C", "degC", "Cel", "degreesCelsius", "deg C", "", None, 62])),
                (round(celsius * 1.8 + 32, 2), rng.choice(["°F", "F", "degrees-fahrenheit", "ºF"])),
                (round(celsius + 273.15, 2), rng.choice(["K", "degreesKelvin"])),
            ]
        )
        text = f"{number:.2f}".replace(".", "," if has_comma else ".")
        point = {"value": rng.choice([number, text]), "units": unit, "flags": spelled_flags(rng, bits)}
        is_bad = bits[1] or bits[3]
        if isinstance(unit, str) and rng.random() < 0.3:
            status = rng.choice(["fault", "Bad", "ERROR"] if is_bad else ["ok", "Good"])
            point = {"value": f"{text} {unit}".strip() + rng.choice([";%s", " | %s", " %s", " (%s)"]) % status}
        source = 'quality_field = "flags"\n' + 'decimal = ","\n' * has_comma
        if rng.random() < 0.5:
            got = fed({"points": [point | {"name": "t"}]}, f'{source}name_field = "name"')["t"]
        else:
            got = fed({"t": point, "u": {"value": 1, "flags": [0, 1, 0, 0]}}, source, 't = "t.value"')["t.value"]
        assert got == (BAD if is_bad else pytest.approx(celsius)), point


@pytest.mark.parametrize(
    ("mark", "codes", "value"),
    [
        *((good, None, 4) for good in ("noFaultDetected", "no-fault-detected", "NO_FAULT_DETECTED", "in-alarm", [])),
        *((bad, None, BAD) for bad in ("openLoop", "noSensor", "over-range", "in-alarm,fault", [0, 0, 1])),
        (0, "bacnet", 4),
        (4, "bacnet", BAD),
        ({"value": [2], "bitsUsed": 4}, None, "quality in an unknown form"),
    ],
)
def test_bacnets_reliability(mark, codes, value):
    assert values(decode(decoder("json", quality_field="q", quality_codes=codes), {"t": 4, "q": mark})) == {"t": value}


@pytest.mark.parametrize("format", FORMATS)
def test_a_decimal_comma_holds_in_every_format(format):
    names = [f"g/n/d/{name}" for name in "abcd"]
    made = decoder(format, *names, topic="spBv1.0/#", decimal=",")
    sent = made.encode(TEN_S, dict(zip(names, ("6,05", "1.234,5", "9.150", 4.125), strict=True)))
    if format == "value":
        sent[1:3] = [(names[1], b"1.234,5"), (names[2], b"9.150")]
    got = values([one for message in sent for one in made.decode(*message, TEN_S)])
    assert [got[name] for name in names] == [6.05, 1234.5, 9150, 4.125]


def test_a_decimal_comma_that_is_there_for_tables_spoils_no_message():
    made = decoder("value", "plant/x", decimal=",")
    got = [values(decode(made, text))["plant/x"] for text in ("4.125", "4.5", "4.125")]
    assert got == ['a point that may mark thousands, under decimal = ","', 4.5, 4.125]


@pytest.mark.parametrize("text", ["6.05;7.1", "6,05", "1 200", "404 Not Found", "2026-07-01", "6.05;192", "3-4"])
def test_no_number_is_pulled_out_of_other_text(text):
    assert fed({"t": text}) == {"t": NAN}


@pytest.mark.parametrize("word", ["nan", "-nan", "NAN", "-nan(ind)", "inf", "-INF", "+inf", "ovf", "None", "-1.#IND00"])
def test_a_bare_word_for_no_number_costs_one_value(word):
    readings = decode(decoder("json"), f'{{"a": {word}, "nan \\" inf": "nan, inf", "b": [6,{word}]}}')
    assert [one[::2] for one in readings] == [("a", None), ('nan " inf', "nan, inf"), ("b.0", 6), ("b.1", None)]


def test_the_time_device_and_quality_around_points_may_be_nested():
    made = decoder("json", "t@7", name_field="id.name", time="m.at", device_field="m.from.0", quality_field="m.q")
    document = {"m": {"at": TEN_S, "from": [7], "q": "good"}, "points": [{"id": {"name": "t"}, "value": 4}]}
    assert decode(made, document)[-1] == ("t@7", TEN_S, 4, None)
    document["m"]["q"] = "bad"
    assert decode(made, document)[-1] == ("t@7", TEN_S, None, BAD)


def test_what_every_point_would_copy_is_limited():
    with pytest.raises(Rejected, match="over 16 parts"):
        decode(decoder("json", name_field="n", quality_field="q"), {"q": [0] * 9999, "p": [{"n": "t"}] * 9999})


NO_COMMUNICATION = {"Code": 0x80310000, "Symbol": "BadNoCommunication"}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        (4.5, 4.5),
        ({"Type": 11, "Body": 4.5}, 4.5),
        ({"UaType": 11, "Value": 4.5, "SourceTimestamp": "2026-07-01T10:00:00Z"}, 4.5),
        ({"Value": {"Type": 7, "Body": 0x80310000}}, 0x80310000),
        ({"Type": 19, "Body": 0x80310000}, BAD),
        ({"UaType": 19, "Value": NO_COMMUNICATION}, BAD),
        ({"Value": {"Type": 19, "Body": 0}}, BAD),
        (NO_COMMUNICATION, BAD),
        ({"Type": 23, "Body": {"Value": {"Type": 11, "Body": 4.5}, "Status": 0x40000000}}, "uncertain quality"),
        ({"Type": 11}, NAN),
    ],
)
def test_an_opcua_field_in_every_layout(field, value):
    fields, made = {"t": field}, decoder("opcua")
    layouts = [
        fields,
        [fields],
        {"Payload": fields},
        {"MessageType": "ua-data", "Messages": [fields]},
        {"MessageType": "ua-data", "Messages": fields},
        {"DataSetWriterId": 1, **fields},
        {"NodeId": "ns=2;i=5", "DisplayName": "t", "Value": field},
    ]
    assert [values(decode(made, layout)) for layout in layouts] == [{"t": value}] * len(layouts)
    if value == 4.5:
        for layout in (fields, {"Payload": fields}):
            assert values(decode(made, layout | {"Status": NO_COMMUNICATION}))["t"] == BAD


def test_an_opcua_field_named_status_is_no_header():
    assert values(decode(decoder("opcua"), {"t": 4.5, "Status": "Running"})) == {"t": 4.5, "Status": NAN}


@pytest.mark.parametrize(
    ("number", "unit", "more", "value"),
    [
        (36, "m³/h", "", 10),
        (36, "cubicMetersPerHour", ", scale = -1", 10),
        (60, "liters-per-minute", "", 1),
        (5, "l/s", ", scale = 0.1", 5),
        (5, "m3/s", ", scale = 1000", 5),
        (12, "mA", ", scale = 2.5, offset = -10", 12),
        (128, "gpm", ", bad_values = [128]", 128),
        (32767, "gpm", "", "error code"),
        (36, "m3/h", ", scale = 0.1", "sent in 'm3/h', not in L/s"),
        (5, "kg/s", "", "sent in 'kg/s', not in L/s"),
        (5, "kW", "", "sent in 'kW', not in L/s"),
        (5, "buckets", "", "sent in 'buckets', not in L/s"),
        (5, "9**9**9", "", "sent in '9**9**9', not in L/s"),
        (5, "m^(9*9*9)", "", "sent in 'm^(9*9*9)', not in L/s"),
        (5, "9⁹⁹⁹⁹⁹⁹⁹⁹⁹", "", "sent in '9⁹⁹⁹⁹⁹⁹⁹⁹⁹', not in L/s"),
        (5, "Mgal/h", "", "sent in 'Mgal/h', which is ambiguous"),
    ],
)
def test_a_stated_unit_is_converted_or_named(number, unit, more, value):
    point = {"name": "flow", "value": number, "unit": unit}
    assert fed(point, 'name_field = "name"', FLOW % more) == {"flow": value}
    assert fed({"flow": number, "flow_unit": unit}, signals=FLOW % more)["flow"] == value
    assert fed(f'm flow={number},flow_unit="{unit}"', 'format = "influx"', FLOW % more)["flow"] == value
    assert fed(point, 'name_field = "name"\nunit_field = ""', FLOW % more) == {"flow": number}


def test_a_word_that_ends_like_a_status_is_left_for_the_map():
    signals = FLOW % ', map = { "no fault" = 1, an = 2 }'
    assert [fed({"flow": word}, signals=signals) for word in ("no fault", "an;fault")] == [{"flow": NAN}, {"flow": BAD}]


def test_a_running_total_in_another_unit():
    signals = 't = "t"\nflow = { field = "flow", unit = "m3", counter = true }'
    assert fed({"flow": "4500 L"}, signals=signals) == {"flow": 4.5}


def test_a_unit_that_may_be_a_machines_name_converts_nothing():
    assert fed({"t": 40, "flow": 2, "unit": "AHU-1"}) == {"t": 40, "flow": 2, "unit": NAN}
    assert fed({"t": 40, "flow": 2, "unit": "F"}) == {"t": "sent in 'F', not in degC", "flow": 2, "unit": NAN}
    assert fed({"t": 41, "unit": "F"}, 'unit_field = "unit"')["t"] == 5
    assert fed({"t": 40, "unit": "F"}, 'device_field = "unit"') == {"t": 40}


@pytest.mark.parametrize(
    ("quantity", "units"),
    [
        ("power", "MBtu/h, MBTU/hr, mbtu/h, mBtu/hour, M Btu/h, MBtuh, MBTUH, MBtu_it/h, M-Btu per hour, (MBtu)/s"),
        ("power", "mw, mW, Mw, bhp"),
        ("flow", "Mlb/h, mlbs/hr, Mgal/d, MT/h, bbl/d, Nm3/h, nm³/h, Sm^3/h"),
        ("pressure", "mpa"),
    ],
)
def test_an_ambiguous_unit_is_refused_with_spellings_that_are_not(quantity, units):
    for unit in units.split(", "):
        with pytest.raises(AmbiguousUnit) as refusal:
            conversion(unit, quantity)
        assert len({conversion(meaning, quantity) for meaning in refusal.value.meanings}) == 2


def test_units_that_only_look_ambiguous():
    watts = {"kBtu/h": 293.07, "KBTU/HR": 293.07, "MBH": 293.07, "MMBtu/h": 293_071, "mm btu/h": 293_071, "MW": 1e6}
    assert {unit: conversion(unit, "power").gain for unit in watts} == pytest.approx(watts, rel=1e-4)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"format": "kepware"}, "`format` is for messages"),
        ({"availability": {"topic": "a"}}, "`availability` is for messages"),
        ({"topic": "a", "availability": {"topic": "a/+"}}, "one gateway's"),
        ({"topic": "a", "availability": {"topic": "b", "online": "OFFLINE"}}, "must differ"),
        ({"topic": "a", "primary_host": "scada"}, "needs format"),
        ({"topic": "spBv1.0/#", "format": "sparkplug", "primary_host": "a/b"}, "host id"),
        ({"time_unit": "excel", "start": "2026-07-01T00:00:00Z"}, "`start` cannot take effect"),
        ({"files": "*.xlsx", "encoding": "cp1252"}, "`encoding` cannot take effect"),
        ({"value_field": "v", "quality_field": "v"}, "both name 'v'"),
        ({"columns": ["time"]}, "every column"),
    ],
)
def test_a_setting_that_can_never_take_effect_is_an_error(settings, words):
    with pytest.raises(ValueError, match=words):
        Source(**settings)


def test_the_error_names_its_source():
    with pytest.raises(PlantError, match=r"sources\.s\.availability\.ofline: unknown key; did you mean 'offline'"):
        parse_plant(toy_plant(source='availability = { topic = "a", ofline = "0" }'))


@pytest.mark.parametrize(
    ("source", "idle"),
    [
        ('format = "value"\ntime = "time"\nname_field = "tag"', ["name_field", "time"]),
        ('timezone = "UTC"\nvalue_field = "v"', ["timezone", "value_field"]),
        ('quality_field = "Q"\ndevice_field = "id"', ["quality_field"]),
        ('quality_field = "q"\ndevice_field = "id"\nencoding = "cp1252"', []),
    ],
)
def test_a_setting_that_only_a_table_could_use_is_named_once_messages_come(source, idle):
    engine = Engine(parse_plant(toy_plant(source=source)))
    assert engine.feeds["s"].idle_settings() == []
    engine.take(Message("plant/a", json.dumps({"t": 5, "id": 1, "q": True}).encode(), TEN_S))
    assert [why.split("`")[1] for why in engine.feeds["s"].idle_settings()] == idle
