"""What can be measured on an item. No learner ever sees these."""

import numpy as np
import pandas as pd
from scipy import ndimage

ZOOM = 3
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
        shapes = np.array(
            [_stroke_measures(np.pad(rows @ image @ columns.T > 0.5, 2)) for image in images]
        )
        return np.stack([shapes[:, 0], slant(images), blur(images), shapes[:, 1]], axis=1)


def _stroke_measures(ink: np.ndarray) -> tuple[float, float]:
    """Twice the area over the perimeter, and the root of the enclosed area, in pixels."""
    regions, _ = ndimage.label(~ink)
    enclosed = np.count_nonzero(regions > 1)  # region 1 holds the corner, and so is the outside
    thickness = 2 * np.count_nonzero(ink) / (_perimeter(ink) or np.nan)
    return thickness / ZOOM, (np.sqrt(enclosed) or np.nan) / ZOOM


def _perimeter(ink: np.ndarray) -> float:
    """Benkrid and Crookes's estimate, as scikit-image's but faster. `ink` has a blank margin."""
    edge = np.zeros(ink.shape, np.uint8)
    inner = ink[:-2, 1:-1] & ink[2:, 1:-1] & ink[1:-1, :-2] & ink[1:-1, 2:]
    edge[1:-1, 1:-1] = ink[1:-1, 1:-1] & ~inner
    beside = edge[:-2, 1:-1] + edge[2:, 1:-1] + edge[1:-1, :-2] + edge[1:-1, 2:]
    diagonal = edge[:-2, :-2] + edge[:-2, 2:] + edge[2:, :-2] + edge[2:, 2:]
    on_edge = edge[1:-1, 1:-1].view(bool)
    return float(EDGE_LENGTHS[beside[on_edge], diagonal[on_edge]].sum())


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
