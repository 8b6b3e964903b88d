"""What a fit sees of an image: its shape and its brightness, at the working size."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from liefit.backend.threads import in_blocks
from liefit.imaging.features import local_contrast
from liefit.imaging.sampling import WHOLE, planes_of
from liefit.io.dataset import Box
from liefit.io.units import white_for, white_of
from liefit.learn.warp import colour

SHAPE, BRIGHTNESS = range(2)  # the planes of an image's features
CONTRAST_RADIUS = 1 / 16  # of the longer side
# A ground is plain if it covers a quarter of the image, in four images out of five.
GROUND_TOLERANCE = 0.05  # of an image's contrast
GROUND_SHARE = 0.25
UNEVEN_INK = 0.12  # the ink's standard deviation over its mean; it tells digits from clothes


@dataclass(frozen=True)
class Preprocessor:
    size: tuple[int, int]
    box: Box
    ground: tuple[float, ...] | None  # its colour, if the images lie on a plain one
    white: float  # of the training images' units
    peak: float  # their brightest value, as a share of white

    @classmethod
    def suited_to(
        cls, sample: np.ndarray, max_side: int, crop: Box | None, bit_depth: int | None = None
    ) -> "Preprocessor":
        """Choose the working size, the units and the ground, from some (n, H, W, c) images."""
        require_light(sample)
        left, top, right, bottom = box = crop or WHOLE
        sides = np.multiply(sample.shape[1:3], (bottom - top, right - left))
        height, width = np.maximum(np.round(sides * min(1, max_side / sides.max())), 1).astype(int)
        size = (int(height), int(width))
        brightest = float(sample.max()) or 1.0
        white = white_for(brightest, bit_depth)
        ground = _plain_ground(planes_of(sample, size, box) / brightest)
        return cls(size, box, ground, white, brightest / white)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Preprocessor":
        ground = stored["ground"] and tuple(stored["ground"])
        size = tuple(stored["size"])
        return cls(size, tuple(stored["box"]), ground, stored["white"], stored["peak"])

    def within(self, window: Box) -> "Preprocessor":
        """Return the preprocessor for images whose `window` lies as the training images do."""
        x, y = window[:2]
        width, height = window[2] - x, window[3] - y
        left, top, right, bottom = self.box
        box = (x + left * width, y + top * height, x + right * width, y + bottom * height)
        return replace(self, box=box)

    def white_of(self, images: np.ndarray, bit_depth: int | None = None) -> float:
        return white_of(images, self.white, self.peak, bit_depth)

    def planes(self, images: np.ndarray, white: float) -> np.ndarray:
        """Return (n, c, h, w) planes at the working size, with values from about 0 to 1."""
        return np.maximum(planes_of(images, self.size, self.box), 0) / np.float32(white * self.peak)

    def features(self, images: np.ndarray, white: float) -> np.ndarray:
        """Return the shape and the brightness of (n, H, W, c) images, as (n, h, w, 2)."""
        planes = self.planes(images, white)
        brightness = planes.mean(axis=1)
        if self.ground is None:
            # On photographs light hides motion, so it is taken out.
            shape = local_contrast(brightness, CONTRAST_RADIUS * max(self.size), 0.5, 1e-4)
            return np.stack([shape, brightness], axis=-1)
        ink = _ink(planes, self.ground)
        return np.stack([ink / (ink.max(axis=(1, 2), keepdims=True) + 1e-6), brightness], axis=-1)

    def casts(self, images: np.ndarray, white: float) -> np.ndarray:
        """Return the (n, 2 c) colour casts of (n, H, W, c) images."""
        return in_blocks(
            lambda rows: colour.casts(self.planes(images[rows], white)), len(images), images[0].size
        )

    def kinds(self, sample: np.ndarray, count: int) -> dict[str, int]:
        """Share `count` transformations among the kinds. By variance, light would take all."""
        planes = self.planes(sample, self.white)
        if self.ground is None:
            counts = {"light": (count + 1) // 4}
        else:
            ink = _ink(planes, self.ground)
            levels = [np.percentile(plane[plane >= 0.1 * plane.max()], 75) for plane in ink]
            uneven = np.std(levels) > UNEVEN_INK * np.mean(levels)
            # Thickness would eat into the pattern within a shaded shape.
            counts = {"light": (count + 2) // 6} if uneven else {"thickness": int(count > 2)}
        if planes.shape[1] == 3:
            counts["colour"] = min(count // 6, colour.n_worth_learning(planes))
        return {"motion": count - sum(counts.values())} | counts


def require_light(images: np.ndarray) -> None:
    """Refuse images whose mean was subtracted. Noise and resizing leave fewer values below 0."""
    lowest = float(images.min())
    if lowest < 0 and (
        -lowest > 0.5 * images.max() or -images[images < 0].sum() > 0.25 * images[images > 0].sum()
    ):
        raise ValueError(
            f"Negative values in data (down to {lowest:.3g}) are no amount of light: pass the "
            "images from 0 up, before any mean is subtracted"
        )


def _plain_ground(planes: np.ndarray) -> tuple[float, ...] | None:
    border = np.concatenate([planes[:, :, [0, -1]], planes[..., [0, -1]].swapaxes(2, 3)], axis=3)
    shade = tuple(np.maximum(np.median(border, axis=(0, 2, 3)), 0).tolist())
    ink = _ink(planes, shade)
    shares = (ink <= GROUND_TOLERANCE * np.median(ink.max(axis=(1, 2)))).mean(axis=(1, 2))
    return shade if np.percentile(shares, 20) > GROUND_SHARE else None


def _ink(planes: np.ndarray, ground: tuple[float, ...]) -> np.ndarray:
    """Return the distance from the ground's colour, so that dark and light strokes look alike."""
    return np.sqrt(np.mean((planes - np.array(ground, np.float32)[:, None, None]) ** 2, axis=1))
