"""The first two stages of a fit: the space that items are compared in, and their neighbours."""

import logging

import numpy as np

from liefit.backend import Array, like, to_device, to_numpy
from liefit.items import Items
from liefit.neighbors import Graph, neighbor_graph
from liefit.pairs import neighbor_count
from liefit.pca import projection_basis

log = logging.getLogger("liefit")


def project(items: Items, n_components: int | None, device: str) -> np.ndarray | None:
    if n_components is None:
        return None
    return to_numpy(projection_basis(to_device(items.working_rows, device), n_components))


def coordinates(items: Items, basis: np.ndarray | None, device: str) -> Array:
    rows = to_device(items.working_rows, device)
    return rows if basis is None else rows @ like(basis, rows).T


def connect(items: Items, basis: np.ndarray | None, n_neighbors: int | str, device: str) -> Graph:
    count = neighbor_count(n_neighbors, len(items.rows))
    graph = neighbor_graph(coordinates(items, basis, device), count)
    if n_duplicates := len(items.rows) - len(graph.items):
        log.info("Left out %d exact duplicates.", n_duplicates)
    return graph
