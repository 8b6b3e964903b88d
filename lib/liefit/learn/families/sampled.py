"""Weighted sums of observed pairs as generators: Eq. 6 of the paper."""

from dataclasses import dataclass

import numpy as np

from liefit.backend import Array, namespace, take
from liefit.learn.families.base import SOLVER_COPIES, Cost, Request
from liefit.learn.families.dense import Dense, MatrixFamily
from liefit.learn.pairs.differences import Pairs
from liefit.learn.pairs.pca import whitening


@dataclass(frozen=True)
class Sampled(MatrixFamily):
    """A = Σ_j a_j δ_j x_jᵀ Σ⁻¹ over r sampled pairs, the anchors."""

    name = "sampled"
    holds_items = True
    solvers = ("factored", "adagrad")
    whitening: Array  # (d, d)
    inputs: Array  # (r, d) whitened
    outputs: Array  # (r, d)

    @classmethod
    def build(cls, pairs: Pairs, request: Request, rng: np.random.Generator) -> "Sampled":
        return cls.around(pairs, cls.anchor_count(len(pairs), request), rng)

    @classmethod
    def cost(cls, d: int, n_pairs: int, request: Request) -> Cost:
        r = cls.anchor_count(n_pairs, request)
        # A pass holds some eight copies of each matrix, and two of its (d, r) factors.
        return Cost(d * d, 8 * d * d + 2 * d * r + SOLVER_COPIES * r)

    @classmethod
    def around(cls, pairs: Pairs, n_anchors: int, rng: np.random.Generator) -> "Sampled":
        chosen = rng.permutation(len(pairs))[:n_anchors]
        root = whitening(pairs.points)
        inputs = take(pairs.points, chosen) @ root
        outputs = take(pairs.differences, chosen)
        # Lengths only weigh the penalty. At unit length, no anchor is dearer than another.
        return cls(root, unit_rows(inputs), unit_rows(outputs))

    @property
    def size(self) -> int:
        return self.inputs.shape[0]

    def freed(self) -> Dense:
        """Return the family in which these generators may become any matrix."""
        return Dense(self.whitening)

    def features(self, points: Array) -> Array:
        return points @ self.whitening

    def expand(self, coefficients: Array) -> Array:
        return (self.outputs.T * coefficients[:, None, :]) @ self.inputs

    def contract(self, generators: Array) -> Array:
        return namespace(generators).sum((generators @ self.inputs.T) * self.outputs.T, axis=1)


def unit_rows(rows: Array) -> Array:
    return rows / (namespace(rows).linalg.vector_norm(rows, axis=-1, keepdims=True) + 1e-30)
