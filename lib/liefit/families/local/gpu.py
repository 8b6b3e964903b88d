"""The `local` family's passes, fused for a GPU. `Problem` defines what they compute."""

from typing import TYPE_CHECKING

from liefit.backend import Array, namespace
from liefit.backend.streaming import whole
from liefit.families.passes.gpu import LANES, GpuProblem
from liefit.families.passes.problem import Sweep
from liefit.families.passes.strengths import NEWTON_ROUNDS
from liefit.pairs.differences import Pairs

if TYPE_CHECKING:
    from liefit.families.local import Local


class GpuStencilProblem(GpuProblem):
    family: "Local"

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
