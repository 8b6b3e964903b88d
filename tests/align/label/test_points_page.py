"""Landmarks and curves in Chromium, against the real server."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps

ODD = "=1 <img src=x onerror=alert(1)> {{ 7 }} '#&"


def tps_points(path, height=150):
    """Read the file with none of liefit's code."""
    records = Path(path).read_text().split("LM=")[1:]
    rows = [[line.split() for line in own.splitlines()[1:] if "=" not in line] for own in records]
    return np.array(rows, float) * (1, -1) + (0, height)


def table_points(path="a.csv"):
    table = pd.read_csv(path)
    return table[["x", "y"]].to_numpy().reshape(table.name.nunique(), -1, 2)


def on_circle(middle, angles):
    return middle + 35 * np.c_[np.cos(angles), np.sin(angles)]


def states(name):
    side = pd.read_csv("a-doubts.csv").sort_values("number")
    return side.state[side.name == name].tolist()


def test_click_propose_correct_kill_and_resume(truth, serve, visit):
    page = visit(server := serve("photos --out a.tps"))
    first = page.index
    page.click(*truth[first])
    page.tab.get_by_label("Name of 2", exact=True).fill(ODD)
    page.press("Enter", "Enter")
    page.wait_for_proposals()
    assert np.linalg.norm(tps_points("a.tps") - truth[:4], axis=2).mean() < 3
    assert page.text("count") == "1 of 4 pictures checked"
    assert page.text("expected").startswith("Expected miss")

    second, proposed = page.index, tps_points("a.tps")[page.index]
    side = pd.read_csv("a-doubts.csv").query("state == 'proposed'").groupby("name").doubt.mean()
    assert side[f"w{second}.png"] > side.min()
    page.drag(proposed[0], truth[second, 0] + 3)
    page.press("n", "Delete", "Control+z", "Control+z", "Control+y", "Delete")
    page.press("Enter")
    assert states(f"w{second}.png") == ["clicked", "absent"] + ["checked"] * 9
    settled = tps_points("a.tps")[[first, second]]
    np.testing.assert_allclose(settled[0], truth[first], atol=0.1)
    np.testing.assert_allclose(settled[1, 0], truth[second, 0] + 3, atol=0.1)
    np.testing.assert_allclose(settled[1, 2:], proposed[2:], atol=0.011)

    server.kill()
    page.tab.wait_for_selector("#alert:has-text('does not answer')")
    shutil.move("w4.png", "photos")
    page = visit(serve("photos --out a.tps"))
    page.wait_for_proposals()
    np.testing.assert_array_equal(tps_points("a.tps")[[first, second]], settled)
    assert np.linalg.norm(tps_points("a.tps")[4] - truth[4], axis=1).mean() < 3
    assert page.text("count") == "2 of 5 pictures checked"
    assert page.tab.get_by_label("Name of 2", exact=True).input_value() == ODD

    page.press("c")
    cell = page.tab.locator("#sheet canvas").nth(1)
    index, before = int(cell.get_attribute("aria-label")[-5]), tps_points("a.tps")
    cell.click(position={"x": 20, "y": 30})
    page.press("Enter")
    moves = np.linalg.norm(tps_points("a.tps") - before, axis=2)[:, 0]
    assert 5 < moves[index] < 40
    assert set(pd.read_csv("a-doubts.csv").query("number == 1").state) == {"clicked", "checked"}
    assert ODD in page.text("advice")


