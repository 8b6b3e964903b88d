"""The `local` family's tangents and flow, fused for the CPU. Its plain passes define them."""

import numpy as np

from liefit.backend import Array
from liefit.backend.kernels import compiled


def follow(
    surroundings: np.ndarray,
    weights: np.ndarray,
    points: np.ndarray,
    n_steps: np.ndarray,
    bounds: tuple[float, float] | None,
) -> np.ndarray:
    """Move the (n, d) `points`. `weights` are (n, 9, d) and `n_steps` (n,), or one of each."""
    low, high = np.array(bounds or (-np.inf, np.inf), points.dtype)
    moved = np.array(points, order="C")
    weights = np.ascontiguousarray(weights, points.dtype)
    _follow(surroundings, *_layout(surroundings), weights, n_steps, low, high, moved)
    return moved


def tangents(surroundings: np.ndarray, generators: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the (n, K, d) tangents at the points."""
    dtype = np.result_type(generators, points)
    out = np.empty((len(points), len(generators), points.shape[1]), dtype)
    given = (np.ascontiguousarray(array, dtype) for array in (generators, points))
    _tangents(surroundings, *_layout(surroundings), *given, out)
    return out


def _layout(surroundings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each neighbour's usual offset, and the pixels at which one lies elsewhere."""
    lags = surroundings - np.arange(surroundings.shape[1])
    offsets = np.median(lags, axis=1).astype(np.int64)
    return offsets, np.flatnonzero((lags != offsets[:, None]).any(axis=0)).astype(np.uint64)


@compiled({"contract"})
def _tangents(
    surroundings: Array, offsets: Array, border: Array, generators: Array, points: Array, out: Array
) -> None:
    for k in range(len(generators)):
        for i in range(len(points)):
            _field(surroundings, offsets, border, generators[k], points[i], out[i, k])


@compiled({"contract"})
def _follow(
    surroundings: Array,
    offsets: Array,
    border: Array,
    weights: Array,
    n_steps: Array,
    low: float,
    high: float,
    points: Array,
) -> None:
    d = points.shape[1]
    trial = np.empty(d, points.dtype)
    slopes = np.empty((4, d), points.dtype)
    for i in range(len(points)):
        x = points[i]
        stencil = weights[i % len(weights)]
        count = int(n_steps[i % len(n_steps)])
        for _ in range(count):
            _field(surroundings, offsets, border, stencil, x, slopes[0])
            for stage in range(1, 4):
                size = points.dtype.type((1 if stage == 3 else 0.5) / count)
                for p in range(d):
                    trial[p] = x[p] + size * slopes[stage - 1, p]
                _field(surroundings, offsets, border, stencil, trial, slopes[stage])
            size = points.dtype.type(1 / (6 * count))
            for p in range(d):
                middle = slopes[1, p] + slopes[2, p]
                end = x[p] + size * (slopes[0, p] + middle + middle + slopes[3, p])
                x[p] = low if end < low else high if end > high else end


@compiled({"contract"})
def _field(
    surroundings: Array, offsets: Array, border: Array, weights: Array, x: Array, out: Array
) -> None:
    """Within the border each neighbour lies at a fixed offset, so that those loops vectorise."""
    first = np.uint64(-offsets.min())
    inside = np.uint64(max(0, len(x) + offsets.min() - offsets.max()))
    out[:] = 0
    for j in range(0, 9, 3):
        left = first + np.uint64(offsets[j])
        middle = first + np.uint64(offsets[j + 1])
        right = first + np.uint64(offsets[j + 2])
        for p in range(inside):
            out[first + p] += (
                weights[j, first + p] * x[left + p]
                + weights[j + 1, first + p] * x[middle + p]
                + weights[j + 2, first + p] * x[right + p]
            )
    for p in border:
        total = weights[0, p] * x[np.uint64(surroundings[0, p])]
        for j in range(1, 9):
            total += weights[j, p] * x[np.uint64(surroundings[j, p])]
        out[p] = total
