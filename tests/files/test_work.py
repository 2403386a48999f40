"""Work grows with a file's size and no faster. It is counted, not timed."""

import sys

import pytest

from tests.files.reading import plant, read, write
from tests.support.toy import toy_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.files import sheets
from thermowatch.files.runs import read_columns

pytestmark = pytest.mark.usefixtures("toy")
TIME = "2026-07-01T00:00:00Z"


@pytest.fixture
def work(monkeypatch):
    """Counts the calls, the cells read, and the comparisons of cells and of column numbers, as a search makes them."""
    done = [0]

    def counted(base):
        def equals(self, other):
            done[0] += 1
            return base.__eq__(self, other)

        return type("Counted", (base,), {"__eq__": equals, "__hash__": base.__hash__})

    text, number, reader = counted(str), counted(int), sheets.csv.reader
    text.strip = text.lower = lambda self, *_: self

    class Reader:
        def __init__(self, *arguments, **options):
            self.rows, self.line_num = reader(*arguments, **options), 0

        def __iter__(self):
            for cells in self.rows:
                self.line_num = self.rows.line_num
                yield [text(cell) for cell in cells]

    monkeypatch.setattr(sheets.csv, "reader", Reader)
    monkeypatch.setattr(
        "thermowatch.files.layout.enumerate",
        lambda items: ((number(at), item) for at, item in enumerate(items)),
        raising=False,
    )

    def measure(action):
        done[0] = 0
        sys.setprofile(lambda *_: done.__setitem__(0, done[0] + 1))
        try:
            action()
        finally:
            sys.setprofile(None)
        return done[0]

    return measure


def assets(count, field):
    table = f'[assets."a{{}}"]\neach = {{ from = 1, to = {count} }}\nkind = "toy"\nsignals.t = "{field}"'
    return parse_plant(f"[sources.s]\n{table}")


def lines(*rows):
    return "".join(",".join(row) + "\n" for row in rows)


def wide(count):
    return plant(), lines(["time", "T01", *(f"x{n}" for n in range(count))], [TIME, *["4"] * (count + 1)])


def repeated_header(count):
    names, row = [f"x{n}" for n in range(count)], [TIME, *["4"] * (count + 1)]
    return plant(), lines(["time", "T01", *names], row, ["time", *names[::-1], "T01"], row)


def a_time_for_each_value(count):
    header = [name for n in range(1, count + 1) for name in ("seconds", f"t{n}")]
    return assets(count, "t{}"), lines(header, ["0", "4"] * count, ["60", "4"] * count)


def devices_that_share_a_name(count):
    rows = ([TIME, f"d{n}", "4"] for n in range(1, count + 1))
    return assets(count, "t@d{}"), lines(["time", "device", "t"], *rows)


@pytest.mark.parametrize("make", [wide, repeated_header, a_time_for_each_value, devices_that_share_a_name])
def test_a_table_four_times_the_size_is_four_times_the_work(tmp_path, work, make):
    counts = []
    for size in (2, 60, 240) if make is a_time_for_each_value else (2, 500, 2000):
        made, text = make(size)
        path = write(tmp_path / "a.csv", text)
        counts.append(work(lambda made=made, path=path: read(made, path)))
        assert len(read(made, path)[0][0][1]) == len(made.assets)
    assert counts[2] < 4.5 * counts[1]


def test_so_is_a_table_of_runs(tmp_path, work):
    paths = [write(tmp_path / f"{n}.csv", lines([f"x{at}" for at in range(n)], ["4"] * n)) for n in (500, 2000)]
    small, large = (work(lambda path=path: read_columns(path)) for path in paths)
    assert large < 4.5 * small


def test_a_long_chain_of_like_tables():
    chain = "".join(f'[assets.a{n}]\nlike = "a{n - 1 or ""}"\n' for n in range(1100, 0, -1))
    made = parse_plant(toy_plant(asset="size_m = 3") + chain)
    assert len(made.assets) == 1101 and made.assets["a1100"].settings.size_m == 3
