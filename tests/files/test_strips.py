"""Tables with a column of times before each value."""

import pytest

from tests.files.reading import plant, read, write

pytestmark = pytest.mark.usefixtures("toy")


def at(minute):
    return f"2026-07-01 00:{minute:02}"


def test_series_of_different_lengths_over_many_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("thermowatch.files.body._CELLS_IN_A_BATCH", 5)
    rows = (f"{at(n)},{n}," + (f"{at(2 * n)},{-n}\n" if n < 5 else ",\n") for n in range(20))
    found, left_out = read(plant(), write(tmp_path / "a.csv", "time,T01,time,flow\n" + "".join(rows)))
    assert [(time_s, row["T01"]) for time_s, row in found] == [(60 * n, n) for n in range(20)]
    assert [(time_s, row["flow"]) for time_s, row in found if "flow" in row] == [(120 * n, -n) for n in range(5)]
    assert not left_out


def test_a_shared_date_and_a_quality_under_its_own_time(tmp_path):
    text = "date,time,T01,time,flow,time,T01.Quality\n2026-07-01,00:00,4,00:01,5,00:00,Bad\n"
    found, _ = read(plant(), write(tmp_path / "a.csv", text))
    assert found[1] == (60, {"flow": 5}) and isinstance(found[0][1]["T01"], str)


def test_a_later_header_in_another_order_keeps_each_value_with_its_time(tmp_path):
    text = f"time,T01,time,flow\n{at(0)},1,{at(1)},2\ntime,flow,time,T01\n{at(2)},3,{at(3)},4\n"
    found, _ = read(plant(), write(tmp_path / "a.csv", text))
    assert found == [(0, {"T01": 1}), (60, {"flow": 2}), (120, {"flow": 3}), (180, {"T01": 4})]


def test_a_time_after_each_value(tmp_path):
    text = f"T01,time,flow,time\n1,{at(0)},2,{at(1)}\nflow,time,T01,time\n3,{at(2)},4,{at(3)}\n"
    found, _ = read(plant(), write(tmp_path / "a.csv", text))
    assert found == [(0, {"T01": 1}), (60, {"flow": 2}), (120, {"flow": 3}), (180, {"T01": 4})]
