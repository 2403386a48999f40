import numpy as np
import pytest

from thermowatch.online import compare


@pytest.mark.parametrize("split", [compare.in_time_order, compare.shuffled, compare.folds])
def test_no_row_is_scored_by_a_fit_that_saw_it(split):
    for fitted, tested in split(53):
        assert sorted([*fitted, *tested]) == list(range(53))


def test_a_method_that_only_remembers_is_flattered_by_shuffling_and_not_by_time_order():
    truth = 10 + np.random.default_rng(0).normal(size=500).cumsum() / 5
    nearest = {"nearest": lambda fitted, tested: truth[fitted[np.abs(fitted - tested[:, None]).argmin(axis=1)]]}
    shuffled, in_order = (
        compare.compare(nearest, truth, s(500))["nearest"] for s in (compare.shuffled, compare.in_time_order)
    )
    assert shuffled.r2 > 0.9 > 0 > in_order.r2 and shuffled.beats(in_order) and not in_order.beats(in_order)


def test_the_table_has_the_figures_and_says_where_there_are_none():
    truth = np.array([1.0, 2.0, 3.0])
    errors = {"a": compare.Errors.of(1.1 * truth, truth), "b": compare.Errors.of(np.full(3, np.nan), truth)}
    a, b = compare.table("", errors).rows
    assert a[1:] == pytest.approx((0.93, 10, 10)) and b == ("b", "none", "none", "none")


def test_rows_are_thinned_evenly():
    assert (compare.evenly(range(9), 3), compare.evenly("ab", 3), compare.evenly([], 3)) == ([0, 4, 8], ["a", "b"], [])
