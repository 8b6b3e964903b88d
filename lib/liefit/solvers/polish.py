"""Eq. 3 at a fixed rank, from a given start. Nothing here is convex or certified."""

from collections.abc import Callable

from liefit.backend import Array, on_host
from liefit.families.base import Family
from liefit.families.local import Local
from liefit.pairs import Pairs
from liefit.solvers.factored import balanced
from liefit.solvers.lbfgs import descend
from liefit.solvers.problem import Problem, State
from liefit.solvers.stencil import StencilProblem

ROUND = 6  # steps on one preconditioner
MAX_ROUNDS = 30


def pose(family: Family, pairs: Pairs, loss: str) -> Problem:
    """The problem with the fastest passes that there are for this family and device."""
    if isinstance(family, Local) and on_host(pairs.points):
        return StencilProblem(family, pairs, loss)
    return Problem(family, pairs, loss)


def polish(
    problem: Problem,
    coefficients: Array,
    penalty: float,
    midpoints: Pairs | None = None,
    report: Callable[[], object] = lambda: None,
) -> State:
    """Descend until a round gains little. With `midpoints`, each round first straightens them."""
    family = problem.family
    state = problem.evaluate(coefficients, penalty)
    for _ in range(MAX_ROUNDS):
        before = state.objective
        if midpoints is not None:
            field = family.field(family.expand(state.coefficients), state.sweep.strengths)
            problem = pose(family, midpoints.straightened(field), problem.loss)
        state = problem.evaluate(balanced(state), penalty)
        state = descend(problem, state, ROUND)
        report()
        if before - state.objective < 3e-4 * state.objective:
            break
    return state
