"""Towers and feeds that the tests and the evaluation share."""

import csv
import math
from datetime import datetime

import numpy as np

from tests.support.replay import DAY_S, START_S, measured, replay, row
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Row
from thermowatch.formats.base import reading
from thermowatch.sim.faults import parse_fault
from thermowatch.sim.plant import simulate
from thermowatch.sim.tower import Weather
from thermowatch.sim.tower.cells import WATER_J_KG_K, Cells
from thermowatch.sim.tower.weather import Stations
from thermowatch.tower.settings import TowerSettings

WATER_SIDE = ("water_in_temperature", "water_out_temperature", "water_flow")
METER = "heat_rejected"
GEOMETRY = "cells = 12\nfan_diameter_m = 10.06\nexit_velocity_m_s = 5.8\ncell_pitch_m = 16.56\nrow_azimuth_deg = 0"


def example(period="10m", without=()):
    """The example tower, less some signals or settings."""
    lines = example_plant(["tower"]).replace('period = "1m"', f'period = "{period}"').splitlines()
    return "\n".join(line for line in lines if line.removeprefix("signals.").split(" ")[0] not in without)


def plant(settings="", period="1m", **signals):
    """A tower whose fields are named as its signals. A signal's value is its unit, None, or a list of fields."""
    lines = ["[sources.tower]", "[assets.tower]", 'kind = "tower"', f'period = "{period}"', settings]
    for name, given in signals.items():
        wired = (
            given if isinstance(given, list) else f'{{ field = "{name}", unit = "{given}" }}' if given else f'"{name}"'
        )
        lines.append(f"signals.{name} = {wired}")
    return "\n".join(lines)


def table(plant_text, records, every_s=60.0):
    """The results of these dicts of fields, sent one after another."""
    return replay(plant_text, [row("tower", START_S + at * every_s, fields) for at, fields in enumerate(records)])


def simulated(plant_text, duration_s, *, seed=0, faults=(), start_s=START_S, weather=None):
    """Each moment's time, fields and truth."""
    faults = [parse_fault(f"tower:{fault}") for fault in faults]
    moments = simulate(parse_plant(plant_text), start_s, duration_s, seed, faults, weather=weather)
    return [(moment.time_s, moment.fields.get("tower", {}), moment.truth["tower"]) for moment in moments]


def comfort_plant(settings="", period="10m", without=(), **more):
    """A building's tower: two cells, one weather station and no geometry."""
    signals = dict.fromkeys(("dry_bulb", "humidity", "fan_speed", *WATER_SIDE)) | {"water_flow": "kg/s"} | more
    return plant(f"cells = 2\n{settings}", period, **{k: unit for k, unit in signals.items() if k not in without})


def comfort_feed(speeds, seed=0, load=0.25, water=0.5, every_s=600.0, dew_point_c=20.0):
    """Its fields at each of these fan speeds, on summer days. `load` and `water` are shares of the simulator's own."""
    rng, records = np.random.default_rng(seed), []
    cells, station = Cells(TowerSettings(), 2, rng), Stations(1, rng)
    for at, speed in enumerate(speeds):
        daytime = math.sin(2 * math.pi * at * every_s / DAY_S)
        weather = Weather(START_S + at * every_s, 27 + 3 * daytime, dew_point_c, 101_325.0, 2.0, 0.0)
        watts, water_kg_s = load * cells.design_w * (1 + 0.25 * daytime), water * cells.design_water_kg_s
        air_kg_s = cells.exhaust(watts, cells.air_m3_s([True] * 2, speed, weather), 25.0, weather).air_kg_s
        cold_c = cells.cold_water_c(watts, water_kg_s, air_kg_s, weather, 0.0)
        [report] = station.report(weather, every_s)
        records.append(
            {
                "dry_bulb": report["dry_bulb"],
                "humidity": 100 * report["humidity"],
                "fan_speed": 100 * speed,
                "water_in_temperature": rng.normal(cold_c + watts / water_kg_s / WATER_J_KG_K, 0.03),
                "water_out_temperature": rng.normal(cold_c, 0.03),
                "water_flow": water_kg_s * rng.normal(1, 0.005),
            }
        )
    return records


