"""Every picture's warp onto the mean of them all, by Gauss-Newton steps from coarse to fine.

    minimise over each warp:  Σ_cells weight · ‖edges(picture ∘ warp) - mean‖² + its prior

The slopes are the mean's, so that one Hessian serves every picture. The velocity's basis is a
product of cosines down and across, so that the Hessian is a few small matrix products.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve, expm

from liefit.align.frames import Frame, Thumbnail, affine, parts_of
from liefit.align.warps import Warps
from liefit.backend import Array, clip, like, namespace, to_device, to_numpy
from liefit.backend.threads import in_blocks
from liefit.imaging.features import edges
from liefit.imaging.fields import cosines
from liefit.imaging.filters import gradient, smoothed
from liefit.imaging.sampling import resize

ROUNDS = {32: 6, 64: 8, 128: 6, 256: 4}  # by the cells along the longer side
BEND = 0.06  # the prior standard deviation of the slowest cosine, in half sides of the frame
STRAY = 0.05  # and of each part of a pose, from where it started
COARSE_STIFFNESS = 4  # of the bends on the coarsest grid, where like parts blur into one
CORRELATED = 6  # about how many cells share one error
LEAST_VARIANCE = 0.03  # so that pictures which agree exactly still heed the prior
VARIANCE_FLOOR = 0.3  # of the median, so that no cell counts without limit
# A pose's generators: shifts, a turn, a scale, a stretch and a shear. Each kind has the first few.
GENERATORS = np.zeros((6, 3, 3))
GENERATORS[[0, 1], [0, 1], 2] = 1
GENERATORS[2:, :2, :2] = [[[0, -1], [1, 0]], [[1, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]]]
FREEDOM = {"shift": 2, "rigid": 3, "similarity": 4, "affine": 6, "smooth": 6}


@dataclass(frozen=True)
class Target:
    """What pictures are compared with, on one grid."""

    mean: Array  # (c, h, w) edges
    weights: Array  # (h, w): low where the pictures differ, as their backgrounds do

    def edge_shares(self, size: tuple[int, ...]) -> np.ndarray:
        """Return each cell's share of the common edges, on a grid of that size."""
        energy = resize(np.sum(self.mean**2, axis=0), size).clip(0) + 1e-12
        return energy / energy.sum()

    @classmethod
    def from_edges(cls, features: Array, valid: Array) -> "Target":
        """Average (n, c, h, w) edges. `valid` is (n, 1, h, w), and 1 within a picture."""
        xp = namespace(features)
        count = xp.sum(valid, axis=0)
        mean = xp.sum(features, axis=0) / clip(count, low=features.shape[0] / 2)
        squares = xp.sum(xp.mean((features - mean) ** 2, axis=1, keepdims=True) * valid, axis=0)
        variance = smoothed(squares, 2.0) / (smoothed(count, 2.0) + 1e-3)
        share = count / features.shape[0]
        seen = to_numpy(variance)[to_numpy(share) >= to_numpy(share).max() / 2]
        floor = VARIANCE_FLOOR * float(np.median(seen)) + LEAST_VARIANCE
        return cls(mean, (share / (variance + floor))[0, ...] / (CORRELATED * mean.shape[0] / 3))


class Level:
    """Some pictures, ready to be seen on one grid over the frame."""

    def __init__(
        self, thumbnails: Sequence[Thumbnail], warps: Warps, side: int, device: str = "cpu"
    ) -> None:
        self.size = warps.frame.grid_size(side)
        self.thumbnails = thumbnails
        self.device = device
        steps = parts_of(warps.poses)[1] * max(warps.frame.sides) / side
        self.samplers = [c.sampler(step, device) for c, step in zip(thumbnails, steps, strict=True)]

    def seen(self, warps: Warps) -> tuple[Array, Array]:
        """Return the (n, c, h, w) edges, and (n, 1, h, w) ones where a cell is in its picture."""

        def work(rows: slice) -> Array:
            places = to_device(warps[rows].on_grid(self.size), self.device)
            xp = namespace(places)
            grids = xp.unstack(places)
            samplers = zip(self.samplers[rows], grids, strict=True)
            planes = xp.stack([sample(grid) for sample, grid in samplers])
            thumbnails = zip(self.thumbnails[rows], grids, strict=True)
            within = xp.stack([thumbnail.shows(grid) for thumbnail, grid in thumbnails])
            valid = like(within, planes)[:, None, ...]
            return xp.concat([edges(planes) * valid, valid], axis=1)

        both = in_blocks(work, len(warps), 2 * math.prod(self.size))
        return both[:, :-1, ...], both[:, -1:, ...]


