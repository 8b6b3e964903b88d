"""What two pictures of one thing share, whatever their light."""

import numpy as np

from liefit.backend import Array, namespace
from liefit.imaging.filters import gradient, smoothed

GRAIN = 0.7  # pixels; finer detail is noise
CONTRAST_RADIUS = 3.0
FAINTEST = 1e-3  # of white; less contrast than this is none


def local_contrast(planes: Array, sigma: float, floor: float, least: float) -> Array:
    """(…, h, w) planes less their local mean, over their local deviation.

    `floor`, a share of the mean deviation, and `least` keep a blank region from being amplified.
    """
    xp = namespace(planes)
    detail = planes - smoothed(planes, sigma)
    deviation = xp.sqrt(smoothed(detail * detail, sigma))
    return detail / (deviation + (floor * xp.mean(deviation, axis=(-2, -1), keepdims=True) + least))


def edges(planes: Array) -> Array:
    """(n, 3c, h, w) from (n, c, h, w): the local contrast, and the edges' directions.

    Those are doubled angles, so that dark on light matches light on dark.
    """
    xp = namespace(planes)
    contrast = local_contrast(smoothed(planes, GRAIN), CONTRAST_RADIUS, 1, FAINTEST)
    down, across = gradient(contrast)
    scale = 2 / xp.sqrt(down * down + across * across + 1e-12)
    directions = [(across * across - down * down) * scale, 2 * across * down * scale]
    return xp.concat([contrast, smoothed(xp.concat(directions, axis=1), 1.0)], axis=1)


def turned_edges(features: np.ndarray, angle: float, mirrored: bool) -> np.ndarray:
    """The (3c, h, w) `edges` that a picture would have, at the same spots, if turned clockwise."""
    contrast, even, odd = np.split(features, 3)
    directions = (even + 1j * (-odd if mirrored else odd)) * np.complex64(np.exp(2j * angle))
    return np.concatenate([contrast, directions.real, directions.imag])
