"""Pairwise registration: the strengths between two images, by Gauss-Newton from both ends."""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from liefit.backend import Array, clip, like, namespace, squared_norms, take, to_numpy
from liefit.backend.threads import in_blocks
from liefit.imaging.fields import HALVINGS
from liefit.imaging.sampling import resample
from liefit.learn.families.passes.strengths import solve_strengths
from liefit.learn.warp.fields import LIGHT, Fields, unit_tangents
from liefit.learn.warp.preprocessor import BRIGHTNESS, SHAPE

RIDGE = 0.02  # on the strengths; the result hardly depends on it
DARK = 0.02  # added to a brightness before its logarithm is taken


@dataclass(frozen=True)
class Linear:
    """Pairs whose (n, d) differences should be Σ_c field_c · feature_c."""

    tangents: dict[int, Array]  # (n, d) by component
    differences: Array


def moved(fields: Fields, features: Array, strengths: Array, halvings: int = HALVINGS) -> Array:
    """Move (n, h, w, planes) features by (n, K) strengths."""
    xp = namespace(features)
    features = resample(features, fields.displacement(strengths, features[..., SHAPE], halvings))
    features = xp.moveaxis(fields.blurred(xp.moveaxis(features, 3, 1), strengths), 1, 3)
    if features.shape[3] > BRIGHTNESS and fields.acts(LIGHT, strengths):
        features[..., BRIGHTNESS] *= xp.exp(fields.summed(strengths, LIGHT))
    return features


def halfway(fields: Fields, starts: Array, ends: Array, strengths: Array) -> tuple[Array, Array]:
    """Move both sides half way, each in one midpoint step, which is enough between neighbours."""
    return moved(fields, starts, strengths / 2, 0), moved(fields, ends, -strengths / 2, 0)


def shape_differences(starts: Array, ends: Array, components: list[int]) -> Linear:
    first = starts[..., SHAPE]
    second = ends[..., SHAPE]
    tangents = unit_tangents((first + second) / 2, components)
    return Linear({c: _flat(tangent) for c, tangent in tangents.items()}, _flat(second - first))


def light_differences(starts: Array, ends: Array) -> Linear:
    """Linearise a gain, exactly at any size. A pixel that is black in either image is ignored."""
    xp = namespace(starts)
    first, second = (clip(_flat(features[..., BRIGHTNESS]), low=0.0) for features in (starts, ends))
    middle = xp.sqrt(first * second)
    return Linear({LIGHT: middle}, middle * xp.log((second + DARK) / (first + DARK)))


def moments(fields: Fields, pairs: Linear) -> tuple[Array, Array]:
    """Return JᵀJ (n, K, K) and Jᵀδ (n, K), by one product for each pair of components."""
    xp = namespace(pairs.differences)
    count = len(fields)
    values = xp.reshape(fields.values, (count, 5, -1))
    tangents = pairs.tangents.items()
    projections = sum((ones * pairs.differences) @ values[:, c, :].T for c, ones in tangents)
    gram = 0
    for a, b in combinations_with_replacement(pairs.tangents, 2):
        both = np.outer(fields.used[:, a], fields.used[:, b])
        first, second = np.nonzero(np.triu(both) if a == b else both)
        products = take(values[:, a, :], first) * take(values[:, b, :], second)
        spread = np.zeros((len(first), count, count), np.float32)
        spread[np.arange(len(first)), first, second] += 1
        spread[np.arange(len(first)), second, first] += (a != b) | (first != second)
        entries = (pairs.tangents[a] * pairs.tangents[b]) @ products.T
        gram = gram + xp.tensordot(entries, like(spread, entries), axes=1)
    return gram, projections


def regress(fields: Fields, pairs: Linear, taken: Array = None) -> Array:
    """Return (n, K) strengths under the unsquared loss, for pairs already moved by `taken`."""
    xp = namespace(pairs.differences)
    gram, projections = moments(fields, pairs)
    energies = squared_norms(pairs.differences)
    if taken is not None:
        back = (gram @ taken[:, :, None])[:, :, 0]
        energies = energies + xp.sum(taken * (2 * projections + back), axis=1)
        projections = projections + back
    # In the length of a pair's own tangents, so that one ridge suits any contrast.
    n_acting = int(fields.used[:, list(pairs.tangents)].any(axis=1).sum())
    unit = xp.linalg.trace(gram) / n_acting + 1e-20
    energies = clip(energies / unit, low=0.0)
    scaled = (gram / unit[:, None, None], projections / unit[:, None], energies)
    return solve_strengths(*scaled, RIDGE, "norm")[0]


