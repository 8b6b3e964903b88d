"""The formats that Pillow reads. Where it would lose bits, imagecodecs has the pixels."""

import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from typing import IO, Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin

from liefit.io.dataset import ON_ITS_SIDE, Header, Picture, TooLarge

SUFFIXES = ".apng .bmp .dib .gif .jfif .jif .jpe .jpeg .jpg .pbm .pgm .pjpeg .png .pnm .ppm .webp"
GREY_MODES = {"1", "L", "LA", "I", "I;16", "I;16B", "F"}
KEPT = ("icc_profile", "comment", "progressive", "duration", "loop")  # of what Pillow tells
KEPT_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"tEXt", b"zTXt", b"iTXt")  # of a PNG
ORIENTATIONS = (b"\x12\1\3\0\1\0\0\0", b"\1\x12\0\3\0\0\0\1\0")  # that tag, in both byte orders
RESOLUTIONS = (ExifTags.Base.XResolution, ExifTags.Base.YResolution)
QUALITY = 95  # of a lossy file that is written again


class Jpeg(JpegImagePlugin.JpegImageFile):
    """A JPEG without the preview or depth map that a phone's may carry, which is no frame."""

    def _read_dpi_from_exif(self) -> None:
        with suppress(IndexError):  # Pillow's, where the resolution is text
            super()._read_dpi_from_exif()


class PillowFile:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        stream.seek(0)
        try:
            self.image = image = (
                Jpeg(stream) if _read(stream, 2) == b"\xff\xd8" else Image.open(stream)
            )
        except Image.DecompressionBombError as error:
            raise TooLarge.from_pixels("it") from error
        channels = 1 if image.mode in GREY_MODES else 3
        white = _deep_white(image, _read(stream, 32)) or (1 if image.mode in ("I", "F") else 255)
        count = getattr(image, "n_frames", 1)
        has_profile = "icc_profile" in image.info
        # A PNG's own `getexif` would decode it.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        width, height = image.size
        if image.format == "TIFF" and orientation in ON_ITS_SIDE:  # Pillow has turned its size
            width, height = height, width
        self.dpi = _dpi(image, orientation)
        across, down = self.dpi or (1, 1)
        self.header = Header(
            height, width, channels, white, count, has_profile, orientation, aspect=across / down
        )

    def pictures(self) -> Iterator[Picture]:
        data = _read(self.stream)
        for index in range(self.header.n_frames):
            self.image.seek(index)
            yield _decoded(self.image, data, self.dpi)


class BitFieldBmp:
    """A BMP with bit fields, of which Pillow reads only a few layouts."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.data = data = _read(stream)
        width, height = np.abs(np.frombuffer(data[18:26], "<i4")).tolist()
        self.header = Header(height, width, 3)

    def pictures(self) -> Iterator[Picture]:
        has_alpha = self.data[14] >= 56 and any(self.data[66:70])
        samples = imagecodecs.bmp_decode(self.data)[..., : 3 + has_alpha]
        yield Picture.from_samples(samples, has_alpha, 255, "BMP")


def opened(stream: IO[bytes], pages: str) -> PillowFile | BitFieldBmp:
    start = _read(stream, 32)
    has_bit_fields = start[:2] == b"BM" and start[14] >= 40 and start[30] == 3
    return (BitFieldBmp if has_bit_fields else PillowFile)(stream)


def by_palette(data: bytes) -> Picture | None:
    """Return the numbers of a file that has a palette, in place of their colours."""
    with suppress(OSError):
        if (image := Image.open(BytesIO(data))).mode == "P":
            notes = {"palette": image.getpalette(), "optimize": False}
            notes |= {key: image.info[key] for key in ("transparency",) if key in image.info}
            return Picture(
                np.atleast_3d(np.asarray(image)), None, 255, image.format or "PNG", notes
            )
    return None


def encoded(picture: Picture, later: Sequence[Picture] = ()) -> bytes:
    samples = picture.samples
    height, width, count = samples.shape
    samples = np.ascontiguousarray(samples[..., 0] if count == 1 else samples)
    if picture.format == "PNG" and picture.white > 255:
        return _with_profile(imagecodecs.png_encode(samples), picture)
    if picture.format == "PPM" and picture.white > 255:
        start = f"P{5 if count == 1 else 6} {width} {height} {picture.white}\n"
        return start.encode() + samples.astype(">u2").tobytes()
    if picture.format == "BMP" and picture.alpha is not None:  # Pillow's would lose it
        return bytes(imagecodecs.bmp_encode(samples))
    image = Image.fromarray(samples)
    if "palette" in picture.notes:
        image.putpalette(picture.notes["palette"])
    if picture.notes.get("bilevel"):
        image = image.convert("1", dither=Image.Dither.NONE)
    options = _options(picture)
    if later:
        frames = [Image.fromarray(frame.samples.squeeze()) for frame in later]
        options |= {
            "save_all": True,
            "append_images": frames,
            "disposal": 2 if picture.format == "GIF" else 0,
        }
        options["duration"] = [frame.notes.get("duration", 0) for frame in (picture, *later)]
    image.save(buffer := BytesIO(), picture.format, **options)
    return buffer.getvalue()


def _options(picture: Picture) -> dict[str, Any]:
    """Return the options for Pillow's `save`."""
    options = {key: note for key, note in picture.notes.items() if key != "palette"}
    if picture.format in ("JPEG", "WEBP"):
        options["quality"] = QUALITY
    if dpi := options.get("dpi"):
        options["dpi"] = picture.resolution(*dpi)
    if dpi and "exif" in options and picture.to_original is not None:
        options["exif"] = _with_resolution(options["exif"], options["dpi"][0] / dpi[0])
    return options


