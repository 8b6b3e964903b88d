"""Work on every core that BLAS was given."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def thread_count() -> int:
    """As many as BLAS was given, so that OMP_NUM_THREADS and a scheduler's limit hold here too."""
    return min((pool["num_threads"] for pool in _blas().info()), default=os.cpu_count() or 1)


def serial_blas() -> AbstractContextManager[Any]:
    """Idle BLAS threads spin, and would take the cores from our own."""
    thread_count()
    return _blas().limit(limits=1)


def in_threads(work: Callable[[int, int], Result]) -> list[Result]:
    """`work(thread, n_threads)` on every thread. Unlike Numba's own pool, this survives a fork."""
    count = thread_count()
    with serial_blas(), ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count), [count] * count))
