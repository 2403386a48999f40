"""A history in a storage folder, written as the service writes it."""

import math
from contextlib import closing, contextmanager
from functools import cache

from tests.support.replay import DAY_S, replay, simulated_rows
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.history.days import days
from thermowatch.history.layout import layout_of
from thermowatch.history.reader import Span, stored_history
from thermowatch.history.summary import summary_columns
from thermowatch.service.keeper import Keeper

TANK = example_plant(["tank"], "feed").replace('period = "1m"', 'period = "5m"')


@cache
def tank_results():
    return replay(TANK, simulated_rows(TANK, 3 * DAY_S, seed=1)[0])


@contextmanager
def keeping(plant, shard=""):
    folder = plant.storage_folder / shard
    folder.mkdir(parents=True, exist_ok=True)
    with closing(Keeper(Engine(plant), folder, lambda: None)) as keeper:
        yield keeper


def keep(folder, text, results, *, shard="", gathered=True):
    plant = parse_plant(text, folder)
    with keeping(plant, shard) as keeper:
        for result in results:
            keeper.add(result)
        keeper.write()
        if gathered:
            keeper.finish(math.inf)
    return plant


def read_back(plant, *span):
    with stored_history(plant) as history:
        return [stored.result for stored in history.results(plant.assets, Span(*span))]


def chart(plant, asset, value, span, rows=1000):
    """Each row's start, length, least and greatest."""
    layout = layout_of(Engine(plant).monitors[asset])
    with stored_history(plant) as history:
        summary, steps_s = history.overview(asset, layout, Span(*span), rows)
    columns = enumerate(summary_columns(layout))
    least, greatest = (summary.numbers[at] for at, each in columns if each.column[:2] == (value, "number"))
    return summary.times_s, steps_s, least, greatest


def days_of(plant, asset="tank"):
    with stored_history(plant) as history:
        return days(history, asset, Span())
