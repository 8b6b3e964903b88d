"""Warps of the template: an affine pose after the flow of a smooth velocity."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from liefit.align.frames import Frame, affine, moved
from liefit.backend import blocks
from liefit.imaging.fields import HALVINGS, cosines, flow
from liefit.imaging.sampling import pixel_grid, read_at, resize

N_COSINES = 16  # along the longer side
FLOW_SIDE = 64  # cells of the grid on which a velocity is followed
INVERSE_ROUNDS = 12
INVERSE_TOLERANCE = 1e-3  # pixels


def cosine_counts(frame: Frame) -> tuple[int, int]:
    return frame.grid_size(N_COSINES)


def nearest_affine(grid: np.ndarray, places: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fit affine maps from a (2, h, w) grid to (n, 2, h, w) places, by weighted least squares."""
    roots = np.sqrt(weights.ravel(), dtype=float)
    inverse = np.linalg.pinv(np.vstack([grid.reshape(2, -1), np.ones(weights.size)]) * roots)
    rows = places.reshape(len(places), 2, -1) * roots @ inverse
    return affine(rows[..., :2], rows[..., 2])


@dataclass(frozen=True)
class Warps:
    """Picture i shows the template's place u at poses[i] · (u + its displacement at u)."""

    frame: Frame  # beyond it, the displacement at its edge goes on
    poses: np.ndarray  # (n, 3, 3)
    velocities: np.ndarray  # (n, 2, k, l): the cosines' weights, in the template's pixels

    @classmethod
    def posed(cls, frame: Frame, poses: np.ndarray) -> "Warps":
        return cls(frame, poses, np.zeros((len(poses), 2, *cosine_counts(frame))))

    def __len__(self) -> int:
        return len(self.poses)

    def __getitem__(self, rows: Any) -> "Warps":
        return Warps(self.frame, self.poses[rows], self.velocities[rows])

    def joined(self, others: Sequence["Warps"]) -> "Warps":
        poses = np.concatenate([warps.poses for warps in (self, *others)])
        velocities = np.concatenate([warps.velocities for warps in (self, *others)])
        return Warps(self.frame, poses, velocities)

    def displacements(self, sign: int = 1) -> np.ndarray:
        """Return the flows, in the template's pixels. A `sign` of -1 gives about the inverse."""
        size = self.frame.grid_size(FLOW_SIDE)
        down, across = (
            cosines(*axis)[:-1] for axis in zip(size, self.velocities.shape[2:], strict=True)
        )
        steps = np.divide(self.frame.sides, size, dtype=np.float32)[:, None, None]
        velocity = (down.T @ self.velocities @ across).astype(np.float32)
        return flow(sign * velocity / steps, HALVINGS) * steps

    def on_grid(self, size: tuple[int, ...]) -> np.ndarray:
        """Return where each cell of a grid over the frame lies in each picture."""
        places = moved(self.frame.from_grid(size), pixel_grid(*size))
        displaced = places + resize(self.displacements(), size)
        return np.array([moved(*both) for both in zip(self.poses, displaced, strict=True)])

    def affine_parts(self, weights: np.ndarray) -> np.ndarray:
        """Return the nearest affine maps, by `weights`, since a bend can hold a turn."""
        grid = moved(self.frame.from_grid(weights.shape), pixel_grid(*weights.shape))
        parts = (self[rows].on_grid(weights.shape) for rows in blocks(len(self), 2 * FLOW_SIDE**2))
        return np.concatenate([nearest_affine(grid, places, weights) for places in parts])

    def to_picture(self, index: int, places: np.ndarray) -> np.ndarray:
        """Move (2, h, w) places of the template to one picture."""
        return moved(self.poses[index], self._flow(index, 1)(places))

    def to_template(self, index: int, places: np.ndarray) -> np.ndarray:
        """Undo `to_picture`. The opposite flow comes close, and corrects itself."""
        forth, back = self._flow(index, 1), self._flow(index, -1)
        wanted = moved(np.linalg.inv(self.poses[index]), places)
        estimate = guess = back(wanted)
        for _ in range(INVERSE_ROUNDS):
            correction = guess - back(forth(estimate))
            estimate = estimate + correction
            if np.abs(correction).max(initial=0) < INVERSE_TOLERANCE:
                break
        return estimate

    def points_to_picture(self, index: int, points: np.ndarray) -> np.ndarray:
        """Move (p, 2) points of the template to one picture. A missing one stays missing."""
        return _moved_points(partial(self.to_picture, index), points)

    def points_to_template(self, index: int, points: np.ndarray) -> np.ndarray:
        return _moved_points(partial(self.to_template, index), points)

    def _flow(self, index: int, sign: int) -> Callable[[np.ndarray], np.ndarray]:
        displacement = self[[index]].displacements(sign)[0]
        to_grid = np.linalg.inv(self.frame.from_grid(displacement.shape[1:]))
        return lambda places: places + read_at(displacement, moved(to_grid, places))


def _moved_points(mapping: Callable[[np.ndarray], np.ndarray], points: np.ndarray) -> np.ndarray:
    known = np.isfinite(points).all(axis=1, keepdims=True)
    places = np.where(known, points, 0).T[:, None]
    return np.where(known, mapping(places)[:, 0].T, np.nan)
