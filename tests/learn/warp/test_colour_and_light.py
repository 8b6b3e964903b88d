"""Known casts, stains and lamps."""

import liefit
import numpy as np
import pytest
from liefit import Augment, WarpLearner
from liefit.learn.report.sizes import sizes
from liefit_workflow.data.leaves import leaves
from scipy.ndimage import gaussian_filter
from scipy.stats import spearmanr

WARM = np.array([1, 0, -1])


@pytest.fixture(scope="module")
def casts():
    return np.random.default_rng(4).normal(0, 0.15, 400)


@pytest.fixture(scope="module")
def tinted(photos, casts):
    return (photos * np.exp(np.outer(casts, WARM))[:, None, None]).astype(np.float32)


@pytest.fixture(scope="module")
def model(tinted):
    return WarpLearner(6).fit(tinted[:300])


def test_a_cast_is_found_unasked_named_and_measured(model, tinted, casts):
    assert model.kinds_.count("colour") == 1
    k = model.names_.index("warmth (cool … warm)")
    assert spearmanr(model.transform(tinted[300:])[:, k], casts[300:])[0] > 0.99
    steps = model.strengths(tinted[300:350], tinted[350:])[:, k] * casts[:300].std()
    np.testing.assert_allclose(steps, casts[350:] - casts[300:350], atol=0.03)
    deviation, unit = sizes(model, tinted).iloc[k]
    assert (deviation, unit) == (pytest.approx(15 * np.sqrt(2 / 3), rel=0.15), "per cent")


def test_normalising_colour_gives_back_the_images_without_their_casts(model, tinted, photos):
    plain = model.normalize(tinted[300:], only="colour")
    assert np.abs(plain - photos[300:]).mean() < 0.15 * np.abs(tinted - photos)[300:].mean()


def test_a_colour_is_undone_stored_and_augments(model, tinted, tmp_path):
    moved = model.apply(tinted[:3], "warmth", 2, clip=False)
    np.testing.assert_allclose(model.apply(moved, "warmth", -2, clip=False), tinted[:3], atol=1e-5)
    model.save(tmp_path / "model.npz")
    again = liefit.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(again.apply(tinted[:3], "warmth", 2, clip=False), moved)
    np.testing.assert_array_equal(again.transform(tinted[:3]), model.transform(tinted[:3]))
    varied = Augment(model, {"warmth": 2}, random_state=0)(tinted[0])
    assert np.abs(varied - tinted[0]).max() > 1e-3
    np.testing.assert_allclose(varied.prod(axis=2), tinted[0].prod(axis=2), rtol=1e-3)


def test_a_stain_alone_is_found_and_leaves_the_white_ground(rings, casts):
    absorbed = rings[0][..., None] * (0.8 + np.outer(casts, [1, -2, 1]))[:, None, None]
    slides = np.exp(-absorbed)
    model = WarpLearner(kinds={"colour": 1}).fit(slides[:300])
    assert model.kinds_ == ["colour"]
    assert abs(spearmanr(model.transform(slides[300:])[:, 0], casts[300:])[0]) > 0.99
    assert model.apply(slides[:1], 0, 2)[0, 0, 0].min() > 0.97


def test_colour_points_from_before_to_after(photos):
    cooler = photos[:60] * np.exp(-0.2 * WARM)
    model = WarpLearner(kinds={"colour": 1}).fit_pairs(photos[:60], cooler)
    assert model.names_ == ["warmth (warm … cool)"]


def test_images_without_casts_get_no_colour_and_grey_ones_cannot(photos):
    assert "colour" not in WarpLearner(6).fit(photos[:100]).kinds_
    with pytest.raises(ValueError, match="grey images have none"):
        WarpLearner(kinds={"colour": 1}).fit(photos[:100, ..., 0])


def test_one_coordinate_follows_a_lamp_into_deep_shadow(rng):
    y, x = np.mgrid[-1:1:32j, -1:1:32j]
    normals = np.stack([x, y, np.sqrt(2.2 - x**2 - y**2)]) / np.sqrt(2.2)
    azimuth, height = np.radians(rng.uniform([-100, -40], [100, 40], (500, 2))).T
    lamps = np.c_[np.sin(azimuth), np.tan(height), np.cos(azimuth)] * np.cos(height)[:, None]
    albedo = 0.6 + gaussian_filter(rng.normal(0, 0.4, (32, 32)), 1.5)
    images = albedo * (0.02 + np.tensordot(lamps, normals, 1).clip(0))
    model = WarpLearner().fit(images[:400])
    side = model.transform(images[400:])[:, model.names_.index("light from the left … right")]
    assert spearmanr(side, azimuth[400:])[0] > 0.97
    assert "brightness (dark … bright)" in model.names_


def test_a_model_that_aligns_tints_the_whole_picture():
    pictures = np.array([picture[::3, ::3] for picture in leaves(10, seed=1, turn=10)[0]]) / 255
    pictures *= np.exp(np.outer(np.linspace(-0.2, 0.2, 10), WARM))[:, None, None] / 1.3
    model = WarpLearner(kinds={"motion": 1, "colour": 1}, align=True).fit(pictures)
    warmer = model.apply(pictures[:1], "warmth", 2, look=True)
    assert (warmer[..., 0] > pictures[:1, ..., 0]).mean() > 0.99
    assert spearmanr(model.transform(pictures)[:, model.kinds_.index("colour")], range(10))[0] > 0.9
