"""`liefit annotate`: correcting its output and giving that back, and annotating from elsewhere."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from liefit.align.annotate.point_files import read_clicks
from liefit.io.reading import open_pictures
from PIL import Image

NAMES = [f"w{index}.png" for index in range(6)]


def long_table(names, points):
    rows = [
        (name, f"p{k}", *xy)
        for name, own in zip(names, points, strict=True)
        for k, xy in enumerate(own)
    ]
    return pd.DataFrame(rows, columns=["name", "point", "x", "y"])


@pytest.fixture
def truth(lopsided, command):
    """Of four pictures in `week1` and two in `week2`. `one.csv` has the third's points."""
    for index, name in enumerate(NAMES):
        (folder := Path("week1" if index < 4 else "week2")).mkdir(exist_ok=True)
        Image.fromarray(lopsided[0][index]).save(folder / name)
    long_table(NAMES[2:3], lopsided[1][2:3]).to_csv("one.csv", index=False)
    return lopsided[1][:6]


def clicked(path, photos="week1"):
    clicks = read_clicks(Path(path), open_pictures(photos), Path(photos), Path())
    names = clicks.pictures.names
    return [
        (names[i], np.flatnonzero(~np.isnan(p[:, 0])).tolist()) for i, p in clicks.points.items()
    ]


def test_only_what_a_person_changed_counts_as_clicked(truth, command):
    printed = command("annotate week1 --points one.csv --features edges --out all.csv")
    assert printed.splitlines()[-1].startswith("The expected miss is")
    table = pd.read_csv("all.csv")
    table.loc[3, "x"] += 1
    expected = [("w2.png", list(range(11))), ("w0.png", [3])]
    table.round(1).to_csv("rounded.csv", index=False)
    assert clicked("rounded.csv") == expected
    by_hand = table[:11].round()  # real clicks, which happen to lie within half a pixel
    by_hand.to_csv("by-hand.csv", index=False)
    assert clicked("by-hand.csv") == [("w0.png", list(range(11)))]

    table.to_csv("fixed.csv", index=False)
    printed = command("annotate week1 --points fixed.csv --features edges --out all.csv")
    assert "from 2 of the pictures" in printed
    assert "Leaving out" not in printed  # one corrected point is no fair sample
    assert pd.read_csv("all.csv").loc[3].tolist() == table.loc[3].tolist()
    side = pd.read_csv("all-doubts.csv")
    assert side.state.value_counts().to_dict() == {"proposed": 32, "clicked": 12}
    assert clicked("all.csv") == expected

    side.loc[0, "state"] = "checked"
    side.to_csv("all-doubts.csv", index=False)
    assert sum(len(points) for _, points in clicked("all.csv")) == 13
    Path("all-doubts.csv").unlink()
    assert sorted(clicked("fixed.csv")) == sorted(expected)


def test_a_rounded_file_can_be_given_back_twice(truth, command):
    command("annotate week1 --points one.csv --features edges --out all.csv")
    table = pd.read_csv("all.csv").round(2)
    table.loc[3, "x"] += 30
    table.to_csv("fixed.csv", index=False)
    printed = command("annotate week1 --points fixed.csv --features edges --out all.csv")
    assert "failed" not in printed
    assert [len(points) for _, points in clicked("fixed.csv")] == [11, 1]


def test_next_weeks_pictures_are_done_alone(truth, command):
    command("annotate week2 --points one.csv --features edges --out new.csv")
    table = pd.read_csv("new.csv")
    assert table.name.unique().tolist() == NAMES[4:]
    assert np.linalg.norm(table[["x", "y"]] - truth[4:].reshape(-1, 2), axis=1).mean() < 2.5
    assert clicked("new.csv", "week2") == [("week1/w2.png", list(range(11)))]