def align(fields: Fields, starts: Array, ends: Array, rounds: int) -> Array:
    """Return (n, K) strengths. The tangents should be about as long as a typical difference."""
    components = [c for c in fields.components if c != LIGHT]
    amounts = None
    met = (starts, ends)
    for turn in range(rounds if components else 0):
        if turn:
            met = halfway(fields, starts, ends, amounts)
        amounts = regress(fields, shape_differences(*met, components), amounts)
    if LIGHT not in fields.components:
        return amounts
    # Light comes last, where the images have met, since an edge out of place would pass for it.
    light = regress(fields, light_differences(*met))
    return light if amounts is None else amounts + light


def strengths(
    fields: Fields, starts: Array, ends: Array, indices: np.ndarray, rounds: int
) -> np.ndarray:
    """Return the (n, K) strengths from starts[indices[:, 0]] to ends[indices[:, 1]]."""

    def work(rows: slice) -> Array:
        return align(fields, take(starts, indices[rows, 0]), take(ends, indices[rows, 1]), rounds)

    return to_numpy(in_blocks(work, len(indices), math.prod(fields.size)))


def tried(
    fields: Fields, starts: Array, ends: Array, indices: np.ndarray, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `strengths`, and the squared difference in shape that is left after them."""

    def work(rows: slice) -> Array:
        pairs = (take(starts, indices[rows, 0]), take(ends, indices[rows, 1]))
        amounts = align(fields, *pairs, rounds)
        first, second = (side[..., : SHAPE + 1] for side in pairs)
        first, second = halfway(fields, first, second, amounts)
        left = squared_norms(_flat(second - first))
        return namespace(amounts).concat([amounts, left[:, None]], axis=1)

    results = to_numpy(in_blocks(work, len(indices), math.prod(fields.size))).astype(float)
    return results[:, :-1], results[:, -1]


def normalised(fields: Fields, features: Array, coordinates: np.ndarray) -> Array:
    back = like(-coordinates, features)

    def work(rows: slice) -> Array:
        return moved(fields, features[rows, ...], back[rows, :])

    return in_blocks(work, len(coordinates), math.prod(fields.size))


def explained(fields: Fields, starts: np.ndarray, ends: np.ndarray) -> float:
    """Return the share of the squared differences in shape that the tangents span.

    If all fields are of light, the differences are those in brightness.
    """
    components = [c for c in fields.components if c != LIGHT]

    def work(rows: slice) -> np.ndarray:
        met = (starts[rows], ends[rows])
        pairs = shape_differences(*met, components) if components else light_differences(*met)
        gram, projections = (a.astype(float) for a in moments(fields, pairs))
        amounts = np.linalg.pinv(gram, rcond=1e-6, hermitian=True) @ projections[:, :, None]
        spanned = (amounts[:, :, 0] * projections).sum(axis=1)
        return np.c_[spanned, squared_norms(pairs.differences)]

    part, whole = in_blocks(work, len(starts), math.prod(fields.size)).sum(axis=0)
    return float(part / (whole or 1))


def metric(fields: Fields, features: Array, plane: int) -> np.ndarray:
    """Return the (K, K) mean products of the tangents on one plane of the features."""
    tangents = unit_tangents(features[..., plane], fields.components)
    ones = np.stack([to_numpy(_flat(tangent)) for tangent in tangents.values()]).astype(float)
    products = np.einsum("anp,bnp->abp", ones, ones) / ones.shape[1]
    values = to_numpy(fields.values).reshape(len(fields), 5, -1)[:, list(tangents)]
    return np.tensordot(np.einsum("kap,abp->kbp", values, products), values, ((1, 2), (1, 2)))


def _flat(planes: Array) -> Array:
    return namespace(planes).reshape(planes, (planes.shape[0], -1))
