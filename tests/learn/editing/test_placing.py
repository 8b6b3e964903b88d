"""A model of photographs is placed where its thing lies. SciPy and Pillow make the pictures."""

from pathlib import Path

import liefit
import numpy as np
import pandas as pd
import pytest
import tifffile
from liefit.learn.warp.laid import Laid
from liefit.learn.warp.spots import Spot
from PIL import Image
from scipy import ndimage
from skimage import data

SIDE = 72
HEAD = ndimage.zoom(data.astronaut()[30:210, 135:315].mean(axis=2), SIDE / 180, order=1)
CORNER, ZOOM, DEGREES = (60, 150), 2, 15  # of the head within a scene


def head(bend=0.0, lamp=0.0, shift=0.0):
    y, x = np.indices(HEAD.shape, float)
    bulge = np.exp(-((y - 48) ** 2 + (x - 36) ** 2) / 300)
    moved = ndimage.map_coordinates(HEAD, [y - 1.5 * bend * bulge, x - shift], mode="reflect")
    return np.uint8((0.8 * moved * np.exp(0.1 * lamp)).clip(0, 255))


def in_scene(image, ground):
    """Enlarge and turn a picture about its middle, and paste it."""
    side = ZOOM * SIDE
    layers = [Image.fromarray(image).resize((side, side)), Image.new("L", (side, side), 255)]
    picture, mask = (layer.rotate(DEGREES, Image.Resampling.BICUBIC) for layer in layers)
    scene = Image.fromarray(ground)
    scene.paste(picture, CORNER[::-1], mask)
    return np.array(scene)


def cosine(first, second):
    first, second = (ndimage.gaussian_filter(each, 2.0).ravel() for each in (first, second))
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


@pytest.fixture(scope="module")
def heads():
    return np.array([head(*own) for own in np.random.default_rng(0).normal(size=(80, 2))])


@pytest.fixture(scope="module")
def model(heads):
    learner = liefit.WarpLearner(kinds={"motion": 1, "light": 1}, crop=(0.25, 0.3, 0.75, 0.85))
    learner.fit(heads)
    learner.names_ = [{"motion": "bend", "light": "lamp"}[k] for k in learner.kinds_]
    return learner


@pytest.fixture(scope="module")
def ground():
    return data.brick()[:260, :340]


@pytest.fixture
def photos(command, model):
    model.save("m.npz")
    Path("in").mkdir()
    return lambda **named: [Image.fromarray(x).save(f"in/{n}.png") for n, x in named.items()]


def read(name):
    return np.array(Image.open(name), float)


def test_the_thing_is_edited_where_it_lies_and_normalising_is_undone(
    command, photos, model, ground, weights
):
    framed = head(-1.5)
    photos(a=(scene := in_scene(framed, ground)))
    command(f"edit m.npz in --by bend=2.5 --out new --weights {weights}")
    smiling = np.uint8(model.apply(framed[None], "bend", 2.5)[0].round())
    change = read("new/a.png") - scene
    assert cosine(change, in_scene(smiling, ground) - scene.astype(float)) > 0.9
    assert not change[:, :120].any()

    searching = liefit.load("m.npz").set_params(weights=weights)
    in_python, _ = searching.apply([scene, framed], "bend", 2.5)
    np.testing.assert_allclose(in_python, scene + change, atol=0.51)
    places = searching.transform([scene, framed])
    lamp = model.kinds_.index("light")
    assert places[0, lamp] == pytest.approx(places[1, lamp], abs=0.1)

    command(f"normalize m.npz in --out plain --weights {weights}")
    command("normalize m.npz plain --undo --out back")  # by the table, with no network
    errors = [np.abs(read(f"{folder}/a.png") - scene).mean() for folder in ("plain", "back")]
    assert errors[1] < 0.3 * errors[0]


def test_a_picture_without_the_thing_is_copied_and_named(command, photos, ground, weights, caplog):
    Image.fromarray(ground[:100, :300]).save("in/wall.jpg")
    command(f"edit m.npz in --by bend=2 --look --out new --weights {weights}")
    assert Path("new/wall.jpg").read_bytes() == Path("in/wall.jpg").read_bytes()
    assert "not found in wall.jpg" in caplog.text


def test_with_no_network_only_framed_pictures_are_edited(command, photos, model, ground, caplog):
    photos(framed=head(1), scene=in_scene(head(1), ground))
    command("edit m.npz in --by bend=2 --out new")
    assert "cannot be searched" in caplog.text
    assert "not found in scene.png" in caplog.text
    assert "framed.png" not in caplog.text
    command("edit m.npz in --by bend=2 --no-place --out as-is")
    np.testing.assert_array_equal(read("new/framed.png"), read("as-is/framed.png"))
    np.testing.assert_array_equal(read("new/scene.png"), read("in/scene.png"))
    assert (read("as-is/scene.png") != read("in/scene.png")).any()

    command("normalize m.npz in --out plain")
    assert pd.read_csv("plain/coordinates.csv").found.tolist() == ["yes", "no"]
    command("normalize m.npz plain --undo --out back")
    np.testing.assert_array_equal(read("back/scene.png"), read("in/scene.png"))


