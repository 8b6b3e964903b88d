import pickle

import array_api_strict
import liefit
import numpy as np
import pytest
from liefit import WarpLearner, backend
from liefit.learn.solvers import checkpoint
from liefit.learn.warp import model as warp_model
from liefit.learn.warp import stages
from PIL import Image
from scipy.ndimage import center_of_mass, zoom
from scipy.stats import spearmanr


def cosine(a, b):
    return np.sum(a * b) / np.sqrt(np.sum(a * a) * np.sum(b * b))


@pytest.fixture(params=["planted", "of_rings", "cropped"])
def case(request, photos, rings):
    images = rings[0] if request.param == "of_rings" else photos
    return request.getfixturevalue(request.param), images[300:306]


def test_planted_motion_and_light_are_recovered(planted, scene, photos, amounts):
    assert planted.certificate_.converged
    motion, light = (planted.kinds_.index(kind) for kind in ("motion", "light"))
    points = np.stack([scene.x, scene.y], axis=-1).reshape(1, -1, 2)
    went = (planted.move_points(points, {motion: 1}) - points)[0].T[::-1]
    assert abs(cosine(went, scene.motion.reshape(2, -1))) > 0.97
    deviation = np.linalg.norm(scene.motion) * amounts[:300, 0].std()
    assert np.linalg.norm(went) == pytest.approx(deviation, rel=0.2)
    gain = np.log(planted.apply(photos[:1], light, 1) / photos[:1])[0].mean(axis=2)
    assert abs(cosine(gain, scene.light)) > 0.97
    result = planted.transform(photos[300:])[:, [motion, light]]
    assert np.abs(np.diag(np.corrcoef(result.T, amounts[300:].T), 2)).min() > 0.98
    assert planted.names_[motion] == "slant (left … right)"
    assert planted.names_[light] == "light from below … above"


def test_normalising_leaves_little_variation(planted, photos):
    x = photos[300:]
    assert planted.normalize(x).var(axis=0).sum() < 0.05 * x.var(axis=0).sum()
    left = planted.transform(planted.normalize(x, only="slant")).std(axis=0)
    assert left[planted.kinds_.index("motion")] < 0.15 < 0.8 < left[planted.kinds_.index("light")]


def test_it_chooses_its_kinds_and_says_so(photos, of_rings, caplog):
    with caplog.at_level("INFO"):
        model = WarpLearner(4).fit(photos[:60])
    assert sorted(model.kinds_) == ["light", "motion", "motion", "motion"]
    assert "photographs. Learning 3 of motion, 1 of light" in caplog.text
    assert sorted(of_rings.kinds_) == ["motion", "motion", "motion", "thickness"]


def test_thickness_thickens_light_and_dark_strokes_alike(of_rings, rings):
    images, widths = rings
    dark = WarpLearner(4).fit(1 - images[:300])
    k = of_rings.kinds_.index("thickness")
    assert spearmanr(of_rings.transform(images[300:])[:, k], widths[300:])[0] > 0.9
    thin, thick = (of_rings.apply(images[300:], "thickness", s) for s in (-2, 2))
    assert (thick.sum(axis=(1, 2)) > 1.5 * thin.sum(axis=(1, 2))).all()
    assert thin.max(axis=(1, 2)).min() > 0.7
    np.testing.assert_allclose(1 - dark.apply(1 - images[300:], "thickness", 2), thick, atol=0.1)


def test_coordinates_have_deviation_one_and_are_each_images_own(of_rings, rings):
    result = of_rings.transform(rings[0][:300])
    np.testing.assert_allclose(result.std(axis=0), 1, atol=0.02)
    np.testing.assert_allclose(of_rings.transform(rings[0][7:8]), result[7:8], atol=1e-3)


@pytest.mark.parametrize("method", ["graph", "tree"])
def test_an_embedding_follows_the_planted_factors(planted, photos, amounts, method):
    result = planted.embed(photos[200:], method)
    assert np.abs(np.corrcoef(result.T, amounts[200:].T)[:2, 2:]).max(axis=0).min() > 0.9


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
def test_strength_zero_returns_the_input_exactly(case, dtype):
    model, x = case
    x = (255 * x).astype(dtype).repeat(3, axis=1).repeat(3, axis=2)
    strengths = np.zeros((len(x), len(model.names_)))
    np.testing.assert_array_equal(model.move(x, strengths[0], look=True), x)
    strengths[0] = 1
    np.testing.assert_array_equal(model.move(x, strengths, look=True)[1:], x[1:])


def test_an_edit_at_four_times_the_size_matches(case):
    model, x = case
    large = zoom(x, (1, 4, 4, 1)[: x.ndim], order=3, mode="nearest", grid_mode=True).clip(0)

    def shrunk(images):
        return images.reshape(len(x), x.shape[1], 4, x.shape[2], 4, *x.shape[3:]).mean(axis=(2, 4))

    for k in range(len(model.names_)):
        change = shrunk(model.apply(large, k, 2) - large)
        expected = model.apply(x, k, 2) - x
        assert np.sum((change - expected) ** 2) < 0.1 * np.sum(expected**2), model.names_[k]


