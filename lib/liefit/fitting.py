"""The third stage of a fit: from pairs of items to K generators that span their differences."""

import math
import warnings
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from liefit.backend import on_host, serial_blas, squared_norms, to_numpy, total
from liefit.families import Dense, Family, Local
from liefit.generators import Generators
from liefit.items import Items
from liefit.pairs import Pairs, gather
from liefit.settings import Settings
from liefit.solvers.certificate import Certificate
from liefit.solvers.factored import Solution, solve_trace_norm
from liefit.solvers.polish import polish, pose
from liefit.solvers.problem import Problem
from liefit.space import coordinates
from liefit.storage import Arrays, Header

POLISH_PENALTY = 0.1  # of the convex stage's
MAX_DENSE = 4096  # values of an item; a generator has the square of it


@dataclass(frozen=True)
class Span:
    """Generators that are not yet disentangled."""

    generators: Generators
    indices: np.ndarray  # (n_pairs, 2)
    strengths: np.ndarray  # (n_pairs, K)
    lengths: np.ndarray  # (n_pairs,) of the differences
    certificate: Certificate | None

    def to_file(self) -> tuple[Arrays, Header]:
        arrays = {"indices": self.indices, "strengths": self.strengths, "lengths": self.lengths}
        certificate = self.certificate and asdict(self.certificate)
        return arrays | self.generators.to_arrays(), {"certificate": certificate}

    @classmethod
    def from_file(cls, arrays: Arrays, header: Header) -> "Span":
        certificate = header["certificate"] and Certificate(**header["certificate"])
        generators = Generators.from_arrays(arrays)
        indices, strengths, lengths = arrays["indices"], arrays["strengths"], arrays["lengths"]
        return cls(generators, indices, strengths, lengths, certificate)


def family_name(settings: Settings, item_shape: tuple[int, ...]) -> str:
    """The family to fit, or an error if it does not suit such items."""
    name = settings.family
    if name == "auto":
        name = "local" if len(item_shape) > 1 else "dense"
    if name == "local" and len(item_shape) == 1:
        raise ValueError("family='local' needs images: pass the shape (n, h, w), or image_shape")
    size = settings.n_components or math.prod(item_shape)
    if name != "local" and size > MAX_DENSE:
        raise ValueError(f"family={name!r} takes at most {MAX_DENSE} values; set n_components")
    return name


def fit_span(
    items: Items, basis: np.ndarray | None, indices: np.ndarray, settings: Settings
) -> Span:
    """The convex stage, then the polish at rank K."""
    count, rng = settings.n_transformations, np.random.default_rng(settings.random_state)
    if len(indices) <= count:
        raise ValueError(
            f"too few samples: {len(indices)} pairs of distinct items cannot determine "
            f"n_transformations={count}"
        )
    name = family_name(settings, items.shape)
    if name == "local":
        basis = None  # the projection has served to find neighbours
    pairs = gather(coordinates(items, basis, settings.device), indices, settings.step)
    family, scaled, _ = _prepare(name, pairs, items.shape)
    problem = pose(family, scaled, settings.loss)

    fused = name == "local" and on_host(pairs.points)
    with serial_blas() if fused else nullcontext():
        solution = _convex_stage(problem, settings, rng)
        with tqdm(desc="polish", unit=" rounds", disable=not settings.verbose) as progress:
            state = polish(
                problem,
                solution.coefficients[:count, :],
                POLISH_PENALTY * solution.penalty,
                scaled if settings.step == "exponential" else None,
                progress.update,
            )
    on_cpu = replace(family, **{key: to_numpy(value) for key, value in vars(family).items()})
    generators = Generators(on_cpu, to_numpy(state.coefficients), basis, settings.step)
    strengths, lengths = to_numpy(state.sweep.strengths), np.sqrt(to_numpy(problem.energies))
    return Span(generators, indices, strengths, lengths, solution.certificate)


def _prepare(name: str, pairs: Pairs, item_shape: tuple[int, ...]) -> tuple[Family, Pairs, float]:
    unit = math.sqrt(total(squared_norms(pairs.differences)) / len(pairs))
    scaled = Pairs(pairs.points / unit, pairs.differences / unit)
    if name == "local":
        return Local.around(scaled.points, item_shape), scaled, unit
    return Dense.around(scaled.points), scaled, unit


def _convex_stage(problem: Problem, settings: Settings, rng: np.random.Generator) -> Solution:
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
        )
    if (certificate := solution.certificate) and not certificate.converged:
        limit = "max_rank" if certificate.rank >= settings.max_rank else "max_iter"
        warnings.warn(
            f"The convex stage stopped at a relative gap of {certificate.gap:.1e}. "
            f"Raise {limit} (now {getattr(settings, limit)}), penalty or tol.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return solution
