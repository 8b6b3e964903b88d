"""An image read through a smooth map of places, at any size."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from liefit.align.frames import Frame, moved
from liefit.imaging.sampling import WHOLE, inside, nearest, pixel_grid, planes_of, read_at, resize
from liefit.io.dataset import Picture, border_of
from liefit.io.pixels import as_stored

PlaceMap = Callable[[np.ndarray], np.ndarray]  # from (2, h, w) places to others
KNOTS = 192  # along the longer side, at which a map is taken exactly
MARGIN = 2  # knots beyond the border, which the cubic between them needs
ALIASING = 1.5  # an image that is shrunk by more is averaged first


def warp_image(
    values: np.ndarray,
    mapping: PlaceMap,
    size: tuple[int, ...],
    labels: bool = False,
    fill: Any = None,
) -> np.ndarray:
    """Read (H, W, c) values as (*size, c) floats, or with `labels` in their own type.

    What lies outside is `fill`. By default that is 0 for labels, and else the border's median.
    """
    places = at_every_pixel(mapping, size)
    if labels:
        return nearest(values[None], places[None], 0 if fill is None else fill)[0]
    outside = ~inside(places, values.shape[:2])
    step = np.linalg.norm(places[:, 0, -1] - places[:, 0, 0]) / max(1, size[1] - 1)
    small = values.shape[:2]
    if step > ALIASING:
        small = tuple(math.ceil(side / step) for side in small)
        places = moved(np.linalg.inv(Frame.covering(values.shape).from_grid(small)), places)
    warped = np.empty((*size, values.shape[2]), np.float32)
    for c in range(values.shape[2]):  # a channel at a time, to spare the memory
        plane = planes_of(values[None, ..., c, None], small, WHOLE)[0]
        np.clip(read_at(plane, places)[0], plane.min(), plane.max(), out=warped[..., c])
    if fill is None:
        border = border_of(values)
        fill = np.median(border, axis=0)
    warped[outside] = fill
    return warped


def warp_picture(
    picture: Picture, mapping: PlaceMap, size: tuple[int, ...], pose: np.ndarray
) -> Picture:
    """Warp a picture in its own type and format. `pose` is the matrix nearest to `mapping`."""
    picture = replace(picture, to_original=pose)
    values = as_stored(warp_image(picture.values, mapping, size), picture)
    if picture.alpha is None:
        return replace(picture, values=values)
    alpha = warp_image(picture.alpha[..., None], mapping, size, fill=0)[..., 0]
    return replace(picture, values=values, alpha=as_stored(alpha, picture))


def at_every_pixel(mapping: PlaceMap, size: tuple[int, ...]) -> np.ndarray:
    if max(size) <= KNOTS:
        return mapping(pixel_grid(*size))
    frame = Frame.covering(size)
    knots = frame.grid_size(KNOTS)
    height, width = np.add(knots, 2 * MARGIN)
    places = mapping(moved(frame.from_grid(knots), pixel_grid(height, width) - MARGIN))
    return resize(
        places, size, (MARGIN / width, MARGIN / height, 1 - MARGIN / width, 1 - MARGIN / height)
    )
