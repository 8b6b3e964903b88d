"""The page in a browser, beside the library."""

import json
import re
import shlex
import shutil
import subprocess
from base64 import b64decode
from io import BytesIO

import liefit
import numpy as np
import pandas as pd
import pytest
from liefit.io.pixels import displayable
from liefit.io.prepared import Prepared
from liefit.learn.report import explorer as explorer_module
from liefit.learn.report.effects import effects
from liefit.learn.report.explorer import explorer
from liefit.learn.warp.learner import WarpLearner
from liefit_workflow.studies.measures import measured
from PIL import Image
from scipy.ndimage import gaussian_filter, shift

playwright = pytest.importorskip("playwright.sync_api")
Axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe
ODD = "=1 </script><img src=x onerror=alert(1)> {{ 7 }} '#&.png"
COUNT = 160


def photos():
    rng = np.random.default_rng(0)
    texture = gaussian_filter(rng.normal(size=(44, 40, 3)), (1.5, 1.5, 0))
    texture = 0.5 + 0.14 * texture / texture.std()
    return np.array(
        [
            shift(texture, (*rng.normal(size=2), 0), order=1)[6:38, 6:34]
            * rng.uniform(0.6, 1.1)
            * rng.uniform(0.9, 1.1, 3)
            for _ in range(COUNT)
        ]
    ).clip(0, 1)


def cases(blobs):
    turns = np.linspace(0, 6, COUNT) ** 1.01
    ring = np.c_[np.cos(turns), np.sin(turns), np.cos(2 * turns)]
    spots = blobs[:COUNT]
    quick = {"tol": 0.05}
    kinds = {"motion": 2, "light": 1, "thickness": 1, "blur": 1, "colour": 1}
    return {
        "photos": (liefit.WarpLearner(kinds=kinds, crop=(0.2, 0.2, 0.8, 0.9), **quick), photos()),
        "twenty": (liefit.WarpLearner(20, **quick), spots),
        "local": (liefit.TransformationLearner(3, **quick), np.stack([spots, spots**2], axis=3)),
        "dense": (liefit.TransformationLearner(2, "dense", n_components=8, **quick), spots),
        "vectors": (liefit.TransformationLearner(1, "kernel", "midpoint", **quick), ring),
    }


@pytest.fixture(scope="module")
def made(blobs, tmp_path_factory):
    pages = {}

    def make(name):
        if name not in pages:
            model, items = cases(blobs)[name]
            items = (np.round(255 * items) / 255).astype(np.float32)
            model.fit(items)
            names = np.array([ODD, *(f"item {i}.png" for i in range(1, COUNT))])
            dataset = Prepared(
                items, names, np.full(COUNT, ""), np.arange(COUNT), 140, ODD, False, "generic", {}
            )
            warp = isinstance(model, WarpLearner)
            count = len(model.shares_)
            page = explorer(
                model,
                dataset,
                np.arange(140).reshape(-1, 2),
                None if warp else effects(model, items[:20], lambda x: measured(x, "generic")),
                model.transform(items),
                "WARNING: the result may mean nothing." if name == "vectors" else "Fine.",
                stability=pd.DataFrame(
                    {"transformation": range(count), "match": 0.5, "stable": np.arange(count) != 1}
                ),
                metadata=pd.DataFrame(
                    {"kind": [f"<b>{i % 14}" for i in range(COUNT)], "dose": np.arange(COUNT) / 7}
                ),
                colour_by="kind",
                paths=("my model.npz", "café's"),
            )
            path = tmp_path_factory.mktemp("page") / "explorer.html"
            path.write_text(page, "utf-8")
            pages[name] = (model, dataset, path)
        return pages[name]

    return make


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=shutil.which("chromium") or pytest.skip("needs Chromium")
        )


@pytest.fixture
def visit(browser):
    events = []

    def open_page(path, address="", **options):
        page = browser.new_page(offline=True, **options)
        for event in ("pageerror", "dialog", "requestfailed"):
            page.on(event, lambda event: events.append(event))
        page.goto(path.as_uri() + address)
        return settled(page)

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not events


def settled(page):
    page.wait_for_selector('#viewer[aria-busy="false"]')
    return page


def picture(page, name="moved"):
    address = settled(page).evaluate(f"document.getElementById('{name}').toDataURL()")
    return np.asarray(Image.open(BytesIO(b64decode(address.split(",")[1]))).convert("RGB"), float)


