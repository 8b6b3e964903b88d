"""Averages of similar training items, with their coordinates, among which new items are placed."""

from dataclasses import dataclass

import numpy as np

from liefit.backend import squared_norms
from liefit.learn.linear.coordinates import N_NEIGHBORS, embed, steps_between
from liefit.learn.linear.generators import Generators
from liefit.learn.pairs.neighbors import nearest

LEAST_AVERAGED = 5  # distinct items, so that a model file holds none of them
SHARPNESS = 6  # a weight falls with this power of the distance; tuned on digits and on curves


@dataclass(frozen=True)
class Chart:
    items: np.ndarray  # (m, d)
    coordinates: np.ndarray  # (m, K)
    averaged: bool  # earlier releases kept the training items themselves

    @classmethod
    def from_items(cls, generators: Generators, items: np.ndarray) -> "Chart":
        """Embed at least LEAST_AVERAGED distinct items, and keep only the means of their groups."""
        coordinates = embed(generators, items)
        groups = similar_groups(items, LEAST_AVERAGED)
        return cls(
            np.array([items[group].mean(axis=0) for group in groups]),
            np.array([coordinates[group].mean(axis=0) for group in groups]),
            averaged=True,
        )

    def place(self, generators: Generators, x: np.ndarray) -> np.ndarray:
        """Place each item by its nearest known items and the strengths from them."""
        count = min(N_NEIGHBORS, len(self.items))
        x = x.astype(self.items.dtype, copy=False)
        neighbors, distances = nearest(self.items, count, x)
        ends = np.arange(len(x)).repeat(count)
        steps, _ = steps_between(generators, self.items, neighbors.ravel(), x, ends)
        estimates = self.coordinates[neighbors] + steps.reshape(len(x), count, -1)
        if not self.averaged:
            return np.where(distances[:, :1] == 0, estimates[:, 0], estimates.mean(axis=1))
        # Averages are fewer than items, so that on a curve the tenth nearest lies round a bend.
        distances = distances.astype(float)[..., None] + np.finfo(float).tiny
        weights = (distances[:, :1] / distances) ** SHARPNESS
        return (weights * estimates).sum(axis=1) / weights.sum(axis=1)


def similar_groups(items: np.ndarray, size: int) -> list[np.ndarray]:
    """Split the rows into groups of `size` that lie close together. The last takes the remainder.

    No two groups share a row, since the means of overlapping ones could be solved for the rows.
    The outermost rows choose first, or they would be left over with none that is like them.
    """
    centred = items - items.mean(axis=0)
    norms = squared_norms(centred)
    free = np.arange(len(items))
    groups = []
    while len(free) >= 2 * size:
        outermost = free[norms[free].argmax()]
        farness = norms - 2 * (centred @ centred[outermost])
        closest = np.argpartition(farness[free], size)[:size]
        groups.append(free[closest])
        free = np.delete(free, closest)
    return [*groups, free]