def warmer(fields, by_k=2.0):
    """More approach at the same load."""
    names = ("water_in_temperature", "water_out_temperature", "hot_water", "cold_water")
    return fields | {name: fields[name] + by_k for name in names if name in fields}


def alarms(result):
    return [alarm["name"] for alarm in result.alarms]


def hours_to(alarm, results):
    """From the first of these results."""
    return next(((r.time_s - results[0].time_s) / 3600 for r in results if alarm in alarms(r)), math.inf)


def rows_of(moments, meter_late_s=0.0):
    """Rows in the order of their arrival, with each metered power that much after its own stamp."""
    rows = [row("tower", time_s, {k: v for k, v in fields.items() if k != METER}) for time_s, fields, _ in moments]
    rows += [
        Row("tower", time_s + meter_late_s, [reading(METER, time_s, fields[METER])])
        for time_s, fields, _ in moments
        if METER in fields and time_s + meter_late_s <= moments[-1][0]
    ]
    return sorted(rows, key=lambda each: each.time_s)


def run(plant_text, moments, meter_late_s=0.0):
    """Each result, with the truth at its time."""
    truth = {time_s: true for time_s, _, true in moments}
    return [(result, truth[result.time_s]) for result in replay(plant_text, rows_of(moments, meter_late_s))]


def accuracy(pairs, name="power_watts", truth="power_watts"):
    """R², mean relative error and the share of intervals that hold the truth, where the value is given."""
    given = [(r.values[name], *r.intervals[name], true[truth]) for r, true in pairs if r.values[name] is not None]
    value, low, high, true = np.array(given).T
    return (
        r_squared(value, true),
        float(np.abs(value / true - 1).mean()),
        float(np.mean((low <= true) & (true <= high))),
    )


def r_squared(predicted, true):
    return float(1 - np.mean((np.asarray(predicted) - true) ** 2) / np.var(true))


def measured_rows(path):
    with measured(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def atlanta(station="atlanta-fulton"):
    """NOAA's hourly weather of 2018. An hour with a gap in it is left out, and the simulator bridges it."""
    return [
        Weather(
            datetime.fromisoformat(hour["time"]).timestamp(),
            float(hour["dry_bulb"]),
            float(hour["dew_point"]),
            100 * float(hour["sea_level_pressure"]),
            float(hour["wind_speed"]),
            float(hour["wind_direction"]),
        )
        for hour in measured_rows(f"weather/{station}-2018.csv")
        if all(hour.values())
    ]


def kloppers(learners=True):
    """The result of each of Kloppers' fill tests, with default settings and no geometry."""
    columns = {
        "dry_bulb": ("Tdb_in_C", None),
        "wet_bulb": ("Twb_in_C", None),
        "pressure": ("p_Pa", "Pa"),
        "air_flow": ("ma_kg_s", "kg/s"),
        "exhaust_temperature": ("Ta_out_meas_C", None),
        "water_in_temperature": ("Tw_in_C", None),
        "water_out_temperature": ("Tw_out_C", None),
        "water_flow": ("mw_kg_s", "kg/s"),
    }
    return _measured_table("tower/kloppers-fill-tests.csv", columns, learners)


def pilot(order=None, hide_after=None, learners=True):
    """Each point of the pilot tower and its result. From `hide_after` on, the cold water is not sent."""
    columns = {
        "dry_bulb": ("Tamb", None),
        "humidity": ("HR", None),
        "fan_speed": ("w_fan", None),
        "water_in_temperature": ("Tin", None),
        "water_out_temperature": ("Tout", None),
        "water_flow": ("q", "m3/h"),
    }
    return _measured_table("tower/pilot/steady-points.csv", columns, learners, order, hide_after)


def _measured_table(path, columns, learners, order=None, hide_after=None):
    points = sorted(measured_rows(path), key=order) if order else measured_rows(path)
    records = [{signal: float(point[column]) for signal, (column, _) in columns.items()} for point in points]
    for fields in records[hide_after:] if hide_after else ():
        fields["water_out_temperature"] = None
    units = {signal: unit for signal, (_, unit) in columns.items()}
    results = table(plant("" if learners else "learners = false", **units), records)
    return list(zip(points, results, strict=True))
