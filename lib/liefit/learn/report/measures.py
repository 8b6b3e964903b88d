"""What can be measured on an item. No learner ever sees these."""

import numpy as np
import pandas as pd

MOST_COLUMNS = 50


def general_measures(items: np.ndarray, layout: bool = True) -> pd.DataFrame:
    """Return a column for each measure of an image. Vectors give their own first columns."""
    if items.ndim == 2:
        return pd.DataFrame(items[:, :MOST_COLUMNS]).add_prefix("column ")
    grey = items.mean(axis=3) if items.ndim == 4 else items
    centred = grey - grey.mean(axis=(1, 2), keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = {"sharpness": -blur(centred), "contrast": grey.std(axis=(1, 2))}
        columns["brightness"] = grey.mean(axis=(1, 2))
        if layout:
            columns |= _layout(np.hypot(_slope(grey, 1), _slope(grey, 2)))
        if layout and items.shape[3:] == (3,):
            columns["warmth"] = (items[..., 0] - items[..., 2]).mean(axis=(1, 2))
    return pd.DataFrame(columns).replace([np.inf, -np.inf], np.nan)


def _slope(images: np.ndarray, axis: int) -> np.ndarray:
    """Return the gradient along an axis, which is zero where there is only one pixel."""
    return np.gradient(images, axis=axis) if images.shape[axis] > 1 else np.zeros_like(images)


def _layout(edges: np.ndarray) -> dict[str, np.ndarray]:
    """Measure where an image's edges lie, whether its ground is dark or light."""
    columns = {"slant": slant(edges)}
    for axis, place, extent in ((1, "rightward", "width"), (2, "downward", "height")):
        weights = edges.sum(axis=axis) / edges.sum(axis=(1, 2))[:, None]
        steps = np.arange(weights.shape[1])
        columns[place] = weights @ steps
        columns[extent] = np.sqrt(np.maximum(weights @ steps**2 - columns[place] ** 2, 0))
    return columns


def slant(images: np.ndarray) -> np.ndarray:
    """Return -μ₁₁ / μ₀₂ of the grey levels, which is positive where the top leans to the right."""
    weights = images / images.sum(axis=(1, 2), keepdims=True)
    y = np.arange(images.shape[1])
    x = np.arange(images.shape[2])
    down = y - (weights.sum(2) @ y)[:, None]
    across = x - (weights.sum(1) @ x)[:, None]
    return -np.einsum("nyx,ny,nx->n", weights, down, across) / (weights.sum(2) * down**2).sum(1)


def blur(images: np.ndarray) -> np.ndarray:
    """Return -log(gradient energy / image energy)."""

    def energy(values: np.ndarray) -> np.ndarray:
        return np.square(values).reshape(len(values), -1).sum(axis=1)

    gradients = energy(np.diff(images, axis=1)) + energy(np.diff(images, axis=2))
    return -np.log(gradients / energy(images))
