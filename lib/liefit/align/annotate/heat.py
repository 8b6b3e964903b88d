"""A landmark as heat: a Gaussian bump over a window's patches, whose peak is where it lies."""

import numpy as np

from liefit.align.frames import mapped
from liefit.align.similarity import fit_similarity
from liefit.align.windows import Window
from liefit.imaging.network import PATCH
from liefit.imaging.sampling import resize

RADIUS = 1.0 * PATCH  # the bump's standard deviation
ZOOM = 4  # cells along a patch's side, on which a peak is read
SHARPNESS = 6  # the power of the heat by which the cells around a peak vote
PEAK_REACH = 2.5 * PATCH
# How far a landmark may lie from where the others put it, round by round, in window sides.
SPREADS = (0.3, 0.12, 0.08)
BEND_REACH = 0.3  # in window sides, within which landmarks move together
SMOOTHING = 0.65  # the share of the way from its peak to where the others put it
STIFFNESS = 0.1  # against the squared height of a peak


def heat(window: Window, points: np.ndarray) -> np.ndarray:
    """Return the (patches, p) heat of a picture's points. A missing point's is NaN."""
    squares = np.sum((window.cells()[:, None] - window.from_picture(points)) ** 2, axis=2)
    return np.exp(-squares / (2 * RADIUS**2))


def peaks(window: Window, values: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the picture's (p, 2) points that have that heat, and the heights of their peaks.

    `shape` has their usual places in the window. Among several peaks, each landmark takes the one
    that suits where the others were found.
    """
    known = ~np.isnan(values[0] + shape[:, 0])
    points = np.full(shape.shape, np.nan)
    heights = np.full(len(shape), np.nan)
    if known.any():
        planes = values.T[known].reshape(-1, window.size[0] // PATCH, window.size[1] // PATCH)
        planes = resize(planes, (ZOOM * planes.shape[1], ZOOM * planes.shape[2])).clip(1e-3)
        points[known], heights[known] = _peaks(planes, shape[known], max(window.size))
    return window.to_picture(points), heights


def _peaks(planes: np.ndarray, shape: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    squares = np.sum((shape[:, None] - shape) ** 2, axis=2)
    together = 1 + np.exp(-squares / (2 * (BEND_REACH * side) ** 2))
    down, across = ((np.arange(n) + 0.5) * PATCH / ZOOM - 0.5 for n in planes.shape[1:])
    expected = shape
    for spread in SPREADS:
        near_down = np.exp(-0.5 * ((down - expected[:, :1]) / (spread * side)) ** 2)
        near_across = np.exp(-0.5 * ((across - expected[:, 1:]) / (spread * side)) ** 2)
        scores = planes * near_down[:, :, None] * near_across[:, None, :]
        points = np.array([_soft_peak(score, down, across) for score in scores])
        heights = scores.max(axis=(1, 2))
        trust = heights**2 + 1e-4
        rigid = mapped(fit_similarity(shape, points, False, trust), shape)
        bends = np.linalg.solve(together + np.diag(STIFFNESS / trust), points - rigid)
        expected = rigid + together @ bends
    return points + SMOOTHING * (expected - points), heights


def _soft_peak(score: np.ndarray, down: np.ndarray, across: np.ndarray) -> tuple[float, float]:
    row, column = np.unravel_index(score.argmax(), score.shape)
    rows = np.abs(down - down[row]) < PEAK_REACH
    columns = np.abs(across - across[column]) < PEAK_REACH
    votes = ((score[rows][:, columns] + 1e-30) / (score[row, column] + 1e-30)) ** SHARPNESS
    votes /= votes.sum()
    return votes.sum(axis=1) @ down[rows], votes.sum(axis=0) @ across[columns]
