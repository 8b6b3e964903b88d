"""TIFFs, whose axes may be channels, frames, or not named at all."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import IO, Any

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from liefit.data.dataset import Header, NotDamaged, Picture

SUFFIXES = ".tif .tiff"
PLAIN = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB)
FRAME_AXES = "TI"  # time, and pages of which the file says nothing
MOST_UNNAMED_CHANNELS = 8  # a longer leading axis with no name is taken for frames


@dataclass(frozen=True)
class Stack:
    parts: list[tifffile.TiffPageSeries]  # alike; a file written a page at a time has many
    axes: str  # of the parts joined: Y, X, C for channels and T for frames
    shape: tuple[int, ...]

    @property
    def page(self) -> Any:
        return self.parts[0].keyframe

    @property
    def has_alpha(self) -> bool:
        """tifffile marks any array of shape (4, h, w) as colour with opacity."""
        planes = self.page.planarconfig == PLANARCONFIG.SEPARATE and self.parts[0].kind == "shaped"
        marks = ((EXTRASAMPLE.UNASSALPHA,), (EXTRASAMPLE.ASSOCALPHA,))
        return tuple(self.page.extrasamples) in marks and not planes

    @property
    def white(self) -> int:
        kind = self.parts[0].dtype.kind
        bits = self.page.bitspersample
        return 2**bits - 1 if kind in "bu" and bits <= 16 else 1

    @property
    def header(self) -> Header:
        frames, height, width, channels = map(self._size, "TYXC")
        has_profile = bool(self.page.iccprofile)
        return Header(height, width, channels - self.has_alpha, self.white, frames, has_profile)

    def pictures(self) -> Iterator[Picture]:
        page = self.page
        values = np.stack([part.asarray() for part in self.parts]).reshape(self.shape)
        order = np.argsort(["TYXC".index(axis) for axis in self.axes], kind="stable")
        notes = {"icc_profile": page.iccprofile, "bilevel": values.dtype == bool}
        notes |= {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
        for frame in values.transpose(order).reshape([self._size(axis) for axis in "TYXC"]):
            samples = frame.astype(np.uint8) if frame.dtype == bool else frame
            shades = samples[..., : samples.shape[2] - self.has_alpha]
            if page.photometric == PHOTOMETRIC.MINISWHITE:
                shades[...] = self.white - shades
            if tuple(page.extrasamples) == (EXTRASAMPLE.ASSOCALPHA,):
                straight = shades / np.maximum(samples[..., -1:], np.float32(1e-9)) * self.white
                shades[...] = straight if self.white == 1 else np.rint(straight).clip(0, self.white)
            orientation = page.tags.valueof("Orientation", 1)
            yield Picture.of(samples, self.has_alpha, self.white, "TIFF", notes, orientation)

    def _size(self, role: str) -> int:
        return math.prod(side for i, side in enumerate(self.shape) if self.axes[i] == role)


def opened(stream: IO[bytes], pages: str) -> Stack | None:
    """A TIFF whose samples are its values. Pillow reads those with a palette or inks."""
    stream.seek(0)
    if stream.read(2) not in (b"II", b"MM"):
        return None
    stream.seek(0)
    file = tifffile.TiffFile(stream, name="image.tif", _multifile=False)
    first = file.series[0]
    if first.keyframe.photometric not in PLAIN:
        return None
    if file.is_ome and (first.kind != "ome" or any(page is None for page in first.pages)):
        raise NotDamaged("it is part of an OME image that spans several files; export that as one")
    parts = [part for part in file.series if (part.shape, part.dtype) == (first.shape, first.dtype)]
    sides = zip("I" + first.axes, (len(parts), *first.shape), strict=True)
    named = [(axis, side) for axis, side in sides if side > 1 or axis in "YX"]
    axes = "".join(axis for axis, _ in named)
    shape = tuple(side for _, side in named)
    if axes == "QYX" and shape[2] < min(shape[:2]):  # an array with its channels last
        return Stack(parts, "YXC", shape)
    roles = "".join(_role(axis, side, pages) for axis, side in named)
    if roles.count("C") > 1:
        raise NotDamaged(
            f"its axes {axes} are more than those of one image; pages=frames reads each plane"
        )
    return Stack(parts, roles, shape)


def _role(axis: str, side: int, pages: str) -> str:
    if axis in "YX":
        return axis
    if axis in "CS" or pages == "channels":
        return "C"
    long = axis == "Q" and side > MOST_UNNAMED_CHANNELS
    return "T" if pages == "frames" or axis in FRAME_AXES or long else "C"


def encoded(picture: Picture, samples: np.ndarray | None = None) -> bytes:
    samples = picture.samples if samples is None else samples
    channels = picture.values.shape[2]
    rgb = channels == 3
    extra = ["unspecified"] * (0 if rgb else channels - 1)
    extra += ["unassalpha"] * (picture.alpha is not None)
    bits = int(picture.white).bit_length()
    packed = samples.dtype.kind == "u" and 1 < bits < 8 * samples.itemsize
    if picture.notes.get("bilevel"):
        samples = samples > picture.white / 2
    tifffile.imwrite(
        buffer := BytesIO(),
        samples if samples.shape[2] > 1 else samples[..., 0],
        photometric="rgb" if rgb else "minisblack",
        planarconfig="contig" if samples.shape[2] > 1 else None,
        extrasamples=extra or None,
        bitspersample=bits if packed else None,
        iccprofile=picture.notes.get("icc_profile"),
        resolution=picture.notes.get("resolution"),
        resolutionunit=picture.notes.get("resolutionunit"),
    )
    return buffer.getvalue()
