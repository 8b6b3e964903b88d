"""A template from a collection, and any picture's warp onto it. The stages, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from liefit.align.congealing import ROUNDS, Level, Target, agreement, congeal, register
from liefit.align.frames import Frame, Thumbnail, affine, centre_of, parts_of, turn
from liefit.align.matching import Matcher, best_poses
from liefit.align.search import PoseRange, SearchImage, TemplateBank, find_poses
from liefit.align.settings import AlignerSettings
from liefit.align.views import View
from liefit.align.warps import Warps
from liefit.backend import to_numpy
from liefit.imaging.sampling import WHOLE

MOST_MEMBERS = 100  # pictures that make the template; the others are aligned to it
BLOCK = 32  # pictures that are registered together
JUDGED_SIDE = 64  # cells of the grid on which a fit is measured
# A picture is an outlier if its fit is under the median by both of these.
OUTLIER_DEVIATIONS = 3.5
OUTLIER_SHARE = 0.2
LEAST_FIT = 0.1  # whatever the others'


@dataclass(frozen=True)
class Template:
    size: tuple[int, ...]
    frame: Frame  # the part that matters
    kind: str  # of warp
    allowed: PoseRange
    unit: float | None  # of every picture's square, where no picture may be scaled
    to_square: np.ndarray  # from the template's places to those of the search
    searched: np.ndarray  # the edges that the search looks for
    matcher: Matcher | None
    targets: list[Target]
    least_fit: float = 0.0

    @classmethod
    def from_views(
        cls, views: Sequence[View], settings: AlignerSettings, anchor: int | None
    ) -> tuple["Template", Warps, np.ndarray]:
        """Return a template of the `views`, their warps onto it, and their fits."""
        template, poses = _posed(views, settings, anchor)
        thumbnails = [view.thumbnail for view in views]
        sides = sides_for(template.frame)
        warps = Warps.posed(template.frame, poses)
        warps = congeal(thumbnails, warps, settings.warp, sides[:2], anchor, settings.device)[0]
        everyone = np.ones(len(views), bool)
        fits = template.around(thumbnails, warps, settings.device, 2).fits(views, warps, everyone)
        members = (fits >= min(least_fit(fits), np.sort(fits)[-2])) | (
            np.arange(len(views)) == anchor
        )

        kept = np.flatnonzero(members)
        thumbnails = [thumbnails[i] for i in kept]
        anchor = None if anchor is None else int(np.searchsorted(kept, anchor))
        kept_warps = congeal(
            thumbnails, warps[kept], settings.warp, sides[1:], anchor, settings.device
        )[0]
        template = template.around(thumbnails, kept_warps, settings.device)
        strays = template.warps(
            [views[i] for i in np.flatnonzero(~members).tolist()], settings.device
        )
        warps = kept_warps.joined([strays])[np.argsort(np.r_[kept, np.flatnonzero(~members)])]
        fits = template.fits(views, warps, members)
        return replace(template, least_fit=least_fit(fits)), warps, fits

    def around(
        self, thumbnails: Sequence[Thumbnail], warps: Warps, device: str, count: int | None = None
    ) -> "Template":
        """Return the template with these pictures' targets: all, or the `count` coarsest."""
        levels = (Level(thumbnails, warps, side, device) for side in sides_for(self.frame)[:count])
        targets = (Target.from_edges(*level.seen(warps)) for level in levels)
        return replace(
            self, targets=[Target(to_numpy(t.mean), to_numpy(t.weights)) for t in targets]
        )

    def warps(self, views: Sequence[View], device: str) -> Warps:
        if not views:
            return Warps.posed(self.frame, np.empty((0, 3, 3)))
        squares = [_square(view.thumbnail, self.unit) for view in views]
        if self.matcher:
            poses = [
                self.matcher.pose(v.descriptors, s) for v, s in zip(views, squares, strict=True)
            ]
        else:
            poses = list(self._bank.search(squares)[0])
        start = Warps.posed(
            self.frame, _in_pictures(squares, np.array(poses), self.allowed) @ self.to_square
        )
        return register([view.thumbnail for view in views], start, self.kind, self.targets, device)

    def fits(self, views: Sequence[View], warps: Warps, members: np.ndarray) -> np.ndarray:
        """Return each fit, from 0 to 1. Each of the `members` is compared with the others."""
        if self.matcher:
            squares = [_square(view.thumbnail, self.unit) for view in views]
            poses = (
                np.linalg.inv([s.to_picture for s in squares])
                @ warps.poses
                @ np.linalg.inv(self.to_square)
            )
            maps = [view.descriptors for view in views]
            return np.clip(
                [*map(self.matcher.agreement, maps, squares, poses, members * len(members))], 0, 1
            )
        target = [t for t in self.targets if max(t.weights.shape) <= JUDGED_SIDE][-1]
        level = Level([view.thumbnail for view in views], warps, max(target.weights.shape))
        return agreement(*level.seen(warps), target, members)

    @cached_property
    def _bank(self) -> TemplateBank:
        return TemplateBank(self.searched, self.allowed)


