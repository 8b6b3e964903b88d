"""Where each picture's landmarks lie on the template, from the annotated pictures' votes.

The warps err alike on pictures that are alike. So a picture takes the mean vote, and a kernel ridge
regression adds how the annotated pictures that resemble it depart from that.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

STRAY = 5.0  # times the least distance from the consensus, at which a vote counts a quarter
RIDGE = 0.7


def likenesses(traits: Sequence[np.ndarray], voters: Sequence[int]) -> np.ndarray:
    """Return how like each voter each picture is, from 0 to 1. Each trait has a row a picture."""
    distances = []
    for trait in traits:
        rows = np.nan_to_num(trait).reshape(len(trait), -1)
        usual = 2 * np.median(np.sum((rows - rows.mean(axis=0)) ** 2, axis=1))
        distances.append(cdist(rows, rows[list(voters)], "sqeuclidean") / (usual + 1e-12))
    return np.exp(-np.mean(distances, axis=0))


def voted(votes: np.ndarray, strays: np.ndarray, among: np.ndarray, to: np.ndarray) -> np.ndarray:
    """Return (n, p, 2) places from (k, p, 2) votes, whose warps stray by those distances.

    The voters have the (k, k) likenesses `among` themselves, and the pictures the (n, k) `to` them.
    One whose warp has gone wrong counts little.
    """
    trust = 1 / (1 + (strays / (STRAY * strays.min() + 1e-9)) ** 2) ** 2
    places = np.full((len(to), *votes.shape[1:]), np.nan)
    has = ~np.isnan(votes[..., 0])
    for pattern in np.unique(has[:, has.any(axis=0)], axis=1).T:
        columns = (pattern == has.T).all(axis=1)
        own = votes[pattern][:, columns]
        mean = np.average(own, axis=0, weights=trust[pattern])
        gram = among[pattern][:, pattern] + np.diag(RIDGE / trust[pattern])
        weights = np.linalg.solve(gram, to[:, pattern].T).T
        places[:, columns] = mean + np.tensordot(weights, own - mean, 1)
    return places
