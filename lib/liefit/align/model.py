"""A fitted aligner: its template, and the pictures that made it."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock

import numpy as np

from liefit.align.alignment import Alignment
from liefit.align.common import best_matches, common_matcher
from liefit.align.congealing import Level
from liefit.align.describing import MapViewer, Viewer, network_describer
from liefit.align.images import Images
from liefit.align.kinds import require_one_kind
from liefit.align.matching import Matcher, unit_rows
from liefit.align.modes import SIDE, Modes
from liefit.align.search import square_of
from liefit.align.settings import AlignerSettings
from liefit.align.squares import SquarePixels, square_size, stretches
from liefit.align.template import MOST_MEMBERS, Placement, Template, pose_range, unit_for
from liefit.align.views import View, views_of
from liefit.align.warping import warp_image
from liefit.backend.streaming import spaced
from liefit.imaging.weights import Unavailable, fallback_notice
from liefit.io.collection import Collection
from liefit.io.dataset import Picture
from liefit.io.pixels import with_channels
from liefit.io.units import white_for

MOST_AVERAGED = 64  # pictures in the template's image
# The least median fit of a collection that has one. Unrelated photographs reach about 0.5 on edges.
COMMON_SHAPE = {"edges": 0.6, "descriptors": 0.3}
SAME_PLACE = 0.1  # of the frame's side
COMPARED_SIDE = 128  # cells of the grid on which pictures are compared with each other


@dataclass(frozen=True)
class AlignerModel:
    settings: AlignerSettings
    template: Template
    image: np.ndarray  # (H, W[, c]) shades of `white`, in half precision
    white: float
    fitted: Alignment
    digests: list[str]  # of the fitted pictures
    modes: Modes

    @classmethod
    def from_pictures(
        cls, pictures: Collection, settings: AlignerSettings, reference: int | Collection | None
    ) -> "AlignerModel":
        """`reference` is the place of one of the pictures, or else a further one."""
        count = len(pictures)
        order = np.arange(count)
        if count > MOST_MEMBERS:
            order = np.random.default_rng(settings.random_state).permutation(order)
        everyone, anchor = pictures, reference
        if isinstance(reference, Collection):
            everyone, anchor = Collection([*pictures.members, *reference.members]), count
        if isinstance(anchor, int):
            order = np.concatenate([[anchor], order[order != anchor]])
        ordered = SquarePixels(everyone[order].members)
        views = views_of(ordered, settings)
        template, placement = _template(ordered, views, settings, None if anchor is None else 0)
        rows = np.argsort(order)[:count]
        views, placement = [views[row] for row in rows], placement[rows]
        alignment = _alignment(template, pictures, views, placement)
        members = np.argsort(-alignment.fits, kind="stable")[: max(2, np.sum(~alignment.outliers))]
        positives = [index for index in members if not placement.negatives[index]]
        averaged = spaced(np.array(positives or members), MOST_AVERAGED)
        image, white = _average(alignment, pictures, averaged)
        modes = Modes.from_warps(placement.warps[members], template.targets[-1], template.size)
        digests = [view.thumbnail.digest for view in views]
        return cls(settings, template, image, white, alignment, digests, modes)

    @property
    def has_common_shape(self) -> bool:
        return _has_common_shape(self.template, self.fitted.fits)

    def align(self, pictures: Collection) -> Alignment:
        """Align pictures. One that was fitted, whatever its name now, gets the warp that it had."""
        squared = SquarePixels(pictures.members)
        views = views_of(squared, self.settings)
        known = {digest: row for row, digest in enumerate(self.digests)}
        rows = np.array([known.get(view.thumbnail.digest, -1) for view in views])
        new = np.flatnonzero(rows < 0)
        rows[new] = len(self.digests) + np.arange(len(new))
        unknown = [views[i] for i in new]
        if unknown and (matcher := self.template.matcher):
            unknown = _matched(unknown, _viewer(squared[new], unknown, self.settings), matcher)
        negatives = np.zeros(len(self.fitted), bool)
        fitted = Placement(self.fitted.square_warps, self.fitted.fits, negatives)
        placement = fitted.joined(self.template.place(unknown, self.settings.device))
        return _alignment(self.template, pictures, views, placement[rows])


def _template(
    pictures: Collection, views: list[View], settings: AlignerSettings, anchor: int | None
) -> tuple[Template, Placement]:
    """Make the template by edges, or by descriptors where those are asked for or edges fail."""

    def made(views: list[View], matcher: Matcher | None) -> tuple[Template, Placement]:
        template, first = Template.from_views(views[:MOST_MEMBERS], settings, anchor, matcher)
        return template, first.joined(template.place(views[MOST_MEMBERS:], settings.device))

    def by_descriptors() -> tuple[Template, Placement]:
        viewer = _viewer(pictures, views, settings)
        unit = unit_for(views[:MOST_MEMBERS], settings)
        squares = [square_of(view.thumbnail.size, unit) for view in views]
        matcher = common_matcher(viewer, squares, pose_range(settings))
        return made(_matched(views, viewer, matcher), matcher)

    if settings.features == "pretrained":
        return by_descriptors()
    template, placement = made(views, None)
    if views[0].descriptors is not None:
        # A user's descriptors may bear little turning, so edges are kept where the two agree.
        matched, its_placement = by_descriptors()
        if _has_common_shape(template, placement.fits) and _agree(its_placement, placement):
            return template, placement
        return matched, its_placement
    advice = " If they are one kind, use features='pretrained' (--features)."
    require_one_kind(_likeness(views, placement[:MOST_MEMBERS]), pictures.names, advice)
    if settings.features == "auto" and not _has_common_shape(template, placement.fits):
        try:
            return by_descriptors()
        except Unavailable as error:
            warnings.warn(fallback_notice(error), stacklevel=4)
    return template, placement


def _viewer(pictures: Collection, views: list[View], settings: AlignerSettings) -> Viewer:
    if views[0].descriptors is not None:
        return MapViewer(Images(pictures), [view.descriptors for view in views])
    return Viewer(Images(pictures), network_describer(settings.weights, settings.device))


def _matched(views: list[View], viewer: Viewer, matcher: Matcher) -> list[View]:
    pairs = zip(views, best_matches(viewer, matcher), strict=True)
    return [replace(view, match=match) for view, match in pairs]


def _likeness(views: list[View], placement: Placement) -> np.ndarray:
    """Return the cosines between the edges of the first pictures, as they lie on the template."""
    pairs = zip(views, placement.negatives, strict=False)
    thumbnails = [(view.inverted() if negative else view).thumbnail for view, negative in pairs]
    features = Level(thumbnails, placement.warps, COMPARED_SIDE).seen(placement.warps)[0]
    rows = unit_rows(features.reshape(len(features), -1))
    return rows @ rows.T


def _agree(first: Placement, second: Placement) -> bool:
    """Tell whether the middle of the first's frame is one place of the second's template."""
    frame = first.warps.frame
    middles = np.linalg.inv(second.warps.poses) @ first.warps.poses @ np.r_[frame.centre, 1]
    apart = np.linalg.norm(middles - np.median(middles, axis=0), axis=1)
    return bool(np.median(apart) < SAME_PLACE * max(frame.sides))


def _has_common_shape(template: Template, fits: np.ndarray) -> bool:
    return bool(np.median(fits) >= COMMON_SHAPE["descriptors" if template.matcher else "edges"])


def _alignment(
    template: Template, pictures: Collection, views: list[View], placement: Placement
) -> Alignment:
    """Take a placement of pictures with square pixels back to their own pixels."""
    square_sizes = np.array([view.thumbnail.size for view in views])
    sizes = square_sizes.copy()
    for index, header in enumerate(pictures.headers):
        if square_size(header) != header.upright_size:
            sizes[index] = header.upright_size
    warps = replace(placement.warps, poses=stretches(square_sizes, sizes) @ placement.warps.poses)
    fits = placement.fits
    poses = warps.affine_parts(template.targets[-1].edge_shares(template.frame.grid_size(SIDE)))
    outliers = fits < template.least_fit
    return Alignment(
        warps, template.size, pictures.names, poses, sizes, fits, outliers, square_sizes
    )


def _average(
    alignment: Alignment, pictures: Collection, members: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the mean of the aligned pictures, each where it has pixels, and its white."""
    total = np.zeros((*alignment.template_size, 1), np.float32)
    count = total.copy()
    whites = []
    lock = Lock()

    def add(place: int, picture: Picture) -> None:
        nonlocal total, count
        mapping = partial(alignment.warps.to_picture, int(members[place]))
        values = picture.values if picture.alpha is None else pictures.shades(picture)
        white = (
            picture.white
            if picture.alpha is None and picture.white > 1
            else white_for(values.max())
        )
        image = warp_image(values, mapping, alignment.template_size, fill=np.nan)
        valid = ~np.isnan(image[..., :1])
        image = np.nan_to_num(image, copy=False)
        image /= white
        with lock:
            whites.append(1 if pictures.are_files else white)
            total = total + (image if total.shape[2] == 1 else with_channels(image, total.shape[2]))
            count += valid

    pictures[members].map(add)
    seen = count[..., 0] > 0
    total /= np.maximum(count, 1)
    total[~seen] = np.median(total[seen][::17], axis=0)
    return (total[..., 0] if total.shape[2] == 1 else total).astype(np.float16), float(max(whites))
