"""Small feed-forward networks with min-max scaling and one linear output, and their fitting."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from scipy.special import expit

Activation = Literal["logistic", "tanh"]
_PATIENCE_EPOCHS = 6
_MAX_DAMPING = 1e10
_WIDE_ITERATIONS, _WIDE_DECAY_PER_ROOT_ROW = 200, 0.4
_LEAST_SPAN = 1e-9


@dataclass(frozen=True)
class Network:
    layers: Sequence[np.ndarray]  # each is (inputs + 1) × outputs, with the biases in the last row
    activation: Activation
    x_low: np.ndarray
    x_span: np.ndarray
    y_low: float
    y_span: float

    def hidden(self, x: np.ndarray) -> np.ndarray:
        """The last hidden layer for one row or many: the features for an online correction."""
        return _forward(self.layers, self.activation, (x - self.x_low) / self.x_span)[-1]

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.y_low + self.y_span * _output(self.layers, self.hidden(x))

    def predict_in_range(self, x: np.ndarray) -> np.ndarray:
        """With each input held within what it was fitted to."""
        return self.predict(np.minimum(np.maximum(x, self.x_low), self.x_low + self.x_span))

    def arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        named = {f"layer{i}": layer for i, layer in enumerate(self.layers)} | {
            "tanh": np.array([self.activation == "tanh"]),
            "x_range": np.array([self.x_low, self.x_span]),
            "y_range": np.array([self.y_low, self.y_span]),
        }
        return {prefix + name: array for name, array in named.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> "Network":
        depth = sum(name.startswith(f"{prefix}layer") for name in arrays)
        layers = [arrays[f"{prefix}layer{i}"] for i in range(depth)]
        x_low, x_span = arrays[f"{prefix}x_range"]
        y_low, y_span = arrays[f"{prefix}y_range"].tolist()
        return cls(layers, "tanh" if arrays[f"{prefix}tanh"][0] else "logistic", x_low, x_span, y_low, y_span)


def fit_network(
    x: np.ndarray,
    y: np.ndarray,
    hidden: Sequence[int],
    activation: Activation = "logistic",
    *,
    seed: int = 0,
    epochs: int = 100,
    decay: float = 1e-4,
    validation: tuple[np.ndarray, np.ndarray] | None = None,
) -> Network:
    """Levenberg-Marquardt on squared error + `decay` × squared weights. With `validation`, keep its best epoch."""
    x_low, y_low, y_span = x.min(axis=0), float(y.min()), float(np.ptp(y)) or 1.0
    x_span = np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1.0)
    inputs, targets = (x - x_low) / x_span, (y - y_low) / y_span
    shapes = [(before + 1, after) for before, after in pairwise([x.shape[1], *hidden, 1])]
    ends = np.cumsum([rows * columns for rows, columns in shapes])

    def network(weights: np.ndarray) -> Network:
        layers = [part.reshape(shape) for part, shape in zip(np.split(weights, ends[:-1]), shapes, strict=True)]
        return Network(layers, activation, x_low, x_span, y_low, y_span)

    def cost(weights: np.ndarray) -> float:
        return float(np.sum(((network(weights).predict(x) - y) / y_span) ** 2) + decay * weights @ weights)

    rng = np.random.default_rng(seed)
    weights = np.concatenate([rng.normal(0, 1.5 / np.sqrt(rows), rows * columns) for rows, columns in shapes])
    best, best_error, best_epoch, damping = weights, np.inf, 0, 0.01
    for epoch in range(epochs):
        predicted, jacobian = _jacobian(network(weights).layers, activation, inputs)
        gradient = jacobian.T @ (predicted - targets) + decay * weights
        curvature, current = jacobian.T @ jacobian, cost(weights)
        while damping < _MAX_DAMPING:
            trial = weights - np.linalg.solve(curvature + (damping + decay) * np.eye(weights.size), gradient)
            if cost(trial) < current:
                weights, damping = trial, max(damping / 5, 1e-9)
                break
            damping *= 5
        error = cost(weights)
        if validation is not None:
            error = float(np.mean((network(weights).predict(validation[0]) - validation[1]) ** 2))
        if error < best_error:
            best, best_error, best_epoch = weights, error, epoch
        elif epoch - best_epoch >= _PATIENCE_EPOCHS:
            break
    return network(best)


def fit_wide_network(x: np.ndarray, y: np.ndarray, nodes: int) -> Network:
    """One layer of tanh nodes, by L-BFGS: a step of Levenberg-Marquardt costs the cube of the number of weights."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    x_low, x_span, y_mean, y_sigma = x.min(axis=0), np.ptp(x, axis=0), float(y.mean()), float(y.std()) or 1.0
    varies = x_span > _LEAST_SPAN
    x_span = np.where(varies, x_span, 1.0)
    regressor = MLPRegressor(
        hidden_layer_sizes=(nodes,),
        activation="tanh",
        solver="lbfgs",
        alpha=_WIDE_DECAY_PER_ROOT_ROW * len(y) ** 0.5,
        max_iter=_WIDE_ITERATIONS,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the limit is there to stop it early
        regressor.fit((2 * (x - x_low) / x_span - 1) * varies, (y - y_mean) / y_sigma)
    (inner, outer), (inner_bias, outer_bias) = regressor.coefs_, regressor.intercepts_
    inner = inner * varies[:, None]  # an input that never varied has taught nothing
    # It was fitted to inputs from -1 to 1, and a Network scales them from 0 to 1.
    layers = [np.vstack([2 * inner, inner_bias - inner.sum(axis=0)]), np.vstack([outer, outer_bias])]
    return Network(layers, "tanh", x_low, x_span, y_mean, y_sigma)


def _forward(layers: Sequence[np.ndarray], activation: Activation, inputs: np.ndarray) -> list[np.ndarray]:
    squash = np.tanh if activation == "tanh" else expit
    outputs = [inputs]
    for layer in layers[:-1]:
        outputs.append(squash(outputs[-1] @ layer[:-1] + layer[-1]))
    return outputs


def _output(layers: Sequence[np.ndarray], last_hidden: np.ndarray) -> np.ndarray:
    return np.asarray(last_hidden @ layers[-1][:-1, 0] + layers[-1][-1, 0])


def _jacobian(
    layers: Sequence[np.ndarray], activation: Activation, inputs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The outputs, and their derivatives by every weight, by back-propagation."""
    outputs = _forward(layers, activation, inputs)
    ones = np.ones((len(inputs), 1))
    delta, blocks = ones, []
    for layer, below in zip(reversed(layers), reversed(outputs), strict=True):
        blocks.append((np.hstack([below, ones])[:, :, None] * delta[:, None, :]).reshape(len(inputs), -1))
        delta = (delta @ layer[:-1].T) * (1 - below**2 if activation == "tanh" else below * (1 - below))
    return _output(layers, outputs[-1]), np.hstack(blocks[::-1])
