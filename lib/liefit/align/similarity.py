"""Similarities between sets of points: a turn, a scale, a shift and perhaps a mirror."""

import numpy as np

from liefit.align.frames import affine, mapped, turn

REWEIGHTINGS = 4


def as_complex(points: np.ndarray, mirrored: bool = False) -> np.ndarray:
    """Return (…, 2) points as complex numbers, on which `turn` is a multiplication."""
    places = points[..., 0] + 1j * points[..., 1]
    return places.conj() if mirrored else places


def as_matrix(factor: complex, shift: complex, mirrored: bool) -> np.ndarray:
    return affine(turn(np.angle(factor).item(), abs(factor), mirrored), (shift.real, shift.imag))


def fit_similarity(
    source: np.ndarray, target: np.ndarray, mirrored: bool, weights: np.ndarray | float = 1.0
) -> np.ndarray:
    """Return the matrix that takes `source` nearest to `target`, leaving missing points out.

    Points that coincide fix no turn and no scale, and give a shift alone.
    """
    ours, theirs = as_complex(source, mirrored), as_complex(target)
    known = np.isfinite(ours + theirs)
    weights = np.broadcast_to(weights, known.shape)[known] + 1e-12
    ours, theirs = ours[known], theirs[known]
    our_centre, their_centre = (np.average(z, weights=weights) for z in (ours, theirs))
    spread = np.average(np.abs(ours - our_centre) ** 2, weights=weights)
    product = np.average((theirs - their_centre) * (ours - our_centre).conj(), weights=weights)
    factor = product / spread if min(spread, abs(product)) > 1e-9 else 1.0
    return as_matrix(factor, their_centre - factor * our_centre, mirrored)


def fit_robustly(
    source: np.ndarray, target: np.ndarray, mirrored: bool, tolerance: float
) -> np.ndarray:
    """As `fit_similarity`, but a point counts little if it misses by over `tolerance`.

    That is in the source's units.
    """
    matrix = fit_similarity(source, target, mirrored)
    for _ in range(REWEIGHTINGS):
        misses = np.linalg.norm(mapped(np.linalg.inv(matrix), target) - source, axis=1)
        matrix = fit_similarity(source, target, mirrored, 1 / (1 + (misses / tolerance) ** 2))
    return matrix


def box_side(points: np.ndarray) -> np.ndarray:
    """Return the longer side of the box of each set of (…, p, 2) points, some of them missing."""
    return np.max(np.fmax.reduce(points, axis=-2) - np.fmin.reduce(points, axis=-2), axis=-1)


def box_centre(points: np.ndarray) -> np.ndarray:
    return (np.fmax.reduce(points, axis=-2) + np.fmin.reduce(points, axis=-2)) / 2
