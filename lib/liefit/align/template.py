"""A template from a collection, and any picture's warp onto it. The stages are in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from liefit.align.common import middle_and_side
from liefit.align.congealing import ROUNDS, Level, Target, agreement, congeal, register
from liefit.align.frames import Frame, Thumbnail, affine, centre_of, mapped, parts_of, turn
from liefit.align.matching import Matcher
from liefit.align.search import PoseRange, Search, SearchImage, find_poses, square_of
from liefit.align.settings import AlignerSettings
from liefit.align.views import View
from liefit.align.warps import Warps
from liefit.backend import blocks, to_numpy
from liefit.imaging.sampling import WHOLE

MOST_MEMBERS = 100  # pictures that make the template; the others are aligned to it
BLOCK = 32  # pictures that are registered together
JUDGED_SIDE = 64  # cells of the grid on which a fit is measured
MATCHED_PART = 0.75  # of the side of what was matched; the outline around it would mislead a warp
# A picture is an outlier if its fit is under the median by both of these.
OUTLIER_DEVIATIONS = 3.5
OUTLIER_SHARE = 0.2
LEAST_FIT = 0.1  # whatever the others'


@dataclass(frozen=True)
class Placement:
    """How some pictures lie on a template."""

    warps: Warps
    fits: np.ndarray
    negatives: np.ndarray  # whether each is dark where the template is light

    def __getitem__(self, rows: Any) -> "Placement":
        return Placement(self.warps[rows], self.fits[rows], self.negatives[rows])

    def joined(self, others: Sequence["Placement"]) -> "Placement":
        return Placement(
            self.warps.joined([other.warps for other in others]),
            np.concatenate([part.fits for part in (self, *others)]),
            np.concatenate([part.negatives for part in (self, *others)]),
        )


@dataclass(frozen=True)
class Template:
    size: tuple[int, ...]
    frame: Frame  # the part that matters
    kind: str  # of warp
    unit: float | None  # half of every picture's square, where no picture may be scaled
    to_square: np.ndarray  # from the template's places to those of the finder
    finder: Search | Matcher  # of each picture's pose
    targets: list[Target]
    least_fit: float = 0.0

    @classmethod
    def from_views(
        cls,
        views: Sequence[View],
        settings: AlignerSettings,
        anchor: int | None,
        matcher: Matcher | None,
    ) -> tuple["Template", Placement]:
        """Make a template. It takes the frame and the shape of the `anchor`, if there is one."""
        template, poses, negatives = _posed(views, settings, anchor, matcher)
        views = _positive(views, negatives)
        thumbnails = [view.thumbnail for view in views]
        sides = sides_for(template.frame)
        warps = Warps.posed(template.frame, poses)
        warps = congeal(thumbnails, warps, settings.warp, sides[:2], anchor, settings.device)[0]
        coarse = template._around(thumbnails, warps, sides[:2], settings.device)
        fits = coarse._fits(views, warps, are_members=True)
        belongs = fits >= min(least_fit(fits), np.sort(fits)[-2])
        belongs |= np.arange(len(views)) == anchor

        members, strays = np.flatnonzero(belongs), np.flatnonzero(~belongs)
        thumbnails = [thumbnails[i] for i in members]
        anchor = None if anchor is None else int(np.searchsorted(members, anchor))
        warps = warps[members]
        warps = congeal(thumbnails, warps, settings.warp, sides[1:], anchor, settings.device)[0]
        template = template._around(thumbnails, warps, sides, settings.device)
        fits = template._fits([views[i] for i in members], warps, are_members=True)
        others = template.place([views[i] for i in strays], settings.device)
        placement = Placement(warps, fits, negatives[members]).joined(others)
        placement = placement[np.argsort(np.concatenate([members, strays]))]
        return replace(template, least_fit=least_fit(placement.fits)), placement

    @cached_property
    def matcher(self) -> Matcher | None:
        return self.finder if isinstance(self.finder, Matcher) else None

    def place(self, views: Sequence[View], device: str) -> list[Placement]:
        """Align pictures to the template as it is, a block at a time."""
        return [self._place(views[rows], device) for rows in blocks(len(views), 1, BLOCK)]

    def _place(self, views: Sequence[View], device: str) -> Placement:
        if isinstance(self.finder, Search):
            images = [SearchImage(view.thumbnail, self.unit) for view in views]
            in_squares, negatives = self.finder.poses(images)
        else:
            in_squares, negatives = _matched(views, self.unit, self.kind)
        views = _positive(views, negatives)
        poses = _squares(views, self.unit) @ in_squares @ self.to_square
        thumbnails = [view.thumbnail for view in views]
        start = Warps.posed(self.frame, poses)
        warps = register(thumbnails, start, self.kind, self.targets, device)
        return Placement(warps, self._fits(views, warps, are_members=False), negatives)

    def _around(
        self, thumbnails: Sequence[Thumbnail], warps: Warps, sides: Sequence[int], device: str
    ) -> "Template":
        """Return the template with the targets that these pictures give."""
        levels = (Level(thumbnails, warps, side, device) for side in sides)
        targets = (Target.from_edges(*level.seen(warps)) for level in levels)
        on_host = [Target(to_numpy(target.mean), to_numpy(target.weights)) for target in targets]
        return replace(self, targets=on_host)

    def _fits(self, views: Sequence[View], warps: Warps, are_members: bool) -> np.ndarray:
        """Return each fit, from 0 to 1. A member of the template is compared with the others."""
        if self.matcher:
            return np.clip([view.match.fit for view in views if view.match], 0, 1)
        target = [t for t in self.targets if max(t.weights.shape) <= JUDGED_SIDE][-1]
        level = Level([view.thumbnail for view in views], warps, max(target.weights.shape))
        return agreement(*level.seen(warps), target, np.full(len(views), are_members))


def sides_for(frame: Frame) -> list[int]:
    """Return the sides of the grids, from coarse to as fine as the pictures are."""
    return [side for side in ROUNDS if side <= max(JUDGED_SIDE, 1.2 * max(frame.sides))]


def least_fit(fits: np.ndarray) -> float:
    median = np.median(fits)
    deviation = 1.48 * np.median(np.abs(fits - median))
    margin = max(OUTLIER_DEVIATIONS * deviation, OUTLIER_SHARE * median)
    return float(max(LEAST_FIT, median - margin))


def pose_range(settings: AlignerSettings) -> PoseRange:
    degrees = 180 if settings.rotation == "auto" else settings.rotation
    if settings.warp == "shift":
        return PoseRange(0, settings.mirror is True, scales=False)
    return PoseRange(degrees, settings.mirror, scales=settings.warp != "rigid")


def unit_for(views: Sequence[View], settings: AlignerSettings) -> float | None:
    return None if pose_range(settings).scales else _usual_side(views) / 2


def _posed(
    views: Sequence[View], settings: AlignerSettings, anchor: int | None, matcher: Matcher | None
) -> tuple[Template, np.ndarray, np.ndarray]:
    """Return a template with no targets yet, each picture's pose, and which are negatives."""
    unit = unit_for(views, settings)
    finder: Search | Matcher
    if matcher:
        finder = matcher
        in_squares, negatives = _matched(views, unit, settings.warp)
    else:
        images = [SearchImage(view.thumbnail, unit) for view in views]
        narrow = settings.rotation == "auto"
        finder, in_squares, negatives = find_poses(
            images, pose_range(settings), narrow, anchor == 0
        )
    poses = _squares(views, unit) @ in_squares
    if anchor is None:
        angles = np.abs(parts_of(in_squares)[0])
        upright = np.array([view.thumbnail.size for view in views])[angles <= angles.min() + 0.3]
        shape = np.median(upright / upright.max(axis=1, keepdims=True), axis=0)
        size = tuple(np.rint(_usual_side(views) * shape / shape.max()).astype(int).tolist())
        from_square = affine(np.median(parts_of(poses)[1]) * np.eye(2), centre_of(size))
    else:
        size = views[anchor].thumbnail.size
        from_square = poses[anchor]
    frame = Frame.covering(size, settings.crop or WHOLE)
    if matcher and not settings.crop:
        probe = matcher.probes[0]
        middle, side = middle_and_side(mapped(from_square, probe.places), probe.weights)
        frame = Frame(tuple(middle.tolist()), (MATCHED_PART * side, MATCHED_PART * side))
    to_square = np.linalg.inv(from_square)
    template = Template(size, frame, settings.warp, unit, to_square, finder, [])
    return template, poses @ to_square, negatives


def _matched(views: Sequence[View], unit: float | None, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the matches' poses within the squares, as far as that kind of warp has them."""
    poses = np.linalg.inv(_squares(views, unit)) @ [v.match.pose for v in views if v.match]
    angles, scales, mirrored = parts_of(poses)
    if kind == "shift":
        angles = np.zeros_like(angles)
    if unit:
        scales = np.ones_like(scales)
    linear = list(map(turn, angles, scales, mirrored))
    return affine(linear, poses[:, :2, 2]), np.zeros(len(views), bool)


def _squares(views: Sequence[View], unit: float | None) -> np.ndarray:
    return np.array([square_of(view.thumbnail.size, unit) for view in views])


def _positive(views: Sequence[View], negatives: np.ndarray) -> list[View]:
    pairs = zip(views, negatives, strict=True)
    return [view.inverted() if negative else view for view, negative in pairs]


def _usual_side(views: Sequence[View]) -> float:
    return float(np.median([max(view.thumbnail.size) for view in views]))
