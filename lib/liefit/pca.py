"""Principal components, and whitening."""

import numpy as np

from liefit.backend import Array, like, namespace, to_numpy
from liefit.streaming import row_mean, tall_blocks

EXACT_SIZE = 2048  # past this many rows and columns, the full eigenproblem costs too much
POWER_ROUNDS = 3


def principal_axes(x: Array, count: int, seed: int = 0) -> tuple[Array, np.ndarray]:
    """Up to `count` orthonormal rows along which `x` varies most, and the variance along each."""
    (n, d), mean = x.shape, row_mean(x)
    xp = namespace(mean)
    count = min(count, n, d)

    def centred_blocks() -> Array:
        return (x[rows, :] - mean for rows in tall_blocks(x))

    if d <= min(EXACT_SIZE, 4 * n):
        span = None
        scatter = sum(block.T @ block for block in centred_blocks())
    else:
        # Subspace iteration (Halko, Martinsson and Tropp, 2011), a block of rows at a time.
        width = min(count + max(10, count // 5), n, d)
        span = like(np.random.default_rng(seed).standard_normal((d, width), np.float32), mean)
        for _ in range(POWER_ROUNDS):
            span = xp.linalg.qr(sum(block.T @ (block @ span) for block in centred_blocks()))[0]
        scatter = sum(part.T @ part for part in (block @ span for block in centred_blocks()))
    values, vectors = np.linalg.eigh(to_numpy(scatter).astype(float))
    axes = like(vectors[:, ::-1][:, :count].T.copy(), mean)
    if span is not None:
        axes = axes @ span.T
    signs = xp.where(
        xp.sum(axes * axes * axes, axis=1, keepdims=True) < 0, like(-1, mean), like(1, mean)
    )
    return axes * signs, np.maximum(values[::-1][:count], 0) / n


def projection_basis(x: Array, n_components: int) -> Array:
    """Orthonormal rows that span the mean and the first `n_components - 1` principal axes.

    Coordinates are not centred: without the mean, no matrix could add a constant pattern.
    """
    if n_components > x.shape[1]:
        raise ValueError(f"n_components={n_components} exceeds the {x.shape[1]} values of an item")
    axes, _ = principal_axes(x, n_components)
    kept = axes[: min(n_components, x.shape[0]) - 1, :]
    xp, mean = namespace(axes), row_mean(x)
    rest = mean - (kept @ mean) @ kept
    rest = rest - (kept @ rest) @ kept
    length = xp.linalg.vector_norm(rest)
    if float(length) <= 1e-5 * float(xp.linalg.vector_norm(x[:1, :] - mean)):
        return axes  # the mean is zero or already spanned
    return xp.concat([kept, (rest / length)[None, :]])


def inverse_root(moments: np.ndarray) -> np.ndarray:
    """M^(-1/2) for each positive definite M of a stack."""
    values, vectors = np.linalg.eigh(moments)
    return (vectors / np.sqrt(values)[..., None, :]) @ vectors.swapaxes(-1, -2)


def whitening(x: Array, ridge: float = 1e-3) -> Array:
    """W such that `x @ W` has the identity as its uncentred second moment.

    The ridge, a share of the mean variance, bounds W where a pixel never changes.
    """
    n, d = x.shape
    mean = row_mean(x)
    scatter = sum(block.T @ block for block in (x[rows, :] - mean for rows in tall_blocks(x)))
    covariance, centre = to_numpy(scatter).astype(float) / n, to_numpy(mean).astype(float)
    floor = max(ridge * np.trace(covariance) / d, 1e-12 * centre @ centre) or 1.0
    return like(inverse_root(covariance + np.outer(centre, centre) + floor * np.eye(d)), mean)
