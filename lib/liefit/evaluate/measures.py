"""What can be measured on an item. No learner ever sees these."""

import numpy as np
import pandas as pd
from scipy import ndimage

from liefit.backend import blocks

ZOOM = 3
MARGIN = ((0, 0), (1, 1), (1, 1))
CACHED_VALUES = 2**18
MOST_COLUMNS = 50
DIGIT_MEASURES = ("thickness", "slant", "blur", "loop size")
# Of an edge pixel, by how many others lie beside it and diagonally from it.
EDGE_LENGTHS = np.zeros((5, 5))
EDGE_LENGTHS[2:4, :3] = 1
EDGE_LENGTHS[[0, 1], [2, 3]] = np.sqrt(2)
EDGE_LENGTHS[1, 1:3] = (1 + np.sqrt(2)) / 2


def measured(items: np.ndarray, kind: str, probe: np.ndarray | None = None) -> pd.DataFrame:
    """A column for each measure that suits `kind`. For vectors, their own first columns."""
    if items.ndim == 2:
        return pd.DataFrame(items[:, :MOST_COLUMNS]).add_prefix("column ")
    if kind == "digits":
        return pd.DataFrame(digit_measures(items), columns=DIGIT_MEASURES)
    grey = items.mean(axis=3) if items.ndim == 4 else items
    centred = grey - grey.mean(axis=(1, 2), keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = {"sharpness": -blur(centred), "contrast": grey.std(axis=(1, 2))}
        columns["brightness"] = grey.mean(axis=(1, 2))
        if probe is not None:
            columns["smile"] = items.reshape(len(items), -1) @ probe
        if kind != "faces":
            columns |= _layout(np.hypot(*np.gradient(grey, axis=(1, 2))))
        if kind != "faces" and items.shape[3:] == (3,):
            columns["warmth"] = (items[..., 0] - items[..., 2]).mean(axis=(1, 2))
    return pd.DataFrame(columns).replace([np.inf, -np.inf], np.nan)


def _layout(edges: np.ndarray) -> dict[str, np.ndarray]:
    """Where an image's edges lie, which does not depend on whether its ground is dark or light."""
    columns = {"slant": slant(edges)}
    for axis, place, extent in ((1, "rightward", "width"), (2, "downward", "height")):
        weights = edges.sum(axis=axis) / edges.sum(axis=(1, 2))[:, None]
        steps = np.arange(weights.shape[1])
        columns[place] = weights @ steps
        columns[extent] = np.sqrt(np.maximum(weights @ steps**2 - columns[place] ** 2, 0))
    return columns


def digit_measures(images: np.ndarray) -> np.ndarray:
    """(n, 4) in the order of DIGIT_MEASURES; NaN where an image has no ink, or no loop."""
    with np.errstate(divide="ignore", invalid="ignore"):
        images = images / images.max(axis=(1, 2), keepdims=True)
        rows, columns = (ndimage.zoom(np.eye(n), (ZOOM, 1), order=1) for n in images.shape[1:])
        parts = blocks(len(images), len(rows) * len(columns), CACHED_VALUES)
        inks = (np.pad(rows @ images[part] @ columns.T > 0.5, MARGIN) for part in parts)
        thickness, loop = np.concatenate([_stroke_measures(ink) for ink in inks], axis=1)
        return np.stack([thickness, slant(images), blur(images), loop], axis=1)


def _stroke_measures(ink: np.ndarray) -> np.ndarray:
    """(2, n): twice the area over the perimeter, and the root of the enclosed area, in pixels."""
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


def slant(images: np.ndarray) -> np.ndarray:
    """-μ₁₁ / μ₀₂ of the grey levels: positive where the top leans to the right."""
    weights = images / images.sum(axis=(1, 2), keepdims=True)
    y = np.arange(images.shape[1])
    x = np.arange(images.shape[2])
    down = y - (weights.sum(2) @ y)[:, None]
    across = x - (weights.sum(1) @ x)[:, None]
    return -np.einsum("nyx,ny,nx->n", weights, down, across) / (weights.sum(2) * down**2).sum(1)


def blur(images: np.ndarray) -> np.ndarray:
    """-log(gradient energy / image energy)."""

    def energy(values: np.ndarray) -> np.ndarray:
        return np.square(values).reshape(len(values), -1).sum(axis=1)

    gradients = energy(np.diff(images, axis=1)) + energy(np.diff(images, axis=2))
    return -np.log(gradients / energy(images))
