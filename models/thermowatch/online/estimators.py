"""river's estimators, made to save their state. river exports none, so this file alone reads their insides."""

import numpy as np
from river.drift import PageHinkley
from river.linear_model import BayesianLinearRegression

from thermowatch.learning.state import State, Stateful

_DETECTOR_FIELDS = ("_sum_increase", "_sum_decrease", "_min_increase", "_max_decrease", "_drift_detected")


class Regression(Stateful):
    """Bayesian linear regression. Its weights have a standard normal prior, and its labels a noise of 1."""

    def __init__(self, size: int) -> None:
        self._model = BayesianLinearRegression(alpha=1.0, beta=1.0)
        self._model._ensure_features(range(size))
        prior = np.eye(self._model._cap)
        self.restore({"arrays": [prior, np.zeros(len(prior)), prior]})

    def predict(self, x: np.ndarray) -> tuple[float, float]:
        """The mean, and the variance that comes from not knowing the weights."""
        spread = self._model._ss_inv_arr[: x.size, : x.size] @ x
        return float(spread @ self._model._eta_arr[: x.size]), abs(float(spread @ x))

    def learn(self, x: np.ndarray, y: float) -> None:
        self._model.learn_one(dict(enumerate(x.tolist())), y)

    def fade(self, keep: float) -> None:
        """Towards the prior. river's own smoothing forgets that too, and turns singular on a plant that holds still."""
        precision = keep * self._model._ss_arr + (1 - keep) * np.eye(self._model._cap)
        self.restore({"arrays": [precision, keep * self._model._eta_arr, np.linalg.inv(precision)]})

    def state(self) -> State:
        return {"arrays": [self._model._ss_arr, self._model._eta_arr, self._model._ss_inv_arr]}

    def restore(self, state: State) -> None:
        precision, evidence, covariance = state["arrays"]
        self._model._ss_arr, self._model._eta_arr = precision.copy("K"), evidence.copy()
        self._model._ss_inv_arr = covariance.copy("F")


class RiseDetector(Stateful):
    """The Page-Hinkley test, for a lasting rise."""

    def __init__(self, delta: float, threshold: float) -> None:
        self._test = PageHinkley(delta=delta, threshold=threshold, mode="up")

    def sees_rise(self, value: float) -> bool:
        self._test.update(value)
        return bool(self._test.drift_detected)

    def state(self) -> State:
        mean = self._test._x_mean
        return {
            "detector": [getattr(self._test, name) for name in _DETECTOR_FIELDS],
            "detector_mean": [mean.n, mean.get()],
        }

    def restore(self, state: State) -> None:
        for name, value in zip(_DETECTOR_FIELDS, state["detector"], strict=True):
            setattr(self._test, name, value)
        self._test._x_mean.n, self._test._x_mean._mean = state["detector_mean"]
