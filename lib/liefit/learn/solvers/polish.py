"""Eq. 3 at a fixed rank, from a given start. Nothing here is convex or certified."""

from collections.abc import Callable
from typing import Any

import numpy as np

from liefit.backend import Array, to_numpy
from liefit.backend.streaming import lazy
from liefit.learn.families.base import Family
from liefit.learn.families.passes.problem import Problem, State
from liefit.learn.pairs.differences import Pairs
from liefit.learn.solvers.lbfgs import descend
from liefit.learn.solvers.rank import balanced

ROUND = 6  # steps on one preconditioner
MAX_ROUNDS = 30
LEAST_GAIN = 3e-4  # of the objective, for a round to be followed by another
EXACT = 1e-3  # the misfit, as a share of a pair's length, under which a lower ridge gains nothing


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
            problem = family.pose(_straightened(midpoints, family, state), problem.loss)
        state = problem.evaluate(balanced(state), penalty)
        state = descend(problem, state, ROUND)
        report(state)
        if before - state.objective < LEAST_GAIN * state.objective:
            break
    return state


def bent_by_ridge(problem: Problem, state: State) -> bool:
    """Say whether the ridge outweighs the loss, although the typical pair is not fitted.

    On exact data the ridge evens out the strengths, and the generators bend to let it.
    """
    misfits = to_numpy(state.sweep.residuals) / (to_numpy(problem.energies) + 1e-30)
    return state.objective > 10 * state.loss and np.median(misfits) > EXACT**2


def most_promising(problem: Problem, starts: list[Array], penalty: float) -> Array:
    """Descend from each start for one round, and return where the best one ends."""
    states = (problem.evaluate(balanced(problem.evaluate(a, penalty)), penalty) for a in starts)
    ends = (descend(problem, state, ROUND) for state in states)
    return min(ends, key=lambda state: state.objective).coefficients


def _straightened(midpoints: Pairs, family: Family, state: State) -> Pairs:
    generators = family.expand(state.coefficients)
    strengths = state.sweep.strengths

    def points(rows: Any) -> Array:
        field = family.field(generators, strengths[rows, ...])
        return midpoints.block(rows).straightened(field).points

    return Pairs(lazy(points, len(midpoints)), midpoints.differences)