def test_a_name_that_fits_two_pictures_needs_its_folder(truth, command):
    shutil.copy("week2/w4.png", "week2/w2.png")
    shutil.copy("one.csv", "week1")
    assert "may be" in command("annotate week2 --points week1/one.csv --out new.csv", fails=True)
    long_table(["w1.png", "w2.png"], truth[1:3]).to_csv("two.csv", index=False)
    assert "may be" in command("annotate week2 --points two.csv --out new.csv", fails=True)
    long_table(["week1/w2.png"], truth[2:3]).to_csv("one.csv", index=False)
    assert clicked("one.csv", "week2") == [("week1/w2.png", list(range(11)))]


def test_a_picture_without_the_thing_is_left_empty_and_can_be_given_back(truth, command):
    Image.new("RGB", (200, 150), "white").save("week1/blank.png")
    printed = command("annotate week1 --points one.csv --features edges --out all.csv")
    assert printed.startswith("Warning: The annotated thing was not found")
    assert pd.read_csv("all.csv").query("name == 'blank.png'").x.isna().all()
    side = pd.read_csv("all-doubts.csv").query("name == 'blank.png'")
    assert (set(side.state), set(side.check)) == ({"missing"}, {True})
    assert clicked("all.csv") == [("w2.png", list(range(11)))]


def test_only_masks_that_a_person_drew_or_changed_teach(truth, command, lopsided):
    Path("masks").mkdir()
    Image.fromarray(np.uint8(lopsided[0][5][..., 2] < 150)).save("masks/w5.png")
    command("annotate week1 --masks masks --features edges --out all")
    assert sorted(path.name for path in Path("all").glob("*.png")) == NAMES[:4]
    shutil.copytree("all", "copied", ignore=shutil.ignore_patterns("*.csv"))
    assert "only liefit's own" in command("annotate week1 --masks copied --out again", fails=True)
    corrected = np.uint8(lopsided[0][1][..., 2] < 150)
    Image.fromarray(corrected).save("all/w1.png")
    printed = command("annotate week1 --masks all --features edges --out again")
    assert "masks of 2 of the pictures" in printed
    np.testing.assert_array_equal(Image.open("again/w1.png"), corrected)
    assert pd.read_csv("again/masks.csv").state.tolist() == [
        "proposed",
        "drawn",
        "proposed",
        "proposed",
        "drawn elsewhere",
    ]


@pytest.mark.parametrize("palettes", [True, False])
def test_masks_whose_labels_do_not_agree_are_refused(truth, command, lopsided, palettes):
    Path("masks").mkdir()
    for index, value in enumerate([1, 255]):
        mask = Image.fromarray(np.uint8(lopsided[0][index][..., 2] < 150) * np.uint8(value))
        if palettes:
            mask.putpalette(bytes([value, 0, 0]) * 256)
        mask.save(f"masks/w{index}.png")
    printed = command("annotate week1 --masks masks --out all", fails=True)
    assert ("different palettes" if palettes else "no label in common") in printed


def test_scales_that_differ_are_not_guessed_for_the_others(truth, command):
    def record(index, scale):
        rows = "".join(f"{x} {150 - y}\n" for x, y in truth[index])
        return f"LM=11\n{rows}IMAGE={NAMES[index]}\nSCALE={scale}\n"

    Path("two.tps").write_text(record(0, 0.01) + record(1, 0.02))
    line = "annotate week1 --points two.tps --features edges --out all.tps"
    assert "Give --scale" in command(line, fails=True)
    assert "Leaving out each annotated picture" in command(f"{line} --scale 0.03")
    scales = [row for row in Path("all.tps").read_text().split() if "SCALE" in row]
    assert scales == ["SCALE=0.01", "SCALE=0.02", "SCALE=0.03", "SCALE=0.03"]


def test_labelme_gets_a_file_for_each_picture_and_gives_them_back(truth, command):
    command("annotate week1 --points one.csv --features edges --out all --out-format labelme")
    file = json.loads(Path("all/w0.json").read_text())
    assert Path("all", file["imagePath"]).samefile("week1/w0.png")
    assert clicked("all") == [("w2.png", list(range(11)))]
