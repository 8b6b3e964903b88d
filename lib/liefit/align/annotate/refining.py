"""Warps of the annotated part, by congealing its edges from where the regression put it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from liefit.align.congealing import Level, agreement, bend_deviations, congeal, register
from liefit.align.frames import Frame, Thumbnail, mapped
from liefit.align.images import Images
from liefit.align.progress import with_progress
from liefit.align.similarity import box_side
from liefit.align.template import BLOCK, JUDGED_SIDE, MOST_MEMBERS
from liefit.align.warps import Warps, cosine_counts
from liefit.backend import blocks
from liefit.backend.streaming import spaced

SURROUNDINGS = 1.3  # of the frame's sides, which are kept of a picture
THUMBNAIL_SIDE = 512
SAME_PART = 0.06  # of its side, which is half of what the surroundings leave to spare
COARSEST = 32  # cells
SURE = 0.5  # of the median confidence
START_ERROR = 0.015  # of the frame's side, by which the points that start a warp may miss
Cuttings = dict[int, tuple[np.ndarray, Thumbnail]]  # by picture, each with its corners


def thumbnails_around(
    images: Images, warps: Warps, indices: Sequence[int], kept: Cuttings, side: int = THUMBNAIL_SIDE
) -> list[Thumbnail]:
    """Return the part of each picture that its warp's frame covers, in grey.

    One that is `kept` serves again if it is about the same part.
    """
    frame = warps.frame
    signs = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    corners = frame.centre + SURROUNDINGS * signs * frame.sides / 2

    def kept_or_cut(place: int) -> tuple[np.ndarray, Thumbnail]:
        index, box = indices[place], mapped(warps.poses[place], corners)
        if index in kept and np.abs(kept[index][0] - box).max() < SAME_PART * box_side(box):
            return kept[index]
        return box, cut(index, box)

    def cut(index: int, box: np.ndarray) -> Thumbnail:
        image, shrunk = images[index]
        size = np.array([image.height, image.width])
        box = box / shrunk
        top, left = np.clip(box.min(axis=0), 0, np.maximum(size - 8, 0)).astype(int).tolist()
        bottom, right = np.clip(box.max(axis=0), (top + 8, left + 8), size).astype(int).tolist()
        grey = np.asarray(image.crop((left, top, right, bottom)).convert("F"))
        part = Thumbnail.from_planes([grey], (shrunk * len(grey), shrunk * len(grey.T)), side)
        return replace(part, corner=(shrunk * top, shrunk * left))

    cuttings = with_progress("Refining", kept_or_cut, range(len(warps)), images.watcher)
    kept.update(zip(indices, cuttings, strict=True))
    return [thumbnail for _, thumbnail in cuttings]


def warps_through(
    frame: Frame, poses: np.ndarray, shape: np.ndarray, points: np.ndarray, bend: float
) -> Warps:
    """Return the likeliest warps that take a (p, 2) `shape` near each picture's points."""
    counts = cosine_counts(frame)
    shares = (shape - frame.centre) / frame.sides + 0.5
    down, across = (np.cos(np.pi * np.outer(shares[:, k], np.arange(counts[k]))) for k in (0, 1))
    basis = (down[:, :, None] * across[:, None, :]).reshape(len(shape), -1)
    variances = (bend_deviations(frame, counts, bend).ravel() * max(frame.sides) / 2) ** 2
    velocities = []
    for pose, own in zip(poses, points, strict=True):
        bends = mapped(np.linalg.inv(pose), own) - shape
        known = ~np.isnan(bends[:, 0])
        covariances = variances * basis[known]
        noise = (START_ERROR * max(frame.sides)) ** 2 * np.eye(known.sum())
        weights = np.linalg.solve(covariances @ basis[known].T + noise, bends[known])
        velocities.append((weights.T @ covariances).reshape(2, *counts))
    return Warps(frame, poses, np.array(velocities))


def members_among(confidences: np.ndarray, unlike: Sequence[int]) -> np.ndarray:
    """Return the pictures that make the template: those in which the thing was surely found."""
    sure = confidences >= min(SURE * np.median(confidences), np.sort(confidences)[-2:][0])
    sure[list(unlike)] = False
    return spaced(np.flatnonzero(sure), MOST_MEMBERS)


def coarsely(
    thumbnails: Sequence[Thumbnail],
    start: Warps,
    members: np.ndarray,
    sure: np.ndarray,
    bend: float,
    device: str,
) -> Warps:
    """Congeal on the coarsest grid, which mends poor starts. It would spoil the `sure` ones."""
    if sure.all():
        return start
    warps = refine(thumbnails, start, members, (COARSEST,), bend, device)[0]
    warps.poses[sure], warps.velocities[sure] = start.poses[sure], start.velocities[sure]
    return warps


def refine(
    thumbnails: Sequence[Thumbnail],
    start: Warps,
    members: np.ndarray,
    sides: Sequence[int],
    bend: float,
    device: str,
) -> tuple[Warps, np.ndarray]:
    """Congeal the `members`, register the others to them, and return all warps and their fits."""
    others = np.setdiff1d(np.arange(len(start)), members)
    own = [thumbnails[i] for i in members]
    warps, targets = congeal(own, start[members], "smooth", sides, None, device, bend)
    judged = max(side for side in sides if side <= JUDGED_SIDE)
    judge = targets[sides.index(judged)]
    fits = [agreement(*Level(own, warps, judged).seen(warps), judge, np.ones(len(own), bool))]
    for rows in blocks(len(others), 1, BLOCK):
        own = [thumbnails[i] for i in others[rows]]
        later = register(own, start[others[rows]], "smooth", targets, device, bend)
        fits.append(
            agreement(*Level(own, later, judged).seen(later), judge, np.zeros(len(own), bool))
        )
        warps = warps.joined([later])
    order = np.argsort(np.concatenate([members, others]))
    return warps[order], np.concatenate(fits)[order]
