"""The page's controls, in a browser."""

import json
import re
import shlex

import numpy as np
import pytest
from liefit.learn.report import explorer as explorer_module
from liefit.learn.report.explorer import explorer
from PIL import Image

playwright = pytest.importorskip("playwright.sync_api")
Axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe


def test_the_address_the_command_and_the_python_hold_the_sliders(made, visit):
    page = visit(made("photos")[2])
    page.slide([0, 2.8, -1])
    page.select_option("#across", "3")
    assert shlex.split(page.input_value("#command")) == shlex.split(
        "liefit edit 'my model.npz' café\\'s --by 1=2.8 --by 2=-1 --out edited"
    )
    assert "model.move(images, [0, 2.8, -1, 0, 0, 0])" in page.input_value("#python")
    assert "past the clean range" in page.locator("output").nth(1).text_content()
    views = (page.picture(), page.picture("scatter"))
    address = page.url
    page.select_option("#across", "2")
    page.goto("about:blank")
    page.go_back()
    page.go_back()
    playwright.expect(page.locator("#across")).to_have_value("3")
    assert page.url == address
    for name, view in zip(("moved", "scatter"), views, strict=True):
        np.testing.assert_array_equal(page.picture(name), view)


def test_a_point_is_pinned_by_mouse_touch_or_keyboard_and_names_stay_text(made, visit):
    page = visit(made("photos")[2])
    odd = made("photos")[1].names[0]

    def place(index):
        return page.evaluate("i => ({x: scatter.xs[i], y: scatter.ys[i]})", index)

    far = page.evaluate("scatter.xs.indexOf(Math.min(...scatter.xs))")
    page.tap("#scatter", position=place(far))
    assert page.input_value("#pinned") == made("photos")[1].names[far]
    page.press("#scatter", "ArrowRight")
    assert page.evaluate("scatter.xs[state.item]") > place(far)["x"]
    page.click("#scatter", position=place(0))
    page.reload()
    assert page.input_value("#pinned") == odd
    playwright.expect(page.locator("#about")).to_contain_text(f"{odd}; kind: <b>0")
    assert page.text_content("h1") == f"Transformations of {odd}"
    assert page.locator(".badge").count() == 1


def test_every_class_has_a_colour_and_one_can_be_highlighted(made, visit):
    page = visit(made("photos")[2])
    shades = page.eval_on_selector_all("#legend i", "keys => keys.map(key => key.style.background)")
    assert len(set(shades)) == 14

    def coloured():
        return np.sum(np.ptp(page.picture("scatter"), axis=2) > 60)

    before = coloured()
    page.select_option("#highlight", "3")
    assert 0 < coloured() < before / 4
    page.select_option("#colour", "dose")
    assert page.locator("#legend .ramp").count() == 1


@pytest.mark.parametrize("size", [(375, 553), (640, 400)])
def test_on_a_small_screen_focus_is_never_hidden_and_the_picture_stays(size, made, visit):
    page = visit(made("photos")[2], viewport={"width": size[0], "height": size[1]})
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    seen = """element => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }"""
    page.focus("#pinned")
    for key in ["Shift+Tab"] * 28 + ["Tab"] * 28:
        page.keyboard.press(key)
        assert page.evaluate(f"({seen})(document.activeElement)"), page.evaluate(
            "document.activeElement.outerHTML"
        )
    page.get_by_role("slider").last.focus()
    assert page.eval_on_selector("#moved", seen)


@pytest.mark.parametrize("name", ["photos", "twenty", "vectors"])
def test_no_serious_fault_of_accessibility(name, made, visit, tmp_path):
    page = visit(made(name)[2])
    if name == "photos":
        Image.new("RGB", (50, 30)).save(tmp_path / "mine.png")
        page.open_photo(tmp_path / "mine.png")
    page.locator(".transformation summary", has_text="variation").first.click()
    assert "pairs" in page.text_content("details[open]")
    faults = Axe().run(page.page).response["violations"]
    assert [fault["id"] for fault in faults if fault["impact"] in ("serious", "critical")] == []


@pytest.mark.parametrize("name", ["photos", "vectors"])
def test_items_are_reduced_to_fit_the_page_and_none_is_left_out(name, made, monkeypatch):
    model, dataset, path = made(name)

    def content(page):
        return json.loads(re.search(r'application/json">(.*)</script>', page)[1])

    whole = content(path.read_text("utf-8"))
    room = len(json.dumps(whole)) - len(json.dumps(whole["items"])) // 2
    monkeypatch.setattr(explorer_module, "PAGE_BYTES", room if name == "photos" else 0)
    pairs = np.arange(140).reshape(-1, 2)
    small = content(explorer(model, dataset, pairs, None, model.transform(dataset.images), ""))
    assert small["items"]["reduced"]
    assert len(small["names"]) == len(dataset.names)
    assert name == "vectors" or len(json.dumps(small)) < room


def test_the_address_keeps_up_with_a_held_key_and_never_holds_anothers_item(made, visit, tmp_path):
    page = visit(made("photos")[2])
    page.evaluate("""() => {
        const slider = document.querySelector(".transformation input");
        for (let step = 0; step <= 300; step++) {
            slider.value = step < 300 ? step % 2 - 2 : 1.5;
            for (const kind of ["input", "change"]) slider.dispatchEvent(new Event(kind));
        }
    }""")
    page.wait_for_function("location.hash.includes('by=1.5,')")
    assert page.evaluate("writes.length") < 50
    Image.new("RGB", (28, 32)).save(tmp_path / "mine.png")
    page.set_input_files("#photo", tmp_path / "mine.png")
    page.wait_for_function("!location.hash.includes('item=')")
    assert " mine.png " in page.input_value("#command")


def test_the_map_reaches_its_extremes_and_pins_what_is_highlighted(made, visit):
    page = visit(made("photos")[2])
    for _ in range(25):
        page.press("#scatter", "Shift+ArrowRight")
    assert re.search(r"axis 0: [\d.]+, rank 1;", page.settled().text_content("#about"))
    page.select_option("#highlight", "3")
    page.click("#scatter")
    assert page.evaluate("columns[0].codes[state.item]") == 3
    page.fill("#pinned", "nobody")
    page.press("#pinned", "Enter")
    assert "nobody" in page.text_content("#unknown")


@pytest.mark.parametrize("way", [(0, -12), (8, 0)], ids=["scroll", "drag"])
def test_a_scroll_that_starts_on_a_slider_leaves_it_be(made, visit, way):
    page = visit(made("photos")[2], viewport={"width": 375, "height": 900})
    (slider := page.get_by_role("slider").first).scroll_into_view_if_needed()
    box = slider.bounding_box()
    touch = page.context.new_cdp_session(page.page)
    for step, kind in enumerate(["Start", *["Move"] * 8, "End"]):
        at = {"x": box["x"] + 40 + step * way[0], "y": box["y"] + 14 + step * way[1]}
        event = {"type": f"touch{kind}", "touchPoints": [at] * (kind != "End")}
        touch.send("Input.dispatchTouchEvent", event)
    assert (page.evaluate("state.by[0]") != 0) == bool(way[0])


def test_a_vector_models_page_follows_its_slider_and_its_address(made, visit):
    path = made("vectors")[2]
    page = visit(path)
    before = page.picture()
    page.slide([2])
    page.wait_for_url(re.compile("by=2"))
    moved = page.picture()
    assert np.abs(moved - before).mean() > 0.1
    assert "model.move(" in page.input_value("#python")
    np.testing.assert_array_equal(visit(path, "#" + page.url.partition("#")[2]).picture(), moved)
