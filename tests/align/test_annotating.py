"""Against drawn landmarks and masks. Most use edges, which share every step but the first."""

import numpy as np
import pytest
from liefit import Aligner, load
from liefit.align.annotate import regression, shapes
from liefit.align.annotate.labels import dice
from liefit.align.annotate.proposing import propose_points
from liefit.align.images import Images
from liefit.align.settings import AlignerSettings
from liefit.io.reading import open_pictures
from liefit_workflow.studies.alignment import misses
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.data import astronaut, brick, camera, grass, gravel, horse
from sklearn.linear_model import Ridge

BY_EDGES = Aligner(features="edges")


def proposals_for(images, given, **settings):
    settings = AlignerSettings.parse(settings or {"features": "edges"})
    return propose_points(Images(open_pictures(images)), given, settings)


def test_clicks_stay_and_a_missing_one_is_filled_in(lopsided):
    images, truth = lopsided
    one_point = np.full_like(truth[1], np.nan)
    one_point[3] = truth[1, 3]
    points, errors = BY_EDGES.annotate(images, {0: truth[0], "1": one_point}, return_doubts=True)
    assert misses(points, truth)[1:].mean() < 0.015
    np.testing.assert_array_equal(points[0], truth[0])
    np.testing.assert_array_equal(points[1, 3], truth[1, 3])
    assert np.argwhere(errors[1:] == 0).tolist() == [[0, 3]]


def test_one_corrected_point_teaches_the_others(lopsided):
    images, truth = lopsided[0][:5], lopsided[1][:5]
    halfway = (truth[:, 5] + truth[:, 2]) / 2  # where the person meant it
    wrong = truth[0].copy()
    wrong[5] = (truth[0, 5] + halfway[0]) / 2
    corrected = np.full_like(wrong, np.nan)
    corrected[5] = halfway[1]
    before, after = (
        np.linalg.norm(BY_EDGES.annotate(images, given)[2:, 5] - halfway[2:], axis=1).mean()
        for given in ({0: wrong}, {0: wrong, 1: corrected})
    )
    assert after < 0.8 * before


def test_the_expected_miss_is_near_the_true_one(lopsided):
    images, truth = lopsided
    proposals = proposals_for(images, dict(enumerate(truth[:3])))
    assert 0.5 < proposals.expected_miss / misses(proposals.points, truth)[3:].mean() < 2
    assert (proposals.failure, proposals.lost, sorted(proposals.left_out)) == (None, [], [0, 1, 2])


def test_the_annotated_picture_may_be_upside_down_and_another_a_negative(lopsided):
    images, truth = list(lopsided[0]), lopsided[1].copy()
    images[0], truth[0] = images[0][::-1, ::-1], (199, 149) - truth[0]
    images[3] = 255 - images[3]
    assert misses(BY_EDGES.annotate(images, {0: truth[0]}), truth).mean(axis=1).max() < 0.025


def test_swapped_landmarks_are_named(lopsided):
    images, truth = lopsided[0][:5], lopsided[1][:5]
    swapped = truth[1][[0, 1, 2, 3, 9, 5, 6, 7, 8, 4, 10]]
    with pytest.raises(ValueError, match="landmarks 5 and 10 seem to be swapped between 0 and 1"):
        BY_EDGES.annotate(images, {0: truth[0], 1: swapped})


def test_a_stranger_neither_votes_nor_gets_points(lopsided):
    images, truth = lopsided
    strangers = [camera()[::3, ::2], np.full_like(images[0], 200)]
    with pytest.warns(UserWarning) as warned:
        points = BY_EDGES.annotate([*images, *strangers], {8: truth[1], 0: truth[0]})
    assert misses(points[:8], truth)[1:].mean() < 0.015
    assert np.isnan(points[9]).all()
    assert [str(warning.message)[-2] for warning in warned] == ["9", "8"]


def test_pictures_with_nothing_in_common_fail_aloud(rng):
    images = [ndimage.gaussian_filter(rng.random((120, 120)), 2) for _ in range(6)]
    with pytest.warns(UserWarning) as warned:
        BY_EDGES.annotate(images, {0: rng.uniform(30, 90, (6, 2))})
    assert str(warned[0].message).startswith("The annotation has failed")


@pytest.mark.parametrize("count", [1, 2])
def test_one_or_two_landmarks_are_enough(lopsided, count):
    images, truth = lopsided[0][:4], lopsided[1][:4, [2, 1][:count]]
    assert np.linalg.norm(BY_EDGES.annotate(images, {0: truth[0]}) - truth, axis=2).mean() < 3


def test_without_the_weights_it_says_so_and_uses_edges(lopsided):
    images, truth = lopsided[0][:3], lopsided[1][:3]
    with pytest.warns(UserWarning, match="Edges are used instead"):
        points = Aligner().annotate(images, {0: truth[0]})
    np.testing.assert_array_equal(points, BY_EDGES.annotate(images, {0: truth[0]}))
    with pytest.raises(ValueError, match="could not be fetched"):
        Aligner(features="pretrained").annotate(images, {0: truth[0]})


