"""Smooth fields of one kind, as a family for the trace-norm solver."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from liefit.backend import (
    Array,
    beside,
    blocks,
    clip,
    like,
    namespace,
    squared_norms,
    take,
    to_numpy,
)
from liefit.learn.families.base import Family
from liefit.learn.families.passes.problem import Problem, Sweep
from liefit.learn.families.passes.strengths import solve_strengths
from liefit.learn.pairs.differences import Pairs
from liefit.learn.pairs.pca import inverse_root

LENGTH = 1 / 7  # of the longer side: how finely a field may vary
LEAST_EIGENVALUE = 1e-2  # of the Gaussian kernel's first; this keeps about 50 functions
SHARED_MOMENT = 0.3  # of the mean, so that a field stays small where images have nothing to move


def smooth_functions(height: int, width: int) -> np.ndarray:
    """Return orthonormal rows: the affine functions and a Gaussian kernel's top eigenfunctions."""

    def modes(side: int) -> tuple[np.ndarray, np.ndarray]:
        gaps = np.subtract.outer(np.arange(side), np.arange(side)) / (LENGTH * max(height, width))
        values, vectors = np.linalg.eigh(np.exp(-(gaps**2) / 2))
        return values / values[-1], vectors.T

    down_values, down = modes(height)
    across_values, across = modes(width)
    i, j = np.nonzero(np.outer(down_values, across_values) > LEAST_EIGENVALUE)
    waves = down[i, :, None] * across[j, None, :]
    affine = [np.ones((height, width)), *np.indices((height, width))]
    rows = np.concatenate([affine, waves]).reshape(-1, height * width)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30
    _, values, basis = np.linalg.svd(rows, full_matrices=False)
    return basis[values > 1e-8]


@dataclass(frozen=True)
class Smooth(Family):
    """The tangent is Σ_c field_c · feature_c at each of d pixels.

    A point is its (c, d) features: two slopes for motion, or the brightness for light.
    """

    name = "smooth"
    on_pixels = True
    functions: Array  # (size, c, d): the fields that the coefficients weigh, whitened

    @classmethod
    def around(cls, points: Array, size: tuple[int, ...]) -> "Smooth":
        xp = namespace(points)
        basis = smooth_functions(*size)
        features = xp.unstack(points, axis=1)
        means = [[to_numpy(xp.mean(f * g, axis=0)) for g in features] for f in features]
        moment = np.block([[basis * mean @ basis.T for mean in row] for row in means])
        moment += (SHARED_MOMENT * np.trace(moment) / len(moment) or 1.0) * np.eye(len(moment))
        functions = inverse_root(moment) @ np.kron(np.eye(len(features)), basis)
        return cls(like(functions.reshape(-1, *points.shape[1:]), points))

    @property
    def size(self) -> int:
        return self.functions.shape[0]

    def pose(self, pairs: Pairs, loss: str) -> Problem:
        return MomentProblem(self, pairs, loss)

    def features(self, points: Array) -> Array:
        return points

    def expand(self, coefficients: Array) -> Array:
        return namespace(coefficients).tensordot(coefficients, self.functions, axes=1)

    def contract(self, generators: Array) -> Array:
        return namespace(generators).tensordot(generators, self.functions, axes=((1, 2), (1, 2)))

    def forward(self, generators: Array, features: Array) -> Array:
        return namespace(features).sum(features[:, None, ...] * generators, axis=2)

    def adjoint(self, strengths: Array, duals: Array, features: Array) -> Array:
        return namespace(features).tensordot(strengths.T, features * duals[:, None, :], axes=1)


class MomentProblem(Problem):
    """The passes as a few matrix products, with no tangent formed. `Problem` defines them.

    A pair enters through the products of its features, taken once. Its duals are kept as Φ*u.
    """

    def pack(self, pairs: Pairs) -> None:
        super().pack(pairs)
        xp = namespace(self.features)
        self.components = list(combinations_with_replacement(range(self.features.shape[1]), 2))
        products = [self.features[:, a, :] * self.features[:, b, :] for a, b in self.components]
        self.products = xp.concat(products, axis=1)
        self.matches = self.features * self.differences[:, None, :]

    def sweep(self, generators: Array, penalty: float, keep_duals: bool) -> Sweep:
        xp = namespace(generators)
        projections = xp.tensordot(self.matches, generators, axes=((1, 2), (1, 2)))
        gram = self._gram(generators)
        strengths, scales = solve_strengths(gram, projections, self.energies, penalty, self.loss)
        overlaps = self.energies - xp.sum(strengths * projections, axis=1)
        squares = clip(overlaps - penalty * scales * squared_norms(strengths), low=0.0)
        pull = self._pull(generators, strengths, scales)
        duals = self._duals(generators, strengths, scales) if keep_duals else None
        return Sweep(strengths, scales, squares, overlaps, pull, duals)

    def normal_product(self, vectors: Array, duals: Array, weights: Array) -> Array:
        return (vectors @ duals.T * weights) @ duals

    def _gram(self, generators: Array) -> Array:
        """Return each pair's (K, K) Gram matrix, computing only the upper triangle."""
        xp = namespace(generators)
        count = generators.shape[0]
        first, second, places = _triangle(count)
        left = take(generators, first)
        right = take(generators, second)
        fields = [
            left[:, a, :] * right[:, b, :] + float(a != b) * left[:, b, :] * right[:, a, :]
            for a, b in self.components
        ]
        entries = self.products @ xp.concat(fields, axis=1).T
        gram = xp.take(entries, beside(places, entries), axis=1)
        return xp.reshape(gram, (self.n_pairs, count, count))

    def _pull(self, generators: Array, strengths: Array, scales: Array) -> Array:
        xp = namespace(generators)
        count, n_features, d = generators.shape
        first, second, places = _triangle(count)
        weighted = (strengths / scales[:, None]).T
        sums = (take(weighted, first) * take(strengths.T, second)) @ self.products
        sums = xp.reshape(take(sums, places), (count, count, len(self.components), d))

        def explained(a: int, b: int) -> Array:
            product = self.components.index((min(a, b), max(a, b)))
            return xp.sum(sums[:, :, product, :] * generators[:, b, :], axis=1)

        taken = [sum(explained(a, b) for b in range(n_features)) for a in range(n_features)]
        return xp.tensordot(weighted, self.matches, axes=1) - xp.stack(taken, axis=1)

    def _duals(self, generators: Array, strengths: Array, scales: Array) -> Array:
        xp = namespace(generators)
        parts = []
        for rows in blocks(self.n_pairs, self.features.shape[2], 2**18):
            features = self.features[rows, ...]
            fields = xp.tensordot(strengths[rows, :], generators, axes=1)
            residuals = self.differences[rows, :] - xp.sum(fields * features, axis=1)
            parts.append(self.family.contract(features * residuals[:, None, :]))
        return xp.concat(parts) / scales[:, None]


def _triangle(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the upper triangle's rows and columns, and each entry's place in that triangle."""
    first, second = np.triu_indices(count)
    places = np.empty((count, count), int)
    places[first, second] = places[second, first] = np.arange(len(first))
    return first, second, places.ravel()
