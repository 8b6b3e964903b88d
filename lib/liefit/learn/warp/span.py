"""From pairs of features to fields that span their differences: a convex problem for each kind."""

import math
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import numpy as np

from liefit.backend import Array, like, namespace, squared_norms, take, to_numpy, total
from liefit.backend.streaming import spaced
from liefit.backend.threads import in_blocks
from liefit.learn.families.passes.problem import State
from liefit.learn.linear.settings import Settings
from liefit.learn.linear.span import solve_factored
from liefit.learn.pairs.differences import Pairs
from liefit.learn.pairs.pca import inverse_root
from liefit.learn.solvers.certificate import Certificate
from liefit.learn.solvers.checkpoint import Checkpoint, Result
from liefit.learn.solvers.lbfgs import descend
from liefit.learn.warp import registration
from liefit.learn.warp.coordinates import shortcuts
from liefit.learn.warp.family import Smooth
from liefit.learn.warp.fields import ACROSS, COMPONENTS, DOWN, Fields
from liefit.learn.warp.preprocessor import BRIGHTNESS, SHAPE
from liefit.learn.warp.settings import SINGLE_KINDS, WarpSettings

MOST_PAIRS = 5000  # enough for a field, which has about a hundred numbers
MOST_VALUES = 2**24  # of those pairs together
REFITS = 2  # Gauss-Newton rounds after the convex stage
REFIT_STEPS = 6
METRIC_SAMPLE = 500
MOTION = COMPONENTS["motion"]


