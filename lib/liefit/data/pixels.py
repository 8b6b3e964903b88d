"""One image file as upright, opaque floats, and back."""

import math
from io import BytesIO
from pathlib import Path

import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageOps

from liefit.data.dataset import Preparation

MAX_PIXELS = 80_000_000  # of one image, with every channel past the third counted too
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
GREY_MODES = {"1", "L", "LA", "I", "I;16", "I;16B", "F"}


class TooLarge(ValueError):
    """Past a stated limit. No setting skips such a file in silence."""


def peek(data: bytes) -> tuple[int, int, int]:
    """The upright height and width, and the channels, from the header alone."""
    if series := _plain_tiff(data):
        height = series.sizes["height"]
        width = series.sizes["width"]
        channels = series.size // (height * width) - _has_alpha(series)
    else:
        try:
            image = Image.open(BytesIO(data))
        except Image.DecompressionBombError as error:
            raise TooLarge(f"it is past the limit of {MAX_PIXELS:,} pixels") from error
        width, height = image.size
        channels = 1 if image.mode in GREY_MODES else 3
        # Asking a PNG for its EXIF decodes it, so the size is checked first.
        # Of a TIFF, Pillow already gives the upright size.
        turnable = height * width <= MAX_PIXELS and image.format != "TIFF"
        if turnable and image.getexif().get(ExifTags.Base.Orientation, 1) > 4:
            height, width = width, height
    if height * width * max(1, channels / 3) > MAX_PIXELS:
        raise TooLarge(f"{width} × {height} is past the limit of {MAX_PIXELS:,} pixels")
    return height, width, channels


def decode(data: bytes, how: Preparation) -> np.ndarray:
    """(h, w, c) at the prepared size. Integers are scaled to 0–1; floats keep their values."""
    if series := _plain_tiff(data):
        if series.ndim > 3:
            raise ValueError(f"its axes {series.axes} are more than those of one image")
        plane = [series.axes.index(axis) for axis in "YX"]
        values = np.moveaxis(series.asarray(), plane, [0, 1])
        alpha = _has_alpha(series)
    else:
        values, alpha = _by_pillow(data)
    values = scaled(np.atleast_3d(values))
    if alpha:
        values = values[..., :-1] * values[..., -1:] + how.background * (1 - values[..., -1:])
    if how.crop:
        values = values[how.crop[1] : how.crop[3], how.crop[0] : how.crop[2]]
    return resized(values, *how.item_shape[:2])


def _plain_tiff(data: bytes) -> tifffile.TiffPageSeries | None:
    """A TIFF whose samples are its values. Pillow reads the others, up to four channels."""
    if data[:2] not in (b"II", b"MM"):
        return None
    series = tifffile.TiffFile(BytesIO(data)).series[0]
    page = series.keyframe
    plain = page.photometric in (tifffile.PHOTOMETRIC.MINISBLACK, tifffile.PHOTOMETRIC.RGB)
    return series if plain and page.tags.valueof("Orientation", 1) == 1 else None


def _has_alpha(series: tifffile.TiffPageSeries) -> bool:
    return tuple(series.keyframe.extrasamples) == (tifffile.EXTRASAMPLE.UNASSALPHA,)


def _by_pillow(data: bytes) -> tuple[np.ndarray, bool]:
    image = ImageOps.exif_transpose(Image.open(BytesIO(data)))
    if image.mode.startswith(("I", "F")):  # converting these would clip them
        return np.asarray(image, np.float32 if image.mode == "F" else np.uint16), False
    alpha = image.has_transparency_data
    mode = ("L" if image.mode in GREY_MODES else "RGB") + "A" * alpha
    return np.asarray(image.convert(mode)), alpha


def scaled(values: np.ndarray) -> np.ndarray:
    """float32, with 8-bit and 16-bit integers divided by their largest value."""
    whole_range = values.dtype.kind == "u" and values.itemsize <= 2
    return values.astype(np.float32) / np.float32(np.iinfo(values.dtype).max if whole_range else 1)


def resized(values: np.ndarray, height: int, width: int) -> np.ndarray:
    """(h, w, c) scaled to cover the size, and cut to it about the centre."""
    if values.shape[:2] == (height, width):
        return values
    planes = (Image.fromarray(plane) for plane in np.moveaxis(values, 2, 0))
    fitted = (ImageOps.fit(plane, (width, height), Image.Resampling.HAMMING) for plane in planes)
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
    """(n, h, w[, c]) as grey or RGB. Other channels each get a hue, as in microscopy."""
    if images.ndim == 3 or (count := images.shape[3]) == 3:
        return images
    hues = np.clip(np.cos(2 * np.pi * (np.arange(count)[:, None] / count - np.arange(3) / 3)), 0, 1)
    return images @ (hues / hues.sum(axis=0).clip(1)).astype(images.dtype)


def as_picture(image: np.ndarray) -> Image.Image:
    return Image.fromarray(np.round(255 * displayable(image[None])[0].clip(0, 1)).astype(np.uint8))


def write_image(image: np.ndarray, path: Path) -> None:
    """In the format of the suffix. A TIFF keeps 16 bits and every channel."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        return as_picture(image).save(path, quality=95)
    values = np.round(65535 * image.clip(0, 1)).astype(np.uint16)
    rgb = image.shape[2:] == (3,)
    layout = "contig" if image.ndim == 3 else None
    tifffile.imwrite(path, values, photometric="rgb" if rgb else "minisblack", planarconfig=layout)
