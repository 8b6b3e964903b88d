import numpy as np
from liefit import WarpLearner
from liefit.learn.warp import steady
from liefit.learn.warp.fields import Fields
from liefit.learn.warp.names import describe
from scipy.ndimage import gaussian_filter


def test_the_main_warp_onto_the_mean_is_the_planted_one(planted, scene, photos):
    shapes = planted.model_.features(photos, 1)[..., :1]
    result = steady._main_warps(shapes, 1)[0, :2]
    assert abs(np.corrcoef(result.ravel(), scene.motion.ravel())[0, 1]) > 0.9


def test_another_seed_gives_the_same_coordinates(planted, photos):
    other = WarpLearner(kinds={"motion": 1, "light": 1}, random_state=7).fit(photos[:300])
    np.testing.assert_allclose(other.transform(photos), planted.transform(photos), atol=0.05)


def test_strays_fit_worst(planted, photos, rng):
    mixed = photos[300:].copy()
    mixed[0] = mixed[0, ::-1, ::-1]
    mixed[1] = rng.random(mixed[1].shape)
    assert set(np.argsort(planted.fits(mixed))[:2]) == {0, 1}


def test_a_field_like_no_plain_action_gets_no_name(rng):
    values = np.zeros((1, 5, 30, 30), np.float32)
    values[0, :2] = gaussian_filter(rng.normal(size=(2, 30, 30)), (0, 2, 2))
    assert describe(Fields(values), ["motion"], rng.random((9, 30, 30, 2)))[0][0].title == "shape"
