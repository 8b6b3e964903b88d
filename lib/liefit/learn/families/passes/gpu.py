"""The passes on a GPU, through the kernels of kernels.cu."""

import math
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from liefit.backend import Array, namespace
from liefit.learn.families.passes.problem import Problem
from liefit.learn.families.passes.strengths import FLOOR, NEWTON_ROUNDS, SETTLED, TINY

SOURCE = Path(__file__).with_name("kernels.cu")
BLOCK = 64  # threads; small, so that 20,000 pairs reach every multiprocessor
LANES = 32


def options(itemsize: int) -> tuple[str, ...]:
    """Return the compiler's flags. The rank is not among them, so the kernels compile once."""
    values: dict[str, object] = {"REAL": "float" if itemsize == 4 else "double", "LANES": LANES}
    values |= {"FLOOR": FLOOR, "TINY": TINY, "SETTLED": SETTLED}
    return tuple(f"-D{name}={value}" for name, value in values.items())


@cache
def compiled(flags: tuple[str, ...]) -> Any:
    return import_module("cupy").RawModule(code=SOURCE.read_text("ascii"), options=flags)


class GpuProblem(Problem):
    """Matrix products for the tangents, and a kernel for each pair's solve and residual."""

    def fit_block(self, tangents: Array, rows: slice, penalty: float) -> tuple[Array, Array, Array]:
        n, rank, d = tangents.shape
        differences = self.differences[rows]
        moments = (tangents @ tangents.mT, tangents @ differences[:, :, None])
        strengths, scales = self._solve(*moments, self.energies[rows], penalty)
        residuals = self._empty(n, d)
        given = (differences, tangents, strengths)
        self._launch("subtract_tangents", rank, n * d, d, *given, residuals)
        return strengths, scales, residuals

    def _solve(
        self, grams: Array, projections: Array, energies: Array, penalty: float
    ) -> tuple[Array, Array]:
        n, rank, _ = grams.shape
        strengths = self._empty(n, rank)
        scales = self._empty(n)
        workspace = namespace(energies).empty((rank * (rank + 5) // 2, n), dtype=np.float64)
        given = (grams, projections, energies, float(penalty), NEWTON_ROUNDS[self.loss])
        self._launch("solve_pairs", rank, n, *given, workspace, strengths, scales)
        return strengths, scales

    def _empty(self, *shape: int) -> Array:
        return namespace(self.energies).empty(shape, dtype=self.energies.dtype)

    def _launch(self, name: str, rank: int, n_threads: int, *arguments: Any) -> None:
        """Run a kernel. It sees bare pointers, so it gets contiguous arrays and 64-bit scalars."""
        xp = namespace(self.energies)
        scalars = {int: np.int64, float: np.float64}
        arguments = (n_threads, rank, *arguments)
        passed = tuple(scalars.get(type(a), xp.ascontiguousarray)(a) for a in arguments)
        if n_threads:
            kernel = compiled(options(self.energies.itemsize)).get_function(name)
            kernel((math.ceil(n_threads / BLOCK),), (BLOCK,), passed)
