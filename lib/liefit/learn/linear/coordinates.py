"""Coordinates for items, by adding up the strengths between neighbours."""

import numpy as np

from liefit.backend import squared_norms
from liefit.backend.threads import for_each
from liefit.learn.linear.generators import Generators
from liefit.learn.pairs.differences import Pairs
from liefit.learn.pairs.graph import edges_of, least_squares, summed, tree_edges
from liefit.learn.pairs.neighbors import distinct_rows, neighbor_graph

N_NEIGHBORS = 10
RIDGE = 0.02  # times the share of the edges that goes unexplained


def embed(generators: Generators, x: np.ndarray, method: str = "graph") -> np.ndarray:
    """Return (n, K) coordinates for the items. Duplicates share their place."""
    first, places = distinct_rows(x)
    if len(first) == 1:
        return np.zeros((len(x), len(generators)))
    x = x[first] if len(first) < len(x) else x
    graph = neighbor_graph(x, N_NEIGHBORS)
    if method == "tree":
        return _along_tree(generators, x, tree_edges(x, graph))[places]
    edges = edges_of(graph)
    steps, unexplained = steps_between(generators, x, edges[:, 0], x, edges[:, 1])
    return least_squares(edges, steps, len(x), RIDGE * max(unexplained, 1e-6), 1e-8)[places]


def _along_tree(generators: Generators, x: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Sum the strengths on unit tangents down a minimum spanning tree (Algorithm 1)."""
    steps = np.empty((len(edges), len(generators), 1))
    for rows in generators.blocks(x, len(edges)):
        parents, children = x[edges[rows].T]
        tangents = generators.tangents(children).astype(float)
        tangents /= np.linalg.norm(tangents, axis=2, keepdims=True) + 1e-300
        projections = tangents @ (children - parents)[:, :, None]
        steps[rows] = np.linalg.pinv(tangents @ tangents.mT, 1e-10, True) @ projections
    return summed(edges, steps[:, :, 0])


def steps_between(
    generators: Generators, x: np.ndarray, starts: np.ndarray, y: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the strengths from x[starts] to y[ends], and the share of change that they miss.

    They are taken at the midpoints, where they are the same both ways but for the sign.
    """
    steps = np.empty((len(starts), len(generators)))
    parts = list(generators.blocks(x, len(starts)))
    explained, energies = np.empty((2, len(starts)))

    def work(rows: slice) -> None:
        pairs = Pairs.between(x[starts[rows]], y[ends[rows]], "midpoint")
        steps[rows], explained[rows] = generators.regress(pairs)
        energies[rows] = squared_norms(pairs.differences)

    for_each(work, parts)
    return steps, 1 - explained.sum() / (energies.sum() or 1)
