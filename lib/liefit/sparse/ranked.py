"""A spectral start with no thresholds: every pair gives a candidate, and kurtosis ranks them."""

import numpy as np

from liefit.backend import blocks, squared_norms
from liefit.sparse.atoms import as_atoms, distinct
from liefit.sparse.published import weighted_moments

PAIRS_AN_ATOM = 12
MOST_SAMPLES = 12_000
SMALL_SUPPORT = 16  # past this, power steps cost less than a moment matrix for each pair


def ranked_start(y: np.ndarray, m: int, k: int, r: int, rng: np.random.Generator) -> np.ndarray:
    """Return up to `m` starting atoms, best first. Codes must be of about size 1."""
    y = y[rng.permutation(len(y))[:MOST_SAMPLES]].astype(np.float32)
    moment = y.T @ y / len(y)
    first = rng.integers(len(y), size=m * (PAIRS_AN_ATOM if r <= SMALL_SUPPORT else 4))
    # Two samples that share exactly one atom overlap by about 1.
    tried = rng.integers(len(y), size=(len(first), min(64, max(2, 3 * m // k**2 + 1))))
    overlaps = np.stack([np.sum(y[first] * y[column], axis=1) for column in tried.T], axis=1)
    second = tried[np.arange(len(first)), np.abs(np.abs(overlaps) - 1).argmin(axis=1)]

    candidates = []
    kurtoses = []
    for rows in blocks(len(first), len(y), 2**20):
        u = y[first[rows]]
        v = y[second[rows]]
        if r <= SMALL_SUPPORT:
            weights = (u @ y.T) * (v @ y.T) / len(y)
            weights[np.arange(len(u)), [first[rows], second[rows]]] = 0
            z = _shared_atoms(y, moment, u, v, weights, r)
        else:
            z = as_atoms(u + np.sign(np.sum(u * v, axis=1, keepdims=True)) * v, r)
        for _ in range(2 if r <= SMALL_SUPPORT else 4):
            along = z @ y.T
            spread = z @ moment
            gaussian = 3 * np.sum(spread * z, axis=1, keepdims=True) * spread
            z = as_atoms((along * along * along) @ y / len(y) - gaussian, r)
        squares = np.square(z @ y.T)
        candidates.append(z)
        kurtoses.append(squared_norms(squares) / (squares.sum(axis=1) ** 2 + 1e-30))
    return distinct(np.vstack(candidates)[np.argsort(-np.concatenate(kurtoses))], m, 0.75)


def _shared_atoms(
    y: np.ndarray, moment: np.ndarray, u: np.ndarray, v: np.ndarray, weights: np.ndarray, r: int
) -> np.ndarray:
    """Estimate each pair's shared atom as the published start does, less the Gaussian part."""
    at_u = u @ moment
    at_v = v @ moment
    overlap = np.sum(at_u * v, axis=1, keepdims=True)
    scores = weights @ y**2 - overlap * np.diag(moment) - 2 * at_u * at_v
    supports = np.argpartition(np.abs(scores), -r)[:, -r:]
    at_u, at_v = (np.take_along_axis(side, supports, 1) for side in (at_u, at_v))
    cross = at_u[:, :, None] * at_v[:, None]
    shared = moment[supports[:, :, None], supports[:, None]]
    gaussian = overlap[:, :, None] * shared + cross + cross.mT
    excess = weighted_moments(y, weights, supports) - gaussian
    values, vectors = np.linalg.eigh(excess)
    top = np.abs(values).argmax(axis=1)
    atoms = np.zeros((len(excess), y.shape[1]), excess.dtype)
    np.put_along_axis(atoms, supports, vectors[np.arange(len(top)), :, top], axis=1)
    return atoms
