"""The static reports in a browser."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image


@pytest.fixture
def visit(browser, lopsided, command):
    Path("photos").mkdir()
    for index, image in enumerate(lopsided[0][:4]):
        Image.fromarray(image).save(f"photos/w{index}.png")
    errors = []

    def open_page(path, **options):
        page = browser.new_page(offline=True, **options)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(Path(path).absolute().as_uri())
        return page

    yield open_page
    assert not errors


def test_points_come_worst_first_and_open_in_the_viewer(visit, lopsided, command):
    table = pd.DataFrame(lopsided[1][0], columns=["x", "y"])
    table.assign(name="w0.png", point=[f"'<b>{k}" for k in range(11)]).to_csv("one.csv")
    command("annotate photos --points one.csv --features edges --out all.csv")
    page = visit("all-report.html")
    misses = re.findall(r"expected miss ([\d.]+)%", page.inner_text(".grid"))
    assert len(misses) == 3
    assert misses == sorted(misses, key=float, reverse=True)
    page.click("#close-ups summary")
    page.select_option("#landmark", label="'<b>3")
    page.click("#sheet figure")
    page.wait_for_selector("#enlarged[open]")
    assert page.text_content("#large-name") == "w0.png"
    shown = page.evaluate("viewer.marks.map(({ x, y }) => [x, y])")
    np.testing.assert_allclose(shown, lopsided[1][0], atol=0.01)


def test_blink_works_with_reduced_motion_and_the_template_prints(visit, command):
    command("align photos --features edges --out found")
    page = visit("found/report.html", reduced_motion="reduce")
    assert not page.evaluate("document.getAnimations().length")
    page.check("#blinking")
    assert page.evaluate("document.getAnimations().length")
    assert page.locator(".pair").first.locator(".tag").all_inner_texts() == ["template", "aligned"]
    assert "-0.0°" not in page.content()
    page.emulate_media(media="print")
    page.add_style_tag(content="* { background: none !important; }")  # as printers have it
    page.locator("svg.large").screenshot(path="printed.png")
    assert np.asarray(Image.open("printed.png").convert("L")).std() > 20
