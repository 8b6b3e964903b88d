"""The trace-norm problem (Eq. 5), solved in factored form to a certified gap.

    minimise over Z:  Σ_i loss(δ_i - Φ_i Z_i) + λ ‖Z‖_*

Rounds of L-BFGS on the factor A alternate with a look at the dual matrix M. Its singular
vectors above λ are the directions that A lacks, and its norm gives the gap.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from liefit.backend import Array, like, namespace, to_numpy
from liefit.solvers.certificate import Certificate, dual_spectrum, duality_gap
from liefit.solvers.checkpoint import Checkpoint
from liefit.solvers.lbfgs import descend
from liefit.solvers.problem import Problem, State
from liefit.solvers.spectrum import Spectrum, orthonormal

TOLERANCES = {"squared": 1e-4, "norm": 1e-3}
ROUND = 10  # steps between two looks at the dual
SPARE = 3  # singular vectors followed beyond the rank
LEAST_PENALTY = 0.02  # where "auto" accepts that the data holds fewer than K transformations


@dataclass(frozen=True)
class Solution:
    coefficients: Array  # strongest first, then the best unused directions up to K rows
    penalty: float  # λ
    certificate: Certificate


def first_look(
    problem: Problem, count: int, penalty: float | str, rng: np.random.Generator
) -> tuple[Spectrum, float, float]:
    """The dual matrix's spectrum at A = 0, λ_max, and the λ to start from."""
    state = problem.evaluate(random_rows(problem, 0, rng), 1.0, keep_duals=True)
    start = random_rows(problem, count + SPARE, rng)
    spectrum = dual_spectrum(problem, state, start, count + 1, 1e-3)
    singular = np.sqrt(np.maximum(spectrum.values, 0))
    largest = float(singular[0]) or 1.0
    if not isinstance(penalty, str):
        return spectrum, largest, penalty * largest
    # Far under the K-th value, pairs are fitted exactly: the gap closes slowly and nothing is won.
    weight = max(singular[: count + 1][-1], 0.85 * singular[:count][-1])
    return spectrum, largest, float(np.clip(weight, LEAST_PENALTY * largest, 0.9 * largest))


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
    """`penalty` is λ / λ_max, or "auto" for a λ at which the rank is at least K."""
    xp = namespace(problem.energies)
    count = n_transformations
    tol = tol or TOLERANCES[problem.loss]
    checkpoint = checkpoint or Checkpoint()
    if saved := checkpoint.resume("convex"):
        coefficients, vectors = (like(saved[a], problem.energies) for a in ("factor", "vectors"))
        spectrum = Spectrum(saved["values"], 0 * saved["values"], vectors)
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
        room = max(max_rank, count) - coefficients.shape[0]
        directions, values = _unused(spectrum, coefficients)
        n_added = min(room, int(np.sum(values > weight * (1 + tol / 2))))
        added = _scaled(directions[:n_added, :], values[:n_added] - weight)
        state = problem.evaluate(xp.concat([coefficients, added]), weight)
        state = descend(problem, state, min(ROUND, max_iter - done))
        coefficients = balanced(state, _still_needed(state))
        state = problem.evaluate(coefficients, weight, keep_duals=True)

        rank = coefficients.shape[0]
        n_spare = max(SPARE, count + 1 - rank, 2 * n_added if done else 0)
        unused = _unused(spectrum, coefficients)[0]
        unused = unused[: min(n_spare - 1, unused.shape[0]), :]
        start = xp.concat(
            [coefficients, unused, random_rows(problem, n_spare - unused.shape[0], rng)]
        )
        spectrum = dual_spectrum(problem, state, start, max(rank + 1, count), max(tol, gap / 30))
        objective, gap = duality_gap(problem, state, spectrum)
        certificate = Certificate(gap, rank, gap <= tol, objective, weight / largest)
        report(certificate)
        if penalty == "auto" and rank < count and weight > least and done + ROUND < max_iter:
            values = _unused(spectrum, coefficients)[1][: count - rank]
            # In a crowded spectrum, a long stride would let in dozens of directions.
            stride = min(0.1, 0.01 * (1 + done / ROUND))
            weight = max(least, (1 - stride) * min([weight, *values.tolist()]))
        elif certificate.converged:
            break

    if missing := max(0, count - coefficients.shape[0]):
        filler = random_rows(problem, missing, rng) / problem.family.size**0.5
        spare = xp.concat([_unused(spectrum, coefficients)[0], filler])[:missing, :]
        coefficients = xp.concat([coefficients, spare * (0.1 * weight) ** 0.5])
    return Solution(coefficients, state.penalty, certificate)


def balanced(state: State, keep: np.ndarray | None = None) -> Array:
    """The factor √S Vᵀ of Z = T A = U S Vᵀ: the same Z at the least penalty, strongest first."""
    mixing, _ = _singular_mixing(state)
    return like(mixing if keep is None else mixing[keep], state.coefficients) @ state.coefficients


def _singular_mixing(state: State) -> tuple[np.ndarray, np.ndarray]:
    xp = namespace(state.coefficients)
    strengths, rows = (
        xp.astype(a, xp.float64) for a in (state.sweep.strengths, state.coefficients)
    )
    values, vectors = np.linalg.eigh(to_numpy(strengths.T @ strengths))
    root = vectors * np.sqrt(np.maximum(values, 0))
    squares, rotation = np.linalg.eigh(root.T @ to_numpy(rows @ rows.T) @ root)
    singular = np.sqrt(np.maximum(squares[::-1], 1e-60))
    return (root @ rotation[:, ::-1] / np.sqrt(singular)).T, singular


def _still_needed(state: State) -> np.ndarray:
    _, singular = _singular_mixing(state)
    return singular > 1e-4 * max(state.penalty * 1e-2, singular.max(initial=0))


def _unused(spectrum: Spectrum, coefficients: Array) -> tuple[Array, np.ndarray]:
    """The singular vectors and values of M outside the span of the generators, largest first."""
    overlap = to_numpy(spectrum.vectors @ orthonormal(coefficients).T).astype(float)
    shares, rotation = np.linalg.eigh(overlap @ overlap.T)
    outside = rotation[:, shares < 0.5]
    values, rotation = np.linalg.eigh(outside.T * spectrum.values @ outside)
    mixing = like((outside @ rotation[:, ::-1]).T, coefficients)
    return mixing @ spectrum.vectors, np.sqrt(np.maximum(values[::-1], 0))


def _scaled(directions: Array, excess: np.ndarray) -> Array:
    """For tangents of unit length, a singular value s above λ settles at s - λ in Z."""
    return directions * like(np.sqrt(excess)[:, None], directions)
