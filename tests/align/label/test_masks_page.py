"""Masks in Chromium, against the real server."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from liefit.align.annotate.labels import dice
from PIL import Image
from scipy.spatial import ConvexHull
from skimage.measure import points_in_poly


def mask(index):
    return np.asarray(Image.open(f"masks/w{index}.png"))


def test_draw_propose_correct_kill_and_resume(truth, serve, visit):
    places = np.indices((200, 150)).T.reshape(-1, 2)
    outlines = [own[ConvexHull(own).vertices] + 0.013 for own in truth]
    inside = [points_in_poly(places, own).reshape(150, 200) for own in outlines]
    page = visit(server := serve("photos --out masks"))
    first = page.index
    page.click(*outlines[first], outlines[first][0])
    assert np.sum((mask(first) == 1) != inside[first]) < 10
    page.push("Add a label")
    page.tab.get_by_label("Name of 2", exact=True).fill("<b>vein")
    page.press("Enter", "b")
    page.drag(*truth[first, :2])
    drawn = mask(first)
    column, row = truth[first, :2].mean(axis=0).round().astype(int)
    assert (drawn[row, column], set(np.unique(drawn))) == (2, {0, 1, 2})
    page.press("e")
    page.click((column, row))
    assert mask(first)[row, column] == 0
    page.press("Control+z")
    np.testing.assert_array_equal(mask(first), drawn)
    page.push("Done")
    page.wait_for_proposals()
    assert min(dice(mask(index) > 0, inside[index]) for index in range(4)) > 0.85

    second, proposed = page.index, mask(page.index)
    page.press("b", "p")
    page.drag((10, 10), (30, 10))
    assert (mask(second)[10, 10:30] == 1).all()
    np.testing.assert_array_equal(mask(second)[20:], proposed[20:])
    page.press("Enter")
    third = page.index
    page.press("Enter")
    settled = [mask(index) for index in (first, second, third)]
    server.kill()

    shutil.move("w4.png", "photos")
    page = visit(serve("photos --out masks"))
    page.wait_for_proposals()
    np.testing.assert_array_equal([mask(index) for index in (first, second, third)], settled)
    assert dice(mask(4) > 0, inside[4]) > 0.85
    states = pd.read_csv("masks/masks.csv").state
    assert states[[first, second, third, 4]].tolist() == ["drawn", "drawn", "checked", "proposed"]
    assert Path("masks/labels.csv").read_text() == "number,label\n1,label 1\n2,<b>vein\n"
    assert page.text("count") == "3 of 5 pictures checked"
