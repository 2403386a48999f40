"""Feeding the engine from tests and evaluations."""

import os
from pathlib import Path

import numpy as np
import pytest

from thermowatch.engine.batches import run_in_batches
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Row
from thermowatch.formats.base import reading
from thermowatch.sim.faults import parse_fault
from thermowatch.sim.plant import simulate

START_S = 1_782_864_000.0  # 2026-07-01T00:00:00Z
HOUR_S = 3600.0
DAY_S = 86_400.0


def measured(relative_path):
    """A file or folder of the measured data, which is not part of the project."""
    folder = os.environ.get("THERMOWATCH_DATA")
    if not folder:
        pytest.skip("THERMOWATCH_DATA does not name a folder of measured data")
    return Path(folder) / relative_path


def row(source, time_s, fields):
    return Row(source, time_s, [reading(field, time_s, value) for field, value in fields.items()])


def replay(plant_text, records):
    """The Results of these records."""
    return list(run_in_batches(Engine(parse_plant(plant_text)), records))


def simulated_rows(plant_text, duration_s, *, seed=0, faults=(), start_s=START_S):
    """Rows of a simulated run, and the truth by (asset, time). Faults are written as on the command line."""
    rows, truth = [], {}
    for moment in simulate(parse_plant(plant_text), start_s, duration_s, seed, [parse_fault(f) for f in faults]):
        rows += [row(source, moment.time_s, fields) for source, fields in moment.fields.items()]
        truth.update({(asset, moment.time_s): values for asset, values in moment.truth.items()})
    return rows, truth


def replay_simulated(plant_text, duration_s, **options):
    """Each Result of a simulated run, with the truth at its time."""
    rows, truth = simulated_rows(plant_text, duration_s, **options)
    return [(result, truth.get((result.asset, result.time_s))) for result in replay(plant_text, rows)]


def take_all(engine, records):
    """The Results so far, with the engine left ready for more."""
    return [result for record in records for result in engine.take(record)]


def column(results, name):
    return np.array([np.nan if result.values[name] is None else result.values[name] for result in results])


def raised(results):
    """The names of the alarms in any of these."""
    return {alarm["name"] for result in results for alarm in result.alarms}
