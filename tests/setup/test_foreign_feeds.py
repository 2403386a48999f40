"""Simulated plants under other makers' names, in other languages, units, layouts and formats."""

import json
import math
import shlex
import subprocess
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.cli.calling import call, squeezed
from tests.files.reading import workbook
from tests.setup.drafting import asked, draft, filled, is_marked, known_share, replayed, wiring, write_csv
from tests.support.mqtt import Peer
from tests.support.replay import START_S
from tests.support.servers import Mosquitto, program
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message
from thermowatch.files.recording import write_recording
from thermowatch.formats import open_format
from thermowatch.formats.source import Source
from thermowatch.formats.times import iso_time
from thermowatch.setup import columns as columns_module
from thermowatch.setup import from_messages, from_tables
from thermowatch.setup.plant_file import survey_files
from thermowatch.sim.plant import simulate

PROBES = [f"T{n:02}" for n in range(1, 15)]
AIR = ("air_in_temperature", "air_out_temperature", "valve", "fan_speed", "fan_on")
COIL = ("air_in_temperature", "air_in_humidity", "air_flow", "water_in_temperature", "water_flow")
COIL += ("water_out_temperature", "air_out_temperature")
PLATE = tuple(f"{side}_{end}" for side in ("hot", "cold") for end in ("in_temperature", "out_temperature", "flow"))
TOWER = ("dry_bulb", "dew_point", "water_in_temperature", "water_out_temperature", "water_flow", "fan_speed")
TANK = ("flow", "warm_pipe_temperature", "cold_pipe_temperature")


@cache
def simulated(example):
    """The times, and each signal's first binding and readings; a probe goes by its field."""
    plant = parse_plant(example_plant([example]).replace('"1m"', '"15m"'))
    moments = list(simulate(plant, START_S, 86_400))
    bindings = {b.field if b.field in PROBES else b.signal.name: b for b in plant.assets[example].bindings[::-1]}
    series = {name: [each.fields[example].get(b.field) for each in moments] for name, b in bindings.items()}
    return [each.time_s for each in moments], bindings, series


def columns(example, signals, names, fahrenheit=False):
    times_s, bindings, series = simulated(example)
    made = {}
    for signal, name in zip(signals, names, strict=True):
        is_converted = fahrenheit and bindings[signal].signal.quantity == "temperature"
        made[name] = [round(value * 1.8 + 32 if is_converted else value, 2) for value in series[signal]]
    return times_s, made


def wide(path, times_s, made, **options):
    return write_csv(path, [["time", *made], *zip(map(iso_time, times_s), *made.values(), strict=True)], **options)


NAMES = {
    ("air_handler", AIR): [
        "MA-T|DA-T|CLG-O Valve|SF-SPD|SF-S Status",
        "B12.AHU3.MAT|B12.AHU3.SAT|B12.AHU3.CHWV|B12.AHU3.SF.VFD|B12.AHU3.SF.SS",
        "Mischlufttemperatur|Zulufttemperatur|Kühlerventil|Zuluftventilator Drehzahl|Ventilator Betrieb",
        "CTA T° mélange|CTA T° soufflage|CTA vanne froid|CTA vitesse ventilateur|CTA marche ventilateur",
        "混风温度|送风温度|冷水阀开度|风机转速|风机状态",
    ],
    ("exchanger", COIL): [
        "On Coil Temp|On Coil RH|Air Flow|CHW Flow Temp|CHW Flow Rate|CHW Return Temp|Off Coil Temp",
        "EAT|EnteringAirRH|SupplyAirFlow|CHWS Temp|CHW Flow|CHWR Temp|LAT",
        "T aire entrada|HR aire entrada|Caudal aire|T agua ida|Caudal agua|T agua retorno|T aire salida",
    ],
    ("liquid_exchanger", PLATE): [
        "Primär Vorlauf|Primär Rücklauf|Primär Durchfluss|Sekundär Rücklauf|Sekundär Vorlauf|Sekundär Durchfluss",
        "HX1.B.InletTemp|HX1.B.OutletTemp|HX1.B.Flow|HX1.A.InletTemp|HX1.A.OutletTemp|HX1.A.Flow",
    ],
    ("tower", TOWER): [
        "OAT|OA Dewpoint|CT-1 CWR Temp|CT-1 CWS Temp|CT-1 CW Flow|CT-1 Fan VFD",
        "Außentemperatur|Taupunkt|Kühlturm Eintritt|Kühlturm Austritt|Kühlturm Volumenstrom|Lüfterdrehzahl",
        "T esterna|Punto di rugiada|Torre acqua ingresso|Torre acqua uscita|Portata acqua|Velocità ventilatore",
    ],
}


