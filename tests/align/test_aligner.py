"""Against drawn landmarks, and poses that SciPy made."""

import pickle

import liefit
import numpy as np
import pytest
from liefit import Aligner, WarpLearner
from liefit.align import model as model_module
from liefit.imaging.sampling import pixel_grid
from liefit_workflow.studies.alignment import misses
from PIL import Image
from scipy import ndimage
from skimage.data import camera
from skimage.feature import daisy
from sklearn.base import clone


def posed(image, angle, scale, shift):
    """Turned anticlockwise and enlarged about its middle, and moved by (x, y); and the matrix."""
    cos, sin = scale * np.cos(np.radians(angle)), scale * np.sin(np.radians(angle))
    middle = (np.array(image.shape[::-1]) - 1) / 2
    matrix = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    matrix[:2, 2] = middle + shift - matrix[:2, :2] @ middle
    back = np.linalg.inv(matrix)[[1, 0, 2]][:, [1, 0, 2]]
    return ndimage.affine_transform(image, back, mode="nearest"), matrix


def bent(image, heights, length):
    """A copy for each height, moved down by that times a cosine across."""
    y, x = np.indices(image.shape)
    wave = np.cos(x / length)
    return [ndimage.map_coordinates(image, [y + h * wave, x], mode="nearest") for h in heights]


@pytest.mark.parametrize("warp", ["smooth", "similarity", "rigid", "shift"])
def test_known_poses_are_found(drawn, warp):
    poses = np.array([[0, 1, 0, 0], [17, 0.9, 6.3, -4], [-24, 1.08, -9, 2.5], [5, 0.97, 1.2, 7.7]])
    poses[:, 0] *= warp != "shift"
    poses[:, 1] **= warp not in ("shift", "rigid")
    grey = drawn[0][0].mean(axis=2)
    images, matrices = zip(*(posed(grey, a, s, shift) for a, s, *shift in poses), strict=True)
    found = Aligner(warp, reference=0).fit(images).alignment_
    np.testing.assert_allclose(found.table[["angle", "x", "y"]], poses[:, [0, 2, 3]], atol=0.2)
    np.testing.assert_allclose(found.table.scale, poses[:, 1], rtol=0.003)
    corners = np.array([[100, 80, 1], [300, 220, 1]]).T
    np.testing.assert_allclose(found.matrices @ matrices @ corners, [corners] * 4, atol=0.5)


def test_any_turn_and_mirror_and_any_size_and_depth(drawn, turned):
    images, truth = turned(drawn[0][:5], drawn[1][:5])
    images[1] = 257 * images[1].astype(np.uint16)
    images[2] = images[2].mean(axis=2) / 255
    images[3] = np.asarray(Image.fromarray(images[3]).resize((264, 264)))[20:]
    truth[3] = (truth[3] + 0.5) * 0.6 - 0.5 - (0, 20)
    fitted = Aligner(mirror=True).fit(images)
    # A leaf is nearly symmetric, so only the points of its midrib say which way it lies.
    alignment = fitted.alignment_
    carried = alignment.points_from_template(alignment.points_to_template(truth)[0])
    assert misses(carried, truth)[:, :3].mean() < 0.02


def test_a_mirrored_copy_is_called_so(drawn):
    image = drawn[0][0].copy()
    image[90:130, 150:190] = 0
    found = Aligner("rigid", mirror=True, reference=0).fit([image, image[:, ::-1], image])
    assert found.alignment_.table.mirrored.tolist() == [False, True, False]
    np.testing.assert_allclose(found.transform([image[:, ::-1]])[0], image, atol=12)


def test_the_way_back_is_the_inverse_and_nothing_folds(aligner, drawn):
    found = aligner.alignment_
    points = np.random.default_rng(0).uniform(0, (399, 299), (6, 200, 2))
    back = found.points_from_template(found.points_to_template(points))
    assert np.abs(back - points).max() < 0.05
    for index in range(6):
        (a, b), (c, d) = (
            np.gradient(p) for p in found.warps.to_picture(index, pixel_grid(300, 400))
        )
        assert (a * d - b * c).min() > 0.2
    masks = [7 * (image[..., 2] < 140).astype(np.int16) for image in drawn[0][:6]]
    returned = np.array(found.from_template(found.to_template(masks, labels=True), labels=True))
    assert (returned.dtype, set(np.unique(returned))) == (np.int16, {0, 7})
    assert 2 * np.sum(returned & masks) / (returned.sum() + np.sum(masks)) > 0.98


def test_images_and_points_go_the_same_way(aligner, drawn):
    found = aligner.alignment_[[2]]
    spot = np.zeros((300, 400))
    spot[140, 210] = 1
    moved = found.to_template([ndimage.gaussian_filter(spot, 2)], fill=0)[0]
    expected = found.points_to_template([[210, 140]])[0, 0]
    np.testing.assert_allclose(ndimage.center_of_mass(moved)[::-1], expected, atol=0.15)
    assert np.isnan(found.to_template([spot], fill=np.nan)).any()


