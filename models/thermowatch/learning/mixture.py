"""Gaussian mixtures whose number of groups is chosen by minimum description length (MDL).

Bouman's procedure: start with many groups, fit by EM, merge the two nearest, and repeat down to one.
"""

import itertools
import math
import warnings
from typing import NamedTuple

import numpy as np

MOST_GROUPS = 20
_VARIANCE_FLOOR = 0.03  # of each standardised column; it keeps a group from shrinking onto one value of a column


class Mixture(NamedTuple):
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def distances2(self, points: np.ndarray) -> np.ndarray:
        """Squared Mahalanobis distances: a row for each point, a column for each group."""
        offsets = points[:, None, :] - self.means
        return np.einsum("nki,kij,nkj->nk", offsets, np.linalg.inv(self.covariances), offsets)

    def log_peaks(self) -> np.ndarray:
        return np.log(self.weights) - np.linalg.slogdet(2 * np.pi * self.covariances)[1] / 2

    def assign(self, points: np.ndarray) -> np.ndarray:
        """The group with the largest posterior, for each point."""
        return np.argmax(self.log_peaks() - self.distances2(points) / 2, axis=1)


class Search(NamedTuple):
    best: Mixture
    lengths: dict[int, float]  # the MDL by number of groups


def search(points: np.ndarray, seed: int = 0, scales: np.ndarray | None = None) -> Search:
    """`scales` standardises the columns; the default is their standard deviations."""
    count, width = points.shape
    centre = points.mean(axis=0)
    if scales is None:
        scales = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), 1.0)
    standard = (points - centre) / scales
    per_group = 1 + width + width * (width + 1) // 2
    groups = max(min(MOST_GROUPS, count // (width + 1)), 1)
    spread = standard.T @ standard / count + _VARIANCE_FLOOR * np.eye(width)
    means = standard[np.random.default_rng(seed).choice(count, groups, replace=False)]
    mixture = Mixture(np.full(groups, 1 / groups), means, np.tile(spread, (groups, 1, 1)))
    fitted, lengths = {}, {}
    for size in range(groups, 0, -1):
        fitted[size], log_likelihood = _maximise(mixture, standard)
        lengths[size] = -log_likelihood + (size * per_group - 1) * math.log(count * width) / 2
        if size > 1:
            mixture = _merge_nearest(fitted[size])
    weights, means, covariances = fitted[min(lengths, key=lambda size: lengths[size])]
    return Search(Mixture(weights, centre + means * scales, covariances * np.outer(scales, scales)), lengths)


def _maximise(start: Mixture, points: np.ndarray) -> tuple[Mixture, float]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    model = GaussianMixture(
        len(start.weights),
        reg_covar=_VARIANCE_FLOOR,
        init_params="random",  # the cheapest, for it is overruled
        random_state=0,
        weights_init=start.weights / start.weights.sum(),
        means_init=start.means,
        precisions_init=np.linalg.inv(start.covariances),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(points)
    return Mixture(model.weights_, model.means_, model.covariances_), float(model.score(points)) * len(points)


def _merge_nearest(mixture: Mixture) -> Mixture:
    """Merge the pair that costs the least likelihood."""
    weights, means, covariances = mixture
    pairs = np.array(list(itertools.combinations(range(len(weights)), 2)))
    shares = weights[pairs] / weights[pairs].sum(axis=1, keepdims=True)
    centres = np.einsum("pg,pgi->pi", shares, means[pairs])
    offsets = means[pairs] - centres[:, None]
    merged = np.einsum("pg,pgij->pij", shares, covariances[pairs] + offsets[..., :, None] * offsets[..., None, :])
    growth = np.linalg.slogdet(merged)[1][:, None] - np.linalg.slogdet(covariances)[1][pairs]
    best = np.argmin((weights[pairs] * growth).sum(axis=1))
    parts = (weights[pairs[best]].sum(), centres[best], merged[best])
    return Mixture(
        *(np.concatenate([np.delete(old, pairs[best], axis=0), [new]]) for old, new in zip(mixture, parts, strict=True))
    )
