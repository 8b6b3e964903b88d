"""Principal components, and whitening."""

import numpy as np

from liefit.backend import Array, blocks, like, namespace, to_numpy
from liefit.backend.streaming import row_mean, tall_blocks

EXACT_SIZE = 2048  # past this many rows and columns, the full eigenproblem costs too much
POWER_ROUNDS = 3


def _moments(x: Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the covariance, in one pass over the rows."""
    n, d = x.shape
    first = x[: min(512, x.shape[0]), :]
    xp = namespace(first)
    origin = xp.mean(first, axis=0)
    # Shifting costs a copy, and saves digits only where the mean dwarfs the spread.
    shifted = float(origin @ origin) > 4 * float(xp.sum(xp.var(first, axis=0)))
    sums = 0
    scatter = 0
    for rows in blocks(n, d, 2**23):
        block = x[rows, :] - origin if shifted else x[rows, :]
        sums = sums + xp.ones_like(block[:, 0]) @ block
        scatter = scatter + block.T @ block
    offset = to_numpy(sums).astype(float) / n
    covariance = to_numpy(scatter).astype(float) / n - np.outer(offset, offset)
    return offset + to_numpy(origin) if shifted else offset, covariance


def _leading_span(x: Array, width: int, seed: int) -> tuple[Array, np.ndarray]:
    """Return columns from subspace iteration (Halko et al., 2011), and the covariance in them."""
    mean = row_mean(x)

    def centred_blocks() -> Array:
        return (x[rows, :] - mean for rows in tall_blocks(x))

    span = like(np.random.default_rng(seed).standard_normal((x.shape[1], width), np.float32), mean)
    for _ in range(POWER_ROUNDS):
        image = sum(block.T @ (block @ span) for block in centred_blocks())
        span = namespace(mean).linalg.qr(image)[0]
    scatter = sum(part.T @ part for part in (block @ span for block in centred_blocks()))
    return span, to_numpy(scatter).astype(float) / x.shape[0]


def principal_axes(
    x: Array, count: int, seed: int = 0, exact_size: int = EXACT_SIZE
) -> tuple[Array, np.ndarray]:
    """Return up to `count` orthonormal rows along which `x` varies most, and their variances."""
    n, d = x.shape
    row = x[:1, :]
    xp = namespace(row)
    count = min(count, n, d)
    if d <= min(exact_size, 4 * n):
        span = None
        covariance = _moments(x)[1]
    else:
        span, covariance = _leading_span(x, min(count + max(10, count // 5), n, d), seed)
    values, vectors = np.linalg.eigh(covariance)
    axes = like(vectors[:, ::-1][:, :count].T.copy(), row)
    if span is not None:
        axes = axes @ span.T
    negative = xp.sum(axes * axes * axes, axis=1, keepdims=True) < 0
    return xp.where(negative, -axes, axes), np.maximum(values[::-1][:count], 0)


def projection_basis(x: Array, n_components: int) -> Array:
    """Return orthonormal rows that span the mean and `n_components - 1` principal axes.

    Coordinates are not centred: without the mean, no matrix could add a constant pattern.
    """
    if n_components > x.shape[1]:
        raise ValueError(f"n_components={n_components} exceeds the {x.shape[1]} values of an item")
    axes, _ = principal_axes(x, n_components)
    kept = axes[: min(n_components, x.shape[0]) - 1, :]
    xp = namespace(axes)
    mean = row_mean(x)
    rest = mean - (kept @ mean) @ kept
    rest = rest - (kept @ rest) @ kept
    length = xp.linalg.vector_norm(rest)
    if float(length) <= 1e-5 * float(xp.linalg.vector_norm(x[:1, :] - mean)):
        return axes  # the mean is zero or already spanned
    return xp.concat([kept, (rest / length)[None, :]])


def inverse_root(moments: np.ndarray) -> np.ndarray:
    """Return M^(-1/2) for each positive definite M of a stack."""
    values, vectors = np.linalg.eigh(moments)
    return (vectors / np.sqrt(values)[..., None, :]) @ vectors.swapaxes(-1, -2)


def whitening(x: Array, ridge: float = 1e-3) -> Array:
    """Return W such that `x @ W` has the identity as its uncentred second moment.

    The ridge, a share of the mean variance, bounds W where a pixel never changes.
    """
    d = x.shape[1]
    centre, covariance = _moments(x)
    floor = max(ridge * np.trace(covariance) / d, 1e-12 * centre @ centre) or 1.0
    return like(inverse_root(covariance + np.outer(centre, centre) + floor * np.eye(d)), x[:1, :])
