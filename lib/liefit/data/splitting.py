"""Which of the user's items are held out, and what becomes of their pairs."""

import numpy as np


def linked(count: int, pairs: np.ndarray) -> np.ndarray:
    """For each item, the number of the piece that pairs join it into."""
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(pairs)), pairs.T.astype(np.int32)), (count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def shuffled(count: int, pairs: np.ndarray | None) -> np.ndarray:
    """A fixed random order, in which each piece stays whole, so that a cut parts few pairs."""
    rng = np.random.default_rng(0)
    if pairs is None:
        return rng.permutation(count)
    pieces = linked(count, pairs)
    first_named = np.full(count, pairs.size)
    np.minimum.at(first_named, pairs.ravel(), np.arange(pairs.size))
    return np.lexsort((first_named, rng.permutation(count)[pieces]))


def among(pairs: np.ndarray | None, kept: np.ndarray) -> np.ndarray | None:
    """The pairs with both items among those `kept`, as places in it."""
    if pairs is None:
        return None
    places = np.full(max(pairs.max(initial=0), kept.max(initial=0)) + 1, -1)
    places[kept] = np.arange(len(kept))
    return places[pairs][(places[pairs] >= 0).all(axis=1)]