@pytest.mark.parametrize(("example", "signals", "names"), [(*key, each) for key in NAMES for each in NAMES[key]])
def test_names_are_matched_by_their_words(tmp_path, example, signals, names):
    times_s, made = columns(example, signals, names.split("|"))
    beside = {f"{next(iter(made))} Setpoint": [21.0] * len(times_s), "Damper": [30.0] * len(times_s)}
    text = draft(tmp_path, wide(tmp_path / "a.csv", times_s, dict(sorted((made | beside).items()))))
    assert asked(text) <= {"unit", "temperature_unit"}
    assert wiring(filled(text, {"": "m3/h"}, temperature_unit="degC")) == dict(zip(signals, made, strict=True))


def tank(names, fahrenheit=False):
    return columns("tank", [*PROBES[1::3], *TANK], names, fahrenheit)


GERMAN = [*(f"Puffer Fühler {n}" for n in range(5, 0, -1)), "Durchfluss", "Rücklauf", "Vorlauf"]
PLAIN = [*(f"T{n}" for n in range(1, 6)), "flow", "warm_pipe", "cold_pipe"]


def as_tank(names):
    return {"probes": list(names[:5]), **dict(zip(TANK, names[5:], strict=True))}


def test_a_long_table_with_stated_units_and_a_string_that_counts_down(tmp_path):
    times_s, made = tank(GERMAN)
    rows = [
        [f"{13 + at // 96}.07.2026 {at % 96 // 4:02}:{at % 4 * 15:02}", name, str(values[at]).replace(".", ","), unit]
        for (name, values), unit in zip(made.items(), ["°C"] * 5 + ["m³/h", "°C", "°C"], strict=True)
        for at in range(len(times_s))
    ]
    head = [["Trendbericht", "Gebäude 4"], [], ["Zeitstempel", "Datenpunkt", "Wert", "Einheit"]]
    text = draft(tmp_path, path := write_csv(tmp_path / "a.csv", [*head, *rows], delimiter=";", encoding="cp1252"))
    assert asked(text) == {"encoding", "timezone", "height_m", "diameter_m"}
    assert wiring(text := filled(text, encoding="cp1252")) == as_tank(GERMAN)
    assert known_share(replayed(text, path)["tank"], "state_of_charge_ratio") == 1


def test_fahrenheit_that_could_be_a_hot_tank_is_asked_for_and_so_is_all_that_rests_on_it(tmp_path):
    text = draft(tmp_path, wide(tmp_path / "a.csv", *tank(PLAIN, fahrenheit=True)))
    assert asked(text) >= {"temperature_unit", "cold_c", "warm_c", "scale"}


def test_a_workbook_with_a_sheet_for_each_unit_and_one_of_notes(tmp_path):
    times_s, made = columns("air_handler", AIR, ["MAT", "SAT", "CHWV", "SF Speed", "SF Status"], fahrenheit=True)
    made["CHWV"] = [value / 100 for value in made["CHWV"]]
    rows = [["Time", *made], ["", "°F", "°F", "", "%", ""], *zip(map(iso_time, times_s), *made.values(), strict=True)]
    path = workbook(tmp_path / "a.xlsx", {"Notes": [["Exported by", "operator"]], "AHU 1": rows, "AHU 2": rows})
    text = draft(tmp_path, path)
    assert not asked(text) and 'signals.valve = { field = "CHWV", unit = "ratio" }' in text and "each = " in text
    assert [known_share(each, "regime") for each in replayed(text, path).values()] == [1, 1]


def test_a_folder_with_a_file_for_each_sensor(tmp_path, capsys):
    (folder := tmp_path / "the export").mkdir()
    times_s, made = tank(PLAIN)
    paths = [wide(folder / f"{name}.csv", times_s[:8], {"value": values[:8]}) for name, values in made.items()]
    text = filled(draft(tmp_path, folder), {"flow": "m3/h"}, scale=1, cold_c=5, warm_c=13)
    assert wiring(text) == as_tank(PLAIN) and replayed(text, *paths)["tank"][-1].status == "ok"
    assert shlex.split(squeezed(capsys))[-1] == f"{folder}/*.csv", "the check that it advises has all the files"


