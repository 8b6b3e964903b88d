"""Arrays too large for memory: computed a block of rows at a time, or mapped onto a file."""

import errno
import math
import os
from collections.abc import Callable, Sequence
from tempfile import TemporaryFile, gettempdir
from typing import Any

import numpy as np

from liefit.backend import Array, blocks, namespace, on_host, take

HELD_VALUES = 2**26  # the largest array that is simply kept in memory


class LazyRows:
    """A matrix whose rows are computed when they are indexed."""

    def __init__(self, compute: Callable[[Any], Array], n_rows: int) -> None:
        first = compute(slice(0, 1))
        self._compute = compute
        self.shape = (n_rows, first.shape[1])
        self.dtype = first.dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Array:
        return self._compute(index[0] if isinstance(index, tuple) else index)


def lazy(compute: Callable[[Any], Array], n_rows: int) -> Array:
    """Return the rows that `compute` gives for a slice or indices: as an array, if they are few."""
    rows = LazyRows(compute, n_rows)
    return whole(rows) if math.prod(rows.shape) <= HELD_VALUES else rows


def allocate(shape: tuple[int, ...], reference: Array) -> Array:
    """Return zeros like `reference`. Large ones live in a nameless file under TMPDIR."""
    if not on_host(reference) or math.prod(shape) <= HELD_VALUES:
        return namespace(reference).zeros(shape, dtype=reference.dtype, device=reference.device)
    size = math.prod(shape) * reference.dtype.itemsize
    with TemporaryFile() as file:
        try:  # a mapped page that the disk cannot hold would kill the process
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, size)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                message = f"{gettempdir()} has no room for {size / 1e9:.1f} GB; set TMPDIR"
                raise OSError(error.errno, message) from error
        return np.asarray(np.memmap(file, reference.dtype, "w+", shape=shape))


def whole(rows: Array) -> Array:
    return mapped(lambda block: block, rows) if isinstance(rows, LazyRows) else rows


def mapped(function: Callable[[Array], Array], rows: Array) -> Array:
    """Apply `function` to every row, a block at a time."""
    result = None
    for part in tall_blocks(rows):
        block = function(rows[part, ...])
        if result is None:
            result = allocate((rows.shape[0], *block.shape[1:]), block)
        result[part, ...] = block
    return result


def subset(rows: Array, indices: np.ndarray) -> Array:
    result = allocate((len(indices), *rows.shape[1:]), rows)
    for part in tall_blocks(result):
        result[part, ...] = take(rows, indices[part])
    return result


def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    if len(parts) == 1:
        return parts[0]
    shape = (sum(map(len, parts)), *parts[0].shape[1:])
    return np.concatenate(parts, out=allocate(shape, parts[0]))


def tall_blocks(rows: Array) -> list[slice]:
    """Cut into blocks of at least 512 rows where memory allows, for fast matrix products."""
    n = rows.shape[0]
    d = math.prod(rows.shape[1:])
    return list(blocks(n, d, min(max(2**21, 512 * d), HELD_VALUES)))


def row_mean(rows: Array) -> Array:
    xp = namespace(rows[:1, :])
    sums = sum(xp.sum(rows[part, :], axis=0, dtype=xp.float64) for part in tall_blocks(rows))
    return xp.astype(sums / rows.shape[0], rows.dtype)


def spaced(rows: Array, count: int) -> Array:
    """Return up to `count` evenly spaced rows."""
    return rows[:: -(-rows.shape[0] // count), ...]


def shard(n_rows: int, index: int, n_shards: int) -> slice:
    return slice(n_rows * index // n_shards, n_rows * (index + 1) // n_shards)
