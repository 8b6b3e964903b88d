"""Nguyen, Wong and Hegde's algorithm, and the two baselines after Arora, Ge, Ma and Moitra.

The thresholds are the authors' for their benchmark, in units of k/m. Codes must be of size 1.
"""

import numpy as np

from liefit.backend import blocks, squared_norms
from liefit.sparse.atoms import as_atoms, distinct

N_PAIRS = 2000
BATCH = 250
N_STEPS = 50


def spectral_start(
    y: np.ndarray, m: int, k: int, r: int, method: str, noisy: bool, rng: np.random.Generator
) -> np.ndarray:
    """Find starting atoms by pairwise reweighting. It may find fewer than `m`."""
    n = y.shape[1]
    q = k / m
    y = rng.permutation(y).astype(np.float32)
    pool, rest = np.split(y, [int(min(max(0.1 * len(y), m * np.log(n), 2), len(y) - 1))])
    atoms = np.empty((0, n))
    for _ in range(N_PAIRS // BATCH):
        first = rng.integers(len(pool), size=BATCH)
        second = (first + rng.integers(1, max(2, len(pool)), BATCH)) % len(pool)
        weights = (pool[first] @ rest.T) * (pool[second] @ rest.T) / len(rest)
        if method == "published":
            scores = np.abs(weights @ rest**2)
            supports = np.argsort(-scores)[:, :r]
            weakest = np.take_along_axis(scores, supports, 1)[:, -1]
            clear = weakest >= (0.53 if noisy else 0.64) * q / r
            weights = weights[clear]
            supports = supports[clear]
            least = (0.32 if noisy else 0.53) * q
            ratio = 3
        else:
            supports = np.tile(np.arange(n), (BATCH, 1))
            least = (0.53 if noisy else 0.75) * q
            ratio = 2
        moments = weighted_moments(rest, weights, supports)
        passed, tops = _dominated(moments, least, ratio)
        accepted = np.zeros((len(tops), n), tops.dtype)
        np.put_along_axis(accepted, supports[passed], tops, axis=1)
        atoms = distinct(np.vstack([atoms, as_atoms(accepted, r)]), m, 0.5)
        if len(atoms) == m:
            break
    return atoms


def _dominated(moments: np.ndarray, least: float, ratio: float) -> tuple[np.ndarray, np.ndarray]:
    """Find the moments whose top eigenvalue is over `least` and over `ratio` times the next.

    Return their indices and their top eigenvectors.
    """
    # With such a gap, 24 rounds leave the other vectors under rounding.
    tops, sizes = _by_powers(moments, 24)
    rests = moments - (moments @ tops) * tops.mT
    # This takes the second eigenvalue too small, and so spares most of the exact ones.
    rows = np.flatnonzero((sizes > least) & (sizes > ratio * _by_powers(rests, 6)[1]))
    descending = -np.sort(-np.abs(np.linalg.eigvalsh(moments[rows])))
    seconds = descending[:, 1] if moments.shape[1] > 1 else 0
    rows = rows[sizes[rows] > ratio * seconds]
    return rows, tops[rows, :, 0]


def _by_powers(matrices: np.ndarray, rounds: int) -> tuple[np.ndarray, np.ndarray]:
    """Return (n, d, 1) top eigenvectors, and lower bounds on the sizes of their eigenvalues."""
    vectors = matrices[np.arange(len(matrices)), squared_norms(matrices).argmax(axis=1), :, None]
    for _ in range(rounds):
        vectors = matrices @ vectors
        sizes = np.linalg.norm(vectors, axis=(1, 2))
        vectors /= sizes[:, None, None] + 1e-30
    return vectors, sizes


def weighted_moments(y: np.ndarray, weights: np.ndarray, supports: np.ndarray) -> np.ndarray:
    """For each row of `weights`, return Σ w y yᵀ on its support."""
    size = supports.shape[1]
    by_entry = np.ascontiguousarray(y.T)
    moments = np.empty((len(weights), size, size), y.dtype)
    if size == y.shape[1] and (supports == np.arange(size)).all():  # they share their products
        for i, entry in enumerate(by_entry):
            moments[:, i, i:] = moments[:, i:, i] = weights @ (entry * by_entry[i:]).T
        return moments
    for rows in blocks(len(weights), size * len(y), 2**18):
        entries = by_entry[supports[rows]]
        moments[rows] = (entries * weights[rows, None]) @ entries.mT
    return moments


def descend(y: np.ndarray, atoms: np.ndarray, m: int, k: int, r: int) -> np.ndarray:
    """Run projected descent, with codes from a threshold and the gradient from their signs."""
    for _ in range(N_STEPS):
        codes = y @ atoms.T
        codes *= np.abs(codes) >= 0.5
        atoms = as_atoms(atoms + m / (k * len(y)) * (np.sign(codes).T @ (y - codes @ atoms)), r)
    return atoms
