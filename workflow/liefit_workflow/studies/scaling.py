"""The time and memory of each stage, against the size of the problem."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from liefit.backend import Array, to_device, to_numpy
from liefit.io.items import as_items
from liefit.learn.families import Dense
from liefit.learn.linear.settings import Settings
from liefit.learn.linear.stages import STAGES, Fit
from liefit.learn.pairs.differences import Pairs
from liefit.learn.pairs.pca import principal_axes
from liefit.learn.solvers.factored import solve_trace_norm
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from liefit_workflow.studies.speed import watched

Row = dict[str, Any]
SHIFTS = [(0, 0), (0, 2), (2, 0), (0, -2), (-2, 0), (2, 2), (-2, -2), (2, -2), (-2, 2), (0, 4)]


def shifted_copies(images: np.ndarray, count: int) -> np.ndarray:
    grown = np.empty((count, *images.shape[1:]), images.dtype)
    for index, start in enumerate(range(0, count, len(images))):
        rolled = np.roll(images[: count - start], SHIFTS[index % 10], (1, 2))
        grown[start : start + len(images)] = rolled
    return grown


def fit_stages(images: np.ndarray, settings: Settings) -> Iterator[Row]:
    """Time a fit of whole images with one neighbour each, so that only their number varies."""
    settings = settings.model_copy(update={"n_components": None, "n_neighbors": 1})
    fit = Fit(as_items(images), settings)
    for name, stage in STAGES.items():
        cost = watched(partial(stage, fit))[1]
        if fit.graph is not None:  # before it there is nothing to time
            yield {"stage": name} | ({} if fit.span else {"accuracy": fit.graph.recall}) | cost


def _quickest(work: Callable[[], Any]) -> tuple[Any, dict[str, float]]:
    """Return the best of five runs, for work too short to time once."""
    return min((watched(work) for _ in range(5)), key=lambda run: run[1]["seconds"])


def beside_scikit_learn(images: np.ndarray, device: str, with_search: bool) -> Iterator[Row]:
    """PCA's accuracy is the variance that 100 components keep, over the whole."""
    rows = images.reshape(len(images), -1)
    whole = rows.var(axis=0, dtype=float).sum()
    (_, variances), cost = _quickest(partial(principal_axes, to_device(rows, device), 100))
    yield {"stage": "PCA", "accuracy": variances.sum() / whole} | cost
    fitted, cost = _quickest(partial(PCA(min(100, len(rows)), random_state=0).fit, rows))
    yield {"stage": "PCA, scikit-learn", "accuracy": fitted.explained_variance_ratio_.sum()} | cost
    if with_search:
        cost = watched(lambda: NearestNeighbors(n_neighbors=1).fit(rows).kneighbors())[1]
        yield {"stage": "neighbours, scikit-learn", "accuracy": 1.0} | cost


def dense_round(n: int, d: int, count: int, device: str) -> Row:
    """Time the convex stage's start, ten steps and a certificate. Only its passes count as work."""
    rng = np.random.default_rng(0)
    flops = []

    class Counted(Dense):
        def forward(self, generators: Array, features: Array) -> Array:
            flops.append(4 * features.shape[0] * generators.shape[0] * d * d)  # with its adjoint
            return super().forward(generators, features)

    points, differences = rng.standard_normal((2, n, d), np.float32) / np.float32(d**0.5)
    differences *= 0.1
    for k in range(count):  # each pair moves along one of K known generators
        differences[k::count] += points[k::count] @ rng.standard_normal((d, d), np.float32) / d**0.5
    pairs = Pairs(to_device(points, device), to_device(differences, device))
    problem = Counted.around(pairs.points).pose(pairs, "norm")
    solve = partial(solve_trace_norm, problem, count, "auto", rng, max_iter=10, max_rank=count)
    cost = watched(lambda: to_numpy(solve().coefficients))[1]
    return {"stage": "dense solver", "gflops": sum(flops) / cost["seconds"] / 1e9} | cost
