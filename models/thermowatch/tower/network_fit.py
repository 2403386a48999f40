"""Training the multi-modal networks, and the paper's five-fold validation."""

import warnings
from collections.abc import Callable

import numpy as np

from thermowatch.learning.network import Network

FOLDS = 5
_ITERATIONS = 200
_DECAY_PER_ROOT_ROW = 0.4
_LEAST_SPAN = 1e-9


def fit(x: np.ndarray, y: np.ndarray, nodes: int) -> Network:
    """One hidden layer of tanh nodes."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    x_low, x_span, y_mean, y_sigma = x.min(axis=0), np.ptp(x, axis=0), float(y.mean()), float(y.std()) or 1.0
    varies = x_span > _LEAST_SPAN
    x_span = np.where(varies, x_span, 1.0)
    regressor = MLPRegressor(
        hidden_layer_sizes=(nodes,),
        activation="tanh",
        solver="lbfgs",
        alpha=_DECAY_PER_ROOT_ROW * len(y) ** 0.5,
        max_iter=_ITERATIONS,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the limit is there to stop it early
        regressor.fit((2 * (x - x_low) / x_span - 1) * varies, (y - y_mean) / y_sigma)
    (inner, outer), (inner_bias, outer_bias) = regressor.coefs_, regressor.intercepts_
    inner = inner * varies[:, None]  # an input that never varied has taught nothing
    # It was fitted to inputs from -1 to 1, and a Network scales them from 0 to 1.
    layers = [np.vstack([2 * inner, inner_bias - inner.sum(axis=0)]), np.vstack([outer, outer_bias])]
    return Network(layers, "tanh", x_low, x_span, y_mean, y_sigma)


def cross_validated(rows: int, predict: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """Each row's prediction by `predict(train, test)`. Folds are unbroken runs of rows, for neighbours are alike."""
    every = np.arange(rows)
    return np.concatenate([predict(np.setdiff1d(every, test), test) for test in np.array_split(every, FOLDS)])
