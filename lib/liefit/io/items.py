"""Users' arrays, checked and flattened so that each item is one row."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from array_api_compat import is_cupy_array

from liefit.backend import Array, to_numpy
from liefit.backend.streaming import lazy, tall_blocks
from liefit.io.units import depth_for, white_of_type

SMALL = 2**19  # values; up to here double precision costs no time that anyone notices


class NotNumbers(ValueError, TypeError):
    """Our callers expect a `ValueError`, and scikit-learn's checks a `TypeError`."""


@dataclass(frozen=True)
class Items:
    rows: Array  # (n, d) floats, or LazyRows of them
    shape: tuple[int, ...]  # of one item: (d,), (h, w) or (h, w, c)
    bit_depth: int | None = None  # the bits in use, if the items came as 16-bit numbers

    @property
    def working_rows(self) -> Array:
        """The rows in the precision that a fit works in, which depends on their size alone."""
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
    """Return a finite, real array of two to four axes, in its own type."""
    x = x if hasattr(x, "iloc") else getattr(x, "images", x)  # what read_dataset returns
    x = to_numpy(x) if is_cupy_array(x) else x
    if hasattr(x, "tocsr"):
        raise ValueError("sparse input is not supported; pass x.toarray()")
    if hasattr(x, "iloc") and not all(isinstance(kind, np.dtype) for kind in np.ravel(x.dtypes)):
        x = x.to_numpy(object, na_value=np.nan)  # nullable columns
    try:
        array = np.asarray(x)
    except ValueError as error:
        raise ValueError("the items do not all have the same shape") from error
    if array.dtype == object:
        try:
            array = array.astype(float)
        except (ValueError, TypeError) as error:
            raise NotNumbers(f"the items must be real numbers: {error}") from error
    if array.dtype.kind not in "buif":
        hint = ". Complex data not supported" if array.dtype.kind == "c" else ""
        raise ValueError(f"the items must be real numbers, not {array.dtype}{hint}")
    if not 2 <= array.ndim <= 4:
        raise ValueError(
            f"expected the shape (n, d), (n, h, w) or (n, h, w, c), got {array.shape}. "
            "Reshape your data"
        )
    if array.size == 0:
        what = "feature(s)" if len(array) else "sample(s)"
        raise ValueError(
            f"too few samples or values: 0 {what} (shape={array.shape}) "
            "while a minimum of 1 is required."
        )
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
    if image_shape is not None and not fits_shape(array.shape[1:], image_shape):
        raise ValueError(f"image_shape={image_shape} does not fit items of shape {array.shape[1:]}")
    depth = depth_for(int(array.max())) if white_of_type(array.dtype) == 65535 else None
    return Items(floats, tuple(image_shape or array.shape[1:]), depth)


def image_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return an image's height, width and number of channels, which is 1 if it has no such axis."""
    return (*shape, 1) if len(shape) == 2 else shape


def fits_shape(given: tuple[int, ...], expected: tuple[int, ...]) -> bool:
    """Say whether two shapes agree, allowing for flattening and for a single channel."""
    return given in (expected, (math.prod(expected),), (*expected, 1)) or (*given, 1) == expected


def as_pairs(x: Any, y: Any, image_shape: tuple[int, ...] | None) -> tuple[Items, np.ndarray]:
    """Return the items of both sides together, and the (n_pairs, 2) indices of the pairs."""
    starts, ends = (as_numbers(side) for side in (x, y))
    require_pairs(starts, ends)
    indices = np.arange(2 * len(starts)).reshape(2, -1).T
    return as_items(np.concatenate([starts, ends]), image_shape), indices


def require_pairs(starts: np.ndarray, ends: np.ndarray) -> None:
    if starts.shape != ends.shape:
        raise ValueError(f"x and y must have the same shape, got {starts.shape} and {ends.shape}")
