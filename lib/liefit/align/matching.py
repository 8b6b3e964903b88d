"""Poses of photographs, from matches between maps of descriptors such as DINOv2's.

Correlating such maps does not work: most of each is background. Each cell of the template finds its
own best patch, and counts by how much the collection shares it and how sharp the match is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np
from scipy.special import softmax

from liefit.align.frames import Frame, affine, moved, turn
from liefit.align.search import SearchImage, centred
from liefit.backend.streaming import spaced
from liefit.imaging.sampling import inside, pixel_grid, weights_at

N_COMPONENTS = 128
SIDE = 22  # cells of the template
SOFTNESS = 0.03  # in cosine, of a match
ROUNDS = 3
REWEIGHTINGS = 5
MISS = 0.1  # of the half side; a match that misses by this counts half
SHARED_SIDE = 3  # deviations of where the shared part lies
PLACES = moved(Frame((0, 0), (2, 2)).from_grid((SIDE, SIDE)), pixel_grid(SIDE, SIDE))


@dataclass(frozen=True)
class Matcher:
    centre: np.ndarray  # (C,) of the descriptors
    axes: np.ndarray  # (c, C)
    mean: np.ndarray  # (c, SIDE, SIDE); long where the pictures agree

    @classmethod
    def from_maps(
        cls, maps: Sequence[np.ndarray], squares: Sequence[SearchImage], poses: np.ndarray
    ) -> "Matcher":
        """From (h, w, C) maps, and their poses within their squares."""
        rows = np.concatenate(
            [descriptors.reshape(-1, descriptors.shape[2]) for descriptors in maps],
            dtype=np.float32,
        )
        vectors = np.linalg.eigh(np.cov(spaced(rows, 20_000).T))[1]
        axes = vectors[:, ::-1][:, :N_COMPONENTS].T.astype(np.float32)
        return cls(rows.mean(axis=0), axes, np.empty(0)).around(maps, squares, poses)

    def around(
        self, maps: Sequence[np.ndarray], squares: Sequence[SearchImage], poses: np.ndarray
    ) -> "Matcher":
        total, count = map(sum, zip(*map(self._seen, maps, squares, poses), strict=True))
        return replace(self, mean=total / np.maximum(count, len(maps) / 2).astype(np.float32))

    def pose(self, descriptors: np.ndarray, square: SearchImage) -> np.ndarray:
        """A similarity, fitted robustly to the matches. Here places are complex numbers."""
        to_square = np.linalg.inv(square.to_picture) @ Frame.covering(
            square.thumbnail.size
        ).from_grid(descriptors.shape[:2])
        patches = _complex(moved(to_square, pixel_grid(*descriptors.shape[:2])))
        cells = _complex(PLACES)
        shared = np.linalg.norm(self.mean, axis=0).ravel() + 1e-9
        likeness = (
            self._unit(descriptors).reshape(len(patches), -1)
            @ self.mean.reshape(-1, len(cells))
            / shared
        )
        votes = softmax(likeness / SOFTNESS, axis=0)
        matches = patches @ votes
        spread = np.abs(patches) ** 2 @ votes - np.abs(matches) ** 2
        weights = trust = shared**4 * likeness.max(axis=0).clip(1e-3) ** 2 / (spread + 0.005)
        for _ in range(REWEIGHTINGS):
            factor, shift = np.polyfit(cells, matches, 1, w=np.sqrt(weights))
            weights = trust / (1 + np.abs((factor * cells + shift - matches) / MISS) ** 2)
        linear = turn(np.angle(factor), np.clip(abs(factor), 0.2, 5))
        return affine(linear, (shift.real, shift.imag))

    def agreement(
        self, descriptors: np.ndarray, square: SearchImage, pose: np.ndarray, n_members: int = 0
    ) -> float:
        """The cosine with the mean, where that is shared. A member's own part is taken out."""
        seen = self._seen(descriptors, square, pose)[0]
        mean = self.mean - seen / n_members if n_members else self.mean
        weights = np.sum(mean**2, axis=0)
        return float(np.sum(weights * seen * mean) / (np.sum(weights**1.5) + 1e-12))

    def shared_frame(self, from_square: np.ndarray) -> Frame:
        """Around what the pictures share. Their outlines and backgrounds would mislead a warp."""
        weights = np.sum(self.mean**2, axis=0).ravel() ** 4 + 1e-30
        places = moved(from_square, PLACES).reshape(2, -1)
        centre = np.average(places, 1, weights)
        side = SHARED_SIDE * np.sqrt(np.average((places.T - centre) ** 2, 0, weights).max())
        return Frame(tuple(centre.tolist()), (float(side), float(side)))

    def _unit(self, descriptors: np.ndarray) -> np.ndarray:
        rows = (descriptors - self.centre) @ self.axes.T
        return rows / (np.linalg.norm(rows, axis=2, keepdims=True) + 1e-9)

    def _seen(
        self, descriptors: np.ndarray, square: SearchImage, pose: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        to_map = np.linalg.inv(
            Frame.covering(square.thumbnail.size).from_grid(descriptors.shape[:2])
        )
        places = moved(to_map @ square.to_picture @ pose, PLACES).reshape(2, -1)
        down, across = map(weights_at, places, descriptors.shape[:2])
        mixing = (down[:, :, None] * across[:, None, :]).reshape(SIDE**2, -1)
        valid = inside(places, descriptors.shape[:2])
        seen = self._unit(descriptors).reshape(mixing.shape[1], -1).T @ mixing.T * valid
        return seen.reshape(-1, SIDE, SIDE), valid.reshape(SIDE, SIDE)


def best_poses(
    maps: Sequence[np.ndarray], squares: Sequence[SearchImage], searched: np.ndarray
) -> tuple[np.ndarray, Matcher | None]:
    """Those of matching, or the `searched` ones if descriptors agree better there."""

    def merit(matcher: Matcher, poses: np.ndarray) -> float:
        return np.median([*map(matcher.agreement, maps, squares, poses, repeat(len(maps)))])

    by_edges = Matcher.from_maps(maps, squares, searched)
    poses = np.tile(np.eye(3), (len(maps), 1, 1))
    matcher = by_edges.around(maps, squares, poses)
    for _ in range(ROUNDS):
        poses = centred(np.array(list(map(matcher.pose, maps, squares))))
        matcher = matcher.around(maps, squares, poses)
    return (
        (poses, matcher) if merit(matcher, poses) > merit(by_edges, searched) else (searched, None)
    )


def _complex(places: np.ndarray) -> np.ndarray:
    return (places[0] + 1j * places[1]).ravel()
