"""The interface of a family of generators. Code outside this package treats all families alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from array_api_compat import is_cupy_array

from liefit.backend import Array, like, namespace, to_numpy
from liefit.learn.families import flow
from liefit.learn.families.passes.gpu import GpuProblem
from liefit.learn.families.passes.problem import Problem
from liefit.learn.families.passes.tangents import combined
from liefit.learn.pairs.differences import Pairs

# L-BFGS keeps 16 copies of the coefficients, and Lanczos 14 and its temporaries.
SOLVER_COPIES = 30
DEFAULT_ANCHORS = 2000


@dataclass(frozen=True)
class Request:
    """What a fit asks of a family."""

    item_shape: tuple[int, ...]  # before any projection
    n_transformations: int
    n_anchors: int | None = None


@dataclass(frozen=True)
class Cost:
    """How many numbers a fit holds."""

    generator: int  # of one generator, expanded
    per_rank: int  # that the solver holds for each generator
    fixed: int = 0


@dataclass(frozen=True)
class Family(ABC):
    """For each point x, a linear map Φ from coefficients a to a tangent A x, with its adjoint.

    Φ is `forward` after `expand`, so that work which all points share is done once a pass.
    Coefficients are scaled so that a unit vector of them gives tangents of about unit length.
    A family's fields are arrays.
    """

    name: ClassVar[str]
    linear: ClassVar[bool] = True  # whether tangents are linear in x
    on_pixels: ClassVar[bool] = False  # if so it needs images, and never sees a projection
    holds_items: ClassVar[bool] = False  # whether training items can be read from its arrays
    solvers: ClassVar[tuple[str, ...]] = ("factored",)

    @classmethod
    def build(cls, pairs: Pairs, request: Request, rng: np.random.Generator) -> Self:
        """Build the family for these pairs. A family that holds arrays works them out here."""
        return cls()

    @classmethod
    def cost(cls, d: int, n_pairs: int, request: Request) -> Cost:
        """Estimate the cost for points of `d` values, before any is read."""
        return Cost(d * d, SOLVER_COPIES * d * d)

    @classmethod
    def anchor_count(cls, n_pairs: int, request: Request) -> int:
        """Return how many of the pairs the family is built on, if it is built on pairs."""
        return min(n_pairs, max(request.n_transformations, request.n_anchors or DEFAULT_ANCHORS))

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        return cls(**arrays)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays that a model file keeps."""
        return vars(self)

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of coefficients of one generator."""

    @abstractmethod
    def features(self, points: Array) -> Array:
        """Return what `forward` and `adjoint` need of each point."""

    @abstractmethod
    def expand(self, coefficients: Array) -> Array:
        """Turn (K, size) coefficients into K generators."""

    @abstractmethod
    def contract(self, generators: Array) -> Array:
        """Apply the adjoint of `expand`."""

    @abstractmethod
    def forward(self, generators: Array, features: Array) -> Array:
        """Return each generator's tangent at each point, as (n, K, d)."""

    @abstractmethod
    def adjoint(self, strengths: Array, duals: Array, features: Array) -> Array:
        """Return the gradient, in the generators, of Σ_ik strengths_ik ⟨duals_i, tangent_ik⟩."""

    def tangents(self, generators: Array, points: Array) -> Array:
        """Apply `forward` to points, for a fitted model. A family may have a faster way."""
        return self.forward(generators, self.features(points))

    def pose(self, pairs: Pairs, loss: str) -> Problem:
        """Return the problem, with the fastest passes that this family has on the pairs' device."""
        kind = GpuProblem if is_cupy_array(pairs.differences[:1, :]) else Problem
        return kind(self, pairs, loss)

    def moved(self, convert: Callable[[Array], Array]) -> Self:
        """Return the family with every array converted, for example to another device."""
        return replace(self, **{name: convert(array) for name, array in vars(self).items()})

    def in_units(self, unit: float) -> Self:
        """Return the family for points `unit` times as large. A linear one does not change."""
        return self

    def other_starts(self, count: int, pairs: Pairs) -> list[Array]:
        """List coefficients that the polish should try besides those of the convex stage."""
        return []

    def field(self, generators: Array, strengths: Array) -> Callable[[Array], Array]:
        """Return the map from x_i to Σ_k strengths_ik A_k x_i. One row of strengths serves all."""
        if strengths.shape[0] == 1:
            mixed = namespace(generators).tensordot(strengths, generators, axes=1)
            return lambda points: self.forward(mixed, self.features(points))[:, 0, :]
        return lambda points: combined(strengths, self.forward(generators, self.features(points)))

    def move(
        self,
        generators: Array,
        strengths: Array,
        points: Array,
        n_steps: np.ndarray,
        bounds: tuple[float, float] | None,
        basis: Array | None,
    ) -> Array:
        """Return where the (n, d) `points` end. By default they take steps along `field`."""
        return flow.follow(self.field(generators, strengths), points, n_steps, bounds, basis)

    def preconditioner(
        self, strengths: Array, features: Array, penalty: float
    ) -> Callable[[Array], Array]:
        """Roughly invert the Hessian of ½ Σ_i ‖Σ_k strengths_ik Φ_i a_k‖² + ½ penalty ‖a‖²."""
        hessian = to_numpy(strengths.T @ strengths) + penalty * np.eye(strengths.shape[1])
        inverse = like(np.linalg.inv(hessian), strengths)
        return lambda gradient: inverse @ gradient
