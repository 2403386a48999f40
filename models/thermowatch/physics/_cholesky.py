"""Solving the normal equations of a small fit inside a kernel, where a call to LAPACK would cost more than the work."""

import math

import numpy as np

from thermowatch.physics.compiled import kernel


@kernel
def solve(normal: np.ndarray, size: int, change: np.ndarray) -> None:
    """The lower triangle is the matrix, and row `size` the right-hand side. The matrix becomes its Cholesky factor."""
    for a in range(size + 1):
        for b in range(min(a + 1, size)):
            rest = normal[a, b]
            for k in range(b):
                rest -= normal[a, k] * normal[b, k]
            normal[a, b] = math.sqrt(max(rest, 1e-9)) if a == b else rest / normal[b, b]
    for a in range(size - 1, -1, -1):
        rest = normal[size, a]
        for k in range(a + 1, size):
            rest -= normal[k, a] * change[k]
        change[a] = rest / normal[a, a]


@kernel
def variance(factor: np.ndarray, size: int, parameter: int, scratch: np.ndarray) -> float:
    """One diagonal entry of the inverse, from the factor that `solve` left."""
    total = 0.0
    for a in range(parameter, size):
        rest = 1.0 if a == parameter else 0.0
        for k in range(parameter, a):
            rest -= factor[a, k] * scratch[k]
        scratch[a] = rest / factor[a, a]
        total += scratch[a] * scratch[a]
    return total
