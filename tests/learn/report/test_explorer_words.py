"""What the page says is true of what it shows."""

import numpy as np
import pandas as pd
import pytest
from liefit.align.relations import relations
from liefit.learn.report.explorer import explorer

playwright = pytest.importorskip("playwright.sync_api")


HELD_BACK = """() => {
    const decode = createImageBitmap, gate = new Promise(open => window.release = open);
    window.createImageBitmap = blob => window.late = gate.then(() => decode(blob));
}"""


def test_the_caption_stays_with_the_click_when_an_earlier_picture_comes_late(made, visit):
    _, dataset, path = made("photos")
    page = visit(path)
    page.evaluate(HELD_BACK)  # the offered items are decoded already, and the others are not
    offered = page.evaluate("data.offered[1]")
    passed, clicked = (
        page.evaluate("i => ({x: scatter.xs[i], y: scatter.ys[i]})", i) for i in (5, offered)
    )
    page.hover("#scatter", position=passed)
    page.click("#scatter", position=clicked)
    page.evaluate("async () => { release(); await late; await new Promise(requestAnimationFrame) }")
    pinned = page.input_value("#pinned")
    assert pinned == dataset.names[offered]
    assert page.text_content("#about").startswith(f"{pinned};")
    np.testing.assert_array_equal(page.picture("hovered"), page.picture("original"))


@pytest.mark.parametrize("name", ["photos", "dense"])
def test_each_pair_differs_most_along_its_own_axis(name, made, visit):
    model, dataset, path = made(name)
    page = visit(path)
    page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
    page.wait_for_selector(".pair")
    rows = {name: row for row, name in enumerate(dataset.names)}
    coordinates = model.transform(dataset.images)
    for k in range(len(model.shares_)):
        names = page.locator(f"#transformation-{k} .pair button").all_text_contents()
        assert names or "None of the fit's 70 pairs" in page.text_content(f"#transformation-{k}")
        for before, after in np.reshape([rows[name] for name in names], (-1, 2)):
            strengths = model.strengths(dataset.images[[before]], dataset.images[[after]])[0]
            for step in (coordinates[after] - coordinates[before], strengths):
                assert step[k] == np.abs(step).max()


def test_an_address_is_told_what_the_page_lacks(made, visit):
    page = visit(made("photos")[2], "#item=gone.png&by=1,2&up=9&colour=age&across=2")
    for part in ("item “gone.png”", "by “1,2”", "up “9”", "colour “age”"):
        assert part in page.inner_text("#problem")
    assert page.input_value("#across") == "2"
    page.click("#choices button")
    assert page.is_hidden("#problem")
    page.reload()
    assert page.settled().is_hidden("#problem")


def test_a_name_pins_only_the_item_that_has_it(made, visit):
    page = visit(made("photos")[2])

    def typed(text):
        page.fill("#pinned", text)
        page.press("#pinned", "Enter")
        return page.input_value("#pinned"), page.inner_text("#unknown")

    first = page.input_value("#pinned")
    for text, answer in {"shirt/03441.png": "No item is", "7.png": "2 items are"}.items():
        pinned, said = typed(text)
        assert pinned == first
        assert said.startswith(f"{answer} named “{text}”")
    page.locator("#unknown").get_by_role("button", name="dress/7.png").click()
    assert page.input_value("#pinned") == "dress/7.png"
    assert typed("03441") == ("tshirt/03441.png", "")
    assert typed(" Item 12.png ") == ("item 12.png", "")


def test_a_slider_is_named_by_the_column_that_it_follows(made, visit, tmp_path):
    model, dataset, _ = made("dense")
    places = np.random.default_rng(0).normal(size=(len(dataset.names), 2))
    metadata = pd.DataFrame(
        {"Smiling": -places[:, 0], "mood": np.where(places[:, 1] > 0, "<b>glad", "sad")}
    )
    related = relations(places, metadata)
    pairs = np.arange(140).reshape(-1, 2)
    text = explorer(model, dataset, pairs, None, places, "", covariates=related, metadata=metadata)
    (tmp_path / "page.html").write_text(text, "utf-8")
    page = visit(tmp_path / "page.html")
    titles = ["transformation 0, follows Smiling", "transformation 1, follows mood"]
    assert page.locator("h3").all_text_contents() == titles
    assert page.locator("#across option").all_text_contents() == titles
    ends = ["−3 more Smiling", "less Smiling +3", "−3 mood: sad", "mood: <b>glad +3"]
    assert page.locator(".ends span").all_text_contents() == ends


def test_copied_is_said_only_of_what_is_shown(made, visit):
    page = visit(made("photos")[2])
    said = playwright.expect(page.locator("#copied"))
    for act in (lambda: page.slide([1]), lambda: page.click("#scatter"), page.go_back):
        page.click("[data-copies=command]")
        said.to_have_text("Copied.")
        assert page.evaluate("navigator.clipboard.readText()") == page.input_value("#command")
        act()
        said.to_be_empty()
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(); }")
    page.click("[data-copies=command]")
    said.to_contain_text("would not copy")
