import numpy as np
import pytest

from tests.online.saving import copy_into
from thermowatch.online.blend import Blend
from thermowatch.online.prediction import Prediction


def run(blend, errors, claims=(1.0, 1.0)):
    """The blend's RMS error and the share that its interval held, where the truth is 0."""
    blended = []
    for row in errors.tolist():
        parts = {name: Prediction(error, claim) for name, error, claim in zip("ab", row, claims, strict=True)}
        blended.append(blend.combine(parts))
        blend.score(parts, 0.0)
    values, sigmas = np.array(blended[50:]).T
    return np.sqrt(np.mean(values**2)), np.mean(np.abs(values) < 1.645 * sigmas)


@pytest.mark.parametrize("worse", [1, 1.5, 3, 30])
@pytest.mark.parametrize("shared", [0, 0.7, 1])
@pytest.mark.parametrize("claims", [(1, 1), (5, 0.2)])
def test_it_is_within_a_tenth_of_its_best_part_whatever_they_claim(worse, shared, claims):
    one, other = np.random.default_rng(0).normal(size=(2, 1500))
    errors = np.column_stack([one, worse * (shared * one + np.sqrt(1 - shared**2) * other)])
    rms, held = run(Blend(), errors, claims)
    assert rms < 1.1 * one[50:].std() and 0.86 < held < 0.95


def test_independent_parts_give_more_than_either():
    rms, _ = run(Blend(independent=True), np.random.default_rng(0).normal(size=(2000, 2)) * [1, 2])
    assert rms == pytest.approx(0.894, rel=0.05)


def test_a_part_that_doubts_itself_here_gives_way_and_a_lone_one_stands():
    blend = Blend()
    run(blend, np.random.default_rng(0).normal(size=(300, 2)) * [1, 2])
    blend = copy_into(Blend(), blend)
    assert blend.weights({"a": 1, "b": 1})["a"] > 0.9 > 0.1 > blend.weights({"a": 5, "b": 1})["a"]
    assert blend.combine({"b": Prediction(7.0, 1.0)}) == pytest.approx((7, 2), rel=0.2)


def test_one_wild_label_does_not_change_the_order_of_the_parts():
    blend = Blend()
    run(blend, np.random.default_rng(0).normal(size=(100, 2)) * [1, 2])
    blend.score({"a": Prediction(1e200, 1.0)}, 0.0)
    assert blend.weights({"a": 1, "b": 1})["a"] > 0.8
