"""Users' arrays, checked and flattened to one row an item."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from liefit.backend import Array
from liefit.backend.streaming import lazy, tall_blocks

SMALL = 2**20  # values; up to here double precision costs no time that anyone notices


@dataclass(frozen=True)
class Items:
    rows: Array  # (n, d) floats, or LazyRows of them
    shape: tuple[int, ...]  # of one item: (d,), (h, w) or (h, w, c)

    @property
    def working_rows(self) -> Array:
        """In the precision that a fit works in, which depends on the size alone."""
        dtype = np.float64 if math.prod(self.rows.shape) <= SMALL else np.float32
        if self.rows.dtype == dtype:
            return self.rows
        return lazy(lambda rows: self.rows[rows].astype(dtype), len(self.rows))

    @property
    def value_range(self) -> tuple[float, float]:
        parts = (self.rows[part] for part in tall_blocks(self.rows))
        extremes = np.array([(part.min(), part.max()) for part in parts])
        return float(extremes.min()), float(extremes.max())


def as_numbers(x: Any) -> np.ndarray:
    """A finite, real array of two to four axes, in its own type."""
    x = getattr(x, "images", x)  # what read_dataset returns
    if issparse(x):
        raise ValueError("sparse input is not supported; pass x.toarray()")
    try:
        array = np.asarray(x)
    except ValueError as error:
        raise ValueError("the items do not all have the same shape") from error
    if array.dtype.kind not in "buif":
        raise ValueError(f"the items must be real numbers, not {array.dtype}")
    if not 2 <= array.ndim <= 4:
        raise ValueError(f"expected the shape (n, d), (n, h, w) or (n, h, w, c), got {array.shape}")
    if array.size == 0:
        raise ValueError(f"too few samples or values: the shape is {array.shape}")
    if array.dtype.kind == "f" and not np.isfinite([array.min(), array.max()]).all():
        first = next(i for i, item in enumerate(array) if not np.isfinite(item).all())
        raise ValueError(f"item {first} contains NaN or infinity")
    return array


def as_items(x: Any, image_shape: tuple[int, ...] | None = None) -> Items:
    array = as_numbers(x)
    rows = array.reshape(len(array), -1)
    if array.dtype.kind == "f":
        floats = np.ascontiguousarray(rows, np.float64 if array.itemsize > 4 else np.float32)
    else:
        floats = lazy(lambda index: rows[index].astype(np.float32), len(rows))
    if image_shape is None:
        return Items(floats, array.shape[1:])
    if not fits_shape(array.shape[1:], image_shape):
        raise ValueError(f"image_shape={image_shape} does not fit items of shape {array.shape[1:]}")
    return Items(floats, tuple(image_shape))


def fits_shape(given: tuple[int, ...], expected: tuple[int, ...]) -> bool:
    """The same shape, flattened or not, and with or without a single channel."""
    return given in (expected, (math.prod(expected),), (*expected, 1)) or (*given, 1) == expected


def as_pairs(x: Any, y: Any, image_shape: tuple[int, ...] | None) -> tuple[Items, np.ndarray]:
    """The items of both sides, and the (n_pairs, 2) indices of the pairs that differ."""
    starts, ends = (as_numbers(side) for side in (x, y))
    require_pairs(starts, ends)
    moved = np.flatnonzero((starts != ends).reshape(len(starts), -1).any(axis=1))
    indices = np.stack([moved, moved + len(starts)], axis=1)
    return as_items(np.concatenate([starts, ends]), image_shape), indices


def require_pairs(starts: np.ndarray, ends: np.ndarray) -> None:
    if starts.shape != ends.shape:
        raise ValueError(f"x and y must have the same shape, got {starts.shape} and {ends.shape}")