def slide(page, strengths):
    for k, strength in enumerate(strengths):
        page.get_by_role("slider").nth(k).fill(f"{strength:g}")


def as_shown(image):
    return 255 * np.atleast_3d(displayable(image[None])[0])


@pytest.mark.parametrize("name", ["photos", "twenty", "local", "dense"])
def test_any_item_moves_as_the_library_moves_it(name, made, visit):
    model, dataset, path = made(name)
    strengths = np.resize([2, -1.5, 1.2, -2.4, 2.5], len(model.shares_))
    page = visit(path, "#item=item+7.png")
    slide(page, strengths)
    item = dataset.images[7:8]
    expected = as_shown(model.move(item, strengths)[0])
    assert np.abs(expected - as_shown(item[0])).mean() > 4
    assert np.abs(picture(page) - expected).mean() < 0.6
    if name == "photos":
        page.check("#look")
        assert (
            np.abs(picture(page) - as_shown(model.move(item, strengths, look=True)[0])).mean() < 0.6
        )
    page.click("#reset")
    np.testing.assert_allclose(picture(page), picture(page, "original"), atol=1)


def test_vectors_move_as_the_library_moves_them(made, visit):
    model, dataset, path = made("vectors")
    page = visit(path)
    found = page.evaluate("async () => [...move(await itemAt(7), [2]).values]")
    np.testing.assert_allclose(found, model.apply(dataset.images[7:8], 0, 2)[0], atol=2e-3)
    assert page.get_attribute("#verdict", "class") == "warning"
    assert "usual spread between items" in page.text_content("#controls")


def test_a_users_photo_moves_at_its_own_size_and_is_saved(made, visit, tmp_path):
    model, dataset, path = made("photos")
    photo = Image.fromarray(np.uint8(255 * dataset.images[3])).resize((112, 128))
    photo.save(tmp_path / "mine.png")
    photo.resize((128, 64)).save(tmp_path / "wide.png")
    page = visit(path)
    page.set_input_files("#photo", tmp_path / "wide.png")
    playwright.expect(page.locator("#problem")).to_contain_text("proportions")
    page.set_input_files("#photo", tmp_path / "mine.png")
    playwright.expect(page.locator("#chosen")).to_contain_text("mine.png")
    slide(page, strengths := [1, 2, -2, 1, -1, 1.5])
    with page.expect_download() as download:
        page.click("#save")
    expected = model.move(np.asarray(photo)[None], strengths)[0]
    assert np.abs(np.asarray(Image.open(download.value.path()))[..., :3] - expected).mean() < 0.6


def test_the_address_the_command_and_the_python_hold_the_sliders(made, visit):
    page = visit(made("photos")[2])
    slide(page, [0, 2.8, -1])
    page.select_option("#across", "3")
    assert shlex.split(page.input_value("#command")) == shlex.split(
        "liefit edit 'my model.npz' café\\'s --by 1=2.8 --by 2=-1 --out edited"
    )
    assert "model.move(images, [0, 2.8, -1, 0, 0, 0])" in page.input_value("#python")
    assert "past the clean range" in page.locator("output").nth(1).text_content()
    views = (picture(page), picture(page, "scatter"))
    address = page.url
    page.select_option("#across", "2")
    page.goto("about:blank")
    page.go_back()
    page.go_back()
    playwright.expect(page.locator("#across")).to_have_value("3")
    assert page.url == address
    for name, view in zip(("moved", "scatter"), views, strict=True):
        np.testing.assert_array_equal(picture(page, name), view)


def test_a_point_is_pinned_by_mouse_touch_or_keyboard_and_names_stay_text(made, visit):
    page = visit(made("photos")[2], has_touch=True)

    def place(index):
        return page.evaluate("i => ({x: scatter.xs[i], y: scatter.ys[i]})", index)

    far = page.evaluate("scatter.xs.indexOf(Math.min(...scatter.xs))")
    page.tap("#scatter", position=place(far))
    assert page.input_value("#pinned") == made("photos")[1].names[far]
    page.press("#scatter", "ArrowRight")
    assert page.evaluate("scatter.xs[state.item]") > place(far)["x"]
    page.click("#scatter", position=place(0))
    page.reload()
    assert page.input_value("#pinned") == ODD
    playwright.expect(page.locator("#about")).to_contain_text(f"{ODD}; kind: <b>0")
    assert page.text_content("h1") == f"Transformations of {ODD}"
    assert page.locator(".badge").count() == 1


