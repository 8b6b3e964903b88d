"""Places in pictures. Here they run down and then across, and a pixel's centre is whole.

A pose is a 3 × 3 matrix from the template's places to a picture's.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from hashlib import sha1

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from liefit.backend import Array, namespace, to_device
from liefit.imaging.sampling import WHOLE, inside, read_at, resize
from liefit.io.dataset import Box
from liefit.io.pixels import working_size

WORKING_SIDE = 384  # of the thumbnails that are aligned


def affine(linear: ArrayLike, shift: ArrayLike = 0.0) -> np.ndarray:
    """Join (…, 2, 2) linear maps and (…, 2) shifts into (…, 3, 3) matrices."""
    matrix = np.zeros((*np.shape(linear)[:-2], 3, 3))
    matrix[..., :2, :2] = linear
    matrix[..., :2, 2] = shift
    matrix[..., 2, 2] = 1
    return matrix


def turn(angle: float, scale: float = 1, mirrored: bool = False) -> np.ndarray:
    """Return the matrix that flips left to right if asked, and then turns anticlockwise."""
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    return np.array([[cos, -sin], [sin, cos]]) * (1, -1 if mirrored else 1)


def parts_of(poses: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each pose's angle, scale and mirroring, as `turn` takes them."""
    linear = poses[..., :2, :2]
    determinant = np.linalg.det(linear)
    (a, b), (c, d) = np.moveaxis(linear, (-2, -1), (0, 1))
    flip = np.sign(determinant)
    return np.arctan2(c - flip * b, a + flip * d), np.sqrt(np.abs(determinant)), determinant < 0


def moved(matrix: np.ndarray, places: Array) -> Array:
    """Apply a 3 × 3 matrix to (2, …) places."""
    xp = namespace(places)
    rows = matrix[:2].tolist()
    return xp.stack([a * places[0, ...] + b * places[1, ...] + c for a, b, c in rows])


def mapped(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a 3 × 3 matrix to (…, 2) points."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def centre_of(size: ArrayLike) -> np.ndarray:
    return (np.asarray(size) - 1) / 2


@dataclass(frozen=True)
class Frame:
    """A box of the template, which any grid can cover."""

    centre: tuple[float, float]
    sides: tuple[float, float]

    @classmethod
    def covering(cls, size: tuple[int, ...], box: Box = WHOLE) -> "Frame":
        """Return the frame of an image of that size, or of a box within it."""
        left, top, right, bottom = box
        start = np.multiply(size[:2], (top, left))
        stop = np.multiply(size[:2], (bottom, right))
        return cls(tuple(((start + stop - 1) / 2).tolist()), tuple((stop - start).tolist()))

    def grid_size(self, side: int) -> tuple[int, int]:
        """Return the size of the grid that has `side` cells along the longer side."""
        height, width = (max(4, round(side * own / max(self.sides))) for own in self.sides)
        return height, width

    def from_grid(self, size: tuple[int, ...]) -> np.ndarray:
        """Return the matrix from a grid's cells to the template's places."""
        steps = np.divide(self.sides, size)
        return affine(np.diag(steps), self.centre - steps * centre_of(size))


@dataclass(frozen=True)
class Thumbnail:
    """A picture, or its map of features, at a size that a whole collection can be held at."""

    planes: np.ndarray  # (c, h, w)
    size: tuple[int, ...]  # of what it shows, in the picture's own pixels
    corner: tuple[int, int] = (0, 0)  # where that starts, if it is a part of the picture

    @classmethod
    def from_planes(
        cls, planes: Iterable[np.ndarray], size: tuple[int, ...], side: int = WORKING_SIDE
    ) -> "Thumbnail":
        """Shrink each plane and stretch it from 0 to 1, so that units and exposure do not count."""
        small = []
        for plane in planes:
            height, width = working_size(plane.shape, side)
            image = Image.fromarray(plane.astype(np.float32, copy=False))
            values = np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))
            small.append((values - values.min()) / (np.ptp(values) or 1))
        return cls(np.array(small, np.float16), size[:2])

    @property
    def digest(self) -> str:
        """The hash by which a picture that was fitted is known again."""
        return sha1(
            self.planes.tobytes() + repr(self.size).encode(), usedforsecurity=False
        ).hexdigest()

    def inverted(self) -> "Thumbnail":
        return replace(self, planes=1 - self.planes)

    def sampler(self, step: float, device: str = "cpu") -> Callable[[Array], Array]:
        """Return a reader of the planes at (2, h, w) places that lie about `step` pixels apart."""
        small = np.clip(np.rint(np.divide(self.size, step)), 1, self.planes.shape[1:]).astype(int)
        planes = resize(self.planes.astype(np.float32), tuple(small.tolist()))
        to_small = np.linalg.inv(Frame.covering(self.size).from_grid(planes.shape[1:]))
        to_small = to_small @ self._from_picture
        planes = to_device(planes, device)
        return lambda places: read_at(planes, moved(to_small, places))

    def shows(self, places: Array) -> Array:
        """Return which of the picture's (2, …) places lie within it."""
        return inside(moved(self._from_picture, places), self.size)

    @property
    def _from_picture(self) -> np.ndarray:
        return affine(np.eye(2), np.negative(self.corner))
