"""The stages of a fit, in order. The estimator runs them all; a job of the workflow runs one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from warnings import warn

import numpy as np

from liefit.backend import Array, blocks, within_gpu_memory
from liefit.io.items import Items
from liefit.learn.linear.axes import finish
from liefit.learn.linear.planning import family_of, require_gpu_room, require_room
from liefit.learn.linear.span import Span, fit_span
from liefit.learn.pairs import space
from liefit.learn.pairs.differences import DUPLICATE_SAMPLE, near_duplicate_pairs, pair_indices
from liefit.learn.pairs.neighbors import Graph

FEW_PAIRS = 50
# Near copies are a fault where they are this many of the pairs, and a fit explains this little.
DUPLICATES_SHARE = 0.2
DUPLICATES_EXPLAINED = 0.4


@dataclass
class Fit:
    """What the stages hand on. A job fills in from its files what the earlier ones made."""

    items: Items
    settings: Any
    basis: np.ndarray | None = None  # (m, d), if the items are projected
    coordinates: Array = None  # (n, m): the items as they are compared, on the device
    graph: Graph | None = None
    indices: np.ndarray | None = None  # (n_pairs, 2); given by the user, or taken from the graph
    recall: float = 1.0
    warnings: list[str] = field(default_factory=list)  # of the pairs, as they were given
    span: Any = None
    model: Any = None
    part: tuple[int, int] = (0, 1)  # which shard of the graph to find, and of how many


def plan(fit: Fit) -> None:
    n_items = len(fit.items.rows)
    require_room(fit.settings, n_items, fit.items.shape)
    require_gpu_room(fit.settings, n_items, n_items, fit.items.shape)


def project(fit: Fit) -> None:
    fit.basis = space.project(fit.items, fit.settings.n_components, fit.settings.device)
    fit.coordinates = space.coordinates(fit.items.working_rows, fit.basis, fit.settings.device)


def connect(fit: Fit) -> None:
    if fit.indices is None:
        settings = fit.settings
        fit.graph = space.connect(fit.coordinates, settings.n_neighbors, settings.search, fit.part)


def take_pairs(fit: Fit, n_neighbors: int | str, step: str) -> np.ndarray:
    """Take the pairs from the graph, or else keep those of the given ones whose items differ."""
    if fit.graph is not None:
        fit.indices = pair_indices(fit.graph, n_neighbors, step)
        fit.recall = fit.graph.recall
    else:
        assert fit.indices is not None
        rows = fit.items.rows
        parts = (fit.indices[part] for part in blocks(len(fit.indices), rows.shape[1]))
        kept = [part[(rows[part[:, 0]] != rows[part[:, 1]]).any(axis=1)] for part in parts]
        fit.indices = np.concatenate([fit.indices[:0], *kept])
    return fit.indices


def warn_of_weak_pairs(fit: Fit, x: Array, explained: Callable[[np.ndarray], float]) -> None:
    """Warn of few pairs or of near copies. `explained` gives the share fitted of some pairs."""
    assert fit.indices is not None
    if fit.graph is None and len(fit.indices) < FEW_PAIRS:
        fit.warnings.append(
            f"Only {len(fit.indices)} pairs: the fit may follow their noise. "
            f"{FEW_PAIRS} or more work well."
        )
    if fit.graph is not None and explained(np.arange(len(fit.indices))) < DUPLICATES_EXPLAINED:
        duplicates = near_duplicate_pairs(x, fit.indices)
        if (
            len(duplicates) > DUPLICATES_SHARE * min(len(fit.indices), DUPLICATE_SAMPLE)
            and explained(duplicates) < DUPLICATES_EXPLAINED
        ):
            fit.warnings.append(
                "Many items have a near copy, such as a re-saved file or a burst, and the fit is "
                "spent on the noise between them. Keep one of each."
            )
    for warning in fit.warnings:
        warn(warning, stacklevel=2)


def solve(fit: Fit) -> None:
    settings = fit.settings
    indices = take_pairs(fit, settings.n_neighbors, settings.step)
    require_gpu_room(settings, len(fit.items.rows), len(indices), fit.items.shape)
    x = fit.coordinates
    basis = fit.basis
    if basis is not None and family_of(settings, fit.items.shape).on_pixels:
        x = space.coordinates(fit.items.working_rows, None, settings.device)
        basis = None  # it served only to find neighbours
    fit.span = fit_span(x, basis, fit.items.shape, indices, settings)
    usage = fit.span.usage

    def explained(rows: np.ndarray) -> float:
        return 1 - float(np.median((usage.misfits[rows] / (usage.lengths[rows] + 1e-30)) ** 2))

    warn_of_weak_pairs(fit, fit.coordinates, explained)


def choose_axes(fit: Fit) -> None:
    span: Span = fit.span
    fit.model = finish(span, fit.items, fit.settings, fit.recall)


Stages = Mapping[str, Callable[[Any], None]]
STAGES: Stages = {
    "plan": plan,
    "projection": project,
    "neighbours": connect,
    "solver": solve,
    "disentangling": choose_axes,
}


def run(fit: Fit, stages: Stages = STAGES) -> Any:
    """Run the stages in order, and return the model."""
    with within_gpu_memory():
        for stage in stages.values():
            stage(fit)
    return fit.model
