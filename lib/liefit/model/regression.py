"""The strengths that take one item to another, and how much of their difference that explains."""

from typing import TYPE_CHECKING

import numpy as np

from liefit.backend import squared_norms
from liefit.pairs.differences import Pairs
from liefit.pairs.neighbors import neighbor_graph

if TYPE_CHECKING:
    from liefit.model.generators import Generators

STRAIGHTENING_ROUNDS = 4  # for the exponential step, whose point depends on the strengths


def regress(self: "Generators", pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares strengths of each difference, and the squared length they explain."""
    tangents = self.tangents(pairs.points).astype(float)
    gram = tangents @ tangents.mT
    projections = tangents @ pairs.differences[:, :, None]
    found = np.linalg.pinv(gram, rcond=1e-10, hermitian=True) @ projections
    return found[:, :, 0], (found * projections).sum(axis=(1, 2))


def strengths(self: "Generators", x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(n, K), from the (n, d) `x` to `y`."""
    found = np.empty((len(x), len(self)))
    for rows in self.blocks(x):
        pairs = Pairs.between(x[rows], y[rows], self.step)
        found[rows] = regress(self, pairs)[0]
        for _ in range(STRAIGHTENING_ROUNDS if self.step == "exponential" else 0):
            found[rows] = regress(self, pairs.straightened(self.field(found[rows])))[0]
    return found


def score(self: "Generators", x: np.ndarray) -> float:
    """The share of the squared differences between nearest neighbours in `x` that is explained."""
    graph = neighbor_graph(x, 1)
    explained = whole = 0.0
    for rows in self.blocks(x, len(graph.items)):
        pairs = Pairs.between(x[graph.items[rows]], x[graph.neighbors[rows, 0]], self.step)
        explained += regress(self, pairs)[1].sum()
        whole += squared_norms(pairs.differences).sum(dtype=float)
    return float(explained / whole)
