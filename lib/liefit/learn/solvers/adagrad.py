"""The paper's optimisers: minibatch Adagrad, with a proximal step on Eq. 6 and plain on Eq. 3."""

import math
from typing import Protocol, cast

import numpy as np
from tqdm import trange

from liefit.backend import Array, like, namespace, on_host, squared_norms, take, to_numpy, total
from liefit.backend.kernels import compiled
from liefit.backend.streaming import allocate, mapped, spaced
from liefit.learn.families.base import Family
from liefit.learn.families.passes.problem import Problem, State
from liefit.learn.families.passes.tangents import combined
from liefit.learn.pairs.differences import Pairs
from liefit.learn.solvers.checkpoint import Checkpoint
from liefit.learn.solvers.factored import SPARE, penalties, random_rows
from liefit.learn.solvers.spectrum import Spectrum, top_spectrum

PROXIMAL_ROWS = 5000  # a batch on Eq. 6: enough that its SVD stands for the whole
GRADIENT_ROWS = 256  # a batch on Eq. 3
SPARE_RANK = 20  # singular values shrunk beyond the first K; the rest become zero
AUTO_PENALTY = 0.8  # of the λ that the factored solver starts from, as nothing here lowers it later


class Anchored(Protocol):
    """A family whose generators are sums of outer products, as Eq. 6 needs."""

    size: int
    inputs: Array  # (r, d)
    outputs: Array  # (r, d)

    def expand(self, coefficients: Array) -> Array: ...
    def freed(self) -> Family: ...


class Schedule(Protocol):
    """The settings that these optimisers read. In each tuple the first value is for Eq. 6."""

    n_transformations: int
    n_epochs: tuple[int, int]
    step_sizes: tuple[float, float]
    polish: bool
    verbose: bool

    @property
    def penalty(self) -> float | str: ...


def batch_penalty(penalty: float, n_rows: int, n_pairs: int) -> float:
    """A batch of L rows has √(L/n) of α's singular values (Theorem 10.1), and that share of λ."""
    return penalty * (n_rows / n_pairs) ** 0.5


def as_published(
    problem: Problem,
    pairs: Pairs,
    settings: Schedule,
    rng: np.random.Generator,
    checkpoint: Checkpoint,
) -> tuple[Problem, State]:
    """Run the paper's "Convex", and with the polish its "Convex+Gradient" on free matrices."""
    family = cast(Anchored, problem.family)
    if saved := checkpoint.resume("gradient"):
        strengths, coefficients = (like(saved[name], problem.energies) for name in ("T", "A"))
    else:
        strengths, coefficients = solve_sampled(problem, settings, rng, checkpoint)
    if settings.polish:
        problem = Problem(family.freed(), pairs, problem.loss)
        if not saved:
            coefficients = problem.family.contract(family.expand(coefficients))
        _, coefficients = descend_jointly(
            problem, strengths, coefficients, settings, rng, checkpoint
        )
    return problem, least_squares_state(problem, coefficients)


def least_squares_state(problem: Problem, coefficients: Array) -> State:
    """Give each pair its best strengths, under a ridge that only keeps the solve definite."""
    ridge = 1e-4 * total(coefficients**2) / coefficients.shape[0] + 1e-12
    return problem.evaluate(coefficients, ridge)


def solve_sampled(
    problem: Problem, settings: Schedule, rng: np.random.Generator, checkpoint: Checkpoint
) -> tuple[Array, Array]:
    """Solve Eq. 6 on the whole n × r matrix α, and return its top K factors, T and A.

    One Adagrad sum serves all of α: with a step for each entry, the proximal step would have no
    closed form.
    """
    family = cast(Anchored, problem.family)
    n = problem.n_pairs
    count = settings.n_transformations
    xp = namespace(family.inputs)
    weights = allocate((n, family.size), problem.energies)
    all_overlaps = mapped(lambda block: block @ family.inputs.T, problem.features)
    if saved := checkpoint.resume("sampled"):
        weights[...] = like(saved["weights"], weights)
        penalty, squares, first = saved["progress"]
    else:
        spectrum = _spectrum_at_zero(problem, all_overlaps, count + SPARE, rng)
        penalty = penalties(spectrum, count, settings.penalty)[1]
        squares = 1e-30
        first = 0
        penalty *= AUTO_PENALTY if settings.penalty == "auto" else 1
    for epoch in trange(first, settings.n_epochs[0], desc="Eq. 6", disable=not settings.verbose):
        checkpoint.save("sampled", {"weights": weights}, progress=(penalty, squares, epoch))
        for rows in np.array_split(rng.permutation(n), math.ceil(n / PROXIMAL_ROWS)):
            overlaps = take(all_overlaps, rows)
            batch = take(weights, rows)
            residuals = take(problem.differences, rows) - (batch * overlaps) @ family.outputs
            descent = (_loss_gradient(residuals, problem.loss) @ family.outputs.T) * overlaps
            squares += total(squared_norms(descent)) / n
            step = settings.step_sizes[0] / squares**0.5
            descent *= step
            batch += descent
            values, vectors = _top_singular(batch, count + SPARE_RANK, rng)
            kept = np.maximum(1 - step * batch_penalty(penalty, len(rows), n) / (values + 1e-30), 0)
            weights[rows] = (batch @ vectors.T * like(kept, batch)) @ vectors
    values, vectors = _top_singular(spaced(weights, PROXIMAL_ROWS), count, rng)
    strengths = mapped(lambda block: block @ vectors.T, weights)
    size = xp.sqrt(xp.sqrt(xp.mean(strengths**2, axis=0))) + 1e-6
    return strengths / size, vectors * size[:, None]


