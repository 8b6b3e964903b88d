"""The paper's lemma and theorems, on the code that relies on them."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from liefit.learn.families import Sampled
from liefit.learn.linear.disentangle import decorrelate
from liefit.learn.linear.settings import Settings
from liefit.learn.pairs.differences import Pairs
from liefit.learn.pairs.pca import inverse_root
from liefit.learn.solvers import adagrad
from liefit.learn.solvers.adagrad import batch_penalty
from liefit.learn.solvers.checkpoint import Checkpoint
from liefit.learn.solvers.factored import solve_trace_norm

seeds = st.integers(0, 2**32 - 1)


@given(seeds)
def test_lemma_3_2_recovers_one_generator_exactly(seed):
    rng = np.random.default_rng(seed)
    r = 12
    d = 5
    truth = rng.normal(size=(d, d))
    x = rng.normal(size=(r, d))
    t = rng.uniform(0.1, 1, r)
    root = inverse_root(x.T @ x / r)
    family = Sampled(root, x @ root, t[:, None] * x @ truth.T)
    np.testing.assert_allclose(family.expand(1 / (r * t)[None])[0] @ root, truth, atol=1e-9)


def test_the_error_of_theorem_3_3_falls_as_the_root_of_r(rng):
    truths = rng.normal(size=(3, 4, 4))
    errors = []
    for r in (100, 1600, 25_600):
        trials = []
        for _ in range(10):
            x = rng.choice([-1.0, 1.0], (r, 4))
            t = rng.choice([-1.0, 1.0], (r, 3))
            family = Sampled(np.eye(4), x, np.einsum("rk,kij,rj->ri", t, truths, x))
            trials.append(np.linalg.norm(family.expand(t.T / r) - truths, 2, axis=(1, 2)).max())
        errors.append(np.mean(trials))
    np.testing.assert_allclose(np.divide(errors[:-1], errors[1:]), 4, rtol=0.3)


@given(seeds)
def test_the_three_properties_of_theorem_3_4(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(3, 16))
    t = rng.normal(size=(50, 3)) @ (np.eye(3) + rng.random((3, 3)) / 2)
    t -= t.mean(axis=0)
    mixing = decorrelate(t, rows @ rows.T)
    new_rows = mixing @ rows
    new_t = t @ np.linalg.inv(mixing)
    np.testing.assert_allclose(new_t @ new_rows, t @ rows, atol=1e-9)
    np.testing.assert_allclose(new_t.T @ new_t / 50, np.eye(3), atol=1e-5)
    squares = np.linalg.svd(t @ rows, compute_uv=False)[:3] ** 2 / 50
    np.testing.assert_allclose(new_rows @ new_rows.T, np.diag(squares), atol=1e-4)


def test_theorem_10_1_lets_a_batch_be_shrunk_as_the_whole_is(rng):
    """The proximal step keeps 1 - λ/s of a singular value s, in a batch as in the whole."""
    x = rng.uniform(-1, 1, (20_000, 3)) @ rng.normal(size=(3, 10))
    whole = np.linalg.svd(x, compute_uv=False)[:3]
    errors = {50: [], 5000: []}
    for size in [50, 5000] * 10:
        batch = x[rng.integers(len(x), size=size)]
        values = np.linalg.svd(batch, compute_uv=False)[:3]
        errors[size].append(np.abs(batch_penalty(1, size, len(x)) / values * whole - 1).max())
    assert np.mean(errors[5000]) < min(0.02, np.mean(errors[50]) / 3)


def test_batches_lead_the_papers_algorithm_to_the_whole_problems_answer(rng, monkeypatch):
    points = rng.normal(size=(400, 4))
    signal = rng.normal(size=(400, 1)) * (points @ rng.normal(size=(4, 4)))
    pairs = Pairs(points, 0.3 * signal + 0.1 * rng.normal(size=(400, 4)))
    problem = Sampled.around(pairs, 10, rng).pose(pairs, "squared")
    best = solve_trace_norm(problem, 1, 0.7, rng)
    expected = problem.evaluate(best.coefficients, best.penalty).sweep.strengths @ best.coefficients

    monkeypatch.setattr(adagrad, "PROXIMAL_ROWS", 200)
    settings = Settings(n_transformations=1, penalty=0.7, n_epochs=(100, 1))
    strengths, coefficients = adagrad.solve_sampled(problem, settings, rng, Checkpoint())
    error = np.linalg.norm(strengths @ coefficients - expected) / np.linalg.norm(expected)
    assert error < 0.15
