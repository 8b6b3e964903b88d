"""The neighbour graph, and the exact search for it, a block of items at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha1

import numpy as np

from liefit.backend import Array, beside, blocks, like, namespace, on_host, squared_norms, to_numpy
from liefit.backend.kernels import compiled
from liefit.backend.streaming import mapped, row_mean, shard, subset
from liefit.backend.threads import in_threads
from liefit.learn.pairs.approximate import approximate_nearest
from liefit.learn.pairs.pca import EXACT_SIZE, principal_axes

EXACT_ITEMS = 50_000  # past this, the exact search on a CPU takes longer than the rest of a fit
RECALL_SAMPLE = 500
SKETCH_VARIANCE = 0.94  # on digits, the best trade of product size against candidates
STRETCH = 64  # bounds that are ruled out together, by one vector comparison


@dataclass(frozen=True)
class Graph:
    """The neighbours of each distinct item, nearest first. Indices count all items given."""

    items: np.ndarray  # (m,)
    neighbors: np.ndarray  # (m, k)
    distances: np.ndarray  # (m, k)
    recall: float = 1.0  # measured, where the search was approximate

    @classmethod
    def from_shards(cls, shards: Sequence[dict[str, Array]]) -> "Graph":
        """Join the shards of a graph, each given as a dict of its fields."""
        names = ("items", "neighbors", "distances")
        arrays = {name: np.concatenate([part[name] for part in shards]) for name in names}
        return cls(**arrays, recall=float(np.mean([part["recall"] for part in shards])))


def distinct_rows(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first index of each distinct row, and every row's place among those."""
    places: dict[bytes, int] = {}
    # Adding zero turns -0.0 into 0.0.
    keys = (sha1(row + 0, usedforsecurity=False).digest() for row in x)
    inverse = np.array([places.setdefault(key, len(places)) for key in keys])
    return np.unique(inverse, return_index=True)[1], inverse


def neighbor_graph(x: Array, k: int, search: str = "auto", part: tuple[int, int] = (0, 1)) -> Graph:
    """Find up to `k` neighbours of each item. Exact duplicates count as one item.

    `part` is the index and the count of shards, each of which asks for some of the items.
    """
    items, _ = distinct_rows(to_numpy(x))
    if len(items) < 2:
        raise ValueError("too few samples: 2 distinct items are needed, and there is 1 sample")
    if len(items) < x.shape[0]:
        x = subset(x, items)
    k = min(k, len(items) - 1)
    rows = shard(len(items), *part)
    recall = 1.0
    if search == "approximate" or (search == "auto" and on_host(x) and len(items) > EXACT_ITEMS):
        x = to_numpy(x)
        indices, distances = approximate_nearest(x, k, rows)
        recall = _recall(x, distances, rows)
    else:
        indices, distances = nearest(x, k, rows)
    return Graph(items[rows], items[indices], distances, recall)


