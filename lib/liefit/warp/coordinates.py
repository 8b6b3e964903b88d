"""Each view's place along the fields: over a graph, or on its own against an atlas."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order
from scipy.sparse.linalg import cg

from liefit.backend import Array, like, namespace, squared_norms, take, to_numpy
from liefit.backend.streaming import mapped, spaced
from liefit.model.coordinates import spanning_tree
from liefit.pairs.neighbors import Graph, distinct_rows, nearest, neighbor_graph
from liefit.pairs.pca import principal_axes
from liefit.warp import alignment
from liefit.warp.fields import LIGHT, Fields
from liefit.warp.settings import WarpSettings
from liefit.warp.views import BRIGHTNESS, SHAPE

SKETCH_SIZE = 50  # principal components in which neighbours are found; 100 did no better
SKETCH_SAMPLE = 3000
RIDGE = 0.01  # times the mean degree; it keeps whole clusters from drifting
RENEWALS = 2  # of the graph, among normalised views; on digits a third gains nothing
SHORTCUT_SAMPLE = 400
SHORTCUT_TRIAL = 150  # edges; where none of these is sound, no more are tried
N_HUBS = 16
HUBS_TRIED = 3
SHORTCUT_ROUNDS = 3
SHORTCUT_MISFIT = 0.15  # of its squared difference; unrelated views seldom align so well
LLOYD_ROUNDS = 4
ATLAS_PIXELS = 2**20  # of all landmarks together
# Tuned on training digits. From the nearest alone, half as many again were misread.
LANDMARKS_TRIED = 6
TEMPLATES_TRIED = 4
SHARPNESS = 6
DIGIT_PIXELS = 1024  # past this half as many are tried, which on faces placed them as well


def compared(views: Array) -> Array:
    """(n, d): the rows by which neighbours are chosen."""
    return namespace(views).reshape(views[..., SHAPE], (views.shape[0], -1))


def sketch_axes(rows: Array) -> Array:
    return principal_axes(spaced(rows, SKETCH_SAMPLE), SKETCH_SIZE, exact_size=4 * SKETCH_SIZE)[0]


def sketched(views: Array) -> Array:
    axes = sketch_axes(compared(spaced(views, SKETCH_SAMPLE)))
    return mapped(lambda block: compared(block) @ axes.T, views)


def needed(fields: Fields, views: Array) -> Array:
    """Without their brightness, if no field is of light."""
    return views if LIGHT in fields.components else views[..., :BRIGHTNESS]


def edges_of(graph: Graph) -> np.ndarray:
    """(n_edges, 2), each once."""
    starts = np.repeat(graph.items, graph.neighbors.shape[1])
    return np.unique(np.sort([starts, graph.neighbors.ravel()], axis=0), axis=1).T


def over_edges(fields: Fields, views: Array, edges: np.ndarray, rounds: int = 1) -> np.ndarray:
    """(n, K) coordinates whose differences best match the strengths on the edges."""
    return _integrated(
        edges, alignment.strengths(fields, views, views, edges, rounds), views.shape[0]
    )


def _integrated(edges: np.ndarray, steps: np.ndarray, count: int) -> np.ndarray:
    identity = sparse.eye_array(count, format="csr")
    incidence = identity[edges[:, 1]] - identity[edges[:, 0]]
    laplacian = incidence.T @ incidence
    system = laplacian + RIDGE * laplacian.diagonal().mean() * identity
    return np.transpose([cg(system, sums, rtol=1e-5)[0] for sums in (incidence.T @ steps).T])


def over_graph(fields: Fields, views: Array, edges: np.ndarray, search: str = "auto") -> np.ndarray:
    """As `over_edges`, and then again among the normalised views, whose neighbours are truer."""
    coordinates = _with_shortcuts(fields, views, edges)
    for _ in range(RENEWALS):
        normalised = alignment.normalised(fields, views, coordinates)
        rows = sketched(normalised)
        if len(distinct_rows(to_numpy(rows))[0]) < 2:
            break
        graph = neighbor_graph(rows, WarpSettings.n_neighbors, search)
        coordinates += _with_shortcuts(fields, normalised, edges_of(graph))
    return coordinates


def _with_shortcuts(fields: Fields, views: Array, edges: np.ndarray) -> np.ndarray:
    far, leaps = shortcuts(fields, views, edges)
    steps = alignment.strengths(fields, views, views, edges, 1)
    return _integrated(np.r_[edges, far], np.r_[steps, leaps], views.shape[0])


def shortcuts(fields: Fields, views: Array, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Long edges that the fields explain, and their strengths.

    Views of one scene form chains, whose links are mostly noise and which the ridge would shrink.
    """
    some = np.random.default_rng(0).permutation(np.unique(edges))[:SHORTCUT_SAMPLE]
    hubs = some[:N_HUBS]
    rows = compared(take(views, some))
    found = nearest(rows[: len(hubs), :], min(HUBS_TRIED, len(hubs)), rows)[0]
    far = np.stack([hubs[found].ravel(), some.repeat(found.shape[1])], axis=1)
    for tried in (far[HUBS_TRIED * len(hubs) :][:SHORTCUT_TRIAL], far):
        if len(tried):
            leaps, after = alignment.tried(fields, views, views, tried, SHORTCUT_ROUNDS)
            starts, ends = (compared(take(views, side)) for side in tried.T)
            sound = after < SHORTCUT_MISFIT * to_numpy(squared_norms(ends - starts))
            if not sound.any():
                break
    return tried[sound], leaps[sound]


