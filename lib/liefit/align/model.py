"""A fitted aligner: its template, and the pictures that made it."""

import warnings
from dataclasses import dataclass
from functools import partial
from threading import Lock

import numpy as np

from liefit.align.alignment import Alignment
from liefit.align.modes import SIDE, Modes
from liefit.align.settings import AlignerSettings
from liefit.align.template import BLOCK, MOST_MEMBERS, Template
from liefit.align.views import View, views_of
from liefit.align.warping import warp_image
from liefit.align.warps import Warps
from liefit.backend import blocks
from liefit.backend.streaming import spaced
from liefit.io.collection import Collection
from liefit.io.dataset import Picture
from liefit.io.pixels import with_channels
from liefit.io.units import white_for

MOST_AVERAGED = 64  # pictures in the template's image
# The least median fit of a collection that has one. Unrelated photographs reach about 0.5 on edges.
COMMON_SHAPE = {"edges": 0.6, "descriptors": 0.35}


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
        views = views_of(pictures, settings)
        order = np.arange(len(views))
        if len(views) > MOST_MEMBERS:
            order = np.random.default_rng(settings.random_state).permutation(order)
        extra = views_of(reference, settings) if isinstance(reference, Collection) else []
        if isinstance(reference, int):
            order = np.r_[reference, order[order != reference]]
        first = extra + [views[i] for i in order[:MOST_MEMBERS]]
        template, warps, fits = Template.from_views(
            first, settings, None if reference is None else 0
        )
        later, later_fits = _registered(
            template, [views[i] for i in order[MOST_MEMBERS:]], settings
        )
        rows = len(extra) + np.argsort(order)
        alignment = _alignment(
            template, pictures, views, warps.joined([later])[rows], np.r_[fits, later_fits][rows]
        )
        _warn_of_no_common_shape(alignment, template, settings)
        members = np.argsort(-alignment.fits, kind="stable")[: max(2, np.sum(~alignment.outliers))]
        image, white = _average(alignment, pictures, spaced(members, MOST_AVERAGED))
        modes = Modes.from_warps(alignment.warps[members], template.targets[-1], template.size)
        return cls(
            settings,
            template,
            image,
            white,
            alignment,
            [view.thumbnail.digest for view in views],
            modes,
        )

    def align(self, pictures: Collection) -> tuple[Alignment, list[View]]:
        """A picture that was fitted, whatever its name now, gets the warp that it had."""
        views = views_of(pictures, self.settings, described=False)
        known = {digest: row for row, digest in enumerate(self.digests)}
        rows = np.array([known.get(view.thumbnail.digest, -1) for view in views])
        new = np.flatnonzero(rows < 0)
        rows[new] = len(self.digests) + np.arange(len(new))
        unknown = [views[i] for i in new]
        if self.template.matcher and self.settings.features == "pretrained":
            unknown = views_of(pictures[new], self.settings)
        warps, fits = _registered(self.template, unknown, self.settings)
        warps = self.fitted.warps.joined([warps])[rows]
        return _alignment(
            self.template, pictures, views, warps, np.r_[self.fitted.fits, fits][rows]
        ), views


def _registered(
    template: Template, views: list[View], settings: AlignerSettings
) -> tuple[Warps, np.ndarray]:
    parts = [views[rows] for rows in blocks(len(views), 1, BLOCK)]
    warps = [template.warps(part, settings.device) for part in parts]
    fits = [
        template.fits(part, own, np.zeros(len(own), bool))
        for part, own in zip(parts, warps, strict=True)
    ]
    return template.warps([], "cpu").joined(warps), np.concatenate([[], *fits])


def _alignment(
    template: Template, pictures: Collection, views: list[View], warps: Warps, fits: np.ndarray
) -> Alignment:
    sizes = np.array([view.thumbnail.size for view in views])
    poses = warps.affine_parts(template.targets[-1].edge_shares(template.frame.grid_size(SIDE)))
    outliers = fits < template.least_fit
    return Alignment(warps, template.size, pictures.names, poses, sizes, fits, outliers)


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


def _warn_of_no_common_shape(
    alignment: Alignment, template: Template, settings: AlignerSettings
) -> None:
    least = COMMON_SHAPE["descriptors" if template.matcher else "edges"]
    if (median := np.median(alignment.fits)) < least:
        advice = "For photographs with backgrounds, use features='pretrained' (--features)."
        warnings.warn(
            f"These pictures show no common shape: their median fit is {median:.2f}, and under "
            f"{least} the template and the poses may mean nothing. "
            + (advice if settings.features == "edges" else "Align each kind of thing apart."),
            stacklevel=4,
        )
