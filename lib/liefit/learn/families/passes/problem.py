"""The factored objective, and the passes over the pairs that evaluate it.

    minimise over A, T:  Σ_i loss(δ_i - Σ_k t_ik Φ_i a_k) + ½ λ (‖T‖² + ‖A‖²)

The least penalty over all factorings Z = T A is λ ‖Z‖_*, so this is Eq. 5 without its matrix Z.
T is eliminated, which leaves a smooth function of A.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from liefit.backend import Array, blocks, namespace, on_host, squared_norms, to_numpy
from liefit.backend.streaming import allocate, mapped, whole
from liefit.learn.families.passes.strengths import FLOOR, TINY, solve_strengths
from liefit.learn.families.passes.tangents import combined, moments
from liefit.learn.pairs.differences import Pairs


@dataclass(frozen=True)
class Sweep:
    """What one pass finds. With r_i the residual, u_i = r_i / ρ_i is the loss's gradient."""

    strengths: Array  # (n, K)
    scales: Array  # ρ
    residuals: Array  # ‖r_i‖²
    overlaps: Array  # ⟨r_i, δ_i⟩
    pull: Array  # Σ_i t_ik Φ_i* u_i, as generators
    duals: Array | None  # u, in the layout that the problem's other passes take


@dataclass(frozen=True)
class State:
    coefficients: Array
    penalty: float
    loss: float
    objective: float  # with the norm rounded off at its floor
    gradient: Array
    sweep: Sweep


class Problem:
    """A `Family`, pairs and a loss. Its passes are the plain ones, for any family and device."""

    def __init__(self, family: Any, pairs: Pairs, loss: str) -> None:
        self.family = family
        self.loss = loss
        self.energies = mapped(squared_norms, pairs.differences)
        self.n_pairs = len(pairs)
        self.pack(pairs)

    def pack(self, pairs: Pairs) -> None:
        """Keep the pairs in the layout that the passes read."""
        self.features = mapped(self.family.features, pairs.points)
        self.differences = whole(pairs.differences)

    def running(self) -> AbstractContextManager[Any]:
        """Return the context that a solver should work within."""
        return nullcontext()

    def evaluate(self, coefficients: Array, penalty: float, keep_duals: bool = False) -> State:
        xp = namespace(coefficients)
        sweep = self.sweep(self.family.expand(coefficients), penalty, keep_duals)
        losses = smooth_losses = sweep.residuals / 2
        if self.loss != "squared":
            losses = xp.sqrt(sweep.residuals)
            floored = xp.maximum(losses, FLOOR * (xp.sqrt(self.energies) + TINY))
            smooth_losses = (sweep.residuals / floored + floored) / 2
        parts = (losses, smooth_losses, sweep.strengths**2, coefficients**2)
        # One transfer from a GPU, in the double precision that objectives need.
        sums = xp.stack([xp.sum(part, dtype=xp.float64) for part in parts])
        loss, smooth_loss, *sizes = to_numpy(sums).tolist()
        size = sum(sizes)
        gradient = penalty * coefficients - self.family.contract(sweep.pull)
        return State(coefficients, penalty, loss, smooth_loss + penalty * size / 2, gradient, sweep)

    def sweep(self, generators: Array, penalty: float, keep_duals: bool) -> Sweep:
        xp = namespace(generators)
        pull = xp.zeros_like(generators)
        parts = []
        duals = allocate(self.differences.shape, self.energies) if keep_duals else None
        for rows in self._blocks(generators):
            features = self.features[rows, :]
            differences = self.differences[rows, :]
            tangents = self.family.forward(generators, features)
            strengths, scales, residuals = self.fit_block(tangents, rows, penalty)
            pull += self.family.adjoint(strengths / scales[:, None], residuals, features)
            overlaps = xp.sum(residuals * differences, axis=1)
            parts.append((strengths, scales, squared_norms(residuals), overlaps))
            if duals is not None:
                duals[rows, :] = residuals / scales[:, None]
        strengths, scales, squares, overlaps = map(xp.concat, zip(*parts, strict=True))
        return Sweep(strengths, scales, squares, overlaps, pull, duals)

    def fit_block(self, tangents: Array, rows: slice, penalty: float) -> tuple[Array, Array, Array]:
        """Return the strengths, ρ and residuals of some pairs."""
        differences = self.differences[rows, :]
        gram, projections = moments(tangents, differences)
        energies = self.energies[rows]
        strengths, scales = solve_strengths(gram, projections, energies, penalty, self.loss)
        return strengths, scales, differences - combined(strengths, tangents)

    def preconditioner(self, state: State) -> Callable[[Array], Array]:
        sweep = state.sweep
        weighted = sweep.strengths / namespace(sweep.scales).sqrt(sweep.scales)[:, None]
        return self.family.preconditioner(weighted, self.features, state.penalty)

    def normal_product(self, vectors: Array, duals: Array, weights: Array) -> Array:
        """Return `vectors @ Mᵀ diag(weights) M`, where row i of M is Φ_i* u_i."""
        generators = self.family.expand(vectors)
        return self.family.contract(self.normal_sweep(generators, duals, weights))

    def normal_sweep(self, generators: Array, duals: Array, weights: Array) -> Array:
        pull = namespace(generators).zeros_like(generators)
        for rows in self._blocks(generators):
            features = self.features[rows, :]
            block = duals[rows, :]
            products = (self.family.forward(generators, features) @ block[:, :, None])[:, :, 0]
            pull += self.family.adjoint(products * weights[rows][:, None], block, features)
        return pull

    def _blocks(self, generators: Array) -> Iterator[slice]:
        row_values = max(generators.shape[0], 9) * self.differences.shape[1]
        # Large generators need tall blocks, or reading them would cost more than using them.
        budget = max(2**21, min(1024 * row_values, 2**25)) if on_host(generators) else 2**28
        return blocks(self.n_pairs, row_values, budget)
