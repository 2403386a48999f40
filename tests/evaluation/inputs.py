"""Reading the measured files as they lie, and the cost of reading."""

import tempfile
import time
from pathlib import Path

import numpy as np

from tests.formats.feeds import FORMATS
from tests.support.replay import START_S, measured
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.files.records import read_records
from thermowatch.formats import open_format
from thermowatch.formats.base import Want
from thermowatch.formats.source import Source
from thermowatch.formats.times import iso_time

STATIONS = ("international", "opa-locka", "tamiami")


def tank(source, period, sizes, heights_m):
    probes = ", ".join(f'{{ field = "{field}", height_m = {height_m} }}' for field, height_m in heights_m.items())
    return f'[sources.s]\n{source}\n[assets.a]\nkind = "tank"\nperiod = "{period}"\n{sizes}\nprobes = [{probes}]\n'


def coil(part, flow):
    return f"""
[sources.s]
time = "Timestep"
[assets.a]
kind = "exchanger"
period = "10s"
signals.air_in_temperature = "AHU2.{part}.SenPTHEn.T"
signals.air_out_temperature = "AHU2.{part}.SenPTHEx.T"
signals.water_in_temperature = "AHU2.{part}.SenTempFlHeBel.T"
signals.water_out_temperature = "AHU2.{part}.SenTempReHeBel.T"
signals.air_flow = {{ field = "AHU2.Ac.SenVFSupA.VFout", unit = "m3/h" }}
signals.water_flow = {{ field = "AHU2.{part}.{flow}.VF", unit = "m3/h" }}
"""


def weather(stations):
    sources = "".join(f'[sources."{name}"]\nfiles = "*{name}*"\n' for name in stations)
    lists = {
        field: ", ".join(f'{{ field = "{field}", source = "{name}" }}' for name in stations)
        for field in ("dry_bulb", "dew_point")
    }
    signals = "".join(f"signals.{field} = [{entries}]\n" for field, entries in lists.items())
    return f'{sources}[assets.a]\nkind = "tower"\nperiod = "1h"\n{signals}'


def cases():
    """By name: a plant file, and the files of each replay."""
    campus = tank(
        "",
        "5m",
        'stores = "cold"\nheight_m = 8.4352\ndiameter_m = 20.0\ncold_c = 4.5\nwarm_c = 12.0',
        {f"T{n:02}": (n - 0.5) * 0.5272 for n in range(1, 17)},
    )
    lab = tank(
        'time = "seconds"\ntemperature_unit = "K"',
        "10s",
        'stores = "heat"\nheight_m = 1.225\ndiameter_m = 0.527\ncold_c = 15.0\nwarm_c = 55.0',
        {f"T{mm:04}": mm / 1000 for mm in (50, 200, 350, 500, 650, 800, 950, 1100, 1200)},
    )
    pit = tank(
        "",
        "10m",
        'stores = "heat"\nheight_m = 14.0\ndiameter_m = 80.0\ncold_c = 45.0\nwarm_c = 88.0',
        {f"A_{depth_m:05.2f}m": 14 - depth_m for depth_m in (0.25, 2, 3, 4, 5, 6, 7.5, 9, 10, 12, 13.8)},
    )

    def each(folder, pattern):
        return [[path] for path in sorted(measured(folder).glob(pattern))]

    return {
        "campus tank": (campus, each("tank", "campus*.csv")),
        "lab tank": (lab, each("tank/lab", "*.csv")),
        "pit": (pit, each("tank/pit", "*.csv")),
        "Aachen cooler": (coil("Co", "SenBelVFWa"), each("exchanger/aachen", "Cooler*.csv")),
        "Aachen reheater": (coil("Rh", "SenBelVF"), each("exchanger/aachen", "Reheater*.csv")),
        "Miami stations": (weather(STATIONS), [sorted(measured("weather").glob("miami*.csv"))]),
        "Atlanta station": (weather(["atlanta"]), each("weather", "atlanta*.csv")),
    }


def replayed(text, runs):
    """Files, lines of data in them, rows taken, rows or cells left out, and results that are not blind."""
    plant, counts = parse_plant(text), np.zeros(5, int)
    for paths in runs:
        engine, records = Engine(plant), read_records(plant, paths)
        seeing = sum(result.status != "blind" for result in engine.run(records))
        lines = sum(len(path.read_text().splitlines()) - 1 for path in paths)
        taken = sum(feed.outcomes["accepted"] for feed in engine.feeds.values())
        counts += [len(paths), lines, taken, records.left_out.total(), seeing]
    return counts.tolist()


def least_cpu_us(work, count):
    times_s = []
    for _ in range(7):
        start_s = time.process_time()
        work()
        times_s.append(time.process_time() - start_s)
    return min(times_s) / count * 1e6


def decoding_us(format, count=2000):
    made = open_format(Source(topic="spBv1.0/g/DDATA/n/d", format=format, time="time"))
    fields = {f"g/n/d/T{n:02}" if format == "sparkplug" else f"T{n:02}": 4.5 + n / 8 for n in range(14)}
    for field in fields:
        made.want(field, Want())
    batches = iter(
        [[m for at in range(count) for m in made.encode(START_S + run * count + at, fields)] for run in range(7)]
    )
    return least_cpu_us(lambda: [made.decode(*message, START_S + 1e6) and None for message in next(batches)], count)


def reading_us(count=20_000):
    fields = [f"T{n:02}" for n in range(15)]
    sizes = 'stores = "cold"\nheight_m = 15.0\ndiameter_m = 20.0\ncold_c = 4.5\nwarm_c = 12.0'
    plant = parse_plant(tank("", "1m", sizes, {field: n + 0.5 for n, field in enumerate(fields)}))
    values = np.random.default_rng(0).uniform(4, 12, (count, 15)).round(2).tolist()
    lines = [",".join([iso_time(START_S + 60 * at), *map(str, row)]) for at, row in enumerate(values)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tank.csv"
        path.write_text("\n".join([",".join(["time", *fields]), *lines]))
        return least_cpu_us(lambda: sum(1 for _ in read_records(plant, [path])), count)


def costs():
    rows = [
        ["a row of a 16-column CSV", reading_us()],
        *([f"{name}: 14 values", decoding_us(name)] for name in FORMATS),
    ]
    return Table("CPU time to read", ("what", "µs"), rows, "The least of seven runs.")


def report():
    rows = [[name, *map(str, replayed(*case))] for name, case in cases().items()]
    columns = ("data", "files", "lines", "rows taken", "left out", "results, not blind")
    return [Table("Measured files, replayed as they lie", columns, rows), costs()]
