import gzip
import tracemalloc

import pytest

from tests.files.reading import plant, read, workbook, write
from tests.support.replay import START_S
from thermowatch.files import series, sheets
from thermowatch.files.errors import FileError
from thermowatch.files.records import read_records
from thermowatch.files.streams import MAX_LINE_LENGTH

pytestmark = pytest.mark.usefixtures("toy")
TABLE = b"time,T01\n2026-07-01,4\n"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", lambda: TABLE + b"1" * (MAX_LINE_LENGTH + 1), "line 3: a line may hold 8 MB"),
        ("a.csv.gz", lambda: gzip.compress(TABLE + (b" " * 100_000 + b"\n") * 300), "over 500 times its size"),
        ("a.csv.gz", lambda: gzip.compress(TABLE)[:-9], "cut off"),
        ("a.csv.gz", lambda: TABLE, "not sound gzip"),
        ("a.csv", lambda: b"title\n" * sheets.MAX_HEAD_ROWS + TABLE, "no header"),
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
    monkeypatch.setattr(sheets, "MAX_WORKBOOK_BYTES", 1000)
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
