"""Decoding: one image as its file holds it, at its own depth, and back into such a file."""

from collections.abc import Iterator
from io import BytesIO
from typing import IO, Protocol

from liefit.io.dataset import Header, NotDamaged, Picture
from liefit.io.formats import dicom, pillow, tiff

# Each has `SUFFIXES`, `encoded`, and `opened`, which gives None for a file that is not its own.
FORMATS = {"DICOM": dicom, "TIFF": tiff, "any other": pillow}
SUFFIXES = {suffix for module in FORMATS.values() for suffix in module.SUFFIXES.split()}


class ImageFile(Protocol):
    @property
    def header(self) -> Header:
        """Describe the file without decoding a pixel."""

    def pictures(self) -> Iterator[Picture]:
        """Decode each frame, upright."""


def opened(stream: IO[bytes], pages: str = "auto") -> ImageFile:
    """Several frames are refused unless `pages` is "frames"."""
    file = next(filter(None, (module.opened(stream, pages) for module in FORMATS.values())))
    if (count := file.header.n_frames) > 1 and pages != "frames":
        raise NotDamaged(many_frames(count))
    return file


def pictures(data: bytes, pages: str = "auto") -> Iterator[Picture]:
    return opened(BytesIO(data), pages).pictures()


def encoded(picture: Picture, *later: Picture) -> bytes:
    """Encode a picture in its own format, with any `later` frames of the same file."""
    return FORMATS.get(picture.format, pillow).encoded(picture, later=later)


def many_frames(count: int) -> str:
    return (
        f"it has {count} frames. To `liefit learn`, --sequence (sequence=true) pairs consecutive "
        "ones; pages=frames takes each as an image, and pages=channels takes a TIFF's pages as the "
        "channels of one. Only a model learned so edits them; for all else, save each as a file"
    )