def sides_for(frame: Frame) -> list[int]:
    """Return the sides of the grids, from coarse to as fine as the pictures are."""
    return [side for side in ROUNDS if side <= max(JUDGED_SIDE, 1.2 * max(frame.sides))]


def least_fit(fits: np.ndarray) -> float:
    median = np.median(fits)
    deviation = 1.48 * np.median(np.abs(fits - median))
    return float(
        max(LEAST_FIT, median - max(OUTLIER_DEVIATIONS * deviation, OUTLIER_SHARE * median))
    )


def _posed(
    views: Sequence[View], settings: AlignerSettings, anchor: int | None
) -> tuple[Template, np.ndarray]:
    """Return a template with no targets yet, and each picture's pose."""
    sizes = np.array([view.thumbnail.size for view in views])
    longer = float(np.median(sizes.max(axis=1)))
    scales = settings.warp not in ("shift", "rigid")
    degrees = 180 if settings.rotation == "auto" else settings.rotation
    allowed = PoseRange(0 if settings.warp == "shift" else degrees, settings.mirror, scales)
    unit = None if scales else longer / 2
    squares = [_square(view.thumbnail, unit) for view in views]
    narrow = settings.rotation == "auto" and settings.warp != "shift"
    in_squares, searched, allowed = find_poses(squares, allowed, narrow, anchor)
    matcher = None
    if views[0].descriptors is not None:
        in_squares, matcher = best_poses([view.descriptors for view in views], squares, in_squares)
    poses = _in_pictures(squares, in_squares, allowed)
    if anchor is None:
        upright = sizes[
            np.abs(parts_of(in_squares)[0]) <= np.abs(parts_of(in_squares)[0]).min() + 0.3
        ]
        shape = np.median(upright / upright.max(axis=1, keepdims=True), axis=0)
        size = tuple(np.rint(longer * shape / shape.max()).astype(int).tolist())
        zoom = np.median(parts_of(poses)[1])
        to_square = np.linalg.inv(affine(zoom * np.eye(2), centre_of(size)))
    else:
        size = views[anchor].thumbnail.size
        to_square = np.linalg.inv(poses[anchor])
    frame = Frame.covering(size, settings.crop or WHOLE)
    if matcher and not settings.crop:
        frame = matcher.shared_frame(np.linalg.inv(to_square))
    return Template(
        size, frame, settings.warp, allowed, unit, to_square, searched, matcher, []
    ), poses @ to_square


def _square(thumbnail: Thumbnail, unit: float | None) -> SearchImage:
    return SearchImage(thumbnail, unit or max(thumbnail.size) / 2)


def _in_pictures(
    squares: Sequence[SearchImage], poses: np.ndarray, allowed: PoseRange
) -> np.ndarray:
    """Matches know no range, so it is imposed here."""
    angles, scales, mirrored = parts_of(poses)
    angles = angles if allowed.degrees else np.zeros_like(angles)
    scales = scales if allowed.scales else np.ones_like(scales)
    linear = list(map(turn, angles, scales, mirrored))
    return np.array([square.to_picture for square in squares]) @ affine(linear, poses[:, :2, 2])
