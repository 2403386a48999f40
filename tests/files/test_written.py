"""Tables that we write, and tables of runs."""

from types import SimpleNamespace

import pytest

from tests.files.reading import workbook, write
from tests.support.replay import START_S
from thermowatch.engine.plant import parse_plant
from thermowatch.files.errors import FileError
from thermowatch.files.records import read_records
from thermowatch.files.runs import column_names, read_columns
from thermowatch.files.table_writer import write_table

pytestmark = pytest.mark.usefixtures("toy")

PLANT = """
[sources.x]
time = "ts"
time_format = "%d/%m/%Y"
timezone = "Asia/Tokyo"
[sources.y]
decimal = ","
files = "elsewhere-*"
[sources."z{}"]
each = [1, 2]
[assets.x]
kind = "toy"
source = "x"
signals = { t = "=cmd(), \\"温度\\"", meter = "time" }
[assets.y]
kind = "toy"
source = "y"
signals.t = "u@north"
[assets."z{}"]
each = [1, 2]
kind = "toy"
source = "z{}"
signals.t = "t"
"""


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_a_written_table_reads_back(tmp_path, name):
    fields = {"x": {'=cmd(), "温度"': 1.234, "time": 3}, "y": {"u@north": 1.234}, "z1": {"t": 1e-7}, "z2": {"t": -4.0}}
    moments = [
        SimpleNamespace(time_s=START_S, fields=fields),
        SimpleNamespace(time_s=START_S + 0.5, fields={"z2": {"t": 5}}),
    ]
    plant = parse_plant(PLANT)
    write_table(tmp_path / name, plant, moments)
    found = {}
    for row in read_records(plant, [tmp_path / name]):
        found.setdefault(row.time_s, {})[row.source] = {field: value for field, _, value, _ in row.readings}
    assert found == {moment.time_s: moment.fields for moment in moments}
    assert name != "a.csv" or (tmp_path / name).read_text().startswith("time,\"'=cmd()")


RUNS = {"re": [1200.0, 950.5], "spacing": [2.5, None], "surface": ["dry", "Film"]}


@pytest.mark.parametrize(
    "text",
    [
        "Re,Spacing,Surface\n1200,2.5,dry\n950.5,,Film\n",
        "\ufeffRig 3, May\n\nRE ;Spacing;Surface;\n-;mm;;\n1.200;2,5;dry;\n;;;\n950,5;;Film;\n",
    ],
)
def test_a_table_of_runs(tmp_path, text):
    path = write(tmp_path / "runs.csv", text)
    assert read_columns(path) == RUNS
    assert column_names(path, ["re", "Spacing", "rows"]) == {"re", "Spacing"}


def test_runs_in_a_workbook(tmp_path):
    rows = [["Re", "Spacing", "Surface"], [1200, 2.5, "dry"], [950.5, None, "Film"]]
    assert read_columns(workbook(tmp_path / "runs.xlsx", {"Runs": rows})) == RUNS


def test_runs_in_doubt_and_files_that_are_no_runs(tmp_path):
    for text, words in (
        ("re;q\n1,200;3\n", "may be 1200 or 1.2"),
        ("re,Re\n1,2\n", "two columns"),
        ("a,b\n1,2,3", "3 cells"),
    ):
        with pytest.raises(FileError, match=words):
            read_columns(write(tmp_path / "runs.csv", text))
    assert column_names(write(tmp_path / "a.jsonl", '{"thermowatch_recording":1}\n'), ["re"]) == set()
