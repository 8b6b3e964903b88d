"""The top eigenvectors of a symmetric operator, by block Lanczos with restarts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from liefit.backend import Array, clip, like, namespace, squared_norms, to_numpy

MAX_ROUNDS = 100
MAX_BLOCKS = 6  # in the basis before a restart, which bounds the memory


@dataclass(frozen=True)
class Spectrum:
    values: np.ndarray  # descending
    errors: np.ndarray  # residual norms: an eigenvalue lies within each of its value
    vectors: Array  # rows


def top_spectrum(
    operator: Callable[[Array], Array],
    start: Array,
    unsettled: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Spectrum:
    """Find as many eigenpairs as `start` has rows, refining those that `unsettled` marks."""
    xp = namespace(start)
    count = start.shape[0]
    basis = orthonormal(start)
    images = operator(basis)
    for _ in range(MAX_ROUNDS):
        projected = to_numpy(basis @ images.T).astype(float)
        values, rotation = np.linalg.eigh((projected + projected.T) / 2)
        values = values[::-1][:count]
        rotation = like(rotation[:, ::-1].T.copy(), start)
        top = rotation[: len(values), :]
        vectors = top @ basis
        residuals = top @ images - like(values[:, None].copy(), start) * vectors
        errors = np.sqrt(to_numpy(squared_norms(residuals)).astype(float))
        wanted = unsettled(values, errors) & (errors > 1e-6 * np.abs(values).max())
        if not wanted.any():
            break
        if basis.shape[0] > MAX_BLOCKS * count:
            basis = rotation[: 2 * count, :] @ basis
            images = rotation[: 2 * count, :] @ images
        added = orthonormal(like(np.eye(len(values))[wanted], start) @ residuals, basis)
        if added.shape[0] == 0:
            break
        basis = xp.concat([basis, added])
        images = xp.concat([images, operator(added)])
    return Spectrum(values, errors, vectors)


def orthonormal(rows: Array, against: Array | None = None) -> Array:
    """Return an orthonormal basis of what `rows` add to the orthonormal rows `against`."""
    xp = namespace(rows)
    rows = rows / xp.sqrt(clip(squared_norms(rows), low=1e-30))[:, None]
    for _ in range(2):  # the second round removes the first one's rounding
        if against is not None:
            rows = rows - (rows @ against.T) @ against
        values, vectors = np.linalg.eigh(to_numpy(rows @ rows.T).astype(float))
        kept = values > 1e-5
        rows = like((vectors[:, kept] / np.sqrt(values[kept])).T, rows) @ rows
    return rows
