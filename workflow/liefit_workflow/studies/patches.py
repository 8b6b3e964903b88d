"""Patches of images, and denoising with a dictionary of them."""

import numpy as np
from liefit.sparse.refined import Samples
from numpy.lib.stride_tricks import sliding_window_view

STRIDE = 2


def random_patches(
    images: np.ndarray, side: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Cut three times `count` patches, and return the most varied third, less their means."""
    windows = sliding_window_view(images, (side, side), axis=(1, 2))
    patches = windows[tuple(rng.integers(windows.shape[:3], size=(3 * count, 3)).T)].astype(float)
    patches -= patches.mean(axis=(-2, -1), keepdims=True)
    patches = patches[np.argsort(-np.square(patches).reshape(len(patches), -1).sum(axis=1))[:count]]
    return np.moveaxis(rng.permutation(patches), (-2, -1), (1, 2))


def denoise(image: np.ndarray, atoms: np.ndarray, noise: float) -> np.ndarray:
    """Code overlapping patches of a grey image down to the noise, and average them."""
    side = round(atoms.shape[1] ** 0.5)
    rows, columns = (np.union1d(np.arange(0, n - side, STRIDE), n - side) for n in image.shape)
    patches = sliding_window_view(image, (side, side))[np.ix_(rows, columns)].reshape(-1, side**2)
    means = patches.mean(axis=1, keepdims=True)
    restored = (
        Samples.from_rows(patches - means, None).codes(atoms, side**2 // 2, noise) @ atoms + means
    )
    sums, counts = np.zeros((2, *image.shape))
    for values, (i, j) in zip(restored.T, np.ndindex(side, side), strict=True):
        sums[np.ix_(rows + i, columns + j)] += values.reshape(len(rows), -1)
        counts[np.ix_(rows + i, columns + j)] += 1
    return sums / counts
