"""One image as a loader hands it over, as an (h, w, c) array, and back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from liefit.warp.preprocessor import require_light

PLAIN_MODES = ("L", "RGB", "I;16", "I", "F")


@dataclass(frozen=True)
class Form:
    given: Any
    array: np.ndarray  # in the given layout
    channels_first: bool

    @classmethod
    def of_image(cls, image: Any, channels: int) -> "Form":
        """`channels`, the model's, tells the layout. Failing that, the shorter end is channels."""
        if isinstance(image, Image.Image) and image.mode not in PLAIN_MODES:
            raise ValueError(f"convert a PIL image of mode {image.mode} to 'RGB' or 'L' first")
        array = np.asarray(image)
        if array.ndim not in (2, 3) or array.dtype.kind not in "buif" or not array.size:
            raise ValueError(f"expected one image, got {array.dtype} of shape {array.shape}")
        if array.dtype.kind in "if":
            if not np.isfinite(array).all():
                raise ValueError("the image contains NaN or infinity")
            require_light(array)
        first, last = (side == channels for side in (array.shape[0], array.shape[-1]))
        channels_first = first if first != last else array.shape[0] < array.shape[-1]
        planar = array.ndim == 3 and not isinstance(image, Image.Image)
        return cls(image, array, planar and channels_first)

    @classmethod
    def of_mask(cls, mask: Any, size: tuple[int, ...]) -> "Form":
        array = np.asarray(mask)
        if array.ndim > 3 or size not in (array.shape[:2], array.shape[-2:]):
            raise ValueError(f"a mask of shape {array.shape} does not fit an image of size {size}")
        return cls(mask, array, array.shape[:2] != size)

    @property
    def values(self) -> np.ndarray:
        return np.moveaxis(self.array, 0, 2) if self.channels_first else np.atleast_3d(self.array)

    def restored(self, values: np.ndarray) -> Any:
        dtype = self.array.dtype
        if values.dtype.kind == "f" and dtype.kind != "f":
            largest = 1 if dtype.kind == "b" else np.iinfo(dtype).max
            values = np.rint(values, out=values)
            values = np.minimum(values, largest, out=values)
        values = np.moveaxis(values, 2, 0) if self.channels_first else values
        array = np.ascontiguousarray(values, dtype).reshape(self.array.shape)
        if isinstance(self.given, Image.Image):
            picture = Image.fromarray(array)
            if self.given.mode == "P":
                picture.putpalette(self.given.getpalette() or [])
            return picture
        if hasattr(self.given, "new_tensor"):
            return self.given.new_tensor(array).as_subclass(type(self.given))
        return array
