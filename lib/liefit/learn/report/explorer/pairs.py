"""Real pairs of items that show what each transformation does."""

from typing import Any

import numpy as np

from liefit.backend import blocks
from liefit.io.prepared import Prepared

N_PAIRS = 3
SHORTLIST = 20  # pairs for each transformation, by their coordinates


def purest_pairs(
    model: Any, dataset: Prepared, pairs: np.ndarray, coordinates: np.ndarray
) -> list[np.ndarray]:
    """Return for each transformation up to N_PAIRS pairs of indices that run forward along it.

    Each differs more along it than along any other, both by the coordinates of its two items and
    by the strengths that lead from one to the other.
    """
    steps = coordinates[pairs[:, 1]] - coordinates[pairs[:, 0]]
    chosen = []
    for k, rows in enumerate(_purest(steps, SHORTLIST)):
        forward = np.where(steps[rows, k, None] < 0, pairs[rows, ::-1], pairs[rows])
        agrees = np.zeros(len(forward), bool)
        for part in blocks(len(forward), dataset.images[0].size, 2**23):
            strengths = model.strengths(*map(dataset.floats, forward[part].T))
            agrees[part] = strengths[:, k] == np.abs(strengths).max(axis=1)
        chosen.append(forward[agrees][:N_PAIRS])
    return chosen


def _purest(steps: np.ndarray, count: int) -> list[np.ndarray]:
    """Return for each axis the rows in which it leads the next largest by most, best first."""
    sizes = np.sort(np.abs(np.c_[steps, np.zeros(len(steps))]), axis=1)
    order = np.argsort(sizes[:, -2] - sizes[:, -1])
    order = order[sizes[order, -1] > sizes[order, -2]]
    leaders = np.abs(steps[order]).argmax(axis=1)
    return [order[leaders == k][:count] for k in range(steps.shape[1])]
