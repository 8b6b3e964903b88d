"""What aligned copies and carried masks say of their geometry, as pydicom and tifffile read it."""

from pathlib import Path

import imagecodecs
import liefit
import numpy as np
import pydicom
import pytest
import tifffile
from liefit.align.files import align_files
from liefit.io.files import image_files
from liefit.io.masks import read_masks
from liefit.io.outputs import Outputs
from PIL import ExifTags, Image, ImageOps
from pydicom import uid
from scipy import ndimage

SPOT = 4000  # the brightness of a mark, by which a place in the patient is found again
TINT = np.uint16(np.outer([0, 257, 0], range(256)))
SCANS = ["a.dcm", "turned.dcm", "mirrored.dcm", "tall.dcm", "IM0001", "big.dcm", "lossless.dcm"]
TWELVE_BITS = (np.arange(48 * 64).reshape(48, 64) % 4096).astype(np.uint16)


def phantom():
    y, x = np.mgrid[:96, :120]
    body = 1000.0 * (((y - 48) / 32) ** 2 + ((x - 58) / 46) ** 2 < 1)
    body[28:44, 30:50], body[52:72, 44:54], body[8:30, 72:84] = 200, 1800, 1400
    body[56:62, 78:84] = SPOT
    return np.uint16(ndimage.gaussian_filter(body, 1))


def write_scan(path, values, spacing=(0.5, 0.5), syntax=uid.ExplicitVRLittleEndian):
    tags = pydicom.Dataset()
    tags.SOPClassUID = uid.CTImageStorage
    tags.set_pixel_data(np.ascontiguousarray(values), "MONOCHROME2", 12)
    tags.SeriesInstanceUID, tags.FrameOfReferenceUID = "1.2.3", "1.2.4"
    tags.ImageType, tags.PatientOrientation = ["ORIGINAL", "PRIMARY", "AXIAL"], ["L", "P"]
    tags.ImageOrientationPatient, tags.ImagePositionPatient = [1, 0, 0, 0, 1, 0], [-30, -20, 7]
    tags.PixelSpacing = list(spacing)
    tags.file_meta.TransferSyntaxUID = syntax
    if not syntax.is_little_endian:
        tags.PixelData = values.astype(">u2").tobytes()
    if syntax.is_compressed:
        frame = imagecodecs.jpeg8_encode(values, lossless=True, bitspersample=12)
        tags.PixelData = pydicom.encaps.encapsulate([frame])
    pydicom.dcmwrite(path, tags, enforce_file_format=True)


