"""Coordinates for items, from the steps along the edges between them."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import cg

from liefit.learn.pairs.neighbors import Graph, nearest


def edges_of(graph: Graph) -> np.ndarray:
    """List each edge of the graph once, as (n_edges, 2) indices."""
    starts = np.repeat(graph.items, graph.neighbors.shape[1])
    return np.unique(np.sort([starts, graph.neighbors.ravel()], axis=0), axis=1).T


def least_squares(
    edges: np.ndarray, steps: np.ndarray, count: int, ridge: float, tolerance: float
) -> np.ndarray:
    """Return the (count, K) coordinates whose differences best match the steps.

    `ridge`, times the mean degree, keeps whole clusters from drifting, and centres each piece.
    """
    identity = sparse.eye_array(count, format="csr")
    incidence = identity[edges[:, 1]] - identity[edges[:, 0]]
    laplacian = incidence.T @ incidence
    system = laplacian + ridge * laplacian.diagonal().mean() * identity
    return np.transpose([cg(system, sums, rtol=tolerance)[0] for sums in (incidence.T @ steps).T])


def tree_edges(x: np.ndarray, graph: Graph) -> np.ndarray:
    """List the (parent, child) edges of a minimum spanning tree, from its root outwards."""
    order, parents = csgraph.breadth_first_order(spanning_tree(x, graph), 0, directed=False)
    return np.stack([parents[order[1:]], order[1:]], axis=1)


def summed(edges: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Add up the steps along `tree_edges`, which gives (n, K) coordinates."""
    coordinates = np.zeros((len(edges) + 1, steps.shape[1]))
    for (parent, child), step in zip(edges, steps, strict=True):
        coordinates[child] = coordinates[parent] + step
    return coordinates


def spanning_tree(x: np.ndarray, graph: Graph) -> sparse.csr_array:
    """Span the neighbour graph, after joining its pieces by their shortest links."""
    starts = np.repeat(graph.items, graph.neighbors.shape[1]).tolist()
    ends = graph.neighbors.ravel().tolist()
    lengths = graph.distances.ravel().tolist()
    while True:
        # SciPy would take an edge of length zero for none.
        weights = np.maximum(lengths, 1e-300)
        edges = tuple(np.array([starts, ends], np.int32))  # all that SciPy takes before 1.17.1
        tree = csgraph.minimum_spanning_tree(sparse.csr_array((weights, edges), (len(x),) * 2))
        n_pieces, pieces = csgraph.connected_components(tree, directed=False)
        if n_pieces == 1:
            return tree
        for piece in np.argsort(np.bincount(pieces))[:-1]:
            inside = np.flatnonzero(pieces == piece)
            outside = np.flatnonzero(pieces != piece)
            neighbors, distances = nearest(x[outside], 1, x[inside])
            closest = distances.argmin()
            starts.append(inside[closest])
            ends.append(outside[neighbors[closest, 0]])
            lengths.append(distances[closest, 0])
