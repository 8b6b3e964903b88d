"""An edit keeps what its input had. Each file is written and read by its format's own library."""

from pathlib import Path

import imagecodecs
import liefit
import numpy as np
import pandas as pd
import pydicom
import pytest
import tifffile
from liefit.io.formats import pictures
from PIL import Image, JpegImagePlugin, PngImagePlugin
from skimage.color import rgb2lab

pytestmark = pytest.mark.usefixtures("folders")


@pytest.fixture
def edited(command):
    def run(name, model="m.npz", strength=1):
        command(f"edit {model} {name} --by 0={strength} --out new")
        return Path("new", name)

    return run


@pytest.fixture
def rgb(large):
    return np.uint8(large * (250, 150, 50))


@pytest.mark.parametrize("kind", ["ome", "imagej"])
def test_a_microscopes_channels_units_and_compression(edited, rgb, kind, command):
    planes = np.uint16(np.moveaxis(rgb, 2, 0)) * 200
    said = {"Channel": {"Name": ["DAPI", "GFP", "µ"]}, "PhysicalSizeX": 0.25}
    said = said if kind == "ome" else {"unit": "um", "Labels": ["DAPI", "GFP", "RFP"]}
    how = {kind: True, "metadata": said | {"axes": "CYX"}, "photometric": "minisblack"}
    tifffile.imwrite("a.tif", planes, resolution=(4, 4), compression="lzw", **how)
    with tifffile.TiffFile(edited("a.tif", strength=0)) as file:
        assert (file.series[0].kind, file.series[0].axes) == (kind, "CYX")
        assert (file.pages[0].compression, file.pages[0].resolution) == (5, (4, 4))
        np.testing.assert_allclose(file.asarray(), planes, atol=1)
        text = file.ome_metadata or str(file.imagej_metadata)
        assert "GFP" in text
        assert ('PhysicalSizeX="0.25"' if kind == "ome" else "'um'") in text


def test_png_jpeg_webp_and_bmp(edited, rgb):
    image = Image.fromarray(rgb)
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Author", "Zoë", zip=True)
    notes.add(b"gAMA", (50_000).to_bytes(4))
    image.save("a.png", pnginfo=notes)
    assert Image.open(edited("a.png")).info == {"Author": "Zoë", "gamma": 0.5}

    exif = Image.Exif()
    exif.get_ifd(0x8825)[1] = "N"
    exif[0x0112] = 3
    image.save("a.jpg", subsampling=0, exif=exif, comment="mine")
    found = Image.open(edited("a.jpg"))
    assert (JpegImagePlugin.get_sampling(found), found.info["comment"]) == (0, b"mine")
    assert found.getexif().get_ifd(0x8825) == {1: "N"}
    assert found.getexif()[0x0112] == 1

    image.save("a.webp", lossless=True, icc_profile=bytes(5001))
    np.testing.assert_array_equal(Image.open(edited("a.webp", strength=0)), rgb)
    Path("a.bmp").write_bytes(imagecodecs.bmp_encode(np.dstack([rgb, rgb[..., 0]])))
    assert (
        np.abs(np.array(Image.open(edited("a.bmp", strength=0)), int)[..., 3] - rgb[..., 0]).max()
        < 2
    )


@pytest.mark.parametrize("name", ["a.gif", "a.tif", "a.webp"])
def test_a_model_of_frames_edits_every_frame(edited, rgb, name):
    liefit.WarpLearner(1).fit(liefit.read_dataset("monday", pages="frames")).save("frames.npz")
    first, *rest = (Image.fromarray(np.roll(rgb, 5 * i, 0)) for i in range(3))
    first.save(name, save_all=True, append_images=rest, duration=70)
    assert Image.open(edited(name, "frames.npz")).n_frames == 3


