"""Features with which a linear correction can follow any smooth function of the operating point."""

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

_LOCAL, _BROAD = 2.0, 4.0  # standard deviations, in units of `size`
_BROAD_WIDTH = 4.0


class SmoothFeatures:
    """Nyström's features of a Gaussian process: a local term, and a broad one that carries trends outwards.

    In `places`, a distance of 1 is about that over which the function changes, and `size` is how much it has been seen
    to vary. Places become landmarks until none is left with more than `tolerance` of doubt that they do not cover.
    Each feature's weight has a standard normal prior.
    """

    def __init__(self, places: np.ndarray, size: float, tolerance: float) -> None:
        self._size = size
        covariance = self._covariance(cdist(places, places, "sqeuclidean"))
        root, order, rank, _ = lapack.dpstrf(covariance, tol=tolerance**2, lower=True)
        self._landmarks, root = places[order[:rank] - 1], np.tril(root[:, :rank])
        self._whiten = lapack.dtrtri(root[:rank], lower=True)[0]
        self.of_places = root[order.argsort()]

    def at(self, place: np.ndarray) -> tuple[np.ndarray, float]:
        """The features, and the variance that they leave out, which is all of it far from the landmarks."""
        offsets = self._landmarks - place
        features = self._whiten @ self._covariance(np.einsum("ij,ij->i", offsets, offsets))
        return features, max(self._size**2 * (_LOCAL**2 + _BROAD**2) - float(features @ features), 0.0)

    def _covariance(self, distances2: np.ndarray) -> np.ndarray:
        local, broad = np.exp(-0.5 * distances2), np.exp(-0.5 / _BROAD_WIDTH**2 * distances2)
        return (self._size * _LOCAL) ** 2 * local + (self._size * _BROAD) ** 2 * broad
