"""Items read from files, with what is known of them."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from liefit.io.units import at_depth

MAX_VALUES = 2**32  # of all items together, as prepared
MAX_PIXELS = 80_000_000  # of one image, with every channel past the third counted too
ON_ITS_SIDE = (5, 6, 7, 8)  # the orientations that exchange the height and the width
Box = tuple[float, float, float, float]  # left, top, right, bottom, as shares of an image


class NotDamaged(ValueError):
    """A sound file that cannot be read as asked, which `skip_unreadable` must not leave out."""


class TooLarge(NotDamaged):
    """A file that is past a stated limit."""

    @classmethod
    def from_pixels(cls, what: str) -> "TooLarge":
        return cls(f"{what} is past the limit of {MAX_PIXELS:,} pixels")


@dataclass(frozen=True)
class Header:
    """What a file says of itself. The size is as stored, which may lie on its side."""

    height: int
    width: int
    channels: int  # without opacity
    white: int = 255  # the largest value of its depth; 1 for floats and signed numbers
    n_frames: int = 1
    has_profile: bool = False
    orientation: int = 1  # as EXIF and TIFF number the turns that make it upright
    aspect: float = 1.0  # a pixel's height over its width, once it is upright
    pixel_mm: float | None = None  # its width, where an instrument or ImageJ has calibrated it
    # The stored pixels, across and down, in a unit of the coordinates that ImageJ reports for it.
    per_unit: tuple[float, float] | None = None

    @property
    def upright_size(self) -> tuple[int, int]:
        """The height and the width of the picture as it is shown."""
        on_its_side = self.orientation in ON_ITS_SIDE
        return (self.width, self.height) if on_its_side else (self.height, self.width)

    def __post_init__(self) -> None:
        if self.height * self.width * max(1, self.channels / 3) > MAX_PIXELS:
            raise TooLarge.from_pixels(f"{self.width} × {self.height}")
        if self.height * self.width * self.channels * self.n_frames > MAX_VALUES:
            raise TooLarge(f"its frames are past the limit of {MAX_VALUES:,} values")


@dataclass(frozen=True)
class Picture:
    """One upright image in its own type of number. Zero is black."""

    values: np.ndarray  # (h, w, c)
    alpha: np.ndarray | None  # (h, w), not multiplied in
    white: int
    format: str = ""
    notes: dict[str, Any] = field(default_factory=dict)  # what a copy keeps, such as its profile
    # Of a copy on another grid: the 3 × 3 matrix from its rows and columns to those that the notes
    # describe. Its own pixels count as square.
    to_original: np.ndarray | None = None

    def spacing(self, down: float, across: float) -> tuple[float, float]:
        """Return a pixel's height and width, from those that the notes give."""
        if self.to_original is None:
            return down, across
        side = math.sqrt(down * across * abs(np.linalg.det(self.to_original)))
        return side, side

    def resolution(self, across: float, down: float) -> tuple[float, float]:
        """Return the pixels in a unit of length, across and down, from those in the notes."""
        if self.to_original is None:
            return across, down
        height, width = self.spacing(1 / down, 1 / across)
        return 1 / width, 1 / height

    @property
    def samples(self) -> np.ndarray:
        """The (h, w, c) values, with the opacity as their last channel."""
        return self.values if self.alpha is None else np.dstack([self.values, self.alpha])

    @classmethod
    def from_samples(
        cls,
        samples: np.ndarray,
        has_alpha: bool,
        white: int,
        format: str,
        notes: dict[str, Any] | None = None,
        orientation: int = 1,
    ) -> "Picture":
        """Turn stored (h, w, c) samples upright. EXIF and TIFF number the orientations."""
        if samples.dtype.kind == "f" and not np.isfinite(samples).all():
            raise ValueError("it contains NaN or infinity")
        samples = turned_upright(samples, orientation)
        alpha = samples[..., -1] if has_alpha else None
        return cls(samples[..., : samples.shape[2] - has_alpha], alpha, white, format, notes or {})


def border_of(samples: np.ndarray) -> np.ndarray:
    return np.concatenate([samples[0], samples[-1], samples[:, 0], samples[:, -1]])


def turned_upright(samples: np.ndarray, orientation: int) -> np.ndarray:
    samples = samples.swapaxes(0, 1) if orientation in ON_ITS_SIDE else samples
    samples = samples[::-1] if orientation in (3, 4, 7, 8) else samples
    return samples[:, ::-1] if orientation in (2, 3, 6, 7) else samples


def turned_back(samples: np.ndarray, orientation: int) -> np.ndarray:
    """Undo `turned_upright`. Each orientation but the two quarter turns undoes itself."""
    return turned_upright(samples, {6: 8, 8: 6}.get(orientation, orientation))


@dataclass(frozen=True)
class Preparation:
    """How files became items. A model keeps it, so that new files are prepared alike."""

    item_shape: tuple[int, ...]
    background: float = 1.0  # behind transparent pixels
    crop: tuple[int, int, int, int] | None = None  # left, top, right, bottom; before resizing
    value_range: tuple[float, float] | None = None  # mapped to 0–1, where no convention applied
    columns: tuple[str, ...] | None = None  # of vectors
    box: Box | None = None  # as `crop`, in shares of each image
    bit_depth: int | None = 16  # that 16-bit files really use; None until one has been seen
    pages: str = "auto"

    @classmethod
    def kept(cls, item_shape: tuple[int, ...], stored: dict[str, Any] | None) -> "Preparation":
        """Restore what a model keeps, which is nothing if it was fitted to an array."""
        known: dict[str, Any] = (stored or {}) | {"item_shape": item_shape}
        return cls(**known)

    def white_of(self, picture: Picture) -> int:
        return at_depth(picture.white, self.bit_depth)

    def window(self, height: int, width: int) -> tuple[slice, slice]:
        """Return the rows and the columns that are kept of an image of that size."""
        shares = np.multiply(self.box or (0, 0, 1, 1), (width, height) * 2)
        left, top, right, bottom = self.crop or shares.round().astype(int).tolist()
        return slice(top, max(top + 1, bottom)), slice(left, max(left + 1, right))


@dataclass(frozen=True)
class Dataset:
    images: np.ndarray  # float32: images in [0, 1], or vectors in their own units
    names: list[str]
    labels: list[str] | None
    preparation: Preparation
    metadata: dict[str, list[str]] | None = None  # columns of text, with "" for no entry
    pairs: np.ndarray | None = None  # (n_pairs, 2): the indices of before and after
    aligner: tuple[dict, dict] | None = None  # that posed the images, as its file holds it
