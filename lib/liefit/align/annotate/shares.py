"""A mask as the share that each label has of each small cell of a window."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from liefit.align.frames import Frame, moved
from liefit.align.similarity import box_centre, box_side
from liefit.align.windows import Window
from liefit.imaging.filters import smoothed
from liefit.imaging.network import PATCH
from liefit.imaging.sampling import nearest, pixel_grid

CELLS = 4  # along a patch's side
SAMPLES = 4  # along a cell's side
BLUR = 1.0  # cells, which hides the seams between patches
SPECK = 0.1  # of the largest part's area, under which a part does not move a window
MOST_PLACES = 200


class ShareTask:
    def __init__(
        self, masks: Mapping[int, np.ndarray], n_labels: int, home: Window, places: np.ndarray
    ) -> None:
        """`places` are those of the seed's mask, and `home` is the window around them."""
        self.masks = masks
        self.n_labels = n_labels
        self.usual = home.from_picture(places)

    def targets(self, index: int, window: Window) -> np.ndarray:
        rows, columns = np.floor_divide(window.size, PATCH)
        planes = shares_in(window, self.masks[index], self.n_labels)
        by_patch = planes.reshape(-1, rows, CELLS, columns, CELLS).transpose(1, 3, 0, 2, 4)
        return by_patch.reshape(rows * columns, -1)

    def planes(self, window: Window, values: np.ndarray) -> np.ndarray:
        """Return the regression's values as (labels, h, w) planes of cells."""
        rows, columns = np.floor_divide(window.size, PATCH)
        planes = values.reshape(rows, columns, -1, CELLS, CELLS).transpose(2, 0, 3, 1, 4)
        return smoothed(planes.reshape(-1, rows * CELLS, columns * CELLS), BLUR)

    def confidence(self, window: Window, values: np.ndarray) -> float:
        """Return the mean share of the foreground, over the cells that have most of it."""
        foreground = (1 - self.planes(window, values)[0]).ravel()
        return float(foreground[foreground >= min(0.5, foreground.max())].mean())

    def window_for(self, window: Window, values: np.ndarray) -> Window:
        labels = self.planes(window, values).argmax(axis=0)
        parts = ndimage.label(labels)[0]
        areas = np.bincount(parts.ravel())[1:]
        if not len(areas):
            return window
        large = np.isin(parts, 1 + np.flatnonzero(areas >= SPECK * areas.max()))
        return self.window_on(window, cell_places(window)[:, large].T)

    def window_on(self, window: Window, places: np.ndarray) -> Window:
        """Return the window, moved and zoomed so that a picture's `places` fill it as usual."""
        seen = window.from_picture(places)
        zoom = np.clip((box_side(seen) + PATCH) / (box_side(self.usual) + PATCH), 0.5, 2)
        return Window.centred(
            window.to_picture(box_centre(seen)), zoom * window.matrix[:2, :2], window.size
        )


def cell_matrix(window: Window, samples: int = 1) -> tuple[np.ndarray, tuple[int, int]]:
    """Return the matrix from a window's cells to its picture, and the size of their grid."""
    rows, columns = (side // PATCH * CELLS * samples for side in window.size)
    return window.matrix @ Frame.covering(window.size).from_grid((rows, columns)), (rows, columns)


def cell_places(window: Window, samples: int = 1) -> np.ndarray:
    matrix, size = cell_matrix(window, samples)
    return moved(matrix, pixel_grid(*size))


def shares_in(window: Window, mask: np.ndarray, n_labels: int) -> np.ndarray:
    """Return the (labels, h, w) shares of a picture's mask in a window's cells."""
    seen = nearest(mask[None], cell_places(window, SAMPLES)[None], 0)[0]
    by_cell = seen.reshape(len(seen) // SAMPLES, SAMPLES, -1, SAMPLES)
    return np.array([(by_cell == k).mean(axis=(1, 3), dtype=np.float32) for k in range(n_labels)])


def places_of(mask: np.ndarray) -> np.ndarray:
    """Return some (m, 2) places of a mask's foreground, with its outermost ones among them."""
    places = np.argwhere(mask)
    rows = np.random.default_rng(0).integers(len(places), size=MOST_PLACES)
    return places[np.r_[rows, places.argmin(axis=0), places.argmax(axis=0)]].astype(float)
