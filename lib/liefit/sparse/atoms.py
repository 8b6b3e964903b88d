"""The fixed basis, and the constraints on atoms."""

import math
from typing import Any

import numpy as np
import pywt
from scipy.fft import dctn


def basis_matrix(basis: Any, shape: tuple[int, ...]) -> np.ndarray | None:
    """Return the basis Φ for samples of `shape`, as orthonormal columns. None is the identity."""
    n = math.prod(shape)
    if basis is None or (isinstance(basis, str) and basis == "identity"):
        return None
    if not isinstance(basis, str):
        matrix = np.asarray(basis, float)
        if matrix.shape != (n, n) or not np.allclose(matrix.T @ matrix, np.eye(n), atol=1e-4):
            raise ValueError(f"basis must be a {n} × {n} matrix with orthonormal columns")
        return matrix
    impulses = np.eye(n).reshape(n, *shape)
    if basis == "dct":
        return dctn(impulses, axes=range(1, impulses.ndim), norm="ortho").reshape(n, n)
    if basis not in pywt.wavelist(kind="discrete") or not pywt.Wavelet(basis).orthogonal:
        raise ValueError(
            f"basis must be 'dct', an orthogonal wavelet such as 'sym8', or a matrix; got {basis!r}"
        )
    axes = tuple(range(1, min(impulses.ndim, 3)))
    if any(impulses.shape[axis] % 2 for axis in axes):
        raise ValueError(f"a wavelet basis needs sides of even length, got {shape}")
    details: list[np.ndarray] = []
    while not any(impulses.shape[axis] % 2 for axis in axes):
        impulses, *bands = pywt.dwtn(impulses, basis, "periodization", axes).values()
        details = bands + details
    return np.hstack([band.reshape(n, -1) for band in (impulses, *details)])


def largest(rows: np.ndarray, count: int) -> np.ndarray:
    """Set all but the `count` largest entries of each row to zero."""
    if count >= rows.shape[-1]:
        return rows
    kept = rows.copy()
    np.put_along_axis(kept, np.argpartition(np.abs(rows), -count)[..., :-count], 0, axis=-1)
    return kept


def as_atoms(rows: np.ndarray, sparsity: int) -> np.ndarray:
    kept = largest(rows, sparsity)
    return kept / (np.linalg.norm(kept, axis=-1, keepdims=True) + 1e-30)


def distinct(candidates: np.ndarray, count: int, limit: float) -> np.ndarray:
    """Keep up to `count` unit rows whose cosine with each earlier one is under `limit`."""
    kept: list[np.intp] = []
    allowed = np.linalg.norm(candidates, axis=1) > 0.5
    while len(kept) < count and allowed.any():
        kept.append(allowed.argmax())
        allowed &= np.abs(candidates @ candidates[kept[-1]]) < limit
    return candidates[kept]
