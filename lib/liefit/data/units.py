"""Whether images are in units of 1, 255 or 65,535."""

import numpy as np

WHITES = (1.0, 255.0, 65535.0)
BRIGHTER = 8  # so many times brighter than any training image is other units, not a bright image


def white_for(brightest: float) -> float:
    """Of a whole training set. Noise and resizing may overshoot a little."""
    return next((white for white in WHITES if brightest <= 1.5 * white), WHITES[-1])


def white_of(images: np.ndarray, trained_white: float, trained_peak: float) -> float:
    """Of new images. `trained_peak` is the brightest training value, as a share of its white."""
    brightest = float(images.max())
    if images.dtype == np.uint8 and brightest > 1:
        return 255.0
    for white in WHITES:
        if brightest <= white * max(BRIGHTER * trained_peak, white == trained_white):
            return white
    return WHITES[-1]
