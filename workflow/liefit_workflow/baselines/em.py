"""Expectation maximisation, after Miao and Rao: δ = Σ_k t_k A_k x + noise, with t ~ N(0, I)."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from liefit.learn.families.passes.problem import Problem
from liefit.learn.families.passes.tangents import moments


def em_steps(
    problem: Problem, count: int, ridge: float, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, float]]:
    """Return the dense coefficients and the noise variance, after each iteration."""
    z = problem.features
    deltas = problem.differences
    n, d = z.shape
    energy = problem.energies.sum(dtype=float)
    generators = rng.standard_normal((count, d, d)).astype(z.dtype) / d
    noise = energy / (n * d)
    while True:
        gram, projections = moments(problem.family.forward(generators, z), deltas)
        spreads = np.linalg.inv(np.eye(count) + gram / noise)
        means = spreads @ projections[:, :, None] / noise
        seconds = (spreads + means @ means.mT).astype(z.dtype)

        moment = np.empty((count, d, count, d))
        for k in range(count):
            scaled = np.sqrt(seconds[:, k, k, None]) * z
            moment[k, :, k] = scaled.T @ scaled  # which NumPy does in half the time
        for j, k in combinations(range(count), 2):
            moment[k, :, j] = moment[j, :, k] = z.T @ (seconds[:, k, j, None] * z)
        system = moment.reshape(count * d, -1)
        cross = problem.family.adjoint(means[:, :, 0].astype(z.dtype), deltas, z)
        cross = cross.transpose(0, 2, 1).reshape(count * d, d)
        solved = np.linalg.solve(system + ridge * n * np.eye(count * d), cross)
        generators = solved.reshape(count, d, d).transpose(0, 2, 1).astype(z.dtype)
        noise = max((energy - np.sum(solved * (cross + ridge * n * solved))) / (n * d), 1e-12)
        yield generators.reshape(count, -1), noise