def test_a_point_lands_where_its_pixel_does_and_a_mask_follows(case):
    model, x = case
    size = (5 * x.shape[1], 5 * x.shape[2])
    y, across = np.indices(size)
    spot = np.exp(-((y - 45) ** 2 + (across - 55) ** 2) / 4)
    image = np.broadcast_to(spot.reshape(1, *size, *[1] * (x.ndim - 3)), (1, *size, *x.shape[3:]))
    strengths = 2.5 * (np.array(model.kinds_) == "motion")
    moved = model.as_framed().move(image, strengths).reshape(*size, -1)[..., 0]
    landed = model.move_points([[[55, 45]]], strengths, size=size)[0, 0, ::-1]
    assert np.hypot(*(landed - [45, 55])) > 0.5
    np.testing.assert_allclose(landed, center_of_mass(moved), atol=0.25)
    mask = model.move_mask(np.where(spot > 0.1, 7, -1).astype(np.int8)[None], strengths)[0]
    assert (mask.dtype, set(np.unique(mask))) == (np.int8, {-1, 7})
    np.testing.assert_allclose(center_of_mass(mask > 0), landed, atol=0.6)


def test_a_move_is_undone_and_measured(of_rings, rings, rng):
    x = rings[0][300:]
    for k in range(4):
        moved = of_rings.apply(x, k, 2)
        assert np.sum((of_rings.apply(moved, k, -2) - x) ** 2) < 0.1 * np.sum((moved - x) ** 2)
    strengths = 0.5 * rng.normal(size=(100, 4))
    assert np.abs(of_rings.strengths(x, of_rings.move(x, strengths)) - strengths).mean() < 0.06
    assert of_rings.score(x) > 0.9


def test_a_tangent_of_motion_is_the_slope_along_it(planted, scene, photos):
    tangent = planted.tangents(photos[:1])[0, planted.kinds_.index("motion")]
    expected = scene.motion[1][..., None] * np.gradient(photos[0], axis=1)
    assert abs(cosine(tangent, expected)) > 0.9


def test_light_keeps_the_detail_of_a_bright_region(planted, photos):
    bright = photos[:5] / photos[:5].max(axis=(1, 2, 3), keepdims=True) * 0.95
    unclipped = planted.apply(bright, "light", 5, clip=False)
    assert np.mean(planted.apply(bright, "light", 5) >= 1) < 0.2 * np.mean(unclipped >= 1)


def test_far_outside_the_crop_nothing_changes(cropped, photos):
    moved = cropped.move(photos[:4], [2, 2, 2, 2], look=True)
    np.testing.assert_array_equal(moved[:, :, :3], photos[:4, :, :3])
    assert np.abs(moved - photos[:4])[:, 8:16, 10:20].mean() > 0.005


@pytest.mark.parametrize("white", [255, 65535])
def test_other_units_give_the_same_answer(case, white):
    model, x = case
    np.testing.assert_allclose(model.transform(white * x), model.transform(x), atol=0.01)
    strengths = np.ones(len(model.names_))
    moved = model.move(white * x, strengths, look=True)
    np.testing.assert_allclose(moved / white, model.move(x, strengths, look=True), atol=2e-3)


def test_pairs_point_from_before_to_after(scene, rng):
    start = rng.normal(size=(60, 2))
    for step in ([1, 0], [-1, 0]):
        before, after = scene.images(start), scene.images(start + step)
        model = WarpLearner(kinds={"motion": 1}).fit_pairs(before, after)
        assert (model.strengths(before, after) > 0.5).all()
        assert model.names_ == [f"slant ({'left … right' if step[0] > 0 else 'right … left'})"]


def test_steering_brings_the_look_that_goes_with_a_label(scene, rng):
    amounts = rng.normal(size=(200, 2))
    labels = amounts[:, 0] > 0
    spot = np.exp(-((scene.y - 12) ** 2 + (scene.x - 15) ** 2) / 3)[..., None]
    x = scene.images(amounts) * np.exp(0.1 * spot * amounts[:, 0, None, None, None])
    model = WarpLearner(kinds={"motion": 1, "light": 1}).fit(x)
    steered = model.steer(x, np.where(labels, "yes", "no"), name="spot")
    assert (len(model.names_), steered.names_[2], steered.kinds_[2]) == (2, "spot", "steered")
    assert np.mean((steered.transform(x)[:, 2] > 0) == labels) > 0.9

    def left(**options):
        moved = steered.apply(x[~labels], "spot", 2, **options)
        return np.sum((moved.mean(axis=0) - x[labels].mean(axis=0)) ** 2)

    assert left() < 0.5 * left(look=False)