def test_many_files_share_the_limit_and_some_days_are_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(from_tables, "MAX_READINGS", 2000)
    times_s, made = tank(PLAIN)
    days = [wide(tmp_path / f"{day}.csv", [each + day * 86_400 for each in times_s], made) for day in range(10)]
    last = wide(tmp_path / "last.csv", times_s, {"ambient": made["T1"]})
    fields = {field.name: field for field in survey_files([*days, last]).fields}
    assert sum(len(field.samples) for field in fields.values()) < 2 * 2000
    assert {each + 86_400 for each in times_s} <= fields["T1"].samples.keys() and len(fields["ambient"].samples) == 96


def test_a_file_name_that_is_no_text_is_refused_only_if_the_plant_file_needs_it(tmp_path, capsys):
    times_s, made = tank(PLAIN)
    assert "[assets.tank]" in draft(tmp_path, wide(tmp_path / "K\udcfchl.csv", times_s, made))
    (folder := tmp_path / "export").mkdir()
    for name in PLAIN[:3]:
        wide(folder / f"K\udcfchl {name}.csv", times_s, {"value": made[name]})
    assert call("init", tmp_path / "none.toml", "--from", folder) == 2
    assert "rename the file" in squeezed(capsys) and not (tmp_path / "none.toml").exists()


@pytest.mark.parametrize(("code", "count"), [(-127, 10), (85, 10), (3276.7, 30), (-9999, 96)])
def test_a_probes_error_codes_spoil_neither_the_order_nor_the_design(tmp_path, code, count):
    times_s, made = tank(PLAIN)
    made["T4"][:count] = [code] * count
    text = draft(tmp_path, wide(tmp_path / "a.csv", times_s, made))
    assert asked(text) == {"height_m", "diameter_m", "unit"} and not is_marked(text, "probes")
    assert "cold_c = 5\n" in text and "warm_c = 13\n" in text
    is_dead = count == len(times_s)
    assert wiring(filled(text, {"flow": "m3/h"}))["probes"] == [
        name for name in PLAIN[:5] if name != "T4" or not is_dead
    ]
    assert (f"Not used: 'T4' (reads the error code {code})" in text) == is_dead


def test_a_whole_plant_in_one_table(tmp_path):
    times_s, tanks = tank([f"Tank{{}}_{name}" for name in PLAIN])
    _, towers = columns("tower", TOWER, NAMES["tower", TOWER][0].replace("CT-1", "CT-{}").split("|"))
    _, plate = columns("liquid_exchanger", PLATE, NAMES["liquid_exchanger", PLATE][1].split("|"))
    made = {name.format(unit): values for unit in (1, 2) for name, values in (tanks | towers).items()} | plate
    text = filled(draft(tmp_path, wide(tmp_path / "a.csv", times_s, made)), {"": "m3/h"})
    assert text.count("each = ") == 2 and len(parse_plant(text).assets) == 5
    assert wiring(text, "tower-2") == dict(zip(TOWER, (name.format(2) for name in towers), strict=True))
    assert wiring(text, "tank-2").items() >= as_tank([name.format(2) for name in tanks]).items()


def test_changes_alone_one_series_after_another_with_a_column_of_devices(tmp_path, monkeypatch):
    monkeypatch.setattr(columns_module, "_FIRST_CELLS", 100)  # so that the first rows show only one series
    monkeypatch.setattr(columns_module, "_STRIDE", 7)
    times_s, made = columns("air_handler", AIR, ["mat", "sat", "chwv", "fan_speed", "fan_status"])
    rows = [
        [plant, name, value, iso_time(times_s[at])]
        for plant in ("Nord", "Süd")
        for name, values in made.items()
        for at, value in enumerate(values)
        if not at or value != values[at - 1]
    ]
    text = draft(tmp_path, path := write_csv(tmp_path / "a.csv", [["Anlage", "entity", "state", "changed"], *rows]))
    assert not asked(text) and is_marked(text, "change_only")
    results = replayed(text, path)
    assert {name: each[-1].status for name, each in results.items()} == {"coil-Nord": "ok", "coil-Süd": "ok"}


SOURCES = {
    "value": ({"format": "value"}, "site/{unit}/{name}"),
    "sparkplug": ({"format": "sparkplug", "topic": "spBv1.0/site/#"}, "site/edge/{unit}/{name}"),
    "kepware": ({"format": "kepware", "topic": "kep"}, "Plant.{unit}.{name}"),
    "opcua": ({"format": "opcua", "topic": "ua/{unit}"}, "{name}"),
    "telegraf": ({"format": "telegraf", "topic": "telegraf/{unit}"}, "{name}"),
    "influx": ({"format": "influx", "topic": "line"}, "{name}_{unit}"),
    "json": ({"topic": "site/{unit}", "time": "ts"}, "{name}"),
    "points": ({"topic": "bms", "time": "zeit", "name_field": "tag", "value_field": "wert"}, "{unit}:{name}"),
}


