"""How large one standard deviation of a warp is, in pixels, degrees or per cent."""

from typing import Any

import numpy as np
import pandas as pd

from liefit.imaging.filters import gradient
from liefit.io.items import image_axes
from liefit.learn.warp.fields import ACROSS, DOWN, LIGHT, THICKNESS
from liefit.learn.warp.model import WarpModel
from liefit.learn.warp.preprocessor import BRIGHTNESS, SHAPE

# The turn that each name means, from the slopes of (down, across) along (y, x).
ANGLES = {"rotation": [[0, 0.5], [-0.5, 0]], "slant": [[0, 0], [1, 0]], "slope": [[0, 1], [0, 0]]}


def sizes(learner: Any, items: np.ndarray) -> pd.DataFrame:
    """Return a row for each transformation: its root mean square size where `items` show it."""
    rows: list[tuple[float, str]] = [(np.nan, "")] * len(learner.kinds_)
    if isinstance(model := learner.model_, WarpModel):
        images = items.reshape(len(items), *image_axes(model.item_shape))
        features = model.features(images, model.white_of(images))
        edges = np.square(gradient(features[..., SHAPE])).sum(axis=(0, 1)) + 1e-12
        lit = np.square(features[..., BRIGHTNESS]).sum(axis=0) + 1e-12
        rows = [_size(model, k, edges, lit, images) for k in range(len(rows))]
    return pd.DataFrame(rows, columns=["deviation", "unit"])


def _size(
    model: WarpModel, k: int, edges: np.ndarray, lit: np.ndarray, images: np.ndarray
) -> tuple[float, str]:
    field = model.fitted.mixed(model.axes[[k], : len(model.fitted)]).values[0]
    left, _, right, _ = model.preprocessor.box
    zoom = model.item_shape[1] * (right - left) / model.preprocessor.size[1]
    velocity = field[[DOWN, ACROSS]]
    match model.kinds[k], model.names[k].partition(" (")[0]:
        case "motion", title if title in ANGLES:
            roots = np.sqrt(edges).reshape(-1, 1)
            places = np.c_[np.indices(edges.shape).reshape(2, -1).T, np.ones(edges.size)]
            slopes = np.linalg.lstsq(roots * places, roots * velocity.reshape(2, -1).T)[0][:2].T
            return abs(np.degrees(np.sum(slopes * ANGLES[title]))), "degrees"
        case "motion", _:
            return zoom * _root_mean_square(np.hypot(*velocity), edges), "pixels"
        case "thickness", _:
            return zoom * _root_mean_square(field[THICKNESS], edges), "pixels"
        case "light", _:
            return 100 * _root_mean_square(field[LIGHT], lit), "per cent"
        case "colour", _:
            floats = images.astype(np.float32)
            strengths = np.eye(len(model.kinds))[[k] * len(images)]
            change = model.editor.tinted(floats, strengths, model.white_of(images), False) - floats
            return float(100 * np.linalg.norm(change) / np.linalg.norm(floats)), "per cent"
    return np.nan, ""


def _root_mean_square(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.sqrt(np.average(values**2, weights=weights)))
