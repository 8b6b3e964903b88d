"""Each image's place along the fields: over a graph, or on its own against a reference set."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from liefit.backend import Array, like, namespace, squared_norms, take, to_numpy
from liefit.backend.streaming import mapped, spaced
from liefit.backend.threads import in_blocks
from liefit.imaging.features import edges as edge_planes
from liefit.imaging.sampling import resize
from liefit.learn.linear.chart import LEAST_AVERAGED
from liefit.learn.pairs.graph import edges_of, least_squares, summed, tree_edges
from liefit.learn.pairs.neighbors import distinct_rows, nearest, neighbor_graph
from liefit.learn.pairs.pca import principal_axes
from liefit.learn.warp import registration
from liefit.learn.warp.fields import LIGHT, Fields
from liefit.learn.warp.preprocessor import BRIGHTNESS, SHAPE
from liefit.learn.warp.registration import Linear
from liefit.learn.warp.settings import WarpSettings

SKETCH_SIZE = 50  # principal components in which neighbours are found
SKETCH_SAMPLE = 3000
RIDGE = 0.01  # keeps clusters of images from drifting apart; tuned on digits
SCENE_RIDGE = 1e-4  # one scene has no clusters to hold, and a ridge would shrink its motions
TOLERANCE = 1e-5
RENEWALS = 2  # of the graph, among normalised features
SHORTCUT_SAMPLE = 400
SHORTCUT_TRIAL = 150  # edges; where none of these is sound, no more are tried
N_HUBS = 16
HUBS_TRIED = 3
SHORTCUT_ROUNDS = 3
SHORTCUT_MISFIT = 0.15  # of its squared difference; unrelated images seldom align so well
LIGHT_ROUNDS = 6
LONGEST_STEP = 2  # of a log gain in one round
LLOYD_ROUNDS = 4
REFERENCE_PIXELS = 2**20  # of all prototypes together
# The nearest prototype alone often misplaces an image. These are tuned on training digits.
PROTOTYPES_TRIED = 6
TEMPLATES_TRIED = 4
SHARPNESS = 6
NEAR_SHARE = 0.03  # of the prototypes
TYPICAL_SAMPLE = 200
DIGIT_PIXELS = 1024  # larger images are placed as well by half as many tries


def compared(features: Array) -> Array:
    """Return the (n, d) rows by which neighbours are chosen."""
    return namespace(features).reshape(features[..., SHAPE], (features.shape[0], -1))


def sketch_axes(rows: Array) -> Array:
    return principal_axes(spaced(rows, SKETCH_SAMPLE), SKETCH_SIZE, exact_size=4 * SKETCH_SIZE)[0]


def sketched(features: Array) -> Array:
    axes = sketch_axes(compared(spaced(features, SKETCH_SAMPLE)))
    return mapped(lambda block: compared(block) @ axes.T, features)


def needed(fields: Fields, features: Array) -> Array:
    """Drop the brightness from the features, unless some field is of light."""
    return features if LIGHT in fields.components else features[..., :BRIGHTNESS]


def over_edges(fields: Fields, features: Array, edges: np.ndarray, rounds: int = 1) -> np.ndarray:
    """Return the (n, K) coordinates whose differences best match the strengths on the edges."""
    steps = registration.strengths(fields, features, features, edges, rounds)
    return least_squares(edges, steps, features.shape[0], RIDGE, TOLERANCE)


def over_graph(
    fields: Fields, features: Array, edges: np.ndarray, search: str = "auto"
) -> np.ndarray:
    """Solve over the edges, and again among the normalised features, whose neighbours are truer."""
    coordinates = _with_shortcuts(fields, features, edges)
    for _ in range(RENEWALS):
        normalised = registration.normalised(fields, features, coordinates)
        rows = sketched(normalised)
        if len(distinct_rows(to_numpy(rows))[0]) < 2:
            break
        graph = neighbor_graph(rows, WarpSettings.n_neighbors, search)
        coordinates += _with_shortcuts(fields, normalised, edges_of(graph))
    return coordinates


def with_light_from_mean(fields: Fields, features: Array, coordinates: np.ndarray) -> np.ndarray:
    """Replace the coordinates of light by a Poisson regression of each image on the mean.

    A shadow's edge passes for a motion between neighbours, so that a graph loses track of a lamp.
    """
    lit = fields.used[:, LIGHT]
    lights = Fields(to_numpy(fields.values)[lit])
    still = to_numpy(registration.normalised(fields, features, coordinates * ~lit))
    mean = np.maximum(still[..., BRIGHTNESS].mean(axis=0), 0) + registration.DARK

    def work(rows: slice) -> np.ndarray:
        seen = np.maximum(still[rows, ..., BRIGHTNESS], 0) + registration.DARK
        amounts = np.zeros((len(seen), len(lights)), np.float32)
        for _ in range(LIGHT_ROUNDS):
            roots = np.sqrt(mean * np.exp(lights.summed(amounts, LIGHT)))
            tangent, misfit = np.reshape([roots, seen / roots - roots], (2, len(seen), -1))
            gram, pull = registration.moments(lights, Linear({LIGHT: tangent}, misfit))
            step = (np.linalg.pinv(gram, rcond=1e-4, hermitian=True) @ pull[..., None])[..., 0]
            longest = np.abs(lights.summed(step, LIGHT)).max(axis=(1, 2))
            amounts += step / np.maximum(longest / LONGEST_STEP, 1)[:, None]
        return amounts

    changed = coordinates.copy()
    changed[:, lit] = in_blocks(work, len(still), mean.size)
    return changed


def _with_shortcuts(fields: Fields, features: Array, edges: np.ndarray) -> np.ndarray:
    far, leaps = shortcuts(fields, features, edges)
    steps = registration.strengths(fields, features, features, edges, 1)
    edges = np.r_[edges, far]
    one_scene = len(far) > min(features.shape[0], SHORTCUT_SAMPLE)  # a third of those tried
    ridge = SCENE_RIDGE if one_scene else RIDGE
    return least_squares(edges, np.r_[steps, leaps], features.shape[0], ridge, TOLERANCE)


def shortcuts(fields: Fields, features: Array, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find long edges that the fields explain, and return them with their strengths.

    Images of one scene form chains, whose links are mostly noise and which the ridge would shrink.
    """
    some = np.random.default_rng(0).permutation(np.unique(edges))[:SHORTCUT_SAMPLE]
    hubs = some[:N_HUBS]
    rows = compared(take(features, some))
    near_hubs = nearest(rows[: len(hubs), :], min(HUBS_TRIED, len(hubs)), rows)[0]
    far = np.stack([hubs[near_hubs].ravel(), some.repeat(near_hubs.shape[1])], axis=1)
    for tried in (far[HUBS_TRIED * len(hubs) :][:SHORTCUT_TRIAL], far):
        if len(tried):
            leaps, after = registration.tried(fields, features, features, tried, SHORTCUT_ROUNDS)
            starts, ends = (compared(take(features, side)) for side in tried.T)
            sound = after < SHORTCUT_MISFIT * to_numpy(squared_norms(ends - starts))
            if not sound.any():
                break
    return tried[sound], leaps[sound]


