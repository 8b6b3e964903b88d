"""Several runs of `normalize` into one folder, and what their table allows."""

import shutil
from pathlib import Path

import liefit
import numpy as np
import pandas as pd
import pytest
from PIL import Image

pytestmark = pytest.mark.usefixtures("folders")


def read(name):
    return np.array(Image.open(name), int)


def test_a_second_batch_keeps_the_first_ones_undo(command):
    command("normalize m.npz tuesday --out plain")
    command("normalize m.npz plain --undo --out alone")
    for _ in range(2):
        command("normalize m.npz monday/40.png --out plain")
    names = pd.read_csv("plain/coordinates.csv").name.tolist()
    assert names == ["00.png", "01.png", "02.png", "40.png"]
    command("normalize m.npz plain --undo --out back")
    np.testing.assert_array_equal(read("back/01.png"), read("alone/01.png"))


def test_only_the_same_model_undoes(command, model, blobs, caplog):
    command("normalize m.npz tuesday --out plain")
    liefit.WarpLearner(2).fit(np.stack([blobs[200:300]] * 3, axis=3)).save("other.npz")
    assert "another model" in command("normalize other.npz plain --undo --out back", fails=True)
    assert not Path("back").exists()
    liefit.load("m.npz").rename({0: "mine"}).save("renamed.npz")
    command("normalize renamed.npz plain --undo --out back")

    table = pd.read_csv("plain/coordinates.csv")  # as the last release wrote it
    table.loc[:, :"moved_1"].to_csv("plain/coordinates.csv", index=False)
    command("normalize m.npz plain --undo --out old")
    assert "does not name its model" in caplog.text
    np.testing.assert_array_equal(read("old/01.png"), read("back/01.png"))


@pytest.mark.parametrize("verb", ["normalize", "edit --by 0=1"])
def test_a_picture_that_is_written_again_loses_its_old_mask(command, verb):
    Path("masks").mkdir()
    for name in ("00", "01"):
        shutil.copy(f"tuesday/{name}.png", f"masks/{name}_mask.png")
    command("normalize m.npz tuesday --masks masks --out plain")
    command(f"{verb} m.npz tuesday/00.png --out plain")
    assert [path.name for path in Path("plain/masks").glob("*.png")] == ["01_mask.png"]


def test_normalising_heeds_a_frame_that_is_given_by_hand(command):
    picture = np.uint8(read("tuesday/00.png"))
    Image.fromarray(np.pad(picture, [(0, 0), (0, 11)], "edge")).save("tuesday/wide.png")
    command("normalize m.npz tuesday/00.png --out plain")
    command("normalize m.npz tuesday/wide.png --frame 0 0 0.5 1 --out plain")
    assert np.abs(read("plain/wide.png")[:, :11] - read("plain/00.png")).mean() < 1
    line = "edit m.npz tuesday --by 0=1 --frame 1 0 0 1 --out new"
    assert "less than" in command(line, fails=True)
