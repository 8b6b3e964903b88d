"""The `local` family's passes, fused for a GPU. `Problem` defines what they compute."""

from liefit.backend import Array, namespace
from liefit.backend.streaming import whole
from liefit.learn.families.passes.gpu import LANES, GpuProblem
from liefit.learn.families.passes.problem import Sweep
from liefit.learn.pairs.differences import Pairs


class GpuStencilProblem(GpuProblem):
    def pack(self, pairs: Pairs) -> None:
        xp = namespace(self.energies)
        self.features = xp.ascontiguousarray(whole(pairs.points).T)
        self.differences = xp.ascontiguousarray(whole(pairs.differences).T)
        self.around = xp.ascontiguousarray(self.family.surroundings.T, dtype=xp.int64)

    def sweep(self, generators: Array, penalty: float, keep_duals: bool) -> Sweep:
        d, n = self.features.shape
        rank = len(generators)
        images = self._images(generators)
        grams = self._empty(n, rank, rank)
        self._launch("local_gram", rank, n * rank * rank, n, d, *images, grams)
        projections = self._correlate(generators, self.differences)
        strengths, scales = self._solve(grams, projections.T, self.energies, penalty)
        duals = self._empty(d, n)
        given = (*images, self.differences, strengths.T)
        self._launch("local_subtract", rank, d * n, n, *given, duals)
        squares = (duals * duals).sum(axis=0)
        overlaps = (duals * self.differences).sum(axis=0)
        duals /= scales
        pull = self._adjoint(strengths.T, duals)
        return Sweep(strengths, scales, squares, overlaps, pull, duals if keep_duals else None)

    def normal_sweep(self, generators: Array, duals: Array, weights: Array) -> Array:
        return self._adjoint(self._correlate(generators, duals) * weights, duals)

    def _images(self, generators: Array) -> tuple[Array, Array, Array]:
        """Return the arrays that a kernel needs to form a tangent."""
        return self.around, self.features, generators.transpose(2, 0, 1)

    def _correlate(self, generators: Array, columns: Array) -> Array:
        d, n = self.features.shape
        rank = len(generators)
        products = self._empty(rank, n)
        images = self._images(generators)
        self._launch("local_correlate", rank, rank * n, n, d, *images, columns, products)
        return products

    def _adjoint(self, strengths: Array, duals: Array) -> Array:
        d, n = duals.shape
        rank = len(strengths)
        pull = self._empty(d, rank, LANES, 9)
        given = (self.around, self.features, strengths, duals)
        self._launch("local_adjoint", rank, d * rank * LANES, n, *given, pull)
        return pull.sum(axis=2).transpose(1, 2, 0)