def in_patient(tags, values):
    """Return the place of the mark, by the equation of the standard's section C.7.6.2.1.1."""
    row, column = ndimage.center_of_mass(np.clip(values - 0.6 * SPOT, 0, None))
    across, down = np.reshape(tags.ImageOrientationPatient, (2, 3))
    height, width = tags.PixelSpacing
    return tags.ImagePositionPatient + column * width * across + row * height * down


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It holds `in` and `out`, with one phantom in many files."""
    folder = tmp_path_factory.mktemp("geometry")
    (source := folder / "in").mkdir()
    values = phantom()
    write_scan(source / "a.dcm", values)
    write_scan(source / "turned.dcm", np.rot90(values))
    write_scan(source / "mirrored.dcm", values[:, ::-1])
    write_scan(source / "tall.dcm", (values[::2] + values[1::2]) // 2, (1, 0.5))
    write_scan(source / "IM0001", values)
    write_scan(source / "big.dcm", values, syntax=uid.ExplicitVRBigEndian)
    write_scan(source / "lossless.dcm", values, syntax=uid.JPEGLosslessSV1)
    small = ndimage.zoom(np.uint8(values // 16), 0.8, order=1)
    calibration = {"resolution": (2, 2), "metadata": {"unit": "um"}}
    tifffile.imwrite(source / "tinted.tif", small, imagej=True, colormap=TINT, **calibration)
    Image.fromarray(small).save(source / "plain.tif")
    aligner = liefit.Aligner(warp="similarity", features="edges", mirror=True, reference="a.dcm")
    align_files(aligner, image_files(source), None, Outputs(folder / "out", [source]), fit=True)
    return folder


@pytest.mark.parametrize("name", SCANS)
def test_a_place_in_the_patient_is_where_it_was(folder, name):
    old, new = (pydicom.dcmread(folder / part / name) for part in ("in", "out/aligned"))
    old_values = phantom() if name == "lossless.dcm" else old.pixel_array
    was = in_patient(old, old_values)
    np.testing.assert_allclose(in_patient(new, new.pixel_array), was, atol=0.1)
    np.testing.assert_allclose(new.PixelSpacing, 0.5, rtol=0.02)
    assert np.abs(new.pixel_array - phantom().astype(float)).mean() < 25
    letters = {"turned.dcm": ["A", "L"], "mirrored.dcm": ["R", "P"]}
    assert new.PatientOrientation == letters.get(name, ["L", "P"])
    assert new.ImageType == ["DERIVED", "SECONDARY", "AXIAL"]
    assert new.SourceImageSequence[0].ReferencedSOPInstanceUID == old.SOPInstanceUID


def test_copies_form_a_series_of_their_own(folder):
    copies = [pydicom.dcmread(folder / "out/aligned" / name) for name in SCANS]
    (series,) = {copy.SeriesInstanceUID for copy in copies}
    assert series != "1.2.3"
    assert len({copy.SOPInstanceUID for copy in copies}) == len(SCANS)


def test_unequal_pixels_keep_their_places_in_a_saved_model(folder):
    alignment = liefit.load(folder / "out/model.npz").align(folder / "in")
    row = alignment.table.set_index("name").loc["tall.dcm"]
    assert (row.scale, row.angle) == pytest.approx((1, 0), abs=0.1)
    moved = alignment.matrices[alignment.index("tall.dcm")] @ [80, 29, 1]
    np.testing.assert_allclose(moved[:2], [80, 58.5], atol=0.3)


def test_a_tiff_keeps_its_table_and_gets_no_made_up_resolution(folder):
    with tifffile.TiffFile(folder / "out/aligned/tinted.tif") as file:
        page = file.pages[0]
        assert (page.ndim, file.imagej_metadata["unit"]) == (2, "um")
        np.testing.assert_array_equal(page.colormap, TINT)
        np.testing.assert_allclose(page.resolution, 2 / 0.8, rtol=0.02)
    with tifffile.TiffFile(folder / "out/aligned/plain.tif") as file:
        assert (file.pages[0].resolution, file.pages[0].resolutionunit) == ((1, 1), 1)


@pytest.mark.parametrize(
    ("options", "per_unit", "pixel_mm"),
    [
        ({}, None, None),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, None, None),
        ({"resolution": (300, 150), "resolutionunit": "inch"}, (300, 150), None),
        ({"resolution": (118, 118), "resolutionunit": "centimeter"}, (118, 118), None),
        ({"resolution": (20_000, 20_000), "resolutionunit": "centimeter"}, (2, 2), 0.0005),
        ({"resolution": (2, 2), "imagej": True, "metadata": {"unit": "micron"}}, (2, 2), 0.0005),
        (
            {"resolution": (2000,) * 2, "imagej": True, "metadata": {"unit": "cm"}},
            (2000,) * 2,
            0.005,
        ),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}}, None, 0.0005),
    ],
)
def test_a_tiffs_calibration_is_imagejs(tmp_path, options, per_unit, pixel_mm):
    tifffile.imwrite(tmp_path / "a.tif", TWELVE_BITS, **options)
    (header,) = image_files(tmp_path).headers
    assert (header.per_unit, header.pixel_mm) == (per_unit, pytest.approx(pixel_mm))


def turned_jpeg(path, stored, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(stored).save(path, exif=exif, quality=98)
    return exif


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_mask_of_the_stored_pixels_is_turned_with_its_picture(tmp_path, orientation):
    stored = np.uint8(phantom() > 1200)
    exif = turned_jpeg(tmp_path / "a.jpg", 255 * stored, orientation)
    Image.fromarray(stored).save(tmp_path / "a.png")
    Image.fromarray(stored).save(tmp_path / "shown.png", exif=exif)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "shown.png")))
    (header,) = image_files(tmp_path / "a.jpg").headers
    mask = read_masks(tmp_path / "a.png", ["a.jpg"])[0]
    if orientation < 5:  # its size fits either way
        with pytest.raises(ValueError, match="--pixels stored"):
            mask.upright(header, "a.jpg")
    upright = mask.upright(header, "a.jpg", "stored" if orientation < 5 else None)
    np.testing.assert_array_equal(upright.picture.values[..., 0], shown)
    np.testing.assert_array_equal(upright.as_drawn(shown, header), stored)


def test_imagejs_mask_is_carried_by_its_numbers_and_on_stored_pixels(command):
    for part in ("photos", "masks"):
        Path(part).mkdir()
    shown = np.uint8(phantom() // 16)
    stored = {
        "a": shown[::-1, ::-1],
        "b": np.rot90(np.roll(shown, 4, 1)),
        "c": np.roll(shown, 3, 0),
    }
    for (name, values), orientation in zip(stored.items(), (3, 6, 1), strict=True):
        turned_jpeg(f"photos/{name}.jpg", values, orientation)
    drawn = np.uint8(255 * (stored["a"] > 30))
    description = "ImageJ=1.54f\n"
    tifffile.imwrite(
        "masks/a.tif", drawn, photometric="miniswhite", description=description, metadata=None
    )
    command("annotate photos --masks masks --features edges --no-mirror --out all")
    for name, values in stored.items():
        with tifffile.TiffFile(f"all/{name}.tif") as file:
            assert file.pages[0].photometric == tifffile.PHOTOMETRIC.MINISWHITE
            assert np.mean(file.asarray() == 255 * (values > 30)) > 0.97


def test_a_carried_mask_has_its_own_pictures_pixel_size(command):
    for part in ("photos", "masks"):
        Path(part).mkdir()
    shown = np.uint8(phantom() // 16)
    files = {"photos/a": shown, "photos/b": np.roll(shown, 3, 0), "masks/a": np.uint8(shown > 30)}
    for (name, values), count in zip(files.items(), (2, 5, 2), strict=True):
        calibration = {"resolution": (count, count), "metadata": {"unit": "mm"}}
        tifffile.imwrite(f"{name}.tif", values, imagej=True, **calibration)
    command("annotate photos --masks masks --features edges --out all")
    with tifffile.TiffFile("all/b.tif") as file:
        assert file.pages[0].resolution == pytest.approx((5, 5))


def test_a_mask_that_is_dicom_lends_its_patient_to_no_other_mask(command):
    Path("scans").mkdir()
    for index in range(3):
        write_scan(Path(f"scans/s{index}.dcm"), np.roll(phantom(), index, axis=1))
    write_scan(Path("s0_mask.dcm"), np.int16(phantom() > phantom().mean()))
    command("annotate scans --masks s0_mask.dcm --features edges --out all")
    assert not list(Path("all").glob("*.dcm"))
    assert len(np.unique(tifffile.imread("all/s2_mask.tif"))) == 2