def recording(path, messages):
    write_recording(path, sorted(messages, key=lambda message: message.arrival_s))
    return path


@pytest.mark.parametrize("way", SOURCES)
def test_like_units_in_each_format(tmp_path, way):
    keys, pattern = SOURCES[way]
    names = ["MixedAirTemp", "SupplyAirTemp", "CoolingValve", "FanSpeed", "FanStatus"]
    (times_s, made), writers, messages = columns("air_handler", AIR, names), {}, []
    for at in range(40, 52):
        for unit in ("AHU1", "AHU2", "AHU3"):
            source = Source(**{"topic": "#"} | {key: text.format(unit=unit) for key, text in keys.items()})
            fields = {pattern.format(unit=unit, name=name): values[at] for name, values in made.items()}
            sent = writers.setdefault(source.topic, open_format(source)).encode(times_s[at], fields)
            messages += [Message(topic, payload, times_s[at]) for topic, payload in sent]
    text = draft(tmp_path, path := recording(tmp_path / "a.jsonl", messages))
    assert not asked(text) and text.count("[assets.") == text.count("[sources.") == 1
    results = replayed(text, path)
    assert [known_share(each, "regime") for each in results.values()] == [1, 1, 1]
    assert wiring(text, list(results)[1]) == {
        s: pattern.format(unit="AHU2", name=n) for s, n in zip(AIR, names, strict=True)
    }


def test_a_topic_for_each_point_with_json_that_states_its_unit(tmp_path):
    times_s, made = tank(PLAIN, fahrenheit=True)
    messages = [
        Message(f"tes/{name}", json.dumps({"value": value, "unit": unit, "ts": time_s}).encode(), time_s)
        for (name, values), unit in zip(made.items(), ["degF"] * 5 + ["m3/h", "degF", "degF"], strict=True)
        for time_s, value in zip(times_s, values, strict=True)
    ]
    text = draft(tmp_path, recording(tmp_path / "a.jsonl", messages))
    assert asked(text) == {"height_m", "diameter_m"}
    assert wiring(filled(text)) == as_tank([f"value@tes/{name}" for name in PLAIN])
    assert parse_plant(filled(text)).assets["tank"].settings.cold_c == pytest.approx(5, abs=1)


def test_devices_that_share_a_topic_are_kept_apart(tmp_path):
    times_s, made = columns("air_handler", AIR[:2], ["mat", "sat"])
    points = [{name: {"value": values[at], "status": "ok"} for name, values in made.items()} for at in range(40, 48)]
    messages = [
        Message("gw", json.dumps({"t": time_s, "node": node, **values}).encode(), time_s)
        for time_s, values in zip(times_s, points, strict=False)
        for node in ("east", "west")
    ]
    text = draft(tmp_path, recording(tmp_path / "a.jsonl", messages))
    assert wiring(text, "coil-west")["air_in_temperature"] == "mat.value@node=west"
    source = parse_plant(text).sources["gw"]
    assert (source.time, source.quality_field) == ("t", "status")


def test_a_tower_takes_its_weather_from_a_stations_outdoor_sensors(tmp_path):
    times_s, made = columns("tower", TOWER[:4], ["outTemp_F", "dewpoint_F", "hot", "cold"], fahrenheit=True)
    now = [{"inTemp_F": 70.5} | {name: values[at] for name, values in made.items()} for at in range(8)]
    messages = [
        Message(topic, json.dumps({name: values[name] for name in names}).encode(), time_s)
        for time_s, values in zip(times_s, now, strict=False)
        for topic, names in {"weather/loop": [*values][:3], "plant/tower": [*values][3:]}.items()
    ]
    text = draft(tmp_path, recording(tmp_path / "a.jsonl", messages))
    assert [field.partition("@")[0] for field in wiring(text).values()] == list(made)


def test_probes_that_go_by_serial_numbers_are_ordered_by_warmth_and_marked(tmp_path):
    ids = ["3C01F0963A11", "0316A2794BFF", "AA0117B2C3D4", "0119113F2E8C", "28FF641E8216"]
    times_s, made = columns("tank", PROBES[1::3], [f"{each}.Temperature" for each in ids])
    writer = open_format(Source(topic="tele/boiler/SENSOR", format="tasmota"))
    messages = [
        Message(*writer.encode(time_s, {name: values[at] for name, values in made.items()})[0], time_s)
        for at, time_s in enumerate(times_s)
    ]
    text = draft(tmp_path, recording(tmp_path / "a.jsonl", messages))
    assert wiring(filled(text)) == {"probes": list(made)} and is_marked(text, "probes")


