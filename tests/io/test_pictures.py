"""Scientific images, files of many frames, and writing an image as it came."""

import struct
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
import tifffile
from liefit import TransformationLearner, read_dataset, read_images
from liefit.io import formats, pixels, preparing
from liefit.io.formats import encoded, pictures
from PIL import Image, ImageCms, ImageOps

DEEP = np.random.default_rng(0).integers(0, 65536, (12, 14, 5), np.uint16)
GREY = DEEP[..., 0]
RGB = np.ascontiguousarray(DEEP[..., :3])
BYTES = (RGB >> 8).astype(np.uint8)
PLANES = np.moveaxis(DEEP, 2, 0)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def tiff(array, **options):
    tifffile.imwrite(buffer := BytesIO(), array, **options)
    return buffer.getvalue()


def saved(array, kind, **options):
    Image.fromarray(array).save(buffer := BytesIO(), kind, **options)
    return buffer.getvalue()


def bmp(samples, masks):
    rows = samples[::-1].astype(samples.dtype.newbyteorder("<")).tobytes()
    about = struct.pack("<IiiHHII16x3I", 40, 14, 12, 1, 8 * samples.itemsize, 3, len(rows), *masks)
    return b"BM" + struct.pack("<I4xI", 66 + len(rows), 66) + about + rows


