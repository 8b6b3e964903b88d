"""K generators of one family, and what they do to items given as rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from liefit import flow
from liefit.backend import (
    blocks,
    in_threads,
    like,
    namespace,
    on_host,
    squared_norms,
    to_device,
    to_numpy,
)
from liefit.families import FAMILIES, Family
from liefit.neighbors import neighbor_graph
from liefit.pairs import Pairs
from liefit.storage import Arrays, prefixed, section

MAX_MATRIX_VALUES = 2**28
GPU_VALUES = 2**20
STRAIGHTENING_ROUNDS = 4


@dataclass(frozen=True)
class Generators:
    family: Family
    coefficients: np.ndarray  # (K, family.size)
    basis: np.ndarray | None  # (m, d) orthonormal rows, if the family acts on a projection
    step: str

    def __len__(self) -> int:
        return len(self.coefficients)

    @cached_property
    def _expanded(self) -> np.ndarray:
        return self.family.expand(self.coefficients)

    def mixed(self, mixing: np.ndarray) -> "Generators":
        coefficients = (mixing @ self.coefficients).astype(self.coefficients.dtype)
        return replace(self, coefficients=coefficients)

    def tangents(self, x: np.ndarray) -> np.ndarray:
        """(n, K, d)."""
        features = self.family.features(self._projected(x))
        tangents = self._lifted(self.family.forward(self._expanded, features))
        return np.ascontiguousarray(tangents, x.dtype)

    def field(self, strengths: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        inner = self.family.field(self._expanded, like(strengths, self.coefficients))
        return lambda x: like(self._lifted(inner(self._projected(x))), x)

    def on(self, device: str) -> "Generators":
        convert = partial(to_device, device=device)
        basis = None if self.basis is None else convert(self.basis)
        return Generators(self.family.moved(convert), convert(self.coefficients), basis, self.step)

    def move(
        self, x: np.ndarray, strengths: np.ndarray, rates: np.ndarray,
        bounds: tuple[float, float] | None, device: str = "cpu",
    ) -> np.ndarray:  # fmt: skip
        """`strengths` has a row an item or one for all; `rates` are the generators' norms."""
        n_steps = flow.step_counts(np.abs(strengths) @ rates)
        # A small batch stays on the CPU, where a data loader's forked workers can run it.
        there = self.on(device) if x.size > GPU_VALUES else self
        gpu = not on_host(there.coefficients)
        # A block stays in the cache, unless it needs more rows to repay a pass over the basis.
        budget = max(2**23 if gpu else 2**17, 0 if self.basis is None else 50 * x.shape[1])
        moved = np.empty_like(x)
        parts = list(blocks(len(x), x.shape[1], budget))

        def work(thread: int, n_threads: int) -> None:
            for rows in parts[thread::n_threads]:
                own = rows if len(strengths) > 1 else slice(None)
                points = like(x[rows], there.coefficients) if gpu else x[rows]
                ends = flow.follow(there.field(strengths[own]), points, n_steps[own], bounds)
                moved[rows] = to_numpy(ends)

        in_threads(work) if len(parts) > 1 and not gpu else work(0, 1)
        return moved

    def rates(self, x: np.ndarray) -> np.ndarray:
        """How fast each field changes with its point near `x`: for a matrix, about its norm."""
        rates = np.zeros(len(self))
        x = x[:16].astype(float) * (not self.family.linear)
        # Converted once here, or every product below would copy it.
        double = self if self.basis is None else replace(self, basis=self.basis.astype(float))
        for k, strengths in enumerate(np.eye(len(self))):
            field = double.field(strengths[None])
            centre = field(x)
            probes = np.random.default_rng(0).standard_normal(x.shape)
            reach = 1e-3 * x.std() or 1.0
            for _ in range(12):
                probes /= np.linalg.norm(probes, axis=1, keepdims=True) + 1e-300
                probes = (field(x + reach * probes) - centre) / reach
                rates[k] = max(rates[k], np.linalg.norm(probes, axis=1).max())
        return rates

    def strengths(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        found = np.empty((len(x), len(self)))
        for rows in self.blocks(x):
            pairs = midpoints = Pairs.between(x[rows], y[rows], self.step)
            found[rows] = self.regress(pairs)[0]
            for _ in range(STRAIGHTENING_ROUNDS if self.step == "exponential" else 0):
                pairs = midpoints.straightened(self.field(found[rows]))
                found[rows] = self.regress(pairs)[0]
        return found

    def regress(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        """The least-squares strengths of each difference, and the squared length they explain."""
        tangents = self.tangents(pairs.points).astype(float)
        gram = tangents @ tangents.mT
        projections = tangents @ pairs.differences[:, :, None]
        strengths = np.linalg.pinv(gram, rcond=1e-10, hermitian=True) @ projections
        return strengths[:, :, 0], (strengths * projections).sum(axis=(1, 2))

    def score(self, x: np.ndarray) -> float:
        graph = neighbor_graph(x, 1)
        explained = whole = 0.0
        for rows in self.blocks(x, len(graph.items)):
            pairs = Pairs.between(x[graph.items[rows]], x[graph.neighbors[rows, 0]], self.step)
            explained += self.regress(pairs)[1].sum()
            whole += squared_norms(pairs.differences).sum(dtype=float)
        return float(explained / whole)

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
        return present | names | prefixed("family", vars(self.family))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Generators":
        family = FAMILIES[str(arrays["family"])](**section("family", arrays))
        return cls(family, arrays["coefficients"], arrays.get("basis"), str(arrays["step"]))

    def _projected(self, x: np.ndarray) -> np.ndarray:
        return x if self.basis is None else x @ self.basis.T

    def _lifted(self, x: np.ndarray) -> np.ndarray:
        if self.basis is None:
            return x
        xp = namespace(x)
        return xp.reshape(xp.reshape(x, (-1, x.shape[-1])) @ self.basis, (*x.shape[:-1], -1))
