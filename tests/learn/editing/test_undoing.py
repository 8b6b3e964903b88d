"""`normalize --undo` gives back fine detail and bright light, which the opposite move does not."""

from dataclasses import replace

import liefit
import numpy as np
import pytest
from liefit.io.dataset import Picture
from liefit.io.pixels import as_stored
from liefit.learn.editing.edit import WarpEdit
from scipy.ndimage import gaussian_filter


@pytest.fixture(scope="module")
def model(blobs):
    gains = np.random.default_rng(0).uniform(0.4, 1, (200, 1, 1))
    return liefit.WarpLearner(kinds={"motion": 1, "light": 1}).fit(blobs[:200] * gains).model_


@pytest.mark.parametrize("kind", ["motion", "light"])
@pytest.mark.parametrize("opaque", [True, False])
@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_undoing_gives_back_the_picture(model, rng, kind, opaque, dtype, white):
    shades = (0.6 + gaussian_filter(rng.normal(0, 0.4, (48, 53, 1)), 0.8)).clip(0, 1)
    alpha = None if opaque else np.full((48, 53), 0.9 * white).astype(dtype)
    empty = Picture(np.empty(0, dtype), alpha, white)
    picture = replace(empty, values=as_stored(shades * white, empty))
    k = model.kinds.index(kind)
    moved = WarpEdit(model, {k: 1.3}).move_picture(picture)

    def error(found):
        kept = moved.values < white  # what burned to white is lost
        return np.sqrt(np.mean(((found.values / white - shades) * kept)[12:-12, 12:-12] ** 2))

    undone = WarpEdit(model, {k: 1.3}).undone(moved)
    assert undone.samples.dtype == dtype
    assert error(undone) < 0.4 * error(WarpEdit(model, {k: -1.3}).move_picture(moved))
