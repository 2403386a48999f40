import numpy as np
import pytest

from tests.online.saving import copy_into
from tests.support.replay import DAY_S
from thermowatch.online.trend import Trend


def trend_of(levels):
    trend = Trend()
    for day, level in enumerate([*levels, levels[-1]]):
        trend.add((day + 0.5) * DAY_S, level, 3600.0)
    return copy_into(Trend(), trend)


def wander(seed, days):
    """Errors that last for a few days, as the weather's do."""
    return np.convolve(np.random.default_rng(seed).normal(0, 0.004, days + 2), np.ones(3) / 3**0.5, "valid")


def test_the_interval_holds_the_true_time():
    found = [
        trend_of(1 + 0.003 * np.arange(0.5, 20) + wander(seed, 20)).time_to(1.15, 20 * DAY_S) for seed in range(200)
    ]
    held = [low < 30 * DAY_S < high for _, (low, high) in (each for each in found if not isinstance(each, str))]
    assert len(held) > 150 and np.mean(held) > 0.85
    assert np.median([each[1][1] / each[1][0] for each in found if not isinstance(each, str)]) < 2.5


@pytest.mark.parametrize("days", [7, 15, 90])
def test_a_level_that_only_wanders_seldom_shows_a_trend(days):
    assert sum(not isinstance(trend_of(1 + wander(seed, days)).time_to(1.1, 0), str) for seed in range(100)) <= 2


def test_it_starts_again_after_a_cleaning_and_is_0_past_the_limit():
    rise = [*(1 + 0.01 * np.arange(20))]
    assert trend_of(rise).time_to(1.1, 20 * DAY_S) == (0, (0, 0))
    assert "needs 7 days" in trend_of([*rise, 1, 1]).time_to(1.1, 22 * DAY_S)