def test_a_curve_is_evenly_spaced_on_every_picture_and_the_ruler_scales_all(truth, serve, visit):
    page = visit(server := serve("photos --out a.tps"))
    own = truth[first := page.index]
    page.click(*own[:2])
    page.tab.fill("#curve-count", "7")
    page.push("Add a curve")
    middle = own.mean(axis=0)
    page.click(*on_circle(middle, [0, 0.3, 0.9, 1.4, 2.1, 2.4]))
    page.press("Enter")
    page.push("Set scale")
    page.click((20, 20), (140, 110))
    page.tab.fill("#ruler-length", "1,5")
    page.tab.select_option("#ruler-unit", label="cm")
    page.push("For all pictures")
    page.push("Done")
    page.wait_for_proposals()
    server.kill()
    page = visit(serve("photos --out a.tps"))
    page.wait_for_proposals()
    text, curves = Path("a.tps").read_text(), tps_points("a.tps")[:, 2:]
    assert text.count("CURVES=1\nPOINTS=7\n") == 4
    scales = [float(line[6:]) for line in text.split() if line.startswith("SCALE=")]
    np.testing.assert_allclose(scales, [0.1] * 4, rtol=1e-3)
    np.testing.assert_allclose(curves[first], on_circle(middle, np.linspace(0, 2.4, 7)), atol=0.4)
    steps = np.linalg.norm(np.diff(curves, axis=1), axis=2)
    assert (steps.std(axis=1) < 0.05 * steps.mean(axis=1)).all()

    page.press("p", "0")
    page.push("Trace again")
    page.click((30, 40), (90, 100))
    page.press("Enter")
    traced = tps_points("a.tps")[page.index, 2:]
    np.testing.assert_allclose(traced, np.linspace((30, 40), (90, 100), 7), atol=0.1)


def test_a_reload_an_undo_or_a_new_name_loses_no_thread(truth, serve, visit):
    page = visit(serve("photos --out a.csv"))
    own = truth[first := page.index]
    page.click(own[0])
    page.press("Enter", "Control+z")
    page.wait("!store.progress")
    page.click(*own[:2])
    page.tab.reload()
    page.wait()
    assert (page.index, page.text("accept")) == (first, "Done")
    page.click(*own[2:], (-8, 50))
    page.press("c")
    page.wait_for_proposals()
    assert page.tab.locator("#sheet canvas").count() == 4
    page.press("c", "PageDown")
    index, before = page.index, table_points()
    for number, name in ((1, "other"), (2, "a"), (1, "b"), (2, "other"), (1, "a")):
        page.tab.get_by_label(f"Name of {number}", exact=True).fill(name)
        page.press("Enter")
    page.press("Enter")
    np.testing.assert_allclose(table_points()[index], before[index], atol=0.011)
    np.testing.assert_allclose(before[first], own, atol=0.1)


def on_screen(page):
    """Return the middle of the red spot, from the pixels that the screen shows."""
    page.tab.keyboard.down("h")
    page.tab.wait_for_timeout(400)
    page.wait("viewer.layers.length > 1 || SETTING.sizes[app.index][0] < 1600")
    box = page.tab.locator("#picture").bounding_box()
    page.tab.screenshot(path="shot.png", clip=box)
    page.tab.keyboard.up("h")
    shot = np.asarray(Image.open("shot.png").convert("RGB"), float)
    red = (shot[..., 0] - shot[..., 1] - 20).clip(0)
    middle = np.tensordot(np.indices(red.shape), red)[::-1] / red.sum() + 0.5
    return middle * box["width"] / shot.shape[1] + (box["x"], box["y"])


