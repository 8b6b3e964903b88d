"""`liefit edit` on files as they come."""

import shutil
import sys

import liefit
import numpy as np
import pandas as pd
import pytest
from liefit.cli import main
from liefit.io.dataset import Picture
from liefit.io.formats import encoded, pictures
from PIL import Image


@pytest.fixture
def edit(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("m.npz")
    (tmp_path / "in").mkdir()

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["liefit", "edit", "m.npz", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code

    return run


@pytest.mark.parametrize(
    ("name", "kind", "white", "channels"),
    [
        ("a.png", "PNG", 65535, 3),
        ("a.tif", "TIFF", 4095, 1),
        ("a.tif", "TIFF", 1, 3),
        ("a.jfif", "JPEG", 255, 3),
    ],
)
def test_size_depth_and_format_are_kept(edit, model, large, tmp_path, name, kind, white, channels):
    values = (
        (white * large)
        .astype({1: np.float32, 255: np.uint8}.get(white, np.uint16))
        .repeat(channels, 2)
    )
    (tmp_path / "in" / name).write_bytes(encoded(Picture(values, None, white, kind)))
    assert (
        edit(shutil.make_archive("in", "zip", "in"), "--by", "0=1", "--by", "0=1", "--out", "out")
        == 0
    )
    found = next(pictures((tmp_path / "out" / name).read_bytes()))
    assert (found.values.shape, found.values.dtype, found.white, found.format) == (
        values.shape,
        values.dtype,
        white,
        kind,
    )
    expected = model.apply(large.repeat(3, 2)[None], 0, 2)[0, ..., :channels]
    np.testing.assert_allclose(found.values / white, expected, atol=0.03 if white == 255 else 1e-3)


def test_transparency_moves_with_the_colours(edit, model, large):
    Image.fromarray(np.uint8(255 * np.dstack([1 + 0 * large, 0 * large, 0 * large, large]))).save(
        "in/a.png"
    )
    edit("in/a.png", "--by", "0=2", "--out", "out")
    found = np.asarray(Image.open("out/a.png"))
    np.testing.assert_allclose(
        found[..., 3], 255 * model.apply(large.repeat(3, 2)[None], 0, 2)[0, ..., 0], atol=2
    )
    assert (found[found[..., 3] > 5][:, :3] == [255, 0, 0]).all()


def test_no_input_is_overwritten_and_mistakes_are_named(edit, large, tmp_path):
    Image.fromarray(np.uint8(255 * large[..., 0])).save("in/a.png")
    before = (tmp_path / "in/a.png").read_bytes()
    for source in ("in", "in/a.png"):
        assert "folder of its own" in edit(source, "--by", "0=1", "--out", "in")
    for _ in range(2):
        assert edit("in", "--by", "0=1", "--out", "in/out") == 0
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.png")) == [
        "in/a.png",
        "in/out/a.png",
    ]
    assert (tmp_path / "in/a.png").read_bytes() == before
    assert "names no one transformation" in edit("in", "--by", "smile=1", "--out", "out")
    Image.new("L", (90, 20)).save("in/b.png")
    assert "cannot edit b.png: an image 90 wide" in edit("in", "--by", "0=1", "--out", "out")


def test_a_linear_model_edits_at_full_size(edit, blobs, large):
    linear = liefit.TransformationLearner(1).fit(blobs[:200])
    linear.save("m.npz")
    Image.fromarray(np.float32(large[..., 0])).save("in/a.tif")
    edit("in", "--by", "0=2", "--out", "out")
    assert Image.open("out/a.tif").size == (44, 40)
    expected = linear.apply(liefit.read_images("in", like=linear), 0, 2)
    before, after = (liefit.read_images(folder, like=linear) for folder in ("in", "out"))
    assert np.linalg.norm(after - expected) < 0.2 * np.linalg.norm(before - expected)


def test_a_table_keeps_its_digits_and_its_text(edit, rng):
    table = pd.DataFrame(1234534 + rng.random((40, 2)).round(2), columns=["x", "y"]).assign(
        species="=iris"
    )
    table.to_csv("a.csv", index=False)
    liefit.TransformationLearner(1, loss="squared").fit(liefit.read_dataset("a.csv")).save("m.npz")
    edit("a.csv", "--by", "0=0", "--out", "out")
    found = pd.read_csv("out/a.csv")
    pd.testing.assert_frame_equal(found[["x", "y"]], table[["x", "y"]], check_exact=True)
    assert set(found.species) == {"'=iris"}
