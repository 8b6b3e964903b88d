"""Turning one image, as a data loader hands it over, into an (h, w, c) array and back."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from liefit.learn.warp.inputs import has_proportions
from liefit.learn.warp.preprocessor import require_light

MOST_LABELS = 32
PLAIN_MODES = ("L", "RGB", "I;16", "I", "F")


@dataclass(frozen=True)
class Form:
    given: Any
    array: np.ndarray  # in the given layout
    channels_first: bool

    @classmethod
    def from_image(cls, image: Any, channels: int, size: tuple[int, ...] = (1, 1)) -> "Form":
        """Work out the image's layout, with the help of the model's `channels` and `size`."""
        if isinstance(image, Image.Image) and image.mode not in PLAIN_MODES:
            raise ValueError(f"convert a PIL image of mode {image.mode} to 'RGB' or 'L' first")
        array = np.asarray(image)
        if array.ndim not in (2, 3) or array.dtype.kind not in "buif" or not array.size:
            raise ValueError(f"expected one image, got {array.dtype} of shape {array.shape}")
        if array.dtype.kind in "if":
            if not np.isfinite(array).all():
                raise ValueError("the image contains NaN or infinity")
            require_light(array)
        if array.ndim == 2 or isinstance(image, Image.Image):
            return cls(image, array, False)

        def evidence(n_channels: int, sides: tuple[int, ...]) -> tuple[bool, ...]:
            """List the signs that an image has this layout, the strongest first."""
            suits = has_proportions(sides, size)
            square = sides[0] == sides[1]
            return n_channels == channels, n_channels <= 4, suits, square, n_channels <= 16

        first = evidence(array.shape[0], array.shape[1:])
        last = evidence(array.shape[2], array.shape[:2])
        is_tensor = hasattr(image, "new_tensor")
        return cls(image, array, is_tensor if first == last else first > last)

    @classmethod
    def from_mask(cls, mask: Any, size: tuple[int, ...], channels_first: bool = False) -> "Form":
        array = np.asarray(mask)
        if array.ndim > 3 or size not in (array.shape[:2], array.shape[-2:]):
            raise ValueError(f"a mask of shape {array.shape} does not fit an image of size {size}")
        channels_first = array.shape[:2] != size or (channels_first and array.shape[1:] == size)
        return cls(mask, array, channels_first)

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
        return as_given(array, self.given)

    def is_like(self, other: Any) -> bool:
        """Say whether `other` is a second image. A mask has few values, which come in runs."""
        array = np.asarray(other)
        alike = (array.shape, array.dtype.kind) == (self.array.shape, self.array.dtype.kind)
        if not alike or getattr(other, "mode", "") == "P":
            return False
        values = replace(self, array=array).values
        steps = values[:, 1:] != values[:, :-1]
        busy = np.sum(steps[:, 1:] & steps[:, :-1]) > 0.2 * steps.sum()
        return np.array_equal(array, self.array) or (busy and len(np.unique(array)) > MOST_LABELS)


def as_given(array: np.ndarray, given: Any) -> Any:
    """Return the array as a tensor of the given class, with torchvision's notes, if it was one."""
    if not hasattr(given, "new_tensor"):
        return array
    tensor = given.new_tensor(array).as_subclass(type(given))
    vars(tensor).update(vars(given))
    return tensor
