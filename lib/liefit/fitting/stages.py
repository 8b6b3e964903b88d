"""The stages of a fit, in order. The estimator runs them all; a job of the workflow runs one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from liefit.backend import Array
from liefit.data.items import Items
from liefit.fitting.axes import finish
from liefit.fitting.planning import family_of, require_room
from liefit.fitting.span import Span, fit_span
from liefit.pairs import space
from liefit.pairs.differences import pair_indices
from liefit.pairs.neighbors import Graph


@dataclass
class Fit:
    """What the stages hand on. A job fills in from its files what the earlier ones made."""

    items: Items
    settings: Any
    room: float | None = None  # bytes of memory; by default, this machine's
    basis: np.ndarray | None = None  # (m, d), if the items are projected
    coordinates: Array = None  # (n, m): the items as they are compared, on the device
    graph: Graph | None = None
    indices: np.ndarray | None = None  # (n_pairs, 2); given by the user, or taken from the graph
    recall: float = 1.0
    span: Any = None
    model: Any = None


def plan(fit: Fit) -> None:
    require_room(fit.settings, len(fit.items.rows), fit.items.shape, fit.room)


def project(fit: Fit) -> None:
    fit.basis = space.project(fit.items, fit.settings.n_components, fit.settings.device)
    fit.coordinates = space.coordinates(fit.items.working_rows, fit.basis, fit.settings.device)


def connect(fit: Fit) -> None:
    if fit.indices is None:
        fit.graph = space.connect(fit.coordinates, fit.settings.n_neighbors, fit.settings.search)


def solve(fit: Fit) -> None:
    settings = fit.settings
    if fit.graph is not None:
        fit.indices = pair_indices(fit.graph, settings.n_neighbors, settings.step)
        fit.recall = fit.graph.recall
    assert fit.indices is not None
    x = fit.coordinates
    basis = fit.basis
    if basis is not None and family_of(settings, fit.items.shape).on_pixels:
        x = space.coordinates(fit.items.working_rows, None, settings.device)
        basis = None  # it served only to find neighbours
    fit.span = fit_span(x, basis, fit.items.shape, fit.indices, settings)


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
    """The model."""
    for stage in stages.values():
        stage(fit)
    return fit.model
