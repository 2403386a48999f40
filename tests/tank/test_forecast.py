"""The forecast of the state of charge, and the warning that rests on it."""

from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from tests.evaluation.tank.balance import FORECAST, forecast_scores
from tests.evaluation.tank.cases import campus_results, example
from tests.support.replay import DAY_S, HOUR_S, START_S, raised, replay_simulated, simulated_rows
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.files.metrics import AssetMetrics
from thermowatch.files.results import ResultColumns
from thermowatch.history.layout import layout_of
from thermowatch.tank.forecast import Forecast


def test_a_daily_habit_is_learned():
    results = [result for result, _ in replay_simulated(example("15m"), 6 * DAY_S)]
    of_persistence, _, holds = forecast_scores(results, 2, 6)
    assert of_persistence < 0.1 and holds > 0.8


def test_the_campus_tank_is_forecast_better_than_by_the_plain_rules():
    of_persistence, of_yesterday, holds = forecast_scores(campus_results(None, flow=True), 2, 6)
    assert of_persistence < 0.62 and of_yesterday < 0.9 and holds > 0.8


def test_weekends_are_learned_by_the_local_clock_across_its_change():
    def charge(time_s):
        local = datetime.fromtimestamp(time_s, ZoneInfo("America/Chicago"))
        least = 0.3 if local.weekday() < 5 else 0.9
        return np.interp(local.hour + local.minute / 60, [9, 13, 20, 23], [0.9, least, least, 0.9])

    settings = parse_plant(example().replace('"UTC"', '"America/Chicago"')).assets["tank"].settings
    forecast, errors = Forecast(settings, learns=True), []
    for time_s in 1_791_262_800 + np.arange(0, 34 * DAY_S, 1800):  # the clocks change on the 27th day
        ahead, _ = forecast.step(time_s, charge(time_s), (charge(time_s) - charge(time_s - 60)) / 60)
        errors.append(abs(ahead[2] - charge(time_s + 6 * HOUR_S)))
    assert np.mean(errors[-7 * 48 :]) < 0.03


@pytest.mark.parametrize("first_s", [0, 1800])
def test_hourly_rows_prove_a_habit_at_whatever_minute_they_come(first_s):
    forecast = Forecast(parse_plant(example()).assets["tank"].settings, learns=True)
    for time_s in START_S + first_s + np.arange(0, 4 * DAY_S, HOUR_S):
        angle = 2 * np.pi * time_s / DAY_S
        forecast.step(time_s, 0.5 + 0.4 * np.sin(angle), 0.8 * np.pi / DAY_S * np.cos(angle))
    assert forecast.is_proven


def test_the_slow_start_of_an_unmetered_power_is_no_higher_demand():
    assert not raised([result for result, _ in replay_simulated(example(hot=True, flow=False), 3 * DAY_S, seed=3)])


def test_a_short_charge_is_warned_of_before_the_peak_begins():
    text = example("15m", extra='peak_starts = "09:00"')
    results = [result for result, _ in replay_simulated(text, 6 * DAY_S, faults=["tank:no_charge,start=122h,lasts=7h"])]
    first = next(result for result in results if "running_out" in raised([result]))
    assert 122 < (first.time_s - START_S) / HOUR_S < 128 and not results[-1].alarms


@pytest.mark.parametrize("hours", [[0.5, 48], []])
def test_each_horizon_has_its_columns_and_its_series(hours):
    text = example("30m", extra=f"forecast_hours = {hours}")
    engine = Engine(parse_plant(text))
    result = list(engine.run(simulated_rows(text, 4 * DAY_S)[0]))[-1]
    (layout,) = map(layout_of, engine.monitors.values())
    columns = ResultColumns([layout])
    cells, metrics = columns.row(result, layout), AssetMetrics(engine).render([result]).decode()
    assert len(result.values[FORECAST]) == len(hours) and set(cells) <= set(columns.names)
    for each, value in zip(hours, result.values[FORECAST], strict=True):
        name = f"{FORECAST}_in_{each}h"
        assert cells[f"{name}_low"] <= cells[name] == value <= cells[f"{name}_high"]
        assert f'thermowatch_tank_{FORECAST}{{asset="tank",hours="{each}"}} {value}' in metrics
