"""Any matrix as a generator: Eq. 5 of the paper."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from liefit.backend import Array, blocks, like, namespace
from liefit.backend.streaming import row_mean
from liefit.learn.families.base import Family, Request
from liefit.learn.pairs.differences import Pairs
from liefit.learn.pairs.pca import principal_axes, whitening

# Past these, inverting the Kd × Kd Hessian costs more than the steps that it saves.
EXACT_RANK = 5
EXACT_SIDE = 2048


@dataclass(frozen=True)
class MatrixFamily(Family):
    """Generators that are (d, m) matrices on m features of a point."""

    def forward(self, generators: Array, features: Array) -> Array:
        xp = namespace(features)
        count, d, m = generators.shape
        products = features @ xp.reshape(generators, (count * d, m)).T
        return xp.reshape(products, (features.shape[0], count, d))

    def adjoint(self, strengths: Array, duals: Array, features: Array) -> Array:
        products = _row_products(strengths, duals).T @ features
        shape = (strengths.shape[1], duals.shape[1], features.shape[1])
        return namespace(features).reshape(products, shape)


@dataclass(frozen=True)
class Dense(MatrixFamily):
    """The coefficients are the entries of a matrix that acts on the whitened point."""

    name = "dense"
    whitening: Array  # (d, d)

    @classmethod
    def build(cls, pairs: Pairs, request: Request, rng: np.random.Generator) -> "Dense":
        return cls.around(pairs.points)

    @classmethod
    def around(cls, points: Array) -> "Dense":
        return cls(whitening(points))

    @property
    def size(self) -> int:
        return self.whitening.shape[0] ** 2

    def features(self, points: Array) -> Array:
        return points @ self.whitening

    def expand(self, coefficients: Array) -> Array:
        shape = (coefficients.shape[0], *self.whitening.shape)
        return namespace(coefficients).reshape(coefficients, shape)

    def contract(self, generators: Array) -> Array:
        return namespace(generators).reshape(generators, (generators.shape[0], self.size))

    def other_starts(self, count: int, pairs: Pairs) -> list[Array]:
        """Offer generators that add the same pattern to every item, where the mean allows that.

        A pattern times any function of the item fits about as well, since the strengths absorb
        it. The convex stage hardly tells these apart, but only a constant acts alike on all.
        """
        constant = row_mean(pairs.points) @ self.whitening
        patterns = principal_axes(pairs.differences, count)[0]
        if float(constant @ constant) < 0.5 or patterns.shape[0] < count:
            return []
        return [self.contract(patterns[:, :, None] * constant)]

    def preconditioner(
        self, strengths: Array, features: Array, penalty: float
    ) -> Callable[[Array], Array]:
        """Invert a small Hessian exactly, which makes a step alternating least squares."""
        xp = namespace(features)
        n, count = strengths.shape
        d = features.shape[1]
        if not 0 < count <= EXACT_RANK or count * d > EXACT_SIDE:
            return super().preconditioner(strengths, features, penalty)
        parts = (_row_products(strengths[r, :], features[r, :]) for r in blocks(n, count * d))
        hessian = xp.astype(sum(part.T @ part for part in parts), xp.float64)
        # Keeps the matrix definite in spite of rounding.
        ridge = penalty + 10 * xp.finfo(features.dtype).eps * float(xp.max(hessian))
        identity = xp.eye(count * d, dtype=xp.float64, device=hessian.device)
        inverse = like(xp.linalg.inv(hessian + ridge * identity), features)

        def solve(gradient: Array) -> Array:
            by_output = xp.permute_dims(self.expand(gradient), (1, 0, 2))
            solved = xp.reshape(xp.reshape(by_output, (d, count * d)) @ inverse, (d, count, d))
            return self.contract(xp.permute_dims(solved, (1, 0, 2)))

        return solve


def _row_products(left: Array, right: Array) -> Array:
    """Row i is left_i ⊗ right_i."""
    shape = (left.shape[0], left.shape[1] * right.shape[1])
    return namespace(left).reshape(left[:, :, None] * right[:, None, :], shape)
