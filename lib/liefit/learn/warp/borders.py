"""A motion that would read past a picture's border stretches what is there, and draws no streak."""

import math

import numpy as np

from liefit.imaging.sampling import compose, resample

BAND = 4  # times as wide as the streak, so that nothing is stretched to more than twice its size
LEAST_STREAK = 0.5  # pixels


def inwards(shifts: np.ndarray) -> np.ndarray:
    """Return the displacement that pushes out of the frame what (1, 2, H, W) `shifts` repeat."""
    push = np.zeros_like(shifts)
    for axis in (0, 1):
        own_shifts, own_push = (np.moveaxis(each[0, axis], axis, 0) for each in (shifts, push))
        side = len(own_shifts)
        for direction in (1, -1):
            outwards = -direction * own_shifts[::direction]
            depth = math.ceil(max(outwards[0].max(), 0)) + 1
            streaks = np.maximum(outwards[:depth].max(axis=0), 0)
            if streaks.max() >= LEAST_STREAK:
                band = min(BAND * streaks.max(), side)
                ramp = (1 - np.arange(0, band, dtype=np.float32)[:side, None] / band) ** 2
                own_push[::direction][: len(ramp)] += direction * ramp * streaks
    return push


def stretched(image: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Take the streaks out of an (H, W, c) image that `shifts` have moved."""
    push = inwards(shifts)
    if not push.any():
        return image
    return resample(image[None], push)[0].clip(image.min(), image.max())


def stretched_shifts(shifts: np.ndarray) -> np.ndarray:
    """Return the one displacement that moves by `shifts`, and then stretches."""
    return compose(inwards(shifts), shifts)
