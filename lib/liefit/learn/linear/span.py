"""From pairs of items to K generators that span their differences."""

import warnings
from dataclasses import asdict, dataclass
from hashlib import sha1
from typing import Any

import numpy as np
from tqdm import tqdm

from liefit.backend import Array, like, to_numpy
from liefit.backend.streaming import tall_blocks
from liefit.io.storage import Arrays, Header, prefixed, section
from liefit.learn.families.passes.problem import Problem, State
from liefit.learn.linear.disentangle import Usage
from liefit.learn.linear.generators import Generators
from liefit.learn.linear.planning import family_of, request_of
from liefit.learn.linear.settings import Settings
from liefit.learn.pairs.differences import Pairs, gather
from liefit.learn.solvers import adagrad
from liefit.learn.solvers.certificate import Certificate
from liefit.learn.solvers.checkpoint import Checkpoint
from liefit.learn.solvers.factored import Solution, solve_trace_norm
from liefit.learn.solvers.polish import bent_by_ridge, most_promising, polish


@dataclass(frozen=True)
class Span:
    """Generators that are not yet disentangled."""

    generators: Generators
    indices: np.ndarray  # (n_pairs, 2)
    usage: Usage
    certificate: Certificate | None

    def to_file(self) -> tuple[Arrays, Header]:
        arrays = {"indices": self.indices} | prefixed("usage", vars(self.usage))
        certificate = self.certificate and asdict(self.certificate)
        return arrays | self.generators.to_arrays(), {"certificate": certificate}

    @classmethod
    def from_file(cls, arrays: Arrays, header: Header) -> "Span":
        certificate = header["certificate"] and Certificate(**header["certificate"])
        usage = Usage(**section("usage", arrays))
        return cls(Generators.from_arrays(arrays), arrays["indices"], usage, certificate)


def fit_span(
    x: Array,
    basis: np.ndarray | None,
    item_shape: tuple[int, ...],
    indices: np.ndarray,
    settings: Settings,
) -> Span:
    """Run the convex stage, and then the polish at rank K. `x` has coordinates in `basis`."""
    if len(indices) <= settings.n_transformations:
        raise ValueError(
            f"too few samples: {len(indices)} pairs of distinct items cannot determine "
            f"n_transformations={settings.n_transformations}"
        )
    rng = np.random.default_rng(settings.random_state)
    pairs, unit = gather(x, indices, settings.step)
    family = family_of(settings, item_shape).build(pairs, request_of(settings, item_shape), rng)
    problem = family.pose(pairs, settings.loss)
    checkpoint = checkpoint_of(x, indices, settings)
    if settings.solver == "adagrad":
        problem, state = adagrad.as_published(problem, pairs, settings, rng, checkpoint)
        certificate = None
    else:
        with problem.running():
            state, certificate = solve_factored(problem, pairs, settings, rng, checkpoint)
    checkpoint.discard()
    family = problem.family.in_units(unit).moved(to_numpy)
    generators = Generators(family, to_numpy(state.coefficients), basis, settings.step)
    return Span(generators, indices, usage_of(problem, state), certificate)


def usage_of(problem: Problem, state: State) -> Usage:
    lengths, misfits = (np.sqrt(to_numpy(a)) for a in (problem.energies, state.sweep.residuals))
    return Usage(to_numpy(state.sweep.strengths).astype(float), lengths, misfits)


def checkpoint_of(x: Array, indices: np.ndarray, settings: Any) -> Checkpoint:
    if settings.checkpoint is None:
        return Checkpoint()
    described = settings.model_dump_json(exclude={"checkpoint", "device", "verbose"})
    digest = sha1(described.encode() + indices.tobytes(), usedforsecurity=False)
    for rows in tall_blocks(x):
        digest.update(to_numpy(x[rows, :]).tobytes())
    return Checkpoint(settings.checkpoint, digest.hexdigest())


def solve_factored(
    problem: Problem,
    pairs: Pairs,
    settings: Settings,
    rng: np.random.Generator,
    checkpoint: Checkpoint,
) -> tuple[State, Certificate]:
    """Run the convex stage and the polish, or resume either from the checkpoint."""
    if saved := checkpoint.resume("polish"):
        start = like(saved["factor"], problem.energies)
        penalty = saved["penalty"]
        certificate = Certificate(**saved["certificate"])
    else:
        solution = _convex_stage(problem, settings, rng, checkpoint)
        start = solution.coefficients[: settings.n_transformations, :]
        certificate = solution.certificate
        penalty = settings.polish_penalty * solution.penalty
    if not settings.polish:
        return problem.evaluate(start, penalty), certificate
    with tqdm(desc="polish", unit=" rounds", disable=not settings.verbose) as progress:

        def report(state: State) -> None:
            arrays = {"factor": state.coefficients}
            about = {"penalty": state.penalty, "certificate": asdict(certificate)}
            checkpoint.save("polish", arrays, **about)
            progress.update()

        midpoints = pairs if settings.step == "exponential" else None
        if not saved and (others := problem.family.other_starts(settings.n_transformations, pairs)):
            start = most_promising(problem, [start, *others], penalty)
        state = polish(problem, start, penalty, midpoints, report)
        while bent_by_ridge(problem, state):
            state = polish(problem, state.coefficients, state.penalty / 10, midpoints, report)
        return state, certificate


def _convex_stage(
    problem: Problem, settings: Settings, rng: np.random.Generator, checkpoint: Checkpoint
) -> Solution:
    with tqdm(desc="convex stage", unit=" rounds", disable=not settings.verbose) as progress:

        def report(certificate: Certificate) -> None:
            progress.set_postfix(gap=f"{certificate.gap:.1e}", rank=certificate.rank, refresh=False)
            progress.update()

        solution = solve_trace_norm(
            problem,
            settings.n_transformations,
            settings.penalty,
            rng,
            tol=settings.tol,
            max_iter=settings.max_iter,
            max_rank=settings.max_rank,
            report=report,
            checkpoint=checkpoint,
        )
    if not (certificate := solution.certificate).converged:
        from sklearn.exceptions import ConvergenceWarning  # which takes seconds to import

        limit = "max_rank" if certificate.rank >= settings.max_rank else "max_iter"
        warnings.warn(
            f"The convex stage stopped at a relative gap of {certificate.gap:.1e}. "
            f"Raise {limit} (now {getattr(settings, limit)}), penalty or tol.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return solution