def test_a_saved_or_pickled_model_is_the_same_with_its_names(cropped, photos, amounts, tmp_path):
    model = cropped.steer(photos[:50], amounts[:50, 0], "bend").rename({"blur": "focus"})
    model.save(tmp_path / "model.npz")
    for copy in (liefit.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert (copy.names_, copy.certificate_) == (model.names_, model.certificate_)
        assert copy.get_params() == model.get_params()
        edit = {"focus": 1, "bend": 2}
        np.testing.assert_array_equal(copy.move(photos[:3], edit), model.move(photos[:3], edit))
    assert "focus" not in cropped.names_


def test_it_is_seeded_and_reads_a_folder(rings, tmp_path):
    images = np.round(255 * rings[0][:60]).astype(np.uint8)
    for index, image in enumerate(images):
        Image.fromarray(image).save(tmp_path / f"{index:02}.png")
    first, second = (WarpLearner(3).fit(x).transform(images) for x in (tmp_path, images))
    np.testing.assert_allclose(first, second, atol=0.05)


@pytest.mark.parametrize(
    "kind", ["channels", "duplicates", "blank", "few", "bool", "blur", "light"]
)
def test_awkward_images_work(kind, rings):
    x = rings[0][:40]
    x = {
        "channels": np.stack([x, x[::-1], x**2, 0 * x, x], axis=-1),
        "duplicates": np.concatenate([x] * 3),
        "blank": np.concatenate([x, 0 * x[:3], 0 * x[:1] + 1]),
        "few": x[:8],
        "bool": x > 0.5,
    }.get(kind, x)
    model = WarpLearner(3, {kind: 1} if kind in ("blur", "light") else "auto").fit(x)
    assert np.isfinite(model.apply(x, 0, 2, look=True)).all()
    assert np.isfinite(model.normalize(x)).all()
    assert 0 < model.score(x) <= 1


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda m, x: m.transform(x - x.mean()), "no amount of light"),
        (lambda m, x: WarpLearner().fit(2 * x - 1), "no amount of light"),
        (lambda m, x: m.apply(x[0], 0, 1), r"one image.*x\[None\]"),
        (lambda m, x: m.as_framed().apply(x[:, :, :20], 0, 1), "proportions"),
        (lambda m, x: m.apply(x[..., 0], 0, 1), r"\(n, h, w, 3\)"),
        (lambda m, x: m.apply(x, "smile", 1), "slant"),
        (lambda m, x: m.apply(x, 0, np.nan), "NaN"),
        (lambda m, x: m.steer(x, ["a", "b", "c"]), "two classes"),
        (lambda m, x: m.steer(x, [1, 1, 1]), "not all the same"),
        (lambda m, x: m.rename({0: m.names_[1]}), "different"),
        (lambda m, x: WarpLearner().fit(x), "too few samples"),
        (lambda m, x: WarpLearner().fit(x.reshape(3, -1)), "needs images"),
        (lambda m, x: WarpLearner(kinds={"smell": 1}).fit(x), "kinds"),
        (lambda m, x: WarpLearner(crop=(39, 70, 139, 190)).fit(x), "crop"),
    ],
)
def test_misuse_names_its_cause(planted, photos, misuse, cause):
    with pytest.raises(ValueError, match=cause):
        misuse(planted, photos[:3])


def test_a_fit_killed_in_its_second_kind_resumes_there(planted, photos, tmp_path, monkeypatch):
    save = checkpoint.Checkpoint.save
    seen = []

    def save_and_die(self, name, *arrays, **values):
        save(self, name, *arrays, **values)
        seen.append(name)
        if seen[-2:] == ["motion", "convex"]:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "INTERVAL_S", 0)
    monkeypatch.setattr(checkpoint.Checkpoint, "save", save_and_die)
    model = WarpLearner(kinds=planted.kinds, checkpoint=tmp_path / "progress.npz")
    with pytest.raises(KeyboardInterrupt):
        model.fit(photos[:300])
    model.fit(photos[:300])
    assert seen.count("motion") == 1
    assert not list(tmp_path.iterdir())
    np.testing.assert_allclose(
        model.transform(photos[300:]), planted.transform(photos[300:]), atol=0.02
    )


@pytest.mark.parametrize("device", ["strict", "gpu"])
def test_another_device_gives_the_cpus_model(device, photos, monkeypatch):
    """array-api-strict's second device refuses any operation that mixes in a host array."""
    x = photos[:60, :12, :15]
    kinds = {"motion": 1, "light": 1, "thickness": 1, "blur": 1}
    expected = WarpLearner(kinds=kinds, device="cpu").fit(x)
    moved = expected.move(x, [1, 1, 1, 1], look=True)
    if device == "strict":

        def to_device(array, device):
            return array_api_strict.asarray(array, device=array_api_strict.Device("device1"))

        for module in (stages, warp_model):
            monkeypatch.setattr(module, "to_device", to_device)
    elif not backend._cupy():
        pytest.skip("needs a GPU")
    monkeypatch.setattr(warp_model, "GPU_VALUES", 0)
    model = WarpLearner(kinds=kinds, device="gpu").fit(x)
    np.testing.assert_allclose(model.move(x, [1, 1, 1, 1], look=True), moved, atol=0.01)
