import gzip
import tracemalloc
import zipfile

import pytest

from tests.files.reading import plant, read, workbook, write
from tests.support.replay import START_S
from tests.support.toy import toy_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError
from thermowatch.files import series, sheets
from thermowatch.files.errors import FileError
from thermowatch.files.records import read_records
from thermowatch.files.runs import read_columns
from thermowatch.files.streams import MAX_LINE_LENGTH, Lines

pytestmark = pytest.mark.usefixtures("toy")
TABLE = b"time,T01\n2026-07-01,4\n"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", lambda: TABLE + b"1" * (MAX_LINE_LENGTH + 1), "line 3: a line may hold 8 MB"),
        ("a.csv.gz", lambda: gzip.compress(TABLE + (b" " * 100_000 + b"\n") * 300), "over 500 times its size"),
        ("a.csv.gz", lambda: gzip.compress(TABLE)[:-9], "cut off"),
        ("a.csv.gz", lambda: TABLE, "not sound gzip"),
        ("a.csv", lambda: b"title\n" * sheets.MAX_HEAD_ROWS + TABLE, "no header.*first 2,000 rows"),
        ("a.csv", lambda: b"Site,North\n" * 3000 + TABLE, "header must be in the first 2,000 rows"),
        ("a.csv", lambda: b"time,T01" + b",x" * 100_000, "line 1: a table may have 100,000 columns"),
        ("a.csv", lambda: b"time,T01" + b",site" * 101, "100 columns at most may name the device"),
        ("a.csv", lambda: b"time,T01" + b"," * 20_000 + b"x\n" + b"2026-07-01,4\n" * 300, "100 times as long"),
        ("a.csv.gz", lambda: gzip.compress(TABLE + b"\n" * 2_000_000), "over 4 lines for each of its bytes"),
        ("a.gz", lambda: gzip.compress(b'{"thermowatch_recording":1}' + b"\n" * 2_000_000), "over 4 lines for each"),
        ("a.xlsx", lambda: TABLE, "not a workbook"),
    ],
)
def test_a_file_past_a_limit_or_damaged(tmp_path, name, content, words):
    with pytest.raises(FileError, match=words):
        read(plant(), write(tmp_path / name, content()))


def test_what_is_no_file(tmp_path):
    for path, words in ((tmp_path, "a folder"), (tmp_path / "a.csv", "No such file"), (tmp_path / "a.xlsx", "No such")):
        with pytest.raises(FileError, match=words):
            read(plant(), path)


def test_limits_on_workbooks(tmp_path, monkeypatch):
    rows = {"Data": [["time", "T01"], ["2026-07-01", 4]]}
    with pytest.raises(FileError, match="reaches XFD1048576"):
        read(plant(), workbook(tmp_path / "a.xlsx", rows, extent="A1:XFD1048576"))
    monkeypatch.setattr("thermowatch.files.extents.MAX_WORKBOOK_BYTES", 1000)
    with pytest.raises(FileError, match="may unpack to"):
        read(plant(), workbook(tmp_path / "b.xlsx", rows))


def test_the_limit_on_series(tmp_path, monkeypatch):
    monkeypatch.setattr(series, "MAX_KEYS", 3)
    with pytest.raises(FileError, match="3 wanted series at most"):
        read(plant(), write(tmp_path / "a.csv", "time,site,T01\n" + "".join(f"2026-07-01,{n},4\n" for n in range(4))))


@pytest.mark.parametrize("direction", [1, -1], ids=["in order", "newest first"])
def test_memory_does_not_grow_with_the_file(tmp_path, direction):
    made, peaks = plant(), []
    for count in (100, 2500, 10_000):
        lines = [f"{START_S + at:.0f},4.5,{at}\n" for at in range(count)][::direction]
        path = write(tmp_path / "a.csv", "time,T01,flow\n" + "".join(lines))
        tracemalloc.start()
        assert sum(1 for _ in read_records(made, [path])) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 50_000


def test_more_files_than_can_be_open_at_once(tmp_path):
    resource = pytest.importorskip("resource")
    paths = [write(tmp_path / f"{n}.csv", f"time,T01\n{START_S + n},4\n{START_S + n + 0.5},4\n") for n in range(150)]
    made, limits = plant(), resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (120, limits[1]))
    try:
        assert len(read(made, *paths)[0]) == 300
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_sheet_that_understates_its_size_or_sheets_that_add_up(tmp_path):
    rows = [["time", "T01"], ["2026-07-01", 4]]
    far = workbook(tmp_path / "a.xlsx", {"Data": [*rows, *[[]] * 1300, [7]]})
    with zipfile.ZipFile(far) as sound, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as changed:
        for name in sound.namelist():
            changed.writestr(name, sound.read(name).replace(b'"A1303"', b'"XFD1303"'))
    with pytest.raises(FileError, match="reaches XFD1303, over 20,000,000 cells"):
        read(plant(), tmp_path / "b.xlsx")
    with pytest.raises(FileError, match="20,000,000 cells in all"):
        read(plant(), workbook(tmp_path / "c.xlsx", {"One": rows, "Two": rows}, extent="A1:Z500000"))


def test_a_table_of_runs_past_its_limits(tmp_path):
    header = ",".join(f"x{n}" for n in range(3000))
    with pytest.raises(FileError, match="5,000,000 cells at most"):
        read_columns(write(tmp_path / "a.csv", f"{header}\n" + "1\n" * 1700))
    with pytest.raises(FileError, match="first 2,000 rows"):
        read_columns(write(tmp_path / "a.csv", "1\n" * 3000 + "re\n1\n"))


def test_a_spreadsheets_million_empty_rows_are_within_the_limits(tmp_path):
    path = write(tmp_path / "a.csv.gz", gzip.compress(TABLE + b",\n" * (2**20 - 2)))
    assert sum(1 for _ in Lines(path, None)) == 2**20


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        (lambda: "[assets.b]\nkind" + ".x" * 2000 + " = 1", "line 11: tables and lists may be nested 30 deep"),
        (lambda: '[assets."b{}"]\neach = [1]\nx = ' + "[" * 40 + "]" * 40, "nested 30 deep"),
        (lambda: "[assets.b]\nx = " + "[" * 5000 + "]" * 5000, "nested 30 deep"),
        (lambda: "[assets.b]\nx = " + "1" * 5000, "not valid TOML"),
        (lambda: '[assets."b{}"]\neach = { from = 1, to = 20000 }\nx = "%s"' % ("y" * 6000), "100 MB of tables"),
        (
            lambda: "".join(f'[assets."{c}{{}}"]\neach = {{ from = 1, to = 20000 }}\n' for c in "bcdef"),
            "100,000 assets",
        ),
    ],
)
def test_a_plant_file_past_a_limit(tables, words):
    with pytest.raises(PlantError, match=words):
        parse_plant(toy_plant() + tables())
