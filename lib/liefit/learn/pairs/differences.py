"""The pairs taken from a neighbour graph, and the points at which their tangents are taken."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from liefit.backend import Array, namespace, squared_norms, take, to_numpy, total
from liefit.backend.streaming import lazy, mapped
from liefit.learn.pairs.neighbors import Graph, nearest

ENOUGH_PAIRS = 20_000
MOST_NEIGHBORS = 4
FARTHEST = 1.5  # times the distance to the nearest; a neighbour past it is likely unrelated
DUPLICATE_SAMPLE = 200
DUPLICATE_RANK = 12  # a neighbour so far down the list is no near copy
DUPLICATE_DISTANCE = 0.3  # of the distance to that one


@dataclass(frozen=True)
class Pairs:
    """Each pair's difference δ = x̄ - x, and the point whose tangents should explain it."""

    points: Array
    differences: Array

    @classmethod
    def between(cls, x: Array, y: Array, step: str) -> "Pairs":
        return cls(x if step == "forward" else (x + y) / 2, y - x)

    def __len__(self) -> int:
        return self.points.shape[0]

    def block(self, rows: slice | np.ndarray) -> "Pairs":
        return Pairs(self.points[rows, ...], self.differences[rows, ...])

    def straightened(self, apply: Callable[[Array], Array]) -> "Pairs":
        """Move midpoints to where δ = B·point holds for x̄ = exp(B) x. `apply` multiplies by B.

        The exact point is m - Bδ/12 + B³δ/720 - …, from δ = 2 tanh(B/2) m. The series diverges
        for a large B, so a pair whose terms do not shrink keeps fewer of them.
        """
        xp = namespace(self.points)
        points = self.points
        power = self.differences
        size = squared_norms(self.differences)
        shrinking = size > 0
        for order, factor in enumerate((-1 / 12, 1 / 720, -1 / 30240)):
            power = apply(apply(power) if order else power)
            previous = size
            size = squared_norms(factor * power)
            shrinking = shrinking & (size < previous)
            power = power * xp.astype(shrinking, power.dtype)[:, None]
            points = points + factor * power
        return Pairs(points, self.differences)


def neighbor_count(n_neighbors: int | str, n_items: int) -> int:
    if isinstance(n_neighbors, int):
        return n_neighbors
    return int(np.clip(round(ENOUGH_PAIRS / n_items), 1, MOST_NEIGHBORS))


def pair_indices(graph: Graph, n_neighbors: int | str, step: str) -> np.ndarray:
    """Return (n_pairs, 2) indices that pair each item with its neighbours."""
    count = neighbor_count(n_neighbors, len(graph.items))
    ends = graph.neighbors[:, :count]
    distances = graph.distances[:, :count]
    starts = np.broadcast_to(graph.items[:, None], ends.shape)
    indices = np.stack([starts, ends], axis=-1)
    if n_neighbors == "auto":
        indices = indices[distances <= FARTHEST * distances[:, :1]]
    indices = indices.reshape(-1, 2)
    if step == "forward":
        return indices
    # Seen from the midpoint, mutual neighbours are one pair.
    return indices[np.sort(np.unique(np.sort(indices), axis=0, return_index=True)[1])]


def near_duplicate_pairs(x: Array, indices: np.ndarray) -> np.ndarray:
    """Sample the pairs, and return those whose items are far closer than other neighbours."""
    sample = np.unique(np.linspace(0, len(indices) - 1, DUPLICATE_SAMPLE).astype(int))
    starts, ends = (take(x, side) for side in indices[sample].T)
    around = nearest(x, min(DUPLICATE_RANK, x.shape[0] - 1), starts)[1][:, -1]
    return sample[np.sqrt(to_numpy(squared_norms(ends - starts))) < DUPLICATE_DISTANCE * around]


def gather(x: Array, indices: np.ndarray, step: str) -> tuple[Pairs, float]:
    """Return the pairs scaled to a root mean square difference of 1, and the unit of that."""

    def between(rows: Any) -> Pairs:
        return Pairs.between(take(x, indices[rows, 0]), take(x, indices[rows, 1]), step)

    n = len(indices)
    differences = lazy(lambda rows: between(rows).differences, n)
    unit = math.sqrt(total(mapped(squared_norms, differences)) / n)
    points = lazy(lambda rows: between(rows).points / unit, n)
    return Pairs(points, lazy(lambda rows: differences[rows, ...] / unit, n)), unit
