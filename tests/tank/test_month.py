"""A healthy simulated month: its alarms, and its energy as the history has it."""

from functools import cache

import pytest

from tests.evaluation.tank.cases import example
from tests.history.kept import days_of, keep
from tests.support.replay import DAY_S, replay, simulated_rows
from thermowatch.physics import liquids

CHARGED, DISCHARGED = "charged_joules_total", "discharged_joules_total"


@cache
def healthy_month(seed, **options):
    """The results, and the truth by time."""
    text = example("15m", **options)
    rows, truth = simulated_rows(text, 30 * DAY_S, seed=seed)
    return replay(text, rows), {time_s: true for (_, time_s), true in truth.items()}


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (0, {}),
        pytest.param(1, {"flow": False}, marks=pytest.mark.soak),
        pytest.param(2, {"hot": True}, marks=pytest.mark.soak),
    ],
)
def test_a_healthy_month_raises_nothing(seed, options):
    assert not any(result.alarms or result.bad_signals for result in healthy_month(seed, **options)[0])


def test_a_tanks_days_are_within_three_percent_and_its_month_balances(tmp_path):
    results, truths = healthy_month(0)
    plant = keep(tmp_path, example("15m"), results)
    found = days_of(plant)
    assert [day.known_ratio for day in found] == [1.0] * 30
    for day in found:
        powers_w = [t["power_watts"] for time_s, t in truths.items() if day.span.from_s <= time_s < day.span.to_s]
        for name, sign in ((CHARGED, 1), (DISCHARGED, -1)):
            assert day.energies_j[name] == pytest.approx(900 * sum(max(sign * w, 0) for w in powers_w), rel=0.03)
    totals_j, settings = results[-1].values, plant.assets["tank"].settings
    for name in (CHARGED, DISCHARGED):
        assert sum(day.energies_j[name] for day in found) == pytest.approx(totals_j[name], rel=1e-6)
    capacity_j = settings.shape[1][-1] * settings.span_k * 1000 * liquids.heat_capacity_j_kg_k(9.0)
    first, last = (truths[each.time_s]["state_of_charge_ratio"] for each in (results[0], results[-1]))
    unexplained_j = totals_j[CHARGED] - totals_j[DISCHARGED] - (last - first) * capacity_j
    assert abs(unexplained_j) < 0.01 * totals_j[CHARGED]