def _dpi(image: Any, orientation: int) -> tuple[float, float] | None:
    """Return the upright picture's dots in an inch, across and down, if the file really says.

    Where it does not, Pillow gives 72 for a JPEG and 1 for a TIFF.
    """
    is_assumed = image.format in ("JPEG", "TIFF") and image.info.get("jfif_unit") not in (1, 2)
    if is_assumed and RESOLUTIONS[0] not in Image.Image.getexif(image):
        return None
    across, down = map(float, image.info.get("dpi", (0, 0)))
    if not (across > 0 and down > 0):
        return None
    return (down, across) if orientation in ON_ITS_SIDE else (across, down)


def _with_resolution(exif: bytes, factor: float) -> bytes:
    """Multiply EXIF's own resolution in place, and make it the same both ways."""
    start = len(b"Exif\0\0") if exif.startswith(b"Exif") else 0
    order = "<" if exif[start : start + 2] == b"II" else ">"
    changed = bytearray(exif)
    count = None
    for tag in RESOLUTIONS:
        entry = struct.pack(f"{order}HHI", tag, 5, 1)  # one fraction, whose place follows
        with suppress(ValueError, ZeroDivisionError, struct.error):  # it is absent or senseless
            (place,) = struct.unpack_from(f"{order}I", exif, exif.index(entry) + len(entry))
            above, below = struct.unpack_from(f"{order}II", exif, start + place)
            count = count or factor * above / below
            struct.pack_into(f"{order}II", changed, start + place, round(1000 * count), 1000)
    return bytes(changed)


def _read(stream: IO[bytes], count: int = -1) -> bytes:
    """Read from the start, leaving the stream where Pillow had it."""
    place = stream.tell()
    stream.seek(0)
    data = stream.read(count)
    stream.seek(place)
    return data


def _deep_white(image: Any, start: bytes) -> int | None:
    """Return the largest value of a file past 8 bits, which Pillow would cut or rescale."""
    if image.format == "PNG" and start[24] == 16:
        return 65535
    if image.format == "PPM" and start[:2] in (b"P5", b"P6"):
        layout = image.tile[0].args
        white = layout[-1] if isinstance(layout[-1], int) else 65535 if image.mode == "I" else 255
        return white if white > 255 else None
    return None


def _decoded(image: Any, data: bytes, dpi: tuple[float, float] | None) -> Picture:
    if (white := _deep_white(image, data)) and image.format == "PNG":
        samples = np.atleast_3d(imagecodecs.png_decode(data))
    elif white:
        shape = (image.height, image.width, len(image.getbands()))
        samples = np.ndarray(shape, ">u2", data, image.tile[0].offset).astype(np.uint16)
    elif image.mode == "F":
        samples = np.atleast_3d(np.asarray(image))
        white = 1
    elif image.mode.startswith("I"):
        samples = np.atleast_3d(np.asarray(image)).astype(np.uint16)
        white = 65535
    else:
        mode = "L" if image.mode in GREY_MODES else "RGB"
        if image.has_transparency_data:
            mode += "A"
        samples = np.atleast_3d(image if image.mode == mode else image.convert(mode))
        white = 255
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    notes = {key: image.info[key] for key in KEPT if image.info.get(key) not in (None, b"")}
    notes |= {key: _upright(image.info[key]) for key in ("exif", "xmp") if image.info.get(key)}
    if dpi:
        notes["dpi"] = dpi
    if image.mode == "CMYK":  # its profile does not describe the RGB that it has become
        notes.pop("icc_profile", None)
    if image.format == "WEBP":
        notes |= {"lossless": _is_lossless(data), "exact": True}
    elif image.format == "PNG":
        notes["pnginfo"] = _png_notes(data)
    elif image.format == "JPEG":
        notes["subsampling"] = JpegImagePlugin.get_sampling(image)
    if image.mode == "1":
        notes["bilevel"] = True
    return Picture.from_samples(
        samples, samples.shape[2] in (2, 4), white, image.format, notes, orientation
    )


def _upright(notes: bytes) -> bytes:
    """Set the orientation in EXIF or XMP to 1 in place, since Pillow cannot write every tag."""
    for start in ORIENTATIONS:
        notes = re.sub(rb"(?<=%b)[\x02-\x08]" % re.escape(start), b"\1", notes, count=1)
    return re.sub(rb'(tiff:Orientation(="|>))\d', rb"\g<1>1", notes)


def _png_notes(data: bytes) -> PngImagePlugin.PngInfo:
    notes = PngImagePlugin.PngInfo()
    start = 8
    while start < len(data):
        kind, end = data[start + 4 : start + 8], start + 8 + int.from_bytes(data[start : start + 4])
        if kind in KEPT_CHUNKS and not data.startswith(b"Raw profile type exif", start + 8):
            notes.add(kind, _upright(data[start + 8 : end]))
        start = end + 4
    return notes


def _is_lossless(webp: bytes) -> bool:
    start = 12
    while (kind := webp[start : start + 4]) not in (b"VP8L", b"VP8 ", b""):
        size = 16 if kind == b"ANMF" else int.from_bytes(webp[start + 4 : start + 8], "little")
        start += 8 + size + size % 2
    return kind == b"VP8L"


def _with_profile(png: bytes | bytearray, picture: Picture) -> bytes:
    """Pillow writes the chunks that describe the colours, and imagecodecs the deep pixels."""
    Image.new("L", (1, 1)).save(buffer := BytesIO(), "PNG", **_options(picture))
    described = buffer.getvalue()
    pixels_start = described.rindex(b"IDAT") - 4
    header_end = 33
    return bytes(png[:header_end]) + described[header_end:pixels_start] + png[header_end:]