@pytest.mark.parametrize("colours", ["MONOCHROME1", "MONOCHROME2"])
def test_dicom(edited, large, colours):
    tags = pydicom.Dataset()
    tags.SOPClassUID = pydicom.uid.CTImageStorage
    stored = np.uint16(4000 * large[..., 0])
    tags.set_pixel_data(stored, colours, 12)
    tags.RescaleSlope, tags.RescaleIntercept, tags.PixelSpacing = 2, 100, [0.5, 0.5]
    tags.save_as("a.dcm", enforce_file_format=True)
    (picture,) = pictures(Path("a.dcm").read_bytes())
    bright = stored if colours == "MONOCHROME2" else 4095 - stored
    np.testing.assert_array_equal(picture.values[..., 0], 2 * bright + 100)
    found = pydicom.dcmread(edited("a.dcm", strength=0))
    np.testing.assert_allclose(found.pixel_array, stored, atol=1)
    assert (found.PhotometricInterpretation, found.PixelSpacing) == (colours, [0.5, 0.5])
    assert found.SOPInstanceUID != tags.SOPInstanceUID


def test_sound_files_that_are_unusual(rgb):
    lab = rgb2lab(rgb) * (2.55, 1, 1)
    tifffile.imwrite("lab.tif", lab.round().astype(int).astype(np.uint8), photometric="cielab")
    with tifffile.TiffWriter("thumb.tif") as file:
        file.write(rgb[::4, ::4], subfiletype=1, metadata=None)
        file.write(rgb, metadata=None)
    tiff = b"II*\0\x08\0\0\0\x02\0\x1a\x01\x02\0\x02\0\0\x007\0\0\0(\x01\x03\0\x01\0\0\0\x02\0\0\0"
    for index, text in enumerate((b"7\0", b"72", b"ab", b"\0\0")):
        exif = b"Exif\0\0" + tiff.replace(b"7\0", text) + bytes(4)
        Image.fromarray(rgb).save(f"text{index}.jpg", exif=exif, quality=99)
    for path in [*Path().glob("*.tif"), *Path().glob("*.jpg")]:
        assert np.abs(255 * liefit.read_images(path)[0] - rgb).mean() < 1.5, path


@pytest.mark.parametrize("how", [{}, {"compression": "zlib"}, {"tile": (16, 16)}])
def test_damage_is_an_error(command, large, how):
    tifffile.imwrite("a.tif", np.uint8(255 * large[..., 0]), rowsperstrip=4, **how)
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-300])
    assert "cut short" in command("normalize m.npz a.tif --out new", fails=True)
    tifffile.imwrite("a.tif", np.where(large < large.max(), large, np.nan)[..., 0])
    assert "NaN" in command("normalize m.npz a.tif --out new", fails=True)
    assert not Path("new").exists()


@pytest.mark.parametrize(("name", "sep", "decimal"), [("a.tsv", "\t", "."), ("a.csv", ";", ",")])
def test_a_table_keeps_its_ids_titles_and_labels(edited, rng, name, sep, decimal):
    x = rng.normal(size=(80, 3))
    model = liefit.TransformationLearner(1).fit(x)
    model.save("linear.npz")
    table = pd.DataFrame(x, columns=["u", "v", "w"]).assign(Class="a")
    table.insert(0, "ID", [f"{i:03}" for i in range(80)])
    table.to_csv(name, sep=sep, decimal=decimal, index=False)
    found = pd.read_csv(edited(name, "linear.npz"), sep=sep, decimal=decimal, dtype={"ID": str})
    table[["u", "v", "w"]] = model.apply(x, 0, 1)
    pd.testing.assert_frame_equal(found, table)


def test_an_npz_keeps_its_other_arrays_and_its_layout(edited, model, rgb):
    np.savez("a.npz", X=np.moveaxis([rgb] * 2, 3, 1), y=[4, 5], other=[1])
    found = np.load(edited("a.npz"))
    assert (found["y"].tolist(), list(found)) == ([4, 5], ["X", "y", "other"])
    np.testing.assert_allclose(np.moveaxis(found["X"], 1, 3), model.apply([rgb] * 2, 0, 1), atol=1)
