"""Files as people really have them give the same array as clean ones."""

import gzip
import shutil
import struct
import zlib

import numpy as np
import pandas as pd
import pytest
import tifffile
from liefit import TransformationLearner, read_dataset, read_images
from PIL import Image

GREY = np.random.default_rng(0).integers(0, 256, (6, 8, 10), np.uint8)
COLOUR = np.random.default_rng(1).integers(0, 256, (6, 8, 10, 3), np.uint8)
VECTORS = np.random.default_rng(2).normal(size=(7, 3)).round(3)


def folder_of(
    path, images, save=lambda image, path: Image.fromarray(image).save(path), suffix=".png"
):
    path.mkdir(parents=True, exist_ok=True)
    for index, image in enumerate(images):
        save(image, path / f"{index}{suffix}")
    return path


def rotated(image, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(image)).save(path, exif=exif)


def converted(mode, **options):
    return lambda image, path: Image.fromarray(image).convert(mode).save(path, **options)


def deep(image, path):
    Image.fromarray(image.astype(np.uint16) * 257).save(path)


def strokes(image, path):
    Image.fromarray(np.dstack([0 * image] * 3 + [255 - image])).save(path)


@pytest.mark.parametrize(
    ("images", "save", "suffix"),
    [
        (COLOUR, rotated, ".png"),
        (GREY, rotated, ".tif"),
        (GREY, deep, ".png"),
        (GREY, deep, ".TIFF"),
        (GREY, converted("P"), ".png"),
        (GREY, converted("RGB"), ".BMP"),
        (COLOUR, converted("CMYK"), ".tif"),
        (COLOUR, converted("RGBA", compression="tiff_lzw"), ".tif"),
        (255 * (GREY > 99).astype(np.uint8), converted("1"), ".png"),
        (255 * (GREY > 99).astype(np.uint8), converted("1"), ".tif"),
        (GREY, strokes, ".png"),
        (GREY, lambda image, path: tifffile.imwrite(path, image.astype(np.float32)), ".tif"),
    ],
)
def test_every_encoding_gives_the_same_images(tmp_path, images, save, suffix):
    read = read_images(folder_of(tmp_path, images, save, suffix))
    assert read.dtype == np.float32
    np.testing.assert_allclose(read, images / 255, atol=1e-6)


@pytest.mark.parametrize("count", [2, 4, 5])
def test_a_microscopy_tiff_keeps_its_channels(tmp_path, count, rng):
    stacks = rng.integers(0, 65536, (3, count, 8, 10), np.uint16)
    folder_of(
        tmp_path, stacks, lambda stack, path: tifffile.imwrite(path, stack, imagej=True), ".tif"
    )
    np.testing.assert_allclose(read_images(tmp_path), np.moveaxis(stacks, 1, 3) / 65535, atol=1e-6)


def test_a_messy_folder_and_its_zip(tmp_path):
    root = tmp_path / 'my {odd} "café\'s"'
    folder_of(root / "a", GREY[:2])
    folder_of(root / "b é", COLOUR[:2], suffix=".PNG")
    for junk in (".DS_Store", "a/._0.png", "__MACOSX/a/0.png", "Thumbs.db", "notes.txt"):
        (root / junk).parent.mkdir(parents=True, exist_ok=True)
        (root / junk).write_text("junk")
    for path in (root, shutil.make_archive(tmp_path / "all", "zip", tmp_path, root.name)):
        data = read_dataset(path)
        np.testing.assert_allclose(
            255 * data.images, [*np.stack([GREY[:2]] * 3, 3), *COLOUR[:2]], atol=1e-4
        )
        assert data.names == ["a/0.png", "a/1.png", "b é/0.PNG", "b é/1.PNG"]
        assert data.labels == ["a", "a", "b é", "b é"]


def test_mixed_sizes_take_the_commonest_and_large_ones_are_scaled(tmp_path):
    folder_of(tmp_path, [np.full((50, 20), 51, np.uint8), *GREY])
    assert read_images(tmp_path, max_side=5).shape == (7, 4, 5)
    np.testing.assert_allclose(
        read_images(tmp_path), [np.full((8, 10), 0.2), *GREY / 255], atol=1e-6
    )


def test_like_prepares_as_for_the_model(tmp_path, blobs):
    data = read_dataset(
        folder_of(tmp_path / "train", (255 * blobs[:50]).astype(np.uint8)), background=0
    )
    model = TransformationLearner(1).fit(data)
    clear = np.dstack([COLOUR[0], 0 * GREY[0]])
    np.testing.assert_array_equal(
        read_images(folder_of(tmp_path / "new", [clear]), like=model), np.zeros((1, 10, 11))
    )


