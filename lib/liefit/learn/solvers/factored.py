"""The trace-norm problem (Eq. 5), solved in factored form to a certified gap.

    minimise over Z:  Σ_i loss(δ_i - Φ_i Z_i) + λ ‖Z‖_*

Rounds of L-BFGS on the factor A alternate with a look at the dual matrix M. Its singular
vectors above λ are the directions that A lacks, and its norm gives the gap.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from liefit.backend import Array, like, namespace
from liefit.learn.families.passes.problem import Problem
from liefit.learn.solvers.certificate import Certificate, dual_spectrum, duality_gap
from liefit.learn.solvers.checkpoint import Checkpoint
from liefit.learn.solvers.lbfgs import descend
from liefit.learn.solvers.rank import at_rest, balanced, still_needed, unused
from liefit.learn.solvers.spectrum import Spectrum

TOLERANCES = {"squared": 1e-4, "norm": 1e-3}
ROUND = 10  # steps between two looks at the dual
SPARE = 3  # singular vectors followed beyond the rank
LEAST_PENALTY = 0.02  # where "auto" accepts that the data holds fewer than K transformations
MOST_PENALTY = 0.9  # nearer λ_max, even the zero model has a small gap
# Far under the K-th singular value, pairs are fitted exactly: the gap closes slowly for no gain.
UNDER_KTH = 0.85


@dataclass(frozen=True)
class Solution:
    coefficients: Array  # strongest first, then the best unused directions up to K rows
    penalty: float  # λ
    certificate: Certificate


def first_look(
    problem: Problem, count: int, penalty: float | str, rng: np.random.Generator
) -> tuple[Spectrum, float, float]:
    """Return the dual matrix's spectrum at A = 0, λ_max, and the λ to start from."""
    state = problem.evaluate(random_rows(problem, 0, rng), 1.0, keep_duals=True)
    start = random_rows(problem, count + SPARE, rng)
    spectrum = dual_spectrum(problem, state, start, count + 1, 1e-3)
    return spectrum, *penalties(spectrum, count, penalty)


def penalties(spectrum: Spectrum, count: int, penalty: float | str) -> tuple[float, float]:
    """Return λ_max and the λ to start from, given the spectrum at A = 0."""
    singular = np.sqrt(np.maximum(spectrum.values, 0))
    largest = float(singular[0]) or 1.0
    if not isinstance(penalty, str):
        return largest, penalty * largest
    weight = max(singular[: count + 1][-1], UNDER_KTH * singular[:count][-1])
    return largest, float(np.clip(weight, LEAST_PENALTY * largest, MOST_PENALTY * largest))


def random_rows(problem: Problem, n_rows: int, rng: np.random.Generator) -> Array:
    return like(rng.standard_normal((n_rows, problem.family.size), np.float32), problem.energies)


def solve_trace_norm(
    problem: Problem,
    n_transformations: int,
    penalty: float | str,
    rng: np.random.Generator,
    *,
    tol: float | None = None,
    max_iter: int = 1000,
    max_rank: int = 64,
    report: Callable[[Certificate], None] = lambda certificate: None,
    checkpoint: Checkpoint | None = None,
) -> Solution:
    """Solve the problem. `penalty` is λ / λ_max, or "auto" for a λ that gives rank K or more."""
    count = n_transformations
    tol = tol or TOLERANCES[problem.loss]
    checkpoint = checkpoint or Checkpoint()
    if saved := checkpoint.resume("convex"):
        coefficients, vectors = (like(saved[a], problem.energies) for a in ("factor", "vectors"))
        spectrum = Spectrum(saved["values"], np.zeros_like(saved["values"]), vectors)
        largest, weight, first, gap, rng.bit_generator.state = saved["progress"]
    else:
        spectrum, largest, weight = first_look(problem, count, penalty, rng)
        coefficients = random_rows(problem, 0, rng)
        first = 0
        gap = 1.0

    least = LEAST_PENALTY * largest
    for done in range(first, max_iter, ROUND):
        arrays = {"factor": coefficients, "vectors": spectrum.vectors, "values": spectrum.values}
        progress = (largest, weight, done, gap, rng.bit_generator.state)
        checkpoint.save("convex", arrays, progress=progress)

        grown = _grown(coefficients, spectrum, weight, tol, max(max_rank, count))
        n_added = grown.shape[0] - coefficients.shape[0]
        state = descend(problem, problem.evaluate(grown, weight), min(ROUND, max_iter - done))
        coefficients = balanced(state, still_needed(state))
        state = problem.evaluate(coefficients, weight, keep_duals=True)

        rank = coefficients.shape[0]
        n_spare = max(SPARE, count + 1 - rank, 2 * n_added if done else 0)
        start = _lanczos_start(problem, coefficients, spectrum, n_spare, rng)
        accuracy = max(tol, gap / 30)  # a wide gap needs only a rough norm
        spectrum = dual_spectrum(problem, state, start, max(rank + 1, count), accuracy)
        objective, gap = duality_gap(problem, state, spectrum)
        n_steps = min(done + ROUND, max_iter)
        certificate = Certificate(gap, rank, gap <= tol, objective, weight / largest, n_steps)
        report(certificate)

        if penalty == "auto" and rank < count and weight > least and done + ROUND < max_iter:
            waiting = unused(spectrum, coefficients)[1][: count - rank]
            weight = max(least, _lowered(weight, waiting, done // ROUND))
        elif certificate.converged:
            break

    padded = _padded(problem, coefficients, spectrum, count, weight, rng)
    return Solution(padded, state.penalty, certificate)


def _grown(coefficients: Array, spectrum: Spectrum, weight: float, tol: float, most: int) -> Array:
    """Add to the factor the singular vectors above λ that it lacks, up to `most` rows."""
    directions, values = unused(spectrum, coefficients)
    n_added = min(most - coefficients.shape[0], int(np.sum(values > weight * (1 + tol / 2))))
    added = at_rest(directions[:n_added, :], values[:n_added] - weight)
    return namespace(added).concat([coefficients, added])


def _lanczos_start(
    problem: Problem,
    coefficients: Array,
    spectrum: Spectrum,
    n_spare: int,
    rng: np.random.Generator,
) -> Array:
    """Start from the last spectrum, and from a random row that can find what that missed."""
    known = unused(spectrum, coefficients)[0]
    known = known[: min(n_spare - 1, known.shape[0]), :]
    fresh = random_rows(problem, n_spare - known.shape[0], rng)
    return namespace(known).concat([coefficients, known, fresh])


def _lowered(weight: float, waiting: np.ndarray, n_rounds: int) -> float:
    """Lower λ to just under the `waiting` singular values. A long stride would admit dozens."""
    stride = min(0.1, 0.01 * (1 + n_rounds))
    return (1 - stride) * min([weight, *waiting.tolist()])


def _padded(
    problem: Problem,
    coefficients: Array,
    spectrum: Spectrum,
    count: int,
    weight: float,
    rng: np.random.Generator,
) -> Array:
    """Pad the factor to `count` rows with short ones, which the polish may still use."""
    missing = count - coefficients.shape[0]
    if missing <= 0:
        return coefficients
    xp = namespace(coefficients)
    filler = random_rows(problem, missing, rng) / problem.family.size**0.5
    spare = xp.concat([unused(spectrum, coefficients)[0], filler])[:missing, :]
    return xp.concat([coefficients, spare * (0.1 * weight) ** 0.5])
