"""A user's own photo on the page: placing it, and taking the result away."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

playwright = pytest.importorskip("playwright.sync_api")


def wide_photo(item, path, **options):
    """Write a photo twice as wide as the item, with the item at its left."""
    part = Image.fromarray(np.uint8(255 * item)).resize((4 * item.shape[1], 4 * item.shape[0]))
    photo = Image.new(part.mode, (2 * part.width, part.height))
    photo.paste(part)
    photo.save(path, **options)
    return path


def frame_in(page):
    words = shlex.split(page.input_value("#command"))
    return np.array(words[words.index("--frame") + 1 :][:4], float)


def saved_by(page):
    with page.expect_download() as download:
        page.click("#save")
    return np.asarray(Image.open(download.value.path()).convert("RGB"), float)


@pytest.mark.parametrize("name", ["photos", "strokes"])
def test_the_page_the_command_and_the_python_edit_the_same_place(name, made, visit, command):
    model, dataset, path = made(name)
    model.save("my model.npz")
    file = wide_photo(dataset.images[3], Path("-it's mine.png"))
    page = visit(path).open_photo(file)
    page.fill("#zoom", "1")
    for _ in range(5):
        page.press("#original", "Shift+ArrowRight")
    np.testing.assert_allclose(frame_in(page), [0, 0, 0.5, 1], atol=1e-4)
    page.slide(np.resize([2.5, -2, 1, 1, -1, 1.5], len(model.shares_)))
    plain = page.picture()
    page.check("#look")
    saved = saved_by(page)
    command(page.input_value("#command").removeprefix("liefit "))
    edited = np.asarray(Image.open("edited" / file).convert("RGB"))
    assert np.abs(page.picture() - plain).max() > 10
    assert np.abs(saved - edited).max() <= 3

    exec(page.input_value("#python"), names := {})
    left = edited[:, : edited.shape[1] // 2]
    assert np.abs(np.atleast_3d(names["moved"][0]) - left).mean() < 2
    shown = page.picture()
    x, y, right, bottom = page.evaluate("inverse(VIEW)") * np.tile(shown.shape[1::-1], 2)
    shown = Image.fromarray(np.uint8(shown)).resize(left.shape[1::-1], box=(x, y, right, bottom))
    assert np.abs(np.asarray(shown, float) - left)[2:-2, 2:-2].mean() < 2

    found = page.evaluate(
        "Promise.all(times(20, storedItem)).then(all => all.map(coordinateFinder(data.model)))"
    )
    shaping = ~np.isin(model.kinds_, ["light", "colour"])
    expected = model.transform(dataset.images[:20])
    np.testing.assert_allclose(np.array(found)[:, shaping], expected[:, shaping], atol=0.02)


def test_light_leaves_a_pale_background_alone_as_the_command_does(made, visit, command, rng):
    model, _, path = made("photos")
    model.save("my model.npz")
    photo = np.full((128, 112, 3), 200, np.uint8)
    photo[44:96, 36:76] = rng.integers(40, 120, (13, 10, 3)).repeat(4, axis=0).repeat(4, axis=1)
    Image.fromarray(photo).save("pale.png")
    page = visit(path).open_photo(Path("pale.png"))
    page.slide(-2.5 * (np.array(model.kinds_) == "light"))
    saved = saved_by(page)
    command(page.input_value("#command").removeprefix("liefit "))
    assert np.abs(saved - photo)[44:96, 36:76].mean() > 10
    assert np.abs(saved - photo)[:36].max() <= 1
    assert np.abs(saved - np.asarray(Image.open("edited/pale.png"))).max() <= 2


@pytest.mark.parametrize("way", ["mouse", "touch"])
def test_the_photo_follows_the_pointer_under_a_still_outline(way, made, visit, tmp_path):
    photo = Image.new("RGB", (300, 200))
    photo.paste("red", (70, 90, 80, 100))
    photo.save(tmp_path / "dot.png")
    page = visit(made("photos")[2], viewport={"width": 375, "height": 700})
    page.open_photo(tmp_path / "dot.png")

    def on_screen():
        """Return the middle of the dot, and its side."""
        image, box = page.picture(), page.locator("#original").bounding_box()
        dot = np.argwhere(image[..., 0] > 128)[:, ::-1] + 0.5
        corner, sides = np.reshape([box[key] for key in ("x", "y", "width", "height")], (2, 2))
        scale = min(sides / image.shape[1::-1])
        offset = dot.mean(axis=0) - np.divide(image.shape[1::-1], 2)
        return corner + sides / 2 + scale * offset, scale * len(dot) ** 0.5

    start, side = on_screen()
    end = start + np.array([30, -20])
    if way == "mouse":
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=2)
        page.mouse.up()
        for _ in range(4):
            page.mouse.wheel(0, -1000 * np.log(2) / 4)
    else:
        touch = page.context.new_cdp_session(page.page)
        for kind, middle, reach in (("Start", start, 15), ("Move", end, 30), ("End", end, 0)):
            points = [{"x": middle[0], "y": middle[1] + dy} for dy in (-reach, reach) if reach]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    page.wait_for_function("!dragging && state.place[2] > 1.95")
    middle, zoomed = on_screen()
    np.testing.assert_allclose(middle, end, atol=1.5)
    assert zoomed == pytest.approx(2 * side, rel=0.1)
    assert (page.picture("original")[..., 1] > 200).mean() > 0.005
    page.uncheck("#outlined")
    np.testing.assert_array_equal(page.picture("original"), page.picture())


def test_back_and_a_reload_return_to_the_photo_where_it_was(made, visit, tmp_path):
    _, dataset, path = made("photos")
    first, second = (wide_photo(dataset.images[i], tmp_path / f"mine {i}.png") for i in (1, 2))
    page = visit(path, viewport={"width": 400, "height": 500}).open_photo(first)
    page.press("#original", "+")
    page.slide([2])
    wanted = page.input_value("#command")
    for leave in (
        lambda: page.click("#choices button"),
        lambda: page.press("#scatter", "ArrowLeft"),
        lambda: page.open_photo(second),
    ):
        leave()
        assert first.name not in page.input_value("#command")
        page.go_back()
        playwright.expect(page.locator("#command")).to_have_value(wanted)
    assert "mine" not in page.url
    page.reload()
    playwright.expect(page.locator("#problem")).to_contain_text("Choose that photo")
    assert page.open_photo(first).input_value("#command") == wanted


def test_a_photo_too_large_to_save_is_still_placed_and_named(made, visit, tmp_path):
    Image.new("1", (6000, 4200)).save(tmp_path / "huge.png")
    (tmp_path / "notes.png").write_text("no picture")
    page = visit(made("photos")[2]).open_photo(tmp_path / "huge.png")
    assert " huge.png " in page.input_value("#command")
    assert frame_in(page)[[0, 2]].tolist() == [0, 1]
    assert page.is_disabled("#save")
    assert "25 megapixels" in page.inner_text("#too-large")
    page.set_input_files("#photo", tmp_path / "notes.png")
    playwright.expect(page.locator("#problem")).to_contain_text("notes.png: this browser cannot")
    assert page.text_content("#chosen") == "huge.png, 6000 × 4200"


def test_saving_shows_its_work_and_its_failure_and_turns_a_photo_upright(made, visit, tmp_path):
    _, dataset, path = made("photos")
    exif = Image.Exif()
    exif[274] = 6
    file = wide_photo(dataset.images[3], tmp_path / "phone.jpg", exif=exif)
    page = visit(path).open_photo(file)
    with page.expect_download() as download:
        assert page.evaluate("$('save').click(), $('saving').checkVisibility()")
    upright = np.asarray(ImageOps.exif_transpose(Image.open(file)), float)
    assert np.abs(np.asarray(Image.open(download.value.path()))[..., :3] - upright).mean() < 1
    assert page.is_hidden("#saving")
    assert "phone-moved.png" in page.text_content("#saved")
    file.unlink()
    page.click("#save")
    playwright.expect(page.locator("#saved")).to_contain_text("could not make")