def test_strangers_are_flagged_and_kept_out(aligner, drawn, rng):
    first = drawn[0][0]
    noise = rng.integers(0, 256, first.shape, np.uint8)
    strangers = [camera(), first[:, :200], np.full_like(first, 200), noise]
    mixed = Aligner().fit([*drawn[0], *strangers]).alignment_
    assert mixed.outliers.tolist() == [False] * 8 + [True] * 4
    assert aligner.align([*drawn[0][6:], *strangers]).outliers.tolist() == [False] * 2 + [True] * 4


def test_an_odd_turn_hand_polarity_or_range_is_found_unasked(lopsided):
    images, truth = lopsided
    odd, points = list(images), truth.copy()
    odd[1], points[1] = images[1][::-1, ::-1], (199, 149) - truth[1]
    odd[2], points[2, :, 0] = images[2][:, ::-1], 199 - truth[2, :, 0]
    odd[3] = 255 - images[3]
    odd[4] = images[4].astype(np.uint16)
    odd[4][:6, :20] = 65535  # a label that was burned in
    aligners = [Aligner().fit(odd), Aligner().fit(images)]
    for aligner in aligners:
        alignment = aligner.align(odd)
        carried = alignment.points_from_template(alignment.points_to_template(points)[0])
        assert misses(carried, points).mean(axis=1).max() < 0.03
        assert np.flatnonzero(alignment.table.mirrored).tolist() == [2]
    assert not Aligner(mirror=False).fit(odd[:4]).alignment_.table.mirrored.any()


def test_a_symmetric_thing_is_never_called_mirrored(aligner):
    assert not aligner.alignment_.table.mirrored.any()


def test_two_kinds_of_thing_are_listed(drawn, rng):
    others = bent(camera()[::2, ::2], rng.normal(size=3), 25)
    with pytest.raises(ValueError, match=r"One kind: 5, 6, 7\s+The other: 0, 1, 2, 3, 4"):
        Aligner().fit([*drawn[0][:5], *others])


def test_other_stains_are_paired_by_name(aligner, drawn, tmp_path):
    def folder(name, files):
        (tmp_path / name).mkdir()
        for file, index in files.items():
            Image.fromarray(drawn[0][index]).save(tmp_path / name / file)
        return tmp_path / name

    alignment = aligner.align(folder("photos", {"w1.png": 0, "w10.png": 1, "w2.png": 2}))
    expected = alignment.to_template(tmp_path / "photos")
    same = {"w1.tif": 0, "w10.tif": 1, "w2.tif": 2, "w0.tif": 3}
    numbered = {"s01.png": 0, "s10.png": 1, "s02.png": 2}
    for name, files in (("same", same), ("numbered", numbered)):
        np.testing.assert_array_equal(alignment.to_template(folder(name, files)), expected)
    with pytest.raises(ValueError, match=r"no image is named after w10\.png"):
        alignment.to_template(folder("gap", {"w1.png": 0, "w2.png": 1, "w3.png": 2}))


def test_no_common_shape_gets_a_warning(rng):
    with pytest.warns(UserWarning, match="no common shape"):
        Aligner(features="edges").fit(
            [ndimage.gaussian_filter(rng.random((80, 80)), 2) for _ in range(8)]
        )


def test_the_first_mode_is_the_planted_one(drawn, rng):
    grey = drawn[0][0].mean(axis=2)[::2, ::2]
    bends = rng.normal(size=8)
    images = bent(grey, 3 * bends, 25)
    fitted = Aligner().fit(images)
    assert fitted.modes_.shares[0] > 0.9
    assert abs(np.corrcoef(fitted.shape_scores().mode_0, bends)[0, 1]) > 0.99


def test_pictures_past_the_members_keep_their_order(drawn, monkeypatch):
    monkeypatch.setattr(model_module, "MOST_MEMBERS", 4)
    images, truth = drawn
    found = Aligner(reference=6).fit(images).alignment_
    np.testing.assert_allclose(found.matrices[6], np.eye(3), atol=1e-9)
    assert misses(found.points_from_template(truth[6]), truth).mean() < 0.02


@pytest.mark.parametrize(
    "features",
    [lambda x: x[..., 1:], lambda x: daisy(x.mean(axis=2), 12)],
    ids=["planes", "descriptors"],
)
def test_a_function_gives_the_features(drawn, features, tmp_path):
    images, truth = drawn
    fitted = Aligner(features=features).fit(images[:4])
    assert misses(fitted.annotate(images[:5], {0: truth[0]}), truth[:5]).mean() < 0.03
    fitted.save(tmp_path / "a.npz")
    with pytest.raises(ValueError, match="cannot hold a function"):
        liefit.load(tmp_path / "a.npz").align(images[5:])


