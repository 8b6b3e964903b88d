"""Annotations of a few pictures, carried to all through warps that are refined around them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from liefit.align.alignment import Alignment
from liefit.align.congealing import Level, Target, congeal, register
from liefit.align.frames import Frame, Thumbnail, moved, parts_of
from liefit.align.template import BLOCK, MOST_MEMBERS, sides_for
from liefit.align.warping import warp_image
from liefit.align.warps import Warps, nearest_affine
from liefit.backend import blocks
from liefit.backend.streaming import spaced
from liefit.imaging.filters import gradient, smoothed
from liefit.imaging.sampling import pixel_grid, read_at

FOCUS = 1.5  # the frame's sides, over those of what was annotated
LEAST_FOCUS = 0.3  # of the template's longer side, so that one point has some surroundings
MISFIT_SHARE = 0.25  # most of a misfit is appearance, and not a motion
NEARBY = 0.03  # of the frame's longer side: the surroundings by which a point is judged


def focus_on(places: np.ndarray, size: tuple[int, ...]) -> Frame:
    """Around (2, p) places of a template of that size, and within it."""
    lows, highs = np.nanmin(places, axis=1), np.nanmax(places, axis=1)
    sides = FOCUS * (highs - lows)
    sides = np.maximum(sides, max(0.6 * sides.max(), LEAST_FOCUS * max(size)))
    starts = np.clip((lows + highs - sides) / 2, -0.5, np.multiply(size, 1 - LEAST_FOCUS))
    stops = np.clip(
        (lows + highs + sides) / 2, np.multiply(size, LEAST_FOCUS), np.subtract(size, 0.5)
    )
    return Frame(tuple(((starts + stops) / 2).tolist()), tuple((stops - starts).tolist()))


def refined(
    alignment: Alignment, thumbnails: Sequence[Thumbnail], frame: Frame, kind: str, device: str
) -> Alignment:
    """With new warps, for which only `frame` counts."""
    poses = alignment.warps.poses
    if kind == "smooth":
        grid = moved(frame.from_grid((8, 8)), pixel_grid(8, 8))
        places = np.array([alignment.warps.to_picture(i, grid) for i in range(len(alignment))])
        poses = nearest_affine(grid, places, np.ones((8, 8)))
    start = Warps.posed(frame, poses)
    best_first = np.argsort(-alignment.fits, kind="stable")
    members, others = np.split(best_first, [np.clip(np.sum(~alignment.outliers), 2, MOST_MEMBERS)])
    warps, targets = congeal(
        [thumbnails[i] for i in members], start[members], kind, sides_for(frame), None, device
    )
    parts = (others[rows] for rows in blocks(len(others), 1, BLOCK))
    rest = [
        register([thumbnails[i] for i in part], start[part], kind, targets, device)
        for part in parts
    ]
    return replace(alignment, warps=warps.joined(rest)[np.argsort(best_first)])


def carry_points(
    alignment: Alignment,
    rough: Alignment,
    thumbnails: Sequence[Thumbnail],
    given: dict[int, np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """(n, p, 2) points, and each one's doubt in its picture's pixels.

    That adds the misfit around it, the annotated pictures' disagreement, and how far the point has
    moved from where the `rough` warps put it.
    """
    sources = list(given)
    clicked = np.array(list(given.values()))
    votes, earlier = (
        np.ma.masked_invalid(way[sources].points_to_template(clicked)) for way in (alignment, rough)
    )
    places = votes.mean(axis=0).filled(np.nan)
    points = alignment.points_from_template(places)
    disagreement = (votes.var(axis=0).sum(axis=1) / votes.count(axis=0)[:, 0]).filled(np.nan)
    unsure = _misfit_variances(alignment, thumbnails, np.nan_to_num(places).T[::-1, None])
    variances = unsure + unsure[sources].mean(axis=0) / len(sources) + disagreement
    moves = points - rough.points_from_template(earlier.mean(axis=0).filled(np.nan))
    scales = parts_of(alignment.warps.poses)[1][:, None]
    doubts = np.sqrt(variances * scales**2 + np.sum(moves**2, axis=2))
    points[sources] = np.where(np.isnan(clicked), points[sources], clicked)
    doubts[sources] *= np.isnan(clicked).any(axis=2)
    return points, doubts


def _misfit_variances(
    alignment: Alignment, thumbnails: Sequence[Thumbnail], places: np.ndarray
) -> np.ndarray:
    """(n, p), in the template's pixels: how far the misfit near each place could have moved it."""
    frame = alignment.warps.frame
    side = sides_for(frame)[-1]
    some = spaced(np.flatnonzero(~alignment.outliers | alignment.outliers.all()), BLOCK)

    def seen(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return Level([thumbnails[i] for i in rows], alignment.warps[rows], side).seen(
            alignment.warps[rows]
        )

    def nearby(planes: np.ndarray) -> np.ndarray:
        to_grid = np.linalg.inv(frame.from_grid(planes.shape[1:]))
        return read_at(smoothed(planes, NEARBY * side), moved(to_grid, places))[:, 0].clip(0)

    mean = Target.from_edges(*seen(some)).mean
    slopes = nearby(np.sum(np.square(gradient(mean)), axis=(0, 1))[None])
    parts = (np.arange(len(alignment))[rows] for rows in blocks(len(alignment), 1, BLOCK))
    misfits = np.concatenate(
        [nearby(np.sum((seen(rows)[0] - mean) ** 2, axis=1)) for rows in parts]
    )
    return MISFIT_SHARE * misfits / (slopes + 1e-3) * (max(frame.sides) / side) ** 2


def carry_mask(alignment: Alignment, given: dict[int, np.ndarray], index: int) -> np.ndarray:
    """For one picture: at each pixel, the label that most of the `given` masks have there."""
    if index in given:
        return given[index]
    size = tuple(alignment.sizes[index].tolist())

    def vote(source: int) -> np.ndarray:
        def mapping(places: np.ndarray) -> np.ndarray:
            return alignment.warps.to_picture(source, alignment.warps.to_template(index, places))

        return warp_image(np.atleast_3d(given[source]), mapping, size, labels=True)

    votes = np.array([vote(source) for source in sorted(given, key=lambda i: -alignment.fits[i])])
    support = np.array([(votes == one).all(axis=3).sum(axis=0, dtype=np.uint16) for one in votes])
    winners = np.take_along_axis(votes, support.argmax(axis=0)[None, ..., None], 0)
    return winners.reshape(*size, *next(iter(given.values())).shape[2:])
