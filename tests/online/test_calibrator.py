import math

import numpy as np
import pytest

from tests.online.saving import copy_into
from thermowatch.online.calibrator import Calibrator
from thermowatch.online.prediction import Z90


def held_share(calibrator, errors):
    held = []
    for error in errors.tolist():
        held.append(abs(error) <= Z90 * calibrator.factor)
        calibrator.add(error, 1.0)
    return np.mean(held)


@pytest.mark.parametrize("scale", [0.1, 1, 8])
@pytest.mark.parametrize("draw", ["normal", "laplace", "standard_cauchy", "uniform"])
def test_it_comes_to_hold_nine_in_ten_of_any_errors(scale, draw):
    calibrator, errors = Calibrator(), scale * getattr(np.random.default_rng(0), draw)(size=2000)
    held_share(calibrator, errors[:50] / (5 if draw == "standard_cauchy" else 1))
    assert 0.87 < held_share(calibrator, errors[50:] / (5 if draw == "standard_cauchy" else 1)) < 0.93


def test_it_follows_errors_that_grow_and_shrink():
    calibrator, rng = Calibrator(100), np.random.default_rng(0)
    for scale in (1, 4, 1):
        held_share(calibrator, scale * rng.normal(size=600))
        assert calibrator.factor == pytest.approx(scale, rel=0.2)


def test_one_wild_label_does_little_and_nan_nothing():
    calibrator = Calibrator()
    for error, sigma in [(math.nan, 1), (1, 0), (1e9, 1)]:
        calibrator.add(error, sigma)
    assert calibrator.labels == 1 and 1 < calibrator.factor < 3.4


def test_a_stored_factor_alone_is_a_whole_state():
    calibrator = Calibrator()
    calibrator.restore({"factor": 2.0, "labels": 100})
    calibrator.add(0.5, 1.0)
    assert copy_into(Calibrator(), calibrator).factor == pytest.approx(2.0, rel=0.02)
