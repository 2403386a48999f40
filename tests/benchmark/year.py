"""Memory over a simulated year of every kind, through the journal and checkpoints."""

import math
import tempfile
from pathlib import Path

import psutil

from tests.support.replay import DAY_S, START_S
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
from thermowatch.mqtt.outbox import Outbox
from thermowatch.service.durable import DurableEngine
from thermowatch.service.store import Store
from thermowatch.sim.plant import simulate
from thermowatch.sim.player import moments_as_messages


def report():
    rows, day = [], []
    with tempfile.TemporaryDirectory() as name:
        plant = parse_plant(example_plant(KIND_NAMES).replace('period = "1m"', 'period = "5m"'), Path(name))
        durable = DurableEngine(Engine(plant), Store(Path(name)), lambda result: None)
        durable.recover()
        days = 0
        for message in moments_as_messages(plant, simulate(plant, START_S, 366 * DAY_S)):
            day.append(message)
            if message.arrival_s >= START_S + (days + 1) * DAY_S:
                durable.journal([], day, [], [])
                durable.work()
                durable.outbox, day, days = Outbox(), [], days + 1  # as though the broker had confirmed them all
                durable.checkpoint()
                durable.history.finish(math.inf)
                if days in (7, 30, 90, 180, 365):
                    on_disk = sum(path.stat().st_size for path in Path(name).iterdir())
                    rows.append((days, psutil.Process().memory_info().rss / 1e6, on_disk / 1e6))
        durable.store.close()
    return [Table("One asset of each kind, a result every 5 minutes", ("Day", "Memory, MB", "On disk, MB"), rows)]
