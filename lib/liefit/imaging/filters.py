"""Slopes and blurs of (…, h, w) planes, as small matrix products on any device."""

from functools import lru_cache

import numpy as np

from liefit.backend import Array, like, namespace

NORMAL_BLUR = 0.7  # pixels; how far from an edge its direction is felt
FAINT_EDGE = 0.1  # of the steepest slope; a fainter edge moves less, so that a ridge stays put


def gradient(planes: Array) -> tuple[Array, Array]:
    """Down and across, by central differences."""
    down, across = (like(_stencil(side, (-0.5, 0, 0.5)), planes) for side in planes.shape[-2:])
    return down @ planes, _along_rows(planes, across)


def laplacian(planes: Array) -> Array:
    down, across = (like(_stencil(side, (1, -2, 1)), planes) for side in planes.shape[-2:])
    return down @ planes + _along_rows(planes, across)


def smoothed(planes: Array, sigma: float) -> Array:
    down, across = (like(_gaussian(side, sigma), planes) for side in planes.shape[-2:])
    return _along_rows(down @ planes, across)


def normals(planes: Array) -> tuple[Array, Array]:
    """Down and across: about a unit vector uphill on each edge, and zero where it is flat."""
    xp = namespace(planes)
    down, across = gradient(smoothed(planes, NORMAL_BLUR))
    squares = down * down + across * across
    floor = FAINT_EDGE**2 * xp.max(squares, axis=(-2, -1), keepdims=True)
    length = xp.sqrt(squares + (floor + 1e-20))
    return down / length, across / length


def diffusion(planes: Array, times: Array) -> Array:
    """What a Gaussian blur of variance 2 · time adds to each of (n, c, h, w) planes.

    For a negative time it is an unsharp mask, which unlike reversed diffusion stays bounded.
    """
    xp = namespace(planes)
    down, across = (like(_cosines(side), planes) for side in planes.shape[-2:])
    rates = (2 - 2 * np.cos(np.pi * np.arange(side) / side) for side in planes.shape[-2:])
    times = like(times, planes)[:, None, None, None]
    gains = xp.sign(times) * xp.expm1(-xp.abs(times) * like(np.add.outer(*rates), planes))
    return down.T @ (gains * (down @ planes @ across.T)) @ across


def _along_rows(planes: Array, matrix: Array) -> Array:
    """As one product, which is several times faster than one a plane."""
    xp = namespace(planes)
    return xp.reshape(xp.reshape(planes, (-1, planes.shape[-1])) @ matrix.T, planes.shape)


@lru_cache(maxsize=32)
def _stencil(side: int, weights: tuple[float, ...]) -> np.ndarray:
    """The weights of each pixel's neighbours, as a matrix. The image is mirrored at its border."""
    places = np.pad(np.arange(side), len(weights) // 2, "symmetric")
    matrix = np.zeros((side, side), np.float32)
    for offset, weight in enumerate(weights):
        matrix[np.arange(side), places[offset : offset + side]] += weight
    return matrix


@lru_cache(maxsize=32)
def _gaussian(side: int, sigma: float) -> np.ndarray:
    reach = int(4 * sigma + 0.5)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return _stencil(side, tuple(weights / weights.sum()))


@lru_cache(maxsize=2)
def _cosines(side: int) -> np.ndarray:
    from scipy.fft import dct

    return dct(np.eye(side, dtype=np.float32), axis=0, norm="ortho")
