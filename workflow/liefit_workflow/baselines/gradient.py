"""Minibatch Adagrad on Eq. 3 from random starts."""

import numpy as np
from liefit.backend import like
from liefit.learn.families.passes.problem import Problem, State
from liefit.learn.linear.settings import Settings
from liefit.learn.solvers.adagrad import descend_jointly, least_squares_state
from liefit.learn.solvers.checkpoint import Checkpoint
from liefit.learn.solvers.factored import random_rows

RESTARTS = 3


def gradient_descent(problem: Problem, settings: Settings, rng: np.random.Generator) -> State:
    """Return the restart that ends at the least loss."""
    count = settings.n_transformations
    ends = []
    for _ in range(RESTARTS):
        coefficients = random_rows(problem, count, rng) / problem.family.size**0.5
        strengths = like(0.1 * rng.standard_normal((problem.n_pairs, count)), coefficients)
        _, learned = descend_jointly(problem, strengths, coefficients, settings, rng, Checkpoint())
        ends.append(least_squares_state(problem, learned))
    return min(ends, key=lambda state: state.loss)