def _spectrum_at_zero(
    problem: Problem, overlaps: Array, count: int, rng: np.random.Generator
) -> Spectrum:
    """Return the spectrum of the dual matrix, which is no larger than α and can be formed."""
    outputs = problem.family.outputs
    duals = mapped(lambda rows: _loss_gradient(rows, problem.loss) @ outputs.T, problem.differences)
    duals *= overlaps
    return top_spectrum(
        lambda vectors: vectors @ duals.T @ duals,
        random_rows(problem, count, rng),
        lambda values, errors: errors > 1e-2 * values,
    )


def descend_jointly(
    problem: Problem,
    strengths: Array,
    coefficients: Array,
    settings: Schedule,
    rng: np.random.Generator,
    checkpoint: Checkpoint,
) -> tuple[Array, Array]:
    """Descend Eq. 3 in T and A together. Steps are relative to the size of each at the start."""
    xp = namespace(strengths)
    family = problem.family
    n = problem.n_pairs
    strengths = xp.asarray(strengths, copy=True)
    coefficients = xp.asarray(coefficients, copy=True)
    sizes = (float(xp.mean(values**2)) ** 0.5 for values in (strengths, coefficients))
    steps = [settings.step_sizes[1] * size for size in sizes]
    first = 0
    t_squares = xp.full_like(strengths, 1e-20)
    a_squares = xp.full_like(coefficients, 1e-20)
    if saved := checkpoint.resume("gradient"):
        t_squares, a_squares = (like(saved[name], strengths) for name in ("T²", "A²"))
        steps, first = saved["progress"]
    for epoch in trange(first, settings.n_epochs[1], desc="Eq. 3", disable=not settings.verbose):
        arrays = {"T": strengths, "A": coefficients, "T²": t_squares, "A²": a_squares}
        checkpoint.save("gradient", arrays, progress=(steps, epoch))
        for rows in np.array_split(rng.permutation(n), math.ceil(n / GRADIENT_ROWS)):
            features = take(problem.features, rows)
            t = take(strengths, rows)
            tangents = family.forward(family.expand(coefficients), features)
            residuals = take(problem.differences, rows) - combined(t, tangents)
            duals = _loss_gradient(residuals, problem.loss)
            t_descent = (tangents @ duals[:, :, None])[:, :, 0]
            a_descent = family.contract(family.adjoint(t, duals, features))
            t_squares[rows] += t_descent**2
            strengths[rows] = t + steps[0] * t_descent / xp.sqrt(t_squares[rows])
            _step(coefficients, a_squares, a_descent, steps[1])
    return strengths, coefficients


def _step(values: Array, squares: Array, descent: Array, size: float) -> None:
    """Take one Adagrad step in place. On the CPU it is one pass over the arrays."""
    if on_host(values):
        return _fused_step(values, squares, descent, values.dtype.type(size))
    squares += descent**2
    values += size * descent / namespace(values).sqrt(squares)


@compiled()
def _fused_step(values: Array, squares: Array, descent: Array, size: float) -> None:
    for k in range(len(values)):
        for j in range(values.shape[1]):
            squares[k, j] += descent[k, j] * descent[k, j]
            values[k, j] += size * descent[k, j] / np.sqrt(squares[k, j])


def _loss_gradient(residuals: Array, loss: str) -> Array:
    if loss == "squared":
        return residuals
    return residuals / (namespace(residuals).sqrt(squared_norms(residuals)) + 1e-12)[:, None]


def _top_singular(rows: Array, count: int, rng: np.random.Generator) -> tuple[np.ndarray, Array]:
    from sklearn.utils.extmath import randomized_svd  # which takes seconds to import

    seed = int(rng.integers(2**31))
    _, values, vectors = randomized_svd(to_numpy(rows), count, n_iter=2, random_state=seed)
    return values, like(vectors, rows)
