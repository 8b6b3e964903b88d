"""K generators of one family, as they act on items given as rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from liefit.backend import blocks, like, to_device
from liefit.data.storage import Arrays, prefixed, section
from liefit.families import FAMILIES, Family, flow
from liefit.model import moving, regression

MAX_MATRIX_VALUES = 2**28


@dataclass(frozen=True)
class Generators:
    family: Family
    coefficients: np.ndarray  # (K, family.size)
    basis: np.ndarray | None  # (m, d) orthonormal rows, if the family acts on a projection
    step: str

    move = moving.move
    rates = moving.rates
    regress = regression.regress
    strengths = regression.strengths
    score = regression.score

    def __len__(self) -> int:
        return len(self.coefficients)

    @cached_property
    def expanded(self) -> np.ndarray:
        return self.family.expand(self.coefficients)

    def mixed(self, mixing: np.ndarray) -> "Generators":
        coefficients = (mixing @ self.coefficients).astype(self.coefficients.dtype)
        return replace(self, coefficients=coefficients)

    def tangents(self, x: np.ndarray) -> np.ndarray:
        """(n, K, d)."""
        points = x if self.basis is None else x @ self.basis.T
        tangents = self.family.tangents(self.expanded, points)
        if self.basis is not None:
            tangents = tangents.reshape(-1, len(self.basis)) @ self.basis
        return np.ascontiguousarray(tangents.reshape(len(x), len(self), -1), x.dtype)

    def field(self, strengths: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """For (n, K) strengths, or (1, K) for all items."""
        inner = self.family.field(self.expanded, like(strengths, self.coefficients))
        return flow.through(self.basis, inner)

    def on(self, device: str) -> "Generators":
        convert = partial(to_device, device=device)
        basis = None if self.basis is None else convert(self.basis)
        return Generators(self.family.moved(convert), convert(self.coefficients), basis, self.step)

    def matrices(self, d: int) -> np.ndarray:
        if not self.family.linear:
            raise ValueError(f"the {self.family.name} family learns vector fields, not matrices")
        if len(self) * d * d > MAX_MATRIX_VALUES:
            raise ValueError(f"{len(self)} matrices of {d} × {d} are too large; use tangents(x)")
        identity = np.eye(d, dtype=self.coefficients.dtype)
        columns = np.concatenate([self.tangents(identity[rows]) for rows in self.blocks(identity)])
        return columns.transpose(1, 2, 0)

    def blocks(self, x: np.ndarray, n_rows: int | None = None) -> Iterator[slice]:
        """Rows whose tangents may be held at once."""
        return blocks(len(x) if n_rows is None else n_rows, max(len(self), 9) * x.shape[1])

    def to_arrays(self) -> Arrays:
        own = {"coefficients": self.coefficients, "basis": self.basis}
        names = {"family": np.array(self.family.name), "step": np.array(self.step)}
        present = {name: array for name, array in own.items() if array is not None}
        return present | names | prefixed("family", self.family.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Generators":
        family = FAMILIES[str(arrays["family"])].from_arrays(section("family", arrays))
        return cls(family, arrays["coefficients"], arrays.get("basis"), str(arrays["step"]))
