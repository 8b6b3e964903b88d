"""What can be measured on digits and on faces. No learner ever sees these."""

import numpy as np
import pandas as pd
from liefit.backend import blocks
from liefit.learn.report.measures import blur, general_measures, slant
from scipy import ndimage

ZOOM = 3
MARGIN = ((0, 0), (1, 1), (1, 1))
CACHED_VALUES = 2**18
DIGIT_MEASURES = ("thickness", "slant", "blur", "loop size")
# Of an edge pixel, by how many others lie beside it and diagonally from it.
EDGE_LENGTHS = np.zeros((5, 5))
EDGE_LENGTHS[2:4, :3] = 1
EDGE_LENGTHS[[0, 1], [2, 3]] = np.sqrt(2)
EDGE_LENGTHS[1, 1:3] = (1 + np.sqrt(2)) / 2


def measured(items: np.ndarray, kind: str, probe: np.ndarray | None = None) -> pd.DataFrame:
    """Return a column for each measure that suits `kind`. `probe` reads a smile."""
    if kind == "digits":
        return pd.DataFrame(digit_measures(items), columns=DIGIT_MEASURES)
    table = general_measures(items, layout=kind != "faces")
    return table if probe is None else table.assign(smile=items.reshape(len(items), -1) @ probe)


def digit_measures(images: np.ndarray) -> np.ndarray:
    """Return (n, 4) DIGIT_MEASURES, with NaN where an image has no ink, or no loop."""
    with np.errstate(divide="ignore", invalid="ignore"):
        images = images / images.max(axis=(1, 2), keepdims=True)
        rows, columns = (ndimage.zoom(np.eye(n), (ZOOM, 1), order=1) for n in images.shape[1:])
        parts = blocks(len(images), len(rows) * len(columns), CACHED_VALUES)
        inks = (np.pad(rows @ images[part] @ columns.T > 0.5, MARGIN) for part in parts)
        thickness, loop = np.concatenate([_stroke_measures(ink) for ink in inks], axis=1)
        return np.stack([thickness, slant(images), blur(images), loop], axis=1)


def _stroke_measures(ink: np.ndarray) -> np.ndarray:
    """Return twice the area over the perimeter, and the root of the enclosed area, in pixels."""
    # Laid end to end, the images' margins join into region 1, the outside.
    regions, _ = ndimage.label(~ink.reshape(-1, ink.shape[2]))
    enclosed = np.count_nonzero(regions.reshape(ink.shape) > 1, axis=(1, 2))
    sizes = np.stack([2 * np.count_nonzero(ink, axis=(1, 2)) / _perimeters(ink), np.sqrt(enclosed)])
    return np.where(np.isfinite(sizes) & (sizes > 0), sizes / ZOOM, np.nan)


def _perimeters(ink: np.ndarray) -> np.ndarray:
    """Benkrid and Crookes's estimate, as scikit-image's but faster. `ink` has a blank margin."""
    _, height, width = ink.shape
    flat = ink.ravel()
    sides = (-width, -1, 1, width)
    corners = (-width - 1, -width + 1, width - 1, width + 1)
    edge = flat & ~np.logical_and.reduce([np.roll(flat, lag) for lag in sides])
    places = np.flatnonzero(edge)
    beside, diagonal = (sum(edge[places + lag] for lag in lags) for lags in (sides, corners))
    return np.bincount(places // (height * width), EDGE_LENGTHS[beside, diagonal], len(ink))
