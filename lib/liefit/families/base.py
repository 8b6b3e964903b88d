"""What the solver needs to know of a family of generators."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from liefit.backend import Array, like, namespace, to_numpy
from liefit.pairs import Pairs


@dataclass(frozen=True)
class Family(ABC):
    """For each point x, a linear map Φ from coefficients a to a tangent A x, with its adjoint.

    Φ is `forward` after `expand`, so that work which all points share is done once a pass.
    Coefficients are scaled so that a unit vector of them gives tangents of about unit length.
    A family's fields are arrays, and are what a model file keeps of it.
    """

    name: ClassVar[str]
    linear: ClassVar[bool] = True  # whether tangents are linear in x

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of coefficients of one generator."""

    @abstractmethod
    def features(self, points: Array) -> Array:
        """What `forward` and `adjoint` need of each point."""

    @abstractmethod
    def expand(self, coefficients: Array) -> Array:
        """(K, size) coefficients as K generators."""

    @abstractmethod
    def contract(self, generators: Array) -> Array:
        """The adjoint of `expand`."""

    @abstractmethod
    def forward(self, generators: Array, features: Array) -> Array:
        """(n, K, d): each generator's tangent at each point."""

    @abstractmethod
    def adjoint(self, strengths: Array, duals: Array, features: Array) -> Array:
        """The gradient, in the generators, of Σ_ik strengths_ik ⟨duals_i, tangent_ik⟩."""

    def moved(self, convert: Callable[[Array], Array]) -> Self:
        """With every array converted, as to another device."""
        return replace(self, **{name: convert(array) for name, array in vars(self).items()})

    def in_units(self, unit: float) -> Self:
        """For points that are `unit` times as large. A linear family is the same for all."""
        return self

    def other_starts(self, count: int, pairs: Pairs) -> list[Array]:
        """Coefficients that the polish should try beside the convex stage's."""
        return []

    def field(self, generators: Array, strengths: Array) -> Callable[[Array], Array]:
        """The map from points x_i to Σ_k strengths_ik A_k x_i. One row of strengths serves all."""
        if strengths.shape[0] == 1:
            combined = namespace(generators).tensordot(strengths, generators, axes=1)
            return lambda points: self.forward(combined, self.features(points))[:, 0, :]
        weights = strengths[:, None, :]
        return lambda points: (weights @ self.forward(generators, self.features(points)))[:, 0, :]

    def preconditioner(
        self, strengths: Array, features: Array, penalty: float
    ) -> Callable[[Array], Array]:
        """Roughly inverts the Hessian of ½ Σ_i ‖Σ_k strengths_ik Φ_i a_k‖² + ½ penalty ‖a‖²."""
        hessian = to_numpy(strengths.T @ strengths) + penalty * np.eye(strengths.shape[1])
        inverse = like(np.linalg.inv(hessian), strengths)
        return lambda gradient: inverse @ gradient
