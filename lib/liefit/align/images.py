"""A collection's pictures in 8 bits over their useful range, decoded once if they all fit."""

import numpy as np
from PIL import Image, ImageOps

from liefit.imaging import tones
from liefit.io.collection import Collection
from liefit.io.dataset import Picture
from liefit.io.pixels import displayable

ENOUGH_SIDE = 2048  # pixels along the longer side; a picture of twice that is shrunk
HELD_PIXELS = 200_000_000  # of all the pictures that are kept decoded


class Images:
    def __init__(self, pictures: Collection) -> None:
        self.pictures = pictures
        self.negatives: set[int] = set()  # the pictures to invert
        self._held: dict[int, tuple[Image.Image, int]] = {}
        self.sizes = np.array(pictures.map(self._first_sight))  # (n, 2) heights and widths

    def __len__(self) -> int:
        return len(self.pictures)

    def __getitem__(self, index: int) -> tuple[Image.Image, int]:
        """Return a picture in grey or RGB, and the factor by which it was shrunk."""
        image, shrunk = self._held.get(index) or _shrunk_image(self.pictures.picture(index))
        return ImageOps.invert(image) if index in self.negatives else image, shrunk

    def _first_sight(self, index: int, picture: Picture) -> tuple[int, ...]:
        size = picture.values.shape[:2]
        if (index + 1) * np.prod(size) / _shrinking(picture) ** 2 < HELD_PIXELS:
            self._held[index] = _shrunk_image(picture)
        return size


def _shrinking(picture: Picture) -> int:
    return max(1, max(picture.values.shape[:2]) // ENOUGH_SIDE)


def _shrunk_image(picture: Picture) -> tuple[Image.Image, int]:
    values = tones.opaque(picture)
    low, high = tones.useful_range(values)
    planes = (tones.stretched(plane, low, high) for plane in np.moveaxis(values, 2, 0))
    colours = np.dstack([np.rint(255 * plane).astype(np.uint8) for plane in planes])
    if colours.shape[2] == 1:
        colours = colours[..., 0]
    elif colours.shape[2] != 3:
        colours = displayable(colours[None].astype(np.float32))[0].astype(np.uint8)
    return Image.fromarray(colours).reduce(_shrinking(picture)), _shrinking(picture)
