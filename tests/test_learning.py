import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from thermowatch.learning.correction import Correction
from thermowatch.learning.late import AwaitingLabels
from thermowatch.learning.network import Network, fit_network
from thermowatch.learning.score import Score
from thermowatch.learning.state import pack, unpack


def copy_into(fresh, original):
    fresh.restore(unpack(pack(original.state())))
    return fresh


@given(arrays(st.sampled_from([np.float64, np.float32, np.int32, np.bool_]), array_shapes()), st.booleans())
def test_an_array_comes_back_to_the_bit_and_in_its_order(array, fortran):
    array = np.asfortranarray(array) if fortran else array
    back = unpack(pack({"array": array}))["array"]
    assert (back.tobytes(), back.shape, np.isfortran(back)) == (array.tobytes(), array.shape, np.isfortran(array))


def test_objects_cannot_be_saved():
    with pytest.raises(TypeError):
        pack(np.array([object()]))


def test_a_correction_learns_on_identically_after_a_restore_and_ignores_nan():
    features = np.random.default_rng(0).normal(size=(100, 3))
    original = Correction([5, 5, 5], 0.1, 200)
    for x in features[:37]:
        original.learn(x, x @ [1, 2, 3])
    restored = copy_into(Correction([5, 5, 5], 0.1, 200), original)
    restored.learn([math.nan, 0, 0], 1)
    restored.learn([1, 0, 0], math.inf)
    for x in features[37:]:
        for correction in (original, restored):
            correction.learn(x, x @ [1, 2, 3])
    assert restored.predict([1, 1, 1]) == original.predict([1, 1, 1])
    assert [original.predict(unit)[0] for unit in np.eye(3)] == pytest.approx([1, 2, 3], abs=0.01)


def test_a_correction_follows_a_change_and_stays_unsure_of_what_it_has_not_seen():
    correction = Correction([1, 1], 0.1, 100)
    for target in [0.5] * 3000 + [-0.5] * 600:
        correction.learn([1, 0], target)
    assert correction.predict([1, 0])[0] == pytest.approx(-0.5, abs=0.01)
    assert correction.predict([0, 1]) == pytest.approx((0, 1))


def test_a_score_drifts_on_lasting_errors_only_and_the_same_after_a_restore():
    score = Score()
    for error in [*np.random.default_rng(0).normal(size=5000), 1e9, math.nan]:
        score.add(error, 1.0)
        assert not score.drifting
    restored, history = copy_into(Score(), score), []
    for error in [5.0] * 40 + [0.5] * 100:
        score.add(error, 1.0)
        restored.add(error, 1.0)
        history.append(score.drifting)
        assert restored.state() == score.state()
    assert history[39] and not history[-1]


def test_a_late_label_finds_the_row_of_its_time_while_that_is_kept():
    awaiting = AwaitingLabels(3)
    for minute in range(5):
        awaiting.keep(60.0 * minute, [minute])
    awaiting = copy_into(AwaitingLabels(3), awaiting)
    assert [awaiting.find(time_s, 30).tolist() for time_s in (100, 185, 260)] == [[2], [3], [4]]
    assert awaiting.find(60, 30) is None


@pytest.mark.parametrize(("hidden", "activation"), [([10], "logistic"), ([5, 3], "logistic"), ([5], "tanh")])
def test_a_network_fits_a_curved_law_and_predicts_the_same_from_its_arrays(hidden, activation):
    x = np.random.default_rng(0).uniform(0, 100, (300, 3))
    y = 50 * np.sin(x[:, 0] / 30) + x[:, 1] * x[:, 2] / 100
    network = fit_network(x[:200], y[:200], hidden, activation)
    assert np.std(network.predict(x[200:]) - y[200:]) < 0.03 * np.std(y)
    assert Network.from_arrays(unpack(pack(network.arrays("a_"))), "a_").predict(x[0]) == network.predict(x[0])
