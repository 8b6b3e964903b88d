"""The duality gap of the trace-norm problem.

Let M have the rows Φ_i* u_i. Any U with ‖M‖₂ ≤ λ (and, for the unsquared loss, every ‖u_i‖ ≤ 1)
bounds the optimum from below by ⟨U, Δ⟩ - ½‖U‖² (squared) or ⟨U, Δ⟩ (unsquared). The loss's
gradient, scaled down until it is feasible, is such a U, and is the best one at the optimum.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from liefit.backend import Array, namespace, total
from liefit.learn.families.passes.problem import Problem, State
from liefit.learn.solvers.spectrum import Spectrum, top_spectrum

SETTLED = 0.05  # the relative residual at which a vector has found the top of what is left


@dataclass(frozen=True)
class Certificate:
    """How near the convex stage came to its optimum. It says nothing of the polish after it."""

    gap: float  # (objective - lower bound) / objective
    rank: int
    converged: bool
    objective: float  # for differences scaled to a root mean square length of 1
    penalty: float  # λ as a fraction of the value that gives zero
    n_steps: int = 0  # counting whole rounds; 0 in a file that does not say

    @classmethod
    def by_name(cls, stored: dict[str, dict]) -> dict[str, "Certificate"]:
        return {name: cls(**fields) for name, fields in stored.items()}

    @classmethod
    def combined(cls, parts: list["Certificate"]) -> "Certificate | None":
        """Combine the certificates of separate problems. The widest gap bounds that of the sum."""
        if not parts:
            return None
        worst = max(parts, key=lambda part: part.gap)
        rank = sum(part.rank for part in parts)
        converged = all(part.converged for part in parts)
        objective = sum(part.objective for part in parts)
        n_steps = max(part.n_steps for part in parts)
        return cls(worst.gap, rank, converged, objective, worst.penalty, n_steps)


def dual_spectrum(
    problem: Problem, state: State, start: Array, n_wanted: int, tolerance: float
) -> Spectrum:
    """Find the top eigenvalues of MᵀM, until none can pass the first by a share `tolerance`."""
    weights = _shrinkage(problem, state) ** 2

    def unsettled(values: np.ndarray, errors: np.ndarray) -> np.ndarray:
        rough = (errors > SETTLED * values) & (np.arange(len(values)) < n_wanted)
        return rough | (values + errors > (1 + tolerance) * values[0])

    product = partial(problem.normal_product, duals=state.sweep.duals, weights=weights)
    return top_spectrum(product, start, unsettled)


def duality_gap(problem: Problem, state: State, spectrum: Spectrum) -> tuple[float, float]:
    """Return the objective, and its relative distance from the lower bound."""
    sweep = state.sweep
    size = total(sweep.strengths**2) + total(state.coefficients**2)
    objective = state.loss + state.penalty * size / 2
    spectral_norm = float(np.sqrt(np.max(spectrum.values + spectrum.errors)))
    scale = state.penalty / max(state.penalty, spectral_norm)
    bound = scale * total(sweep.overlaps * _shrinkage(problem, state) / sweep.scales)
    if problem.loss == "squared":
        bound -= scale**2 * total(sweep.residuals) / 2
    return objective, max(0.0, 1 - bound / objective)


def _shrinkage(problem: Problem, state: State) -> Array:
    """Return factors that bring back each u_i which rounding left outside the unit ball."""
    scales = state.sweep.scales
    xp = namespace(scales)
    if problem.loss == "squared":
        return xp.ones_like(scales)
    return scales / xp.maximum(scales, xp.sqrt(state.sweep.residuals))
