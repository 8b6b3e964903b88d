"""What can be measured on a handwritten character. No learner ever sees these."""

import numpy as np
from scipy import ndimage
from skimage.measure import perimeter

ZOOM = 3
DIGIT_MEASURES = ("thickness", "slant", "blur", "loop size")


def digit_measures(images: np.ndarray) -> np.ndarray:
    """(n, 4) in the order of DIGIT_MEASURES; NaN where an image has no ink, or no loop."""
    with np.errstate(divide="ignore", invalid="ignore"):
        images = images / images.max(axis=(1, 2), keepdims=True)
        rows, columns = (ndimage.zoom(np.eye(n), (ZOOM, 1), order=1) for n in images.shape[1:])
        shapes = np.array([_stroke_measures(rows @ image @ columns.T > 0.5) for image in images])
        return np.stack([shapes[:, 0], slant(images), blur(images), shapes[:, 1]], axis=1)


def _stroke_measures(ink: np.ndarray) -> tuple[float, float]:
    """Twice the area over the perimeter, and the root of the enclosed area, in pixels."""
    regions, _ = ndimage.label(~np.pad(ink, 1))
    enclosed = np.count_nonzero(regions > 1)  # region 1 holds the corner, and so is the outside
    thickness = 2 * ink.sum() / (perimeter(ink) or np.nan)
    return thickness / ZOOM, (np.sqrt(enclosed) or np.nan) / ZOOM


def slant(images: np.ndarray) -> np.ndarray:
    """-μ₁₁ / μ₀₂ of the grey levels: positive where the top leans to the right."""
    weights = images / images.sum(axis=(1, 2), keepdims=True)
    y, x = np.arange(images.shape[1]), np.arange(images.shape[2])
    down, across = y - (weights.sum(2) @ y)[:, None], x - (weights.sum(1) @ x)[:, None]
    return -np.einsum("nyx,ny,nx->n", weights, down, across) / (weights.sum(2) * down**2).sum(1)


def blur(images: np.ndarray) -> np.ndarray:
    """-log(gradient energy / image energy)."""

    def energy(values: np.ndarray) -> np.ndarray:
        return np.square(values).reshape(len(values), -1).sum(axis=1)

    gradients = energy(np.diff(images, axis=1)) + energy(np.diff(images, axis=2))
    return -np.log(gradients / energy(images))