def nearest(
    x: Array, k: int, queries: Array | slice = slice(None)
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices into `x` and the distances of each query's `k` nearest rows.

    A slice asks for those rows of `x`, none of which is its own neighbour.
    """
    selves = np.arange(x.shape[0])[queries] if isinstance(queries, slice) else None
    search = _search_by_bounds if on_host(x) else _search_by_products
    indices, squares = search(x, k, queries if selves is None else x[queries, :], selves)
    return indices, np.sqrt(squares)


def _recall(x: np.ndarray, distances: np.ndarray, rows: slice) -> float:
    """Measure the share of true neighbours found, on a sample of the items. Ties count."""
    stride = math.ceil(len(distances) / RECALL_SAMPLE) or 1
    true = nearest(x, distances.shape[1], slice(rows.start, rows.stop, stride))[1]
    return float(np.mean(distances[::stride] <= true[:, -1:] * (1 + 1e-5))) if len(true) else 1.0


def _search_by_products(
    x: Array, k: int, asked: Array, selves: Array
) -> tuple[np.ndarray, np.ndarray]:
    """Search on any device: shortlist by ‖y‖² - 2⟨q, y⟩, then rank by true differences."""
    xp = namespace(x)
    mean = xp.mean(x, axis=0)
    centred = x - mean
    norms = squared_norms(centred)
    columns = beside(np.arange(x.shape[0]), x)
    shortlist = min(k + 4, x.shape[0] if selves is None else x.shape[0] - 1)
    indices = []
    squares = []
    for rows in blocks(asked.shape[0], x.shape[0], 2**26):
        scores = norms - 2 * (asked[rows, :] - mean) @ centred.T
        best = None if selves is None else beside(selves[rows], x)
        chosen = []
        lengths = []
        for _ in range(shortlist):
            if best is not None:
                scores = xp.where(columns == best[:, None], like(np.inf, x), scores)
            best = xp.argmin(scores, axis=1)
            chosen.append(to_numpy(best))
            lengths.append(to_numpy(squared_norms(asked[rows, :] - xp.take(x, best, axis=0))))
        order = np.lexsort((chosen, lengths), axis=0)[:k]
        indices.append(np.take_along_axis(np.array(chosen), order, 0).T)
        squares.append(np.take_along_axis(np.array(lengths), order, 0).T)
    return np.concatenate(indices), np.concatenate(squares)


def _search_by_bounds(
    x: Array, k: int, asked: Array, selves: Array
) -> tuple[np.ndarray, np.ndarray]:
    """Search on the CPU. A projection bounds each distance from below, so few are measured."""
    x = np.ascontiguousarray(x)
    asked = np.ascontiguousarray(asked, x.dtype)
    mean = row_mean(x)
    axes = _sketch_axes(x, len(asked))
    sketch, norms = _sketch(x, mean, axes)
    asked_sketch, asked_norms = (
        _sketch(asked, mean, axes) if selves is None else (sketch[selves], norms[selves])
    )
    indices = np.zeros((len(asked), k), np.int64)
    squares = np.full((len(asked), k), np.inf, x.dtype)
    parts = list(blocks(len(asked), 1, 256))

    def search(thread: int, n_threads: int) -> None:
        buffer = np.empty((256, len(x)), x.dtype)
        for rows in parts[thread::n_threads]:
            bounds = buffer[: rows.stop - rows.start]
            np.matmul(-2 * asked_sketch[rows], sketch.T, out=bounds)
            if selves is not None:
                bounds[np.arange(len(bounds)), selves[rows]] = np.inf
            _measure(bounds, asked_norms[rows], norms, asked[rows], x, indices[rows], squares[rows])

    in_threads(search)
    return indices, squares


def _sketch_axes(x: np.ndarray, n_queries: int) -> np.ndarray | None:
    """Return the axes that hold most of the variance, or None if they would save no time."""
    n, d = x.shape
    if not 64 < d <= EXACT_SIZE or min(n, n_queries) < 4 * d:
        return None
    axes, variances = principal_axes(x[:: n // (4 * d)], d)
    return axes[: 1 + np.searchsorted(np.cumsum(variances), SKETCH_VARIANCE * variances.sum())]


def _sketch(x: np.ndarray, mean: np.ndarray, axes: np.ndarray | None) -> tuple[Array, Array]:
    """Return projected rows, and their squared norms less the most that rounding can add."""
    sketch = mapped(lambda rows: rows - mean if axes is None else (rows - mean) @ axes.T, x)
    norms = mapped(lambda rows: squared_norms(rows - mean), x)
    rounding = 4 * np.sqrt(x.shape[1] + 16) * np.finfo(x.dtype).eps * norms
    return sketch, (squared_norms(sketch) - rounding).astype(x.dtype)


@compiled({"reassoc", "contract"})
def _measure(
    products: Array,
    asked_norms: Array,
    norms: Array,
    asked: Array,
    x: Array,
    indices: Array,
    squares: Array,
) -> None:
    """Measure each item whose bound is under the k-th best distance so far, and keep the best."""
    for row in range(len(asked)):
        best = indices[row]
        lengths = squares[row]
        query = asked[row]
        for start in range(0, len(x), STRETCH):
            near = products[row, start : start + STRETCH]
            near_norms = norms[start:]
            limit = lengths[-1] - asked_norms[row]
            hits = np.int32(0)
            for j in range(len(near)):
                hits += near[j] + near_norms[j] < limit
            for j in range(len(near) if hits else 0):
                if not near[j] + near_norms[j] < lengths[-1] - asked_norms[row]:
                    continue
                length = x.dtype.type(0)
                for i in range(len(query)):
                    length += (query[i] - x[start + j, i]) ** 2
                place = len(best)
                while place and length < lengths[place - 1]:
                    place -= 1
                    if place + 1 < len(best):
                        best[place + 1] = best[place]
                        lengths[place + 1] = lengths[place]
                if place < len(best):
                    best[place] = start + j
                    lengths[place] = length
