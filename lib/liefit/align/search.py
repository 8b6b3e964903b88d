"""Each picture's pose, by trying turns and scales of a template at every shift at once.

Gradient steps cannot find a far pose. Each picture lies in a square, whose places run from -1 to 1.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import fft

from liefit.align.frames import Frame, Thumbnail, affine, centre_of, moved, parts_of, turn
from liefit.backend.threads import for_each
from liefit.imaging.features import edges, turned_edges
from liefit.imaging.sampling import inside, pixel_grid, read_at

SIDE = 40  # cells of a square
PADDED = (60, 60)  # so that shifts of up to half of the side do not wrap round
TURN_STEP = 12  # degrees
SCALES = 1.17 ** np.arange(-3, 4)
N_SEEDS = 5  # pictures that are each tried as the first template
N_VOTERS = 16  # on which they are tried
UPRIGHT = 30  # degrees; "auto" searches at least so far
TURN_COST = 0.05  # of the score, at half a turn or mirrored; it settles a symmetric shape's ties
TO_SQUARE = Frame((0, 0), (2, 2)).from_grid((SIDE, SIDE))
PLACES = moved(TO_SQUARE, pixel_grid(SIDE, SIDE))
WINDOW = np.exp(-(np.sum(PLACES**2, axis=0) ** 2))


@dataclass(frozen=True)
class PoseRange:
    """What a pose may be."""

    degrees: float
    mirror: bool
    scales: bool

    @property
    def turns(self) -> list[tuple[float, float, bool]]:
        """The turns to try, each as the arguments of `turn`."""
        half = np.linspace(0, self.degrees, 1 + math.ceil(self.degrees / TURN_STEP))
        angles = np.radians(np.union1d(half, -half[half < 180]))
        scales = SCALES if self.scales else [1.0]
        flips = [False, True] if self.mirror else [False]
        return list(product(angles, scales, flips))


class SearchImage:
    """One picture, as the search sees it."""

    def __init__(self, thumbnail: Thumbnail, unit: float) -> None:
        """`unit` is half of the square's side, in the picture's pixels."""
        self.thumbnail = thumbnail
        self.to_picture = affine(unit * np.eye(2), centre_of(thumbnail.size))
        self.sample = thumbnail.sampler(2 * unit / SIDE)
        features = self.seen(np.eye(3))[0]
        self.spectrum = fft.rfft2(features, PADDED)
        self.energy = fft.rfft2(np.sum(features**2, axis=0), PADDED)

    def seen(self, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = moved(self.to_picture @ pose, PLACES)
        valid = inside(places, self.thumbnail.size)
        return edges(self.sample(places)[None])[0] * valid, valid


class TemplateBank:
    """A (c, SIDE, SIDE) template, at each turn."""

    def __init__(self, template: np.ndarray, allowed: PoseRange) -> None:
        self.turns = allowed.turns
        angles, scales, mirrored = np.transpose(self.turns)
        self.handicaps = 1 - TURN_COST * (np.abs(angles) / np.pi + mirrored)
        wide = pixel_grid(*PADDED) - centre_of(PADDED)[:, None, None].astype(np.float32)
        spectra = []
        windows: dict[float, np.ndarray] = {}
        for angle, scale, flipped in self.turns:
            places = moved(
                affine(np.linalg.inv(turn(angle, scale, flipped)), centre_of(SIDE)), wide
            )
            *planes, window = read_at(np.concatenate([template, WINDOW[None]]), places, 0)
            features = turned_edges(np.array(planes), -angle, flipped)
            spectra.append(features * window / np.sqrt(np.sum(features**2 * window) + 1e-12))
            windows.setdefault(scale, window)
        self.spectra = fft.rfft2(np.array(spectra)).conj()
        self.windows = fft.rfft2(np.array(list(windows.values()))).conj()
        self.sizes = np.unique(scales, return_inverse=True)[1]

    def best(self, square: SearchImage) -> tuple[np.ndarray, float]:
        """Return the best pose within the square, and its normalised correlation."""
        products = fft.irfft2(np.einsum("kcyx,cyx->kyx", self.spectra, square.spectrum), PADDED)
        energies = fft.irfft2(self.windows * square.energy, PADDED)
        products /= np.sqrt(np.maximum(energies, 0.3 * energies.max() + 1e-9))[self.sizes]
        k = (products.max(axis=(1, 2)) * self.handicaps).argmax()
        lag = np.unravel_index(products[k].argmax(), PADDED)
        margin = (PADDED[0] - SIDE) / 2
        centre = (lag + centre_of(PADDED) + margin) % PADDED[0] - margin
        return affine(turn(*self.turns[k]), moved(TO_SQUARE, centre)), products[k].max()

    def search(self, squares: Sequence[SearchImage]) -> tuple[np.ndarray, np.ndarray]:
        poses, scores = zip(*for_each(self.best, squares), strict=True)
        return np.array(poses), np.array(scores)


def find_poses(
    squares: Sequence[SearchImage], allowed: PoseRange, narrow: bool, anchor: int | None
) -> tuple[np.ndarray, np.ndarray, PoseRange]:
    """Return the poses within the squares, their template, and the range that was searched last.

    With `narrow`, that follows how far most pictures turn, so that one upside down stands out.
    """
    voters = squares[:N_VOTERS]
    seeds = voters[:N_SEEDS] if anchor is None else [squares[anchor]]
    tried = [_round(voters, seed.seen(np.eye(3))[0], allowed) for seed in seeds]
    template = max(tried, key=lambda result: np.median(result[2]))[1]
    poses, template, _ = _round(squares, template, allowed)
    if narrow:
        usual = np.degrees(np.percentile(np.abs(parts_of(poses)[0]), 75, method="higher"))
        allowed = replace(allowed, degrees=float(np.clip(3 * usual, UPRIGHT, allowed.degrees)))
    poses, template, _ = _round(squares, template, allowed)
    return poses, template, allowed


def _round(
    squares: Sequence[SearchImage], template: np.ndarray, allowed: PoseRange
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the poses, the mean that they give, and each one's score."""
    poses, scores = TemplateBank(template, allowed).search(squares)
    poses = centred(poses)
    good = np.flatnonzero(scores >= 0.6 * np.median(scores)).tolist()
    features, valid = map(np.array, zip(*(squares[i].seen(poses[i]) for i in good), strict=True))
    return (
        poses,
        features.sum(axis=0) / np.maximum(valid.sum(axis=0), len(good) / 2).astype(np.float32),
        scores,
    )


def centred(poses: np.ndarray) -> np.ndarray:
    """Centre the poses on the most usual one, or the template would drift and shrink."""
    if np.mean(parts_of(poses)[2]) > 0.5:
        poses = poses @ affine(turn(0, 1, True))
    angles, scales, mirrored = parts_of(poses)
    angles = np.where(mirrored, -angles, angles)
    apart = np.angle(np.exp(1j * np.subtract.outer(angles, angles)))
    usual = np.abs(apart).sum(axis=0).argmin()
    poses = poses @ affine(turn(-angles[usual] - np.median(apart[:, usual]), 1 / np.median(scales)))
    middle = np.median(np.linalg.inv(poses)[:, :2, 2], axis=0)
    return poses @ affine(np.eye(2), middle)
