"""TIFFs, whose axes may be channels, frames, or not named at all."""

import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from operator import add
from typing import IO, Any
from xml.etree import ElementTree

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from liefit.io.dataset import Header, NotDamaged, Picture

SUFFIXES = ".tif .tiff"
PLAIN = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB, PHOTOMETRIC.CIELAB)
KEPT_COMPRESSIONS = (1, 5, 8, 32773, 32946, 34925, 50000)  # lossless; any other becomes Deflate
OF_LAYOUT = ("ImageJ", "images", "channels", "slices", "frames", "hyperstack", "shape")
FRAME_AXES = "TI"  # time, and pages of which the file says nothing
MOST_UNNAMED_CHANNELS = 8  # a longer leading axis with no name is taken for frames


@dataclass(frozen=True)
class Stack:
    parts: list[tifffile.TiffPageSeries]  # alike; a file written a page at a time has many
    axes: str  # of the parts joined: Y, X, C for channels and T for frames
    shape: tuple[int, ...]
    named: str = ""  # the axes, as the file calls them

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
        orientation = int(self.page.tags.valueof("Orientation", 1))
        channels -= self.has_alpha
        return Header(height, width, channels, self.white, frames, has_profile, orientation)

    def pictures(self) -> Iterator[Picture]:
        page = self.page
        _require_whole(self.parts)
        values = np.stack([part.asarray() for part in self.parts]).reshape(self.shape)
        is_lab = page.photometric == PHOTOMETRIC.CIELAB
        notes = {"icc_profile": None if is_lab else page.iccprofile, "stack": self}
        notes |= {"bilevel": values.dtype == bool}
        notes |= {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
        for frame in values.transpose(self.order).reshape([self._size(axis) for axis in "TYXC"]):
            samples = frame.astype(np.uint8) if frame.dtype == bool else frame
            shades = samples[..., : samples.shape[2] - self.has_alpha]
            if page.photometric == PHOTOMETRIC.MINISWHITE:
                shades[...] = self.white - shades
            if is_lab:
                shades[...] = _from_lab(shades, self.white)
            if tuple(page.extrasamples) == (EXTRASAMPLE.ASSOCALPHA,):
                straight = shades / np.maximum(samples[..., -1:], np.float32(1e-9)) * self.white
                shades[...] = straight if self.white == 1 else np.rint(straight).clip(0, self.white)
            orientation = page.tags.valueof("Orientation", 1)
            yield Picture.from_samples(
                samples, self.has_alpha, self.white, "TIFF", notes, orientation
            )

    @property
    def order(self) -> np.ndarray:
        return np.argsort(["TYXC".index(axis) for axis in self.axes], kind="stable")

    def laid_out(self, frames: np.ndarray) -> np.ndarray:
        """Lay (T, Y, X, C) values of any height and width on the file's own axes."""
        sides = dict(zip("YX", frames.shape[1:3], strict=True))
        shape = [sides.get(self.axes[i], self.shape[i]) for i in self.order]
        return frames.reshape(shape).transpose(np.argsort(self.order))

    def _size(self, role: str) -> int:
        return math.prod(side for i, side in enumerate(self.shape) if self.axes[i] == role)


def opened(stream: IO[bytes], pages: str) -> Stack | None:
    """Open a TIFF whose samples are its values. Pillow reads those with a palette or inks."""
    stream.seek(0)
    if stream.read(2) not in (b"II", b"MM"):
        return None
    stream.seek(0)
    file = tifffile.TiffFile(stream, name="image.tif", _multifile=False)
    # A thumbnail may come first.
    first = max(file.series, key=lambda part: part.keyframe.imagewidth)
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
        return Stack(parts, "YXC", shape, "YXS")
    roles = "".join(_role(axis, side, pages) for axis, side in named)
    if roles.count("C") > 1:
        raise NotDamaged(
            f"its axes {axes} are more than those of one image; pages=frames reads each plane"
        )
    return Stack(parts, roles, shape, axes)


def _role(axis: str, side: int, pages: str) -> str:
    if axis in "YX":
        return axis
    if axis in "CS" or pages == "channels":
        return "C"
    long = axis == "Q" and side > MOST_UNNAMED_CHANNELS
    return "T" if pages == "frames" or axis in FRAME_AXES or long else "C"


def _require_whole(parts: list[tifffile.TiffPageSeries]) -> None:
    """tifffile may fill what is missing with black, or stop at the last page that it finds."""
    file = parts[0].keyframe.parent
    pages: list[Any] = [page for part in parts for page in part.pages]
    ends = [max(map(add, page.dataoffsets, page.databytecounts)) for page in pages]
    file.filehandle.seek(file.pages.next_page_offset or 0)
    ends += struct.unpack(file.tiff.offsetformat, file.filehandle.read(file.tiff.offsetsize))
    if max(ends) > file.filehandle.size:
        raise ValueError("it is cut short")


def _from_lab(samples: np.ndarray, white: int) -> np.ndarray:
    from skimage.color import lab2rgb

    hues = samples[..., 1:].astype(f"i{samples.itemsize}") / ((white + 1) / 256)
    return np.rint(white * lab2rgb(np.dstack([samples[..., 0] * (100 / white), hues])))


def encoded(picture: Picture, later: Sequence[Picture] = ()) -> bytes:
    frames = np.array([frame.samples for frame in (picture, *later)])
    bits = int(picture.white).bit_length()
    packed = frames.dtype.kind == "u" and 1 < bits < 8 * frames.itemsize
    if picture.notes.get("bilevel"):
        frames = frames > picture.white / 2
    stack = picture.notes.get("stack")
    rgb = picture.values.shape[2] == 3
    options: dict[str, Any] = {"iccprofile": picture.notes.get("icc_profile")}
    if resolution := picture.notes.get("resolution"):
        options["resolution"] = tuple(count / picture.pixel for count in resolution)
        options["resolutionunit"] = picture.notes.get("resolutionunit")
    if stack:
        values, axes = stack.laid_out(frames), stack.named
        rgb &= stack.page.photometric in PLAIN[2:]
        options |= _description(stack, picture)
        if not packed:  # which tifffile cannot compress
            kind = stack.page.compression
            options["compression"] = kind if kind in KEPT_COMPRESSIONS else "zlib"
            options["predictor"] = stack.page.predictor > 1
    else:
        values, axes = (frames[0], "YXS") if frames.shape[3] > 1 else (frames[0, ..., 0], "YX")
    if "S" in axes:
        has_alpha = picture.alpha is not None
        others = values.shape[axes.index("S")] - (3 if rgb else 1) - has_alpha
        options["extrasamples"] = ["unspecified"] * others + ["unassalpha"] * has_alpha or None
        options["planarconfig"] = "contig" if axes[-1] == "S" else "separate"
    options["photometric"] = "rgb" if rgb else "minisblack"
    options["bitspersample"] = bits if packed else None
    tifffile.imwrite(buffer := BytesIO(), values, **options)
    return buffer.getvalue()


def _description(stack: Stack, picture: Picture) -> dict[str, Any]:
    """Return what the file says of its channels, units and pixel size, for `imwrite`."""
    file = stack.page.parent
    if stack.parts[0].kind == "ome":
        return {"description": _ome_xml(stack, picture), "metadata": None}
    if said := file.imagej_metadata or (file.shaped_metadata or [None])[0]:
        kept = {key: value for key, value in said.items() if key not in OF_LAYOUT}
        return {"imagej": file.is_imagej, "metadata": kept | {"axes": stack.named}}
    return {"description": stack.page.description.encode(), "metadata": None}


def _ome_xml(stack: Stack, picture: Picture) -> bytes:
    """Describe the images that are written again, with their pages in order."""
    file = stack.page.parent
    root = ElementTree.fromstring(file.ome_metadata)
    count = math.prod(stack.parts[0].shape) // stack.page.size
    for image, series in zip(root.findall("{*}Image"), file.series, strict=False):
        if series not in stack.parts:
            root.remove(image)
    for index, pixels in enumerate(root.iterfind("{*}Image/{*}Pixels")):
        first, *others = pixels.findall("{*}TiffData")
        first.clear()
        first.attrib = {"IFD": str(index * count), "PlaneCount": str(count)}
        pixels[:] = [part for part in pixels if part not in others]
        for axis, side in zip("YX", picture.values.shape, strict=False):
            pixels.set(f"Size{axis}", str(side))
            if size := pixels.get(f"PhysicalSize{axis}"):
                pixels.set(f"PhysicalSize{axis}", str(float(size) * picture.pixel))
    ElementTree.register_namespace("", root.tag[1:].partition("}")[0])
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)
