"""What the page's history and the report cost with 1,000 tanks, each given a simulated tank's results."""

import dataclasses
import tempfile
import time
from pathlib import Path

import psutil

from tests.support.replay import DAY_S, replay, simulated_rows
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.page.live import LivePage
from thermowatch.page.report import Report

TANKS = 1000


def report():
    text = example_plant(["tank"])
    results = replay(text, simulated_rows(text, 3 * DAY_S)[0])
    plant = parse_plant(text.replace("[assets.tank]", f'[assets."{{}}"]\neach = {{ from = 1, to = {TANKS} }}'))
    rows = [*_live(plant, results), _report_size(plant, results[:600])]
    return [Table(f"The page with {TANKS:,} tanks", ("figure", "value"), rows)]


def _for_each_tank(plant, result):
    return [dataclasses.replace(result, asset=name) for name in plant.assets]


def _live(plant, results):
    engine, process = Engine(plant), psutil.Process()
    before_bytes = most_bytes = process.memory_info().rss
    page, spent_s = LivePage(engine, 0.0), 0.0
    for result in results:
        copies, started_s = _for_each_tank(plant, result), time.process_time()
        for copy in copies:
            page.add(copy)
        spent_s += time.process_time() - started_s
        most_bytes = max(most_bytes, process.memory_info().rss)
    return [
        ("CPU to add a result, mean over three days, µs", 1e6 * spent_s / len(results) / TANKS),
        ("most memory taken, MB", (most_bytes - before_bytes) / 1e6),
        ("one poll of the status, kB", len(page.status(copies, range(12), None, True)) / 1e3),
    ]


def _report_size(plant, results):
    whole = Report(plant)
    for result in results:
        for copy in _for_each_tank(plant, result):
            whole.add(copy)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "report.html").write_bytes(whole.html())
        return "report of ten hours, MB", path.stat().st_size / 1e6