def congeal(
    thumbnails: Sequence[Thumbnail],
    warps: Warps,
    kind: str,
    sides: Sequence[int],
    anchor: int | None,
    device: str,
    bend: float = BEND,
) -> tuple[Warps, list[Target]]:
    """Warp the pictures onto their mean, and return the warps and each level's target.

    The template takes the pictures' mean shape, or that of the `anchor` if there is one.
    """
    start = warps.poses
    targets = []
    for side in sides:
        level = Level(thumbnails, warps, side, device)
        for _ in range(ROUNDS[side]):
            seen = level.seen(warps)
            target = Target.from_edges(*seen)
            steps = Step(target, warps, kind, bend).solve(warps, start, *seen)
            steps -= steps.mean(axis=0) if anchor is None else steps[anchor]
            warps = stepped(warps, steps, kind)
        targets.append(target)
    return warps, targets


def register(
    thumbnails: Sequence[Thumbnail],
    warps: Warps,
    kind: str,
    targets: Sequence[Target],
    device: str,
    bend: float = BEND,
) -> Warps:
    """Warp the pictures onto targets that stay as they are."""
    start = warps.poses
    for target in targets:
        target = Target(to_device(target.mean, device), to_device(target.weights, device))
        side = max(target.weights.shape)
        level = Level(thumbnails, warps, side, device)
        step = Step(target, warps, kind, bend)
        for _ in range(ROUNDS[side]):
            warps = stepped(warps, step.solve(warps, start, *level.seen(warps)), kind)
    return warps


class Step:
    """A Gauss-Newton step. Its unknowns weigh the pose's generators, and then the cosines."""

    def __init__(self, target: Target, warps: Warps, kind: str, bend: float) -> None:
        xp = namespace(target.mean)
        self.target = target
        frame = warps.frame
        size = target.weights.shape
        counts = warps.velocities.shape[2:]
        self.down, self.across = (
            like(cosines(*axis), target.mean) for axis in zip(size, counts, strict=True)
        )
        self.unit = max(frame.sides) / 2
        per_unit = (self.unit * np.divide(size, frame.sides)).tolist()
        slopes = [
            slope * cells for slope, cells in zip(gradient(target.mean), per_unit, strict=True)
        ]
        self.pulls = [slope * target.weights for slope in slopes]
        self.mixing, self.prior = _unknowns(frame, counts, kind, bend)
        if max(size) == min(ROUNDS):
            self.prior[FREEDOM[kind] :] *= COARSE_STIFFNESS
        products = [[self._gram(xp.sum(p * s, axis=0)) for s in slopes] for p in self.pulls]
        hessian = self.mixing.T @ (self.mixing.T @ np.block(products)).T
        self.factor = cho_factor(hessian + np.diag(self.prior + 1e-5 * hessian.diagonal().max()))

    def solve(self, warps: Warps, start: np.ndarray, features: Array, valid: Array) -> np.ndarray:
        """Return the (n, unknowns) steps. The prior holds each pose near its `start`."""
        xp = namespace(features)

        def work(rows: slice) -> Array:
            differences = features[rows, ...] - self.target.mean * valid[rows, ...]
            forces = xp.stack([xp.sum(differences * pull, axis=1) for pull in self.pulls], axis=1)
            return self.down @ forces @ self.across.T

        forces = to_numpy(in_blocks(work, len(warps), math.prod(features.shape[1:])))
        gradients = forces.reshape(len(warps), -1).astype(float) @ self.mixing
        gradients += self.prior * _taken(warps, start)[:, : len(self.prior)]
        return -cho_solve(self.factor, gradients.T).T

    def _gram(self, weights: Array) -> np.ndarray:
        """Σ_cells weights · b_i · b_j, for every two products of cosines."""
        xp = namespace(weights)
        down, across = (
            xp.reshape(b[:, None, :] * b, (-1, b.shape[1])) for b in (self.down, self.across)
        )
        k, m = self.down.shape[0], self.across.shape[0]
        gram = to_numpy(down @ weights @ across.T).astype(float)
        return gram.reshape(k, k, m, m).swapaxes(1, 2).reshape(k * m, k * m)


