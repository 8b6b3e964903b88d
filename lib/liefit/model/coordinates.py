"""Coordinates for items, by adding up the strengths between neighbours."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import cg

from liefit.backend import squared_norms
from liefit.backend.threads import in_threads
from liefit.model.generators import Generators
from liefit.pairs.differences import Pairs
from liefit.pairs.neighbors import Graph, distinct_rows, nearest, neighbor_graph

N_NEIGHBORS = 10
# Times the mean degree and the share of the edges that goes unexplained. It keeps the errors of a
# loose fit from moving whole clusters, and centres each piece of the graph.
RIDGE = 0.02


def embed(generators: Generators, x: np.ndarray, method: str = "graph") -> np.ndarray:
    """(n, K). Duplicates share their place."""
    if method not in ("graph", "tree"):
        raise ValueError(f"method must be 'graph' or 'tree', got {method!r}")
    first, places = distinct_rows(x)
    if len(first) == 1:
        return np.zeros((len(x), len(generators)))
    x = x[first] if len(first) < len(x) else x
    along = _over_graph if method == "graph" else _along_tree
    return along(generators, x, neighbor_graph(x, N_NEIGHBORS))[places]


def _over_graph(generators: Generators, x: np.ndarray, graph: Graph) -> np.ndarray:
    """The coordinates whose differences best match the strengths on every edge."""
    starts = np.repeat(graph.items, graph.neighbors.shape[1])
    edges = np.unique(np.sort([starts, graph.neighbors.ravel()], axis=0), axis=1)
    steps, unexplained = _steps(generators, x, edges[0], x, edges[1])
    identity = sparse.eye_array(len(x), format="csr")
    incidence = identity[edges[1]] - identity[edges[0]]
    laplacian = incidence.T @ incidence
    system = laplacian + RIDGE * max(unexplained, 1e-6) * laplacian.diagonal().mean() * identity
    return np.transpose([cg(system, sums, rtol=1e-8)[0] for sums in (incidence.T @ steps).T])


def _along_tree(generators: Generators, x: np.ndarray, graph: Graph) -> np.ndarray:
    """Algorithm 1: strengths on tangents of unit length, summed down a minimum spanning tree."""
    order, parents = csgraph.breadth_first_order(spanning_tree(x, graph), 0, directed=False)
    coordinates = np.zeros((len(x), len(generators)))
    for rows in generators.blocks(x, len(order) - 1):
        children = order[1:][rows]
        tangents = generators.tangents(x[children]).astype(float)
        tangents /= np.linalg.norm(tangents, axis=2, keepdims=True) + 1e-300
        differences = (x[children] - x[parents[children]])[:, :, None]
        steps = np.linalg.pinv(tangents @ tangents.mT, 1e-10, True) @ (tangents @ differences)
        for child, step in zip(children, steps[:, :, 0], strict=True):
            coordinates[child] = coordinates[parents[child]] + step
    return coordinates


def spanning_tree(x: np.ndarray, graph: Graph) -> sparse.csr_array:
    """Of the neighbour graph, with its pieces joined by their shortest links."""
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
            found, distances = nearest(x[outside], 1, x[inside])
            closest = distances.argmin()
            starts.append(inside[closest])
            ends.append(outside[found[closest, 0]])
            lengths.append(distances[closest, 0])


def _steps(
    generators: Generators, x: np.ndarray, starts: np.ndarray, y: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, float]:
    """The strengths from x[starts] to y[ends], and the share of the differences that they miss.

    They are taken at the midpoints, where they are the same both ways but for the sign.
    """
    steps = np.empty((len(starts), len(generators)))
    parts = list(generators.blocks(x, len(starts)))
    explained, energies = np.empty((2, len(starts)))

    def work(thread: int, n_threads: int) -> None:
        for rows in parts[thread::n_threads]:
            pairs = Pairs.between(x[starts[rows]], y[ends[rows]], "midpoint")
            steps[rows], explained[rows] = generators.regress(pairs)
            energies[rows] = squared_norms(pairs.differences)

    in_threads(work)
    return steps, 1 - explained.sum() / (energies.sum() or 1)


class Chart:
    """Training items with their coordinates, among which new items are placed."""

    def __init__(
        self, generators: Generators, items: np.ndarray, coordinates: np.ndarray | None = None
    ) -> None:
        self.generators = generators
        self.items = items
        self._coordinates = coordinates

    @property
    def coordinates(self) -> np.ndarray:
        if self._coordinates is None:  # on first use, since most fits never need them
            self._coordinates = embed(self.generators, self.items)
        return self._coordinates

    def place(self, x: np.ndarray) -> np.ndarray:
        """Where each item's nearest known items, and the strengths from them, put it."""
        count = min(N_NEIGHBORS, len(self.items))
        x = x.astype(self.items.dtype, copy=False)
        found, distances = nearest(self.items, count, x)
        steps, _ = _steps(
            self.generators, self.items, found.ravel(), x, np.arange(len(x)).repeat(count)
        )
        estimates = self.coordinates[found] + steps.reshape(len(x), count, -1)
        return np.where(distances[:, :1] == 0, estimates[:, 0], estimates.mean(axis=1))