def embed(fields: Fields, views: np.ndarray, method: str) -> np.ndarray:
    """From the views' own neighbours. Duplicates share their place."""
    if method not in ("graph", "tree"):
        raise ValueError(f"method must be 'graph' or 'tree', got {method!r}")
    first, places = distinct_rows(compared(views))
    coordinates = np.zeros((len(first), len(fields)))
    if len(first) == 1:
        return coordinates[places]
    views = needed(fields, views)[first]
    rows = sketched(views)
    graph = neighbor_graph(rows, WarpSettings.n_neighbors)
    if method == "graph":
        return over_graph(fields, views, edges_of(graph))[places]
    order, parents = breadth_first_order(spanning_tree(rows, graph), 0, directed=False)
    edges = np.stack([parents[order[1:]], order[1:]], axis=1)
    for (parent, child), step in zip(
        edges, alignment.strengths(fields, views, views, edges, 2), strict=True
    ):
        coordinates[child] = coordinates[parent] + step
    return (coordinates - coordinates.mean(axis=0))[places]


@dataclass(frozen=True)
class Atlas:
    """Averages of similar training views, which place a new one as well as the views would."""

    landmarks: np.ndarray  # (m, h, w, planes), as they came
    coordinates: np.ndarray  # (m, K), of the landmarks
    templates: np.ndarray  # (m', h, w, planes), normalised

    @classmethod
    def of(
        cls, fields: Fields, views: Array, coordinates: np.ndarray, most: int,
        rng: np.random.Generator,
    ) -> "Atlas":  # fmt: skip
        count = max(1, min(most, len(coordinates) // 3, ATLAS_PIXELS // math.prod(fields.size)))
        normalised = to_numpy(alignment.normalised(fields, views, coordinates))
        views = to_numpy(views)
        groups = _averaging(views, count, rng)
        templates = _averaged(_averaging(normalised, count // 3 + 1, rng), normalised)
        return cls(_averaged(groups, views), groups @ coordinates, templates)

    def place(self, fields: Fields, views: Array) -> np.ndarray:
        """(n, K): from the nearest landmarks, and once normalised from the nearest templates."""
        views = needed(fields, views)
        thinning = 1 if math.prod(fields.size) <= DIGIT_PIXELS else 2
        rough = _from_nearest(
            fields,
            like(self.landmarks, views),
            self.coordinates,
            views,
            LANDMARKS_TRIED // thinning,
        )
        normalised = alignment.normalised(fields, views, rough)
        origins = np.zeros((len(self.templates), len(fields)))
        return rough + _from_nearest(
            fields, like(self.templates, views), origins, normalised, TEMPLATES_TRIED // thinning
        )


def _from_nearest(
    fields: Fields, known: Array, coordinates: np.ndarray, views: Array, count: int
) -> np.ndarray:
    """Each of the `count` nearest known views gives a place. Those that align best count most."""
    count = min(count, len(coordinates))
    found = nearest(compared(known), count, compared(views))[0]
    indices = np.stack([found.ravel(), np.arange(len(found)).repeat(count)], axis=1)
    steps, misfits = alignment.tried(fields, known, views, indices, 1)
    misfits = misfits.reshape(-1, count, 1) + 1e-12
    weights = (misfits.min(axis=1, keepdims=True) / misfits) ** SHARPNESS
    return ((coordinates[found] + steps.reshape(*found.shape, -1)) * weights).sum(
        axis=1
    ) / weights.sum(axis=1)


def _averaging(views: np.ndarray, count: int, rng: np.random.Generator) -> sparse.csr_array:
    """Rows that average k-means clusters. A cluster of one would be a training image, and goes."""
    rows = sketched(views)
    centres = rows[rng.permutation(len(rows))[:count]]
    for _ in range(LLOYD_ROUNDS):
        labels = nearest(centres, 1, rows)[0][:, 0]
        sizes = np.bincount(labels)
        weights = (1 / sizes[labels]).astype(np.float32)
        means = sparse.csr_array((weights, (labels, np.arange(len(rows)))))[sizes > 1]
        centres = means @ rows
    return means


def _averaged(means: sparse.csr_array, views: np.ndarray) -> np.ndarray:
    """In the precision of a model file."""
    return (means @ views.reshape(len(views), -1)).reshape(-1, *views.shape[1:]).astype(np.float16)
