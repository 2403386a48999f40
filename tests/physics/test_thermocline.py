"""The thermocline's functions, against the paper's table, scipy and cases worked by hand."""

from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import curve_fit

from thermowatch.physics.thermocline import fit_sigmoid, mix_number, sigmoid, state_of_charge, thickness_m

TABLE_1_C = np.loadtxt(
    Path(__file__).parents[2] / "docs/examples/paper-tank.csv", delimiter=",", skiprows=1, usecols=range(1, 15)
)
HEIGHTS_M = np.arange(14.0, 0, -1)


def equation(height_m, cold_c, warm_c, middle_m, slope_per_m):
    return cold_c + (warm_c - cold_c) / (1 + 10 ** ((middle_m - height_m) * slope_per_m))


def test_the_first_eight_rows_of_the_papers_table():
    found_m = [fit_sigmoid(HEIGHTS_M, row_c).thickness_m for row_c in TABLE_1_C[:8]]
    assert found_m == pytest.approx([1.94, 1.79, 1.77, 1.47, 1.46, 1.21, 1.33, 1.05], abs=0.006)


@pytest.mark.parametrize("seed", range(20))
def test_the_fit_and_its_error_are_those_of_least_squares(seed):
    rng = np.random.default_rng(seed)
    heights_m, true = (
        HEIGHTS_M * rng.uniform(0.1, 3),
        (5.0, rng.uniform(10, 90), rng.uniform(4, 11), rng.uniform(0.3, 1.2)),
    )
    temperatures_c = equation(HEIGHTS_M, *true) + rng.normal(0, 0.1, 14)
    (*_, slope), covariance = curve_fit(equation, HEIGHTS_M, temperatures_c, true)
    fit = fit_sigmoid([*heights_m, 1.0], [*temperatures_c, np.nan])
    assert fit.slope_per_m * heights_m[-1] == pytest.approx(slope, rel=1e-3)
    assert fit.thickness_error == pytest.approx(covariance[3, 3] ** 0.5 / slope, rel=0.05)


@pytest.mark.parametrize("cutoff", [0.02, 0.1, 0.3])
def test_the_thickness_spans_the_step_less_the_cutoff_at_each_side(cutoff):
    half_m = thickness_m(0.7, cutoff) / 2
    assert sigmoid([4 - half_m, 4 + half_m], 0.0, 1.0, 4.0, 0.7) == pytest.approx([cutoff, 1 - cutoff])


@pytest.mark.parametrize(
    ("heights_m", "temperatures_c", "cause"),
    [([1, 2, 3], [5, 8, 12], "four heights"), ([1, 2, 3, 4], [5] * 4, "not all alike"), ([1, 2], [5], "one length")],
)
def test_a_profile_that_cannot_be_fitted_is_refused(heights_m, temperatures_c, cause):
    with pytest.raises(ValueError, match=cause):
        fit_sigmoid(heights_m, temperatures_c)


def test_charge_and_mix_count_by_volume():
    volumes_m3, heights_m = [1, 2, 5], [0.5, 1.5, 2.5]
    assert state_of_charge([50, 50, 90], volumes_m3, supply_c=90, return_c=50) == 5 / 8
    assert mix_number([50, 50, 90], volumes_m3, heights_m, 50, 90) == pytest.approx(0)
    assert mix_number([70, 70, 70], volumes_m3, heights_m, 50, 90) == pytest.approx(1)
    assert np.isnan(mix_number([50, 50, 50], volumes_m3, heights_m, 50, 90))
