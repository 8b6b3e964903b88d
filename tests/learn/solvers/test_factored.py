"""The solver against CVXPY, finite differences and a full SVD."""

import cvxpy as cp
import numpy as np
import pytest
from liefit.learn.families import Dense, Kernel, Local, Sampled
from liefit.learn.families.local.cpu import StencilProblem
from liefit.learn.families.passes.problem import Problem
from liefit.learn.families.passes.strengths import solve_by_eigenvalues, solve_strengths
from liefit.learn.linear.settings import Settings
from liefit.learn.pairs.differences import Pairs
from liefit.learn.solvers.adagrad import solve_sampled
from liefit.learn.solvers.checkpoint import Checkpoint
from liefit.learn.solvers.factored import TOLERANCES, solve_trace_norm

losses = pytest.mark.parametrize("loss", ["squared", "norm"])


def small(name, rng, n=20):
    d = 4
    points = rng.normal(size=(n, d))
    signal = rng.normal(size=(n, 1)) * (points @ rng.normal(size=(d, d)))
    pairs = Pairs(points, 0.3 * signal + 0.2 * rng.normal(size=(n, d)))
    if name == "sampled":
        return Sampled.around(pairs, 10, rng), pairs
    if name == "kernel":
        return Kernel.around(pairs, 5, 1), pairs
    return (Dense.around(points) if name == "dense" else Local.around(points, (2, 2))), pairs


def explicit_maps(family, pairs):
    """Each Φ_i as a (size, d) matrix."""
    return family.forward(family.expand(np.eye(family.size)), family.features(pairs.points))


@losses
@pytest.mark.parametrize("name", ["dense", "local", "sampled", "kernel"])
@pytest.mark.parametrize("fraction", [0.3, 0.7])
def test_objective_and_bound_enclose_cvxpy(name, loss, fraction, rng):
    family, pairs = small(name, rng)
    solution = solve_trace_norm(family.pose(pairs, loss), 2, fraction, rng)
    maps = explicit_maps(family, pairs)
    deltas = pairs.differences

    duals = deltas if loss == "squared" else deltas / np.linalg.norm(deltas, axis=1, keepdims=True)
    largest = np.linalg.norm(np.einsum("npd,nd->np", maps, duals), 2)
    assert solution.penalty == pytest.approx(fraction * largest, rel=1e-3)

    z = cp.Variable((len(pairs), family.size))
    residuals = cp.vstack([z[i] @ maps[i] - deltas[i] for i in range(len(pairs))])
    fit = cp.sum_squares(residuals) / 2 if loss == "squared" else cp.mixed_norm(residuals, 2, 1)
    convex = cp.Problem(cp.Minimize(fit + solution.penalty * cp.normNuc(z)))
    optimum = convex.solve(cp.SCS, eps=1e-7)

    certificate = solution.certificate
    assert certificate.converged
    assert certificate.gap <= TOLERANCES[loss]
    assert certificate.objective * (1 - certificate.gap) <= optimum * (1 + 1e-5)
    assert optimum <= certificate.objective * (1 + 1e-5)


@losses
def test_an_early_stop_still_bounds_the_optimum(loss, rng):
    family, pairs = small("dense", rng, 80)
    problem = family.pose(pairs, loss)
    early = solve_trace_norm(problem, 2, 0.3, rng, max_iter=1).certificate
    optimum = solve_trace_norm(problem, 2, 0.3, rng).certificate.objective
    assert not early.converged
    assert early.objective * (1 - early.gap) <= optimum < early.objective


@losses
def test_the_full_penalty_gives_zero(loss, rng):
    family, pairs = small("dense", rng)
    assert solve_trace_norm(family.pose(pairs, loss), 2, 1.0, rng).certificate.rank == 0


@losses
def test_gradient_matches_finite_differences(loss, rng):
    problem = Problem(*small("dense", rng), loss)
    at, direction = rng.normal(size=(2, 2, problem.family.size))
    ahead, behind = (problem.evaluate(at + h * direction, 2.0).objective for h in (1e-5, -1e-5))
    slope = np.sum(problem.evaluate(at, 2.0).gradient * direction)
    assert slope == pytest.approx((ahead - behind) / 2e-5, rel=1e-4)


@losses
@pytest.mark.parametrize("shape", [(5, 7), (4, 3, 3)])
def test_fused_passes_match_the_plain_ones(loss, shape, rng):
    points, differences = rng.random((2, 300, np.prod(shape))) * (np.arange(np.prod(shape)) > 20)
    family = Local.around(points, shape)
    at = rng.normal(size=(3, family.size)) / 10
    weights = rng.random(300)
    results = []
    for kind in (Problem, StencilProblem):
        problem = kind(family, Pairs(points, differences), loss)
        state = problem.evaluate(at, 1.5, keep_duals=True)
        product = problem.normal_product(at, state.sweep.duals, weights)
        results.append((state.objective, state.gradient, state.sweep.strengths, product))
    for plain, fused in zip(*results, strict=True):
        np.testing.assert_allclose(fused, plain, atol=1e-4 * np.abs(plain).max())


def test_strengths_minimise_the_unsquared_loss(rng):
    tangents = rng.normal(size=(6, 2, 5))
    deltas = rng.normal(size=(6, 5))
    moments = (
        tangents @ tangents.mT,
        np.einsum("nkd,nd->nk", tangents, deltas),
        (deltas**2).sum(1),
    )
    fast = solve_strengths(*moments, 0.7, "norm")[0]
    plain = solve_by_eigenvalues(*moments, 0.7, 16)[0]
    np.testing.assert_allclose(fast, plain, atol=1e-8)
    for result, tangent, delta in zip(fast, tangents, deltas, strict=True):
        t = cp.Variable(2)
        cp.Problem(cp.Minimize(cp.norm(t @ tangent - delta) + 0.35 * cp.sum_squares(t))).solve()
        np.testing.assert_allclose(result, t.value, atol=1e-3)


def test_the_papers_algorithm_nears_the_certified_solution(rng):
    family, pairs = small("sampled", rng, 200)
    problem = family.pose(pairs, "squared")
    best = solve_trace_norm(problem, 1, 0.7, rng).coefficients[0]
    settings = Settings(n_transformations=1, penalty=0.7, n_epochs=(300, 1))
    result = solve_sampled(problem, settings, rng, Checkpoint())[1][0]
    assert abs(result @ best) > 0.999 * np.linalg.norm(result) * np.linalg.norm(best)
