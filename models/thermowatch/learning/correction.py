"""A linear correction over a pre-trained or physical model, learned one label at a time."""

import math

import numpy as np
from numpy.typing import ArrayLike
from river.linear_model import BayesianLinearRegression

from thermowatch.learning.state import State, Stateful

_FADE_EVERY_LABELS = 16


class Correction(Stateful):
    """river's Bayesian linear regression, guarded against NaN, with a memory that fades towards "no correction".

    `prior_sigmas` says how large each feature's weight may plausibly be, and `noise_sigma` how far one label strays.
    """

    saved = ("labels",)

    def __init__(self, prior_sigmas: ArrayLike, noise_sigma: float, memory_labels: float = math.inf) -> None:
        self.labels = 0
        self._scale = np.asarray(prior_sigmas, dtype=float)
        self._keep = math.exp(-_FADE_EVERY_LABELS / memory_labels)
        self._model = BayesianLinearRegression(alpha=1.0, beta=noise_sigma**-2)
        self._model._ensure_features(range(self._scale.size))
        self._take(np.eye(self._model._cap), np.zeros(self._model._cap))

    def predict(self, features: ArrayLike) -> tuple[float, float]:
        """The correction, and the standard deviation that comes from not knowing the weights (not from noise)."""
        x = self._scale * features
        spread = self._model._ss_inv_arr[: x.size, : x.size] @ x
        return float(spread @ self._model._eta_arr[: x.size]), math.sqrt(abs(spread @ x))

    def learn(self, features: ArrayLike, target: float, weight: float = 1.0) -> None:
        """Learn a label that counts as `weight` labels. Anything that is not finite is left out."""
        x = self._scale * features * math.sqrt(weight)
        if not math.isfinite(x @ x + target):
            return
        self._model.learn_one(dict(enumerate(x.tolist())), target * math.sqrt(weight))
        self.labels += 1
        if self.labels % _FADE_EVERY_LABELS == 0:
            # river's own smoothing forgets the prior too, and then turns singular on a plant that holds still.
            precision = self._keep * self._model._ss_arr + (1 - self._keep) * np.eye(self._model._cap)
            self._take(precision, self._keep * self._model._eta_arr)

    def _take(self, precision: np.ndarray, evidence: np.ndarray, covariance: np.ndarray | None = None) -> None:
        self._model._ss_arr = precision
        self._model._eta_arr = evidence
        self._model._ss_inv_arr = np.asfortranarray(np.linalg.inv(precision) if covariance is None else covariance)

    def state(self) -> State:
        model = self._model
        return super().state() | {"arrays": [model._ss_arr, model._eta_arr, model._ss_inv_arr]}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._take(*(array.copy("K") for array in state["arrays"]))
