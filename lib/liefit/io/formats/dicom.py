"""DICOM, through pydicom. Grey values are in the file's own units, such as Hounsfield's."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from io import BytesIO
from typing import IO, Any

import numpy as np

from liefit.io.dataset import Header, NotDamaged, Picture

SUFFIXES = ".dcm .dicom"


class DicomFile:
    def __init__(self, stream: IO[bytes]) -> None:
        try:
            import pydicom
        except ImportError as error:
            raise NotDamaged("DICOM needs an extra: pip install '.[dicom]'") from error
        stream.seek(0)
        self.tags = tags = pydicom.dcmread(stream)
        if int(tags.get("NumberOfFrames") or 1) > 1 or "PALETTE" in tags.PhotometricInterpretation:
            raise NotDamaged("only DICOM of one frame, grey or RGB, is read")
        white = 1 if tags.SamplesPerPixel == 1 else 2**tags.BitsStored - 1
        self.header = Header(tags.Rows, tags.Columns, tags.SamplesPerPixel, white)

    def pictures(self) -> Iterator[Picture]:
        values = self.tags.pixel_array
        if values.ndim == 2:
            slope, intercept = _scale(self.tags)
            values = (slope * values[..., None] + intercept).astype(np.float32)
        yield Picture.from_samples(values, False, self.header.white, "DICOM", {"tags": self.tags})


def opened(stream: IO[bytes], pages: str) -> DicomFile | None:
    stream.seek(128)
    return DicomFile(stream) if stream.read(4) == b"DICM" else None


def encoded(picture: Picture, later: Sequence[Picture] = ()) -> bytes:
    """Encode it uncompressed, as a derived image with an identifier of its own."""
    tags = deepcopy(picture.notes["tags"])
    values, colours = picture.values, "RGB"
    if values.shape[2] == 1:
        slope, intercept = _scale(tags)
        values = np.rint((values[..., 0] - intercept) / slope).clip(*_stored_range(tags))
        values = values.astype(f"{'ui'[tags.PixelRepresentation]}{tags.BitsAllocated // 8}")
        colours = tags.PhotometricInterpretation
    tags.set_pixel_data(values, colours, tags.BitsStored)
    tags.ImageType = ["DERIVED", "SECONDARY"]
    for key in ("PixelSpacing", "ImagerPixelSpacing"):
        if tags.get(key) and picture.pixel != 1:
            setattr(tags, key, [f"{side * picture.pixel:.8g}" for side in tags.get(key)])
    tags.save_as(buffer := BytesIO())
    return buffer.getvalue()


def _stored_range(tags: Any) -> tuple[int, int]:
    least = -(2 ** (tags.BitsStored - 1)) * tags.PixelRepresentation
    return least, least + 2**tags.BitsStored - 1


def _scale(tags: Any) -> tuple[float, float]:
    """Return the slope and intercept from stored values to ours, in which more is brighter."""
    slope, intercept = (
        float(tags.get("RescaleSlope") or 1),
        float(tags.get("RescaleIntercept") or 0),
    )
    if tags.PhotometricInterpretation == "MONOCHROME1":
        return -slope, intercept + slope * sum(_stored_range(tags))
    return slope, intercept