def test_steering_leaves_out_what_is_not_found(model, heads, ground):
    labels = model.transform(heads[:20])[:, model.kinds_.index("motion")]
    with pytest.warns(UserWarning, match="image 20; those are left out"):
        steered = model.steer([*heads[:20], ground], [*labels, 99], "more")
    expected = model.steer(heads[:20], labels, "more")
    np.testing.assert_allclose(steered.model_.axes, expected.model_.axes, atol=1e-4)


def test_points_and_masks_follow_a_turned_spot(model):
    laid = Laid(model.model_, Spot((0.2, 0.1, 0.8, 0.9), 20))
    y, x = np.indices((150, 200))
    dot = np.exp(-((y - 95) ** 2 + (x - 108) ** 2) / 6, dtype=np.float32)
    strengths = 2.5 * (np.array([model.kinds_]) == "motion")
    centre = ndimage.center_of_mass(laid.move(dot[None, ..., None], 1, strengths)[0, ..., 0])
    landed = laid.move_points(np.array([[[108.0, 95]]]), strengths, dot.shape)[0, 0, ::-1]
    assert np.hypot(*(landed - (95, 108))) > 2
    np.testing.assert_allclose(landed, centre, atol=0.4)
    shifts = laid.shifts(strengths, dot.shape)[0, :, round(landed[0]), round(landed[1])]
    np.testing.assert_allclose(landed + shifts, (95, 108), atol=0.4)


def test_light_leaves_no_halo_on_a_pale_background(model):
    y, x = np.indices(HEAD.shape)
    is_face = np.hypot(y - 42, x - 36) < 14
    picture = np.where(is_face, head() // 2, 230).astype(np.uint8)
    change = model.as_framed().apply(picture[None], "lamp", -2.5)[0] - picture
    assert np.abs(change[~is_face]).max() < 1
    assert np.abs(change[is_face]).mean() > 10


def test_appearance_is_not_painted_on_a_pale_background(model):
    y, x = np.indices(HEAD.shape)
    radii = np.hypot(y - 42, x - 36)
    pictures = np.where(radii < 14, head() // 2, 230).astype(np.uint8)[None]
    framed = model.as_framed()
    plain, painted = (framed.apply(pictures, "bend", 2.5, look=look)[0] for look in (False, True))
    assert np.abs(painted - plain)[radii > 20].max() < 0.5
    assert np.abs(painted - plain)[radii < 12].max() > 3


def test_normalising_draws_no_streak_at_the_border(rng):
    shifts = rng.normal(0, 2, 80)
    model = liefit.WarpLearner(kinds={"motion": 1}).fit([head(shift=s) for s in shifts]).as_framed()
    picture = head(shift=5)[None]
    streaked = model.move(picture, -model.transform(picture))[0]
    plain = model.normalize(picture)[0]
    last_steps = [
        np.abs(own[:, -1] - own[:, -2]).mean() for own in (streaked, plain, picture[0] * 1.0)
    ]
    assert last_steps[0] < 0.1 * last_steps[2]
    assert last_steps[1] > 0.3 * last_steps[2]
    np.testing.assert_allclose(plain[28:-20, :45], streaked[28:-20, :45], atol=1e-2)


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_measurements_are_moved_and_not_relit(command, heads, dtype, caplog):

    Path("scans").mkdir()
    for index, image in enumerate(heads[:40]):
        tifffile.imwrite(f"scans/{index:02}.tif", (8.0 * image - 1000).astype(dtype))
    model = liefit.WarpLearner(kinds={"motion": 1, "light": 1}).fit("scans")
    model.save("m.npz")
    tifffile.imwrite("a.tif", (8.0 * head(1, -2) - 1000).astype(dtype))
    command("normalize m.npz a.tif --out plain")
    assert "only moved" in caplog.text
    command("normalize m.npz a.tif --only motion --out moved")
    command("normalize m.npz a.tif --relight --out lit")
    plain, moved, lit = (tifffile.imread(f"{name}/a.tif") for name in ("plain", "moved", "lit"))
    np.testing.assert_array_equal(plain, moved)
    assert lit.mean() > moved.mean() + 50
    np.testing.assert_array_equal(model.normalize("a.tif"), model.normalize("a.tif", "motion"))


def test_a_picture_that_fits_poorly_is_not_relit(model, ground):
    x = np.array([head(0, -2), ground[:SIDE, :SIDE] // 2])
    model = model.as_framed()
    plain, moved, lit = (
        model.normalize(x, **how) for how in ({}, {"only": "motion"}, {"relight": True})
    )
    np.testing.assert_array_equal(plain, [lit[0], moved[1]])
    assert (np.abs(lit - moved).mean(axis=(1, 2)) > 1).all()