def test_a_black_mask_on_white_keeps_its_ground_its_reach_and_its_lines(lopsided):
    images, truth = lopsided[0][:5], lopsided[1][:5]
    masks = []
    for image, points in zip(images, truth, strict=True):
        leaf = ndimage.binary_opening(image[..., 2] < 150, iterations=3)
        mask = Image.fromarray(np.where(leaf, 0, 255).astype(np.uint8))
        ImageDraw.Draw(mask).line(points[1:3].ravel().tolist(), 100)  # the midrib, one pixel wide
        masks.append(np.asarray(mask))
    # The annotated picture shows more around its leaf than the others do.
    images[0], masks[0] = (
        np.pad(images[0], ((40, 40), (40, 40), (0, 0)), "edge"),
        np.pad(masks[0], 40, constant_values=255),
    )
    carried = BY_EDGES.annotate(images, masks={0: masks[0], 1: masks[1]})
    for ours, true in zip(carried[2:], masks[2:], strict=True):
        assert ours.dtype == np.uint8
        assert dice(np.uint8(ours < 255), np.uint8(true < 255)) > 0.95
        assert (ours[[0, -1], :5] == 255).all()
        assert ndimage.label(ours == 100, np.ones((3, 3)))[1] == 1
        assert 0.9 < np.ptp(np.nonzero(ours == 100)[1]) / np.ptp(np.nonzero(true == 100)[1]) < 1.1


def test_a_mask_of_lines_alone_stays_whole(lopsided):
    images, truth = lopsided[0][:4], lopsided[1][:4]
    masks = [Image.new("L", (200, 150)) for _ in images]
    for mask, points in zip(masks, truth, strict=True):
        ImageDraw.Draw(mask).line(points[[3, 4, 5, 6, 2]].ravel().tolist(), 1)
    for ours, true in zip(BY_EDGES.annotate(images, masks={0: masks[0]}), masks, strict=True):
        assert ndimage.label(ours, np.ones((3, 3)))[1] == 1
        assert ours.sum() < 4 * np.sum(true)
        assert ndimage.distance_transform_edt(ours == 0)[np.asarray(true) > 0].mean() < 2


def test_the_regression_is_ridge_on_the_pictures_that_have_each_target(rng):
    kernel = regression.Kernel.from_maps(list(rng.normal(size=(2, 6, 6, 20))))
    views = {i: [kernel.seen(None, rng.normal(size=(6, 6, 20)))] for i in range(3)}
    targets = rng.normal(size=(3, 36, 2))
    targets[1, :, 1] = np.nan
    fitted = regression.Regression(kernel, views, lambda index, window: targets[index])
    for column, owners in enumerate([[0, 1, 2], [0, 2]]):
        design = np.concatenate([kernel.design(views[i][0]) for i in owners])
        ridge = Ridge(regression.RIDGE, fit_intercept=False)
        ridge.fit(design, targets[owners, :, column].ravel())
        np.testing.assert_allclose(fitted.weights[:, column], ridge.coef_, atol=1e-3)


def test_only_points_with_left_and_right_partners_forbid_a_flip(drawn):
    face = np.array([[0, -3], [0, 3], [3, 0], [6, -2], [6, 2.0]])
    spine = np.array([[0, 0], [0, 3], [0.1, 7], [0, 12]])
    wing = np.array([[0, 0], [1, 9], [4, 3], [0.5, 4], [6, 11.0], [1, 14], [5, 0]])
    assert [shapes.flipping_swaps(points) for points in (face, spine, wing)] == [True, False, False]


@pytest.fixture
def horses(turned):
    """A shaded horse at any turn and either hand, before a photograph that never moves."""
    shape = ~horse()[::2, ::2]
    coat = np.dstack(
        [np.where(shape, shade + grass()[:164, :200] // 4, 255) for shade in (120, 60, 20)]
    )
    points = np.array([[188, 42], [175, 8], [142, 154], [30, 152], [12, 110], [100, 46.0]])
    images, truth = turned([np.uint8(coat)] * 6, [points] * 6)
    corners = np.array([[0, 0], [200, 100], [30, 110], [220, 0], [100, 50], [0, 90]])
    scenes = [np.dstack([gravel()[:330, :440] // 3 + 150] * 3) for _ in images]
    for scene, image, (x, y) in zip(scenes, images, corners, strict=True):
        body = image[..., 2] < 150
        scene[y : y + 220, x : x + 220][body] = image[body]
    return scenes, truth + corners[:, None]


def test_the_network_finds_a_moving_thing_at_any_turn_and_hand(horses, weights):
    scenes, truth = horses
    proposals = proposals_for(scenes, {0: truth[0]}, weights=weights)
    assert misses(proposals.points, truth)[1:].mean() < 0.02
    assert proposals.failure is None


def test_the_network_aligns_what_edges_cannot(weights, tmp_path, rng):
    """A head, set at known places into grounds whose edges are far stronger than its own."""
    head = astronaut()[20:220:2, 130:320:2] // 4 + 100
    corners = rng.integers(0, 140, (6, 2))
    scenes = [
        np.dstack([[gravel, grass, brick][k % 3]()[40 * k :][:240, :240]] * 3) for k in range(6)
    ]
    for scene, (x, y) in zip(scenes, corners, strict=True):
        scene[y : y + 100, x : x + 95] = head
    Aligner("similarity", weights=weights).fit(scenes[:5]).save(tmp_path / "model.npz")
    aligner = load(tmp_path / "model.npz")
    assert aligner.model_.template.matcher
    on_template = aligner.align(scenes).points_to_template(corners[:, None] + 50)
    assert on_template.std(axis=0).max() < 2