def premultiplied():
    samples = np.dstack([RGB // 2, np.full_like(GREY, 32768)])
    return tiff(samples, photometric="rgb", extrasamples=["assocalpha"])


TURNED = [(274, "H", 1, 6, False)]
WIDE = BYTES.astype(np.uint32)
CASES = {
    "12 in 16.png": (lambda: saved(GREY >> 4, "PNG"), (GREY >> 4) / 4095),
    **{
        f"{bits} packed.tif": (
            lambda bits=bits: tiff(GREY >> 16 - bits, bitspersample=bits),
            (GREY >> 16 - bits) / (2**bits - 1),
        )
        for bits in (10, 12, 14)
    },
    "colour.png": (lambda: imagecodecs.png_encode(RGB), RGB / 65535),
    "colour.ppm": (lambda: b"P6 14 12 65535 " + RGB.astype(">u2").tobytes(), RGB / 65535),
    "grey.pgm": (lambda: b"P5 14 12 65535 " + GREY.astype(">u2").tobytes(), GREY / 65535),
    "key.png": (
        lambda: saved(GREY, "PNG", transparency=int(GREY[0, 0])),
        np.where(GREY[0, 0] == GREY, 1, GREY / 65535),
    ),
    "white is zero.tif": (lambda: tiff(~GREY, photometric="miniswhite"), GREY / 65535),
    "premultiplied.tif": (premultiplied, RGB / 65535 / 2 + 0.5),
    "channels last.tif": (lambda: tiff(DEEP), DEEP / 65535),
    "four planes.tif": (
        lambda: tiff(PLANES[:4], photometric="rgb", planarconfig="separate"),
        DEEP[..., :4] / 65535,
    ),
    "five planes.tif": (lambda: tiff(PLANES), DEEP / 65535),
    "turned stack.tif": (
        lambda: tiff(np.rot90(PLANES, axes=(1, 2)), extratags=TURNED),
        DEEP / 65535,
    ),
    "ome.tif": (lambda: tiff(PLANES, ome=True), DEEP / 65535),
    "4 bit fields.bmp": (
        lambda: bmp((WIDE >> 4 << [8, 4, 0]).sum(axis=2, dtype=np.uint16), (0xF00, 0xF0, 0xF)),
        (BYTES >> 4) / 15,
    ),
    "8 bit fields.bmp": (
        lambda: bmp((WIDE << [0, 8, 16]).sum(axis=2, dtype=np.uint32), (0xFF, 0xFF00, 0xFF0000)),
        BYTES / 255,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_each_file_gives_its_true_values_and_is_written_back_whole(name, tmp_path):
    make, expected = CASES[name]
    (path := tmp_path / name).write_bytes(make())
    np.testing.assert_allclose(read_images(path)[0], expected, atol=3e-5)
    path.write_bytes(encoded(next(pictures(make()))))
    np.testing.assert_allclose(read_images(path)[0], expected, atol=3e-5)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_pillows(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(BYTES, "PNG", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(BytesIO(data)))
    for copy in (data, encoded(next(pictures(data)))):
        np.testing.assert_array_equal(next(pictures(copy)).values, upright)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP", "deep"])
def test_a_colour_profile_is_kept(kind):
    data = (
        saved(GREY, "PNG", icc_profile=PROFILE)
        if kind == "deep"
        else saved(BYTES, kind, icc_profile=PROFILE)
    )
    assert Image.open(BytesIO(encoded(next(pictures(data))))).info["icc_profile"] == PROFILE


def test_the_depth_of_the_training_images_holds_for_new_ones(tmp_path, blobs):
    np.save(tmp_path / "train.npy", (4095 * blobs[:50]).astype(np.uint16))
    np.save(tmp_path / "dark.npy", (500 * blobs[:2]).astype(np.uint16))
    model = TransformationLearner(1).fit(read_dataset(tmp_path / "train.npy"))
    for options in ({"like": model}, {"bit_depth": 12}):
        np.testing.assert_allclose(
            read_images(tmp_path / "dark.npy", **options), blobs[:2] * 500 / 4095, atol=1e-3
        )


@pytest.mark.parametrize("name", ["a.gif", "pages.tif", "time.tif"])
def test_many_frames_get_a_message_or_are_paired(name, tmp_path):
    frames = (PLANES >> 8).astype(np.uint8)
    first, *others = map(Image.fromarray, frames)
    if name == "time.tif":
        tifffile.imwrite(tmp_path / name, frames, imagej=True, metadata={"axes": "TYX"})
    else:
        first.save(tmp_path / name, save_all=True, append_images=others)
    with pytest.raises(ValueError, match=r"5 frames.*--sequence"):
        read_images(tmp_path, skip_unreadable=True)
    data = read_dataset(tmp_path, sequence=True)
    np.testing.assert_allclose(255 * data.images, frames, atol=1e-3)
    assert (data.names[1], data.pairs.tolist()) == (f"{name}#1", [[0, 1], [1, 2], [2, 3], [3, 4]])


def test_a_part_of_an_ome_image_is_refused(tmp_path):
    planes = "".join(
        f'<TiffData FirstC="{c}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{c}.ome.tif">urn:uuid:{c}</UUID></TiffData>'
        for c in range(2)
    )
    for c in range(2):
        about = (
            f'<?xml version="1.0"?><OME UUID="urn:uuid:{c}"><Image><Pixels DimensionOrder="XYCZT" '
            f'Type="uint16" SizeX="14" SizeY="12" SizeC="2" SizeZ="1" SizeT="1">{planes}</Pixels>'
            "</Image></OME>"
        )
        tifffile.imwrite(tmp_path / f"{c}.ome.tif", PLANES[c], description=about, metadata=None)
    with pytest.raises(ValueError, match="spans several files"):
        read_images(tmp_path)


def test_other_files_are_counted_and_a_crop_is_in_shares(tmp_path, caplog):
    for name in ("a.jpg", "b.jfif"):
        (tmp_path / name).write_bytes(saved(BYTES, "PNG"))
    (tmp_path / "c.heic").touch()
    np.testing.assert_allclose(
        255 * read_images(tmp_path, crop=(0.5, 0, 1, 0.25)), [BYTES[:3, 7:]] * 2, atol=1e-3
    )
    assert "Passed over 1 files that are in no format read here: 1 .heic" in caplog.text


def test_one_image_with_a_leading_channel(tmp_path):
    np.save(tmp_path / "a.npy", GREY[None, None])
    np.testing.assert_allclose(read_images(tmp_path / "a.npy"), [GREY / 65535], atol=1e-6)


def test_what_memory_cannot_hold_is_not_taken_for_damaged(tmp_path, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    (tmp_path / "a.png").write_bytes(saved(BYTES, "PNG"))
    monkeypatch.setattr(pixels, "prepared", exhausted)
    with pytest.raises(ValueError, match="not enough memory"):
        read_images(tmp_path, skip_unreadable=True)
    monkeypatch.setattr(preparing, "MAX_VALUES", 600)
    monkeypatch.setattr(formats, "pictures", lambda *_: pytest.fail("decoded"))
    (tmp_path / "b.png").write_bytes(saved(BYTES, "PNG"))
    with pytest.raises(ValueError, match="lower max_side"):
        read_images(tmp_path)
