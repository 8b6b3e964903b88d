"""Eq. 3 at a fixed rank, from a given start. Nothing here is convex or certified."""

from collections.abc import Callable
from typing import Any

from array_api_compat import is_cupy_array

from liefit.backend import Array, on_host
from liefit.families.base import Family
from liefit.families.local import Local
from liefit.pairs import Pairs
from liefit.solvers.factored import balanced
from liefit.solvers.gpu import GpuProblem, GpuStencilProblem
from liefit.solvers.lbfgs import descend
from liefit.solvers.problem import Problem, State
from liefit.solvers.stencil import StencilProblem
from liefit.streaming import lazy

ROUND = 6  # steps on one preconditioner
MAX_ROUNDS = 30


def pose(family: Family, pairs: Pairs, loss: str) -> Problem:
    """The problem with the fastest passes that there are for this family and device."""
    local = isinstance(family, Local)
    first = pairs.differences[:1, :]
    if is_cupy_array(first):
        return (GpuStencilProblem if local else GpuProblem)(family, pairs, loss)
    return (StencilProblem if local and on_host(first) else Problem)(family, pairs, loss)


def polish(
    problem: Problem,
    coefficients: Array,
    penalty: float,
    midpoints: Pairs | None = None,
    report: Callable[[State], object] = lambda state: None,
) -> State:
    """Descend until a round gains little. With `midpoints`, each round first straightens them."""
    family = problem.family
    state = problem.evaluate(coefficients, penalty)
    for _ in range(MAX_ROUNDS):
        before = state.objective
        if midpoints is not None:
            problem = pose(family, _straightened(midpoints, family, state), problem.loss)
        state = problem.evaluate(balanced(state), penalty)
        state = descend(problem, state, ROUND)
        report(state)
        if before - state.objective < 3e-4 * state.objective:
            break
    return state


def most_promising(problem: Problem, starts: list[Array], penalty: float) -> Array:
    """Where the best of `starts` is after a round of descent."""
    states = (problem.evaluate(balanced(problem.evaluate(a, penalty)), penalty) for a in starts)
    ends = (descend(problem, state, ROUND) for state in states)
    return min(ends, key=lambda state: state.objective).coefficients


def _straightened(midpoints: Pairs, family: Family, state: State) -> Pairs:
    generators = family.expand(state.coefficients)
    strengths = state.sweep.strengths

    def points(rows: Any) -> Array:
        return (
            midpoints.block(rows)
            .straightened(family.field(generators, strengths[rows, ...]))
            .points
        )

    return Pairs(lazy(points, len(midpoints)), midpoints.differences)
