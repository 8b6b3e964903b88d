"""The plain, pale background around a thing, on which a patch of light would show as a halo."""

import numpy as np
from scipy import ndimage

from liefit.imaging.filters import smoothed
from liefit.imaging.sampling import inverse, resize
from liefit.io.dataset import border_of
from liefit.learn.warp.preprocessor import Preprocessor

# Shades are shares of white, and lengths are cells of the editor's grid.
PALE = 0.3
PLAIN = 0.04  # the widest range of shades among adjacent cells
LEAST_AREA = 0.01  # of the grid
CORE = 0.35  # of the grid's side, about its middle, where the thing lies
SURROUNDING = 0.3  # of the grid's border
RIM = 4  # between the plain cells and the thing, where each pixel is judged by its own colour
ALIKE, UNLIKE = 0.05, 0.15  # differences from the backdrop's colour


def backdrop(images: np.ndarray, white: float, grid: Preprocessor) -> np.ndarray | None:
    """Return how far each pixel of (n, H, W, c) images is backdrop, or None if no pixel is."""
    unit = white * grid.peak
    planes = grid.planes(images, white)
    regions = [_plain_region(own) for own in planes]
    if not any(region.any() for region in regions):
        return None
    size, box = images.shape[1:3], inverse(grid.box)
    cells = np.array(regions, np.float32)[:, None]
    colours = smoothed(cells * planes, RIM / 2) / (smoothed(cells, RIM / 2) + 1e-6)
    difference = np.zeros(images.shape[:3], np.float32)
    for c in range(images.shape[3]):
        own = resize(colours[:, c] * np.float32(unit), size, box)
        own -= images[..., c]
        np.maximum(difference, np.abs(own, out=own), out=difference)
    near = ndimage.maximum_filter(cells[:, 0], (1, 2 * RIM + 1, 2 * RIM + 1))
    alike = ((UNLIKE - difference / unit) / (UNLIKE - ALIKE)).clip(0, 1)
    return alike * resize(smoothed(near, 1.0), size, box).clip(0, 1)


def _plain_region(planes: np.ndarray) -> np.ndarray:
    """Mark the plain parts of (c, h, w) planes that lie around the thing."""
    ranges = ndimage.morphological_gradient(planes, (1, 3, 3)).max(axis=0)
    labels, count = ndimage.label((ranges < PLAIN) & (planes.mean(axis=0) > PALE))

    def shares(part: np.ndarray) -> np.ndarray:
        return np.bincount(part.ravel(), minlength=count + 1) / part.size

    top, left = (round(side * (1 - CORE) / 2) for side in labels.shape)
    of_core = shares(labels[top:-top, left:-left])
    of_border = shares(border_of(labels))
    # A neck reaches the border too, and may run on into a cheek.
    chosen = of_core <= np.where(of_border > SURROUNDING, 0.5, 0)
    chosen &= (of_border > 0) & (shares(labels) > LEAST_AREA)
    chosen[0] = False
    return chosen[labels]
