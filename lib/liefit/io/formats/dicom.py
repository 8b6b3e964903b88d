"""DICOM, through pydicom. Grey values are in the file's own units, such as Hounsfield's."""

import uuid
from collections.abc import Iterator, Sequence
from copy import deepcopy
from io import BytesIO
from typing import IO, Any

import imagecodecs
import numpy as np

from liefit.io.dataset import Header, NotDamaged, Picture
from liefit.io.formats import dicom_geometry

SUFFIXES = ".dcm .dicom"
# The compressions for which pydicom would need further packages, by their transfer syntax.
DECODERS = {
    "1.2.840.10008.1.2.4.51": "jpeg8_decode",  # JPEG of 12 bits
    "1.2.840.10008.1.2.4.57": "jpegsof3_decode",  # JPEG Lossless
    "1.2.840.10008.1.2.4.70": "jpegsof3_decode",
    "1.2.840.10008.1.2.4.80": "jpegls_decode",
    "1.2.840.10008.1.2.4.81": "jpegls_decode",
}
WORD_BYTES = {"OW": 2, "OF": 4, "OL": 4, "OD": 8, "OV": 8}  # of the values that pydicom leaves raw
OF_OLD_PIXELS = (
    "SmallestImagePixelValue",
    "LargestImagePixelValue",
    "SmallestPixelValueInSeries",
    "LargestPixelValueInSeries",
    "IconImageSequence",
    "ExtendedOffsetTable",
    "ExtendedOffsetTableLengths",
)
RUN = uuid.uuid4().hex  # so that one command's copies of a series form one new series


class DicomFile:
    def __init__(self, stream: IO[bytes]) -> None:
        try:
            import pydicom
        except ImportError as error:
            raise NotDamaged("DICOM needs an extra: pip install '.[dicom]'") from error
        stream.seek(0)
        self.tags = tags = pydicom.dcmread(stream)
        if "Rows" not in tags:
            raise ValueError("it is DICOM that holds no picture")
        if int(tags.get("NumberOfFrames") or 1) > 1 or "PALETTE" in tags.PhotometricInterpretation:
            raise NotDamaged("only DICOM of one frame, grey or RGB, is read")
        white = 1 if tags.SamplesPerPixel == 1 else 2**tags.BitsStored - 1
        down, across = dicom_geometry.pixel_sides(tags)
        is_calibrated = bool(dicom_geometry.spacing(tags))
        self.header = Header(
            tags.Rows,
            tags.Columns,
            tags.SamplesPerPixel,
            white,
            aspect=down / across,
            pixel_mm=across if is_calibrated else None,
            per_unit=(1 / across, 1 / down) if is_calibrated else None,
        )

    def pictures(self) -> Iterator[Picture]:
        values = _stored_values(self.tags)
        if values.ndim == 2:
            slope, intercept = _scale(self.tags)
            values = (slope * values[..., None] + intercept).astype(np.float32)
        yield Picture.from_samples(values, False, self.header.white, "DICOM", {"tags": self.tags})


def is_dicom(stream: IO[bytes]) -> bool:
    return stream.read(132)[128:] == b"DICM"


def opened(stream: IO[bytes], pages: str) -> DicomFile | None:
    stream.seek(0)
    return DicomFile(stream) if is_dicom(stream) else None


def encoded(picture: Picture, later: Sequence[Picture] = ()) -> bytes:
    """Encode it uncompressed, as a derived image in a series of its own."""
    from pydicom import dcmwrite

    tags = deepcopy(picture.notes["tags"])
    if "PixelData" not in tags:
        raise ValueError("DICOM whose pixels are fractions cannot be written")
    values = picture.values
    if values.shape[2] == 1:
        slope, intercept = _scale(tags)
        values = np.rint((values.astype(float) - intercept) / slope).clip(*_stored_range(tags))
    else:
        tags.PhotometricInterpretation = "RGB"
    _set_pixels(tags, values)
    _mark_as_derived(tags)
    if picture.to_original is not None:
        dicom_geometry.move(tags, picture)
    dcmwrite(buffer := BytesIO(), tags, enforce_file_format=True)
    return buffer.getvalue()


def _stored_values(tags: Any) -> np.ndarray:
    from pydicom.encaps import get_frame
    from pydicom.pixels import get_decoder

    syntax = tags.file_meta.TransferSyntaxUID
    if syntax in DECODERS:
        frame = get_frame(tags.PixelData, 0, number_of_frames=1)
        samples = getattr(imagecodecs, DECODERS[syntax])(frame)
        if syntax.name.startswith("JPEG Extended") and tags.SamplesPerPixel == 3:
            tags.PhotometricInterpretation = "RGB"  # that decoder has converted the colours
        _set_pixels(tags, samples.reshape(tags.Rows, tags.Columns, -1))
    else:
        try:
            is_known = get_decoder(syntax).is_available
        except NotImplementedError:
            is_known = False
        if not is_known:
            raise NotDamaged(f"its compression, {syntax.name}, is not read; save it uncompressed")
    values = tags.pixel_array
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _set_pixels(tags: Any, values: np.ndarray) -> None:
    """Store (h, w, c) values uncompressed, in the little-endian order that DICOM now asks for."""
    from pydicom.pixels import pack_bits
    from pydicom.uid import ExplicitVRLittleEndian

    if not tags.file_meta.TransferSyntaxUID.is_little_endian:
        for element in tags.iterall():
            if element.VR in WORD_BYTES and element.value:
                words = np.frombuffer(element.value, f"u{WORD_BYTES[element.VR]}")
                element.value = words.byteswap().tobytes()
    if not tags.file_meta.TransferSyntaxUID.is_implicit_VR:
        tags.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    tags.Rows, tags.Columns, channels = values.shape
    if channels > 1:
        tags.PlanarConfiguration = 0
    if tags.BitsAllocated == 1:
        data = pack_bits(values.ravel())
    else:
        kind = "i" if tags.PixelRepresentation else "u"
        data = values.astype(f"<{kind}{tags.BitsAllocated // 8}").tobytes()
    tags.add_new("PixelData", "OW" if tags.BitsAllocated > 8 else "OB", data + bytes(len(data) % 2))
    for keyword in OF_OLD_PIXELS:
        tags.pop(keyword, None)


def _mark_as_derived(tags: Any) -> None:
    """An archive merges images by their identifiers, and a viewer links them by their frame."""
    from pydicom import Dataset
    from pydicom.uid import generate_uid

    source = Dataset()
    source.ReferencedSOPClassUID = tags.get("SOPClassUID")
    source.ReferencedSOPInstanceUID = tags.get("SOPInstanceUID")
    tags.SourceImageSequence = [source]
    tags.SOPInstanceUID = tags.file_meta.MediaStorageSOPInstanceUID = generate_uid()
    tags.SeriesInstanceUID = generate_uid(entropy_srcs=[RUN, tags.get("SeriesInstanceUID") or ""])
    if frame := tags.get("FrameOfReferenceUID"):
        tags.FrameOfReferenceUID = generate_uid(entropy_srcs=[RUN, "frame", frame])
    further = tags.ImageType[2:] if "ImageType" in tags and tags["ImageType"].VM > 2 else []
    is_enhanced = "SharedFunctionalGroupsSequence" in tags  # which allows only PRIMARY
    tags.ImageType = ["DERIVED", "PRIMARY" if is_enhanced else "SECONDARY", *further]
    tags.DerivationDescription = "Warped by liefit, which may have changed shapes and distances"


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
