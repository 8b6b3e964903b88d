"""Time and memory, in units that carry over between machines."""

import resource
import sys
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")
UNIT_SIZE = 4000


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def unit_seconds() -> float:
    """The time of one 4000 × 4000 × 4000 float32 product: the median of three, after a first."""
    matrix = np.ones((UNIT_SIZE, UNIT_SIZE), np.float32)
    out = np.empty_like(matrix)
    times = [timed(lambda: np.matmul(matrix, matrix, out=out))[1] for _ in range(4)]
    return float(np.median(times[1:]))


def peak_gigabytes() -> float:
    """The most memory that this process has held so far."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e9 * (1 if sys.platform == "darwin" else 1024)