def test_every_class_has_a_colour_and_one_can_be_highlighted(made, visit):
    page = visit(made("photos")[2])
    shades = page.eval_on_selector_all("#legend i", "keys => keys.map(key => key.style.background)")
    assert len(set(shades)) == 14

    def coloured():
        return np.sum(np.ptp(picture(page, "scatter"), axis=2) > 60)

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
def test_no_serious_fault_of_accessibility(name, made, visit):
    page = visit(made(name)[2])
    page.click("summary")
    assert "item" in page.text_content(".pair")
    faults = Axe().run(page).response["violations"]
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
    assert len(small["names"]) == COUNT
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
    assert re.search(r"axis 0: [\d.]+, rank 1;", settled(page).text_content("#about"))
    page.select_option("#highlight", "3")
    page.click("#scatter")
    assert page.evaluate("columns[0].codes[state.item]") == 3
    page.fill("#pinned", "nobody")
    page.press("#pinned", "Enter")
    assert "nobody" in page.text_content("#unknown")


@pytest.mark.parametrize("way", [(0, -12), (8, 0)], ids=["scroll", "drag"])
def test_a_scroll_that_starts_on_a_slider_leaves_it_be(made, visit, way):
    page = visit(made("photos")[2], has_touch=True, viewport={"width": 375, "height": 900})
    (slider := page.get_by_role("slider").first).scroll_into_view_if_needed()
    box = slider.bounding_box()
    touch = page.context.new_cdp_session(page)
    for step, kind in enumerate(["Start", *["Move"] * 8, "End"]):
        at = {"x": box["x"] + 40 + step * way[0], "y": box["y"] + 14 + step * way[1]}
        event = {"type": f"touch{kind}", "touchPoints": [at] * (kind != "End")}
        touch.send("Input.dispatchTouchEvent", event)
    assert (page.evaluate("state.by[0]") != 0) == bool(way[0])


def test_a_vector_models_page_follows_its_slider_and_its_address(made, visit):
    path = made("vectors")[2]
    page = visit(path)
    before = picture(page)
    slide(page, [2])
    playwright.expect(page).to_have_url(re.compile("by=2"))
    moved = picture(page)
    assert np.abs(moved - before).mean() > 0.1
    assert "model.move(" in page.input_value("#python")
    np.testing.assert_array_equal(picture(visit(path, "#" + page.url.partition("#")[2])), moved)


IN_FIREFOX = """<script>
addEventListener("error", ({ message }) => dump(`FOUND ${message}\\n`));
const drawn = async () => {
  do await new Promise(done => setTimeout(done, 100));
  while (document.getElementById("viewer").ariaBusy !== "false");
};
drawn().then(async () => {
  const slider = document.querySelector(".transformation input");
  slider.value = 2;
  for (const name of ["input", "change"]) slider.dispatchEvent(new Event(name));
  await drawn();
  dump(`FOUND ${location.hash} ${document.getElementById("moved").toDataURL()}\\n`);
});
</script>"""


@pytest.mark.parametrize("name", ["photos", "vectors"])
def test_firefox_draws_what_chromium_draws(name, made, visit, tmp_path):
    """Playwright cannot drive a stock Firefox, so the page drives itself and prints."""
    firefox = shutil.which("firefox-esr") or pytest.skip("needs Firefox")
    path = made(name)[2]
    (copy := tmp_path / "page.html").write_text(path.read_text("utf-8") + IN_FIREFOX, "utf-8")
    preferences = {"browser.dom.window.dump.enabled": "true"}
    preferences |= {"network.dns.disabled": "true", "network.proxy.type": 0}  # or it calls home
    lines = (f'user_pref("{key}", {value});\n' for key, value in preferences.items())
    (tmp_path / "user.js").write_text("".join(lines))
    command = ["timeout", "90", firefox, "--headless", "--profile", tmp_path, copy.as_uri()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        said = next(line for line in process.stdout if line.startswith("FOUND"))
        process.terminate()
    _, address, data = said.split()
    assert "by=2" in address
    theirs = Image.open(BytesIO(b64decode(data.split(",")[1]))).convert("RGB")
    assert np.abs(picture(visit(path, address)) - np.asarray(theirs)).mean() < 1.5
