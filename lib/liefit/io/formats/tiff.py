"""TIFFs, whose axes may be channels, frames, or not named at all."""

import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from operator import add
from typing import IO, Any

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, RESUNIT

from liefit.io.dataset import ON_ITS_SIDE, Header, NotDamaged, Picture
from liefit.io.formats import imagej, ome

SUFFIXES = ".tif .tiff"
GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
COLOURED = (PHOTOMETRIC.RGB, PHOTOMETRIC.CIELAB)
KEPT_COMPRESSIONS = (1, 5, 8, 32773, 32946, 34925, 50000)  # lossless; any other becomes Deflate
OF_LAYOUT = ("ImageJ", "images", "channels", "slices", "frames", "hyperstack", "shape")
OF_OLD_PLACES = ("xorigin", "yorigin", "ROI", "Overlays")  # of ImageJ's notes
SMOOTH_STEP = 1 / 40  # of full brightness, between neighbours in a table that tints grey values
FRAME_AXES = "TI"  # time, and pages of which the file says nothing
MOST_UNNAMED_CHANNELS = 8  # a longer leading axis with no name is taken for frames


@dataclass(frozen=True)
class Stack:
    parts: list[tifffile.TiffPageSeries]  # alike; a file written a page at a time has many
    axes: str  # of the parts joined: Y, X, C for channels and T for frames
    shape: tuple[int, ...]
    named: str = ""  # the axes, as the file calls them
    as_labels: bool = False  # whether values are the stored numbers, whatever colour they stand for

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
    def zero_is_white(self) -> bool:
        is_tinted = self.page.photometric == PHOTOMETRIC.PALETTE and self.palette is None
        starts_white = is_tinted and self.page.colormap[:, 0].min() >= 0xFF00
        return self.page.photometric == PHOTOMETRIC.MINISWHITE or starts_white

    @property
    def is_inverted(self) -> bool:
        return self.zero_is_white and not self.as_labels

    @cached_property
    def palette(self) -> np.ndarray | None:
        """The (n, 3) colours that the numbers stand for, unless ImageJ only tints grey values."""
        if self.page.photometric != PHOTOMETRIC.PALETTE or self.as_labels:
            return None
        table = self.page.colormap.T
        colours = (table >> 8 if table.max() > 255 else table).astype(np.uint8)
        # The unused end of a table is all one colour.
        steps = np.trim_zeros(np.abs(np.diff(colours / 255, axis=0)).mean(axis=1), "b")
        is_smooth = len(steps) > 0 and steps.mean() < SMOOTH_STEP
        return None if is_smooth and self.page.parent.is_imagej else colours

    @property
    def white(self) -> int:
        if self.palette is not None:
            return 255
        kind = self.parts[0].dtype.kind
        bits = self.page.bitspersample
        return 2**bits - 1 if kind in "bu" and bits <= 16 else 1

    @property
    def header(self) -> Header:
        frames, height, width, channels = map(self._size, "TYXC")
        has_profile = bool(self.page.iccprofile)
        channels = channels - self.has_alpha if self.palette is None else 3
        down, across, unit_mm = self._pixel_sides()
        calibration = imagej.calibration(self.page)
        return Header(
            *(height, width, channels, self.white, frames, has_profile, self.orientation),
            aspect=down / across,
            pixel_mm=unit_mm and unit_mm * across,
            per_unit=calibration.per_unit if calibration else None,
        )

    @property
    def orientation(self) -> int:
        return int(self.page.tags.valueof("Orientation", 1))

    @property
    def resolution(self) -> tuple[float, float] | None:
        """The upright picture's pixels in a unit of length, across and down, if the file says."""
        if "XResolution" not in self.page.tags or not min(self.page.resolution) > 0:
            return None
        across, down = self.page.resolution
        if (across, down) == (1, 1) and not imagej.own_unit(self.page):
            return None  # what programs write when they have none
        return (down, across) if self.orientation in ON_ITS_SIDE else (across, down)

    def _pixel_sides(self) -> tuple[float, float, float | None]:
        """Return a pixel's height and width, and their unit in millimetres if it is calibrated."""
        if self.parts[0].kind == "ome" and (sides := ome.pixel_sides(self.parts, self.orientation)):
            return sides
        if not self.resolution:
            return 1.0, 1.0, None
        across, down = self.resolution
        calibration = imagej.calibration(self.page)
        return 1 / down, 1 / across, calibration.tag_unit_mm if calibration else None

    def pictures(self) -> Iterator[Picture]:
        page = self.page
        _require_whole(self.parts)
        values = np.stack([part.asarray() for part in self.parts]).reshape(self.shape)
        is_lab = page.photometric == PHOTOMETRIC.CIELAB
        notes = {"icc_profile": None if is_lab else page.iccprofile, "stack": self}
        notes |= {"bilevel": values.dtype == bool and self.palette is None}
        for frame in values.transpose(self.order).reshape([self._size(axis) for axis in "TYXC"]):
            samples = frame.astype(np.uint8) if frame.dtype == bool else frame
            if self.palette is not None:
                samples = self.palette[samples[..., 0]]
            shades = samples[..., : samples.shape[2] - self.has_alpha]
            if self.is_inverted:
                shades[...] = self.white - shades
            if is_lab:
                shades[...] = _from_lab(shades, self.white)
            if tuple(page.extrasamples) == (EXTRASAMPLE.ASSOCALPHA,):
                straight = shades / np.maximum(samples[..., -1:], np.float32(1e-9)) * self.white
                shades[...] = straight if self.white == 1 else np.rint(straight).clip(0, self.white)
            yield Picture.from_samples(
                samples, self.has_alpha, self.white, "TIFF", notes, self.orientation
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
    """Open a TIFF of grey values, colours or a palette. Pillow reads others, such as inks."""
    stream.seek(0)
    if stream.read(2) not in (b"II", b"MM"):
        return None
    stream.seek(0)
    file = tifffile.TiffFile(stream, name="image.tif", _multifile=False)
    # A thumbnail may come first.
    first = max(file.series, key=lambda part: part.keyframe.imagewidth)
    kind = first.keyframe.photometric
    has_palette = kind == PHOTOMETRIC.PALETTE and first.keyframe.samplesperpixel == 1
    if kind not in (*GREY, *COLOURED) and not has_palette:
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


def stored_numbers(picture: Picture) -> Picture:
    """Return a picture with the numbers that its file holds, in place of how they look."""
    stack = replace(picture.notes["stack"], as_labels=True)
    numbers = next(stack.pictures())
    if stack.page.photometric == PHOTOMETRIC.PALETTE:
        numbers.notes["palette"] = (stack.page.colormap.T >> 8).ravel().tolist()
    return numbers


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
    stack = picture.notes.get("stack")
    if stack and stack.is_inverted:
        shades = frames[..., : picture.values.shape[2]]
        shades[...] = picture.white - shades
    if picture.notes.get("bilevel"):
        frames = frames > picture.white / 2
    rgb = picture.values.shape[2] == 3
    options: dict[str, Any] = {"iccprofile": picture.notes.get("icc_profile")}
    if dpi := picture.notes.get("dpi"):  # of a file that Pillow read
        options |= {"resolution": picture.resolution(*dpi), "resolutionunit": RESUNIT.INCH}
    if stack:
        rgb &= stack.page.photometric in COLOURED or stack.palette is not None
        if stack.palette is not None:  # colours between the palette's need three samples
            axes, named = f"{stack.axes}C", f"{stack.named}S"
            stack = replace(stack, axes=axes, shape=(*stack.shape, 3), named=named)
        values, axes = stack.laid_out(frames), stack.named
        options |= _description(stack, picture)
        if stack.resolution:
            options["resolution"] = picture.resolution(*stack.resolution)
            options["resolutionunit"] = stack.page.resolutionunit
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
    if stack and not rgb and stack.page.photometric not in COLOURED:
        options |= {"photometric": stack.page.photometric, "colormap": stack.page.colormap}
    options["bitspersample"] = bits if packed else None
    tifffile.imwrite(buffer := BytesIO(), values, **options)
    return buffer.getvalue()


def _description(stack: Stack, picture: Picture) -> dict[str, Any]:
    """Return what the file says of its channels, units and pixel size, for `imwrite`."""
    file = stack.page.parent
    if stack.parts[0].kind == "ome":
        return {
            "description": ome.description(stack.parts, stack.orientation, picture),
            "metadata": None,
        }
    if said := file.imagej_metadata or (file.shaped_metadata or [None])[0]:
        stale = OF_LAYOUT if picture.to_original is None else OF_LAYOUT + OF_OLD_PLACES
        kept = {key: value for key, value in said.items() if key not in stale}
        return {"imagej": file.is_imagej, "metadata": kept | {"axes": stack.named}}
    return {"description": stack.page.description.encode(), "metadata": None}
