"""LBNL's two air handlers (Granderson, Lin and others, 2020), with only the points of a building's own system."""

import csv
from datetime import UTC, datetime
from functools import cache
from itertools import groupby

import numpy as np

from tests.support.replay import measured, replay, row
from thermowatch.contract import Table

PASSING, STARVED = "valve_passing", "valve_not_delivering"
UNITS = ("SZCAV", "MZVAV-2-1")
FAULTS = {  # of SZCAV, by day: what was imposed, on which coil, and the right alarm
    "3/11/2017": ("stuck shut", "cooling", STARVED),
    "3/12/2017": ("stuck open", "cooling", PASSING),
    "3/31/2017": ("stuck at half", "cooling", PASSING),
    "3/16/2017": ("leaks 50%", "cooling", PASSING),
    "3/15/2017": ("leaks 5%", "cooling", PASSING),
    "3/24/2017": ("stuck shut", "heating", STARVED),
    "3/25/2017": ("stuck open", "heating", PASSING),
    "3/26/2017": ("stuck at half", "heating", PASSING),
    "3/23/2017": ("leaks 40%", "heating", PASSING),
    "3/22/2017": ("leaks 5%", "heating", PASSING),
}
_COLUMNS = {
    "mixed": "AHU: Mixed Air Temperature",
    "supply": "AHU: Supply Air Temperature",
    "cooling": "AHU: Cooling Coil Valve Control Signal",
    "heating": "AHU: Heating Coil Valve Control Signal",
    "speed": "AHU: Supply Air Fan Speed Control Signal",
    "status": "AHU: Supply Air Fan Status",
}
_COIL = """
[assets.{duty}]
kind = "exchanger"
period = "1m"
duty = "{duty}"
signals.air_in_temperature = "mixed"
signals.air_out_temperature = "supply"
signals.valve = {{ field = "{duty}", unit = "ratio" }}
signals.other_valve = {{ field = "{other}", unit = "ratio" }}
signals.fan_speed = {{ field = "speed", unit = "ratio" }}
signals.fan_on = "status"
"""
PLANT = '[sources.ahu]\ntemperature_unit = "degF"\n' + "".join(
    _COIL.format(duty=duty, other=other) for duty, other in (("cooling", "heating"), ("heating", "cooling"))
)


@cache
def days(unit):
    """The rows of each day, in the order of time."""
    with measured(f"exchanger/lbnl/{unit}.csv").open(newline="") as file:
        by_day = groupby(csv.DictReader(file), lambda line: line["Datetime"].split()[0])
        return {day: [_row(line) for line in lines] for day, lines in by_day}


def _row(line):
    time_s = datetime.strptime(line["Datetime"], "%m/%d/%Y %H:%M").replace(tzinfo=UTC).timestamp()
    return row("ahu", time_s, {field: line[column] for field, column in _COLUMNS.items()})


def raised(results):
    """The coil and name of each alarm about the plant."""
    return {(r.asset, a["name"]) for r in results for a in r.alarms if a["name"] not in ("blind", "bad_signal")}


def _named(alarms):
    return ", ".join(f"{coil}: {name}" for coil, name in sorted(alarms)) or "none"


def report():
    faults = [
        (f"{coil} valve {fault}", _named(raised(replay(PLANT, days("SZCAV")[day]))))
        for day, (fault, coil, _) in FAULTS.items()
    ]
    sound = []
    for unit in UNITS:
        each = [rows for day, rows in days(unit).items() if day not in FAULTS]
        alone = set().union(*(raised(replay(PLANT, rows)) for rows in each))
        results = replay(PLANT, [record for rows in each for record in rows])
        ratios = [ratio for result in results if (ratio := result.values["capacity_ratio"])]
        spread = ", ".join(f"{ratio:.2f}" for ratio in np.percentile(ratios, [5, 50, 95])) if ratios else ""
        sound.append((unit, len(each), _named(alone), _named(raised(results)), spread))
    columns = ("Unit", "Days", "Alarms, each day alone", "In a row", "Capacity: 5%, median, 95%")
    return [
        Table("Measured: SZCAV's valve faults, each day from a cold start", ("Fault", "Alarms"), faults),
        Table("Measured: LBNL's other days", columns, sound),
    ]
