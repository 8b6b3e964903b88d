"""What sets of clicked points say about the thing's shape, and about its two hands."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from liefit.align.annotate.missing import median_known
from liefit.align.frames import mapped, turn
from liefit.align.similarity import box_side, fit_robustly, fit_similarity

# A set is symmetric if its mirror image misses it by under this share of its side, and exchanging
# points brings it this many times nearer. The second pair is for a face that is turned.
SYMMETRIES = ((0.065, 2.0), (0.085, 4.5))
CLEARLY_MIRRORED = 0.4  # of the plain miss, which the mirrored one must be under
SWAPPED = 3.0  # times nearer to each other's places than to their own, for two swapped points
N_SUSPECTS = 4  # of a picture's points, which lie furthest from their usual places
LEAST_SWAP = 0.06  # of the side; two nearer points may cross by chance
TOLERANCE = 0.1  # of the side, beyond which a point counts little in a fit


def known(points: np.ndarray) -> np.ndarray:
    return points[~np.isnan(points[:, 0])]


def flipping_swaps(points: np.ndarray) -> bool:
    """Tell whether the points' mirror image lies on them with some exchanged, as two eyes are."""
    centred = known(points) - known(points).mean(axis=0)
    side = box_side(centred)
    if len(centred) < 3:
        return False
    misses = []
    for angle in np.radians(np.arange(0, 360, 3)):
        mirrored = centred @ turn(angle, 1, mirrored=True).T
        distances = np.linalg.norm(mirrored[:, None] - centred, axis=2)
        misses.append(
            (distances[linear_sum_assignment(distances)].mean(), distances.diagonal().mean())
        )
    exchanged, in_order = min(misses)
    return any(
        exchanged < share * side and in_order > gain * exchanged + 0.01 * side
        for share, gain in SYMMETRIES
    )


def is_mirrored(shape: np.ndarray, points: np.ndarray) -> bool | None:
    """Tell whether `points` are a mirror image of `shape`, or None if they cannot say."""
    if len(known(shape + points)) < 3:
        return None
    floor = 0.02 * box_side(points)
    plain, mirrored = (
        np.nanmean(np.linalg.norm(mapped(pose_of(shape, points, side), shape) - points, axis=1))
        + floor
        for side in (False, True)
    )
    if min(plain, mirrored) > min(CLEARLY_MIRRORED * max(plain, mirrored), 5 * floor):
        return None
    return bool(mirrored < plain)


def swaps(clicks: Mapping[int, np.ndarray]) -> Iterator[tuple[int, int, int]]:
    """Yield each picture and pair of its points that lie where other pictures have each other."""
    first = max(clicks.values(), key=lambda points: len(known(points)))
    hands = [False] if flipping_swaps(first) else [False, True]
    laid = {}
    for index, points in clicks.items():
        # A few corrections are the worst points of an odd shape, and no evidence of a swap.
        if len(known(first + points)) > max(3, len(known(first)) / 2):
            options = [
                mapped(np.linalg.inv(pose_of(first, points, side)), points) for side in hands
            ]
            laid[index] = min(options, key=lambda own: np.nanmedian(np.abs(own - first)))
    for index, own in laid.items() if len(laid) > 1 else ():
        usual = median_known([p for other, p in laid.items() if other != index or len(laid) > 2])
        before = _misses(usual, own)
        worst = np.argsort(-np.nan_to_num(before))[:N_SUSPECTS]
        for j, k in combinations(sorted(worst.tolist()), 2):
            mended = own.copy()
            mended[[j, k]] = own[[k, j]]
            after = _misses(usual, mended)
            apart = np.linalg.norm(own[j] - own[k])
            back_in_place = apart > max(SWAPPED * after[[j, k]].max(), LEAST_SWAP * box_side(usual))
            if back_in_place and np.nansum(before - after) > max(apart, 4 * np.nanmedian(after)):
                yield index, j, k


def _misses(shape: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(
        mapped(np.linalg.inv(pose_of(shape, points, False)), points) - shape, axis=1
    )


def pose_of(shape: np.ndarray, points: np.ndarray, mirrored: bool) -> np.ndarray:
    return fit_robustly(shape, points, mirrored, TOLERANCE * float(box_side(shape)) + 1e-9)


def superimposed(shape: np.ndarray, sets: Iterable[np.ndarray]) -> np.ndarray:
    """Return each set of (p, 2) points after the similarity that takes it nearest to `shape`."""
    return np.array(
        [
            mapped(fit_similarity(points, shape, False), points)
            if len(known(shape + points)) > 2
            else points
            for points in sets
        ]
    )
