"""Time and memory, in units that carry over between machines."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np
import psutil

Result = TypeVar("Result")
UNIT_SIZE = 4000
# A run of the command that prints its own peak memory last.
MEASURED_COMMAND = """
import atexit
from liefit.cli import main
from liefit_workflow.studies.speed import peak_gigabytes
atexit.register(lambda: print(peak_gigabytes()))
main()
"""


def timed(
    work: Callable[[], Result], clock: Callable[[], float] = time.perf_counter
) -> tuple[Result, float]:
    start = clock()
    return work(), clock() - start


def watched(work: Callable[[], Result]) -> tuple[Result, dict[str, float]]:
    """Run the work, and also return its time and peak resident memory, mapped files included."""
    process = psutil.Process()
    sizes = [0]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(timed, work)
        while wait([running], 0.02).not_done:
            sizes.append(process.memory_info().rss)
    result, seconds = running.result()
    return result, {"seconds": seconds, "peak_gb": max(process.memory_info().rss, *sizes) / 1e9}


def unit_seconds(side: int = UNIT_SIZE) -> float:
    """Time one 4000 × 4000 × 4000 float32 product: the median of three, after a first."""
    matrix = np.ones((side, side), np.float32)
    out = np.empty_like(matrix)
    times = [timed(lambda: np.matmul(matrix, matrix, out=out))[1] for _ in range(4)]
    return float(np.median(times[1:]))


def peak_gigabytes() -> float:
    """Return the most memory that this process has held so far."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e9
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e9 * (1 if sys.platform == "darwin" else 1024)
