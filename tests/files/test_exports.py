"""The layouts of historians, and several files at once."""

import random

import pytest

from tests.files.reading import plant, read, workbook, write
from thermowatch.engine.plant import parse_plant
from thermowatch.files.errors import FileError
from thermowatch.files.records import read_records

pytestmark = pytest.mark.usefixtures("toy")
NAN, BAD = "not a number", "bad quality"

EXPORTS = {
    "siemens": (
        '"Key            Name:Suffix                                Trend Definitions Used"\n'
        '"Point_1:","T01","","15 minutes"\n"Time Interval:","15 Minutes"\n'
        '"Date Range:","7/1/2026 00:00:00 - 7/1/2026 23:59:59"\n"Report Timings:","All Hours"\n""\n'
        '"<>Date","Time","Point_1"\n"7/1/2026","00:00:00","4.5"\n"7/1/2026","00:15:00","Data Loss"\n'
        '" ******************************** End of Report *********************************"\n',
        'time_format = "%m/%d/%Y %H:%M:%S"',
        NAN,
    ),
    "desigo": (
        "Trend\nFrom;1\nTo;2\n\nDateTime;Data Source;Value;Alias\n"
        "01.07.2026 00:00:00;System1:Tank;4.500E+0;T01\n01.07.2026 00:15:00;System1:Tank;#COM;T01\n",
        'time_format = "%d.%m.%Y %H:%M:%S"',
        NAN,
    ),
    "niagara": (
        "\ufeffhistory:plant/T01\n\nTimestamp,Trend Flags,Status,Value (°C)\n"
        '01-Jul-26 12:00:00 AM UTC,{start},{ok},"4,5"\n1 jul 2026 00:15:00 UTC,{ },{null},"0,0"\n',
        "",
        BAD,
    ),
    "metasys": (
        "Date / Time,Name Path Reference,Object Name,Object Value\n"
        "7/1/2026 0:00,NAE:Tank.T01,T01,4.5\n7/1/2026 0:15,NAE:Tank.T01,T01,Unreliable\n",
        'time_format = "%m/%d/%Y %H:%M"',
        NAN,
    ),
    "pi": (",T01\n01-Jul-26 00:00:00,4.5\n01-Jul-26 00:15:00,[-11059] No Good Data For Calculation\n", "", NAN),
    "ignition": (
        "path,value,quality,t_stamp\nT01,4.5,0,1782864000000\nT01,0,-2147483132,1782864900000\n",
        'quality_codes = "ignition"',
        BAD,
    ),
    "grafana": ('\ufeff"Time","T01"\n2026-07-01 00:00:00,4.5 °C\n2026-07-01 00:15:00,NaN\n', "", NAN),
    "influx": (
        "#group,false,false,true,true,false,false,true,true,true\n#default,_result,,,,,,,,\n"
        ",result,table,_start,_stop,_time,_value,_field,_measurement,site\n"
        ",,0,2026-06-01T00:00:00Z,2026-08-01T00:00:00Z,2026-07-01T00:15:00Z,NaN,T01,tank,north\n\n"
        "#group,false,false,true,true,true,true,true,false,false\n"
        ",result,table,_field,_measurement,site,_start,_stop,_time,_value\n"
        ",,1,T01,tank,north,2026-06-01T00:00:00Z,2026-08-01T00:00:00Z,2026-07-01T00:00:00Z,4.5\n",
        "",
        NAN,
    ),
    "a quality for each tag": ("time,T01,T01.Quality\n2026-07-01,4.5,Good\n2026-07-01 00:15,0,Bad\n", "", BAD),
    "no quality column": (
        "time,T01,quality\n2026-07-01,4.5,7.2\n2026-07-01 00:15,?,7.3\n",
        'quality_field = ""',
        NAN,
    ),
    "named columns": (
        "Wann,Was,Wert,Güte\n2026-07-01 00:00,T01,4.5,192\n2026-07-01 00:15,T01,0,24\n",
        'time = "Wann"\nname_field = "Was"\nvalue_field = "Wert"\nquality_field = "Güte"',
        BAD,
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export(tmp_path, name):
    text, settings, fault = EXPORTS[name]
    rows, left_out = read(plant(f'timezone = "UTC"\n{settings}'), write(tmp_path / "a.csv", text))
    assert rows == [(0, {"T01": 4.5}), (900, {"T01": fault})]
    assert [count for why, count in left_out.items() if "for a number" in why or BAD in why] == [1]


def test_quality_zero_and_a_failed_query_are_refused(tmp_path):
    with pytest.raises(FileError, match=r"line 2: quality 0 .*`quality_codes`"):
        read(plant(), write(tmp_path / "a.csv", EXPORTS["ignition"][0]))
    with pytest.raises(FileError, match="query failed"):
        read(plant(), write(tmp_path / "a.csv", EXPORTS["influx"][0] + "\n,error,reference\n,out of memory,\n"))


@pytest.mark.parametrize(
    "text",
    [
        "time,site,T01\n2026-07-01,north,4\n2026-07-02,south,9\n",
        "time,site,tag,value\n2026-07-01,north,T01,4\n2026-07-02,south,T01,9\n",
        ",_time,_value,_field,rack\n,2026-07-01,4,T01,north\n,2026-07-02,9,T01,south\n",
    ],
)
def test_devices_in_one_table_are_kept_apart(tmp_path, text):
    path = write(tmp_path / "a.csv", text)
    with pytest.raises(FileError, match=r"several devices.*T01@\w+=north"):
        read(plant(), path)
    assert read(plant(signals='t = "T01@north"'), path)[0] == [(0, {"T01@north": 4})]


def test_one_file_for_each_sensor(tmp_path):
    paths = [
        write(tmp_path / "T01.csv", "time,value\n2026-07-01 00:00,4\n2026-07-01 00:02,5\n"),
        write(tmp_path / "flow.csv", "Timestamp;Durchfluss\n2026-07-01 00:01;7\n2026-07-01 00:02;8\n"),
        write(tmp_path / "unwanted.csv", "time,value\n2026-07-01 00:00,4\n"),
    ]
    rows, left_out = read(plant(), *paths, paths[0])
    assert rows == [(0, {"T01": 4}), (60, {"flow": 7}), (120, {"T01": 5, "flow": 8})]
    assert [why.split(",")[0] for why in left_out] == ["unwanted.csv: the whole file"]


def test_a_sheet_for_each_sensor(tmp_path):
    sheets = {name: [["time", "value"], ["2026-07-01", value]] for name, value in (("T01", 4), ("flow", 7))}
    assert read(plant(), workbook(tmp_path / "a.xlsx", sheets))[0] == [(0, {"T01": 4, "flow": 7})]


def test_an_empty_cell_is_no_sample(tmp_path):
    rows, _ = read(plant(), write(tmp_path / "a.csv", "time,T01,flow\n2026-07-01 00:00,4,\n2026-07-01 00:01, ,ON\n"))
    assert rows == [(0, {"T01": 4}), (60, {"flow": 1})]


def stations(north="", south=""):
    asset = '[assets."{}"]\neach = ["north", "south"]\nkind = "toy"\nsource = "{}"\nsignals.t = "t"'
    return parse_plant(f"[sources.north]\n{north}\n[sources.south]\n{south}\n{asset}")


def fed(plant, *paths):
    return [(row.source, row.readings[0][2]) for row in read_records(plant, paths)]


def test_sources_with_the_same_columns_need_to_be_told_apart(tmp_path):
    a, b = (
        write(tmp_path / f"{name}-2026.csv", f"time,t\n2026-07-0{at}T00:00Z,{at}\n")
        for at, name in ((1, "a"), (2, "b"))
    )
    with pytest.raises(FileError, match=r"'north' and 'south' both want 't'.*`files`"):
        fed(stations(), a, b)
    assert fed(stations('files = "B-*.csv"', 'files = "a-*"'), a, b) == [("south", 1), ("north", 2)]
    assert fed(stations(), a.rename(tmp_path / "South 2026.csv")) == [("south", 1)]
    with pytest.raises(FileError, match="fits no source's `files`"):
        fed(stations('files = "x*"', 'files = "y*"'), b)


def test_a_source_does_not_take_a_stray_column_of_anothers_file(tmp_path):
    plant = parse_plant(
        '[sources.x]\n[sources.y]\n[assets.a]\nkind = "toy"\nsource = "x"\nsignals = { t = "tank", meter = "n" }\n'
        '[assets.b]\nkind = "toy"\nsource = "y"\nsignals = { t = "coil", meter = "n" }'
    )
    assert fed(plant, write(tmp_path / "a.csv", "time,coil,n\n0,4,1\n")) == [("y", 4)]


def test_two_devices_files_are_not_merged_but_overlapping_exports_are(tmp_path):
    def export(name, days, value):
        return write(tmp_path / name, "time,T01\n" + "".join(f"2026-07-0{day},{value}\n" for day in days))

    rows, left_out = read(plant(), export("a.csv", "1234", 4), export("b.csv", "3456", 4))
    assert (len(rows), left_out) == (6, {"b.csv: rows that repeat another": 2})
    with pytest.raises(FileError, match=r"c\.csv: 'T01' has two values .*a\.csv"):
        read(plant(), tmp_path / "a.csv", export("c.csv", "1234", 9))


def test_runs_that_each_count_from_zero_are_not_shuffled_together(tmp_path):
    runs = [write(tmp_path / f"{n}.csv", f"seconds,T01\n0,4\n{n},5\n") for n in (3, 5)]
    assert read(plant(), runs[0], start_s=0)[0] == [(0, {"T01": 4}), (3, {"T01": 5})]
    with pytest.raises(FileError, match="counts time from its own start"):
        read(plant(), *runs)


FIRST_ONE_AM_S = 1_793_512_800.0
CHICAGO = 'timezone = "America/Chicago"'


def autumn(step_min):
    hours = [0, 1, 1, 2]
    return [f"2026-11-01 {hours[at // 60]:02}:{at % 60:02},{at}" for at in range(0, 240, step_min)]


@pytest.mark.parametrize("step_min", [5, 60])
@pytest.mark.parametrize("direction", [1, -1])
def test_each_instant_of_a_clock_change_comes_once(tmp_path, step_min, direction):
    path = write(tmp_path / "a.csv", "\n".join(["time,flow", *autumn(step_min)[::direction]]))
    rows, _ = read(plant(CHICAGO), path, start_s=FIRST_ONE_AM_S - 3600)
    assert rows == [(60 * at, {"flow": at}) for at in range(0, 240, step_min)]


def test_a_clock_change_in_a_long_table_grouped_by_series(tmp_path):
    lines = [f"{name},{line}" for name in ("T01", "flow") for line in autumn(30)]
    rows, _ = read(
        plant(CHICAGO), write(tmp_path / "a.csv", "\n".join(["tag,time,value", *lines])), start_s=FIRST_ONE_AM_S - 3600
    )
    assert rows == [(60 * at, {"T01": at, "flow": at}) for at in range(0, 240, 30)]


def test_in_a_shuffled_table_the_repeated_hour_is_left_out(tmp_path):
    lines = random.Random(1).sample(autumn(5), 48)
    path = write(tmp_path / "a.csv", "\n".join(["time,flow", *lines]))
    rows, left_out = read(plant(CHICAGO), path, start_s=FIRST_ONE_AM_S - 3600)
    assert rows == [(60 * at, {"flow": at}) for at in (*range(0, 60, 5), *range(180, 240, 5))]
    assert list(left_out.values()) == [24]
