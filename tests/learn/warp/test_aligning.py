"""A fit aligns a collection that needs it, and keeps nothing of any one picture."""

from types import SimpleNamespace

import numpy as np
import pytest
from liefit import WarpLearner
from liefit.align.describing import describe_edges
from liefit.align.frames import Frame, affine, mapped
from liefit.align.warps import Warps
from liefit.io.collection import Collection
from liefit.learn.run.options import Options
from liefit.learn.warp.aligning import aligned_source
from liefit.learn.warp.gathering import FRAME, Gatherer
from scipy import ndimage
from skimage import data

HEAD = ndimage.zoom(data.astronaut()[:240, 105:345].mean(axis=2), 0.3, order=1)


def test_only_a_collection_that_needs_it_is_aligned(rng):
    y, x = np.indices(HEAD.shape, float)
    bends = rng.normal(size=40)
    bulge = np.exp(-((y - 36) ** 2 + (x - 36) ** 2) / 200)
    heads = [ndimage.map_coordinates(HEAD, [y + 2 * b * bulge, x], mode="nearest") for b in bends]
    assert aligned_source(heads, "auto", 64) is None

    scattered = [
        ndimage.shift(own, rng.uniform(-9, 9, 2), order=1, mode="nearest") for own in heads
    ]
    with pytest.warns(UserWarning, match="aligned first"):
        model = WarpLearner(kinds={"motion": 1}).fit(np.array(scattered).clip(0))
    assert abs(np.corrcoef(model.transform(np.clip(scattered, 0, None))[:, 0], bends)[0, 1]) > 0.8

    noise = rng.uniform(0, 255, (1, *HEAD.shape))
    with pytest.warns(UserWarning, match="not found in image 0"):
        np.testing.assert_array_equal(model.apply(noise, 0, 2), noise)


@pytest.mark.parametrize(
    ("given", "align"),
    [
        ({}, "auto"),
        ({"align": "false"}, False),
        ({"crop": (0, 0, 0.5, 1)}, False),
        ({"sequence": True}, False),
        ({"sequence": True, "align": True}, True),
        ({"estimator": "transformation"}, False),
    ],
)
def test_a_run_does_not_align_what_the_user_has_framed_or_paired(given, align):
    assert Options.read({"estimator": "warp"} | given).reading()["align"] == align


def test_rough_poses_in_untidy_pictures_are_made_precise(rng):
    corners = rng.integers(10, 70, (8, 2))
    scenes = [data.gravel()[30 * k :][:150, :150] / 4 + 100 for k in range(len(corners))]
    for scene, (top, left) in zip(scenes, corners, strict=True):
        scene[top : top + 72, left : left + 72] = HEAD
    frame = Frame.covering(HEAD.shape)
    rough = affine([np.eye(2)] * 8, corners + rng.uniform(-3, 3, corners.shape))
    aligner = SimpleNamespace(
        template=SimpleNamespace(frame=frame, matcher=SimpleNamespace(centre=np.zeros(225))),
        fitted=SimpleNamespace(warps=Warps.posed(frame, rough), fits=np.ones(8)),
    )
    pictures = Collection.from_arrays(scenes)
    poses = Gatherer.from_aligner(aligner, pictures, describe_edges).poses(pictures)[0]
    on_head = np.array([mapped(pose, np.array(FRAME.centre)) for pose in poses]) - corners
    assert np.ptp(on_head, axis=0).max() < 1


@pytest.mark.parametrize("count", [9, 60])
def test_a_model_holds_only_averages_of_five_or_more(photos, count):
    model = WarpLearner(kinds={"motion": 1}).fit(photos[:count]).model_
    images = model.features(photos[:count], 1)[..., 0].reshape(count, -1)
    averages = model.reference.prototypes[..., 0].reshape(-1, images.shape[1])
    weights = np.linalg.lstsq(images.T, averages.T.astype(np.float32))[0]
    assert weights.max() < 1 / 5 + 0.02
    assert ((weights > 0.02).sum(axis=1) <= 1).all()  # overlapping ones could be told apart
