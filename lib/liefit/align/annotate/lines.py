"""A mask's lines: parts too narrow for the regression to see, or for an average to keep."""

import numpy as np
from scipy import ndimage

from liefit.imaging.sampling import nearest

LEAST_LENGTH = 4  # widths; a shorter narrow part is only the point of a broad one


def lines_of(mask: np.ndarray, width: int) -> np.ndarray:
    """Return the mask with only the long parts of each label that are narrower than `width`."""
    lines = np.zeros_like(mask)
    for label in range(1, mask.max() + 1):
        broad = ndimage.grey_opening(mask == label, width)
        narrow = (mask == label) & ~ndimage.grey_dilation(broad, 3)
        parts = ndimage.label(narrow, np.ones((3, 3)))[0]
        for number, box in enumerate(ndimage.find_objects(parts), 1):
            if max(parts[box].shape) > LEAST_LENGTH * width or not broad.any():
                lines[box][parts[box] == number] = label
    return lines


def widened(mask: np.ndarray, width: int) -> np.ndarray:
    """Return the mask with its lines at least `width` wide."""
    lines = ndimage.grey_dilation(lines_of(mask, width + 1), width)
    return np.where(lines > 0, lines, mask)


def sampled(mask: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Read a mask at a (2, h, w) grid of places, so that no line falls between them and breaks."""
    step = np.linalg.norm(places[:, -1, -1] - places[:, 0, 0]) / np.hypot(*places.shape[1:])
    return nearest(widened(mask, int(np.ceil(step + 0.3)))[None], places[None], 0)[0]
