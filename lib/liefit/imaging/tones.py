"""A picture's values from 0 to 1, whatever its units, its depth and its stray pixels."""

import math

import numpy as np

from liefit.io.dataset import Picture

N_SAMPLES = 200_000  # pixels from which the range is estimated
STRAY_SHARE = 0.001  # of the pixels at each end, which may lie anywhere
HEADROOM = 0.5  # of the range of the others; what lies further out is cut off


def opaque(picture: Picture) -> np.ndarray:
    """Return the (h, w, c) values, on a ground that is unlike the thing, whatever its colour."""
    if picture.alpha is None:
        return picture.values
    opacity = picture.alpha[..., None] / np.float32(picture.white)
    mean = np.sum(picture.values * opacity) / (np.sum(opacity) * picture.values.shape[2] or 1)
    ground = picture.white if mean < picture.white / 2 else 0
    return picture.values * opacity + ground * (1 - opacity)


def useful_range(values: np.ndarray) -> tuple[float, float]:
    """Return the least and the greatest value, unless those lie far beyond the rest.

    A hot pixel, a label that was burned in or a scanner's padding would otherwise leave the
    picture itself a few shades of grey. The last two are exactly the extreme values.
    """
    least, most = float(values.min()), float(values.max())
    step = math.ceil(math.sqrt(values.size / N_SAMPLES))
    sample = values[::step, ::step].astype(np.float32)
    between = sample[(sample > least) & (sample < most)]
    if between.size < STRAY_SHARE * sample.size or np.ptp(between) == 0:
        return least, most
    low, high = np.quantile(between, [STRAY_SHARE, 1 - STRAY_SHARE]).tolist()
    margin = HEADROOM * (high - low)
    return max(least, low - margin), min(most, high + margin)


def stretched(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Return float32 values with `low` at 0 and `high` at 1. Swap the two for a negative."""
    result = values.astype(np.float32)
    result -= low
    result /= (high - low) or 1
    return result.clip(0, 1, out=result)