def test_matching_finds_a_pose_that_edges_cannot(rng):
    """The descriptors are of a hidden texture, and the pictures are blank."""
    texture = ndimage.gaussian_filter(rng.normal(size=(60, 60, 24)), (1.5, 1.5, 0))
    shifts = [(0, 0), (4, -3), (-3, 2), (2, 4), (-2, -4)]
    images = [np.full((128, 128), index) for index in range(5)]

    def features(image):
        down, across = shifts[int(image.min())]
        return texture[14 - down : 46 - down, 14 - across : 46 - across]

    table = Aligner("shift", features=features, reference=0).fit(images).alignment_.table
    np.testing.assert_allclose(table[["y", "x"]], 4 * np.array(shifts), atol=3)


def test_a_file_and_a_pickle_align_as_the_original(aligner, drawn, tmp_path):
    aligner.save(tmp_path / "a.npz")
    expected = aligner.align(drawn[0][5:]).points_from_template(drawn[1][0])
    for copy in (liefit.load(tmp_path / "a.npz"), pickle.loads(pickle.dumps(aligner))):
        np.testing.assert_array_equal(copy.template_, aligner.template_)
        np.testing.assert_allclose(
            copy.align(drawn[0][5:]).points_from_template(drawn[1][0]), expected
        )
    assert clone(aligner).get_params() == aligner.get_params()


def test_another_device_gives_the_cpus_warps(aligner, drawn, monkeypatch):
    strict = pytest.importorskip("array_api_strict")
    from liefit.align import congealing, frames

    def to_device(array, device):
        return strict.asarray(array, device=strict.Device("device1")) if device == "gpu" else array

    for module in (congealing, frames):
        monkeypatch.setattr(module, "to_device", to_device)
    small = [image[::5, ::5] for image in drawn[0][:2]]
    ours, theirs = (Aligner(device=device).fit(small).alignment_ for device in ("cpu", "gpu"))
    np.testing.assert_allclose(theirs.matrices, ours.matrices, atol=0.05)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda a, x, p: Aligner().fit(x[:1]), "two or more"),
        (lambda a, x, p: Aligner().fit(x[0]), "as \\[picture\\]"),
        (lambda a, x, p: Aligner().fit([x[0], x[1] * np.nan]), "picture 1 contains NaN"),
        (lambda a, x, p: Aligner("smoth").fit(x), "warp"),
        (lambda a, x, p: a.annotate(x[:2], {0: p[0] + 500}), "point 1 of 0.*outside"),
        (lambda a, x, p: a.annotate(x[:2], {"nobody.png": p[0]}), "not one of the pictures"),
        (lambda a, x, p: a.annotate(x[:2], masks={1: np.ones((9, 9))}), "9 × 9.*400 × 300"),
        (lambda a, x, p: a.alignment_.to_template(x[:2]), "expected 6 images"),
    ],
)
def test_bad_input_gets_its_cause(aligner, drawn, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(aligner, *drawn)


def test_a_learner_that_aligns_edits_each_image_where_it_lies(drawn, rng, tmp_path):
    grey = drawn[0][0].mean(axis=2)[::4, ::4]
    bends = rng.normal(size=40)
    shapes = bent(grey, 2 * bends, 12)
    images = [posed(s, rng.uniform(-20, 20), 1, rng.uniform(-4, 4, 2))[0] for s in shapes]
    WarpLearner(kinds={"motion": 1}, align=True).fit(images).save(tmp_path / "a.npz")
    model = liefit.load(tmp_path / "a.npz")
    assert abs(np.corrcoef(model.transform(images)[:, 0], bends)[0, 1]) > 0.85  # unaligned, 0.2

    plain = model.apply(shapes[0][None], 0, 2)[0]
    lying = posed(shapes[0], 15, 1, (3, -2))[0]
    moved, cropped = model.apply([lying, lying[4:]], 0, 2)
    assert (
        np.abs(moved - posed(plain, 15, 1, (3, -2))[0]).mean() < 0.3 * np.abs(moved - lying).mean()
    )
    assert cropped.shape == (71, 100)
    np.testing.assert_allclose(model.apply(lying[None], 0, 0)[0], lying, atol=1e-3)
    mask = np.zeros((1, 75, 100), np.uint8)
    mask[0, 35:40, 48:53] = 1
    centre = ndimage.center_of_mass(model.move_mask(mask, [2], images=lying[None])[0])[::-1]
    np.testing.assert_allclose(
        model.move_points([[[50, 37]]], [2], images=lying[None])[0, 0], centre, atol=0.7
    )
