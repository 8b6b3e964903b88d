"""liefit replaces only what it wrote itself, and a failed run leaves the last good results."""

import os
import shutil
import zipfile
from pathlib import Path

import liefit
import numpy as np
import pandas as pd
import pytest
from liefit.io.outputs import LEDGER
from PIL import Image

pytestmark = pytest.mark.usefixtures("folders")
LEARN = "learn monday -k 2 --set findings=false"


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("edit m.npz monday --by 0=1 --out tuesday", "liefit did not write it"),
        ("normalize m.npz monday --out monday --overwrite", "holds images of monday"),
        ("steer m.npz monday --labels mine/score.csv --out monday/00.png --overwrite", "an input"),
        ("steer m.npz monday --labels mine/score.csv --out tuesday/00.png", "did not write"),
        (f"{LEARN} --metadata mine/score.csv --out mine --overwrite", "is an input"),
        (f"{LEARN} --out mine", "did not write"),
        (f"{LEARN} --out mine --set shards=2", "did not write"),
        (f"{LEARN} --out monday/b", "holds images of"),
        ("align monday --out monday/b", "holds images of"),
        (f"{LEARN} --out ~nouser/x", "no user 'nouser'"),
    ],
)
def test_a_refusal_comes_before_any_write(command, line, cause):
    shutil.copytree("tuesday", "monday/b")
    Path("mine").mkdir()
    Path("mine/score.csv").write_text("file,age\n00.png,1\n01.png,2\n")
    before = contents()
    assert cause in command(line, fails=True)
    assert contents() == before


def test_an_edit_replaces_its_own_files_until_the_user_changes_one(command):
    for strength in (1, 2):
        command(f"edit m.npz tuesday --by 0={strength} --out new")
    shutil.copy("monday/00.png", "new")
    command("edit m.npz tuesday --by 0=1 --out new", fails=True)
    command("edit m.npz tuesday --by 0=1 --out new --overwrite")
    before = contents("new")
    Path("tuesday/02.png").write_bytes(Path("tuesday/02.png").read_bytes()[:80])
    command("edit m.npz tuesday --by 0=-1 --out new", fails=True)
    assert contents("new") == before


def test_learn_keeps_the_users_files_and_its_last_results(command):
    Path("found/animations").mkdir(parents=True)
    Path("found/animations/mine.txt").write_text("mine")
    Image.new("L", (11, 10)).save(os.fsdecode(b"monday/caf\xe9.png"))
    command(f"{LEARN} --out found")
    assert "café.png" in Path("found/embedding.csv").read_text()
    results = {path: data for path, data in contents("found").items() if len(path.parts) == 2}
    command(f"{LEARN} --out found --name 9=smile", fails=True)
    assert all(path.read_bytes() == data for path, data in results.items() if path.name != LEDGER)
    Path("found", LEDGER).unlink()  # as in a folder of format 2
    command(f"{LEARN} --out found -k 1")
    assert sorted(os.listdir("found/animations")) == ["mine.txt", "transformation-0.gif"]
    command("edit m.npz monday --by 0=1 --out new")
    assert os.path.exists(b"new/caf\xe9.png")


def test_other_proportions_are_edited_about_their_middle(command, large):
    picture = np.uint8(255 * large[..., 0])
    Image.fromarray(picture).save("tuesday/plain.png")
    Image.fromarray(np.pad(picture, [(0, 0), (12, 12)], "edge")).save("tuesday/wide.png")
    command("normalize m.npz tuesday --out new")
    plain, wide = (np.array(Image.open(f"new/{name}.png"), int) for name in ("plain", "wide"))
    assert np.abs(wide[:, 12:-12] - plain).mean() < 0.1 * np.abs(plain - picture).mean()
    Image.new("L", (90, 20)).save("tuesday/strip.png")
    assert "Wrote 5" in command("normalize m.npz tuesday --out new --skip-unreadable")


def test_images_one_pixel_wide(command, blobs):
    np.save("thin.npy", blobs[:80, :, 4:5])
    command("learn thin.npy -k 1 --out found")
    assert liefit.load("found/model.npz").item_shape_ == (10, 1)


def test_no_input_is_merged_or_dropped_without_a_word(caplog):
    for name in ("Bombus sp.", "Bombus sp"):
        shutil.copytree("tuesday", f"bees/{name}")
    assert set(liefit.read_dataset("bees").labels) == {"Bombus sp.", "Bombus sp"}
    for name in ("\u00e9.png", "e\u0301.png"):
        shutil.copy("monday/00.png", f"bees/{name}")
    with pytest.raises(ValueError, match="two spellings"):
        liefit.read_dataset("bees")
    with zipfile.ZipFile("a.zip", "w") as archive:
        for name in ("C:/x.png", "a\\..\\..\\x.png", "a/D:y.png", "a\\z.png", "b.png"):
            archive.writestr(name, Path("monday/00.png").read_bytes())
    assert liefit.read_dataset("a.zip").names == ["a/z.png", "b.png"]
    assert caplog.text.count("leads out of") == 3


def test_normalising_moves_masks_in_step_and_is_undone(command, large):
    picture = np.uint8(255 * large[..., 0])
    for folder, image in {"one": picture, "masks": 7 * np.uint8(picture > 127)}.items():
        Path(folder).mkdir()
        Image.fromarray(image).save(f"{folder}/a.png")
    command("normalize m.npz one --only motion --masks masks --out plain")
    table = Path("plain/coordinates.csv")  # as a German Excel saves it
    pd.read_csv(table).to_csv(table, sep=";", decimal=",", index=False, encoding="utf-8-sig")
    command("normalize m.npz plain --undo --masks plain/masks --out back")
    plain, mask, back = (
        np.array(Image.open(f"{f}/a.png"), int) for f in ("plain", "plain/masks", "back")
    )
    assert np.mean((mask == 7) == (plain > 127)) > 0.98
    assert np.abs(back - picture)[8:-8, 8:-8].mean() < 1.5 < np.abs(plain - picture).mean()
    assert np.mean((np.array(Image.open("back/masks/a.png")) == 7) == (picture > 127)) > 0.98
