"""The pictures as the page sees them: any part at any scale, and the one to start with."""

import threading
from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps

from liefit.align.images import eight_bit
from liefit.align.matching import unit_rows
from liefit.backend.threads import for_each
from liefit.imaging import tones
from liefit.io.collection import Collection
from liefit.io.formats.pillow import Jpeg

HELD_BYTES = 600e6  # of decoded pictures
DIMMEST = 64  # a picture of 8 bits is shown as it is, unless it is nowhere brighter
THUMBNAIL = (24, 24)
# The sample from which the typical picture is chosen, so that choosing takes about a second.
SAMPLED = (3, 100)  # the least and the most pictures
SAMPLED_PIXELS = 50e6
JPEG_SAVING = 6  # times less work, since a JPEG can be decoded at an eighth of its size


class Regions:
    def __init__(self, pictures: Collection) -> None:
        self.pictures = pictures
        largest = max(
            h.height * h.width * h.channels * (1 if h.white == 255 else 4) for h in pictures.headers
        )
        self._held = lru_cache(max(2, int(HELD_BYTES / largest)))(self._decoded)
        self._locks = [threading.Lock() for _ in range(len(pictures))]

    def region(
        self, index: int, box: tuple[int, int, int, int], shrink: int, window: tuple[float, float]
    ) -> Image.Image:
        """Return the `box` of an upright picture, with `shrink` pixels a side averaged into one.

        The `window` says what is black and what is white, in shares of the picture's own range.
        """
        with self._locks[index]:  # or two requests would both decode it
            values, least, most = self._held(index)
        left, top, right, bottom = box
        low, high = (least + share * (most - least) for share in window)
        return eight_bit(_reduced(values[top:bottom, left:right], shrink), low, high)

    def _decoded(self, index: int) -> tuple[np.ndarray, float, float]:
        values = tones.opaque(self.pictures.picture(index))
        if values.dtype == np.uint8 and values.max() > DIMMEST:
            return values, 0, 255
        return values, *tones.useful_range(values)


def _reduced(values: np.ndarray, shrink: int) -> np.ndarray:
    if values.dtype == np.uint8 and values.shape[2] == 3:
        return np.asarray(Image.fromarray(values).reduce(shrink))
    planes = (Image.fromarray(plane.astype(np.float32)) for plane in np.moveaxis(values, 2, 0))
    return np.dstack([np.asarray(plane.reduce(shrink)) for plane in planes])


def most_typical(pictures: Collection) -> int:
    """Return the picture, of an evenly spaced sample, that looks most like the others."""
    pixels = np.array([header.height * header.width for header in pictures.headers])
    work = np.mean(pixels / [JPEG_SAVING if _is_jpeg(name) else 1 for name in pictures.names])
    count = min(len(pictures), int(np.clip(SAMPLED_PIXELS / work, *SAMPLED)))
    sample = np.linspace(0, len(pictures) - 1, count).round().astype(int).tolist()
    rows = np.array(for_each(lambda index: _thumbnail(pictures, index), sample))
    rows = unit_rows(rows - rows.mean(axis=1, keepdims=True))
    return sample[np.argmax(np.mean(rows @ rows.T, axis=1))]


def _is_jpeg(name: str) -> bool:
    return name.lower().endswith((".jpg", ".jpeg"))


def _thumbnail(pictures: Collection, index: int) -> np.ndarray:
    """Return a tiny copy as a row. A damaged picture is blank here, and is named later."""
    try:
        if _is_jpeg(pictures.names[index]):
            jpeg = Jpeg(BytesIO(pictures.members[index].read_bytes()))
            jpeg.draft("RGB", THUMBNAIL)
            image = ImageOps.exif_transpose(jpeg)
        else:
            values = tones.opaque(pictures.picture(index))
            step = max(1, min(values.shape[:2]) // 200)
            values = values[::step, ::step]
            image = eight_bit(values, *tones.useful_range(values))
    except (OSError, ValueError, SyntaxError):
        image = Image.new("RGB", THUMBNAIL)
    return np.asarray(image.convert("RGB").resize(THUMBNAIL), np.float32).ravel()
