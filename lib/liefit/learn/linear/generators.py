"""K generators of one family, as they act on items given as rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from liefit.backend import blocks, like, on_host, squared_norms, to_device, to_numpy
from liefit.backend.threads import for_each
from liefit.io.storage import Arrays, prefixed, section
from liefit.learn.families import FAMILIES, Family, flow
from liefit.learn.families.passes.tangents import moments
from liefit.learn.pairs.differences import Pairs
from liefit.learn.pairs.neighbors import neighbor_graph

MAX_MATRIX_VALUES = 2**28
GPU_VALUES = 2**20  # a smaller batch stays on the CPU, where a loader's forked workers can run it
CACHED_VALUES = 2**17  # a block that stays in the CPU's cache through all its steps
GPU_BLOCK_VALUES = 2**23
BASIS_ROWS = 50  # the fewest items in a block that must repay a pass over a PCA basis
POWER_ROUNDS = 12  # the rate only sets a step size, so it may be rough
RATE_POINTS = 16
RIDGE = 1e-11  # of the tangents' squares, for a point at which some of them coincide
STRAIGHTENING_ROUNDS = 4  # for the exponential step, whose point depends on the strengths


@dataclass(frozen=True)
class Generators:
    family: Family
    coefficients: np.ndarray  # (K, family.size)
    basis: np.ndarray | None  # (m, d) orthonormal rows, if the family acts on a projection
    step: str

    def __len__(self) -> int:
        return len(self.coefficients)

    @cached_property
    def expanded(self) -> np.ndarray:
        return self.family.expand(self.coefficients)

    def mixed(self, mixing: np.ndarray) -> "Generators":
        coefficients = (mixing @ self.coefficients).astype(self.coefficients.dtype)
        return replace(self, coefficients=coefficients)

    def tangents(self, x: np.ndarray) -> np.ndarray:
        """Return the (n, K, d) tangents at the items."""
        tangents = self.projected_tangents(x)
        if self.basis is not None:
            tangents = tangents.reshape(-1, len(self.basis)) @ self.basis
        return np.ascontiguousarray(tangents.reshape(len(x), len(self), -1), x.dtype)

    def projected_tangents(self, x: np.ndarray) -> np.ndarray:
        """Return (n, K, m) tangents on the basis, which are shorter but have the same products."""
        return self.family.tangents(self.expanded, self._projected(x))

    def _projected(self, x: np.ndarray) -> np.ndarray:
        return x if self.basis is None else x @ self.basis.T

    def field(self, strengths: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Return the vector field for (n, K) strengths, or for (1, K) that all items share."""
        inner = self.family.field(self.expanded, like(strengths, self.coefficients))
        return flow.through(self.basis, inner)

    def on(self, device: str) -> "Generators":
        convert = partial(to_device, device=device)
        basis = None if self.basis is None else convert(self.basis)
        return Generators(self.family.moved(convert), convert(self.coefficients), basis, self.step)

    def move(
        self,
        x: np.ndarray,
        strengths: np.ndarray,
        rates: np.ndarray,
        bounds: tuple[float, float] | None,
        device: str = "cpu",
    ) -> np.ndarray:
        """Move (n, d) items by (n, K) or (1, K) strengths. `rates` are the generators' norms."""
        n_steps = flow.step_counts(np.abs(strengths) @ rates)
        there = self.on(device) if x.size > GPU_VALUES else self
        gpu = not on_host(there.coefficients)
        budget = GPU_BLOCK_VALUES if gpu else CACHED_VALUES
        if self.basis is not None:
            budget = max(budget, BASIS_ROWS * x.shape[1])
        moved = np.empty_like(x)
        parts = list(blocks(len(x), x.shape[1], budget))

        def work(rows: slice) -> None:
            chosen = rows if len(strengths) > 1 else slice(None)
            amounts = like(strengths[chosen], there.coefficients)
            points = like(x[rows], there.coefficients) if gpu else x[rows]
            steps = n_steps[chosen]
            ends = there.family.move(there.expanded, amounts, points, steps, bounds, there.basis)
            moved[rows] = to_numpy(ends)

        for_each(work, parts, not gpu)
        return moved

    def rates(self, x: np.ndarray) -> np.ndarray:
        """Estimate how fast each field changes near `x`. For a matrix, that is about its norm."""
        rates = np.zeros(len(self))
        x = x[:RATE_POINTS].astype(float)
        if self.family.linear:
            x = np.zeros_like(x)  # a matrix changes equally fast everywhere
        reach = 1e-3 * x.std() or 1.0
        # Converted once here, or every product below would copy it.
        double = self if self.basis is None else replace(self, basis=self.basis.astype(float))
        for k, strengths in enumerate(np.eye(len(self))):
            field = double.field(strengths[None])
            centre = field(x)
            probes = np.random.default_rng(0).standard_normal(x.shape)
            for _ in range(POWER_ROUNDS):
                probes /= np.linalg.norm(probes, axis=1, keepdims=True) + 1e-300
                probes = (field(x + reach * probes) - centre) / reach
                rates[k] = max(rates[k], np.linalg.norm(probes, axis=1).max())
        return rates

    def regress(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        """Return each pair's least-squares strengths, and the squared length that they explain."""
        differences = self._projected(pairs.differences).astype(float)
        gram, projections = moments(self.projected_tangents(pairs.points), differences)
        ridges = RIDGE * np.linalg.trace(gram) + np.finfo(float).tiny
        gram += ridges[:, None, None] * np.eye(len(self))
        strengths = np.linalg.solve(gram, projections[:, :, None])[:, :, 0]
        return strengths, (strengths * projections).sum(axis=1)

    def strengths(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the (n, K) strengths that lead from the (n, d) items `x` to `y`."""
        amounts = np.empty((len(x), len(self)))
        for rows in self.blocks(x):
            pairs = Pairs.between(x[rows], y[rows], self.step)
            amounts[rows] = self.regress(pairs)[0]
            if self.step == "exponential":
                for _ in range(STRAIGHTENING_ROUNDS):
                    amounts[rows] = self.regress(pairs.straightened(self.field(amounts[rows])))[0]
        return amounts

    def score(self, x: np.ndarray) -> float:
        """Return the share of the squared nearest-neighbour differences that is explained."""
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
        """Split the rows into blocks whose tangents fit in memory at once."""
        return blocks(len(x) if n_rows is None else n_rows, max(len(self), 9) * x.shape[1])

    def to_arrays(self) -> Arrays:
        arrays = {"coefficients": self.coefficients, "basis": self.basis}
        names = {"family": np.array(self.family.name), "step": np.array(self.step)}
        present = {name: array for name, array in arrays.items() if array is not None}
        return present | names | prefixed("family", self.family.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Generators":
        family = FAMILIES[str(arrays["family"])].from_arrays(section("family", arrays))
        return cls(family, arrays["coefficients"], arrays.get("basis"), str(arrays["step"]))
