import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.online.saving import copy_into
from thermowatch.online.correction import Correction


def test_it_learns_on_identically_after_a_restore_and_ignores_nan():
    features = np.random.default_rng(0).normal(size=(100, 3))
    original = Correction([5, 5, 5], 200)
    for x in features[:37]:
        original.learn(x, x @ [1, 2, 3], 0.1)
    restored = copy_into(Correction([5, 5, 5], 200), original)
    restored.learn([math.nan, 0, 0], 1, 0.1)
    restored.learn([1, 0, 0], math.inf, 0.1)
    for x in features[37:]:
        for correction in (original, restored):
            correction.learn(x, x @ [1, 2, 3], 0.1)
    assert restored.predict([1, 1, 1]) == original.predict([1, 1, 1])
    assert [original.predict(unit).value for unit in np.eye(3)] == pytest.approx([1, 2, 3], abs=0.01)


@pytest.mark.parametrize("step", [0.2, 5.0])
def test_it_follows_a_change_and_stays_unsure_of_what_it_has_not_seen(step):
    correction, rng = Correction([3, 1], 100), np.random.default_rng(0)
    for target in [0.0] * 1000 + [step] * 600:
        correction.learn([1, 0], rng.normal(target, 0.1), 0.1)
    assert correction.predict([1, 0]).value == pytest.approx(step, abs=0.03)
    assert correction.predict([0, 1]) == pytest.approx((0, 1), abs=0.2)


@given(st.dictionaries(st.integers(0, 15), st.floats(1, 30) | st.floats(-30, -1), max_size=3), st.integers(0, 99))
def test_a_few_wild_labels_anywhere_are_soon_of_no_account(wild, seed):
    correction, rng = Correction([20, 0.3]), np.random.default_rng(seed)
    for at in range(30):
        x = rng.uniform(-1, 1)
        correction.learn([1, x], 2 + 0.2 * x + rng.normal(0, 0.04) + wild.get(at, 0), 0.04)
    assert [correction.predict([1, x]).value for x in (-1, 1)] == pytest.approx([1.8, 2.2], abs=0.1)


def test_one_label_against_one_is_contested():
    correction, states = Correction([20]), []
    for target in (-7.0, 0.0, 0.0):
        states.append((correction.learn([1], target, 0.04), correction.is_contested))
    assert states == [(False, False), (False, True), (True, False)]


def test_labels_that_are_noisier_than_claimed_widen_its_interval():
    correction, rng, held = Correction([1]), np.random.default_rng(0), []
    for label in rng.normal(0.5, 0.2, 600):
        _, (low, high) = correction.predict([1], 0.04).ranged
        held.append(low <= label <= high)
        correction.learn([1], label, 0.04)
    assert 0.85 < np.mean(held[50:]) < 0.95
    assert correction.predict([1]).value == pytest.approx(0.5, abs=0.04)


def test_what_was_learned_over_another_shipped_model_is_not_restored():
    old = Correction([1], corrects="a")
    old.learn([1], 0.5, 0.01)
    assert [round(copy_into(Correction([1], corrects=name), old).predict([1]).value, 2) for name in "ab"] == [0.5, 0]
