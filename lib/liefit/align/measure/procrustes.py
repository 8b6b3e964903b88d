"""Shapes without their place, size and turn. A point is the complex number x + iy."""

from dataclasses import dataclass

import numpy as np

MOST_ROUNDS = 100
TINY = 1e-7  # a Procrustes distance that only rounding makes
CLEAR_HAND = 0.5  # a specimen's distance from the mean in its better hand, over that in its worse
CLEAR_GAP = 0.5  # the handedness of the weakest tenth, over the median; bending worms give 0.2


@dataclass(frozen=True)
class Shapes:
    coordinates: np.ndarray  # (n, p), in the plane that touches the shapes' sphere at their mean
    axes: np.ndarray  # (k, p): the principal components
    scores: np.ndarray  # (n, k)

    @classmethod
    def from_points(cls, points: np.ndarray) -> "Shapes":
        """Superimpose them as geomorph's `gpagen` does. The mean lies as they do on average."""
        shapes = _standardised(points)
        mean = _mean_shape(shapes)
        mean = _turned_to(shapes.sum(axis=0), mean[None])[0]
        turned = _turned_to(mean, shapes)
        coordinates = turned + np.outer(1 - (turned @ mean.conj()).real, mean)
        deviations = (coordinates - coordinates.mean(axis=0)).view(float)
        _, spreads, axes = np.linalg.svd(deviations, full_matrices=False)
        axes = axes[spreads > TINY * np.sqrt(len(points))]
        for axis in axes:  # so that every computer gives the same signs
            axis *= np.sign(axis[np.abs(axis).argmax()])
        return cls(coordinates, np.ascontiguousarray(axes).view(complex), deviations @ axes.T)

    @property
    def mean(self) -> np.ndarray:
        return self.coordinates.mean(axis=0)

    @property
    def variances(self) -> np.ndarray:
        return self.scores.var(axis=0, ddof=1)

    @property
    def shares(self) -> np.ndarray:
        return self.variances / self.variances.sum()

    @property
    def distances(self) -> np.ndarray:
        """Each specimen's Procrustes distance from the mean."""
        return np.linalg.norm(self.coordinates - self.mean, axis=1)

    @property
    def outliers(self) -> np.ndarray:
        """By Tukey's fence, as in geomorph's `plotOutliers`."""
        lower, upper = np.quantile(self.distances, [0.25, 0.75])
        return self.distances > upper + 1.5 * (upper - lower) + TINY


def centroid_sizes(points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points - points.mean(axis=1, keepdims=True), axis=1)


def mirrored_ones(points: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return which specimens are mirror images of the majority, and whether that is beyond doubt.

    It is in doubt for landmarks near one line, where a bend to the other side looks the same.
    """
    shapes = _standardised(points)
    mean = _typical(shapes)
    for _ in range(2):
        direct, reflected = _distances(mean, shapes), _distances(mean, shapes.conj())
        is_other = reflected < direct
        mean = _mean_shape(np.where(is_other[:, None], shapes.conj(), shapes))
    ratios = (np.minimum(direct, reflected) + TINY) / (np.maximum(direct, reflected) + TINY)
    if (is_other.mean(), is_other[0]) > (0.5, False):  # in a tie, the first keeps its hand
        is_other = ~is_other
    weakest, usual = np.quantile(np.abs(direct**2 - reflected**2), [0.1, 0.5])
    is_clear = weakest > CLEAR_GAP * usual and np.median(ratios) < CLEAR_HAND / 2
    return is_other & (ratios < CLEAR_HAND), bool(is_clear)


def _standardised(points: np.ndarray) -> np.ndarray:
    return (points - points.mean(axis=1, keepdims=True)) / centroid_sizes(points)[:, None]


def _typical(shapes: np.ndarray) -> np.ndarray:
    """Return the shape whose landmarks lie at the most usual distances from its centre."""
    radii = np.abs(shapes)
    return shapes[np.abs(radii - np.median(radii, axis=0)).sum(axis=1).argmin()]


def _turned_to(target: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    return shapes * np.exp(-1j * np.angle(shapes @ target.conj()))[:, None]


def _distances(target: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    return np.linalg.norm(_turned_to(target, shapes) - target, axis=1)


def _mean_shape(shapes: np.ndarray) -> np.ndarray:
    mean = _typical(shapes)
    for _ in range(MOST_ROUNDS):
        total = _turned_to(mean, shapes).sum(axis=0)
        previous, mean = mean, total / np.linalg.norm(total)
        if np.linalg.norm(mean - previous) < 1e-12:
            break
    return mean