@pytest.mark.parametrize(("size", "orientation", "ratio"), [((4001, 2999), 6, 1), ((90, 61), 3, 2)])
def test_a_click_is_in_the_file_to_a_tenth_of_a_pixel(serve, visit, size, orientation, ratio):
    stored = Image.new("RGB", size, "grey")
    stored.paste("red", (size[0] // 2 + 7, size[1] // 2 - 9, size[0] // 2 + 10, size[1] // 2 - 6))
    (exif := Image.Exif())[274] = orientation
    stored.save("a.png", exif=exif, compress_level=1)
    upright = np.asarray(ImageOps.exif_transpose(Image.open("a.png")))
    spot = np.argwhere(upright[..., 0] == 255).mean(axis=0)[::-1]
    page = visit(serve("a.png --out a.csv"), device_scale_factor=ratio)
    page.click(spot)  # from afar, where the spot itself is too small to see
    page.press("Escape")
    np.testing.assert_allclose(table_points()[0, 0], spot, atol=0.1)
    page.press("1")
    for presses in (2, 3, 3):
        page.press("Control+z", *"+" * presses)
        page.tab.mouse.click(*on_screen(page))
        page.press("Escape")
        np.testing.assert_allclose(table_points()[0, 0], spot, atol=0.1)


def test_keys_alone_and_fingers_alone(truth, serve, visit):
    page = visit(server := serve("photos --out a.csv"))
    page.press("1", "Space", "Space", "Shift+ArrowRight", "ArrowDown", "Space")
    clicked = table_points()[page.index]
    np.testing.assert_allclose(clicked, [(99.5, 74.5), (119.5, 76.5)], atol=0.1)
    page.press("n", "+", "+", "+", "+", "ArrowLeft", "ArrowLeft")
    np.testing.assert_allclose(table_points()[page.index, 0], clicked[0] - (1, 0))
    page.press("Control+z")
    np.testing.assert_allclose(table_points()[page.index], clicked)

    index = page.index
    page = visit(server, has_touch=True, viewport={"width": 390, "height": 800})
    page.tab.select_option("#pictures", index=index)
    page.press("0")
    screen = page.tab.context.new_cdp_session(page.tab)

    def slide(starts, ends):
        for kind, places in (("touchStart", starts), ("touchMove", ends), ("touchEnd", [])):
            fingers = [{"x": x, "y": y, "id": k} for k, (x, y) in enumerate(places)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        page.wait()

    (x, y), zoom = page.on_screen(clicked[1]), page.tab.evaluate("viewer.zoom")
    slide([(x, y), (x - 40, y)], [(x + 20, y), (x - 60, y)])
    assert page.tab.evaluate("viewer.zoom") == pytest.approx(2 * zoom, rel=0.01)
    np.testing.assert_allclose(table_points()[index], clicked)
    slide([page.on_screen(clicked[1])], [page.on_screen((130, 90))])
    np.testing.assert_allclose(table_points()[index, 1], (130, 90), atol=0.1)
    assert page.tab.evaluate("document.documentElement.scrollWidth") <= 390


def test_neither_a_second_tab_nor_the_page_overwrites(truth, serve, visit):
    first = visit(server := serve("photos --out a.csv"))
    first.click((50, 50), (100, 80))
    second, index = visit(server), first.index
    second.tab.select_option("#pictures", index=index)
    second.press("0")
    stale = {"revision": 0, "notes": [], "data": None}  # so that it hears nothing of the first tab
    second.tab.route(re.compile(r"state\?known=\d"), lambda route: route.fulfill(json=stale))
    first.drag((50, 50), (60, 60))
    second.drag((50, 50), (40, 40))
    assert "another tab or program" in second.text("alert")
    np.testing.assert_allclose(table_points()[index, 0], (60, 60), atol=0.1)

    table = pd.read_csv("a.csv")
    table.loc[2 * index + 1, "x"] = 111
    table.to_csv("a.csv", index=False)
    first.drag((60, 60), (70, 70))
    np.testing.assert_allclose(table_points()[index], [(70, 70), (111, 80)], atol=0.1)
    assert table_points("a-earlier-1.csv")[index, 1, 0] == pytest.approx(100, abs=0.1)


def test_names_stay_text_and_the_page_is_accessible(truth, serve, visit):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    Path("photos/w0.png").rename(f"photos/{ODD}.png")
    image = {"id": 1, "file_name": f"{ODD}.png", "width": 200, "height": 150}
    marks = {"image_id": 1, "keypoints": [50, 50, 2, 90, 90, 2]}
    kind = {"id": 1, "keypoints": ["</script>", ODD]}
    Path("one.json").write_text(
        json.dumps({"images": [image], "annotations": [marks], "categories": [kind]})
    )
    page = visit(serve("photos --points one.json --out a.csv"), bypass_csp=True)
    page.press("n")
    assert page.text("example-name") == f"Landmark </script> on {ODD}.png"
    assert pd.read_csv("a.csv").loc[1, ["name", "point"]].tolist() == [f"'{ODD}.png", f"'{ODD}"]
    for _ in ("one picture", "the close-ups"):
        results = axe.run(page.tab)
        assert not results.violations_count, results.generate_report()
        page.press("c")
