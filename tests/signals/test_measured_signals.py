"""No measured series has a signal that the checks take for a liar."""

import csv
from bisect import bisect
from collections import Counter
from datetime import datetime

import pytest

from tests.evaluation.exchanger.measured import AACHEN_PLANT, aachen_rows
from tests.evaluation.tank import cases
from tests.signals.checked import coil, observed, rows, tank
from tests.support import nist
from tests.support.replay import START_S, measured, row
from tests.tower.plants import plant as tower

MISSING = ("stale", "no data", "not a number")


def named(plant, records):
    found = Counter((field, why) for _, bad in observed(plant, records) for field, why in bad.items())
    return {key: count for key, count in found.items() if key[1] not in MISSING}


def columns(path, **names):
    with measured(path).open(encoding="utf-8") as file:
        lines = list(csv.DictReader(file))
    return {field: [line[name] for line in lines] for field, name in names.items()}


@pytest.mark.parametrize("flow", [True, False])
def test_the_campus_and_lab_tanks(flow):
    for case in (cases.campus(), *map(cases.lab, cases.LAB_RUNS)):
        assert named(case.plant(flow=flow), case.rows()) == {}


def test_the_water_heaters():
    for path in measured("tank/heaters").glob("*.csv"):
        table = columns(path, flow="draw", **{f"p{at}": f"T{at + 1}" for at in range(6)})
        assert named(tank(12, 55, flow=True), rows(**table)) == {}


@pytest.mark.parametrize("number", [1, 2])
def test_nists_coils(number):
    """Some day files are padded with copies of their last row, and only those rows are named."""
    records = nist.rows(nist.days(), number)
    readings = {record.time_s: record.readings for record in records}
    times_s = sorted(readings)
    for snapshot, bad in observed(nist.PLANT, records):
        if set(bad.values()) - set(MISSING):
            start, end = bisect(times_s, snapshot.time_s - 1800), bisect(times_s, snapshot.time_s)
            latest = [[reading[2] for reading in readings[time_s]] for time_s in times_s[start:end]]
            assert set(bad.values()) == {"frozen"} and latest == latest[:1] * len(latest)


def test_aachens_coils():
    for path in measured("exchanger/aachen").glob("*.csv"):
        assert named(AACHEN_PLANT, aachen_rows([path], START_S)) == {}


@pytest.mark.parametrize("unit", ["SZCAV", "MZVAV-2-1"])
def test_lbnls_air_handlers(unit):
    places = {"air_in": "Mixed", "air_out": "Supply", "water_in": "Outdoor", "water_out": "Return"}
    table = columns(
        f"exchanger/lbnl/{unit}.csv", **{name: f"AHU: {place} Air Temperature" for name, place in places.items()}
    )
    plant = coil('temperature_unit = "degF"', **{f"{name}_temperature": f'"{name}"' for name in places})
    zeros = {name: column.count("0") for name, column in table.items()}
    found = {field: count for (field, _), count in named(plant, rows(**table)).items()}
    assert found == {name: count for name, count in zeros.items() if count}  # 0 °F for one minute, in a duct


def test_psas_plate_exchanger_and_tanks():
    path, sides = "exchanger/psa/plate-and-tanks.csv", {"air": "p", "water": "s"}
    names = {
        f"{side}_{end}_temperature": f"Thx_{letter}_{end}" for side, letter in sides.items() for end in ("in", "out")
    }
    flows = {f"{side}_flow": f'{{ field = "{side}", unit = "m3/h" }}' for side in sides}
    plant = coil(period="400s", **flows, **{name: f'"{name}"' for name in names})
    assert named(plant, rows(400, **columns(path, air="qhx_p", water="qhx_s_original", **names))) == {}
    stack = [f"Tts_{which}_{place}" for which in "ch" for place in "bmt"]
    table = columns(path, flow="qts_dis_original", **{f"p{at}": name for at, name in enumerate(stack)})
    assert named(tank(55, 90, flow=True, period="400s"), rows(400, **table)) == {}


def test_a_year_of_weather_with_its_frosts():
    for path in measured("weather").glob("*.csv"):
        table = columns(path, time="time", dry_bulb="dry_bulb", dew_point="dew_point", wind_speed="wind_speed")
        times_s = [datetime.fromisoformat(time).timestamp() for time in table.pop("time")]
        records = [
            row("tower", time_s, dict(zip(table, cells, strict=True)))
            for time_s, *cells in zip(times_s, *table.values(), strict=True)
        ]
        assert named(tower(period="1h", dry_bulb=None, dew_point=None, wind_speed="m/s"), records) == {}
