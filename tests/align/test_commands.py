"""`liefit align` and `liefit annotate`, on files as they come."""

from pathlib import Path

import liefit
import numpy as np
import pandas as pd
import pytest
import tifffile
from liefit.io.landmarks import read_landmarks
from liefit.io.outputs import Outputs
from PIL import Image

NAMES = ["a <b>.png", "b.tif", "sub/c.jpg", "sub/d.png"]


@pytest.fixture
def truth(drawn, command):
    """Of four small pictures in `photos`, which are aligned in `found`."""
    Path("photos/sub").mkdir(parents=True)
    for name, image in zip(NAMES, drawn[0], strict=False):
        Image.fromarray(image).reduce(3).save(f"photos/{name}")
    tifffile.imwrite("photos/b.tif", 16 * np.uint16(Image.open("photos/b.tif").convert("L")))
    command("align photos --out found")
    return (drawn[1][:4] + 0.5) / 3 - 0.5


def test_copies_keep_their_names_depths_and_formats(truth, command):
    assert list(pd.read_csv("found/poses.csv").name) == NAMES
    assert [Image.open(f"found/aligned/{name}").format for name in NAMES] == [
        "PNG",
        "TIFF",
        "JPEG",
        "PNG",
    ]
    deep = tifffile.imread("found/aligned/b.tif")
    assert (deep.dtype, deep.shape) == (np.uint16, Image.open("found/template.png").size[::-1])
    assert 3000 < deep.max() < 4096
    assert "a &lt;b&gt;.png" in Path("found/report.html").read_text()
    command("align photos/sub --model found/model.npz --out again")
    first, again = (pd.read_csv(f"{folder}/poses.csv") for folder in ("found", "again"))
    np.testing.assert_allclose(again.angle, first.angle[2:])


def test_points_and_masks_reach_every_picture(truth, command):
    lines = "\n".join(f"{x} {100 - y}" for x, y in truth[1])
    Path("one.tps").write_text(f"LM=11\n{lines}\nIMAGE=C:\\leaves\\b.tif\nSCALE=0.5\n")
    command("annotate found/model.npz photos --points one.tps --features edges --out all.tps")
    found = read_landmarks(Path("all.tps")).points + np.array([0, 100])
    assert np.linalg.norm(found - truth, axis=2).mean() < 1.5
    assert Path("all.tps").read_text().count("SCALE=0.5") == 4
    assert pd.read_csv("all-doubts.csv").doubt.dropna().is_monotonic_decreasing
    assert Path("all-report.html").read_text().count("<circle") == 44

    Path("masks").mkdir()
    leaves = [np.asarray(Image.open(f"photos/{name}"))[..., 2] < 150 for name in NAMES[2:]]
    mask = Image.fromarray(5 * np.uint8(leaves[0]))
    mask.putpalette(bytes(range(18)))
    mask.save("masks/c_mask.png")
    command("annotate found/model.npz photos --masks masks --features edges --out all")
    carried = Image.open("all/sub/d_mask.png")
    assert (carried.mode, set(np.unique(carried))) == ("P", {0, 5})
    assert np.mean((np.asarray(carried) == 5) == leaves[1]) > 0.96


def test_bad_input_names_the_file_and_writes_nothing(truth, command, blobs):
    Path("nobody.csv").write_text("name,X1,Y1\nz.png,1,2\n")
    Path("far.csv").write_text("name,X1,Y1\nb.tif,1,900\n")
    Path("masks").mkdir()
    Image.new("L", (20, 20)).save("masks/d.png")
    liefit.TransformationLearner(1).fit(blobs[:50]).save("linear.npz")
    before = set(Path().rglob("*"))
    for line, words in {
        "align photos/b.tif": "two or more pictures are needed, and there is only 'b.tif'",
        "annotate found/model.npz photos --points nobody.csv": "nobody.csv names 'z.png'",
        "annotate found/model.npz photos --points far.csv": "far.csv: point 1 of b.tif",
        "annotate found/model.npz photos --masks masks": "the mask d.png has the size 20 × 20",
        "annotate linear.npz photos --points far.csv": "linear.npz holds a TransformationLearner",
        "edit found/model.npz photos --by 0=1": "model.npz is not a model of transformations",
    }.items():
        assert words in command(f"{line} --out new", fails=True)
    assert set(Path().rglob("*")) == before


def test_neither_align_nor_learn_replaces_the_others_model(truth, command, blobs):
    aligner = Path("found/model.npz").read_bytes()
    np.save("blobs.npy", blobs[:60])
    assert "results of another command" in command("learn blobs.npy --out found", fails=True)
    assert Path("found/model.npz").read_bytes() == aligner
    outputs = Outputs(Path("learned"), [])
    with outputs.staged() as folder:
        liefit.TransformationLearner(1).fit(blobs[:50]).save(folder / "model.npz")
    assert "results of another command" in command("align photos --out learned", fails=True)
    assert isinstance(liefit.load("learned/model.npz"), liefit.TransformationLearner)
