"""A collection's pictures in 8 bits over their useful range, decoded once if they all fit."""

import numpy as np
from PIL import Image, ImageOps

from liefit.align.progress import Watcher, with_progress
from liefit.imaging import tones
from liefit.io.collection import Collection
from liefit.io.dataset import Picture
from liefit.io.pixels import displayable

ENOUGH_SIDE = 2048  # pixels along the longer side; a picture of twice that is shrunk
HELD_PIXELS = 200_000_000  # of all the pictures that are kept decoded


class Images:
    def __init__(self, pictures: Collection, watcher: Watcher | None = None) -> None:
        self.pictures = pictures
        self.watcher = watcher  # of all work on them
        self.negatives: set[int] = set()  # the pictures to invert
        self._held: dict[int, tuple[Image.Image, int]] = {}
        sizes = with_progress("Reading", self._first_sight, range(len(pictures)), watcher)
        self.sizes = np.array(sizes)  # (n, 2) heights and widths

    def __len__(self) -> int:
        return len(self.pictures)

    def __getitem__(self, index: int) -> tuple[Image.Image, int]:
        """Return a picture in grey or RGB, and the factor by which it was shrunk."""
        image, shrunk = self._held.get(index) or _shrunk_image(self.pictures.picture(index))
        return ImageOps.invert(image) if index in self.negatives else image, shrunk

    def _first_sight(self, index: int) -> tuple[int, ...]:
        picture = self.pictures.picture(index)
        size = picture.values.shape[:2]
        if (index + 1) * np.prod(size) / _shrinking(picture) ** 2 < HELD_PIXELS:
            self._held[index] = _shrunk_image(picture)
        return size


def _shrinking(picture: Picture) -> int:
    return max(1, max(picture.values.shape[:2]) // ENOUGH_SIDE)


def _shrunk_image(picture: Picture) -> tuple[Image.Image, int]:
    values = tones.opaque(picture)
    shrunk = _shrinking(picture)
    return eight_bit(values, *tones.useful_range(values)).reduce(shrunk), shrunk


def eight_bit(values: np.ndarray, low: float, high: float) -> Image.Image:
    """Return (h, w, c) values in grey or RGB, with `low` as black and `high` as white."""

    def shades(plane: np.ndarray) -> np.ndarray:
        return np.rint(255 * tones.stretched(plane, low, high)).astype(np.uint8)

    count = values.shape[2]
    if values.dtype == np.uint8 and count in (1, 3):  # a table is ten times as fast
        image = Image.fromarray(values[..., 0] if count == 1 else values)
        return image.point(shades(np.arange(256)).tolist() * count)
    colours = np.dstack([shades(plane) for plane in np.moveaxis(values, 2, 0)])
    if count == 1:
        colours = colours[..., 0]
    elif count != 3:
        colours = displayable(colours[None].astype(np.float32))[0].astype(np.uint8)
    return Image.fromarray(colours)
