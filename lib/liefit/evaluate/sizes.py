"""Images at the size that a measurement or a picture needs. Only a warp model takes any size."""

from typing import Any

import numpy as np

from liefit.backend.threads import in_blocks
from liefit.data.pixels import working_size
from liefit.warp.sampling import WHOLE, planes_of


def at_size(images: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """As floats, in their own units."""

    def work(rows: slice) -> np.ndarray:
        block = images[rows]
        planes = planes_of(block.reshape(*block.shape[:3], -1), size, WHOLE).clip(0, block.max())
        return np.moveaxis(planes, 1, 3).reshape(len(block), *size, *images.shape[3:])

    return in_blocks(work, len(images), images[0].size)


def reduced(model: Any, items: np.ndarray) -> np.ndarray:
    """A warp's images, at its working size."""
    if not hasattr(model, "kinds_"):
        return items
    return at_size(items, working_size(items.shape[1:], model.max_side))
