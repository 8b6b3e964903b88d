"""Arrays and items, in the forms that the page's script reads."""

import math
from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from liefit.backend.streaming import spaced
from liefit.io.figures import class_colours, mosaic
from liefit.io.metadata import numbers_of
from liefit.io.pixels import displayable, working_size
from liefit.io.prepared import Prepared
from liefit.learn.pairs.pca import principal_axes

EXACT_VALUES = 2**16
SHEET = 16  # items a side, of a picture that holds many
QUALITY = 82
LEAST_SIDE = 12
FEW_VALUES = 12  # numbers with no more than these are coloured as classes
Packed = dict[str, Any]


def numbers(array: np.ndarray, integers: str = "<i2") -> Packed:
    """Pack an array exactly if it is small, and else as these integers."""
    scale = 1.0
    if array.size <= EXACT_VALUES:
        stored = array.astype("<f4")
    else:
        scale = float(np.abs(array).max()) / np.iinfo(np.dtype(integers)).max or 1.0
        stored = np.rint(array.astype(np.float32) / scale).astype(integers)
    return {"shape": array.shape, "scale": scale} | _bytes(stored)


def column(cells: pd.Series, colours: Sequence[str]) -> Packed:
    texts = cells.astype(object).where(cells.notna(), "").map(str)
    palette = class_colours(texts, colours)
    values = numbers_of(list(palette))
    codes = pd.Categorical(texts, list(palette)).codes
    codes = codes.astype("u1" if len(palette) <= 256 else "<u4")
    packed = {"title": str(cells.name), "values": list(palette)} | _bytes(codes)
    if values is None or len(palette) <= FEW_VALUES or cells.dtype == "category":
        return packed | {"colours": list(palette.values())}
    finite = [value if math.isfinite(value) else None for value in values.tolist()]
    return packed | {"numbers": finite}


def items(dataset: Prepared, indices: np.ndarray, room: float) -> Packed:
    """Exactly if that takes no more than `room` characters, and else as well as it allows."""
    room = max(room, 0) / len(indices)
    if len(dataset.item_shape) == 1:
        return _vectors(dataset.floats(indices), room)
    sample = dataset.images[spaced(indices, 4 * SHEET)]
    size = dataset.item_shape[:2]
    kind = "PNG"
    while (excess := len(_sheet(sample, size, kind)) / len(sample) / (0.9 * room + 1)) > 1:
        if kind == "JPEG" and max(size) <= LEAST_SIDE:
            break
        if kind == "JPEG":
            side = max(LEAST_SIDE, int(0.97 * max(size) / excess**0.5))
            size = working_size(dataset.item_shape, side)
        kind = "JPEG"
    parts = np.split(indices, range(SHEET**2, len(indices), SHEET**2))
    channels = (*dataset.item_shape, 1)[2]
    return {
        "sheets": [_sheet(dataset.images[part], size, kind) for part in parts],
        "across": SHEET,
        "shape": (*size, channels),
        "hues": displayable(np.eye(channels)[None, None])[0, 0],
        "reduced": kind == "JPEG",
    }


def _vectors(rows: np.ndarray, room: float) -> Packed:
    """Pack vectors as offsets from their mean, along as many principal axes as fit."""
    mean = rows.mean(axis=0)
    spread = np.maximum(np.abs(rows - mean).max(axis=0), 1e-30)
    codes = (rows - mean) / spread
    packed = {"mean": numbers(mean), "spread": numbers(spread), "shape": rows.shape[1:]}
    characters = 8 / 3  # of a value
    if characters * rows.shape[1] <= room:
        return packed | {"codes": numbers(codes)}
    count = max(1, int(room / characters / (1 + rows.shape[1] / len(rows))))
    axes = principal_axes(codes, count)[0]
    return packed | {"codes": numbers(codes @ axes.T), "axes": numbers(axes), "reduced": True}


def _sheet(images: np.ndarray, size: tuple[int, ...], kind: str) -> str:
    """Return a picture's address. Channels other than red, green and blue lie side by side."""
    if images.dtype != np.uint8:
        images = np.rint(255 * images.clip(0, 1)).astype(np.uint8)
    rgb = images.shape[3:] == (3,)
    channels = np.moveaxis(images.reshape(*images.shape[:3], -1), 3, 1)
    planes = images if rgb else channels.reshape(-1, *images.shape[1:3])
    tiles = np.array([Image.fromarray(plane).resize((size[1], size[0])) for plane in planes])
    if not rgb:
        tiles = mosaic(tiles.reshape(len(images), -1, *size)).reshape(len(images), size[0], -1)
    tiles = np.concatenate([tiles, np.zeros((-len(tiles) % SHEET, *tiles.shape[1:]), tiles.dtype)])
    picture = mosaic(tiles.reshape(-1, SHEET, *tiles.shape[1:]))
    options = {"quality": QUALITY, "optimize": kind == "JPEG", "compress_level": 3}
    return address_of(Image.fromarray(picture), kind, **options)


def address_of(picture: Image.Image, kind: str, **options: Any) -> str:
    picture.save(buffer := BytesIO(), kind, **options)
    return f"data:image/{kind.lower()};base64,{_text(buffer.getvalue())}"


def _text(data: bytes) -> str:
    return b64encode(data).decode()


def _bytes(array: np.ndarray) -> Packed:
    return {"width": array.itemsize, "bytes": _text(array.tobytes())}
