"""Shape modes: the main ways in which the warps vary, once each picture's similarity is removed."""

from dataclasses import dataclass

import numpy as np

from liefit.align.congealing import Target
from liefit.align.frames import Frame, moved, parts_of
from liefit.align.warping import warp_image
from liefit.align.warps import Warps
from liefit.imaging.fields import HALVINGS, flow
from liefit.imaging.sampling import pixel_grid, read_at

SIDE = 32  # cells of the grid on which shapes are compared
MOST_MODES = 6
LEAST_DEVIATION = 0.05  # pixels


@dataclass(frozen=True)
class Modes:
    size: tuple[int, ...]  # of the template
    frame: Frame
    weights: np.ndarray  # (h, w), which sum to 1: where the pictures share edges
    mean: np.ndarray  # (2, h, w)
    fields: np.ndarray  # (K, 2, h, w): one standard deviation of each, in the template's pixels
    shares: np.ndarray  # (K,) of the variance in shape

    @classmethod
    def from_warps(cls, warps: Warps, target: Target, size: tuple[int, ...]) -> "Modes":
        weights = target.edge_shares(warps.frame.grid_size(SIDE))
        shapes = _shapes(warps, weights)
        centred = (shapes - shapes.mean(axis=0)).reshape(len(shapes), -1)
        left, values, _ = np.linalg.svd(centred * np.sqrt(np.tile(weights.ravel(), 2)), False)
        count = min(MOST_MODES, np.sum(values / len(shapes) ** 0.5 > LEAST_DEVIATION))
        fields = left[:, :count].T @ centred / len(shapes) ** 0.5
        fields *= np.sign(np.sum(fields**3, axis=1, keepdims=True))  # so that a refit agrees
        shares = values[:count] ** 2 / (np.sum(values**2) or 1)
        fields = fields.reshape(count, *shapes.shape[1:])
        return cls(
            size,
            warps.frame,
            weights,
            shapes.mean(axis=0),
            fields,
            shares,
        )

    def scores(self, warps: Warps) -> np.ndarray:
        """Return each warp's score on each mode, in standard deviations."""
        duals = self.fields * self.weights
        products = np.tensordot(_shapes(warps, self.weights) - self.mean, duals, ((1, 2, 3),) * 2)
        return products / np.sum(duals * self.fields, axis=(1, 2, 3))

    def moved(self, image: np.ndarray, k: int, strength: float) -> np.ndarray:
        """Give an image of the template, at any size, the shape of that score on mode `k`."""
        steps = np.divide(self.frame.sides, self.weights.shape)[:, None, None]
        velocity = (-strength * self.fields[[k]] / steps).astype(np.float32)
        from_image = Frame.covering(self.size).from_grid(image.shape[:2])
        back = flow(velocity, HALVINGS)[0] * steps / from_image.diagonal()[:2, None, None]
        to_grid = np.linalg.inv(self.frame.from_grid(self.weights.shape)) @ from_image

        def mapping(places: np.ndarray) -> np.ndarray:
            shifted = places + read_at(back, moved(to_grid, places))
            return np.clip(shifted, 0, np.reshape(image.shape[:2], (2, 1, 1)) - 1)

        return warp_image(np.atleast_3d(image), mapping, image.shape[:2]).reshape(image.shape)


def _shapes(warps: Warps, weights: np.ndarray) -> np.ndarray:
    """Return the (n, 2, h, w) displacements that are left after each picture's best similarity."""
    grid = moved(warps.frame.from_grid(weights.shape), pixel_grid(*weights.shape))
    ours = (grid[0] + 1j * grid[1]).ravel()
    shapes = []
    for places, mirrored in zip(
        warps.on_grid(weights.shape), parts_of(warps.poses)[2], strict=True
    ):
        theirs = (places[0] + (-1j if mirrored else 1j) * places[1]).ravel()
        factor, shift = np.polyfit(ours, theirs.astype(complex), 1, w=np.sqrt(weights.ravel()))
        left = (theirs - shift) / factor - ours
        shapes.append([left.real, left.imag])
    return np.reshape(shapes, (len(warps), *grid.shape))
