"""Items read from files, with what is known of them."""

from dataclasses import dataclass

import numpy as np

MAX_VALUES = 2**32  # of all items together, as prepared


@dataclass(frozen=True)
class Preparation:
    """How files became items. A model keeps it, so that new files are prepared alike."""

    item_shape: tuple[int, ...]
    background: float = 1.0  # behind transparent pixels
    crop: tuple[int, int, int, int] | None = None  # left, top, right, bottom; before resizing
    value_range: tuple[float, float] | None = None  # mapped to 0–1, where no convention applied
    columns: tuple[str, ...] | None = None  # of vectors


@dataclass(frozen=True)
class Dataset:
    images: np.ndarray  # float32: images in [0, 1], or vectors in their own units
    names: list[str]
    labels: list[str] | None
    preparation: Preparation
