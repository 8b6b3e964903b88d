"""Finds a thing in a picture, at any place, scale, turn and hand, by matching descriptors.

The thing is described at several turns, since descriptors bear only about 30°. Each of its patches
is matched to the picture's nearest, and a similarity is fitted to the matches by RANSAC.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from liefit.align.frames import mapped, turn
from liefit.align.similarity import as_complex, as_matrix
from liefit.align.windows import Window

TURNS = (0, 60, 120, 180, -120, -60)  # degrees
DEEP_CHANNELS = 768  # of the network's last two layers, which say what a patch is
TURN_REACH = 0.9  # radians by which a picture may be turned from a probe
SCALE_REACH = 4.0  # by which the thing may take up more or less of a picture
TURNED_MERIT = 0.75  # of an upright match's, since most collections are upright
N_GUESSES = 160  # pairs of matches, each of which proposes a similarity
N_REFITS = 3


@dataclass(frozen=True)
class Probe:
    """The thing's patches, as they look when it is flipped if `mirrored`, and then turned."""

    angle: float
    mirrored: bool
    places: np.ndarray  # (m, 2), in the frame that the thing has when it is not turned
    vectors: np.ndarray  # (m, c), of length 1
    weights: np.ndarray  # (m,)


@dataclass(frozen=True)
class Match:
    pose: np.ndarray  # from the thing's frame to the picture
    mirrored: bool
    merit: float  # the mean over the thing's patches of their squared cosine, where they fit
    fit: float  # their mean cosine with the patches on which the pose puts them


@dataclass(frozen=True)
class Matcher:
    centre: np.ndarray  # (c,) of the descriptors' last c numbers, which are the deepest
    probes: list[Probe]
    step: float  # of a window on the whole of the thing's own picture
    tolerance: float  # by which a match may miss, in the thing's frame

    def matches(self, descriptors: np.ndarray, window: Window) -> list[Match]:
        """Return each probe's match within a window, with the best first."""
        vectors = unit_vectors(descriptors, self.centre)
        cells = as_complex(window.to_picture(window.cells()))
        matches = [self._match(probe, vectors, cells, window) for probe in self.probes]
        return sorted(matches, key=lambda match: -match.merit)

    def _match(self, probe: Probe, vectors: np.ndarray, cells: np.ndarray, window: Window) -> Match:
        scale = window.step / self.step
        cosines = probe.vectors.astype(np.float32) @ vectors.T
        source = as_complex(probe.places, probe.mirrored).astype(np.complex64)
        target = cells[cosines.argmax(axis=1)].astype(np.complex64)
        trust = probe.weights * cosines.max(axis=1).clip(1e-3) ** 2

        def support(factor: np.ndarray, shift: np.ndarray) -> np.ndarray:
            misses = np.abs(factor * source + shift - target)
            misses *= np.float32(1 / self.tolerance) / (np.abs(factor) + 1e-9)
            return trust / np.square(1 + misses * misses)

        # Seeded anew, so that no picture's match depends on the others.
        first, second = np.random.default_rng(0).choice(
            len(source), (2, N_GUESSES), p=trust / trust.sum(dtype=float)
        )
        expected = scale * np.exp(1j * probe.angle)
        factors = (target[first] - target[second]) / (source[first] - source[second] + 1e-6)
        change = np.log(factors / expected + 1e-9)
        plausible = (np.abs(change.imag) < TURN_REACH) & (np.abs(change.real) < np.log(SCALE_REACH))
        factors = np.where(plausible, factors, np.complex64(expected))
        shifts = target[first] - factors * source[first]
        # In the probe's frame, all the guesses' misses are one matrix product.
        guesses = np.stack([np.ones_like(factors), shifts / factors, -1 / factors], axis=1)
        misses = (guesses / self.tolerance) @ np.stack([source, np.ones_like(source), target])
        best = (1 / np.square(1 + misses.real**2 + misses.imag**2) @ trust).argmax()
        factor, shift = factors[best], shifts[best]
        for _ in range(N_REFITS):
            roots = np.sqrt(support(factor, shift)) + 1e-6
            design = np.stack([source * roots, roots], axis=1)
            refitted = np.linalg.lstsq(design, target * roots)[0]
            if abs(np.log(abs(refitted[0]) / scale + 1e-9)) < np.log(SCALE_REACH):
                factor, shift = refitted
        merit = float(support(factor, shift).sum() / probe.weights.sum())
        pose = as_matrix(complex(factor), complex(shift), probe.mirrored)
        patches, within = window.patches_at(mapped(pose, probe.places))
        in_place = cosines[np.arange(len(patches)), patches] * within
        fit = float(np.average(in_place, weights=probe.weights))
        return Match(pose, probe.mirrored, merit * TURNED_MERIT if probe.angle else merit, fit)


def turned_windows(
    centre: np.ndarray, step: float, side: int, degrees: float, mirror: bool
) -> dict[tuple[float, bool], Window]:
    """Return square windows that show a thing at each turn up to `degrees`, in each hand or one."""
    return {
        (angle, mirrored): Window.centred(
            centre, np.linalg.inv(turn(angle, 1 / step, mirrored)), (side, side)
        )
        for mirrored in ([False, True] if mirror else [False])
        for angle in np.radians(TURNS).tolist()
        if abs(angle) <= np.radians(degrees)
    }


def mirror_odds(matches: Sequence[Match]) -> float:
    """Return the logarithm of the best mirrored match's merit, over the best plain one's."""
    plain, mirrored = (
        max((match.merit for match in matches if match.mirrored == side), default=0) + 1e-9
        for side in (False, True)
    )
    return float(np.log(mirrored / plain))


def unit_vectors(descriptors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Return (h, w, C) descriptors as (h · w, c) rows of length 1, measured from `centre`."""
    rows = descriptors[..., -len(centre) :].reshape(-1, len(centre)).astype(np.float32) - centre
    return unit_rows(rows)


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)


def mean_descriptor(maps: Sequence[np.ndarray]) -> np.ndarray:
    """Average (h, w, c) maps of descriptors, so that each counts alike whatever its size."""
    return np.mean([each.mean(axis=(0, 1), dtype=np.float32) for each in maps], axis=0)
