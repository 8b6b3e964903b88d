"""The space that items are compared in, and their neighbours."""

import logging

import numpy as np

from liefit.backend import Array, to_device, to_numpy
from liefit.backend.streaming import LazyRows, mapped, whole
from liefit.io.items import Items
from liefit.learn.pairs.differences import neighbor_count
from liefit.learn.pairs.neighbors import Graph, neighbor_graph
from liefit.learn.pairs.pca import projection_basis

log = logging.getLogger("liefit")


def project(items: Items, n_components: int | None, device: str) -> np.ndarray | None:
    if n_components is None:
        return None
    rows = items.working_rows
    streamed = LazyRows(lambda part: to_device(rows[part], device), len(rows))
    return to_numpy(projection_basis(streamed, n_components))


def coordinates(rows: Array, basis: np.ndarray | None, device: str) -> Array:
    if basis is None:
        return to_device(whole(rows), device)
    axes = to_device(basis, device).T
    return mapped(lambda block: to_device(block, device) @ axes, rows)


def connect(x: Array, n_neighbors: int | str, search: str, part: tuple[int, int] = (0, 1)) -> Graph:
    graph = neighbor_graph(x, neighbor_count(n_neighbors, x.shape[0]), search, part)
    if part[1] == 1 and (n_duplicates := x.shape[0] - len(graph.items)):
        log.info("Left out %d exact duplicates.", n_duplicates)
    if graph.recall < 1:
        log.info("The approximate search found %.1f%% of the true neighbours.", 100 * graph.recall)
    return graph
