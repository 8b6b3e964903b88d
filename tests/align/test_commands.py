"""`liefit align` and `liefit annotate`, on files as they come."""

import json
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
POINTS = np.array([[10.5, 20], [30, 40.25]])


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
    written = read_landmarks(Path("all.tps"), NAMES).points
    found = np.array([written[index] for index in range(4)]) * (1, -1) + (0, 100)
    assert np.linalg.norm(found - truth, axis=2).mean() < 1.5
    assert Path("all.tps").read_text().count("SCALE=0.5") == 1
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


COCO = {
    "images": [{"id": 7, "file_name": "b.tif"}],
    "annotations": [
        {"id": 1, "image_id": 7, "category_id": 3, "keypoints": [10.5, 20, 2, 30, 40.25, 1]}
    ],
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("wide.csv", "id,X1,Y1,X2,Y2\nb.tif,10.5,20,30,40.25\nc.jpg,,,,\n"),
        ("bare.csv", "b,10.5,20,30,40.25\n"),
        ("apart.csv", "sex;file;x1;x2;y1;y2\nf;b.tif;10,5;30;20;40,25\n"),
        ("named.csv", ",image,tip_x,tip_y,base_x,base_y\n0,b.tif,10.5,20,30,40.25\n"),
        ("long.csv", "name,landmark,x,y\nb.tif,tip,10.5,20\nb.tif,base,30,40.25\n"),
        ("ordered.csv", "X,Y,Label\n10.5,20,b.tif\n30,40.25,b.tif\n"),
        ("a.TPS", "LM=0\r\nIMAGE=c.jpg\r\nlm=2\r\n10,5 20\r\n30 40,25\r\nIMAGE=b.tif\r\nID=4\r\n"),
        ("curve.tps", "LM=1\n10.5 20\nCURVES=1\nPOINTS=1\n30. 40.25\nID=b\n"),
        ("coco.json", json.dumps(COCO)),
    ],
)
def test_each_format_is_read_and_written_again(name, text, tmp_path):
    (path := tmp_path / name).write_text(text)
    file = read_landmarks(path, NAMES)
    assert list(file.points) == [1]
    np.testing.assert_array_equal(file.points[1], POINTS)
    everyone = POINTS + np.arange(-1, 3)[:, None, None]
    file.write(path, everyone, np.full((4, 2), 100))
    again = read_landmarks(path, NAMES)
    np.testing.assert_allclose([again.points[index] for index in range(4)], everyone)
    assert again.titles == file.titles
