"""Images read between their pixels. Beyond the border, the edge pixel repeats.

A displacement has the shape (n, 2, h, w): down, then across, in pixels. Pixel p of the result is
read at p + displacement, and the result has the displacement's size.
Each function has a plain version for any device, and a CPU kernel.
"""

from functools import lru_cache
from typing import Any

import numba
import numpy as np

from liefit.backend import Array, blocks, clip, like, namespace, on_host
from liefit.backend.kernels import compiled, mixed_runs
from liefit.backend.threads import for_each, in_blocks
from liefit.io.dataset import Box

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)
SMOOTH_SIDE = 84  # smaller images are shown at this size or more, where a warp's curves can be seen
SHARED_VALUES = 2**21  # in a band of an image that is worth a thread
kernel = compiled({"contract", "nnan"})


def resample(images: Array, displacement: Array, gain: Array = None, limits: Array = None) -> Array:
    """(n, h, w, c) images as floats, by Catmull-Rom's cubic, whose slope is the central difference.

    Args:
        gain: (n, h, w), by which the result is multiplied.
        limits: (n, 3): each image's least and greatest value before the gain; its greatest after.
    """
    if not on_host(images):
        return plain_resample(images, displacement, gain, limits)
    wide = images.dtype == np.float64
    moved = np.empty(_shape_after(images, displacement), np.float64 if wide else np.float32)
    images = np.ascontiguousarray(images, moved.dtype)
    given = (
        images,
        np.ascontiguousarray(displacement),
        gain,
        limits,
        tuple(range(images.shape[3])),
    )
    bands = list(blocks(moved.shape[1], moved[0, 0].size, SHARED_VALUES))
    for_each(lambda band: _resample(*given, band.start, band.stop, moved), bands)
    return moved


def read_at(planes: Array, places: Array, fill: float | None = None) -> Array:
    """(c, H, W) planes at (2, h, w) places, down and across, as (c, h, w).

    What lies outside them is `fill`, if one is given.
    """
    xp = namespace(planes)
    displacement = like(places, planes) - like(pixel_grid(*places.shape[1:]), planes)
    found = [
        resample(plane[None, ..., None], displacement[None, ...]) for plane in xp.unstack(planes)
    ]
    values = xp.concat(found)[..., 0]
    return values if fill is None else xp.where(inside(places, planes.shape[1:]), values, fill)


def inside(places: Array, size: tuple[int, ...]) -> Array:
    """Which of (2, …) places lie on a pixel of an image of that size."""
    down = places[0, ...] + 0.5
    across = places[1, ...] + 0.5
    return (down >= 0) & (down <= size[0]) & (across >= 0) & (across <= size[1])


def pixel_grid(height: int, width: int) -> np.ndarray:
    return np.indices((height, width), np.float32)


def compose(first: Array, second: Array) -> Array:
    """The displacement that goes by `first`, and from there by `second`, read bilinearly."""
    if not on_host(first):
        return plain_compose(first, second)
    both = np.empty(first.shape, first.dtype)
    _compose(np.ascontiguousarray(first), np.ascontiguousarray(second), both)
    return both


def resize(planes: Array, size: tuple[int, ...], box: Box = WHOLE) -> Array:
    """The `box` of small (…, h, w) planes, at `size`. The box may reach past the border."""
    if box == WHOLE and planes.shape[-2:] == size:
        return planes
    left, top, right, bottom = box
    down = like(resizing(size[0], planes.shape[-2], top, bottom), planes)
    across = like(resizing(size[1], planes.shape[-1], left, right), planes)
    return down @ planes @ across.T


