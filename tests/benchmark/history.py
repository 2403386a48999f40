"""A year of one-minute results for 20 assets: their size on disk, and what reading a chart costs the service."""

import dataclasses
import random
import sqlite3
import statistics
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

from tests.support.replay import DAY_S, HOUR_S, START_S, replay, simulated_rows
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
from thermowatch.history.blocks import FILE_NAME
from thermowatch.history.days import days
from thermowatch.history.layout import layout_of
from thermowatch.history.reader import Span, stored_history
from thermowatch.service.durable import DurableEngine
from thermowatch.service.keeper import Keeper
from thermowatch.service.store import Store
from thermowatch.sim.plant import simulate
from thermowatch.sim.player import moments_as_messages

DAYS, SIMULATED_DAYS, COPIES = 365, 8, 3
SPANS_S = {"an hour": HOUR_S, "3 days": 3 * DAY_S, "a week": 7 * DAY_S, "80 days": 80 * DAY_S, "a year": DAYS * DAY_S}
FIRST_S = START_S - DAYS * DAY_S
TEXT = example_plant(KIND_NAMES, "feed")


def report():
    with tempfile.TemporaryDirectory() as name:
        plant = parse_plant(TEXT, Path(name))
        sizes = _fill(plant)
        return [sizes, _reading(plant), _intake(plant)]


def _fill(plant):
    """Eight simulated days are written over and over, and each kind's asset is then copied under other names."""
    plant.storage_folder.mkdir()
    path, rows, count = plant.storage_folder / FILE_NAME, [], DAYS * 1440
    for kind in KIND_NAMES:
        text = example_plant([kind])
        results = replay(text, simulated_rows(text, SIMULATED_DAYS * DAY_S)[0])
        keeper = Keeper(Engine(plant), plant.storage_folder, lambda: None)
        before_bytes, spent_s = path.stat().st_size, 0.0
        for day in range(DAYS):
            minutes = range(1440 * day, 1440 * (day + 1))
            made = [dataclasses.replace(results[at % len(results)], time_s=FIRST_S + 60 * at) for at in minutes]
            started_s = time.process_time()
            for result in made:
                keeper.add(result)
            keeper.finish(60.0)
            spent_s += time.process_time() - started_s
        keeper.close()
        as_json = statistics.mean(len(result.as_json()) for result in results)
        rows.append((kind, (path.stat().st_size - before_bytes) / count, as_json, 1e6 * spent_s / count))
    with closing(sqlite3.connect(path)) as database, database:
        for copy in range(COPIES):
            columns = f"NULL, asset || ' {copy}', tier, first_s, last_s, layout, data"
            database.execute(f"INSERT INTO blocks SELECT {columns} FROM blocks WHERE asset NOT LIKE '% %'")
    note = f"With {(COPIES + 1) * len(KIND_NAMES)} assets the file has {path.stat().st_size / 1e6:,.0f} MB."
    return Table("A year of one-minute results", ("kind", "bytes a result", "as JSON", "CPU µs a result"), rows, note)


def _read(plant, layouts, kind, length_s, rng):
    from_s = FIRST_S + rng.uniform(0, DAYS * DAY_S - length_s)
    with stored_history(plant) as history:
        return history.overview(kind, layouts[kind], Span(from_s, from_s + length_s), 1000)


def _layouts(plant):
    return {name: layout_of(monitor) for name, monitor in Engine(plant).monitors.items()}


def _timed_ms(action, *arguments):
    started_s = time.perf_counter()
    action(*arguments)
    return 1e3 * (time.perf_counter() - started_s)


def _reading(plant):
    rng, layouts, rows = random.Random(0), _layouts(plant), []
    for label, length_s in SPANS_S.items():
        times_ms = [_timed_ms(_read, plant, layouts, kind, length_s, rng) for kind in KIND_NAMES for _ in range(5)]
        rows.append((label, statistics.median(times_ms), max(times_ms)))
    with stored_history(plant) as history:
        times_ms = [_timed_ms(days, history, kind, Span()) for kind in KIND_NAMES]
    rows.append(("a year's days", statistics.median(times_ms), max(times_ms)))
    return Table("Reading every value of one asset for a chart", ("span", "median, ms", "slowest, ms"), rows)


def _intake(plant):
    """As in the service, charts are read on a thread of their own."""
    messages = list(moments_as_messages(plant, simulate(plant, START_S, 10 * HOUR_S)))
    rng, layouts, reading, rows = random.Random(0), _layouts(plant), threading.Event(), []

    def read_on():
        while reading.is_set():
            _read(plant, layouts, "tank", rng.choice(list(SPANS_S.values())), rng)

    def take(message):
        durable.journal([], [message], [], [])
        durable.work()

    def taken_ms(message):
        time.sleep(0.005)
        durable.history.work()
        return _timed_ms(take, message)

    with closing(Store(plant.storage_folder)) as store:
        durable = DurableEngine(Engine(plant), store, lambda result: None)
        durable.recover()
        for message in messages[:1000]:
            take(message)
        for label, part in (("no chart", messages[1000:2000]), ("charts without a pause", messages[2000:])):
            if label != "no chart":
                reading.set()
            (thread := threading.Thread(target=read_on)).start()
            times_ms = list(map(taken_ms, part))
            reading.clear()
            thread.join()
            rows.append((label, statistics.median(times_ms), max(times_ms)))
        durable.history.close()
    return Table("From a message to its result", ("beside", "median, ms", "slowest, ms"), rows)
