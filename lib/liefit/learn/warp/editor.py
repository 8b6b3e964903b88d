"""Fields applied to images, masks and points of any size."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from liefit.backend import Array, like, namespace, on_host, to_numpy
from liefit.backend import clip as bounded
from liefit.imaging.filters import smoothed
from liefit.imaging.sampling import (
    WHOLE,
    inverse,
    nearest,
    pixel_grid,
    resample,
    resize,
    weights_at,
)
from liefit.learn.warp import colour
from liefit.learn.warp.fields import BLUR, LIGHT, THICKNESS, Fields
from liefit.learn.warp.preprocessor import SHAPE, Preprocessor

KNEE = 0.7  # of white; past it, a region brightens ever more slowly
REGION = 1 / 24  # of the longer side
MARGIN = 0.35  # of the crop's side, over which the fields fade to nothing
APPEARANCE_FLOOR = 0.2  # of white, added before a gain so that black can brighten
POINT_ROUNDS = 3
CLEAN = 2.5  # the strength up to which a move looks like a real image


@dataclass(frozen=True)
class Editor:
    """All that a move needs. It holds no training image, and suits images of any size."""

    fields: Fields  # on the crop and its margin
    preprocessor: Preprocessor  # onto the same grid
    fade: np.ndarray  # (h, w): 1 within the crop
    tints: np.ndarray | None = None  # (K, 2, c): each transformation's gains of colour

    @classmethod
    def around(cls, fields: Fields, preprocessor: Preprocessor) -> "Editor":
        if preprocessor.box == WHOLE:
            return cls(fields, preprocessor, np.ones(preprocessor.size, np.float32))
        return cls.faded(fields, preprocessor)

    @classmethod
    def faded(cls, fields: Fields, preprocessor: Preprocessor) -> "Editor":
        """Extend the fields by a margin, over which they fade to nothing."""
        margins = [max(4, round(MARGIN * side)) for side in preprocessor.size]
        fade = np.outer(*map(_faded_ones, preprocessor.size, margins))
        padding = [(margin, margin) for margin in margins]
        padded = np.pad(fields.values, [(0, 0), (0, 0), *padding], mode="edge")
        # Repeating the edge would draw its detail out into streaks.
        values = fade * (fade**4 * padded + (1 - fade**4) * smoothed(padded, max(margins) / 2))
        left, top, right, bottom = preprocessor.box
        down = margins[0] * (bottom - top) / preprocessor.size[0]
        across = margins[1] * (right - left) / preprocessor.size[1]
        box = (left - across, top - down, right + across, bottom + down)
        wider = replace(preprocessor, size=(fade.shape[0], fade.shape[1]), box=box)
        return cls(Fields(values), wider, fade)

    def move(
        self,
        images: Array,
        strengths: np.ndarray,
        white: float,
        look: np.ndarray | None = None,
        clip: bool = True,
        seen: np.ndarray | None = None,
        unlit: np.ndarray | None = None,
    ) -> Array:
        """Move (n, H, W, c) float images by (n, K) strengths.

        Args:
            look: A log gain, (n, c, h', w').
            seen: What thickness and light should judge by, if not the images themselves.
            unlit: How far each of the (n, H, W) pixels keeps its own light and appearance.
        """
        xp = namespace(images)
        size = images.shape[1:3]
        seen = images if seen is None else seen
        images = self.tinted(images, strengths, white, clip)
        fields = self.fields if on_host(images) else Fields(like(self.fields.values, images))
        amounts = like(strengths, fields.values)
        displacement = self._displacement(fields, amounts, seen, white)
        limits = self._limits(images, white) if clip else None
        if fields.acts(BLUR, amounts):
            planes = xp.moveaxis(images, 3, 1)
            within = like(self._spread(self.fade, size), planes)
            planes = fields.blurred(planes, amounts, float(self._zoom(size).mean()), within)
            images = xp.moveaxis(planes, 1, 3)
        shifts = self.enlarged(displacement, size)
        lit: Array = 1.0
        if unlit is not None:
            lit = 1 - bounded(resample(like(unlit[..., None], shifts), shifts)[..., 0], 0.0, 1.0)
        gain = None
        if fields.acts(LIGHT, amounts):
            logs = fields.summed(amounts, LIGHT)
            if clip:
                logs = self._within_headroom(logs, seen, white, displacement)
            gain = xp.exp(self._spread(logs, size) * lit)
        moved = resample(images, shifts, gain, limits)
        return moved if look is None else self._with_appearance(moved, look, lit, white, limits)

    def tinted(self, images: Array, strengths: np.ndarray, white: float, clip: bool) -> Array:
        """Change the colour alone. That reaches past the crop, as a white balance does."""
        if self.tints is None or self.tints.shape[2] != images.shape[3]:
            return images
        if not (gains := np.tensordot(strengths, self.tints, 1)).any():
            return images
        changed = colour.tinted(images, gains, white * self.preprocessor.peak)
        if not clip:
            return changed
        top = self._limits(images, white)[:, 2, None, None, None]
        return namespace(images).minimum(changed, top)

    def move_alpha(
        self, alpha: np.ndarray, strengths: np.ndarray, white: float, seen: np.ndarray
    ) -> np.ndarray:
        """Displace (n, H, W) opacities as the images `seen` are displaced."""
        displacement = self._displacement(self.fields, strengths, seen, white)
        return resample(alpha[..., None], self.enlarged(displacement, alpha.shape[1:]))[..., 0]

    def move_mask(self, masks: np.ndarray, strengths: np.ndarray, fill: Any = None) -> np.ndarray:
        """Move (n, H, W, …) masks of any type, reading the nearest pixel."""
        size = masks.shape[1:3]
        return nearest(masks, pixel_grid(*size) + self.shifts(strengths, size), fill)

    def shifts(self, strengths: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        """Return the (n, 2, H, W) displacement of the motion alone, on images of `size`."""
        return self.enlarged(self.fields.motion(strengths), size)

    def move_points(
        self, points: np.ndarray, strengths: np.ndarray, size: tuple[int, ...]
    ) -> np.ndarray:
        """Move (n, p, 2) points, given as (x, y) with the first pixel's centre at 0."""
        starts = points[..., ::-1]
        forward = self.fields.motion(-strengths)
        ends = guess = starts + self._read(forward, starts, size)
        back = self.fields.motion(strengths)
        for _ in range(POINT_ROUNDS):  # towards the very place that reads the point's pixel
            source = ends + self._read(back, ends, size)
            ends = ends + guess - (source + self._read(forward, source, size))
        return ends[..., ::-1]

    def enlarged(self, displacement: Array, size: tuple[int, ...]) -> Array:
        """Convert a displacement from the grid's pixels to those of whole images of `size`."""
        zoom = like(self._zoom(size)[:, None, None], displacement)
        return self._spread(displacement * zoom, size)

    def _displacement(self, fields: Fields, strengths: Array, images: Array, white: float) -> Array:
        shapes = None
        if fields.acts(THICKNESS, strengths):
            features = self.preprocessor.features(to_numpy(images), white)
            shapes = like(features[..., SHAPE], strengths)
        return fields.displacement(strengths, shapes)

    def _limits(self, images: Array, white: float) -> Array:
        """Return each image's own range, which the cubic would overshoot, and white."""
        xp = namespace(images)
        highest = xp.max(images, axis=(1, 2, 3))
        top = bounded(highest, low=white * max(1, self.preprocessor.peak))
        return xp.stack([xp.min(images, axis=(1, 2, 3)), highest, top], axis=1)

    def _with_appearance(
        self, moved: Array, look: np.ndarray, lit: Array, white: float, limits: Array
    ) -> Array:
        """Apply the appearance a channel at a time, to spare memory on large photographs."""
        xp = namespace(moved)
        for c in range(moved.shape[3]):
            logs = look[:, c] if look.shape[1] == moved.shape[3] else look.mean(axis=1)
            gain = xp.expm1(self._spread(like(logs, moved), moved.shape[1:3]) * lit)
            floor = APPEARANCE_FLOOR * white * self.preprocessor.peak
            channel = moved[..., c] + gain * (moved[..., c] + floor)
            if limits is not None:
                lowest, _, top = xp.unstack(limits[:, None, None, :], axis=3)
                channel = xp.minimum(xp.maximum(channel, bounded(lowest, high=0.0)), top)
            moved[..., c] = channel
        return moved

    def _within_headroom(
        self, gain: Array, images: Array, white: float, displacement: Array
    ) -> Array:
        """Ease a log gain where its region nears white, so that the detail there survives."""
        xp = namespace(gain)
        brightest = reduce(np.maximum, np.moveaxis(to_numpy(images), 3, 0))[..., None]
        shades = self.preprocessor.planes(brightest, white)[:, 0]
        squares = (shades * min(1, self.preprocessor.peak)) ** 2
        sigma = REGION * max(self.preprocessor.size)
        levels = np.sqrt(smoothed(squares**2, sigma) / (smoothed(squares, sigma) + 1e-9))
        levels = bounded(resample(like(levels[..., None], gain), displacement)[..., 0], 1e-3, 0.99)
        knees = bounded(levels, low=KNEE)
        excess = bounded(levels * xp.exp(gain) - knees, low=0.0)
        eased = xp.log((knees + excess / (1 + excess / (1 - knees))) / levels)
        return xp.where((excess > 0) & (gain > 0), eased, gain)

    def _spread(self, planes: Array, size: tuple[int, ...]) -> Array:
        return resize(planes, size, inverse(self.preprocessor.box))

    def _zoom(self, size: tuple[int, ...]) -> np.ndarray:
        """Return how many of an image's pixels one of the grid's covers, down and across."""
        left, top, right, bottom = self.preprocessor.box
        return np.multiply(size, (bottom - top, right - left)) / self.preprocessor.size

    def _read(
        self, displacement: np.ndarray, places: np.ndarray, size: tuple[int, ...]
    ) -> np.ndarray:
        """Read the `enlarged` displacement at (n, p, 2) places, given down and across."""
        left, top, _, _ = self.preprocessor.box
        corner = np.multiply(size, (top, left))
        on_grid = np.nan_to_num((places + 0.5 - corner) / self._zoom(size) - 0.5)
        down, across = (
            weights_at(on_grid[..., axis].ravel(), side).reshape(*places.shape[:2], side)
            for axis, side in enumerate(self.preprocessor.size)
        )
        values = ((down[:, None] @ displacement) * across[:, None]).sum(axis=3)
        return values.swapaxes(1, 2) * self._zoom(size)


def _faded_ones(side: int, margin: int) -> np.ndarray:
    """Return ones that fade over a margin, to zero two pixels early, as a cubic reads that far."""
    ramp = np.sin(np.pi / 2 * np.arange(-1, margin - 1).clip(0) / (margin - 1)) ** 2
    return np.concatenate([ramp, np.ones(side), ramp[::-1]], dtype=np.float32)
