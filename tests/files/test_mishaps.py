"""Tables with no header, with dates that a spreadsheet has swapped, and with units and statuses in their cells."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.files.reading import plant, read, workbook, write
from thermowatch.files.errors import FileError

pytestmark = pytest.mark.usefixtures("toy")
COLUMNS = 'timezone = "UTC"\ncolumns = ["time", "T01", "", "flow"]'
BARE = "2026-07-01 00:00,4.5,x,30\n2026-07-01 00:01,4.25,x,31\n"
ROWS = [(0, {"T01": 4.5, "flow": 30}), (60, {"T01": 4.25, "flow": 31})]
HEADLESS = {
    "plain": BARE,
    "german": BARE.replace(",", ";").replace(".", ","),
    "german, all numbers": BARE.replace(",", ";").replace(".", ",").replace("x", "1,5"),
    "under a title": f"Logger 7,cellar\nExported,2026-07-02\n\n{BARE}",
    "epoch": BARE.replace("2026-07-01 00:00", "1782864000").replace("2026-07-01 00:01", "1782864060"),
    "a separator at each end": BARE.replace("\n", ",\n"),
}


@pytest.mark.parametrize("text", HEADLESS.values(), ids=HEADLESS)
def test_a_table_with_no_header_is_read_once_its_columns_are_named(tmp_path, text):
    path = write(tmp_path / "a.csv", text)
    with pytest.raises(FileError, match=r'no header row.*columns = \["time", "T01", "flow"\]'):
        read(plant(), path)
    assert read(plant(COLUMNS), path)[0] == ROWS
    with pytest.raises(FileError, match="`columns` names 3 columns, but this row has 4"):
        read(plant(COLUMNS.replace('"", ', "")), path)


def test_a_header_goes_before_columns_and_may_be_numbers(tmp_path):
    path = write(tmp_path / "a.csv", "time,flow,note,T01\n2026-07-01 00:00,30,x,4.5\n")
    assert read(plant(COLUMNS), path)[0] == ROWS[:1]
    with pytest.raises(FileError, match="none of the fields"):
        read(plant(), write(path, "Zeit,101,102\n2026-07-01 00:00,4.5,30\n"))


def test_a_long_table_with_no_header(tmp_path):
    path = write(tmp_path / "a.csv", "T01,2026-07-01 00:00,4.5\nflow,2026-07-01 00:00,30\n")
    assert read(plant('timezone = "UTC"\ncolumns = ["tag", "time", "value"]'), path)[0] == ROWS[:1]


@pytest.mark.parametrize("seed", range(60))
def test_dates_that_a_spreadsheet_has_swapped_are_refused_and_those_that_it_has_only_respelled_are_read(tmp_path, seed):
    rng, is_swapped = random.Random(seed), seed % 2
    own = rng.choice(["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d.%m.%Y %H:%M"])
    theirs = rng.choice(["%Y-%m-%d %H:%M:%S", "%d-%b-%y %H:%M", own, "workbook"])
    start = datetime(2026, rng.randint(1, 11), rng.choice([3, 10, 11, 20]), tzinfo=UTC)
    times = [start + timedelta(hours=12 * n) for n in range(2 * rng.choice([16, 40, 400]))][:: rng.choice([1, -1])]

    def cell(moment):
        if moment.day > 12:
            return moment.strftime(own)
        moment = moment.replace(month=moment.day, day=moment.month) if is_swapped else moment
        return (moment.timestamp() / 86_400 + 25_569, "datetime") if theirs == "workbook" else moment.strftime(theirs)

    rows = [["time", "T01"], *([cell(moment), "4.5"] for moment in times)]
    if theirs == "workbook":
        path = workbook(tmp_path / "a.xlsx", {"log": rows})
    else:
        path = write(tmp_path / "a.csv", "\n".join(map(",".join, rows)))
    made = plant(f'timezone = "UTC"\ntime_format = "{own}"')
    if is_swapped:
        with pytest.raises(FileError, match="day and month are swapped in some of its dates"):
            read(made, path)
    else:
        assert [time_s for time_s, _ in read(made, path, start_s=0)[0]] == sorted(map(datetime.timestamp, times))


def test_readings_on_the_first_of_each_month_are_no_swap(tmp_path):
    text = "time,T01\n" + "".join(f"2026-{month:02}-01,4\n" for month in range(1, 13))
    assert len(read(plant(), write(tmp_path / "a.csv", text))[0]) == 12


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        ("41 °F,", 5),
        ("41,F", 5),
        ("278.15 K,°C", 5),
        ("5 °C {ok},", 5),
        ("5;ok,-", 5),
        ("0;fault,", "bad quality"),
        ("5 kW,", "sent in 'kW', not in degC"),
        ("5,Ré", "sent in 'Ré', not in degC"),
    ],
)
def test_a_cells_own_unit_and_status(tmp_path, cells, value):
    path = write(tmp_path / "a.csv", f"time,tag,value,unit\n2026-07-01,T01,{cells}\n")
    assert read(plant(), path)[0] == [(0, {"T01": value})]


def test_the_plant_file_settles_an_ambiguous_heading_by_naming_one_of_its_meanings(tmp_path):
    path = write(tmp_path / "a.csv", "time,flow (Mgal/h)\n2026-07-01,3\n")
    assert read(plant(signals='t = "T01"\nflow = { field = "flow", unit = "kgal/h" }'), path)[0] == [(0, {"flow": 3})]
