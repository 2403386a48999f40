import csv
import json
from pathlib import Path

import pytest

from tests.cli.calling import call, squeezed
from tests.support.replay import START_S
from tests.support.toy import toy_plant
from thermowatch.engine.examples import example_plant
from thermowatch.engine.records import Message
from thermowatch.files.recording import RecordingWriter

TEMPERATURES = [20, 35, 35, 35, "I/O Timeout", 20]


@pytest.fixture(autouse=True)
def folder(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plant.toml").write_text(toy_plant(signals='t = "t"\nflow = { field = "flow", unit = "L/s" }'))
    rows = (f"2026-07-01T00:0{minute}:00Z,{value},1\n" for minute, value in enumerate(TEMPERATURES))
    Path("day.csv").write_text("time,t,flow_1\n" + "".join(rows))


def record(*messages):
    with RecordingWriter(Path("feed.jsonl")) as writer:
        for topic, payload in messages:
            writer.write(Message(topic, payload, START_S))


def test_results_and_the_summary(capsys):
    assert call("replay", "plant.toml", "day.csv", "--out", "out.jsonl") == 0
    results = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [result["values"]["t_celsius"] for result in results] == [20, 35, 35, 35, None, 20]
    summary = squeezed(capsys)
    for words in (
        "a 0 5 1 2026-07-01T00:00:00Z to 2026-07-01T00:05:00Z",
        "a hot 1 2026-07-01T00:03:00Z It is 35 °C",
        "s accepted 6",
        "1 day.csv: cells that hold 'I/O Timeout' for a number",
        "s flow did you mean 'flow_1'?",
    ):
        assert words in summary
    assert sorted(path.name for path in Path().iterdir()) == ["day.csv", "out.jsonl", "plant.toml"]


def test_users_text_is_no_formula_in_csv():
    text = toy_plant(signals='t = "t"\nflow = { field = "@SUM(A1)", unit = "L/s" }').replace(
        "assets.a", 'assets."=1+1"'
    )
    Path("plant.toml").write_text(text)
    Path("day.csv").write_text("time,t\n2026-07-01T00:00:00Z,-4\n")
    assert call("replay", "plant.toml", "day.csv", "--out", "out.csv") == 0
    (row,) = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert (row["asset"], row["bad_signals"], row["t_celsius"]) == ("'=1+1", "'@SUM(A1): no data", "-4.0")


def test_a_tanks_table_of_results_and_its_report():
    Path("plant.toml").write_text(example_plant(["tank"]))
    assert call("simulate", "plant.toml", "--duration", "10m", "--out", "tank.csv") == 0
    assert call("replay", "plant.toml", "tank.csv", "--out", "out.csv", "--report", "report.html") == 0
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["status"] for row in rows] == ["ok"] * 10
    assert float(rows[-1]["profile_celsius_at_0.5m"]) < float(rows[-1]["profile_celsius_at_13.5m"])
    assert "<html" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ([("plant/a", b'{"time": 0, "T": 4}')], "wants 't', which never came; did you mean 'T'?"),
        ([("plant/a", b'{"t": 4}')], "no field 'time'"),
        ([("plant/a", b"4.5")], 'format = "value"'),
        ([("elsewhere", b"{}")], "no message is on a source's `topic`"),
        ([], "no message came"),
    ],
)
def test_nothing_matched_is_an_error_that_keeps_the_earlier_results(capsys, messages, words):
    record(*messages)
    Path("out.jsonl").write_text("earlier")
    assert call("replay", "plant.toml", "feed.jsonl", "--out", "out.jsonl", "--force") == 2
    assert words in squeezed(capsys)
    assert Path("out.jsonl").read_text() == "earlier"
    assert not list(Path().glob(".*"))


def test_a_fault_late_in_a_file_keeps_the_earlier_results(capsys):
    Path("day.csv").write_text(
        Path("day.csv").read_text() + '2026-07-01T00:59:00Z,4.5,1\n2026-07-01T01:00:00Z,"4,5",1\n'
    )
    Path("out.jsonl").write_text("earlier")
    assert call("replay", "plant.toml", "day.csv", "--out", "out.jsonl", "--force") == 2
    assert "day.csv, line 9" in squeezed(capsys)
    assert Path("out.jsonl").read_text() == "earlier"


@pytest.mark.parametrize(
    "options",
    [
        ("--out", "./day.csv"),
        ("--out", "link.csv"),
        ("--out", "day.csv", "--force"),
        ("--report", "plant.toml"),
        ("--out", "x", "--report", "x"),
        ("--out", "no/x.csv"),
        ("--out", "x.xlsx"),
        ("--trained",),
    ],
)
def test_a_bad_call_changes_no_file(options):
    Path("link.csv").symlink_to("day.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert call("replay", "plant.toml", "day.csv", *options) == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