def test_a_truncated_image_is_named_or_skipped(tmp_path):
    damaged = folder_of(tmp_path, COLOUR) / "2.png"
    damaged.write_bytes(damaged.read_bytes()[:150])
    with pytest.raises(ValueError, match=r"2\.png.*skip_unreadable"):
        read_images(tmp_path)
    np.testing.assert_allclose(
        255 * read_images(tmp_path, skip_unreadable=True), np.delete(COLOUR, 2, 0), atol=1e-4
    )


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [10_000, 100_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    path = folder_of(tmp_path, GREY) / "0.png"
    header = b"IHDR" + struct.pack(">II", side, side) + path.read_bytes()[24:29]
    path.write_bytes(
        path.read_bytes()[:12]
        + header
        + struct.pack(">I", zlib.crc32(header))
        + path.read_bytes()[33:]
    )
    with pytest.raises(ValueError, match="past the limit"):
        read_images(tmp_path)


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (GREY.astype(np.uint16) * 257, GREY),
        (GREY > 99, 255 * (GREY > 99)),
        (GREY / 255, GREY),
        (GREY.astype(np.float32), GREY),
        (GREY.astype(int)[..., None], GREY),
        (GREY[:, None], GREY),
        (np.stack([GREY] * 3, 3), GREY),
        (np.moveaxis(COLOUR, 3, 1), COLOUR),
    ],
)
def test_every_array_gives_the_same_images(tmp_path, stored, expected):
    np.save(tmp_path / "a.npy", stored)
    np.savez(tmp_path / "a.npz", pictures=stored, labels=np.arange(6))
    for name in ("a.npy", "a.npz"):
        np.testing.assert_allclose(read_images(tmp_path / name), expected / 255, atol=1e-6)
    assert read_dataset(tmp_path / "a.npz").labels == list("012345")


@pytest.mark.parametrize(("name", "wrap"), [("a-idx3-ubyte", bytes), ("a.gz", gzip.compress)])
def test_idx(tmp_path, name, wrap):
    (tmp_path / name).write_bytes(wrap(struct.pack(">IIII", 0x803, *GREY.shape) + GREY.tobytes()))
    np.testing.assert_allclose(read_images(tmp_path / name), GREY / 255, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "edit"),
    [
        ({}, str),
        ({"sep": ";", "decimal": ","}, str),
        ({"sep": ";", "decimal": ",", "header": False}, str),
        ({"sep": "\t"}, str),
        ({"index": True}, str),
        ({"index": True, "header": False}, str),
        ({"quoting": 1}, str),
        ({}, lambda text: "\ufeff" + text.replace("\n", "\r\n")),
        ({}, lambda text: text.replace("\n", "\n\n,,,\n", 3)),
        ({}, lambda text: "Samples, May 2026\n\n" + text),
        ({"sep": ";"}, lambda text: "Samples;;;\n" + text),
    ],
)
def test_every_csv_gives_the_same_vectors(tmp_path, options, edit):
    table = pd.DataFrame(VECTORS, columns=list("xyz")).assign(label=[*"aabbcc", "d, e"])
    (tmp_path / "a.csv").write_bytes(edit(table.to_csv(**{"index": False} | options)).encode())
    data = read_dataset(tmp_path / "a.csv")
    np.testing.assert_allclose(data.images, VECTORS, atol=1e-6)
    assert data.labels == list(table.label)


@pytest.mark.parametrize("header", [False, True])
def test_rows_of_pixels_are_images(tmp_path, header):
    table = pd.DataFrame(GREY[:, :, :8].reshape(6, 64))
    table.insert(0, "label", [3, 1, 4, 1, 5, 9])
    table.to_csv(tmp_path / "a.csv", index=False, header=header)
    data = read_dataset(tmp_path / "a.csv")
    np.testing.assert_allclose(data.images, GREY[:, :, :8] / 255, atol=1e-6)
    assert data.labels == list("314159")


def test_metadata_labels_files_by_name(tmp_path):
    folder_of(tmp_path, GREY[:3])
    (tmp_path / "metadata.csv").write_text("size;file;label\n1;2.png;007\n2;0.png;NA\n")
    assert read_dataset(tmp_path).labels == ["NA", "", "007"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"x;y\n1,5;2\n1.5;3\n1.250;5\n", "under 'x'.*'1.250'.*points and commas"),
        ("a.csv", b"x,y\n1,2\n3,\n4,5\n", "line 3.*empty"),
        ("a.csv", "é,y\n1,2\n".encode("utf-16"), "UTF-8"),
        ("a.csv", b"", "columns"),
        ("a.csv", b"name,x\na,1\nb,2\nTotal,3\n", "line 4.*summary"),
        ("a.csv", b"x\ty\n1,200\t5\n9\t6\n", "thousands"),
        ("a.csv", b"x,y\n1,2\nabout 3,4\n", "line 3: 'about 3' under 'x' is not a number"),
        ("a.csv", b'x,y,label\n1,2,a\n3,4,"b\n5,6,c\n', "line 3: a quote is never closed"),
        ("a.csv", b"x,y\n", "no rows"),
        ("a.csv", b"Inf,2\n3,4\n", "infinity"),
        ("a.csv", b"x,y\n1,nan\n3,4\n", "NaN"),
        ("a.npz", b"PK\3\4", "cannot read"),
        ("a.zip", b"junk", "as a zip"),
        ("a.xlsx", b"junk", "is not a folder"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        read_images(tmp_path / name)


def test_an_empty_folder_and_an_object_array(tmp_path):
    with pytest.raises(ValueError, match="holds no images"):
        read_images(tmp_path)
    np.save(tmp_path / "a.npy", np.array([GREY, COLOUR[0, 0], None], object))
    with pytest.raises(ValueError, match="Python objects"):
        read_images(tmp_path / "a.npy")


def test_like_orders_columns_as_for_the_model(tmp_path, rng):
    table = pd.DataFrame(rng.normal(size=(40, 3)), columns=list("xyz"))
    table.to_csv(tmp_path / "a.csv")
    table[list("zxy")].to_csv(tmp_path / "b.csv")
    model = TransformationLearner(1, loss="squared").fit(read_dataset(tmp_path / "a.csv"))
    np.testing.assert_allclose(read_images(tmp_path / "b.csv", like=model), table, atol=1e-6)
