"""Colour as a kind: a log gain for each channel, with a part that grows as a pixel darkens.

The even part is a white balance, and the other a stain, which leaves white alone. Both sum to zero
over the channels, so the darkness stays as it is and the opposite move undoes a move.
"""

from functools import reduce
from operator import mul

import numpy as np

from liefit.backend import Array, clip, like, namespace

FLOOR = 0.01  # of the peak; under it a channel is mostly noise
RIDGE = 1e-3  # an image of one shade cannot tell a stain from a white balance
VISIBLE = 0.03  # the least standard deviation of a log gain that kinds="auto" will learn
LEAST_EVEN = 0.25  # of an axis's square, the share that changes the mean colour


def casts(planes: np.ndarray) -> np.ndarray:
    """Return the (n, 2 c) gains that would give grey images the (n, c, h, w) planes' colours."""
    terms, weighted = _terms(planes)
    logs = np.log(planes.reshape(*planes.shape[:2], -1) + FLOOR)
    chroma = logs - logs.mean(axis=1, keepdims=True)
    grams = _with_ridge((weighted @ terms.mT).astype(float))
    return np.linalg.solve(grams, weighted @ chroma.mT).reshape(len(planes), -1)


def metric(planes: np.ndarray) -> np.ndarray:
    """Return the (2 c, 2 c) mean products of the gains' tangents."""
    terms, weighted = _terms(planes)
    gram = _with_ridge((weighted @ terms.mT).mean(axis=0, dtype=float))
    return np.kron(gram, np.eye(planes.shape[1]) / planes.shape[1])


def principal(gains: np.ndarray, gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the unit directions in which the `gains` vary most, and their standard deviations."""
    root = np.linalg.cholesky(gram / (gram[0, 0] * len(gram) / 2))
    variances, axes = np.linalg.eigh(root.T @ np.cov(gains.T, bias=True) @ root)
    return axes.T[::-1] @ np.linalg.inv(root), np.sqrt(variances[::-1].clip(0))


def n_worth_learning(planes: np.ndarray) -> int:
    """Count the leading axes that are visible. One that tints light and dark apart is unreal."""
    gram = metric(planes)
    units, deviations = principal(casts(planes), gram)
    mean_gains = units @ gram[:, : planes.shape[1]] / gram[0, 0]
    worth = (deviations > VISIBLE) & (np.mean(mean_gains**2, axis=1) > LEAST_EVEN)
    return int(worth.cumprod().sum())


def tinted(images: Array, gains: np.ndarray, peak: float) -> Array:
    """Apply (n, 2, c) gains to (n, H, W, c) images."""
    xp = namespace(images)
    darkness = _darkness(images / peak, 3)
    # A channel at a time, since NumPy broadcasts slowly along so short an axis.
    channels = xp.unstack(like(gains, images)[..., None, None], axis=2)
    factors = [xp.exp(gain[:, 0, ...] + gain[:, 1, ...] * darkness) for gain in channels]
    return images * xp.stack(factors, axis=3)


def _darkness(shades: Array, axis: int) -> Array:
    product = reduce(mul, namespace(shades).unstack(clip(shades, low=0.0), axis=axis))
    return 1 - clip(product ** (1 / shades.shape[axis]), high=1.0)


def _terms(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the two parts of a gain, (n, 2, pixels), plain and weighted by how much they show."""
    rows = planes.reshape(*planes.shape[:2], -1)
    darkness = _darkness(rows, 1)
    terms = np.stack([np.ones_like(darkness), darkness], axis=1)
    return terms, terms * (rows.mean(axis=1, keepdims=True) ** 2 + 1e-12)


def _with_ridge(grams: np.ndarray) -> np.ndarray:
    return grams + grams[..., :1, :1] * np.diag([0, RIDGE])
