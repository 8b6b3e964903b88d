"""Users' images, strengths and labels, checked against a model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from liefit.io.items import as_numbers, image_axes
from liefit.learn.strengths import checked_strengths
from liefit.learn.warp.preprocessor import require_light

PROPORTION_TOLERANCE = 0.04
MOST_STRENGTH = 50


def as_images(x: Any, item_shape: tuple[int, ...], any_proportions: bool = False) -> np.ndarray:
    """Return (n, H, W, c) images in their own type, at any size with the model's proportions."""
    images = as_numbers(x)
    given = images.shape
    channels = image_axes(item_shape)[2]
    if images.ndim == 2 and images.shape[1] == math.prod(item_shape):
        images = images.reshape(-1, *item_shape)
    if images.ndim == 3 and channels == 1:
        images = images[..., None]
    if images.ndim != 4 or images.shape[3] != channels:
        if images.ndim == len(item_shape) and (*given, 1)[2] == channels:
            raise ValueError(f"got one image of shape {given}, not a batch; pass x[None]")
        wanted = "(n, h, w)" if channels == 1 else f"(n, h, w, {channels})"
        raise ValueError(f"expected images of shape {wanted}, got the shape {given}")
    if not any_proportions:
        require_proportions(images.shape[1:3], item_shape)
    require_light(images)
    return images


def has_proportions(size: Sequence[int], item_shape: tuple[int, ...]) -> bool:
    """Say whether an image has the model's proportions, allowing for rounding to pixels."""
    height, width = size
    rounding = max(0.5 / min(size), 0.5 / min(item_shape[:2]))
    off = abs(math.log(width / height * item_shape[0] / item_shape[1]))
    return off <= max(PROPORTION_TOLERANCE, min(rounding, 0.1))


def require_proportions(size: Sequence[int], item_shape: tuple[int, ...]) -> None:
    if not has_proportions(size, item_shape):
        raise ValueError(
            f"an image {size[1]} wide and {size[0]} high lacks the training images' proportions, "
            f"{item_shape[1]} wide and {item_shape[0]} high; crop or pad it to them"
        )


def as_strengths(strengths: Any, names: Sequence[str], n_items: int) -> np.ndarray:
    """Return (n, K) strengths, and refuse any past the limit."""
    amounts = checked_strengths(strengths, names, n_items)
    if np.abs(amounts).max(initial=0) > MOST_STRENGTH:
        raise ValueError(
            f"the strength is too large: the limit is {MOST_STRENGTH} standard deviations"
        )
    return np.broadcast_to(amounts, (n_items, len(names))).astype(np.float32)


def as_labels(labels: Any, n_items: int) -> tuple[np.ndarray, tuple[str, str]]:
    """Return numbers (NaN for no label) and words for the two ends. Two classes are sorted."""
    import pandas as pd

    from liefit.io.metadata import classes_of
    from liefit.io.numbers import parsed

    if np.shape(labels) != (n_items,):
        raise ValueError(
            f"expected {n_items} labels, one an image, got the shape {np.shape(labels)}"
        )
    given = classes_of(pd.Series(np.asarray(labels, object)).replace({False: 0, True: 1}))
    numbers, words = parsed(given.fillna("").tolist())
    ends = ("less", "more")
    if words:
        classes = sorted(set(given.dropna()), key=str.casefold)
        if len(classes) > 2 and np.isnan(numbers).all():
            classes = sorted(set(words), key=str.casefold)  # without the words that mean a blank
        if len(classes) != 2:
            raise ValueError(
                f"labels must be numbers or two classes, got {classes[:5]}; a blank is no label"
            )
        numbers = given.map({classes[0]: 0, classes[1]: 1}).to_numpy(float)
        ends = (classes[0], classes[1])
    if np.isinf(numbers).any() or pd.Series(numbers).nunique() < 2:
        raise ValueError("the labels must be finite, and not all the same")
    return numbers, ends
