"""Windows: small images that look at a part of a picture, at any scale and turn."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from liefit.align.frames import Frame, affine, centre_of, mapped, moved, parts_of
from liefit.imaging.network import PATCH
from liefit.imaging.sampling import pixel_grid
from liefit.io.dataset import border_of

N_PATCHES = 576  # in a window; the network's time is about in proportion
LONGEST = 3.0  # a window's longer side, over its shorter


@dataclass(frozen=True)
class Window:
    matrix: np.ndarray  # from the window's places to the picture's
    size: tuple[int, int]  # in pixels, and a whole number of patches

    @classmethod
    def centred(cls, centre: np.ndarray, linear: np.ndarray, size: tuple[int, int]) -> "Window":
        return cls(affine(linear, centre - linear @ centre_of(size)), size)

    @classmethod
    def covering(cls, frame: Frame, n_patches: int = N_PATCHES) -> "Window":
        """Return an upright window on the frame, with about that many patches."""
        sides = np.maximum(frame.sides, max(frame.sides) / LONGEST)
        rows, columns = np.rint(sides * math.sqrt(n_patches / sides.prod())).astype(int).tolist()
        size = (rows * PATCH, columns * PATCH)
        return cls.centred(np.array(frame.centre), np.max(sides / size) * np.eye(2), size)

    @property
    def step(self) -> float:
        """The side of one of its pixels, in the picture's pixels."""
        return float(parts_of(self.matrix)[1])

    @property
    def mirrored(self) -> bool:
        return bool(parts_of(self.matrix)[2])

    @property
    def centre(self) -> np.ndarray:
        return self.to_picture(centre_of(self.size))

    def to_picture(self, points: np.ndarray) -> np.ndarray:
        return mapped(self.matrix, points)

    def from_picture(self, points: np.ndarray) -> np.ndarray:
        return mapped(np.linalg.inv(self.matrix), points)

    def carried_by(self, pose: np.ndarray) -> "Window":
        """Return the window on another picture, to which `pose` leads from this one."""
        return Window(pose @ self.matrix, self.size)

    def cells(self) -> np.ndarray:
        """Return the (h · w, 2) centres of its patches."""
        size = (self.size[0] // PATCH, self.size[1] // PATCH)
        return moved(Frame.covering(self.size).from_grid(size), pixel_grid(*size)).reshape(2, -1).T

    def patches_at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the patch nearest to each of a picture's points, and whether it holds that."""
        counts = np.floor_divide(self.size, PATCH)
        places = np.floor((self.from_picture(points) + 0.5) / PATCH).astype(int)
        within = ((places >= 0) & (places < counts)).all(axis=1)
        return np.ravel_multi_index(tuple(places.T), tuple(counts), mode="clip"), within

    def pixels(self, image: Image.Image, shrunk: int = 1) -> np.ndarray:
        """Return in RGB what it shows of a picture, whose `image` was `shrunk` by that factor.

        Beyond the picture lies the median of its border.
        """
        shrinking = max(1, round(self.step / shrunk))
        small = image.reduce(shrinking)
        values = np.asarray(small)
        border = border_of(values)
        # Pillow's places are (x, y), and count from a pixel's corner.
        from_corner = affine(np.eye(2), 0.5) @ self.matrix @ affine(np.eye(2), -0.5)
        coefficients = from_corner[[1, 0]][:, [1, 0, 2]] / (shrinking * shrunk)
        shown = small.transform(
            self.size[::-1],
            Image.Transform.AFFINE,
            coefficients.round(6).ravel().tolist(),
            Image.Resampling.BICUBIC,
            fillcolor=tuple(np.median(border, axis=0).astype(int).ravel().tolist()),
        )
        return np.asarray(shown.convert("RGB"))
