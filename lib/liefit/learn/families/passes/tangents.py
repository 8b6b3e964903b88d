"""Products of each pair's own (K, d) tangents."""

import numpy as np

from liefit.backend import Array, like, on_host
from liefit.backend.kernels import compiled

FEW = 16  # tangents; for more, a call of BLAS for each pair is faster than our loops


def moments(tangents: Array, differences: Array) -> tuple[Array, Array]:
    """Return JᵀJ (n, K, K) and Jᵀδ (n, K), in the precision of the (n, d) `differences`."""
    if on_host(tangents) and tangents.shape[1] <= FEW:
        return _moments(np.ascontiguousarray(tangents), np.ascontiguousarray(differences))
    tangents = like(tangents, differences)
    return tangents @ tangents.mT, (tangents @ differences[:, :, None])[:, :, 0]


def combined(strengths: Array, tangents: Array) -> Array:
    """Return J t, the (n, d) sum of each pair's tangents times its strengths."""
    if strengths.shape[1] == 1:  # for which NumPy's product is six times slower
        return strengths * tangents[:, 0, :]
    return (strengths[:, None, :] @ tangents)[:, 0, :]


@compiled()
def _moments(tangents: Array, differences: Array) -> tuple[Array, Array]:
    n, count, d = tangents.shape
    gram = np.empty((n, count, count), differences.dtype)
    projections = np.empty((n, count), differences.dtype)
    rows = np.empty((count, d), differences.dtype)
    for i in range(n):
        for k in range(count):
            for p in range(d):
                rows[k, p] = tangents[i, k, p]
            projections[i, k] = _dot(rows[k], differences[i])
            for j in range(k + 1):
                gram[i, k, j] = gram[i, j, k] = _dot(rows[k], rows[j])
    return gram, projections


@compiled()
def _dot(left: Array, right: Array) -> float:
    total = left.dtype.type(0)
    for p in range(len(left)):
        total += left[p] * right[p]
    return total
