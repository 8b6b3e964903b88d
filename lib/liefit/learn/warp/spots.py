"""Where a training image would lie on a picture, and the way from one to the other."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from liefit.align.frames import Frame, affine, centre_of, mapped, moved, parts_of, turn
from liefit.align.warping import warp_image
from liefit.imaging.sampling import WHOLE
from liefit.io.dataset import Box

FEATHER = 0.04  # of the spot's side, over which a change fades out at its border
REACH = 4  # pixels around a spot, which resampling reads
Size = tuple[int, ...]


@dataclass(frozen=True)
class Spot:
    """A box in shares of a picture, and its turn about its own middle, anticlockwise.

    Without a turn, the picture is taken to be framed as the box says, and is edited as a whole.
    """

    box: Box = WHOLE
    degrees: float | None = None

    @classmethod
    def middle(cls, size: Size, item_shape: Size) -> "Spot":
        """Return the part of a picture that a fit would have read."""
        shares = np.divide(item_shape[:2], size[:2])
        down, across = ((1 - shares / shares.max()) / 2).tolist()
        return cls((across, down, 1 - across, 1 - down))

    @classmethod
    def from_pose(cls, pose: np.ndarray, frame: Frame, size: Size) -> "Spot":
        """Return where a similarity puts a frame, on a picture of that size."""
        angle, scale, _ = parts_of(pose)
        centre = mapped(pose, np.array(frame.centre)) + 0.5
        half = scale * np.array(frame.sides) / 2
        (top, left), (bottom, right) = np.divide([centre - half, centre + half], size[:2]).tolist()
        return cls((left, top, right, bottom), math.degrees(angle))

    def part(self, box: Box, size: Size) -> "Spot":
        """Return the spot of a box that is given in shares of this one."""
        own = self.grid_size(size)
        centre = mapped(self.matrix(own, size), np.array(Frame.covering(own, box).centre))
        sides = np.multiply(Frame.covering(size, self.box).sides, Frame.covering((1, 1), box).sides)
        upright = Spot.from_pose(np.eye(3), Frame(tuple(centre), tuple(sides)), size)
        return replace(upright, degrees=self.degrees)

    def grid_size(self, size: Size) -> Size:
        """Return the spot's size at the picture's own resolution."""
        return tuple(math.ceil(round(side, 6)) for side in Frame.covering(size, self.box).sides)

    def matrix(self, grid: Size, size: Size) -> np.ndarray:
        """Return the matrix from a grid over the spot to the places of a picture of `size`."""
        frame = Frame.covering(size, self.box)
        linear = turn(math.radians(self.degrees or 0)) * np.divide(frame.sides, grid[:2])
        return affine(linear, frame.centre - linear @ centre_of(grid[:2]))

    def seen(self, image: np.ndarray, grid: Size) -> np.ndarray:
        """Read an (H, W, c) image. Beyond it its edge goes on, since a border would be a shape."""
        window, matrix = self._window(grid, image.shape)
        last = np.reshape(image[window].shape[:2], (2, 1, 1)).astype(np.float32) - 1
        return warp_image(image[window], lambda places: moved(matrix, places).clip(0, last), grid)

    def change(self, image: np.ndarray, work: Callable[[np.ndarray], np.ndarray]) -> None:
        """Change (H, W, c) floats in place, by `work` on the spot. The rest stays exact."""
        grid = self.grid_size(image.shape)
        before = self.seen(image, grid)
        ramps = (np.minimum(np.arange(n), np.arange(n)[::-1]) / (FEATHER * n) for n in grid)
        difference = work(before) - before
        difference *= np.outer(*(ramp.clip(0, 1).astype(np.float32) for ramp in ramps))[..., None]
        window, matrix = self._window(grid, image.shape)
        back = partial(moved, np.linalg.inv(matrix))
        image[window] += warp_image(difference, back, image[window].shape[:2], fill=0)

    def _window(self, grid: Size, size: Size) -> tuple[tuple[slice, ...], np.ndarray]:
        """Return the rows and columns that hold the spot, and the matrix from the grid to those."""
        matrix = self.matrix(grid, size)
        corners = mapped(matrix, np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * grid[:2] - 0.5)
        start = np.clip(corners.min(axis=0) - REACH, 0, np.subtract(size[:2], 1)).astype(int)
        stop = np.clip(corners.max(axis=0) + REACH + 1, start + 1, size[:2]).astype(int)
        return tuple(map(slice, start, stop)), affine(np.eye(2), -start) @ matrix