def test_what_is_not_there_or_is_there_twice_is_asked_for(tmp_path, capsys):
    path = wide(tmp_path / "a.csv", *columns("air_handler", AIR[:2], ["AI 7", "x"]))
    assert call("init", tmp_path / "none.toml", "--from", path) == 2
    assert "no kind of asset shows in 'AI 7', 'x'; name it with --kind" in squeezed(capsys)
    assert not (tmp_path / "none.toml").exists()
    text = draft(tmp_path, path, "--kind", "air_handler")
    assert asked(text) == {"air_in_temperature", "air_out_temperature"} and "Not used: 'AI 7' (reads" in text
    path = wide(tmp_path / "b.csv", *columns("air_handler", [*AIR[:2], AIR[1]], ["MAT", "SAT old", "SAT new"]))
    assert "FILL IN: one of 'SAT old', 'SAT new'" in draft(tmp_path, path)


@settings(max_examples=15)
@given(
    junk=st.text(st.sampled_from("\"'\\\n\r\t#=[]{}.\x7f\u2028é ") | st.characters(categories=("P", "S")), max_size=6),
    order=st.permutations(range(8)),
    counts_down=st.booleans(),
    sign=st.sampled_from([1, -1]),
    in_kelvin=st.booleans(),
)
def test_any_spelling_order_sign_and_unit_give_the_same_tank(
    tmp_path_factory, junk, order, counts_down, sign, in_kelvin
):
    names = [f"{junk} {name}" for name in [*PLAIN[:5][:: -1 if counts_down else 1], *PLAIN[5:]]]
    times_s, made = tank(names)
    made = {n: [sign * v if n.endswith("flow") else v + 273.15 * in_kelvin for v in made[n]] for n in names}
    shuffled = [names[at] for at in order]
    messages = [
        Message("a", json.dumps({"time": time_s} | {name: made[name][at] for name in shuffled}).encode(), time_s)
        for at, time_s in enumerate(times_s)
    ]
    folder = tmp_path_factory.mktemp("any")
    text = filled(draft(folder, recording(folder / "a.jsonl", messages)), {"flow": "m3/h"})
    assert wiring(text) == as_tank(names)
    probe, *_, flow = (b for b in parse_plant(text).assets["tank"].bindings if "pipe" not in b.signal.name)
    assert (probe.unit, math.copysign(1, flow.gain)) == ("K" if in_kelvin else "degC", sign)


def test_a_login_is_used_and_its_password_is_never_shown(tmp_path, capsys, monkeypatch):
    (tmp_path / "passwords").write_text("op:s3@cr/et\n")
    subprocess.run([program("mosquitto_passwd"), "-U", tmp_path / "passwords"], check=True)
    with (
        Mosquitto(tmp_path, f"allow_anonymous false\npassword_file {tmp_path / 'passwords'}") as broker,
        Peer(broker.port, prepare=lambda client: client.username_pw_set("op", "s3@cr/et")) as gateway,
    ):
        gateway.publish("site/ahu", {"MAT": 75.2, "SAT": 55.4}, retain=True)
        host = broker.url.removeprefix("mqtt://")
        monkeypatch.setattr(from_messages, "MAX_MESSAGES", 1)  # or it would listen for an hour
        text = draft(tmp_path, f"mqtt://op:s3%40cr%2Fet@{host}/site/#", "--duration", "1h")
        assert parse_plant(text).mqtt.username == "op" and is_marked(text, "period")
        for url, status in [
            ("mqtt://op:s3wrong@{}/#", 1),
            ("mqtt://op:s3@cr/et@{}/#", 2),
            ("tcp://op:s3@{}", 2),
            ("op:s3@{}", 2),
        ]:
            assert call("init", tmp_path / "no.toml", "--from", url.format(host)) == status
    assert "s3" not in text + squeezed(capsys) and not (tmp_path / "no.toml").exists()


def test_a_draw_meter_that_never_moves_is_still_a_draw_meter(tmp_path):
    header = ["time", "Tank top", "Tank middle", "Tank bottom", "Draw flow (L/min)"]
    rows = [[f"2026-07-01T{hour:02}:00:00Z", 60 - hour / 9, 50 - hour / 9, 30 - hour / 9, 0] for hour in range(24)]
    text = draft(tmp_path, write_csv(tmp_path / "idle.csv", [header, *rows]), "--kind", "tank")
    assert "signals.discharge_flow = " in text and "scale" not in text
