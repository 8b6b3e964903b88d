"""The passes on a GPU, through the kernels of kernels.cu."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from liefit.backend import Array, namespace
from liefit.families.local import Local
from liefit.pairs import Pairs
from liefit.solvers.problem import Problem, Sweep
from liefit.solvers.strengths import FLOOR, NEWTON_ROUNDS, SETTLED, TINY
from liefit.streaming import whole

SOURCE = Path(__file__).with_name("kernels.cu")
BLOCK = 64  # threads; small, so that 20,000 pairs reach every multiprocessor
LANES = 32


def options(rank: int, itemsize: int) -> tuple[str, ...]:
    values: dict[str, object] = {
        "K": rank,
        "REAL": "float" if itemsize == 4 else "double",
        "LANES": LANES,
    }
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
        strengths = self._empty(n, rank)
        scales = self._empty(n)
        residuals = self._empty(n, d)
        moments = (tangents @ tangents.mT, tangents @ differences[:, :, None], self.energies[rows])
        rounds = NEWTON_ROUNDS[self.loss]
        self._launch("solve_pairs", rank, n, *moments, float(penalty), rounds, strengths, scales)
        self._launch(
            "subtract_tangents", rank, n * d, d, differences, tangents, strengths, residuals
        )
        return strengths, scales, residuals

    def _empty(self, *shape: int) -> Array:
        return namespace(self.energies).empty(shape, dtype=self.energies.dtype)

    def _launch(self, name: str, rank: int, n_threads: int, *arguments: Any) -> None:
        """A kernel sees bare pointers, so it gets contiguous arrays and 64-bit scalars."""
        xp = namespace(self.energies)
        scalars = {int: np.int64, float: np.float64}
        passed = tuple(
            scalars.get(type(a), xp.ascontiguousarray)(a) for a in (n_threads, *arguments)
        )
        if n_threads:
            kernel = compiled(options(rank, self.energies.itemsize)).get_function(name)
            kernel((-(-n_threads // BLOCK),), (BLOCK,), passed)


class GpuStencilProblem(GpuProblem):
    """The local family, fused."""

    family: Local

    def pack(self, pairs: Pairs) -> None:
        xp = namespace(self.energies)
        self.features, self.differences = (
            xp.ascontiguousarray(whole(a).T) for a in vars(pairs).values()
        )
        self.around = xp.ascontiguousarray(self.family.surroundings.T, dtype=xp.int64)

    def sweep(self, generators: Array, penalty: float, keep_duals: bool) -> Sweep:
        d, n = self.features.shape
        rank = len(generators)
        strengths = self._empty(rank, n)
        duals = self._empty(d, n)
        scales, squares, overlaps = self._empty(3, n)
        self._launch(
            "local_forward", rank, n, d, self.around, self.features, generators.transpose(2, 0, 1),
            self.differences, self.energies, float(penalty), NEWTON_ROUNDS[self.loss],
            strengths, scales, squares, overlaps, duals,
        )  # fmt: skip
        pull = self._adjoint(strengths, duals)
        return Sweep(strengths.T, scales, squares, overlaps, pull, duals if keep_duals else None)

    def normal_sweep(self, generators: Array, duals: Array, weights: Array) -> Array:
        d, n = self.features.shape
        rank = len(generators)
        products = self._empty(rank, n)
        by_pixel = generators.transpose(2, 0, 1)
        self._launch(
            "local_correlate", rank, n, d, self.around, self.features, by_pixel, duals, products
        )
        return self._adjoint(products * weights, duals)

    def _adjoint(self, strengths: Array, duals: Array) -> Array:
        d, n = duals.shape
        rank = len(strengths)
        pull = self._empty(d, rank, LANES, 9)
        self._launch(
            "local_adjoint",
            rank,
            d * rank * LANES,
            n,
            self.around,
            self.features,
            strengths,
            duals,
            pull,
        )
        return pull.sum(axis=2).transpose(1, 2, 0)
