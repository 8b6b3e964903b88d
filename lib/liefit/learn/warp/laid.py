"""A model that lies on one spot of a picture. The model itself knows only its own frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from liefit.align.frames import mapped
from liefit.imaging.sampling import WHOLE, inverse, pixel_grid, planes_of, read_at
from liefit.learn.warp import borders
from liefit.learn.warp.model import WarpModel
from liefit.learn.warp.spots import Size, Spot

SHADES = ("light", "colour")  # the kinds that change values where they lie
POOR_FIT = 0.4  # of the typical fit; about 4% of held-out faces are under it


@dataclass(frozen=True)
class Laid:
    """Its methods take (n, H, W, c) images that share the spot, and (n, K) strengths."""

    model: WarpModel
    spot: Spot
    stretch: bool = False  # whether to stretch the border where a motion would read past it

    def framed(self, images: np.ndarray) -> tuple[WarpModel, np.ndarray]:
        """Return a model and images that suit each other, to measure the one by the other."""
        if self.spot.degrees is None:
            return self._on_picture, images
        return self.model, self.items(images)

    def items(self, images: np.ndarray) -> np.ndarray:
        """Return the images as training images would show them."""
        size = self.model.item_shape[:2]
        if self.spot.degrees is None:
            return np.moveaxis(planes_of(images, size, self.spot.box), 1, 3).clip(0)
        return np.array([self.spot.seen(image, size) for image in images])

    def place(self, images: np.ndarray, white: float) -> np.ndarray:
        model, images = self.framed(images)
        return model.place(images, white)

    def normalising(
        self, images: np.ndarray, white: float, only: Sequence[object] | None, relight: bool | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the coordinates, the strengths that undo them, and which images keep their light.

        Unless `only` or `relight` asks for it, an image that fits poorly is not relit, since its
        coordinates of light would paint the training images onto it.
        """
        model, images = self.framed(images)
        places = model.place(images, white)
        strengths = model.back_from(places, only)
        shades = np.isin(model.kinds, SHADES)
        kept = np.full(len(images), only is None and not relight and shades.any())
        if relight is None and kept.any():
            kept = model.likeness(images, white) < POOR_FIT
        strengths[np.ix_(kept, shades)] = 0
        return places, strengths, kept

    def move(
        self,
        images: np.ndarray,
        white: float,
        strengths: np.ndarray,
        look: bool | None = None,
        clip: bool = True,
        device: str = "cpu",
        seen: np.ndarray | None = None,
    ) -> np.ndarray:
        """As `WarpModel.move`."""
        if self.spot.degrees is None:
            moved = self._on_picture.move(images, white, strengths, look, clip, device, seen)
            return self._unstreaked(moved, strengths)
        model, patch = self._on_patch(images.shape[1:3])
        moved = images.astype(np.result_type(images, np.float32))
        moved = self._uncast.editor.tinted(moved, strengths, white, clip)  # the whole picture
        for index, image in enumerate(moved):
            judged = None if seen is None else patch.seen(seen[index], patch.grid_size(image.shape))
            move = partial(_move_one, model, white, strengths[index], look, clip, judged)
            bounds = min(0, image.min()), max(white, images[index].max())
            patch.change(image, move)
            if clip:
                image.clip(*bounds, out=image)
        return self._unstreaked(moved, strengths)

    def move_alpha(
        self, alpha: np.ndarray, strengths: np.ndarray, white: float, seen: np.ndarray
    ) -> np.ndarray:
        """Displace one (1, H, W) opacity as the image `seen` is displaced."""
        size = alpha.shape[1:]
        if self.spot.degrees is None:
            moved = self._on_picture.editor.move_alpha(alpha, strengths, white, seen)
        else:
            moved = read_at(alpha, pixel_grid(*size) + self._motion(strengths, size)[0])
        return self._unstreaked(moved[..., None], strengths)[..., 0]

    def shifts(self, strengths: np.ndarray, size: Size) -> np.ndarray:
        """Return the (n, 2, H, W) displacement of the motion alone, on images of `size`."""
        shifts = self._motion(strengths, size)
        if not self._stretches:
            return shifts
        return np.concatenate([borders.stretched_shifts(own[None]) for own in shifts])

    def move_points(self, points: np.ndarray, strengths: np.ndarray, size: Size) -> np.ndarray:
        """Move (n, p, 2) points, given as (x, y)."""
        if self.spot.degrees is None:
            return self._on_picture.editor.move_points(points, strengths, size)
        model, patch = self._on_patch(size)
        grid = patch.grid_size(size)
        matrix = patch.matrix(grid, size)
        starts = mapped(np.linalg.inv(matrix), points[..., ::-1])[..., ::-1]
        ends = model.editor.move_points(starts, strengths, grid)
        return mapped(matrix, ends[..., ::-1])[..., ::-1]

    @property
    def _stretches(self) -> bool:
        return self.stretch and self.model.preprocessor.ground is None  # a ground repeats unseen

    @property
    def _uncast(self) -> WarpModel:
        """A steered move's share of colour would be a cast over all that lies around the thing."""
        return self.model.without_tints(self.model.steered)

    @cached_property
    def _on_picture(self) -> WarpModel:
        if self.spot.box == WHOLE:
            return self.model
        return self._uncast.within(self.spot.box)

    def _on_patch(self, size: Size) -> tuple[WarpModel, Spot]:
        """Return the part of a picture that a move can change, and the model for that part."""
        if self.model.aligner:  # it was learned from whole pictures, with their background
            return self.model.without_tints(), self.spot
        model = self.model.with_margin
        box = model.editor.preprocessor.box
        return model.within(inverse(box)).without_tints(), self.spot.part(box, size)

    def _motion(self, strengths: np.ndarray, size: Size) -> np.ndarray:
        if self.spot.degrees is None:
            return self._on_picture.editor.shifts(strengths, size)
        model, patch = self._on_patch(size)
        grid = patch.grid_size(size)
        turn = patch.matrix(grid, size)[:2, :2].astype(np.float32)
        shifts = np.zeros((len(strengths), *size, 2), np.float32)
        for own, on_patch in zip(shifts, model.editor.shifts(strengths, grid), strict=True):
            patch.change(own, partial(np.add, np.moveaxis(on_patch, 0, 2) @ turn.T))
        return np.ascontiguousarray(np.moveaxis(shifts, 3, 1))

    def _unstreaked(self, moved: np.ndarray, strengths: np.ndarray) -> np.ndarray:
        for index in range(len(moved)) if self._stretches else ():
            shifts = self._motion(strengths[[index]], moved.shape[1:3])
            moved[index] = borders.stretched(moved[index], shifts)
        return moved


def _move_one(
    model: WarpModel,
    white: float,
    strengths: np.ndarray,
    look: bool | None,
    clip: bool,
    seen: np.ndarray | None,
    image: np.ndarray,
) -> np.ndarray:
    judged = None if seen is None else seen[None]
    return model.move(image[None], white, strengths[None], look, clip, seen=judged)[0]
