"""Each picture's pose, by trying turns and scales of a template at every shift at once.

Gradient steps cannot find a far pose. Each picture lies in a square, whose places run from -1 to 1.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import Literal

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
SURPRISE_COST = 0.1  # of the score, for a flip or a turn that the collection gives no reason for
RESTORED = 0.8  # of the usual score, which such a pose must reach
TO_SQUARE = Frame((0, 0), (2, 2)).from_grid((SIDE, SIDE))
PLACES = moved(TO_SQUARE, pixel_grid(SIDE, SIDE))
WINDOW = np.exp(-(np.sum(PLACES**2, axis=0) ** 2))


@dataclass(frozen=True)
class PoseRange:
    """What a pose may be."""

    degrees: float
    mirror: bool | Literal["auto"]  # with "auto", only where that is clearly better
    scales: bool

    @property
    def turns(self) -> list[tuple[float, float, bool]]:
        """The turns to try, each as the arguments of `turn`."""
        half = np.linspace(0, self.degrees, 1 + math.ceil(self.degrees / TURN_STEP))
        angles = np.radians(np.union1d(half, -half[half < 180]))
        scales = SCALES if self.scales else [1.0]
        flips = [False, True] if self.mirror else [False]
        return list(product(angles, scales, flips))


def square_of(size: tuple[int, ...], unit: float | None) -> np.ndarray:
    """Return the matrix from a picture's square to its pixels. `unit` is half of its side."""
    return affine((unit or max(size) / 2) * np.eye(2), centre_of(size))


class SearchImage:
    """One picture, as the search sees it."""

    def __init__(self, thumbnail: Thumbnail, unit: float | None) -> None:
        self.thumbnail = thumbnail
        self.unit = unit
        self.to_picture = square_of(thumbnail.size, unit)
        self.sample = thumbnail.sampler(2 * self.to_picture[0, 0] / SIDE)
        features = self.seen(np.eye(3))[0]
        self.spectrum = fft.rfft2(features, PADDED)
        self.energy = fft.rfft2(np.sum(features**2, axis=0), PADDED)

    def seen(self, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = moved(self.to_picture @ pose, PLACES)
        valid = inside(places, self.thumbnail.size)
        return edges(self.sample(places)[None])[0] * valid, valid

    def inverted(self) -> "SearchImage":
        return SearchImage(self.thumbnail.inverted(), self.unit)


class TemplateBank:
    """A (c, SIDE, SIDE) template, at each turn."""

    def __init__(self, template: np.ndarray, allowed: PoseRange) -> None:
        self.turns = allowed.turns
        angles, scales, mirrored = np.transpose(self.turns)
        mirror_cost = SURPRISE_COST if allowed.mirror == "auto" else TURN_COST
        self.handicaps = 1 - TURN_COST * np.abs(angles) / np.pi - mirror_cost * mirrored
        wide = pixel_grid(*PADDED) - centre_of(PADDED)[:, None, None].astype(np.float32)
        planes_and_window = np.concatenate([template, WINDOW[None]])
        windows: dict[float, np.ndarray] = {}

        @cache
        def turned(angle: float, scale: float) -> np.ndarray:
            places = moved(affine(turn(-angle, 1 / scale), centre_of(SIDE)), wide)
            *planes, window = read_at(planes_and_window, places, 0)
            windows.setdefault(scale, window)
            features = turned_edges(np.array(planes), -angle, mirrored=False)
            return features * window / np.sqrt(np.sum(features**2 * window) + 1e-12)

        # To flip and then turn is to turn the other way and then flip.
        spectra = [
            turned_edges(turned(-angle, scale)[..., ::-1], 0, True)
            if flip
            else turned(angle, scale)
            for angle, scale, flip in self.turns
        ]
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


@dataclass(frozen=True)
class Search:
    """Looks among the usual poses, and further only for a picture that matches worse than most."""

    edges: np.ndarray  # (c, SIDE, SIDE), of the template
    usual: PoseRange
    widest: PoseRange
    usual_score: float

    def poses(self, squares: Sequence[SearchImage]) -> tuple[np.ndarray, np.ndarray]:
        """Return the poses within the squares, and which pictures are negatives."""
        poses, scores = self._usual_bank.search(squares)
        negatives = np.zeros(len(squares), bool)
        poor = np.flatnonzero(scores < (1 - SURPRISE_COST) * self.usual_score)
        for negative in [False, True] if len(poor) else []:
            others, other_scores = self._widest_bank.search(
                [squares[i].inverted() if negative else squares[i] for i in poor.tolist()]
            )
            better = (1 - SURPRISE_COST) * other_scores > scores[poor]
            better &= other_scores > RESTORED * self.usual_score
            rows = poor[better]
            poses[rows], scores[rows] = others[better], other_scores[better]
            negatives[rows] = negative
        return poses, negatives

    @cached_property
    def _usual_bank(self) -> TemplateBank:
        return TemplateBank(self.edges, self.usual)

    @cached_property
    def _widest_bank(self) -> TemplateBank:
        return TemplateBank(self.edges, self.widest)


def find_poses(
    squares: Sequence[SearchImage], widest: PoseRange, narrow: bool, prefer_first: bool
) -> tuple[Search, np.ndarray, np.ndarray]:
    """Return a search for the pictures' template, their poses, and which are negatives.

    With `narrow`, the usual range follows how far most pictures turn.
    """
    voters = squares[:N_VOTERS]
    tried = [_round(voters, seed.seen(np.eye(3))[0], widest) for seed in voters[:N_SEEDS]]
    merits = [np.median(scores) for _, _, scores in tried]
    if prefer_first:  # a reference gives its own frame, unless it is an odd picture
        merits[0] /= 1 - SURPRISE_COST
    template = tried[np.argmax(merits)][1]
    poses, template, scores = _round(squares, template, widest)
    angles, _, mirrored = parts_of(poses)
    usual = widest
    if narrow:
        turned = np.degrees(np.percentile(np.abs(angles), 75, method="higher"))
        usual = replace(usual, degrees=float(min(max(3 * turned, UPRIGHT), widest.degrees)))
    if widest.mirror == "auto" and mirrored.mean() < 0.25:
        usual = replace(usual, mirror=False)
    search = Search(template, usual, widest, float(np.median(scores)))
    poses, negatives = search.poses(squares)
    poses = centred(poses)
    good = ~negatives & (scores >= 0.6 * np.median(scores))
    return replace(search, edges=_mean(squares, poses, good)), poses, negatives


def _round(
    squares: Sequence[SearchImage], template: np.ndarray, allowed: PoseRange
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the poses, the mean that they give, and each one's score."""
    poses, scores = TemplateBank(template, allowed).search(squares)
    poses = centred(poses)
    return poses, _mean(squares, poses, scores >= 0.6 * np.median(scores)), scores


def _mean(squares: Sequence[SearchImage], poses: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    seen = [squares[i].seen(poses[i]) for i in np.flatnonzero(chosen).tolist()]
    features, valid = map(np.array, zip(*seen, strict=True))
    return features.sum(axis=0) / np.maximum(valid.sum(axis=0), len(seen) / 2).astype(np.float32)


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
