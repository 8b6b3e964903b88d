"""Vector fields by kernel regression on observed differences: Eq. 9 of the paper."""

from dataclasses import dataclass, replace

import numpy as np

from liefit.backend import Array, like, namespace, squared_norms, take, to_numpy
from liefit.backend.streaming import spaced
from liefit.learn.families.base import SOLVER_COPIES, Cost, Request
from liefit.learn.families.dense import MatrixFamily
from liefit.learn.pairs.differences import Pairs
from liefit.learn.pairs.neighbors import nearest

WIDTH = 4.0  # of the Gaussian, in distances between neighbouring anchors
RIDGE = 1e-2  # λ₂
CANDIDATES = 5000  # pairs among which anchors are chosen
MOST_ANCHORS = 200  # by default; enough for a curve or a surface
PAIRS_AN_ANCHOR = 8  # at least, by default


@dataclass(frozen=True)
class Kernel(MatrixFamily):
    """f(x) = Σ_jl a_jl δ_jl [(κ + λ₂I)⁻¹ κ(·, x)]_j, with a few differences δ_jl at each anchor."""

    name = "kernel"
    linear = False
    holds_items = True
    anchors: Array  # (r, d)
    width: Array  # ()
    inverse: Array  # (r, r)
    directions: Array  # (r, m, d): an orthonormal basis of the differences near each anchor

    @classmethod
    def build(cls, pairs: Pairs, request: Request, rng: np.random.Generator) -> "Kernel":
        return cls.around(pairs, cls.anchor_count(len(pairs), request), request.n_transformations)

    @classmethod
    def cost(cls, d: int, n_pairs: int, request: Request) -> Cost:
        values = d * cls.anchor_count(n_pairs, request)
        return Cost(values, SOLVER_COPIES * values)

    @classmethod
    def anchor_count(cls, n_pairs: int, request: Request) -> int:
        wanted = request.n_anchors or max(2, min(MOST_ANCHORS, n_pairs // PAIRS_AN_ANCHOR))
        return super().anchor_count(n_pairs, replace(request, n_anchors=wanted))

    @classmethod
    def around(cls, pairs: Pairs, n_anchors: int, n_fields: int) -> "Kernel":
        points = spaced(pairs.points, CANDIDATES)
        differences = spaced(pairs.differences, CANDIDATES)
        anchors = _spread_out(to_numpy(points), n_anchors)
        spacing = np.median(nearest(anchors, 1)[1]) if len(anchors) > 1 else 1.0
        near = nearest(to_numpy(points), min(2 * n_fields, points.shape[0]), anchors)[0]
        seen = to_numpy(take(differences, near.ravel())).reshape(*near.shape, -1)
        directions = np.linalg.svd(seen, full_matrices=False)[2]
        arrays = (anchors, WIDTH * spacing, np.eye(len(anchors)), directions)
        plain = cls(*(like(array, points) for array in arrays))
        gram = to_numpy(plain.features(plain.anchors)) + RIDGE * np.eye(len(anchors))
        return replace(plain, inverse=like(np.linalg.inv(gram), points))

    @property
    def size(self) -> int:
        return self.directions.shape[0] * self.directions.shape[1]

    def in_units(self, unit: float) -> "Kernel":
        return replace(self, anchors=self.anchors * unit, width=self.width * unit)

    def other_starts(self, count: int, pairs: Pairs) -> list[Array]:
        """Offer frames that agree between neighbouring anchors, from their connection Laplacian.

        The convex stage's fields are concentrated in one region, and polished from there they
        reverse at places.
        """
        from scipy.spatial.distance import cdist

        frames = to_numpy(self.directions)[:, :count]
        anchors = to_numpy(self.anchors)
        r, m, d = frames.shape
        reach = float(self.width) / WIDTH
        if m < count:
            return []
        weights = np.exp(-cdist(anchors, anchors, "sqeuclidean") / (2 * reach**2))
        weights /= np.sqrt(np.outer(weights.sum(axis=0), weights.sum(axis=0)))
        rows = frames.reshape(r * m, d)
        vectors = np.linalg.eigh(np.kron(weights, np.ones((m, m))) * (rows @ rows.T))[1]
        left, _, right = np.linalg.svd(vectors[:, -count:].reshape(r, m, count))
        unused = ((0, 0), (0, 0), (0, self.directions.shape[1] - m))
        coefficients = np.pad((left @ right).transpose(2, 0, 1), unused)
        return [like(coefficients.reshape(count, -1), self.anchors)]

    def features(self, points: Array) -> Array:
        centre = self.anchors[0, :]  # keeps the squares small, far from the origin
        points = (points - centre) / self.width
        anchors = (self.anchors - centre) / self.width
        squares = squared_norms(points)[:, None] - 2 * points @ anchors.T + squared_norms(anchors)
        return namespace(points).exp(-squares / 2) @ self.inverse

    def expand(self, coefficients: Array) -> Array:
        xp = namespace(coefficients)
        r, m, _ = self.directions.shape
        blocked = xp.reshape(coefficients, (coefficients.shape[0], r, m))
        by_anchor = xp.permute_dims(blocked, (1, 0, 2))
        return xp.permute_dims(by_anchor @ self.directions, (1, 2, 0))

    def contract(self, generators: Array) -> Array:
        xp = namespace(generators)
        by_anchor = xp.permute_dims(generators, (2, 0, 1)) @ self.directions.mT
        return xp.reshape(xp.permute_dims(by_anchor, (1, 0, 2)), (generators.shape[0], self.size))


def _spread_out(points: np.ndarray, count: int) -> np.ndarray:
    """Choose up to `count` distinct points, each the farthest from those before it."""
    chosen = [0]
    gaps = squared_norms(points - points[0])
    while len(chosen) < count and gaps.max() > 0:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, squared_norms(points - points[chosen[-1]]))
    return points[chosen]
