"""One table, as people and their programs save it."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files.reading import plant, read, workbook, write
from tests.support.replay import DAY_S, START_S
from thermowatch.files.errors import FileError

pytestmark = pytest.mark.usefixtures("toy")

JULY_25_S = START_S + 24 * DAY_S
CLEAN = "time,T01,flow\n2026-07-25 00:00:00,4.5,1234.5\n2026-07-25 13:05:00,4.125,-30\n"
ROWS = [(0, {"T01": 4.5, "flow": 1234.5}), (47100, {"T01": 4.125, "flow": -30})]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, FIRST, SECOND = CLEAN.splitlines(keepends=True)

SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "no last newline": CLEAN.strip(),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "decimal commas": "sep=;\n" + GERMAN,
    "grouped by points": GERMAN.replace("1234", "1.234"),
    "grouped by spaces": GERMAN.replace("1234", "1\u202f234"),
    "grouped by commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "typeset minus": CLEAN.replace("-30", "−30"),
    "ledger minus": CLEAN.replace("-30", "(30)"),
    "case and spaces": CLEAN.replace(HEADER, " TIME , t01 ,Flow\n"),
    "titles and totals": f'"Tank" report\nDate,2026-07-26\nTags:,T01,flow\n\n{CLEAN},,\nAverage,4.3,602\n',
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n\n"),
    "header again": HEADER + FIRST + HEADER + SECOND,
    "header again, reordered": HEADER + FIRST + "flow,time,T01\n-30,2026-07-25 13:05:00,4.125\n",
    "newest first": HEADER + SECOND + FIRST,
    "a row twice": CLEAN + FIRST,
    "units in cells": CLEAN.replace(",4.5,", ",4.5 °C,").replace("4.125", "4.125ºC").replace("-30", "-30 l/s"),
    "units in the header": CLEAN.replace(HEADER, 'Time (UTC),"T01\n(deg C)",flow [L/s]\n'),
    "a row of units": CLEAN.replace(HEADER, HEADER + ",°C,L/s\n"),
    "day first": GERMAN.replace("2026-07-25", "25.07.26").replace("time", "Zeitstempel"),
    "month first": CLEAN.replace("2026-07-25 00:00:00", "7/25/2026 12:00 AM").replace("2026-07-25 13", "7/25/2026 13"),
    "date and time apart": CLEAN.replace("time", "Date,Time").replace(" ", ","),
    "datum und uhrzeit": GERMAN.replace("time", "Datum;Uhrzeit").replace("2026-07-25 ", "25.07.2026;"),
    "unnamed time column": CLEAN.replace("time", ""),
    "unnamed first and last": CLEAN.replace("time", "").replace("\n", ",\n"),
    "epoch": CLEAN.replace("2026-07-25 00:00:00", "1784937600000").replace("2026-07-25 13:05:00", "1784984700000"),
    "a time for each tag": "time,T01,time,flow\n"
    + "".join(line.rpartition(",")[0] + f",{line[:19]}," + line.rpartition(",")[2] for line in (FIRST, SECOND)),
    "long": "tag,value,timestamp\nT01,4.5,2026-07-25\nother,1,2026-07-25\nT01,4.125,2026-07-25 13:05\n"
    "flow,1234.5,2026-07-25\nflow,-30,2026-07-25 13:05\n",
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_rows(tmp_path, name):
    assert read(plant(), write(tmp_path / "a.csv", SAME[name]), start_s=JULY_25_S)[0] == ROWS


def test_gzip_and_a_stated_encoding(tmp_path):
    path = write(tmp_path / "a.csv.GZ", gzip.compress(SAME["units in cells"].encode("utf-16")))
    assert read(plant('timezone = "UTC"\nencoding = "utf-16"'), path, start_s=JULY_25_S)[0] == ROWS


@pytest.mark.parametrize(
    "rows",
    [
        [["time", "T01", "flow"], [(46228, "datetime"), 4.5, 1234.5], [(46228.545138888889, "datetime"), 4.125, -30]],
        [
            [],
            [None, "Tank"],
            [None, "Date", "Time", "T01", "flow"],
            [None, (46228, "date"), (0, "time"), "4,5", 1234.5],
            [None, (46228, "date"), (0.545138888889, "time"), 4.125, "-30"],
        ],
    ],
)
def test_a_workbook(tmp_path, rows):
    path = workbook(tmp_path / "a.xlsx", {"Empty": [], "Notes": [["by", "whom"]], "Data": rows})
    assert read(plant(), path, start_s=JULY_25_S)[0] == ROWS


def test_a_workbooks_fault_has_its_sheet_and_row(tmp_path):
    path = workbook(tmp_path / "a.xlsx", {"Data": [[], [], ["time", "T01"], ["", "°F"], ["2026-07-25", 40]]})
    with pytest.raises(FileError, match=r"a\.xlsx, sheet Data, line 4: 'T01' is in °F"):
        read(plant(), path)


REFUSED = {
    "day or month": (CLEAN.replace("2026-07-25", "01/02/2024"), "line 2: '01/02/2024 00:00:00' .*`time_format`"),
    "year or day": (CLEAN.replace("2026-07-25", "26-07-25"), "`time_format`"),
    "both orders": (HEADER + "25/07/2026,1,1\n07/26/2026,1,1\n", "line 3: .*another order"),
    "comma in doubt": (HEADER + '2026-07-25,4,"1,234"\n', "line 2: '1,234' may be 1234 or 1.234.*`decimal`"),
    "point in doubt": ("time;T01;flow\n2026-07-25;4;1.234\n", "'1.234' may be.*`decimal`"),
    "both marks": (GERMAN.replace("4,125", "4.25"), "line 3: '4.25' does not have the decimal comma that line 2"),
    "bare decimal commas": (CLEAN.replace(".", ",").replace("-30", "-30,5"), "line 2: 5 cells under a header of 3"),
    "unit in the header": (CLEAN.replace("flow", "Flow (gpm)"), "line 1: 'flow' is in gpm here, but in L/s"),
    "unit in its row": (CLEAN.replace(HEADER, HEADER + ",°C,m³/h\n"), "line 2: 'flow' is in m³/h"),
    "an ambiguous unit": (CLEAN.replace("flow", "Flow (Mgal/h)"), "line 1: 'flow' is in Mgal/h here"),
    "two columns": (CLEAN.replace("flow", "T01"), "both 'T01' and 'T01'"),
    "two times": ("time,timestamp,T01\n2026-07-25,2026-07-26,4\n", "no one column of times.*`time`"),
    "no time": ("n,T01\n1,4\n", "no one column of times among 'n', 'T01'"),
    "no date": (CLEAN.replace("2026-07-25 ", ""), "has no date"),
    "serial dates": (HEADER + "46228.5,4,1\n", '`time_unit` to "excel"'),
    "compact dates": (HEADER + "202607251305,4,1\n", "`time_format`"),
    "rounded epoch": (HEADER + "1.78494E+12,4,1\n", "lost its digits"),
    "minutes": ("time (min),T01\n0,4\n5,4\n", "may not be in seconds"),
    "seconds cut off": (HEADER + "".join(f"2026-07-25 00:00,4.{n},1\n" for n in range(6)), "two values at"),
    "foreign months": (
        HEADER + "".join(f"{n} Okt 2026,4,1\n1 Nov 2026,4,1\n" for n in (1, 2, 3)),
        "line 2: .*not a time",
    ),
    "open quote": (CLEAN.replace("4.5", '"4.5'), "line 2: a quote is not closed"),
    "other fields": (CLEAN.replace("T01,flow", "Tank.T01,pump"), "did you mean 'Tank.T01'"),
    "no header": (FIRST + SECOND, "no header row.*columns = "),
    "only a header": (HEADER, "no row under the header"),
    "empty": ("", "no header"),
    "windows-1252": (SAME["units in cells"].encode("cp1252"), "not UTF-8 text.*`encoding`"),
    "utf-16": (CLEAN.encode("utf-16"), "not UTF-8 text"),
    "json": ('{"T01": 4.5}\n', "no recording"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_in_doubt_is_refused_with_its_cause(tmp_path, name):
    content, words = REFUSED[name]
    with pytest.raises(FileError, match=rf"a\.csv.*(?:{words})"):
        read(plant(), write(tmp_path / "a.csv", content))


@pytest.mark.parametrize(
    ("setting", "row", "expected"),
    [
        ('time_format = "%d/%m/%Y"', "02/07/2026,4,1", (DAY_S, 1)),
        ('decimal = ","', '2026-07-01,4,"1,234"', (0, 1.234)),
        ('decimal = "."', '2026-07-01,4,"1,234"', (0, 1234)),
        ('time_unit = "excel"', "46204.5,4,1", (43200, 1)),
        ('time_unit = "min"\nstart = 2026-07-01T00:00:00Z', "1.5,4,1", (90, 1)),
    ],
)
def test_the_setting_that_the_message_names_settles_it(tmp_path, setting, row, expected):
    ((time_s, values),), _ = read(plant(f'timezone = "UTC"\n{setting}'), write(tmp_path / "a.csv", HEADER + row))
    assert (time_s, values["flow"]) == expected


def test_a_later_row_tells_day_from_month_and_the_decimal_mark(tmp_path):
    rows, _ = read(plant(), write(tmp_path / "a.csv", "time;flow\n02/07/2026;1.234\n13/07/2026;0,5\n"))
    assert rows == [(DAY_S, {"flow": 1234}), (12 * DAY_S, {"flow": 0.5})]


@pytest.mark.parametrize("cell", ["4.5 °:C", "4.5 (est)", "404 Not Found", "about 4.5", "4 9^9^9", "1e999"])
def test_no_number_is_pulled_out_of_text(tmp_path, cell):
    rows, _ = read(plant(), write(tmp_path / "a.csv", f"time,T01\n2026-07-01,{cell}\n"))
    assert rows == [(0, {"T01": "not a number"})]


def test_local_times_need_a_zone(tmp_path):
    with pytest.raises(FileError, match=r"line 2: .*set `timezone`"):
        read(plant(""), write(tmp_path / "a.csv", CLEAN))


def test_damaged_rows_are_counted_and_never_misread(tmp_path):
    lines = [f"2026-07-01 00:{minute:02}:00,4.5,11.5" for minute in range(9)]
    lines[2], lines[4], lines[8] = "2026-07-32 00:02:00,4.5,11.5", "2026-07-01 00:04:00,11.5", "2026-07-01 00:08:00,4"
    rows, left_out = read(plant(), write(tmp_path / "a.csv", HEADER + "\n".join(lines)))
    assert rows == [(60 * minute, {"T01": 4.5, "flow": 11.5}) for minute in (0, 1, 3, 5, 6, 7)]
    assert left_out["a.csv: rows with too few cells"] == 2
    assert any("line 4: '2026-07-32 00:02:00' is not a time" in why for why in left_out)


@given(at=st.integers(0, 200), noise=st.text(',;\t"\n\0 -.:e19(°', max_size=5), name=st.sampled_from(sorted(SAME)))
def test_no_damage_crashes_the_reader(tmp_path_factory, at, noise, name):
    path = write(tmp_path_factory.getbasetemp() / "damaged.csv", SAME[name][:at] + noise + SAME[name][at + 2 :])
    try:
        rows, _ = read(plant(), path)
    except FileError:
        return
    assert [time_s for time_s, _ in rows] == sorted(time_s for time_s, _ in rows)
    assert all(isinstance(value, str) or abs(value) < float("inf") for _, row in rows for value in row.values())
