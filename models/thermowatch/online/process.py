"""A Gaussian process: what physics misses, as a smooth function of the operating point and a level that wanders."""

import math

import numpy as np
from scipy.linalg import blas, lapack
from scipy.spatial.distance import cdist

from thermowatch.online.correction import OUTLIER_SIGMAS
from thermowatch.online.prediction import MEDIAN_PER_SIGMA, Prediction

_LEVEL, _WANDER = 0.2, 0.02  # standard deviations of the level, and of its change over an age of 1
_SIZE = 4.0  # of the function, over the `scatter` of the misses: one season shows only a part of it
_SCALE_SIGMA = 0.25  # of the logarithm of each scale, about the guess that it starts from
_MOST_FITS = 4
_OLDEST = 50.0  # so that what age leaves never rounds to zero


class Process:
    """Fitted to all its points at once. A point that the others contradict counts for little.

    `log_scales` correct three guesses: each coordinate's unit of distance, the function's size, and the `noise`.
    `likelier_scales` are one step on, towards those under which the points are likeliest (Rasmussen and Williams,
    Gaussian Processes for Machine Learning, 5.4). So each plant finds its own, over a few fits.
    """

    def __init__(
        self,
        places: np.ndarray,
        ages: np.ndarray,
        misses: np.ndarray,
        noise: np.ndarray,
        scatter: float,
        log_scales: np.ndarray,
    ) -> None:
        scales, fresh = np.exp(log_scales), np.exp(-np.minimum(ages, _OLDEST))
        self._units, self._size2, noise2 = scales[:-2], (_SIZE * scatter * scales[-2]) ** 2, (noise * scales[-1]) ** 2
        self._places, self._level = places / self._units, _LEVEL**2 + _WANDER**2 * fresh
        likeness = _likeness(cdist(self._places, self._places, "sqeuclidean"))
        covariance = self._size2 * likeness + _LEVEL**2
        covariance += _WANDER**2 * np.minimum.outer(fresh, fresh) / np.maximum.outer(fresh, fresh)
        excused2, usual2 = noise2, (np.median(np.abs(misses - np.median(misses))) / MEDIAN_PER_SIGMA) ** 2
        for _ in range(_MOST_FITS):
            root = lapack.dtrtri(lapack.dpotrf(covariance + np.diag(excused2), lower=True)[0], lower=True)[0]
            self._pull, precisions = misses @ root.T @ root, np.einsum("ij,ij->j", root, root)
            # What all the others predict for a point may be off by their doubt and by the usual miss. An outlier from
            # that is given the noise that would just make it none.
            self.unseen_misses = self._pull / precisions
            needed2 = (self.unseen_misses / OUTLIER_SIGMAS) ** 2 - (1 / precisions - excused2) - usual2
            before2, excused2 = excused2, np.maximum(needed2, noise2)
            if np.abs(np.log(excused2 / before2)).max() < math.log(4):
                break
        self._root = lapack.strttp(root.astype(np.float32), uplo="L")[0]  # packed, for it is most of an asset's memory
        self.likelier_scales = log_scales + self._step(root, likeness, noise2 * (before2 == noise2), log_scales)

    def predict(self, place: np.ndarray, noise_sigma: float) -> Prediction:
        offsets = self._places - place / self._units
        covariance = self._level + self._size2 * _likeness(np.vecdot(offsets, offsets))
        known = blas.stpmv(len(covariance), self._root, covariance, lower=True)
        variance = max(_LEVEL**2 + _WANDER**2 + self._size2 - float(known @ known), 0.0)
        return Prediction(float(covariance @ self._pull), math.sqrt(variance + noise_sigma**2))

    def _step(self, root: np.ndarray, likeness: np.ndarray, noise2: np.ndarray, log_scales: np.ndarray) -> np.ndarray:
        """Newton's, with the average information for the curvature (Gilmour, Thompson and Cullis, 1995)."""
        pull, places, smooth = self._pull, self._places - self._places.mean(axis=0), self._size2 * likeness
        surprise, steep = np.outer(pull, pull) - root.T @ root, smooth * likeness
        # The covariance's slope by each logarithm: `steep` times the squared gaps along that coordinate, twice
        # `smooth`, and twice the noise. Each is summed against the surprise, and applied to the pull.
        by_units = _times_gaps2(surprise * steep, places, np.ones_like(pull)).sum(axis=0)
        sums = np.array([*by_units, 2 * np.vdot(surprise, smooth), 2 * surprise.diagonal() @ noise2])
        moved = root @ np.column_stack([_times_gaps2(steep, places, pull), 2 * smooth @ pull, 2 * noise2 * pull])
        curvature = moved.T @ moved / 2 + np.eye(len(sums)) / _SCALE_SIGMA**2
        step: np.ndarray = np.linalg.solve(curvature, sums / 2 - log_scales / _SCALE_SIGMA**2)
        return step / (1 + np.abs(step).max() / _SCALE_SIGMA)


def _times_gaps2(matrix: np.ndarray, places: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Σⱼ matrixᵢⱼ (xᵢ - xⱼ)² vectorⱼ for each point i and coordinate x, with the square multiplied out."""
    column = vector[:, None]
    plain, once, twice = (matrix @ each for each in (column, places * column, places**2 * column))
    return np.asarray(places**2 * plain - 2 * places * once + twice)


def _likeness(distances2: np.ndarray) -> np.ndarray:
    """Cauchy's kernel, whose long tail carries a trend outwards."""
    return 1 / (1 + distances2 / 2)