def planes_of(images: np.ndarray, size: tuple[int, ...], box: Box) -> np.ndarray:
    """The `box` of large (n, H, W, c) images, as float32 (n, c, h, w) planes at `size`."""
    n, height, width, channels = images.shape
    if box == WHOLE and (height, width) == size:
        return np.ascontiguousarray(images.transpose(0, 3, 1, 2), np.float32)
    left, top, right, bottom = box
    down = resizing(size[0], height, top, bottom)
    first, last = np.flatnonzero(down.any(axis=0))[[0, -1]]
    band = (
        images[:, first : last + 1].reshape(n, -1, width * channels).astype(np.float32, copy=False)
    )
    rows = (down[:, first : last + 1] @ band).reshape(n, -1, width, channels)
    across = resizing(size[1], width, left, right)
    return (rows.transpose(0, 3, 1, 2).reshape(-1, width) @ across.T).reshape(n, channels, *size)


def at_size(images: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """(n, h, w[, c]) images as floats, in their own units."""

    def work(rows: slice) -> np.ndarray:
        block = images[rows]
        planes = planes_of(block.reshape(*block.shape[:3], -1), size, WHOLE).clip(0, block.max())
        return np.moveaxis(planes, 1, 3).reshape(len(block), *size, *images.shape[3:])

    return in_blocks(work, len(images), images[0].size)


def enlarged(images: np.ndarray, side: int = SMOOTH_SIDE) -> np.ndarray:
    zoom = -(-side // max(images.shape[1:3]))
    return at_size(images, (zoom * images.shape[1], zoom * images.shape[2]))


def inverse(box: Box) -> Box:
    """The whole image, in shares of `box`."""
    left, top, right, bottom = box
    width = right - left
    height = bottom - top
    return (-left / width, -top / height, (1 - left) / width, (1 - top) / height)


@lru_cache(maxsize=32)
def resizing(n_out: int, n_in: int, start: float, stop: float) -> np.ndarray:
    """(n_out, n_in) cubic weights along one axis, widened to average where they shrink it."""
    step = (stop - start) * n_in / n_out
    return weights_at(start * n_in + (np.arange(n_out) + 0.5) * step - 0.5, n_in, max(1.0, step))


def weights_at(places: np.ndarray, n_in: int, width: float = 1) -> np.ndarray:
    """(places, n_in): how much of each pixel is read at each place."""
    centres = places[:, None]
    reach = int(np.ceil(2 * width))
    taps = np.floor(centres).astype(int) + np.arange(-reach, reach + 1)
    weights = _cubic(np.abs(taps - centres) / width)
    matrix = np.zeros((len(places), n_in), np.float32)
    entries = (np.arange(len(places))[:, None], taps.clip(0, n_in - 1))
    np.add.at(matrix, entries, weights / weights.sum(axis=1, keepdims=True))
    return matrix


def plain_resample(
    images: Array, displacement: Array, gain: Array = None, limits: Array = None
) -> Array:
    xp = namespace(images)
    moved = _interpolate(images, displacement, range(-1, 3))
    if limits is not None:
        lowest, highest, top = xp.unstack(limits[:, None, None, None, :], axis=4)
        moved = xp.minimum(xp.maximum(moved, lowest), highest)
    if gain is not None:
        moved = moved * gain[..., None]
    return moved if limits is None else xp.minimum(moved, top)


def plain_compose(first: Array, second: Array) -> Array:
    xp = namespace(first)
    return first + xp.moveaxis(_interpolate(xp.moveaxis(second, 1, 3), first, range(2)), 3, 1)


def _shape_after(images: Array, displacement: Array) -> tuple[int, ...]:
    return (images.shape[0], *displacement.shape[2:], images.shape[3])


def _cubic(distance: Array) -> Array:
    xp = namespace(distance)
    far = clip(distance, 1.0, 2.0)
    inner = (1.5 * distance - 2.5) * distance**2 + 1
    return xp.where(distance < 1, inner, ((-0.5 * far + 2.5) * far - 4) * far + 2)


def _interpolate(images: Array, displacement: Array, taps: range) -> Array:
    xp = namespace(images)
    n, height, width, channels = images.shape

    def along(axis: int, side: int, shape: tuple[int, ...]) -> list[tuple[Array, Array]]:
        pixels = like(np.arange(displacement.shape[2 + axis]).reshape(shape), displacement)
        places = clip(pixels + displacement[:, axis, ...], 0.0, side - 1.0)
        nodes = [xp.floor(places) + tap for tap in taps]
        gaps = [xp.abs(places - node) for node in nodes]
        return [
            (
                xp.astype(clip(node, 0.0, side - 1.0), xp.int64),
                _cubic(gap) if len(taps) > 2 else 1 - gap,
            )
            for node, gap in zip(nodes, gaps, strict=True)
        ]

    pixels = xp.reshape(images, (-1, channels))
    firsts = xp.arange(n, device=images.device)[:, None, None] * height
    columns = along(1, width, (1, -1))
    total = xp.zeros(_shape_after(images, displacement), dtype=images.dtype, device=images.device)
    for row, row_weight in along(0, height, (-1, 1)):
        for column, column_weight in columns:
            read = xp.take(pixels, xp.reshape((firsts + row) * width + column, (-1,)), axis=0)
            total += (row_weight * column_weight)[..., None] * xp.reshape(read, total.shape)
    return total


@numba.njit(inline="always")
def _split(pixel: np.float32, shift: float, side: int) -> tuple[np.int32, np.float32]:
    """The pixel before a place, and the way on to the next. Apart, so that no digits are lost."""
    within = min(max(np.float32(shift), -pixel), np.float32(side - 1) - pixel)
    whole = np.floor(within)
    return np.int32(pixel + whole), within - whole  # AVX2 has no such cast to 64 bits


@numba.njit(inline="always")
def _taps(pixel: int, side: int, stride: int) -> tuple[np.uint64, ...]:
    return (
        np.uint64(max(pixel - 1, 0) * stride),
        np.uint64(pixel * stride),
        np.uint64(min(pixel + 1, side - 1) * stride),
        np.uint64(min(pixel + 2, side - 1) * stride),
    )


@numba.njit(inline="always")
def _weights(t: np.float32) -> tuple[np.float32, ...]:
    rest = np.float32(1) - t
    bulge = np.float32(0.5) * t * rest
    near = bulge * (np.float32(3) * t - np.float32(2))
    far = bulge * (np.float32(3) * t - np.float32(1))
    return -bulge * rest, rest - near, t + far, -bulge * t


@kernel
def _resample(
    images: Array,
    displacement: Array,
    gain: Array,
    limits: Array,
    channels: tuple[int, ...],
    first_row: int,
    end_row: int,
    moved: Array,
) -> None:
    """`channels` numbers them. As a tuple, its length is known to the compiler."""
    n, height, width, _ = images.shape
    n_columns = moved.shape[2]
    columns_at = np.arange(n_columns).astype(np.float32)
    pixels = np.empty((2, n_columns), np.int32)
    weights = np.empty((8, n_columns), np.float32)
    for i in range(n):
        flat = images[i].ravel()
        if limits is not None:
            lowest, highest, top = limits[i, 0], limits[i, 1], limits[i, 2]
        for y in range(first_row, end_row):
            for x in range(n_columns):  # a loop of its own, so that it vectorises
                pixels[0, x], down = _split(np.float32(y), displacement[i, 0, y, x], height)
                pixels[1, x], across = _split(columns_at[x], displacement[i, 1, y, x], width)
                weights[0, x], weights[1, x], weights[2, x], weights[3, x] = _weights(down)
                weights[4, x], weights[5, x], weights[6, x], weights[7, x] = _weights(across)
            for x in range(n_columns):
                rows = _taps(pixels[0, x], height, width * len(channels))
                columns = _taps(pixels[1, x], width, len(channels))
                by_row = (weights[0, x], weights[1, x], weights[2, x], weights[3, x])
                by_column = (weights[4, x], weights[5, x], weights[6, x], weights[7, x])
                if 0 < pixels[1, x] < width - 2:  # the four pixels of each row are adjacent
                    left = columns[0]
                    starts = (rows[0] + left, rows[1] + left, rows[2] + left, rows[3] + left)
                    line = mixed_runs(flat, starts, by_row, channels)
                    for c in range(np.uint64(len(channels))):
                        moved[i, y, x, c] = _line(line, c, _taps(1, 4, len(channels)), by_column)
                else:
                    for c in range(np.uint64(len(channels))):
                        moved[i, y, x, c] = (
                            by_row[0] * _line(flat, rows[0] + c, columns, by_column)
                            + by_row[1] * _line(flat, rows[1] + c, columns, by_column)
                            + by_row[2] * _line(flat, rows[2] + c, columns, by_column)
                            + by_row[3] * _line(flat, rows[3] + c, columns, by_column)
                        )
                for c in range(len(channels)):
                    value = moved[i, y, x, c]
                    if limits is not None:
                        value = min(max(value, lowest), highest)
                    if gain is not None:
                        value *= gain[i, y, x]
                    if limits is not None:
                        value = min(value, top)
                    moved[i, y, x, c] = value


@numba.njit(inline="always")
def _line(flat: Array, start: Array, taps: Array, weights: Array) -> Array:
    first = weights[0] * flat[start + taps[0]] + weights[1] * flat[start + taps[1]]
    return first + weights[2] * flat[start + taps[2]] + weights[3] * flat[start + taps[3]]


@kernel
def _compose(first: Array, second: Array, both: Array) -> None:
    n, _, height, width = first.shape
    size = height * width
    rows = (np.arange(size) // width).astype(np.float32)
    columns = (np.arange(size) % width).astype(np.float32)
    corners = np.empty(size, np.uint32)
    down, across = np.empty((2, size), np.float32)
    # With both axes side by side, two adjacent pixels are one run. Zeros follow the last row.
    pairs = np.zeros(2 * (size + width + 1), second.dtype)
    runs = np.empty(4 * size, second.dtype)
    for i in range(n):  # each of its loops stands apart, so that it vectorises
        y, x = first[i, 0].ravel(), first[i, 1].ravel()
        for p in range(size):
            row, down[p] = _split(rows[p], y[p], height)
            column, across[p] = _split(columns[p], x[p], width)
            corners[p] = 2 * (row * width + column)
        second_y, second_x = second[i, 0].ravel(), second[i, 1].ravel()
        for p in range(size):
            pairs[2 * p], pairs[2 * p + 1] = second_y[p], second_x[p]
        for p in range(size):
            starts = (np.uint64(corners[p]), np.uint64(corners[p] + np.uint32(2 * width)))
            run = mixed_runs(pairs, starts, (np.float32(1) - down[p], down[p]), (0,))
            runs[4 * p], runs[4 * p + 1], runs[4 * p + 2], runs[4 * p + 3] = run
        both_y, both_x = both[i, 0].ravel(), both[i, 1].ravel()
        for p in range(size):
            both_y[p] = y[p] + runs[4 * p] + across[p] * (runs[4 * p + 2] - runs[4 * p])
            both_x[p] = x[p] + runs[4 * p + 1] + across[p] * (runs[4 * p + 3] - runs[4 * p + 1])


def nearest(labels: np.ndarray, places: np.ndarray, fill: Any = None) -> np.ndarray:
    """(n, H, W, …) of any type, read at (n, 2, h, w). Outside lies `fill`, or else the border."""
    whole = np.rint(places).astype(np.int32)
    rows, columns = (whole[:, axis].clip(0, labels.shape[1 + axis] - 1) for axis in (0, 1))
    found = labels[np.arange(len(labels))[:, None, None], rows, columns]
    if fill is not None:
        if np.can_cast(found.dtype, int) and np.any(np.array(fill).astype(found.dtype) != fill):
            raise ValueError(f"labels of type {found.dtype} cannot hold the fill {fill}")
        found[(rows != whole[:, 0]) | (columns != whole[:, 1])] = fill
    return found