def stepped(warps: Warps, steps: np.ndarray, kind: str) -> Warps:
    count = FREEDOM[kind]
    unit = max(warps.frame.sides) / 2
    centred = affine(unit * np.eye(2), warps.frame.centre)
    changes = expm(np.tensordot(steps[:, :count].clip(-0.3, 0.3), GENERATORS[:count], 1))
    poses = warps.poses @ centred @ changes @ np.linalg.inv(centred)
    bends = unit * steps[:, count:].reshape(warps.velocities.shape) if kind == "smooth" else 0
    return Warps(warps.frame, poses, warps.velocities + bends)


def bend_deviations(frame: Frame, counts: tuple[int, ...], bend: float) -> np.ndarray:
    """Return the prior standard deviation of each cosine's weight, in half sides of the frame."""
    down, across = (np.arange(counts[k]) * max(frame.sides) / frame.sides[k] for k in (0, 1))
    squares = np.add.outer(down**2, across**2)
    return np.where(squares > 0, bend / (1 + squares / 4) ** 1.5, 1e-5)  # a shift is the pose's


def _unknowns(
    frame: Frame, counts: tuple[int, ...], kind: str, bend: float
) -> tuple[Any, np.ndarray]:
    """Return each unknown as a mix of the cosines and ramps, and its prior's precision."""
    basis = np.arange(2 * (counts[0] + 1) * (counts[1] + 1)).reshape(2, counts[0] + 1, -1)
    shares = np.divide(frame.sides, max(frame.sides))
    mixing = np.zeros((basis.size, FREEDOM[kind]))
    for column, generator in zip(mixing.T, GENERATORS, strict=False):
        column[basis[:, [-1, 0, 0], [0, -1, 0]]] = generator[:2] * (*shares, 1)
    deviations = [STRAY] * FREEDOM[kind]
    if kind != "smooth":
        return mixing, np.power(deviations, -2.0)
    bends = bend_deviations(frame, counts, bend)
    chosen = sparse.eye_array(basis.size, format="csc")[:, basis[:, :-1, :-1].ravel()]
    precisions = np.concatenate([deviations, bends.ravel(), bends.ravel()]) ** -2
    return sparse.hstack([mixing, chosen], "csr"), precisions


def _taken(warps: Warps, start: np.ndarray) -> np.ndarray:
    """Return the sum of the steps taken so far, to first order."""
    unit = max(warps.frame.sides) / 2
    centred = affine(unit * np.eye(2), warps.frame.centre)
    changes = np.linalg.inv(start @ centred) @ warps.poses @ centred - np.eye(3)
    amounts = np.tensordot(changes, GENERATORS, ((1, 2), (1, 2))) / np.sum(
        GENERATORS**2, axis=(1, 2)
    )
    return np.c_[amounts, warps.velocities.reshape(len(warps), -1) / unit]


def agreement(features: Array, valid: Array, target: Target, members: np.ndarray) -> np.ndarray:
    """Return each picture's correlation with the mean of the other `members`, from 0 to 1."""
    features, valid, mean, weights = map(to_numpy, (features, valid, target.mean, target.weights))
    count = np.maximum(valid[members].sum(axis=0), max(1, members.sum() / 2))
    fits = []
    for own, member in zip(features, members, strict=True):
        others = mean - own / count if member else mean
        energies = np.sum(weights * own**2) * np.sum(weights * others**2)
        fits.append(np.sum(weights * own * others) / np.sqrt(energies + 1e-12))
    return np.clip(fits, 0, 1)
