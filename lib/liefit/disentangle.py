"""Choose the generators within their span. Each method returns a K × K matrix that mixes them."""

import numpy as np


def per_unit_length(strengths: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """One vote a pair, as under the unsquared loss: the far pairs are the least related ones."""
    return strengths / np.maximum(lengths, 1e-6 * lengths.mean())[:, None]


def by_svd(strengths: np.ndarray, lengths: np.ndarray, gram: np.ndarray) -> np.ndarray:
    return decorrelate(per_unit_length(strengths, lengths), gram)


def decorrelate(strengths: np.ndarray, gram: np.ndarray) -> np.ndarray:
    """Theorem 3.4: uncorrelated strengths of unit variance, and orthogonal tangents.

    `gram` is mean ⟨A_k x, A_l x⟩. The strengths are centred first: the forward step gives blur a
    mean, which would otherwise leak into every generator.
    """
    covariance = np.atleast_2d(np.cov(strengths.T, bias=True))
    # Equal scales and a trace of ridge keep a transformation that no pair uses.
    scales = np.sqrt(np.mean(strengths**2, axis=0)) + 1e-30
    scales = np.maximum(scales, 1e-3 * scales.max())
    correlation = covariance / np.outer(scales, scales) + 1e-8 * np.eye(len(scales))
    root = scales[:, None] * np.linalg.cholesky(correlation)
    _, rotation = np.linalg.eigh(root.T @ gram @ root)
    return (root @ rotation[:, ::-1]).T


METHODS = {"svd": by_svd}
