"""Axes of motion that another sample gives again: the main warps of the images onto their mean.

Neighbours differ a little in every direction, so the pairs' lesser axes follow the sample. Their
leading one is firm, and on photographs holds what a mean cannot show, such as a smile.
"""

import numpy as np

from liefit.backend import Array, like, take, to_numpy
from liefit.backend.streaming import spaced
from liefit.imaging.fields import cosines
from liefit.imaging.filters import gradient
from liefit.learn.linear.disentangle import decorrelate
from liefit.learn.warp import coordinates, registration
from liefit.learn.warp.fields import ACROSS, DOWN, Fields
from liefit.learn.warp.preprocessor import SHAPE

# Tuned on other clothes and faces than those reported.
N_COSINES = 8  # along each side
STIFFNESS = 0.3  # of the Hessian's largest eigenvalue; with less, fewer axes are stable
ROUNDS = 2
MOST_IMAGES = 4000
SAMPLE = 500
LEAST_EXPLAINED = 0.7  # of what the pairs' own fields explain; under it, those fields are kept


def steadied(
    fields: Fields, features: Array, edges: np.ndarray, indices: np.ndarray, keep_leading: bool
) -> Fields | None:
    """Replace the motions, or all but the leading one. Return None if that loses too much."""
    values = to_numpy(fields.values)
    count = int(fields.used[:, DOWN].sum())
    shapes = features[..., : SHAPE + 1]
    some = to_numpy(spaced(shapes, MOST_IMAGES))
    sample = spaced(some, SAMPLE)
    warps = _main_warps(some, count)
    motions = Fields(values[:count])
    gram = registration.metric(motions, sample, SHAPE)
    if keep_leading:
        places = coordinates.over_edges(Fields(like(motions.values, shapes)), shapes, edges)
        kept = motions.mixed(decorrelate(places, gram)[:1]).values
        products = registration.metric(Fields(np.r_[kept, warps]), sample, SHAPE)
        alike = products[0, 1:] ** 2 / products.diagonal()[1:]
        warps = np.r_[kept, np.delete(warps, np.nan_to_num(alike).argmax(), axis=0)]
    products = registration.metric(Fields(warps), sample, SHAPE)
    if np.linalg.matrix_rank(products, rtol=1e-6) < count:
        return None
    orthonormal = np.linalg.inv(np.linalg.cholesky(products))
    steady = Fields(warps).mixed(orthonormal * np.sqrt(gram.diagonal().mean()))
    pairs = [to_numpy(take(shapes, side)) for side in spaced(indices, SAMPLE).T]
    after, before = (registration.explained(one, *pairs) for one in (steady, motions))
    if after < LEAST_EXPLAINED * before:
        return None
    return Fields(like(np.r_[steady.values, values[count:]], features))


def _main_warps(shapes: np.ndarray, count: int) -> np.ndarray:
    """Return the principal components of the warps onto the mean, found by Gauss-Newton steps."""
    basis = _smooth_motions(*shapes.shape[1:3])
    velocities = basis.values[:, [DOWN, ACROSS]].reshape(len(basis), 2, -1)
    weights = np.zeros((len(shapes), len(basis)), np.float32)
    for turn in range(ROUNDS):
        planes = (registration.normalised(basis, shapes, weights) if turn else shapes)[..., SHAPE]
        mean = planes.mean(axis=0)
        tangents = -np.sum(velocities * np.reshape(gradient(mean), (2, -1)), axis=1)
        hessian = tangents @ tangents.T
        ridge = STIFFNESS * np.linalg.eigvalsh(hessian)[-1] + 1e-12
        forces = (planes - mean).reshape(len(planes), -1) @ tangents.T - ridge * weights
        weights += np.linalg.solve(hessian + ridge * np.eye(len(basis)), forces.T).T
        weights -= weights.mean(axis=0)
    gram = registration.metric(basis, spaced(shapes, SAMPLE), SHAPE)
    return basis.mixed(decorrelate(weights, gram)[:count]).values


def _smooth_motions(height: int, width: int) -> Fields:
    """Return products of cosines as fields, each as large as the prior expects it."""
    down, across = (cosines(side, N_COSINES)[:-1] for side in (height, width))
    squares = np.arange(N_COSINES) ** 2
    waves = np.einsum("iy,jx,ij->ijyx", down, across, 1 / (1 + np.add.outer(squares, squares) / 4))
    values = np.zeros((2, N_COSINES**2, 5, height, width), np.float32)
    values[0, :, DOWN] = values[1, :, ACROSS] = waves.reshape(-1, height, width)
    return Fields(values.reshape(-1, 5, height, width))
