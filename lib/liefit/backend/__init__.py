"""Where arrays live, and how work on them is cut into blocks."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any, TypeAlias

import array_api_compat
import numpy as np

Array: TypeAlias = Any  # of NumPy, CuPy or another array-API library

BLOCK_VALUES = 2**22
"""Values in one temporary: enough for fast matrix products, few enough to stay in the cache."""

GPU_FULL = "the GPU's memory is full; use fewer or smaller items, or set device to 'cpu'"
log = logging.getLogger("liefit")


def namespace(array: Array) -> Any:
    """NumPy follows the standard itself, and the wrappers would slow each small operation."""
    return np if on_host(array) else array_api_compat.array_namespace(array)


def on_host(array: Array) -> bool:
    return isinstance(array, np.ndarray | np.generic)


def to_numpy(array: Array) -> np.ndarray:
    if on_host(array):
        return array
    return array.get() if array_api_compat.is_cupy_array(array) else np.from_dlpack(array)


def beside(values: Any, reference: Array, dtype: Any = None) -> Array:
    """Put `values` on the device of `reference`."""
    device = None if on_host(reference) else array_api_compat.device(reference)
    return namespace(reference).asarray(values, dtype=dtype, device=device)


def like(values: Any, reference: Array) -> Array:
    """Put `values` on the device of `reference`, and give them its type."""
    return beside(values, reference, reference.dtype)


@cache
def _cupy() -> Any:
    """Return CuPy, if it has a GPU to work on. It installs and imports without one."""
    try:
        cupy = import_module("cupy")
    except (ImportError, TypeError):  # absent, or built for another Python or other CUDA bindings
        return None
    if not cupy.is_available():
        return None
    try:  # a driver alone is not enough: this needs the compiler and cuBLAS too
        ones = cupy.ones((2, 2), "float32")
        float((ones @ ones + 1).sum())
    except Exception as error:
        log.warning("There is a GPU, but CuPy cannot compute on it: %s", error)
        return None
    log.warning("Computing on the GPU; set device to 'cpu' to leave it free.")
    return cupy


def to_device(array: np.ndarray, device: str) -> Array:
    if device != "cpu" and (cupy := _cupy()):
        return cupy.asarray(array)
    if device == "gpu":
        raise ValueError("device='gpu' needs CuPy and a working GPU; set device to 'auto' or 'cpu'")
    return array


def free_gpu_bytes(device: str) -> int | None:
    """Return the GPU's free memory, or None if the work is on the CPU."""
    if device == "cpu" or not (cupy := _cupy()):
        return None
    return cupy.cuda.runtime.memGetInfo()[0] + cupy.get_default_memory_pool().total_bytes()


@contextmanager
def within_gpu_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        if not type(error).__module__.startswith("cupy"):
            raise
        raise MemoryError(GPU_FULL) from error


def clip(array: Array, low: float | None = None, high: float | None = None) -> Array:
    """The standard's wrapper for CuPy selects by a mask, for which the host must wait."""
    if on_host(array):
        return np.clip(array, low, high)
    xp = namespace(array)
    array = array if low is None else xp.maximum(array, low)
    return array if high is None else xp.minimum(array, high)


def take(rows: Array, indices: np.ndarray) -> Array:
    if not array_api_compat.is_array_api_obj(rows) or on_host(rows):
        return rows[indices]
    return namespace(rows).take(rows, beside(indices, rows), axis=0)


def blocks(n_rows: int, row_values: int, budget: int = BLOCK_VALUES) -> Iterator[slice]:
    """Return consecutive rows that together hold about `budget` values."""
    size = max(1, budget // max(1, row_values))
    for start in range(0, n_rows, size):
        yield slice(start, min(start + size, n_rows))


def squared_norms(rows: Array) -> Array:
    if on_host(rows):
        return np.einsum("...i,...i->...", rows, rows)
    return namespace(rows).sum(rows * rows, axis=-1)


def total(values: Array) -> float:
    """Sum in double precision, which objectives need even where the data is single."""
    xp = namespace(values)
    return float(xp.sum(values, dtype=xp.float64))
