import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from thermowatch.learning.network import Network, fit_network
from thermowatch.learning.state import Stateful, pack, unpack


@given(arrays(st.sampled_from([np.float64, np.float32, np.int32, np.bool_]), array_shapes()), st.booleans())
def test_an_array_comes_back_to_the_bit_and_in_its_order(array, fortran):
    array = np.asfortranarray(array) if fortran else array
    back = unpack(pack({"array": array}))["array"]
    assert (back.tobytes(), back.shape, np.isfortran(back)) == (array.tobytes(), array.shape, np.isfortran(array))


def test_objects_cannot_be_saved():
    with pytest.raises(TypeError):
        pack(np.array([object()]))


class Newer(Stateful):
    saved = ("old", "new")

    def __init__(self):
        self.old, self.new = 0, 7


def test_a_field_that_an_older_state_lacks_keeps_its_first_value():
    newer = Newer()
    newer.restore({"old": 1})
    assert newer.state() == {"old": 1, "new": 7}


@pytest.mark.parametrize(("hidden", "activation"), [([10], "logistic"), ([5, 3], "logistic"), ([5], "tanh")])
def test_a_network_fits_a_curved_law_and_predicts_the_same_from_its_arrays(hidden, activation):
    x = np.random.default_rng(0).uniform(0, 100, (300, 3))
    y = 50 * np.sin(x[:, 0] / 30) + x[:, 1] * x[:, 2] / 100
    network = fit_network(x[:200], y[:200], hidden, activation)
    assert np.std(network.predict(x[200:]) - y[200:]) < 0.03 * np.std(y)
    assert Network.from_arrays(unpack(pack(network.arrays("a_"))), "a_").predict(x[0]) == network.predict(x[0])
