"""Pictures whose pixels are not square, as scanners give. They are aligned in their true shape."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from liefit.align.frames import Frame, moved
from liefit.align.warping import warp_picture
from liefit.io.collection import Collection
from liefit.io.dataset import MAX_PIXELS, Header, Picture, TooLarge


class SquarePixels(Collection):
    """The same pictures, with the longer side of each pixel divided up until it is square."""

    def __getitem__(self, rows: Iterable[int]) -> "SquarePixels":
        return SquarePixels(super().__getitem__(rows).members)

    def picture(self, index: int) -> Picture:
        picture = super().picture(index)
        header = self.members[index].header()
        size = square_size(header)
        if size == header.upright_size:
            return picture
        if size[0] * size[1] > MAX_PIXELS:
            raise TooLarge.from_pixels(f"with square pixels, {self.names[index]}")
        matrix = Frame.covering(picture.values.shape).from_grid(size)
        return warp_picture(picture, partial(moved, matrix), size, matrix)


def square_size(header: Header) -> tuple[int, int]:
    height, width = header.upright_size
    return round(height * max(1, header.aspect)), round(width * max(1, 1 / header.aspect))


def stretches(sizes: np.ndarray, other_sizes: np.ndarray) -> np.ndarray:
    """Return the (n, 3, 3) matrices from pictures at their (n, 2) sizes to them at other sizes."""
    pairs = zip(sizes.tolist(), other_sizes.tolist(), strict=True)
    return np.reshape([Frame.covering(other).from_grid(size) for size, other in pairs], (-1, 3, 3))
