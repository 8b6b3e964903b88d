"""Work on every core that BLAS was given."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from liefit.backend import Array, blocks, on_host
from liefit.backend.streaming import allocate

Result = TypeVar("Result")
CACHED_VALUES = 2**18  # in a block whose temporaries stay in the cache
GPU_VALUES = 2**24
UNTHREADED = ("disabled", "sequential")  # in the words of OpenBLAS and BLIS, and of MKL


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def thread_count() -> int:
    """Return as many as BLAS was given, so that OMP_NUM_THREADS and a scheduler's limit hold."""
    # A BLAS that was built without threads, such as the one that cvxpy loads, says nothing of that.
    pools = [pool for pool in _blas().info() if pool.get("threading_layer") not in UNTHREADED]
    return min((pool["num_threads"] for pool in pools), default=os.cpu_count() or 1)


def serial_blas() -> AbstractContextManager[Any]:
    """Idle BLAS threads spin, and would take the cores from our own."""
    thread_count()
    return _blas().limit(limits=1)


def in_threads(work: Callable[[int, int], Result]) -> list[Result]:
    """Call `work(thread, n_threads)` on every thread. Unlike Numba's pool, this survives a fork."""
    count = thread_count()
    return for_each(lambda thread: work(thread, count), range(count))


def for_each(
    work: Callable[[Any], Result], parts: Sequence[Any], threaded: bool = True
) -> list[Result]:
    """Return what `work` gives for each part, in order."""
    if not threaded or len(parts) < 2 or thread_count() == 1:
        return list(map(work, parts))
    with serial_blas(), ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, parts))


def in_blocks(work: Callable[[slice], Array], n_rows: int, row_values: int) -> Array:
    """Join the rows that `work` gives for each block. On the CPU, every thread takes some."""
    first = work(slice(0, 1))  # also compiles, before any thread needs it
    if n_rows == 1:
        return first
    result = allocate((n_rows, *first.shape[1:]), first)
    host = on_host(first)
    parts = list(blocks(n_rows, row_values, CACHED_VALUES if host else GPU_VALUES))

    def fill(rows: slice) -> None:
        result[rows, ...] = work(rows)

    for_each(fill, parts, host)
    return result
