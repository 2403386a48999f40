"""Small feed-forward networks with min-max scaling and one linear output, trained by Levenberg-Marquardt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from scipy.special import expit

Activation = Literal["logistic", "tanh"]
_PATIENCE_EPOCHS = 6
_MAX_DAMPING = 1e10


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
    """Minimise the squared error plus `decay` × the squared weights. With `validation`, keep its best epoch."""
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
