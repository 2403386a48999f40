"""Batch fits of the three learners, for the shipped models and for `train`."""

import warnings
from collections.abc import Mapping

import numpy as np

from thermowatch.learning.network import fit_network
from thermowatch.tank.learners import BOUNDARIES, HIDDEN, svm_features

_SVM_C = 30.0


def fit_thickness_network(inputs: np.ndarray, spacings: np.ndarray, epochs: int, decay: float) -> dict[str, np.ndarray]:
    return fit_network(inputs, np.log(spacings), [HIDDEN], epochs=epochs, decay=decay).arrays("network.")


def exemplars(inputs: np.ndarray, spacings: np.ndarray) -> np.ndarray:
    return np.column_stack([inputs, (inputs * inputs).sum(1), spacings]).astype(np.float32)


def fit_svm(inputs: np.ndarray, spacings: np.ndarray, kernel: Mapping[str, np.ndarray]) -> np.ndarray:
    """There must be rows on both sides of every boundary."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    x, machine = svm_features(inputs, kernel), LinearSVC(C=_SVM_C, fit_intercept=False, dual=False, max_iter=200)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        weights = [machine.fit(x, spacings >= boundary).coef_[0].copy() for boundary in BOUNDARIES]
    return np.array(weights, np.float32)
