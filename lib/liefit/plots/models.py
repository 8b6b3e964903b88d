"""Figures of a fitted model of either kind. Each function returns a matplotlib figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from liefit.evaluate.effects import traverse
from liefit.plots.traversals import traversal_sheet, vector_sheet
from liefit.warp.sampling import WHOLE, planes_of

SMOOTH_SIDE = 84  # a warp moves smaller images at this size, where its curves can be seen


def plot_traversals(
    model: Any, images: ArrayLike, strength: float = 2.5, n_steps: int = 2,
    names: Sequence[str] | None = None, only: Sequence[int] | None = None,
    groups: Sequence[tuple[str, int]] = (),
) -> Figure:  # fmt: skip
    """A panel for each transformation, with a row for each of `images`.

    Args:
        n_steps: Pictures on each side of the original.
        names: Of all the transformations, in place of the model's own.
        only: The numbers of those to show.
        groups: The names and sizes of runs of `images`.
    """
    items = np.asarray(getattr(images, "images", images))
    strengths = np.linspace(-strength, strength, 2 * n_steps + 1)
    shown = list(range(len(model.shares_)) if only is None else only)
    titles = [titles_of(model, names)[k] for k in shown]
    if len(model.item_shape_) == 1:
        return vector_sheet(traverse(model, items, strengths)[shown], strengths, titles)
    if not hasattr(model, "kinds_"):
        strips = traverse(model, items, strengths)[shown] / _white(items)
        return traversal_sheet(strips, strengths, titles, groups)
    strips = traverse(model, enlarged(items), strengths)[shown] / _white(items)
    titles = [title.replace(" (", "\n(", 1) for title in titles]
    return traversal_sheet(strips, strengths, titles, groups, 4, ["deviations"])


def titles_of(model: Any, names: Sequence[str] | None) -> list[str]:
    count = len(model.shares_)
    if names is not None:
        if len(names) != count:
            raise ValueError(f"names must have one name for each of the {count} transformations")
        return list(names)
    if hasattr(model, "names_"):
        return [f"{k}: {name}" for k, name in enumerate(model.names_)]
    return [f"transformation {k}" for k in range(count)]


def enlarged(images: np.ndarray) -> np.ndarray:
    zoom = max(1, SMOOTH_SIDE // max(images.shape[1:3]))
    size = (zoom * images.shape[1], zoom * images.shape[2])
    planes = planes_of(images.reshape(*images.shape[:3], -1), size, WHOLE).clip(0, images.max())
    return np.moveaxis(planes, 1, 3).reshape(len(images), *size, *images.shape[3:])


def _white(images: np.ndarray) -> float:
    return next((white for white in (1, 255) if images.max() <= 1.5 * white), images.max())