def embed(fields: Fields, features: np.ndarray, method: str) -> np.ndarray:
    """Return coordinates from the images' own neighbours. Duplicates share their place."""
    first, places = distinct_rows(compared(features))
    if len(first) == 1:
        return np.zeros((len(features), len(fields)))
    features = needed(fields, features)[first]
    rows = sketched(features)
    graph = neighbor_graph(rows, WarpSettings.n_neighbors)
    if method == "graph":
        return over_graph(fields, features, edges_of(graph))[places]
    edges = tree_edges(rows, graph)
    coordinates = summed(edges, registration.strengths(fields, features, features, edges, 2))
    return (coordinates - coordinates.mean(axis=0))[places]


@dataclass(frozen=True)
class ReferenceSet:
    """Averages of similar training images, which place a new one as well as the images would."""

    prototypes: np.ndarray  # (m, h, w, planes), as they came
    coordinates: np.ndarray  # (m, K), of the prototypes
    templates: np.ndarray  # (m', h, w, planes), normalised

    @classmethod
    def from_features(
        cls,
        fields: Fields,
        features: Array,
        coordinates: np.ndarray,
        most: int,
        rng: np.random.Generator,
    ) -> "ReferenceSet":
        room = min(len(coordinates) // LEAST_AVERAGED, REFERENCE_PIXELS // math.prod(fields.size))
        count = max(1, min(most, room))
        normalised = to_numpy(registration.normalised(fields, features, coordinates))
        features = to_numpy(features)
        groups = _averaging(features, count, rng)
        templates = _averaged(_averaging(normalised, count // 3 + 1, rng), normalised)
        return cls(_averaged(groups, features), groups @ coordinates, templates)

    def place(self, fields: Fields, features: Array) -> np.ndarray:
        """Return (n, K) coordinates: from the nearest prototypes, then refined on the templates."""
        features = needed(fields, features)
        thinning = 1 if math.prod(fields.size) <= DIGIT_PIXELS else 2
        prototypes = like(self.prototypes, features)
        count = PROTOTYPES_TRIED // thinning
        rough = _from_nearest(fields, prototypes, self.coordinates, features, count)
        normalised = registration.normalised(fields, features, rough)
        templates = like(self.templates, features)
        origins = np.zeros((len(self.templates), len(fields)))
        count = TEMPLATES_TRIED // thinning
        return rough + _from_nearest(fields, templates, origins, normalised, count)

    def fits(self, features: np.ndarray) -> np.ndarray:
        """Correlate each image's edges with near prototypes', less if a turned copy does better.

        The very nearest is left out, since stray images have prototypes of their own.
        """
        known = self._edges
        rank = round((1 - NEAR_SHARE) * (len(known) - 1))

        def work(rows: slice) -> np.ndarray:
            turned = (np.rot90(features[rows, ..., SHAPE], k, (1, 2)) for k in range(4))
            edges = np.concatenate([_unit_edges(resize(x, features.shape[1:3])) for x in turned])
            near = np.partition(edges @ known.T, rank)[:, rank].reshape(4, -1)
            return near[0] - 2 * (near.max(axis=0) - near[0])

        return in_blocks(work, len(features), 4 * math.prod(features.shape[1:3]))

    @cached_property
    def typical_fit(self) -> float:
        """The median of `fits` among the prototypes, each of which is judged by the others."""
        some = spaced(self._edges, TYPICAL_SAMPLE)
        rank = max(0, round((1 - NEAR_SHARE) * (len(self._edges) - 2)))
        return float(np.median(np.sort(some @ self._edges.T)[:, rank]))

    @cached_property
    def _edges(self) -> np.ndarray:
        return _unit_edges(self.prototypes[..., SHAPE].astype(np.float32))


def _unit_edges(shapes: np.ndarray) -> np.ndarray:
    """Return edges as unit rows, at every other pixel, which is enough and four times as fast."""
    planes = edge_planes(np.ascontiguousarray(shapes[:, None]))
    rows = planes[..., ::2, ::2].reshape(len(shapes), -1)
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-12)


def _from_nearest(
    fields: Fields, known: Array, coordinates: np.ndarray, features: Array, count: int
) -> np.ndarray:
    """Average the places that the `count` nearest known images give, weighted by their fit."""
    count = min(count, len(coordinates))
    neighbors = nearest(compared(known), count, compared(features))[0]
    indices = np.stack([neighbors.ravel(), np.arange(len(neighbors)).repeat(count)], axis=1)
    steps, misfits = registration.tried(fields, known, features, indices, 1)
    misfits = misfits.reshape(-1, count, 1) + 1e-12
    weights = (misfits.min(axis=1, keepdims=True) / misfits) ** SHARPNESS
    places = coordinates[neighbors] + steps.reshape(*neighbors.shape, -1)
    return (places * weights).sum(axis=1) / weights.sum(axis=1)


def _averaging(features: np.ndarray, count: int, rng: np.random.Generator) -> sparse.csr_array:
    """Return rows that average k-means clusters, but none that could give an image away."""
    rows = sketched(features)
    centres = rows[rng.permutation(len(rows))[:count]]
    for _ in range(LLOYD_ROUNDS):
        labels = nearest(centres, 1, rows)[0][:, 0]
        sizes = np.bincount(labels)
        weights = (1 / sizes[labels]).astype(np.float32)
        means = sparse.csr_array((weights, (labels, np.arange(len(rows)))))
        means = means[sizes >= LEAST_AVERAGED]
        centres = means @ rows
    return means


def _averaged(means: sparse.csr_array, features: np.ndarray) -> np.ndarray:
    """Average the features, in the precision of a model file."""
    rows = means @ features.reshape(len(features), -1)
    return rows.reshape(-1, *features.shape[1:]).astype(np.float16)
