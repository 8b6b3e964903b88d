"""Generators under which each pixel changes by its own combination of its 3 × 3 surroundings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from array_api_compat import is_cupy_array

from liefit.backend import Array, beside, blocks, like, namespace, on_host, to_numpy
from liefit.backend.streaming import spaced
from liefit.learn.families.base import SOLVER_COPIES, Cost, Family, Request
from liefit.learn.families.local.cpu import LANES, StencilProblem
from liefit.learn.families.local.gpu import GpuStencilProblem
from liefit.learn.families.local.moving import follow, tangents
from liefit.learn.families.passes.problem import Problem
from liefit.learn.pairs.differences import Pairs
from liefit.learn.pairs.pca import inverse_root

SHARED_MOMENT = 0.3  # of the mean over pixels, so that a pixel with little ink gets small weights
MOMENT_SAMPLE = 4096


@dataclass(frozen=True)
class Local(Family):
    """A generator is (9, d) weights; its coefficients are those on each whitened patch.

    A patch stays within its channel, and repeats the edge pixel beyond the border.
    """

    name = "local"
    on_pixels = True
    surroundings: Array  # (9, d) indices into a flattened image
    whitening: Array  # (d, 9, 9)

    @classmethod
    def build(cls, pairs: Pairs, request: Request, rng: np.random.Generator) -> "Local":
        return cls.around(pairs.points, request.item_shape)

    @classmethod
    def cost(cls, d: int, n_pairs: int, request: Request) -> Cost:
        # Each pixel's 9 × 9 moment, and its row of a tile, exist about eight times.
        return Cost(9 * d, SOLVER_COPIES * 9 * d, 8 * (81 + LANES) * d)

    @classmethod
    def around(cls, points: Array, image_shape: tuple[int, ...]) -> "Local":
        points = spaced(points, min(MOMENT_SAMPLE, 2**26 // points.shape[1] + 1))
        xp = namespace(points)
        height, width = image_shape[:2]
        pixels = np.arange(points.shape[1]).reshape(height, width, -1)
        padded = np.pad(pixels, ((1, 1), (1, 1), (0, 0)), mode="edge")
        shifted = [padded[i : i + height, j : j + width].ravel() for i, j in np.ndindex(3, 3)]
        surroundings = beside(np.array(shifted), points)

        moments = np.zeros((points.shape[1], 9, 9))
        for rows in blocks(points.shape[0], 9 * points.shape[1]):
            patches = xp.take(points[rows, :].T, xp.reshape(surroundings.T, (-1,)), axis=0)
            patches = xp.astype(xp.reshape(patches, (points.shape[1], 9, -1)), xp.float64)
            moments += to_numpy(patches @ patches.mT) / points.shape[0]
        shared = moments.mean(axis=0)
        ridge = 1e-6 * np.trace(shared) or 1.0
        moments += SHARED_MOMENT * shared + ridge * np.eye(9)
        return cls(surroundings, like(inverse_root(moments), points))

    @property
    def size(self) -> int:
        return 9 * self.whitening.shape[0]

    def pose(self, pairs: Pairs, loss: str) -> Problem:
        first = pairs.differences[:1, :]
        if is_cupy_array(first):
            return GpuStencilProblem(self, pairs, loss)
        kind = StencilProblem if on_host(first) else Problem
        return kind(self, pairs, loss)

    def features(self, points: Array) -> Array:
        return points

    def expand(self, coefficients: Array) -> Array:
        shape = (coefficients.shape[0], *self.surroundings.shape)
        return self._whitened(namespace(coefficients).reshape(coefficients, shape))

    def contract(self, generators: Array) -> Array:
        shape = (generators.shape[0], self.size)
        return namespace(generators).reshape(self._whitened(generators), shape)

    def forward(self, generators: Array, features: Array) -> Array:
        xp = namespace(features)
        by_pixel = xp.permute_dims(generators, (2, 0, 1)) @ self._patches(features)
        return xp.permute_dims(by_pixel, (2, 1, 0))

    def tangents(self, generators: Array, points: Array) -> Array:
        if not on_host(points):
            return super().tangents(generators, points)
        return tangents(self.surroundings, generators, points)

    def adjoint(self, strengths: Array, duals: Array, features: Array) -> Array:
        weighted = self._patches(features) * duals.T[:, None, :]
        return namespace(features).permute_dims(weighted @ strengths, (2, 1, 0))

    def field(self, generators: Array, strengths: Array) -> Callable[[Array], Array]:
        xp = namespace(generators)
        weights = xp.tensordot(strengths, generators, axes=1)
        return lambda points: sum(
            weights[:, j, :] * xp.take(points, self.surroundings[j, :], axis=1) for j in range(9)
        )

    def move(
        self,
        generators: Array,
        strengths: Array,
        points: Array,
        n_steps: np.ndarray,
        bounds: tuple[float, float] | None,
        basis: Array | None,
    ) -> Array:
        if not on_host(points):
            return super().move(generators, strengths, points, n_steps, bounds, basis)
        weights = np.tensordot(strengths, generators, axes=1)
        return follow(self.surroundings, weights, points, n_steps, bounds)

    def _patches(self, points: Array) -> Array:
        """Return each pixel's surroundings in each point, as (d, 9, n)."""
        xp = namespace(points)
        patches = xp.take(points.T, xp.reshape(self.surroundings.T, (-1,)), axis=0)
        return xp.reshape(patches, (points.shape[1], 9, points.shape[0]))

    def _whitened(self, weights: Array) -> Array:
        xp = namespace(weights)
        return xp.permute_dims(self.whitening @ xp.permute_dims(weights, (2, 1, 0)), (2, 1, 0))