def fit_fields(
    features: Array,
    indices: np.ndarray,
    kinds: dict[str, int],
    settings: WarpSettings,
    checkpoint: Checkpoint,
) -> tuple[Fields, dict[str, Certificate]]:
    """Fit the fields (motion, thickness, blur, light), with each smooth kind's certificate.

    Within a kind their tangents are orthogonal, and as long as a typical difference.
    """
    size = features.shape[1:3]
    indices = spaced(indices, min(MOST_PAIRS, MOST_VALUES // math.prod(size)))
    starts, ends = (take(features, side) for side in indices.T)
    solver = partial(_solver_settings, settings)
    certificates = {}

    def learn(kind: str, work: Callable[..., tuple[Fields, Certificate]], known: Fields) -> Fields:
        def run() -> Result:
            fields, certificate = work(known, features, indices, solver(kinds[kind]), checkpoint)
            return {"values": fields.values}, asdict(certificate)

        arrays, certificate = checkpoint.once(kind, run)
        certificates[kind] = Certificate(**certificate)
        return Fields(like(arrays["values"], features))

    fields = _constants([kind for kind in SINGLE_KINDS if kinds.get(kind)], starts, ends)
    if kinds.get("motion"):
        fields = learn("motion", _with_motion, fields)
    if kinds.get("light"):
        fields = learn("light", _with_light, fields)
    return fields, certificates


def _solver_settings(settings: WarpSettings, count: int) -> Settings:
    shared = {"penalty", "tol", "max_iter", "max_rank", "random_state", "verbose"}
    return Settings(n_transformations=count, **settings.model_dump(include=shared))


def _constants(kinds: list[str], starts: Array, ends: Array) -> Fields:
    components = [COMPONENTS[kind][0] for kind in kinds]
    pairs = registration.shape_differences(starts, ends, components)
    values = np.zeros((len(kinds), 5, *starts.shape[1:3]), np.float32)
    for k, component in enumerate(components):
        values[k, component] = _length(pairs.differences) / _length(pairs.tangents[component])
    return Fields(like(values, starts))


def _with_motion(
    constants: Fields,
    features: Array,
    indices: np.ndarray,
    settings: Settings,
    checkpoint: Checkpoint,
) -> tuple[Fields, Certificate]:
    xp = namespace(features)
    features = features[..., : SHAPE + 1]
    starts, ends = (take(features, side) for side in indices.T)
    plain = registration.shape_differences(starts, ends, MOTION + constants.components)
    unit = _length(plain.differences)
    left = plain.differences
    for component in constants.components:  # or motion would be spent on imitating them
        feature = plain.tangents[component]
        amounts = xp.sum(feature * left, axis=1) / (squared_norms(feature) + 1e-20)
        left = left - amounts[:, None] * feature
    pairs = Pairs(xp.stack([plain.tangents[c] for c in MOTION], axis=1) / unit, left / unit)
    family = Smooth.around(pairs.points, constants.size)
    state, certificate = _solved(family, pairs, settings, checkpoint)

    def fields_of(coefficients: Array) -> Fields:
        motion = _whitened(family.expand(coefficients), MOTION, starts, SHAPE, unit)
        return Fields(xp.concat([motion.values, constants.values]))

    far = shortcuts(fields_of(state.coefficients), features, indices)[0]
    starts, ends = (take(features, side) for side in np.r_[indices, far].T)
    for turn in range(REFITS):
        work = partial(_straightened, fields_of(state.coefficients), starts, ends, 1 + turn)
        rows = in_blocks(work, starts.shape[0], math.prod(constants.size)) / unit
        problem = family.pose(Pairs(rows[:, :2, :], rows[:, 2, :]), "norm")
        state = descend(problem, problem.evaluate(state.coefficients, state.penalty), REFIT_STEPS)
    return fields_of(state.coefficients), certificate


def _solved(
    family: Smooth, pairs: Pairs, settings: Settings, checkpoint: Checkpoint
) -> tuple[State, Certificate]:
    rng = np.random.default_rng(settings.random_state)
    return solve_factored(family.pose(pairs, "norm"), pairs, settings, rng, checkpoint)


def _straightened(fields: Fields, starts: Array, ends: Array, rounds: int, rows: slice) -> Array:
    """Return (n, 3, d): two slopes where the pairs meet, and the difference for motion to fit."""
    xp = namespace(starts)
    amounts = registration.align(fields, starts[rows, ...], ends[rows, ...], rounds)
    sides = registration.halfway(fields, starts[rows, ...], ends[rows, ...], amounts)
    met = registration.shape_differences(*sides, MOTION)
    slopes = xp.stack([met.tangents[c] for c in MOTION], axis=1)
    velocity = xp.reshape(fields.summed(amounts, slice(DOWN, ACROSS + 1)), slopes.shape)
    differences = met.differences + xp.sum(velocity * slopes, axis=1)
    return xp.concat([slopes, differences[:, None, :]], axis=1)


def _with_light(
    known: Fields, features: Array, indices: np.ndarray, settings: Settings, checkpoint: Checkpoint
) -> tuple[Fields, Certificate]:
    xp = namespace(features)
    starts, ends = (take(features, side) for side in indices.T)

    def aligned(rows: slice) -> Array:
        met = (starts[rows, ...], ends[rows, ...])
        if len(known):
            met = registration.halfway(known, *met, registration.align(known, *met, REFITS))
        linear = registration.light_differences(*met)
        return xp.stack([*linear.tangents.values(), linear.differences], axis=1)

    rows = in_blocks(aligned, starts.shape[0], math.prod(known.size))
    unit = _length(rows[:, 1, :])
    pairs = Pairs(rows[:, :1, :] / unit, rows[:, 1, :] / unit)
    family = Smooth.around(pairs.points, known.size)
    state, certificate = _solved(family, pairs, settings, checkpoint)
    generators = family.expand(state.coefficients)
    light = _whitened(generators, COMPONENTS["light"], starts, BRIGHTNESS, unit)
    return Fields(xp.concat([known.values, light.values])), certificate


def _whitened(
    generators: Array, components: list[int], features: Array, plane: int, unit: float
) -> Fields:
    values = np.zeros((generators.shape[0], 5, *features.shape[1:3]), np.float32)
    values[:, components] = to_numpy(generators).reshape(-1, len(components), *values.shape[2:])
    # The polish leaves a field that no pair uses very short.
    values /= np.abs(values).max(axis=(1, 2, 3), keepdims=True) + 1e-30
    fields = Fields(like(values, features))
    gram = registration.metric(fields, spaced(features, METRIC_SAMPLE), plane)
    gram += (1e-4 * np.trace(gram) / len(gram) or 1.0) * np.eye(len(gram))
    return fields.mixed(unit * inverse_root(gram))


def _length(rows: Array) -> float:
    """Return the root mean square length of the rows."""
    return math.sqrt(total(squared_norms(rows)) / rows.shape[0]) or 1.0
