"""Images as opaque floats at a working size, and as pictures to look at."""

import math

import numpy as np
from PIL import Image, ImageOps

from liefit.io.dataset import Picture, Preparation

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
SHRINKING = Image.Resampling.HAMMING


def prepared(picture: Picture, how: Preparation) -> np.ndarray:
    """Return (h, w, c) at the prepared size. Integers are scaled to 0–1, and floats are not.

    It takes a channel at a time, since a large image as floats takes gigabytes.
    """
    window = how.window(*picture.values.shape[:2])
    planes = []
    for channel in np.moveaxis(picture.values[window], 2, 0):
        plane = channel.astype(np.float32)
        plane /= how.white_of(picture)
        if picture.alpha is not None:
            plane -= how.background
            plane *= picture.alpha[window]
            plane /= picture.white
            plane += how.background
        planes.append(resized(plane[..., None], *how.item_shape[:2]))
    return np.dstack(planes)


def prepared_bytes(picture: Picture, how: Preparation) -> np.ndarray:
    """Do as `prepared`, from 0 to 255. A plain photograph is resized whole, which is faster."""
    size = how.item_shape[:2]
    plain = picture.white == 255 and picture.alpha is None
    kept = picture.values[how.window(*picture.values.shape[:2])]
    if plain and kept.shape[:2] == size:
        return kept
    if not plain or kept.shape[2] != 3:
        return np.rint(255 * prepared(picture, how).clip(0, 1))
    return np.asarray(ImageOps.fit(Image.fromarray(kept), (size[1], size[0]), SHRINKING))


def resized(values: np.ndarray, height: int, width: int) -> np.ndarray:
    """Scale (h, w, c) values to cover the size, and cut them to it about the centre."""
    if values.shape[:2] == (height, width):
        return values
    planes = (Image.fromarray(plane) for plane in np.moveaxis(values, 2, 0))
    fitted = (ImageOps.fit(plane, (width, height), SHRINKING) for plane in planes)
    return np.dstack([np.asarray(plane) for plane in fitted])


def working_size(shape: tuple[int, ...], max_side: int | None) -> tuple[int, int]:
    height, width = shape[:2]
    factor = min(1, (max_side or math.inf) / max(height, width))
    return max(1, round(height * factor)), max(1, round(width * factor))


def with_channels(values: np.ndarray, count: int) -> np.ndarray:
    if values.shape[-1] == count or (values.shape[-1], count) == (1, 3):
        return np.broadcast_to(values, (*values.shape[:-1], count))
    if (values.shape[-1], count) == (3, 1):
        grey = (values == values[..., :1]).all()
        return values[..., :1] if grey else values @ LUMA[:, None]
    raise ValueError(f"it has {values.shape[-1]} channels where {count} are expected")


def displayable(images: np.ndarray) -> np.ndarray:
    """Show (n, h, w[, c]) as grey or RGB. Other channels each get a hue, as in microscopy."""
    if images.ndim == 3 or (count := images.shape[3]) == 3:
        return images
    hues = np.clip(np.cos(2 * np.pi * (np.arange(count)[:, None] / count - np.arange(3) / 3)), 0, 1)
    return images @ (hues / hues.sum(axis=0).clip(1)).astype(images.dtype)


def as_picture(image: np.ndarray) -> Image.Image:
    return Image.fromarray(np.round(255 * displayable(image[None])[0].clip(0, 1)).astype(np.uint8))


def as_stored(values: np.ndarray, picture: Picture) -> np.ndarray:
    """Round and clip the values to the picture's own type of number."""
    dtype = picture.values.dtype
    if dtype.kind == "f":
        return values.astype(dtype, copy=False)
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    most = picture.white if picture.white > 1 else most
    return np.rint(values, out=values).clip(least, most, out=values).astype(dtype)
